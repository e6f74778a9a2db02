//! Transactions, locks and compactions.

use super::{Ident, Limit, OrderItem, TablePartition};

/// A statement that starts or ends a transaction, a compaction or a lock.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Transaction {
    /// `START TRANSACTION [mode, ...]`.
    Start(Vec<TransactionMode>),
    /// `COMMIT [WORK]`.
    Commit,
    /// `ROLLBACK [WORK]`.
    Rollback,
    /// `SET AUTOCOMMIT TRUE` or `FALSE`.
    SetAutocommit(bool),
    /// `ABORT TRANSACTIONS id ...`.
    Abort(Vec<u64>),
    /// `ABORT COMPACTIONS id ...`.
    AbortCompactions(Vec<u64>),
    /// `LOCK ... SHARED` or `EXCLUSIVE`.
    Lock {
        /// What is locked.
        target: LockTarget,
        /// `EXCLUSIVE` rather than `SHARED`.
        exclusive: bool,
    },
    /// `UNLOCK`.
    Unlock(LockTarget),
}

impl Transaction {
    /// The statement's name, such as `LOCK TABLE`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Start(_) => "START TRANSACTION",
            Self::Commit => "COMMIT",
            Self::Rollback => "ROLLBACK",
            Self::SetAutocommit(_) => "SET AUTOCOMMIT",
            Self::Abort(_) => "ABORT TRANSACTIONS",
            Self::AbortCompactions(_) => "ABORT COMPACTIONS",
            Self::Lock { target: LockTarget::Database(_), .. } => "LOCK DATABASE",
            Self::Lock { target: LockTarget::Table(_), .. } => "LOCK TABLE",
            Self::Unlock(LockTarget::Database(_)) => "UNLOCK DATABASE",
            Self::Unlock(LockTarget::Table(_)) => "UNLOCK TABLE",
        }
    }
}

/// A mode of `START TRANSACTION`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TransactionMode {
    /// `ISOLATION LEVEL SNAPSHOT`, which is Hive's only level.
    Snapshot,
    /// `READ ONLY`.
    ReadOnly,
    /// `READ WRITE`.
    ReadWrite,
}

/// What `LOCK` and `UNLOCK` name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum LockTarget {
    /// `DATABASE name` or `SCHEMA name`.
    Database(Ident),
    /// `TABLE name [PARTITION (...)]`.
    Table(TablePartition),
}

/// `SHOW COMPACTIONS [COMPACTIONID = n | DATABASE name | table [PARTITION (...)]] ...`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ShowCompactions {
    /// One compaction.
    pub id: Option<u64>,
    /// One database.
    pub database: Option<Ident>,
    /// One table or partition.
    pub target: Option<TablePartition>,
    /// `POOL 'name'`.
    pub pool: Option<String>,
    /// `TYPE 'kind'`, unchecked.
    pub kind: Option<String>,
    /// `STATUS 'state'`, unchecked.
    pub status: Option<String>,
    /// `ORDER BY`.
    pub order_by: Vec<OrderItem>,
    /// `LIMIT`.
    pub limit: Option<Limit>,
}
