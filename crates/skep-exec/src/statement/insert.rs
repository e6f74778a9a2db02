//! `INSERT` into tables and directories. Several branches are one snapshot and one commit.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skep_catalog::{Table, TableKind};
use skep_hql::ast::{self, Insert, InsertBranch, TableDestination};
use skep_plan::{Binder, BoundQuery, InsertSource, share_source, source_varies};
use skep_table::{Destination, Write, WriteMode};
use skep_types::{Column, DEFAULT_PARTITION, Properties};

use super::definition::{set_format, text_storage};
use crate::cluster::{Source, shippable_table};
use crate::error::At;
use crate::partition::{Spec, placer};
use crate::query::{Consumer, SMALL_INPUT_BYTES, list_files, plan_all};
use crate::scan::ListedTable;
use crate::scope::Scope;
use crate::write::{Sink, check_writable, commit, targets, write_id};
use crate::{Error, Result, memory};

pub(super) async fn insert(scope: &Arc<Scope>, insert: &Insert) -> Result<()> {
    let branches = Branches::new(scope, insert).await?;
    if branches.each.is_empty() {
        return Ok(());
    }
    // The locks come before the snapshot, or an overwrite could lose rows appended in between.
    let destinations = branches.each.iter().map(|branch| branch.destination.clone()).collect();
    let write = scope.warehouse.begin_write(destinations).await?;
    let filled = branches.fill(scope, &write).await;
    commit(scope, write, filled).await
}

pub(super) fn write_mode(overwrite: bool) -> WriteMode {
    if overwrite { WriteMode::Overwrite } else { WriteMode::Append }
}

/// Refuses Hive's name for the partition of NULLs, which a statement may find but not make.
pub(super) fn check_new_values(values: &[String]) -> Result<()> {
    if values.iter().any(|value| value == DEFAULT_PARTITION) {
        return Err(Error::invalid(format!("the partition value {DEFAULT_PARTITION} is reserved")));
    }
    Ok(())
}

/// The branches of an `INSERT` that have something to do.
pub(super) struct Branches<'a> {
    insert: &'a Insert,
    each: Vec<Branch<'a>>,
    /// Whether it saves work to run their `FROM` once.
    prefer_sharing: bool,
}

impl<'a> Branches<'a> {
    pub(super) async fn new(scope: &Arc<Scope>, insert: &'a Insert) -> Result<Self> {
        let mut each = Vec::new();
        for (position, clause) in insert.branches.iter().enumerate() {
            let (destination, target) = match &clause.destination {
                ast::Destination::Directory(directory) => {
                    (Destination::Directory(scope.location_or_local(&directory.path, directory.local)?), None)
                }
                ast::Destination::Table(into) => {
                    let Some(target) = TableTarget::new(scope, into).await.at(into.table.span())? else { continue };
                    let destination = Destination::Table {
                        name: target.table.name.clone(),
                        mode: write_mode(into.overwrite),
                        static_values: target.static_values.clone(),
                        source: placer(scope, &target.table, &target.static_values).await?,
                    };
                    (destination, Some(target))
                }
            };
            let is_dynamic =
                target.as_ref().is_some_and(|into| into.static_values.len() < into.table.partition_keys.len());
            if !is_dynamic && each.iter().any(|earlier: &Branch| clashes(&earlier.destination, &destination)) {
                return Err(
                    Error::invalid("another branch writes here too, and one of them overwrites").at(clause.span)
                );
            }
            each.push(Branch { position, clause, destination, target });
        }
        let mut branches = Self { insert, each, prefer_sharing: false };
        if branches.may_share() && scope.engine.cluster.is_none() {
            // What fails here is reported when the statement is planned.
            branches.prefer_sharing = branches.sharing_pays(scope).await.unwrap_or(false);
        }
        Ok(branches)
    }

    pub(super) fn bind(&self, binder: Binder) -> Result<Vec<BoundQuery>> {
        if self.may_share() {
            let shared = self.bind_as(binder, true)?;
            if self.prefer_sharing || source_varies(&shared[0])? {
                return Ok(shared);
            }
        }
        self.bind_as(binder, false)
    }

    fn bind_as(&self, binder: Binder, is_shared: bool) -> Result<Vec<BoundQuery>> {
        let bound = self
            .each
            .iter()
            .map(|branch| bind_branch(binder, self.insert, branch.clause, branch.target.as_ref(), is_shared));
        let mut bound = bound.collect::<Result<Vec<_>>>()?;
        if is_shared {
            share_source(&mut bound)?;
        }
        Ok(bound)
    }

    fn may_share(&self) -> bool {
        self.insert.from.is_some() && self.each.len() > 1
    }

    /// Shared rows wait in memory or on the local disk. So each branch reads for itself if the files are larger than
    /// memory, or if the branches prune to different ones.
    async fn sharing_pays(&self, scope: &Arc<Scope>) -> Result<bool> {
        let work = async |is_shared| {
            let listed = list_files(scope, |binder| self.bind_as(binder, is_shared)).await?.listed;
            Ok::<u64, Error>(listed.iter().map(ListedTable::work).sum())
        };
        let (apart, branches) = (work(false).await?, self.each.len() as u64);
        if apart < SMALL_INPUT_BYTES || apart / branches > memory::limit(&scope.engine.runtime) {
            return Ok(false);
        }
        let once = work(true).await? / branches;
        Ok(once + once / 2 < apart)
    }

    /// Describes the branch at a position, for a cluster.
    pub(super) fn source(&self, position: usize) -> Source {
        let Branch { position, target, .. } = &self.each[position];
        let target =
            target.as_ref().map(|target| TableTarget { table: shippable_table(&target.table), ..target.clone() });
        Source::Branch { text: self.insert.to_string(), position: *position, target: target.map(Box::new) }
    }

    /// Where each branch writes.
    pub(super) fn titles(&self) -> Vec<String> {
        self.each.iter().map(|branch| format!("INSERT {}", branch.clause.destination)).collect()
    }

    /// Plans all branches over the tables as they are under the locks, and runs them in turn.
    async fn fill(mut self, scope: &Arc<Scope>, write: &Write) -> Result<Vec<Arc<Sink>>> {
        for (at, branch) in self.each.iter_mut().enumerate() {
            if let (Some(target), Some(locked)) = (&mut branch.target, write.table(at)) {
                target.take_locked(scope, locked, write_id(write, at))?;
            }
        }
        let planned = plan_all(scope, Consumer::Writers, |binder| self.bind(binder), |at| Ok(self.source(at))).await?;
        // A destination that cannot be written fails before any query runs.
        let mut sinks = Vec::new();
        for (at, branch) in self.each.into_iter().enumerate() {
            sinks.push(branch.sink(scope, write, at, &planned[at].bound.columns)?);
        }
        let mut filled = Vec::new();
        for (sink, query) in sinks.into_iter().zip(planned) {
            filled.push(sink.run(write, query).await?);
        }
        Ok(filled)
    }
}

/// Whether two branches name the same place, and one would replace what the other writes.
fn clashes(first: &Destination, second: &Destination) -> bool {
    use Destination::{Directory, Table};
    match (first, second) {
        (Directory(first), Directory(second)) => first == second,
        (
            Table { name, mode, static_values, .. },
            Table { name: other, mode: other_mode, static_values: other_values, .. },
        ) => (name, static_values) == (other, other_values) && [*mode, *other_mode].contains(&WriteMode::Overwrite),
        _ => false,
    }
}

struct Branch<'a> {
    /// Among all the branches of the statement.
    position: usize,
    clause: &'a InsertBranch,
    destination: Destination,
    /// A directory has none.
    target: Option<TableTarget>,
}

pub(crate) fn bind_branch(
    binder: Binder,
    insert: &Insert,
    clause: &InsertBranch,
    target: Option<&TableTarget>,
    is_shared: bool,
) -> Result<BoundQuery> {
    let source = InsertSource { with: &insert.with, from: insert.from.as_ref(), body: &clause.query, is_shared };
    match (&clause.destination, target) {
        (ast::Destination::Table(into), Some(target)) => {
            let context = &binder.context.clone().with_write_id(target.write_id);
            let targets = targets(&target.table, target.static_values.len())?;
            Ok(Binder { context, ..binder }.insert(source, &targets, Some(&into.columns))?)
        }
        _ => Ok(binder.branch(source)?),
    }
}

impl Branch<'_> {
    fn sink(self, scope: &Arc<Scope>, write: &Write, destination: usize, columns: &[Column]) -> Result<Sink> {
        if let Some(target) = self.target {
            return Sink::for_table(scope, write, destination, &target.table, target.static_values);
        }
        let (mut storage, mut is_local) = (text_storage(columns.to_vec()), false);
        if let ast::Destination::Directory(directory) = &self.clause.destination {
            set_format(&scope.settings, &mut storage, directory.stored_as.as_ref(), directory.row_format.as_ref())?;
            is_local = directory.local;
        }
        let mut sink = Sink::new(scope, write, destination, Arc::new(storage), Properties::new())?;
        sink.is_on_client = is_local;
        Ok(sink)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TableTarget {
    table: Table,
    static_values: Vec<String>,
    /// Known once the table is locked.
    write_id: i64,
}

impl TableTarget {
    /// `None` if `IF NOT EXISTS` finds the partition there.
    async fn new(scope: &Scope, into: &TableDestination) -> Result<Option<Self>> {
        let table = scope.stored_table(&into.table)?;
        check_writable(&table, &table.storage)?;
        if table.kind == TableKind::External && !scope.settings.flag("hive.insert.into.external.tables") {
            return Err(Error::invalid(format!(
                "{} is external, and hive.insert.into.external.tables is false",
                table.name
            )));
        }
        let spec = into.partition.as_ref().map(|spec| Spec::bind(scope, &table, spec)).transpose()?;
        let static_values = spec.as_ref().map(Spec::static_values).transpose()?.unwrap_or_default();
        check_new_values(&static_values)?;
        let is_dynamic = static_values.len() < table.partition_keys.len();
        if is_dynamic {
            check_dynamic(scope, into, static_values.len())?;
        }
        let must_be_empty = !into.overwrite && table.has_flag("immutable");
        if into.if_not_exists || must_be_empty {
            // As in Hive, dynamic keys could reach any partition, whatever the static ones are.
            let existing = match &spec {
                Some(spec) if !is_dynamic => spec.matching(scope).await?,
                _ => scope.all_partitions(&table).await?,
            };
            if into.if_not_exists && !existing.is_empty() {
                return Ok(None);
            }
            if must_be_empty && !scope.files(&table, &existing).await?.is_empty() {
                let message = format!("{} is immutable and holds data, so rows cannot be added", table.name);
                return Err(Error::invalid(message));
            }
        }
        Ok(Some(Self { table, static_values, write_id: 0 }))
    }

    /// The table may have been altered while the statement waited for its lock.
    fn take_locked(&mut self, scope: &Scope, locked: &Table, write_id: i64) -> Result<()> {
        if locked.partition_keys != self.table.partition_keys {
            return Err(Error::invalid(format!("{} was replaced while this statement waited for it", locked.name)));
        }
        self.table = scope.with_format_columns(locked.clone())?;
        self.table.storage = scope.as_queried(&self.table.storage);
        self.write_id = write_id;
        Ok(())
    }
}

fn check_dynamic(scope: &Scope, into: &TableDestination, static_keys: usize) -> Result<()> {
    let reason = if into.if_not_exists {
        "IF NOT EXISTS needs a value for every partition key"
    } else if !scope.settings.flag("hive.exec.dynamic.partition") {
        "dynamic partitions are off: give every key a value, or SET hive.exec.dynamic.partition=true"
    } else if static_keys == 0 && scope.settings.is("hive.exec.dynamic.partition.mode", "strict") {
        "strict mode needs a value for the first partition key: give one, \
         or SET hive.exec.dynamic.partition.mode=nonstrict"
    } else {
        return Ok(());
    };
    Err(Error::invalid(reason))
}
