//! What a person is told about bad text.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use skep_hql::{Place, Position, Span, parse_statement};

use crate::statements::examples;

const MISTAKES: &[&str] = &[
    "",
    "SELCT 1",
    "SELECT a FORM t",
    "SELECT a, FROM t",
    "SELECT a AS FROM t",
    "SELECT a FROM t WHER a = 1",
    "SELECT a\nFROM t\n\tWHERE\n",
    "SELECT a FROM t WHERE GROUP BY a",
    "SELECT a FROM t GROUP a",
    "SELECT a FROM t ORDER BY a DSEC",
    "SELECT a FROM t LIMIT 99999999999999999999",
    "SELECT a FROM t LEFT OUTTER JOIN u",
    "SELECT * FROM t LATERAL VIEW explode(a) AS b",
    "SELECT (1 + 2",
    "SELECT 1 + 2)",
    "SELECT f(1,)",
    "SELECT a NOT b",
    "SELECT CASE WHEN a THEN b FROM t",
    "SELECT INTERVAL 1 WEEK",
    "SELECT sum(a) OVER (PARTITON BY b)",
    "SELECT CAST(a AS STRNG)",
    "SELECT 1; SELECT 2",
    "SELECT ``",
    "SELECT _GBK 0x41",
    "CREATE TABEL t (a INT)",
    "CREATE TABLE t (a INT) PARTITIONED (b INT)",
    "CREATE TABLE t (a, b)",
    "CREATE TABLE t (a DECIMAL(39, 0))",
    "CREATE TABLE t (a INT) LOCATION 'a' LOCATION 'b'",
    "CREATE TABLE t (a INT) ROW FORMAT DELIMITED FEILDS TERMINATED BY ','",
    "CREATE TABLE t (a INT) LOCATION /data",
    "ALTER TABLE t ADD PARTITION (d = today)",
    "ALTER TABLE t ADD COLUMN (a INT)",
    "INSERT t VALUES (1)",
    "MERGE INTO t USING s ON a WHEN NOT MATCHED THEN DELETE",
    "SHOW TABELS",
    "ADD JARR a.jar",
    "SOURCE",
    "SELECT '日本語', ‘a’",
    "SELECT\u{A0}1",
    "SELECT größe FROM t",
    "SELECT a # b",
    "SELECT * FROM ${table}",
    "SELECT 'it\\'s",
    "SELECT `a",
    "SELECT 1 /* a /* b */",
];

#[test]
fn each_mistake_is_named_and_placed() {
    let report = |text: &&str| {
        let error = parse_statement(text).expect_err(text);
        let place = Place::new(text, error.span(), Position::START);
        format!("{}: {error}\n{place}\n\n", place.position)
    };
    insta::assert_snapshot!(MISTAKES.iter().map(report).collect::<String>());
}

#[test]
fn only_the_first_line_is_shifted_by_the_starting_column() {
    let origin = Position { line: 4, column: 10 };
    assert_eq!(Place::new("é b\r\nc", Span::new(3, 4), origin).position, Position { line: 4, column: 12 });
    assert_eq!(Place::new("é b\r\nc", Span::new(6, 7), origin).position, Position { line: 5, column: 1 });
}

#[test]
fn a_long_line_is_cut_to_a_window() {
    let text = format!("{}X{}", "é".repeat(1000), "b".repeat(1000));
    let place = Place::new(&text, Span::new(2000, 2001), Position::START);
    assert_eq!(place.source_line, format!("...{}X{}...", "é".repeat(60), "b".repeat(59)));
    assert_eq!(place.caret_line, format!("{}^", " ".repeat(63)));
}

#[test]
fn text_that_is_cut_short_parses_or_fails_within_itself() {
    for text in examples() {
        text.char_indices().for_each(|(at, _)| check(&text[..at]));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]

    #[test]
    fn spliced_text_parses_or_fails_within_itself(
        (head, tail) in (select(examples()), select(examples())),
        (cut, resume) in any::<(Index, Index)>(),
        noise in "[ -~é\n]{0,2}",
    ) {
        let (head, tail): (Vec<_>, Vec<_>) = (head.split(' ').collect(), tail.split(' ').collect());
        check(&[&head[..=cut.index(head.len())], &[&noise], &tail[resume.index(tail.len())..]].concat().join(" "));
    }
}

fn check(text: &str) {
    match parse_statement(text) {
        Ok(statement) => assert_eq!(parse_statement(&statement.to_string()), Ok(statement), "{text}"),
        Err(error) => {
            assert!(text.get(error.span().range()).is_some(), "{text}");
            assert!(!error.to_string().starts_with("expected ,"), "{text}");
        }
    }
}
