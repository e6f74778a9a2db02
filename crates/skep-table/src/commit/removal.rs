//! Taking data away from a table or directory, under the guards and by way of the trash.

use std::collections::{BTreeSet, HashSet};

use skep_catalog::{
    Change, KeptDirectory, PRIVATE_DIRECTORY, Partition, Table, TrashCause, TrashContents, TrashEntry, TrashId, now,
};
use skep_storage::{Entry, EntryKind, Location, is_hidden};

use super::Edit;
use crate::places::LocationSet;
use crate::{Error, Notice, Result};

/// What becomes of the data that a statement drops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposal {
    /// It goes to the trash, unless the table has the property `auto.purge`.
    Trash,
    /// It is deleted for good. This is refused while another table uses the location.
    Purge,
}

pub(crate) struct Removal {
    /// As in Hive, a drop takes whole directories, a truncate all that is in them, and an overwrite what is visible.
    pub(crate) cause: TrashCause,
    pub(crate) disposal: Disposal,
    pub(crate) table: Option<Table>,
    pub(crate) partitions: Vec<Partition>,
    /// Empty if the data stays, as an external table's does.
    pub(crate) directories: LocationSet,
}

/// One directory, and the files or directories that leave with it or from it.
type Departure = (Location, Vec<Location>);

impl Edit<'_> {
    pub(crate) async fn remove(&mut self, removal: Removal) -> Result<()> {
        let Removal { cause, disposal, table, partitions, directories } = removal;
        let is_drop = is_drop(cause);
        let subject = match &table {
            Some(table) => table.name.to_string(),
            None => directories.0.first().map(Location::to_string).unwrap_or_default(),
        };
        let directories = self.removable(directories, is_drop)?;
        let departures = self.departures(&directories, cause).await?;
        if departures.is_empty() && !is_drop {
            return Ok(());
        }
        let limit = (cause != TrashCause::DropTable && !partitions.is_empty()).then_some(&partitions[..]);
        let users = self.other_users(&directories, table.as_ref().map(|table| (table, limit)))?;
        if !users.is_empty() && disposal == Disposal::Purge {
            return Err(Error::SharedLocation { subject, users });
        }
        let is_scratch = table.as_ref().is_some_and(|table| table.temporary)
            && directories.0.iter().all(|directory| self.warehouse.temporary.directory.contains(directory));
        let asks_to_purge = table.as_ref().is_some_and(|t| t.has_flag("auto.purge") || t.has_flag("skip.trash"));
        if disposal == Disposal::Purge || is_scratch || (asks_to_purge && users.is_empty() && !departures.is_empty()) {
            for item in departures.into_iter().flat_map(|(_, items)| items) {
                self.warehouse.storage().adapter(&item)?.check_deletable(&item).await?;
                self.delete(item);
            }
            return Ok(());
        }
        if !users.is_empty() && !departures.is_empty() {
            self.notices.push(Notice::SharedFilesRemoved { subject: subject.clone(), users });
        }
        let contents = TrashContents { table, partitions, ..self.keep(departures).await? };
        let entry = TrashEntry { id: TrashId::default(), removed_at: now(), cause, subject };
        self.changes.push(Change::AddTrash(entry, contents.into()));
        Ok(())
    }

    /// A drop can go ahead and leave a protected directory. Emptying one cannot.
    fn removable(&mut self, directories: LocationSet, is_drop: bool) -> Result<LocationSet> {
        let mut removable = LocationSet::default();
        for location in directories.0 {
            match self.protection(&location)? {
                None => drop(removable.0.insert(location)),
                Some(what) if is_drop => self.notices.push(Notice::DirectoryKept { location, what }),
                Some(what) => return Err(Error::Protected { location, what }),
            }
        }
        Ok(if is_drop { removable.outermost() } else { removable })
    }

    async fn departures(&self, directories: &LocationSet, cause: TrashCause) -> Result<Vec<Departure>> {
        let mut departures = Vec::new();
        for directory in &directories.0 {
            let adapter = self.warehouse.storage().adapter(directory)?;
            let mut items = Vec::new();
            if is_drop(cause) {
                items.extend(adapter.stat(directory).await?.map(|entry| (directory.clone(), entry.kind)));
            } else {
                let entries = adapter.list(directory).await?;
                items.extend(emptied(&entries, cause).map(|entry| (directory.child(&entry.name), entry.kind)));
            }
            items.retain(|(item, _)| !self.leaving.contains_key(item));
            for (item, kind) in &items {
                if *kind == EntryKind::Directory {
                    adapter.check_writable(item).await?;
                }
            }
            if !items.is_empty() {
                departures.push((directory.clone(), items.into_iter().map(|(item, _)| item).collect()));
            }
        }
        Ok(departures)
    }

    /// Plans the moves to the trash, where each entry has a directory, and in it a numbered one for each of its own.
    async fn keep(&mut self, departures: Vec<Departure>) -> Result<TrashContents> {
        let preferred = self.warehouse.core.private.child("trash");
        let holder_name = format!("{}-{}", self.transaction.tag, self.changes.len());
        let (mut directories, mut holders) = (Vec::new(), BTreeSet::new());
        for (number, (original, items)) in departures.into_iter().enumerate() {
            let root = self.warehouse.storage().adapter(&original)?.trash_root(&original, &preferred).await?;
            let holder = root.child(&holder_name);
            let kept = holder.child(&number.to_string());
            for item in items {
                let target = kept.join(item.relative_to(&original).unwrap_or_default());
                self.leaving.insert(item, Some(target));
            }
            directories.push(KeptDirectory { original: original.into(), kept: kept.into() });
            holders.insert(holder.into());
        }
        Ok(TrashContents { directories, holders: holders.into_iter().collect(), ..TrashContents::default() })
    }
}

fn is_drop(cause: TrashCause) -> bool {
    matches!(cause, TrashCause::DropTable | TrashCause::DropPartition | TrashCause::Remove)
}

/// The entries that a truncate or an overwrite takes from a directory.
fn emptied(entries: &[Entry], cause: TrashCause) -> impl Iterator<Item = &Entry> {
    let visible: HashSet<_> = entries.iter().map(|entry| entry.name.as_str()).filter(|name| !is_hidden(name)).collect();
    entries.iter().filter(move |Entry { name, .. }| {
        // Hadoop would hold a new file to the checksum that an old one of its name left.
        let checked = name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc"));
        visible.contains(checked.unwrap_or(name))
            || (cause == TrashCause::Truncate && !name.starts_with(PRIVATE_DIRECTORY))
    })
}
