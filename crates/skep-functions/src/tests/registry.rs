use std::collections::HashSet;
use std::sync::Arc;

use datafusion::arrow::array::NullArray;
use datafusion::functions_aggregate::bit_and_or_xor::bit_or_udaf;
use datafusion::logical_expr::{Volatility, create_udf};
use skep_formats::carrier::arrow_type;
use skep_types::HiveType;

use super::{run, typed};
use crate::testing::*;
use crate::{AggregateCall, Context, FunctionKind, Functions, Signature};

#[test]
fn each_name_has_one_documented_definition() {
    let mut seen = HashSet::new();
    for definition in crate::registry::definitions() {
        assert!(definition.description.ends_with('.'), "{}", definition.signature);
        for name in definition.names {
            assert!(seen.insert(name) && *name == name.to_lowercase(), "{name}");
        }
    }
    assert!(Functions::new().reference_page().contains("| `a \\| b` |  | The bits set in either integer. |\n"));
}

#[test]
fn the_reference_page_is_up_to_date() {
    let (path, page) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/functions.md"), Functions::new().reference_page());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    let advice = "docs/functions.md is stale; run `UPDATE_DOCS=1 cargo test -p skep-functions reference_page`";
    assert!(std::fs::read_to_string(path).unwrap() == page, "{advice}");
}

#[test]
fn each_of_hives_functions_is_defined_or_refused_by_name() {
    let functions = Functions::new();
    for name in include_str!("hive-functions.txt").split_whitespace() {
        assert_ne!(functions.kind(name).is_some(), crate::unsupported::reason(name).is_some(), "{name}");
    }
    assert_eq!(eval("ST_Area", [null()]), "error: the function st_area is not supported: it is geospatial");
}

#[test]
fn a_bad_call_says_what_would_be_right() {
    assert_eq!(eval("COALESC", [null()]), "error: unknown function coalesc; did you mean coalesce?");
    assert_eq!(eval("sum", [null()]), "error: sum is an aggregate function and cannot be used here");
    assert_eq!(eval("nullif", [null()]), "error: nullif: takes 2 arguments, not 1: nullif(a, b)");
}

#[test]
fn calls_are_equal_only_if_they_behave_alike() {
    let text = column("string", []);
    assert_eq!(typed(text.clone(), "varchar(3)").value, typed(text.clone(), "varchar(3)").value);
    assert_ne!(typed(text.clone(), "varchar(3)").value.expr, typed(text, "varchar(4)").value.expr);
    assert_ne!(call("rand", []).value, call("rand", []).value);
}

#[test]
fn a_long_chain_has_a_short_name_of_its_own() {
    let values = column("double", ["1"]);
    let chain = |first: &str| {
        let start = call("+", [values.clone(), number(first)]);
        (0..40).fold(start, |sum, _| call("+", [sum, number("1D")])).value.expr.schema_name().to_string()
    };
    assert!(chain("1D").len() < 20);
    assert_eq!(chain("1D"), chain("1D"));
    assert_ne!(chain("1D"), chain("2D"));
}

#[test]
fn no_built_in_panics_on_any_mix_of_types() {
    let (functions, context) = (Functions::new(), Context::default());
    let (int, text) = (column("int", ["-1", "NULL"]), column("string", ["", "x"]));
    let pair = call("struct", [int.clone(), null()]);
    let values = [
        null(),
        number("2"),
        call("array", [pair.clone()]),
        call("map", [text.clone(), int.clone()]),
        column("decimal(38,38)", ["0.1", "0"]),
        column("timestamp", ["9999-12-31 00:00:00", "NULL"]),
        int,
        text,
        pair,
    ];
    for name in functions.names().iter().filter(|name| functions.kind(name) == Some(FunctionKind::Scalar)) {
        let pairs = values.iter().flat_map(|left| values.iter().map(move |right| vec![left.clone(), right.clone()]));
        for args in values.iter().map(|only| vec![only.clone()]).chain(pairs) {
            if let Ok(bound) = bind(args, |args| functions.scalar(name, args, &context))
                && let Ok(array) = evaluate(&bound)
            {
                assert_eq!(*array.data_type(), arrow_type(&bound.value.hive_type), "{name}");
            }
        }
    }
}

#[test]
fn an_untyped_null_in_place_of_a_column_is_an_error() {
    for name in ["upper", "negative", "array"] {
        let mut probe = call(name, [column(if name == "upper" { "string" } else { "double" }, ["1"])]);
        probe.columns[0].1 = Arc::new(NullArray::new(1));
        assert!(evaluate(&probe).unwrap_err().to_string().contains("was not bound to an argument of type Null"));
    }
}

#[test]
fn registered_functions_get_their_arguments_converted() {
    let (mut functions, context) = (Functions::new(), Context::default());
    let rows: HiveType = "array<struct<n:bigint>>".parse().unwrap();
    let same = |hive_type: &HiveType| {
        let (signature, carrier) =
            (Signature { arguments: vec![hive_type.clone()], result: hive_type.clone() }, arrow_type(hive_type));
        (
            signature,
            create_udf(
                "same",
                vec![carrier.clone()],
                carrier,
                Volatility::Immutable,
                Arc::new(|args| Ok(args[0].clone())),
            ),
        )
    };
    let ((of_bigint, scalar), (of_rows, table)) = (same(&HiveType::BigInt), same(&rows));
    functions.register_scalar("com.example.Same", of_bigint.clone(), scalar);
    functions.register_table("spread", of_rows, table);
    functions.register_aggregate("any_bits", of_bigint, (*bit_or_udaf()).clone());

    let numbers = column("int", ["1", "4"]);
    let same = |arg| eval_with(&context, [arg], |args| functions.scalar("COM.EXAMPLE.SAME", args, &context));
    assert_eq!(same(numbers.clone()), "bigint: 1, 4");
    assert_eq!(same(number("1.5")), "error: com.example.same: argument 1 must be bigint, not decimal(2,1)");

    let structs = call("array", [call("struct", [numbers.clone()])]);
    assert_eq!(functions.table("spread", vec![structs.value], &context).unwrap().columns[0].name, "n");

    let bits =
        bind([numbers], |args| functions.aggregate("any_bits", AggregateCall { args, ..Default::default() }, &context))
            .unwrap();
    assert_eq!(
        run(&bits, 1, |rows| Ok(rows.aggregate(Vec::new(), vec![bits.value.expr.clone()])?)).unwrap(),
        "bigint: 5"
    );
    assert_eq!(functions.describe("any_bits").unwrap().signature, "any_bits(bigint)");
}
