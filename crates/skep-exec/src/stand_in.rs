//! An operator made of a closure, for changing how a finished plan runs.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::stream::BoxStream;
use futures::{Stream, StreamExt};

pub(crate) type Batches = BoxStream<'static, Result<RecordBatch>>;

type Run = dyn Fn(usize, Arc<TaskContext>) -> Result<Batches> + Send + Sync;

/// Runs in place of another operator, and keeps its promises of schema, partitioning and order. No rule may rewrite
/// the plan below it.
pub(crate) struct StandIn {
    name: &'static str,
    planned: Arc<dyn ExecutionPlan>,
    run: Box<Run>,
}

impl StandIn {
    /// `run` gives the rows of a partition.
    pub(crate) fn over<Rows: Stream<Item = Result<RecordBatch>> + Send + 'static>(
        name: &'static str,
        planned: Arc<dyn ExecutionPlan>,
        run: impl Fn(usize, Arc<TaskContext>) -> Result<Rows> + Send + Sync + 'static,
    ) -> Arc<dyn ExecutionPlan> {
        Arc::new(Self { name, planned, run: Box::new(move |partition, context| Ok(run(partition, context)?.boxed())) })
    }

    /// An operator that promises only its schema.
    pub(crate) fn unordered<Rows: Stream<Item = Result<RecordBatch>> + Send + 'static>(
        name: &'static str,
        schema: SchemaRef,
        partitions: usize,
        run: impl Fn(usize, Arc<TaskContext>) -> Result<Rows> + Send + Sync + 'static,
    ) -> Arc<dyn ExecutionPlan> {
        Self::over(name, Arc::new(EmptyExec::new(schema).with_partitions(partitions)), run)
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(self.name).field(&self.planned).finish()
    }
}

impl DisplayAs for StandIn {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl ExecutionPlan for StandIn {
    fn name(&self) -> &str {
        self.name
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.planned.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.planned]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Err(DataFusionError::Internal(format!("the plan below {} is final", self.name)))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), (self.run)(partition, context)?)))
    }
}
