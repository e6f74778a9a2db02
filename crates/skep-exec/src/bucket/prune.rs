//! Leaving out the files of the buckets that a scan's conditions rule out.

use std::collections::HashSet;

use datafusion::arrow::array::{AsArray, RecordBatch, UInt64Array};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::Int32Type;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::utils::{split_binary, split_conjunction};
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use skep_catalog::{Partition, Table};
use skep_formats::carrier::{arrow_schema, arrow_type};
use skep_table::DataFile;
use skep_types::Column;

use super::proof::Proofs;
use super::{Bucketing, of_file};
use crate::Result;
use crate::expression::evaluate;
use crate::scope::Scope;

/// More combinations of values than this are not hashed: they are likely to reach every bucket.
const MOST_COMBINATIONS: usize = 1 << 17;

/// Removes each proven file that can hold no row for which all the conditions hold.
pub(crate) async fn prune(
    scope: &Scope,
    table: &Table,
    conditions: &[Expr],
    partitions: &[Partition],
    directories: &mut [Vec<DataFile>],
) -> Result<()> {
    let Some(bucketing) = Bucketing::of(scope, table)? else { return Ok(()) };
    let conditions: Vec<_> = conditions.iter().flat_map(split_conjunction).collect();
    let named = named_buckets(&bucketing, &conditions)?;
    let samples: Vec<_> = conditions.iter().filter_map(|condition| sample(&bucketing, condition)).collect();
    let is_wanted = |bucket: i32| {
        named.as_ref().is_none_or(|named| named.contains(&bucket))
            && samples.iter().all(|(remainder, divisor)| i64::from(bucket) % divisor == *remainder)
    };
    if named.is_some() || !samples.is_empty() {
        for (at, files) in directories.iter_mut().enumerate() {
            let proofs = Proofs::of(table, partitions.get(at));
            for file in std::mem::take(files) {
                if of_file(file.location.name()).is_none_or(is_wanted) || !proofs.covers(scope, &file).await {
                    files.push(file);
                }
            }
        }
    }
    Ok(())
}

/// The buckets of the values to which the conditions confine the hashed columns, if they confine all.
fn named_buckets(bucketing: &Bucketing, conditions: &[&Expr]) -> Result<Option<HashSet<i32>>> {
    let fewest = |column| conditions.iter().filter_map(|condition| values(condition, column)).min_by_key(Vec::len);
    let Some(lists) = bucketing.columns.iter().map(fewest).collect::<Option<Vec<_>>>() else { return Ok(None) };
    let combinations = lists.iter().map(Vec::len).fold(1, usize::saturating_mul);
    if !(1..=MOST_COMBINATIONS).contains(&combinations) {
        return Ok(None);
    }
    let (mut columns, mut run) = (Vec::new(), 1);
    for list in lists {
        let picks = UInt64Array::from_iter_values((0..combinations).map(|row| (row / run % list.len()) as u64));
        run *= list.len();
        columns.push(take(&ScalarValue::iter_to_array(list)?, &picks, None)?);
    }
    let rows = RecordBatch::try_new(arrow_schema(&bucketing.columns), columns)?;
    let buckets = evaluate(&bucketing.compile(rows.schema_ref())?, &rows)?;
    Ok(Some(buckets.as_primitive::<Int32Type>().values().iter().copied().collect()))
}

/// The only values of a column for which a condition can hold.
fn values(condition: &Expr, column: &Column) -> Option<Vec<ScalarValue>> {
    let carrier = arrow_type(&column.hive_type);
    let is_column = |expr: &Expr| expr.try_as_col().is_some_and(|found| found.name == column.name);
    let constant = |expr: &Expr| expr.as_literal().filter(|value| value.data_type() == carrier).cloned();
    let alternative = |term: &Expr| match term {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq | Operator::IsNotDistinctFrom, right }) => {
            let other = if is_column(left) { right } else { is_column(right).then_some(left)? };
            Some(vec![constant(other)?])
        }
        Expr::BinaryExpr(BinaryExpr { op: Operator::And, .. }) => {
            split_conjunction(term).into_iter().find_map(|part| values(part, column))
        }
        Expr::InList(list) if !list.negated && is_column(&list.expr) => list.list.iter().map(constant).collect(),
        Expr::IsNull(operand) if is_column(operand) => Some(vec![ScalarValue::try_new_null(&carrier).ok()?]),
        _ => None,
    };
    Some(split_binary(condition, Operator::Or).into_iter().map(alternative).collect::<Option<Vec<_>>>()?.concat())
}

/// If the condition is that of `TABLESAMPLE` on the hashed columns, a remainder and a divisor that its buckets share.
fn sample(bucketing: &Bucketing, condition: &Expr) -> Option<(i64, i64)> {
    let (index, wanted) = with_constant(condition, Operator::Eq)?;
    let (unsigned, out_of) = with_constant(index, Operator::Modulo)?;
    let (Expr::Cast(hash), mask) = with_constant(unsigned, Operator::BitwiseAnd)? else { return None };
    if mask != i64::from(i32::MAX) || out_of < 1 || unnormalize_col(Expr::clone(&hash.expr)) != bucketing.hash {
        return None;
    }
    // Two remainders of one hash agree modulo the greatest common divisor.
    let (mut divisor, mut rest) = (out_of, i64::from(bucketing.count));
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    Some((wanted % divisor, divisor))
}

/// The operands of `operand <operator> bigint`.
fn with_constant(expr: &Expr, operator: Operator) -> Option<(&Expr, i64)> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = expr else { return None };
    match right.as_literal()? {
        ScalarValue::Int64(Some(constant)) if *op == operator => Some((left, *constant)),
        _ => None,
    }
}
