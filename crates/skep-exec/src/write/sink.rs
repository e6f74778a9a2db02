//! One destination of a statement, and what the threads that feed it share.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::Int32Type;
use datafusion::common::runtime::JoinSet;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::DataFusionError;
use datafusion::physical_plan::execute_stream_partitioned;
use datafusion::physical_plan::sorts::sort::SortExec;
use skep_catalog::{StorageDescriptor, Table};
use skep_formats::{Codec, Format};
use skep_table::Write;
use skep_types::{Column, Properties};

use super::Checks;
use super::buckets::Buckets;
use super::writer::{OpenFile, Writer};
use crate::partition::value_texts;
use crate::query::PlannedQuery;
use crate::scope::{Scope, check_servable};
use crate::{Error, Result, bucket};

/// How many files a thread writes at a time. A compressor takes up to some megabytes.
const PLAIN_FILES_AT_ONCE: u32 = 128;
const COMPRESSED_FILES_AT_ONCE: u32 = 16;

/// Runs each query into its sink, then commits all of them or none. If the jobs could not be made, it only aborts.
pub(crate) async fn write_all(scope: &Scope, write: Write, jobs: Result<Vec<(Sink, PlannedQuery)>>) -> Result<()> {
    let mut sinks = Vec::new();
    let filled = async {
        for (sink, query) in jobs? {
            sinks.push(sink.fill(query).await?);
        }
        Ok(())
    };
    if let Err(error) = filled.await {
        write.abort().await;
        return Err(error);
    }
    scope.report(write.commit().await?);
    for sink in sinks {
        let written = std::mem::take(&mut sink.made().bucket_files);
        if let Some(table) = sink.write.table(sink.destination).filter(|_| sink.buckets.is_some()) {
            bucket::prove_written(&sink.scope, table, &written).await;
        }
    }
    Ok(())
}

/// Refuses a table whose files would have to be laid out in a way that Skep does not write.
pub(crate) fn check_writable(table: &Table, storage: &StorageDescriptor) -> Result<()> {
    check_servable(table)?;
    if storage.skew.as_ref().is_some_and(|skew| skew.stored_as_directories) {
        return Err(Error::unsupported(format!("writing a table that is STORED AS DIRECTORIES ({})", table.name)));
    }
    Ok(())
}

/// Where one query's rows go. They hold the columns of `storage`, then the dynamic keys.
pub(crate) struct Sink {
    pub(super) scope: Arc<Scope>,
    write: Write,
    destination: usize,
    storage: Arc<StorageDescriptor>,
    properties: Properties,
    format: Arc<dyn Format>,
    codec: Option<Codec>,
    static_values: Vec<String>,
    dynamic_keys: Vec<Column>,
    pub(super) buckets: Option<Buckets>,
    pub(super) checks: Checks,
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
    /// The names of the files of buckets, by the values of all keys.
    bucket_files: HashMap<Vec<String>, HashSet<String>>,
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
        write: &Write,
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
        let plain = Self::new(scope, write, destination, Arc::clone(&table.storage), properties)?;
        Ok(Self { static_values, dynamic_keys, buckets, checks, ..plain })
    }

    /// A sink with no partitions or constraints.
    pub(crate) fn new(
        scope: &Arc<Scope>,
        write: &Write,
        destination: usize,
        storage: Arc<StorageDescriptor>,
        properties: Properties,
    ) -> Result<Self> {
        let (format, codec) = (scope.format(&storage, &properties)?, scope.settings.codec()?);
        // A format that cannot write says so even if the query gives no rows.
        format.writer(codec)?;
        Ok(Self {
            scope: Arc::clone(scope),
            write: write.clone(),
            destination,
            storage,
            properties,
            format,
            codec,
            static_values: Vec::new(),
            dynamic_keys: Vec::new(),
            buckets: None,
            checks: Checks::default(),
            made: Mutex::default(),
        })
    }

    async fn fill(self, mut query: PlannedQuery) -> Result<Arc<Self>> {
        if let Some(buckets) = &self.buckets {
            query.plan = buckets.arrange(query.plan)?;
        }
        let sink = Arc::new(self);
        let are_sorted = query.plan.exists(|node| Ok(node.is::<SortExec>()))?;
        let streams = execute_stream_partitioned(query.plan, query.task)?;
        let backlogs = run_all(streams.into_iter().map(|stream| Writer::new(&sink).drain(stream)), usize::MAX).await?;
        let backlogs: Arc<[_]> = backlogs.into_iter().flatten().collect();
        let later_turns = 1..(sink.made().parts.len() as u32).div_ceil(sink.parts_a_turn());
        let turns = later_turns.map(|turn| Writer::new(&sink).write_turn(turn, Arc::clone(&backlogs), are_sorted));
        run_all(turns, sink.scope.engine.threads.get()).await?;
        let is_empty = sink.made().files == 0;
        if is_empty && !sink.dynamic_keys.is_empty() && sink.scope.settings.flag("hive.error.on.empty.partition") {
            return Err(Error::invalid("the query gives no partition, and hive.error.on.empty.partition is set"));
        }
        Ok(sink)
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
        let partition_keys = keys.project(&Vec::from_iter(0..self.dynamic_keys.len()))?;
        let buckets = keys.columns().get(self.dynamic_keys.len());
        let part = Part {
            dynamic_values: value_texts(&self.dynamic_keys, &partition_keys, row, &self.scope.context)?,
            bucket: buckets.map(|buckets| buckets.as_primitive::<Int32Type>().value(row).cast_unsigned()),
        };
        let Made { parts, numbers, partitions, .. } = &mut *self.made();
        let number = *numbers.entry(part).or_insert_with_key(|part| {
            partitions.extend((!part.dynamic_values.is_empty()).then(|| part.dynamic_values.clone()));
            parts.push(part.clone());
            parts.len() as u32 - 1
        });
        self.check_limit("hive.exec.max.dynamic.partitions", partitions.len() as u64)?;
        self.check_limit("hive.exec.max.dynamic.partitions.pernode", partitions.len() as u64)?;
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
        let format = match (self.write.storage_for(self.destination, &values)?, self.write.table(self.destination)) {
            // New files must read like the partition's older ones, but no column of a row is left out.
            (Some(own), Some(table)) if own != self.storage => {
                check_writable(table, &own)?;
                let own = self.scope.as_read(table, &own);
                let storage = StorageDescriptor { columns: self.storage.columns.clone(), ..Arc::unwrap_or_clone(own) };
                self.scope.format(&storage, &self.properties)?
            }
            _ => Arc::clone(&self.format),
        };
        let encoder = format.writer(self.codec)?;
        let extension = encoder.extension().to_owned();
        let staged = match bucket {
            None => self.write.create_file(self.destination, &values, &extension).await?,
            Some(bucket) => {
                let (staged, name) =
                    self.write.create_bucket_file(self.destination, &values, bucket, &extension).await?;
                self.made().bucket_files.entry(values).or_default().insert(name);
                staged
            }
        };
        Ok(OpenFile { staged, encoder, bytes: Vec::new() })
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

/// Runs jobs on threads of their own, so many at a time. A single job runs in place.
async fn run_all<T: Send + 'static>(
    mut jobs: impl ExactSizeIterator<Item = impl Future<Output = Result<T>> + Send + 'static>,
    at_once: usize,
) -> Result<Vec<T>> {
    let (mut running, mut results) = (JoinSet::new(), Vec::new());
    if jobs.len() == 1
        && let Some(only) = jobs.next()
    {
        results.push(only.await?);
    }
    loop {
        for job in jobs.by_ref().take(at_once - running.len()) {
            running.spawn(job);
        }
        let Some(ended) = running.join_next().await else { return Ok(results) };
        match ended.unwrap_or_else(|panic| Err(DataFusionError::ExecutionJoin(Box::new(panic)).into())) {
            Ok(result) => results.push(result),
            Err(error) => {
                // No writer may stage another file once the write is aborted.
                running.shutdown().await;
                return Err(error);
            }
        }
    }
}
