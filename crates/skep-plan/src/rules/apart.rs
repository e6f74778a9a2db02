//! Plans whose partitions run in different processes.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{JoinType, Result};
use datafusion::config::ConfigOptions;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::ensure_requirements::EnsureRequirements;
use datafusion::physical_plan::joins::{HashJoinExec, NestedLoopJoinExec, PartitionMode};
use datafusion::physical_plan::{ExecutionPlan, replace_children_if_necessary};

use super::physical_rules;
use crate::nodes::PassExec;

/// Like [`physical_rules`], for plans in which no partition of a join may rely on what another has seen.
pub fn physical_rules_apart() -> Vec<Arc<dyn PhysicalOptimizerRule + Send + Sync>> {
    let mut rules = physical_rules();
    let requirements = rules.iter().position(|rule| rule.name() == EnsureRequirements::new().name());
    // The rule before that one must stay after any that changes joins.
    rules.insert(requirements.map_or(0, |position| position.saturating_sub(1)), Arc::new(PartJoins));
    rules
}

/// Only one who sees the whole right side can tell that a row of a shared left side has no match. So such a join has
/// both sides parted by their keys or, if that cannot be done, its right side in one partition.
#[derive(Debug)]
struct PartJoins;

impl PhysicalOptimizerRule for PartJoins {
    fn name(&self) -> &str {
        "part_joins"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, options: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        if options.execution.target_partitions == 1 {
            return Ok(plan);
        }
        let parted = plan.transform_up(|node| {
            let needs_whole_right = match node.downcast_ref::<HashJoinExec>() {
                Some(join) if join.null_aware => true,
                Some(join)
                    if *join.partition_mode() == PartitionMode::CollectLeft && answers_for_left(*join.join_type()) =>
                {
                    let parted = join.builder().with_partition_mode(PartitionMode::Partitioned);
                    return parted.recompute_properties().build_exec().map(Transformed::yes);
                }
                _ => node.downcast_ref::<NestedLoopJoinExec>().is_some_and(|join| answers_for_left(*join.join_type())),
            };
            if !needs_whole_right {
                return Ok(Transformed::no(node));
            }
            let sides = vec![Arc::clone(node.children()[0]), PassExec::gathering(Arc::clone(node.children()[1]))?];
            replace_children_if_necessary(node, sides).map(Transformed::yes)
        });
        Ok(parted?.data)
    }
}

fn answers_for_left(kind: JoinType) -> bool {
    matches!(kind, JoinType::Left | JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark | JoinType::Full)
}
