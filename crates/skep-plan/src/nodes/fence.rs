//! A node that keeps the optimizer from looking through it.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, DFSchemaRef, FunctionalDependencies, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};
use datafusion::physical_plan::ExecutionPlan;

use super::{PassExec, extension, only, unordered};
use crate::algebra::size;

/// Passes rows on unchanged, under a schema without functional dependencies.
///
/// `Unnest` claims that a key of its input is still a key, and the optimizer then drops columns from a later
/// `GROUP BY` or `ORDER BY`. A fence under it prevents that.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fence {
    input: LogicalPlan,
    /// The columns whose expressions must not be copied into the operators above.
    opaque: Vec<String>,
    schema: DFSchemaRef,
}

unordered!(Fence);

impl Fence {
    pub(crate) fn over(input: LogicalPlan) -> Result<LogicalPlan> {
        Self::new(input, Vec::new()).map(extension)
    }

    /// Fences the columns that would be huge if written in terms of the scans.
    ///
    /// Several of DataFusion's rules replace a column by its expression, and over a chain of `x + x AS x` each
    /// such step doubles the work.
    pub(crate) fn stop_inlining(plan: LogicalPlan) -> Result<LogicalPlan> {
        const MOST_INLINED_NODES: usize = 500;
        let mut added_by: HashMap<Column, usize> = HashMap::new();
        let fenced = plan.transform_up(|node| {
            let LogicalPlan::Projection(projection) = &node else { return Ok(Transformed::no(node)) };
            let mut opaque = Vec::new();
            for (expr, column) in projection.expr.iter().zip(projection.schema.columns()) {
                let Expr::Alias(alias) = expr else { continue };
                let uses = alias.expr.column_refs_counts();
                let inlined: usize = uses.iter().map(|(read, count)| count * added_by.get(*read).unwrap_or(&0)).sum();
                if inlined > MOST_INLINED_NODES && alias.expr.try_as_col().is_none() {
                    opaque.push(column.name);
                } else {
                    // The branches of a union define the same columns.
                    let added = added_by.entry(column).or_default();
                    *added = (*added).max(inlined + size(&alias.expr) - 1);
                }
            }
            Ok(if opaque.is_empty() {
                Transformed::no(node)
            } else {
                Transformed::yes(extension(Self::new(node, opaque)?))
            })
        });
        Ok(fenced?.data)
    }

    /// What stands under `plan`, if that is a fence.
    pub(crate) fn input_of(plan: &LogicalPlan) -> Option<&LogicalPlan> {
        let LogicalPlan::Extension(extension) = plan else { return None };
        extension.node.as_any().downcast_ref::<Self>().map(|fence| &fence.input)
    }

    fn new(input: LogicalPlan, opaque: Vec<String>) -> Result<Self> {
        let schema = input.schema().as_ref().clone().with_functional_dependencies(FunctionalDependencies::empty())?;
        Ok(Self { input, opaque, schema: Arc::new(schema) })
    }

    pub(super) fn plan(&self, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        if self.opaque.is_empty() { Ok(input) } else { PassExec::over(input, Vec::new()) }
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
        self.opaque.iter().cloned().collect()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Fence")
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        Self::new(only(inputs)?, self.opaque.clone())
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![output_columns.to_vec()])
    }

    fn supports_limit_pushdown(&self) -> bool {
        true
    }
}

/// Whether each row of a plan comes from one row of one table. Hive runs such a query as a fetch, in file order.
pub fn is_row_by_row(plan: &LogicalPlan) -> bool {
    use LogicalPlan::{Extension, Filter, Limit, Projection, SubqueryAlias, TableScan, Unnest};
    std::iter::successors(Some(plan), |node| node.inputs().first().copied()).all(|node| match node {
        Extension(extension) => extension.node.as_any().is::<Fence>(),
        _ => matches!(node, Projection(_) | Filter(_) | Limit(_) | SubqueryAlias(_) | Unnest(_) | TableScan(_)),
    })
}
