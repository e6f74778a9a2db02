//! Partition specs and filters.

use nom::Parser;

use super::combinator::{clause, tuple_of};
use super::expr::tighter_than;
use super::input::{Input, Parsed};
use super::name::{name, object_name};
use crate::ast::{
    Expr, ExprKind, PartitionComparison, PartitionFilter, PartitionKey, PartitionOp, PartitionSpec, TablePartition,
};
use crate::keyword::Keyword;
use crate::precedence::Precedence;
use crate::token::Kind;

pub(super) fn table_partition(input: Input<'_>) -> Parsed<'_, TablePartition> {
    (object_name, optional_partition).map(|(table, partition)| TablePartition { table, partition }).parse(input)
}

pub(super) fn optional_partition(input: Input<'_>) -> Parsed<'_, Option<PartitionSpec>> {
    if input.flag("PARTITION").1 { partition_spec.map(Some).parse(input) } else { Ok((input, None)) }
}

pub(super) fn partition_spec(start: Input<'_>) -> Parsed<'_, PartitionSpec> {
    let key = (name, clause("=", constant)).map(|(name, value)| PartitionKey { name, value });
    let (input, keys) = tuple_of(key).parse(start.expect("PARTITION")?)?;
    Ok((input, PartitionSpec { keys, span: input.span_since(start) }))
}

/// The comparisons in parentheses, without the keyword before them.
pub(super) fn partition_filter(start: Input<'_>) -> Parsed<'_, PartitionFilter> {
    let comparison = (name, operator, constant).map(|(name, op, value)| PartitionComparison { name, op, value });
    let (input, comparisons) = tuple_of(comparison).parse(start)?;
    Ok((input, PartitionFilter { comparisons, span: input.span_since(start) }))
}

fn operator(input: Input<'_>) -> Parsed<'_, PartitionOp> {
    match input.kind() {
        Kind::Operator(op) if op.is_plain_comparison() => Ok((input.next(), PartitionOp::Compare(op))),
        _ if input.keyword() == Keyword::Like => Ok((input.next(), PartitionOp::Like)),
        _ => input.miss("a comparison such as = or <"),
    }
}

/// A literal, perhaps with a sign, or `CURRENT_DATE` or `CURRENT_TIMESTAMP`.
pub(super) fn constant(start: Input<'_>) -> Parsed<'_, Expr> {
    let (input, value) = tighter_than(start, Precedence::Sign)?;
    let unsigned = match &value.kind {
        ExprKind::Unary { operand, .. } if matches!(start.kind(), Kind::Operator(_)) => &operand.kind,
        kind => kind,
    };
    match unsigned {
        ExprKind::Literal(_) => Ok((input, value)),
        ExprKind::Function(_) if matches!(start.keyword(), Keyword::CurrentDate | Keyword::CurrentTimestamp) => {
            Ok((input, value))
        }
        _ => input.invalid(start, "this must be a constant, such as a number or a quoted string"),
    }
}
