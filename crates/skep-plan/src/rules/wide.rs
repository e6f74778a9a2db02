//! Stand-ins for the rules whose time grows with the square of the number of columns.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, DFSchemaRef, Result};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, Projection, TableScan, TableScanBuilder};
use datafusion::optimizer::optimize_projections::OptimizeProjections;
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::projection::ProjectionExec;

use crate::algebra::is_wide;

/// A rule that rebuilds operators even if it has nothing to change, with a test for whether it could.
#[derive(Debug)]
pub(super) struct OnlyIf<R>(pub(super) R, pub(super) fn(&LogicalPlan) -> Result<bool>);

impl<R: OptimizerRule> OptimizerRule for OnlyIf<R> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        if (self.1)(&plan)? { self.0.rewrite(plan, config) } else { Ok(Transformed::no(plan)) }
    }
}

pub(super) fn has_join(plan: &LogicalPlan) -> Result<bool> {
    plan.exists(|node| Ok(matches!(node, LogicalPlan::Join(_))))
}

pub(super) fn may_repeat_a_key(node: &LogicalPlan) -> Result<bool> {
    let LogicalPlan::Aggregate(Aggregate { group_expr: keys, .. }) = node else { return Ok(true) };
    Ok(HashSet::<&Expr>::from_iter(keys).len() < keys.len())
}

/// A physical rule that pushes filters down, left out where it costs much and gains little: over a wide projection and
/// no join. The logical rule has moved the filters that were written.
#[derive(Debug)]
pub(super) struct UnlessWide(pub(super) Arc<dyn PhysicalOptimizerRule + Send + Sync>);

impl PhysicalOptimizerRule for UnlessWide {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn schema_check(&self) -> bool {
        self.0.schema_check()
    }

    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, options: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let is_costly = plan.exists(|node| Ok(node.is::<ProjectionExec>() && is_wide(node.schema().fields())))?;
        if is_costly && !plan.exists(|node| Ok(node.children().len() > 1))? {
            Ok(plan)
        } else {
            self.0.optimize(plan, options)
        }
    }
}

/// Drops the columns that nothing reads. A chain of simple operators over one scan, with many columns in use, is
/// pruned here, and any other plan by DataFusion's rule, which also merges projections.
#[derive(Debug)]
pub(super) struct PruneColumns;

impl OptimizerRule for PruneColumns {
    fn name(&self) -> &str {
        "prune_columns"
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        if !is_wide_chain(&plan) {
            return OptimizeProjections::new().rewrite(plan, config);
        }
        let mut wanted: HashSet<_> = plan.schema().columns().into_iter().collect();
        // Every column has a name of its own, so one set serves all operators.
        plan.transform_down(|node| {
            let node = without_unwanted(node, &wanted)?;
            node.apply_expressions(|expr| {
                wanted.extend(expr.column_refs().into_iter().cloned());
                Ok(TreeNodeRecursion::Continue)
            })?;
            Ok(Transformed::yes(node))
        })
    }
}

fn is_wide_chain(mut plan: &LogicalPlan) -> bool {
    let mut computes_many = false;
    loop {
        computes_many |=
            matches!(plan, LogicalPlan::Projection(_) | LogicalPlan::Aggregate(_)) && is_wide(plan.schema().fields());
        plan = match plan {
            LogicalPlan::TableScan(_) => return computes_many,
            LogicalPlan::Aggregate(node) if !matches!(node.group_expr[..], [Expr::GroupingSet(_)]) => &node.input,
            LogicalPlan::Projection(node) => &node.input,
            LogicalPlan::Filter(node) => &node.input,
            LogicalPlan::Sort(node) => &node.input,
            LogicalPlan::Limit(node) => &node.input,
            _ => return false,
        };
    }
}

fn without_unwanted(node: LogicalPlan, wanted: &HashSet<Column>) -> Result<LogicalPlan> {
    let mut kept: Vec<_> = node.schema().columns().iter().map(|column| wanted.contains(column)).collect();
    Ok(match node {
        LogicalPlan::Projection(Projection { expr, input, schema, .. }) => LogicalPlan::Projection(
            Projection::try_new_with_schema(pick(expr, &kept), input, narrowed(&schema, &kept)?)?,
        ),
        LogicalPlan::Aggregate(Aggregate { group_expr: keys, aggr_expr: calls, input, schema, .. }) => {
            // All keys stay, and without any an aggregate needs one call.
            kept[..keys.len().max(1)].fill(true);
            let (calls, schema) = (pick(calls, &kept[keys.len()..]), narrowed(&schema, &kept)?);
            LogicalPlan::Aggregate(Aggregate::try_new_with_schema(input, keys, calls, schema)?)
        }
        LogicalPlan::TableScan(scan) => LogicalPlan::TableScan(narrowed_scan(scan, &kept)?),
        other => other,
    })
}

fn narrowed_scan(scan: TableScan, kept: &[bool]) -> Result<TableScan> {
    let positions = scan.projection.clone().unwrap_or_else(|| (0..kept.len()).collect());
    TableScanBuilder::from(scan).with_projection(Some(pick(positions, kept))).build()
}

fn narrowed(schema: &DFSchema, kept: &[bool]) -> Result<DFSchemaRef> {
    let fields = schema.iter().map(|(table, field)| (table.cloned(), Arc::clone(field)));
    Ok(Arc::new(DFSchema::new_with_metadata(pick(fields, kept), schema.metadata().clone())?))
}

fn pick<T>(items: impl IntoIterator<Item = T>, kept: &[bool]) -> Vec<T> {
    items.into_iter().zip(kept).filter_map(|(item, kept)| kept.then_some(item)).collect()
}
