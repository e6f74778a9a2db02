//! Partitions that come from directory paths.
//!
//! A [`Layout`] is a root and a [`Level`](level::Level) for each directory name below it. A walk goes down level by
//! level. Where a filter or the table's properties fix the names it looks only for those, and elsewhere it lists.

mod allowed;
mod dates;
mod domain;
mod key;
mod layout;
mod level;
mod walk;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use skep_catalog::{Partition, PartitionFilter, Table, now};
use skep_exec::{PathPartitions, PathSource, Sieve};
use skep_storage::{Location, Storage};
use skep_table::{Discovery, PartitionSource, Result, Warehouse};
use skep_types::Properties;

pub(crate) use key::normal_value;
use layout::Layout;
pub(crate) use layout::{ENABLED, TEMPLATE, template_keys};
use walk::{Respelled, Walk};

/// Gives the engine its walks over directories.
#[derive(Debug, Default)]
pub(crate) struct Paths {
    /// The root of a temporary warehouse, which must last as long as the engine.
    pub(crate) _scratch: Option<tempfile::TempDir>,
}

impl PathPartitions for Paths {
    fn projected(&self, warehouse: &Warehouse, table: &Table) -> Result<Option<Arc<dyn PathSource>>> {
        if !table.has_flag(ENABLED) || !table.is_partitioned() {
            return Ok(None);
        }
        let layout = Layout::projected(table).map_err(|reason| invalid(table, reason))?;
        Ok(Some(Directories::new(warehouse, layout)))
    }

    fn directories(&self, warehouse: &Warehouse, table: &Table) -> Arc<dyn PathSource> {
        Directories::new(warehouse, Layout::for_repair(table))
    }
}

fn invalid(table: &Table, reason: String) -> skep_table::Error {
    skep_table::Error::InvalidDefinition { table: table.name.clone(), reason }
}

/// The partitions of one table, for one statement.
#[derive(Debug)]
struct Directories {
    storage: Storage,
    layout: Arc<Layout>,
    /// What the walks have seen, so that a write to `week=4` goes into the `week=04` that is there.
    respelled: Mutex<Respelled>,
}

impl Directories {
    fn new(warehouse: &Warehouse, layout: Layout) -> Arc<Self> {
        let respelled = Mutex::new(HashMap::new());
        Arc::new(Self { storage: warehouse.storage().clone(), layout: Arc::new(layout), respelled })
    }

    fn respelled(&self) -> MutexGuard<'_, Respelled> {
        self.respelled.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The deepest directory that the values of the leading keys settle.
    fn directory(&self, table: &Table, leading: &[String]) -> Result<Location> {
        let respelled = self.respelled();
        let mut directory = self.layout.root(table)?;
        for level in self.layout.levels.iter().take_while(|level| level.keys().all(|key| key.position < leading.len()))
        {
            let name = level.name(leading).ok_or_else(|| {
                let reason =
                    format!("the projection of {} has no place for {}", table.name, table.partition_name(leading));
                skep_table::Error::PartitionSource(reason.into())
            })?;
            let usual = directory.join(&name);
            directory = respelled.get(&usual).cloned().unwrap_or(usual);
        }
        Ok(directory)
    }
}

#[async_trait]
impl PathSource for Directories {
    async fn search(&self, table: &Table, filter: &PartitionFilter, sieve: &Sieve<'_>) -> Result<Discovery> {
        let walk = Walk { storage: &self.storage, layout: &self.layout, filter, sieve };
        let mut found = walk.run(self.layout.root(table)?).await?;
        self.respelled().extend(found.respelled);
        found.nodes.sort_unstable_by(|a, b| (&a.values, &a.location).cmp(&(&b.values, &b.location)));
        found.misfits.sort_unstable();
        let created = now();
        let partitions = found.nodes.into_iter().map(|node| Partition {
            values: node.values,
            location: node.location.into(),
            real_location: None,
            storage: Arc::clone(&table.storage),
            created,
            properties: Properties::new(),
        });
        Ok(Discovery { partitions: partitions.collect(), skipped: found.misfits })
    }

    async fn prepare_write(&self, table: &Table, leading_values: &[String]) -> Result<()> {
        if !self.layout.levels.iter().all(level::Level::is_declared) {
            self.find(table, &PartitionFilter::leading(&table.partition_keys, leading_values)).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl PartitionSource for Directories {
    async fn find(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        Ok(self.search(table, filter, &keep_all).await?.partitions)
    }

    fn place(&self, table: &Table, values: &[String]) -> Result<Partition> {
        Ok(Partition { location: self.directory(table, values)?.into(), ..table.new_partition(values.to_vec()) })
    }

    fn directories(&self, table: &Table, leading_values: &[String]) -> Result<Vec<Location>> {
        Ok(vec![self.directory(table, leading_values)?])
    }

    async fn discover(&self, table: &Table) -> Result<Discovery> {
        self.search(table, &PartitionFilter::All, &keep_all).await
    }
}

fn keep_all(_: &[usize], rows: &[&[String]]) -> Vec<bool> {
    vec![true; rows.len()]
}
