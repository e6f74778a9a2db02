//! The store of a dry run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use async_trait::async_trait;
use bytes::Bytes;
use skep_storage::object_store::ObjectStore;
use skep_storage::object_store::memory::InMemory;
use skep_storage::{Content, FileInfo, FileWriter, Location, Result, StorageAdapter};

/// It has no file, and keeps none.
#[derive(Debug, Default)]
pub(super) struct Nowhere {
    has_missed: AtomicBool,
}

impl Nowhere {
    /// Whether a file was wanted since the last call.
    pub(super) fn take_missed_file(&self) -> bool {
        self.has_missed.swap(false, Relaxed)
    }
}

#[async_trait]
impl StorageAdapter for Nowhere {
    fn object_store(&self, _: &Location) -> Result<Arc<dyn ObjectStore>> {
        Ok(Arc::new(InMemory::new()))
    }

    async fn open(&self, _: &Location) -> Result<Option<(FileInfo, Content)>> {
        self.has_missed.store(true, Relaxed);
        Ok(None)
    }

    async fn create_file(&self, _: &Location) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(Self::default()))
    }
}

#[async_trait]
impl FileWriter for Nowhere {
    async fn write(&mut self, _: Bytes) -> Result<()> {
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
