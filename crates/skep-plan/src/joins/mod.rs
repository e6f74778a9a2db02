//! Choosing the order of joins, and which side of each is held in memory, from estimates of the scans.

mod estimate;
mod graph;
mod twins;

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, Projection, TableScan};

pub use self::estimate::Estimate;
use self::graph::Graph;
use self::twins::{Twins, is_joined};
use crate::nodes::{Expected, Spool};
use crate::with_stack;

/// A larger grouping or join is run for each of its readers, whose joins can then prune it.
const MOST_SHARED_VALUES: f64 = 2e7;
/// Holding the rows of a join pays only if they are few, out of those of its largest table.
const MOST_KEPT_BY_A_SHARED_JOIN: f64 = 0.1;

/// The columns by which a plan joins, or groups below a join, under each name that they have on their way up from a
/// scan. An [`Estimate`] is better for knowing how many values these hold. `None` if the plan has no join.
pub fn join_columns(plan: &LogicalPlan) -> Result<Option<HashSet<Column>>> {
    let mut columns: Option<HashSet<Column>> = None;
    plan.apply(|node| {
        match (node, &mut columns) {
            (LogicalPlan::Join(join), columns) => {
                let keys = join.on.iter().flat_map(|(left, right)| [left, right]);
                columns.get_or_insert_default().extend(keys.filter_map(estimate::source_column).cloned());
            }
            (LogicalPlan::Aggregate(aggregate), Some(columns)) => {
                columns.extend(aggregate.group_expr.iter().filter_map(estimate::source_column).cloned());
            }
            (LogicalPlan::Projection(projection), Some(columns)) => {
                for (expr, column) in projection.expr.iter().zip(projection.schema.columns()) {
                    if columns.contains(&column) {
                        columns.extend(estimate::source_column(expr).cloned());
                    }
                }
            }
            (LogicalPlan::Union(union), Some(columns)) => {
                for (at, column) in union.schema.columns().iter().enumerate() {
                    if columns.contains(column) {
                        columns
                            .extend(union.inputs.iter().map(|input| Column::from(input.schema().qualified_field(at))));
                    }
                }
            }
            _ => {}
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(columns)
}

/// Reorders the inner joins of an optimized plan so that few rows pass between them, and tells the physical planner how
/// large each side of every join is. A grouping that the plan repeats is run once, and so is a join that keeps few
/// rows.
///
/// Estimates change only the speed, and the order of rows that have none.
pub fn order_joins(plan: LogicalPlan, scans: &dyn Fn(&TableScan) -> Estimate) -> Result<LogicalPlan> {
    Ok(Orderer { scans, twins: Twins::in_plan(&plan, scans) }.visit(plan)?.plan)
}

/// A plan, and a guess at its rows.
struct Estimated {
    plan: LogicalPlan,
    estimate: Estimate,
}

impl Estimated {
    fn into_join_input(self) -> Arc<LogicalPlan> {
        Arc::new(Expected::over(self.plan, self.estimate.rows))
    }
}

struct Orderer<'a> {
    scans: &'a dyn Fn(&TableScan) -> Estimate,
    twins: Twins<'a>,
}

impl Orderer<'_> {
    fn visit(&self, plan: LogicalPlan) -> Result<Estimated> {
        self.shared(&plan)?.map_or_else(|| self.order(plan), Ok)
    }

    /// A plan's rows from the one run of it and its twins, if it has any and holding their rows pays.
    fn shared(&self, plan: &LogicalPlan) -> Result<Option<Estimated>> {
        let Some((twin, positions)) = self.twins.find(plan) else { return Ok(None) };
        let Estimated { plan: all, estimate } = match twin.ordered.get() {
            Some(ordered) => ordered,
            None => self.order(twin.plan.clone()).map(|ordered| twin.ordered.get_or_init(|| ordered))?,
        };
        let is_cheap_to_repeat =
            is_joined(plan) && estimate.rows > estimate.unfiltered_rows * MOST_KEPT_BY_A_SHARED_JOIN;
        if is_cheap_to_repeat || estimate.rows * all.schema().fields().len() as f64 > MOST_SHARED_VALUES {
            return Ok(None);
        }
        let renamed = positions.into_iter().zip(plan.schema().columns()).map(|(position, own)| {
            Expr::from(all.schema().qualified_field(position)).alias_qualified(own.relation, own.name)
        });
        let spool = Arc::new(Spool::sharing(all.clone(), twin.rows.clone()));
        let plan = LogicalPlan::Projection(Projection::try_new(renamed.collect(), spool)?);
        Ok(Some(Estimated { estimate: Estimate::of(&plan, vec![estimate.clone()]), plan }))
    }

    fn order(&self, plan: LogicalPlan) -> Result<Estimated> {
        if let LogicalPlan::TableScan(scan) = &plan {
            return Ok(Estimated { estimate: (self.scans)(scan), plan });
        }
        if let Some((graph, inputs)) = Graph::of(&plan) {
            let inputs = inputs.into_iter().map(|input| with_stack(|| self.visit(input.clone())));
            return graph.join(inputs.collect::<Result<_>>()?);
        }
        let (mut inputs, is_join) = (Vec::new(), matches!(plan, LogicalPlan::Join(_)));
        // A join has the shape of the projection that picks its columns, and must not be taken for its twin.
        let only_picks = !is_join && is_joined(&plan);
        let plan = plan.map_children(|input| {
            let Estimated { plan, estimate } =
                with_stack(|| if only_picks { self.order(input) } else { self.visit(input) })?;
            let plan = if is_join { Expected::over(plan, estimate.rows) } else { plan };
            inputs.push(estimate);
            Ok(Transformed::yes(plan))
        })?;
        Ok(Estimated { estimate: Estimate::of(&plan.data, inputs), plan: plan.data })
    }
}
