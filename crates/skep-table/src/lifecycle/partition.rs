use std::collections::HashSet;

use skep_catalog::{IfExists, LockMode, Partition, Table, TrashCause};
use skep_storage::Location;
use skep_types::{DEFAULT_PARTITION, TableName};

use super::table::{lock_table_and, refuse_if_read_only};
use crate::archive::refuse_if_archived;
use crate::commit::{Edit, Removal};
use crate::places::{LocationSet, TablePlace, declare};
use crate::{Disposal, Error, Notice, Result, Warehouse};

/// A partition for [`Warehouse::add_partitions`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewPartition {
    /// One value for each key.
    pub values: Vec<String>,
    /// Its directory, if that is not the default place.
    pub location: Option<Location>,
}

impl Warehouse {
    /// Registers partitions, with the table's columns and format, and creates their directories. One that exists fails
    /// them all, unless `if_not_exists` has it skipped.
    pub async fn add_partitions(
        &self,
        name: &TableName,
        partitions: Vec<NewPartition>,
        if_not_exists: bool,
    ) -> Result<Vec<Notice>> {
        let (transaction, (table, added, directories)) = self
            .lock(&format!("ALTER TABLE {name} ADD PARTITION"), |locks| {
                let table = self.stored_table(name)?;
                let added = self.new_partitions(&table, &partitions, if_not_exists)?;
                let place = TablePlace::of(self.storage(), &table)?;
                let directories = place.partitions(self.storage(), &added)?;
                lock_table_and(locks, &table, &place, &directories, LockMode::Shared);
                Ok((table, added, directories))
            })
            .await?;
        self.refuse_foreign_writes(&table, locations_of(&added)).await?;
        let mut edit = Edit::new(self, &transaction);
        for directory in &directories.0 {
            edit.create_directory(directory).await?;
        }
        edit.put_partitions(&table, added, IfExists::Fail);
        edit.commit().await
    }

    /// Brings the catalog in line with the directories in one commit, and touches no file.
    ///
    /// It forgets each partition in `forget` whose directory is missing, and then registers each in `add` that the
    /// table lacks.
    pub async fn repair_partitions(
        &self,
        name: &TableName,
        add: Vec<NewPartition>,
        forget: &[Vec<String>],
    ) -> Result<Vec<Notice>> {
        let (transaction, (table, candidates)) = self
            .lock(&format!("MSCK REPAIR TABLE {name}"), |locks| {
                let table = self.stored_table(name)?;
                let (place, found) = (TablePlace::of(self.storage(), &table)?, self.found_partitions(&table, forget)?);
                lock_table_and(locks, &table, &place, &place.partitions(self.storage(), &found)?, LockMode::Shared);
                Ok((table, found))
            })
            .await?;
        let mut missing = Vec::new();
        for partition in candidates {
            if !self.is_on_store(&partition).await? {
                missing.push(partition);
            }
        }
        let added = add.iter().map(|wanted| self.new_partition(&table, wanted)).collect::<Result<Vec<_>>>()?;
        self.refuse_foreign_writes(&table, locations_of(&added)).await?;
        let mut edit = Edit::new(self, &transaction);
        edit.drop_partitions(&table, &missing);
        edit.put_partitions(&table, added, IfExists::Keep);
        edit.commit().await
    }

    pub(crate) fn new_partitions(
        &self,
        table: &Table,
        wanted: &[NewPartition],
        if_not_exists: bool,
    ) -> Result<Vec<Partition>> {
        let (mut added, mut seen) = (Vec::new(), HashSet::new());
        for wanted in wanted {
            let partition = self.new_partition(table, wanted)?;
            if seen.insert(partition.values.clone()) && self.partition(table, &partition.values)?.is_none() {
                added.push(partition);
            } else if !if_not_exists {
                return Err(partition_exists(table, &partition.values));
            }
        }
        Ok(added)
    }

    fn new_partition(&self, table: &Table, wanted: &NewPartition) -> Result<Partition> {
        let mut partition = table.new_partition(checked_values(table, &wanted.values)?);
        if let Some(location) = wanted.location.as_ref().filter(|location| location.as_str() != partition.location) {
            partition.location = location.to_string();
            partition.real_location = declare(self.storage(), &mut partition.location)?;
        }
        Ok(partition)
    }

    /// Those of these partitions that exist, each once.
    pub(super) fn found_partitions(&self, table: &Table, partitions: &[Vec<String>]) -> Result<Vec<Partition>> {
        let mut seen = HashSet::new();
        let distinct = partitions.iter().filter(|values| seen.insert(*values));
        distinct.filter_map(|values| self.partition(table, values).transpose()).collect()
    }

    /// Drops those of these partitions that exist. Their data goes or stays as in [`Warehouse::drop_table`].
    pub async fn drop_partitions(
        &self,
        name: &TableName,
        partitions: &[Vec<String>],
        disposal: Disposal,
    ) -> Result<Vec<Notice>> {
        let (transaction, (table, place, partitions, directories)) = self
            .lock(&format!("ALTER TABLE {name} DROP PARTITION"), |locks| {
                let table = self.stored_table(name)?;
                let found = self.found_partitions(&table, partitions)?;
                let place = TablePlace::of(self.storage(), &table)?;
                let (mut directories, archives) =
                    (LocationSet::default(), self.dropped_archives(&table, &found, disposal)?);
                if table.owns_data() {
                    refuse_if_read_only(&table)?;
                    directories = place.partitions(self.storage(), &found)?;
                    directories.0.extend(archives.0);
                }
                lock_table_and(locks, &table, &place, &directories, LockMode::Exclusive);
                Ok((table, place, found, directories))
            })
            .await?;
        if partitions.is_empty() {
            return Ok(Vec::new());
        }
        let mut edit = Edit::new(self, &transaction);
        edit.drop_partitions(&table, &partitions);
        directories.0.iter().for_each(|directory| prune_above(&mut edit, directory, &place));
        let cause = TrashCause::DropPartition;
        edit.remove(Removal { cause, disposal, table: Some(table), partitions, directories }).await?;
        edit.commit().await
    }

    /// Changes partitions in one commit, except for their values, and moves no data.
    pub async fn alter_partitions<E: From<Error>>(
        &self,
        name: &TableName,
        values: &[Vec<String>],
        mut alter: impl FnMut(&mut Partition) -> Result<(), E> + Send,
    ) -> Result<Vec<Notice>, E> {
        let (transaction, (mut partitions, table)) = self
            .lock(&format!("ALTER TABLE {name} PARTITION"), |locks| {
                let table = self.stored_table(name)?;
                locks.table(&table, LockMode::Exclusive);
                Ok((self.existing_partitions(&table, values)?, table))
            })
            .await?;
        for partition in &mut partitions {
            let old = partition.clone();
            alter(partition)?;
            (partition.values, partition.real_location) = (old.values, old.real_location);
            if partition.location != old.location {
                refuse_if_archived("move", &table, partition)?;
                partition.real_location = declare(self.storage(), &mut partition.location)?;
                self.refuse_foreign_writes(&table, vec![&partition.location]).await?;
            }
        }
        let mut edit = Edit::new(self, &transaction);
        edit.put_partitions(&table, partitions, IfExists::Replace);
        Ok(edit.commit().await?)
    }

    pub(super) fn existing_partitions(&self, table: &Table, values: &[Vec<String>]) -> Result<Vec<Partition>> {
        values.iter().map(|values| self.existing_partition(table, values)).collect()
    }

    pub(super) fn existing_partition(&self, table: &Table, values: &[String]) -> Result<Partition> {
        let missing = || skep_catalog::Error::NoSuchPartition(table.name.clone(), table.partition_name(values));
        Ok(self.partition(table, values)?.ok_or_else(missing)?)
    }
}

fn locations_of(partitions: &[Partition]) -> Vec<&str> {
    partitions.iter().map(|partition| partition.location.as_str()).collect()
}

/// One value for each key, with empty text turned into the default partition, whose directory it would get.
pub(crate) fn checked_values(table: &Table, values: &[String]) -> Result<Vec<String>> {
    let keys = table.partition_keys.len();
    if values.len() != keys {
        return Err(
            skep_catalog::Error::WrongValueCount { table: table.name.clone(), keys, values: values.len() }.into()
        );
    }
    Ok(values.iter().map(|value| if value.is_empty() { DEFAULT_PARTITION } else { value }.into()).collect())
}

pub(super) fn partition_exists(table: &Table, values: &[String]) -> Error {
    skep_catalog::Error::PartitionExists(table.name.clone(), table.partition_name(values)).into()
}

/// Removes the directories between a partition's and its table's if they end up empty.
pub(super) fn prune_above(edit: &mut Edit<'_>, directory: &Location, table: &TablePlace) {
    let between = directory.ancestors().skip(1).take_while(|above| table.real.contains(above) && *above != table.real);
    between.for_each(|above| edit.prune(above));
}
