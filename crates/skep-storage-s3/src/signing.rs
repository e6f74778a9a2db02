//! Signing requests, for the region that the bucket turns out to be in.

use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use http::{HeaderMap, Method};
use object_store::aws::AwsAuthorizer;
use object_store::client::HttpRequest;
use skep_storage::bucket::Cause;
use skep_storage_cloud::Signer;

use crate::credentials::Credentials;
use crate::settings::{amazon_host, is_region};

pub(crate) struct Signature {
    credentials: Credentials,
    service: &'static str,
    /// The region in the URLs.
    first_region: String,
    region: Mutex<String>,
    pub(crate) requester_pays: bool,
    pub(crate) object_headers: HeaderMap,
}

impl Signature {
    pub(crate) fn new(credentials: Credentials, service: &'static str, region: &str) -> Self {
        let (first_region, region) = (region.into(), Mutex::new(region.into()));
        Self { credentials, service, first_region, region, requester_pays: false, object_headers: HeaderMap::new() }
    }
}

#[async_trait]
impl Signer for Signature {
    async fn sign(&self, request: &mut HttpRequest) -> Result<(), Cause> {
        let region = self.region.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let first_host = amazon_host("s3", &self.first_region);
        if region != self.first_region && request.uri().host().is_some_and(|host| host.ends_with(&first_host)) {
            *request.uri_mut() =
                request.uri().to_string().replacen(&first_host, &amazon_host("s3", &region), 1).parse()?;
        }
        let query = request.uri().query().unwrap_or_default();
        if (request.method() == Method::PUT && query.is_empty()) || query.trim_end_matches('=') == "uploads" {
            request.headers_mut().extend(self.object_headers.clone());
        }
        let Some(keys) = self.credentials.get().await? else { return Ok(()) };
        // Data goes up in many buffers, and is not worth hashing on top of TLS.
        let is_small = request.body().as_bytes().is_some();
        let authorizer = AwsAuthorizer::new(&keys, self.service, &region);
        authorizer.with_sign_payload(is_small).with_request_payer(self.requester_pays).authorize(request, None);
        Ok(())
    }

    /// Requests that were under way get the same news, so it is news as long as the region is not the first.
    fn learn(&self, refusal: &HeaderMap) -> bool {
        let named = refusal.get("x-amz-bucket-region").and_then(|region| region.to_str().ok());
        let Some(region) = named.filter(|region| is_region(region) && *region != self.first_region) else {
            return false;
        };
        *self.region.lock().unwrap_or_else(PoisonError::into_inner) = region.into();
        true
    }
}
