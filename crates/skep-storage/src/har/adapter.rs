//! The adapter of `har://` locations.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use async_trait::async_trait;
use object_store::ObjectStore;

use super::{Address, Archive, INDEX, Item, window};
use crate::{Content, Entry, EntryKind, Error, FileInfo, Location, Result, Storage, StorageAdapter};

#[derive(Debug)]
pub(crate) struct ArchiveAdapter {
    storage: Storage,
    /// The archive last used, with the version of its index. A walk asks for the same one again and again.
    last: Mutex<Option<(FileInfo, Arc<Archive>)>>,
}

impl ArchiveAdapter {
    pub(crate) fn new(storage: Storage) -> Self {
        Self { storage, last: Mutex::default() }
    }

    /// The archive that a location is in, if it exists, and the path there.
    async fn find(&self, location: &Location) -> Result<Option<(Arc<Archive>, String)>> {
        let Address { archive, path } = Address::parse(&self.storage, location)?;
        let Some((version, _)) = self.storage.adapter(&archive)?.open(&archive.child(INDEX)).await? else {
            return Ok(None);
        };
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = last().as_ref().filter(|(known, _)| *known == version) {
            return Ok(Some((Arc::clone(known), path)));
        }
        let opened = Archive::open(&self.storage, &archive).await?.map(Arc::new);
        *last() = Some(version).zip(opened.clone());
        Ok(opened.zip(Some(path)))
    }
}

fn entry(name: &str, item: &Item) -> Entry {
    let Some(extent) = &item.extent else { return Entry::directory(name.into()) };
    let modified = UNIX_EPOCH + Duration::from_millis(item.modified);
    Entry { name: name.into(), kind: EntryKind::File, size: extent.bytes.end - extent.bytes.start, modified }
}

fn refuse<T>(location: &Location) -> Result<T> {
    Err(Error::failed("change", location)("a Hadoop archive is read-only"))
}

#[async_trait]
impl StorageAdapter for ArchiveAdapter {
    /// The defaults that change files ask for this.
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>> {
        refuse(location)
    }

    fn canonical(&self, location: &Location) -> Result<Location> {
        Address::parse(&self.storage, location).map(|_| location.clone())
    }

    fn has_directories(&self) -> bool {
        true
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        let found = self.find(location).await?;
        Ok(found.and_then(|(archive, path)| Some(entry(location.name(), archive.index().get(&path)?))))
    }

    async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        let Some((archive, path)) = self.find(directory).await? else { return Ok(Vec::new()) };
        let children = archive.index().below(&path).filter(|(name, _)| !name.contains('/'));
        Ok(children.map(|(name, item)| entry(name, item)).collect())
    }

    async fn open(&self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        let Some((archive, path)) = self.find(location).await? else { return Ok(None) };
        let Some(item @ Item { extent: Some(extent), .. }) = archive.index().get(&path) else { return Ok(None) };
        let (part, Entry { size, modified, .. }) = (&archive.part(extent)?.location, entry("", item));
        let opened = self.storage.adapter(part)?.open(part).await?;
        Ok(opened
            .map(|(_, part)| (FileInfo::new(location.clone(), size, modified), window(part, extent.bytes.clone()))))
    }

    async fn create_directory(&self, directory: &Location) -> Result<Vec<Location>> {
        refuse(directory)
    }

    async fn check_writable(&self, directory: &Location) -> Result<()> {
        refuse(directory)
    }

    /// Nothing can have been staged here, so clearing up after a refused write finds nothing to delete.
    async fn delete(&self, location: &Location) -> Result<()> {
        self.stat(location).await?.map_or(Ok(()), |_| refuse(location))
    }
}
