//! One bucket, and the requests that need exact keys.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use futures::{StreamExt, TryStreamExt, stream};
use http::Request;
use md5::{Digest, Md5};
use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential};
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, StaticCredentialProvider};
use quick_xml::escape::escape;
use skep_storage::bucket::{Bucket, Cause, Object, Page, Paging, Query};
use skep_storage::{Configuration, Error, Result};
use skep_storage_cloud::{Element, Endpoint, Transport};

use crate::credentials::{self, Credentials};
use crate::profile::Profile;
use crate::settings::{self, Settings, amazon_host};
use crate::signing::Signature;

const DELETED_AT_ONCE: usize = 1000;
pub(crate) const CONCURRENT_REQUESTS: usize = 8;

#[derive(Debug)]
pub(crate) struct S3Bucket {
    pub(crate) name: String,
    pub(crate) settings: Settings,
    pub(crate) transport: Transport,
    pub(crate) store: Arc<AmazonS3>,
}

impl S3Bucket {
    pub(crate) fn new(configuration: &Configuration, name: &str) -> Result<Self> {
        let (keys, profile) = (settings::keys(configuration, name), Profile::load(configuration)?);
        let settings = Settings::read(&keys, &profile, name)?;
        let Settings { region, patience, .. } = &settings;
        let unusable = |cause: Cause| Error::setting(format!("the settings of the bucket {name}"), cause.to_string());

        let sts = keys.text("assumed.role.sts.endpoint")?.or_else(|| configuration.variable("AWS_ENDPOINT_URL_STS"));
        let sts = sts.unwrap_or_else(|| amazon_host("sts", region));
        let sts = Endpoint::parse("fs.s3a.assumed.role.sts.endpoint", &sts, true)?;
        let credentials = Credentials::new(credentials::discover(&keys, &profile)?, &sts, region, *patience);
        let mut signature = Signature::new(credentials.map_err(unusable)?, "s3", region);
        (signature.requester_pays, signature.object_headers) =
            (settings.requester_pays, settings.object_headers.clone());
        let transport = Transport::new(settings.endpoint.clone(), signature, *patience);

        // The transport signs, so the store holds no secret and looks for none.
        let nobody = AwsCredential { key_id: String::new(), secret_key: String::new(), token: None };
        let store = AmazonS3Builder::new()
            .with_bucket_name(name)
            .with_endpoint(if settings.is_hosted { &settings.endpoint } else { &settings.service }.to_string())
            .with_virtual_hosted_style_request(settings.is_hosted)
            .with_credentials(Arc::new(StaticCredentialProvider::new(nobody)))
            .with_skip_signature(true)
            .with_unsigned_payload(true)
            .with_http_connector(transport.clone())
            .build();
        Ok(Self {
            name: name.into(),
            store: Arc::new(store.map_err(|error| unusable(error.into()))?),
            settings,
            transport,
        })
    }

    async fn delete_batch(&self, keys: &[String]) -> Result<(), Cause> {
        let endpoint = &self.settings.endpoint;
        // A URL's path loses its dot segments, and would then name another key.
        if let [key] = keys
            && !key.split('/').any(|segment| matches!(segment, "." | ".."))
        {
            self.transport.send(Request::delete(endpoint.url(key, &[])), String::new()).await?;
            return Ok(());
        }
        let objects: String = keys.iter().map(|key| format!("<Object><Key>{}</Key></Object>", escape(key))).collect();
        let body = format!("<Delete><Quiet>true</Quiet>{objects}</Delete>");
        let request = Request::post(endpoint.url("", &[("delete", Some(""))]));
        let request = request.header("content-md5", BASE64_STANDARD.encode(Md5::digest(&body)));
        let outcome = Element::parse(self.transport.send(request, body).await?.body(), "DeleteResult")?;
        match outcome.all("Error").find(|error| error.text("Code") != Some("NoSuchKey")) {
            Some(error) => Err(format!("{}: {}", error.value::<String>("Key")?, error.value::<String>("Code")?).into()),
            None => Ok(()),
        }
    }
}

#[async_trait]
impl Bucket for S3Bucket {
    fn store(&self) -> Arc<dyn ObjectStore> {
        self.store.clone()
    }

    fn paging(&self) -> Paging {
        Paging::Ordered
    }

    async fn list(&self, query: Query<'_>) -> Result<Page, Cause> {
        let limit = query.limit.map(|limit| limit.to_string());
        let parameters = [
            ("list-type", Some("2")),
            ("prefix", Some(query.prefix)),
            ("delimiter", query.shallow.then_some("/")),
            ("start-after", query.after),
            ("max-keys", limit.as_deref()),
            ("continuation-token", query.token),
        ];
        let answer =
            self.transport.send(Request::get(self.settings.endpoint.url("", &parameters)), String::new()).await?;
        let listing = Element::parse(answer.body(), "ListBucketResult")?;
        let object = |found: &Element| {
            let (key, size, tag) = (found.value("Key")?, found.value("Size")?, found.text("ETag").map(Into::into));
            let modified = found.value::<DateTime<Utc>>("LastModified")?.into();
            Ok(Object { key, size, modified, tag, is_directory: false })
        };
        Ok(Page {
            objects: listing.all("Contents").map(object).collect::<Result<_, Cause>>()?,
            prefixes: listing.all("CommonPrefixes").map(|found| found.value("Prefix")).collect::<Result<_, _>>()?,
            next: listing.value::<bool>("IsTruncated")?.then(|| listing.value("NextContinuationToken")).transpose()?,
        })
    }

    async fn copy(&self, from: &Object, to: &Path) -> Result<bool, Cause> {
        match self.store.head(to).await {
            Err(object_store::Error::NotFound { .. }) => self.copy_to_free_key(from, to).await.map(|()| true),
            taken => Ok(taken.map(|_| false)?),
        }
    }

    async fn mark(&self, directory: &Path) -> Result<(), Cause> {
        let request = Request::put(self.settings.endpoint.url(&format!("{directory}/"), &[]));
        self.transport.send(request.header("content-type", "application/x-directory"), String::new()).await?;
        Ok(())
    }

    async fn abort_uploads(&self, prefix: &str) -> Result<(), Cause> {
        // MinIO takes a `prefix` only if it is a whole key. One page has more uploads than a write keeps open.
        let url = self.settings.endpoint.url("", &[("uploads", Some("")), ("key-marker", Some(prefix))]);
        let answer = self.transport.send(Request::get(url), String::new()).await?;
        let listing = Element::parse(answer.body(), "ListMultipartUploadsResult")?;
        for upload in listing.all("Upload") {
            if let Some(key) = upload.text("Key").filter(|key| key.starts_with(prefix)) {
                self.store.abort_multipart(&Path::parse(key)?, &upload.value("UploadId")?).await?;
            }
        }
        Ok(())
    }

    async fn delete(&self, keys: &[String]) -> Result<(), Cause> {
        let batches = keys.chunks(if self.settings.deletes_in_bulk { DELETED_AT_ONCE } else { 1 });
        let requests: Vec<_> = batches.map(|batch| self.delete_batch(batch)).collect();
        stream::iter(requests).buffer_unordered(CONCURRENT_REQUESTS).try_collect().await
    }
}
