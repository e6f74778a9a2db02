//! `ALTER TABLE`.

use std::collections::BTreeSet;
use std::sync::Arc;

use skep_catalog::{Partition, StorageDescriptor, Table};
use skep_hql::ast::{AlterAction, AlterTable, PartitionSpec};
use skep_types::Properties;

use super::definition::{self, check_columns, column, position, principal, properties, set_format};
use super::{analyze, columns, constraints, evolution, partitions, repair, transactional};
use crate::error::At;
use crate::partition::{Spec, require_registered};
use crate::scope::Scope;
use crate::write::{Checks, require_managed};
use crate::{Error, Result};

pub(super) async fn alter_table(scope: &Arc<Scope>, alter: &AlterTable) -> Result<()> {
    let table = scope.stored_table(&alter.name)?;
    match (&alter.action, &alter.partition) {
        (AlterAction::Unsupported(_), _) => Err(unsupported(&alter.action)),
        (AlterAction::Concatenate, spec) => super::concatenate::concatenate(scope, &table, spec.as_ref()).await,
        (AlterAction::Archive(specs) | AlterAction::Unarchive(specs), None) => {
            super::archive::run(scope, &table, &alter.action, specs).await
        }
        (AlterAction::Compact(clause), spec) => transactional::compact(scope, &table, spec.as_ref(), clause).await,
        (AlterAction::RenamePartition(to), Some(from)) => partitions::rename(scope, &table, from, to).await,
        (AlterAction::UpdateStatistics { column, properties }, spec) => {
            analyze::update(scope, &table, spec.as_ref(), column.as_ref(), properties).await
        }
        (action, Some(spec)) => alter_partitions(scope, &table, std::slice::from_ref(spec), action).await,
        (AlterAction::AddPartitions { if_not_exists, partitions }, None) => {
            partitions::add(scope, &table, partitions, *if_not_exists).await
        }
        (AlterAction::DropPartitions { if_exists, filters, purge }, None) => {
            partitions::drop(scope, &table, filters, *if_exists, *purge).await
        }
        (AlterAction::ExchangePartition { partition, source }, None) => {
            partitions::exchange(scope, &table, partition, source).await
        }
        (AlterAction::RecoverPartitions, None) => repair::recover(scope, &table).await,
        (AlterAction::Touch(specs), None) if !specs.is_empty() => {
            alter_partitions(scope, &table, specs, &alter.action).await
        }
        (action, None) => alter_definition(scope, &table, action).await,
    }
}

fn unsupported(action: &AlterAction) -> Error {
    Error::unsupported(format!("ALTER TABLE ... {}", action.name()))
}

/// The actions that change the descriptor of a table or a view.
pub(super) async fn alter_definition(scope: &Scope, table: &Table, action: &AlterAction) -> Result<()> {
    use AlterAction::{AddColumns, ChangeColumn, DropColumn, ReplaceColumns, UpdateColumns};
    let notices = if let AlterAction::Rename(to) = action {
        let name = scope.table_name(to)?;
        if name == table.name {
            return Ok(());
        }
        scope.warehouse.rename_table(&table.name, &name).await.at(to.span())?
    } else {
        let cascade = matches!(
            action,
            AddColumns { cascade: true, .. }
                | ReplaceColumns { cascade: true, .. }
                | ChangeColumn { cascade: true, .. }
                | DropColumn { cascade: true, .. }
                | UpdateColumns { cascade: true }
        );
        scope.warehouse.alter_table(&table.name, cascade, |table| edit_table(scope, table, action)).await?
    };
    scope.report(notices);
    Ok(())
}

fn edit_table(scope: &Scope, table: &mut Table, action: &AlterAction) -> Result<()> {
    match action {
        AlterAction::SetProperties(given) => table.properties.extend(properties(given)),
        AlterAction::UnsetProperties { if_exists, keys } => {
            keys.iter().try_for_each(|key| unset(table, key, *if_exists))?
        }
        AlterAction::SetLocation(text) => table.location = scope.location(text)?.to_string(),
        AlterAction::SetOwner(owner) => table.owner = principal(owner),
        AlterAction::AddConstraint(constraint) => constraints::add(scope, table, constraint, &constraint.columns)?,
        AlterAction::DropConstraint(name) => constraints::drop(table, name)?,
        AlterAction::Touch(_) => {}
        AlterAction::ChangeColumn { old, .. }
            if table.partition_keys.iter().any(|key| key.name == old.to_lowercase()) =>
        {
            return Err(
                Error::invalid(format!("{} is a partition key, which CHANGE cannot alter", old.value)).at(old.span)
            );
        }
        AlterAction::ChangePartitionColumn(key) => {
            let at = Spec::position(table, &key.name)?;
            table.partition_keys[at] = column(key);
            check_columns(&table.storage.columns, &table.partition_keys)?;
        }
        action => {
            table.storage = edited(scope, table, &table.storage, action)?;
            follow_columns(scope, table, action)?;
        }
    }
    let takes_over = table
        .properties
        .iter()
        .any(|(key, value)| key.eq_ignore_ascii_case("external") && value.eq_ignore_ascii_case("false"));
    if table.has_flag("transactional") && !takes_over {
        require_managed(table, "'transactional'='true'")?;
    }
    if evolution::has_own_schema(table, &table.storage) {
        follow_schema(scope, Arc::make_mut(&mut table.storage), &table.properties)?;
    }
    if table.view.is_some() { Ok(()) } else { scope.validate(table) }
}

fn unset(table: &mut Table, key: &str, if_exists: bool) -> Result<()> {
    if key.eq_ignore_ascii_case("external") && table.kind == skep_catalog::TableKind::External {
        table.properties.insert(key.into(), "FALSE".into());
    } else if table.properties.remove(key).is_none() && !if_exists {
        return Err(Error::invalid(format!("{} has no property '{key}'", table.name)));
    }
    Ok(())
}

/// Keeps the constraints in step with a change of columns.
fn follow_columns(scope: &Scope, table: &mut Table, action: &AlterAction) -> Result<()> {
    let declared = match action {
        AlterAction::AddColumns { columns, .. } | AlterAction::ReplaceColumns { columns, .. } => &columns[..],
        AlterAction::ChangeColumn { old, column, .. } => {
            let names = table.constraints.iter_mut().flat_map(|constraint| &mut constraint.columns);
            names.filter(|name| **name == old.to_lowercase()).for_each(|name| *name = column.name.to_lowercase());
            std::slice::from_ref(&**column)
        }
        _ => &[],
    };
    let exists =
        |name: &String| table.storage.columns.iter().chain(&table.partition_keys).any(|column| column.name == *name);
    table.constraints.retain(|constraint| constraint.columns.iter().all(exists));
    constraints::add_inline(scope, table, declared)?;
    let broken = |error: Error| Error::invalid(format!("a CHECK constraint would break, so drop it first: {error}"));
    Checks::new(scope, table, &table.storage.columns).map(drop).map_err(broken)
}

async fn alter_partitions(scope: &Scope, table: &Table, specs: &[PartitionSpec], action: &AlterAction) -> Result<()> {
    require_registered(scope, table, "altering a partition")?;
    let mut named = BTreeSet::new();
    for spec in specs {
        let spec = Spec::bind(scope, table, spec)?;
        let partitions = match action {
            AlterAction::SetLocation(_) => vec![spec.existing(scope).await?],
            _ => spec.named(scope).await?,
        };
        named.extend(partitions.into_iter().map(|partition| partition.values));
    }
    let edit = |partition: &mut Partition| {
        match action {
            AlterAction::SetLocation(text) => partition.location = partitions::location(table, text)?.to_string(),
            AlterAction::Touch(_) => {}
            action => partition.storage = edited(scope, table, &partition.storage, action)?,
        }
        partition.properties.insert("transient_lastDdlTime".into(), skep_catalog::now().to_string());
        Ok::<_, Error>(())
    };
    scope.report(scope.warehouse.alter_partitions(&table.name, &Vec::from_iter(named), edit).await?);
    Ok(())
}

/// The descriptor of the table or of one of its partitions after an action.
fn edited(
    scope: &Scope,
    table: &Table,
    old: &StorageDescriptor,
    action: &AlterAction,
) -> Result<Arc<StorageDescriptor>> {
    let mut new = old.clone();
    if !(matches!(action, AlterAction::UpdateColumns { .. }) && follow_schema(scope, &mut new, &table.properties)?) {
        edit_storage(scope, &mut new, action)?;
    }
    evolution::check(scope, table, [old, &new], action)?;
    Ok(Arc::new(new))
}

/// Takes the columns that the format gives, and says whether it gives any.
fn follow_schema(scope: &Scope, storage: &mut StorageDescriptor, properties: &Properties) -> Result<bool> {
    Ok(scope.format_columns(storage, properties)?.map(|columns| storage.columns = columns).is_some())
}

/// The actions that a table and a partition take alike.
fn edit_storage(scope: &Scope, storage: &mut StorageDescriptor, action: &AlterAction) -> Result<()> {
    let old_columns = storage.columns.clone();
    match action {
        AlterAction::SetSerde { class, properties: given } => {
            storage.serde_class.clone_from(class);
            storage.serde_properties.extend(properties(given));
        }
        AlterAction::SetSerdeProperties(given) => storage.serde_properties.extend(properties(given)),
        AlterAction::UnsetSerdeProperties(keys) => storage.serde_properties.retain(|key, _| !keys.contains(key)),
        AlterAction::SetFileFormat(stored_as) => set_format(&scope.settings, storage, Some(stored_as), None)?,
        AlterAction::AddColumns { columns, .. } => storage.columns.extend(columns.iter().map(column)),
        AlterAction::ReplaceColumns { columns, .. } => storage.columns = columns.iter().map(column).collect(),
        AlterAction::ChangeColumn { old, column, position, .. } => {
            columns::change(storage, old, column, position.as_ref())?
        }
        AlterAction::DropColumn { if_exists, name, .. } => match position(&storage.columns, name) {
            Ok(at) => drop(storage.columns.remove(at)),
            Err(_) if *if_exists => {}
            Err(missing) => return Err(missing),
        },
        AlterAction::ClusteredBy(clause) => storage.buckets = Some(definition::buckets(&storage.columns, clause)?),
        AlterAction::IntoBuckets(count) => {
            let buckets = storage.buckets.as_mut().ok_or_else(|| Error::invalid("the table is not bucketed"))?;
            buckets.count = definition::bucket_count(*count)?;
        }
        AlterAction::NotClustered => storage.buckets = None,
        AlterAction::NotSorted => storage.buckets.iter_mut().for_each(|buckets| buckets.sorted_by.clear()),
        AlterAction::SkewedBy(clause) => storage.skew = Some(definition::skew(scope, &storage.columns, clause)?),
        AlterAction::SetSkewedLocations(given) => {
            storage.skew.iter_mut().try_for_each(|skew| definition::place_skewed(scope, skew, given))?
        }
        AlterAction::NotSkewed => storage.skew = None,
        AlterAction::NotStoredAsDirectories => {
            storage.skew.iter_mut().for_each(|skew| skew.stored_as_directories = false)
        }
        AlterAction::UpdateColumns { .. } => {
            return Err(Error::invalid(format!("{} takes its columns from the catalog", storage.serde_class)));
        }
        other => return Err(unsupported(other)),
    }
    check_columns(&storage.columns, &[])?;
    columns::check_named(storage)?;
    if scope.settings.flag("hive.metastore.disallow.incompatible.col.type.changes") {
        columns::check_compatible(&old_columns, &storage.columns)?;
    }
    Ok(())
}
