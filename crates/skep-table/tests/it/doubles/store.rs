use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use skep_storage::object_store::ObjectStore;
use skep_storage::{Content, Entry, Error, FileInfo, FileWriter, Location, Result, StorageAdapter};

use super::Call::{Changes, Looks};
use super::{Faults, INJECTED};

#[derive(Debug)]
pub(super) struct FaultyStore {
    pub(super) inner: Arc<dyn StorageAdapter>,
    pub(super) faults: Arc<Faults>,
    /// Where no power is lost, really syncing would only take time.
    pub(super) syncs: bool,
}

fn injected() -> Error {
    Error::failed("reach", &Location::parse("/").unwrap())(INJECTED)
}

#[async_trait]
impl StorageAdapter for FaultyStore {
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>> {
        self.inner.object_store(location)
    }

    fn canonical(&self, location: &Location) -> Result<Location> {
        self.inner.canonical(location)
    }

    fn has_directories(&self) -> bool {
        true
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        self.faults.apply(Looks("stat"), self.inner.stat(location), injected).await
    }

    async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        self.faults.apply(Looks("list"), self.inner.list(directory), injected).await
    }

    async fn open(&self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        self.faults.apply(Looks("open"), self.inner.open(location), injected).await
    }

    async fn create_file(&self, location: &Location) -> Result<Box<dyn FileWriter>> {
        let writer = self.faults.apply(Changes("create_file"), self.inner.create_file(location), injected).await?;
        Ok(Box::new(FaultyWriter(writer, Arc::clone(&self.faults))))
    }

    async fn create_directory(&self, directory: &Location) -> Result<Vec<Location>> {
        self.faults.apply(Changes("create_directory"), self.inner.create_directory(directory), injected).await
    }

    async fn check_writable(&self, directory: &Location) -> Result<()> {
        self.faults.apply(Looks("check_writable"), self.inner.check_writable(directory), injected).await
    }

    async fn check_deletable(&self, directory: &Location) -> Result<()> {
        self.faults.apply(Looks("check_deletable"), self.inner.check_deletable(directory), injected).await
    }

    async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        self.faults.apply(Changes("rename"), self.inner.rename(from, to), injected).await
    }

    async fn can_rename(&self, from: &Location, to: &Location) -> Result<bool> {
        self.faults.apply(Looks("can_rename"), self.inner.can_rename(from, to), injected).await
    }

    async fn delete(&self, location: &Location) -> Result<()> {
        self.faults.apply(Changes("delete"), self.inner.delete(location), injected).await
    }

    async fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        self.faults.apply(Changes("remove_if_empty"), self.inner.remove_if_empty(directory), injected).await
    }

    async fn sync(&self, locations: &[Location]) -> Result<()> {
        self.faults.apply(Changes("sync"), self.inner.sync(if self.syncs { locations } else { &[] }), injected).await
    }

    async fn trash_root(&self, location: &Location, preferred: &Location) -> Result<Location> {
        self.faults.apply(Looks("trash_root"), self.inner.trash_root(location, preferred), injected).await
    }
}

struct FaultyWriter(Box<dyn FileWriter>, Arc<Faults>);

#[async_trait]
impl FileWriter for FaultyWriter {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.1.apply(Changes("write"), self.0.write(bytes), injected).await
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        self.1.apply(Changes("finish"), self.0.finish(), injected).await
    }
}
