use std::path::PathBuf;

use skep_types::{DatabaseName, TableName};

use crate::{TableId, TrashId, WriteId};

/// The result of a call to a catalog.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a catalog refused or failed a call.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A database has this name.
    #[error("database {0} already exists")]
    DatabaseExists(DatabaseName),
    /// No database has this name.
    #[error("database {0} does not exist")]
    NoSuchDatabase(DatabaseName),
    /// The database holds tables.
    #[error("database {0} is not empty: drop its tables first, or add CASCADE")]
    DatabaseNotEmpty(DatabaseName),
    /// A table or view has this name.
    #[error("table {0} already exists")]
    TableExists(TableName),
    /// No table or view has this name.
    #[error("table {0} does not exist")]
    NoSuchTable(TableName),
    /// The table belongs to another engine, or is of a kind whose directory is not simply its rows.
    #[error("{table} is not supported: {reason}")]
    Unservable {
        /// The table.
        table: TableName,
        /// What it is.
        reason: String,
    },
    /// The table was altered or dropped after the caller read it.
    #[error("the table was altered or dropped by another statement")]
    TableChanged(TableId),
    /// The table has a partition of this name.
    #[error("partition {1} of table {0} already exists")]
    PartitionExists(TableName, String),
    /// The table has no partition of this name.
    #[error("partition {1} of table {0} does not exist")]
    NoSuchPartition(TableName, String),
    /// A partition has more or fewer values than its table has keys.
    #[error("table {table} has {keys} partition keys, but {values} values were given")]
    WrongValueCount {
        /// The table.
        table: TableName,
        /// The number of its keys.
        keys: usize,
        /// The number of values.
        values: usize,
    },
    /// The trash has no such entry.
    #[error("the trash has no entry {0}")]
    NoSuchTrashEntry(TrashId),
    /// A role has this name.
    #[error("role {0} already exists")]
    RoleExists(String),
    /// No role has this name.
    #[error("role {0} does not exist")]
    NoSuchRole(String),
    /// The catalog has no place for this kind of role or privilege.
    #[error("this kind of catalog cannot keep such a grant")]
    NoGrants,
    /// The write is already committed, aborted or over.
    #[error("write {} is no longer open", .0.0)]
    WriteNotOpen(WriteId),
    /// The Metastore ended the write's transaction, so the write does not count.
    #[error("the Metastore aborted the transaction: {0}")]
    TransactionAborted(String),
    /// The catalog was opened for reading only.
    #[error("the catalog is read-only")]
    ReadOnly,
    /// The service behind the catalog has its own way to be backed up.
    #[error("this kind of catalog cannot be backed up or restored through Skep")]
    NoBackups,
    /// A later release wrote the catalog.
    #[error("the catalog {path} has format version {found}, and this release reads up to {supported}: upgrade Skep")]
    NewerFormat {
        /// The catalog's file.
        path: PathBuf,
        /// Its version.
        found: u32,
        /// The highest version that this release knows.
        supported: u32,
    },
    /// The file holds something else.
    #[error("{0} is not a Skep catalog")]
    NotACatalog(PathBuf),
    /// One of the catalog's files cannot be used.
    #[error("cannot use the catalog's file {path}: {source}")]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// The database or service behind the catalog failed, or holds a damaged record.
    #[error("the catalog failed: {0}")]
    Backend(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl From<rusqlite::Error> for Error {
    fn from(source: rusqlite::Error) -> Self {
        Self::Backend(source.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(source: serde_json::Error) -> Self {
        Self::Backend(source.into())
    }
}

impl From<rusqlite::types::FromSqlError> for Error {
    fn from(source: rusqlite::types::FromSqlError) -> Self {
        Self::Backend(source.into())
    }
}

impl Error {
    pub(crate) fn io(path: &std::path::Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}
