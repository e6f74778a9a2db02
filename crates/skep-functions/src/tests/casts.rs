use std::time::{Duration, UNIX_EPOCH};

use proptest::prelude::*;
use skep_formats::value::write_double;

use super::typed;
use crate::testing::*;
use crate::{Context, Zone, assign, cast};

fn cast_in(context: &Context, value: Arg, to: &str) -> String {
    eval_with(context, [value], |mut args| cast(args.remove(0), &to.parse().unwrap(), context))
}

#[track_caller]
fn check<const N: usize>(from: &str, values: [&str; N], to: &str, expected: &str) {
    assert_eq!(cast_in(&Context::default(), column(from, values), to), format!("{to}: {expected}"));
}

#[test]
fn text_that_does_not_parse_is_null() {
    check("string", [" 12 ", "1.9", ".5", "1e3", "", "2147483648"], "int", "12, 1, 0, NULL, NULL, NULL");
    check("string", ["", "OFF", "no", "0", "f"], "boolean", "false, false, false, false, true");
    check("string", ["2020-02-30", "2020-2-3", "2020-02-03 25:00:00"], "date", "NULL, 2020-02-03, 2020-02-03");
}

#[test]
fn narrowing_follows_java_except_from_a_decimal() {
    check("bigint", ["4294967301", "9223372036854775807"], "int", "5, -1");
    check("double", ["-3.5", "2.5e10", "NaN"], "int", "-3, 2147483647, 0");
    check("double", ["2500"], "tinyint", "-60");
    check("decimal(7,2)", ["-0.45", "127.99", "128"], "tinyint", "0, 127, NULL");
}

#[test]
fn decimals_round_half_away_from_zero() {
    check("decimal(7,2)", ["12.35", "-0.45", "99.95"], "decimal(3,1)", "12.4, -0.5, NULL");
    check("double", ["1.005", "-2.675", "NaN", "1000"], "decimal(5,2)", "1.01, -2.68, NULL, NULL");
    check("float", ["0.1"], "decimal(12,10)", "0.1000000000");
    check("int", ["99", "-100"], "decimal(4,2)", "99.00, NULL");
}

#[test]
fn text_types_cut_and_a_char_is_padded_only_as_bytes() {
    check("string", ["héllo world, and more", "ab   x"], "varchar(4)", "héll, ab  ");
    check("string", ["ab   x"], "char(4)", "ab");
    check("char(4)", ["ab"], "binary", "ab  ");
    check("decimal(7,2)", ["12.5"], "varchar(10)", "12.50");
    check("boolean", ["true"], "varchar(2)", "TR");
}

#[test]
fn times_and_numbers_mix_only_when_the_strict_check_is_off() {
    let (strict, moment) = (Context::default(), column("timestamp", ["2020-07-04 23:05:09.12"]));
    let lax =
        Context::default().with_settings(|name| (name == "hive.strict.timestamp.conversion").then(|| "false".into()));
    assert_eq!(
        cast_in(&strict, moment.clone(), "bigint"),
        "error: converting timestamp to bigint is refused while hive.strict.timestamp.conversion is true"
    );
    assert_eq!(cast_in(&strict, moment.clone(), "decimal(20,3)"), "decimal(20,3): 1593903909.120");
    assert_eq!(cast_in(&lax, moment.clone(), "bigint"), "bigint: 1593903909");
    assert_eq!(cast_in(&lax, moment, "double"), "double: 1.59390390912E9");
    assert_eq!(cast_in(&lax, number("1500"), "timestamp"), "timestamp: 1970-01-01 00:00:01.5");
    assert_eq!(cast_in(&lax, number("1.5D"), "timestamp"), "timestamp: 1970-01-01 00:00:01.5");
}

#[test]
fn the_session_gives_the_zone_and_the_day() {
    let start = UNIX_EPOCH + Duration::from_micros(84_600_123_456);
    let oslo = Context::default().with_time_zone(Zone::parse("Europe/Oslo").unwrap()).with_start_time(start);
    assert_eq!(eval_in(&oslo, "current_timestamp", []), "timestamp: 1970-01-02 00:30:00.123");
    assert_eq!(eval_in(&oslo, "current_date", []), "date: 1970-01-02");
    assert_eq!(
        cast_in(&oslo, column("string", ["12:30", "1:30:00"]), "timestamp"),
        "timestamp: 1970-01-02 12:30:00, NULL"
    );
    let instant = column("timestamp with local time zone", ["2020-07-04 23:05:09 UTC"]);
    assert_eq!(cast_in(&oslo, instant, "timestamp"), "timestamp: 2020-07-05 01:05:09");
}

#[test]
fn complex_values_convert_part_by_part() {
    let value =
        call("struct", [call("array", [column("string", ["1", "x"])]), call("map", [string("2"), number("2.5")])]);
    assert_eq!(
        cast_in(&Context::default(), value, "struct<a:array<int>,b:map<int,int>>"),
        "struct<a:array<int>,b:map<int,int>>: {a:[1],b:{2:2}}, {a:[NULL],b:{2:2}}"
    );
    assert_eq!(eval("isnull", [typed(null(), "map<int,array<int>>")]), "boolean: true");
}

#[test]
fn a_complex_value_becomes_text_only_in_an_explicit_cast() {
    let (context, list) = (Context::default(), call("array", [column("string", ["a"]), null()]));
    assert_eq!(cast_in(&context, list.clone(), "string"), r#"string: ["a",null]"#);
    let inserted = eval_with(&context, [list], |mut args| assign(args.remove(0), &"string".parse().unwrap(), &context));
    assert_eq!(inserted, "error: cannot convert array<string> to string");
    assert_eq!(cast_in(&context, number("1"), "binary"), "error: cannot convert int to binary");
}

proptest! {
    #[test]
    fn doubles_and_decimals_convert_as_their_text_does(
        digits: i64, shift in 0..64u32, exponent in 0..12u32, scale in 0..12u8,
    ) {
        let (context, decimal) = (Context::default(), format!("decimal(20,{scale})"));
        let text = format!("{}e-{exponent}", digits >> shift);
        let mut shortest = Vec::new();
        write_double(&mut shortest, text.parse().unwrap());
        let through_text = cast_in(&context, string(str::from_utf8(&shortest).unwrap()), &decimal);
        prop_assert_eq!(cast_in(&context, column("double", [text.as_str()]), &decimal), through_text);
        let exact = column("decimal(38,12)", [text.as_str()]);
        prop_assert_eq!(cast_in(&context, exact, "double"), cast_in(&context, string(&text), "double"));
    }
}
