//! Queries: `WITH`, set operations, `VALUES`, ordering and limits.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;

use super::combinator::{clause, list, list_clause, one_of, optional_tuple_of, tuple_of};
use super::expr::{expression, is_infix, keys, without_outer_tuple};
use super::input::{Fallible, Input, Parsed};
use super::literal::integer;
use super::name::{alias, is_unreserved_name, name};
use super::relation::from_clause;
use super::select::{select, select_after_from};
use crate::ast::{
    Cte, Expr, ExprKind, Ident, Limit, NullOrder, OrderItem, Query, QueryBody, SetOperation, SetOperations,
    SetOperator, Values,
};
use crate::keyword::Keyword;
use crate::token::Kind;

pub(super) fn query(start: Input<'_>) -> Parsed<'_, Box<Query>> {
    start.nested(|input| {
        let (input, with) = with_clause(input)?;
        let (input, first) = set_operand(input)?;
        rest_of_query(start, input, with, first)
    })
}

/// `(query)`.
pub(super) fn subquery(input: Input<'_>) -> Parsed<'_, Box<Query>> {
    let (input, query) = query(input.expect("(")?)?;
    Ok((input.expect(")")?, query))
}

/// Whether a `(` here opens a query, rather than an expression, joins or names that may themselves start with one.
pub(super) fn opens_query(mut open: Input<'_>) -> bool {
    use Keyword::{
        Cluster, Distribute, Except, From, Intersect, Limit, Map, Minus, Order, Reduce, Select, Sort, Union,
    };
    while open.kind() == Kind::Open {
        let first = open.next();
        let second = first.next();
        match first.keyword() {
            Select | From => return true,
            Keyword::Values => return second.kind() == Kind::Open,
            Keyword::With | Map | Reduce => return is_unreserved_name(second) && !is_infix(second),
            _ => {}
        }
        let after = first.past_group();
        let continues_query = after.kind() == Kind::Close
            || matches!(after.keyword(), Union | Intersect | Except | Minus)
            || (matches!(after.keyword(), Order | Sort | Cluster | Distribute | Limit) && !is_unreserved_name(after));
        if !continues_query {
            return false;
        }
        open = first;
    }
    false
}

pub(super) fn with_clause(input: Input<'_>) -> Parsed<'_, Vec<Cte>> {
    input.expect("WITH").map_or(Ok((input, Vec::new())), |input| list(cte).parse(input))
}

fn cte(input: Input<'_>) -> Parsed<'_, Cte> {
    let (input, (name, columns, ())) = (name, optional_tuple_of(name), "AS").parse(input)?;
    let (input, query) = subquery(input)?;
    Ok((input, Cte { name, columns, query: *query }))
}

pub(super) fn set_operand(input: Input<'_>) -> Parsed<'_, QueryBody> {
    match (input.kind(), input.keyword()) {
        (Kind::Open, _) => subquery(input).map(|(input, query)| (input, QueryBody::Nested(query))),
        (_, Keyword::Values) => values(input),
        (_, Keyword::From) => from_first(input),
        _ => select(input),
    }
}

fn from_first(start: Input<'_>) -> Parsed<'_, QueryBody> {
    let (input, from) = from_clause(start.next())?;
    select_after_from(start, input, Some(from))
}

/// What follows the first operand of the query that began at `start`.
pub(super) fn rest_of_query<'a>(
    start: Input<'a>,
    input: Input<'a>,
    with: Vec<Cte>,
    first: QueryBody,
) -> Parsed<'a, Box<Query>> {
    let (input, body) = set_operations(input, first)?;
    finish_query(start, input, with, body)
}

fn set_operations<'a>(mut input: Input<'a>, first: QueryBody) -> Parsed<'a, QueryBody> {
    const OPERATORS: [(&str, SetOperator); 4] = [
        ("MINUS", SetOperator::Except),
        ("EXCEPT", SetOperator::Except),
        ("INTERSECT", SetOperator::Intersect),
        ("UNION", SetOperator::Union),
    ];
    let mut rest = Vec::new();
    while let Ok((after_operator, op)) = one_of(&OPERATORS).parse(input) {
        let (after_all, all) = after_operator.flag("ALL");
        let before_operand = if all { after_all } else { after_operator.flag("DISTINCT").0 };
        let (after_operand, operand) = set_operand(before_operand)?;
        rest.push(SetOperation { op, all, operand, span: before_operand.span_since(input) });
        input = after_operand;
    }
    Ok((input, if rest.is_empty() { first } else { QueryBody::SetOperations(Box::new(SetOperations { first, rest })) }))
}

/// Adds the ordering and the limit. Parentheses around a whole query leave no node.
pub(super) fn finish_query<'a>(
    start: Input<'a>,
    input: Input<'a>,
    with: Vec<Cte>,
    body: QueryBody,
) -> Parsed<'a, Box<Query>> {
    let mut query = Box::new(Query { with, ..body.into() });
    let rest = ordering(input, &mut query)?;
    query.span = rest.span_since(start);
    match query.body {
        QueryBody::Nested(inner) if query.with.is_empty() && rest.tokens_since(input).is_empty() => Ok((rest, inner)),
        _ => Ok((rest, query)),
    }
}

fn ordering<'a>(mut input: Input<'a>, query: &mut Query) -> Fallible<Input<'a>> {
    (input, query.order_by) = list_clause("ORDER BY", list(order_item)).parse(input)?;
    (input, query.cluster_by) = list_clause("CLUSTER BY", keys).parse(input)?;
    (input, query.distribute_by) = list_clause("DISTRIBUTE BY", keys).parse(input)?;
    (input, query.sort_by) = list_clause("SORT BY", sort_keys).parse(input)?;
    (input, query.limit) = limit(input)?;
    Ok(input)
}

pub(super) fn order_item(input: Input<'_>) -> Parsed<'_, OrderItem> {
    let (input, expr) = expression(input)?;
    let (input, (descending, nulls)) = direction(input)?;
    Ok((input, OrderItem { expr, descending, nulls }))
}

/// `[ASC | DESC] [NULLS FIRST | NULLS LAST]`.
pub(super) fn direction(input: Input<'_>) -> Parsed<'_, (bool, Option<NullOrder>)> {
    let descending = opt(one_of(&[("ASC", false), ("DESC", true)])).map(|descending| descending == Some(true));
    (descending, clause("NULLS", one_of(&[("FIRST", NullOrder::First), ("LAST", NullOrder::Last)]))).parse(input)
}

/// The keys of `SORT BY`, which unlike those of `ORDER BY` may stand in one pair of parentheses.
pub(super) fn sort_keys(input: Input<'_>) -> Parsed<'_, Vec<OrderItem>> {
    let after = input.past_group();
    let continues = is_infix(after) || [",", "ASC", "DESC", "NULLS"].iter().any(|word| after.sees(word));
    let is_enclosed = input.kind() == Kind::Open && !continues && !opens_query(input);
    let (input, mut items) =
        if is_enclosed { tuple_of(order_item).parse(input) } else { list(order_item).parse(input) }?;
    if let [OrderItem { descending: false, nulls: None, .. }] = items[..] {
        let keys = without_outer_tuple(items.into_iter().map(|item| item.expr).collect());
        items = keys.into_iter().map(|expr| OrderItem { expr, descending: false, nulls: None }).collect();
    }
    Ok((input, items))
}

pub(super) fn limit(start: Input<'_>) -> Parsed<'_, Option<Limit>> {
    let Ok(input) = start.expect("LIMIT") else { return Ok((start, None)) };
    let (input, (count, offset)) = alt((
        (integer, ",", integer).map(|(offset, (), count)| (count, offset)),
        (integer, clause("OFFSET", integer).map(Option::unwrap_or_default)),
    ))
    .parse(input)?;
    Ok((input, Some(Limit { count, offset, span: input.span_since(start) })))
}

fn values(start: Input<'_>) -> Parsed<'_, QueryBody> {
    let (input, first) = tuple_of((value, alias)).parse(start.next())?;
    let (first, mut names): (Vec<Expr>, Vec<Option<Ident>>) = first.into_iter().unzip();
    if names.iter().all(Option::is_none) {
        names.clear();
    }
    let (input, mut rows) = list_clause(",", list(tuple_of(value))).parse(input)?;
    rows.insert(0, first);
    Ok((input, QueryBody::Values(Values { rows, names, span: input.span_since(start) })))
}

/// An expression or `DEFAULT`.
pub(super) fn value(input: Input<'_>) -> Parsed<'_, Expr> {
    let rest = input.next();
    if input.keyword() == Keyword::Default && !is_infix(rest) && rest.kind() != Kind::Open {
        return Ok((rest, Expr { kind: ExprKind::Default, span: input.token().span() }));
    }
    expression(input)
}
