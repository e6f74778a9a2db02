//! Pruning from a join's other side.
//!
//! Where a join compares a partition key with a small input, that input is run first, for its distinct values. They
//! then prune like an `IN` list, so the other partitions are never listed.

use std::ops::Range;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{NullEquality, ScalarValue};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{Expr, ExprSchemable, Join, JoinType, LogicalPlan, LogicalPlanBuilder, col, lit};
use datafusion::physical_plan::collect;
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};

use super::{HiveTable, ListedTable, RowOrder, attach_files, hive_scan, scans_in};
use crate::Result;
use crate::partition::mentions_only;

/// The other side is read twice, which must stay cheap.
const MOST_OTHER_BYTES: u64 = 16 << 20;
const MOST_VALUES: usize = 10_000;

/// The search for links grows faster than the plan.
pub(super) const MOST_SCANS: usize = 256;

/// Following an expression through projections can double its size at each.
const MOST_EXPRESSION_NODES: usize = 100;

/// A join condition that limits the partition keys of some scans. Scans are counted as [`scans_in`] gives them.
pub(super) struct Link<'a> {
    /// Each scan, and its side of the condition over its keys.
    pub(super) targets: Vec<(usize, Expr)>,
    other: &'a LogicalPlan,
    other_key: &'a Expr,
    pub(super) other_scans: Range<usize>,
}

/// The links in a plan whose first scan has this number.
pub(super) fn links(plan: &LogicalPlan, first_scan: usize) -> Vec<Link<'_>> {
    let (mut links, mut pending) = (Vec::new(), vec![(plan, first_scan)]);
    while let Some((node, first_scan)) = pending.pop() {
        let inputs = numbered_inputs(node, first_scan);
        if let LogicalPlan::Join(join) = node {
            for &side in droppable_sides(join) {
                let ((ours, our_start), (other, other_start)) = (inputs[side], inputs[1 - side]);
                for (left, right) in &join.on {
                    let (our_key, other_key) = if side == 0 { (left, right) } else { (right, left) };
                    let targets = trace(ours, our_start, our_key.clone());
                    if !targets.is_empty() && !other_key.is_volatile() && is_repeatable(other) {
                        let other_scans = other_start..other_start + scans_in(other).len();
                        links.push(Link { targets, other, other_key, other_scans });
                    }
                }
            }
        }
        pending.extend(inputs);
    }
    links
}

impl Link<'_> {
    /// The distinct values on the other side, which reads these tables, unless they are too many or too costly.
    pub(super) async fn values(&self, state: &SessionState, tables: Vec<ListedTable>) -> Result<Option<Vec<Expr>>> {
        // A join and an `IN` list need not agree on NaN and negative zero.
        let is_inexact = self.other_key.get_type(self.other.schema())?.is_floating();
        if is_inexact || tables.iter().map(ListedTable::work).sum::<u64>() > MOST_OTHER_BYTES {
            return Ok(None);
        }
        let other =
            attach_files(self.other.clone(), &mut tables.into_iter().map(ListedTable::unwatched), RowOrder::Any)?;
        let distinct = LogicalPlanBuilder::from(other)
            .project([self.other_key.clone().alias("key")])?
            .aggregate([col("key")], Vec::<Expr>::new())?
            .limit(0, Some(MOST_VALUES + 1))?
            .build()?;
        let mut state = state.clone();
        state.config_mut().options_mut().execution.target_partitions = 1;
        let plan = DefaultPhysicalPlanner::default().create_physical_plan(&distinct, &state).await?;
        let mut values = Vec::new();
        for batch in collect(plan, state.task_ctx()).await? {
            for row in 0..batch.num_rows() {
                values.push(ScalarValue::try_from_array(batch.column(0), row)?);
            }
        }
        Ok((values.len() <= MOST_VALUES)
            .then(|| values.into_iter().filter(|value| !value.is_null()).map(lit).collect()))
    }
}

/// Each input, with the number of its first scan.
fn numbered_inputs(node: &LogicalPlan, mut next_scan: usize) -> Vec<(&LogicalPlan, usize)> {
    let inputs = node.inputs();
    let number = |(at, &input): (usize, _)| {
        next_scan += at.checked_sub(1).map_or(0, |before| scans_in(inputs[before]).len());
        (input, next_scan)
    };
    inputs.iter().enumerate().map(number).collect()
}

/// The inputs whose rows do not matter unless they have a match.
fn droppable_sides(join: &Join) -> &'static [usize] {
    match join.join_type {
        _ if join.null_aware || join.null_equality == NullEquality::NullEqualsNull => &[],
        JoinType::Inner | JoinType::LeftSemi | JoinType::RightSemi => &[0, 1],
        JoinType::Left | JoinType::LeftAnti => &[1],
        JoinType::Right | JoinType::RightAnti => &[0],
        _ => &[],
    }
}

/// The scans whose partition keys alone give an expression over a plan's rows, each with that expression.
fn trace(plan: &LogicalPlan, first_scan: usize, expr: Expr) -> Vec<(usize, Expr)> {
    let (mut found, mut pending) = (Vec::new(), vec![(plan, first_scan, expr)]);
    while let Some((node, first_scan, expr)) = pending.pop() {
        if let Some(scan) = hive_scan(node).filter(|scan| scan.fetch.is_none()) {
            let is_on_keys =
                HiveTable::of(scan).is_some_and(|source| mentions_only(&expr, &source.table.partition_keys));
            found.extend((is_on_keys && !expr.is_volatile()).then_some((first_scan, expr)));
            continue;
        }
        for (side, (input, first_scan)) in numbered_inputs(node, first_scan).into_iter().enumerate() {
            pending.extend(over_input(node, side, input, &expr).map(|expr| (input, first_scan, expr)));
        }
    }
    found
}

/// The same expression over one of a node's inputs, if a filter on it could run there instead.
fn over_input(node: &LogicalPlan, side: usize, input: &LogicalPlan, expr: &Expr) -> Option<Expr> {
    let origin = |column| {
        let at = node.schema().maybe_index_of_column(&column)?;
        match node {
            LogicalPlan::Projection(projection) => Some(projection.expr[at].clone().unalias()),
            LogicalPlan::Aggregate(aggregate) if !matches!(aggregate.group_expr[..], [Expr::GroupingSet(_), ..]) => {
                Some(aggregate.group_expr.get(at)?.clone().unalias())
            }
            LogicalPlan::Filter(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Union(_) => {
                Some(Expr::Column(input.schema().qualified_field(at).into()))
            }
            LogicalPlan::Join(join) => {
                use JoinType::{Inner, Left, LeftAnti, LeftMark, LeftSemi, Right};
                let is_whole = matches!(
                    (join.join_type, side),
                    (Inner, _) | (Left | LeftSemi | LeftAnti | LeftMark, 0) | (Right, 1)
                );
                (is_whole && input.schema().has_column(&column)).then_some(Expr::Column(column))
            }
            _ => None,
        }
    };
    let (mut nodes, mut is_lost) = (0, false);
    let moved = expr.clone().transform_up(|part| {
        nodes += 1;
        let Expr::Column(column) = &part else { return Ok(Transformed::no(part)) };
        let moved = origin(column.clone());
        is_lost |= moved.is_none();
        Ok(Transformed::yes(moved.unwrap_or(part)))
    });
    moved.ok().filter(|_| !is_lost && nodes <= MOST_EXPRESSION_NODES).map(|moved| moved.data)
}

/// Whether a plan gives the same rows each time it runs, and not far more than it reads.
fn is_repeatable(plan: &LogicalPlan) -> bool {
    use LogicalPlan::{Aggregate, EmptyRelation, Filter, Projection, SubqueryAlias, TableScan, Union, Values};
    let varies = |expr: &Expr| {
        Ok(match expr {
            Expr::AggregateFunction(call) => !["min", "max", "count"].contains(&call.func.name()),
            other => other.is_volatile_node(),
        })
    };
    let may_vary = |node: &LogicalPlan| {
        let is_plain = match node {
            Aggregate(_) | EmptyRelation(_) | Filter(_) | Projection(_) | SubqueryAlias(_) | Union(_) | Values(_) => {
                true
            }
            TableScan(scan) => scan.fetch.is_none(),
            LogicalPlan::Join(join) => !join.on.is_empty(),
            _ => false,
        };
        let stop_if_varies =
            |expr: &Expr| Ok(if expr.exists(varies)? { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue });
        Ok(!is_plain || node.apply_expressions(stop_if_varies)? == TreeNodeRecursion::Stop)
    };
    plan.exists(may_vary).is_ok_and(|may_vary| !may_vary)
}
