//! The tables that a statement names.

use std::collections::HashSet;

use skep_hql::ast::{AlterAction, Node, ObjectName, Recovery, RelationSource, Statement};
use skep_types::TableName;

use crate::scope::Scope;
use crate::statement::inserted_into;

/// What its queries read, other than what a `WITH` defines.
pub(super) fn read_by(statement: &Statement) -> Vec<&ObjectName> {
    let mut ctes = if let Statement::Insert(insert) = statement { Vec::from_iter(&insert.with) } else { Vec::new() };
    let mut names = Vec::new();
    for node in statement.nodes() {
        match node {
            Node::Query(query) => ctes.extend(&query.with),
            Node::Relation(relation) if let RelationSource::Table(table) = &relation.source => names.push(&table.name),
            _ => {}
        }
    }
    let ctes: HashSet<_> = ctes.into_iter().map(|cte| cte.name.to_lowercase()).collect();
    names.retain(|name| name.database.is_some() || !ctes.contains(&name.name.to_lowercase()));
    names
}

/// The tables and views to which a statement gives a definition.
pub(super) fn defined_by(statement: &Statement) -> Vec<&ObjectName> {
    match statement {
        Statement::CreateTable(create) => vec![&create.name],
        Statement::CreateView(create) => vec![&create.name],
        Statement::AlterTable(alter) | Statement::AlterView(alter) => match &alter.action {
            AlterAction::Rename(to) => vec![&alter.name, to],
            AlterAction::DropPartitions { .. } | AlterAction::AddPartitions { .. } => Vec::new(),
            _ if alter.partition.is_some() => Vec::new(),
            _ => vec![&alter.name],
        },
        _ => Vec::new(),
    }
}

/// The tables whose definitions a statement may have changed.
pub(super) fn changed_by(scope: &Scope, statement: &Statement) -> Vec<TableName> {
    if !matches!(statement, Statement::Recovery(Recovery::RestoreCatalog { .. })) {
        return full_names(scope, defined_by(statement));
    }
    let databases = scope.warehouse.databases().into_iter().flatten();
    databases.flat_map(|database| scope.warehouse.table_names(&database.name)).flatten().map(|(name, _)| name).collect()
}

/// All that it reads, fills or defines.
pub(super) fn named_by(scope: &Scope, statement: &Statement) -> Vec<TableName> {
    full_names(scope, [read_by(statement), inserted_into(statement), defined_by(statement)].concat())
}

pub(super) fn full_names(scope: &Scope, names: Vec<&ObjectName>) -> Vec<TableName> {
    names.into_iter().filter_map(|name| scope.table_name(name).ok()).collect()
}
