//! `UPDATE`, `DELETE` and `MERGE`.
//!
//! The statement locks its table and then runs one query, which gives the keys of the rows that go and the values of
//! those that come. A transactional table records the keys as delete events. In a plain one, each file that loses a
//! row is replaced, and its other rows are written again.

mod remote;
mod rewrite;
mod rows;

use std::sync::Arc;

use skep_catalog::Table;
use skep_plan::{Binder, BoundQuery, Change, ChangeTarget};
use skep_table::acid::Transactional;
use skep_table::{Destination, Write, WriteMode};

pub(crate) use self::remote::Feed;
pub(crate) use self::rewrite::replaced_fields;
pub(crate) use self::rows::Affected;
use self::rows::{CARDINALITY_CHECK, Changes};
use crate::cluster::{Shipment, Source, shippable_table};
use crate::error::At;
use crate::partition::placer;
use crate::query::{Consumer, plan_one};
use crate::scan::HiveTable;
use crate::scope::Scope;
use crate::write::{self, Sink, check_writable, require_managed, targets};
use crate::{Error, Result};

pub(crate) async fn change(scope: &Arc<Scope>, change: Change<'_>) -> Result<()> {
    let table = changeable(scope, change)?;
    let mode = if Transactional::of(&table).is_some() { WriteMode::Append } else { WriteMode::Rewrite };
    let source = placer(scope, &table, &[]).await?;
    if deletes_all(change) && source.is_none() {
        scope.report(scope.warehouse.truncate(&table.name, None).await?);
        return Ok(());
    }
    let destination = Destination::Table { name: table.name.clone(), mode, static_values: Vec::new(), source };
    // The locks come before the snapshot, so the statement sees every change that came before it.
    let operation = format!("{} {}", change.verb(), table.name);
    let write = scope.warehouse.begin_change(&operation, destination).await?;
    let filled = fill(scope, &write, change, &table).await;
    write::commit(scope, write, filled.map(|sink| vec![sink])).await
}

async fn fill(scope: &Arc<Scope>, write: &Write, change: Change<'_>, expected: &Table) -> Result<Arc<Sink>> {
    let table = changeable(scope, change)?;
    if (table.id, Transactional::of(&table)) != (expected.id, Transactional::of(expected)) {
        return Err(Error::invalid(format!("{} was replaced while this statement waited for it", table.name)));
    }
    let source = HiveTable::with_origins(scope, table);
    let write_id = write::write_id(write, 0);
    let context = scope.context.clone().with_write_id(write_id);
    let bound = |binder: Binder| bind(Binder { context: &context, ..binder }, change, &source);
    let query = plan_one(scope, Consumer::Writers, bound, || describe(change, &source.table, write_id)).await?;
    let counts_matches = matches!(change, Change::Merge(_)) && scope.settings.flag(CARDINALITY_CHECK);
    let shipment = Shipment::behind(&*query.plan).filter(|_| !merges_sorted_rows(&source.table));
    let (sink, changes) = (Sink::for_changes(scope, write, &source)?, Changes::new(scope, counts_matches, source)?);
    match shipment {
        Some(shipment) => remote::fill(&changes, write, &sink, &shipment).await.map(|()| Arc::new(sink)),
        None => sink.fill(changes.rows_to_write(write.clone(), query.plan), query.task).await,
    }
}

/// Whether new rows and those that stay must be sorted into one file, which the two jobs of a cluster would part.
fn merges_sorted_rows(table: &Table) -> bool {
    Transactional::of(table).is_none()
        && table.storage.buckets.as_ref().is_some_and(|buckets| !buckets.sorted_by.is_empty())
}

fn describe(change: Change<'_>, table: &Table, write_id: i64) -> Source {
    let text = match change {
        Change::Update(update) => update.to_string(),
        Change::Delete(delete) => delete.to_string(),
        Change::Merge(merge) => merge.to_string(),
    };
    Source::Change { text, table: shippable_table(table).into(), write_id }
}

/// What [`bind_alone`] binds.
pub(crate) fn describe_alone(scope: &Scope, change: Change<'_>) -> Result<Source> {
    Ok(describe(change, &changeable(scope, change)?, 0))
}

/// The query of a statement, for `EXPLAIN`.
pub(crate) fn bind_alone(scope: &Scope, binder: Binder, change: Change<'_>) -> Result<BoundQuery> {
    bind(binder, change, &HiveTable::with_origins(scope, changeable(scope, change)?))
}

pub(crate) fn bind(binder: Binder, change: Change<'_>, source: &HiveTable) -> Result<BoundQuery> {
    Ok(binder.change(change, ChangeTarget { table: &source.for_binder(), columns: &targets(&source.table, 0)? })?)
}

/// As in Hive, such a statement truncates its table.
fn deletes_all(change: Change<'_>) -> bool {
    matches!(change, Change::Delete(delete) if delete.filter.is_none())
}

fn changeable(scope: &Scope, change: Change<'_>) -> Result<Table> {
    let (table, span) = (scope.stored_table(change.table())?, change.table().span());
    require_managed(&table, change.verb()).and_then(|()| check_writable(&table, &table.storage)).at(span)?;
    let name = &table.name;
    let reason = if Transactional::of(&table) == Some(Transactional::InsertOnly) && !deletes_all(change) {
        format!(
            "it is insert-only; if it is ORC, \
             ALTER TABLE {name} SET TBLPROPERTIES ('transactional_properties'='default') allows it"
        )
    } else if table.has_flag("immutable") {
        "it is immutable".into()
    } else {
        return Ok(table);
    };
    Err(Error::invalid(format!("{} cannot change {name}: {reason}", change.verb())).at(span))
}
