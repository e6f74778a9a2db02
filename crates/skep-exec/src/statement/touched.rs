//! What a statement would change, for `EXPLAIN AUTHORIZATION` and `EXPLAIN LOCKS`.

use skep_hql::ast::{Destination, InsertBranch, ObjectName, Statement};
use skep_types::{TableName, partition_name};

use crate::Result;
use crate::partition::Spec;
use crate::scope::Scope;

/// A place that a statement changes.
pub(super) struct Touched {
    place: Place,
    /// Whether other statements may add rows to it at the same time.
    is_shared: bool,
}

enum Place {
    /// A table or view, or the partition of this name.
    Table(TableName, Option<String>),
    Directory(String),
}

impl Touched {
    pub(super) fn by(scope: &Scope, statement: &Statement) -> Result<Vec<Self>> {
        if let Statement::Insert(insert) = statement {
            return insert.branches.iter().map(|branch| Self::by_branch(scope, branch)).collect();
        }
        let whole = |name| Ok(Self { place: Place::Table(scope.table_name(name)?, None), is_shared: false });
        changed_table(statement).into_iter().map(whole).collect()
    }

    fn by_branch(scope: &Scope, branch: &InsertBranch) -> Result<Self> {
        let into = match &branch.destination {
            Destination::Table(into) => into,
            Destination::Directory(directory) => {
                let location = scope.location_or_local(&directory.path, directory.local)?;
                return Ok(Self { place: Place::Directory(location.into()), is_shared: false });
            }
        };
        let table = scope.stored_table(&into.table)?;
        let values =
            into.partition.as_ref().map(|spec| Spec::bind(scope, &table, spec)?.static_values()).transpose()?;
        let partition = values.filter(|values| !values.is_empty()).map(|values| {
            partition_name(table.partition_keys.iter().zip(&values).map(|(key, value)| (&*key.name, &**value)))
        });
        let is_shared = !into.overwrite && table.storage.buckets.is_none() && !table.has_flag("transactional");
        Ok(Self { place: Place::Table(table.name, partition), is_shared })
    }

    /// Its database, table and partition between separators, or its URL.
    pub(super) fn name(&self, separator: &str) -> String {
        match &self.place {
            Place::Table(name, partition) => {
                let parts = [name.database().as_str(), name.table()].into_iter().chain(partition.as_deref());
                parts.collect::<Vec<_>>().join(separator)
            }
            Place::Directory(url) => url.clone(),
        }
    }

    pub(super) fn lock(&self) -> String {
        format!("{} -> {}", self.name("."), if self.is_shared { "SHARED_WRITE" } else { "EXCLUSIVE" })
    }
}

fn changed_table(statement: &Statement) -> Option<&ObjectName> {
    match statement {
        Statement::CreateTable(create) => Some(&create.name),
        Statement::CreateView(create) => Some(&create.name),
        Statement::DropTable(drop) => Some(&drop.name),
        Statement::DropView(drop) => Some(&drop.name),
        Statement::UndropTable(name) => Some(name),
        Statement::Import(import) => import.target.as_ref().map(|target| &target.table),
        Statement::Export(_) => None,
        other => subject(other),
    }
}

/// The tables of an `INSERT`'s branches. Any other statement has none.
pub(crate) fn inserted_into(statement: &Statement) -> Vec<&ObjectName> {
    let Statement::Insert(insert) = statement else { return Vec::new() };
    let tables = insert.branches.iter().filter_map(|branch| match &branch.destination {
        Destination::Table(into) => Some(&into.table),
        Destination::Directory(_) => None,
    });
    tables.collect()
}

/// The table that a statement without a query needs.
pub(crate) fn subject(statement: &Statement) -> Option<&ObjectName> {
    match statement {
        Statement::AlterTable(alter) | Statement::AlterView(alter) => Some(&alter.name),
        Statement::Analyze(analyze) => Some(&analyze.target.table),
        Statement::Export(export) => Some(&export.source.table),
        Statement::Load(load) => Some(&load.target.table),
        Statement::Msck(msck) => Some(&msck.table),
        Statement::Truncate(truncate) => Some(&truncate.target.table),
        other => skep_plan::Change::of(other).map(skep_plan::Change::table),
    }
}

/// Hive's name for what a statement does, such as `CREATETABLE`.
pub(super) fn operation(statement: &Statement) -> String {
    match statement {
        Statement::Query(_)
        | Statement::Insert(_)
        | Statement::Update(_)
        | Statement::Delete(_)
        | Statement::Merge(_) => "QUERY".into(),
        Statement::CreateTable(create) if create.query.is_some() => "CREATETABLE_AS_SELECT".into(),
        Statement::Load(_) => "LOAD".into(),
        Statement::Export(_) => "EXPORT".into(),
        Statement::Analyze(_) => "ANALYZE_TABLE".into(),
        other => other.name().replace("...", "_").replace(' ', ""),
    }
}
