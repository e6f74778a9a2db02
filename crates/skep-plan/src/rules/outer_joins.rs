//! The rule that makes an outer join inner if a join above drops the rows that it pads with NULLs.
//!
//! DataFusion's own rule sees this only in a filter. An inner join can be reordered, and prunes the scans of both
//! sides.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::common::{Column, JoinType, NullEquality, Result};
use datafusion::logical_expr::{Join, LogicalPlan};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

use crate::with_stack;

#[derive(Debug)]
pub(super) struct TightenOuterJoins;

impl OptimizerRule for TightenOuterJoins {
    fn name(&self) -> &str {
        "tighten_outer_joins"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let mut join = match plan {
            LogicalPlan::Join(join)
                if (join.join_type, join.null_equality) == (JoinType::Inner, NullEquality::NullEqualsNothing) =>
            {
                join
            }
            other => return Ok(Transformed::no(other)),
        };
        let mut has_changed = false;
        for (left, right) in &join.on {
            for (key, input) in [(left, &mut join.left), (right, &mut join.right)] {
                if let Some(key) = key.try_as_col()
                    && let Some(tightened) = without_padding(input, key)?
                {
                    (*input, has_changed) = (Arc::new(tightened), true);
                }
            }
        }
        Ok(Transformed::new_transformed(LogicalPlan::Join(join), has_changed))
    }
}

/// The plan without the rows in which a join gives NULL for `key` for lack of a match, if there are such.
fn without_padding(plan: &LogicalPlan, key: &Column) -> Result<Option<LogicalPlan>> {
    use JoinType::{Inner, Left, Right};
    let LogicalPlan::Join(join @ Join { join_type: Inner | Left | Right, .. }) = plan else { return Ok(None) };
    let is_left = join.left.schema().has_column(key);
    let below = with_stack(|| without_padding(if is_left { &join.left } else { &join.right }, key))?;
    let pads = join.join_type == if is_left { Right } else { Left };
    if below.is_none() && !pads {
        return Ok(None);
    }
    let mut join = join.clone();
    if let Some(below) = below {
        *(if is_left { &mut join.left } else { &mut join.right }) = Arc::new(below);
    }
    let kind = if pads { Inner } else { join.join_type };
    let Join { left, right, on, filter, join_constraint, null_equality, null_aware, .. } = join;
    let join = Join::try_new(left, right, on, filter, kind, join_constraint, null_equality, null_aware)?;
    Ok(Some(LogicalPlan::Join(join)))
}
