//! Choosing the partitions that a condition allows, before any of them is listed.

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::utils::{conjunction, disjunction, split_binary};
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use skep_catalog::{Comparison, KeyValue, Partition, PartitionFilter, Table};
use skep_formats::value::write_date;
use skep_types::Column;

use super::key_batch;
use crate::Result;
use crate::expression::evaluate_once;
use crate::scope::Scope;

/// Some partitions of a table, and a row of typed keys for each.
pub(crate) struct Selected {
    pub(crate) partitions: Vec<Partition>,
    pub(crate) keys: RecordBatch,
}

/// The partitions that may hold a row for which all the conditions hold. A condition on keys alone is applied exactly.
pub(crate) async fn select(scope: &Scope, table: &Table, conditions: &[Expr]) -> Result<Selected> {
    let keys = &table.partition_keys;
    let conditions: Vec<Expr> = conditions.iter().filter_map(|condition| implied_on_keys(condition, keys)).collect();
    let filter = PartitionFilter::And(conditions.iter().map(|condition| catalog_filter(condition, keys)).collect());
    let partitions = if table.is_partitioned() { candidates(scope, table, &filter).await? } else { Vec::new() };
    let keys = key_batch(keys, partitions.iter().map(|partition| &partition.values[..]), &scope.context)?;
    let mut selected = Selected { partitions, keys };
    for condition in &conditions {
        let keep = evaluate_once(condition, &selected.keys)?;
        let mut answers = keep.as_boolean().iter();
        selected.partitions.retain(|_| answers.next() == Some(Some(true)));
        selected.keys = filter_record_batch(&selected.keys, keep.as_boolean())?;
    }
    Ok(selected)
}

/// At least the partitions that match, from the catalog or from the table's paths.
pub(super) async fn candidates(scope: &Scope, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
    let Some(source) = scope.projected_partitions(table)? else {
        return Ok(scope.warehouse.partitions(table, filter)?);
    };
    scope.warehouse.settle(table).await?;
    Ok(source.find(table, filter).await?)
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

/// As much of a condition as a partition source can test by itself.
fn catalog_filter(condition: &Expr, keys: &[Column]) -> PartitionFilter {
    let parts = |op| split_binary(condition, op).into_iter().map(|part| catalog_filter(part, keys)).collect();
    let compare = |key: &Expr, op: Option<Operator>, constant: &Expr| {
        Some(PartitionFilter::Compare {
            key: key_position(key, keys)?,
            op: comparison(op?)?,
            value: key_value(constant)?,
        })
    };
    let filter = match condition {
        Expr::BinaryExpr(BinaryExpr { op: Operator::And, .. }) => Some(PartitionFilter::And(parts(Operator::And))),
        Expr::BinaryExpr(BinaryExpr { op: Operator::Or, .. }) => Some(PartitionFilter::Or(parts(Operator::Or))),
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            compare(left, Some(*op), right).or_else(|| compare(right, op.swap(), left))
        }
        Expr::InList(list) if !list.negated => key_position(&list.expr, keys)
            .zip(list.list.iter().map(key_value).collect())
            .map(|(key, values)| PartitionFilter::In { key, values }),
        _ => None,
    };
    filter.unwrap_or_default()
}

fn key_position(expr: &Expr, keys: &[Column]) -> Option<usize> {
    let column = expr.try_as_col()?;
    keys.iter().position(|key| key.name == column.name)
}

fn comparison(op: Operator) -> Option<Comparison> {
    Some(match op {
        Operator::Eq => Comparison::Eq,
        Operator::Lt => Comparison::Lt,
        Operator::LtEq => Comparison::LtEq,
        Operator::Gt => Comparison::Gt,
        Operator::GtEq => Comparison::GtEq,
        _ => return None,
    })
}

fn key_value(constant: &Expr) -> Option<KeyValue> {
    Some(match constant.as_literal()? {
        ScalarValue::Int8(value) => KeyValue::Integer((*value)?.into()),
        ScalarValue::Int16(value) => KeyValue::Integer((*value)?.into()),
        ScalarValue::Int32(value) => KeyValue::Integer((*value)?.into()),
        ScalarValue::Int64(value) => KeyValue::Integer((*value)?),
        ScalarValue::Utf8View(text) => KeyValue::Text(text.clone()?),
        ScalarValue::Date32(days) => {
            let mut text = Vec::new();
            write_date(&mut text, (*days)?);
            KeyValue::Text(String::from_utf8(text).ok()?)
        }
        _ => return None,
    })
}
