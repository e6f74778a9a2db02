//! Comparisons.
//!
//! DataFusion orders floats as Java does, provided that every NaN has the same bits: zeros are equal, and NaN equals
//! itself and is above all else. Every kernel here returns that one NaN.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use datafusion::arrow::compute::kernels::boolean;
use datafusion::arrow::datatypes::{DECIMAL256_MAX_PRECISION, DataType};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Cast, Expr, Operator};
use skep_formats::value::parse_double;

use crate::cast::cast_unchecked;
use crate::complex::{sort_map_entries, with_nulls};
use crate::kit::*;
use crate::types::{Digits, fold_types, is_float, is_moment};
use crate::{Context, and, cast, comparison_type, or};

macro_rules! comparison {
    ($names:expr, $signature:literal, $description:literal, $operator:ident) => {
        Definition::scalar($names, $signature, $description, 2..=2, |call| {
            let context = call.context();
            let [left, right] = call.into_array();
            compare(left, Operator::$operator, right, context)
        })
    };
}

pub(super) static DEFINITIONS: &[Definition] = &[
    comparison!(&["=", "=="], "a = b", "Whether a equals b; NULL if either is NULL.", Eq),
    comparison!(
        &["<=>", "is_not_distinct_from"],
        "a <=> b",
        "Whether a equals b, or both are NULL.",
        IsNotDistinctFrom
    ),
    comparison!(&["<>", "!="], "a <> b", "Whether a differs from b; NULL if either is NULL.", NotEq),
    comparison!(&["<"], "a < b", "Whether a is less than b.", Lt),
    comparison!(&["<="], "a <= b", "Whether a is at most b.", LtEq),
    comparison!(&[">"], "a > b", "Whether a is greater than b.", Gt),
    comparison!(&[">="], "a >= b", "Whether a is at least b.", GtEq),
    Definition::scalar(&["between"], "a BETWEEN low AND high", "Whether low <= a and a <= high.", 3..=3, |call| {
        let context = call.context();
        let [value, low, high] = call.into_array();
        between(value, low, high, false, context)
    }),
];

pub(super) fn compare(left: TypedExpr, operator: Operator, right: TypedExpr, context: &Context) -> Result<TypedExpr> {
    let equality = matches!(operator, Operator::Eq | Operator::NotEq | Operator::IsNotDistinctFrom);
    if let Some(complex) = [&left, &right].into_iter().find(|side| !equality && !side.hive_type.is_primitive()) {
        return Err(Error::arguments(&operator.to_string(), format!("values of {} have no order", complex.hive_type)));
    }
    let (left, right) = match (operator, &left.hive_type, &right.hive_type) {
        (Operator::IsNotDistinctFrom, HiveType::Boolean, text) if text.is_text() => {
            return same_truth(left, right, context);
        }
        (Operator::IsNotDistinctFrom, text, HiveType::Boolean) if text.is_text() => {
            return same_truth(right, left, context);
        }
        _ => comparable(left, right, context)?,
    };
    Ok(TypedExpr::binary(left.expr, operator, right.expr, HiveType::Boolean))
}

/// `truth <=> text`. Hive looks for NULLs before it reads both as numbers, so text that is no number gives NULL.
fn same_truth(truth: TypedExpr, text: TypedExpr, context: &Context) -> Result<TypedExpr> {
    Call::new("<=>", vec![truth, text], context).into_kernel(HiveType::Boolean, |batch| {
        let (truths, texts) = (batch.column(0, Bool), batch.column(1, Str));
        let same = |row| match (truths.get(row), texts.get(row)) {
            (Some(truth), Some(text)) => parse_double(text.as_bytes()).map(|number| number == f64::from(truth)),
            (truth, text) => Some(truth.is_none() && text.is_none()),
        };
        Ok(Arc::new((0..batch.rows()).map(same).collect::<BooleanArray>()))
    })
}

/// Two values in one Arrow type, on which DataFusion's comparisons give Hive's answers. Use them for nothing else: two
/// decimals that need more than 38 digits between them come back as `Decimal256`.
///
/// A constant is converted to the other side's type whenever that changes no answer, which leaves a column bare.
pub fn comparable(left: TypedExpr, right: TypedExpr, context: &Context) -> Result<(TypedExpr, TypedExpr)> {
    let right = adapt_constant(right, &left, context);
    let left = adapt_constant(left, &right, context);
    let ground = Ground::between(&left.hive_type, &right.hive_type)?;
    Ok((ground.bring(left, context)?, ground.bring(right, context)?))
}

/// Where two values are compared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Ground {
    Type(HiveType),
    /// Hive compares decimals exactly, even if no `DECIMAL` holds both.
    WideDecimal {
        scale: u8,
    },
}

impl Ground {
    pub(super) fn between(left: &HiveType, right: &HiveType) -> Result<Self> {
        let common = comparison_type(left, right)?;
        Ok(match (Digits::of(&common), Digits::of(left), Digits::of(right)) {
            (Some(common), Some(left), Some(right)) if !common.holds(left) || !common.holds(right) => {
                Self::WideDecimal { scale: left.scale.max(right.scale) }
            }
            _ if common == HiveType::Void => Self::Type(HiveType::Boolean),
            _ => Self::Type(common),
        })
    }

    pub(super) fn bring(&self, value: TypedExpr, context: &Context) -> Result<TypedExpr> {
        match self {
            Self::Type(common) if common.contains(&|part| matches!(part, HiveType::Map(..))) => {
                Call::new("sort_map_entries", vec![cast(value, common, context)?], context)
                    .into_kernel(common.clone(), |batch| sort_map_entries(batch.stored(0)))
            }
            Self::Type(common) => cast(value, common, context),
            Self::WideDecimal { scale } => {
                let constant = value.constant().is_some();
                let wide = DataType::Decimal256(DECIMAL256_MAX_PRECISION, scale.cast_signed());
                Ok(TypedExpr::native(Expr::Cast(Cast::new(Box::new(value.expr), wide)), value.hive_type, constant))
            }
        }
    }
}

/// `value` in the type of `other`, if it is a constant that means the same there; otherwise `value` itself.
pub(super) fn adapt_constant(value: TypedExpr, other: &TypedExpr, context: &Context) -> TypedExpr {
    if value.constant().is_none() || other.constant().is_some() || value.hive_type == other.hive_type {
        return value;
    }
    let value = match other.expr {
        Expr::Column(_) => read_as_column(&value, &other.hive_type, context).unwrap_or(value),
        _ => value,
    };
    convert_exactly(&value, &other.hive_type, context).unwrap_or(value)
}

/// Beside a bare column, Hive reads a constant as that column would: exactly for an exact number, rounded for a
/// `FLOAT`, and without trailing blanks for a `CHAR`. That also takes a timestamp past the strict check.
fn read_as_column(constant: &TypedExpr, column: &HiveType, context: &Context) -> Option<TypedExpr> {
    match (column, &constant.hive_type) {
        (HiveType::Char(_), HiveType::String) if constant.is_written() => {
            Some(TypedExpr::string(constant.constant_str()?.trim_end_matches(' ')))
        }
        (_, HiveType::Timestamp) if column.is_numeric() => {
            cast_unchecked(constant.clone(), &HiveType::Double, context).ok()
        }
        (HiveType::Float, HiveType::String | HiveType::Double) => cast(constant.clone(), column, context).ok(),
        (_, HiveType::String | HiveType::Float | HiveType::Double) if Digits::of(column).is_some() => {
            TypedExpr::decimal(cast(constant.clone(), &HiveType::String, context).ok()?.constant_str()?)
        }
        _ => None,
    }
}

/// The constant as a `target`, if comparing in that type gives the answers of comparing in their common type.
fn convert_exactly(constant: &TypedExpr, target: &HiveType, context: &Context) -> Option<TypedExpr> {
    let convert = |value: &TypedExpr, to: &HiveType| cast(value.clone(), to, context).ok();
    let common = comparison_type(&constant.hive_type, target).ok()?;
    // Exact numbers are compared without rounding to their common type.
    let exact = Digits::of(&common).is_some();
    let meant = if exact { constant.clone() } else { convert(constant, &common)? };
    let keeps_order = match (target, meant.constant()?) {
        _ if exact || common == *target || meant.is_null() => true,
        (HiveType::Date, _) => common == HiveType::Timestamp,
        (HiveType::Float, _) => true,
        (HiveType::Decimal { precision, .. }, ScalarValue::Float64(_)) => u32::from(*precision) <= f64::DIGITS,
        (_, ScalarValue::Float64(Some(number))) => target.is_integer() && number.abs() < 1e15,
        _ => false,
    };
    let converted = convert(&meant, target).filter(|_| keeps_order)?;
    // Going back through a decimal catches an integer that wrapped.
    let back = match Digits::of(&meant.hive_type) {
        Some(digits) => {
            convert(&converted, &digits.hive_type())?.constant() == convert(&meant, &digits.hive_type())?.constant()
        }
        None => convert(&converted, &meant.hive_type)? == meant,
    };
    back.then_some(converted)
}

/// `value [NOT] BETWEEN low AND high`.
pub fn between(
    value: TypedExpr,
    low: TypedExpr,
    high: TypedExpr,
    negated: bool,
    context: &Context,
) -> Result<TypedExpr> {
    // All three meet in one type. Only text and FLOAT could meet each bound in another.
    let common = fold_types([&low.hive_type, &high.hive_type, &value.hive_type], comparison_type)?;
    let settle = |operand: TypedExpr| match &common {
        _ if !operand.hive_type.is_text() && operand.hive_type != HiveType::Float => Ok(operand),
        common if *common == HiveType::Double || is_moment(common) => cast(operand, common, context),
        _ => Ok(operand),
    };
    let (value, low, high) = (settle(value)?, settle(low)?, settle(high)?);
    // Hive answers NULL as soon as it meets a NULL bound, even if the other would settle it. It reads the low bound
    // first, and stops after it only without NOT. What its optimizer works out from constants follows SQL.
    let [fixed_value, fixed_low, fixed_high] = [&value, &low, &high].map(|operand| operand.constant().is_some());
    let follows_sql = if negated { fixed_low && fixed_high } else { fixed_low || (fixed_value && fixed_high) };
    let (with_low, with_high) = if negated { (Operator::Lt, Operator::Gt) } else { (Operator::GtEq, Operator::LtEq) };
    let tests = vec![compare(value.clone(), with_low, low, context)?, compare(value, with_high, high, context)?];
    if follows_sql {
        return if negated { or(tests, context) } else { and(tests, context) };
    }
    Call::new(if negated { "outside" } else { "inside" }, tests, context).into_kernel(HiveType::Boolean, move |batch| {
        let (low, high) = (batch.array(0)?, batch.array(1)?);
        let combine = if negated { boolean::or } else { boolean::and_kleene };
        with_nulls(&(Arc::new(combine(low.as_boolean(), high.as_boolean())?) as ArrayRef), low.nulls())
    })
}

/// A value as a key for grouping, partitioning or sorting. It makes one NaN of the several that a file can hold.
pub fn key(value: TypedExpr) -> TypedExpr {
    if !is_float(&value.hive_type) {
        return value;
    }
    let (context, hive_type) = (Context::default(), value.hive_type.clone());
    let keyed = Call::new("key", vec![value], &context).into_kernel(hive_type, |batch| match batch.result_type() {
        DataType::Float32 => batch.map(Float, Some),
        _ => batch.map(Double, Some),
    });
    keyed.expect("building a kernel cannot fail")
}
