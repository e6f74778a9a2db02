use std::sync::Arc;

use async_trait::async_trait;
use object_store::ObjectStore;
use skep_storage::bucket::Bucket;
use skep_storage::{Configuration, Location, Result, StorageAdapter};
use skep_storage_cloud::{Cache, Probes};

use crate::address::Address;
use crate::container::Container;

/// The schemes that [`AzureAdapter`] serves. They name the same blobs, and all go over TLS.
pub const SCHEMES: &[&str] = &["abfs", "abfss", "wasb", "wasbs"];

/// The adapter for `abfss://container@account.dfs.core.windows.net/path` and its other spellings.
#[derive(Debug)]
pub struct AzureAdapter {
    configuration: Configuration,
    containers: Cache<Container>,
    probes: Probes,
}

impl AzureAdapter {
    /// An adapter that reads a container's settings when the container is first used.
    pub fn new(configuration: &Configuration) -> Result<Self> {
        Ok(Self { configuration: configuration.clone(), containers: Cache::default(), probes: Probes::default() })
    }
}

#[async_trait]
impl StorageAdapter for AzureAdapter {
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>> {
        Ok(self.bucket(location)?.store())
    }

    fn bucket(&self, location: &Location) -> Result<Arc<dyn Bucket>> {
        Ok(self.containers.get(location, || Container::new(&self.configuration, &Address::of(location)?))?)
    }

    fn canonical(&self, location: &Location) -> Result<Location> {
        let address = Address::of(location)?;
        Location::parse(&format!("abfss://{}@{}{}", address.container, address.host("dfs"), location.path()))
    }

    async fn check_writable(&self, directory: &Location) -> Result<()> {
        self.probes.check_writable(&*self.bucket(directory)?, directory).await
    }
}
