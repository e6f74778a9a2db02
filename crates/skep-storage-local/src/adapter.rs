use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::sync::Arc;

use async_trait::async_trait;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use rustix::fs::{Access, access};
use rustix::io::Errno;
use skep_storage::{Content, Entry, Error, FileInfo, FileWriter, Location, Result, StorageAdapter};

use crate::paths::{self, if_present, nearest_existing, path};
use crate::writer::LocalWriter;
use crate::{listing, moving, threads};

/// The longest name that common file systems take, in bytes.
const LONGEST_NAME: usize = 255;

/// The adapter for `file:` locations.
///
/// Its methods make their system calls on the calling thread, so their futures are ready at the first poll and need no
/// runtime. Large listings and syncs spread over threads of their own.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct LocalAdapter {}

#[async_trait]
impl StorageAdapter for LocalAdapter {
    /// No other method uses this store, which does not sync and refuses names like `x#1`.
    fn object_store(&self, _: &Location) -> Result<Arc<dyn ObjectStore>> {
        Ok(Arc::new(LocalFileSystem::new()))
    }

    fn canonical(&self, location: &Location) -> Result<Location> {
        Location::from_path(paths::resolve(path(location)?).map_err(Error::failed("resolve", location))?)
    }

    fn has_directories(&self) -> bool {
        true
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        let metadata = if_present(fs::metadata(path(location)?)).map_err(Error::failed("look at", location))?;
        Ok(metadata.and_then(|metadata| listing::entry(location.name().into(), &metadata)))
    }

    async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        listing::entries(directory, |_| true)
    }

    async fn list_data_files(&self, directories: &[Location]) -> Result<Vec<Vec<FileInfo>>> {
        threads::map(directories, threads::for_listing(directories.len()), listing::data_files)
    }

    async fn open(&self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        let failed = Error::failed("open", location);
        let Some(file) = if_present(File::open(path(location)?)).map_err(&failed)? else { return Ok(None) };
        let metadata = file.metadata().map_err(&failed)?;
        let modified = metadata.modified().map_err(failed)?;
        Ok(Some((FileInfo::new(location.clone(), metadata.len(), modified), Content::File(file))))
    }

    async fn create_file(&self, location: &Location) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(LocalWriter::new(location)))
    }

    async fn create_directory(&self, directory: &Location) -> Result<Vec<Location>> {
        let (path, failed) = (path(directory)?, Error::failed("create the directory", directory));
        let missing = path.ancestors().take_while(|above| !above.is_dir()).count();
        if missing > 0 {
            fs::create_dir_all(path).map_err(failed)?;
        }
        Ok(directory.ancestors().take(missing).collect())
    }

    async fn check_writable(&self, directory: &Location) -> Result<()> {
        let path = path(directory)?;
        let check = || -> io::Result<()> {
            if path.iter().any(|name| name.len() > LONGEST_NAME) {
                return Err(Errno::NAMETOOLONG.into());
            }
            let (existing, _) = nearest_existing(path)?;
            if !fs::metadata(existing)?.is_dir() {
                return Err(Errno::NOTDIR.into());
            }
            Ok(access(existing, Access::WRITE_OK | Access::EXEC_OK)?)
        };
        check().map_err(Error::failed("write to", directory))
    }

    async fn check_deletable(&self, directory: &Location) -> Result<()> {
        let top = path(directory)?;
        // A link is deleted without what it leads to.
        let mut pending = Vec::from_iter((top.is_dir() && !top.is_symlink()).then(|| top.to_owned()));
        while let Some(inner) = pending.pop() {
            let mut check = || -> io::Result<()> {
                access(&inner, Access::WRITE_OK | Access::EXEC_OK)?;
                for entry in fs::read_dir(&inner)? {
                    let entry = entry?;
                    pending.extend(entry.file_type()?.is_dir().then(|| entry.path()));
                }
                Ok(())
            };
            if let Err(error) = if_present(check()) {
                return Err(Error::failed("delete", &Location::from_path(&inner)?)(error));
            }
        }
        Ok(())
    }

    async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        moving::rename(path(from)?, path(to)?).map_err(|failure| match failure {
            moving::Failure::InTheWay(path) => Location::from_path(path).map_or_else(|e| e, Error::AlreadyExists),
            moving::Failure::Io(source) => Error::failed("move", from)(source),
        })
    }

    async fn can_rename(&self, from: &Location, to: &Location) -> Result<bool> {
        // A relative link would point elsewhere from another directory.
        let (source, target) = (path(from)?, path(to)?);
        let same_device = || io::Result::Ok(paths::device(source)? == paths::device(target)?);
        Ok(!source.is_symlink() && same_device().map_err(Error::failed("look at", from))?)
    }

    async fn delete(&self, location: &Location) -> Result<()> {
        let path = path(location)?;
        let delete = fs::symlink_metadata(path)
            .and_then(|metadata| if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) });
        moving::spare_mount_point(if_present(delete).map(drop)).map_err(Error::failed("delete", location))
    }

    async fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        match moving::spare_mount_point(if_present(fs::remove_dir(path(directory)?)).map(drop)) {
            Err(error) if matches!(error.kind(), ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists) => Ok(()),
            other => other.map_err(Error::failed("remove", directory)),
        }
    }

    async fn sync(&self, locations: &[Location]) -> Result<()> {
        let sync = |location: &Location| paths::sync(path(location)?).map_err(Error::failed("sync", location));
        threads::map(locations, threads::for_syncing(locations.len()), sync).map(drop)
    }

    async fn trash_root(&self, location: &Location, preferred: &Location) -> Result<Location> {
        let preferred = location.is_on_store_of(preferred).then(|| path(preferred)).transpose()?;
        let root = moving::trash_root(path(location)?, preferred);
        Location::from_path(root.map_err(Error::failed("find a trash for", location))?)
    }
}
