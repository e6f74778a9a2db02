//! The rules that optimize physical plans.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::aggregate_statistics::AggregateStatistics;
use datafusion::physical_optimizer::ensure_requirements::EnsureRequirements;
use datafusion::physical_optimizer::filter_pushdown::FilterPushdown;
use datafusion::physical_optimizer::join_selection::JoinSelection;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::sorts::sort::SortExec;

use super::wide::UnlessWide;
use crate::nodes::PassExec;

/// The physical optimizer rules for bound plans: DataFusion's own but one, and two guards. Keep the first right
/// before `EnsureRequirements`, and so after any rule that changes joins.
pub fn physical_rules() -> Vec<Arc<dyn PhysicalOptimizerRule + Send + Sync>> {
    let mut rules = PhysicalOptimizer::new().rules;
    // This one answers 1 for `count(DISTINCT c)` of a constant `c`, even if it is NULL or there are no rows.
    rules.retain(|rule| rule.name() != AggregateStatistics::new().name());
    for rule in rules.iter_mut().filter(|rule| rule.name().starts_with(FilterPushdown::new().name())) {
        *rule = Arc::new(UnlessWide(Arc::clone(rule)));
    }
    let sorts_chosen = rules.iter().position(|rule| rule.name() == EnsureRequirements::new().name());
    rules.insert(sorts_chosen.unwrap_or(0), Arc::new(ForgetStaleFacts));
    let sides_chosen = rules.iter().position(|rule| rule.name() == JoinSelection::new().name());
    rules.insert(sides_chosen.map_or(0, |position| position + 1), Arc::new(DropEstimates));
    rules.push(Arc::new(UnlimitOrderedDistinct));
    rules
}

/// Takes out the operators that [`order_joins`](crate::order_joins) put under each join.
#[derive(Debug)]
struct DropEstimates;

impl PhysicalOptimizerRule for DropEstimates {
    fn name(&self) -> &str {
        "drop_estimates"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let bare = plan.transform_up(|node| {
            Ok(PassExec::expected_input(node.as_ref()).map_or_else(|| Transformed::no(node), Transformed::yes))
        });
        Ok(bare?.data)
    }
}

/// Takes the limit off a `DISTINCT` whose input turned out to be ordered after it got one, as DataFusion cannot run
/// that. The limit only saves work: another above it cuts the rows.
#[derive(Debug)]
struct UnlimitOrderedDistinct;

impl PhysicalOptimizerRule for UnlimitOrderedDistinct {
    fn name(&self) -> &str {
        "unlimit_ordered_distinct"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let cannot_run = |node: &&AggregateExec| {
            node.aggr_expr().is_empty()
                && node.limit_options().is_some_and(|limit| limit.descending.is_none())
                && !node.is_unordered_unfiltered_group_by_distinct()
        };
        let mended = plan.transform_up(|node| match node.downcast_ref::<AggregateExec>().filter(cannot_run) {
            Some(distinct) => Ok(Transformed::yes(Arc::new(distinct.with_new_limit_options(None)) as _)),
            None => Ok(Transformed::no(node)),
        });
        Ok(mended?.data)
    }
}

/// Hides from grouping sets all that is known of their input, and from a sort, a window or a grouping that one of its
/// keys is said to equal an expression or, over a join, to be constant.
///
/// DataFusion goes on believing that a column is constant, or equal to another, after an outer join or a grouping set
/// has put NULLs in it. It then skips the sort, or sorts by the other column. After an inner join it skips the sort
/// too, but later forgets why and rejects its own plan, as it does after `WHERE f(a, b) = a`.
#[derive(Debug)]
struct ForgetStaleFacts;

impl PhysicalOptimizerRule for ForgetStaleFacts {
    fn name(&self) -> &str {
        "forget_stale_facts"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let guarded = plan.transform_up(|node| {
            let has_sets =
                node.downcast_ref::<AggregateExec>().is_some_and(|node| node.group_expr().has_grouping_set());
            let mut keys = keys_of_inputs(node.as_ref()).into_iter();
            node.map_children(|input| {
                let keys = keys.next().unwrap_or_default();
                if has_sets
                    || equals_an_expression(&input, &keys)
                    || (has_constant(&input, &keys)? && input.exists(|below| Ok(below.children().len() == 2))?)
                {
                    return PassExec::over(input, Vec::new()).map(Transformed::yes);
                }
                Ok(Transformed::no(input))
            })
        });
        Ok(guarded?.data)
    }
}

fn equals_an_expression(input: &Arc<dyn ExecutionPlan>, keys: &[Arc<dyn PhysicalExpr>]) -> bool {
    let mut classes = input.properties().equivalence_properties().eq_group().iter();
    classes.any(|equal| keys.iter().any(|key| equal.contains(key)) && equal.iter().any(|it| !it.children().is_empty()))
}

/// Also looks further down, since a sort may be pushed to where its key is constant and dropped there.
fn has_constant(input: &Arc<dyn ExecutionPlan>, keys: &[Arc<dyn PhysicalExpr>]) -> Result<bool> {
    let is_constant = |node: &Arc<dyn ExecutionPlan>, key: &Arc<dyn PhysicalExpr>| {
        node.properties().equivalence_properties().is_expr_constant(key).is_some()
    };
    if keys.is_empty() || keys.iter().any(|key| is_constant(input, key)) {
        return Ok(!keys.is_empty());
    }
    let names: Vec<_> = keys.iter().filter_map(|key| key.downcast_ref::<Column>()).map(Column::name).collect();
    input.exists(|below| {
        let schema = below.schema();
        let mut columns = names.iter().filter_map(|name| Some(Column::new(name, schema.fields().find(name)?.0)));
        Ok(columns.any(|column| is_constant(below, &(Arc::new(column) as _))))
    })
}

/// What an operator sorts or groups each of its inputs by.
fn keys_of_inputs(node: &dyn ExecutionPlan) -> Vec<Vec<Arc<dyn PhysicalExpr>>> {
    if let Some(sort) = node.downcast_ref::<SortExec>() {
        return vec![sort.expr().iter().map(|key| Arc::clone(&key.expr)).collect()];
    }
    if let Some(aggregate) = node.downcast_ref::<AggregateExec>() {
        return vec![aggregate.group_expr().input_exprs()];
    }
    let orders = node.required_input_ordering().into_iter();
    orders
        .map(|order| order.iter().flat_map(|order| order.first().iter()).map(|key| Arc::clone(&key.expr)).collect())
        .collect()
}
