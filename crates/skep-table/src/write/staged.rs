//! A write in progress, which collects staged files for one commit.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use skep_catalog::{Change, StorageDescriptor, Table, WriteId};
use skep_storage::{Location, Storage};

use super::file::{Owner, StagedFile};
use super::load::Names;
use super::target::{Slot, Target, Work};
use super::transactional::{assign_directories, with_write_ids};
use crate::commit::{Edit, Locks, Transaction};
use crate::places::LocationSet;
use crate::{Destination, Error, Notice, Result, Warehouse, WriteMode};

/// A write that holds its locks and collects files, from any number of threads, until one commit publishes them all.
///
/// Destinations are counted from 0 in the order given to [`Warehouse::begin_write`]. Partition values are always given
/// for all keys. Dropping the last clone, and its files, aborts a write that is not committed.
#[derive(Debug, Clone)]
pub struct Write(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    transaction: Transaction,
    warehouse: Warehouse,
    targets: Vec<Target>,
    /// The locked directories of all targets.
    roots: LocationSet,
    /// The start of each file's name: the time, so that names sort in the order of writes, and the write's tag.
    prefix: String,
    progress: Mutex<Progress>,
}

#[derive(Debug, Default)]
pub(super) struct Progress {
    pub(super) work: Vec<Work>,
    /// The places of the files whose names the caller chose.
    pub(super) chosen: LocationSet,
    /// Where each file is staged and where it goes.
    files: Vec<(Location, Location)>,
    named: usize,
    /// The names in each directory that gets the files of buckets.
    pub(super) buckets: BTreeMap<Location, Names>,
    unfinished: usize,
    closed: bool,
}

impl Warehouse {
    /// Begins a write to one or more destinations, and waits for their locks.
    ///
    /// Take the [`ReadPoint`](crate::ReadPoint) of the query that feeds it afterwards. Then an overwrite that reads its
    /// own destination cannot lose a concurrent append.
    pub async fn begin_write(&self, destinations: Vec<Destination>) -> Result<Write> {
        let operation = destinations.iter().map(Destination::describe).collect::<Vec<_>>().join(", ");
        self.begin_write_as(&operation, destinations).await
    }

    /// Like [`Warehouse::begin_write`], for a statement that the journal should show under another name.
    pub async fn begin_write_as(&self, operation: &str, destinations: Vec<Destination>) -> Result<Write> {
        self.begin_with(operation, |locks| destinations.iter().map(|each| Target::lock(self, locks, each)).collect())
            .await
    }

    /// Like [`Warehouse::begin_write_as`], for a statement that changes or deletes rows which it reads.
    pub async fn begin_change(&self, operation: &str, destination: Destination) -> Result<Write> {
        self.begin_with(operation, |locks| {
            let target = Target::lock(self, locks, &destination)?;
            locks.expect_deletes();
            Ok(vec![target])
        })
        .await
    }

    pub(super) async fn begin_with(
        &self,
        operation: &str,
        look: impl Fn(&mut Locks<'_>) -> Result<Vec<Target>>,
    ) -> Result<Write> {
        self.require_writable(operation)?;
        let (wanted, targets) = self.survey(&look)?;
        // A Metastore's write id comes with the locks, and a refusal after that would have used it up.
        for target in targets.iter().filter(|target| target.takes_write_id()) {
            let Some(table) = &target.table else { continue };
            self.refuse_foreign_before_write(table, target.roots.0.iter().map(Location::as_str).collect()).await?;
        }
        let (transaction, targets) = self.lock_surveyed(operation, wanted, look).await?;
        Write::new(self, transaction, targets).await
    }
}

impl Write {
    async fn new(warehouse: &Warehouse, transaction: Transaction, mut targets: Vec<Target>) -> Result<Self> {
        assign_directories(warehouse, &transaction, &mut targets).await?;
        let mut trial = Edit::new(warehouse, &transaction);
        for target in &targets {
            target.check(warehouse, &mut trial).await?;
        }
        let micros = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let write = Self(Arc::new(Shared {
            prefix: format!("{micros:016}-{}", &transaction.tag[..8]),
            transaction,
            warehouse: warehouse.clone(),
            roots: targets.iter().flat_map(|target| target.roots.0.iter().cloned()).collect(),
            progress: Mutex::new(Progress { work: vec![Work::default(); targets.len()], ..Progress::default() }),
            targets,
        }));
        for (destination, target) in write.0.targets.iter().enumerate() {
            if let Some(values) = target.fixed_values() {
                write.claim_slot(destination, values)?;
            }
        }
        Ok(write)
    }

    /// A destination's table, which nobody can alter until the write ends. A directory has none.
    pub fn table(&self, destination: usize) -> Option<&Table> {
        self.0.targets.get(destination)?.table.as_ref()
    }

    /// The write's number in the journal.
    pub fn id(&self) -> WriteId {
        self.0.transaction.id
    }

    /// The values of the partitions that a destination has touched. An unpartitioned table has one, of no values.
    pub fn partitions(&self, destination: usize) -> Result<Vec<Vec<String>>> {
        self.target(destination)?;
        Ok(self.progress()?.work[destination].slots.keys().cloned().collect())
    }

    /// The columns and format in which files must be written: an existing partition's own unless it is overwritten,
    /// and otherwise the table's. A directory has none.
    pub fn storage_for(&self, destination: usize, values: &[String]) -> Result<Option<Arc<StorageDescriptor>>> {
        let target = self.target(destination)?;
        let partition =
            target.slot(&self.0.warehouse, values)?.partition.filter(|_| target.mode != WriteMode::Overwrite);
        Ok(partition.map(|partition| partition.storage).or_else(|| Some(Arc::clone(&target.table.as_ref()?.storage))))
    }

    /// Starts a file for a partition, with a name that sorts after those of earlier calls and earlier writes.
    /// The extension is empty or starts with a dot.
    pub async fn create_file(&self, destination: usize, values: &[String], extension: &str) -> Result<StagedFile> {
        check_extension(extension)?;
        if self.directory(destination).is_some() {
            return Ok(self.create_transactional_file(destination, values, None, extension).await?.0);
        }
        let (directory, name) = (self.claim_slot(destination, values)?, self.new_file_name(extension)?);
        self.stage(destination, &directory, directory.child(&name)).await
    }

    /// A name such as [`Write::create_file`] gives, which is never used twice.
    pub fn new_file_name(&self, extension: &str) -> Result<String> {
        check_extension(extension)?;
        let mut progress = self.progress()?;
        progress.named += 1;
        Ok(format!("{}-{:07}{extension}", self.0.prefix, progress.named))
    }

    /// Starts the file of a bucket under Hive's name, such as `000003_0`, with `_copy_N` added if that is taken. Also
    /// gives the name. The extension is as for [`Write::create_file`].
    pub async fn create_bucket_file(
        &self,
        destination: usize,
        values: &[String],
        bucket: u32,
        extension: &str,
    ) -> Result<(StagedFile, String)> {
        check_extension(extension)?;
        let (target, directory) = (self.target(destination)?, self.claim_slot(destination, values)?);
        if !target.is_bucketed() {
            return Err(Error::InvalidWrite("its table has no buckets"));
        }
        if self.directory(destination).is_some() {
            let (file, _, name) = self.create_transactional_file(destination, values, Some(bucket), extension).await?;
            return Ok((file, name));
        }
        let mut old = Vec::new();
        if target.mode != WriteMode::Overwrite && !self.progress()?.buckets.contains_key(&directory) {
            old = self.0.warehouse.storage().adapter(&directory)?.list(&directory).await?;
        }
        let name = {
            let mut progress = self.progress()?;
            let names = progress.buckets.entry(directory.clone()).or_default();
            names.taken.extend(old.into_iter().map(|entry| entry.name));
            names.take_free(&format!("{bucket:06}_0{extension}"))
        };
        Ok((self.stage(destination, &directory, directory.child(&name)).await?, name))
    }

    /// Starts a file at a path below a partition's directory. Appends run side by side, so they
    /// cannot choose. The commit fails if a file that stays has that path.
    pub async fn create_file_at(&self, destination: usize, values: &[String], path: &str) -> Result<StagedFile> {
        if self.target(destination)?.mode == WriteMode::Append {
            return Err(Error::InvalidWrite("an append cannot choose the names of its files"));
        }
        let (directory, place) = self.place(destination, values, path)?;
        self.stage_chosen(destination, &directory, place).await
    }

    pub(super) async fn stage_chosen(
        &self,
        destination: usize,
        directory: &Location,
        place: Location,
    ) -> Result<StagedFile> {
        {
            let chosen = &mut self.progress()?.chosen;
            if chosen.overlaps(&place) {
                return Err(Error::Occupied(place));
            }
            chosen.0.insert(place.clone());
        }
        self.stage(destination, directory, place).await
    }

    /// Has the commit of a [rewrite](WriteMode::Rewrite) move a file or subdirectory of a partition to the trash.
    /// Restoring that entry takes the new files out again.
    pub fn remove(&self, destination: usize, values: &[String], path: &str) -> Result<()> {
        self.require_rewrite(destination)?;
        let (_, place) = self.place(destination, values, path)?;
        self.progress()?.work[destination].swap.removed.0.insert(place);
        Ok(())
    }

    /// Adds a change of the destination's table or partitions to the commit of a [rewrite](WriteMode::Rewrite). It is
    /// stored as it is, so it must not set a location.
    pub fn change(&self, destination: usize, change: Change) -> Result<()> {
        self.require_rewrite(destination)?;
        self.progress()?.work[destination].changes.push(change);
        Ok(())
    }

    pub(super) fn require_rewrite(&self, destination: usize) -> Result<()> {
        let is_rewrite = self.target(destination)?.mode == WriteMode::Rewrite;
        if is_rewrite { Ok(()) } else { Err(Error::InvalidWrite("only a rewrite removes files or changes its table")) }
    }

    /// A partition's directory, and the place of a path below it.
    pub(super) fn place(&self, destination: usize, values: &[String], path: &str) -> Result<(Location, Location)> {
        let directory = self.claim_slot(destination, values)?;
        let place = directory.join(path);
        if place.relative_to(&directory).is_none_or(str::is_empty) {
            return Err(Error::InvalidWrite("a file's path leaves its directory"));
        }
        Ok((directory, place))
    }

    /// Makes all files durable, commits and publishes. New partitions are registered, and overwritten ones get the
    /// table's present columns and format. Every [`StagedFile`] must be finished.
    pub async fn commit(self) -> Result<Vec<Notice>> {
        let mut edit = self.edit();
        edit.only_adds = self.0.targets.iter().all(Target::has_unique_names);
        let is_compaction = self.progress()?.work.iter().any(|work| work.compacted.is_some());
        let notices = self.commit_with(edit).await?;
        if is_compaction {
            self.0.warehouse.clear_leftovers().await;
        }
        Ok(notices)
    }

    /// Deletes what was staged and frees the locks. What a store fails to delete is left to the next write.
    pub async fn abort(self) {
        self.0.transaction.abort().await;
    }

    pub(super) fn edit(&self) -> Edit<'_> {
        Edit::new(&self.0.warehouse, &self.0.transaction)
    }

    pub(super) async fn commit_with(&self, mut edit: Edit<'_>) -> Result<Vec<Notice>> {
        let commit = async {
            self.mark_hiding_bases(&self.0.targets).await?;
            let progress = std::mem::replace(&mut *self.progress()?, Progress { closed: true, ..Progress::default() });
            if progress.unfinished > 0 {
                return Err(Error::InvalidWrite("a staged file is not finished"));
            }
            let mut numbered = HashSet::new();
            for (target, work) in self.0.targets.iter().zip(progress.work) {
                let table = target.table.as_ref().filter(|table| target.counts_its_ids() && numbered.insert(table.id));
                let altered = table.map(|table| with_write_ids(table, &self.0.targets)).transpose()?;
                target.plan(&self.0.warehouse, &mut edit, work, altered).await?;
            }
            edit.require_free(&progress.chosen).await?;
            progress.files.into_iter().for_each(|(staged, place)| edit.bring_unsynced(staged, place));
            edit.commit().await
        };
        let outcome = commit.await;
        self.0.transaction.abort().await;
        outcome
    }

    /// Counts a partition as written, and gives its directory.
    pub(super) fn claim_slot(&self, destination: usize, values: &[String]) -> Result<Location> {
        let target = self.target(destination)?;
        if let Some(slot) = self.progress()?.work[destination].slots.get(values) {
            return Ok(slot.directory.clone());
        }
        let slot: Slot = target.slot(&self.0.warehouse, values)?;
        let (values, directory) = (slot.partition.as_ref().map(|p| p.values.clone()), slot.directory.clone());
        self.progress()?.work[destination].slots.insert(values.unwrap_or_default(), slot);
        Ok(directory)
    }

    /// Starts a file that is bound for a place in a slot's directory.
    pub(super) async fn stage(&self, destination: usize, directory: &Location, place: Location) -> Result<StagedFile> {
        let (staged, writer) = self.0.transaction.create_file(self.staging_root(directory)).await?;
        let full_size = self.storage().adapter(&staged)?.full_file_size();
        let mut progress = self.progress()?;
        if self.target(destination)?.mode == WriteMode::Rewrite {
            progress.work[destination].swap.added.0.insert(place.clone());
        }
        progress.unfinished += 1;
        progress.files.push((staged, place));
        Ok(StagedFile::new(writer, full_size, Owner::Write(self.clone(), progress.files.len() - 1)))
    }

    pub(super) fn note_finished(&self) -> Result<()> {
        self.progress()?.unfinished -= 1;
        Ok(())
    }

    /// Counts a finished file as the one at a position, if both were staged in one directory. Tells whether they were.
    pub(super) fn substitute_file(&self, position: usize, finished: &Location) -> Result<bool> {
        let mut progress = self.progress()?;
        let is_beside = progress.files[position].0.parent() == finished.parent();
        if is_beside {
            progress.files[position].0 = finished.clone();
            progress.unfinished -= 1;
        }
        Ok(is_beside)
    }

    /// Where the files for a slot's directory are staged.
    pub(super) async fn staging(&self, directory: &Location) -> Result<Location> {
        self.0.transaction.staging(self.staging_root(directory)).await
    }

    /// Anything further in could be inside a directory that this same write moves to the trash.
    fn staging_root<'a>(&'a self, directory: &'a Location) -> &'a Location {
        self.0.roots.around(directory).last().unwrap_or(directory)
    }

    pub(super) fn warehouse(&self) -> &Warehouse {
        &self.0.warehouse
    }

    pub(super) fn storage(&self) -> &Storage {
        self.0.warehouse.storage()
    }

    pub(super) fn target(&self, destination: usize) -> Result<&Target> {
        self.0.targets.get(destination).ok_or(Error::InvalidWrite("it has no such destination"))
    }

    pub(super) fn progress(&self) -> Result<MutexGuard<'_, Progress>> {
        let progress = self.0.progress.lock().unwrap_or_else(PoisonError::into_inner);
        Some(progress).filter(|progress| !progress.closed).ok_or(Error::InvalidWrite("it is already committed"))
    }
}

pub(super) fn check_extension(extension: &str) -> Result<()> {
    if extension.contains('/') { Err(Error::InvalidWrite("an extension cannot hold a slash")) } else { Ok(()) }
}
