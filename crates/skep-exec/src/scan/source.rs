//! The scan as a DataFusion operator.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::{Array, AsArray, BooleanArray, RecordBatch};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::config::ConfigOptions;
use datafusion::datasource::source::{DataSource, DataSourceExec, OpenArgs};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, ident};
use datafusion::physical_expr::projection::{ProjectionExprs, Projector};
use datafusion::physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::stream::{RecordBatchReceiverStream, RecordBatchStreamAdapter};
use datafusion::physical_plan::{DisplayFormatType, ExecutionPlan};
use futures::{Stream, StreamExt, future, stream};
use skep_plan::Estimate;

use super::key_set::KeySet;
use super::layout::Layout;
use super::listed::TableFiles;
use super::pieces::{self, FileRange, Piece};
use super::reader;
use super::table::Field;
use crate::expression::evaluate_once;
use crate::guard::time_sliced;
use crate::partition::mentions_only;
use crate::scope::Venue;
use crate::{Monitor, memory};

/// How many batches of a piece may be decoded before the pieces ahead of it have been read.
const BATCHES_AHEAD: usize = 32;

/// For estimates, which only have to tell a join's small side from its large one.
const BYTES_A_FIELD: usize = 8;
const ROWS_A_FILTER_DIVIDES_BY: usize = 3;

/// The order in which a scan gives its rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowOrder {
    /// A stream for each thread, which takes the next piece whenever it is free.
    Any,
    /// One stream in the order of the files, with the next pieces decoded ahead on other threads.
    Files,
}

/// What joins have said of the values that they want, by position among the fields.
type KeySets = Vec<(usize, Arc<KeySet>)>;

#[derive(Clone)]
pub(super) struct FileScan {
    files: Arc<TableFiles>,
    monitor: Monitor,
    layouts: Arc<[Layout]>,
    pieces: Arc<[Piece]>,
    fields: Vec<usize>,
    filters: Arc<[Expr]>,
    estimate: Option<Arc<Estimate>>,
    key_sets: Arc<Mutex<KeySets>>,
    /// Expressions of the query that run on the decoding threads.
    projections: Vec<Arc<Projector>>,
    schema: SchemaRef,
    order: RowOrder,
    threads: usize,
}

impl FileScan {
    pub(super) fn new(
        files: Arc<TableFiles>,
        monitor: Monitor,
        projection: &[usize],
        filters: &[Expr],
        order: RowOrder,
        threads: usize,
    ) -> crate::Result<Self> {
        let filters =
            by_columns(filters.iter().filter(|filter| mentions_only(filter, &files.source.table.storage.columns)));
        let layouts = files.layouts(projection, &filters)?.into();
        let sizes = files
            .files
            .iter()
            .map(|file| (file.data.size, files.formats[file.format].1.is_splittable(file.data.location.name())));
        let is_distant = files.files.iter().any(|file| file.data.location.scheme() != "file");
        // Machines with different memory must cut the same pieces.
        let download_memory = if is_distant && files.scope.venue() != Venue::Tasks {
            memory::limit(&files.scope.engine.runtime)
        } else {
            0
        };
        let pieces = pieces::cut(
            sizes,
            pieces::piece_bytes(files.work(), threads, files.scope.settings.largest_split(), download_memory),
        );
        Ok(Self {
            schema: Arc::new(files.source.schema.project(projection)?),
            threads: threads.min(pieces.len()).max(1),
            pieces: pieces.into(),
            projections: Vec::new(),
            fields: projection.to_vec(),
            estimate: files.sampled.get().cloned(),
            key_sets: Arc::default(),
            files,
            monitor,
            layouts,
            filters: filters.into(),
            order,
        })
    }

    /// The scan that an operator runs, if any.
    pub(super) fn behind(operator: &dyn ExecutionPlan) -> Option<&Self> {
        operator.downcast_ref::<DataSourceExec>()?.data_source().downcast_ref()
    }

    pub(super) fn files(&self) -> &TableFiles {
        &self.files
    }

    pub(super) fn streams(&self) -> usize {
        self.output_partitioning().partition_count()
    }

    /// The run of pieces that a stream reads if it cannot share a queue with the others.
    pub(super) fn share(&self, stream: usize) -> &[Piece] {
        self.pieces.get(self.positions_of(stream)).unwrap_or_default()
    }

    fn positions_of(&self, stream: usize) -> Range<usize> {
        let start = |stream: usize| stream * self.pieces.len() / self.streams();
        start(stream)..start(stream + 1)
    }

    /// Whether testing rows against so many keys is likely to save time.
    pub(super) fn wants_keys(&self, keys: usize) -> bool {
        let is_selective = self.estimate.as_ref().is_none_or(|estimate| (2 * keys) as f64 <= estimate.unfiltered_rows);
        is_selective && self.projections.is_empty()
    }

    /// Lets streams that are opened from here on leave out the rows whose value in a field is not in the set.
    pub(super) fn keep_only(&self, position: usize, keys: Arc<KeySet>) {
        self.key_sets.lock().unwrap_or_else(PoisonError::into_inner).push((position, keys));
    }

    /// This scan with the joins' key sets among its filters, those that keep the fewest rows first.
    fn narrowed(&self) -> crate::Result<Self> {
        let (mut scan, mut filters) = (self.clone(), Vec::new());
        for (position, keys) in self.key_sets.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let field = self.schema.field(*position);
            let values = self.estimate.iter().flat_map(|estimate| &estimate.distinct);
            let values = values.filter(|(column, _)| column.name == *field.name()).map(|(_, values)| *values).next();
            let filter = Arc::clone(keys).filter(ident(field.name()), field.data_type());
            match self.files.source.field(self.fields[*position]) {
                Field::Column(_) => filters.push((keys.kept_of(values.unwrap_or(1.0)), filter)),
                Field::Key(_) => scan.keep_partitions(evaluate_once(&filter, &self.files.keys)?.as_boolean()),
                _ => {}
            }
        }
        // The layouts of a task were made before its delete events were loaded.
        if !filters.is_empty() || (self.files.transactions.is_some() && self.files.scope.venue() == Venue::Tasks) {
            let kept = self.estimate.as_ref().map_or(0.0, |estimate| estimate.rows / estimate.unfiltered_rows);
            filters.extend(self.filters.iter().map(|filter| (kept, filter.clone())));
            filters.sort_by(|a, b| a.0.total_cmp(&b.0));
            let filters = Vec::from_iter(filters.into_iter().map(|(_, filter)| filter));
            scan.layouts = self.files.layouts(&self.fields, &filters)?.into();
        }
        Ok(scan)
    }

    fn keep_partitions(&mut self, kept: &BooleanArray) {
        let is_kept = |range: &&FileRange| {
            let partition = self.files.files[range.file].partition;
            kept.is_valid(partition) && kept.value(partition)
        };
        self.pieces = self.pieces.iter().map(|piece| piece.iter().filter(is_kept).cloned().collect()).collect();
    }

    /// Decodes the pieces at these positions, one after another.
    fn read(
        &self,
        positions: impl Iterator<Item = usize> + Send + 'static,
    ) -> impl Stream<Item = Result<RecordBatch>> + 'static {
        let (pieces, projections) = (Arc::clone(&self.pieces), self.projections.clone());
        let ranges = positions.map_while(move |position| pieces.get(position).cloned()).flatten();
        reader::read(Arc::clone(&self.files), Arc::clone(&self.layouts), self.monitor.clone(), ranges)
            .map(move |batch| projections.iter().try_fold(batch?, |batch, projection| projection.project_batch(&batch)))
    }

    fn read_ahead(self) -> impl Stream<Item = Result<RecordBatch>> {
        let threads = self.threads;
        let start = move |position| {
            let mut receiver = RecordBatchReceiverStream::builder(Arc::clone(&self.schema), BATCHES_AHEAD);
            let (sender, mut batches) = (receiver.tx(), Box::pin(self.read(std::iter::once(position))));
            receiver.spawn(async move {
                while let Some(batch) = batches.next().await
                    && sender.send(batch).await.is_ok()
                {}
                Ok(())
            });
            (position < self.pieces.len()).then(|| future::ready(receiver.build()))
        };
        stream::iter((0..).map_while(start)).buffered(threads + 1).flatten()
    }
}

/// Joins the filters on the same columns, so that a range costs the decoder one pass.
fn by_columns<'a>(filters: impl Iterator<Item = &'a Expr>) -> Vec<Expr> {
    let mut groups: Vec<(_, Vec<Expr>)> = Vec::new();
    for filter in filters {
        let columns = filter.column_refs();
        match groups.iter_mut().find(|(shared, group)| *shared == columns && group.len() < 4) {
            Some((_, group)) => group.push(filter.clone()),
            None => groups.push((columns, vec![filter.clone()])),
        }
    }
    groups.into_iter().filter_map(|(_, group)| group.into_iter().reduce(Expr::and)).collect()
}

impl DataSource for FileScan {
    fn open(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.open_with_args(OpenArgs::new(partition, context))
    }

    fn create_sibling_state(&self, _: &ConfigOptions) -> Option<Arc<dyn Any + Send + Sync>> {
        (self.files.scope.venue() != Venue::Tasks).then(|| Arc::new(AtomicUsize::new(0)) as _)
    }

    fn open_with_args(&self, args: OpenArgs) -> Result<SendableRecordBatchStream> {
        let scan = self.narrowed()?;
        let batches = match (self.order, args.sibling_state.and_then(|state| state.downcast::<AtomicUsize>().ok())) {
            _ if self.threads == 1 => scan.read(0..).boxed(),
            (RowOrder::Files, _) => scan.read_ahead().boxed(),
            (RowOrder::Any, Some(next)) => {
                scan.read(std::iter::repeat_with(move || next.fetch_add(1, Ordering::Relaxed))).boxed()
            }
            (RowOrder::Any, None) => scan.read(self.positions_of(args.partition)).boxed(),
        };
        Ok(time_sliced(Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), batches))))
    }

    fn output_partitioning(&self) -> Partitioning {
        Partitioning::UnknownPartitioning(if self.order == RowOrder::Any { self.threads } else { 1 })
    }

    fn eq_properties(&self) -> EquivalenceProperties {
        EquivalenceProperties::new(Arc::clone(&self.schema))
    }

    fn partition_statistics(&self, partition: Option<usize>) -> Result<Arc<Statistics>> {
        let share = if partition.is_some() { self.output_partitioning().partition_count() } else { 1 };
        let row_bytes = BYTES_A_FIELD * self.files.source.table.storage.columns.len().max(1);
        let rows = usize::try_from(self.files.bytes()).unwrap_or(usize::MAX).div_ceil(row_bytes * share);
        let rows = self.filters.iter().fold(rows, |rows, _| rows.div_ceil(ROWS_A_FILTER_DIVIDES_BY));
        let rows = self.estimate.as_ref().map_or(rows, |estimate| estimate.rows as usize / share);
        let statistics = Statistics::new_unknown(&self.schema)
            .with_num_rows(Precision::Inexact(rows))
            .with_total_byte_size(Precision::Inexact(rows.saturating_mul(BYTES_A_FIELD * self.schema.fields().len())));
        Ok(Arc::new(statistics))
    }

    /// Above an ordered scan there is one thread, so the scan takes on the expressions. `rand()` needs that one thread.
    fn try_swapping_with_projection(&self, projection: &ProjectionExprs) -> Result<Option<Arc<dyn DataSource>>> {
        if self.order == RowOrder::Any || projection.iter().any(|column| is_volatile(&column.expr)) {
            return Ok(None);
        }
        let projector = projection.make_projector(&self.schema)?;
        let mut scan = Self { schema: Arc::clone(projector.output_schema()), ..self.clone() };
        scan.projections.push(Arc::new(projector));
        Ok(Some(Arc::new(scan)))
    }

    fn with_fetch(&self, _: Option<usize>) -> Option<Arc<dyn DataSource>> {
        None
    }

    fn fetch(&self) -> Option<usize> {
        None
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl fmt::Debug for FileScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = &self.files.source.table;
        write!(f, "table={}", table.name)?;
        let (totals, out_of) = (self.files.totals.get(), |total| format!(" of {total}"));
        if table.is_partitioned() {
            let total = totals.map(|totals| out_of(totals.partitions)).unwrap_or_default();
            write!(f, ", partitions={}{total}", self.files.keys.num_rows())?;
        }
        let total = totals.and_then(|totals| totals.files).map(out_of).unwrap_or_default();
        let columns: Vec<&str> = self.schema.fields().iter().map(|field| field.name().as_str()).collect();
        write!(
            f,
            ", files={}{total}, bytes={}, columns=[{}]",
            self.files.files.len(),
            self.files.bytes(),
            columns.join(", ")
        )?;
        self.filters.iter().try_for_each(|filter| write!(f, ", filter={filter}"))
    }
}
