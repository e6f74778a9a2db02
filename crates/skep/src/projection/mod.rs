//! Partitions that come from directory paths.

use std::sync::Arc;

use async_trait::async_trait;
use skep_catalog::{Partition, PartitionFilter, Table};
use skep_exec::PathPartitions;
use skep_storage::{EntryKind, Location, Storage, is_hidden};
use skep_table::{Discovery, PartitionSource, Result, Warehouse};
use skep_types::parse_partition_segment;

/// Gives the engine its walks over directories.
#[derive(Debug, Default)]
pub(crate) struct Paths {}

impl PathPartitions for Paths {
    fn projected(&self, _: &Warehouse, table: &Table) -> Result<Option<Arc<dyn PartitionSource>>> {
        if table.has_flag("projection.enabled") {
            return Err(skep_table::Error::PartitionSource("partition projection is not supported".into()));
        }
        Ok(None)
    }

    fn directories(&self, warehouse: &Warehouse) -> Arc<dyn PartitionSource> {
        Arc::new(KeyValueDirectories(warehouse.storage().clone()))
    }
}

/// One level of `key=value` directories for each key.
#[derive(Debug)]
struct KeyValueDirectories(Storage);

#[async_trait]
impl PartitionSource for KeyValueDirectories {
    async fn find(&self, table: &Table, _: &PartitionFilter) -> Result<Vec<Partition>> {
        Ok(self.discover(table).await?.partitions)
    }

    fn place(&self, table: &Table, values: &[String]) -> Result<Partition> {
        Ok(table.new_partition(values.to_vec()))
    }

    async fn discover(&self, table: &Table) -> Result<Discovery> {
        let (mut level, mut skipped) = (vec![(Location::parse(&table.location)?, Vec::new())], Vec::new());
        for key in &table.partition_keys {
            for (directory, values) in std::mem::take(&mut level) {
                for entry in self.0.adapter(&directory)?.list(&directory).await? {
                    let location = directory.child(&entry.name);
                    match parse_partition_segment(&entry.name) {
                        Some((name, value)) if name == key.name && entry.kind == EntryKind::Directory => {
                            level.push((location, [&values[..], &[value.into_owned()]].concat()));
                        }
                        _ if is_hidden(&entry.name) => {}
                        _ => skipped.push((location, format!("it is not a directory named {}=<value>", key.name))),
                    }
                }
            }
        }
        let partition =
            |(location, values): (Location, _)| Partition { location: location.into(), ..table.new_partition(values) };
        Ok(Discovery { partitions: level.into_iter().map(partition).collect(), skipped })
    }
}
