//! Precedence, tokens and literals. Where Hive 4.1 takes the text, its parser gives the same grouping.

use skep_hql::ast::{ExprKind, Literal};
use skep_hql::parse_expression;

#[track_caller]
fn assert_same(pairs: &[(&str, &str)]) {
    for (text, plain) in pairs {
        assert_eq!(parse_expression(text), Ok(parse_expression(plain).unwrap()), "{text}");
    }
}

#[test]
fn operators_bind_as_in_hive() {
    assert_same(&[
        ("a or b and not c", "a or (b and (not c))"),
        ("not a is null", "not (a is null)"),
        ("a = b is null", "(a = b) is null"),
        ("a + b is null", "(a + b) is null"),
        ("! a = b", "not (a = b)"),
        ("a = b < c", "a = (b < c)"),
        ("a = b in (1)", "a = (b in (1))"),
        ("a = b = any (select 1)", "a = (b = any (select 1))"),
        ("a is distinct from b = c", "(a is distinct from b) = c"),
        ("a between b and c and d", "(a between b and c) and d"),
        ("a < b | c & d", "a < (b | (c & d))"),
        ("a || b + c & d", "(a || (b + c)) & d"),
        ("a - b - c * d div e", "(a - b) - ((c * d) div e)"),
        ("a * -b ^ c", "a * ((-b) ^ c)"),
        ("-a.b[0]", "-((a.b)[0])"),
    ]);
}

#[test]
fn other_spellings_give_the_same_tree() {
    assert_same(&[
        ("a == b", "a = b"),
        ("a != b", "a <> b"),
        ("a is not distinct from b", "a <=> b"),
        ("a ! in (1)", "a not in (1)"),
        ("a not regexp b", "a not rlike b"),
        ("a not = some (select 1)", "not (a = any (select 1))"),
        ("a in ((select 1))", "a in (select 1)"),
        ("3 days", "interval 3 day"),
        ("('1-2') years to months", "interval '1-2' year to month"),
        ("interval -1 hour", "interval (-1) hour"),
        ("substring(s from 2 for 3)", "substring(s, 2, 3)"),
        ("trim(from s)", "trim(both from s)"),
        ("current_date", "current_date()"),
        ("count(all a)", "count(a)"),
        ("lag(a ignore nulls) over w", "lag(a) ignore nulls over (w)"),
        ("f() over (distribute by (a, b) sort by c)", "f() over (partition by a, b order by c)"),
        ("a /* x /* y */ z */ + -- w\n b", "a + b"),
    ]);
}

#[test]
fn a_name_may_start_with_a_digit() {
    for text in ["1", "1.", ".5", "1.5e-3", "1e3", "7L", "7y", "7S", "1.5D", "1e3bd"] {
        assert!(matches!(parse_expression(text).unwrap().kind, ExprKind::Literal(Literal::Number(_))), "{text}");
    }
    assert_same(&[("1st", "`1st`"), ("1e", "`1e`"), ("1f", "`1f`"), ("10M", "`10M`"), ("t.1d", "t.`1d`")]);
}

#[test]
fn strings_are_unescaped_as_in_hive() {
    let strings = [
        (r#"'a\'b' "c\"d""#, "a'bc\"d"),
        ("'it''s'", "its"),
        (r"'\0\b\n\r\t\Z\\'", "\0\x08\n\r\t\x1A\\"),
        (r"'\001\177\200\01'", "\x01\x7F200\x001"),
        (r"'\d\é\%\_\;'", r"dé\%\_;"),
        (r"'\u00e9\uD83D\uDE00\uD83Dx\u12'", "é😀?xu12"),
        ("_UTF-8 0xC3A9", "é"),
        ("_ISO-8859-1 0xE9", "é"),
        ("_utf8'é'", "é"),
    ];
    for (text, value) in strings {
        assert_eq!(parse_expression(text).unwrap().kind, ExprKind::Literal(Literal::String(value.into())), "{text}");
    }
}

#[test]
fn children_are_the_operands_in_written_order() {
    let children =
        |text| parse_expression(text).unwrap().children().iter().map(ToString::to_string).collect::<String>();
    assert_eq!(children("case a when b then c else d end"), "abcd");
    assert_eq!(children("f(a) within group (order by b) over (partition by c order by d)"), "abcd");
    assert_eq!(children("a in (select b)"), "a");
}
