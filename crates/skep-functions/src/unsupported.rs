//! The functions that Hive 4.1 lists and Skep refuses by name.

/// Each reason, with its names. A name that ends in `*` stands for a family.
pub(crate) const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("it calls Java by reflection", &["reflect2"]),
    ("it is geospatial", &["st_*"]),
    ("it reads or writes an Apache DataSketches sketch", &["ds_*"]),
    ("only Hive's planner can make such a filter", &["bloom_filter", "in_bloom_filter"]),
    ("it needs Hive's LLAP daemons", &["get_llap_splits", "get_splits"]),
    ("it is internal to Hive, where a call fails too", &["toarray", "tomap", "tostruct", "windowingtablefunction"]),
    ("it serves Hive's own tests, and fails outside them", &["assert_true_oom"]),
];

/// Why a function is not supported, if it is one of Hive's.
pub(crate) fn reason(lower_case_name: &str) -> Option<&'static str> {
    let fits = |known: &&str| match known.strip_suffix('*') {
        Some(family) => lower_case_name.starts_with(family),
        None => *known == lower_case_name,
    };
    UNSUPPORTED.iter().find(|(_, names)| names.iter().any(fits)).map(|(reason, _)| *reason)
}
