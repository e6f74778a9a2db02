//! What `ADD FILE`, `ADD ARCHIVE` and `ADD JAR` give a session.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use skep_hql::ast::ResourceKind;
use skep_storage::{EntryKind, Location};
use tempfile::TempDir;

use crate::scope::{Scope, local};
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub(crate) struct Resources {
    /// In the order added. Files and archives are absolute paths or URLs, and jars are as written.
    added: Vec<(ResourceKind, String)>,
    /// The local copies of those on other stores.
    copies: HashMap<String, Arc<TempDir>>,
}

impl Resources {
    pub(crate) async fn add(&mut self, scope: &Scope, kind: ResourceKind, given: &[String]) -> Result<()> {
        let paths = given.iter().map(|text| path(kind, text)).collect::<Result<Vec<_>>>()?;
        // Scripts add jars for classes that are built in. A class that is not fails where it is used.
        for path in paths.iter().filter(|_| kind != ResourceKind::Jar) {
            let location = Location::parse(path)?;
            if location.scheme() == "file" && scope.warehouse.storage().mounted(&location).is_none() {
                fs::metadata(path).map_err(Error::io(format!("add {path}")))?;
            } else {
                self.copies.insert(path.clone(), Arc::new(download(scope, &location).await?));
            }
        }
        for path in paths {
            self.added.retain(|(other_kind, other)| (*other_kind, other) != (kind, &path));
            self.added.push((kind, path));
        }
        Ok(())
    }

    /// Forgets these resources, or all of the kind if none is given.
    pub(crate) fn delete(&mut self, kind: ResourceKind, given: &[String]) -> Result<()> {
        let named = self.list(kind, given)?;
        self.added.retain(|(other_kind, other)| *other_kind != kind || !named.contains(other));
        self.copies.retain(|path, _| self.added.iter().any(|(_, other)| other == path));
        Ok(())
    }

    /// Those of these resources that were added, or all of the kind if none is given.
    pub(crate) fn list(&self, kind: ResourceKind, given: &[String]) -> Result<Vec<String>> {
        let wanted = given.iter().map(|text| path(kind, text)).collect::<Result<Vec<_>>>()?;
        let of_kind = self.added.iter().filter(|(other_kind, _)| *other_kind == kind).map(|(_, path)| path.clone());
        Ok(of_kind.filter(|path| wanted.is_empty() || wanted.contains(path)).collect())
    }

    /// A scratch directory that has each file and each unpacked archive under its bare name. The last of a name wins.
    pub(crate) fn working_directory(&self) -> Result<TempDir> {
        let directory = TempDir::with_prefix("skep-script-").map_err(Error::io("create a directory for a script"))?;
        for (kind, source) in self.added.iter().rev().filter(|(kind, _)| *kind != ResourceKind::Jar) {
            let name = Path::new(source).file_name().unwrap_or_default();
            let place = directory.path().join(name);
            let source = &self.copies.get(source).map_or_else(|| source.into(), |copy| copy.path().join(name));
            if !place.exists() {
                provide(*kind, source, &place).map_err(Error::io(format!("give {} to a script", source.display())))?;
            }
        }
        Ok(directory)
    }
}

fn path(kind: ResourceKind, text: &str) -> Result<String> {
    let text = text.trim_matches(['\'', '"']);
    if kind == ResourceKind::Jar {
        return Ok(text.into());
    }
    match local(text)? {
        local if local.scheme() == "file" => Ok(local.path().into()),
        remote => Ok(remote.into()),
    }
}

/// A scratch directory with a copy of a file, or of a directory's data files, under its own name.
async fn download(scope: &Scope, source: &Location) -> Result<TempDir> {
    let failed = || Error::io(format!("add {source}"));
    let adapter = scope.warehouse.storage().adapter(source)?;
    let files = match adapter.stat(source).await?.ok_or_else(|| failed()(io::ErrorKind::NotFound.into()))?.kind {
        EntryKind::File => vec![source.clone()],
        EntryKind::Directory => adapter
            .list_data_files(std::slice::from_ref(source))
            .await?
            .concat()
            .into_iter()
            .map(|file| file.location)
            .collect(),
    };
    let directory = TempDir::with_prefix("skep-resource-").map_err(failed())?;
    let top = Location::from_path(&directory)?.join(source.name());
    for file in files {
        let (mut bytes, copy) = (scope.open(&file).await?, file.rebase(source, &top).unwrap_or_else(|| top.clone()));
        fs::create_dir_all(copy.join("..").path()).map_err(failed())?;
        File::create(copy.path()).and_then(|mut copy| io::copy(&mut bytes, &mut copy)).map_err(failed())?;
    }
    Ok(directory)
}

fn provide(kind: ResourceKind, source: &Path, place: &Path) -> io::Result<()> {
    let name = source.to_string_lossy().to_lowercase();
    let is_packed_as =
        |endings: &[&str]| kind == ResourceKind::Archive && endings.iter().any(|end| name.ends_with(end));
    if source.is_dir() {
        symlink(source, place)
    } else if is_packed_as(&[".zip", ".jar"]) {
        Ok(zip::ZipArchive::new(File::open(source)?)?.extract(place)?)
    } else if is_packed_as(&[".tar.gz", ".tgz"]) {
        tar::Archive::new(MultiGzDecoder::new(File::open(source)?)).unpack(place)
    } else if is_packed_as(&[".tar"]) {
        tar::Archive::new(File::open(source)?).unpack(place)
    } else {
        fs::copy(source, place)?;
        // As on a cluster, an added script can be run whatever its own mode.
        fs::set_permissions(place, Permissions::from_mode(0o700))
    }
}
