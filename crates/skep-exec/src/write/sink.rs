//! One destination of a statement, and what the threads that feed it share.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::datatypes::Int32Type;
use datafusion::common::tree_node::TreeNode;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{ExecutionPlan, execute_stream_partitioned};
use skep_catalog::{StorageDescriptor, Table};
use skep_formats::acid::{Events, RowId};
use skep_formats::{Codec, Format};
use skep_table::acid::Transactional;
use skep_types::{Column, HiveType, Properties};

use super::buckets::Buckets;
use super::writer::{OpenFile, Writer};
use super::{Checks, Outlet, check_writable, run_all};
use crate::acid::event_writer;
use crate::bucket::Written;
use crate::partition::value_texts;
use crate::scan::HiveTable;
use crate::scope::Scope;
use crate::{Error, Result};

/// How many files a thread writes at a time. A compressor takes up to some megabytes.
const PLAIN_FILES_AT_ONCE: u32 = 128;
const COMPRESSED_FILES_AT_ONCE: u32 = 16;

/// Where one query's rows go. They hold the columns of `storage`, then the dynamic keys.
pub(crate) struct Sink {
    pub(super) scope: Arc<Scope>,
    outlet: Outlet,
    pub(super) destination: usize,
    /// Whether it is a `LOCAL` directory, which no executor of a cluster can write.
    pub(crate) is_on_client: bool,
    pub(super) table: Option<Arc<Table>>,
    pub(super) storage: Arc<StorageDescriptor>,
    pub(super) properties: Properties,
    format: Arc<dyn Format>,
    codec: Option<Codec>,
    pub(super) static_values: Vec<String>,
    dynamic_keys: Vec<Column>,
    pub(super) buckets: Option<Buckets>,
    pub(super) checks: Checks,
    /// The target of a change. The last key of a row that replaces another is then the number of that one's origin.
    changed: Option<HiveTable>,
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    files: u64,
    /// In the order in which they turned up.
    parts: Vec<Part>,
    numbers: HashMap<Part, u32>,
    /// The values of the dynamic keys of each partition.
    partitions: HashSet<Vec<String>>,
    bucket_files: Written,
}

/// The rows that may share a file: those of a partition, or of one of its buckets.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Part {
    dynamic_values: Vec<String>,
    bucket: Option<u32>,
}

impl Sink {
    pub(crate) fn for_table(
        scope: &Arc<Scope>,
        outlet: impl Into<Outlet>,
        destination: usize,
        table: &Table,
        static_values: Vec<String>,
    ) -> Result<Self> {
        check_writable(table, &table.storage)?;
        let dynamic_keys = table.partition_keys[static_values.len()..].to_vec();
        let columns = [&table.storage.columns[..], &dynamic_keys].concat();
        let (checks, buckets) = (Checks::new(scope, table, &columns)?, Buckets::new(scope, table, &columns)?);
        // As in Hive, a format can learn the table's name.
        let mut properties = table.properties.clone();
        properties.insert("name".into(), table.name.to_string());
        let plain = Self::new(scope, outlet, destination, Arc::clone(&table.storage), properties)?;
        Ok(Self { table: Some(Arc::new(table.clone())), static_values, dynamic_keys, buckets, checks, ..plain })
    }

    /// The sink of an `UPDATE`, `DELETE` or `MERGE`, for rows of [`Sink::changed_columns`]. It checks no constraint.
    pub(crate) fn for_changes(scope: &Arc<Scope>, outlet: impl Into<Outlet>, target: &HiveTable) -> Result<Self> {
        let (table, columns) = (&target.table, Self::changed_columns(&target.table));
        Ok(Self {
            dynamic_keys: columns[table.storage.columns.len()..].to_vec(),
            buckets: Buckets::new(scope, table, &columns)?,
            checks: Checks::default(),
            changed: Some(target.clone()),
            ..Self::for_table(scope, outlet, 0, table, Vec::new())?
        })
    }

    /// A row stays in its partition by its origin, since its keys may print otherwise than that partition's name.
    pub(crate) fn changed_columns(table: &Table) -> Vec<Column> {
        let origin = table.is_partitioned().then(|| Column::new("#origin", HiveType::Int));
        table.storage.columns.iter().chain(&table.partition_keys).cloned().chain(origin).collect()
    }

    /// A sink with no partitions or constraints.
    pub(crate) fn new(
        scope: &Arc<Scope>,
        outlet: impl Into<Outlet>,
        destination: usize,
        storage: Arc<StorageDescriptor>,
        properties: Properties,
    ) -> Result<Self> {
        let (format, codec) = (scope.format(&storage, &properties)?, scope.settings.codec()?);
        // A format that cannot write says so even if the query gives no rows.
        format.writer(codec)?;
        Ok(Self {
            scope: Arc::clone(scope),
            outlet: outlet.into(),
            is_on_client: false,
            table: None,
            destination,
            storage,
            properties,
            format,
            codec,
            static_values: Vec::new(),
            dynamic_keys: Vec::new(),
            buckets: None,
            checks: Checks::default(),
            changed: None,
            made: Mutex::default(),
        })
    }

    pub(crate) async fn fill(self, mut plan: Arc<dyn ExecutionPlan>, task: Arc<TaskContext>) -> Result<Arc<Self>> {
        if let Some(buckets) = &self.buckets {
            plan = buckets.arrange(plan)?;
        }
        let sink = Arc::new(self);
        let are_sorted = plan.exists(|node| Ok(node.is::<SortExec>()))?;
        let streams = execute_stream_partitioned(plan, task)?;
        let backlogs = run_all(streams.into_iter().map(|stream| Writer::new(&sink).drain(stream)), usize::MAX).await?;
        let backlogs: Arc<[_]> = backlogs.into_iter().flatten().collect();
        let later_turns = 1..(sink.made().parts.len() as u32).div_ceil(sink.parts_a_turn());
        let turns = later_turns.map(|turn| Writer::new(&sink).write_turn(turn, Arc::clone(&backlogs), are_sorted));
        run_all(turns, sink.scope.engine.threads.get()).await?;
        Ok(sink)
    }

    pub(super) fn check_not_empty(&self) -> Result<()> {
        if self.made().files == 0
            && !self.dynamic_keys.is_empty()
            && self.scope.settings.flag("hive.error.on.empty.partition")
        {
            return Err(Error::invalid("the query gives no partition, and hive.error.on.empty.partition is set"));
        }
        Ok(())
    }

    /// Counts a file that an executor has written, which knew only of its own. Only a bucket's has a name.
    pub(super) fn count_adopted(&self, values: Vec<String>, name: String) -> Result<()> {
        let Made { files, partitions, bucket_files, .. } = &mut *self.made();
        *files += 1;
        if !self.dynamic_keys.is_empty() && self.changed.is_none() {
            partitions.insert(values.clone());
        }
        if self.buckets.is_some() {
            bucket_files.entry(values).or_default().insert(name);
        }
        self.check_limit("hive.exec.max.created.files", *files)?;
        self.check_partitions(partitions.len())
    }

    fn check_partitions(&self, count: usize) -> Result<()> {
        self.check_limit("hive.exec.max.dynamic.partitions", count as u64)?;
        self.check_limit("hive.exec.max.dynamic.partitions.pernode", count as u64)
    }

    pub(crate) fn take_bucket_files(&self) -> Written {
        std::mem::take(&mut self.made().bucket_files)
    }

    pub(super) fn parts_a_turn(&self) -> u32 {
        if self.codec.is_some() { COMPRESSED_FILES_AT_ONCE } else { PLAIN_FILES_AT_ONCE }
    }

    /// The last columns of the rows, which choose their part: the dynamic keys, then the bucket.
    pub(super) fn keys(&self) -> Vec<Column> {
        self.dynamic_keys.iter().cloned().chain(self.buckets.as_ref().map(|_| Buckets::key())).collect()
    }

    /// The number of the part that a row of [`Sink::keys`] belongs to.
    pub(super) fn part_of(&self, keys: &RecordBatch, row: usize) -> Result<u32> {
        let changed = self.changed.as_ref().filter(|target| target.table.is_partitioned());
        let count = self.dynamic_keys.len() - usize::from(changed.is_some());
        let origin = changed.filter(|_| keys.column(count).is_valid(row));
        let origin = origin.map(|target| target.origin(keys.column(count).as_primitive::<Int32Type>().value(row)));
        let buckets = keys.columns().get(self.dynamic_keys.len());
        let part = Part {
            dynamic_values: match &origin {
                Some(origin) => origin.values().to_vec(),
                None => value_texts(
                    &self.dynamic_keys[..count],
                    &keys.project(&Vec::from_iter(0..count))?,
                    row,
                    &self.scope.context,
                )?,
            },
            bucket: buckets.map(|buckets| buckets.as_primitive::<Int32Type>().value(row).cast_unsigned()),
        };
        let Made { parts, numbers, partitions, .. } = &mut *self.made();
        let number = *numbers.entry(part).or_insert_with_key(|part| {
            partitions.extend((count > 0 && origin.is_none()).then(|| part.dynamic_values.clone()));
            parts.push(part.clone());
            parts.len() as u32 - 1
        });
        self.check_partitions(partitions.len())?;
        Ok(number)
    }

    pub(super) async fn create_file(&self, part: u32) -> Result<OpenFile> {
        let Part { dynamic_values, bucket } = {
            let mut made = self.made();
            made.files += 1;
            self.check_limit("hive.exec.max.created.files", made.files)?;
            made.parts.get(part as usize).cloned().unwrap_or_default()
        };
        let values = [&self.static_values[..], &dynamic_values].concat();
        let (outlet, destination) = (&self.outlet, self.destination);
        let full = outlet.table(destination).filter(|table| Transactional::of(table) == Some(Transactional::Full));
        let (staged, encoder, name) = if let Some((table, directory)) = full.zip(outlet.directory(destination)) {
            let (staged, number, name) = outlet.create_events(destination, &values, bucket).await?;
            let first = RowId::first(directory.writes().1, number, directory.statement());
            (staged, event_writer(&self.scope, table, Events::New(first))?, name)
        } else {
            let encoder = self.format_for(&values)?.writer(self.codec)?;
            let extension = encoder.extension().to_owned();
            let (staged, name) = outlet.create_rows(destination, &values, bucket, &extension).await?;
            (staged, encoder, name)
        };
        if bucket.is_some() {
            self.made().bucket_files.entry(values).or_default().insert(name);
        }
        Ok(OpenFile::new(staged, encoder))
    }

    fn format_for(&self, values: &[String]) -> Result<Arc<dyn Format>> {
        Ok(match (self.outlet.storage_for(self.destination, values)?, self.outlet.table(self.destination)) {
            // New files must read like the partition's older ones, but no column of a row is left out.
            (Some(own), Some(table)) if own != self.storage => {
                check_writable(table, &own)?;
                let own = self.scope.as_read(table, &own);
                let storage = StorageDescriptor { columns: self.storage.columns.clone(), ..Arc::unwrap_or_clone(own) };
                self.scope.format(&storage, &self.properties)?
            }
            _ => Arc::clone(&self.format),
        })
    }

    fn made(&self) -> MutexGuard<'_, Made> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn check_limit(&self, setting: &str, count: u64) -> Result<()> {
        match self.scope.settings.limit(setting).filter(|limit| count > *limit) {
            Some(limit) => Err(Error::invalid(format!("the statement goes past {setting}={limit}"))),
            None => Ok(()),
        }
    }
}
