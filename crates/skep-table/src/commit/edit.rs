//! Collecting what a statement does to the catalog and to files, and committing it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use skep_catalog::{Change, IfExists, Move, Partition, Plan, Stage, Table, TableId};
use skep_storage::{EntryKind, FileWriter, Location};

use super::{Transaction, check_name, each};
use crate::places::{LocationSet, copy_name};
use crate::{Error, Notice, Result, Warehouse};

/// Nothing happens until [`Edit::commit`]. All locations are canonical.
pub(crate) struct Edit<'a> {
    pub(super) warehouse: &'a Warehouse,
    pub(super) transaction: &'a Transaction,
    pub(crate) changes: Vec<Change>,
    temporary_changes: Vec<Change>,
    /// What leaves its place: for the trash, or with no destination for good.
    pub(super) leaving: BTreeMap<Location, Option<Location>>,
    pub(super) arriving: Vec<(Location, Location)>,
    pub(super) create: BTreeSet<Location>,
    /// The directories that must exist on stores where a file inside is enough.
    pub(super) implied: BTreeSet<Location>,
    prune: BTreeSet<Location>,
    unsynced: BTreeSet<Location>,
    /// The tables that the statement drops, which are not warned about losing files.
    pub(crate) dropped_tables: BTreeSet<TableId>,
    pub(super) landmarks: Option<Vec<(Location, String)>>,
    pub(crate) notices: Vec<Notice>,
    /// See [`Plan::only_adds`].
    pub(crate) only_adds: bool,
}

impl<'a> Edit<'a> {
    pub(crate) fn new(warehouse: &'a Warehouse, transaction: &'a Transaction) -> Self {
        Self {
            warehouse,
            transaction,
            changes: Vec::new(),
            temporary_changes: Vec::new(),
            leaving: BTreeMap::new(),
            arriving: Vec::new(),
            create: BTreeSet::new(),
            implied: BTreeSet::new(),
            prune: BTreeSet::new(),
            unsynced: BTreeSet::new(),
            dropped_tables: BTreeSet::new(),
            landmarks: None,
            notices: Vec::new(),
            only_adds: false,
        }
    }

    /// Adds a change to the catalog that holds a table.
    pub(crate) fn change(&mut self, table: &Table, change: Change) {
        if table.temporary { &mut self.temporary_changes } else { &mut self.changes }.push(change);
    }

    pub(crate) fn put_partitions(&mut self, table: &Table, partitions: Vec<Partition>, if_exists: IfExists) {
        if !partitions.is_empty() {
            self.change(table, Change::PutPartitions { table: table.id, partitions, if_exists });
        }
    }

    pub(crate) fn drop_partitions(&mut self, table: &Table, partitions: &[Partition]) {
        let partitions = partitions.iter().map(|partition| partition.values.clone()).collect();
        self.change(table, Change::DropPartitions { table: table.id, partitions });
    }

    /// Tells the catalog that the files of a table, or of these of its partitions, change.
    pub(crate) fn files_changed(&mut self, table: &Table, partitions: &[Partition]) {
        let partitions = partitions.iter().map(|partition| partition.values.clone()).collect();
        self.change(table, Change::FilesChanged { table: table.id, partitions });
    }

    /// Creates a directory if it is missing. One that exists may be read-only.
    pub(crate) async fn create_directory(&mut self, directory: &Location) -> Result<()> {
        let adapter = self.warehouse.storage().adapter(directory)?;
        if adapter.has_directories() {
            match adapter.stat(directory).await? {
                None => drop(self.create.insert(directory.clone())),
                Some(entry) if entry.kind == EntryKind::File => return Err(Error::NotADirectory(directory.clone())),
                Some(_) => {}
            }
        } else {
            self.implied.insert(directory.clone());
        }
        Ok(())
    }

    /// Moves a file or directory that is already durable.
    pub(crate) fn bring(&mut self, from: Location, to: Location) {
        self.arriving.push((from, to));
    }

    pub(crate) fn brings_anything(&self) -> bool {
        !self.arriving.is_empty()
    }

    /// Moves a file, which is first made durable together with its directory and, as that may be new, the one above.
    pub(crate) fn bring_unsynced(&mut self, from: Location, to: Location) {
        let is_lone = from.name() == self.transaction.lone_name();
        self.unsynced.extend(from.ancestors().take(if is_lone { 2 } else { 3 }));
        self.bring(from, to);
    }

    /// Starts a file that the commit moves to a place at or below `root`. The caller must finish it.
    pub(crate) async fn create_file(&mut self, root: &Location, place: Location) -> Result<Box<dyn FileWriter>> {
        let (staged, writer) = self.transaction.create_file(root).await?;
        self.bring_unsynced(staged, place);
        Ok(writer)
    }

    pub(crate) async fn refuse_if_unmovable(&mut self, from: &Location, to: &Location) -> Result<()> {
        let cannot = |reason| Err(Error::CannotMove { from: from.clone(), to: to.clone(), reason });
        self.refuse_if_protected(from)?;
        if from.overlaps(to) {
            return cannot("one is inside the other");
        }
        let adapter = self.warehouse.storage().adapter(from)?;
        if !from.is_on_store_of(to) || !adapter.can_rename(from, to).await? {
            return cannot("they are on different file systems, or the source is a symbolic link");
        }
        // A name that the store refuses must fail the statement before its commit.
        if adapter.stat(to).await?.is_none() {
            check_name(&**adapter, to).await?;
        }
        Ok(())
    }

    /// Moves a table's or partition's directory to a free place.
    pub(crate) async fn move_directory(&mut self, from: &Location, to: &Location) -> Result<()> {
        let adapter = self.warehouse.storage().adapter(from)?;
        let is_near = from.is_on_store_of(to);
        if is_near {
            self.refuse_if_unmovable(from, to).await?
        } else {
            self.refuse_if_protected(from)?
        }
        self.create_directory(to).await?;
        if !self.warehouse.storage().adapter(to)?.list(to).await?.is_empty() {
            return Err(Error::Occupied(to.clone()));
        }
        if !is_near {
            return self.carry_directory(from, to).await;
        }
        if adapter.stat(from).await?.is_some() {
            adapter.check_writable(from).await?;
            // With nothing in its way, the directory moves in one step.
            self.create.remove(to);
            self.bring(from.clone(), to.clone());
        }
        Ok(())
    }

    /// Frees a file's name by giving the file another. Planned before the commit, that move can be repeated.
    pub(crate) async fn set_aside(&mut self, file: &Location, taken: &mut HashSet<Location>) -> Result<()> {
        let adapter = self.warehouse.storage().adapter(file)?;
        for number in 1.. {
            let aside = file.join("..").child(&copy_name(file.name(), number));
            if taken.insert(aside.clone()) && adapter.stat(&aside).await?.is_none() {
                self.leaving.insert(file.clone(), Some(aside));
                break;
            }
        }
        Ok(())
    }

    /// Fails if something that stays has one of these names.
    pub(crate) async fn require_free(&self, places: &LocationSet) -> Result<()> {
        let check = async |place: &Location| {
            let adapter = self.warehouse.storage().adapter(place)?;
            if place.ancestors().any(|above| self.leaving.contains_key(&above)) {
                return Ok(());
            }
            if adapter.stat(place).await?.is_some() {
                return Err(Error::Occupied(place.clone()));
            }
            check_name(&**adapter, place).await
        };
        each(places.0.iter().map(check).collect()).await.map(drop)
    }

    pub(crate) fn delete(&mut self, location: Location) {
        self.leaving.entry(location).or_insert(None);
    }

    /// Removes a directory if it ends up empty.
    pub(crate) fn prune(&mut self, directory: Location) {
        self.prune.insert(directory);
    }

    /// Commits and publishes, and then clears some of the trash that has expired.
    pub(crate) async fn commit(self) -> Result<Vec<Notice>> {
        let warehouse = self.warehouse;
        let notices = self.commit_alone().await?;
        warehouse.clear_expired_trash().await;
        Ok(notices)
    }

    pub(crate) async fn commit_alone(mut self) -> Result<Vec<Notice>> {
        if self.transaction.is_revocable() {
            self.defer_deletions().await?;
        }
        self.keep_empty_directories().await?;
        self.check_directories().await?;
        self.check_sources().await?;
        self.warehouse.core.sync(std::mem::take(&mut self.unsynced)).await?;
        let committed = || self.warehouse.temporary.apply(&self.temporary_changes);
        self.transaction.commit(&self.changes, &self.plan(), committed).await?;
        Ok(self.notices)
    }

    /// Finds what would make publishing fail, while the statement can still fail as a whole.
    async fn check_directories(&mut self) -> Result<()> {
        let storage = self.warehouse.storage();
        let leaving = self.leaving.iter().flat_map(|(from, to)| to.iter().chain([from]));
        let touched = leaving.chain(self.arriving.iter().flat_map(|(from, to)| [from, to]));
        let directories: BTreeSet<_> = touched.filter_map(Location::parent).chain(self.create.clone()).collect();
        let check = async |directory| Ok(storage.adapter(directory)?.check_writable(directory).await?);
        each(directories.iter().map(check).collect()).await?;
        // An empty directory that cannot be removed is no reason to fail.
        for directory in self.prune.clone() {
            if storage.adapter(&directory)?.check_writable(&directory.join("..")).await.is_err() {
                self.prune.remove(&directory);
            }
        }
        Ok(())
    }

    /// A move skips a missing source, so rows would vanish if another program had removed what was staged.
    async fn check_sources(&self) -> Result<()> {
        let mut origins = BTreeMap::<Location, Vec<&Location>>::new();
        let lone_name = self.transaction.lone_name();
        for (from, _) in &self.arriving {
            let origin = if from.name() == lone_name { from.clone() } else { from.join("..") };
            origins.entry(origin).or_default().push(from);
        }
        for (origin, sources) in origins {
            let adapter = self.warehouse.storage().adapter(&origin)?;
            if origin.name() == self.transaction.staging_name() {
                let present: HashSet<_> = adapter.list(&origin).await?.into_iter().map(|entry| entry.name).collect();
                if let Some(&gone) = sources.iter().find(|source| !present.contains(source.name())) {
                    return Err(Error::FileGone(gone.clone()));
                }
            } else if adapter.has_directories() && adapter.stat(&origin).await?.is_none() {
                return Err(Error::FileGone(origin));
            }
        }
        Ok(())
    }

    /// Steps that could disturb each other go into separate stages: what leaves from inside a directory goes before the
    /// directory does, and a name is taken only after it has been freed.
    fn plan(&self) -> Plan {
        let step = |from: &Location, to: &Location| Move { from: from.to_string(), to: to.to_string() };
        let vacated: LocationSet = self.leaving.keys().cloned().collect();
        let mut by_depth = BTreeMap::<usize, Stage>::new();
        for (from, to) in &self.leaving {
            let stage = by_depth.entry(vacated.around(from).count()).or_default();
            match to {
                Some(to) => stage.moves.push(step(from, to)),
                None => stage.delete.push(from.to_string()),
            }
        }
        let mut stages: Vec<_> = by_depth.into_values().rev().collect();
        let reuses_a_name = !stages.is_empty()
            && self.arriving.iter().map(|(_, to)| to).chain(&self.create).any(|to| vacated.overlaps(to));
        let mut last = if reuses_a_name { Stage::default() } else { stages.pop().unwrap_or_default() };
        last.create = self.create.iter().map(Location::to_string).collect();
        last.moves.extend(self.arriving.iter().map(|(from, to)| step(from, to)));
        last.prune = self.prune.iter().rev().map(Location::to_string).collect();
        stages.push(last);
        Plan { stages, only_adds: self.only_adds }
    }
}
