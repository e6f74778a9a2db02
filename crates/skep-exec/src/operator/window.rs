//! Window functions on a few whole partitions at a time.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::{concat, concat_batches, partition};
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::window::WindowExpr;
use datafusion::physical_plan::InputOrderMode;
use datafusion::physical_plan::windows::BoundedWindowAggExec;
use futures::{StreamExt, TryStreamExt, stream};
use skep_functions::evaluate_windows;

use super::stand_in::{Batches, StandIn, run_on};
use super::{Plan, compacted};
use crate::expression::evaluate;
use crate::memory;

/// A part ends with the first window partition that ends after this many rows.
const PART_ROWS: usize = 8 << 10;

/// The operator holds its input, a copy of it in one batch, and the results.
const COPIES: usize = 3;
/// What a function's frames and states take beside those.
const STATE_BYTES_A_ROW: usize = 48;
/// An operator that could stream takes at most this fraction of the limit, which leaves the sorts around it theirs.
const MEMORY_SHARES: usize = 8;

/// For an operator that needs only the rows of a frame. Without any key its input is not sorted first, and a `LIMIT`
/// may end it early, so it stays.
pub(super) fn streaming_in_parts(planned: &Plan, window: &BoundedWindowAggExec) -> Option<Plan> {
    let first = window.window_expr().first()?;
    let has_keys = !first.partition_by().is_empty() || !first.order_by().is_empty();
    (has_keys && window.input_order_mode == InputOrderMode::Sorted)
        .then(|| in_parts(planned, window.window_expr(), true))
}

/// The plan of a window operator whose sorted input is cut between partitions. If the planned one `can_stream`, it
/// takes over from the first partition that does not fit in memory.
pub(super) fn in_parts(planned: &Plan, functions: &[Arc<dyn WindowExpr>], can_stream: bool) -> Plan {
    let (stock, functions) = (Arc::clone(planned), functions.to_vec());
    StandIn::over("WindowPartsExec", Arc::clone(planned), move |partition, context| {
        let consumer = MemoryConsumer::new("one partition of a window").with_can_spill(can_stream);
        let parts = Parts {
            rows: Some(stock.children()[0].execute(partition, Arc::clone(&context))?),
            functions: functions.clone(),
            next_start: None,
            reservation: consumer.register(context.memory_pool()),
            stock: Arc::clone(&stock),
            can_stream,
            partition,
            context,
        };
        Ok(stream::try_unfold(parts, Parts::next).try_flatten())
    })
}

struct Parts {
    rows: Option<SendableRecordBatchStream>,
    functions: Vec<Arc<dyn WindowExpr>>,
    next_start: Option<RecordBatch>,
    /// Covers the last part until the next is asked for.
    reservation: MemoryReservation,
    stock: Plan,
    can_stream: bool,
    partition: usize,
    context: Arc<TaskContext>,
}

impl Parts {
    async fn next(mut self) -> Result<Option<(Batches, Self)>> {
        let Some(mut rows) = self.rows.take() else { return Ok(None) };
        self.reservation.free();
        let (mut part, mut count) = (Vec::from_iter(self.next_start.take()), 0);
        let mut counter = RecordBatchMemoryCounter::new();
        while let Some(batch) = rows.try_next().await? {
            let bytes = COPIES * counter.count_batch(&batch) + STATE_BYTES_A_ROW * batch.num_rows();
            if !self.can_stream {
                self.reservation.try_grow(bytes)?;
            } else if self.reservation.size() + bytes > self.spare_bytes() || self.reservation.try_grow(bytes).is_err()
            {
                self.reservation.free();
                let rest = stream::iter(part.into_iter().chain([batch])).map(Ok).chain(rows).boxed();
                return Ok(Some((run_on(&self.stock, rest, self.partition, Arc::clone(&self.context))?, self)));
            }
            if let Some(before) = part.last().filter(|_| count >= PART_ROWS)
                && let Some(start) = self.last_start(before, &batch)?
            {
                part.push(batch.slice(0, start));
                (self.rows, self.next_start) = (Some(rows), Some(batch.slice(start, batch.num_rows() - start)));
                break;
            }
            count += batch.num_rows();
            part.extend((batch.num_rows() > 0).then_some(batch));
        }
        Ok(Some((self.with_results(part)?, self)))
    }

    fn spare_bytes(&self) -> usize {
        let partitions = self.stock.properties().partitioning.partition_count();
        usize::try_from(memory::limit(&self.context.runtime_env())).unwrap_or(usize::MAX) / (MEMORY_SHARES * partitions)
    }

    /// Each batch keeps its own columns, so that its strings do not hold on to the buffers of all.
    fn with_results(&self, part: Vec<RecordBatch>) -> Result<Batches> {
        let Some(first) = part.first() else { return Ok(stream::empty().boxed()) };
        let results = evaluate_windows(&self.functions, &concat_batches(first.schema_ref(), &part)?)?;
        let (schema, mut start) = (self.stock.schema(), 0);
        let extend = move |batch: RecordBatch| {
            let (_, mut columns, rows) = batch.into_parts();
            columns.extend(results.iter().map(|result| compacted(result.slice(start, rows))));
            start += rows;
            Ok(RecordBatch::try_new(Arc::clone(&schema), columns)?)
        };
        Ok(stream::iter(part).map(extend).boxed())
    }

    /// The last row of a batch at which a window partition starts.
    fn last_start(&self, before: &RecordBatch, batch: &RecordBatch) -> Result<Option<usize>> {
        let row_before = before.slice(before.num_rows() - 1, 1);
        let values = |key| Ok::<_, DataFusionError>(concat(&[&evaluate(key, &row_before)?, &evaluate(key, batch)?])?);
        let keys = self.functions[0].partition_by().iter().map(values).collect::<Result<Vec<_>>>()?;
        if keys.is_empty() {
            return Ok(None);
        }
        Ok(partition(&keys)?.ranges().last().and_then(|last| last.start.checked_sub(1)))
    }
}
