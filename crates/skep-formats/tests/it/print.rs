use skep_formats::Error;

use crate::table::Table;

#[test]
fn cells_print_in_hives_form_and_as_json() {
    for (hive_type, field, plain, json) in [
        ("int", "x", "NULL", "null"),
        ("char(3)", "a", "a  ", r#""a  ""#),
        ("string", "\"\t\x1f", "\"\t\x1f", r#""\"\t\u001f""#),
        ("decimal(5,2)", "1.5", "1.50", "1.50"),
        ("array<decimal(5,2)>", "1.5|0|10", "[1.5,0,10]", "[1.50,0.00,10.00]"),
        ("map<int,double>", "1:NaN|2:1e7", "{1:NaN,2:1.0E7}", r#"{"1":"NaN","2":1.0E7}"#),
        ("map<date,binary>", "2020-01-01:eA", r#"{"2020-01-01":x}"#, r#"{"2020-01-01":"eA=="}"#),
        ("uniontype<int,string>", "1|a\\b", r#"{1:"a\\b"}"#, r#"{"1":"a\\b"}"#),
        ("array<interval_year_month>", "0-1", "[0-1]", r#"["0-1"]"#),
        ("void", "x", "NULL", "null"),
    ] {
        let table = Table::csv(&format!("c {hive_type}"));
        let batches = table.batches("data", field.as_bytes()).unwrap();
        let (printer, mut text) = (table.printer(&batches[0]).unwrap(), Vec::new());
        printer.write_cell(0, 0, &mut text);
        text.push(b' ');
        printer.write_json(0, 0, &mut text);
        assert_eq!(String::from_utf8(text).unwrap(), format!("{plain} {json}"));
    }
}

#[test]
fn an_array_of_another_type_is_refused() {
    let batches = Table::new("m decimal(5,2)").batches("data", b"1").unwrap();
    assert!(matches!(Table::new("m decimal(5,3)").printer(&batches[0]), Err(Error::WrongCarrier { .. })));
}
