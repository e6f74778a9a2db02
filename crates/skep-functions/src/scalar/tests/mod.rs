//! Each line of the `.tsv` files holds an expression and then either `error`, or the type and value that Hive 4.1 gave.

use datafusion::arrow::array::{RecordBatch, UInt32Array, new_null_array};
use datafusion::arrow::compute::{concat, take};
use datafusion::logical_expr::col;
use skep_formats::Printer;
use skep_hql::ast::{Expr, ExprKind, Literal};

use crate::testing::{Arg, bind, call, column, eval, eval_in, evaluate, null, number, string};
use crate::{Context, Functions, Result, TypedExpr, Zone};

macro_rules! recorded {
    ($($test:ident: $file:literal,)*) => {$(
        #[test]
        fn $test() {
            let lines: Vec<_> = include_str!($file).lines().collect();
            let differences: Vec<_> = lines.iter().copied().filter_map(difference).collect();
            assert!(!lines.is_empty() && differences.is_empty(), "{}", differences.join("\n"));
        }
    )*};
}

recorded! {
    text_functions_give_hives_answers: "text.tsv",
    number_formats_give_hives_answers: "formats.tsv",
    pattern_functions_give_hives_answers: "patterns.tsv",
    document_functions_give_hives_answers: "documents.tsv",
    time_functions_give_hives_answers: "time.tsv",
    math_functions_give_hives_answers: "math.tsv",
    byte_functions_give_hives_answers: "bytes.tsv",
    collection_functions_give_hives_answers: "collections.tsv",
}

/// Evaluates a line on constants, and again with a column as its first argument.
fn difference(line: &str) -> Option<String> {
    let (text, expected) = line.split_once('\t').expect("a line has an answer");
    let expr = skep_hql::parse_expression(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    [false, true].into_iter().find_map(|on_column| match bind_expr(&expr, on_column).and_then(print_last_row) {
        Ok(answer) if answer == expected => None,
        Err(_) if expected == "error" => None,
        other => Some(format!("{text}\n    Hive: {expected:?}\n    Skep: {other:?}")),
    })
}

fn bind_expr(expr: &Expr, on_column: bool) -> Result<Arg> {
    let context = Context::default();
    Ok(match &expr.kind {
        ExprKind::Literal(Literal::Null) => null(),
        ExprKind::Literal(Literal::Boolean(value)) => TypedExpr::boolean(*value).into(),
        ExprKind::Literal(Literal::String(value)) => string(value),
        ExprKind::Literal(Literal::Date(value)) => TypedExpr::date(value)?.into(),
        ExprKind::Literal(Literal::Timestamp(value)) => TypedExpr::timestamp(value)?.into(),
        ExprKind::Cast(cast) => bind([bind_expr(&cast.operand, false)?], |mut args| match &cast.format {
            Some(pattern) => crate::cast_format(args.remove(0), &cast.to, pattern, &context),
            None => crate::cast(args.remove(0), &cast.to, &context),
        })?,
        ExprKind::Function(function) => {
            let mut args = function.args.iter().map(|arg| bind_expr(arg, false)).collect::<Result<Vec<_>>>()?;
            let name = function.name.to_string().replace('`', "");
            let class_and_method = if matches!(&*name, "reflect" | "java_method") { 2 } else { 0 };
            if let Some(first) = args.get_mut(class_and_method).filter(|_| on_column) {
                *first = into_column(first)?;
            }
            bind(args, |args| Functions::new().scalar(&name, args, &context))?
        }
        _ => number(&expr.to_string()),
    })
}

/// The value after a NULL, in a slice of a longer array.
fn into_column(constant: &Arg) -> Result<Arg> {
    let value = evaluate(constant)?;
    let values = concat(&[&value, &new_null_array(value.data_type(), 1), &value])?.slice(1, 2);
    Ok(Arg { value: TypedExpr::new(col("c"), constant.value.hive_type.clone()), columns: vec![("c".into(), values)] })
}

fn print_last_row(bound: Arg) -> Result<String> {
    let (values, hive_type) = (evaluate(&bound)?, &bound.value.hive_type);
    let last = take(&values, &UInt32Array::from(vec![values.len() as u32 - 1]), None)?;
    let (batch, mut text) = (RecordBatch::try_from_iter([("c", last)])?, format!("{hive_type}\t").into_bytes());
    Printer::new(&batch, [hive_type], Zone::UTC).unwrap().write_cell(0, 0, &mut text);
    Ok(String::from_utf8(text).unwrap())
}

#[test]
fn a_stray_byte_is_one_unit_where_an_emoji_is_two() {
    let texts = || column("string", ["a😀b", "a\u{10FFE9}b", "aéb"]);
    assert_eq!(eval("substr", [texts(), number("3")]), "string: ?b, b, b");
    assert_eq!(eval("instr", [texts(), string("b")]), "int: 4, 3, 3");
}

#[test]
fn patterns_and_zones_can_change_from_row_to_row() {
    let patterns: Vec<_> = (0..600).map(|row| format!("^{}", row % 300)).collect();
    let found = eval("rlike", [string("299"), column("string", patterns.iter().map(String::as_str))]);
    assert_eq!(found.matches("true").count(), 6);
    let zones = column("string", ["UTC", "NULL", "Asia/Tokyo", "UTC"]);
    assert_eq!(eval("hour", [call("from_utc_timestamp", [string("2020-01-01"), zones])]), "int: 0, NULL, 9, 0");
    let arrays = call("split", [column("string", ["a,b", "NULL", "c"]), string(",")]);
    assert_eq!(eval("array_contains", [arrays, column("string", ["b", "a", "b"])]), "boolean: true, false, false");
}

#[test]
fn the_sessions_zone_relates_seconds_to_clocks() {
    let paris = Context::default().with_time_zone(Zone::parse("Europe/Paris").unwrap());
    assert_eq!(eval_in(&paris, "from_unixtime", [number("0"), string("HH z XXX")]), "string: 01 CET +01:00");
    assert_eq!(eval_in(&paris, "unix_timestamp", [string("1970-01-01 01:00:00")]), "bigint: 0");
    assert_eq!(eval_in(&paris, "date_format", [string("2021-03-28 02:30:00"), string("HH:mm")]), "string: 03:30");
    let instant = || column("timestamp with local time zone", ["2020-01-01 23:30:00 UTC"]);
    assert_eq!(eval_in(&paris, "day", [instant()]), "int: 2");
    assert_eq!(eval_in(&paris, "unix_timestamp", [instant()]), "bigint: 1577921400");
    assert!(eval_in(&paris, "floor_day", [instant()]).ends_with("2020-01-02 00:00:00.0 Europe/Paris"));
}

#[test]
fn the_older_date_formatter_is_refused_by_name() {
    let context = Context::default().with_settings(|name| (name == "hive.datetime.formatter").then(|| "SIMPLE".into()));
    assert!(
        eval_in(&context, "from_unixtime", [number("0")]).contains("hive.datetime.formatter=SIMPLE is not supported")
    );
}

#[test]
fn intervals_have_fields() {
    let months = || column("interval_year_month", ["-1-2"]);
    assert_eq!([eval("year", [months()]), eval("month", [months()])], ["int: -1", "int: -2"]);
    let time = || column("interval_day_time", ["1 02:03:04.5"]);
    assert_eq!(
        ["day", "hour", "minute", "second"].map(|name| eval(name, [time()])),
        ["int: 1", "int: 2", "int: 3", "int: 4"]
    );
    assert_eq!(eval("hash", [time()]), "int: 503493281");
    assert_eq!(eval("tumbling_window", [string("1970-01-02 03:00:00"), time()]), "timestamp: 1970-01-02 02:03:04.5");
}

#[test]
fn random_values_follow_javas_generator_or_differ() {
    assert_eq!(eval("rand", [column("bigint", ["3", "9"])]), "double: 0.731057369148862, 0.07099203475193139");
    assert_ne!(eval("rand", []), eval("rand", []));
    assert_ne!(eval("uuid", []), eval("uuid", []));
}

#[test]
fn in_file_reads_a_local_files_lines() {
    let manifest = string(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"));
    assert_eq!(
        eval("in_file", [column("string", ["[package]", "package", "NULL"]), manifest]),
        "boolean: true, false, NULL"
    );
    assert!(eval("in_file", [string("a"), string("no such file")]).contains("cannot read no such file"));
}

#[test]
fn huge_results_are_refused_before_they_are_written() {
    let most = || number("2147483647");
    for answer in [
        eval("space", [most()]),
        eval("repeat", [string("ab"), most()]),
        eval("rpad", [string("a"), most(), string("é")]),
        eval("printf", [string("%2147483647d"), most()]),
    ] {
        assert!(answer.contains("a result may take 256 MiB"), "{answer}");
    }
}

#[test]
fn nesting_works_up_to_its_limit_and_is_then_refused() {
    let nested =
        |open: &str, inside: &str, close: &str, depth| string(&(open.repeat(depth) + inside + &close.repeat(depth)));
    let json_length =
        |depth| eval("length", [call("get_json_object", [nested("{\"a\":", "1", "}", depth), string("$")])]);
    assert_eq!([json_length(1000), json_length(1001)], ["int: 6001", "int: NULL"]);
    assert_eq!(eval("xpath_string", [nested("<a>", "x", "</a>", 500), nested("(", "//a", ")", 30)]), "string: x");
    assert_eq!(eval("xpath_int", [string("<a/>"), nested("-", "1", "", 1998)]), "int: 1");
    assert!(eval("xpath_string", [nested("<a>", "x", "</a>", 501), string("a")]).contains("deeper than 500"));
    assert!(eval("xpath_string", [string("<a/>"), nested("(", "a", ")", 31)]).contains("nest 30 deep"));
}

#[test]
fn columns_answer_as_hives_do_where_its_constants_differ() {
    assert_eq!(eval("conv", [column("string", [""]), number("10"), number("2")]), "string: 0");
    assert_eq!(eval("conv", [string(""), number("10"), number("2")]), "string: NULL");
    assert_eq!(eval("instr", [string("a"), string("a"), column("int", ["0"])]), "int: 0");
    assert_eq!(eval("concat_ws", [string("|"), column("char(3)", ["a"]), string("b")]), "string: a|b");
}
