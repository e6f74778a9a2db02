//! From a query's condition to a filter that a catalog can search its index with.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::utils::split_binary;
use datafusion::logical_expr::{Between, BinaryExpr, Expr, Like, Operator};
use skep_catalog::{Comparison, KeyValue, PartitionFilter};
use skep_formats::value::{join_timestamp, write_date, write_timestamp};
use skep_types::{Column, HiveType};

/// The days of the years 1 to 9999, whose texts sort as they do.
const ORDERED_DAYS: std::ops::Range<i32> = -719_162..2_932_897;

/// As much of a condition as a partition source can test by itself.
pub(super) fn catalog_filter(condition: &Expr, keys: &[Column]) -> PartitionFilter {
    let parts = |op| split_binary(condition, op).into_iter().map(|part| catalog_filter(part, keys)).collect();
    let compare = |key: &Expr, op: Option<Operator>, constant: &Expr| {
        let key = key_position(key, keys)?;
        Some(PartitionFilter::Compare { key, op: comparison(op?)?, value: key_value(&keys[key], constant)? })
    };
    let filter = match condition {
        Expr::Literal(ScalarValue::Boolean(Some(false) | None), _) => Some(PartitionFilter::Or(Vec::new())),
        Expr::BinaryExpr(BinaryExpr { op: Operator::And, .. }) => Some(PartitionFilter::And(parts(Operator::And))),
        Expr::BinaryExpr(BinaryExpr { op: Operator::Or, .. }) => Some(PartitionFilter::Or(parts(Operator::Or))),
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            compare(left, Some(*op), right).or_else(|| compare(right, op.swap(), left))
        }
        Expr::Between(Between { expr, negated: false, low, high }) => {
            let ends = [compare(expr, Some(Operator::GtEq), low), compare(expr, Some(Operator::LtEq), high)];
            Some(PartitionFilter::And(ends.into_iter().flatten().collect()))
        }
        Expr::InList(list) if !list.negated => key_position(&list.expr, keys).and_then(|key| {
            let values = list.list.iter().map(|constant| key_value(&keys[key], constant)).collect::<Option<_>>()?;
            Some(PartitionFilter::In { key, values })
        }),
        Expr::Like(like) if !like.negated && !like.case_insensitive => prefix_range(like, keys),
        _ => None,
    };
    filter.unwrap_or_default()
}

/// `LIKE '2024-%'` holds only from `2024-` to just before `2024.`.
fn prefix_range(like: &Like, keys: &[Column]) -> Option<PartitionFilter> {
    let key = key_position(&like.expr, keys).filter(|&key| keys[key].hive_type == HiveType::String)?;
    let pattern = like.pattern.as_literal()?.try_as_str()??;
    let prefix = pattern.split(['%', '_', '\\', like.escape_char.unwrap_or('\\')]).next()?;
    let mut after = prefix.to_owned();
    let last = after.pop()?;
    after.push((last..=char::MAX).nth(1)?);
    let bound = |op, text| PartitionFilter::Compare { key, op, value: KeyValue::Text(text) };
    Some(PartitionFilter::And(vec![bound(Comparison::GtEq, prefix.into()), bound(Comparison::Lt, after)]))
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

fn key_value(key: &Column, constant: &Expr) -> Option<KeyValue> {
    let ordered_nanos = join_timestamp(ORDERED_DAYS.start, 0)..join_timestamp(ORDERED_DAYS.end, 0);
    let mut text = Vec::new();
    match constant.as_literal()? {
        ScalarValue::Int8(value) => return Some(KeyValue::Integer((*value)?.into())),
        ScalarValue::Int16(value) => return Some(KeyValue::Integer((*value)?.into())),
        ScalarValue::Int32(value) => return Some(KeyValue::Integer((*value)?.into())),
        ScalarValue::Int64(value) => return Some(KeyValue::Integer((*value)?)),
        ScalarValue::Utf8View(value) => return value.clone().map(KeyValue::Text),
        ScalarValue::Date32(days) => write_date(&mut text, days.filter(|days| ORDERED_DAYS.contains(days))?),
        ScalarValue::Decimal128(nanos, ..) if key.hive_type == HiveType::Timestamp => {
            write_timestamp(&mut text, nanos.filter(|nanos| ordered_nanos.contains(nanos))?);
        }
        _ => return None,
    }
    String::from_utf8(text).ok().map(KeyValue::Text)
}
