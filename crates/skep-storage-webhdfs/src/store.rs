//! A cluster as an [`ObjectStore`]. Objects appear whole, since each is written under a hidden name and then moved.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use futures::channel::oneshot;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;
use object_store::{
    Attributes, CopyMode, CopyOptions, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMode, PutMultipartOptions, PutOptions, PutPayload, PutResult, RenameOptions, RenameTargetMode, Result,
    UploadPart,
};

use crate::adapter::CONCURRENT_CALLS;
use crate::client::Client;
use crate::error::{self, Error};
use crate::namespace::{InTheWay, Status};
use crate::read;
use crate::write::Upload;

const UNFINISHED: &str = ".skep-upload-";

#[derive(Debug, Clone)]
pub(crate) struct Store(pub(crate) Arc<Client>);

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WebHDFS({})", self.0.root)
    }
}

#[async_trait]
impl ObjectStore for Store {
    async fn put_opts(&self, key: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        let in_the_way = match options.mode {
            PutMode::Overwrite => InTheWay::Replace,
            PutMode::Create => InTheWay::Keep,
            PutMode::Update(_) => return Err(unsupported("a put that depends on a version")),
        };
        let parts = self.start(key, in_the_way, &options.attributes).await?;
        parts.fill(stream::iter([Ok(payload)]).boxed()).await
    }

    async fn put_multipart_opts(&self, key: &Path, options: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        Ok(Box::new(self.start(key, InTheWay::Replace, &options.attributes).await?))
    }

    async fn get_opts(&self, key: &Path, options: GetOptions) -> Result<GetResult> {
        if options.version.is_some() {
            return Err(unsupported("a get of an older version"));
        }
        read::get(&self.0, key, options).await
    }

    fn delete_stream(&self, keys: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let client = self.0.clone();
        let delete = move |key: Path| {
            let (client, path) = (client.clone(), format!("/{key}"));
            async move { client.delete(&path, false).await.map(|()| key).map_err(Error::at(&path)) }
        };
        keys.map_ok(delete).try_buffered(CONCURRENT_CALLS).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let start = (self.clone(), vec![prefix.cloned().unwrap_or_default()]);
        let directories = stream::try_unfold(start, |(store, mut pending)| async move {
            let Some(directory) = pending.pop() else { return Result::<_>::Ok(None) };
            let listing = store.list_with_delimiter(Some(&directory)).await?;
            pending.extend(listing.common_prefixes);
            Ok(Some((stream::iter(listing.objects).map(Ok), (store, pending))))
        });
        directories.try_flatten().boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let path = format!("/{}", prefix.map_or("", Path::as_ref));
        let mut listing = ListResult { common_prefixes: Vec::new(), objects: Vec::new() };
        for entry in self.0.entries(&path).await.map_err(Error::at(&path))? {
            if entry.name.is_empty() || entry.name.starts_with(UNFINISHED) {
                continue;
            }
            let key = Path::parse(format!("{}/{}", path.trim_end_matches('/'), entry.name))?;
            if entry.is_directory() { listing.common_prefixes.push(key) } else { listing.objects.push(entry.meta(key)) }
        }
        Ok(listing)
    }

    /// HDFS has no copy, so the bytes pass through this machine.
    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        let in_the_way = if options.mode == CopyMode::Create { InTheWay::Keep } else { InTheWay::Replace };
        let pieces = read::get(&self.0, from, GetOptions::new()).await?.into_stream().map_ok(PutPayload::from);
        self.start(to, in_the_way, &Attributes::new()).await?.fill(pieces.boxed()).await.map(drop)
    }

    async fn rename_opts(&self, from: &Path, to: &Path, options: RenameOptions) -> Result<()> {
        let in_the_way =
            if options.target_mode == RenameTargetMode::Create { InTheWay::Keep } else { InTheWay::Replace };
        let (from, to) = (format!("/{from}"), format!("/{to}"));
        let source = self.0.file(&from).await.map_err(Error::at(&from))?;
        self.0.make_directories(parent(&to), 0o777).await.map_err(Error::at(&to))?;
        move_file(&self.0, &from, &source, &to, in_the_way).await.map_err(Error::at(&to))
    }
}

impl Store {
    async fn start(&self, key: &Path, in_the_way: InTheWay, attributes: &Attributes) -> Result<Parts> {
        if !attributes.is_empty() {
            return Err(unsupported("a put with attributes"));
        }
        let path = format!("/{key}");
        self.0.make_directories(parent(&path), 0o777).await.map_err(Error::at(&path))?;
        let hidden = format!("{}/{UNFINISHED}{:032x}", parent(&path).trim_end_matches('/'), rand::random::<u128>());
        let (ready, upload) = oneshot::channel();
        ready.send(Upload::new(self.0.clone(), hidden.clone())).ok();
        Ok(Parts { client: self.0.clone(), path, hidden, in_the_way, upload })
    }
}

async fn move_file(client: &Client, from: &str, source: &Status, to: &str, in_the_way: InTheWay) -> error::Result<()> {
    let target = client.status(to).await?;
    if target.as_ref().is_some_and(|target| target.is_directory() || in_the_way == InTheWay::Keep) {
        return Err(Error::Exists);
    }
    let error = match client.rename(from, to, in_the_way).await {
        Err(error) if from != to => error,
        _ => return Ok(()),
    };
    match (client.status(from).await?, client.status(to).await?) {
        (None, Some(moved)) if moved.e_tag() == source.e_tag() => Ok(()),
        (Some(_), Some(_)) if in_the_way == InTheWay::Keep => Err(Error::Exists),
        // HttpFS cannot replace a file in one step.
        (Some(_), Some(_)) if matches!(error, Error::Declined(_)) => {
            client.delete(to, false).await?;
            client.rename(from, to, in_the_way).await
        }
        _ => Err(error),
    }
}

/// An upload whose parts take turns: each gets it from the one before, and passes it on unless it failed.
struct Parts {
    client: Arc<Client>,
    path: String,
    hidden: String,
    in_the_way: InTheWay,
    upload: oneshot::Receiver<Upload>,
}

impl Parts {
    async fn fill(mut self, mut payloads: BoxStream<'_, Result<PutPayload>>) -> Result<PutResult> {
        let outcome = async {
            while let Some(payload) = payloads.try_next().await? {
                self.put_part(payload).await?;
            }
            self.complete().await
        };
        let outcome = outcome.await;
        if outcome.is_err() {
            self.abort().await.ok();
        }
        outcome
    }

    /// The upload, once the parts before have been written, and the way to pass it on.
    fn turn(&mut self) -> (impl Future<Output = error::Result<Upload>> + use<>, oneshot::Sender<Upload>) {
        let (pass_on, next) = oneshot::channel();
        let upload = std::mem::replace(&mut self.upload, next);
        (async { upload.await.map_err(|_| Error::Unsuitable("the upload has ended, or lacks a part")) }, pass_on)
    }
}

#[async_trait]
impl MultipartUpload for Parts {
    fn put_part(&mut self, payload: PutPayload) -> UploadPart {
        let ((upload, pass_on), path) = (self.turn(), self.path.clone());
        // A task of its own lets the caller await the parts in any order.
        let task = tokio::spawn(async move {
            let mut upload = upload.await?;
            for piece in payload {
                upload.write(piece).await?;
            }
            pass_on.send(upload).ok();
            Ok(())
        });
        Box::pin(async move { task.await?.map_err(Error::at(&path)) })
    }

    async fn complete(&mut self) -> Result<PutResult> {
        let (upload, _) = self.turn();
        let publish = async {
            upload.await?.finish().await?;
            let status = self.client.file(&self.hidden).await?;
            move_file(&self.client, &self.hidden, &status, &self.path, self.in_the_way).await?;
            Ok(PutResult { e_tag: Some(status.e_tag()), version: None })
        };
        publish.await.map_err(Error::at(&self.path))
    }

    async fn abort(&mut self) -> Result<()> {
        // Finishing first leaves no request under way that could create the file after it is deleted.
        if let Ok(upload) = self.turn().0.await {
            upload.finish().await.ok();
        }
        self.client.delete(&self.hidden, false).await.map_err(Error::at(&self.path))
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parts").field("path", &self.path).finish_non_exhaustive()
    }
}

fn parent(path: &str) -> &str {
    &path[..path.rfind('/').unwrap_or_default().max(1)]
}

fn unsupported(operation: &str) -> object_store::Error {
    object_store::Error::NotImplemented { operation: operation.into(), implementer: "WebHDFS".into() }
}
