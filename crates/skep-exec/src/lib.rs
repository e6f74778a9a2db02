#![doc = include_str!("../README.md")]
//!
//! An [`Engine`] holds a warehouse, formats and functions. A [`Session`] on it runs statements and gives [`Rows`].
//!
//! A statement flows one way. Its text is parsed, and its names are looked up in the catalog. A query is bound and
//! optimized, its partitions are pruned, their files are listed as of one moment, and threads decode them into Arrow
//! batches. A write encodes those batches into staged files, and ends with one commit.

mod access;
mod acid;
mod backlog;
mod bucket;
mod cache;
mod change;
mod check;
pub mod cluster;
mod command;
mod engine;
mod error;
mod expression;
mod guard;
mod input;
mod memory;
mod monitor;
mod operator;
mod partition;
mod program;
mod provider;
mod query;
mod report;
mod resources;
mod rows;
mod scan;
mod scope;
mod secrets;
mod session;
mod settings;
mod spell;
mod stack;
mod statement;
mod statistics;
mod transform;
mod write;

pub use access::Policy;
pub use check::{Checker, Finding, FindingKind};
pub use datafusion::{self, arrow};
pub use engine::Engine;
pub use error::{Error, ErrorKind, Result};
pub use monitor::{Monitor, Notice, Progress};
pub use partition::{PathPartitions, PathSource, Sieve};
pub use provider::HiveCatalog;
pub use report::{NamePattern, REPORT_LAYOUT_SETTING};
pub use rows::Rows;
pub use scope::FileSchema;
pub use secrets::without_secrets;
pub use session::{Pending, QueryLog, Script, Session};
pub use settings::{METASTORE_SETTING, WAREHOUSE_SETTING};
