//! Listing the trash, bringing things back from it, and clearing it.

use std::time::Duration;

use skep_catalog::{Change, IfExists, LockMode, Partition, Table, TrashCause, TrashContents, TrashEntry, TrashId, now};
use skep_storage::{Location, is_hidden};
use skep_types::TableName;

use super::partition::partition_exists;
use crate::commit::{Edit, Locks, Removal};
use crate::places::{LocationSet, TablePlace};
use crate::{Disposal, Error, Notice, Result, Warehouse};

/// How many expired entries one statement clears, so that none pays for a whole week's.
const CLEARED_PER_WRITE: usize = 8;

/// An entry of the trash in terms of the present catalog.
struct Restoration {
    table: Option<Table>,
    partitions: Vec<Partition>,
    /// From the trash to the place to which each directory returns.
    moves: Vec<(Location, Location)>,
    directories: LocationSet,
    holders: Vec<String>,
}

impl Warehouse {
    /// The entries of the trash, oldest first.
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        Ok(self.catalog().trash(u64::MAX)?)
    }

    /// Brings back the table that was last dropped under this name, with its partitions and data.
    pub async fn undrop_table(&self, name: &TableName) -> Result<Vec<Notice>> {
        let subject = name.to_string();
        let entry = self.trash()?.into_iter().rfind(|e| e.cause == TrashCause::DropTable && e.subject == subject);
        self.restore(entry.ok_or_else(|| Error::NotInTrash(name.clone()))?.id).await
    }

    /// Brings back an entry of the trash.
    ///
    /// What was dropped must not exist again, and its files join any that are in its directory. What was overwritten or
    /// truncated takes the place of the present files, which go to the trash in turn.
    pub async fn restore(&self, id: TrashId) -> Result<Vec<Notice>> {
        let entry = self.trash()?.into_iter().find(|entry| entry.id == id);
        let cause = entry.ok_or(skep_catalog::Error::NoSuchTrashEntry(id))?.cause;
        let (transaction, restoration) =
            self.lock(&format!("restore {id} from the trash"), |locks| self.restoration(locks, id, cause)).await?;
        let Restoration { table, partitions, moves, directories, holders } = restoration;
        let mut edit = Edit::new(self, &transaction);
        let replaces = matches!(cause, TrashCause::Truncate | TrashCause::Overwrite);
        if replaces {
            let mut present = Vec::new();
            if let Some(table) = &table {
                for partition in &partitions {
                    present.push(self.partition(table, &partition.values)?.unwrap_or_else(|| partition.clone()));
                }
            }
            let (cause, disposal, table) = (TrashCause::Overwrite, Disposal::Trash, table.clone());
            edit.remove(Removal { cause, disposal, table, partitions: present, directories }).await?;
        }
        if let Some(table) = &table {
            if cause == TrashCause::DropTable {
                self.plan_create(&mut edit, table).await?;
            }
            edit.put_partitions(table, partitions, IfExists::Replace);
        }
        for (kept, original) in moves {
            let adapter = self.storage().adapter(&kept)?;
            // A removed link may lead nowhere from the trash.
            let is_path = cause == TrashCause::Remove;
            if adapter.stat(&kept.join(if is_path { ".." } else { "" })).await?.is_none() {
                return Err(Error::FileGone(kept));
            }
            if !replaces && !is_path && adapter.list(&original).await?.iter().any(|entry| !is_hidden(&entry.name)) {
                edit.notices.push(Notice::FilesJoined(original.clone()));
            }
            edit.bring(kept, original);
        }
        for holder in holders {
            edit.prune(Location::parse(&holder)?);
        }
        edit.changes.push(Change::RemoveTrash(id));
        edit.commit().await
    }

    fn restoration(&self, locks: &mut Locks<'_>, id: TrashId, cause: TrashCause) -> Result<Restoration> {
        let contents = self.catalog().trash_contents(id)?.ok_or(skep_catalog::Error::NoSuchTrashEntry(id))?;
        let TrashContents { mut table, mut partitions, directories, holders } = contents;
        let moves = directories.iter().map(|d| Ok((Location::parse(&d.kept)?, Location::parse(&d.original)?)));
        let mut moves = moves.collect::<Result<Vec<_>>>()?;
        let mut directories = LocationSet::default();
        match &mut table {
            Some(table) if cause == TrashCause::DropTable => self.claim_name(locks, table)?,
            Some(table) => {
                // The table may have been renamed since, and its directory with it.
                let present = self.catalog_of(table)?.table_by_id(table.id)?;
                let present = present.ok_or_else(|| skep_catalog::Error::NoSuchTable(table.name.clone()))?;
                let (old, new) = (TablePlace::of(self.storage(), table)?, TablePlace::of(self.storage(), &present)?);
                partitions = self.carried(partitions, &old, &new)?;
                for (_, original) in &mut moves {
                    *original = original.rebase(&old.real, &new.real).unwrap_or_else(|| original.clone());
                }
                directories = new.partitions(self.storage(), &partitions)?;
                *table = present;
                locks.table(table, LockMode::Exclusive);
                for partition in partitions.iter().filter(|_| cause == TrashCause::DropPartition) {
                    if self.partition(table, &partition.values)?.is_some() {
                        return Err(partition_exists(table, &partition.values));
                    }
                }
            }
            None => {}
        }
        if let Some((kept, original)) = moves.iter().find(|(kept, original)| !kept.is_on_store_of(original)) {
            let reason = "they are on different file systems";
            return Err(Error::CannotMove { from: kept.clone(), to: original.clone(), reason });
        }
        directories.0.extend(moves.iter().map(|(_, original)| original.clone()));
        locks.trash_entry(id);
        locks.locations(&directories, LockMode::Exclusive);
        Ok(Restoration { table, partitions, moves, directories, holders })
    }

    /// Deletes for good the entries of at least this age, and gives their number.
    pub async fn empty_trash(&self, older_than: Duration) -> Result<usize> {
        let entries = self.trash_older_than(older_than)?;
        for entry in &entries {
            self.delete_from_trash(entry.id).await?;
        }
        Ok(entries.len())
    }

    /// The statement that calls this has succeeded, so a failure here is only logged.
    pub(crate) async fn clear_expired_trash(&self) {
        let mut cleared = 0;
        for entry in self.trash_older_than(self.core.options.trash_retention).unwrap_or_default() {
            match self.delete_from_trash(entry.id).await {
                Ok(()) => cleared += 1,
                Err(error) => tracing::warn!(%error, entry = %entry.id, "an expired entry stays in the trash"),
            }
            if cleared == CLEARED_PER_WRITE {
                break;
            }
        }
    }

    fn trash_older_than(&self, age: Duration) -> Result<Vec<TrashEntry>> {
        Ok(self.catalog().trash(now().saturating_sub(age.as_secs()))?)
    }

    async fn delete_from_trash(&self, id: TrashId) -> Result<()> {
        let (transaction, contents) = self
            .lock("emptying the trash", |locks| {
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
