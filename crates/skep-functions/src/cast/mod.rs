//! Conversions between types. A value that does not fit its new type becomes NULL.

mod complex;
mod number;
mod text;
mod time;

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, new_null_array};
use datafusion::logical_expr::{Cast, Expr};
use skep_formats::carrier::arrow_type;
use skep_formats::value::Zone;
use skep_types::HiveType::{self, *};

pub(crate) use self::time::{seconds_as_double, timestamp_in_range};
use crate::kit::{Batch, Call, Definition};
use crate::types::{is_moment, pairs_inside};
use crate::{Context, Error, Result, TypedExpr};

const STRICT_TIMESTAMPS: &str = "hive.strict.timestamp.conversion";

/// `CAST(value AS to)`. Arrays, maps, structs and unions are converted part by part, by position.
pub fn cast(value: TypedExpr, to: &HiveType, context: &Context) -> Result<TypedExpr> {
    let from = value.hive_type.clone();
    if from == *to {
        return Ok(value);
    }
    check(&from, to, context).map_err(|error| match error {
        Error::Cast { .. } => unsupported(&from, to),
        other => other,
    })?;
    cast_unchecked(value, to, context)
}

/// A [`cast`] between types that convert, whatever Hive's strict checks say.
pub(crate) fn cast_unchecked(value: TypedExpr, to: &HiveType, context: &Context) -> Result<TypedExpr> {
    let from = value.hive_type.clone();
    if value.is_null() {
        return Ok(TypedExpr::null_of(to));
    }
    if keeps_every_value(&from, to) {
        return Ok(TypedExpr::new(value.expr, to.clone()));
    }
    if widens_natively(&from, to) && value.constant().is_none() {
        return Ok(TypedExpr::new(Expr::Cast(Cast::new(Box::new(value.expr), arrow_type(to))), to.clone()));
    }
    let (converter, target) = (Converter::new(context), to.clone());
    Call::new(&format!("cast<{to}>"), vec![value], context)
        .into_kernel(to.clone(), move |batch| converter.convert(batch.stored(0), &from, &target))
}

/// Converts a value for a column of type `to`, as `INSERT` does:
/// like [`cast`], but a complex value does not become text.
pub fn assign(value: TypedExpr, to: &HiveType, context: &Context) -> Result<TypedExpr> {
    if !keeps_shape(&value.hive_type, to) {
        return Err(unsupported(&value.hive_type, to));
    }
    cast(value, to, context)
}

fn keeps_shape(from: &HiveType, to: &HiveType) -> bool {
    from.is_primitive() || pairs_inside(from, to).is_some_and(|mut pairs| pairs.all(|(from, to)| keeps_shape(from, to)))
}

fn check(from: &HiveType, to: &HiveType, context: &Context) -> Result<()> {
    let number = |hive_type: &HiveType| hive_type.is_numeric() || *hive_type == Boolean;
    let allowed = match (from, to) {
        _ if from == to => true,
        (Void, _) | (_, String) => true,
        _ if !from.is_primitive() || !to.is_primitive() => match pairs_inside(from, to) {
            Some(mut pairs) => return pairs.try_for_each(|(from, to)| check(from, to, context)),
            None => false,
        },
        (_, Void) => false,
        _ if from.is_text() || to.is_text() || (number(from) && number(to)) || (is_moment(from) && is_moment(to)) => {
            true
        }
        (Boolean, Timestamp) | (Timestamp, Decimal { .. }) => true,
        (Date | Timestamp, _) if number(to) => return check_strictness(from, to, context),
        (_, Timestamp) if number(from) => return check_strictness(from, to, context),
        _ => false,
    };
    if allowed { Ok(()) } else { Err(unsupported(from, to)) }
}

fn check_strictness(from: &HiveType, to: &HiveType, context: &Context) -> Result<()> {
    if context.flag(STRICT_TIMESTAMPS, true) {
        return Err(Error::Strict { what: format!("converting {from} to {to}"), setting: STRICT_TIMESTAMPS });
    }
    Ok(())
}

/// Whether the carried values are the same in both types.
fn keeps_every_value(from: &HiveType, to: &HiveType) -> bool {
    match (from, to) {
        (_, String) => from.is_text(),
        (Varchar(from), Varchar(to)) => from <= to,
        (Char(from), Char(to)) => from <= to,
        _ => from == to,
    }
}

/// Whether Arrow's cast agrees with Hive's. DataFusion sees through its own casts when it prunes and estimates.
fn widens_natively(from: &HiveType, to: &HiveType) -> bool {
    matches!(
        (from, to),
        (TinyInt, SmallInt)
            | (TinyInt | SmallInt, Int)
            | (TinyInt | SmallInt | Int, BigInt)
            | (TinyInt | SmallInt | Int | BigInt, Float)
            | (TinyInt | SmallInt | Int | BigInt | Float, Double)
    )
}

/// Converts arrays, under a session's settings.
#[derive(Clone, Copy)]
pub(crate) struct Converter {
    zone: Zone,
    /// The day on which the statement started, where a bare time of day falls.
    today: i32,
    integers_are_seconds: bool,
}

impl Converter {
    pub(crate) fn new(context: &Context) -> Self {
        let integers_are_seconds = context.flag("hive.int.timestamp.conversion.in.seconds", false);
        Self { zone: context.time_zone(), today: context.today(), integers_are_seconds }
    }

    /// Converts between types that [`cast`] accepts.
    pub(crate) fn convert(self, array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
        if keeps_every_value(from, to) {
            return Ok(Arc::clone(array));
        }
        let values = Batch::new([(Arc::clone(array), false)], array.len(), arrow_type(to));
        match from {
            Void => Ok(new_null_array(values.result_type(), array.len())),
            _ if !from.is_primitive() && *to == String => complex::print(&values, from, self.zone),
            _ if !from.is_primitive() => complex::convert(self, array, from, to),
            _ if from.is_text() => text::parse(self, &values, from, to),
            _ if to.is_text() => self.convert(&text::print(&values, from, to, self.zone)?, &String, to),
            _ if is_moment(from) || is_moment(to) => time::convert(self, &values, from, to),
            _ => number::convert(&values, from, to),
        }
    }
}

fn unsupported(from: &HiveType, to: &HiveType) -> Error {
    Error::Cast { from: from.clone(), to: to.clone() }
}

pub(crate) fn is_cast_function(name: &str) -> bool {
    DEFINITIONS.iter().any(|definition| definition.names.contains(&name))
}

macro_rules! cast_functions {
    ($($name:literal $(| $synonym:literal)? => $to:expr,)*) => {
        &[$(Definition::scalar(
            &[$name $(, $synonym)?],
            concat!($name, "(x)"),
            concat!("Converts x to the type ", $name, ", as CAST does."),
            1..=1,
            |call| {
                let context = call.context();
                let [value] = call.into_array();
                cast(value, &$to, context)
            },
        )),*]
    };
}

pub(crate) static DEFINITIONS: &[Definition] = cast_functions! {
    "boolean" | "udftoboolean" => Boolean,
    "tinyint" | "udftobyte" => TinyInt,
    "smallint" | "udftoshort" => SmallInt,
    "int" | "udftointeger" => Int,
    "bigint" | "udftolong" => BigInt,
    "float" | "udftofloat" => Float,
    "double" | "udftodouble" => Double,
    "decimal" => HiveType::DEFAULT_DECIMAL,
    "string" => String,
    "binary" => Binary,
    "date" => Date,
    "timestamp" => Timestamp,
    "interval_year_month" => IntervalYearMonth,
    "interval_day_time" => IntervalDayTime,
};
