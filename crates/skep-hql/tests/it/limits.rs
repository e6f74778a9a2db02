//! Deep text is refused before the stack runs out, and wide text has no limit.

use std::hash::{BuildHasher, RandomState};

use skep_hql::{Error, MAX_EXPRESSION_HEIGHT, MAX_NESTING, parse_statement};

/// A statement's start, what opens a level, the innermost text, and what closes a level.
const NESTINGS: &[[&str; 4]] = &[
    ["SELECT ", "(", "#", ")"],
    ["SELECT ", "f(1, ", "#", ")"],
    ["SELECT ", "NOT ", "#", ""],
    ["SELECT ", "- ", "#", ""],
    ["SELECT ", "a[", "#", "]"],
    ["SELECT ", "a OR (", "#", ")"],
    ["SELECT ", "a IN (", "#", ")"],
    ["SELECT ", "CASE WHEN a THEN 1 ELSE ", "#", " END"],
    ["SELECT ", "CAST(", "#", " AS INT)"],
    ["SELECT ", "TRIM(FROM ", "#", ")"],
    ["SELECT ", "f() OVER (SORT BY (", "#", " DESC))"],
    ["SELECT ", "(SELECT ", "#", ")"],
    ["SELECT ", "(VALUES (1), (", "#", "))"],
    ["SELECT ", "(SELECT 1 GROUP BY a GROUPING SETS (", "#", "))"],
    ["SELECT ", "(SELECT 1 ORDER BY ", "#", ")"],
    ["SELECT ", "(SELECT 1 FROM a JOIN b ON ", "#", ")"],
    ["SELECT ", "(SELECT 1 FROM a TABLESAMPLE (BUCKET 1 OUT OF 2 ON ", "#", "))"],
    ["SELECT ", "(SELECT 1 FROM a LATERAL VIEW f(", "#", ") v)"],
    ["", "SELECT * FROM (", "SELECT #", ") t"],
    ["", "SELECT 1 UNION FROM a JOIN (", "SELECT #", ") t SELECT 1"],
    ["", "WITH c AS (", "SELECT #", ") SELECT 1"],
    ["", "(", "SELECT #", ") LIMIT 1"],
    ["SELECT 1 FROM ", "a JOIN (", "b JOIN c ON #", ")"],
    ["CREATE TABLE t (a ", "STRUCT<a:", "INT", ">"],
    ["CREATE TABLE t (a ", "MAP<INT, ", "INT", ">"],
];

fn chain(operators: usize) -> String {
    "a + ".repeat(operators) + "a"
}

fn nest([start, open, inner, close]: [&str; 4], levels: usize, core: &str) -> String {
    let end = if start.starts_with("CREATE") { ")" } else { "" };
    [start, &open.repeat(levels), &inner.replace('#', core), &close.repeat(levels), end].concat()
}

/// Does everything that recurses over a tree.
fn exercise(text: &str) -> Result<(), Error> {
    let statement = parse_statement(text)?;
    let copy = statement.clone();
    assert!(copy == statement && !format!("{statement} {statement:?}").is_empty());
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(&copy), hasher.hash_one(&statement));
    Ok(())
}

#[test]
fn the_deepest_tree_of_each_kind_fits_a_small_stack() {
    for &nesting in NESTINGS {
        let thread = std::thread::Builder::new().name(nesting[1].into()).stack_size(2 << 20);
        let check = move || {
            let levels: Vec<_> = (0..MAX_NESTING + 2).collect();
            let refused = levels.partition_point(|&levels| parse_statement(&nest(nesting, levels, "a + a")).is_ok());
            assert!((MAX_NESTING / 4..=MAX_NESTING + 1).contains(&refused), "{refused}");
            exercise(&nest(nesting, refused - 1, &chain(MAX_EXPRESSION_HEIGHT - refused))).unwrap();
            assert!(matches!(exercise(&nest(nesting, 20_000, "a")), Err(Error::TooDeep { .. })));
            // An error at the bottom would take for ever if each level tried again.
            let unfinished = nest(nesting, refused - 2, "a + *").replace("INT>", ">");
            assert!(matches!(exercise(&unfinished), Err(Error::Syntax { .. })));
        };
        thread.spawn(check).unwrap().join().unwrap();
    }
}

#[test]
fn a_chain_of_operators_is_refused_by_its_whole_height() {
    let is_refused = |text: &str| matches!(exercise(&format!("SELECT {text}")), Err(Error::ChainTooLong { .. }));
    let half = chain(MAX_EXPRESSION_HEIGHT / 2);
    assert_eq!(exercise(&format!("SELECT {}", chain(MAX_EXPRESSION_HEIGHT))), Ok(()));
    assert_eq!(exercise(&format!("SELECT ({half}) + ({half}) + ({half})")), Ok(()));
    assert!(is_refused(&chain(MAX_EXPRESSION_HEIGHT + 1)));
    assert!(is_refused(&format!("f((SELECT {half})) + {half}")));
    assert!(is_refused(&format!("a{}", ".b[0] IS NULL".repeat(20_000))));
}

#[test]
fn wide_statements_have_no_limit() {
    let wide = [
        ("SELECT a IN (", "1, ", 100_000, "1)"),
        ("INSERT INTO t VALUES ", "(1), ", 100_000, "(1)"),
        ("SELECT ", "a = 1 OR ", 5_000, "b"),
        ("SELECT CASE ", "WHEN a = 1 THEN 2 ", 5_000, "END"),
        ("", "SELECT a + 1 UNION ALL ", 2_000, "SELECT 1"),
        ("SELECT 1 FROM t ", "JOIN t ON a = b ", 2_000, ""),
        ("CREATE TABLE t (", "a INT, ", 2_000, "b INT)"),
    ];
    for (start, item, count, end) in wide {
        assert_eq!(exercise(&[start, &item.repeat(count), end].concat()), Ok(()), "{item}");
    }
}
