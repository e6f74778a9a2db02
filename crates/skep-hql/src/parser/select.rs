//! One `SELECT`, from its list to `QUALIFY`.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use skep_types::HiveType;

use super::call::{expression_or_star, set_quantifier, window};
use super::combinator::{clause, list, list_clause, one_of, tuple_of};
use super::expr::{expression, without_outer_tuple};
use super::input::{Fallible, Input, Parsed};
use super::literal::string;
use super::name::{alias, name, unreserved_name};
use super::relation::{from_clause, lateral_views};
use super::table::row_format;
use super::types::data_type;
use crate::Span;
use crate::ast::{
    ColumnDef, Expr, ExprKind, FromClause, GroupBy, Grouping, Hint, NamedWindow, Projection, QueryBody, Select,
    SelectItem, Transform,
};
use crate::keyword::{Keyword, Reservation};
use crate::token::{Kind, is_word_byte};

pub(super) fn select(start: Input<'_>) -> Parsed<'_, QueryBody> {
    let (mut input, mut select) = select_list(start)?;
    if let Ok(rest) = input.expect("FROM") {
        let (rest, from) = from_clause(rest)?;
        (input, select.from) = (rest, Some(*from));
    }
    finish_select(start, input, select)
}

/// A `SELECT` whose `FROM` came first: either `from`, or one that the branches of an insert share.
pub(super) fn select_after_from<'a>(
    start: Input<'a>,
    input: Input<'a>,
    from: Option<Box<FromClause>>,
) -> Parsed<'a, QueryBody> {
    let (mut input, mut select) = select_list(input)?;
    select.from = from.map(|from| *from);
    (input, select.lateral_views) = lateral_views(input)?;
    finish_select(start, input, select)
}

fn select_list(start: Input<'_>) -> Parsed<'_, Box<Select>> {
    let mut select = empty_select();
    if matches!(start.keyword(), Keyword::Map | Keyword::Reduce) {
        let (input, args) = list(expression_or_star).parse(start.next())?;
        return Ok((transform(start, input, args, &mut select)?, select));
    }
    let mut input = start.expect("SELECT")?;
    if input.kind() == Kind::Hint {
        select.hints = hints(input.token().text);
        input = input.next();
    }
    if input.sees("TRANSFORM (") {
        let (rest, args) = tuple_of(expression_or_star).parse(input.next())?;
        return Ok((transform(input, rest, args, &mut select)?, select));
    }
    (input, select.distinct) = set_quantifier(input);
    let (input, items) = list(select_item).parse(input)?;
    select.projection = Projection::Items(items);
    Ok((input, select))
}

fn empty_select() -> Box<Select> {
    Box::new(Select {
        hints: Vec::new(),
        distinct: false,
        projection: Projection::Items(Vec::new()),
        from: None,
        lateral_views: Vec::new(),
        filter: None,
        group_by: None,
        having: None,
        windows: Vec::new(),
        qualify: None,
        span: Span::default(),
    })
}

/// Hive ignores hints that it cannot read, so this takes the words and refuses nothing.
fn hints(comment: &str) -> Vec<Hint> {
    fn words(text: &str) -> impl Iterator<Item = String> {
        let is_separator = |character| !u8::try_from(character).is_ok_and(|byte| is_word_byte(byte) || byte == b'.');
        text.split(is_separator).filter(|word| !word.is_empty()).map(String::from)
    }
    let mut hints = Vec::new();
    for part in comment.split(')') {
        let (names, args) = part.split_once('(').unwrap_or((part, ""));
        hints.extend(words(names).map(|name| Hint { name, args: Vec::new() }));
        if let Some(hint) = hints.last_mut() {
            hint.args.extend(words(args));
        }
    }
    hints
}

fn select_item(input: Input<'_>) -> Parsed<'_, SelectItem> {
    let (input, expr) = expression_or_star(input)?;
    let (input, aliases) = match expr.kind {
        ExprKind::Star(_) => (input, Vec::new()),
        _ if input.sees("AS (") => tuple_of(name).parse(input.next())?,
        _ => alias(input).map(|(input, alias)| (input, Vec::from_iter(alias)))?,
    };
    Ok((input, SelectItem { expr, aliases }))
}

/// What follows the arguments of the `TRANSFORM`, `MAP` or `REDUCE` at `start`.
fn transform<'a>(start: Input<'a>, input: Input<'a>, args: Vec<Expr>, select: &mut Select) -> Fallible<Input<'a>> {
    let columns = list_clause("AS", alt((tuple_of(script_column), list(script_column))));
    let (input, (input_format, record_writer, (), command)) =
        (clause("ROW FORMAT", row_format), clause("RECORDWRITER", string), "USING", string).parse(input)?;
    let (input, (columns, output_format, record_reader)) =
        (columns, clause("ROW FORMAT", row_format), clause("RECORDREADER", string)).parse(input)?;
    let span = input.span_since(start);
    let transform =
        Transform { args, input_format, record_writer, command, columns, output_format, record_reader, span };
    select.projection = Projection::Transform(Box::new(transform));
    Ok(input)
}

fn script_column(input: Input<'_>) -> Parsed<'_, ColumnDef> {
    let (input, name) = name(input)?;
    let is_typed = input.sees("MAP <")
        || (input.kind() == Kind::Word
            && input.keyword().reservation() == Reservation::Free
            && unreserved_name(input).is_ok()
            && !input.sees("ROW")
            && !input.sees("RECORDREADER"));
    let (input, (hive_type, comment)) =
        if is_typed { (data_type, clause("COMMENT", string)).parse(input)? } else { (input, (HiveType::String, None)) };
    Ok((input, ColumnDef { name, hive_type, constraints: Vec::new(), comment }))
}

fn finish_select<'a>(start: Input<'a>, mut input: Input<'a>, mut select: Box<Select>) -> Parsed<'a, QueryBody> {
    input = condition(input, "WHERE", &mut select.filter)?;
    input = group_by(input, &mut select.group_by)?;
    input = condition(input, "HAVING", &mut select.having)?;
    (input, select.windows) = list_clause("WINDOW", list(named_window)).parse(input)?;
    input = condition(input, "QUALIFY", &mut select.qualify)?;
    select.span = input.span_since(start);
    Ok((input, QueryBody::Select(select)))
}

fn condition<'a>(input: Input<'a>, keyword: &'static str, slot: &mut Option<Expr>) -> Fallible<Input<'a>> {
    let Ok(input) = input.expect(keyword) else { return Ok(input) };
    let (input, condition) = expression(input)?;
    *slot = Some(condition);
    Ok(input)
}

fn named_window(input: Input<'_>) -> Parsed<'_, NamedWindow> {
    let (input, name) = name(input)?;
    let (input, spec) = input.expect("AS")?.nested(window)?;
    Ok((input, NamedWindow { name, spec: *spec }))
}

fn group_by<'a>(start: Input<'a>, slot: &mut Option<GroupBy>) -> Fallible<Input<'a>> {
    let Ok(input) = start.expect("GROUP BY") else { return Ok(start) };
    let (input, (keys, grouping)) = if input.sees("ROLLUP (") || input.sees("CUBE (") {
        let grouping = if input.sees("CUBE") { Grouping::Cube } else { Grouping::Rollup };
        tuple_of(expression).parse(input.next()).map(|(input, keys)| (input, (keys, grouping)))?
    } else if let Some(input) = input.past("( )") {
        (input, (Vec::new(), Grouping::Plain))
    } else {
        listed_keys(input)?
    };
    *slot = Some(GroupBy { keys, grouping, span: input.span_since(start) });
    Ok(input)
}

/// `[keys] [WITH ROLLUP | WITH CUBE | GROUPING SETS (...)]`.
fn listed_keys(input: Input<'_>) -> Parsed<'_, (Vec<Expr>, Grouping)> {
    let (input, keys) =
        if input.sees("GROUPING SETS") { (input, Vec::new()) } else { list(expression).parse(input)? };
    if let (input, Some(cube)) = opt(one_of(&[("WITH ROLLUP", false), ("WITH CUBE", true)])).parse(input)? {
        return Ok((input, (keys, if cube { Grouping::Cube } else { Grouping::Rollup })));
    }
    let (input, sets) = clause("GROUPING SETS", tuple_of(grouping_set)).parse(input)?;
    Ok((input, (without_outer_tuple(keys), sets.map_or(Grouping::Plain, Grouping::Sets))))
}

fn grouping_set(input: Input<'_>) -> Parsed<'_, Vec<Expr>> {
    match input.past("( )") {
        Some(input) => Ok((input, Vec::new())),
        None => expression(input).map(|(input, keys)| (input, without_outer_tuple(vec![keys]))),
    }
}
