//! Functions of doubles. Hive uses `StrictMath`, so results are alike on every platform, and unlike the C library's.

use std::f64::consts::{E, LN_2, LOG10_E, PI};

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::Float64Type;

use super::strict;
use crate::kit::*;

macro_rules! unary {
    ($name:literal, $description:literal, $compute:expr) => {
        Definition::scalar(&[$name], concat!($name, "(x)"), $description, 1..=1, |call| {
            call.map(Double, HiveType::Double, |x| Option::<f64>::from($compute(x)))
        })
    };
}

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    unary!("sqrt", "The square root, or NULL if x is negative.", |x: f64| if x < 0.0 { None } else { Some(x.sqrt()) }),
    unary!("cbrt", "The cube root.", strict::cbrt),
    unary!("exp", "e to the power of x.", libm::exp),
    Definition::scalar(&["ln"], "ln(x)", "The natural logarithm, or NULL unless x is positive.", 1..=1, bind_ln),
    unary!("log2", "The logarithm to base 2, or NULL unless x is positive.", |x| ln(x).map(|ln| ln / LN_2)),
    unary!("log10", "The logarithm to base 10, or NULL unless x is positive.", |x| above(x, 0.0).map(log10)),
    unary!("sin", "The sine of x radians.", strict::sin),
    unary!("cos", "The cosine of x radians.", strict::cos),
    unary!("tan", "The tangent of x radians.", libm::tan),
    unary!("asin", "The arc sine in radians, or NULL outside -1 to 1.", |x| within_one(x).map(libm::asin)),
    unary!("acos", "The arc cosine in radians, or NULL outside -1 to 1.", |x| within_one(x).map(libm::acos)),
    unary!("atan", "The arc tangent in radians.", libm::atan),
    unary!("sinh", "The hyperbolic sine.", strict::sinh),
    unary!("cosh", "The hyperbolic cosine.", strict::cosh),
    unary!("tanh", "The hyperbolic tangent.", strict::tanh),
    unary!("degrees", "x radians in degrees.", f64::to_degrees),
    unary!("radians", "x degrees in radians.", f64::to_radians),
    Definition::scalar(
        &["log"],
        "log([base, ]x)",
        "The logarithm of x, by default the natural one. NULL unless x is positive and base is above 1.",
        1..=2,
        |call| match call.len() {
            1 => bind_ln(call),
            _ => call.map((Double, Double), HiveType::Double, |(base, x)| Some(ln(x)? / ln(above(base, 1.0)?)?)),
        },
    ),
    Definition::scalar(&["power", "pow"], "power(x, y)", "x to the power of y.", 2..=2, |call| {
        call.kernel(HiveType::Double, <(Double, Double)>::convert_from(&call, 0)?, |batch| {
            if batch.is_constant(1) && strict::is_simple_exponent(batch.column(1, Double).value(0)) {
                return batch.map((Double, Double), |(x, y)| Some(power(x, y)));
            }
            #[expect(
                clippy::redundant_closure,
                reason = "only a closure can be marked to be inlined into the vector loop"
            )]
            mostly_ordinary(
                batch,
                #[inline(always)]
                |x, y| strict::ordinary_pow(x, y),
                |x, y| Some(power(x, y)),
            )
        })
    }),
    Definition::scalar(&["pi"], "pi()", "The number π.", 0..=0, |_| Ok(TypedExpr::double(PI))),
    Definition::scalar(&["e"], "e()", "The base of natural logarithms.", 0..=0, |_| Ok(TypedExpr::double(E))),
];

fn bind_ln(call: Call) -> Result<TypedExpr> {
    call.kernel(HiveType::Double, vec![call.input(0, Double)?], |batch| {
        mostly_ordinary(
            batch,
            #[inline(always)]
            |x, _| strict::ordinary_ln(x),
            |x, _| ln(x),
        )
    })
}

/// Computes every row from the first and last arguments by `ordinary`, and then by `unusual` those that it left NaN.
fn mostly_ordinary(
    batch: &Batch,
    ordinary: impl Fn(f64, f64) -> f64,
    unusual: impl Fn(f64, f64) -> Option<f64>,
) -> Result<ArrayRef> {
    let arguments = [batch.array(0)?, batch.array(batch.len() - 1)?];
    let [xs, ys] = arguments.each_ref().map(|argument| &argument.as_primitive::<Float64Type>().values()[..]);
    let mut values = vec![0.0; batch.rows()];
    fill_in_lanes(&mut values, xs, ys, ordinary);
    let (values, nulls) = if values.iter().fold(false, |found, value| found | value.is_nan()) {
        batch.fill(|row| Ok(if values[row].is_nan() { unusual(xs[row], ys[row]) } else { Some(values[row]) }))?
    } else {
        (values, batch.nulls())
    };
    Output::array(values, nulls, batch.result_type())
}

/// AVX2 doubles the lanes and changes no result, since it fuses no operations.
fn fill_in_lanes(values: &mut [f64], xs: &[f64], ys: &[f64], compute: impl Fn(f64, f64) -> f64) {
    #[inline(always)]
    fn fill(values: &mut [f64], xs: &[f64], ys: &[f64], compute: impl Fn(f64, f64) -> f64) {
        for ((value, x), y) in values.iter_mut().zip(xs).zip(ys) {
            *value = compute(*x, *y);
        }
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn fill_wide(values: &mut [f64], xs: &[f64], ys: &[f64], compute: impl Fn(f64, f64) -> f64) {
            fill(values, xs, ys, compute);
        }
        // SAFETY: the processor has AVX2.
        return unsafe { fill_wide(values, xs, ys, compute) };
    }
    fill(values, xs, ys, compute);
}

/// Lets NaN through, as Hive does.
#[inline]
fn above(x: f64, bound: f64) -> Option<f64> {
    if x <= bound { None } else { Some(x) }
}

#[inline]
fn within_one(x: f64) -> Option<f64> {
    if x.abs() > 1.0 { None } else { Some(x) }
}

#[inline]
fn ln(x: f64) -> Option<f64> {
    above(x, 0.0).map(strict::ln)
}

/// As `StrictMath` does it: the powers of two by a logarithm of 2 in two parts, and the rest by the natural logarithm.
fn log10(x: f64) -> f64 {
    const LOG10_2_HIGH: f64 = f64::from_bits(0x3FD3_4413_509F_6000);
    const LOG10_2_LOW: f64 = f64::from_bits(0x3D59_FEF3_11F1_2B36);
    let (fraction, exponent) = libm::frexp(x);
    let (rest, twos) =
        if x < 1.0 { (fraction, f64::from(exponent)) } else { (2.0 * fraction, f64::from(exponent - 1)) };
    twos * LOG10_2_LOW + LOG10_E * strict::ln(rest) + twos * LOG10_2_HIGH
}

#[inline]
fn power(x: f64, y: f64) -> f64 {
    if y == 2.0 {
        x * x
    } else if !y.is_finite() && x.abs() == 1.0 {
        // C gives 1 here.
        f64::NAN
    } else {
        libm::pow(x, y)
    }
}
