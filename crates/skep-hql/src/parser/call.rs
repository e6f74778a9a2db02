//! Function calls and their windows.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::sequence::{preceded, separated_pair};

use super::combinator::{list, list_clause, one_of};
use super::expr::{expression, keys};
use super::input::{Fallible, Input, Parsed};
use super::literal::integer;
use super::name::{is_unreserved_name, name, object_name};
use super::query::{order_item, sort_keys};
use crate::ast::{
    Expr, ExprKind, FrameBound, FrameUnits, FunctionCall, NullTreatment, OrderItem, WindowFrame, WindowSpec,
};
use crate::token::Kind;

/// Whether the name here is followed by arguments, with or without a database.
pub(super) fn is_call(input: Input<'_>) -> bool {
    let next = input.next();
    next.kind() == Kind::Open || (next.kind() == Kind::Dot && next.next().next().kind() == Kind::Open)
}

pub(super) fn function_call(input: Input<'_>) -> Parsed<'_, Box<FunctionCall>> {
    let (mut input, mut call) = call_opening(input)?;
    if input.kind() != Kind::Close {
        (input, call.args) = list(expression_or_star).parse(input)?;
    }
    Ok((call_closing(input, &mut call)?, call))
}

/// Up to the first argument.
fn call_opening(input: Input<'_>) -> Parsed<'_, Box<FunctionCall>> {
    let (input, name) = object_name(input)?;
    let mut call = Box::new(FunctionCall::new(name, Vec::new()));
    let (input, distinct) = set_quantifier(input.expect("(")?);
    call.distinct = distinct;
    Ok((input, call))
}

/// From after the last argument.
fn call_closing<'a>(input: Input<'a>, call: &mut FunctionCall) -> Fallible<Input<'a>> {
    let mut input = null_treatment(input, call).expect(")")?;
    input = null_treatment(input, call);
    if let Some(rest) = input.past("WITHIN GROUP") {
        (input, call.within_group) = list(order_item).parse(rest.expect("( ORDER BY")?)?;
        input = input.expect(")")?;
    }
    if let Some(rest) = input.past("OVER") {
        (input, call.over) = rest.nested(window).map(|(input, window)| (input, Some(window)))?;
    }
    Ok(input)
}

fn null_treatment<'a>(input: Input<'a>, call: &mut FunctionCall) -> Input<'a> {
    for (phrase, treatment) in [("IGNORE NULLS", NullTreatment::Ignore), ("RESPECT NULLS", NullTreatment::Respect)] {
        if let Some(rest) = input.past(phrase).filter(|_| call.null_treatment.is_none()) {
            call.null_treatment = Some(treatment);
            return rest;
        }
    }
    input
}

/// `[ALL | DISTINCT]`, and whether it is the second.
pub(super) fn set_quantifier(input: Input<'_>) -> (Input<'_>, bool) {
    match input.past("ALL") {
        Some(rest) if !matches!(rest.kind(), Kind::Comma | Kind::Close | Kind::Dot) && !rest.sees("FROM") => {
            (rest, false)
        }
        _ => input.past("DISTINCT").map_or((input, false), |rest| (rest, true)),
    }
}

/// An expression, `*` or `t.*`.
pub(super) fn expression_or_star(start: Input<'_>) -> Parsed<'_, Expr> {
    let mut ahead = start;
    while matches!(ahead.kind(), Kind::Word | Kind::Backquoted) && ahead.next().kind() == Kind::Dot {
        ahead = ahead.next().next();
    }
    if ahead.sees("*") { star(start) } else { expression(start) }
}

fn star(start: Input<'_>) -> Parsed<'_, Expr> {
    let (mut input, mut qualifiers) = (start, Vec::new());
    while !input.sees("*") {
        let (dot, qualifier) = name(input)?;
        qualifiers.push(qualifier);
        input = dot.next();
    }
    Ok((input.next(), Expr { kind: ExprKind::Star(qualifiers), span: input.next().span_since(start) }))
}

/// A window's name, or its parts in parentheses.
pub(super) fn window(start: Input<'_>) -> Parsed<'_, Box<WindowSpec>> {
    let mut window = Box::<WindowSpec>::default();
    let (mut input, has_parts) = start.flag("(");
    let is_frame = (input.sees("ROWS") || input.sees("RANGE")) && input.next().kind() != Kind::Close;
    if !has_parts || (is_unreserved_name(input) && !is_frame && !input.sees("PARTITION") && !input.sees("ORDER")) {
        input.note_alias();
        (input, window.base) = name.map(Some).parse(input)?;
    }
    if has_parts {
        (input, (window.partition_by, window.order_by)) = partitioning(input)?;
        (input, window.frame) = opt(frame).parse(input)?;
        input = input.expect(")")?;
    }
    window.span = input.span_since(start);
    Ok((input, window))
}

/// The keys that cut rows into partitions, and those that sort each one.
pub(super) fn partitioning(input: Input<'_>) -> Parsed<'_, (Vec<Expr>, Vec<OrderItem>)> {
    let partition_by = preceded(alt(("PARTITION BY", "DISTRIBUTE BY", "CLUSTER BY")), cut(keys));
    let (input, partition_by) = opt(partition_by).map(Option::unwrap_or_default).parse(input)?;
    let (input, order_by) = match input.past("SORT BY") {
        Some(rest) => sort_keys(rest)?,
        None => list_clause("ORDER BY", list(order_item)).parse(input)?,
    };
    Ok((input, (partition_by, order_by)))
}

fn frame(input: Input<'_>) -> Parsed<'_, WindowFrame> {
    let (input, units) = one_of(&[("ROWS", FrameUnits::Rows), ("RANGE", FrameUnits::Range)]).parse(input)?;
    let (input, (start, end)) = cut(alt((
        preceded("BETWEEN", separated_pair(frame_bound, "AND", frame_bound.map(Some))),
        frame_bound.map(|start| (start, None)),
    )))
    .parse(input)?;
    Ok((input, WindowFrame { units, start, end }))
}

fn frame_bound(input: Input<'_>) -> Parsed<'_, FrameBound> {
    alt((
        one_of(&[
            ("UNBOUNDED PRECEDING", FrameBound::UnboundedPreceding),
            ("UNBOUNDED FOLLOWING", FrameBound::UnboundedFollowing),
            ("CURRENT ROW", FrameBound::CurrentRow),
        ]),
        (integer, "PRECEDING").map(|(distance, ())| FrameBound::Preceding(distance)),
        (integer, "FOLLOWING").map(|(distance, ())| FrameBound::Following(distance)),
    ))
    .parse(input)
}
