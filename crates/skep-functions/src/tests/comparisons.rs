use datafusion::logical_expr::Expr;

use super::{selected, typed};
use crate::testing::*;
use crate::{Context, IntervalUnit, TypedExpr, between, in_list, interval, or, union_type};

fn is_in<const N: usize>(value: Arg, items: [Arg; N]) -> String {
    eval("in", [value].into_iter().chain(items))
}

#[test]
fn text_meets_a_number_as_a_double_and_a_date_as_a_date() {
    let text = column("string", ["12.7", "abc", "007"]);
    assert_eq!(eval("=", [text.clone(), number("7")]), "boolean: false, NULL, true");
    assert_eq!(eval(">", [text, string("9")]), "boolean: false, true, false");
    assert_eq!(eval("=", [column("date", ["2020-02-29"]), string("2020-02-29 01:00:00")]), "boolean: true");
    assert_eq!(eval("<=>", [column("int", ["1", "NULL"]), null()]), "boolean: false, true");
    assert_eq!(eval("<=>", [null(), null()]), "boolean: true");
}

#[test]
fn a_constant_beside_a_column_is_read_as_that_column() {
    let float = column("float", ["0.1"]);
    assert_eq!(eval("=", [float.clone(), number("0.1D")]), "boolean: true");
    assert_eq!(eval("=", [call("+", [float, number("0")]), number("0.1D")]), "boolean: false");
    assert_eq!(eval("=", [column("char(5)", ["ab"]), string("ab  ")]), "boolean: true");
    assert_eq!(eval("=", [column("varchar(5)", ["ab "]), string("ab")]), "boolean: false");
    assert_eq!(eval("=", [column("bigint", ["9007199254740993"]), string("9007199254740992")]), "boolean: false");
}

#[test]
fn a_column_stays_bare_when_the_constant_converts_exactly() {
    let days =
        bind([string("90")], |mut args| interval(args.remove(0), IntervalUnit::Day, &Context::default())).unwrap();
    let cutoff = call("-", [TypedExpr::date("1998-12-01").unwrap().into(), days]);
    let cases = [
        ("decimal(15,2)", number("24"), "24"),
        ("decimal(15,2)", call("-", [number("0.06"), number("0.01")]), "0.05"),
        ("date", cutoff, "1998-09-02"),
        ("date", string("1998-09-02"), "1998-09-02"),
        ("int", number("5L"), "5"),
        ("int", string("5"), "5"),
    ];
    for (hive_type, constant, converted) in cases {
        let bare = column(hive_type, []);
        let expected = bare.value.expr.clone().lt_eq(typed(string(converted), hive_type).value.expr);
        assert_eq!(call("<=", [bare, constant]).value.expr, expected);
    }
}

#[test]
fn a_constant_that_the_column_cannot_hold_is_not_converted() {
    assert_eq!(eval("=", [column("tinyint", ["0"]), number("256")]), "boolean: false");
    assert_eq!(eval(">=", [column("int", ["1", "2"]), number("1.5")]), "boolean: false, true");
    assert_eq!(eval("<", [column("decimal(3,1)", ["99.9"]), number("1000")]), "boolean: true");
    assert_eq!(eval("=", [column("varchar(2)", ["ab"]), string("abc")]), "boolean: false");
    assert_eq!(
        eval("<", [column("date", ["2020-01-01"]), typed(string("2020-01-01 00:00:01"), "timestamp")]),
        "boolean: true"
    );
}

#[test]
fn decimals_compare_exactly_past_38_digits() {
    let (whole, fine) =
        (column("decimal(38,0)", ["1", "1"]), column("decimal(38,30)", ["1.000000000000000000001", "1"]));
    assert_eq!(eval("<", [whole.clone(), fine.clone()]), "boolean: true, false");
    assert_eq!(is_in(whole, [fine, number("1.5")]), "boolean: false, true");
}

#[test]
fn nan_is_the_largest_double_and_the_zeros_are_equal() {
    let infinity = column("double", ["Infinity"]);
    let nan = call("-", [infinity.clone(), infinity.clone()]);
    assert_eq!(eval(">", [nan.clone(), infinity.clone()]), "boolean: true");
    assert_eq!(eval("=", [nan.clone(), call("-", [nan.clone()])]), "boolean: true");
    assert_eq!(eval("greatest", [nan, infinity]), "double: NaN");
    assert_eq!(eval("=", [column("double", ["-0.0"]), number("0")]), "boolean: true");
    assert_eq!(is_in(column("double", ["-0.0"]), [number("0"), number("1")]), "boolean: true");
}

#[test]
fn complex_values_have_equality_but_no_order() {
    let (one, map) = (column("int", ["1"]), |pairs: [&str; 4]| call("map", pairs.map(number)));
    assert_eq!(eval("=", [map(["1", "2", "3", "4"]), map(["3", "4", "1", "2"])]), "boolean: true");
    assert_eq!(
        eval("=", [call("array", [one.clone(), null()]), call("array", [number("1"), null()])]),
        "boolean: true"
    );
    let list = call("array", [one]);
    assert_eq!(eval("<", [list.clone(), list]), "error: <: values of array<int> have no order");
}

#[test]
fn in_follows_the_rules_of_equality() {
    let value = column("int", ["7", "8", "NULL"]);
    assert_eq!(is_in(value.clone(), [null(), number("8")]), "boolean: NULL, true, NULL");
    assert_eq!(is_in(value.clone(), [number("7.5"), string("8")]), "boolean: false, true, NULL");
    assert_eq!(is_in(value, [string("x"), number("8")]), "boolean: false, true, NULL");
}

#[test]
fn tuples_are_found_in_short_and_long_lists() {
    let pair = call("struct", [column("bigint", ["7", "8"]), column("char(3)", ["a", "b"])]);
    assert_eq!(is_in(pair.clone(), [call("struct", [number("7"), null()])]), "boolean: NULL, false");
    let items: [Arg; 40] = std::array::from_fn(|n| call("struct", [number(&n.to_string()), string("b")]));
    assert_eq!(is_in(pair, items), "boolean: false, true");
}

#[test]
fn long_lists_and_chains_stay_shallow() {
    let (context, value) = (Context::default(), column("bigint", ["19999", "20000"]));
    let listed = bind([value.clone()], |mut args| {
        in_list(args.remove(0), (0..20_000).map(TypedExpr::int).collect(), true, &context)
    });
    let listed = listed.unwrap();
    assert_eq!(selected(&listed), "boolean: false, true");

    let terms = (15_000..20_000).map(|n| call("=", [value.clone(), TypedExpr::int(n).into()]));
    let chain = bind(terms, |terms| or(terms, &context)).unwrap();
    let leftmost = std::iter::successors(Some(&chain.value.expr), |node| match node {
        Expr::BinaryExpr(binary) => Some(&*binary.left),
        _ => None,
    });
    assert_eq!(leftmost.count(), 15);
    assert_eq!(show(&evaluate(&chain).unwrap(), &chain.value.hive_type, &context), "boolean: true, false");
}

#[test]
fn between_compares_all_three_in_one_type() {
    let context = Context::default();
    let args = [column("string", ["12.7", "4", "31"]), number("2"), string("30")];
    assert_eq!(eval("between", args.clone()), "boolean: true, true, false");
    let outside =
        eval_with(&context, args, |args| between(args[0].clone(), args[1].clone(), args[2].clone(), true, &context));
    assert_eq!(outside, "boolean: false, false, true");
}

#[test]
fn a_low_bound_that_turns_out_null_gives_null() {
    let value = column("int", ["7", "0"]);
    assert_eq!(eval("between", [value.clone(), column("int", ["NULL", "0"]), number("1")]), "boolean: NULL, true");
    let unknown = column("int", ["NULL", "NULL"]);
    assert_eq!(eval("between", [value.clone(), column("int", ["8", "0"]), unknown]), "boolean: false, NULL");
    assert_eq!(eval("between", [value, null(), number("1")]), "boolean: false, NULL");
}

#[test]
fn a_backslash_in_like_escapes_only_wildcards() {
    let text = column("string", ["a\\b", "a%b", "a\nb"]);
    assert_eq!(eval("like", [text.clone(), string("a\\b")]), "boolean: true, false, false");
    assert_eq!(eval("like", [text.clone(), string("a\\%b")]), "boolean: false, true, false");
    assert_eq!(eval("like", [text.clone(), string("a_b")]), "boolean: true, true, true");
    assert_eq!(eval("like", [string("a\\b"), text]), "boolean: true, true, false");
}

#[test]
fn a_union_widens_within_a_family_only() {
    let union =
        |left: &str, right: &str| union_type(&left.parse().unwrap(), &right.parse().unwrap()).map(|it| it.to_string());
    // Hive picks decimal(7,2) and turns large integers into NULL.
    assert_eq!(union("decimal(7,2)", "bigint").unwrap(), "decimal(21,2)");
    assert_eq!(union("char(3)", "varchar(9)").unwrap(), "string");
    assert_eq!(union("int", "string").unwrap_err().to_string(), "int and string have no common type");
}
