use super::selected;
use crate::testing::*;
use crate::{Context, case};

#[test]
fn branches_meet_in_their_common_type() {
    let test = column("boolean", ["true", "NULL"]);
    let choose = |yes, no| eval("if", [test.clone(), yes, no]);
    assert_eq!(choose(number("7"), string("x")), "string: 7, x");
    assert_eq!(choose(number("1.25"), column("int", ["1", "2"])), "decimal(12,2): 1.25, 2.00");
    assert_eq!(choose(null(), null()), "void: NULL, NULL");
    assert_eq!(choose(test.clone(), number("1")), "error: boolean and int have no common type");
    assert_eq!(eval("if", [number("1"), null(), null()]), "error: CASE or IF: a test must be boolean, not int");
}

#[test]
fn the_first_true_test_wins_and_null_is_not_true() {
    let first = column("boolean", ["true", "NULL", "false", "false"]);
    let second = column("boolean", ["true", "true", "true", "NULL"]);
    let values = column("string", ["x", "longer than twelve bytes", "NULL", "y"]);
    let branches = [first, string("first"), second, values];
    assert_eq!(eval("when", branches), "string: first, longer than twelve bytes, NULL, NULL");
}

#[test]
fn an_operand_is_compared_with_each_candidate() {
    let (context, operand) = (Context::default(), column("int", ["7", "8", "NULL"]));
    for (candidate, expected) in
        [(string("7"), "hit, NULL, NULL"), (number("7.5"), "NULL, NULL, NULL"), (null(), "NULL, NULL, NULL")]
    {
        let chosen = eval_with(&context, [operand.clone(), candidate, string("hit")], |args| {
            case(Some(args[0].clone()), vec![(args[1].clone(), args[2].clone())], None, &context)
        });
        assert_eq!(chosen, format!("string: {expected}"));
    }
}

#[test]
fn a_branch_that_no_row_takes_cannot_fail() {
    let (skip, given) = (column("boolean", ["true", "false"]), column("boolean", ["false", "NULL"]));
    let go = call("not", [skip.clone()]);
    let asserted = call("isnull", [call("assert_true", [go.clone()])]);
    assert_eq!(selected(&call("if", [skip.clone(), given.clone(), asserted.clone()])), "boolean: false, true");
    assert_eq!(selected(&call("coalesce", [given, asserted.clone()])), "boolean: false, true");
    assert_eq!(selected(&call("or", [skip.clone(), asserted.clone()])), "boolean: true, true");
    assert_eq!(selected(&call("and", [go, asserted])), "boolean: false, true");
    let never = call("if", [call("isnull", [skip]), call("assert_true", [null()]), number("1")]);
    assert_eq!(selected(&never), "int: 1, 1");
    assert_eq!(eval("assert_true", [null()]), "error: assert_true: the assertion failed");
}

#[test]
fn null_handling_functions_pick_values() {
    let (first, second) = (column("int", ["4", "NULL", "NULL"]), column("double", ["1", "2", "NULL"]));
    assert_eq!(eval("coalesce", [null(), first.clone(), second.clone(), number("0")]), "double: 4.0, 2.0, 0.0");
    assert_eq!(eval("least", [first.clone(), second.clone()]), "double: 1.0, NULL, NULL");
    assert_eq!(eval("greatest", [first.clone(), string("12.7")]), "double: 12.7, NULL, NULL");
    assert_eq!(eval("nullif", [second.clone(), number("2")]), "double: 1.0, NULL, NULL");
    assert_eq!(eval("nullif", [first.clone(), second]), "int: 4, NULL, NULL");
    assert_eq!(eval("nullif", [first.clone(), number("4.5")]), "int: NULL, NULL, NULL");
    assert_eq!(eval("isnottrue", [first]), "boolean: false, true, true");
}

#[test]
fn nested_calls_do_not_double_in_size() {
    let value = column("string", ["a", "NULL"]);
    let nested = (0..40).fold(value.clone(), |inner, _| {
        call("nvl", [call("nullif", [inner, string("")]), call("upper", [value.clone()])])
    });
    assert_eq!(eval("isnull", [nested]), "boolean: false, true");
}
