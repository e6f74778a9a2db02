//! Choosing the partitions that a condition allows, before any of them is listed.

use datafusion::arrow::array::{AsArray, BooleanArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::logical_expr::utils::{conjunction, disjunction, split_binary};
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use skep_catalog::{Partition, PartitionFilter, Table};
use skep_storage::Location;
use skep_table::Discovery;
use skep_types::Column;

use super::filter::catalog_filter;
use super::{PathSource, check_misfits, key_batch};
use crate::Result;
use crate::expression::compile;
use crate::scope::Scope;

/// Some partitions of a table, and a row of typed keys for each.
pub(crate) struct Selected {
    pub(crate) partitions: Vec<Partition>,
    pub(crate) keys: RecordBatch,
}

/// The partitions that may hold a row for which all the conditions hold. A condition on keys alone is applied exactly.
pub(crate) async fn select(scope: &Scope, table: &Table, conditions: &[Expr]) -> Result<Selected> {
    let (selected, misfits) =
        select_from(scope, table, scope.projected_partitions(table)?.as_deref(), conditions).await?;
    check_misfits(scope, &misfits)?;
    Ok(selected)
}

/// Like [`select`], from these paths or else from the catalog. Also gives the paths that did not fit.
pub(crate) async fn select_from(
    scope: &Scope,
    table: &Table,
    paths: Option<&dyn PathSource>,
    conditions: &[Expr],
) -> Result<(Selected, Vec<(Location, String)>)> {
    let keys = &table.partition_keys;
    let conditions = implied(conditions, keys);
    let filter = PartitionFilter::And(conditions.iter().map(|condition| catalog_filter(condition, keys)).collect());
    let Discovery { mut partitions, skipped } = search(scope, table, paths, &filter, &conditions).await?;
    let mut keys = key_batch(keys, partitions.iter().map(|partition| &partition.values[..]), &scope.context)?;
    if let Some(kept) = verdicts(&conditions, &keys)? {
        let mut answers = kept.values().iter();
        partitions.retain(|_| answers.next() == Some(true));
        keys = filter_record_batch(&keys, &kept)?;
    }
    Ok((Selected { partitions, keys }, skipped))
}

/// At least the partitions that match, from the catalog or from the table's paths.
pub(super) async fn candidates(scope: &Scope, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
    let found = search(scope, table, scope.projected_partitions(table)?.as_deref(), filter, &[]).await?;
    check_misfits(scope, &found.skipped)?;
    Ok(found.partitions)
}

async fn search(
    scope: &Scope,
    table: &Table,
    paths: Option<&dyn PathSource>,
    filter: &PartitionFilter,
    conditions: &[Expr],
) -> Result<Discovery> {
    let Some(paths) = paths else {
        let partitions = if table.is_partitioned() { scope.warehouse.partitions(table, filter)? } else { Vec::new() };
        return Ok(Discovery { partitions, skipped: Vec::new() });
    };
    for root in paths.directories(table, &[])? {
        scope.warehouse.settle(&Table { location: root.into(), real_location: None, ..table.clone() }).await?;
    }
    // A condition may fail on a value that no partition turns out to have. Only the test of those found can tell.
    let sieve = |known: &[usize], rows: &[&[String]]| match sift(scope, table, conditions, known, rows) {
        Ok(Some(kept)) => kept.values().iter().collect(),
        _ => vec![true; rows.len()],
    };
    Ok(paths.search(table, filter, &sieve).await?)
}

/// Tests what the conditions imply for the keys at these positions.
fn sift(
    scope: &Scope,
    table: &Table,
    conditions: &[Expr],
    known: &[usize],
    rows: &[&[String]],
) -> Result<Option<BooleanArray>> {
    let known: Vec<_> = known.iter().map(|&position| table.partition_keys[position].clone()).collect();
    let conditions = implied(conditions, &known);
    if conditions.is_empty() {
        return Ok(None);
    }
    verdicts(&conditions, &key_batch(&table.partition_keys, rows.iter().copied(), &scope.context)?)
}

/// For which rows all the conditions are true, if there are any. Each is tried only on the rows that are left.
fn verdicts(conditions: &[Expr], keys: &RecordBatch) -> Result<Option<BooleanArray>> {
    let mut kept = None;
    for condition in conditions {
        let condition = compile(condition, keys.schema_ref())?;
        let answers = match &kept {
            Some(kept) => condition.evaluate_selection(keys, kept)?,
            None => condition.evaluate(keys)?,
        };
        let answers = answers.into_array(keys.num_rows())?;
        let is_left = |row| kept.as_ref().is_none_or(|kept: &BooleanArray| kept.value(row));
        let holds = answers.as_boolean().iter().enumerate().map(|(row, answer)| answer == Some(true) && is_left(row));
        kept = Some(BooleanArray::new(holds.collect(), None));
    }
    Ok(kept)
}

fn implied(conditions: &[Expr], keys: &[Column]) -> Vec<Expr> {
    conditions.iter().filter_map(|condition| implied_on_keys(condition, keys)).collect()
}

/// Whether an expression reads at least one of these columns, and no other.
pub(crate) fn mentions_only(expr: &Expr, columns: &[Column]) -> bool {
    let mentioned = expr.column_refs();
    !mentioned.is_empty() && mentioned.iter().all(|used| columns.iter().any(|column| column.name == used.name))
}

/// A condition on keys alone that holds wherever this one does: `(day = 1 AND n > 2) OR day = 3` implies two days.
fn implied_on_keys(condition: &Expr, keys: &[Column]) -> Option<Expr> {
    if mentions_only(condition, keys) || (condition.column_refs().is_empty() && !keys.is_empty()) {
        return Some(condition.clone());
    }
    let parts = |op| split_binary(condition, op).into_iter().map(|part| implied_on_keys(part, keys));
    match condition {
        Expr::BinaryExpr(BinaryExpr { op: Operator::And, .. }) => conjunction(parts(Operator::And).flatten()),
        Expr::BinaryExpr(BinaryExpr { op: Operator::Or, .. }) => {
            disjunction(parts(Operator::Or).collect::<Option<Vec<_>>>()?)
        }
        _ => None,
    }
}
