//! What a statement would replace or remove, for `EXPLAIN`.

use skep_catalog::{Partition, Table, TableKind};
use skep_hql::ast::{AlterAction, Destination, DropDatabase, Insert, ObjectName, PartitionSpec, Statement};
use skep_types::DatabaseName;

use super::partitions;
use crate::Result;
use crate::partition::Spec;
use crate::scope::Scope;

/// A line for each table or directory that would lose files, and below it one for each partition.
pub(super) async fn describe(scope: &Scope, statement: &Statement) -> Result<Vec<String>> {
    match statement {
        Statement::Insert(insert) => inserting(scope, insert).await,
        Statement::Load(load) if load.overwrite => {
            overwriting(scope, &load.target.table, load.target.partition.as_ref(), false).await
        }
        Statement::Truncate(truncate) => {
            let table = scope.stored_table(&truncate.target.table)?;
            removing(scope, &table, &chosen(scope, &table, truncate.target.partition.as_ref()).await?).await
        }
        Statement::Delete(delete) if delete.filter.is_none() => {
            let table = scope.stored_table(&delete.table)?;
            removing(scope, &table, &scope.all_partitions(&table).await?).await
        }
        Statement::DropTable(drop) => match scope.warehouse.find_table(&scope.table_name(&drop.name)?)? {
            Some(table) => dropping(scope, &table).await,
            None => Ok(Vec::new()),
        },
        Statement::DropDatabase(drop) if drop.cascade => dropping_database(scope, drop).await,
        Statement::AlterTable(alter) if let AlterAction::DropPartitions { filters, .. } = &alter.action => {
            let table = scope.stored_table(&alter.name)?;
            removing(scope, &table, &partitions::matching(scope, &table, filters, true).await?).await
        }
        _ => Ok(Vec::new()),
    }
}

async fn inserting(scope: &Scope, insert: &Insert) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for branch in &insert.branches {
        match &branch.destination {
            Destination::Table(into) if into.overwrite => {
                lines.extend(overwriting(scope, &into.table, into.partition.as_ref(), into.if_not_exists).await?)
            }
            Destination::Table(_) => {}
            Destination::Directory(directory) => {
                let location = scope.location_or_local(&directory.path, directory.local)?;
                let adapter = scope.warehouse.storage().adapter(&location)?;
                let found = adapter.list_data_files(std::slice::from_ref(&location)).await?.concat();
                lines.push(format!("Replaces {} in {location}", files(found.len())));
            }
        }
    }
    Ok(lines)
}

async fn overwriting(
    scope: &Scope,
    name: &ObjectName,
    spec: Option<&PartitionSpec>,
    if_not_exists: bool,
) -> Result<Vec<String>> {
    let table = scope.stored_table(name)?;
    let given = spec.map(|spec| Spec::bind(scope, &table, spec)?.static_values()).transpose()?.unwrap_or_default();
    let partitions = if if_not_exists { Vec::new() } else { chosen(scope, &table, spec).await? };
    let (count, details) = count(scope, &table, &partitions).await?;
    let heading = if given.len() < table.partition_keys.len() && !partitions.is_empty() {
        format!("Replaces up to {count} of {}, in those of these partitions that get rows", table.name)
    } else {
        format!("Replaces {count} of {}", table.name)
    };
    Ok([vec![heading], details].concat())
}

async fn dropping_database(scope: &Scope, drop: &DropDatabase) -> Result<Vec<String>> {
    let names = match scope.warehouse.table_names(&DatabaseName::new(&drop.name.value)?) {
        Err(error) if drop.if_exists && error.is_not_found() => Vec::new(),
        names => names?,
    };
    let mut lines = Vec::new();
    for (name, _) in names {
        lines.extend(dropping(scope, &scope.warehouse.table(&name)?).await?);
    }
    Ok(lines)
}

async fn dropping(scope: &Scope, table: &Table) -> Result<Vec<String>> {
    if table.kind == TableKind::View {
        return Ok(Vec::new());
    }
    let partitions = if table.owns_data() { scope.all_partitions(table).await? } else { Vec::new() };
    removing(scope, table, &partitions).await
}

async fn removing(scope: &Scope, table: &Table, partitions: &[Partition]) -> Result<Vec<String>> {
    if !table.owns_data() {
        return Ok(vec![format!("Keeps the files of {}, which is external", table.name)]);
    }
    let (count, details) = count(scope, table, partitions).await?;
    Ok([vec![format!("Removes {count} of {}", table.name)], details].concat())
}

async fn chosen(scope: &Scope, table: &Table, spec: Option<&PartitionSpec>) -> Result<Vec<Partition>> {
    match spec {
        Some(spec) => Spec::bind(scope, table, spec)?.matching(scope).await,
        None => scope.all_partitions(table).await,
    }
}

/// The number of data files in words, and a line for each partition.
async fn count(scope: &Scope, table: &Table, partitions: &[Partition]) -> Result<(String, Vec<String>)> {
    let listings = scope.files_by_partition(table, partitions).await?;
    let details = partitions
        .iter()
        .zip(&listings)
        .map(|(partition, found)| format!("  {}: {}", table.partition_name(&partition.values), files(found.len())));
    Ok((files(listings.iter().map(Vec::len).sum()), details.collect()))
}

fn files(count: usize) -> String {
    format!("{count} file{}", if count == 1 { "" } else { "s" })
}
