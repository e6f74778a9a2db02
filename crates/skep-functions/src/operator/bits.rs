//! Bitwise operators and shifts.

use crate::kit::*;
use crate::types::fold_types;
use crate::{cast, common_type};

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["&"], "a & b", "The bits set in both integers.", 2..=2, |call| bitwise(call, |a, b| a & b)),
    Definition::scalar(&["|"], "a | b", "The bits set in either integer.", 2..=2, |call| bitwise(call, |a, b| a | b)),
    Definition::scalar(&["^"], "a ^ b", "The bits set in just one of two integers.", 2..=2, |call| {
        bitwise(call, |a, b| a ^ b)
    }),
    Definition::scalar(&["~"], "~a", "The integer with every bit flipped.", 1..=1, |call| {
        let all_ones = cast(TypedExpr::int(-1), &HiveType::TinyInt, call.context())?;
        bitwise(call.with_default(1, all_ones), |a, b| a ^ b)
    }),
    Definition::scalar(&["shiftleft"], "shiftleft(a, n)", "Moves the bits of a left by n places.", 2..=2, |call| {
        shift(call, i32::wrapping_shl, i64::wrapping_shl)
    }),
    Definition::scalar(
        &["shiftright"],
        "shiftright(a, n)",
        "Moves the bits of a right by n places, keeping the sign.",
        2..=2,
        |call| shift(call, i32::wrapping_shr, i64::wrapping_shr),
    ),
    Definition::scalar(
        &["shiftrightunsigned"],
        "shiftrightunsigned(a, n)",
        "Moves the bits of a right by n places, filling with zeros.",
        2..=2,
        |call| shift(call, |a, n| (a as u32).wrapping_shr(n) as i32, |a, n| (a as u64).wrapping_shr(n) as i64),
    ),
];

/// DataFusion's own operators will not do: it simplifies `a ^ a` to 0 even where `a` is NULL.
fn bitwise(call: Call, operation: impl Fn(i64, i64) -> i64 + Send + Sync + 'static) -> Result<TypedExpr> {
    call.check_integers()?;
    let result = fold_types([&HiveType::TinyInt, call.hive_type(0), call.hive_type(1)], common_type)?;
    if result == HiveType::BigInt {
        return call.map((BigInt, BigInt), result, move |(a, b)| Some(operation(a, b)));
    }
    let bits = call.map((Int, Int), HiveType::Int, move |(a, b)| Some(operation(a.into(), b.into()) as i32))?;
    cast(bits, &result, call.context())
}

/// As in Java, the smaller integers are shifted as an `INT`, and only the low bits of the distance count.
fn shift(
    call: Call,
    narrow: impl Fn(i32, u32) -> i32 + Send + Sync + 'static,
    wide: impl Fn(i64, u32) -> i64 + Send + Sync + 'static,
) -> Result<TypedExpr> {
    call.check_integers()?;
    match call.hive_type(0) {
        HiveType::BigInt => call.map((BigInt, Int), HiveType::BigInt, move |(a, n)| Some(wide(a, n as u32))),
        _ => call.map((Int, Int), HiveType::Int, move |(a, n)| Some(narrow(a, n as u32))),
    }
}
