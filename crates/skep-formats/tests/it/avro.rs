use skep_formats::FormatRegistry;

use crate::table::{Table, message, stored_as};

/// A table whose schema has these fields.
fn of_fields(fields: &str) -> skep_formats::Result<Table> {
    let literal = format!(r#"{{"type":"record","name":"R","fields":[{}]}}"#, fields.replace('\'', "\""));
    let table = stored_as("avro", "unused int").with("avro.schema.literal", &literal);
    let columns = FormatRegistry::default().factory(table.classes).unwrap().columns(&table.descriptor())?.unwrap();
    Ok(Table { columns, ..table })
}

const FIELDS: &str = "{'name':'Id','type':'int'},\
    {'name':'suit','type':{'type':'enum','name':'Suit','symbols':['CLUBS','HEARTS']}},\
    {'name':'pin','type':{'type':'fixed','name':'Pin','size':2}},\
    {'name':'either','type':['int','null','string']},\
    {'name':'again','type':['Suit','null']}";
const ROWS: &str = "1\u{1}HEARTS\u{1}YWI=\u{1}1\u{2}x\u{1}CLUBS\n2\u{1}CLUBS\u{1}Y2Q=\u{1}0\u{2}7\n";

#[test]
fn enums_fixed_types_and_unions_come_back() {
    let table = of_fields(FIELDS).unwrap();
    let types: Vec<_> = table.columns.iter().map(|column| format!("{} {}", column.name, column.hive_type)).collect();
    assert_eq!(types, ["id int", "suit string", "pin binary", "either uniontype<int,string>", "again string"]);
    assert_eq!(
        table.read(table.write(ROWS, None).unwrap()),
        "1\tHEARTS\tab\t{1:\"x\"}\tCLUBS\n2\tCLUBS\tcd\t{0:7}\tNULL\n"
    );
}

#[test]
fn a_newer_schema_resolves_aliases_defaults_and_promotions() {
    let file = of_fields(FIELDS).unwrap().write(ROWS, None).unwrap();
    let newer = of_fields(
        "{'name':'key','aliases':['Id'],'type':['null','double']},\
         {'name':'either','type':['string','long']},\
         {'name':'suit','type':{'type':'enum','name':'Suit','symbols':['CLUBS','OTHER'],'default':'OTHER'}},\
         {'name':'extra','type':{'type':'map','values':{'type':'array','items':'int'}},'default':{'k':[1,2]}}",
    );
    let expected = "1.0\t{0:\"x\"}\tOTHER\t{\"k\":[1,2]}\n2.0\t{1:7}\tCLUBS\t{\"k\":[1,2]}\n";
    assert_eq!(newer.unwrap().read(&file), expected);
    let needs_more = of_fields("{'name':'more','type':'int'}").unwrap();
    assert!(message(needs_more.batches("f", &file)).contains("lacks the field more"));
}

#[test]
fn a_value_that_the_schema_cannot_hold_is_refused() {
    for (row, problem) in
        [("\\N", "id is NULL"), ("1\u{1}SPADES", "no symbol"), ("1\u{1}CLUBS\u{1}YQ==", "fixed length")]
    {
        assert!(message(of_fields(FIELDS).unwrap().write(row, None)).contains(problem), "{problem}");
    }
}

#[test]
fn a_schema_that_no_table_can_have_is_refused() {
    assert!(message(of_fields("{'name':'next','type':['null','R']}")).contains("recursive"));
    assert!(message(stored_as("avro", "m map<int,int>").format()).contains("key of an Avro map"));
    let doubled = |level: usize| {
        let half = if level == 0 { "int".into() } else { format!("T{}", level - 1) };
        let fields = format!("{{'name':'a','type':'{half}'}},{{'name':'b','type':'{half}'}}");
        format!("{{'name':'f{level}','type':{{'type':'record','name':'T{level}','fields':[{fields}]}}}}")
    };
    assert!(message(of_fields(&Vec::from_iter((0..60).map(doubled)).join(","))).contains("parts"));
}
