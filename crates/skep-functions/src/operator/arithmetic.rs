//! `+`, `-`, `*`, `/`, `%` and `DIV`.

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::compute::kernels::numeric::neg_wrapping;
use datafusion::arrow::datatypes::{
    ArrowNativeTypeOp, ArrowPrimitiveType, Float32Type, Float64Type, Int32Type, Int64Type,
};
use datafusion::logical_expr::Operator;

use super::pairwise::pairwise;
use super::{decimal, temporal};
use crate::cast;
use crate::kit::*;
use crate::types::{is_moment, wider_number};

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["+"], "a + b", "Adds numbers, or an interval to a date or timestamp.", 1..=2, |call| {
        if call.len() == 1 { positive(call) } else { binary(call, Arithmetic::Add) }
    }),
    Definition::scalar(&["-"], "a - b", "Subtracts numbers, dates, timestamps or intervals.", 1..=2, |call| {
        if call.len() == 1 { negative(call) } else { binary(call, Arithmetic::Subtract) }
    }),
    Definition::scalar(&["*"], "a * b", "Multiplies two numbers.", 2..=2, |call| binary(call, Arithmetic::Multiply)),
    Definition::scalar(&["/"], "a / b", "Divides a by b, keeping the fraction; NULL if b is zero.", 2..=2, |call| {
        binary(call, Arithmetic::Divide)
    }),
    Definition::scalar(
        &["%", "mod"],
        "a % b",
        "The remainder, with the sign of a; NULL if b is zero.",
        2..=2,
        |call| binary(call, Arithmetic::Remainder),
    ),
    Definition::scalar(
        &["div"],
        "a DIV b",
        "Divides two integers and drops the fraction; NULL if b is zero.",
        2..=2,
        quotient,
    ),
    Definition::scalar(&["positive"], "positive(a)", "The number or interval itself.", 1..=1, positive),
    Definition::scalar(&["negative"], "negative(a)", "The number or interval with the other sign.", 1..=1, negative),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

fn binary(call: Call, operation: Arithmetic) -> Result<TypedExpr> {
    let on_time = call.args().iter().any(|arg| is_moment(&arg.hive_type) || is_interval(&arg.hive_type));
    if on_time && matches!(operation, Arithmetic::Add | Arithmetic::Subtract) {
        return temporal::bind(call, operation == Arithmetic::Subtract);
    }
    let result = match (operand_type(&call, 0)?, operand_type(&call, 1)?) {
        (HiveType::Void, HiveType::Void) if operation != Arithmetic::Divide => return Ok(TypedExpr::null()),
        (HiveType::Void, HiveType::Decimal { .. }) | (HiveType::Decimal { .. }, HiveType::Void) => HiveType::Double,
        (HiveType::Void, other) | (other, HiveType::Void) => other,
        (left, right) => wider_number(&left, &right),
    };
    let result = match result {
        HiveType::Decimal { .. } => return decimal::bind(call, operation),
        _ if operation == Arithmetic::Divide => HiveType::Double,
        other => other,
    };
    let call = call.cast_all(&result)?;
    let operator = match (&result, operation) {
        (HiveType::Double, _) => {
            return call.into_kernel(result, move |batch| floating::<Float64Type>(batch, operation));
        }
        (HiveType::Float, _) => {
            return call.into_kernel(result, move |batch| floating::<Float32Type>(batch, operation));
        }
        // DataFusion's integers wrap, as Java's do.
        (_, Arithmetic::Add) => Operator::Plus,
        (_, Arithmetic::Subtract) => Operator::Minus,
        (_, Arithmetic::Multiply) => Operator::Multiply,
        _ => return integer_remainder(call, result),
    };
    let [left, right] = call.into_array();
    Ok(TypedExpr::binary(left.expr, operator, right.expr, result))
}

fn is_interval(hive_type: &HiveType) -> bool {
    matches!(hive_type, HiveType::IntervalYearMonth | HiveType::IntervalDayTime)
}

/// Text takes part in arithmetic as a `DOUBLE`.
fn operand_type(call: &Call, index: usize) -> Result<HiveType> {
    match call.hive_type(index) {
        text if text.is_text() => Ok(HiveType::Double),
        number if number.is_numeric() || *number == HiveType::Void => Ok(number.clone()),
        _ => Err(call.wrong_type(index, "a number")),
    }
}

fn floating<T: ArrowPrimitiveType<Native: Output>>(batch: &Batch, operation: Arithmetic) -> Result<ArrayRef> {
    let values = match operation {
        Arithmetic::Add => pairwise::<T>(batch, T::Native::add_wrapping),
        Arithmetic::Subtract => pairwise::<T>(batch, T::Native::sub_wrapping),
        Arithmetic::Multiply => pairwise::<T>(batch, T::Native::mul_wrapping),
        Arithmetic::Divide => return unless_zero::<T>(batch, T::Native::div_wrapping),
        Arithmetic::Remainder => return unless_zero::<T>(batch, T::Native::mod_wrapping),
    };
    Output::array(values, batch.nulls(), batch.result_type())
}

/// Applies a division, which gives NULL where the divisor is zero.
fn unless_zero<T: ArrowPrimitiveType<Native: Output>>(
    batch: &Batch,
    divide: impl Fn(T::Native, T::Native) -> T::Native,
) -> Result<ArrayRef> {
    let values = pairwise::<T>(batch, |left, right| divide(left, if right.is_zero() { T::Native::ONE } else { right }));
    let divisors = batch.stored(1).as_primitive::<T>().values();
    let nulls = if divisors.iter().any(|divisor| divisor.is_zero()) {
        batch.fill(|row| Ok((!divisors[batch.position(1, row)].is_zero()).then_some(())))?.1
    } else {
        batch.nulls()
    };
    Output::array(values, nulls, batch.result_type())
}

fn integer_remainder(call: Call, result: HiveType) -> Result<TypedExpr> {
    match result {
        HiveType::BigInt => call.into_kernel(result, remainders::<Int64Type>),
        HiveType::Int => call.into_kernel(result, remainders::<Int32Type>),
        _ => {
            let context = call.context();
            cast(integer_remainder(call.cast_all(&HiveType::Int)?, HiveType::Int)?, &result, context)
        }
    }
}

/// Division is slow. A constant divisor and dividends of 32 bits allow two multiplications in its place (Lemire, Kaser
/// and Kurz, "Faster remainder by direct computation").
fn remainders<T>(batch: &Batch) -> Result<ArrayRef>
where
    T: ArrowPrimitiveType<Native: Output + Into<i64> + From<i32>>,
{
    let [dividends, divisors] = [0, 1].map(|index| &batch.stored(index).as_primitive::<T>().values()[..]);
    if let &[divisor] = divisors
        && let Ok(divisor @ 2..) = i32::try_from(divisor.into())
        && dividends.iter().fold(0, |bits, dividend| bits | (*dividend).into()) >> 32 == 0
    {
        let reciprocal = u64::MAX / divisor as u64 + 1;
        let remainder = |dividend: i64| (u128::from(reciprocal.wrapping_mul(dividend as u64)) * divisor as u128) >> 64;
        let values = dividends.iter().map(|dividend| T::Native::from(remainder((*dividend).into()) as i32));
        return Output::array(values.collect(), batch.nulls(), batch.result_type());
    }
    unless_zero::<T>(batch, T::Native::mod_wrapping)
}

/// Hive fails on a zero divisor. NULL is safer here, since DataFusion may evaluate `a DIV b` before `b <> 0`.
fn quotient(call: Call) -> Result<TypedExpr> {
    call.check_integers()?;
    call.cast_all(&HiveType::BigInt)?
        .into_kernel(HiveType::BigInt, |batch| unless_zero::<Int64Type>(batch, i64::wrapping_div))
}

fn signed_type(call: &Call) -> Result<HiveType> {
    match call.hive_type(0) {
        interval if is_interval(interval) => Ok(interval.clone()),

        _ => operand_type(call, 0),
    }
}

fn positive(call: Call) -> Result<TypedExpr> {
    signed_type(&call)?;
    let [value] = call.into_array();
    Ok(value)
}

fn negative(call: Call) -> Result<TypedExpr> {
    let result = signed_type(&call)?;
    let call = call.cast_all(&result)?;
    match result {
        HiveType::Void => Ok(TypedExpr::null()),
        HiveType::Double => call.into_kernel(result, |batch| batch.map(Double, |value| Some(-value))),
        HiveType::Float => call.into_kernel(result, |batch| batch.map(Float, |value| Some(-value))),
        _ => call.into_kernel(result, |batch| Ok(neg_wrapping(batch.stored(0))?)),
    }
}
