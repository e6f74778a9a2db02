//! What follows `FROM`: tables, joins and lateral views.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{preceded, terminated};

use super::call::{function_call, partitioning};
use super::combinator::{clause, list, list_clause, one_of, optional_tuple_of, parenthesized, repeat, tuple_of};
use super::expr::expression;
use super::input::{Fallible, Input, Parsed};
use super::literal::{integer, number, properties};
use super::name::{alias, is_unreserved_name, name, object_name, unreserved_name};
use super::query::{opens_query, subquery};
use crate::Span;
use crate::ast::{
    AsOf, Expr, ExprKind, FromClause, FunctionCall, Ident, Join, JoinCondition, JoinKind, LateralView, ObjectName,
    PartitionedFunction, Relation, RelationSource, TableRef, TableSample, UniqueJoinTable,
};
use crate::keyword::Keyword;
use crate::token::Kind;

pub(super) fn from_clause(input: Input<'_>) -> Parsed<'_, Box<FromClause>> {
    if input.sees("UNIQUEJOIN") {
        return input.nested(unique_join);
    }
    let (input, first) = relation(input)?;
    joins(input, first)
}

fn unique_join(start: Input<'_>) -> Parsed<'_, Box<FromClause>> {
    let (input, tables) = list(unique_join_table).parse(start.next())?;
    let first = bare_relation(RelationSource::UniqueJoin(tables), None, input.span_since(start));
    Ok((input, Box::new(FromClause { first, joins: Vec::new() })))
}

fn unique_join_table(input: Input<'_>) -> Parsed<'_, UniqueJoinTable> {
    let (start, preserve) = input.flag("PRESERVE");
    let (input, (name, sample, alias)) = (object_name, table_sample, alias).parse(start)?;
    let table = TableRef { name, metadata_table: None, properties: Vec::new(), sample, as_of: None };
    let relation = bare_relation(RelationSource::Table(Box::new(table)), alias, input.span_since(start));
    let (input, keys) = tuple_of(expression).parse(input)?;
    Ok((input, UniqueJoinTable { preserve, relation, keys }))
}

fn bare_relation(source: RelationSource, alias: Option<Ident>, span: Span) -> Relation {
    Relation { source, alias, columns: Vec::new(), lateral_views: Vec::new(), span }
}

#[expect(clippy::boxed_local, reason = "the box keeps the stack frames of nested subqueries small")]
fn joins(mut input: Input<'_>, first: Box<Relation>) -> Parsed<'_, Box<FromClause>> {
    let mut joins = Vec::new();
    while let Ok((rest, kind)) = join_kind(input) {
        let (rest, relation) = relation(rest)?;
        input = finish_join(input, rest, kind, relation, &mut joins)?;
    }
    Ok((input, Box::new(FromClause { first: *first, joins })))
}

fn join_kind(input: Input<'_>) -> Parsed<'_, JoinKind> {
    one_of(&[
        (",", JoinKind::Cross),
        ("INNER JOIN", JoinKind::Inner),
        ("CROSS JOIN", JoinKind::Cross),
        ("FULL JOIN", JoinKind::Full),
        ("FULL OUTER JOIN", JoinKind::Full),
        ("RIGHT JOIN", JoinKind::Right),
        ("RIGHT OUTER JOIN", JoinKind::Right),
        ("LEFT JOIN", JoinKind::Left),
        ("LEFT OUTER JOIN", JoinKind::Left),
        ("LEFT SEMI JOIN", JoinKind::LeftSemi),
        ("LEFT ANTI JOIN", JoinKind::LeftAnti),
        ("JOIN", JoinKind::Inner),
    ])
    .parse(input)
}

#[expect(clippy::boxed_local, reason = "the box keeps the stack frames of nested subqueries small")]
fn finish_join<'a>(
    start: Input<'a>,
    input: Input<'a>,
    kind: JoinKind,
    relation: Box<Relation>,
    joins: &mut Vec<Join>,
) -> Fallible<Input<'a>> {
    let (input, condition) = if start.kind() == Kind::Comma {
        (input, None)
    } else if let Ok(input) = input.expect("ON") {
        expression(input).map(|(input, on)| (input, Some(JoinCondition::On(on))))?
    } else {
        clause("USING", tuple_of(name).map(JoinCondition::Using)).parse(input)?
    };
    joins.push(Join { kind, relation: *relation, condition, span: input.span_since(start) });
    Ok(input)
}

pub(super) fn relation(start: Input<'_>) -> Parsed<'_, Box<Relation>> {
    let (input, source) = source(start)?;
    finish_relation(start, input, source)
}

fn source(input: Input<'_>) -> Parsed<'_, RelationSource> {
    let open = if input.sees("TABLE ( VALUES") { input.next() } else { input };
    if opens_query(open) {
        subquery(open).map(|(input, query)| (input, RelationSource::Subquery(query)))
    } else if input.kind() == Kind::Open {
        let (input, joins) = input.next().nested(from_clause)?;
        Ok((input.expect(")")?, RelationSource::Joins(joins)))
    } else if is_unreserved_name(input) && input.next().sees("( ON") {
        input.nested(partitioned_function)
    } else {
        named_source(input)
    }
}

fn partitioned_function(call: Input<'_>) -> Parsed<'_, RelationSource> {
    let start = call.next().expect("( ON")?;
    let (input, source) = source(start)?;
    finish_partitioned_function(call, start, input, source)
}

/// What follows the `source` that began at `start`, in the call that began at `call`.
fn finish_partitioned_function<'a>(
    call: Input<'a>,
    start: Input<'a>,
    input: Input<'a>,
    source: RelationSource,
) -> Parsed<'a, RelationSource> {
    let starts_argument = input.next().kind() == Kind::Open;
    let (input, alias) = if starts_argument { (input, None) } else { alias(input)? };
    let relation = bare_relation(source, alias, input.span_since(start));
    let (input, (partition_by, order_by)) = partitioning(input)?;
    let (input, args) = match input.expect(")") {
        Ok(rest) => (rest, Vec::new()),
        Err(_) => terminated(list(preceded(unreserved_name, parenthesized(expression))), ")").parse(input)?,
    };
    let function = PartitionedFunction { name: name(call)?.1, input: relation, partition_by, order_by, args };
    Ok((input, RelationSource::Partitioned(Box::new(function))))
}

fn named_source(start: Input<'_>) -> Parsed<'_, RelationSource> {
    if !is_unreserved_name(start) {
        return start.miss("a table");
    }
    table(start).map(|(input, table)| (input, RelationSource::Table(Box::new(table))))
}

fn table(input: Input<'_>) -> Parsed<'_, TableRef> {
    let (input, table) = object_name(input)?;
    let (input, metadata_table) = input.past(".").map_or(Ok((input, None)), |input| name.map(Some).parse(input))?;
    let (input, properties) = if input.kind() == Kind::Open { properties(input)? } else { (input, Vec::new()) };
    let (input, sample) = table_sample(input)?;
    let (input, as_of) = if let Some(input) = input.past("FOR SYSTEM_TIME") {
        preceded("AS OF", expression).map(|time| Some(AsOf::Time(time))).parse(input)?
    } else if let Some(input) = input.past("FOR SYSTEM_VERSION") {
        preceded("AS OF", expression).map(|version| Some(AsOf::Version(version))).parse(input)?
    } else {
        (input, None)
    };
    Ok((input, TableRef { name: table, metadata_table, properties, sample, as_of }))
}

fn finish_relation<'a>(start: Input<'a>, input: Input<'a>, mut source: RelationSource) -> Parsed<'a, Box<Relation>> {
    let (mut input, alias) = alias(input)?;
    let mut columns = Vec::new();
    if alias.is_some() && input.kind() == Kind::Open {
        (input, columns) = tuple_of(name).parse(input)?;
    }
    if let RelationSource::Table(table) = &mut source
        && table.sample.is_none()
    {
        (input, table.sample) = table_sample(input)?;
    }
    let (input, lateral_views) = lateral_views(input)?;
    Ok((input, Box::new(Relation { source, alias, columns, lateral_views, span: input.span_since(start) })))
}

fn table_sample(input: Input<'_>) -> Parsed<'_, Option<TableSample>> {
    let Some(input) = input.past("TABLESAMPLE") else { return Ok((input, None)) };
    let bucket = ("BUCKET", integer, "OUT OF", integer, list_clause("ON", list(expression)))
        .map(|((), bucket, (), out_of, on)| TableSample::Bucket { bucket, out_of, on });
    let rows = (integer, "ROWS").map(|(rows, ())| TableSample::Rows(rows));
    parenthesized(alt((bucket, rows, percent, byte_length))).map(Some).parse(input)
}

fn percent(input: Input<'_>) -> Parsed<'_, TableSample> {
    if input.kind() != Kind::Number {
        return input.miss("a percentage");
    }
    Ok((input.next().expect("PERCENT")?, TableSample::Percent(number(input.token().text).text)))
}

fn byte_length(input: Input<'_>) -> Parsed<'_, TableSample> {
    let text = input.token().text;
    let bytes = [("b", 0), ("k", 10), ("m", 20), ("g", 30)].into_iter().find_map(|(unit, shift)| {
        text.to_ascii_lowercase().strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(1 << shift)
    });
    bytes.map_or_else(|| input.miss("a size such as 100M"), |bytes| Ok((input.next(), TableSample::Bytes(bytes))))
}

pub(super) fn lateral_views(input: Input<'_>) -> Parsed<'_, Vec<LateralView>> {
    repeat(lateral_view).parse(input)
}

fn lateral_view(input: Input<'_>) -> Parsed<'_, LateralView> {
    let start = if input.sees(", LATERAL VIEW") || input.sees(", LATERAL TABLE") { input.next() } else { input };
    start.expect("LATERAL")?.nested(|input| {
        let (input, mut view) = match input.expect("TABLE ( VALUES") {
            Ok(input) => lateral_values(input)?,
            Err(_) => lateral_function(input.expect("VIEW")?)?,
        };
        view.span = input.span_since(start);
        Ok((input, view))
    })
}

fn lateral_function(input: Input<'_>) -> Parsed<'_, LateralView> {
    let (input, outer) = input.flag("OUTER");
    let (input, function) = function_call(input)?;
    if !is_unreserved_name(input) {
        return input.miss("a name for the lateral view");
    }
    let (input, (alias, columns)) = (name, list_clause("AS", alt((tuple_of(name), view_columns)))).parse(input)?;
    Ok((input, LateralView { outer, function: *function, alias, columns, span: Span::default() }))
}

/// Names between commas, up to a comma that starts a join or another view.
fn view_columns(input: Input<'_>) -> Parsed<'_, Vec<Ident>> {
    let (mut input, mut columns) = name.map(|first| vec![first]).parse(input)?;
    while input.kind() == Kind::Comma && input.next().keyword() != Keyword::Lateral {
        let (rest, Some(column)) = opt(unreserved_name).parse(input.next())? else { break };
        columns.push(column);
        input = rest;
    }
    Ok((input, columns))
}

fn lateral_values(start: Input<'_>) -> Parsed<'_, LateralView> {
    let (input, (rows, (), _, alias, columns)) =
        (list(tuple_of(expression)), ")", opt("AS"), unreserved_name, optional_tuple_of(name)).parse(start)?;
    let span = input.span_since(start);
    let call = |name: &str, args| {
        FunctionCall::new(ObjectName { database: None, name: Ident { value: name.to_owned(), span } }, args)
    };
    let expr = |name, args| Expr { kind: ExprKind::Function(Box::new(call(name, args))), span };
    let rows = expr("array", rows.into_iter().map(|row| expr("struct", row)).collect());
    Ok((input, LateralView { outer: false, function: call("inline", vec![rows]), alias, columns, span }))
}
