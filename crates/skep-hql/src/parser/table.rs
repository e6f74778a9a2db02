//! `CREATE TABLE` and the storage clauses that other statements share with it.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::cut;
use nom::sequence::preceded;

use super::column::{column, is_table_constraint, table_constraint};
use super::combinator::{Rule, clause, flag, list, list_clause, tuple_of};
use super::expr::expression;
use super::input::{Fallible, Input, Parsed};
use super::literal::{integer, properties, string};
use super::name::{name, object_name, unreserved_name};
use super::partition::constant;
use super::query::{direction, query};
use crate::ast::{
    Buckets, CreateLike, CreateTable, Delimited, Expr, PartitionedBy, Property, RowFormat, Skew, SortColumn, Statement,
    StoredAs, StoredBy,
};
use crate::token::Kind;

/// What follows `CREATE`.
pub(super) fn create_table(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (temporary, transactional, external)) =
        (flag("TEMPORARY"), flag("TRANSACTIONAL"), flag("EXTERNAL")).parse(input)?;
    let (input, managed) = if external { (input, false) } else { input.flag("MANAGED") };
    let (input, ((), if_not_exists, name, like)) =
        ("TABLE", flag("IF NOT EXISTS"), object_name, clause("LIKE", like)).parse(input)?;
    let mut table = Box::new(CreateTable {
        temporary,
        transactional,
        external,
        managed,
        if_not_exists,
        name,
        like,
        columns: Vec::new(),
        constraints: Vec::new(),
        comment: None,
        partitioned_by: None,
        buckets: None,
        skew: None,
        write_order: Vec::new(),
        row_format: None,
        stored_by: None,
        stored_as: None,
        location: None,
        properties: Vec::new(),
        query: None,
    });
    let is_copy = table.like.is_some();
    let input = if is_copy { input } else { columns(input, &mut table)? };
    let mut input = table_clauses(input, &mut table)?;
    if !is_copy {
        (input, table.query) = clause("AS", query).parse(input)?;
    }
    Ok((input, Statement::CreateTable(table)))
}

fn like(input: Input<'_>) -> Parsed<'_, CreateLike> {
    if input.sees("FILE") && input.next().next().kind() == Kind::String && !input.sees("FILE LOCATION") {
        return (name, string).map(|(format, path)| CreateLike::File { format, path }).parse(input.next());
    }
    object_name.map(CreateLike::Table).parse(input)
}

fn columns<'a>(input: Input<'a>, table: &mut CreateTable) -> Fallible<Input<'a>> {
    let Ok(input) = input.expect("(") else { return Ok(input) };
    let item = |input| {
        if is_table_constraint(input) {
            table_constraint.map(|constraint| table.constraints.push(constraint)).parse(input)
        } else {
            column.map(|column| table.columns.push(column)).parse(input)
        }
    };
    list(item).parse(input)?.0.expect(")")
}

/// Hive demands one order of these clauses, but any order is unambiguous.
fn table_clauses<'a>(mut input: Input<'a>, table: &mut CreateTable) -> Fallible<Input<'a>> {
    let (mut write_order, mut table_properties) = (None, None);
    loop {
        let start = input;
        input = once(input, "COMMENT", string, &mut table.comment)?;
        input = once(input, "PARTITIONED BY", partitioned_by, &mut table.partitioned_by)?;
        input = once(input, "CLUSTERED BY", buckets, &mut table.buckets)?;
        input = once(input, "SKEWED BY", skew, &mut table.skew)?;
        if input.sees("WRITE") {
            let keys = preceded((flag("LOCALLY"), "ORDERED BY"), alt((tuple_of(sort_column), list(sort_column))));
            input = once(input, "WRITE", keys, &mut write_order)?;
        }
        input = once(input, "ROW FORMAT", row_format, &mut table.row_format)?;
        input = once(input, "STORED BY", stored_by, &mut table.stored_by)?;
        input = once(input, "STORED AS", stored_as, &mut table.stored_as)?;
        input = once(input, "LOCATION", string, &mut table.location)?;
        input = once(input, "TBLPROPERTIES", properties, &mut table_properties)?;
        if input.tokens_since(start).is_empty() {
            table.write_order = write_order.unwrap_or_default();
            table.properties = table_properties.unwrap_or_default();
            return Ok(input);
        }
    }
}

/// Fills `slot` if the clause is here, and refuses to fill it twice.
fn once<'a, T>(
    start: Input<'a>,
    phrase: &'static str,
    body: impl Rule<'a, T>,
    slot: &mut Option<T>,
) -> Fallible<Input<'a>> {
    let Ok(input) = start.expect(phrase) else { return Ok(start) };
    if slot.is_some() {
        return input.invalid(start, format!("{phrase} is given twice"));
    }
    let (input, value) = cut(body).parse(input)?;
    *slot = Some(value);
    Ok(input)
}

fn partitioned_by(input: Input<'_>) -> Parsed<'_, PartitionedBy> {
    if let Some(input) = input.past("SPEC") {
        tuple_of(expression).map(PartitionedBy::Spec).parse(input)
    } else if matches!(input.next().next().kind(), Kind::Comma | Kind::Close) {
        tuple_of(name).map(PartitionedBy::Names).parse(input)
    } else {
        tuple_of(column).map(PartitionedBy::Columns).parse(input)
    }
}

/// What follows `CLUSTERED BY`.
pub(super) fn buckets(input: Input<'_>) -> Parsed<'_, Buckets> {
    (tuple_of(name), list_clause("SORTED BY", tuple_of(sort_column)), "INTO", integer, "BUCKETS")
        .map(|(columns, sorted_by, (), count, ())| Buckets { columns, sorted_by, count })
        .parse(input)
}

fn sort_column(input: Input<'_>) -> Parsed<'_, SortColumn> {
    (name, direction).map(|(name, (descending, nulls))| SortColumn { name, descending, nulls }).parse(input)
}

/// What follows `SKEWED BY`.
pub(super) fn skew(input: Input<'_>) -> Parsed<'_, Skew> {
    (tuple_of(name), "ON", tuple_of(skewed_value), flag("STORED AS DIRECTORIES"))
        .map(|(columns, (), values, stored_as_directories)| Skew { columns, values, stored_as_directories })
        .parse(input)
}

/// One constant, or one for each skewed column in parentheses.
pub(super) fn skewed_value(input: Input<'_>) -> Parsed<'_, Vec<Expr>> {
    alt((tuple_of(constant), constant.map(|value| vec![value]))).parse(input)
}

/// What follows `ROW FORMAT`.
pub(super) fn row_format(input: Input<'_>) -> Parsed<'_, RowFormat> {
    alt((
        preceded("DELIMITED", delimited).map(|delimited| RowFormat::Delimited(Box::new(delimited))),
        preceded("SERDE", (string, serde_properties)).map(|(class, properties)| RowFormat::Serde { class, properties }),
    ))
    .parse(input)
}

fn delimited(mut input: Input<'_>) -> Parsed<'_, Delimited> {
    let mut format = Delimited::default();
    loop {
        let start = input;
        input = once(input, "FIELDS TERMINATED BY", string, &mut format.fields)?;
        input = once(input, "ESCAPED BY", string, &mut format.escape)?;
        input = once(input, "COLLECTION ITEMS TERMINATED BY", string, &mut format.collection_items)?;
        input = once(input, "MAP KEYS TERMINATED BY", string, &mut format.map_keys)?;
        input = once(input, "LINES TERMINATED BY", string, &mut format.lines)?;
        input = once(input, "NULL DEFINED AS", string, &mut format.null)?;
        if input.tokens_since(start).is_empty() {
            return Ok((input, format));
        }
    }
}

pub(super) fn serde_properties(input: Input<'_>) -> Parsed<'_, Vec<Property>> {
    list_clause("WITH SERDEPROPERTIES", properties).parse(input)
}

/// What follows `STORED AS` or `SET FILEFORMAT`. Hive reads the two drivers and does nothing with them.
pub(super) fn stored_as(input: Input<'_>) -> Parsed<'_, StoredAs> {
    let Ok(input) = input.expect("INPUTFORMAT") else { return unreserved_name.map(StoredAs::Named).parse(input) };
    let drivers = clause("INPUTDRIVER", (string, "OUTPUTDRIVER", string));
    (string, "OUTPUTFORMAT", string, clause("SERDE", string), drivers)
        .map(|(input, (), output, serde, _)| StoredAs::Classes { input, output, serde })
        .parse(input)
}

pub(super) fn stored_by(input: Input<'_>) -> Parsed<'_, StoredBy> {
    (alt((string, name.map(|name| name.value))), serde_properties)
        .map(|(handler, properties)| StoredBy { handler, properties })
        .parse(input)
}
