//! A sort that the optimizer cannot drop.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::compute::SortOptions;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DFSchema, DFSchemaRef, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{
    Distribution, EquivalenceProperties, LexOrdering, OrderingRequirements, PhysicalExpr, PhysicalSortExpr,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, InputDistributionRequirements, Partitioning, PlanProperties,
};
use futures::StreamExt;

use super::{extension, only, unordered};

/// Gives its input in one partition, sorted by the input's last columns and without them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct InOrder {
    input: LogicalPlan,
    /// How each of those last columns sorts.
    keys: Vec<SortOptions>,
    schema: DFSchemaRef,
}

unordered!(InOrder);

impl InOrder {
    pub(crate) fn over(input: LogicalPlan, keys: Vec<SortOptions>) -> Result<LogicalPlan> {
        Self::new(input, keys).map(extension)
    }

    fn new(input: LogicalPlan, keys: Vec<SortOptions>) -> Result<Self> {
        let kept = input.schema().iter().take(input.schema().fields().len() - keys.len());
        let fields = kept.map(|(table, field)| (table.cloned(), Arc::clone(field))).collect();
        let schema = Arc::new(DFSchema::new_with_metadata(fields, input.schema().metadata().clone())?);
        Ok(Self { input, keys, schema })
    }

    pub(super) fn plan(&self, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        PassExec::over(input, self.keys.clone())
    }
}

impl UserDefinedLogicalNodeCore for InOrder {
    fn name(&self) -> &str {
        "InOrder"
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "InOrder: by the last {} columns", self.keys.len())
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        Self::new(only(inputs)?, self.keys.clone())
    }
}

/// Passes batches on, and lets nothing be pushed down. If it has keys, it requires their order, which makes the
/// optimizer add the sort, and then drops them.
#[derive(Debug)]
pub(super) struct PassExec {
    input: Arc<dyn ExecutionPlan>,
    keys: Vec<SortOptions>,
    kept: Vec<usize>,
    properties: Arc<PlanProperties>,
}

impl PassExec {
    pub(super) fn over(input: Arc<dyn ExecutionPlan>, keys: Vec<SortOptions>) -> Result<Arc<dyn ExecutionPlan>> {
        let kept: Vec<_> = (0..input.schema().fields().len() - keys.len()).collect();
        let columns = EquivalenceProperties::new(Arc::new(input.schema().project(&kept)?));
        let (emission, boundedness) = (input.properties().emission_type, input.properties().boundedness);
        let partitioning = Partitioning::UnknownPartitioning(input.properties().partitioning.partition_count());
        let properties = PlanProperties::new(columns, partitioning, emission, boundedness);
        Ok(Arc::new(Self { input, keys, kept, properties: Arc::new(properties) }))
    }
}

impl DisplayAs for PassExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for PassExec {
    fn name(&self) -> &str {
        "PassExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let input =
            if self.keys.is_empty() { Distribution::UnspecifiedDistribution } else { Distribution::SinglePartition };
        InputDistributionRequirements::new(vec![input])
    }

    fn required_input_ordering(&self) -> Vec<Option<OrderingRequirements>> {
        let schema = self.input.schema();
        let keys = (self.kept.len()..).zip(&self.keys).map(|(index, options)| {
            PhysicalSortExpr::new(Arc::new(Column::new(schema.field(index).name(), index)), *options)
        });
        vec![LexOrdering::new(keys).map(OrderingRequirements::from)]
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Self::over(only(children)?, self.keys.clone())
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let kept = self.kept.clone();
        let batches = self.input.execute(partition, context)?.map(move |batch| Ok(batch?.project(&kept)?));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
