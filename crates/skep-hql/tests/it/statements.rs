//! Every form of statement.

use skep_hql::ast::{Command, ExprKind, Projection, QueryBody, Statement};
use skep_hql::{keywords, parse_query, parse_statement, script};

pub(crate) fn examples() -> Vec<String> {
    script::split(include_str!("statements.hql")).into_iter().map(|statement| statement.text).collect()
}

#[test]
fn each_form_has_a_name_and_prints_as_text_with_the_same_tree() {
    let mut listing = String::new();
    for text in examples() {
        let statement = parse_statement(&text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(parse_statement(&statement.to_string()).as_ref(), Ok(&statement), "{statement}");
        listing += &format!("[{}] {statement}\n", statement.name());
    }
    insta::assert_snapshot!(listing);
}

#[test]
fn spans_cover_the_text_of_their_nodes() {
    let text = "/* é */ CREATE VIEW v AS SELECT (a + b) * 2 AS `c` FROM t LIMIT 1 ;";
    let Ok(Statement::CreateView(view)) = parse_statement(text) else { panic!("not a view") };
    let QueryBody::Select(select) = &view.query.body else { panic!("not a select") };
    let Projection::Items(items) = &select.projection else { panic!("not a list") };
    let ExprKind::Binary { right, .. } = &items[0].expr.kind else { panic!("not a product") };
    let spans = [view.name.span(), view.query.span, items[0].expr.span, right.span, items[0].aliases[0].span];
    assert_eq!(
        spans.map(|span| &text[span.range()]),
        ["v", "SELECT (a + b) * 2 AS `c` FROM t LIMIT 1", "(a + b) * 2", "2", "`c`"]
    );
}

#[test]
fn from_first_is_the_ordinary_select() {
    assert_eq!(parse_query("FROM t SELECT a WHERE b").unwrap(), parse_query("select a from t where b").unwrap());
}

#[test]
fn a_setting_keeps_its_raw_value() {
    let set = |value: &str| Ok(Statement::Command(Command::Set { name: "a".to_owned(), value: value.to_owned() }));
    assert_eq!(parse_statement("-- why\nSET a = 'x' = \\t ;"), set("'x' = \\t"));
    assert_eq!(parse_statement("set a=\\;"), set(";"));
    assert_eq!(parse_statement("set a=x--y\n-- it's a note\nz"), set("x--y\n\nz"));
    assert_eq!(parse_statement("set a="), set(""));
}

#[test]
fn every_keyword_can_name_a_table_and_its_columns() {
    for word in keywords() {
        let quoted = [
            "CREATE TABLE `#` (`#` STRUCT<`#`:INT>) PARTITIONED BY (`#` INT)",
            "CREATE TABLE t LIKE `#` COMMENT 'c'",
            "SELECT `#`, `#`(`#`), 1 AS `#`, f() OVER `#` FROM `#` `#` GROUP BY `#` SORT BY `#`",
            "INSERT OVERWRITE TABLE `#` (`#`) VALUES (`#`)",
            "DESCRIBE `#` `#`",
            "SHOW LOCKS `#`",
        ];
        for text in quoted {
            let statement = parse_statement(&text.replace('#', word)).unwrap();
            assert_eq!(parse_statement(&statement.to_string()).as_ref(), Ok(&statement), "{statement}");
        }
        for text in ["CREATE TABLE t (`#` INT, `#` STRUCT<`#`:INT>)", "SELECT t.`#`, 1 AS `#`, 2 FROM d.`#`"] {
            let text = text.replace('#', word);
            assert_eq!(parse_statement(&text.replace('`', "")), Ok(parse_statement(&text).unwrap()), "{text}");
        }
    }
}
