//! Partitions, a batch at a time.

use std::collections::HashMap;

use skep_catalog::{Partition, PartitionFilter, Table};
use skep_thrift::Struct;
use skep_types::{TableName, parse_partition_segment};

use crate::client::{BATCH, Client, only};
use crate::convert::partition::{self, PARAMETERS, Reader, STORAGE, VALUES};
use crate::convert::{self, keeping_statistics, structs, texts, without_statistics};
use crate::error::{Result, unless};
use crate::{Error, filter};

/// For the argument `max_parts`.
pub(crate) const NO_LIMIT: i16 = -1;

impl Client {
    /// The partitions that match, and perhaps more, ordered by their values.
    pub(crate) fn partitions(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        let mut found = match self.few_partitions(table, filter)? {
            Some(few) => few,
            None => {
                let mut names = self.partition_names(&table.name)?;
                names.retain(|name| filter.may_match(&table.partition_keys, &values_in(name)));
                self.named_partitions(table, &names)?
            }
        };
        found.sort_by(|a, b| a.values.cmp(&b.values));
        Ok(found)
    }

    pub(crate) fn partition_names(&self, table: &TableName) -> Result<Vec<String>> {
        let listed = self.find("get_partition_names", self.naming(table).with(3, NO_LIMIT), 1)?;
        Ok(listed.map(|listed| texts(&listed, 0)).unwrap_or_default())
    }

    /// Has the Metastore filter. Gives `None` if it cannot, or finds more than one batch.
    fn few_partitions(&self, table: &Table, filter: &PartitionFilter) -> Result<Option<Vec<Partition>>> {
        let Some(condition) = filter::render(filter, &table.partition_keys) else { return Ok(None) };
        let arguments = self.naming(&table.name).with(3, condition).with(4, BATCH as i16);
        let answer = match self.read("get_partitions_by_filter", arguments) {
            Err(Error::Refused { .. }) => return Ok(None),
            answer => answer?,
        };
        let (found, mut reader) = (answer.need::<&[Struct]>(0)?, Reader::new(table));
        (found.len() < BATCH).then(|| found.iter().map(|raw| reader.read(raw)).collect()).transpose()
    }

    /// Those of these partitions that exist.
    pub(crate) fn named_partitions(&self, table: &Table, names: &[String]) -> Result<Vec<Partition>> {
        let (mut found, mut reader) = (Vec::new(), Reader::new(table));
        for batch in names.chunks(BATCH) {
            for raw in self.raw_partitions(&table.name, batch)? {
                found.push(reader.read(&raw)?);
            }
        }
        Ok(found)
    }

    pub(crate) fn raw_partitions(&self, table: &TableName, names: &[String]) -> Result<Vec<Struct>> {
        let answer = self.find("get_partitions_by_names", self.naming(table).with(3, names), 2)?;
        answer.map_or(Ok(Vec::new()), |answer| Ok(answer.need::<&[Struct]>(0)?.to_vec()))
    }

    /// Adds those of a batch that the table lacks.
    pub(crate) fn add_partitions(&self, table: &Table, raw_table: &Struct, new: &[Partition]) -> Result<()> {
        let blank = Struct::new().with_some(STORAGE, raw_table.get::<&Struct>(convert::table::STORAGE).cloned());
        let mut archived = Vec::new();
        let write = |partition: &Partition| {
            let mut plain = partition.clone();
            if partition::is_archived(partition) {
                plain.properties.clear();
                archived.push((plain.clone(), partition.clone()));
            }
            partition::write(blank.clone(), table, None, &plain)
        };
        self.add_raw_partitions(&table.name, new.iter().map(write).collect(), true)?;
        self.replace_partitions(table, &archived)
    }

    /// Adds all or none, and gives them as they are stored unless existing ones are skipped.
    pub(crate) fn add_raw_partitions(&self, table: &TableName, new: Vec<Struct>, skip: bool) -> Result<Vec<Struct>> {
        let new = Vec::from_iter(new.into_iter().map(|raw| raw.with(9, &self.options.catalog)));
        let request = self.request_for(table, 6).with(3, new).with(4, skip).with(5, !skip);
        Ok(structs(self.change("add_partitions_req", only(request))?.need(0)?, 1).to_vec())
    }

    /// Makes those of a batch that exist what they are after a change.
    pub(crate) fn replace_partitions(&self, table: &Table, changes: &[(Partition, Partition)]) -> Result<()> {
        let by_values: HashMap<_, _> = changes.iter().map(|change| (&change.1.values, change)).collect();
        let names = Vec::from_iter(by_values.keys().map(|values| table.partition_name(values)));
        self.edit_partitions(&table.name, &names, |raw| {
            let (before, after) = by_values.get(&texts(&raw, VALUES))?;
            Some(partition::write(raw, table, Some(before), after))
        })
    }

    pub(crate) fn forget_partition_statistics(&self, table: &TableName, names: &[String]) -> Result<()> {
        self.edit_partitions(table, names, |raw| without_statistics(raw, PARAMETERS))
    }

    fn edit_partitions(
        &self,
        table: &TableName,
        names: &[String],
        edit: impl Fn(Struct) -> Option<Struct>,
    ) -> Result<()> {
        for batch in names.chunks(BATCH) {
            let edited = Vec::from_iter(self.raw_partitions(table, batch)?.into_iter().filter_map(&edit));
            if !edited.is_empty() {
                let arguments = self.naming(table).with(3, edited).with(4, keeping_statistics());
                self.change("alter_partitions_with_environment_context", arguments)?;
            }
        }
        Ok(())
    }

    /// Drops those of these partitions that exist, and none of their files.
    pub(crate) fn drop_partitions(&self, table: &TableName, names: &[String]) -> Result<()> {
        for batch in names.chunks(BATCH) {
            let request = self.request_for(table, 9).with(3, Struct::new().with(1, batch));
            unless(self.change("drop_partitions_req", only(request.with(4, false).with(5, true).with(8, false))), 1)?;
        }
        Ok(())
    }
}

/// The values in a partition's escaped name.
pub(crate) fn values_in(name: &str) -> Vec<String> {
    name.split('/').filter_map(parse_partition_segment).map(|(_, value)| value.into_owned()).collect()
}
