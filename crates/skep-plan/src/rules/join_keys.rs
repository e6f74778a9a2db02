//! Making the computed keys of joins into columns.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, Join, LogicalPlan, Projection, ident};

/// The same optimized plan, with columns for the keys of all its joins.
///
/// DataFusion's physical planner would add them too, but in the order of a hash set, which differs among the processes
/// of a cluster, and with a walk over the whole input for each of its columns.
pub fn with_keys_projected(plan: LogicalPlan) -> Result<LogicalPlan> {
    let mut named = 0;
    let mut project = |input: &Arc<LogicalPlan>, keys: &mut [Expr]| {
        if keys.iter().all(|key| key.try_as_col().is_some()) {
            return Ok(Arc::clone(input));
        }
        let mut columns = Vec::from_iter(input.schema().columns().into_iter().map(Expr::Column));
        for key in keys.iter_mut().filter(|key| key.try_as_col().is_none()) {
            named += 1;
            let name = format!("#key{named}");
            columns.push(std::mem::replace(key, ident(&name)).alias(name));
        }
        Projection::try_new(columns, Arc::clone(input)).map(|rows| Arc::new(LogicalPlan::Projection(rows)))
    };
    let projected = plan.transform_up(|node| {
        let LogicalPlan::Join(join) = &node else { return Ok(Transformed::no(node)) };
        let (mut left_keys, mut right_keys): (Vec<_>, Vec<_>) = join.on.iter().cloned().unzip();
        if left_keys.iter().chain(&right_keys).all(|key| key.try_as_col().is_some()) {
            return Ok(Transformed::no(node));
        }
        let (left, right) = (project(&join.left, &mut left_keys)?, project(&join.right, &mut right_keys)?);
        let (on, filter) = (left_keys.into_iter().zip(right_keys).collect(), join.filter.clone());
        let Join { join_type, join_constraint, null_equality, null_aware, .. } = *join;
        let wider = Join::try_new(left, right, on, filter, join_type, join_constraint, null_equality, null_aware)?;
        let columns = join.schema.columns().into_iter().map(Expr::Column).collect();
        let narrowed =
            Projection::try_new_with_schema(columns, Arc::new(LogicalPlan::Join(wider)), Arc::clone(&join.schema))?;
        Ok(Transformed::yes(LogicalPlan::Projection(narrowed)))
    });
    Ok(projected?.data)
}
