//! Decimal arithmetic: exact, rounded half away from zero to the result's scale, and NULL if it does not fit.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::{ArrowNativeTypeOp, Decimal128Type, i256};

use skep_formats::value::POWERS_OF_TEN;
use skep_types::MAX_DECIMAL_PRECISION;

use super::arithmetic::Arithmetic;
use super::pairwise::pairwise;
use crate::cast;
use crate::kit::*;
use crate::types::Digits;

/// The fewest digits after the point that a result keeps when it gives some up to stay within 38.
const LEAST_ADJUSTED_SCALE: u8 = 6;

/// Binds an operation on two exact numbers.
pub(super) fn bind(call: Call, operation: Arithmetic) -> Result<TypedExpr> {
    let (name, context) = (call.name(), call.context());
    let [left, right] = call.into_array().map(narrowed_if_literal);
    let digits = |operand: &TypedExpr| Digits::of(&operand.hive_type).expect("the operands are exact numbers");
    let plan = Plan::new(operation, digits(&left), digits(&right));
    let operands = vec![cast(left, &plan.left.hive_type(), context)?, cast(right, &plan.right.hive_type(), context)?];
    Call::new(name, operands, context).into_kernel(plan.result.hive_type(), move |batch| plan.evaluate(batch))
}

/// Hive counts the digits that an integer literal has, not those that its type allows.
fn narrowed_if_literal(operand: TypedExpr) -> TypedExpr {
    operand.written_integer().map_or(operand, |integer| TypedExpr::narrowest_decimal(integer.into(), 0))
}

/// One operation on operands of known precision and scale.
#[derive(Debug, Clone, Copy)]
struct Plan {
    operation: Arithmetic,
    left: Digits,
    right: Digits,
    result: Digits,
}

impl Plan {
    fn new(operation: Arithmetic, left: Digits, right: Digits) -> Self {
        let finer = left.scale.max(right.scale);
        let (whole, scale) = match operation {
            Arithmetic::Add | Arithmetic::Subtract => (left.whole().max(right.whole()) + 1, finer),
            Arithmetic::Multiply => (left.whole() + right.whole() + 1, left.scale + right.scale),
            Arithmetic::Divide => {
                (left.whole() + right.scale, LEAST_ADJUSTED_SCALE.max(left.scale + right.precision + 1))
            }
            Arithmetic::Remainder => (left.whole().min(right.whole()), finer),
        };
        let room = MAX_DECIMAL_PRECISION.saturating_sub(whole);
        let scale = scale.min(room.max(LEAST_ADJUSTED_SCALE));
        let result = Digits { precision: (whole + scale).min(MAX_DECIMAL_PRECISION), scale };
        Self { operation, left, right, result }
    }

    fn evaluate(self, batch: &Batch) -> Result<ArrayRef> {
        match self.in_64_bits(batch) {
            Some(values) => Output::array(values, batch.nulls(), batch.result_type()),
            None => batch.map((Decimal, Decimal), |(left, right)| self.apply(left, right)),
        }
    }

    /// The results, if none needs rounding and every operand fits in 64 bits. Nothing can then overflow: a product is
    /// below 2^126, which has 38 digits, and a result of fewer digits has room for any operands of their types.
    fn in_64_bits(self, batch: &Batch) -> Option<Vec<i128>> {
        if self.exact_scale() != self.result.scale {
            return None;
        }
        let factor = |operand: Digits| i64::try_from(i128::power_of_ten(self.result.scale - operand.scale)?).ok();
        let times = |left: i64, right: i64| i128::from(left) * i128::from(right);
        match self.operation {
            Arithmetic::Multiply => narrow(batch, times),
            Arithmetic::Add | Arithmetic::Subtract => {
                let sign = if self.operation == Arithmetic::Add { 1 } else { -1 };
                let (left_factor, right_factor) = (factor(self.left)?, sign * factor(self.right)?);
                narrow(batch, |left, right| times(left, left_factor) + times(right, right_factor))
            }
            Arithmetic::Divide | Arithmetic::Remainder => None,
        }
    }

    /// The scale of the result before it is rounded.
    fn exact_scale(self) -> u8 {
        match self.operation {
            Arithmetic::Multiply => self.left.scale + self.right.scale,
            Arithmetic::Divide => self.result.scale,
            _ => self.left.scale.max(self.right.scale),
        }
    }

    #[inline]
    fn apply(self, left: i128, right: i128) -> Option<i128> {
        let value = self.compute::<i128>(left, right).or_else(|| self.compute::<i256>(left, right)?.to_i128())?;
        (value.unsigned_abs() < POWERS_OF_TEN[usize::from(self.result.precision)].unsigned_abs()).then_some(value)
    }

    /// The rounded result, unless it is undefined or a step overflows `T`.
    #[inline]
    fn compute<T: Wide>(self, left: i128, right: i128) -> Option<T> {
        let scale = self.exact_scale();
        let raised = |value: i128, digits: u8| T::widen(value).times(T::power_of_ten(digits)?);
        let aligned = || raised(left, scale - self.left.scale).zip(raised(right, scale - self.right.scale));
        let exact = match self.operation {
            Arithmetic::Add => aligned().and_then(|(left, right)| left.plus(right))?,
            Arithmetic::Subtract => aligned().and_then(|(left, right)| left.plus(right.neg_wrapping()))?,
            Arithmetic::Multiply => T::widen(left).times(T::widen(right))?,
            Arithmetic::Divide | Arithmetic::Remainder if right == 0 => return None,
            Arithmetic::Divide => {
                rounded_quotient(raised(left, scale + self.right.scale - self.left.scale)?, T::widen(right))
            }
            Arithmetic::Remainder => aligned().map(|(left, right)| left.mod_wrapping(right))?,
        };
        match scale - self.result.scale {
            0 => Some(exact),
            dropped => Some(rounded_quotient(exact, T::power_of_ten(dropped)?)),
        }
    }
}

/// Applies `operation` to the low halves of the operands, and keeps the results if that was all of them.
#[inline]
fn narrow(batch: &Batch, operation: impl Fn(i64, i64) -> i128) -> Option<Vec<i128>> {
    let lost_bits = |value: i128| (value >> 64) as i64 ^ (value as i64 >> 63);
    let mut lost = 0;
    let values = pairwise::<Decimal128Type>(batch, |left, right| {
        lost |= lost_bits(left) | lost_bits(right);
        operation(left as i64, right as i64)
    });
    (lost == 0).then_some(values)
}

/// Divides, rounding half away from zero.
#[inline]
pub(crate) fn rounded_quotient<T: ArrowNativeTypeOp>(dividend: T, divisor: T) -> T {
    let magnitude = |value: T| if value.is_lt(T::ZERO) { value.neg_wrapping() } else { value };
    let quotient = dividend.div_wrapping(divisor);
    let remainder = magnitude(dividend.sub_wrapping(quotient.mul_wrapping(divisor)));
    if remainder.is_lt(magnitude(divisor).sub_wrapping(remainder)) {
        quotient
    } else if dividend.is_lt(T::ZERO) == divisor.is_lt(T::ZERO) {
        quotient.add_wrapping(T::ONE)
    } else {
        quotient.sub_wrapping(T::ONE)
    }
}

/// An integer for intermediate results. Arrow's checked operations format an error, which is too slow here.
trait Wide: ArrowNativeTypeOp {
    fn widen(value: i128) -> Self;
    fn power_of_ten(exponent: u8) -> Option<Self>;
    fn plus(self, other: Self) -> Option<Self>;
    fn times(self, other: Self) -> Option<Self>;
}

impl Wide for i128 {
    fn widen(value: i128) -> Self {
        value
    }

    fn power_of_ten(exponent: u8) -> Option<Self> {
        POWERS_OF_TEN.get(usize::from(exponent)).copied()
    }

    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn times(self, other: Self) -> Option<Self> {
        self.checked_mul(other)
    }
}

impl Wide for i256 {
    fn widen(value: i128) -> Self {
        Self::from_i128(value)
    }

    fn power_of_ten(exponent: u8) -> Option<Self> {
        let half = |exponent| i128::power_of_ten(exponent).map(Self::from_i128);
        half(exponent / 2)?.checked_mul(half(exponent - exponent / 2)?)
    }

    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn times(self, other: Self) -> Option<Self> {
        self.checked_mul(other)
    }
}
