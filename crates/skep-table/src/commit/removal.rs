//! Taking data away from a table or directory, under the guards and by way of the trash.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use skep_catalog::{
    Change, KeptDirectory, PRIVATE_DIRECTORY, Partition, Rewrite, Table, TrashCause, TrashContents, TrashEntry,
    TrashId, now,
};
use skep_storage::{Entry, EntryKind, Location, is_hidden};

use super::{Edit, each};
use crate::acid::WriteDirectory;
use crate::places::LocationSet;
use crate::{Error, Notice, Result};

/// What becomes of the data that a statement drops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposal {
    /// It goes to the trash, unless the table has the property `auto.purge`.
    Trash,
    /// It is deleted for good. This is refused while another table uses the location. If the catalog is too large to
    /// tell, it goes to the trash with a [notice](Notice::NotPurged).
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

/// Some files or subdirectories that leave, and the files that come instead.
#[derive(Debug, Clone, Default)]
pub(crate) struct Swap {
    pub(crate) removed: LocationSet,
    pub(crate) added: LocationSet,
    /// Whether the new files hold the same rows, so that there is nothing to restore.
    pub(crate) is_compaction: bool,
}

/// How the subject of a compaction's entry starts. No table's name and no URL does.
const LEFTOVER: &str = "compacted..";

/// The name of the table, if a compaction has left this entry.
pub(crate) fn leftover_of(entry: &TrashEntry) -> Option<&str> {
    entry.subject.strip_prefix(LEFTOVER)
}

/// One directory, and the files or directories that leave with it or from it.
type Departure = (Location, Vec<Location>);

impl Edit<'_> {
    pub(crate) async fn remove(&mut self, mut removal: Removal) -> Result<()> {
        removal.directories = self.removable(removal.directories, is_drop(removal.cause))?;
        let found = removal.directories.0.iter().map(|directory| self.departure(directory, removal.cause));
        let mut departures = each(found.collect()).await?;
        departures.retain(|(_, items)| !items.is_empty());
        self.dispose(removal, departures, None).await
    }

    /// Removes only some of what the directories hold, all of which must exist.
    pub(crate) async fn swap(&mut self, removal: Removal, swap: Swap) -> Result<()> {
        let (storage, removed) = (self.warehouse.storage(), swap.removed.outermost());
        let mut departures = BTreeMap::<Location, Vec<Location>>::new();
        for item in &removed.0 {
            self.refuse_if_protected(item)?;
            // A base hides whatever else lies beside it, which may be another table.
            if swap.is_compaction && WriteDirectory::parse(item.name()).is_none() {
                self.warehouse.require_unused(item)?;
            }
            let directory = removal.directories.around(&item.join("..")).next();
            let directory = directory.ok_or(Error::InvalidWrite("a removed file is in none of its directories"))?;
            item.ancestors().skip(1).take_while(|above| above != directory).for_each(|above| self.prune(above));
            departures.entry(directory.clone()).or_default().push(item.clone());
        }
        let find = async |item| storage.adapter(item)?.stat(item).await?.ok_or_else(|| Error::FileGone(item.clone()));
        each(removed.0.iter().map(find).collect()).await?;
        let texts = |set: LocationSet| set.0.into_iter().map(String::from).collect();
        let rewrite = Rewrite { removed: texts(removed), added: texts(swap.added) };
        let departures = Vec::from_iter(departures);
        match removal.table.as_ref().filter(|table| swap.is_compaction && !table.temporary && !departures.is_empty()) {
            // Running queries need the files, whatever the table says of purging.
            Some(table) => {
                let (subject, contents) =
                    (format!("{LEFTOVER}{}", table.name), self.keep(departures, removal.cause).await?);
                let entry = TrashEntry { id: TrashId::default(), removed_at: now(), cause: removal.cause, subject };
                self.changes.push(Change::AddTrash(entry, contents.into()));
                Ok(())
            }
            None => self.dispose(removal, departures, Some(rewrite)).await,
        }
    }

    async fn dispose(&mut self, removal: Removal, departures: Vec<Departure>, rewrite: Option<Rewrite>) -> Result<()> {
        let Removal { cause, disposal, table, partitions, directories } = removal;
        if departures.is_empty() && !is_drop(cause) {
            return Ok(());
        }
        let subject = match &table {
            Some(table) => table.name.to_string(),
            None => directories.0.first().map(Location::to_string).unwrap_or_default(),
        };
        let limit = (cause != TrashCause::DropTable && !partitions.is_empty()).then_some(&partitions[..]);
        let asks_to_purge = table.as_ref().is_some_and(|t| t.has_flag("auto.purge") || t.has_flag("skip.trash"));
        let wants_purge = disposal == Disposal::Purge || (asks_to_purge && !departures.is_empty());
        let owner = table.as_ref().map(|table| (table, limit));
        let all_users = if wants_purge { self.all_users(&directories, owner)? } else { None };
        let is_sole_user = all_users.as_ref().is_some_and(Vec::is_empty);
        let users = all_users.map_or_else(|| self.nearby_users(&directories, owner), Ok)?;
        if !users.is_empty() && disposal == Disposal::Purge {
            return Err(Error::SharedLocation { subject, users });
        }
        let is_scratch = table.as_ref().is_some_and(|table| table.temporary)
            && directories.0.iter().all(|directory| self.warehouse.temporary.directory.contains(directory));
        if is_sole_user || is_scratch {
            for item in departures.into_iter().flat_map(|(_, items)| items) {
                self.warehouse.storage().adapter(&item)?.check_deletable(&item).await?;
                self.delete(item);
            }
            return Ok(());
        }
        if !users.is_empty() && !departures.is_empty() {
            self.notices.push(Notice::SharedFilesRemoved { subject: subject.clone(), users });
        } else if wants_purge && users.is_empty() {
            self.notices.push(Notice::NotPurged(subject.clone()));
        }
        let contents = TrashContents { table, partitions, rewrite, ..self.keep(departures, cause).await? };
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

    async fn departure(&self, directory: &Location, cause: TrashCause) -> Result<Departure> {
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
        Ok((directory.clone(), items.into_iter().map(|(item, _)| item).collect()))
    }

    /// Plans the moves to the trash, where each entry has a directory, and in it a numbered one for each of its own.
    /// A directory that is dropped alone becomes the entry's, which saves a sync.
    async fn keep(&mut self, departures: Vec<Departure>, cause: TrashCause) -> Result<TrashContents> {
        let is_alone = departures.len() == 1 && matches!(cause, TrashCause::DropTable | TrashCause::DropPartition);
        let (storage, preferred) = (self.warehouse.storage(), self.warehouse.core.private.child("trash"));
        let find_root = async |(from, _): &Departure| Ok(storage.adapter(from)?.trash_root(from, &preferred).await?);
        let roots = each(departures.iter().map(find_root).collect()).await?;
        let holder_name = format!("{}-{}", self.transaction.tag, self.changes.len());
        let (mut directories, mut holders) = (Vec::new(), BTreeSet::new());
        for (number, ((original, items), root)) in departures.into_iter().zip(roots).enumerate() {
            if let Some(item) = items.iter().find(|item| item.contains(&root)) {
                return Err(Error::Protected { location: item.clone(), what: "the trash".into() });
            }
            let holder = root.child(&holder_name);
            let kept = if is_alone { holder.clone() } else { holder.child(&number.to_string()) };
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
