//! Window functions that need a whole partition, on a few partitions at a time.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::{concat, partition};
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::windows::WindowAggExec;
use futures::{StreamExt, TryStreamExt, stream};

use super::Plan;
use super::stand_in::{StandIn, run_on};
use crate::expression::evaluate;

/// A part ends with the first window partition that ends after this many rows.
const PART_ROWS: usize = 16 << 10;

/// The operator holds its input, a copy of it in one batch, and the results.
const COPIES: usize = 3;

/// The plan of a window operator whose sorted input is cut between partitions.
pub(super) fn in_parts(window: &WindowAggExec) -> Result<Plan> {
    let keys = Vec::from_iter(window.partition_by_sort_keys()?.into_iter().map(|key| key.expr));
    let (input, window): (_, Plan) = (Arc::clone(window.input()), Arc::new(window.clone()));
    Ok(StandIn::over("WindowPartsExec", Arc::clone(&window), move |stream, context| {
        let parts = Parts {
            rows: Some(input.execute(stream, Arc::clone(&context))?),
            keys: keys.clone(),
            next_start: None,
            reservation: MemoryConsumer::new("one partition of a window").register(context.memory_pool()),
        };
        let window = Arc::clone(&window);
        let evaluate_part = move |part: Vec<RecordBatch>| {
            std::future::ready(run_on(&window, stream::iter(part).map(Ok).boxed(), stream, Arc::clone(&context)))
        };
        Ok(stream::try_unfold(parts, Parts::next).and_then(evaluate_part).try_flatten())
    }))
}

struct Parts {
    rows: Option<SendableRecordBatchStream>,
    keys: Vec<PhysicalExprRef>,
    next_start: Option<RecordBatch>,
    /// Covers the last part until the next is asked for.
    reservation: MemoryReservation,
}

impl Parts {
    async fn next(mut self) -> Result<Option<(Vec<RecordBatch>, Self)>> {
        let Some(mut rows) = self.rows.take() else { return Ok(None) };
        self.reservation.free();
        let (mut part, mut count) = (Vec::from_iter(self.next_start.take()), 0);
        let mut counter = RecordBatchMemoryCounter::new();
        while let Some(batch) = rows.try_next().await? {
            self.reservation.try_grow(COPIES * counter.count_batch(&batch))?;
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
        Ok(Some((part, self)))
    }

    /// The last row of a batch at which a window partition starts.
    fn last_start(&self, before: &RecordBatch, batch: &RecordBatch) -> Result<Option<usize>> {
        let row_before = before.slice(before.num_rows() - 1, 1);
        let values = |key| Ok::<_, DataFusionError>(concat(&[&evaluate(key, &row_before)?, &evaluate(key, batch)?])?);
        let keys = self.keys.iter().map(values).collect::<Result<Vec<_>>>()?;
        if keys.is_empty() {
            return Ok(None);
        }
        Ok(partition(&keys)?.ranges().last().and_then(|last| last.start.checked_sub(1)))
    }
}
