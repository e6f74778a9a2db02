//! The statements that move directories.

use skep_catalog::{Change, IfExists, LockMode, Partition, PartitionFilter, Table, TableKind};
use skep_storage::Location;
use skep_types::TableName;

use super::partition::{checked_values, partition_exists, prune_above};
use super::table::{lock_table_and, refuse_if_read_only};
use crate::acid::Transactional;
use crate::archive::refuse_if_archived;
use crate::commit::Edit;
use crate::places::{LocationSet, TablePlace, canonical_entry, declare};
use crate::{Archived, Error, Notice, Result, Warehouse};

impl Warehouse {
    /// Renames a table or view, also into another database. A managed table at its default place moves to the default
    /// place of the new name, with the partitions that lie inside it.
    pub async fn rename_table(&self, from: &TableName, to: &TableName) -> Result<Vec<Notice>> {
        let (transaction, (table, places)) = self
            .lock(&format!("ALTER TABLE {from} RENAME"), |locks| {
                let old = self.table(from)?;
                let mut new = Table { name: to.clone(), ..old.clone() };
                locks.table(&old, LockMode::Exclusive);
                self.claim_name(locks, &new)?;
                let Some(source) = self.place_if_default(&old)? else { return Ok((new, None)) };
                new.location = self.default_location(&new)?.into();
                new.real_location = declare(self.storage(), &mut new.location)?;
                let target = TablePlace::of(self.storage(), &new)?;
                [&source, &target].iter().for_each(|place| locks.location(&place.real, LockMode::Exclusive));
                Ok((new, Some((source, target))))
            })
            .await?;
        let mut edit = Edit::new(self, &transaction);
        edit.change(&table, Change::AlterTable(table.clone()));
        if let Some((source, target)) = places.as_ref().filter(|(source, target)| source.declared != target.declared) {
            if source.real != target.real {
                self.require_unused(&target.real)?;
                edit.move_directory(&source.real, &target.real).await?;
                edit.warn_of_move(&source.real, &[source.real.clone()].into_iter().collect(), Some((&table, None)))?;
            }
            let partitions = self.partitions(&table, &PartitionFilter::All)?;
            edit.put_partitions(&table, self.carried(partitions, source, target)?, IfExists::Replace);
        }
        edit.commit().await
    }

    /// The place of a managed table whose directory is the one that its name gives, and not just a link there.
    fn place_if_default(&self, table: &Table) -> Result<Option<TablePlace>> {
        if table.kind != TableKind::Managed || table.temporary {
            return Ok(None);
        }
        let (place, default) = (TablePlace::of(self.storage(), table)?, self.default_location(table)?);
        let is_default = canonical_entry(self.storage(), &default)? == place.real;
        Ok(is_default.then_some(place))
    }

    /// The partitions as they are after their table's directory has moved.
    pub(super) fn carried(
        &self,
        mut partitions: Vec<Partition>,
        from: &TablePlace,
        to: &TablePlace,
    ) -> Result<Vec<Partition>> {
        for partition in &mut partitions {
            if let Some(moved) = from.partition(self.storage(), partition)?.rebase(&from.real, &to.declared) {
                (partition.location, partition.real_location) = (moved.into(), None);
            } else if let Some(link) = Location::parse(&partition.location)?.rebase(&from.declared, &to.declared) {
                partition.location = link.into();
            }
        }
        Ok(partitions)
    }

    pub(crate) fn require_unused(&self, directory: &Location) -> Result<()> {
        for user in self.nearby_users_of(directory)? {
            if directory.contains(&Location::parse(&user.location)?) {
                return Err(Error::Occupied(directory.clone()));
            }
        }
        Ok(())
    }

    /// Gives a partition other values. In a managed table its data moves to the default place for them.
    pub async fn rename_partition(&self, name: &TableName, from: &[String], to: &[String]) -> Result<Vec<Notice>> {
        self.transfer("RENAME", name, name, &[(from, to)]).await
    }

    /// Moves partitions and their data into another table with the same columns and keys.
    pub async fn exchange_partitions(
        &self,
        from: &TableName,
        to: &TableName,
        partitions: &[Vec<String>],
    ) -> Result<Vec<Notice>> {
        let unchanged: Vec<_> = partitions.iter().map(|values| (&values[..], &values[..])).collect();
        self.transfer("EXCHANGE", from, to, &unchanged).await
    }

    async fn transfer(
        &self,
        verb: &str,
        from: &TableName,
        to: &TableName,
        values: &[(&[String], &[String])],
    ) -> Result<Vec<Notice>> {
        let (transaction, (source, target, old, directories)) = self
            .lock(&format!("ALTER TABLE {to} {verb} PARTITION"), |locks| {
                let (source, target) = (self.stored_table(from)?, self.stored_table(to)?);
                if let Some(table) =
                    [&source, &target].into_iter().find(|t| from != to && Transactional::of(t).is_some())
                {
                    let reason =
                        "a transactional table exchanges no partitions, since its write ids are its own".into();
                    return Err(Error::InvalidDefinition { table: table.name.clone(), reason });
                }
                if from != to {
                    [&source, &target].into_iter().try_for_each(refuse_if_read_only)?;
                }
                // A Metastore forgets that a write aborted once the partition's old name is gone.
                if source.committed.as_ref().is_some_and(|committed| !committed.writes.aborted.is_empty()) {
                    let reason = "its partitions keep their names until Hive has cleaned up its aborted writes".into();
                    return Err(Error::InvalidDefinition { table: source.name, reason });
                }
                if !have_same_schema(&source, &target) {
                    return Err(Error::SchemaMismatch(from.clone(), to.clone()));
                }
                let old = values.iter().map(|(old, _)| self.existing_partition(&source, old));
                let old = old.collect::<Result<Vec<_>>>()?;
                // A partition's own archive lies in its directory, and moves with it.
                let is_bound = |partition: &&Partition| {
                    Archived::of(partition).is_some_and(|its| its.level < partition.values.len())
                        || target.has_flag("transactional")
                };
                old.iter().filter(is_bound).try_for_each(|partition| refuse_if_archived("move", &source, partition))?;
                let places = (TablePlace::of(self.storage(), &source)?, TablePlace::of(self.storage(), &target)?);
                let directories = places.0.partitions(self.storage(), &old)?;
                lock_table_and(locks, &source, &places.0, &directories, LockMode::Exclusive);
                lock_table_and(locks, &target, &places.1, &LocationSet::default(), LockMode::Exclusive);
                Ok(((source, places.0), (target, places.1), old, directories))
            })
            .await?;
        let ((source, source_place), (target, target_place)) = (source, target);
        let moves_data = from != to || source.kind == TableKind::Managed;
        let (mut edit, mut new, mut vacated) = (Edit::new(self, &transaction), Vec::new(), LocationSet::default());
        for (partition, (_, values)) in old.iter().zip(values) {
            let default = target.new_partition(checked_values(&target, values)?);
            if self.partition(&target, &default.values)?.is_some() {
                return Err(partition_exists(&target, values));
            }
            let directory = source_place.partition(self.storage(), partition)?;
            let destination = target_place.partition(self.storage(), &default)?;
            let mut partition = Partition { values: default.values, ..partition.clone() };
            if moves_data && directory != destination {
                if directories.around(&directory).count() > 1 || !vacated.0.insert(directory.clone()) {
                    let reason = "another of the partitions uses the same directory";
                    return Err(Error::CannotMove { from: directory, to: destination, reason });
                }
                edit.move_directory(&directory, &destination).await?;
                prune_above(&mut edit, &directory, &source_place);
                (partition.location, partition.real_location) = (default.location, None);
            }
            new.push(partition);
        }
        edit.warn_of_move(&source_place.real, &vacated, Some((&source, Some(&old))))?;
        edit.drop_partitions(&source, &old);
        edit.put_partitions(&target, new, IfExists::Fail);
        edit.commit().await
    }
}

fn have_same_schema(a: &Table, b: &Table) -> bool {
    let same = |a: &[skep_types::Column], b: &[skep_types::Column]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.name == b.name && a.hive_type == b.hive_type)
    };
    same(&a.storage.columns, &b.storage.columns) && same(&a.partition_keys, &b.partition_keys)
}
