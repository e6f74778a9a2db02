//! The adapter of a prefix that is sent elsewhere.

use std::sync::Arc;

use async_trait::async_trait;
use object_store::ObjectStore;

use crate::bucket::{Bucket, Plain};
use crate::{Content, Entry, Error, FileInfo, FileWriter, Location, Result, StorageAdapter};

#[derive(Debug)]
pub(crate) struct Mounted {
    pub(crate) prefix: Location,
    pub(crate) target: Location,
    pub(crate) inner: Arc<dyn StorageAdapter>,
}

impl Mounted {
    fn inward(&self, location: &Location) -> Location {
        location.rebase(&self.prefix, &self.target).unwrap_or_else(|| location.clone())
    }

    fn all_inward(&self, locations: &[Location]) -> Vec<Location> {
        locations.iter().map(|location| self.inward(location)).collect()
    }

    fn outward(&self, location: &Location) -> Location {
        location.rebase(&self.target, &self.prefix).unwrap_or_else(|| location.clone())
    }
}

#[async_trait]
#[deny(clippy::missing_trait_methods)]
impl StorageAdapter for Mounted {
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>> {
        Err(Error::failed("address", location)("a mounted location has the store and the key of its canonical form"))
    }

    fn bucket(&self, location: &Location) -> Result<Arc<dyn Bucket>> {
        Ok(Arc::new(Plain(self.object_store(location)?)))
    }

    fn canonical(&self, location: &Location) -> Result<Location> {
        self.inner.canonical(&self.inward(location))
    }

    fn has_directories(&self) -> bool {
        self.inner.has_directories()
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        let entry = self.inner.stat(&self.inward(location)).await?;
        Ok(entry.map(|entry| Entry { name: location.name().into(), ..entry }))
    }

    async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        self.inner.list(&self.inward(directory)).await
    }

    async fn list_data_files(&self, directories: &[Location]) -> Result<Vec<Vec<FileInfo>>> {
        let mut listings = self.inner.list_data_files(&self.all_inward(directories)).await?;
        listings.iter_mut().flatten().for_each(|file| file.location = self.outward(&file.location));
        Ok(listings)
    }

    async fn open(&self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        let opened = self.inner.open(&self.inward(location)).await?;
        Ok(opened.map(|(file, content)| (FileInfo { location: location.clone(), ..file }, content)))
    }

    async fn create_file(&self, location: &Location) -> Result<Box<dyn FileWriter>> {
        self.inner.create_file(&self.inward(location)).await
    }

    fn full_file_size(&self) -> u64 {
        self.inner.full_file_size()
    }

    async fn abort_uploads(&self, directory: &Location) -> Result<()> {
        self.inner.abort_uploads(&self.inward(directory)).await
    }

    async fn create_directory(&self, directory: &Location) -> Result<Vec<Location>> {
        let created = self.inner.create_directory(&self.inward(directory)).await?;
        Ok(created.iter().map(|directory| self.outward(directory)).collect())
    }

    async fn mark_directory(&self, directory: &Location) -> Result<()> {
        self.inner.mark_directory(&self.inward(directory)).await
    }

    async fn check_writable(&self, directory: &Location) -> Result<()> {
        self.inner.check_writable(&self.inward(directory)).await
    }

    async fn check_deletable(&self, directory: &Location) -> Result<()> {
        self.inner.check_deletable(&self.inward(directory)).await
    }

    async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        let (source, target) = (self.inward(from), self.inward(to));
        if !source.is_on_store_of(&target) {
            return Err(Error::failed("move", from)(format!("a mount puts it on another store than {to}")));
        }
        self.inner.rename(&source, &target).await
    }

    async fn can_rename(&self, from: &Location, to: &Location) -> Result<bool> {
        let (from, to) = (self.inward(from), self.inward(to));
        Ok(from.is_on_store_of(&to) && self.inner.can_rename(&from, &to).await?)
    }

    async fn delete(&self, location: &Location) -> Result<()> {
        self.inner.delete(&self.inward(location)).await
    }

    async fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        self.inner.remove_if_empty(&self.inward(directory)).await
    }

    async fn sync(&self, locations: &[Location]) -> Result<()> {
        self.inner.sync(&self.all_inward(locations)).await
    }

    async fn trash_root(&self, location: &Location, preferred: &Location) -> Result<Location> {
        self.inner.trash_root(&self.inward(location), &self.inward(preferred)).await
    }
}
