use skep_catalog::TrashId;
use skep_storage::Location;
use skep_types::TableName;

use crate::TRASH_DAYS;
use crate::notice::list;

/// The result of a call to a warehouse.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a warehouse refused or failed a call.
/// Only after [`Error::Unpublished`] or [`Error::InDoubt`] has anything changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The catalog refused or failed, as it does for a name that is taken or unknown.
    #[error(transparent)]
    Catalog(#[from] skep_catalog::Error),
    /// A store failed, or a location is not valid.
    #[error(transparent)]
    Storage(#[from] skep_storage::Error),
    /// A [`PartitionSource`](crate::PartitionSource) failed.
    #[error(transparent)]
    PartitionSource(Box<dyn std::error::Error + Send + Sync>),
    /// The warehouse was opened for reading only.
    #[error("{0} is refused: the warehouse is read-only")]
    ReadOnly(String),
    /// The database `default` always exists.
    #[error("the default database cannot be dropped")]
    DefaultDatabase,
    /// A table's definition breaks a rule.
    #[error("invalid definition of {table}: {reason}")]
    InvalidDefinition {
        /// The table.
        table: TableName,
        /// The rule.
        reason: String,
    },
    /// Only a managed table allows this.
    #[error(
        "cannot {action} {table}: it is an external table, so its data is not the warehouse's to remove; \
         ALTER TABLE {table} SET TBLPROPERTIES ('EXTERNAL'='FALSE') makes it managed"
    )]
    NotManaged {
        /// What was asked, as a verb.
        action: &'static str,
        /// The table.
        table: TableName,
    },
    /// A directory or file does not fit what the table says of transactions.
    #[error("cannot use {place} in {table}: {reason}")]
    Transactional {
        /// The table.
        table: TableName,
        /// The directory or file.
        place: Location,
        /// Why not.
        reason: String,
    },
    /// An archived partition cannot be changed, nor taken out of its archive alone.
    #[error(
        "cannot {action} partitions of {table} that are in the archive of {archive}; UNARCHIVE PARTITION unpacks it"
    )]
    Archived {
        /// What was asked, as a verb.
        action: &'static str,
        /// The table.
        table: TableName,
        /// The keys and values that the archive was made with, as in a partition's name.
        archive: String,
    },
    /// Partitions cannot be archived, unarchived, or restored into their archive.
    #[error("cannot {action} partitions of {table}: {reason}")]
    CannotArchive {
        /// What was asked, as a verb.
        action: &'static str,
        /// The table.
        table: TableName,
        /// Why not.
        reason: String,
    },
    /// A view has no files or partitions to change.
    #[error("{0} is a view, not a table")]
    IsView(TableName),
    /// Partitions can be exchanged only between tables with the same columns and keys.
    #[error("{0} and {1} do not have the same columns and partition keys")]
    SchemaMismatch(TableName, TableName),
    /// `PURGE` would delete files that others use.
    #[error(
        "cannot purge {subject}: its location is also used by {}; without PURGE the files go to the trash",
        list(.users)
    )]
    SharedLocation {
        /// The table that was to be purged.
        subject: String,
        /// The other tables and partitions.
        users: Vec<String>,
    },
    /// The statement would remove something that no statement may.
    #[error("cannot remove or replace {location}: that would remove {what}")]
    Protected {
        /// The directory or file.
        location: Location,
        /// What it is or holds.
        what: String,
    },
    /// Data cannot go to a place that holds other data or belongs to another table.
    #[error("{0} is already in use")]
    Occupied(Location),
    /// A file is where a directory must be.
    #[error("{0} is a file, not a directory")]
    NotADirectory(Location),
    /// A directory cannot be moved in one step.
    #[error("cannot move {from} to {to}: {reason}")]
    CannotMove {
        /// The source.
        from: Location,
        /// The destination.
        to: Location,
        /// Why not.
        reason: &'static str,
    },
    /// The source of a load names no data file, or a path to remove or move is missing.
    #[error("no files match {0}")]
    NoFiles(Location),
    /// The source of a load is not a valid glob.
    #[error("invalid pattern in {location}: {source}")]
    InvalidPattern {
        /// The source of the load.
        location: Location,
        /// What is wrong with it.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A listed file is not the same any more.
    #[error("{0} was changed by another program while it was being read")]
    FileChanged(Location),
    /// A listed file is nowhere to be found.
    #[error("{0} was purged, or removed by another program")]
    FileGone(Location),
    /// A [pinned](crate::Warehouse::with_pins) name, given with its kind, stands for something else than it did.
    #[error("the {0} was replaced while this statement waited for it")]
    Replaced(String),
    /// The table has the property [`READ_ONLY`](crate::READ_ONLY).
    #[error(
        "the files of {0} are read-only; ALTER TABLE {0} UNSET TBLPROPERTIES ('{key}') lifts that",
        key = crate::READ_ONLY
    )]
    ReadOnlyTable(TableName),
    /// Of two processes that take part in a write, one does not find what the other has put in this directory.
    #[error("the machines that write do not see the same files in {0}, or the write has ended")]
    NotShared(Location),
    /// The trash holds no table of this name.
    #[error("no dropped table named {0} is in the trash")]
    NotInTrash(TableName),
    /// An entry of the trash cannot come back while the warehouse is as it is.
    #[error("cannot restore entry {entry} of the trash: {reason}")]
    CannotRestore {
        /// The entry.
        entry: TrashId,
        /// Why not.
        reason: String,
    },
    /// The time that the trash keeps its entries is not given as it must be.
    #[error("{TRASH_DAYS} is a property of the database default, and takes a whole number of days")]
    InvalidRetention,
    /// A [`Write`](crate::Write) was used in a way that its documentation rules out.
    #[error("invalid use of a write: {0}")]
    InvalidWrite(&'static str),
    /// A write is committed, but moving its files failed. The next use of their location finishes it.
    #[error("the statement is committed, but its files are not all in place; the next use of them will retry: {0}")]
    Unpublished(#[source] Box<Error>),
    /// The catalog failed during a commit and could not be asked about it afterwards. Or a write failed between its
    /// commit and that of its transaction in a Metastore.
    #[error("the statement either took effect as a whole or not at all, so look before you run it again: {0}")]
    InDoubt(#[source] Box<Error>),
    /// An earlier write to the same location is unfinished, and finishing it failed.
    #[error("cannot finish an interrupted write to the same location: {0}")]
    Unrecovered(#[source] Box<Error>),
}

impl Error {
    /// Whether a database, table or partition of that name exists, which `IF NOT EXISTS` forgives.
    pub fn is_already_exists(&self) -> bool {
        use skep_catalog::Error::{DatabaseExists, PartitionExists, TableExists};
        matches!(self, Self::Catalog(DatabaseExists(_) | TableExists(_) | PartitionExists(..)))
    }

    /// Whether no database, table or partition has that name, which `IF EXISTS` forgives.
    pub fn is_not_found(&self) -> bool {
        use skep_catalog::Error::{NoSuchDatabase, NoSuchPartition, NoSuchTable};
        matches!(self, Self::Catalog(NoSuchDatabase(_) | NoSuchTable(_) | NoSuchPartition(..)))
    }
}
