#![doc = include_str!("../README.md")]
//!
//! A [`Skep`] is an open warehouse. A [`Session`] on it runs statements and gives [`Rows`], as Arrow batches or as the
//! text that Hive prints.
//!
//! A [`Directory`] makes a tree of files a table with no DDL, and a [`HiveCatalog`] puts a session's tables into a
//! DataFusion `SessionContext`.
//!
//! This crate wires the parts together and finds partitions from directory paths. Each part is a crate that is useful
//! alone, and a module here.

mod builder;
mod directory;
#[cfg(feature = "metastore")]
pub mod metastore;
mod projection;

pub use builder::{Builder, Skep};
pub use directory::Directory;
pub use skep_catalog as catalog;
pub use skep_exec::{
    Checker, Engine, Error, ErrorKind, FileSchema, Finding, FindingKind, HiveCatalog, METASTORE_SETTING, Monitor,
    NamePattern, Notice, Pending, Policy, Progress, REPORT_LAYOUT_SETTING, Result, Rows, Script, Session,
    WAREHOUSE_SETTING, arrow, cluster, datafusion, without_secrets,
};
pub use skep_formats as formats;
pub use skep_functions as functions;
pub use skep_hql as hql;
pub use skep_storage as storage;
pub use skep_table as table;
pub use skep_types as types;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/extending.md")]
struct Extending;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Library;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/moving.md")]
struct Moving;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/partitions.md")]
struct Partitions;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/storage.md")]
struct Storage;
