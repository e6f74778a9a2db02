//! Writing delete events, and copying the rows that are left of a full transactional table.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::physical_plan::execute_stream;
use futures::TryStreamExt;
use skep_catalog::{Partition, Table};
use skep_formats::FileWriter;
use skep_formats::acid::{EventWriter, Events, RowId, RowSet};
use skep_table::acid::Member;
use skep_table::{DataFile, Write};

use crate::Result;
use crate::query::session_state;
use crate::scan::{HiveTable, ListedTable, RowOrder, Transactions};
use crate::scope::Scope;
use crate::write::{OpenFile, run_all};

const EVENTS_A_BATCH: usize = 8192;

pub(crate) fn event_writer(scope: &Scope, table: &Table, events: Events) -> Result<Box<dyn FileWriter>> {
    Ok(Box::new(scope.with_descriptor(&table.storage, &table.properties, |table| EventWriter::new(table, events))?))
}

/// Writes the events by which the write `write_id` deletes these rows of a partition, each into its row's bucket.
pub(crate) async fn write_deletes(
    scope: &Scope,
    write: &Write,
    table: &Table,
    values: &[String],
    write_id: i64,
    rows: RowSet,
) -> Result<()> {
    for (bucket, rows) in rows.by_bucket() {
        let encoder = event_writer(scope, table, Events::Deleted(write_id))?;
        let (mut file, mut ids) =
            (OpenFile::new(write.create_delete_file(0, values, bucket).await?, encoder), rows.iter());
        while let some @ [_, ..] = &Vec::from_iter(ids.by_ref().take(EVENTS_A_BATCH))[..] {
            let column: ArrayRef = Arc::new(RowId::array(some));
            file.append(&RecordBatch::try_from_iter([("ids", column)])?).await?;
        }
        file.finish().await?;
    }
    Ok(())
}

/// Where [`copy_rows`] puts the rows of each bucket.
#[derive(Clone)]
pub(crate) enum Output {
    /// Under their identities, into the directory of a compaction.
    Events,
    /// As a plain file, at this path below a write's directory.
    Plain(String),
}

/// Copies the rows that are left of these files of one partition, a file for each bucket. Gives the files' names.
pub(crate) async fn copy_rows(
    scope: &Arc<Scope>,
    write: &Write,
    table: &Table,
    partition: Option<&Partition>,
    transactions: &Arc<Transactions>,
    members: &[&Member],
    output: Output,
) -> Result<Vec<String>> {
    // Directories come in the order of their writes, so each bucket's identities rise from file to file.
    let mut buckets = BTreeMap::<u32, Vec<DataFile>>::new();
    for member in members.iter().filter(|member| !member.holds_deletes()) {
        buckets.entry(member.bucket).or_default().push(member.file.clone());
    }
    let (source, mut jobs) = (HiveTable::new(table.clone()), Vec::new());
    let mut fields = Vec::from_iter(0..table.storage.columns.len());
    fields.extend(source.further_fields().filter(|_| matches!(output, Output::Events)));
    for (bucket, files) in buckets {
        let partitions = Vec::from_iter(partition.cloned());
        let listed = ListedTable::of_files(scope, &source, partitions, vec![files], Some(Arc::clone(transactions)))?;
        let values = partition.map_or_else(Vec::new, |partition| partition.values.clone());
        let (scope, write, table, output) =
            (Arc::clone(scope), write.clone(), Arc::clone(&source.table), output.clone());
        let scan = listed.in_order(RowOrder::Files).rows(&fields, 1).await?;
        jobs.push(async move {
            let batches = execute_stream(scan, session_state(&scope).task_ctx())?;
            let mut batches = batches.try_filter(|batch| std::future::ready(batch.num_rows() > 0));
            let Some(first) = batches.try_next().await? else { return Ok(None) };
            let (mut file, name) = output.create(&scope, &write, &table, &values, bucket).await?;
            file.append(&first).await?;
            while let Some(batch) = batches.try_next().await? {
                file.append(&batch).await?;
            }
            file.finish().await.map(|()| Some(name))
        });
    }
    Ok(run_all(jobs.into_iter(), scope.engine.threads.get()).await?.into_iter().flatten().collect())
}

impl Output {
    async fn create(
        &self,
        scope: &Scope,
        write: &Write,
        table: &Table,
        values: &[String],
        bucket: u32,
    ) -> Result<(OpenFile, String)> {
        let Self::Plain(directory) = self else {
            let (staged, _, name) = write.create_transactional_file(0, values, Some(bucket), "").await?;
            return Ok((OpenFile::new(staged, event_writer(scope, table, Events::Kept)?), name));
        };
        let name = format!("{bucket:06}_0");
        let staged = write.create_file_at(0, &[], &format!("{directory}/{name}")).await?;
        Ok((OpenFile::new(staged, scope.format(&table.storage, &table.properties)?.writer(None)?), name))
    }
}
