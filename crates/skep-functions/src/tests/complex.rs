use datafusion::arrow::array::AsArray;
use skep_types::HiveType;

use super::typed;
use crate::complex::without_unused_elements;
use crate::testing::*;
use crate::{Context, Functions, TypedExpr, field};

fn table<const N: usize>(name: &str, args: [Arg; N]) -> String {
    let context = Context::default();
    eval_with(&context, args, |args| {
        let call = Functions::new().table(name, args, &context)?;
        Ok(TypedExpr::new(call.rows, HiveType::array(HiveType::Struct(call.columns))))
    })
}

fn dot(base: Arg, name: &str) -> String {
    eval_with(&Context::default(), [base], |mut args| field(args.remove(0), name))
}

#[test]
fn constructors_unify_their_elements() {
    assert_eq!(eval("array", []), "array<string>: []");
    assert_eq!(eval("array", [column("int", ["1", "NULL"]), number("2.5D")]), "array<double>: [1.0,2.5], [NULL,2.5]");
    assert_eq!(eval("map", []), "map<string,string>: {}");
    assert_eq!(eval("struct", [null(), number("1")]), "struct<col1:void,col2:int>: {col1:NULL,col2:1}");
    assert_eq!(eval("named_struct", [string("A"), number("1")]), "struct<a:int>: {a:1}");
}

#[test]
fn a_repeated_key_keeps_its_first_place_and_its_last_value() {
    let key = column("string", ["b", "c", "NULL"]);
    let map = eval("map", [string("b"), number("1"), string("a"), number("2"), key, number("3")]);
    // Hive would keep the entry whose key is NULL.
    assert_eq!(map, "map<string,int>: {b:3,a:2}, {b:1,a:2,c:3}, {b:1,a:2}");
}

#[test]
fn a_missing_element_is_null() {
    let (index, list) = (column("int", ["1", "-1", "2", "NULL"]), call("array", [string("a"), string("b")]));
    assert_eq!(eval("index", [list, index.clone()]), "string: b, NULL, NULL, NULL");
    assert_eq!(eval("index", [call("array", []), index.clone()]), "string: NULL, NULL, NULL, NULL");
    assert_eq!(eval("index", [call("map", [number("2L"), string("x")]), index.clone()]), "string: NULL, NULL, x, NULL");
    assert_eq!(eval("index", [call("map", [index.clone(), index]), number("-1")]), "int: NULL, -1, NULL, NULL");
    assert_eq!(
        eval("index", [call("map", [number("1"), null()]), string("1")]),
        "error: []: map<int,string> cannot be indexed by string"
    );
}

#[test]
fn a_field_of_a_null_struct_is_null() {
    let city = call("named_struct", [string("City"), string("oslo")]);
    let maybe = call("if", [column("boolean", ["true", "false"]), city.clone(), null()]);
    assert_eq!(dot(maybe.clone(), "CITY"), "string: oslo, NULL");
    assert_eq!(dot(call("array", [maybe, city.clone()]), "city"), "array<string>: [oslo,oslo], [NULL,oslo]");
    assert_eq!(dot(city, "citty"), "error: .citty: struct<city:string> has no such field; did you mean city?");
}

#[test]
fn a_union_holds_the_member_that_its_tag_names() {
    let union = call("create_union", [column("int", ["0", "1"]), number("5"), string("u")]);
    assert_eq!(eval("array", [union.clone()]), "array<uniontype<int,string>>: [{0:5}], [{1:u}]");
    assert_eq!(eval("extract_union", [union.clone(), number("1")]), "string: NULL, u");
    assert_eq!(
        eval("extract_union", [call("array", [union])]),
        "array<struct<tag_0:int,tag_1:string>>: [{tag_0:5,tag_1:NULL}], [{tag_0:NULL,tag_1:u}]"
    );
    assert_eq!(eval("create_union", [number("1"), null()]), "error: create_union: no member has the tag 1");
}

#[test]
fn collections_explode_into_rows() {
    let list = call("array", [column("int", ["1", "2"]), null()]);
    assert_eq!(
        table("posexplode", [list]),
        "array<struct<pos:int,val:int>>: [{pos:0,val:1},{pos:1,val:NULL}], [{pos:0,val:2},{pos:1,val:NULL}]"
    );
    assert_eq!(
        table("explode", [call("map", [string("a"), number("1")])]),
        "array<struct<key:string,value:int>>: [{key:a,value:1}]"
    );
    assert_eq!(table("explode", [typed(null(), "array<int>")]), "array<struct<col:int>>: NULL");
    assert_eq!(
        table("inline", [call("array", [call("struct", [number("1")]), null()])]),
        "array<struct<col1:int>>: [{col1:1},{col1:NULL}]"
    );
    assert_eq!(table("explode", [null()]), "error: explode: argument 1 must be an array or a map, not void");
}

#[test]
fn a_slice_of_a_batch_is_read_without_the_rest() {
    let numbers = column("int", ["1", "2", "3"]);
    let nested = call("array", [call("map", [numbers.clone(), call("array", [numbers])])]);
    let last_row = evaluate(&nested).unwrap().slice(2, 1);
    let trimmed = without_unused_elements(last_row.clone()).unwrap();
    assert_eq!(&trimmed, &last_row);
    assert_eq!(trimmed.as_list::<i32>().values().as_map().values().as_list::<i32>().values().len(), 1);
}

#[test]
fn values_are_stacked_and_repeated() {
    assert_eq!(
        table("stack", ["2", "1", "2", "3"].map(number)),
        "array<struct<col0:int,col1:int>>: [{col0:1,col1:2},{col0:3,col1:NULL}]"
    );
    assert_eq!(
        table("replicate_rows", [column("bigint", ["2", "-1"]), string("a")]),
        "array<struct<col0:bigint,col1:string>>: [{col0:2,col1:a},{col0:2,col1:a}], []"
    );
}

#[test]
fn a_tuple_of_bad_input_is_one_row_of_nulls() {
    let json = column("string", [r#"{"a":1,"b":{"c":[2]}}"#, "x"]);
    assert_eq!(
        table("json_tuple", [json, string("a"), string("b")]),
        r#"array<struct<c0:string,c1:string>>: [{c0:1,c1:{"c":[2]}}], [{c0:NULL,c1:NULL}]"#
    );
    assert_eq!(
        table("parse_url_tuple", [column("string", ["http://a.b/c?d=e", "NULL"]), string("HOST"), string("QUERY:d")]),
        "array<struct<c0:string,c1:string>>: [{c0:a.b,c1:e}], [{c0:NULL,c1:NULL}]"
    );
}
