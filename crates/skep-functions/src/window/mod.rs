//! Functions of a row's place in its window.

mod at_once;
mod evaluators;
mod layout;

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::functions_window::{cume_dist, lead_lag, nth_value, ntile, rank, row_number};
use datafusion::logical_expr::expr::{NullTreatment, WindowFunction};
use datafusion::logical_expr::{Expr, WindowUDF};

pub use self::at_once::evaluate_windows;
pub(crate) use self::at_once::picked;
use self::evaluators::{AsInt, Direction, Pick, PlainShift};
use crate::aggregate::Aggregation;
use crate::kit::*;

pub(crate) static DEFINITIONS: &[Definition] = &[
    Definition::window(&["row_number"], "row_number()", "The row's place in its partition, from 1.", 0..=0, |_| {
        Ok(as_int(row_number::row_number_udwf(), Vec::new()))
    }),
    Definition::window(
        &["rank"],
        "rank()",
        "One more than the number of rows that sort before this one.",
        0..=0,
        |_| Ok(as_int(rank::rank_udwf(), Vec::new())),
    ),
    Definition::window(&["dense_rank"], "dense_rank()", "The row's rank, without gaps after ties.", 0..=0, |_| {
        Ok(as_int(rank::dense_rank_udwf(), Vec::new()))
    }),
    Definition::window(
        &["percent_rank"],
        "percent_rank()",
        "The row's rank, scaled to run from 0 to 1.",
        0..=0,
        |_| Ok(window(rank::percent_rank_udwf(), Vec::new(), HiveType::Double)),
    ),
    Definition::window(
        &["cume_dist"],
        "cume_dist()",
        "The share of rows that sort before or with this one.",
        0..=0,
        |_| Ok(window(cume_dist::cume_dist_udwf(), Vec::new(), HiveType::Double)),
    ),
    Definition::window(
        &["ntile"],
        "ntile(n)",
        "Which of n buckets of near-equal size the row is in, from 1.",
        1..=1,
        |call| {
            let buckets = call.constant_integer(0)?.filter(|buckets| *buckets > 0);
            let buckets = buckets.ok_or_else(|| call.invalid("there must be at least 1 bucket"))?;
            Ok(as_int(ntile::ntile_udwf(), vec![TypedExpr::bigint(buckets).expr]))
        },
    ),
    Definition::window(
        &["lead"],
        "lead(x[, n[, default]])",
        "The value n rows later, 1 unless given, or the default past the end of the partition.",
        1..=3,
        |call| shift(call, Direction::Forward),
    ),
    Definition::window(
        &["lag"],
        "lag(x[, n[, default]])",
        "The value n rows earlier, 1 unless given, or the default before the start of the partition.",
        1..=3,
        |call| shift(call, Direction::Backward),
    ),
    Definition::window(
        &["first_value"],
        "first_value(x[, skip_nulls])",
        "The value in the frame's first row, or its first that is not NULL.",
        1..=2,
        |call| edge(call, Direction::Forward),
    ),
    Definition::window(
        &["last_value"],
        "last_value(x[, skip_nulls])",
        "The value in the frame's last row, or its last that is not NULL.",
        1..=2,
        |call| edge(call, Direction::Backward),
    ),
];

fn window(function: Arc<WindowUDF>, args: Vec<Expr>, result: HiveType) -> TypedExpr {
    TypedExpr::new(WindowFunction::new(function, args).into(), result)
}

fn as_int(function: Arc<WindowUDF>, args: Vec<Expr>) -> TypedExpr {
    window(Arc::new(AsInt(function).into()), args, HiveType::Int)
}

fn shift(call: Aggregation, direction: Direction) -> Result<TypedExpr> {
    let distance = if call.len() > 1 { call.constant_integer(1)? } else { Some(1) };
    let distance = distance.and_then(|distance| i32::try_from(distance).ok()).filter(|distance| *distance >= 0);
    let distance = distance.ok_or_else(|| call.invalid("the number of rows must be an INT from 0 up"))?;
    let (value, result) = (call.arg(0).expr.clone(), call.hive_type(0).clone());
    let default = if call.len() > 2 { call.convert(2, &result)? } else { TypedExpr::null_of(&result).expr };
    let constant_default = default.as_literal().is_some();
    let args = vec![value, TypedExpr::bigint(distance.into()).expr, default];
    let pick = Pick::Shift(direction, distance as usize);
    let inner = if direction == Direction::Forward { lead_lag::lead_udwf() } else { lead_lag::lag_udwf() };
    match (constant_default, call.ignore_nulls) {
        (false, false) => Ok(pick.bind(call.name(), args, result)),
        (false, true) => Err(call.invalid("with IGNORE NULLS, the default must be a constant")),
        (true, false) => Ok(window(Arc::new(PlainShift { pick, inner }.into()), args, result)),
        (true, true) => {
            let mut shifted = WindowFunction::new(inner, args);
            shifted.params.null_treatment = Some(NullTreatment::IgnoreNulls);
            Ok(TypedExpr::new(shifted.into(), result))
        }
    }
}

fn edge(call: Aggregation, direction: Direction) -> Result<TypedExpr> {
    let skip_nulls = match call.args().get(1).map(TypedExpr::constant) {
        None => call.ignore_nulls,
        Some(Some(ScalarValue::Boolean(Some(skip)))) => *skip || call.ignore_nulls,
        Some(_) => return Err(call.invalid("argument 2 must be TRUE or FALSE")),
    };
    let (args, result) = (vec![call.arg(0).expr.clone()], call.hive_type(0).clone());
    Ok(match direction {
        _ if skip_nulls => Pick::Present(direction).bind(&format!("{}_not_null", call.name()), args, result),
        Direction::Forward => window(nth_value::first_value_udwf(), args, result),
        Direction::Backward => window(nth_value::last_value_udwf(), args, result),
    })
}
