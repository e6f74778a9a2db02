use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int32Array, RecordBatch};
use skep_formats::evolution::{Conversion, Matching};
use skep_formats::value::Zone;
use skep_formats::{Bounds, Printer};
use skep_types::{Column, HiveType};

use crate::table::text_rows;

/// What a line of text, read as `from`, shows as `to`.
fn converted(line: &str, from: &str, to: &str) -> skep_formats::Result<String> {
    let (from, to): (HiveType, HiveType) = (from.parse().unwrap(), to.parse().unwrap());
    let stored = text_rows(&[Column::new("c", from.clone())], line);
    let conversion = Conversion::new(&from, &Column::new("c", to.clone()), Matching::ByName, Zone::UTC)?;
    let batch = RecordBatch::try_from_iter([("c", conversion.apply(stored.column(0))?)])?;
    let mut shown = Vec::new();
    Printer::new(&batch, [&to], Zone::UTC)?.write_cell(0, 0, &mut shown);
    Ok(String::from_utf8(shown).unwrap())
}

#[test]
fn a_value_converts_or_becomes_null() {
    for (line, from, to, expected) in [
        ("127", "bigint", "tinyint", "127"),
        ("128", "bigint", "tinyint", "NULL"),
        ("7", "int", "decimal(3,2)", "7.00"),
        ("10", "int", "decimal(3,2)", "NULL"),
        ("1.255", "decimal(4,3)", "decimal(3,2)", "1.26"),
        ("-1.9", "decimal(4,3)", "int", "-1"),
        ("0.1", "decimal(4,3)", "double", "0.1"),
        ("0.5", "float", "double", "0.5"),
        ("a long ünïcode text  ", "string", "varchar(9)", "a long ün"),
        ("ab  cdefghijklmnop", "string", "char(3)", "ab "),
        ("12", "string", "int", "12"),
        ("2020-02-03", "date", "timestamp", "2020-02-03 00:00:00"),
        ("1969-12-31 23:00:00", "timestamp", "date", "1969-12-31"),
        ("1\u{2}x", "struct<A:int,b:string>", "struct<b:string,c:int,a:double>", r#"{"b":"x","c":null,"a":1.0}"#),
        ("x\u{3}1\u{2}2\u{3}3", "map<string,int>", "map<int,bigint>", "{2:3}"),
        ("1\u{2}300", "array<int>", "array<tinyint>", "[1,null]"),
    ] {
        assert_eq!(converted(line, from, to).unwrap(), expected, "{line} from {from} to {to}");
    }
}

#[test]
fn another_shape_is_refused_by_name() {
    let error = converted("1", "array<int>", "int").unwrap_err();
    assert_eq!(error.to_string(), "column c is array<int> in the file, which cannot be read as int");
}

#[test]
fn bounds_survive_only_a_conversion_that_keeps_order() {
    let ends: ArrayRef = Arc::new(Int32Array::from(vec![9]));
    let is_known = |to: HiveType| {
        let conversion = Conversion::new(&HiveType::Int, &Column::new("c", to), Matching::ByName, Zone::UTC).unwrap();
        let bounds = conversion.bounds(Bounds { min: ends.clone(), max: ends.clone(), null_counts: vec![0].into() });
        bounds.is_ok_and(|bounds| bounds.min.logical_null_count() == 0 && bounds.null_counts.is_valid(0))
    };
    assert_eq!([HiveType::BigInt, HiveType::SmallInt, HiveType::String].map(is_known), [true, false, false]);
}
