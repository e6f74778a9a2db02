//! Statements that read, change or move rows.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::sequence::{preceded, separated_pair};

use super::combinator::{clause, flag, list, list_clause, optional_tuple_of, repeat, tuple_of};
use super::expr::expression;
use super::input::{Input, Parsed};
use super::literal::string;
use super::name::{alias, name, object_name};
use super::partition::{optional_partition, table_partition};
use super::query::{finish_query, opens_query, query, rest_of_query, set_operand, value, with_clause};
use super::relation::{from_clause, relation};
use super::select::select_after_from;
use super::table::{row_format, stored_as};
use crate::ast::{
    Analyze, AnalyzeMode, Assignment, Delete, Destination, DirectoryDestination, Export, Import, Insert, InsertBranch,
    Load, Merge, MergeAction, MergeClause, Statement, TableDestination, Truncate, Update,
};
use crate::keyword::Keyword;

/// Both kinds may start with `WITH` and with `FROM`.
pub(super) fn query_or_insert(start: Input<'_>) -> Parsed<'_, Statement> {
    let (after_with, with) = with_clause(start)?;
    let (input, from) = clause("FROM", from_clause).parse(after_with)?;
    if input.flag("INSERT").1 {
        let (input, branches) = match from {
            Some(_) => repeat(|input| insert_branch(input, true)).parse(input)?,
            None => insert_branch(input, false).map(|(input, branch)| (input, vec![branch]))?,
        };
        return Ok((input, Statement::Insert(Box::new(Insert { with, from: from.map(|from| *from), branches }))));
    }
    let (input, first) = if from.is_some() { select_after_from(after_with, input, from)? } else { set_operand(input)? };
    rest_of_query(start, input, with, first).map(|(input, query)| (input, Statement::Query(query)))
}

fn insert_branch(start: Input<'_>, shares_from: bool) -> Parsed<'_, InsertBranch> {
    let (rows, destination) = preceded("INSERT", cut(destination)).parse(start)?;
    let (input, query) = if shares_from {
        rows.nested(|input| {
            let (input, body) = select_after_from(rows, input, None)?;
            finish_query(rows, input, Vec::new(), body)
        })?
    } else {
        query(rows)?
    };
    Ok((input, InsertBranch { destination, query: *query, span: input.span_since(start) }))
}

fn destination(input: Input<'_>) -> Parsed<'_, Destination> {
    let (input, overwrite) = alt(("INTO".map(|()| false), "OVERWRITE".map(|()| true))).parse(input)?;
    if overwrite && (input.flag("LOCAL").1 || input.flag("DIRECTORY").1) {
        let (input, (local, (), path, row_format, stored_as)) =
            (flag("LOCAL"), "DIRECTORY", string, clause("ROW FORMAT", row_format), clause("STORED AS", stored_as))
                .parse(input)?;
        return Ok((input, Destination::Directory(DirectoryDestination { local, path, row_format, stored_as })));
    }
    let (input, (_, table, partition, if_not_exists)) =
        (flag("TABLE"), object_name, optional_partition, flag("IF NOT EXISTS")).parse(input)?;
    let (input, columns) =
        if opens_query(input) { (input, Vec::new()) } else { optional_tuple_of(name).parse(input)? };
    Ok((input, Destination::Table(TableDestination { overwrite, table, partition, if_not_exists, columns })))
}

pub(super) fn update(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (table, assignments, filter)) = (object_name, assignments, clause("WHERE", expression)).parse(input)?;
    Ok((input, Statement::Update(Box::new(Update { table, assignments, filter }))))
}

fn assignments(input: Input<'_>) -> Parsed<'_, Vec<Assignment>> {
    preceded("SET", list(separated_pair(name, "=", value).map(|(column, value)| Assignment { column, value })))
        .parse(input)
}

pub(super) fn delete(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (table, filter)) = (object_name, clause("WHERE", expression)).parse(input)?;
    Ok((input, Statement::Delete(Box::new(Delete { table, filter }))))
}

pub(super) fn merge(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (target, alias, (), source, (), on)) =
        (object_name, alias, "USING", relation, "ON", expression).parse(input)?;
    if input.keyword() != Keyword::When {
        return input.miss("WHEN");
    }
    let (input, clauses) = repeat(merge_clause).parse(input)?;
    Ok((input, Statement::Merge(Box::new(Merge { target, alias, source: *source, on, clauses }))))
}

fn merge_clause(start: Input<'_>) -> Parsed<'_, MergeClause> {
    let (input, (unmatched, (), condition, ())) =
        preceded("WHEN", cut((flag("NOT"), "MATCHED", clause("AND", expression), "THEN"))).parse(start)?;
    let (input, action) = if unmatched {
        cut(("INSERT", optional_tuple_of(name), "VALUES", tuple_of(value)))
            .map(|((), columns, (), values)| MergeAction::Insert { columns, values })
            .parse(input)?
    } else {
        let update = preceded("UPDATE", assignments).map(MergeAction::Update);
        cut(alt((update, "DELETE".map(|()| MergeAction::Delete)))).parse(input)?
    };
    Ok((input, MergeClause { condition, action, span: input.span_since(start) }))
}

pub(super) fn load(input: Input<'_>) -> Parsed<'_, Statement> {
    let classes = clause("INPUTFORMAT", separated_pair(string, "SERDE", string));
    let (input, (local, (), path, overwrite, (), target, input_format)) =
        (flag("LOCAL"), "INPATH", string, flag("OVERWRITE"), "INTO TABLE", table_partition, classes).parse(input)?;
    Ok((input, Statement::Load(Box::new(Load { local, path, overwrite, target, input_format }))))
}

pub(super) fn export(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (source, path)) = separated_pair(table_partition, "TO", string).parse(input)?;
    Ok((input, Statement::Export(Box::new(Export { source, path }))))
}

pub(super) fn import(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, external) = input.flag("EXTERNAL");
    let (input, target) = if external {
        preceded("TABLE", table_partition).map(Some).parse(input)
    } else {
        clause("TABLE", table_partition).parse(input)
    }?;
    let (input, (path, location)) = (preceded("FROM", string), clause("LOCATION", string)).parse(input)?;
    Ok((input, Statement::Import(Box::new(Import { external, target, path, location }))))
}

pub(super) fn truncate(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (_, target, columns, force)) =
        (flag("TABLE"), table_partition, list_clause("COLUMNS", tuple_of(name)), flag("FORCE")).parse(input)?;
    Ok((input, Statement::Truncate(Box::new(Truncate { target, columns, force }))))
}

pub(super) fn analyze(input: Input<'_>) -> Parsed<'_, Statement> {
    let columns = opt(list(name)).map(|names| AnalyzeMode::Columns(names.unwrap_or_default()));
    let mode = alt((
        "COMPUTE STATISTICS NOSCAN".map(|()| AnalyzeMode::NoScan),
        preceded("COMPUTE STATISTICS FOR COLUMNS", columns),
        "COMPUTE STATISTICS".map(|()| AnalyzeMode::Statistics),
        "CACHE METADATA".map(|()| AnalyzeMode::CacheMetadata),
    ));
    let (input, (target, mode)) = (table_partition, mode).parse(input)?;
    Ok((input, Statement::Analyze(Box::new(Analyze { target, mode }))))
}
