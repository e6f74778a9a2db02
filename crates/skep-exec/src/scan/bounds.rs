//! Which runs of rows may pass a filter, judged by their columns' least and greatest values and counts of NULLs.
//!
//! A wrong "may" only costs time, so whatever is not understood here may be anything.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch, UInt64Array};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{cast, nullif};
use datafusion::arrow::datatypes::{DataType, Float64Type, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr::InList;
use datafusion::logical_expr::{BinaryExpr, ColumnarValue, Expr, Like, Operator};
use datafusion::physical_expr_common::datum::apply_cmp;
use skep_formats::Bounds;

use super::key_set::MAY_JOIN;
use crate::expression::evaluate_once;
use crate::stack::with_room;

/// More stack than one level of a condition takes.
const LEVEL_BYTES: usize = 256 << 10;

/// A longer `IN` list counts as the range from its least to its greatest value.
const MOST_LISTED_VALUES: usize = 64;

/// Some runs of rows, with the bounds of each field of `schema`.
pub(super) struct Runs<'a> {
    pub(super) schema: &'a SchemaRef,
    pub(super) bounds: &'a [Bounds],
    pub(super) row_counts: &'a [u64],
}

/// What is known of an expression's values.
struct Operand {
    min: ArrayRef,
    max: ArrayRef,
    /// Where it is NULL in every row, and where in none.
    all_null: BooleanBuffer,
    none_null: BooleanBuffer,
    /// Statistics leave NaN out, and comparisons put it above all numbers.
    may_be_nan: bool,
}

impl Runs<'_> {
    /// The runs that may have a row for which the condition is `truth`, and so not NULL.
    pub(super) fn may_be(&self, condition: &Expr, truth: bool) -> BooleanBuffer {
        with_room(LEVEL_BYTES, || self.judge(condition, truth))
            .unwrap_or_else(|| BooleanBuffer::new_set(self.row_counts.len()))
    }

    fn judge(&self, condition: &Expr, truth: bool) -> Option<BooleanBuffer> {
        match condition {
            Expr::Not(inner) => Some(self.may_be(inner, !truth)),
            Expr::IsTrue(inner) | Expr::IsFalse(inner) if truth => {
                Some(self.may_be(inner, matches!(condition, Expr::IsTrue(_))))
            }
            Expr::IsNull(inner) => self.may_be_null(inner, truth),
            Expr::IsNotNull(inner) => self.may_be_null(inner, !truth),
            Expr::Column(_) => self.operand(condition)?.may_compare(Operator::Eq, &truth.into()),
            Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
                let (left, right) = (self.may_be(left, truth), self.may_be(right, truth));
                Some(if (*op == Operator::And) == truth { &left & &right } else { &left | &right })
            }
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
                let (operand, op, value) = match (left.as_literal(), right.as_literal()) {
                    (_, Some(value)) => (left, *op, value),
                    (Some(value), _) => (right, op.swap()?, value),
                    _ => return None,
                };
                match if truth { op } else { op.negate()? } {
                    Operator::IsNotDistinctFrom if value.is_null() => self.may_be_null(operand, true),
                    Operator::IsNotDistinctFrom => self.operand(operand)?.may_compare(Operator::Eq, value),
                    op => self.operand(operand)?.may_compare(op, value),
                }
            }
            Expr::ScalarFunction(call) if truth && call.name() == MAY_JOIN => {
                let [key, least, greatest] = &call.args[..] else { return None };
                Some(self.may_be(&key.clone().gt_eq(least.clone()).and(key.clone().lt_eq(greatest.clone())), true))
            }
            Expr::InList(InList { expr, list, negated }) => {
                let values = list.iter().map(Expr::as_literal).collect::<Option<Vec<_>>>()?;
                self.operand(expr)?.may_be_listed(&values, truth != *negated)
            }
            Expr::Like(Like { negated, expr, pattern, case_insensitive: false, escape_char: None })
                if truth != *negated =>
            {
                let pattern = pattern.as_literal()?.try_as_str()??;
                self.operand(expr)?.may_start_with(&pattern[..pattern.find(['%', '_', '\\']).unwrap_or(pattern.len())])
            }
            _ => None,
        }
    }

    fn may_be_null(&self, operand: &Expr, is_null: bool) -> Option<BooleanBuffer> {
        self.operand(operand).map(|operand| !if is_null { &operand.none_null } else { &operand.all_null })
    }

    /// A column, or a conversion of one that keeps its order.
    fn operand(&self, expr: &Expr) -> Option<Operand> {
        let (inner, target) = match expr {
            Expr::Column(column) => return self.column(self.schema.index_of(&column.name).ok()?),
            Expr::Cast(cast) => (&*cast.expr, None),
            Expr::ScalarFunction(call) => (call.args.first()?, Some(call.name().strip_prefix("cast<")?)),
            _ => return None,
        };
        let position = self.schema.index_of(&inner.try_as_col()?.name).ok()?;
        let (column, schema) = (self.column(position)?, Arc::new(self.schema.project(&[position]).ok()?));
        let convert = |ends| evaluate_once(expr, &RecordBatch::try_new(Arc::clone(&schema), vec![ends]).ok()?).ok();
        let (from, min, max) = (column.min.data_type().clone(), convert(column.min)?, convert(column.max)?);
        let keeps_order = match target {
            // The binder uses DataFusion's own cast only to widen a number.
            None => from.is_numeric() && min.data_type().is_numeric(),
            Some("timestamp>") => from == DataType::Date32,
            Some(target) => from.is_numeric() && (target == "double>" || target.starts_with("decimal")),
        };
        let none_null = BooleanBuffer::new_unset(self.row_counts.len());
        let may_be_nan = column.may_be_nan && min.data_type().is_floating();
        keeps_order.then_some(Operand { min, max, all_null: column.all_null, none_null, may_be_nan })
    }

    fn column(&self, position: usize) -> Option<Operand> {
        let (Bounds { min, max, null_counts }, data_type) =
            (&self.bounds[position], self.schema.field(position).data_type());
        let (mut min, mut max) = (cast(min, data_type).ok()?, cast(max, data_type).ok()?);
        if data_type.is_floating() {
            // A writer that lets NaN into one end has lost track of the other too.
            let is_nan = |ends: &ArrayRef| {
                let doubles = cast(ends, &DataType::Float64).ok()?;
                Some(doubles.as_primitive::<Float64Type>().iter().map(|end| end.is_some_and(f64::is_nan)).collect())
            };
            let is_lost = BooleanArray::from(&(is_nan(&min)? as BooleanBuffer) | &is_nan(&max)?);
            (min, max) = (nullif(&min, &is_lost).ok()?, nullif(&max, &is_lost).ok()?);
        }
        let all_null = self.counts(null_counts, |nulls, rows| nulls == rows);
        let none_null = self.counts(null_counts, |nulls, _| nulls == 0);
        Some(Operand { min, max, all_null, none_null, may_be_nan: data_type.is_floating() })
    }

    fn counts(&self, null_counts: &UInt64Array, holds: impl Fn(u64, u64) -> bool) -> BooleanBuffer {
        null_counts
            .iter()
            .zip(self.row_counts)
            .map(|(nulls, rows)| nulls.is_some_and(|nulls| holds(nulls, *rows)))
            .collect()
    }
}

impl Operand {
    fn may_compare(&self, operator: Operator, value: &ScalarValue) -> Option<BooleanBuffer> {
        let end = |ends: &ArrayRef, operator| unless_false(operator, Arc::clone(ends).into(), value);
        let by_numbers = match operator {
            Operator::Lt | Operator::LtEq => end(&self.min, operator)?,
            Operator::Gt | Operator::GtEq => end(&self.max, operator)?,
            Operator::Eq => &end(&self.min, Operator::LtEq)? & &end(&self.max, Operator::GtEq)?,
            Operator::NotEq => &end(&self.min, operator)? | &end(&self.max, operator)?,
            _ => return None,
        };
        let nan = || ScalarValue::from(f64::NAN).cast_to(self.min.data_type()).ok();
        let nan_passes = self.may_be_nan && unless_false(operator, nan()?.into(), value)?.value(0);
        Some(if nan_passes { !&self.all_null } else { &by_numbers & &!&self.all_null })
    }

    fn may_be_listed(&self, values: &[&ScalarValue], is_listed: bool) -> Option<BooleanBuffer> {
        let values = values.iter().filter(|value| !value.is_null());
        if !is_listed {
            let differs = values.take(MOST_LISTED_VALUES).map(|value| self.may_compare(Operator::NotEq, value));
            return differs.reduce(|all, next| Some(&all? & &next?))?;
        } else if values.clone().count() <= MOST_LISTED_VALUES {
            return values
                .map(|value| self.may_compare(Operator::Eq, value))
                .reduce(|any, next| Some(&any? | &next?))?;
        }
        let least = values.clone().reduce(|least, next| if next < least { next } else { least })?;
        let greatest = values.reduce(|greatest, next| if next > greatest { next } else { greatest })?;
        Some(&self.may_compare(Operator::GtEq, least)? & &self.may_compare(Operator::LtEq, greatest)?)
    }

    fn may_start_with(&self, prefix: &str) -> Option<BooleanBuffer> {
        let (min, max) = (self.min.as_string_view_opt()?, self.max.as_string_view_opt()?);
        let overlaps = |(min, max): (Option<&str>, Option<&str>)| {
            min.is_none_or(|min| min < prefix || min.starts_with(prefix)) && max.is_none_or(|max| max >= prefix)
        };
        Some(&min.iter().zip(max).map(overlaps).collect::<BooleanBuffer>() & &!&self.all_null)
    }
}

/// Where a comparison is true or unknown.
fn unless_false(operator: Operator, left: ColumnarValue, right: &ScalarValue) -> Option<BooleanBuffer> {
    let answers = match apply_cmp(operator, &left, &right.clone().into()).ok()? {
        ColumnarValue::Array(answers) => answers,
        ColumnarValue::Scalar(answer) => answer.to_array().ok()?,
    };
    Some(answers.as_boolean().iter().map(|answer| answer != Some(false)).collect())
}
