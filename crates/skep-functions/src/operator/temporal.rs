//! Intervals, and arithmetic on them, dates and timestamps.

use skep_formats::value::{
    NANOS_PER_DAY, NANOS_PER_SECOND, POWERS_OF_TEN, join_timestamp, parse_decimal, parse_interval_day_time,
    parse_interval_year_month, split_timestamp,
};

use crate::cast::timestamp_in_range;
use crate::hybrid_calendar::add_months;
use crate::kit::*;
use crate::{Context, cast, literal};

/// The unit that follows the value in `INTERVAL value unit`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum IntervalUnit {
    /// A whole number of years.
    Year,
    /// A whole number of months.
    Month,
    /// A whole number of days.
    Day,
    /// A whole number of hours.
    Hour,
    /// A whole number of minutes.
    Minute,
    /// A number of seconds, which may have a fraction.
    Second,
    /// `years-months`.
    YearToMonth,
    /// `days hours:minutes:seconds`.
    DayToSecond,
}

impl IntervalUnit {
    /// The months or nanoseconds in so many of this unit.
    fn parse(self, text: &str) -> Result<i128> {
        let count = |size: i128| text.parse::<i32>().ok().map(|count| i128::from(count) * size);
        let length = match self {
            Self::Year => count(12).filter(|months| i32::try_from(*months).is_ok()),
            Self::Month => count(1),
            Self::Day => count(NANOS_PER_DAY),
            Self::Hour => count(3600 * NANOS_PER_SECOND),
            Self::Minute => count(60 * NANOS_PER_SECOND),
            Self::Second => parse_decimal(text.as_bytes(), 28, 9),
            Self::YearToMonth => parse_interval_year_month(text.as_bytes()).map(i128::from),
            Self::DayToSecond => parse_interval_day_time(text.as_bytes()),
        };
        length.ok_or_else(|| literal::invalid(text, &format!("interval of unit {self:?}")))
    }
}

/// `INTERVAL value unit`, where the value is text or an exact number.
pub fn interval(value: TypedExpr, unit: IntervalUnit, context: &Context) -> Result<TypedExpr> {
    let text = cast(value, &HiveType::Varchar(u16::MAX), context)?;
    if let Some(text) = text.constant_str() {
        unit.parse(text)?;
    }
    let name = format!("interval<{unit:?}>");
    let call = Call::new(&name, vec![text], context);
    if matches!(unit, IntervalUnit::Year | IntervalUnit::Month | IntervalUnit::YearToMonth) {
        let months = move |text: &str| Ok(Some(unit.parse(text)? as i32));
        call.into_kernel(HiveType::IntervalYearMonth, move |batch| batch.try_map(Str, months))
    } else {
        call.into_kernel(HiveType::IntervalDayTime, move |batch| batch.try_map(Str, |text| unit.parse(text).map(Some)))
    }
}

/// Binds `+` or `-` when an operand is a date, a timestamp or an interval.
pub(super) fn bind(call: Call, subtract: bool) -> Result<TypedExpr> {
    use HiveType::{Date as DATE, IntervalDayTime as NANOS, IntervalYearMonth as MONTHS, Timestamp as TIMESTAMP};
    let (name, context) = (call.name(), call.context());
    let [mut left, mut right] = call.into_array();
    if !subtract && matches!(right.hive_type, DATE | TIMESTAMP) && matches!(left.hive_type, MONTHS | NANOS) {
        std::mem::swap(&mut left, &mut right);
    }
    let (sign, types) = (if subtract { -1i8 } else { 1 }, (left.hive_type.clone(), right.hive_type.clone()));
    let call = |left, right| Call::new(name, vec![left, right], context);
    let timestamp = |moment| cast(moment, &TIMESTAMP, context);
    let nanos_apart = move |batch: &Batch| {
        batch.map((Decimal, Decimal), |(left, right)| {
            Some(left + i128::from(sign) * right).filter(|nanos| nanos.abs() < POWERS_OF_TEN[28])
        })
    };
    match types {
        (MONTHS, MONTHS) => call(left, right).into_kernel(MONTHS, move |batch| {
            batch.map((Int, Int), |(left, right)| left.checked_add(right.checked_mul(sign.into())?))
        }),
        (NANOS, NANOS) => call(left, right).into_kernel(NANOS, nanos_apart),
        (DATE | TIMESTAMP, DATE | TIMESTAMP) if subtract => call(timestamp(left)?, timestamp(right)?)
            .into_kernel(NANOS, |batch| {
                batch.map((Timestamp, Timestamp), |(left, right)| Some(as_subtracted(left) - as_subtracted(right)))
            }),
        (DATE, MONTHS) => call(left, right).into_kernel(DATE, move |batch| {
            batch.map((Date, Int), |(days, months)| add_months(days, i64::from(sign) * i64::from(months)))
        }),
        (TIMESTAMP, MONTHS) => call(left, right).into_kernel(TIMESTAMP, move |batch| {
            batch.map((Timestamp, Int), |(at, months)| {
                let (days, time) = split_timestamp(at);
                timestamp_in_range(join_timestamp(add_months(days, i64::from(sign) * i64::from(months))?, time))
            })
        }),
        (DATE | TIMESTAMP, NANOS) => call(timestamp(left)?, right).into_kernel(TIMESTAMP, move |batch| {
            batch.map((Timestamp, Decimal), |(at, nanos)| timestamp_in_range(at + i128::from(sign) * nanos))
        }),
        (DATE, HiveType::TinyInt | HiveType::SmallInt | HiveType::Int) => {
            call(left, cast(right, &HiveType::Int, context)?).into_kernel(DATE, move |batch| {
                batch.map((Date, Int), |(date, days)| date.checked_add(days.checked_mul(sign.into())?))
            })
        }
        (left, right) => Err(Error::arguments(name, format!("does not apply to {left} and {right}"))),
    }
}

/// Hive takes the seconds of a time before 1970 toward zero, and then adds its fraction all the same.
#[inline]
fn as_subtracted(at: i128) -> i128 {
    if at < 0 && at.rem_euclid(NANOS_PER_SECOND) >= 1_000_000 { at + NANOS_PER_SECOND } else { at }
}
