use datafusion::arrow::datatypes::i256;
use proptest::prelude::*;
use skep_formats::value::write_decimal;

use super::{selected, typed};
use crate::testing::*;
use crate::types::Digits;
use crate::{Context, IntervalUnit, interval};

#[test]
fn integers_wrap_in_the_wider_type() {
    let tiny = column("tinyint", ["100", "-128", "NULL"]);
    assert_eq!(eval("*", [tiny.clone(), tiny.clone()]), "tinyint: 16, 0, NULL");
    assert_eq!(eval("-", [tiny.clone()]), "tinyint: -100, -128, NULL");
    assert_eq!(eval("+", [tiny, number("2147483647")]), "int: -2147483549, 2147483519, NULL");
    assert_eq!(eval("+", [number("2147483647"), number("1")]), "int: -2147483648");
}

#[test]
fn a_zero_divisor_gives_null() {
    let (left, right) = (column("int", ["7", "-7", "1", "-2147483648"]), column("int", ["2", "4", "0", "-1"]));
    assert_eq!(eval("/", [left.clone(), right.clone()]), "double: 3.5, -1.75, NULL, 2.147483648E9");
    assert_eq!(eval("%", [left.clone(), right.clone()]), "int: 1, -3, NULL, 0");
    assert_eq!(eval("%", [left.clone(), number("0")]), "int: NULL, NULL, NULL, NULL");
    assert_eq!(eval("/", [number("1D"), column("double", ["-0.0", "4"])]), "double: NULL, 0.25");
    assert_eq!(eval("div", [left.clone(), number("2")]), "bigint: 3, -3, 0, -1073741824");
    // Hive fails here.
    assert_eq!(eval("div", [left, right]), "bigint: 3, -1, NULL, 2147483648");
}

#[test]
fn text_and_floats_decide_the_type_of_mixed_arithmetic() {
    assert_eq!(eval("+", [column("string", ["12.7", "abc"]), number("1")]), "double: 13.7, NULL");
    assert_eq!(eval("*", [column("decimal(7,2)", ["12.5"]), column("float", ["0.1"])]), "float: 1.25");
    assert_eq!(eval("+", [column("decimal(7,2)", ["1"]), null()]), "double: NULL");
    assert_eq!(eval("+", [column("int", ["1"]), null()]), "int: NULL");
    assert_eq!(
        eval("+", [column("boolean", ["true"]), number("1")]),
        "error: +: argument 1 must be a number, not boolean"
    );
}

#[test]
fn literals_take_the_narrowest_type() {
    let cases = [
        ("2147483648", "bigint: 2147483648"),
        ("9223372036854775808", "decimal(19,0): 9223372036854775808"),
        ("1.50", "decimal(2,1): 1.5"),
        ("0.05", "decimal(2,2): 0.05"),
        ("0.00", "decimal(1,0): 0"),
        ("1e3BD", "decimal(4,0): 1000"),
        ("1e3", "double: 1000.0"),
        ("-128Y", "tinyint: -128"),
        ("128Y", "error: '128Y' is not a valid tinyint"),
    ];
    for (text, expected) in cases {
        assert_eq!(eval_with(&Context::default(), [], |_| crate::TypedExpr::number(text)), expected);
    }
}

#[test]
fn only_a_written_integer_has_just_its_own_digits() {
    let price = column("decimal(7,2)", ["12.5"]);
    let divided_by = |divisor| eval("/", [price.clone(), divisor]);
    assert_eq!(divided_by(number("3")), "decimal(11,6): 4.166667");
    assert_eq!(divided_by(call("-", [number("3")])), "decimal(11,6): -4.166667");
    assert_eq!(divided_by(typed(string("3"), "int")), "decimal(11,6): 4.166667");
    assert_eq!(divided_by(call("+", [number("1"), number("2")])), "decimal(18,13): 4.1666666666667");
    assert_eq!(eval("*", [price.clone(), typed(number("1.5"), "decimal(10,3)")]), "decimal(18,5): 18.75000");
    assert_eq!(eval("%", [price, number("4")]), "decimal(3,2): 0.50");
}

#[test]
fn a_decimal_past_38_digits_gives_up_scale_and_then_becomes_null() {
    let wide = column("decimal(38,10)", ["12.35", "0.0007071068", "9999999999999999999"]);
    assert_eq!(eval("*", [wide.clone(), wide]), "decimal(38,6): 152.522500, 0.000001, NULL");
    let nines = column("decimal(38,0)", ["99999999999999999999999999999999999999", "-1"]);
    assert_eq!(eval("+", [nines, number("1")]), "decimal(38,0): NULL, 0");
}

#[test]
fn dates_move_by_days_and_intervals() {
    let of = |text, unit| bind([string(text)], |mut args| interval(args.remove(0), unit, &Context::default())).unwrap();
    let (day, moment) = (column("date", ["2020-02-29"]), column("timestamp", ["2020-01-31 23:05:09.12"]));
    assert_eq!(eval("+", [day.clone(), number("1")]), "date: 2020-03-01");
    assert_eq!(eval("+", [of("1", IntervalUnit::Year), day.clone()]), "date: 2021-02-28");
    assert_eq!(eval("-", [day.clone(), of("90", IntervalUnit::Minute)]), "timestamp: 2020-02-28 22:30:00");
    assert_eq!(eval("+", [moment.clone(), of("1-1", IntervalUnit::YearToMonth)]), "timestamp: 2021-02-28 23:05:09.12");
    assert_eq!(eval("-", [moment.clone(), day]), "interval_day_time: -28 00:54:50.880000000");
    assert_eq!(eval("-", [of("1.5", IntervalUnit::Second)]), "interval_day_time: -0 00:00:01.500000000");
    assert_eq!(eval("+", [moment, number("1")]), "error: +: does not apply to timestamp and int");
}

#[test]
fn bit_operators_follow_java() {
    let (tiny, int) = (column("tinyint", ["100", "-7"]), column("int", ["2147483647", "-17"]));
    assert_eq!(eval("~", [tiny.clone()]), "tinyint: -101, 6");
    assert_eq!(eval("^", [int.clone(), tiny.clone()]), "int: 2147483547, 22");
    let long = column("bigint", ["5", "NULL"]);
    assert_eq!(selected(&call("^", [long.clone(), long])), "bigint: 0, NULL");
    assert_eq!(eval("shiftleft", [tiny, number("2")]), "int: 400, -28");
    assert_eq!(eval("shiftleft", [int.clone(), number("33")]), "int: -2, -34");
    assert_eq!(eval("shiftrightunsigned", [int, number("28")]), "int: 7, 15");
}

/// A decimal type and some unscaled values of it, of any number of digits.
fn decimals() -> impl Strategy<Value = (Digits, [i128; 3])> {
    (1..=38u8, 0..=38u8, any::<[i128; 3]>(), 1..=38u8).prop_map(|(precision, scale, values, digits)| {
        let limit = 10i128.pow(digits.min(precision).into());
        (Digits { precision, scale: scale % (precision + 1) }, values.map(|value| value % limit))
    })
}

fn decimal_text(value: i128, scale: u8) -> String {
    let mut text = Vec::new();
    write_decimal(&mut text, value, scale);
    String::from_utf8(text).unwrap()
}

/// The result as an exact fraction, then rounded by long division.
fn plainly(
    operator: &str,
    (left, left_scale): (i128, u8),
    (right, right_scale): (i128, u8),
    result: Digits,
) -> Option<i128> {
    let (ten, zero) = (i256::from(10), i256::ZERO);
    let power = |exponent: u8| ten.wrapping_pow(exponent.into());
    let finer = left_scale.max(right_scale);
    let (a, b) = (i256::from(left) * power(finer - left_scale), i256::from(right) * power(finer - right_scale));
    let (above, below) = match operator {
        "+" => (a + b, power(finer)),
        "-" => (a - b, power(finer)),
        "*" => (i256::from(left) * i256::from(right), power(left_scale + right_scale)),
        "/" => (a, Some(b).filter(|b| *b != zero)?),
        _ => (a.checked_rem(b)?, power(finer)),
    };
    let negative = (above < zero) != (below < zero);
    let (above, below) = (above.wrapping_abs(), below.wrapping_abs());
    let (mut digits, mut rest) = (above / below, above % below);
    for _ in 0..result.scale {
        digits = digits.checked_mul(ten)?;
        let mut sum = zero;
        for _ in 0..10 {
            (sum, digits) =
                if sum + rest >= below { (sum + rest - below, digits + i256::ONE) } else { (sum + rest, digits) };
        }
        rest = sum;
    }
    let rounded = if rest + rest >= below { digits + i256::ONE } else { digits };
    rounded.to_i128().filter(|_| rounded < power(result.precision)).map(|size| if negative { -size } else { size })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(600))]

    #[test]
    fn decimal_kernels_agree_with_long_division((left, lefts) in decimals(), (right, rights) in decimals()) {
        let operand = |digits: Digits, values: [i128; 3]| {
            let texts = values.map(|value| decimal_text(value, digits.scale));
            column(&digits.hive_type().to_string(), texts.iter().map(String::as_str))
        };
        for operator in ["+", "-", "*", "/", "%"] {
            let args = [operand(left, lefts), operand(right, rights)];
            let result = Digits::of(&call(operator, args.clone()).value.hive_type).unwrap();
            let expected = [0, 1, 2].map(|row| {
                let value = plainly(operator, (lefts[row], left.scale), (rights[row], right.scale), result);
                value.map_or("NULL".into(), |value| decimal_text(value, result.scale))
            });
            let expected = format!("{}: {}", result.hive_type(), expected.join(", "));
            prop_assert_eq!(eval(operator, args), expected, "{}", operator);
        }
    }

    #[test]
    fn a_remainder_by_a_constant_agrees_with_division(
        dividend: i64, shift in 0..64u32, divisor: i32, small in 0..32u32,
    ) {
        let (dividend, divisor) = (dividend >> shift, divisor >> small);
        let expected = dividend.checked_rem(divisor.into()).map_or("NULL".into(), |rest| rest.to_string());
        let args = [column("bigint", [dividend.to_string().as_str()]), number(&divisor.to_string())];
        prop_assert_eq!(eval("%", args), format!("bigint: {expected}"));
    }
}
