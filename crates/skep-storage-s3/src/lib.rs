//! Skep's storage adapter for Amazon S3, and for stores with its API such as MinIO.
//!
//! It takes Hadoop's `fs.s3a.*` keys, the `AWS_*` variables and AWS's profiles. It connects when a bucket is first used.
//!
//! ```
//! use skep_storage::{Configuration, Location, StorageAdapter};
//! use skep_storage_s3::S3Adapter;
//!
//! let keys = Configuration::default()
//!     .with("fs.s3a.endpoint", "http://127.0.0.1:9000")
//!     .with("fs.s3a.access.key", "ada")
//!     .with("fs.s3a.secret.key", "analytical");
//! let s3 = S3Adapter::new(&keys)?;
//! assert_eq!(s3.canonical(&Location::parse("s3a://logs/2024")?)?.as_str(), "s3://logs/2024");
//! # skep_storage::Result::<()>::Ok(())
//! ```

mod adapter;
mod bucket;
mod copy;
mod credentials;
mod profile;
mod settings;
mod signing;

pub use adapter::{S3Adapter, SCHEMES};
