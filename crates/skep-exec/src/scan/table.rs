use std::any::Any;
use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableScan, TableSource};
use skep_catalog::Table;
use skep_formats::carrier::arrow_schema;

use crate::partition::mentions_only;

/// A table in a logical plan. Its fields are its columns, its partition keys and the virtual columns.
#[derive(Clone)]
pub(crate) struct HiveTable {
    pub(crate) table: Arc<Table>,
    pub(super) schema: SchemaRef,
}

/// Where the values of one field of a [`HiveTable`] come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Column(usize),
    Key(usize),
    FileName,
    RowOffset,
}

impl HiveTable {
    pub(crate) fn new(table: Table) -> Self {
        let fields = [&table.storage.columns[..], &table.partition_keys, &skep_plan::virtual_columns()].concat();
        Self { schema: arrow_schema(&fields), table: Arc::new(table) }
    }

    /// The table that a scan reads, unless it reads constants.
    pub(crate) fn of(scan: &TableScan) -> Option<&Self> {
        (scan.source.as_ref() as &dyn Any).downcast_ref()
    }

    pub(super) fn field(&self, position: usize) -> Field {
        let (columns, keys) = (self.table.storage.columns.len(), self.table.partition_keys.len());
        match position.checked_sub(columns) {
            None => Field::Column(position),
            Some(key) if key < keys => Field::Key(key),
            Some(after) if after == keys => Field::FileName,
            Some(_) => Field::RowOffset,
        }
    }
}

impl TableSource for HiveTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// A filter on keys picks partitions, and one on columns runs in the decoder. One on both can only prune.
    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> datafusion::error::Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| {
            if filter.is_volatile() {
                TableProviderFilterPushDown::Unsupported
            } else if mentions_only(filter, &self.table.partition_keys)
                || mentions_only(filter, &self.table.storage.columns)
            {
                TableProviderFilterPushDown::Exact
            } else {
                TableProviderFilterPushDown::Inexact
            }
        };
        Ok(filters.iter().map(support).collect())
    }
}
