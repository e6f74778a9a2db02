use datafusion::common::ScalarValue;
use datafusion::logical_expr::WindowFrameBound::{CurrentRow, Following, Preceding};
use datafusion::logical_expr::{Expr, WindowFrame, WindowFrameBound, WindowFrameUnits};

use super::aggregates::sample;
use super::run;
use crate::testing::*;
use crate::{AggregateCall, Context, Functions};

/// Rows from the current one: negative before it, `None` without bound.
type Frame = (Option<i64>, Option<i64>);

const SO_FAR: Frame = (None, Some(0));

fn edge(rows: Option<i64>, unbounded: fn(ScalarValue) -> WindowFrameBound) -> WindowFrameBound {
    match rows {
        None => unbounded(ScalarValue::UInt64(None)),
        Some(0) => CurrentRow,
        Some(rows @ ..0) => Preceding(rows.unsigned_abs().into()),
        Some(rows) => Following(rows.unsigned_abs().into()),
    }
}

/// The call over the sample's rows in their order, read two at a time.
fn over<const N: usize>(name: &str, args: [Arg; N], frame: Frame) -> String {
    over_ordered(name, args, frame, column("int", ["1", "2", "3", "4", "5", "6", "7"]))
}

fn over_ordered<const N: usize>(name: &str, args: [Arg; N], (start, end): Frame, order: Arg) -> String {
    let bound = bind(args.into_iter().chain([order.clone()]), |args| {
        let call = AggregateCall { args: args[..N].to_vec(), ..AggregateCall::default() };
        let mut bound = Functions::new().window(name, call, &Context::default())?;
        let Expr::WindowFunction(window) = &mut bound.expr else { panic!("{} is not a bare window", bound.expr) };
        window.params.order_by = vec![order.value.expr.clone().sort(true, false)];
        window.params.window_frame =
            WindowFrame::new_bounds(WindowFrameUnits::Rows, edge(start, Preceding), edge(end, Following));
        Ok(bound)
    });
    let result = bound.and_then(|bound| run(&bound, 2, |rows| Ok(rows.window(vec![bound.value.expr.clone()])?)));
    result.unwrap_or_else(|error| format!("error: {error}"))
}

#[test]
fn numberings_are_ints() {
    assert_eq!(over("row_number", [], SO_FAR), "int: 1, 2, 3, 4, 5, 6, 7");
    assert_eq!(over("ntile", [number("3")], SO_FAR), "int: 1, 1, 1, 2, 2, 3, 3");
    assert_eq!(over_ordered("rank", [], SO_FAR, sample("g")), "int: 1, 1, 1, 4, 4, 4, 7");
    assert_eq!(over_ordered("dense_rank", [], SO_FAR, sample("g")), "int: 1, 1, 1, 2, 2, 2, 3");
    assert_eq!(over_ordered("percent_rank", [], SO_FAR, sample("g")), "double: 0.0, 0.0, 0.0, 0.5, 0.5, 0.5, 1.0");
}

#[test]
fn a_default_fills_only_the_edge_of_the_partition() {
    assert_eq!(over("lag", [sample("n"), number("1"), number("2.5")], SO_FAR), "int: 2, 4, 9, 4, 1, 6, NULL");
    assert_eq!(over("lead", [sample("s"), number("2"), sample("g")], SO_FAR), "string: z, x, b, NULL, 1, b, c");
    assert_eq!(over("lag", [sample("s"), number("9"), sample("g")], SO_FAR), "string: a, a, a, b, b, b, c");
    assert_eq!(
        over("lead", [call("array", [sample("n")]), number("5")], SO_FAR),
        "array<int>: [NULL], [5], NULL, NULL, NULL, NULL, NULL"
    );
    assert_eq!(
        over("lag", [sample("n"), number("-1")], SO_FAR),
        "error: lag: the number of rows must be an INT from 0 up"
    );
}

#[test]
fn the_edges_of_a_frame_can_skip_nulls() {
    let skip = || Arg::from(crate::TypedExpr::boolean(true));
    assert_eq!(over("last_value", [sample("n")], SO_FAR), "int: 4, 9, 4, 1, 6, NULL, 5");
    assert_eq!(over("last_value", [sample("n"), skip()], SO_FAR), "int: 4, 9, 4, 1, 6, 6, 5");
    assert_eq!(over("first_value", [sample("n"), skip()], (Some(1), Some(2))), "int: 9, 4, 1, 6, 5, 5, NULL");
}

#[test]
fn aggregates_follow_a_sliding_frame() {
    let around = (Some(-1), Some(1));
    assert_eq!(over("sum", [sample("m")], around), "decimal(16,2): 3.75, 7.08, 15.82, 13.34, 10.01, 1.02, 1.00");
    assert_eq!(over("max", [sample("s")], around), "string: y, z, z, z, x, b, 1");
    assert_eq!(over("min", [sample("x")], (Some(0), None)), "double: 0.7, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7");
    assert_eq!(over("var_pop", [sample("n")], (Some(-1), Some(0))), "double: 0.0, 6.25, 6.25, 2.25, 6.25, 0.0, 0.0");
    assert_eq!(over("percentile", [sample("n"), number("0.5")], around), "double: 6.5, 4.0, 4.0, 4.0, 3.5, 5.5, 5.0");
    assert_eq!(
        over("collect_set", [sample("n")], around),
        "array<int>: [4,9], [4,9], [9,4,1], [4,1,6], [1,6], [6,5], [5]"
    );
}

#[test]
fn an_empty_frame_gives_what_no_rows_give() {
    assert_eq!(over("sum", [sample("n")], (None, Some(-1))), "bigint: NULL, 4, 13, 17, 18, 24, 24");
    assert_eq!(
        over("collect_list", [sample("n")], (Some(-3), Some(-2))),
        "array<int>: [], [], [4], [4,9], [9,4], [4,1], [1,6]"
    );
}
