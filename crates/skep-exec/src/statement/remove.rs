//! `DROP TABLE`, `DROP VIEW` and `TRUNCATE`.

use skep_catalog::TableKind;
use skep_hql::ast::{DropObject, DropTable, ObjectName, Truncate};
use skep_table::Disposal;

use crate::error::At;
use crate::partition::{Spec, require_registered};
use crate::scope::Scope;
use crate::{Error, Notice, Result};

pub(crate) fn disposal(purge: bool) -> Disposal {
    if purge { Disposal::Purge } else { Disposal::Trash }
}

/// Whether dropping what is not there passes. By default Hive lets it, with or without `IF EXISTS`.
pub(crate) fn may_be_absent(scope: &Scope, if_exists: bool) -> bool {
    if_exists || scope.settings.flag("hive.exec.drop.ignorenonexistent")
}

pub(super) async fn drop_table(scope: &Scope, drop: &DropTable) -> Result<()> {
    drop_relation(scope, &drop.name, false, drop.if_exists, disposal(drop.purge)).await.at(drop.name.span())
}

pub(super) async fn drop_view(scope: &Scope, drop: &DropObject) -> Result<()> {
    drop_relation(scope, &drop.name, true, drop.if_exists, Disposal::Trash).await.at(drop.name.span())
}

async fn drop_relation(
    scope: &Scope,
    name: &ObjectName,
    as_view: bool,
    if_exists: bool,
    disposal: Disposal,
) -> Result<()> {
    let is_absent = scope.warehouse.find_table(&scope.table_name(name)?)?.is_none();
    if is_absent && may_be_absent(scope, if_exists) {
        if let Some(error) = (!if_exists).then(|| scope.table(name).err()).flatten() {
            scope.monitor.notify([Notice::Skipped(format!("nothing was dropped: {error}"))]);
        }
        return Ok(());
    }
    let table = scope.table(name)?;
    if (table.kind == TableKind::View) != as_view {
        let (kind, statement) = if as_view { ("table", "DROP TABLE") } else { ("view", "DROP VIEW") };
        return if if_exists {
            Ok(())
        } else {
            Err(Error::invalid(format!("{} is a {kind}; use {statement}", table.name)))
        };
    }
    match scope.warehouse.drop_table(&table.name, disposal).await {
        Err(error) if error.is_not_found() && may_be_absent(scope, if_exists) => {}
        done => scope.report(done?),
    }
    Ok(())
}

pub(super) async fn truncate(scope: &Scope, truncate: &Truncate) -> Result<()> {
    let table = scope.stored_table(&truncate.target.table)?;
    require_registered(scope, &table, "TRUNCATE TABLE")?;
    if !truncate.columns.is_empty() {
        return Err(Error::unsupported("TRUNCATE TABLE ... COLUMNS"));
    }
    let partitions = match truncate.target.partition.as_ref().map(|spec| Spec::bind(scope, &table, spec)).transpose()? {
        Some(spec) => Some(spec.named(scope).await?.into_iter().map(|partition| partition.values).collect::<Vec<_>>()),
        None => None,
    };
    scope.report(scope.warehouse.truncate(&table.name, partitions.as_deref()).await.at(truncate.target.table.span())?);
    Ok(())
}
