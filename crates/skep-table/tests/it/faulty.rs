//! An adapter that fails on cue, and a store with neither directories nor a rename.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use bytes::Bytes;
use skep_storage::object_store::ObjectStore;
use skep_storage::object_store::memory::InMemory;
use skep_storage::{Content, Entry, Error, FileInfo, FileWriter, Location, Result, StorageAdapter};

#[derive(Debug, Default)]
pub(crate) struct Flat(Arc<InMemory>);

impl StorageAdapter for Flat {
    fn object_store(&self, _: &Location) -> Result<Arc<dyn ObjectStore>> {
        Ok(self.0.clone())
    }
}

/// Which call fails, and how.
#[derive(Debug, Default)]
pub(crate) struct Fault {
    pub(crate) at: usize,
    /// Whether that call takes effect before it fails.
    pub(crate) takes_effect: bool,
    /// Whether all later calls fail too, as if the process had died.
    pub(crate) is_fatal: bool,
    pub(crate) calls: AtomicUsize,
}

impl Fault {
    pub(crate) fn has_struck(&self) -> bool {
        self.calls.load(Ordering::Relaxed) > self.at
    }

    async fn apply<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        let number = self.calls.fetch_add(1, Ordering::Relaxed);
        if number < self.at || (number > self.at && !self.is_fatal) {
            return call.await;
        }
        if number == self.at && self.takes_effect {
            call.await?;
        }
        Err(Error::failed("reach", &Location::parse("/")?)("an injected fault"))
    }
}

#[derive(Debug)]
pub(crate) struct Faulty(pub(crate) Arc<dyn StorageAdapter>, pub(crate) Arc<Fault>);

#[async_trait]
impl StorageAdapter for Faulty {
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>> {
        self.0.object_store(location)
    }

    fn has_directories(&self) -> bool {
        self.0.has_directories()
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        self.1.apply(self.0.stat(location)).await
    }

    async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        self.1.apply(self.0.list(directory)).await
    }

    async fn open(&self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        self.1.apply(self.0.open(location)).await
    }

    async fn create_file(&self, location: &Location) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(FaultyWriter(self.1.apply(self.0.create_file(location)).await?, Arc::clone(&self.1))))
    }

    async fn create_directory(&self, directory: &Location) -> Result<Vec<Location>> {
        self.1.apply(self.0.create_directory(directory)).await
    }

    /// Without a rename, a move is a copy and a delete for each object, and can fail between any two.
    async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        if !self.has_directories() {
            let (store, mut files) =
                (self.0.object_store(from)?, self.0.list_data_files(std::slice::from_ref(from)).await?.concat());
            files.extend(self.0.open(from).await?.map(|(file, _)| file));
            for file in files {
                let target = file.location.rebase(from, to).unwrap();
                if self.0.stat(&target).await?.is_none() {
                    let (source, target) = (file.location.key()?, target.key()?);
                    let copy = store.copy_opts(&source, &target, Default::default());
                    self.1.apply(async { copy.await.map_err(Error::failed("copy", from)) }).await?;
                }
            }
        }
        self.1.apply(self.0.rename(from, to)).await
    }

    async fn delete(&self, location: &Location) -> Result<()> {
        self.1.apply(self.0.delete(location)).await
    }

    async fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        self.1.apply(self.0.remove_if_empty(directory)).await
    }

    /// No power is lost here, so really syncing would only take time.
    async fn sync(&self, _: &[Location]) -> Result<()> {
        self.1.apply(async { Ok(()) }).await
    }
}

struct FaultyWriter(Box<dyn FileWriter>, Arc<Fault>);

#[async_trait]
impl FileWriter for FaultyWriter {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.1.apply(self.0.write(bytes)).await
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        self.1.apply(self.0.finish()).await
    }
}
