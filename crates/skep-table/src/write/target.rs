//! What a write's destinations are in the catalog and on the store.

use std::collections::BTreeMap;
use std::sync::Arc;

use skep_catalog::{Change, IfExists, LockMode, NameLock, Partition, RowChange, Table, TableKind, TrashCause};
use skep_storage::Location;
use skep_types::TableName;

use super::transactional::require_latest;
use crate::acid::{Transactional, WriteDirectory};
use crate::archive::refuse_if_archived;
use crate::commit::{Edit, Locks, Removal, Swap, each};
use crate::lifecycle::{checked_values, refuse_if_read_only};
use crate::places::{LocationSet, TablePlace};
use crate::{Disposal, Error, PartitionSource, Result, Warehouse};

/// Whether new rows join the old ones or replace them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    /// `INTO`.
    Append,
    /// `OVERWRITE`.
    Overwrite,
    /// Old files stay unless they are given to [`Write::remove`](crate::Write::remove). Nobody else writes to the table
    /// or alters it meanwhile.
    Rewrite,
}

/// Where a [`Write`](crate::Write) puts rows.
#[derive(Debug, Clone)]
pub enum Destination {
    /// A table that exists. An overwrite replaces an unpartitioned table or a fully named partition even if it gets no
    /// file, and otherwise exactly the partitions that get files.
    Table {
        /// The table.
        name: TableName,
        /// Whether old rows stay.
        mode: WriteMode,
        /// The values of the leading partition keys, which all rows share.
        static_values: Vec<String>,
        /// What places the partitions, if they are not registered in the catalog.
        source: Option<Arc<dyn PartitionSource>>,
    },
    /// A table that the commit creates. Files at its default place go to the trash. Any other location must be empty.
    NewTable(Box<Table>),
    /// A directory, whose visible contents are replaced.
    Directory(Location),
}

impl Destination {
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Table { name, .. } => format!("INSERT into {name}"),
            Self::NewTable(table) => format!("CREATE TABLE {}", table.name),
            Self::Directory(location) => format!("INSERT into {location}"),
        }
    }
}

/// A destination as it is under its locks.
#[derive(Debug)]
pub(super) struct Target {
    pub(super) table: Option<Table>,
    pub(super) is_new: bool,
    pub(super) mode: WriteMode,
    static_values: Vec<String>,
    source: Arc<dyn PartitionSource>,
    pub(super) registers: bool,
    place: TablePlace,
    /// The locked directories.
    pub(super) roots: LocationSet,
    /// Where the rows go in each partition, if the table is transactional.
    pub(super) directory: Option<WriteDirectory>,
    /// Whether the id in that directory's name is a Metastore's.
    pub(super) has_given_id: bool,
}

/// A directory that gets files.
#[derive(Debug, Clone)]
pub(super) struct Slot {
    /// The partition as it is before the write, or a new one.
    pub(super) partition: Option<Partition>,
    pub(super) directory: Location,
}

/// What a write has collected for one target.
#[derive(Debug, Clone, Default)]
pub(super) struct Work {
    /// By partition values.
    pub(super) slots: BTreeMap<Vec<String>, Slot>,
    /// Filled only for a rewrite.
    pub(super) swap: Swap,
    pub(super) changes: Vec<Change>,
    /// Where the next files go, if the rewrite is a compaction.
    pub(super) compacted: Option<WriteDirectory>,
}

impl Target {
    pub(super) fn lock(warehouse: &Warehouse, locks: &mut Locks<'_>, destination: &Destination) -> Result<Self> {
        let storage = warehouse.storage();
        let whole = |table, place: TablePlace| Self {
            table,
            is_new: matches!(destination, Destination::NewTable(_)),
            mode: WriteMode::Overwrite,
            static_values: Vec::new(),
            source: warehouse.registered_partitions(),
            registers: true,
            roots: [place.real.clone()].into_iter().collect(),
            place,
            directory: None,
            has_given_id: false,
        };
        let target = match destination {
            Destination::Directory(location) => {
                whole(None, TablePlace { declared: location.clone(), real: storage.canonical(location)? })
            }
            Destination::NewTable(table) if table.kind == TableKind::View => {
                return Err(Error::IsView(table.name.clone()));
            }
            Destination::NewTable(table) => {
                let table = warehouse.define(locks, table)?;
                locks.table_as(&table, LockMode::Exclusive, name_lock(&table, WriteMode::Append, &[]));
                let place = TablePlace::of(storage, &table)?;
                whole(Some(table), place)
            }
            Destination::Table { name, mode, static_values, source } => {
                let table = warehouse.stored_table(name)?;
                refuse_if_read_only(&table)?;
                let is_alone = *mode == WriteMode::Rewrite || Transactional::of(&table).is_some();
                let held = if is_alone { LockMode::Exclusive } else { LockMode::Shared };
                locks.table_as(&table, held, name_lock(&table, *mode, static_values));
                let place = TablePlace::of(storage, &table)?;
                let mut target = Self { mode: *mode, registers: source.is_none(), ..whole(None, place) };
                target.source = source.clone().unwrap_or(target.source);
                target.narrow(warehouse, &table, static_values)?;
                Self { table: Some(table), ..target }
            }
        };
        locks.locations(&target.roots, if target.has_unique_names() { LockMode::Shared } else { LockMode::Exclusive });
        Ok(target)
    }

    /// Limits the target to the partitions whose leading keys have these values.
    fn narrow(&mut self, warehouse: &Warehouse, table: &Table, static_values: &[String]) -> Result<()> {
        let mut padded = static_values.to_vec();
        padded.resize(static_values.len().max(table.partition_keys.len()), String::new());
        self.static_values = checked_values(table, &padded)?;
        self.static_values.truncate(static_values.len());
        if table.is_partitioned() {
            self.roots.0.clear();
            for directory in self.source.directories(table, &self.static_values)? {
                self.roots.0.extend(self.place.below(&directory));
                for root in warehouse.storage().mounts_inside(&directory).chain([&directory]) {
                    self.roots.0.insert(warehouse.storage().canonical(root)?);
                }
            }
        }
        Ok(())
    }

    /// Refuses what the commit would refuse, before any row is computed.
    pub(super) async fn check(&self, warehouse: &Warehouse, edit: &mut Edit<'_>) -> Result<()> {
        let directory = &self.place.real;
        if self.mode == WriteMode::Overwrite && (self.is_new || !self.is_partitioned()) {
            edit.refuse_if_protected(directory)?;
            edit.create_directory(directory).await?;
        }
        if let Some(table) = self.table.as_ref().filter(|_| self.is_new) {
            if table.temporary {
                warehouse.temporary.reserve_directory(&warehouse.core).await?;
            }
            if self.place.declared != warehouse.default_location(table)? {
                warehouse.require_no_data(directory).await?;
            }
        }
        Ok(())
    }

    /// Whether it only adds files whose names nothing else has. Those of buckets and of deltas repeat.
    pub(super) fn has_unique_names(&self) -> bool {
        self.mode == WriteMode::Append && !self.is_bucketed() && !self.takes_write_id()
    }

    pub(super) fn takes_write_id(&self) -> bool {
        self.mode != WriteMode::Rewrite && self.table.as_ref().and_then(Transactional::of).is_some()
    }

    /// Whether its table's properties have to record the write id.
    pub(super) fn counts_its_ids(&self) -> bool {
        self.directory.is_some() && !self.has_given_id
    }

    /// The base that only hides the old rows, which Hive's cleaner deletes. Hive's queries may be reading them, and
    /// the Metastore's transaction may yet abort.
    pub(super) fn hiding_base(&self) -> Option<WriteDirectory> {
        self.directory.filter(|directory| self.has_given_id && matches!(directory, WriteDirectory::Base(_)))
    }

    pub(super) fn is_bucketed(&self) -> bool {
        self.table.as_ref().is_some_and(|table| table.storage.buckets.is_some())
    }

    fn is_partitioned(&self) -> bool {
        self.table.as_ref().is_some_and(Table::is_partitioned)
    }

    /// The values of the one slot that the write has even with no rows, if its keys are all static.
    pub(super) fn fixed_values(&self) -> Option<&[String]> {
        let keys = self.table.as_ref().map_or(0, |table| table.partition_keys.len());
        (self.static_values.len() == keys).then_some(&self.static_values)
    }

    /// The locked directory in which new partitions are likely to be placed.
    pub(super) fn likely_root(&self) -> &Location {
        let mut roots = self.roots.0.iter();
        roots.clone().find(|root| self.place.real.contains(root)).or_else(|| roots.next()).unwrap_or(&self.place.real)
    }

    pub(super) fn slot(&self, warehouse: &Warehouse, values: &[String]) -> Result<Slot> {
        let Some(table) = self.table.as_ref().filter(|table| table.is_partitioned() || !values.is_empty()) else {
            return Ok(Slot { partition: None, directory: self.place.real.clone() });
        };
        let values = checked_values(table, values)?;
        let partition = self.source.place(table, &values)?;
        refuse_if_archived("write to", table, &partition)?;
        let directory = self.place.partition(warehouse.storage(), &partition)?;
        if !values.starts_with(&self.static_values) || !self.roots.covers(&directory) {
            return Err(Error::InvalidWrite("a partition lies outside what the write has locked"));
        }
        Ok(Slot { partition: Some(partition), directory })
    }

    /// Plans all but the moves of the new files. `altered` is what the write makes of the table's definition.
    pub(super) async fn plan(
        &self,
        warehouse: &Warehouse,
        edit: &mut Edit<'_>,
        work: Work,
        altered: Option<Table>,
    ) -> Result<()> {
        let Work { slots, mut swap, mut changes, compacted } = work;
        swap.is_compaction = compacted.is_some();
        let mut directories: LocationSet = slots.values().map(|slot| slot.directory.clone()).collect();
        let mut partitions: Vec<_> =
            slots.into_values().filter_map(|s| s.partition).filter(|_| self.registers).collect();
        if let Some(table) = self.table.as_ref().filter(|table| table.kind == TableKind::Managed && !self.is_new) {
            warehouse.refuse_new_among_archived(table, &partitions).await?;
        }
        if let Some(table) = self.table.as_ref().filter(|_| self.is_new) {
            warehouse.plan_create(edit, altered.as_ref().unwrap_or(table)).await?;
            directories = self.roots.clone();
        } else {
            changes.extend(altered.map(Change::AlterTable));
        }
        if self.is_new || self.fixed_values().is_some() {
            for directory in &directories.0 {
                edit.create_directory(directory).await?;
            }
        }
        let own_delta = self.directory.filter(|_| self.mode == WriteMode::Append && !self.has_given_id);
        if let Some((table, name)) = self.table.as_ref().zip(own_delta) {
            each(directories.0.iter().map(|place| require_latest(warehouse, table, name.writes().1, place)).collect())
                .await?;
        }
        if self.mode != WriteMode::Append && self.hiding_base().is_none() {
            let table = self.table.clone().filter(|_| !self.is_new);
            let old = if self.is_new { Vec::new() } else { partitions.clone() };
            let (cause, disposal) = (TrashCause::Overwrite, Disposal::Trash);
            let removal = Removal { cause, disposal, table, partitions: old, directories };
            if self.mode == WriteMode::Rewrite { edit.swap(removal, swap).await? } else { edit.remove(removal).await? }
        }
        if let Some(table) = &self.table {
            let mut if_exists = IfExists::Keep;
            if self.mode == WriteMode::Overwrite {
                if_exists = IfExists::Replace;
                partitions.iter_mut().for_each(|partition| partition.storage = Arc::clone(&table.storage));
            }
            edit.files_changed(table, &partitions);
            edit.put_partitions(table, partitions, if_exists);
            changes.into_iter().for_each(|change| edit.change(table, change));
        }
        Ok(())
    }
}

/// The lock that Hive would take for such a write.
fn name_lock(table: &Table, mode: WriteMode, static_values: &[String]) -> NameLock {
    let (name, is_partitioned) = (table.name.clone(), table.is_partitioned());
    match (mode, Transactional::of(table)) {
        (WriteMode::Append, None) => NameLock::Append(name),
        (WriteMode::Append | WriteMode::Overwrite, Some(_)) => {
            let change = if mode == WriteMode::Append { RowChange::Insert } else { RowChange::Overwrite };
            NameLock::Transaction { table: name, is_partitioned, change }
        }
        _ => {
            let is_one = is_partitioned && static_values.len() == table.partition_keys.len();
            NameLock::Exclusive(name, is_one.then(|| table.partition_name(static_values)))
        }
    }
}
