//! Skep's storage adapter for local disks, on Linux and macOS.
//!
//! ```
//! use skep_storage::{Location, StorageAdapter};
//! use skep_storage_local::LocalAdapter;
//!
//! # futures::executor::block_on(async {
//! # let scratch = tempfile::tempdir()?;
//! let disk = LocalAdapter::default();
//! let table = Location::from_path(scratch.path())?;
//! let mut file = disk.create_file(&table.child("rows#1")).await?;
//! file.write("1\n".into()).await?;
//! file.finish().await?;
//! disk.sync(&[table.child("rows#1"), table.clone()]).await?;
//! assert_eq!(disk.list_data_files(&[table]).await?[0][0].size, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
//! ```

mod adapter;
mod listing;
mod moving;
mod paths;
mod threads;
mod writer;

pub use adapter::LocalAdapter;
