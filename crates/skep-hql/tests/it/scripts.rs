//! Cutting scripts into statements, and replacing variables.

use proptest::prelude::*;
use skep_hql::script::{Splitter, split};
use skep_hql::{Error, MAX_VARIABLE_DEPTH, parse_statement, substitute};

fn texts(script: &str) -> Vec<String> {
    split(script).into_iter().map(|statement| statement.text).collect()
}

#[test]
fn a_quoted_commented_or_escaped_semicolon_ends_nothing() {
    for text in [r#"a ';' ";" `;` b"#, r"a '\';' '\\'", "a `\\`", "a -- it's;\nb", "a /* ; /* ; */ ; */ b", r"set a=\;"]
    {
        assert_eq!(texts(&format!("{text};z")), [text, "z"]);
    }
}

#[test]
fn globs_and_options_in_commands_are_not_comments() {
    for text in ["dfs -ls /logs/*", "!ls --all", "SET a=/*", "delete jar /lib/*", "set a=1\n  -- it's;\n2"] {
        assert_eq!(texts(&format!("{text};z")), [text, "z"]);
    }
    assert_eq!(texts("delete /* ; */ from t;"), ["delete /* ; */ from t"]);
}

#[test]
fn comments_and_empty_statements_give_nothing() {
    assert_eq!(texts("\u{FEFF}-- a;\r\n;; /* é; */ ;\n-- b"), [""; 0]);
}

#[test]
fn a_statement_starts_at_its_first_word() {
    let statements = split("\u{FEFF}é; b;\r\n-- c\r\n  /* é */ d\r\n;");
    let starts: Vec<_> = statements.iter().map(|it| (it.text.as_str(), it.start.line, it.start.column)).collect();
    assert_eq!(starts, [("é", 1, 1), ("b", 1, 4), ("d", 3, 11)]);
}

#[test]
fn text_is_pending_until_its_end_has_come() {
    let mut splitter = Splitter::new();
    let lines = [("-- a\n", 0, false), ("/* b\n", 0, true), ("*/\n", 0, false), ("c\n", 0, true), ("; d;", 2, false)];
    for (line, completed, pending) in lines {
        assert_eq!((splitter.push(line).len(), splitter.is_pending()), (completed, pending), "{line}");
    }
    assert_eq!(splitter.finish(), None);
}

#[test]
fn an_unclosed_comment_at_the_end_is_reported_rather_than_dropped() {
    let last = split("a; /* b; c;").pop().unwrap();
    assert!(matches!(parse_statement(&last.text), Err(Error::Unclosed { what: "comment", .. })));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn the_size_of_the_pieces_changes_nothing(script in r"(set |delete |jar |--|/\*|\*/|[-/*;;'`\\\n aé!]){0,24}") {
        let mut splitter = Splitter::new();
        let mut statements: Vec<_> = script.split_inclusive(|_| true).flat_map(|piece| splitter.push(piece)).collect();
        statements.extend(splitter.finish());
        prop_assert_eq!(statements, split(&script));
    }
}

#[test]
fn variables_are_replaced_from_the_inside_out() {
    let look_up =
        |name: &str| [("a", "b"), ("b", "${c}!"), ("c", "é")].iter().find(|it| it.0 == name).map(|it| it.1.into());
    assert_eq!(substitute("${${a}} '${a}' ${d} ${ a} ${} $${a", look_up).unwrap(), "é! 'b' ${d} ${ a} ${} $${a");
}

#[test]
fn variables_may_refer_to_variables_only_so_deep() {
    let count_down =
        |name: &str| name.parse().ok().map(|n: usize| if n > 1 { format!("${{{}}}", n - 1) } else { "end".into() });
    assert_eq!(substitute(&format!("${{{MAX_VARIABLE_DEPTH}}}"), count_down).unwrap(), "end");
    let too_deep = format!("${{{}}}", MAX_VARIABLE_DEPTH + 1);
    assert_eq!(substitute(&too_deep, count_down), Err(Error::VariableTooDeep { name: "1".into() }));
}

#[test]
fn variables_that_multiply_are_refused() {
    let value = "${a}".repeat(100) + &" ".repeat(1 << 20);
    assert_eq!(substitute("${a}", |_| Some(value.clone())), Err(Error::VariableTooLarge { name: "a".into() }));
}

#[test]
fn beelines_lines_count_only_between_statements() {
    let mut splitter = Splitter::for_beeline();
    let mut statements = splitter.push("# it's; a comment\n!sh a;b\r\nSELECT a\n!= b; !quit");
    statements.extend(splitter.finish());
    let placed = Vec::from_iter(statements.iter().map(|statement| (&statement.text[..], statement.start.line)));
    assert_eq!(placed, [("!sh a;b", 2), ("SELECT a\n!= b", 3), ("!quit", 4)]);
}
