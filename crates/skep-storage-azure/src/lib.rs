//! Skep's storage adapter for Azure Blob Storage, with or without the hierarchical namespace of Data Lake Storage.
//!
//! It takes Hadoop's `fs.azure.*` keys and the `AZURE_*` variables. It connects when a container is first used.
//!
//! ```
//! use skep_storage::{Configuration, Location, StorageAdapter};
//! use skep_storage_azure::AzureAdapter;
//!
//! let keys = Configuration::default().with("fs.azure.account.key.hives.blob.core.windows.net", "YmVlcw==");
//! let azure = AzureAdapter::new(&keys)?;
//! let table = Location::parse("wasbs://logs@hives.blob.core.windows.net/2024")?;
//! assert_eq!(azure.canonical(&table)?.as_str(), "abfss://logs@hives.dfs.core.windows.net/2024");
//! # skep_storage::Result::<()>::Ok(())
//! ```

mod adapter;
mod address;
mod container;
mod copy;
mod credentials;

pub use adapter::{AzureAdapter, SCHEMES};
