//! `IMPORT`.

use std::collections::HashMap;

use skep_catalog::{IfExists, LockMode, Partition, Table};
use skep_storage::Location;

use super::paths::require_apart;
use crate::commit::{Edit, Locks};
use crate::lifecycle::{NewPartition, lock_table_and};
use crate::places::{LocationSet, TablePlace};
use crate::{Archived, Error, Notice, Origin, Result, Warehouse};

/// A request to register a table or partitions together with copies of their files.
#[derive(Debug, Clone, PartialEq)]
pub struct Import {
    /// The table.
    pub table: Table,
    /// Whether to create it. If not, the table of its name must have its id.
    pub create: bool,
    /// New partitions, which keep their own columns and format. An empty location stands for the default place.
    pub partitions: Vec<Partition>,
    /// For each file: its partition's values or none, its path below that directory, and the file to copy.
    pub files: Vec<(Vec<String>, String, Location)>,
}

/// The directory of the table, under no values, and of each partition.
type Directories = HashMap<Vec<String>, Location>;

impl Warehouse {
    /// Imports in one commit. A directory that gets files must hold no data, and neither may an unpartitioned table
    /// that exists. What gets no files is only registered.
    pub async fn import(&self, import: Import) -> Result<Vec<Notice>> {
        let operation = format!("IMPORT TABLE {}", import.table.name);
        let (transaction, (table, partitions, directories)) =
            self.lock(&operation, |locks| self.survey_import(locks, &import)).await?;
        let (mut files, mut must_be_empty) = (Vec::new(), LocationSet::default());
        for (values, path, source) in import.files {
            let directory =
                directories.get(&values).ok_or(Error::InvalidWrite("a file belongs to no new partition"))?;
            let place = directory.join(&path);
            if place.relative_to(directory).is_none_or(str::is_empty) {
                return Err(Error::InvalidWrite("a file's path leaves its directory"));
            }
            must_be_empty.0.insert(directory.clone());
            files.push((place, Origin::File(source)));
        }
        require_apart(files.iter().map(|(place, _)| place))?;
        if !import.create && !table.is_partitioned() {
            must_be_empty.0.extend(directories.values().cloned());
        }
        let mut edit = Edit::new(self, &transaction);
        if import.create {
            self.plan_create(&mut edit, &table).await?;
        }
        for directory in directories.values() {
            edit.create_directory(directory).await?;
        }
        for directory in &must_be_empty.0 {
            self.require_no_data(directory).await?;
        }
        files.iter().try_for_each(|(place, _)| edit.refuse_if_protected(place))?;
        self.stage_files(&mut edit, files).await?;
        edit.files_changed(&table, &partitions);
        edit.put_partitions(&table, partitions, IfExists::Fail);
        edit.commit().await
    }

    fn survey_import(&self, locks: &mut Locks<'_>, import: &Import) -> Result<(Table, Vec<Partition>, Directories)> {
        let table =
            if import.create { self.define(locks, &import.table)? } else { self.stored_table(&import.table.name)? };
        if !import.create {
            crate::lifecycle::refuse_if_read_only(&table)?;
        }
        if table.id != import.table.id {
            return Err(skep_catalog::Error::TableChanged(import.table.id).into());
        }
        let wanted = import.partitions.iter().map(|partition| {
            let location = Some(&partition.location).filter(|text| !text.is_empty()).map(|text| Location::parse(text));
            Ok(NewPartition { values: partition.values.clone(), location: location.transpose()? })
        });
        let mut partitions = self.new_partitions(&table, &wanted.collect::<Result<Vec<_>>>()?, false)?;
        let place = TablePlace::of(self.storage(), &table)?;
        let mut directories = Directories::from([(Vec::new(), place.real.clone())]);
        for (new, given) in partitions.iter_mut().zip(&import.partitions) {
            (new.storage, new.properties) = (given.storage.clone(), given.properties.clone());
            Archived::clear(&mut new.properties);
            directories.insert(given.values.clone(), place.partition(self.storage(), new)?);
        }
        lock_table_and(locks, &table, &place, &directories.values().cloned().collect(), LockMode::Exclusive);
        Ok((table, partitions, directories))
    }

    pub(super) async fn require_no_data(&self, directory: &Location) -> Result<()> {
        let files = self.storage().adapter(directory)?.list_data_files(std::slice::from_ref(directory)).await?;
        if files.iter().all(Vec::is_empty) { Ok(()) } else { Err(Error::Occupied(directory.clone())) }
    }
}
