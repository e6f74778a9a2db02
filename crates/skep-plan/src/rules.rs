//! The rules that optimize bound plans.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, HashMap, Result, ScalarValue};
use datafusion::logical_expr::utils::{conjunction, find_valid_equijoin_key_pair, split_conjunction_owned};
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, Join, LogicalPlan, Operator, Projection, lit, when};
use datafusion::optimizer::common_subexpr_eliminate::CommonSubexprEliminate;
use datafusion::optimizer::eliminate_cross_join::EliminateCrossJoin;
use datafusion::optimizer::eliminate_duplicated_expr::EliminateDuplicatedExpr;
use datafusion::optimizer::eliminate_filter::EliminateFilter;
use datafusion::optimizer::eliminate_join::EliminateJoin;
use datafusion::optimizer::eliminate_limit::EliminateLimit;
use datafusion::optimizer::eliminate_outer_join::EliminateOuterJoin;
use datafusion::optimizer::extract_equijoin_predicate::ExtractEquijoinPredicate;
use datafusion::optimizer::filter_null_join_keys::FilterNullJoinKeys;
use datafusion::optimizer::optimize_projections::OptimizeProjections;
use datafusion::optimizer::optimize_unions::OptimizeUnions;
use datafusion::optimizer::propagate_empty_relation::PropagateEmptyRelation;
use datafusion::optimizer::push_down_filter::PushDownFilter;
use datafusion::optimizer::push_down_limit::PushDownLimit;
use datafusion::optimizer::simplify_expressions::SimplifyExpressions;
use datafusion::optimizer::{AnalyzerRule, ApplyOrder, OptimizerConfig, OptimizerRule};

use crate::algebra::size;
use crate::nodes::Fence;

/// The analyzer rules that bound plans need. There are none, since every cast is explicit.
pub fn analyzer_rules() -> Vec<Arc<dyn AnalyzerRule + Send + Sync>> {
    Vec::new()
}

/// The optimizer rules for bound plans, to use in place of DataFusion's own list.
///
/// That list has rules for subqueries and `DISTINCT`, which bound plans do not hold, and two that need a guard.
pub fn optimizer_rules() -> Vec<Arc<dyn OptimizerRule + Send + Sync>> {
    vec![
        Arc::new(OptimizeUnions::new()),
        Arc::new(SimplifyExpressions::new()),
        Arc::new(EliminateJoin::new()),
        Arc::new(ExtractJoinKeys),
        Arc::new(EliminateDuplicatedExpr::new()),
        Arc::new(EliminateFilter::new()),
        Arc::new(EliminateCrossJoin::new()),
        Arc::new(EliminateLimit::new()),
        Arc::new(PropagateEmptyRelation::new()),
        Arc::new(FilterNullJoinKeys::default()),
        Arc::new(EliminateOuterJoin::new()),
        Arc::new(PushDownLimit::new()),
        Arc::new(PushDownSafeFilters),
        Arc::new(ExtractJoinKeys),
        Arc::new(CommonSubexprEliminate::new()),
        Arc::new(OptimizeProjections::new()),
    ]
}

/// Finds the keys of hash joins, with each `<=>` written as two plain equalities.
///
/// DataFusion keeps one flag for a whole join that says whether NULL keys match. It cannot hash `=` and `<=>`
/// together, and its other rules add keys to a join and merge joins without regard to that flag.
#[derive(Debug)]
struct ExtractJoinKeys;

impl OptimizerRule for ExtractJoinKeys {
    fn name(&self) -> &str {
        "extract_join_keys"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::BottomUp)
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let LogicalPlan::Join(mut join) = plan else { return Ok(Transformed::no(plan)) };
        let mut conditions = Vec::new();
        for condition in join.filter.take().map(split_conjunction_owned).unwrap_or_default() {
            match null_safe_keys(&condition, &join)? {
                Some(equalities) => conditions.extend(equalities),
                None => conditions.push(condition),
            }
        }
        join.filter = conjunction(conditions);
        ExtractEquijoinPredicate::new().rewrite(LogicalPlan::Join(join), config)
    }
}

fn null_safe_keys(condition: &Expr, join: &Join) -> Result<Option<[Expr; 2]>> {
    let Expr::BinaryExpr(BinaryExpr { left, op: Operator::IsNotDistinctFrom, right }) = condition else {
        return Ok(None);
    };
    let Some((left, right)) = find_valid_equijoin_key_pair(left, right, join.left.schema(), join.right.schema())?
    else {
        return Ok(None);
    };
    let filled = |key: &Expr, schema: &DFSchema| {
        let filler = ScalarValue::new_default(&key.get_type(schema)?)?;
        let filler = if filler.data_type().is_null() { lit(true) } else { lit(filler) };
        when(key.clone().is_null(), filler).otherwise(key.clone())
    };
    let values = filled(&left, join.left.schema())?.eq(filled(&right, join.right.schema())?);
    Ok(Some([values, left.is_null().eq(right.is_null())]))
}

/// Pushes filters down, but not where DataFusion's rule would change the rows or make the filter explode in size.
#[derive(Debug)]
struct PushDownSafeFilters;

impl OptimizerRule for PushDownSafeFilters {
    fn name(&self) -> &str {
        "push_down_safe_filters"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let (mut below, mut predicates) = (&plan, Vec::new());
        while let LogicalPlan::Filter(filter) = below {
            predicates.push(&filter.predicate);
            below = &filter.input;
        }
        let stays = match below {
            // A condition that reads no column would be pushed below these, which give a row even for no input.
            LogicalPlan::Aggregate(aggregate) => matches!(aggregate.group_expr[..], [] | [Expr::GroupingSet(_)]),
            LogicalPlan::Extension(_) => Fence::input_of(below).is_none(),
            LogicalPlan::Projection(projection) => grows_too_much(&predicates, projection),
            _ => false,
        };
        if stays { Ok(Transformed::no(plan)) } else { PushDownFilter::new().rewrite(plan, config) }
    }
}

/// A filter takes a copy of a projection's expression for each use of its column, which doubles it at each `x + x`.
fn grows_too_much(predicates: &[&Expr], projection: &Projection) -> bool {
    const MOST_COPIED_NODES: usize = 1_000;
    let mut uses = HashMap::new();
    predicates.iter().for_each(|predicate| predicate.add_column_ref_counts(&mut uses));
    let copied = uses.into_iter().filter_map(|(column, count)| {
        let expr = &projection.expr[projection.schema.maybe_index_of_column(column)?];
        // An alias and a column, or less, is no growth.
        Some((count - 1) * size(expr).saturating_sub(2))
    });
    copied.sum::<usize>() > MOST_COPIED_NODES
}
