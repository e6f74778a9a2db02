//! The clauses and settings that make a table transactional, and `ALTER TABLE ... COMPACT`.

use std::sync::Arc;

use skep_catalog::{Table, TableKind};
use skep_hql::ast::{Compact, CreateTable, PartitionSpec};
use skep_table::acid::Transactional::{self, Full, InsertOnly};

use crate::acid::{self, Compaction};
use crate::scope::Scope;
use crate::write::require_managed;
use crate::{Error, Result};

/// Makes a new table transactional where its keyword, its model or the settings ask for that, and its properties do not
/// say. It is a full one if it can be.
pub(super) fn settle_kind(
    scope: &Scope,
    create: &CreateTable,
    model: Option<Transactional>,
    table: &mut Table,
) -> Result<()> {
    let is_free = table.kind == TableKind::Managed && table.storage_handler.is_none();
    let is_asked = |kind, setting| {
        let by_default =
            model.map_or(!table.temporary && scope.settings.flag(setting), |model| model == kind || model == Full);
        create.transactional || (is_free && by_default)
    };
    let kinds = [(Full, "hive.create.as.acid"), (InsertOnly, "hive.create.as.insert.only")];
    let chosen =
        kinds.into_iter().find(|&(kind, setting)| is_asked(kind, setting) && kind.obstacle(&table.storage).is_none());
    if let Some((kind, _)) = chosen.filter(|_| !table.properties.contains_key("transactional")) {
        let given = table.properties.clone();
        kind.declare(table);
        table.properties.extend(given);
    }
    if table.has_flag("transactional") { require_managed(table, "'transactional'='true'") } else { Ok(()) }
}

pub(super) async fn compact(
    scope: &Arc<Scope>,
    table: &Table,
    spec: Option<&PartitionSpec>,
    clause: &Compact,
) -> Result<()> {
    let kind = match clause.kind.to_lowercase().as_str() {
        "minor" => Compaction::Minor,
        "major" => Compaction::Major,
        "rebalance" => return Err(Error::unsupported("COMPACT 'rebalance'")),
        other => return Err(Error::invalid(format!("a compaction is 'minor' or 'major', not '{other}'"))),
    };
    if clause.buckets.is_some() || !clause.order_by.is_empty() || clause.filter.is_some() {
        return Err(Error::unsupported("COMPACT with CLUSTERED INTO, ORDER BY or WHERE"));
    }
    require_managed(table, "ALTER TABLE ... COMPACT")?;
    let name = &table.name;
    if Transactional::of(table).is_none() {
        return Err(Error::invalid(format!(
            "COMPACT needs a transactional table, and {name} has no deltas; CONCATENATE merges its small files"
        )));
    }
    acid::compact(scope, table, &scope.named_partitions(table, spec).await?, kind, clause.wait).await
}
