//! Hive's databases, tables and partitions behind the [`Catalog`] trait, with SQLite built in.

mod catalog;
mod change;
mod descriptor;
mod error;
mod filter;
mod journal;
mod prefix;
mod trash;

pub use catalog::{Catalog, LocationUser};
pub use change::{Change, IfExists};
pub use descriptor::{
    Buckets, Constraint, ConstraintKind, Database, Owner, Partition, Skew, SortColumn, StorageDescriptor, Table,
    TableId, TableKind, ViewText, now,
};
pub use error::{Error, Result};
pub use filter::{Comparison, KeyValue, PartitionFilter};
pub use journal::{Commit, Intent, Journal, Lease, Lock, LockMode, Move, Plan, Stage, WriteId, WriteRecord};
pub use trash::{KeptDirectory, TrashCause, TrashContents, TrashEntry, TrashId};
