//! A node that hides unique keys from the optimizer.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use datafusion::common::{DFSchemaRef, FunctionalDependencies, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};

use super::{extension, only, unordered};

/// Passes rows on unchanged, under a schema without functional dependencies.
///
/// `Unnest` claims that a key of its input is still a key, and the optimizer then drops columns from a later
/// `GROUP BY` or `ORDER BY`. The physical plan has no node for a fence.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fence {
    input: LogicalPlan,
    schema: DFSchemaRef,
}

unordered!(Fence);

impl Fence {
    pub(crate) fn over(input: LogicalPlan) -> Result<LogicalPlan> {
        Self::new(input).map(extension)
    }

    /// What stands under `plan`, if that is a fence.
    pub(crate) fn input_of(plan: &LogicalPlan) -> Option<&LogicalPlan> {
        let LogicalPlan::Extension(extension) = plan else { return None };
        extension.node.as_any().downcast_ref::<Self>().map(|fence| &fence.input)
    }

    fn new(input: LogicalPlan) -> Result<Self> {
        let schema = input.schema().as_ref().clone().with_functional_dependencies(FunctionalDependencies::empty())?;
        Ok(Self { input, schema: Arc::new(schema) })
    }
}

impl UserDefinedLogicalNodeCore for Fence {
    fn name(&self) -> &str {
        "Fence"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        HashSet::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Fence")
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        Self::new(only(inputs)?)
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![output_columns.to_vec()])
    }

    fn supports_limit_pushdown(&self) -> bool {
        true
    }
}
