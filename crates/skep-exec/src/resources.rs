//! What `ADD FILE`, `ADD ARCHIVE` and `ADD JAR` give a session.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use skep_hql::ast::ResourceKind;
use tempfile::TempDir;

use crate::scope::locate;
use crate::{Error, Result};

/// Each resource in the order added. Files and archives are absolute paths, and jars are as written.
#[derive(Debug, Clone, Default)]
pub(crate) struct Resources(Vec<(ResourceKind, String)>);

impl Resources {
    pub(crate) fn add(&mut self, kind: ResourceKind, given: &[String]) -> Result<()> {
        let paths = given.iter().map(|text| path(kind, text)).collect::<Result<Vec<_>>>()?;
        // Scripts add jars for classes that are built in. A class that is not fails where it is used.
        for path in paths.iter().filter(|_| kind != ResourceKind::Jar) {
            fs::metadata(path).map_err(Error::io(format!("add {path}")))?;
        }
        for path in paths {
            self.0.retain(|(other_kind, other)| (*other_kind, other) != (kind, &path));
            self.0.push((kind, path));
        }
        Ok(())
    }

    /// Forgets these resources, or all of the kind if none is given.
    pub(crate) fn delete(&mut self, kind: ResourceKind, given: &[String]) -> Result<()> {
        let named = self.list(kind, given)?;
        self.0.retain(|(other_kind, other)| *other_kind != kind || !named.contains(other));
        Ok(())
    }

    /// Those of these resources that were added, or all of the kind if none is given.
    pub(crate) fn list(&self, kind: ResourceKind, given: &[String]) -> Result<Vec<String>> {
        let wanted = given.iter().map(|text| path(kind, text)).collect::<Result<Vec<_>>>()?;
        let of_kind = self.0.iter().filter(|(other_kind, _)| *other_kind == kind).map(|(_, path)| path.clone());
        Ok(of_kind.filter(|path| wanted.is_empty() || wanted.contains(path)).collect())
    }

    /// A scratch directory that has each file and each unpacked archive under its bare name. The last of a name wins.
    pub(crate) fn working_directory(&self) -> Result<TempDir> {
        let directory = TempDir::with_prefix("skep-script-").map_err(Error::io("create a directory for a script"))?;
        for (kind, source) in self.0.iter().rev().filter(|(kind, _)| *kind != ResourceKind::Jar) {
            let source = Path::new(source);
            let place = directory.path().join(source.file_name().unwrap_or_default());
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
    match locate(text)? {
        local if local.scheme() == "file" => Ok(local.path().into()),
        remote => Err(Error::unsupported(format!("ADD {} from {}", kind.keyword(), remote.scheme()))),
    }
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
