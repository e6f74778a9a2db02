//! One destination of a statement, and a writer for each thread that feeds it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::RecordBatch;
use datafusion::common::runtime::JoinSet;
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::execute_stream_partitioned;
use futures::TryStreamExt;
use skep_catalog::{StorageDescriptor, Table};
use skep_formats::{Codec, FileWriter, Format};
use skep_table::{StagedFile, Write};
use skep_types::{Column, Properties};

use super::Checks;
use super::router::Router;
use crate::query::PlannedQuery;
use crate::scope::{Scope, check_servable};
use crate::{Error, Result};

/// A file's bytes go to its store in chunks of this size, or sooner when a thread holds too many in all.
const CHUNK_BYTES: usize = 1 << 20;
const MOST_BUFFERED_BYTES: usize = 32 << 20;

/// Runs each query into its sink, then commits all of them or none. If the jobs could not be made, it only aborts.
pub(crate) async fn write_all(scope: &Scope, write: Write, jobs: Result<Vec<(Sink, PlannedQuery)>>) -> Result<()> {
    let filled = async {
        for (sink, query) in jobs? {
            sink.fill(query).await?;
        }
        Ok(())
    };
    if let Err(error) = filled.await {
        write.abort().await;
        return Err(error);
    }
    scope.report(write.commit().await?);
    Ok(())
}

/// Refuses a table whose files would have to be laid out in a way that Skep does not write.
pub(crate) fn check_writable(table: &Table, storage: &StorageDescriptor) -> Result<()> {
    check_servable(table)?;
    if storage.buckets.is_some() {
        return Err(Error::unsupported(format!("writing a bucketed table ({} has CLUSTERED BY)", table.name)));
    }
    if storage.skew.as_ref().is_some_and(|skew| skew.stored_as_directories) {
        return Err(Error::unsupported(format!("writing a table that is STORED AS DIRECTORIES ({})", table.name)));
    }
    Ok(())
}

/// Where one query's rows go. They hold the columns of `storage`, then the dynamic keys.
pub(crate) struct Sink {
    scope: Arc<Scope>,
    write: Write,
    destination: usize,
    storage: Arc<StorageDescriptor>,
    properties: Properties,
    format: Arc<dyn Format>,
    codec: Option<Codec>,
    static_values: Vec<String>,
    dynamic_keys: Vec<Column>,
    checks: Checks,
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    files: u64,
    partitions: HashSet<Vec<String>>,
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
        let checks = Checks::new(scope, table, &[&table.storage.columns[..], &dynamic_keys].concat())?;
        let plain = Self::new(scope, write, destination, Arc::clone(&table.storage), table.properties.clone())?;
        Ok(Self { static_values, dynamic_keys, checks, ..plain })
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
            checks: Checks::default(),
            made: Mutex::default(),
        })
    }

    async fn fill(self, query: PlannedQuery) -> Result<()> {
        let sink = Arc::new(self);
        let mut streams = execute_stream_partitioned(query.plan, query.task)?;
        if streams.len() == 1 {
            Writer::new(Arc::clone(&sink)).drain(streams.remove(0)).await?;
        }
        let mut writers = JoinSet::new();
        for stream in streams {
            writers.spawn(Writer::new(Arc::clone(&sink)).drain(stream));
        }
        while let Some(ended) = writers.join_next().await {
            if let Err(error) =
                ended.unwrap_or_else(|panic| Err(DataFusionError::ExecutionJoin(Box::new(panic)).into()))
            {
                // No writer may stage another file once the write is aborted.
                writers.shutdown().await;
                return Err(error);
            }
        }
        let is_empty = sink.made.lock().is_ok_and(|made| made.files == 0);
        if is_empty && !sink.dynamic_keys.is_empty() && sink.scope.settings.flag("hive.error.on.empty.partition") {
            return Err(Error::invalid("the query gives no partition, and hive.error.on.empty.partition is set"));
        }
        Ok(())
    }

    async fn create_file(&self, dynamic_values: &[String]) -> Result<OpenFile> {
        self.count_file(dynamic_values)?;
        let values = [&self.static_values, dynamic_values].concat();
        let format = match (self.write.storage_for(self.destination, &values)?, self.write.table(self.destination)) {
            // New files must read like the partition's older ones, but no column of a row is left out.
            (Some(own), Some(table)) if own != self.storage => {
                check_writable(table, &own)?;
                let storage = StorageDescriptor { columns: self.storage.columns.clone(), ..Arc::unwrap_or_clone(own) };
                self.scope.format(&storage, &self.properties)?
            }
            _ => Arc::clone(&self.format),
        };
        let encoder = format.writer(self.codec)?;
        let extension = encoder.extension().to_owned();
        Ok(OpenFile {
            staged: self.write.create_file(self.destination, &values, &extension).await?,
            encoder,
            bytes: Vec::new(),
        })
    }

    fn count_file(&self, dynamic_values: &[String]) -> Result<()> {
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        made.files += 1;
        made.partitions.insert(dynamic_values.to_vec());
        let partitions = if self.dynamic_keys.is_empty() { 0 } else { made.partitions.len() as u64 };
        let counts = [
            ("hive.exec.max.dynamic.partitions", partitions),
            ("hive.exec.max.dynamic.partitions.pernode", partitions),
            ("hive.exec.max.created.files", made.files),
        ];
        for (setting, count) in counts {
            if let Some(limit) = self.scope.settings.limit(setting).filter(|limit| count > *limit) {
                return Err(Error::invalid(format!("the statement goes past {setting}={limit}")));
            }
        }
        Ok(())
    }
}

struct OpenFile {
    staged: StagedFile,
    encoder: Box<dyn FileWriter>,
    bytes: Vec<u8>,
}

impl OpenFile {
    async fn flush(&mut self) -> Result<()> {
        if !self.bytes.is_empty() {
            self.staged.write(std::mem::take(&mut self.bytes).into()).await?;
        }
        Ok(())
    }

    async fn finish(mut self) -> Result<()> {
        self.encoder.finish(&mut self.bytes)?;
        self.staged.write(self.bytes.into()).await?;
        Ok(self.staged.finish().await?)
    }
}

/// One thread's files, one for each partition that it has rows for.
struct Writer {
    sink: Arc<Sink>,
    files: HashMap<usize, OpenFile>,
    buffered: usize,
}

impl Writer {
    fn new(sink: Arc<Sink>) -> Self {
        Self { sink, files: HashMap::new(), buffered: 0 }
    }

    async fn drain(mut self, mut batches: SendableRecordBatchStream) -> Result<()> {
        let keys = &self.sink.dynamic_keys;
        let mut router = (!keys.is_empty()).then(|| Router::new(keys)).transpose()?;
        while let Some(batch) = batches.try_next().await? {
            self.sink.checks.enforce(&batch)?;
            match &mut router {
                _ if batch.num_rows() == 0 => {}
                None => self.write(0, &[], &batch).await?,
                Some(router) => {
                    router.push(&batch, &self.sink.scope.context)?;
                    if router.is_full() {
                        self.write_routed(router).await?;
                    }
                }
            }
        }
        if let Some(router) = &mut router {
            self.write_routed(router).await?;
        }
        for file in self.files.into_values() {
            file.finish().await?;
        }
        Ok(())
    }

    async fn write_routed(&mut self, router: &mut Router) -> Result<()> {
        for (partition, rows) in router.drain()? {
            self.write(partition, &router.partitions()[partition], &rows).await?;
        }
        Ok(())
    }

    async fn write(&mut self, partition: usize, values: &[String], rows: &RecordBatch) -> Result<()> {
        let file = match self.files.entry(partition) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => place.insert(self.sink.create_file(values).await?),
        };
        self.buffered -= file.bytes.len();
        file.encoder.write(rows, &mut file.bytes)?;
        self.sink.scope.monitor.add_rows_written(rows.num_rows());
        if file.bytes.len() >= CHUNK_BYTES {
            file.flush().await?;
        }
        self.buffered += file.bytes.len();
        if self.buffered >= MOST_BUFFERED_BYTES {
            for file in self.files.values_mut() {
                file.flush().await?;
            }
            self.buffered = 0;
        }
        Ok(())
    }
}
