//! Writing an object: in one request if it is small, and otherwise in parts.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt, PutPayload, PutPayloadMut};
use tokio::task::JoinSet;

use crate::bucket::Cause;
use crate::{Error, FileWriter, Location, Result, background};

const FIRST_PART_BYTES: usize = 8 << 20;
/// S3 takes 10,000 parts, so they double in size after each thousand.
const PARTS_OF_ONE_SIZE: usize = 1000;
const CONCURRENT_PARTS: usize = 4;

pub(crate) struct Upload {
    store: Arc<dyn ObjectStore>,
    location: Location,
    key: Path,
    buffer: PutPayloadMut,
    size: u64,
    parts_sent: usize,
    /// Set while the store holds parts, which it keeps and charges for until they are completed or aborted.
    parts: Option<Parts>,
    has_failed: bool,
}

struct Parts {
    upload: Box<dyn MultipartUpload>,
    sending: JoinSet<object_store::Result<()>>,
}

impl Parts {
    async fn wait_until_sending(&mut self, most: usize) -> Result<(), Cause> {
        while self.sending.len() > most
            && let Some(sent) = self.sending.join_next().await
        {
            sent??;
        }
        Ok(())
    }

    async fn abort(mut self) {
        self.sending.shutdown().await;
        // The write has failed already, and for a better reason than this one.
        self.upload.abort().await.ok();
    }
}

impl Upload {
    pub(crate) fn new(store: Arc<dyn ObjectStore>, location: &Location) -> Result<Self> {
        let (key, location, buffer) = (location.key()?, location.clone(), PutPayloadMut::new());
        Ok(Self { store, location, key, buffer, size: 0, parts_sent: 0, parts: None, has_failed: false })
    }

    async fn append(&mut self, mut bytes: Bytes) -> Result<(), Cause> {
        self.size += bytes.len() as u64;
        while !bytes.is_empty() {
            let room = (FIRST_PART_BYTES << (self.parts_sent / PARTS_OF_ONE_SIZE)) - self.buffer.content_length();
            if room == 0 {
                self.send_part().await?;
            } else {
                self.buffer.push(bytes.split_to(room.min(bytes.len())));
            }
        }
        Ok(())
    }

    async fn send_part(&mut self) -> Result<&mut Parts, Cause> {
        let parts = match self.parts.take() {
            Some(parts) => parts,
            None => Parts { upload: self.store.put_multipart(&self.key).await?, sending: JoinSet::new() },
        };
        let parts = self.parts.insert(parts);
        parts.wait_until_sending(CONCURRENT_PARTS - 1).await?;
        parts.sending.spawn(parts.upload.put_part(std::mem::take(&mut self.buffer).freeze()));
        self.parts_sent += 1;
        Ok(parts)
    }

    async fn complete(&mut self) -> Result<(), Cause> {
        if self.has_failed {
            return Err("an earlier part was not written".into());
        }
        if self.parts.is_none() {
            self.store.put(&self.key, PutPayload::from(std::mem::take(&mut self.buffer))).await?;
            return Ok(());
        }
        let parts = self.send_part().await?;
        parts.wait_until_sending(0).await?;
        if let Err(error) = parts.upload.complete().await
            // A store refuses the retry of a completion whose first answer was lost.
            && !self.store.head(&self.key).await.is_ok_and(|meta| meta.size == self.size)
        {
            return Err(error.into());
        }
        self.parts = None;
        Ok(())
    }

    async fn abort_if_failed(&mut self, outcome: Result<(), Cause>) -> Result<()> {
        self.has_failed |= outcome.is_err();
        if let Some(parts) = self.parts.take_if(|_| self.has_failed) {
            parts.abort().await;
        }
        outcome.map_err(Error::failed("write", &self.location))
    }
}

#[async_trait]
impl FileWriter for Upload {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let outcome = self.append(bytes).await;
        self.abort_if_failed(outcome).await
    }

    async fn finish(mut self: Box<Self>) -> Result<()> {
        let outcome = self.complete().await;
        self.abort_if_failed(outcome).await
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(parts) = self.parts.take() {
            background::spawn(parts.abort());
        }
    }
}
