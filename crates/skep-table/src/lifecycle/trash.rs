//! Listing the trash and clearing it.

use std::time::Duration;

use skep_catalog::{Change, Database, TrashEntry, TrashId, now};
use skep_storage::Location;
use skep_types::{DatabaseName, TableName};

use crate::commit::{Edit, leftover_of};
use crate::{Error, Result, Warehouse};

/// The property of the database `default` that says for how many days the trash keeps an entry. It is stored in the
/// warehouse because each process that writes clears everybody's trash.
pub const TRASH_DAYS: &str = "skep.trash.days";

/// How many expired entries one statement clears, so that none pays for a whole week's.
const CLEARED_PER_WRITE: usize = 8;

/// How long a query can go on reading the files that a compaction has replaced.
const LEFTOVER_RETENTION: Duration = Duration::from_hours(24);

const EMPTYING: &str = "emptying the trash";

pub(super) fn retention_of(database: &Database) -> Result<Option<Duration>> {
    let Some(days) = database.properties.get(TRASH_DAYS) else { return Ok(None) };
    let days = days.parse::<u32>().ok().filter(|_| database.name.is_default()).ok_or(Error::InvalidRetention)?;
    Ok(Some(Duration::from_hours(24 * u64::from(days))))
}

impl Warehouse {
    /// The entries of the trash, oldest first. What compactions leave there for running queries is not among them.
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        Ok(self.catalog().trash(u64::MAX)?.into_iter().filter(|entry| leftover_of(entry).is_none()).collect())
    }

    pub(super) fn trash_entry(&self, id: TrashId) -> Result<TrashEntry> {
        let entry = self.trash()?.into_iter().find(|entry| entry.id == id);
        Ok(entry.ok_or(skep_catalog::Error::NoSuchTrashEntry(id))?)
    }

    /// Deletes one entry for good.
    pub async fn purge_from_trash(&self, id: TrashId) -> Result<()> {
        self.delete_from_trash(self.trash_entry(id)?.id).await
    }

    /// Deletes for good the entries of at least this age, and gives their number.
    pub async fn empty_trash(&self, older_than: Duration) -> Result<usize> {
        self.require_writable(EMPTYING)?;
        let entries = self.trash_older_than(older_than)?;
        for entry in &entries {
            self.delete_from_trash(entry.id).await?;
        }
        Ok(entries.len())
    }

    /// The statement that calls this has succeeded, so a failure here is only logged.
    pub(crate) async fn clear_expired_trash(&self) {
        self.clear(self.expired_trash().unwrap_or_default()).await;
    }

    /// Each compaction clears what earlier ones left, so that it does not pile up for a week.
    pub(crate) async fn clear_leftovers(&self) {
        let old = self.trash_older_than(LEFTOVER_RETENTION).unwrap_or_default();
        self.clear(old.into_iter().filter(|entry| leftover_of(entry).is_some()).collect()).await;
    }

    /// Nobody can name these entries, so they go when their table is purged.
    pub(super) async fn purge_leftovers(&self, table: &TableName) -> Result<()> {
        let (name, entries) = (table.to_string(), self.catalog().trash(u64::MAX)?);
        for entry in entries.iter().filter(|entry| leftover_of(entry) == Some(&name)) {
            self.delete_from_trash(entry.id).await?;
        }
        Ok(())
    }

    async fn clear(&self, entries: Vec<TrashEntry>) {
        let mut cleared = 0;
        for entry in entries {
            let contents = self.catalog().trash_contents(entry.id).ok().flatten().unwrap_or_default();
            if !self.core.can_reach(&Vec::from_iter(&contents.holders)).await {
                continue;
            }
            match self.delete_from_trash(entry.id).await {
                Ok(()) => cleared += 1,
                Err(error) => tracing::warn!(%error, entry = %entry.id, "an expired entry stays in the trash"),
            }
            if cleared == CLEARED_PER_WRITE {
                break;
            }
        }
    }

    fn expired_trash(&self) -> Result<Vec<TrashEntry>> {
        let retention = retention_of(&self.database(&DatabaseName::default())?)?;
        self.trash_older_than(retention.unwrap_or(self.core.options.trash_retention))
    }

    fn trash_older_than(&self, age: Duration) -> Result<Vec<TrashEntry>> {
        Ok(self.catalog().trash(now().saturating_sub(age.as_secs()))?)
    }

    async fn delete_from_trash(&self, id: TrashId) -> Result<()> {
        let (transaction, contents) = self
            .lock(EMPTYING, |locks| {
                locks.trash_entry(id);
                Ok(self.catalog().trash_contents(id)?)
            })
            .await?;
        let Some(contents) = contents else { return Ok(()) };
        let mut edit = Edit::new(self, &transaction);
        for holder in &contents.holders {
            edit.delete(Location::parse(holder)?);
        }
        edit.changes.push(Change::RemoveTrash(id));
        edit.commit_alone().await.map(drop)
    }
}
