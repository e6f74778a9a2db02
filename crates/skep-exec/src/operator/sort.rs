//! Sorting all rows in one pass. DataFusion sorts each batch and merges them, which only pays when they do not fit.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use datafusion::arrow::array::{RecordBatch, UInt32Array};
use datafusion::arrow::compute::{concat_batches, take};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_expr::LexOrdering;
use datafusion::physical_plan::sorts::sort::SortExec;
use futures::{StreamExt, TryFutureExt, stream};

use super::load::Load;
use super::sort_keys::sorted_positions;
use super::stand_in::{Batches, StandIn, run_on};
use super::{Plan, compacted};

/// Below this there is nothing to merge.
const LEAST_ROWS: usize = 8192;

pub(super) fn at_once(planned: &Plan, sort: &SortExec) -> Option<Plan> {
    if sort.fetch().is_some() {
        return None;
    }
    let (stock, order) = (Arc::clone(planned), sort.expr().clone());
    Some(StandIn::over("OnePassSortExec", Arc::clone(planned), move |partition, context| {
        Ok(sorted(Arc::clone(&stock), order.clone(), partition, context).try_flatten_stream())
    }))
}

async fn sorted(stock: Plan, order: LexOrdering, partition: usize, context: Arc<TaskContext>) -> Result<Batches> {
    let input = stock.children()[0].execute(partition, Arc::clone(&context))?;
    let (load, rest) = Load::new("a sort", &context).gather(input, &AtomicBool::new(false)).await?;
    let rows: usize = load.batches.iter().map(RecordBatch::num_rows).sum();
    if rest.is_some() || !(LEAST_ROWS..=u32::MAX as usize).contains(&rows) {
        return run_on(&stock, load.into_stream().chain(stream::iter(rest).flatten()).boxed(), partition, context);
    }
    let Load { batches, reservation } = load;
    let all = concat_batches(&stock.schema(), &batches)?;
    drop(batches);
    let keys = order.iter().map(|key| key.evaluate_to_sort_column(&all)).collect::<Result<Vec<_>>>()?;
    let positions = UInt32Array::from(sorted_positions(&keys)?);
    reservation.shrink(reservation.size() / 2);
    let step = context.session_config().batch_size();
    let batch = move |start| {
        let (_held, positions) = (&reservation, positions.slice(start, step.min(rows - start)));
        let columns = all.columns().iter().map(|column| take(column, &positions, None).map(compacted));
        Ok(RecordBatch::try_new(all.schema(), columns.collect::<Result<_, _>>()?)?)
    };
    Ok(stream::iter((0..rows).step_by(step)).map(batch).boxed())
}
