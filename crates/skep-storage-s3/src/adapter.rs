use std::sync::Arc;

use async_trait::async_trait;
use object_store::ObjectStore;
use skep_storage::bucket::Bucket;
use skep_storage::{Configuration, Error, Location, Result, StorageAdapter};
use skep_storage_cloud::{Cache, Probes};

use crate::bucket::S3Bucket;

/// The schemes that [`S3Adapter`] serves. They name the same objects.
pub const SCHEMES: &[&str] = &["s3", "s3a", "s3n"];

/// The adapter for `s3://bucket/key`.
#[derive(Debug)]
pub struct S3Adapter {
    configuration: Configuration,
    buckets: Cache<S3Bucket>,
    probes: Probes,
}

impl S3Adapter {
    /// An adapter that reads a bucket's settings when the bucket is first used.
    pub fn new(configuration: &Configuration) -> Result<Self> {
        Ok(Self { configuration: configuration.clone(), buckets: Cache::default(), probes: Probes::default() })
    }
}

fn bucket_name(location: &Location) -> Result<&str> {
    let name = location.authority();
    if name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    {
        return Ok(name);
    }
    let text = format!("{}://{}{}", location.scheme(), name.rsplit('@').next().unwrap_or(name), location.path());
    Err(Error::InvalidLocation { text, reason: "it needs a bucket's name, and nothing else, before its path" })
}

#[async_trait]
impl StorageAdapter for S3Adapter {
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>> {
        Ok(self.bucket(location)?.store())
    }

    fn bucket(&self, location: &Location) -> Result<Arc<dyn Bucket>> {
        Ok(self.buckets.get(location, || S3Bucket::new(&self.configuration, bucket_name(location)?))?)
    }

    fn canonical(&self, location: &Location) -> Result<Location> {
        Location::parse(&format!("s3://{}{}", bucket_name(location)?, location.path()))
    }

    async fn check_writable(&self, directory: &Location) -> Result<()> {
        self.probes.check_writable(&*self.bucket(directory)?, directory).await
    }
}
