//! `SHOW` and `DESCRIBE`.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::sequence::preceded;

use super::combinator::{clause, flag, list, list_clause, parenthesized, repeat};
use super::expr::expression;
use super::input::{Input, Parsed};
use super::literal::string;
use super::name::{is_unreserved_name, name, object_name, unreserved_name};
use super::partition::{optional_partition, table_partition};
use super::query::{limit, order_item};
use super::transaction::show_compactions;
use crate::Error;
use crate::ast::{Describe, DescribeDetail, Ident, Show, ShowPartitions, Statement, TablePartition};
use crate::token::Kind;

pub(super) fn show(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, show) = alt((
        "TRASH".map(|()| Show::Trash),
        preceded("COMPACTIONS", show_compactions),
        "TRANSACTIONS".map(|()| Show::Transactions),
        preceded("CONF", string).map(Show::Conf),
        preceded("LOCKS", locks),
        preceded("TBLPROPERTIES", (object_name, opt(parenthesized(string))))
            .map(|(table, key)| Show::Properties { table, key }),
        ("TABLE EXTENDED", database, "LIKE", pattern, optional_partition)
            .map(|((), database, (), pattern, partition)| Show::TableExtended { database, pattern, partition }),
        preceded("VIEWS", (database, like)).map(|(database, pattern)| Show::Views { database, pattern }),
        preceded("MATERIALIZED VIEWS", (database, like))
            .map(|(database, pattern)| Show::MaterializedViews { database, pattern }),
        preceded("FUNCTIONS", like).map(|pattern| Show::Functions { pattern }),
        preceded(alt(("SCHEMAS", "DATABASES")), like).map(|pattern| Show::Databases { pattern }),
        columns,
        preceded("CREATE TABLE", object_name).map(Show::CreateTable),
        preceded(alt(("CREATE DATABASE", "CREATE SCHEMA")), unreserved_name).map(Show::CreateDatabase),
        preceded("PARTITIONS", partitions),
        tables,
    ))
    .parse(input)?;
    Ok((input, Statement::Show(Box::new(show))))
}

fn database(input: Input<'_>) -> Parsed<'_, Option<Ident>> {
    opt(preceded(alt(("IN", "FROM")), cut(unreserved_name))).parse(input)
}

fn like(input: Input<'_>) -> Parsed<'_, Option<String>> {
    alt((preceded("LIKE", cut(pattern)).map(Some), opt(pattern))).parse(input)
}

fn pattern(input: Input<'_>) -> Parsed<'_, String> {
    if is_unreserved_name(input) { dotted_name(input) } else { string(input) }
}

fn tables(input: Input<'_>) -> Parsed<'_, Show> {
    let (input, (extended, (), database, pattern)) = (flag("EXTENDED"), "TABLES", database, like).parse(input)?;
    let (input, table_type) = clause("WHERE", (alt(("TABLE_TYPE", "`table_type`")), "=", string)).parse(input)?;
    Ok((input, Show::Tables { extended, database, pattern, table_type: table_type.map(|((), (), value)| value) }))
}

fn columns(start: Input<'_>) -> Parsed<'_, Show> {
    let (input, (sorted, (), (), mut table, database, pattern)) =
        (flag("SORTED"), "COLUMNS", alt(("IN", "FROM")), object_name, database, like).parse(start)?;
    if let (Some(_), Some(database)) = (&table.database, &database) {
        return input.refuse(Error::Invalid { reason: "the database is given twice".to_owned(), span: database.span });
    }
    table.database = table.database.or(database);
    Ok((input, Show::Columns { sorted, table, pattern }))
}

fn partitions(input: Input<'_>) -> Parsed<'_, Show> {
    let (input, (target, filter, order_by, limit)) =
        (table_partition, clause("WHERE", expression), list_clause("ORDER BY", list(order_item)), limit)
            .parse(input)?;
    Ok((input, Show::Partitions(Box::new(ShowPartitions { target, filter, order_by, limit }))))
}

fn locks(input: Input<'_>) -> Parsed<'_, Show> {
    let (input, database) = opt(preceded(alt(("DATABASE", "SCHEMA")), unreserved_name)).parse(input)?;
    let (input, target) =
        if database.is_some() || input.sees("EXTENDED") { (input, None) } else { opt(table_partition).parse(input)? };
    let (input, extended) = input.flag("EXTENDED");
    Ok((input, Show::Locks { database, target, extended }))
}

pub(super) fn describe(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, describe) = if let Some(input) = modifier(input, "DATABASE").or_else(|| modifier(input, "SCHEMA")) {
        (extended, unreserved_name).map(|(extended, name)| Describe::Database { extended, name }).parse(input)?
    } else if let Some(input) = modifier(input, "FUNCTION") {
        (extended, function_name).map(|(extended, name)| Describe::Function { extended, name }).parse(input)?
    } else {
        describe_table(input)?
    };
    Ok((input, Statement::Describe(Box::new(describe))))
}

/// Past `word` if a name follows, so that it is not itself the name.
pub(super) fn modifier<'a>(input: Input<'a>, word: &'static str) -> Option<Input<'a>> {
    input.past(word).filter(|rest| !matches!(rest.kind(), Kind::End | Kind::Dot))
}

fn extended(input: Input<'_>) -> Parsed<'_, bool> {
    Ok(modifier(input, "EXTENDED").map_or((input, false), |input| (input, true)))
}

fn function_name(input: Input<'_>) -> Parsed<'_, String> {
    match input.kind() {
        Kind::Operator(_) | Kind::Bang | Kind::Tilde => Ok((input.next(), input.token().text.to_owned())),
        Kind::String => string(input),
        _ => dotted_name(input),
    }
}

fn dotted_name(input: Input<'_>) -> Parsed<'_, String> {
    path.map(|parts| parts.into_iter().map(|part| part.value).collect::<Vec<_>>().join(".")).parse(input)
}

/// Names between dots.
fn path(input: Input<'_>) -> Parsed<'_, Vec<Ident>> {
    (name, repeat(preceded(".", cut(name)))).map(|(first, rest)| [first].into_iter().chain(rest).collect()).parse(input)
}

fn describe_table(input: Input<'_>) -> Parsed<'_, Describe> {
    let (input, detail) = [("EXTENDED", DescribeDetail::Extended), ("FORMATTED", DescribeDetail::Formatted)]
        .into_iter()
        .find_map(|(word, detail)| Some((modifier(input, word)?, detail)))
        .unwrap_or((input, DescribeDetail::Columns));
    let (input, TablePartition { table, partition }) = table_partition(modifier(input, "TABLE").unwrap_or(input))?;
    let (input, column) = match input.past(".") {
        Some(input) => path(input)?,
        None => opt(path).map(Option::unwrap_or_default).parse(input)?,
    };
    // Hive 1 puts the partition after the column.
    let (input, partition) = if partition.is_none() { optional_partition(input)? } else { (input, partition) };
    Ok((input, Describe::Table { detail, target: TablePartition { table, partition }, column }))
}
