use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use skep_catalog::Comparison::{Eq, Gt, GtEq, Lt, LtEq};
use skep_catalog::{Catalog, KeyValue, PartitionFilter};
use skep_types::{DEFAULT_PARTITION, HiveType};

use crate::{catalog_with, put, table};

const NUMBERS: [&str; 6] = ["-3", "0", "9", "10", "04", DEFAULT_PARTITION];
const TEXTS: [&str; 5] = ["a", "a\0", "a/b", "é", DEFAULT_PARTITION];
const DATES: [&str; 3] = ["2020-01-31", "2020-02-01", "2020-1-5"];

fn filters() -> impl Strategy<Value = PartitionFilter> {
    let texts = select([&TEXTS[..], &DATES, &["", "b"]].concat()).prop_map(|text| KeyValue::Text(text.into()));
    let value = prop_oneof![select(vec![i64::MIN, -3, 4, 9, 10, i64::MAX]).prop_map(KeyValue::Integer), texts];
    let leaf = prop_oneof![
        3 => (0..4usize, select(vec![Eq, Eq, Lt, LtEq, Gt, GtEq]), value.clone())
            .prop_map(|(key, op, value)| PartitionFilter::Compare { key, op, value }),
        1 => (0..3usize, prop::collection::vec(value, 0..3))
            .prop_map(|(key, values)| PartitionFilter::In { key, values }),
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        let parts = prop::collection::vec(inner, 0..4);
        prop_oneof![2 => parts.clone().prop_map(PartitionFilter::And), 1 => parts.prop_map(PartitionFilter::Or)]
    })
}

#[test]
fn the_index_finds_every_partition_that_a_filter_matches() {
    let table = table("t", "file:/t", &[HiveType::Int, HiveType::String, HiveType::Date]);
    let combinations = NUMBERS.iter().flat_map(|n| TEXTS.iter().flat_map(move |t| DATES.map(|d| [*n, *t, d])));
    let all: Vec<_> = combinations.map(|values| table.new_partition(values.map(String::from).into())).collect();
    let catalog = catalog_with(&[&table]);
    catalog.apply(&[put(&table, all.clone())]).unwrap();
    let outcome = TestRunner::default().run(&filters(), |filter| {
        let matching = |mut partitions: Vec<skep_catalog::Partition>| {
            partitions.retain(|partition| filter.may_match(&table.partition_keys, &partition.values));
            partitions
        };
        let mut expected = matching(all.clone());
        expected.sort_by(|a, b| a.values.cmp(&b.values));
        prop_assert_eq!(matching(catalog.partitions(table.id, &filter).unwrap()), expected);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn keys_compare_by_type_and_only_doubtful_values_come_back_unasked() {
    let table = table("t", "file:/t", &[HiveType::String, HiveType::Int]);
    let all = ["x", "y"].iter().flat_map(|a| NUMBERS.map(|b| table.new_partition(vec![a.to_string(), b.into()])));
    let catalog = catalog_with(&[&table]);
    catalog.apply(&[put(&table, all.collect())]).unwrap();
    let above_nine = PartitionFilter::Compare { key: 1, op: Gt, value: KeyValue::Integer(9) };
    assert_eq!(catalog.partitions(table.id, &above_nine).unwrap().len(), 6);
    let filter = PartitionFilter::And(vec![above_nine, PartitionFilter::leading(&table.partition_keys, &["y".into()])]);
    let found = catalog.partitions(table.id, &filter).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|p| p.values.concat())), ["y04", "y10", "y__HIVE_DEFAULT_PARTITION__"]);
    assert!(Arc::ptr_eq(&found[0].storage, &found[2].storage));
}
