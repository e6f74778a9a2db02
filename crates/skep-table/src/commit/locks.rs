//! Choosing locks and waiting for them.
//!
//! Canonical locations are locked, and so are names, under prefixes of their own. A write to a table's files shares the
//! table's name, and a change to its definition or its partitions holds the name alone.

use std::time::Duration;

use skep_catalog::{Intent, Lease, Lock, LockMode, NameLock, RowChange, Table, TrashId};
use skep_storage::Location;
use skep_types::DatabaseName;

use super::Transaction;
use crate::places::LocationSet;
use crate::warehouse::Core;
use crate::{Result, Warehouse};

const LASTING_NAMES: &str = "catalog:";
const TEMPORARY_NAMES: &str = "temporary:";

/// Whether a write concerns temporary tables and no others.
pub(super) fn is_temporary(intent: &Intent) -> bool {
    let has = |names| intent.locks.iter().any(|lock| lock.prefix.starts_with(names));
    has(TEMPORARY_NAMES) && !has(LASTING_NAMES)
}

pub(crate) struct Locks<'a> {
    session: &'a str,
    wanted: Wanted,
}

/// The locks of one write: the journal's, and those that say the same to Hive.
#[derive(Debug, Default)]
pub(crate) struct Wanted {
    pub(super) locks: Vec<Lock>,
    pub(super) names: Vec<NameLock>,
}

impl Locks<'_> {
    pub(crate) fn location(&mut self, location: &Location, mode: LockMode) {
        self.add(location.to_string(), mode);
    }

    pub(crate) fn locations(&mut self, locations: &LocationSet, mode: LockMode) {
        locations.outermost().0.iter().for_each(|location| self.location(location, mode));
    }

    pub(crate) fn database(&mut self, name: &DatabaseName) {
        self.add(format!("{LASTING_NAMES}/{}", name.directory_name()), LockMode::Exclusive);
        self.wanted.names.push(NameLock::Database(name.clone()));
    }

    pub(crate) fn table(&mut self, table: &Table, mode: LockMode) {
        self.table_as(table, mode, NameLock::Exclusive(table.name.clone(), None));
    }

    /// Locks a table in one way among Skep's writes and in another, perhaps weaker, for Hive.
    pub(crate) fn table_as(&mut self, table: &Table, mode: LockMode, name: NameLock) {
        self.wanted.names.extend((!table.temporary).then_some(name));
        let space = if table.temporary { format!("{TEMPORARY_NAMES}/{}", self.session) } else { LASTING_NAMES.into() };
        self.add(format!("{space}/{}/{}", table.name.database().directory_name(), table.name.directory_name()), mode);
    }

    /// Says that the transactions asked for so far also delete rows.
    pub(crate) fn expect_deletes(&mut self) {
        for name in &mut self.wanted.names {
            if let NameLock::Transaction { change, .. } = name {
                *change = RowChange::Update;
            }
        }
    }

    pub(crate) fn trash_entry(&mut self, id: TrashId) {
        self.add(format!("trash:/{id}"), LockMode::Exclusive);
    }

    /// Every name, and every entry of the trash.
    pub(crate) fn whole_catalog(&mut self) {
        self.add(format!("{LASTING_NAMES}/"), LockMode::Exclusive);
        self.add("trash:/".into(), LockMode::Exclusive);
    }

    fn add(&mut self, prefix: String, mode: LockMode) {
        self.wanted.locks.push(Lock { prefix, mode });
    }
}

impl Warehouse {
    /// Begins a transaction with the locks that `look` asks for, and gives what `look` sees while they are held.
    ///
    /// What to lock depends on the catalog, which may change during the wait. So `look` runs again, and all starts over
    /// if it then needs more.
    pub(crate) async fn lock<T>(
        &self,
        operation: &str,
        look: impl Fn(&mut Locks<'_>) -> Result<T>,
    ) -> Result<(Transaction, T)> {
        self.require_writable(operation)?;
        let (wanted, _) = self.survey(&look)?;
        self.lock_surveyed(operation, wanted, look).await
    }

    /// The locks that `look` asks for, and what it sees without them.
    pub(crate) fn survey<T>(&self, look: impl Fn(&mut Locks<'_>) -> Result<T>) -> Result<(Wanted, T)> {
        let mut locks = Locks { session: self.temporary.directory.name(), wanted: Wanted::default() };
        look(&mut locks).map(|seen| (locks.wanted, seen))
    }

    /// The rest of [`Warehouse::lock`], after its first survey.
    pub(crate) async fn lock_surveyed<T>(
        &self,
        operation: &str,
        mut wanted: Wanted,
        look: impl Fn(&mut Locks<'_>) -> Result<T>,
    ) -> Result<(Transaction, T)> {
        loop {
            let transaction = Transaction::begin(&self.core, operation, wanted).await?;
            let (needed, seen) = self.survey(&look)?;
            if transaction.holds(&needed) {
                return Ok((transaction, seen));
            }
            wanted = needed;
        }
    }
}

impl Core {
    /// Waits until no earlier write conflicts, and then for Hive's locks. On the way it ends each write whose owner is
    /// gone.
    pub(super) async fn wait_for_turn(&self, lease: &Lease, intent: &Intent, names: &[NameLock]) -> Result<()> {
        let (own, mut patience, mut tidies) = (lease.id(), Patience::default(), true);
        loop {
            let mut blocked = false;
            for other in self.catalog.writes()?.into_iter().filter(|other| other.id != own) {
                if other.id < own && other.intent.conflicts_with(intent) {
                    blocked |= !self.recover(other.id).await?;
                } else if tidies && let Err(error) = self.recover_in_passing(other.id).await {
                    tracing::warn!(operation = other.intent.operation, %error, "an interrupted write stays unfinished");
                }
            }
            if !blocked && self.catalog.lock_names(lease, names)? {
                return Ok(());
            }
            // Hive's locks are coarser, so a dead write may hold one without conflicting here.
            tidies = !blocked;
            patience.pause().await;
        }
    }
}

/// Pauses that grow with the time already waited.
#[derive(Default)]
pub(crate) struct Patience(u64);

impl Patience {
    pub(crate) async fn pause(&mut self) {
        self.0 += 1;
        tokio::time::sleep(Duration::from_millis((self.0 / 4).clamp(1, 50))).await;
    }
}
