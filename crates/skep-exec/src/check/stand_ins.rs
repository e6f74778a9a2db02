//! The databases and tables that a script uses but does not define.

use std::collections::BTreeSet;

use skep_catalog::{Database, Table, TableKind, ViewText};
use skep_hql::ast::{ExprKind, Ident, Node, Statement};
use skep_table::{Disposal, Warehouse};
use skep_types::{Column, HiveType, TableName};

use super::tables::{full_names, read_by};
use crate::scope::Scope;
use crate::statement::text_storage;
use crate::{Error, ErrorKind};

/// The tables that were made up so that one statement gets past its look-ups.
#[derive(Default)]
pub(super) struct StandIns(pub(super) Vec<TableName>);

impl StandIns {
    /// Makes up what an error says is missing, and tells whether the statement is worth another try.
    pub(super) async fn supply(&mut self, scope: &Scope, statement: &Statement, error: &Error) -> bool {
        use skep_catalog::Error::{NoSuchDatabase, NoSuchTable};
        use skep_table::Error::Catalog;
        match error.innermost().kind() {
            ErrorKind::Table(Catalog(NoSuchDatabase(name))) => {
                scope.warehouse.create_database(Database::new(name.clone())).await.is_ok()
            }
            ErrorKind::UnknownTable { name, .. } | ErrorKind::Table(Catalog(NoSuchTable(name))) => {
                let model = stand_in(name, statement);
                let is_supplied = self.create(scope, model.clone()).await;
                // The others come at once, or a statement would be bound once for each of its tables.
                for name in full_names(scope, read_by(statement)) {
                    if scope.warehouse.find_table(&name).is_ok_and(|table| table.is_none()) {
                        self.create(scope, Table::new(name, TableKind::Managed, (*model.storage).clone())).await;
                    }
                }
                is_supplied
            }
            _ => false,
        }
    }

    async fn create(&mut self, scope: &Scope, table: Table) -> bool {
        self.0.push(table.name.clone());
        if scope.warehouse.database(table.name.database()).is_err() {
            scope.warehouse.create_database(Database::new(table.name.database().clone())).await.ok();
        }
        scope.warehouse.create_table(table).await.is_ok()
    }
}

/// It has a column for each name in the statement, so that binding comes as far as it can.
fn stand_in(name: &TableName, statement: &Statement) -> Table {
    let named = statement.nodes().into_iter().filter_map(|node| match node {
        Node::Expr(expr) if let ExprKind::Column(name) | ExprKind::Field { name, .. } = &expr.kind => Some(name),
        _ => None,
    });
    let names: BTreeSet<_> = named.map(Ident::to_lowercase).chain(["_c0".into()]).collect();
    let storage = text_storage(names.iter().map(|name| Column::new(name, HiveType::String)).collect());
    let view = matches!(statement, Statement::AlterView(_))
        .then(|| ViewText { original: String::new(), expanded: String::new() });
    let kind = if view.is_some() { TableKind::View } else { TableKind::Managed };
    Table { view, ..Table::new(name.clone(), kind, storage) }
}

/// Makes a table unknown again, so that nothing is concluded from columns that it may not have.
pub(super) async fn forget(warehouse: &Warehouse, name: &TableName) {
    // A temporary table may hide another.
    while warehouse.drop_table(name, Disposal::Trash).await.is_ok() {}
}
