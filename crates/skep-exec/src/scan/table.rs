use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::Column;
use datafusion::logical_expr::{
    Expr, LogicalPlan, TableProviderFilterPushDown, TableScan, TableScanBuilder, TableSource,
};
use skep_catalog::Table;
use skep_formats::acid::RowId;
use skep_formats::carrier::arrow_schema;
use skep_functions::BucketingVersion;
use skep_table::acid::Transactional;
use skep_types::HiveType;

use super::origins::{Origin, Origins};
use crate::bucket;
use crate::partition::mentions_only;
use crate::scope::Scope;

/// A table in a logical plan. Its fields are its columns, its partition keys, the virtual columns and any further ones.
#[derive(Clone)]
pub(crate) struct HiveTable {
    pub(crate) table: Arc<Table>,
    pub(super) schema: SchemaRef,
    further: &'static [Field],
    /// Given if it is the target of a change.
    pub(super) origins: Option<Arc<Origins>>,
}

/// Where the values of one field of a [`HiveTable`] come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Column(usize),
    Key(usize),
    FileName,
    RowOffset,
    UnparsedValues,
    /// `ROW__ID`.
    RowId,
    /// The number of the row's [`Origin`].
    Origin,
    /// What tells the row from the others of a plain file.
    RowKey,
}

impl HiveTable {
    pub(crate) fn new(table: Table) -> Self {
        let is_full = Transactional::of(&table) == Some(Transactional::Full);
        Self::with_fields(table, if is_full { &[Field::RowId] } else { &[] }, None)
    }

    /// The target of a change. Its last two fields are each row's origin, and its key within that.
    pub(crate) fn with_origins(scope: &Scope, mut table: Table) -> Self {
        table.storage = scope.as_queried(&table.storage);
        let further = if Transactional::of(&table).is_some() {
            &[Field::Origin, Field::RowId]
        } else {
            &[Field::Origin, Field::RowKey]
        };
        Self::with_fields(table, further, Some(Arc::default()))
    }

    fn with_fields(table: Table, further: &'static [Field], origins: Option<Arc<Origins>>) -> Self {
        let (virtual_columns, further_columns) = (skep_plan::virtual_columns(), columns_of(further));
        let fields = [&table.storage.columns[..], &table.partition_keys, &virtual_columns, &further_columns].concat();
        Self { schema: arrow_schema(&fields), table: Arc::new(table), further, origins }
    }

    pub(crate) fn for_binder(&self) -> skep_plan::Table {
        let (table, buckets) = (&self.table, self.table.storage.buckets.as_ref());
        skep_plan::Table {
            source: Arc::new(self.clone()),
            columns: table.storage.columns.clone(),
            partition_keys: table.partition_keys.clone(),
            further_columns: columns_of(self.further),
            buckets: buckets
                .map(|buckets| skep_plan::Buckets { columns: buckets.columns.clone(), count: buckets.count }),
            bucketing_version: if bucket::version(table) == BucketingVersion::V2 { 2 } else { 1 },
        }
    }

    /// The positions of the fields after the virtual columns.
    pub(crate) fn further_fields(&self) -> Range<usize> {
        self.schema.fields().len() - self.further.len()..self.schema.fields().len()
    }

    /// The origin that a scan of this table has given this number.
    pub(crate) fn origin(&self, number: i32) -> Origin {
        self.origins.as_ref().map_or(Origin { partition: None, file: None }, |origins| origins.get(number))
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
            Some(after) if after == keys + 2 => Field::UnparsedValues,
            Some(_) => self.further[position - self.further_fields().start],
        }
    }

    pub(super) fn has_field(&self, field: Field) -> bool {
        self.further.contains(&field)
    }
}

fn columns_of(further: &[Field]) -> Vec<skep_types::Column> {
    let column = |field: &Field| match field {
        Field::RowId => RowId::column(),
        Field::Origin => skep_types::Column::new("origin#", HiveType::Int),
        _ => skep_types::Column::new("row#", HiveType::BigInt),
    };
    further.iter().map(column).collect()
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
