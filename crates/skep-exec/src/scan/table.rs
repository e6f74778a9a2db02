use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::Column;
use datafusion::logical_expr::{
    Expr, LogicalPlan, TableProviderFilterPushDown, TableScan, TableScanBuilder, TableSource,
};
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
    UnparsedValues,
}

impl HiveTable {
    pub(crate) fn new(table: Table) -> Self {
        let fields = [&table.storage.columns[..], &table.partition_keys, &skep_plan::virtual_columns()].concat();
        Self { schema: arrow_schema(&fields), table: Arc::new(table) }
    }

    /// The table that a scan reads, unless it reads constants.
    pub(crate) fn of(scan: &TableScan) -> Option<&Self> {
        Self::behind(&*scan.source)
    }

    pub(crate) fn behind(source: &dyn TableSource) -> Option<&Self> {
        (source as &dyn Any).downcast_ref()
    }

    pub(super) fn field(&self, position: usize) -> Field {
        let (columns, keys) = (self.table.storage.columns.len(), self.table.partition_keys.len());
        match position.checked_sub(columns) {
            None => Field::Column(position),
            Some(key) if key < keys => Field::Key(key),
            Some(after) if after == keys => Field::FileName,
            Some(after) if after == keys + 1 => Field::RowOffset,
            Some(_) => Field::UnparsedValues,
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

/// The scan alone that gives the same columns as a plan which only picks and renames those of a table.
///
/// Each optimizer rule looks up each column of a projection by a linear search, which is slow on a very wide table.
pub(crate) fn as_bare_scan(plan: &LogicalPlan) -> Option<TableScan> {
    match plan {
        LogicalPlan::TableScan(scan) if scan.filters.is_empty() && scan.fetch.is_none() => {
            HiveTable::of(scan).map(|_| scan.clone())
        }
        LogicalPlan::Projection(projection) => {
            let scan = as_bare_scan(&projection.input)?;
            let scanned = |at: usize| scan.projection.as_ref().map_or(at, |positions| positions[at]);
            // A column is taken out once it is used, since a scan cannot give one twice.
            let mut unused: HashMap<Column, usize> = projection
                .input
                .schema()
                .columns()
                .into_iter()
                .enumerate()
                .map(|(at, column)| (column, scanned(at)))
                .collect();
            let position = |expr: &Expr| match expr {
                Expr::Alias(alias) => unused.remove(alias.expr.try_as_col()?),
                other => unused.remove(other.try_as_col()?),
            };
            let positions = projection.expr.iter().map(position).collect::<Option<_>>()?;
            TableScanBuilder::from(scan).with_projection(Some(positions)).build().ok()
        }
        _ => None,
    }
}
