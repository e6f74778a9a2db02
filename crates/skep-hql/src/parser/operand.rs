//! What an expression starts with.

use nom::Parser;
use nom::combinator::opt;

use super::call::{function_call, is_call};
use super::combinator::{clause, one_of, parenthesized, tuple_of};
use super::expr::{expression, tighter_than};
use super::input::{Input, Parsed};
use super::literal::{charset_string, number, string};
use super::name::{is_unreserved_name, name};
use super::query::{opens_query, subquery};
use super::types::data_type;
use crate::ast::{
    BinaryOp, Case, Cast, Expr, ExprKind, FunctionCall, IntervalUnit, Literal, Number, ObjectName, TimeUnit, TrimSide,
    UnaryOp,
};
use crate::keyword::Keyword;
use crate::precedence::Precedence;
use crate::token::Kind;

type Operand = for<'a> fn(Input<'a>) -> Parsed<'a, ExprKind>;

/// Only picks the rule, which keeps the stack frames of a deep expression small.
pub(super) fn operand(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let rule: Operand = match input.kind() {
        Kind::Word | Kind::Backquoted => worded(input),
        Kind::Number | Kind::String => literal_or_interval,
        Kind::Charset => |input| charset_string.map(|text| ExprKind::Literal(Literal::String(text))).parse(input),
        Kind::Open if opens_query(input) => |input| subquery.map(ExprKind::Subquery).parse(input),
        Kind::Open => group,
        Kind::Operator(BinaryOp::Subtract) => |input| prefixed(input, UnaryOp::Minus),
        Kind::Operator(BinaryOp::Add) => |input| prefixed(input, UnaryOp::Plus),
        Kind::Tilde => |input| prefixed(input, UnaryOp::BitNot),
        Kind::Bang => |input| prefixed(input, UnaryOp::Not),
        Kind::Question => |input| Ok((input.next(), ExprKind::Parameter)),
        _ => no_operand,
    };
    rule(input)
}

fn worded(input: Input<'_>) -> Operand {
    match (input.keyword(), input.next().kind()) {
        (Keyword::Null, _) => |input| Ok((input.next(), ExprKind::Literal(Literal::Null))),
        (Keyword::True, _) => |input| Ok((input.next(), ExprKind::Literal(Literal::Boolean(true)))),
        (Keyword::False, _) => |input| Ok((input.next(), ExprKind::Literal(Literal::Boolean(false)))),
        (Keyword::Not, _) => |input| prefixed(input, UnaryOp::Not),
        (Keyword::Case, _) => case,
        (Keyword::Cast, Kind::Open) => cast,
        (Keyword::Exists, Kind::Open) => |input| subquery.map(ExprKind::Exists).parse(input.next()),
        (Keyword::Date, Kind::String) => |input| typed_literal(input, Literal::Date),
        (Keyword::Timestamp, Kind::String) => |input| typed_literal(input, Literal::Timestamp),
        (Keyword::TimestampLocalTz, Kind::String) => |input| typed_literal(input, Literal::TimestampLocalTz),
        (Keyword::Interval, _) if is_interval(input.next()) => interval,
        (Keyword::Extract, Kind::Open) => extract,
        (Keyword::Floor, Kind::Open) if holds(input.next(), "TO") => floor,
        (Keyword::Trim, Kind::Open) if holds(input.next(), "FROM") => trim,
        (Keyword::Substr | Keyword::Substring, Kind::Open) if holds(input.next(), "FROM") => substring,
        _ if !is_unreserved_name(input) => no_operand,
        _ if is_call(input) => call,
        (Keyword::CurrentDate | Keyword::CurrentTimestamp, _) => |input| plain_call(input, input.next(), Vec::new()),
        _ => |input| name(input).map(|(input, name)| (input, ExprKind::Column(name))),
    }
}

fn no_operand(input: Input<'_>) -> Parsed<'_, ExprKind> {
    input.miss("an expression")
}

/// Whether `word` stands as a keyword directly in the parentheses that open here.
fn holds(open: Input<'_>, word: &'static str) -> bool {
    let mut input = open.next();
    while !matches!(input.kind(), Kind::Close | Kind::Comma | Kind::End) {
        if input.sees(word) {
            return true;
        }
        // `t.to` is a column, and `IS DISTINCT FROM` an operator.
        let hides_next = input.kind() == Kind::Dot || input.keyword() == Keyword::Distinct;
        input = if hides_next { input.next().past_group() } else { input.past_group() };
    }
    false
}

fn prefixed(start: Input<'_>, op: UnaryOp) -> Parsed<'_, ExprKind> {
    let (input, operand) =
        tighter_than(start.next(), if op == UnaryOp::Not { Precedence::Not } else { Precedence::Sign })?;
    Ok((input, ExprKind::Unary { op, operand: Box::new(operand) }))
}

fn typed_literal(input: Input<'_>, literal: fn(String) -> Literal) -> Parsed<'_, ExprKind> {
    string.map(|text| ExprKind::Literal(literal(text))).parse(input.next())
}

fn literal(input: Input<'_>) -> Parsed<'_, Expr> {
    let (rest, literal) = match input.kind() {
        Kind::Number => (input.next(), Literal::Number(number(input.token().text))),
        _ => string.map(Literal::String).parse(input)?,
    };
    Ok((rest, Expr { kind: ExprKind::Literal(literal), span: rest.span_since(input) }))
}

fn literal_or_interval(input: Input<'_>) -> Parsed<'_, ExprKind> {
    literal(input).map(|(input, value)| with_unit(input, value))
}

/// Hive reads `3 days` and `('3') day` as intervals, and a unit after anything else as an alias.
fn with_unit(input: Input<'_>, value: Expr) -> (Input<'_>, ExprKind) {
    let counts =
        matches!(value.kind, ExprKind::Literal(Literal::String(_) | Literal::Number(Number { suffix: None, .. })));
    let could_be_unit = counts && input.kind() == Kind::Word && input.keyword() == Keyword::None;
    match could_be_unit.then(|| interval_unit(input)).flatten() {
        Some((input, unit)) => (input, ExprKind::Interval { value: Box::new(value), unit }),
        None => (input, value.kind),
    }
}

fn group(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let (rest, mut items) = tuple_of(expression).parse(input)?;
    Ok(match items.len() {
        1 if let Some(only) = items.pop() => with_unit(rest, only),
        _ => (rest, ExprKind::Tuple(items)),
    })
}

/// Whether what follows the word `interval` shows that it is no column.
fn is_interval(input: Input<'_>) -> bool {
    match input.kind() {
        Kind::Number | Kind::String | Kind::Open => true,
        Kind::Operator(BinaryOp::Add | BinaryOp::Subtract) => {
            input.next().kind() == Kind::Number && interval_unit(input.next().next()).is_some()
        }
        _ => false,
    }
}

fn interval(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let start = input.next();
    let (input, value) = match start.kind() {
        Kind::Open => parenthesized(expression).parse(start)?,
        Kind::Operator(sign) => {
            let (input, count) = literal(start.next())?;
            let op = if sign == BinaryOp::Add { UnaryOp::Plus } else { UnaryOp::Minus };
            (input, Expr { kind: ExprKind::Unary { op, operand: Box::new(count) }, span: input.span_since(start) })
        }
        _ => literal(start)?,
    };
    let Some((input, unit)) = interval_unit(input) else {
        return input.miss("a unit: YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, YEAR TO MONTH or DAY TO SECOND");
    };
    Ok((input, ExprKind::Interval { value: Box::new(value), unit }))
}

fn interval_unit(input: Input<'_>) -> Option<(Input<'_>, IntervalUnit)> {
    let (input, first) = time_unit(input)?;
    Some(match (first, input.past("TO").and_then(time_unit)) {
        (TimeUnit::Year, Some((input, TimeUnit::Month))) => (input, IntervalUnit::YearToMonth),
        (TimeUnit::Day, Some((input, TimeUnit::Second))) => (input, IntervalUnit::DayToSecond),
        (TimeUnit::Year, _) => (input, IntervalUnit::Year),
        (TimeUnit::Month, _) => (input, IntervalUnit::Month),
        (TimeUnit::Day, _) => (input, IntervalUnit::Day),
        (TimeUnit::Hour, _) => (input, IntervalUnit::Hour),
        (TimeUnit::Minute, _) => (input, IntervalUnit::Minute),
        (TimeUnit::Second, _) => (input, IntervalUnit::Second),
        (TimeUnit::Quarter | TimeUnit::Week | TimeUnit::DayOfWeek, _) => return None,
    })
}

fn time_unit(input: Input<'_>) -> Option<(Input<'_>, TimeUnit)> {
    use TimeUnit::{Day, DayOfWeek, Hour, Minute, Month, Quarter, Second, Week, Year};
    let word = input.token().text;
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    let units = [Year, Quarter, Month, Week, Day, DayOfWeek, Hour, Minute, Second];
    units.into_iter().find(|unit| unit.keyword().eq_ignore_ascii_case(singular)).map(|unit| (input.next(), unit))
}

fn required_time_unit(input: Input<'_>) -> Parsed<'_, TimeUnit> {
    time_unit(input).map_or_else(|| input.miss("a unit of time, such as YEAR or HOUR"), Ok)
}

fn extract(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let (input, unit) = required_time_unit(input.next().next())?;
    let (input, operand) = expression(input.expect("FROM")?)?;
    Ok((input.expect(")")?, ExprKind::Extract { unit, operand: Box::new(operand) }))
}

fn floor(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let (before_unit, operand) = expression(input.next().next())?;
    // The `TO` may have been that of an interval.
    let Some(before_unit) = before_unit.past("TO") else {
        return plain_call(input, before_unit.expect(")")?, vec![operand]);
    };
    match required_time_unit(before_unit)? {
        (input, TimeUnit::DayOfWeek) => input.invalid(before_unit, "FLOOR cannot cut to DAYOFWEEK"),
        (input, unit) => Ok((input.expect(")")?, ExprKind::Floor { operand: Box::new(operand), unit })),
    }
}

fn trim(input: Input<'_>) -> Parsed<'_, ExprKind> {
    const SIDES: [(&str, TrimSide); 3] =
        [("BOTH", TrimSide::Both), ("LEADING", TrimSide::Leading), ("TRAILING", TrimSide::Trailing)];
    let (input, side) = opt(one_of(&SIDES)).parse(input.next().next())?;
    let (input, characters) =
        if input.sees("FROM") { (input, None) } else { expression.map(Box::new).map(Some).parse(input)? };
    let (input, operand) = expression(input.expect("FROM")?)?;
    let side = side.unwrap_or(TrimSide::Both);
    Ok((input.expect(")")?, ExprKind::Trim { side, characters, operand: Box::new(operand) }))
}

fn substring(start: Input<'_>) -> Parsed<'_, ExprKind> {
    let (input, text) = expression(start.next().next())?;
    let (input, from) = expression(input.expect("FROM")?)?;
    let (input, length) = clause("FOR", expression).parse(input)?;
    plain_call(start, input.expect(")")?, [text, from].into_iter().chain(length).collect())
}

/// A call of the function named at `start`, which ends before `rest`.
fn plain_call<'a>(start: Input<'a>, rest: Input<'a>, args: Vec<Expr>) -> Parsed<'a, ExprKind> {
    let (_, name) = name(start)?;
    Ok((rest, ExprKind::Function(Box::new(FunctionCall::new(ObjectName { database: None, name }, args)))))
}

fn call(input: Input<'_>) -> Parsed<'_, ExprKind> {
    function_call(input).map(|(input, call)| (input, ExprKind::Function(call)))
}

fn case(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let mut case = Box::new(Case { operand: None, branches: Vec::new(), otherwise: None });
    let mut input = input.next();
    if input.keyword() != Keyword::When {
        (input, case.operand) = expression(input).map(|(input, operand)| (input, Some(operand)))?;
    }
    let mut more = true;
    input = input.expect("WHEN")?;
    while more {
        let (rest, condition) = expression(input)?;
        let (rest, result) = expression(rest.expect("THEN")?)?;
        case.branches.push((condition, result));
        (input, more) = rest.flag("WHEN");
    }
    if let Ok(rest) = input.expect("ELSE") {
        (input, case.otherwise) = expression(rest).map(|(input, otherwise)| (input, Some(otherwise)))?;
    }
    Ok((input.expect("END")?, ExprKind::Case(case)))
}

fn cast(input: Input<'_>) -> Parsed<'_, ExprKind> {
    let (input, operand) = expression(input.next().next())?;
    let (input, to) = data_type(input.expect("AS")?)?;
    let (input, format) = clause("FORMAT", string).parse(input)?;
    Ok((input.expect(")")?, ExprKind::Cast(Box::new(Cast { operand, to, format }))))
}
