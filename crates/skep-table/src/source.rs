//! Where a table's partitions come from.

use std::fmt::Debug;
use std::sync::Arc;

use async_trait::async_trait;
use skep_catalog::{Partition, PartitionFilter, Table};
use skep_storage::Location;

use crate::{Result, Warehouse};

/// Finds a table's partitions and places new ones.
///
/// [`Warehouse::registered_partitions`] answers from the catalog. Other sources work from paths alone, and a write
/// through one of them registers nothing.
#[async_trait]
pub trait PartitionSource: Debug + Send + Sync {
    /// The partitions that match, and perhaps more.
    async fn find(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>>;

    /// The partition with these values, or the one that a write would make.
    fn place(&self, table: &Table, values: &[String]) -> Result<Partition>;

    /// Directories that hold every partition, old or new, whose leading keys have these values. A write locks them.
    fn directories(&self, table: &Table, _leading_values: &[String]) -> Result<Vec<Location>> {
        Ok(vec![Location::parse(&table.location)?])
    }

    /// All partitions, and the directories that look like one but are not.
    async fn discover(&self, table: &Table) -> Result<Discovery> {
        Ok(Discovery { partitions: self.find(table, &PartitionFilter::All).await?, skipped: Vec::new() })
    }
}

/// What [`PartitionSource::discover`] found.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Discovery {
    /// The partitions.
    pub partitions: Vec<Partition>,
    /// What does not fit the layout, each with the reason.
    pub skipped: Vec<(Location, String)>,
}

impl Warehouse {
    /// The source of the partitions that are registered in the catalog.
    pub fn registered_partitions(&self) -> Arc<dyn PartitionSource> {
        Arc::new(Registered(self.clone()))
    }
}

#[derive(Debug)]
struct Registered(Warehouse);

#[async_trait]
impl PartitionSource for Registered {
    async fn find(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        self.0.partitions(table, filter)
    }

    fn place(&self, table: &Table, values: &[String]) -> Result<Partition> {
        Ok(self.0.partition(table, values)?.unwrap_or_else(|| table.new_partition(values.to_vec())))
    }

    fn directories(&self, table: &Table, leading_values: &[String]) -> Result<Vec<Location>> {
        if leading_values.len() == table.partition_keys.len() {
            return Ok(vec![Location::parse(&self.place(table, leading_values)?.location)?]);
        }
        let mut directories = vec![Location::parse(&table.location)?.join(&table.partition_name(leading_values))];
        for partition in self.0.catalog_of(table)?.displaced_partitions(table.id)? {
            let location = Location::parse(&partition.location)?;
            let is_elsewhere = partition.real_location.is_some() || !directories[0].contains(&location);
            if is_elsewhere && partition.values.starts_with(leading_values) {
                directories.push(location);
            }
        }
        Ok(directories)
    }
}
