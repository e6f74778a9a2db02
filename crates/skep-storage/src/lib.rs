//! Locations, and the adapters that reach the stores behind them.
//!
//! A [`StorageAdapter`] supplies an [`ObjectStore`](object_store::ObjectStore) and gets all else from defaults. A store
//! with more to offer, such as directories or a native rename, overrides them. [`Storage`] picks the adapter by scheme.
//!
//! ```
//! use std::sync::Arc;
//! use skep_storage::object_store::{ObjectStore, memory::InMemory};
//! use skep_storage::{Location, Result, Storage, StorageAdapter};
//!
//! #[derive(Debug, Default)]
//! struct Memory(Arc<InMemory>);
//!
//! impl StorageAdapter for Memory {
//!     fn object_store(&self, _: &Location) -> Result<Arc<dyn ObjectStore>> {
//!         Ok(self.0.clone())
//!     }
//! }
//!
//! # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
//! let storage = Storage::default().with("memory", Arc::new(Memory::default()));
//! let directory = Location::parse("memory:/visits/at=10%3A30")?;
//! let adapter = storage.adapter(&directory)?;
//! let mut file = adapter.create_file(&directory.child("rows")).await?;
//! file.write("1\n".into()).await?;
//! file.finish().await?;
//! assert_eq!(adapter.list(&directory).await?[0].name, "rows");
//! # Result::<()>::Ok(()) }).unwrap();
//! ```

mod adapter;
pub mod background;
pub mod bucket;
mod configuration;
pub mod conformance;
mod entry;
mod error;
pub mod har;
mod location;
mod mount;
mod objects;
mod registry;

pub use adapter::{FileWriter, StorageAdapter};
pub use configuration::Configuration;
pub use entry::{Content, Entry, EntryKind, FileInfo, is_hidden};
pub use error::{Error, Result};
pub use location::Location;
pub use object_store;
pub use registry::Storage;
