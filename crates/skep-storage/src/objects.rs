//! The adapter's defaults, in terms of a plain object store.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::buffered::BufWriter;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::io::AsyncWriteExt;

use crate::{Content, Entry, EntryKind, Error, FileInfo, FileWriter, Location, Result};

pub(crate) const CONCURRENT_REQUESTS: usize = 32;
const COMPARED_AT_ONCE: usize = 8 << 20;

pub(crate) struct Objects(pub(crate) Arc<dyn ObjectStore>);

impl Objects {
    async fn head(&self, location: &Location) -> Result<Option<ObjectMeta>> {
        if location.name().is_empty() {
            return Ok(None);
        }
        match self.0.head(&location.key()?).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            other => other.map(Some).map_err(Error::failed("look at", location)),
        }
    }

    /// The object at a location and all those below it.
    async fn tree(&self, location: &Location) -> Result<Vec<ObjectMeta>> {
        let below = self.0.list(Some(&location.key()?)).try_collect::<Vec<_>>();
        let mut objects = below.await.map_err(Error::failed("list", location))?;
        objects.extend(self.head(location).await?);
        Ok(objects)
    }

    pub(crate) async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        if let Some(meta) = self.head(location).await? {
            return Ok(Some(file_entry(&meta)));
        }
        let first = self.0.list(Some(&location.key()?)).try_next().await.map_err(Error::failed("list", location))?;
        Ok(first.map(|_| Entry::directory(location.name().into())))
    }

    pub(crate) async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        let key = directory.key()?;
        let listing = self.0.list_with_delimiter(Some(&key)).await.map_err(Error::failed("list", directory))?;
        let names = listing.common_prefixes.iter().filter_map(|prefix| prefix.filename());
        let files = listing.objects.iter().filter(|meta| meta.location != key).map(file_entry);
        Ok(names.map(|name| Entry::directory(name.into())).chain(files).collect())
    }

    pub(crate) async fn open(self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        Ok(self.head(location).await?.map(|meta| {
            let info = FileInfo { location: location.clone(), size: meta.size, modified: meta.last_modified.into() };
            (info, Content::Object { store: self.0, meta })
        }))
    }

    pub(crate) fn create_file(self, location: &Location) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(Upload { writer: BufWriter::new(self.0, location.key()?), location: location.clone() }))
    }

    pub(crate) async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        let moves = self.tree(from).await?.into_iter().map(|meta| async move {
            let source = from.root().join(meta.location.as_ref());
            let target = to.join(source.relative_to(from).unwrap_or_default());
            self.move_object(&meta, &source, &target).await
        });
        stream::iter(moves).buffer_unordered(CONCURRENT_REQUESTS).try_collect().await
    }

    async fn move_object(&self, meta: &ObjectMeta, from: &Location, to: &Location) -> Result<()> {
        let failed = Error::failed("move", from);
        match self.head(to).await? {
            None => self.0.copy(&meta.location, &to.key()?).await.map_err(&failed)?,
            // An equal object is the copy that an earlier attempt made.
            Some(other) if self.are_equal(meta, &other).await.map_err(&failed)? => {}
            Some(_) => return Err(Error::AlreadyExists(to.clone())),
        }
        self.0.delete(&meta.location).await.map_err(failed)
    }

    async fn are_equal(&self, a: &ObjectMeta, b: &ObjectMeta) -> object_store::Result<bool> {
        if a.size != b.size {
            return Ok(false);
        }
        for start in (0..a.size).step_by(COMPARED_AT_ONCE) {
            let range = start..a.size.min(start + COMPARED_AT_ONCE as u64);
            if self.0.get_range(&a.location, range.clone()).await? != self.0.get_range(&b.location, range).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) async fn delete(&self, location: &Location) -> Result<()> {
        let keys = stream::iter(self.tree(location).await?).map(|meta| Ok(meta.location));
        let deleted = self.0.delete_stream(keys.boxed()).map_ok(drop).try_collect();
        deleted.await.map_err(Error::failed("delete", location))
    }
}

fn file_entry(meta: &ObjectMeta) -> Entry {
    let name = meta.location.filename().unwrap_or_default().into();
    Entry { name, kind: EntryKind::File, size: meta.size, modified: meta.last_modified.into() }
}

struct Upload {
    writer: BufWriter,
    location: Location,
}

#[async_trait]
impl FileWriter for Upload {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.writer.put(bytes).await.map_err(Error::failed("write", &self.location))
    }

    async fn finish(mut self: Box<Self>) -> Result<()> {
        self.writer.shutdown().await.map_err(Error::failed("write", &self.location))
    }
}

#[cfg(test)]
mod tests {
    use object_store::memory::InMemory;

    use super::*;

    fn at(path: &str) -> Location {
        Location::parse("memory:/").unwrap().join(path)
    }

    async fn store_with(objects: &[(&str, &'static str)]) -> Objects {
        let store = InMemory::new();
        for (path, text) in objects {
            store.put(&at(path).key().unwrap(), (*text).into()).await.unwrap();
        }
        Objects(Arc::new(store))
    }

    async fn keys(objects: &Objects) -> Vec<String> {
        objects.tree(&at("")).await.unwrap().iter().map(|meta| meta.location.to_string()).collect()
    }

    #[tokio::test]
    async fn a_move_finishes_an_earlier_attempt_and_never_replaces() {
        let objects = store_with(&[("a/x#1", "1"), ("a/k=%2F/y", "2"), ("b/x#1", "1"), ("c", "3")]).await;
        objects.rename(&at("a"), &at("b")).await.unwrap();
        assert!(matches!(objects.rename(&at("c"), &at("b/x#1")).await, Err(Error::AlreadyExists(_))));
        assert_eq!(keys(&objects).await, ["b/k=%2F/y", "b/x#1", "c"]);
    }

    #[tokio::test]
    async fn deleting_a_directory_spares_a_longer_name() {
        let objects = store_with(&[("n=1/f", ""), ("n=12/f", "")]).await;
        objects.delete(&at("n=1")).await.unwrap();
        assert_eq!(objects.stat(&at("n=1")).await.unwrap(), None);
        assert_eq!(keys(&objects).await, ["n=12/f"]);
    }
}
