//! Keeping a running query quick to cancel, and within its stack.
//!
//! Dropping a query stops it when its tasks next yield. DataFusion yields every 128 batches of a leaf, but a join or a
//! `LATERAL VIEW` can work for hours on one such batch. So they yield by the clock, and so do our scans.

use std::fmt;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::unnest::UnnestExec;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::{StreamExt, stream};

use crate::stack::with_room;

const TIME_SLICE: Duration = Duration::from_millis(20);

/// The same batches, with a turn for other tasks whenever a time slice has passed.
pub(crate) fn time_sliced(mut batches: SendableRecordBatchStream) -> SendableRecordBatchStream {
    let (schema, mut since) = (batches.schema(), Instant::now());
    let sliced = stream::poll_fn(move |task| {
        if since.elapsed() < TIME_SLICE {
            return batches.poll_next_unpin(task);
        }
        since = Instant::now();
        task.waker().wake_by_ref();
        Poll::Pending
    });
    Box::pin(RecordBatchStreamAdapter::new(schema, sliced))
}

/// Guards each operator that can give many more rows than it takes. If the plan needs unusually many bytes of stack,
/// it guards them all, since any may be the first on a thread.
pub(crate) fn guarded(plan: Arc<dyn ExecutionPlan>, stack_need: Option<usize>) -> Result<Arc<dyn ExecutionPlan>> {
    let guarded = plan.transform_up(|input| {
        let multiplies = input.is::<CrossJoinExec>()
            || input.is::<NestedLoopJoinExec>()
            || input.is::<HashJoinExec>()
            || input.is::<UnnestExec>();
        Ok(if multiplies || stack_need.is_some() {
            Transformed::yes(Arc::new(GuardExec { input, stack_bytes: stack_need.unwrap_or(0) }))
        } else {
            Transformed::no(input)
        })
    })?;
    Ok(guarded.data)
}

#[derive(Debug)]
struct GuardExec {
    input: Arc<dyn ExecutionPlan>,
    stack_bytes: usize,
}

impl DisplayAs for GuardExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for GuardExec {
    fn name(&self) -> &str {
        "GuardExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self { input: children.swap_remove(0), ..*self }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let bytes = self.stack_bytes;
        let mut batches = with_room(bytes, || self.input.execute(partition, context))?;
        let roomy = stream::poll_fn(move |task| with_room(bytes, || batches.poll_next_unpin(task)));
        Ok(time_sliced(Box::pin(RecordBatchStreamAdapter::new(self.schema(), roomy))))
    }
}
