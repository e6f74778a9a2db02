//! Creating and dropping databases, views, macros and functions; dropping and repairing tables.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::column::column;
use super::combinator::{clause, flag, list, list_clause, one_of, optional_tuple_of, tuple_of};
use super::expr::expression;
use super::input::{Input, Parsed};
use super::literal::{properties, string};
use super::name::{name, object_name, unreserved_name};
use super::partition::partition_filter;
use super::query::query;
use crate::ast::{
    CreateDatabase, CreateFunction, CreateMacro, CreateView, DropDatabase, DropObject, DropTable, Msck, MsckMode,
    ResourceKind, Statement, ViewColumn,
};

pub(super) fn create_database(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (if_not_exists, name, comment, location, managed_location, properties)) = (
        flag("IF NOT EXISTS"),
        unreserved_name,
        clause("COMMENT", string),
        clause("LOCATION", string),
        clause("MANAGEDLOCATION", string),
        list_clause("WITH DBPROPERTIES", properties),
    )
        .parse(input)?;
    let database = CreateDatabase { if_not_exists, name, comment, location, managed_location, properties };
    Ok((input, Statement::CreateDatabase(Box::new(database))))
}

pub(super) fn drop_database(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (if_exists, name, cascade)) = (flag("IF EXISTS"), unreserved_name, cascade).parse(input)?;
    Ok((input, Statement::DropDatabase(DropDatabase { if_exists, name, cascade })))
}

/// `[RESTRICT | CASCADE]`, and whether it is the second.
pub(super) fn cascade(input: Input<'_>) -> Parsed<'_, bool> {
    opt(one_of(&[("RESTRICT", false), ("CASCADE", true)])).map(|cascade| cascade == Some(true)).parse(input)
}

pub(super) fn drop_table(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, (if_exists, name, purge)) = (flag("IF EXISTS"), object_name, flag("PURGE")).parse(input)?;
    Ok((input, Statement::DropTable(DropTable { if_exists, name, purge })))
}

pub(super) fn drop_object(
    input: Input<'_>,
    temporary: bool,
    kind: fn(DropObject) -> Statement,
) -> Parsed<'_, Statement> {
    let (input, (if_exists, name)) = (flag("IF EXISTS"), object_name).parse(input)?;
    Ok((input, kind(DropObject { temporary, if_exists, name })))
}

pub(super) fn create_view(input: Input<'_>, or_replace: bool) -> Parsed<'_, Statement> {
    let column = (name, clause("COMMENT", string)).map(|(name, comment)| ViewColumn { name, comment });
    let (input, (if_not_exists, name, columns, comment, partitioned_on, properties, query)) = (
        flag("IF NOT EXISTS"),
        object_name,
        optional_tuple_of(column),
        clause("COMMENT", string),
        list_clause("PARTITIONED ON", tuple_of(name)),
        list_clause("TBLPROPERTIES", properties),
        preceded("AS", query),
    )
        .parse(input)?;
    let view = CreateView { or_replace, if_not_exists, name, columns, comment, partitioned_on, properties, query };
    Ok((input, Statement::CreateView(Box::new(view))))
}

pub(super) fn create_macro(input: Input<'_>) -> Parsed<'_, Statement> {
    let parameters = alt(("( )".map(|()| Vec::new()), tuple_of(column)));
    let (input, (name, parameters, body)) = (name, parameters, expression).parse(input)?;
    Ok((input, Statement::CreateMacro(Box::new(CreateMacro { name, parameters, body }))))
}

pub(super) fn create_function(input: Input<'_>, temporary: bool) -> Parsed<'_, Statement> {
    let kind = one_of(&[("JAR", ResourceKind::Jar), ("FILE", ResourceKind::File), ("ARCHIVE", ResourceKind::Archive)]);
    let (input, (name, (), class, resources)) =
        (object_name, "AS", string, list_clause("USING", list((kind, string)))).parse(input)?;
    Ok((input, Statement::CreateFunction(Box::new(CreateFunction { temporary, name, class, resources }))))
}

pub(super) fn msck(input: Input<'_>) -> Parsed<'_, Statement> {
    const MODES: [(&str, MsckMode); 4] = [
        ("ADD PARTITIONS", MsckMode::Add),
        ("DROP PARTITIONS", MsckMode::Drop),
        ("SYNC PARTITIONS", MsckMode::Sync),
        ("PARTITION", MsckMode::Add),
    ];
    let (input, (repair, (), table, selection)) =
        (flag("REPAIR"), "TABLE", object_name, opt((one_of(&MODES), opt(partition_filter)))).parse(input)?;
    let (mode, filter) = selection.unwrap_or((MsckMode::Add, None));
    Ok((input, Statement::Msck(Box::new(Msck { repair, table, mode, filter }))))
}
