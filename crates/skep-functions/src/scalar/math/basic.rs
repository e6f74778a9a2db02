//! Signs, remainders and buckets.

use datafusion::arrow::datatypes::i256;
use datafusion::logical_expr::Expr;

use crate::kit::*;
use crate::scalar::arguments::{Count, failed, require};

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["abs"], "abs(x)", "The size of x, without its sign.", 1..=1, |call| match call.hive_type(0) {
        HiveType::TinyInt | HiveType::SmallInt | HiveType::Int => {
            call.map(Int, HiveType::Int, |x| Some(x.wrapping_abs()))
        }
        HiveType::BigInt => call.map(BigInt, HiveType::BigInt, |x| Some(x.wrapping_abs())),
        decimal @ HiveType::Decimal { .. } => call.map(Decimal, decimal.clone(), |x| Some(x.wrapping_abs())),
        _ => call.map(Double, HiveType::Double, |x| Some(x.abs())),
    }),
    Definition::scalar(&["sign"], "sign(x)", "-1, 0 or 1: an int for a decimal, otherwise a double.", 1..=1, |call| {
        match call.hive_type(0) {
            HiveType::Decimal { .. } => call.map(Decimal, HiveType::Int, |x| Some(x.signum() as i32)),
            // Hive gives -1 for NaN.
            _ => call.map(Double, HiveType::Double, |x| Some(if x >= 0.0 { f64::from(x > 0.0) } else { -1.0 })),
        }
    }),
    Definition::scalar(
        &["pmod"],
        "pmod(a, b)",
        "The remainder of a / b with the sign of b. NULL if b is 0.",
        2..=2,
        pmod,
    ),
    Definition::scalar(
        &["factorial"],
        "factorial(n)",
        "The product of 1 to n, or NULL unless n is from 0 to 20.",
        1..=1,
        |call| {
            call.map(Count, HiveType::BigInt, |n| (0..=20).contains(&n).then(|| (1..=i64::from(n)).product::<i64>()))
        },
    ),
    Definition::scalar(
        &["width_bucket"],
        "width_bucket(x, low, high, n)",
        "Which of n equal ranges from low to high holds x, counting from 1. Before them is 0, and after them n + 1.",
        4..=4,
        width_bucket,
    ),
];

/// The first `count` arguments in the numeric type that they share, with strings as doubles.
fn operands(call: &Call, count: usize) -> Result<(HiveType, Vec<Expr>)> {
    let mut common = HiveType::Void;
    for index in 0..count {
        require(call, index, "a number", |given| given.is_numeric() || given.is_text())?;
        let given = call.hive_type(index);
        common = crate::common_type(&common, if given.is_text() { &HiveType::Double } else { given })?;
    }
    let common = if common == HiveType::Void { HiveType::Double } else { common };
    let args = (0..count).map(|index| call.convert(index, &common)).collect::<Result<_>>()?;
    Ok((common, args))
}

fn pmod(call: Call) -> Result<TypedExpr> {
    let call = match (call.hive_type(0), call.hive_type(1)) {
        (HiveType::Void, HiveType::Void) => return Ok(TypedExpr::null()),
        (HiveType::Void, HiveType::Decimal { .. }) | (HiveType::Decimal { .. }, HiveType::Void) => {
            call.cast_all(&HiveType::Double)?
        }
        _ => call,
    };
    let (common, args) = operands(&call, 2)?;
    macro_rules! kernel {
        ($input:ident, $compute:expr) => {
            call.kernel(common, args, |batch| batch.map(($input, $input), $compute))
        };
    }
    match common {
        HiveType::TinyInt => kernel!(TinyInt, |(a, b)| int_pmod(a.into(), b.into()).map(|rest| rest as i8)),
        HiveType::SmallInt => kernel!(SmallInt, |(a, b)| int_pmod(a.into(), b.into()).map(|rest| rest as i16)),
        HiveType::Int => kernel!(Int, |(a, b)| int_pmod(a, b)),
        HiveType::BigInt => kernel!(BigInt, |(a, b)| bigint_pmod(a, b)),
        HiveType::Float => kernel!(Float, |(a, b)| (b != 0.0).then(|| (a % b + b) % b)),
        HiveType::Double => kernel!(Double, |(a, b)| (b != 0.0).then(|| (a % b + b) % b)),
        _ => kernel!(Decimal, |(a, b)| a.checked_rem(b).map(|rest| if rest.signum() == -b.signum() {
            rest + b
        } else {
            rest
        })),
    }
}

macro_rules! integer_pmod {
    ($($name:ident: $native:ty),*) => {$(
        /// Hive's `(a % b + b) % b`, whose sum can wrap. The second division is needed only then.
        #[inline]
        fn $name(a: $native, b: $native) -> Option<$native> {
            let rest = (b != 0).then(|| a.wrapping_rem(b))?;
            Some(match rest.overflowing_add(b) {
                (sum, true) => sum.wrapping_rem(b),
                (sum, false) => std::hint::select_unpredictable((rest != 0) & ((rest ^ b) < 0), sum, rest),
            })
        }
    )*};
}

integer_pmod!(int_pmod: i32, bigint_pmod: i64);

fn width_bucket(call: Call) -> Result<TypedExpr> {
    let (common, mut args) = operands(&call, 3)?;
    args.push(call.input(3, Count)?);
    if matches!(common, HiveType::Decimal { .. }) {
        return call.kernel(HiveType::Int, args, |batch| batch.try_map((Decimal, Decimal, Decimal, Int), exact_bucket));
    }
    let wide = if common.is_integer() { HiveType::BigInt } else { HiveType::Double };
    for arg in &mut args[..3] {
        *arg = crate::cast(TypedExpr::new(arg.clone(), common.clone()), &wide, call.context())?.expr;
    }
    call.kernel(HiveType::Int, args, move |batch| match wide {
        HiveType::BigInt => batch.try_map((BigInt, BigInt, BigInt, Int), |(x, low, high, count)| {
            exact_bucket((x.into(), low.into(), high.into(), count))
        }),
        _ => batch.try_map((Double, Double, Double, Int), |(x, low, high, count)| {
            bucket(x, low, high, count, || (f64::from(count) * (x - low) / (high - low) + 1.0) as i32)
        }),
    })
}

fn exact_bucket((x, low, high, count): (i128, i128, i128, i32)) -> Result<Option<i32>> {
    let from_low = |value| i256::from_i128(value) - i256::from_i128(low);
    bucket(x, low, high, count, || (from_low(x) * i256::from(count) / from_low(high)).as_i128() as i32 + 1)
}

fn bucket<T: PartialOrd>(x: T, low: T, high: T, count: i32, inside: impl FnOnce() -> i32) -> Result<Option<i32>> {
    if count <= 0 || low == high {
        return Err(failed("width_bucket", "n must be positive, and low and high must differ"));
    }
    let (is_before, is_after) = if low < high { (x < low, x >= high) } else { (x > low, x <= high) };
    Ok(Some(if is_before {
        0
    } else if is_after {
        count.wrapping_add(1)
    } else {
        inside()
    }))
}
