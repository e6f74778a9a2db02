//! An object store in memory in which each request can fail, and whose clock stands still.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use skep_storage::object_store::memory::InMemory;
use skep_storage::object_store::path::Path;
use skep_storage::object_store::*;
use skep_storage::{Location, StorageAdapter};

use super::Call::{Changes, Looks};
use super::{Faults, INJECTED};

/// Serves any number of buckets.
#[derive(Debug)]
pub(super) struct Bucket(Mutex<HashMap<String, Arc<InMemory>>>, Arc<Faults>);

impl Bucket {
    pub(super) fn new(faults: Arc<Faults>) -> Self {
        Self(Mutex::default(), faults)
    }
}

impl StorageAdapter for Bucket {
    fn object_store(&self, location: &Location) -> skep_storage::Result<Arc<dyn ObjectStore>> {
        let objects = self.0.lock().unwrap().entry(location.authority().into()).or_default().clone();
        Ok(Arc::new(Requests(objects, self.1.clone())))
    }
}

#[derive(Debug, Clone)]
struct Requests(Arc<InMemory>, Arc<Faults>);

impl fmt::Display for Requests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn injected() -> Error {
    Error::Generic { store: "bucket", source: INJECTED.into() }
}

/// S3 gives times in seconds, within which a test runs.
fn timeless(meta: ObjectMeta) -> ObjectMeta {
    ObjectMeta { last_modified: Default::default(), ..meta }
}

#[async_trait]
impl ObjectStore for Requests {
    async fn put_opts(&self, key: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        self.1.apply(Changes("put"), self.0.put_opts(key, payload, options), injected).await
    }

    async fn put_multipart_opts(&self, key: &Path, options: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        self.1.apply(Changes("upload"), self.0.put_multipart_opts(key, options), injected).await
    }

    async fn get_opts(&self, key: &Path, options: GetOptions) -> Result<GetResult> {
        let result = self.1.apply(Looks("get"), self.0.get_opts(key, options), injected).await?;
        Ok(GetResult { meta: timeless(result.meta), ..result })
    }

    fn delete_stream(&self, keys: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let store = self.clone();
        let delete = move |key: Path| {
            let Self(objects, faults) = store.clone();
            async move { faults.apply(Changes("delete"), objects.delete(&key), injected).await.map(|()| key) }
        };
        keys.and_then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let (objects, faults) = (self.0.list(prefix).map_ok(timeless), self.1.clone());
        stream::once(async move { faults.apply(Looks("list"), async { Ok(objects) }, injected).await })
            .try_flatten()
            .boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let listing = self.1.apply(Looks("list"), self.0.list_with_delimiter(prefix), injected).await?;
        Ok(ListResult { objects: listing.objects.into_iter().map(timeless).collect(), ..listing })
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.1.apply(Changes("copy"), self.0.copy_opts(from, to, options), injected).await
    }
}
