use std::sync::Arc;

use skep_catalog::{Change, IfExists, LockMode, PartitionFilter, StorageDescriptor, Table, TableKind, TrashCause};
use skep_types::TableName;

use crate::acid::Transactional;
use crate::archive::refuse_if_archived;
use crate::commit::{Edit, Locks, Removal};
use crate::places::{LocationSet, TablePlace};
use crate::{Disposal, Error, Notice, Result, Warehouse};

/// The table property that, if `true`, keeps statements from adding, replacing or moving the table's files.
pub const READ_ONLY: &str = "skep.read.only";

pub(crate) fn refuse_if_read_only(table: &Table) -> Result<()> {
    if table.has_flag(READ_ONLY) { Err(Error::ReadOnlyTable(table.name.clone())) } else { Ok(()) }
}

impl Warehouse {
    /// Creates a table and its directory, or a view. An empty location stands for the default place. Files that are
    /// already there become the table's rows.
    pub async fn create_table(&self, table: Table) -> Result<Vec<Notice>> {
        let (transaction, (table, place)) = self
            .lock(&format!("CREATE TABLE {}", table.name), |locks| {
                let table = self.define(locks, &table)?;
                let place =
                    (table.kind != TableKind::View).then(|| TablePlace::of(self.storage(), &table)).transpose()?;
                place.iter().for_each(|place| locks.location(&place.real, LockMode::Shared));
                Ok((table, place))
            })
            .await?;
        let mut edit = Edit::new(self, &transaction);
        self.plan_create(&mut edit, &table).await?;
        if let Some(place) = place {
            edit.create_directory(&place.real).await?;
            self.refuse_foreign_writes(&table, vec![&table.location]).await?;
        }
        edit.commit().await
    }

    pub(crate) async fn plan_create(&self, edit: &mut Edit<'_>, table: &Table) -> Result<()> {
        if table.temporary {
            self.temporary.reserve_directory(&self.core).await?;
        }
        edit.change(table, Change::CreateTable(table.clone()));
        Ok(())
    }

    /// Changes a table's or view's definition, except for its name, and moves no data.
    ///
    /// `alter` runs once, while no one else can alter or write to the table. Setting the property `EXTERNAL` switches
    /// the kind. With `cascade`, every partition gets the table's columns.
    pub async fn alter_table<E: From<Error>>(
        &self,
        name: &TableName,
        cascade: bool,
        alter: impl FnOnce(&mut Table) -> Result<(), E> + Send,
    ) -> Result<Vec<Notice>, E> {
        let operation = format!("ALTER TABLE {name}");
        let look = |locks: &mut Locks<'_>| self.table(name).inspect(|table| locks.table(table, LockMode::Exclusive));
        let (transaction, old) = self.lock(&operation, look).await?;
        let mut table = old.clone();
        alter(&mut table)?;
        let table = self.redefine(&old, table)?;
        if table.has_flag("transactional") && !old.has_flag("transactional") {
            let partitions = self.partitions(&old, &PartitionFilter::All)?;
            partitions.iter().try_for_each(|partition| refuse_if_archived("make transactional", &old, partition))?;
        }
        let mut partitions = if cascade { self.partitions(&table, &PartitionFilter::All)? } else { Vec::new() };
        partitions.retain(|partition| partition.storage.columns != table.storage.columns);
        for run in partitions.chunk_by_mut(|a, b| a.storage == b.storage) {
            let columns = table.storage.columns.clone();
            let storage = Arc::new(StorageDescriptor { columns, ..StorageDescriptor::clone(&run[0].storage) });
            run.iter_mut().for_each(|partition| partition.storage = Arc::clone(&storage));
        }
        let mut edit = Edit::new(self, &transaction);
        self.plan_conversion(&mut edit, &old, &table).await?;
        let second;
        if edit.brings_anything() && self.catalog_of(&old)?.is_shared() {
            // A Metastore looks at the names of the files first.
            // Renaming them changes no row, so it can go ahead alone.
            edit.commit().await?;
            second = self.lock(&operation, look).await?.0;
            edit = Edit::new(self, &second);
            self.plan_conversion(&mut edit, &old, &table).await?;
        }
        edit.change(&old, Change::AlterTable(table));
        edit.put_partitions(&old, partitions, IfExists::Replace);
        Ok(edit.commit().await?)
    }

    /// Drops a table or view. The directories of a managed table and of all its partitions go with it. An external
    /// table's stay, unless it has the property `external.table.purge`.
    pub async fn drop_table(&self, name: &TableName, disposal: Disposal) -> Result<Vec<Notice>> {
        let (transaction, (directories, table)) = self
            .lock(&format!("DROP TABLE {name}"), |locks| {
                let table = self.table(name)?;
                locks.table(&table, LockMode::Exclusive);
                Ok((self.lock_owned_directories(locks, &table)?, table))
            })
            .await?;
        let mut edit = Edit::new(self, &transaction);
        let has_leftovers = disposal == Disposal::Purge && Transactional::of(&table).is_some();
        self.plan_drop(&mut edit, table, directories, disposal).await?;
        let notices = edit.commit().await?;
        if has_leftovers && let Err(error) = self.purge_leftovers(name).await {
            tracing::warn!(%error, "what compactions left stays in the trash until it expires");
        }
        Ok(notices)
    }

    pub(super) fn lock_owned_directories(&self, locks: &mut Locks<'_>, table: &Table) -> Result<LocationSet> {
        if !table.owns_data() {
            return Ok(LocationSet::default());
        }
        refuse_if_read_only(table)?;
        let place = TablePlace::of(self.storage(), table)?;
        let displaced = self.catalog_of(table)?.displaced_partitions(table.id)?;
        let mut directories = place.partitions(self.storage(), &displaced)?;
        directories.0.extend(self.archives_of(table, &displaced)?.into_keys());
        directories.0.insert(place.real);
        locks.locations(&directories, LockMode::Exclusive);
        Ok(directories)
    }

    pub(super) async fn plan_drop(
        &self,
        edit: &mut Edit<'_>,
        table: Table,
        directories: LocationSet,
        disposal: Disposal,
    ) -> Result<()> {
        edit.change(&table, Change::DropTable(table.id));
        let partitions = self.partitions(&table, &PartitionFilter::All)?;
        edit.remove(Removal { cause: TrashCause::DropTable, disposal, table: Some(table), partitions, directories })
            .await
    }

    /// Empties a table, or those of its partitions whose values are given. Directories and partitions stay.
    pub async fn truncate(&self, name: &TableName, partitions: Option<&[Vec<String>]>) -> Result<Vec<Notice>> {
        let (transaction, removal) = self
            .lock(&format!("TRUNCATE TABLE {name}"), |locks| {
                let table = self.stored_table(name)?;
                if !table.owns_data() {
                    return Err(Error::NotManaged { action: "truncate", table: name.clone() });
                }
                refuse_if_read_only(&table)?;
                let partitions = match partitions {
                    Some(values) => self.existing_partitions(&table, values)?,
                    None => self.partitions(&table, &PartitionFilter::All)?,
                };
                partitions.iter().try_for_each(|partition| refuse_if_archived("truncate", &table, partition))?;
                let place = TablePlace::of(self.storage(), &table)?;
                let mut directories = place.partitions(self.storage(), &partitions)?;
                lock_table_and(locks, &table, &place, &directories, LockMode::Exclusive);
                if !table.is_partitioned() {
                    directories.0.insert(place.real);
                }
                let (cause, disposal) = (TrashCause::Truncate, Disposal::Trash);
                Ok(Removal { cause, disposal, table: Some(table), partitions, directories })
            })
            .await?;
        let mut edit = Edit::new(self, &transaction);
        removal.table.iter().for_each(|table| edit.files_changed(table, &removal.partitions));
        edit.remove(removal).await?;
        edit.commit().await
    }
}

/// Locks a table's name, its directory, and those of these directories that lie outside it.
pub(crate) fn lock_table_and(
    locks: &mut Locks<'_>,
    table: &Table,
    place: &TablePlace,
    directories: &LocationSet,
    mode: LockMode,
) {
    locks.table(table, LockMode::Exclusive);
    let outside = directories.0.iter().filter(|directory| !place.real.contains(directory));
    outside.chain([&place.real]).for_each(|directory| locks.location(directory, mode));
}
