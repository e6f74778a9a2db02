//! One container, and the requests that need exact keys.

use std::sync::Arc;

use async_trait::async_trait;
use chrono::DateTime;
use futures::{StreamExt, TryStreamExt, stream};
use http::Request;
use object_store::ObjectStore;
use object_store::azure::{MicrosoftAzure, MicrosoftAzureBuilder};
use object_store::path::Path;
use percent_encoding::percent_decode_str;
use skep_storage::bucket::{Bucket, Cause, Object, Page, Paging, Query};
use skep_storage::{Configuration, Error, Result};
use skep_storage_cloud::{Element, Endpoint, Patience, Transport};

use crate::address::Address;
use crate::credentials::{self, Signature};

const CONCURRENT_DELETES: usize = 32;

#[derive(Debug)]
pub(crate) struct Container {
    pub(crate) endpoint: Endpoint,
    pub(crate) transport: Transport,
    store: Arc<MicrosoftAzure>,
    deletes_in_bulk: bool,
}

impl Container {
    pub(crate) fn new(configuration: &Configuration, address: &Address) -> Result<Self> {
        let keys = address.keys(configuration);
        let service = address.service(&keys)?;
        let endpoint = Endpoint::parse(&address.container, &service.url(&address.container, &[]), true)?;
        let signature = Signature::new(credentials::discover(address, &keys)?, &address.account)?;
        let patience =
            Patience::new(keys.count("fs.azure.io.retry.max.retries")?, keys.time("fs.azure.http.read.timeout")?);
        let transport = Transport::new(endpoint.clone(), signature.clone(), patience);
        let deletes_in_bulk = signature.is_in_header;
        // A signature for the URL is left to the transport, which keeps it out of errors.
        let store = MicrosoftAzureBuilder::new()
            .with_account(&address.account)
            .with_container_name(&address.container)
            .with_endpoint(service.to_string())
            .with_skip_signature(!signature.is_in_header)
            .with_credentials(Arc::new(signature))
            .with_http_connector(transport.clone())
            .build()
            .map_err(|error| Error::setting(format!("the settings of {}", address.account), error.to_string()))?;
        Ok(Self { endpoint, transport, store: Arc::new(store), deletes_in_bulk })
    }

    pub(crate) async fn delete_one(&self, key: &str) -> Result<(), Cause> {
        // A URL's path loses its dot segments, and would then name another blob.
        if key.split('/').any(|segment| matches!(segment, "." | "..")) {
            return Err(format!("the blob {key} cannot be addressed").into());
        }
        let request = Request::delete(self.endpoint.url(key, &[]));
        match self.transport.send(request, String::new()).await {
            Err(error) if error.status() != Some(404) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Gives the keys that are left. Not every account takes batches, and a single request tells what else is wrong.
    async fn delete_batches<'a>(&self, keys: &'a [String]) -> Vec<&'a String> {
        let exact = |key: &String| Path::parse(key).ok().filter(|path| path.as_ref() == key);
        let paths: Vec<_> = keys.iter().filter_map(exact).collect();
        let mut deleted = std::collections::HashSet::new();
        if self.deletes_in_bulk && paths.len() > 1 {
            let mut outcomes = self.store.delete_stream(stream::iter(paths).map(Ok).boxed());
            while let Some(Ok(path)) = outcomes.next().await {
                deleted.insert(String::from(path));
            }
        }
        keys.iter().filter(|key| !deleted.contains(*key)).collect()
    }
}

#[async_trait]
impl Bucket for Container {
    fn store(&self) -> Arc<dyn ObjectStore> {
        self.store.clone()
    }

    /// Under a hierarchical namespace a slash sorts before all else.
    fn paging(&self) -> Paging {
        Paging::Unordered
    }

    async fn list(&self, query: Query<'_>) -> Result<Page, Cause> {
        let limit = query.limit.map(|limit| limit.to_string());
        let parameters = [
            ("restype", Some("container")),
            ("comp", Some("list")),
            ("include", Some("metadata")),
            ("prefix", Some(query.prefix).filter(|prefix| !prefix.is_empty())),
            ("delimiter", query.shallow.then_some("/")),
            ("maxresults", limit.as_deref()),
            ("marker", query.token),
        ];
        let answer = self.transport.send(Request::get(self.endpoint.url("", &parameters)), String::new()).await?;
        let listing = Element::parse(answer.body(), "EnumerationResults")?;
        let blobs = listing.find("Blobs").ok_or("the listing has no <Blobs>")?;
        Ok(Page {
            objects: blobs.all("Blob").map(object).collect::<Result<_, _>>()?,
            prefixes: blobs.all("BlobPrefix").map(name).collect::<Result<_, _>>()?,
            next: listing.text("NextMarker").map(Into::into),
        })
    }

    async fn copy(&self, from: &Object, to: &Path) -> Result<bool, Cause> {
        self.copy_and_wait(&from.key, to.as_ref()).await
    }

    async fn mark(&self, directory: &Path) -> Result<(), Cause> {
        let request = Request::put(self.endpoint.url(directory.as_ref(), &[]))
            .header("x-ms-blob-type", "BlockBlob")
            .header("x-ms-meta-hdi_isfolder", "true")
            .header("if-none-match", "*");
        match self.transport.send(request, String::new()).await {
            Err(error) if !matches!(error.status(), Some(409 | 412)) => Err(error.into()),
            _ => Ok(()),
        }
    }

    async fn delete(&self, keys: &[String]) -> Result<(), Cause> {
        let requests: Vec<_> = self.delete_batches(keys).await.into_iter().map(|key| self.delete_one(key)).collect();
        stream::iter(requests).buffer_unordered(CONCURRENT_DELETES).try_collect().await
    }
}

fn name(blob: &Element) -> Result<String, Cause> {
    let name = blob.find("Name").ok_or("a blob has no <Name>")?;
    Ok(if name.is_encoded { percent_decode_str(&name.content).decode_utf8()?.into() } else { name.content.clone() })
}

fn object(blob: &Element) -> Result<Object, Cause> {
    let is_flag =
        |pair: &Element| pair.name.eq_ignore_ascii_case("hdi_isfolder") && pair.content.eq_ignore_ascii_case("true");
    Ok(Object {
        key: name(blob)?,
        size: blob.value("Properties/Content-Length")?,
        modified: DateTime::parse_from_rfc2822(&blob.value::<String>("Properties/Last-Modified")?)?.into(),
        // A listing leaves out the quotes that a header has.
        tag: blob.text("Properties/Etag").map(|tag| format!("\"{}\"", tag.trim_matches('"'))),
        is_directory: blob.text("Properties/ResourceType") == Some("directory")
            || blob.all("Metadata").flat_map(|metadata| &metadata.children).any(is_flag),
    })
}
