//! Copying on the server, which takes at most 5 GB a request.

use std::ops::Range;

use futures::{StreamExt, TryStreamExt, stream};
use http::Request;
use http::request::Builder;
use object_store::ObjectStoreExt;
use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use skep_storage::background;
use skep_storage::bucket::{Cause, Object};
use skep_storage_cloud::{Element, encode_key};

use crate::bucket::{CONCURRENT_REQUESTS, S3Bucket};

const MOST_PARTS: u64 = 10_000;

/// Aborts a copy in parts that fails or is cancelled.
struct Unfinished<'a> {
    bucket: &'a S3Bucket,
    upload: Option<(Path, String)>,
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        if let Some((key, id)) = self.upload.take() {
            let store = self.bucket.store.clone();
            background::spawn(async move { drop(store.abort_multipart(&key, &id).await) });
        }
    }
}

impl S3Bucket {
    pub(crate) async fn copy_to_free_key(&self, from: &Object, to: &Path) -> Result<(), Cause> {
        if from.size <= self.settings.largest_copy {
            let answer = self.transport.send(self.copy_request(from, to, &[]), String::new()).await?;
            Element::parse(answer.body(), "CopyObjectResult")?;
            return Ok(());
        }
        let id = self.store.create_multipart(to).await?;
        let mut unfinished = Unfinished { bucket: self, upload: Some((to.clone(), id.clone())) };
        let step = self.settings.copied_part.max(from.size.div_ceil(MOST_PARTS));
        let part =
            |index: u64| self.copy_part(from, to, &id, index + 1, index * step..from.size.min((index + 1) * step));
        let parts =
            stream::iter(0..from.size.div_ceil(step)).map(part).buffered(CONCURRENT_REQUESTS).try_collect().await?;
        if let Err(error) = self.store.complete_multipart(to, &id, parts).await
            // The retry of a completion whose first answer was lost is refused.
            && !self.store.head(to).await.is_ok_and(|meta| meta.size == from.size)
        {
            return Err(error.into());
        }
        unfinished.upload = None;
        Ok(())
    }

    async fn copy_part(
        &self,
        from: &Object,
        to: &Path,
        id: &str,
        number: u64,
        range: Range<u64>,
    ) -> Result<PartId, Cause> {
        let request = self.copy_request(from, to, &[("partNumber", Some(&number.to_string())), ("uploadId", Some(id))]);
        let request = request.header("x-amz-copy-source-range", format!("bytes={}-{}", range.start, range.end - 1));
        let answer = self.transport.send(request, String::new()).await?;
        Ok(PartId { content_id: Element::parse(answer.body(), "CopyPartResult")?.value("ETag")? })
    }

    fn copy_request(&self, from: &Object, to: &Path, query: &[(&str, Option<&str>)]) -> Builder {
        let request = Request::put(self.settings.endpoint.url(to.as_ref(), query));
        let request = request.header("x-amz-copy-source", format!("{}/{}", self.name, encode_key(&from.key)));
        from.tag.iter().fold(request, |request, tag| request.header("x-amz-copy-source-if-match", tag))
    }
}
