//! Materialized views.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{preceded, separated_pair};

use super::combinator::{clause, flag, list_clause, one_of, tuple_of};
use super::expr::expression;
use super::input::{Input, Parsed};
use super::literal::{properties, string};
use super::name::{name, object_name};
use super::query::query;
use super::table::{row_format, stored_as, stored_by};
use crate::ast::{CreateMaterializedView, MaterializedViewAction, Statement};

pub(super) fn create(input: Input<'_>) -> Parsed<'_, Statement> {
    let organization = alt((
        preceded("CLUSTERED ON", tuple_of(name)).map(|columns| (columns.clone(), columns)),
        preceded("DISTRIBUTED ON", separated_pair(tuple_of(name), "SORTED ON", tuple_of(name))),
    ));
    let (rest, (if_not_exists, view, disable_rewrite, comment)) =
        (flag("IF NOT EXISTS"), object_name, flag("DISABLE REWRITE"), clause("COMMENT", string)).parse(input)?;
    let (rest, (partition_transforms, partitioned_on, (distributed_on, sorted_on))) = (
        list_clause("PARTITIONED ON SPEC", tuple_of(expression)),
        list_clause("PARTITIONED ON", tuple_of(name)),
        opt(organization).map(Option::unwrap_or_default),
    )
        .parse(rest)?;
    let (rest, (row_format, stored_by, stored_as, location, properties, query)) = (
        clause("ROW FORMAT", row_format),
        clause("STORED BY", stored_by),
        clause("STORED AS", stored_as),
        clause("LOCATION", string),
        list_clause("TBLPROPERTIES", properties),
        preceded("AS", query),
    )
        .parse(rest)?;
    let view = CreateMaterializedView {
        if_not_exists,
        name: view,
        disable_rewrite,
        comment,
        partitioned_on,
        partition_transforms,
        distributed_on,
        sorted_on,
        row_format,
        stored_by,
        stored_as,
        location,
        properties,
        query,
    };
    Ok((rest, Statement::CreateMaterializedView(Box::new(view))))
}

pub(super) fn alter(input: Input<'_>) -> Parsed<'_, Statement> {
    let action = one_of(&[
        ("REBUILD", MaterializedViewAction::Rebuild),
        ("ENABLE REWRITE", MaterializedViewAction::EnableRewrite),
        ("DISABLE REWRITE", MaterializedViewAction::DisableRewrite),
    ]);
    (object_name, action).map(|(name, action)| Statement::AlterMaterializedView(name, action)).parse(input)
}
