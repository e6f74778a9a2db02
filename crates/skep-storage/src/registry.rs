use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Error, Location, Result, StorageAdapter};

/// The adapters in use, by URL scheme.
#[derive(Debug, Clone, Default)]
pub struct Storage {
    adapters: BTreeMap<String, Arc<dyn StorageAdapter>>,
}

impl Storage {
    /// Makes an adapter serve a scheme, in place of any other.
    #[must_use]
    pub fn with(mut self, scheme: &str, adapter: Arc<dyn StorageAdapter>) -> Self {
        self.adapters.insert(scheme.to_ascii_lowercase(), adapter);
        self
    }

    /// The adapter for a location, or [`Error::UnknownScheme`].
    pub fn adapter(&self, location: &Location) -> Result<&Arc<dyn StorageAdapter>> {
        self.adapters.get(location.scheme()).ok_or_else(|| Error::UnknownScheme {
            location: location.clone(),
            known: self.adapters.keys().cloned().collect(),
        })
    }

    /// The [canonical form](StorageAdapter::canonical) of a location.
    pub fn canonical(&self, location: &Location) -> Result<Location> {
        self.adapter(location)?.canonical(location)
    }
}
