//! From DataFusion's conditions on the values that are handed out, to conditions on their carriers.
//!
//! A translation is true, false or NULL for exactly the same rows. A condition that has none stays in DataFusion's
//! plan.

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr::InList;
use datafusion::logical_expr::{Between, BinaryExpr, Expr, Like, Operator, binary_expr, ident, lit};
use skep_formats::carrier;
use skep_types::{Column, HiveType};

use crate::rows::nanos_a_tick;

/// A condition that is nested deeper is left to DataFusion.
const MOST_LEVELS: usize = 128;

pub(super) struct Translator<'a> {
    pub(super) columns: &'a [Column],
    /// The same columns, as they are handed out.
    pub(super) schema: &'a Schema,
    pub(super) is_view: bool,
}

impl Translator<'_> {
    pub(super) fn condition(&self, condition: &Expr) -> Option<Expr> {
        self.nested(condition, MOST_LEVELS)
    }

    fn nested(&self, condition: &Expr, levels: usize) -> Option<Expr> {
        let inner = |part: &Expr| self.nested(part, levels.checked_sub(1)?);
        let negated_if = |negated: bool, test: Expr| if negated { !test } else { test };
        Some(match condition {
            Expr::Column(_) => {
                self.column(condition).filter(|(_, at)| self.columns[*at].hive_type == HiveType::Boolean)?.0
            }
            Expr::Not(part) => !inner(part)?,
            Expr::IsNull(operand) => self.column(operand)?.0.is_null(),
            Expr::IsNotNull(operand) => self.column(operand)?.0.is_not_null(),
            Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
                binary_expr(inner(left)?, *op, inner(right)?)
            }
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
                self.compare(left, *op, right).or_else(|| self.compare(right, op.swap()?, left))?
            }
            Expr::Between(Between { expr, negated, low, high }) => {
                let (low, high) = (self.compare(expr, Operator::GtEq, low)?, self.compare(expr, Operator::LtEq, high)?);
                negated_if(*negated, low.and(high))
            }
            Expr::InList(InList { expr, list, negated }) if !list.is_empty() => {
                let (column, at) = self.column(expr)?;
                let values = list.iter().map(|item| Some(lit(self.same_value(at, self.constant(at, item)?)?)));
                column.in_list(values.collect::<Option<_>>()?, *negated)
            }
            Expr::Like(Like { negated, expr, pattern, escape_char: None, case_insensitive: false }) => {
                let (column, at) = self.column(expr)?;
                let text = self.constant(at, pattern)?.try_as_str()??;
                // Several stray bytes can be shown as one character, which `_` would count differently.
                let is_exact = self.is_plain(text) && !text.contains(['_', '\\']);
                let is_unpadded = !matches!(self.columns[at].hive_type, HiveType::Char(_));
                let like = Like::new(*negated, column.into(), pattern.clone(), None, false);
                (is_exact && is_unpadded).then_some(Expr::Like(like))?
            }
            _ => return None,
        })
    }

    fn compare(&self, column: &Expr, op: Operator, constant: &Expr) -> Option<Expr> {
        use Operator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
        let (column, at) = self.column(column)?;
        let value = self.constant(at, constant)?;
        match (&self.columns[at].hive_type, op) {
            (HiveType::Timestamp | HiveType::TimestampLocalTz, _) => {
                let [first, last] = nanos_within(value)?;
                Some(match op {
                    Lt | GtEq => binary_expr(column, op, first),
                    LtEq | Gt => binary_expr(column, op, last),
                    Eq => column.clone().gt_eq(first).and(column.lt_eq(last)),
                    NotEq => column.clone().lt(first).or(column.gt(last)),
                    _ => return None,
                })
            }
            // Padding changes the order of a text and one that goes on with a tab.
            (HiveType::Char(_), Lt | LtEq | Gt | GtEq) => None,
            (_, Eq | NotEq | Lt | LtEq | Gt | GtEq) => Some(binary_expr(column, op, lit(self.same_value(at, value)?))),
            _ => None,
        }
    }

    /// A bare column, and its position.
    fn column(&self, expr: &Expr) -> Option<(Expr, usize)> {
        let name = &expr.try_as_col()?.name;
        Some((ident(name), self.schema.index_of(name).ok()?))
    }

    /// A constant of the very type of a column.
    fn constant<'a>(&self, at: usize, expr: &'a Expr) -> Option<&'a ScalarValue> {
        expr.as_literal().filter(|value| !value.is_null() && value.data_type() == *self.schema.field(at).data_type())
    }

    /// The one carrier that a column hands out as this value. Floats have none: a scan's statistics put every NaN above
    /// all numbers, as Hive does, and DataFusion goes by its sign.
    fn same_value(&self, at: usize, value: &ScalarValue) -> Option<ScalarValue> {
        let text = || value.try_as_str().flatten().filter(|text| self.is_plain(text));
        match &self.columns[at].hive_type {
            HiveType::Boolean | HiveType::Decimal { .. } | HiveType::Date | HiveType::Binary => Some(value.clone()),
            integer if integer.is_integer() => Some(value.clone()),
            HiveType::String | HiveType::Varchar(_) => text().map(|_| value.clone()),
            HiveType::Char(length) => {
                let padded = text().filter(|text| text.chars().count() == usize::from(*length))?;
                Some(ScalarValue::Utf8View(Some(padded.trim_end_matches(' ').into())))
            }
            _ => None,
        }
    }

    /// Whether a text compares alike with bytes that are not UTF-8, be they carried or shown as U+FFFD. A view can join
    /// such bytes into any character outside ASCII.
    fn is_plain(&self, text: &str) -> bool {
        if self.is_view { text.is_ascii() } else { text.chars().all(|c| c < char::REPLACEMENT_CHARACTER) }
    }
}

/// The first and the last carrier that are handed out as this timestamp.
fn nanos_within(timestamp: &ScalarValue) -> Option<[Expr; 2]> {
    let (DataType::Timestamp(unit, _), DataType::Decimal128(digits, scale)) =
        (timestamp.data_type(), carrier::TIMESTAMP)
    else {
        return None;
    };
    let ScalarValue::Int64(Some(ticks)) = timestamp.cast_to(&DataType::Int64).ok()? else { return None };
    let first = i128::from(ticks) * nanos_a_tick(unit);
    let carrier = |nanos: i128| {
        (nanos.abs() < 10_i128.pow(digits.into())).then(|| lit(ScalarValue::Decimal128(Some(nanos), digits, scale)))
    };
    Some([carrier(first)?, carrier(first + nanos_a_tick(unit) - 1)?])
}
