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
use skep_catalog::StorageDescriptor;
use skep_formats::Format;
use skep_plan::Estimate;
use skep_table::DataFile;

use super::layout::Layout;
use super::pieces::OPENING_COST;
use super::source::FileScan;
use super::totals::Totals;
use super::{HiveTable, RowOrder};
use crate::expression::compile;
use crate::partition::Selected;
use crate::scope::Scope;
use crate::{Monitor, Result};

/// The files that one scan reads, and all that is needed to decode them.
pub(super) struct TableFiles {
    pub(super) scope: Arc<Scope>,
    pub(super) source: HiveTable,
    /// A row for each partition.
    pub(super) keys: RecordBatch,
    /// Each distinct descriptor among the partitions, opened.
    pub(super) formats: Vec<(Arc<StorageDescriptor>, Arc<dyn Format>)>,
    pub(super) files: Vec<ListedFile>,
    pub(super) totals: OnceLock<Totals>,
}

pub(super) struct ListedFile {
    pub(super) data: DataFile,
    /// Its row in [`TableFiles::keys`].
    pub(super) partition: usize,
    /// Its position in [`TableFiles::formats`].
    pub(super) format: usize,
}

impl TableFiles {
    fn new(scope: &Arc<Scope>, source: HiveTable, selected: Selected, directories: Vec<Vec<DataFile>>) -> Result<Self> {
        let table = &source.table;
        let (mut formats, mut files, mut positions) = (Vec::new(), Vec::new(), HashMap::new());
        for (partition, directory) in directories.into_iter().enumerate() {
            let storage = selected.partitions.get(partition).map_or(&table.storage, |partition| &partition.storage);
            let format = *positions.entry(Arc::as_ptr(storage)).or_insert(formats.len());
            if format == formats.len() {
                let storage = &scope.as_read(table, storage);
                formats.push((scope.as_queried(storage), scope.format(storage, &table.properties)?));
            }
            files.extend(directory.into_iter().map(|data| ListedFile { data, partition, format }));
        }
        Ok(Self { scope: Arc::clone(scope), source, keys: selected.keys, formats, files, totals: OnceLock::new() })
    }

    /// For each of [`Self::formats`], how to get these fields of the rows that pass the filters.
    pub(super) fn layouts(&self, projection: &[usize], filters: &[Expr]) -> Result<Vec<Layout>> {
        let formats = self.formats.iter();
        formats
            .map(|(storage, format)| Layout::new(self, &storage.columns, projection, filters, !format.is_sequential()))
            .collect()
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
    pub(super) estimate: Option<Arc<Estimate>>,
    order: RowOrder,
    monitor: Monitor,
}

impl ListedTable {
    pub(crate) fn new(
        scope: &Arc<Scope>,
        source: &HiveTable,
        selected: Selected,
        directories: Vec<Vec<DataFile>>,
    ) -> Result<Self> {
        let files = Arc::new(TableFiles::new(scope, source.clone(), selected, directories)?);
        Ok(Self { files, estimate: None, order: RowOrder::Any, monitor: scope.monitor.clone() })
    }

    /// For a second reading, which must not count in the statement's progress and notices.
    pub(crate) fn unwatched(self) -> Self {
        Self { monitor: Monitor::default(), ..self }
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
        let values = |key| (0..self.files.keys.num_rows()).map(move |row| ScalarValue::try_from_array(key, row).ok());
        (storages, Vec::from_iter(self.files.keys.columns().iter().map(Arc::as_ref).flat_map(values)))
    }

    /// Each file, after the positions of its partition and of its descriptor.
    pub(crate) fn data_files(&self) -> impl Iterator<Item = ([usize; 2], &DataFile)> {
        self.files.files.iter().map(|file| ([file.partition, file.format], &file.data))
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
        let threads = match (self.order, limit) {
            // The first piece is likely to hold all the rows that are wanted.
            (_, Some(_)) if filters.is_empty() => 1,
            (RowOrder::Files, _) => self.files.scope.engine.threads.get(),
            (RowOrder::Any, _) => session.config().target_partitions(),
        };
        let scan =
            FileScan::new(Arc::clone(&self.files), self.monitor.clone(), &projection, filters, self.order, threads)?;
        let scan = DataSourceExec::from_data_source(scan.with_estimate(self.estimate.clone()));
        // A filter that was accepted for the decoder may since have been simplified to one that reads no column.
        match conjunction(filters.iter().filter(|filter| !filter.any_column_refs()).cloned()) {
            Some(constant) => Ok(Arc::new(FilterExec::try_new(compile(&constant, &scan.schema())?, scan)?)),
            None => Ok(scan),
        }
    }
}
