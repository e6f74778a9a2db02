//! A table whose partitions have been chosen and whose files have been listed.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::ScalarValue;
use datafusion::datasource::source::DataSourceExec;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::FilterExec;
use skep_catalog::{Partition, StorageDescriptor};
use skep_formats::{Format, with_row_key};
use skep_plan::Estimate;
use skep_table::DataFile;

use super::layout::Layout;
use super::pieces::OPENING_COST;
use super::source::FileScan;
use super::table::Field;
use super::totals::Totals;
use super::{HiveTable, Origin, RowOrder, Transactions};
use crate::expression::compile;
use crate::partition::{Selected, key_batch};
use crate::query::session_state;
use crate::scope::{Scope, Venue};
use crate::{Monitor, Result};

/// The files that one scan reads, and all that is needed to decode them.
pub(super) struct TableFiles {
    pub(super) scope: Arc<Scope>,
    pub(super) source: HiveTable,
    pub(super) partitions: Vec<Partition>,
    /// A row for each partition.
    pub(super) keys: RecordBatch,
    /// Each distinct descriptor among the partitions, opened.
    pub(super) formats: Vec<(Arc<StorageDescriptor>, Arc<dyn Format>)>,
    pub(super) files: Vec<ListedFile>,
    pub(super) transactions: Option<Arc<Transactions>>,
    pub(super) totals: OnceLock<Totals>,
    /// What sampling has shown, here or on the client of a cluster.
    pub(super) sampled: OnceLock<Arc<Estimate>>,
}

pub(super) struct ListedFile {
    pub(super) data: DataFile,
    /// Its row in [`TableFiles::keys`].
    pub(super) partition: usize,
    /// Its position in [`TableFiles::formats`].
    pub(super) format: usize,
    /// The number of its [`Origin`], if the table is being changed.
    pub(super) origin: Option<i32>,
}

impl TableFiles {
    fn new(
        scope: &Arc<Scope>,
        source: HiveTable,
        selected: Selected,
        directories: Vec<Vec<DataFile>>,
        transactions: Option<Arc<Transactions>>,
    ) -> Result<Self> {
        let (table, has_keys) = (&source.table, source.has_field(Field::RowKey));
        let (mut formats, mut files, mut positions) = (Vec::new(), Vec::new(), HashMap::new());
        for (partition, directory) in directories.into_iter().enumerate() {
            let storage = selected.partitions.get(partition).map_or(&table.storage, |partition| &partition.storage);
            let format = *positions.entry(Arc::as_ptr(storage)).or_insert(formats.len());
            if format == formats.len() {
                let storage = &scope.as_read(table, storage);
                let format = scope.format(storage, &table.properties)?;
                formats.push((scope.as_queried(storage), if has_keys { with_row_key(format) } else { format }));
            }
            let own = source.origins.as_ref().and(selected.partitions.get(partition)).cloned().map(Arc::new);
            files.extend(directory.into_iter().map(|data| {
                let origin = || Origin { partition: own.clone(), file: has_keys.then(|| data.clone()) };
                ListedFile {
                    origin: source.origins.as_ref().map(|origins| origins.number(origin())),
                    data,
                    partition,
                    format,
                }
            }));
        }
        Ok(Self {
            scope: Arc::clone(scope),
            source,
            keys: selected.keys,
            partitions: selected.partitions,
            sampled: OnceLock::new(),
            formats,
            files,
            transactions,
            totals: OnceLock::new(),
        })
    }

    /// For each of [`Self::formats`], how to get these fields of the rows that pass the filters.
    pub(super) fn layouts(&self, projection: &[usize], filters: &[Expr]) -> Result<Vec<Layout>> {
        let formats = self.formats.iter();
        formats.map(|(storage, format)| Layout::new(self, &storage.columns, &**format, projection, filters)).collect()
    }

    /// The value of each key in each partition, key by key.
    pub(super) fn key_values(&self) -> Vec<Option<ScalarValue>> {
        let values = |key| (0..self.keys.num_rows()).map(move |row| ScalarValue::try_from_array(key, row).ok());
        self.keys.columns().iter().map(Arc::as_ref).flat_map(values).collect()
    }

    pub(super) fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.data.size).sum()
    }

    /// The cost of reading them all, in bytes.
    pub(super) fn work(&self) -> u64 {
        self.bytes() + OPENING_COST * self.files.len() as u64
    }
}

/// The provider that takes a [`HiveTable`]'s place for physical planning.
#[derive(Clone)]
pub(crate) struct ListedTable {
    pub(super) files: Arc<TableFiles>,
    order: RowOrder,
    monitor: Monitor,
}

impl ListedTable {
    pub(crate) fn new(
        scope: &Arc<Scope>,
        source: &HiveTable,
        selected: Selected,
        directories: Vec<Vec<DataFile>>,
        transactions: Option<Arc<Transactions>>,
    ) -> Result<Self> {
        let files = Arc::new(TableFiles::new(scope, source.clone(), selected, directories, transactions)?);
        Ok(Self { files, order: RowOrder::Any, monitor: scope.monitor.clone() })
    }

    /// Some files of each partition, [unwatched](Self::unwatched).
    pub(crate) fn of_files(
        scope: &Arc<Scope>,
        source: &HiveTable,
        partitions: Vec<Partition>,
        directories: Vec<Vec<DataFile>>,
        transactions: Option<Arc<Transactions>>,
    ) -> Result<Self> {
        let values = partitions.iter().map(|partition| &partition.values[..]);
        let keys = key_batch(&source.table.partition_keys, values, &scope.context)?;
        Ok(Self::new(scope, source, Selected { partitions, keys }, directories, transactions)?.unwatched())
    }

    /// For a second reading, which must not count in the statement's progress and notices.
    pub(crate) fn unwatched(self) -> Self {
        self.watched_by(Monitor::default())
    }

    pub(crate) fn watched_by(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// A scan of these fields of all rows, in at most so many streams.
    pub(crate) async fn rows(&self, fields: &[usize], streams: usize) -> Result<Arc<dyn ExecutionPlan>> {
        let mut state = session_state(&self.files.scope);
        state.config_mut().options_mut().execution.target_partitions = streams;
        Ok(self.scan(&state, Some(&fields.to_vec()), &[], None).await?)
    }

    pub(crate) fn in_order(self, order: RowOrder) -> Self {
        Self { order, ..self }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.files.bytes()
    }

    /// All that the partitions add to the meaning of the files.
    pub(crate) fn descriptors(&self) -> impl fmt::Debug {
        let storages = Vec::from_iter(self.files.formats.iter().map(|(storage, _)| storage));
        (storages, self.files.key_values())
    }

    /// Each file, after the positions of its partition and of its descriptor.
    pub(crate) fn data_files(&self) -> impl Iterator<Item = ([usize; 2], &DataFile)> {
        // Files that are not scanned still delete rows, or shift their identities.
        let beside = self.files.transactions.iter().flat_map(|transactions| transactions.files());
        let beside = beside.map(|(partition, file)| ([partition, usize::MAX], file));
        self.files.files.iter().map(|file| ([file.partition, file.format], &file.data)).chain(beside)
    }

    pub(crate) fn work(&self) -> u64 {
        self.files.work()
    }
}

impl fmt::Debug for ListedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ListedTable").field(&self.files.source.table.name).finish()
    }
}

#[async_trait]
impl TableProvider for ListedTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.files.source.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> datafusion::error::Result<Arc<dyn ExecutionPlan>> {
        let projection = projection.cloned().unwrap_or_else(|| (0..self.schema().fields().len()).collect());
        // A task loads only what its own share needs, once that is known.
        if let Some(transactions) =
            self.files.transactions.as_ref().filter(|_| self.files.scope.venue() != Venue::Tasks)
        {
            transactions.load(&self.files.scope.warehouse, |_| true).await?;
        }
        let threads = match (self.order, limit) {
            // The first piece is likely to hold all the rows that are wanted.
            (_, Some(_)) if filters.is_empty() => 1,
            (RowOrder::Files, _) => self.files.scope.engine.threads.get(),
            (RowOrder::Any, _) => session.config().target_partitions(),
        };
        let scan =
            FileScan::new(Arc::clone(&self.files), self.monitor.clone(), &projection, filters, self.order, threads)?;
        let scan = DataSourceExec::from_data_source(scan);
        // A filter that was accepted for the decoder may since have been simplified to one that reads no column.
        match conjunction(filters.iter().filter(|filter| !filter.any_column_refs()).cloned()) {
            Some(constant) => Ok(Arc::new(FilterExec::try_new(compile(&constant, &scan.schema())?, scan)?)),
            None => Ok(scan),
        }
    }
}
