//! A sort that the optimizer cannot drop.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::compute::SortOptions;
use datafusion::common::{DFSchema, DFSchemaRef, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};
use datafusion::physical_plan::ExecutionPlan;

use super::{PassExec, extension, only, unordered};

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
