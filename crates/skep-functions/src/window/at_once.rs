//! Window functions over many partitions at once, without a scalar for each row or a state for each partition.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, Int32Array, RecordBatch, UInt64Array};
use datafusion::arrow::compute::{concat, interleave, take};
use datafusion::common::{Result, ScalarValue};
use datafusion::functions_window::nth_value::NthValue;
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::window::{
    PlainAggregateWindowExpr, SlidingAggregateWindowExpr, StandardWindowExpr, WindowExpr,
};
use datafusion::physical_plan::windows::WindowUDFExpr;

use super::evaluators::{AsInt, Direction, Pick, PickFunction, PlainShift};
use super::layout::Layout;
use crate::aggregate::over_frames;

/// The column of each of some window functions that share their `PARTITION BY` and `ORDER BY`.
///
/// The rows must be one or more whole partitions, sorted by those keys.
pub fn evaluate_windows(windows: &[Arc<dyn WindowExpr>], rows: &RecordBatch) -> Result<Vec<ArrayRef>> {
    let Some(first) = windows.first() else { return Ok(Vec::new()) };
    let layout = Layout::of(&**first, rows)?;
    let column = |window: &Arc<dyn WindowExpr>| match at_once(&**window, rows, &layout)? {
        Some(column) => Ok(column),
        None => by_partition(&**window, rows, &layout),
    };
    windows.iter().map(column).collect()
}

fn by_partition(window: &dyn WindowExpr, rows: &RecordBatch, layout: &Layout) -> Result<ArrayRef> {
    let parts =
        layout.partitions.iter().map(|partition| window.evaluate(&rows.slice(partition.start, partition.len())));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    Ok(concat(&Vec::from_iter(parts.iter().map(Arc::as_ref)))?)
}

fn at_once(window: &dyn WindowExpr, rows: &RecordBatch, layout: &Layout) -> Result<Option<ArrayRef>> {
    let any = window.as_any();
    let plain = any.downcast_ref().map(PlainAggregateWindowExpr::get_aggregate_expr);
    if let Some(aggregate) = plain.or_else(|| any.downcast_ref().map(SlidingAggregateWindowExpr::get_aggregate_expr)) {
        let (Some(kernel), Some(frames)) = (over_frames(aggregate), layout.frames(window.get_window_frame())?) else {
            return Ok(None);
        };
        return Ok(Some(kernel(&window.evaluate_args(rows)?[0], &frames)?));
    }
    let call = any.downcast_ref().map(StandardWindowExpr::get_standard_func_expr);
    let Some(call) = call.and_then(|call| call.as_any().downcast_ref::<WindowUDFExpr>()) else { return Ok(None) };
    let (function, name) = (call.fun().inner(), call.fun().name());
    let argument = |index: usize| call.args()[index].evaluate(rows);
    let pick = match function.downcast_ref::<PickFunction>() {
        _ if function.is::<AsInt>() => return numbering(name, layout),
        Some(function) => Some(function.pick),
        None => function.downcast_ref::<PlainShift>().map(|shift| shift.pick),
    };
    let (direction, skips_nulls) = match (pick, name) {
        (Some(Pick::Shift(direction, distance)), _) => {
            let offset = if direction == Direction::Forward { distance as isize } else { -(distance as isize) };
            return shifted(&argument(0)?.into_array(layout.rows)?, offset, argument(2)?, layout).map(Some);
        }
        (Some(Pick::Present(direction)), _) => (direction, true),
        (None, "first_value") if function.is::<NthValue>() => (Direction::Forward, false),
        (None, "last_value") if function.is::<NthValue>() => (Direction::Backward, false),
        _ => return Ok(None),
    };
    let Some(frames) = layout.frames(window.get_window_frame())? else { return Ok(None) };
    edge_values(&argument(0)?.into_array(layout.rows)?, direction, skips_nulls, &frames).map(Some)
}

fn numbering(name: &str, layout: &Layout) -> Result<Option<ArrayRef>> {
    if i32::try_from(layout.rows).is_err() {
        return Ok(None);
    }
    let mut numbers: Vec<i32> = Vec::with_capacity(layout.rows);
    match name {
        "row_number" => layout.partitions.iter().for_each(|partition| numbers.extend(1..=partition.len() as i32)),
        "rank" => layout.for_each_tie(|peers, partition| {
            numbers.resize(peers.end, (peers.start - partition.start) as i32 + 1);
        })?,
        "dense_rank" => layout.for_each_tie(|peers, partition| {
            numbers.resize(peers.end, if peers.start == partition.start { 1 } else { numbers[peers.start - 1] + 1 });
        })?,
        _ => return Ok(None),
    }
    Ok(Some(Arc::new(Int32Array::from(numbers))))
}

fn shifted(values: &ArrayRef, offset: isize, default: ColumnarValue, layout: &Layout) -> Result<ArrayRef> {
    let sources = layout.partitions.iter().flat_map(|partition| {
        partition.clone().map(move |row| row.checked_add_signed(offset).filter(|source| partition.contains(source)))
    });
    let (defaults, step) = match default {
        ColumnarValue::Scalar(default) if ScalarValue::is_null(&default) => return picked(values, sources),
        ColumnarValue::Scalar(default) => (default.to_array()?, 0),
        ColumnarValue::Array(defaults) => (defaults, 1),
    };
    let picks = sources.enumerate().map(|(row, source)| source.map_or((1, row * step), |source| (0, source)));
    Ok(interleave(&[values, &defaults], &Vec::from_iter(picks))?)
}

/// The first value of each frame, when it is read in this direction.
fn edge_values(
    values: &ArrayRef,
    direction: Direction,
    skips_nulls: bool,
    frames: &[Range<usize>],
) -> Result<ArrayRef> {
    let candidates = match values.logical_nulls().filter(|_| skips_nulls) {
        Some(nulls) => Vec::from_iter(nulls.valid_indices()),
        None => Vec::from_iter(0..values.len()),
    };
    let mut passed = 0;
    let nearest = |frame: &Range<usize>| {
        let edge = if direction == Direction::Forward { frame.start } else { frame.end };
        passed += candidates[passed..].iter().take_while(|row| **row < edge).count();
        let row = if direction == Direction::Forward { candidates.get(passed) } else { candidates[..passed].last() };
        row.copied().filter(|row| frame.contains(row))
    };
    picked(values, frames.iter().map(nearest))
}

/// The values of these rows, and NULL for none.
pub(crate) fn picked(values: &dyn Array, rows: impl Iterator<Item = Option<usize>>) -> Result<ArrayRef> {
    let (rows, found): (Vec<_>, Vec<_>) = rows.map(|row| (row.unwrap_or(0) as u64, row.is_some())).unzip();
    Ok(take(values, &UInt64Array::new(rows.into(), Some(found.into())), None)?)
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::Int64Array;
    use datafusion::arrow::compute::cast;
    use datafusion::common::DFSchema;
    use datafusion::execution::context::ExecutionProps;
    use datafusion::logical_expr::WindowFrameBound::{CurrentRow, Following, Preceding};
    use datafusion::logical_expr::{Expr, WindowFrame, WindowFrameUnits, col};
    use datafusion::physical_planner::create_window_expr;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use skep_formats::carrier::arrow_type;
    use skep_types::HiveType;

    use super::*;
    use crate::{AggregateCall, Context, Functions, TypedExpr};

    fn frame() -> impl Strategy<Value = WindowFrame> {
        (prop::option::of(-3..4_i64), prop::option::of(0..4_i64), any::<bool>()).prop_map(
            |(start, length, is_range)| {
                let bound = |rows: i64| match rows {
                    _ if is_range || rows == 0 => CurrentRow,
                    ..0 => Preceding(rows.unsigned_abs().into()),
                    _ => Following(rows.unsigned_abs().into()),
                };
                let end = length.map_or(Following(ScalarValue::UInt64(None)), |rows| bound(start.unwrap_or(-2) + rows));
                let units = if is_range { WindowFrameUnits::Range } else { WindowFrameUnits::Rows };
                WindowFrame::new_bounds(units, start.map_or(Preceding(ScalarValue::UInt64(None)), bound), end)
            },
        )
    }

    fn calls(x: &TypedExpr) -> Vec<(&'static str, Vec<TypedExpr>)> {
        let mut calls = Vec::from(["row_number", "rank", "dense_rank"].map(|name| (name, Vec::new())));
        calls.extend(["count", "min", "max", "sum", "avg"].map(|name| (name, vec![x.clone()])));
        for name in ["first_value", "last_value"] {
            calls.extend([false, true].map(|skips| (name, vec![x.clone(), TypedExpr::boolean(skips)])));
        }
        for name in ["lag", "lead"] {
            let defaults = [TypedExpr::null(), TypedExpr::int(7), x.clone()].into_iter().zip([1, 0, 2]);
            calls.extend(defaults.map(|(default, rows)| (name, vec![x.clone(), TypedExpr::int(rows), default])));
        }
        calls
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(100))]

        #[test]
        fn each_function_gives_what_datafusion_gives_a_partition_at_a_time(
            mut rows in vec((prop::option::of(0..3_i64), 0..6_i64, prop::option::weighted(0.7, -20..20_i64)), 1..30),
            frame in frame(),
            kind in select(vec!["int", "bigint", "double", "decimal(30,2)", "string"]),
        ) {
            rows.sort_by_key(|row| (row.0, row.1));
            let x = TypedExpr::new(col("x"), kind.parse::<HiveType>().unwrap());
            let values = Int64Array::from_iter(rows.iter().map(|row| row.2));
            let rows = RecordBatch::try_from_iter_with_nullable([
                ("p", Arc::new(Int64Array::from_iter(rows.iter().map(|row| row.0))) as ArrayRef, true),
                ("o", Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.1))), true),
                ("x", cast(&values, &arrow_type(&x.hive_type)).unwrap(), true),
            ]).unwrap();
            let (schema, functions) = (DFSchema::try_from(rows.schema()).unwrap(), Functions::new());
            for (name, args) in calls(&x) {
                let call = AggregateCall { args, ..AggregateCall::default() };
                let bound = functions.window(name, call, &Context::default());
                let Expr::WindowFunction(mut call) = bound.unwrap().expr else { panic!("{name} is no window") };
                (call.params.partition_by, call.params.order_by) = (vec![col("p")], vec![col("o").sort(true, true)]);
                call.params.window_frame = frame.clone();
                let call = Expr::WindowFunction(call);
                let window = create_window_expr(&call, &schema, &ExecutionProps::new(), &Default::default()).unwrap();
                let layout = Layout::of(&*window, &rows).unwrap();
                let expected = by_partition(&*window, &rows, &layout).unwrap();
                prop_assert_eq!(at_once(&*window, &rows, &layout).unwrap(), Some(expected), "{}", name);
            }
        }
    }
}
