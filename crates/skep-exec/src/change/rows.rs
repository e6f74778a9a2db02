//! From the query of a change to the rows that are written.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::arrow::datatypes::{Int8Type, Int32Type, Int64Type, SchemaRef};
use datafusion::error::DataFusionError;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use skep_formats::acid::{RowId, RowSet, RowSetBuilder};
use skep_formats::carrier::arrow_schema;
use skep_plan::Action;
use skep_table::Write;
use skep_table::acid::Transactional;
use tokio::sync::{Barrier, OnceCell};

use super::rewrite::{replace_files, replaced_fields};
use crate::operator::StandIn;
use crate::rows::Batches;
use crate::scan::{HiveTable, ListedTable};
use crate::scope::Scope;
use crate::write::{Checks, Sink, write_id};
use crate::{Error, Result, acid};

pub(super) const CARDINALITY_CHECK: &str = "hive.merge.cardinality.check";

/// The query's first columns: the action, and the origin and the key of the old row.
pub(super) const LEADING: usize = 3;

/// What the threads of one statement share.
pub(super) struct Changes {
    scope: Arc<Scope>,
    pub(super) source: HiveTable,
    /// That of the rows for the sink.
    pub(super) schema: SchemaRef,
    /// Rows that are only written again are not checked.
    checks: Checks,
    pub(super) counts_matches: bool,
    found: Mutex<BTreeMap<i32, Found>>,
    settled: OnceCell<Settled>,
}

/// The keys of the affected rows of one origin.
#[derive(Default)]
struct Found {
    removed: RowSetBuilder,
    matched: RowSetBuilder,
}

/// The same as sets, which can travel.
#[derive(Serialize, Deserialize)]
pub(crate) struct Affected {
    origin: i32,
    removed: RowSet,
    matched: RowSet,
}

/// The keys of the rows that go, by origin.
pub(crate) type Removed = BTreeMap<i32, RowSet>;

/// What is known once the query has ended.
#[derive(Default)]
struct Settled {
    removed: Arc<Removed>,
    /// The scan of the files that are replaced.
    replaced: Option<Arc<dyn ExecutionPlan>>,
}

impl Changes {
    pub(super) fn new(scope: &Arc<Scope>, counts_matches: bool, source: HiveTable) -> Result<Arc<Self>> {
        let columns = Sink::changed_columns(&source.table);
        Ok(Arc::new(Self {
            scope: Arc::clone(scope),
            schema: arrow_schema(&columns),
            checks: Checks::new(scope, &source.table, &columns)?,
            counts_matches,
            source,
            found: Mutex::default(),
            settled: OnceCell::new(),
        }))
    }

    /// Each thread gives its new rows, waits for the others, and then gives a share of the rows that stay.
    pub(super) fn rows_to_write(
        self: Arc<Self>,
        write: Write,
        query: Arc<dyn ExecutionPlan>,
    ) -> Arc<dyn ExecutionPlan> {
        let threads = query.output_partitioning().partition_count();
        let barrier = Arc::new(Barrier::new(threads));
        StandIn::unordered("ChangeExec", Arc::clone(&self.schema), threads, move |thread, task| {
            let changes = Arc::clone(&self);
            let new = query.execute(thread, Arc::clone(&task))?.map(move |batch| changes.new_rows(&batch?));
            let (changes, barrier, write) = (Arc::clone(&self), Arc::clone(&barrier), write.clone());
            let staying = stream::once(async move {
                barrier.wait().await;
                changes.staying_rows(&write, thread, threads, task).await
            });
            Ok(new.chain(staying.try_flatten()).map_err(DataFusionError::from))
        })
    }

    /// Notes which rows go, and gives those that come.
    pub(super) fn new_rows(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let (actions, origins) = (batch.column(0).as_primitive::<Int8Type>().values(), batch.column(1));
        let (key_at, mut found) = (keys(batch.column(2)), self.found.lock().unwrap_or_else(PoisonError::into_inner));
        let (numbers, old_rows) = (origins.as_primitive::<Int32Type>().values(), 0..batch.num_rows());
        let old_rows = Vec::from_iter(old_rows.filter(|&row| origins.is_valid(row)));
        for run in old_rows.chunk_by(|&a, &b| numbers[a] == numbers[b]) {
            let Found { removed, matched } = found.entry(numbers[run[0]]).or_default();
            removed.extend(run.iter().filter(|&&row| actions[row] != Action::Keep as i8).map(|&row| key_at(row)));
            matched.extend(run.iter().filter(|_| self.counts_matches).map(|&row| key_at(row)));
        }
        drop(found);
        self.scope
            .monitor
            .add_rows_changed(actions.iter().filter(|&&action| action != Action::Keep as i8).count() as u64);
        if batch.num_columns() == LEADING {
            return Ok(RecordBatch::new_empty(Arc::clone(&self.schema)));
        }
        let is_new = |row: usize| [Action::Update as i8, Action::Insert as i8].contains(&actions[row]);
        let rows = self.for_sink(&batch.columns()[LEADING..], origins, (0..batch.num_rows()).map(is_new).collect())?;
        self.checks.enforce(&rows)?;
        Ok(rows)
    }

    async fn staying_rows(
        self: Arc<Self>,
        write: &Write,
        thread: usize,
        threads: usize,
        task: Arc<TaskContext>,
    ) -> Result<Batches> {
        let settle = async || {
            let Some((removed, files)) = self.settle(write).await? else { return Ok::<_, Error>(Settled::default()) };
            Ok(Settled {
                removed: Arc::new(removed),
                replaced: Some(files.rows(&replaced_fields(&self.source), threads).await?),
            })
        };
        let Settled { removed, replaced } = self.settled.get_or_try_init(settle).await?;
        let Some(scan) = replaced.as_ref().filter(|scan| thread < scan.output_partitioning().partition_count()) else {
            return Ok(stream::empty().boxed());
        };
        let (rows, removed) = (scan.execute(thread, task)?, Arc::clone(removed));
        Ok(rows.map(move |batch| self.not_removed(&batch?, &removed)).boxed())
    }

    /// The old rows that have been found. It fails if one was matched twice.
    pub(super) fn take_affected(&self) -> Result<Vec<Affected>> {
        let found = std::mem::take(&mut *self.found.lock().unwrap_or_else(PoisonError::into_inner));
        let finish = |(origin, rows): (i32, Found)| match rows.matched.finish() {
            (matched, None) => Ok(Affected { origin, removed: rows.removed.finish().0, matched }),
            (_, Some(_)) => Err(Error::invalid(format!(
                "Cardinality Violation in Merge statement: several rows of the source match one row of {}; \
                 leave one for each, or SET {CARDINALITY_CHECK}=false",
                self.source.table.name
            ))),
        };
        found.into_iter().map(finish).collect()
    }

    /// Takes in the old rows that other processes have found.
    pub(super) fn add(&self, affected: Vec<Affected>) {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        for Affected { origin, removed, matched } in affected {
            let rows = found.entry(origin).or_default();
            rows.removed.extend(removed.iter());
            rows.matched.extend(matched.iter());
        }
    }

    /// Has the write remove the old rows. For a plain table it gives their keys, and the files that are replaced.
    pub(super) async fn settle(&self, write: &Write) -> Result<Option<(Removed, ListedTable)>> {
        let removed = self.take_affected()?.into_iter().map(|rows| (rows.origin, rows.removed));
        let (table, removed) = (&self.source.table, Removed::from_iter(removed.filter(|(_, rows)| !rows.is_empty())));
        if Transactional::of(table).is_none() {
            let origins = removed.keys().map(|&origin| self.source.origin(origin)).collect();
            return Ok(Some((removed, replace_files(&self.scope, write, &self.source, origins).await?)));
        }
        for (origin, rows) in removed {
            let origin = self.source.origin(origin);
            acid::write_deletes(&self.scope, write, table, origin.values(), write_id(write, 0), rows).await?;
        }
        Ok(None)
    }

    /// The batch has the table's columns and keys, and then each row's origin and key.
    pub(super) fn not_removed(&self, batch: &RecordBatch, removed: &Removed) -> Result<RecordBatch> {
        let (values, identity) = batch.columns().split_at(batch.num_columns() - 2);
        let (key_at, mut stays) = (keys(&identity[1]), Vec::with_capacity(batch.num_rows()));
        for run in identity[0].as_primitive::<Int32Type>().values().chunk_by(i32::eq) {
            let start = stays.len();
            match removed.get(&run[0]) {
                Some(removed) => stays.extend(&removed.lacks(run.len(), |row| key_at(start + row))),
                None => stays.resize(start + run.len(), true),
            }
        }
        self.for_sink(values, &identity[0], stays)
    }

    fn for_sink(&self, values: &[ArrayRef], origins: &ArrayRef, wanted: Vec<bool>) -> Result<RecordBatch> {
        let columns = values.iter().chain(self.source.table.is_partitioned().then_some(origins));
        let rows = RecordBatch::try_new(Arc::clone(&self.schema), columns.cloned().collect())?;
        Ok(filter_record_batch(&rows, &BooleanArray::from(wanted))?)
    }
}

/// Reads `ROW__ID`, or the number that tells the rows of a plain file apart.
fn keys(column: &ArrayRef) -> impl Fn(usize) -> RowId {
    let ids = column.as_struct_opt().map(|ids| RowId::reader(ids.columns()));
    let numbers = column.as_primitive_opt::<Int64Type>().map_or(&[][..], |numbers| numbers.values());
    move |at| ids.as_ref().map_or_else(|| RowId { row: numbers[at], ..RowId::default() }, |id_at| id_at(at))
}
