//! The operators and functions that bound plans need beyond DataFusion's own.

mod expected;
mod fence;
mod held;
mod in_order;
mod ordered_aggregate;
mod pass;
mod single_value;
mod spool;

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{Extension, LogicalPlan, UserDefinedLogicalNode};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_planner::{ExtensionPlanner, PhysicalPlanner};

pub(crate) use expected::Expected;
pub(crate) use fence::Fence;
pub use fence::is_row_by_row;
pub(crate) use in_order::InOrder;
pub(crate) use ordered_aggregate::ordered_aggregate;
pub(crate) use pass::PassExec;
pub(crate) use single_value::single_value;
pub use spool::spool_identity;
pub(crate) use spool::{SharedRows, Spool};

/// The planners for the extension nodes in bound plans, for `DefaultPhysicalPlanner::with_extension_planners`.
pub fn extension_planners() -> Vec<Arc<dyn ExtensionPlanner + Send + Sync>> {
    vec![Arc::new(Planner)]
}

/// The same rows, with nothing known of their order or of constant columns.
///
/// Put it under a sort that is added to an optimized plan. A sort relies on those facts, which can be stale.
pub fn without_known_order(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    PassExec::over(plan, Vec::new())
}

struct Planner;

#[async_trait]
impl ExtensionPlanner for Planner {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        inputs: &[Arc<dyn ExecutionPlan>],
        _: &dyn Session,
        _: &PhysicalPlanningContext,
    ) -> Result<Option<Arc<dyn ExecutionPlan>>> {
        let ([input], node) = (inputs, node.as_any()) else { return Ok(None) };
        let input = Arc::clone(input);
        if let Some(node) = node.downcast_ref::<InOrder>() {
            return node.plan(input).map(Some);
        }
        if let Some(node) = node.downcast_ref::<Fence>() {
            return node.plan(input).map(Some);
        }
        if let Some(node) = node.downcast_ref::<Expected>() {
            return node.plan(input).map(Some);
        }
        Ok(node.downcast_ref::<Spool>().map(|node| node.plan(input)))
    }
}

fn extension(node: impl UserDefinedLogicalNode + 'static) -> LogicalPlan {
    LogicalPlan::Extension(Extension { node: Arc::new(node) })
}

fn only<T>(mut inputs: Vec<T>) -> Result<T> {
    inputs.pop().filter(|_| inputs.is_empty()).ok_or_else(|| internal_datafusion_err!("expected one input"))
}

/// The trait for logical nodes asks for `PartialOrd`, which schemas lack. Only equal nodes compare.
macro_rules! unordered {
    ($node:ty) => {
        impl PartialOrd for $node {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                (self == other).then_some(std::cmp::Ordering::Equal)
            }
        }
    };
}
use unordered;
