//! The write journal and its locks. The JSON form of these types is a stored format.

use std::collections::HashMap;
use std::fmt::Debug;

use serde::{Deserialize, Serialize};
use skep_types::TableName;

use crate::prefix::self_and_ancestors;
use crate::{Change, NameLock, Result, now};

/// The record of writes in progress, which makes each of them all or nothing.
///
/// A write goes from open to committed or aborted, and then ends. Only the holder of its [`Lease`] moves it on. When a
/// lease is dropped or its process dies, anyone may claim the write and take it to its end.
pub trait Journal: Debug + Send + Sync {
    /// Registers an open write, with a higher id than any before. It holds its locks once no write with a lower id
    /// [conflicts](Intent::conflicts_with) with it, so writers take turns and cannot deadlock.
    fn begin_write(&self, intent: &Intent) -> Result<Lease>;

    /// The writes that have not ended, by rising id.
    fn writes(&self) -> Result<Vec<WriteRecord>>;

    /// Takes over a write whose owner is gone. Gives `None` if the owner lives or the write has ended.
    fn claim_write(&self, id: WriteId) -> Result<Option<Lease>>;

    /// Asks for the locks that keep Hive out, once the write has its turn, and tells whether it has them. It is called
    /// with the same names until it says so. They last until the write ends.
    fn lock_names(&self, _lease: &Lease, _names: &[NameLock]) -> Result<bool> {
        Ok(true)
    }

    /// The write id that a [`NameLock::Transaction`] has got, if the catalog gives them out.
    fn table_write_id(&self, _lease: &Lease, _table: &TableName) -> Option<i64> {
        None
    }

    /// Records a directory that must be deleted before the write ends, whatever its outcome.
    fn add_scratch(&self, lease: &Lease, location: &str) -> Result<()>;

    /// The directories given to [`Journal::add_scratch`].
    fn scratch(&self, lease: &Lease) -> Result<Vec<String>>;

    /// Moves an open write to committed, applies the changes and records the plan, in one durable step.
    fn commit_write(&self, lease: &Lease, changes: &[Change], plan: &Plan) -> Result<()>;

    /// Makes sure that an open write never commits once its lease is gone. Gives its commit instead if it has one.
    fn abort_write(&self, lease: &Lease) -> Result<Option<Commit>>;

    /// Records durably that the first stages of a committed plan are done and must never be repeated.
    fn mark_stages_done(&self, lease: &Lease, stages: usize) -> Result<()>;

    /// Says that all files of a committed write are in place, so that its write ids may count. This can be repeated.
    ///
    /// For a write that has got [write ids](Journal::table_write_id) this decides the outcome: after
    /// [`Error::TransactionAborted`](crate::Error::TransactionAborted) the write has to be
    /// [revoked](Journal::revoke_write).
    fn mark_published(&self, _lease: &Lease) -> Result<()> {
        Ok(())
    }

    /// The writes whose owners are gone and whose changes can be seen, but which may still have to be revoked.
    fn undecided_writes(&self) -> Result<Vec<WriteId>> {
        Ok(Vec::new())
    }

    /// The locations of the tables and partitions that revoking a write would drop.
    fn created_locations(&self, _lease: &Lease) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Commits a write again, with a plan that takes its files back and with the opposite of its changes. The tables
    /// and partitions that it created at the `spared` locations stay.
    fn revoke_write(&self, lease: &Lease, _plan: &Plan, _spared: &[String]) -> Result<()> {
        Err(crate::Error::WriteNotOpen(lease.id()))
    }

    /// Ends a write and frees its locks. This need not be durable.
    fn end_write(&self, lease: &Lease) -> Result<()>;

    /// The number of the last commit, or 0. Commits are numbered from 1 without gaps.
    fn last_commit(&self) -> Result<u64>;

    /// The commits with a higher number, in order. Old ones whose writes have ended may be missing.
    fn commits_after(&self, number: u64) -> Result<Vec<Commit>>;

    /// The commits whose writes have not ended, in order.
    fn unfinished_commits(&self) -> Result<Vec<Commit>>;
}

/// The number of a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WriteId(pub i64);

/// The right to move a write on. While it exists, the write's owner counts as alive.
#[derive(Debug)]
pub struct Lease {
    id: WriteId,
    _sign_of_life: Box<dyn Debug + Send + Sync>,
}

impl Lease {
    /// For implementers of [`Journal`]: a lease that keeps a file lock or a heartbeat going until it is dropped.
    pub fn new(id: WriteId, sign_of_life: impl Debug + Send + Sync + 'static) -> Self {
        Self { id, _sign_of_life: Box::new(sign_of_life) }
    }

    /// The write's number.
    pub fn id(&self) -> WriteId {
        self.id
    }
}

/// What a write announces when it begins.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent {
    /// What it does, for people to read.
    pub operation: String,
    /// The id of the process that began it.
    pub process: u32,
    /// When it began.
    pub started: u64,
    /// All the locks that it needs.
    pub locks: Vec<Lock>,
}

impl Intent {
    /// The intent of a write that this process begins.
    pub fn new(operation: &str, locks: Vec<Lock>) -> Self {
        Self { operation: operation.into(), process: std::process::id(), started: now(), locks }
    }

    /// Whether a lock of one lies at or inside a lock of the other, and either of the two is exclusive.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let clash = |outer: &Self, inner: &Self| {
            let modes = outer.modes();
            inner.locks.iter().any(|lock| {
                let mut held = self_and_ancestors(&lock.prefix).filter_map(|prefix| modes.get(prefix));
                held.any(|mode| lock.mode.max(*mode) == LockMode::Exclusive)
            })
        };
        clash(self, other) || clash(other, self)
    }

    /// Whether its locks give at least what these would.
    pub fn covers(&self, locks: &[Lock]) -> bool {
        let modes = self.modes();
        locks.iter().all(|lock| self_and_ancestors(&lock.prefix).any(|prefix| modes.get(prefix) >= Some(&lock.mode)))
    }

    fn modes(&self) -> HashMap<&str, LockMode> {
        let mut modes = HashMap::new();
        for lock in &self.locks {
            let mode = modes.entry(lock.prefix.as_str()).or_insert(lock.mode);
            *mode = lock.mode.max(*mode);
        }
        modes
    }
}

/// A lock on a canonical location, or another name made of segments, and on everything below it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    /// What is locked.
    pub prefix: String,
    /// Whether others may share it.
    pub mode: LockMode,
}

/// How a [`Lock`] is held.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LockMode {
    /// Together with other shared locks.
    Shared,
    /// Alone.
    Exclusive,
}

/// A write that has not ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WriteRecord {
    /// Its number.
    pub id: WriteId,
    /// What it announced.
    pub intent: Intent,
}

/// A committed write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    /// Its place in the order of commits.
    pub number: u64,
    /// The write.
    pub write: WriteId,
    /// What it does to files.
    pub plan: Plan,
    /// How many stages are marked as done.
    pub stages_done: usize,
}

/// What a committed write does to files. All locations are canonical.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The stages, in order. One stage can be repeated safely until the next begins.
    pub stages: Vec<Stage>,
    /// Whether it only adds files, under names that are never used twice.
    pub only_adds: bool,
}

/// Part of a [`Plan`]. Its lists are carried out in the order of the fields.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    /// Directories to create.
    pub create: Vec<String>,
    /// Files and directories to move, in any order.
    pub moves: Vec<Move>,
    /// Files and directories to delete for good.
    pub delete: Vec<String>,
    /// Directories to remove if they are empty, children before parents.
    pub prune: Vec<String>,
}

/// The move of a file or directory within one store.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    /// Where it is.
    pub from: String,
    /// Where it goes.
    pub to: String,
}
