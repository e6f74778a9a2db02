//! Keeping a query quick to cancel.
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

/// Time-slices each operator that can give many more rows than it takes.
pub(crate) fn slice_multipliers(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    let sliced = plan.transform_up(|node| {
        let multiplies = node.is::<CrossJoinExec>()
            || node.is::<NestedLoopJoinExec>()
            || node.is::<HashJoinExec>()
            || node.is::<UnnestExec>();
        Ok(if multiplies { Transformed::yes(Arc::new(YieldExec(node))) } else { Transformed::no(node) })
    })?;
    Ok(sliced.data)
}

#[derive(Debug)]
struct YieldExec(Arc<dyn ExecutionPlan>);

impl DisplayAs for YieldExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for YieldExec {
    fn name(&self) -> &str {
        "YieldExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.0.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.0]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self(children.swap_remove(0))))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(time_sliced(self.0.execute(partition, context)?))
    }
}
