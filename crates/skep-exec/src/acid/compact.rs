//! Merging a partition's deltas with each other, or with its base. Rows keep their identities.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use skep_catalog::{Change, Partition, Table};
use skep_formats::acid::RowSetBuilder;
use skep_table::acid::{Contents, Member, Transactional, VALID_WRITES, WriteDirectory};
use skep_table::{Destination, Write, WriteMode};
use skep_types::TableName;

use super::history::Record;
use super::{Output, Survey, automatic, copy_rows, survey, write_deletes};
use crate::bucket::{self, Written};
use crate::query::session_state;
use crate::scan::{HiveTable, ListedTable, RowOrder, Transactions};
use crate::scope::{Scope, check_servable};
use crate::write::Sink;
use crate::{Error, Monitor, Notice, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Compaction {
    /// The deltas become one, and so do the delete deltas.
    Minor,
    /// Everything becomes one base.
    Major,
}

/// Compacts these partitions of a transactional table, or an unpartitioned one, in one commit. Where Hive does it
/// instead, `waits` says whether to wait for that.
pub(crate) async fn compact(
    scope: &Arc<Scope>,
    table: &Table,
    partitions: &[Partition],
    kind: Compaction,
    waits: bool,
) -> Result<()> {
    if table.committed.is_some() {
        return super::queue::queue(scope, table, partitions, kind, waits).await;
    }
    run(scope, &table.name, &Vec::from_iter(partitions.iter().map(|partition| partition.values.clone())), Some(kind))
        .await
}

/// Without a kind, each partition gets the compaction that is due.
pub(super) async fn run(
    scope: &Arc<Scope>,
    name: &TableName,
    values: &[Vec<String>],
    kind: Option<Compaction>,
) -> Result<()> {
    let static_values = if let [only] = values { only.clone() } else { Vec::new() };
    let destination = Destination::Table { name: name.clone(), mode: WriteMode::Rewrite, static_values, source: None };
    let write = scope.warehouse.begin_write_as(&format!("ALTER TABLE {name} COMPACT"), vec![destination]).await?;
    // It reads only what the table's own statements wrote, so its progress and notices are not the statement's.
    let quiet = Arc::new(Scope { monitor: Monitor::default(), ..scope.for_own_query() });
    match stage(&quiet, &write, name, values, kind).await {
        Ok(Some((table, written))) => {
            scope.report(write.commit().await?);
            bucket::prove_written(scope, &table, &written).await;
            Ok(())
        }
        nothing_or_failure => {
            write.abort().await;
            nothing_or_failure.map(drop)
        }
    }
}

/// Gives the table with its history, and the new files, unless there is nothing to compact.
async fn stage(
    scope: &Arc<Scope>,
    write: &Write,
    name: &TableName,
    values: &[Vec<String>],
    asked: Option<Compaction>,
) -> Result<Option<(Table, Written)>> {
    let Survey { table, partitions } = survey(scope, name, values).await?;
    let (mut records, mut written) = (Vec::new(), Written::new());
    check_servable(&table)?;
    for (partition, contents) in &partitions {
        let job = asked.map(|kind| Job { kind, spared: 0 }).or_else(|| automatic::due(scope, &table, contents));
        let Some((job, directory)) = job.and_then(|job| Some((job, job.directory(&table, contents)?))) else {
            continue;
        };
        if let Some(open) = &contents.open {
            let reason =
                format!("{open} is of a write that '{VALID_WRITES}' knows neither as committed nor as aborted");
            return Err(Error::invalid(format!("{} cannot be compacted: {reason}", table.name)));
        }
        let (started, values) = (SystemTime::now(), partition.as_ref().map_or(&[][..], |partition| &partition.values));
        for (entry, _) in contents.entries.iter().filter(|(_, name)| job.merges(**name)) {
            write.remove(0, values, entry)?;
        }
        write.compact_into(0, directory)?;
        let members = Vec::from_iter(contents.members.iter().filter(|member| job.merges(member.directory)));
        let names = match Transactions::new(&table, vec![contents.clone()], true)? {
            Some(transactions) => {
                if let WriteDirectory::Delta { first, last, .. } = directory {
                    // The rows that the deltas themselves added are simply left out.
                    let (all, mut older) =
                        (transactions.deleted(&scope.warehouse, contents).await?, RowSetBuilder::default());
                    older.extend(all.iter().filter(|id| id.write_id < first));
                    write_deletes(scope, write, &table, values, last, older.finish().0).await?;
                }
                let copied =
                    copy_rows(scope, write, &table, partition.as_ref(), &transactions, &members, Output::Events);
                copied.await?.into_iter().collect()
            }
            None => rewrite_rows(scope, write, &table, partition.as_ref(), &members).await?,
        };
        written.insert(values.to_vec(), names);
        records.push(Record::new(write, values, job.kind, asked.is_none(), started));
    }
    let Some(mut altered) = write.table(0).filter(|_| !records.is_empty()).cloned() else { return Ok(None) };
    Record::store(records, &mut altered);
    write.change(0, Change::AlterTable(altered.clone()))?;
    Ok(Some((altered, written)))
}

/// The compaction of one partition.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub(super) kind: Compaction,
    /// A minor one leaves the deltas up to this write as they are.
    pub(super) spared: i64,
}

impl Job {
    /// Whether it replaces a directory, or with none an original file.
    pub(super) fn merges(self, name: Option<WriteDirectory>) -> bool {
        self.kind == Compaction::Major || matches!(name, Some(WriteDirectory::Delta { last, .. }) if last > self.spared)
    }

    /// Where the rows go, unless nothing would be gained.
    fn directory(self, table: &Table, contents: &Contents) -> Option<WriteDirectory> {
        let members = contents.members.iter().filter(|member| self.merges(member.directory));
        if self.kind == Compaction::Minor {
            let writes: HashSet<_> = members.filter_map(|member| Some(member.directory?.writes())).collect();
            let first = writes.iter().map(|(first, _)| *first).min().filter(|_| writes.len() > 1)?;
            let first = first.max(contents.base_write.max(self.spared) + 1);
            return Some(WriteDirectory::Delta { first, last: contents.last_write, statement: None, deletes: false });
        }
        let keeps_buckets = Transactional::of(table) == Some(Transactional::Full) || table.storage.buckets.is_some();
        let files: HashSet<_> = members.map(|member| keeps_buckets.then_some(member.bucket)).collect();
        let is_one_base = contents.entries.len() <= 1
            && contents.entries.values().all(|name| matches!(name, Some(WriteDirectory::Base(_))));
        (!is_one_base || files.len() < contents.members.len()).then_some(WriteDirectory::Base(contents.last_write))
    }
}

/// Writes the rows of an insert-only table's files again, in their partition's columns and format.
async fn rewrite_rows(
    scope: &Arc<Scope>,
    write: &Write,
    table: &Table,
    partition: Option<&Partition>,
    members: &[&Member],
) -> Result<HashSet<String>> {
    let storage = scope.as_queried(&scope.as_read(table, partition.map_or(&table.storage, |own| &own.storage)));
    let table = Table { storage, constraints: Vec::new(), ..table.clone() };
    let source = HiveTable::new(Table { partition_keys: Vec::new(), ..table.clone() });
    let files = vec![members.iter().map(|member| member.file.clone()).collect()];
    let listed = ListedTable::of_files(scope, &source, Vec::new(), files, None)?.watched_by(scope.monitor.clone());
    let scan = listed.in_order(RowOrder::Files).rows(&Vec::from_iter(0..table.storage.columns.len()), 1).await?;
    let values = partition.map_or_else(Vec::new, |partition| partition.values.clone());
    let sink = Sink::for_table(scope, write, 0, &table, values)?.fill(scan, session_state(scope).task_ctx()).await?;
    match scope.monitor.take_notices().into_iter().find(|notice| matches!(notice, Notice::Unparsed { .. })) {
        Some(loss) => Err(Error::invalid(format!("compacting {} would lose text: it {loss}", table.name))),
        None => Ok(sink.take_bucket_files().into_values().flatten().collect()),
    }
}
