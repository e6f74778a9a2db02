use super::{run, typed};
use crate::testing::*;
use crate::{AggregateCall, Context, Functions, SortKey};

/// Each column has three rows of group a, three of b and one of c.
pub(super) fn sample(name: &str) -> Arg {
    match name {
        "g" => column("string", ["a", "a", "a", "b", "b", "b", "c"]),
        "n" => column("int", ["4", "9", "4", "1", "6", "NULL", "5"]),
        "x" => column("double", ["1.5", "4.1", "2.25", "8", "3.3", "NULL", "0.7"]),
        "m" => column("decimal(6,2)", ["1.25", "2.50", "3.33", "9.99", "0.02", "NULL", "1"]),
        "s" => column("string", ["x", "y", "z", "x", "b", "NULL", "1"]),
        _ => panic!("no column {name}"),
    }
}

#[derive(Default)]
struct Query {
    group: Option<Arg>,
    distinct: bool,
    /// `WITHIN GROUP`: the key, whether it ascends, and whether NULL is first.
    order: Option<(Arg, bool, bool)>,
}

impl Query {
    fn of<const N: usize>(self, name: &str, args: [Arg; N]) -> String {
        let inputs = args.into_iter().chain(self.order.as_ref().map(|order| order.0.clone())).chain(self.group.clone());
        let bound = bind(inputs, |args| {
            let keys = self.order.iter().map(|&(_, ascending, nulls_first)| SortKey {
                value: args[N].clone(),
                ascending,
                nulls_first,
            });
            let call = AggregateCall {
                args: args[..N].to_vec(),
                distinct: self.distinct,
                within_group: keys.collect(),
                ..Default::default()
            };
            Functions::new().aggregate(name, call, &Context::default())
        });
        let keys: Vec<_> = self.group.iter().map(|group| group.value.expr.clone()).collect();
        let result = bound.and_then(|bound| {
            run(&bound, 1000, |rows| {
                let groups = rows.aggregate(keys.clone(), vec![bound.value.expr.clone()])?;
                Ok(if keys.is_empty() { groups } else { groups.sort_by(keys)? })
            })
        });
        result.unwrap_or_else(|error| format!("error: {error}"))
    }
}

fn whole<const N: usize>(name: &str, args: [Arg; N]) -> String {
    Query::default().of(name, args)
}

fn grouped<const N: usize>(name: &str, args: [&str; N]) -> String {
    Query { group: Some(sample("g")), ..Query::default() }.of(name, args.map(sample))
}

fn distinct() -> Query {
    Query { distinct: true, ..Query::default() }
}

#[test]
fn sums_and_means_have_hives_types() {
    assert_eq!(grouped("sum", ["n"]), "bigint: 17, 7, 5");
    assert_eq!(grouped("sum", ["m"]), "decimal(16,2): 7.08, 10.01, 1.00");
    assert_eq!(grouped("sum", ["s"]), "double: NULL, NULL, 1.0");
    assert_eq!(grouped("avg", ["n"]), "double: 5.666666666666667, 3.5, 5.0");
    assert_eq!(grouped("avg", ["m"]), "decimal(10,6): 2.360000, 5.005000, 1.000000");
    assert_eq!(whole("sum", [column("date", [])]), "error: sum: argument 1 must be a number, not date");
}

#[test]
fn a_timestamp_counts_as_its_seconds() {
    let times = || column("timestamp", ["1970-01-01 00:01:00", "NULL", "1970-01-01 00:00:00.5"]);
    assert_eq!([whole("sum", [times()]), whole("avg", [times()])], ["double: 60.5", "double: 30.25"]);
}

#[test]
fn a_decimal_mean_is_rounded_to_the_digits_that_hive_computes() {
    let mean = |hive_type| whole("avg", [column(hive_type, ["-1.25", "-2.50", "-1.25"])]);
    assert_eq!(mean("decimal(6,2)"), "decimal(10,6): -1.666667");
    assert_eq!(mean("decimal(25,2)"), "decimal(29,6): -1.666670");
    assert_eq!(mean("decimal(36,2)"), "decimal(38,4): -1.6700");
}

#[test]
fn an_integer_sum_wraps_and_a_decimal_sum_overflows_to_null() {
    assert_eq!(whole("sum", [column("bigint", ["9223372036854775807", "1"])]), "bigint: -9223372036854775808");
    let (up, down) = (format!("9{:037}", 0), format!("-9{:037}", 0));
    let sum = |values: &[&String]| whole("sum", [column("decimal(38,0)", values.iter().map(|value| value.as_str()))]);
    assert_eq!(sum(&[&up, &up]), "decimal(38,0): NULL");
    assert_eq!(sum(&[&up, &up, &up, &up]), "decimal(38,0): NULL");
    assert_eq!(sum(&[&up, &up, &up, &down, &down]), format!("decimal(38,0): {up}"));
}

#[test]
fn no_rows_give_null_except_to_counts_and_collections() {
    let none = || column("int", []);
    assert_eq!(whole("sum", [none()]), "bigint: NULL");
    assert_eq!(whole("max", [call("array", [none()])]), "array<int>: NULL");
    assert_eq!(whole("collect_set", [none()]), "array<int>: []");
    assert_eq!(whole("regr_count", [none(), none()]), "bigint: 0");
    assert_eq!(whole("percentile", [none(), call("array", [number("0.5")])]), "array<double>: NULL");
    assert_eq!(whole("histogram_numeric", [none(), number("2")]), "array<struct<x:double,y:double>>: NULL");
}

#[test]
fn distinct_counts_each_complete_row_once() {
    assert_eq!(distinct().of("count", [sample("g"), sample("n")]), "bigint: 5");
    assert_eq!(distinct().of("count", [call("array", [sample("n")])]), "bigint: 6");
    assert_eq!(distinct().of("sum", [sample("n")]), "bigint: 25");
    let repeated = column("int", ["0", "2", "2"]);
    assert_eq!(distinct().of("covar_pop", [repeated.clone(), repeated]), "double: 1.0");
    assert_eq!(whole("count", [sample("g"), sample("n")]), "error: count: takes several arguments only after DISTINCT");
}

#[test]
fn extremes_follow_javas_order() {
    let texts = ["a long text with one start, then b", "a long text with one start, then c", "", "a", "NULL", "a l"];
    assert_eq!(whole("max", [column("string", texts)]), "string: a long text with one start, then c");
    assert_eq!(whole("min", [column("string", texts)]), "string: ");
    assert_eq!(whole("min", [column("binary", ["a\0", "a", "b"])]), "binary: a");
    assert_eq!(grouped("max", ["s"]), "string: z, x, 1");
    assert_eq!(grouped("min", ["m"]), "decimal(6,2): 1.25, 0.02, 1.00");
    assert_eq!(whole("max", [column("float", ["1", "NaN", "Infinity"])]), "float: NaN");
    assert_eq!(whole("min", [column("double", ["NaN", "Infinity"])]), "double: Infinity");
    assert_eq!(whole("min", [call("array", [sample("n")])]), "array<int>: [1]");
    assert_eq!(
        whole("max", [call("struct", [sample("n"), sample("g")])]),
        "struct<col1:int,col2:string>: {col1:9,col2:a}"
    );
}

#[test]
fn statistics_agree_with_hive_to_the_last_digit() {
    assert_eq!(grouped("variance", ["x"]), "double: 1.193888888888889, 5.522499999999997, 0.0");
    assert_eq!(grouped("stddev_samp", ["n"]), "double: 2.886751345948129, 3.5355339059327378, NULL");
    assert_eq!(grouped("covar_samp", ["n", "x"]), "double: 3.708333333333333, -11.750000000000004, NULL");
    assert_eq!(grouped("corr", ["n", "x"]), "double: 0.9599349481604785, -0.9999999999999998, NULL");
    assert_eq!(grouped("regr_sxx", ["n", "x"]), "double: 3.5816666666666657, 11.045000000000005, 0.0");
    assert_eq!(grouped("regr_r2", ["n", "x"]), "double: 0.9214751046998604, 0.9999999999999997, NULL");
    assert_eq!(grouped("regr_avgx", ["n", "m"]), "decimal(10,6): 2.360000, 5.005000, 1.000000");
}

#[test]
fn a_variance_stays_accurate_where_hives_formula_cancels() {
    assert_eq!(
        whole("var_samp", [column("double", ["1000000000001", "1000000000002", "1000000000003"])]),
        "double: 1.0"
    );
}

#[test]
fn exact_percentiles_interpolate_or_pick() {
    let fractions = |texts: [&str; 2]| call("array", texts.map(number));
    assert_eq!(whole("percentile", [sample("n"), fractions(["0.1", "1"])]), "array<double>: [2.5,9.0]");
    assert_eq!(whole("percentile_cont", [sample("x"), number("0.3")]), "double: 1.875");
    assert_eq!(whole("percentile_disc", [sample("n"), fractions(["0.2", "0.41"])]), "array<double>: [4.0,5.0]");
    let descending = |key| Query { order: Some((sample(key), false, true)), ..Query::default() };
    assert_eq!(descending("m").of("percentile_cont", [number("0.3")]), "double: 2.915");
    assert_eq!(descending("n").of("percentile_disc", [number("0.3")]), "double: 5.0");
    assert!(whole("percentile", [sample("n"), number("2")]).contains("must be a constant from 0 to 1"));
}

#[test]
fn small_histograms_are_hives() {
    assert_eq!(whole("percentile_approx", [sample("x"), number("0.5")]), "double: 2.25");
    let fractions = call("array", ["0.1", "0.9"].map(number));
    assert_eq!(
        whole("percentile_approx", [sample("x"), fractions, number("3")]),
        "array<double>: [1.4833333333333334,5.420000000000002]"
    );
    assert_eq!(
        whole("histogram_numeric", [sample("n"), number("3")]),
        "array<struct<x:double,y:double>>: [{x:1.0,y:1.0},{x:4.75,y:4.0},{x:9.0,y:1.0}]"
    );
}

#[test]
fn states_merge_across_many_batches() {
    let texts: Vec<String> = (0..20_000).map(|n| (n * 7919 % 10_000).to_string()).collect();
    let values = column("int", texts.iter().map(String::as_str));
    let value_of = |text: String| text.trim_start_matches("double: ").parse::<f64>().unwrap();
    assert!(
        (value_of(whole("percentile_approx", [values.clone(), number("0.9"), number("500")])) - 9000.0).abs() < 40.0
    );
    assert!((value_of(whole("variance", [values.clone()])) - 8_333_333.25).abs() < 1e-3);
    assert!(
        (value_of(whole("regr_slope", [call("*", [values.clone(), number("3")]), values.clone()])) - 3.0).abs() < 1e-9
    );
    assert_eq!(whole("percentile", [values.clone(), number("0.5")]), "double: 4999.5");
    assert_eq!(whole("max", [typed(values.clone(), "string")]), "string: 9999");
    let set = whole("collect_set", [values]);
    assert_eq!(set.split(',').count(), 10_000);
}

#[test]
fn collections_keep_the_order_of_the_rows() {
    assert_eq!(grouped("collect_list", ["n"]), "array<int>: [4,9,4], [1,6], [5]");
    assert_eq!(whole("collect_set", [sample("s")]), "array<string>: [x,y,z,b,1]");
    assert_eq!(
        whole("collect_set", [call("map", [sample("g"), number("1")])]),
        "array<map<string,int>>: [{a:1},{b:1},{c:1}]"
    );
}

#[test]
fn a_hypothetical_row_is_ranked_among_the_group() {
    let by_n =
        |ascending, nulls_first| Query { order: Some((sample("n"), ascending, nulls_first)), ..Query::default() };
    assert_eq!(by_n(true, false).of("rank", [number("4")]), "bigint: 2");
    assert_eq!(by_n(true, true).of("rank", [number("4")]), "bigint: 3");
    assert_eq!(by_n(false, true).of("rank", [number("4")]), "bigint: 4");
    assert_eq!(by_n(true, false).of("dense_rank", [number("5")]), "bigint: 3");
    assert_eq!(by_n(true, false).of("percent_rank", [number("5")]), "double: 0.42857142857142855");
    assert_eq!(by_n(true, false).of("cume_dist", [number("4")]), "double: 0.5");
}

#[test]
fn the_most_frequent_ngrams_come_first() {
    let words = call("array", [sample("g"), sample("s"), string("q")]);
    let shown = |text: String| text.split_once(": ").unwrap().1.replace("ngram:", "").replace("estfrequency:", "");
    assert_eq!(
        shown(whole("ngrams", [call("array", [words.clone()]), number("2"), number("2")])),
        "[{[x,q],2.0},{[1,q],1.0}]"
    );
    let context = call("array", [string("a"), null()]);
    assert_eq!(shown(whole("context_ngrams", [words, context, number("5")])), "[{[x],1.0},{[y],1.0},{[z],1.0}]");
}
