//! Bucketed tables: which bucket a row belongs to, and which files a query can leave out.
//!
//! A file's name proves nothing about its rows. Any job of Hive's names its files like buckets, `LOAD DATA` takes such
//! names on trust, and `ALTER TABLE` changes the buckets and moves no row. So a file is only left out after it has been
//! read and found to hold the rows of its bucket alone.

mod proof;
mod prune;

use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::logical_expr::{Expr, lit};
use datafusion::physical_expr::PhysicalExpr;
use skep_catalog::Table;
use skep_functions::{BucketingVersion, bucket_hash};
use skep_types::Column;

pub(crate) use proof::{PROPERTY, Written, prove, prove_written};
pub(crate) use prune::prune;

use crate::expression::{column, compile};
use crate::scope::Scope;
use crate::{Error, Result};

/// How a table spreads its rows over buckets.
pub(crate) struct Bucketing {
    /// The columns that are hashed, and their positions in the table.
    columns: Vec<Column>,
    positions: Vec<usize>,
    count: i32,
    hash: Expr,
}

impl Bucketing {
    pub(crate) fn of(scope: &Scope, table: &Table) -> Result<Option<Self>> {
        let Some(buckets) = table.storage.buckets.as_ref().filter(|buckets| buckets.count > 0) else { return Ok(None) };
        let positions = buckets.columns.iter().map(|name| position(table, name)).collect::<Result<Vec<_>>>()?;
        let columns: Vec<_> = positions.iter().map(|&at| table.storage.columns[at].clone()).collect();
        let hash = bucket_hash(columns.iter().map(column).collect(), version(table), &scope.context)?.expr;
        Ok(Some(Self { columns, positions, count: i32::try_from(buckets.count).unwrap_or(i32::MAX), hash }))
    }

    /// Each row's bucket as an `INT`, for batches that hold the hashed columns where this schema does.
    pub(crate) fn compile(&self, schema: &SchemaRef) -> Result<Arc<dyn PhysicalExpr>> {
        compile(&((self.hash.clone() & lit(i32::MAX)) % lit(self.count)), schema)
    }
}

/// A table from before Hive 3 has no such property, and the first hash.
pub(crate) fn version(table: &Table) -> BucketingVersion {
    match table.properties.get("bucketing_version").map(String::as_str) {
        Some("2") => BucketingVersion::V2,
        _ => BucketingVersion::V1,
    }
}

/// The position of a column that `CLUSTERED BY` or `SORTED BY` names.
pub(crate) fn position(table: &Table, name: &str) -> Result<usize> {
    let found = table.storage.columns.iter().position(|column| column.name == name);
    found.ok_or_else(|| Error::invalid(format!("{} is bucketed or sorted by {name}, which is no column", table.name)))
}

/// The bucket that a name such as `000003_0` or `000003_0_copy_1.gz` claims.
pub(crate) fn of_file(name: &str) -> Option<i32> {
    skep_table::acid::bucket_of(name).map(u32::cast_signed)
}
