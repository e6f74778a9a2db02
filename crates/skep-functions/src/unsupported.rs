//! The functions that Hive 4.1 lists and Skep refuses by name.

/// Each reason, with its names. A name that ends in `*` stands for a family.
pub(crate) const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("it calls Java by reflection", &["java_method", "reflect", "reflect2"]),
    ("it is geospatial", &["st_*"]),
    (
        "it reads or writes a binary sketch",
        &[
            "bloom_filter",
            "compute_bit_vector_fm",
            "compute_bit_vector_hll",
            "ds_*",
            "in_bloom_filter",
            "ndv_compute_bit_vector",
        ],
    ),
    ("it needs a transactional table", &["surrogate_key", "validate_acid_sort_order"]),
    ("it needs a Hive server", &["get_llap_splits", "get_splits", "get_sql_schema"]),
    ("it is how Hive runs OVER", &["windowingtablefunction"]),
    (
        "it is how Hive's parser spells CAST or INTERVAL",
        &["cast_format", "internal_interval", "toarray", "tomap", "tostruct"],
    ),
    ("it serves Hive's own tests", &["assert_true_oom", "exception_in_vertex_udaf", "exception_in_vertex_udf"]),
];

/// Why a function is not supported, if it is one of Hive's.
pub(crate) fn reason(lower_case_name: &str) -> Option<&'static str> {
    let fits = |known: &&str| match known.strip_suffix('*') {
        Some(family) => lower_case_name.starts_with(family),
        None => *known == lower_case_name,
    };
    UNSUPPORTED.iter().find(|(_, names)| names.iter().any(fits)).map(|(reason, _)| *reason)
}
