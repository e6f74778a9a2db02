//! Skep's storage adapter for HDFS, which it reaches over HTTP: through the name nodes' WebHDFS, or through HttpFS.
//!
//! It serves `webhdfs://` and `swebhdfs://`, and `hdfs://` for the clusters that Hadoop's configuration describes. Its
//! [`object_store`](skep_storage::StorageAdapter::object_store) is a whole `ObjectStore`, for use without Skep too.
//! Calls need a Tokio runtime with its I/O and time drivers. The feature `kerberos` adds SPNEGO.
//!
//! ```
//! use skep_storage::{Configuration, Location, Storage};
//! use skep_storage_webhdfs::{SCHEMES, WebHdfsAdapter};
//!
//! let configuration = Configuration::default()
//!     .with("fs.defaultFS", "hdfs://prod")
//!     .with("skep.storage.webhdfs.endpoint.prod", "http://nn1:9870,http://nn2:9870");
//! let storage = Storage::default().with_configuration(configuration).with_factory(SCHEMES, WebHdfsAdapter::new);
//! for spelling in ["hdfs:///logs", "webhdfs://nn2:9870/logs"] {
//!     assert_eq!(storage.canonical(&Location::parse(spelling)?)?.as_str(), "hdfs://prod/logs");
//! }
//! # skep_storage::Result::<()>::Ok(())
//! ```

mod adapter;
mod client;
mod cluster;
mod error;
mod namespace;
mod read;
mod settings;
mod store;
mod token;
mod write;

pub use adapter::{SCHEMES, WebHdfsAdapter};
pub use error::Error;
