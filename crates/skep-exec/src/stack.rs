//! Room on the stack. Trees and plans are walked recursively, and the caller's threads may have as little as 2 MiB.

use std::pin::pin;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan};

/// Enough to plan the deepest statement that the binder accepts. Only the part that is used costs memory.
const PLANNING_BYTES: usize = 64 << 20;

/// More than one level of a plan or of an expression takes while it runs.
const LEVEL_BYTES: usize = if cfg!(debug_assertions) { 16 << 10 } else { 4 << 10 };

/// What any thread can be trusted to have left.
const ALWAYS_FREE_BYTES: usize = 1 << 20;

/// Calls `work` on a new stack, unless this one has that many bytes left.
pub(crate) fn with_room<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(bytes, 2 * bytes, work)
}

/// Calls `work` with room for the deepest statement.
pub(crate) fn with_ample_room<T>(work: impl FnOnce() -> T) -> T {
    with_room(PLANNING_BYTES, work)
}

/// Polls a statement with room to parse and plan it.
pub(crate) async fn roomy<T>(statement: impl Future<Output = T>) -> T {
    let mut statement = pin!(statement);
    std::future::poll_fn(|task| with_ample_room(|| statement.as_mut().poll(task))).await
}

/// The stack that running a plan takes, if a thread may lack it.
pub(crate) fn unusual_need(plan: &LogicalPlan) -> Option<usize> {
    Some(plan_height(plan) * LEVEL_BYTES).filter(|bytes| *bytes > ALWAYS_FREE_BYTES)
}

fn plan_height(plan: &LogicalPlan) -> usize {
    let mut below = plan.inputs().into_iter().map(plan_height).max().unwrap_or(0);
    let _ = plan.apply_expressions(|expr| raise(&mut below, expr));
    below + 1
}

/// Raises `height` to that of an expression.
fn raise(height: &mut usize, expr: &Expr) -> datafusion::error::Result<TreeNodeRecursion> {
    let mut below = 0;
    expr.apply_children(|child| raise(&mut below, child))?;
    *height = (below + 1).max(*height);
    Ok(TreeNodeRecursion::Continue)
}
