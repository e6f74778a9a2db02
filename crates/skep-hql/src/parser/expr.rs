//! Operators, by Pratt's method.

use nom::Parser;

use super::combinator::{list, one_of, tuple_of};
use super::input::{Input, Parsed};
use super::name::name;
use super::operand::operand;
use super::query::{opens_query, subquery};
use crate::ast::{BinaryOp, Expr, ExprKind, IsTest, Quantifier, UnaryOp};
use crate::keyword::Keyword;
use crate::precedence::Precedence;
use crate::token::Kind;

pub(super) fn expression(input: Input<'_>) -> Parsed<'_, Expr> {
    tighter_than(input, Precedence::Lowest)
}

/// A list of keys, which Hive lets stand in one pair of parentheses.
pub(super) fn keys(input: Input<'_>) -> Parsed<'_, Vec<Expr>> {
    list(expression).map(without_outer_tuple).parse(input)
}

pub(super) fn without_outer_tuple(mut keys: Vec<Expr>) -> Vec<Expr> {
    match &mut keys[..] {
        [Expr { kind: ExprKind::Tuple(items), .. }] => std::mem::take(items),
        _ => keys,
    }
}

/// An expression that ends at the first operator that binds no tighter than `floor`.
pub(super) fn tighter_than(start: Input<'_>, floor: Precedence) -> Parsed<'_, Expr> {
    start.nested(|input| {
        let (mut input, mut kind) = operand(input)?;
        loop {
            let left = Expr { kind, span: input.span_since(start) };
            let Some((infix, _)) = infix_at(input).filter(|(_, precedence)| *precedence > floor) else {
                return Ok((input, left));
            };
            let operator = input;
            (input, kind) = infix(input, left)?;
            operator.stack_operator()?;
        }
    })
}

/// Reads an operator and what follows it, given what stands before it.
type Infix = for<'a> fn(Input<'a>, Expr) -> Parsed<'a, ExprKind>;

/// The operator here, if there is one.
fn infix_at(input: Input<'_>) -> Option<(Infix, Precedence)> {
    Some(match (input.kind(), input.keyword()) {
        (Kind::Operator(_), _) if quantifier_at(input).is_some() => (predicate, Precedence::Comparison),
        (Kind::Operator(op), _) => (binary, op.precedence()),
        (Kind::Dot, _) if !input.next().sees("*") => (field, Precedence::Operand),
        (Kind::OpenBracket, _) => (index, Precedence::Operand),
        (_, Keyword::Div) => (binary, Precedence::Product),
        (_, Keyword::And) => (conjunction, Precedence::And),
        (_, Keyword::Or) => (disjunction, Precedence::Or),
        (_, Keyword::Is) if input.sees("IS DISTINCT") || input.sees("IS NOT DISTINCT") => {
            (binary, Precedence::Equality)
        }
        (_, Keyword::Is) => (is_test, Precedence::Is),
        (Kind::Bang, _) | (_, Keyword::Not | Keyword::In | Keyword::Between) => (predicate, Precedence::Comparison),
        (_, Keyword::Like | Keyword::Rlike | Keyword::Regexp) => (predicate, Precedence::Comparison),
        _ => return None,
    })
}

pub(super) fn is_infix(input: Input<'_>) -> bool {
    infix_at(input).is_some()
}

fn binary(input: Input<'_>, left: Expr) -> Parsed<'_, ExprKind> {
    let (input, op) = match input.kind() {
        Kind::Operator(op) => (input.next(), op),
        _ => worded_operator(input)?,
    };
    let (input, right) = tighter_than(input, op.precedence())?;
    Ok((input, ExprKind::Binary { left: Box::new(left), op, right: Box::new(right) }))
}

fn worded_operator(input: Input<'_>) -> Parsed<'_, BinaryOp> {
    one_of(&[
        ("DIV", BinaryOp::IntegerDivide),
        ("IS DISTINCT FROM", BinaryOp::DistinctFrom),
        ("IS NOT DISTINCT FROM", BinaryOp::NullSafeEq),
    ])
    .parse(input)
}

fn conjunction(input: Input<'_>, first: Expr) -> Parsed<'_, ExprKind> {
    terms(input, first, Precedence::And).map(|(input, terms)| (input, ExprKind::And(terms)))
}

fn disjunction(input: Input<'_>, first: Expr) -> Parsed<'_, ExprKind> {
    terms(input, first, Precedence::Or).map(|(input, terms)| (input, ExprKind::Or(terms)))
}

/// `first` and each term that the keyword here adds to it.
fn terms(mut input: Input<'_>, first: Expr, precedence: Precedence) -> Parsed<'_, Vec<Expr>> {
    let keyword = input.keyword();
    let mut terms = Vec::with_capacity(4);
    terms.push(first);
    while input.keyword() == keyword {
        let (rest, term) = tighter_than(input.next(), precedence)?;
        terms.push(term);
        input = rest;
    }
    Ok((input, terms))
}

fn field(input: Input<'_>, base: Expr) -> Parsed<'_, ExprKind> {
    let (input, name) = name(input.next())?;
    Ok((input, ExprKind::Field { base: Box::new(base), name }))
}

fn index(input: Input<'_>, base: Expr) -> Parsed<'_, ExprKind> {
    let (input, index) = expression(input.next())?;
    Ok((input.expect("]")?, ExprKind::Index { base: Box::new(base), index: Box::new(index) }))
}

fn is_test(input: Input<'_>, operand: Expr) -> Parsed<'_, ExprKind> {
    const TESTS: [(&str, IsTest); 4] =
        [("NULL", IsTest::Null), ("TRUE", IsTest::True), ("FALSE", IsTest::False), ("UNKNOWN", IsTest::Unknown)];
    let (input, negated) = input.next().flag("NOT");
    let (input, test) = one_of(&TESTS).parse(input)?;
    Ok((input, ExprKind::Is { operand: Box::new(operand), negated, test }))
}

/// The tests that `NOT` may precede.
fn predicate(input: Input<'_>, operand: Expr) -> Parsed<'_, ExprKind> {
    let negated = input.kind() == Kind::Bang || input.keyword() == Keyword::Not;
    let input = if negated { input.next() } else { input };
    let test = match input.keyword() {
        Keyword::In => membership,
        Keyword::Between => between,
        Keyword::Like | Keyword::Rlike | Keyword::Regexp => like,
        _ => quantified,
    };
    test(input, Box::new(operand), negated)
}

fn membership(input: Input<'_>, operand: Box<Expr>, negated: bool) -> Parsed<'_, ExprKind> {
    let input = input.next();
    if opens_query(input) {
        subquery(input).map(|(input, query)| (input, ExprKind::InSubquery { operand, negated, query }))
    } else {
        tuple_of(expression).parse(input).map(|(input, list)| (input, ExprKind::InList { operand, negated, list }))
    }
}

fn between(input: Input<'_>, operand: Box<Expr>, negated: bool) -> Parsed<'_, ExprKind> {
    let (input, low) = tighter_than(input.next(), Precedence::Comparison)?;
    let (input, high) = tighter_than(input.expect("AND")?, Precedence::Comparison)?;
    Ok((input, ExprKind::Between { operand, negated, low: Box::new(low), high: Box::new(high) }))
}

fn like(input: Input<'_>, operand: Box<Expr>, negated: bool) -> Parsed<'_, ExprKind> {
    let regex = input.keyword() != Keyword::Like;
    if let Some(quantifier) = quantifier(input.next()).filter(|_| !regex) {
        let (input, patterns) = tuple_of(expression).parse(input.next().next())?;
        return Ok((input, ExprKind::LikeQuantified { operand, negated, quantifier, patterns }));
    }
    let (input, pattern) = tighter_than(input.next(), Precedence::Comparison)?;
    Ok((input, ExprKind::Like { operand, negated, regex, pattern: Box::new(pattern) }))
}

fn quantified(start: Input<'_>, left: Box<Expr>, negated: bool) -> Parsed<'_, ExprKind> {
    let Some((op, quantifier)) = quantifier_at(start) else {
        return start.miss("BETWEEN").or(start.miss("IN")).or(start.miss("LIKE")).or(start.miss("RLIKE"));
    };
    let (input, query) = subquery(start.next().next())?;
    let span = left.span.to(input.span_since(start));
    let kind = ExprKind::Quantified { left, op, quantifier, query };
    if !negated {
        return Ok((input, kind));
    }
    start.stack_operator()?;
    Ok((input, ExprKind::Unary { op: UnaryOp::Not, operand: Box::new(Expr { kind, span }) }))
}

/// The `> ALL` of `> ALL (query)`.
fn quantifier_at(input: Input<'_>) -> Option<(BinaryOp, Quantifier)> {
    match input.kind() {
        Kind::Operator(op) if op.is_plain_comparison() => Some((op, quantifier(input.next())?)),
        _ => None,
    }
}

fn quantifier(input: Input<'_>) -> Option<Quantifier> {
    if input.sees("ALL (") {
        Some(Quantifier::All)
    } else {
        (input.sees("ANY (") || input.sees("SOME (")).then_some(Quantifier::Any)
    }
}
