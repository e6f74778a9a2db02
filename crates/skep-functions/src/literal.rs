//! Constants, from Rust values and from the text of HiveQL's literals.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use skep_formats::carrier::arrow_type;
use skep_formats::value::{
    POWERS_OF_TEN, join_timestamp, parse_date, parse_decimal, parse_timestamp, parse_timestamp_tz,
};
use skep_types::{HiveType, MAX_DECIMAL_PRECISION};

use crate::{Context, Error, Result, TypedExpr};

impl TypedExpr {
    pub(crate) fn literal(value: ScalarValue, hive_type: HiveType) -> Self {
        Self::new(Expr::Literal(value, None), hive_type)
    }

    /// A constant of a type that is carried as a decimal.
    pub(crate) fn unscaled(value: i128, hive_type: HiveType) -> Self {
        let DataType::Decimal128(precision, scale) = arrow_type(&hive_type) else {
            unreachable!("{hive_type} is not carried as a decimal")
        };
        Self::literal(ScalarValue::Decimal128(Some(value), precision, scale), hive_type)
    }

    /// A bare `NULL`.
    pub fn null() -> Self {
        Self::literal(ScalarValue::Null, HiveType::Void)
    }

    /// A NULL of this type.
    pub fn null_of(hive_type: &HiveType) -> Self {
        let null = ScalarValue::try_new_null(&arrow_type(hive_type)).expect("every carrier has a null scalar");
        Self::literal(null, hive_type.clone())
    }

    /// A `BOOLEAN` constant.
    pub fn boolean(value: bool) -> Self {
        Self::literal(value.into(), HiveType::Boolean)
    }

    /// An `INT` constant.
    pub fn int(value: i32) -> Self {
        Self::literal(value.into(), HiveType::Int)
    }

    /// A `BIGINT` constant.
    pub fn bigint(value: i64) -> Self {
        Self::literal(value.into(), HiveType::BigInt)
    }

    /// A `DOUBLE` constant.
    pub fn double(value: f64) -> Self {
        Self::literal(value.into(), HiveType::Double)
    }

    /// A `STRING` constant.
    pub fn string(text: &str) -> Self {
        Self::literal(ScalarValue::Utf8View(Some(text.into())), HiveType::String)
    }

    /// A numeric literal, with its suffix if it has one: `Y`, `S`, `L`, `D` or `BD`. Without one it is a `DOUBLE`
    /// if it has an exponent, and otherwise the first of `INT`, `BIGINT`, `DECIMAL` and `DOUBLE` that holds it.
    pub fn number(text: &str) -> Result<Self> {
        let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let double = || digits.parse().ok().map(Self::double);
        let (number, expected) = match text[digits.len()..].to_ascii_uppercase().as_str() {
            "Y" => (digits.parse::<i8>().ok().map(|n| Self::literal(n.into(), HiveType::TinyInt)), "tinyint"),
            "S" => (digits.parse::<i16>().ok().map(|n| Self::literal(n.into(), HiveType::SmallInt)), "smallint"),
            "L" => (digits.parse().ok().map(Self::bigint), "bigint"),
            "D" => (double(), "double"),
            "BD" => (Self::decimal(digits), "decimal"),
            "" if digits.contains(['e', 'E']) => (double(), "number"),
            "" => {
                let integer = digits.parse().map(Self::int).or_else(|_| digits.parse().map(Self::bigint));
                (integer.ok().or_else(|| Self::decimal(digits)).or_else(double), "number")
            }
            _ => (None, "number"),
        };
        number.ok_or_else(|| invalid(text, expected))
    }

    /// The narrowest decimal that holds a number: `HiveDecimal` drops trailing zeros, so `1.50` is a `DECIMAL(2,1)`.
    pub(crate) fn decimal(text: &str) -> Option<Self> {
        let parse = |scale| Some((parse_decimal(text.as_bytes(), MAX_DECIMAL_PRECISION, scale)?, scale));
        let written_scale = match text.split_once('.') {
            _ if text.contains(['e', 'E']) => MAX_DECIMAL_PRECISION,
            Some((_, fraction)) => fraction.len().min(MAX_DECIMAL_PRECISION.into()) as u8,
            None => 0,
        };
        let (value, scale) = (0..=written_scale).rev().find_map(parse)?;
        Some(Self::narrowest_decimal(value, scale))
    }

    pub(crate) fn narrowest_decimal(value: i128, scale: u8) -> Self {
        let (value, scale) = without_trailing_zeros(value, scale);
        let digits = POWERS_OF_TEN.partition_point(|power| *power <= value.abs()) as u8;
        Self::unscaled(value, HiveType::Decimal { precision: digits.max(scale).max(1), scale })
    }

    /// `DATE 'text'`.
    pub fn date(text: &str) -> Result<Self> {
        let days = parse_date(text.as_bytes()).ok_or_else(|| invalid(text, "date"))?;
        Ok(Self::literal(ScalarValue::Date32(Some(days)), HiveType::Date))
    }

    /// `TIMESTAMP 'text'`.
    pub fn timestamp(text: &str) -> Result<Self> {
        let midnight = || {
            parse_date(text.as_bytes()).filter(|_| !text.trim().contains([' ', 'T'])).map(|day| join_timestamp(day, 0))
        };
        let nanos = parse_timestamp(text.as_bytes()).or_else(midnight).ok_or_else(|| invalid(text, "timestamp"))?;
        Ok(Self::unscaled(nanos, HiveType::Timestamp))
    }

    /// `TIMESTAMPLOCALTZ 'text'`, in the session's time zone unless the text names one.
    pub fn timestamp_local_tz(text: &str, context: &Context) -> Result<Self> {
        let nanos = parse_timestamp_tz(text.as_bytes(), context.time_zone());
        let nanos = nanos.ok_or_else(|| invalid(text, "timestamp with local time zone"))?;
        Ok(Self::unscaled(nanos, HiveType::TimestampLocalTz))
    }
}

/// A decimal's digits and scale, as `HiveDecimal` holds them.
pub(crate) fn without_trailing_zeros(mut digits: i128, mut scale: u8) -> (i128, u8) {
    while scale > 0 && digits % 10 == 0 {
        (digits, scale) = (digits / 10, scale - 1);
    }
    (digits, scale)
}

pub(crate) fn invalid(text: &str, expected: &str) -> Error {
    Error::Literal { text: text.into(), expected: expected.into() }
}
