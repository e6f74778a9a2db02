//! Handing the keys of a join's gathered side to the scans of its other side, before those start.
//!
//! A row without such a key would be dropped by the join, so the scan need not decode the rest of it.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::{JoinType, NullEquality};
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::{CastExpr, Column};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::union::{InterleaveExec, UnionExec};

use super::key_set::KeySet;
use super::source::FileScan;
use crate::expression::evaluate;
use crate::operator::StandIn;

/// A field of an operator's output.
type Field<'a> = (&'a dyn ExecutionPlan, usize);

/// `left` is all of the join's left side.
pub(crate) fn share_keys(join: &HashJoinExec, left: &[&RecordBatch]) -> Result<()> {
    use JoinType::{Inner, Left, LeftAnti, LeftMark, LeftSemi, RightSemi};
    let drops_unmatched = matches!(join.join_type(), Inner | Left | LeftSemi | LeftAnti | LeftMark | RightSemi);
    if !drops_unmatched || join.null_equality() != NullEquality::NullEqualsNothing {
        return Ok(());
    }
    let rows = left.iter().map(|batch| batch.num_rows()).sum();
    for (left_key, right_key) in join.on() {
        let key_type = left_key.data_type(&join.left().schema())?;
        let (mut scans, mut pending) = (Vec::new(), Vec::from_iter(read_by(right_key, join.right())));
        while let Some((plan, position)) = pending.pop() {
            if !KeySet::can_test(&key_type, plan.schema().field(position).data_type()) || plan.fetch().is_some() {
                continue;
            }
            match FileScan::behind(plan) {
                Some(scan) => scans.extend(scan.wants_keys(rows).then_some((scan, position))),
                None => pending.extend(origins(plan, position)),
            }
        }
        if !scans.is_empty() {
            let keys = left.iter().map(|batch| evaluate(left_key, batch)).collect::<Result<Vec<_>, _>>()?;
            let keys = Arc::new(KeySet::new(&keys)?);
            scans.into_iter().for_each(|(scan, position)| scan.keep_only(position, Arc::clone(&keys)));
        }
    }
    Ok(())
}

/// The field that an expression gives, perhaps as a wider number.
fn read_by<'a>(expr: &PhysicalExprRef, input: &'a Arc<dyn ExecutionPlan>) -> Option<Field<'a>> {
    let Some(cast) = expr.downcast_ref::<CastExpr>() else {
        return Some((input.as_ref(), expr.downcast_ref::<Column>()?.index()));
    };
    let from = cast.expr().data_type(&input.schema()).ok()?;
    read_by(cast.expr(), input).filter(|_| KeySet::can_test(cast.cast_type(), &from))
}

/// The fields of an operator's inputs at which rows can be dropped for their value, so that only output rows with that
/// value in this field change.
fn origins(plan: &dyn ExecutionPlan, position: usize) -> Vec<Field<'_>> {
    if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
        return Vec::from_iter(read_by(&projection.expr()[position].expr, projection.input()));
    }
    if let Some(filter) = plan.downcast_ref::<FilterExec>() {
        return vec![(filter.input().as_ref(), filter.projection().as_ref().map_or(position, |kept| kept[position]))];
    }
    if let Some(aggregate) = plan.downcast_ref::<AggregateExec>() {
        let groups = aggregate.group_expr();
        let key =
            groups.expr().get(position).filter(|_| !groups.has_grouping_set() && aggregate.limit_options().is_none());
        return Vec::from_iter(key.and_then(|(key, _)| read_by(key, aggregate.input())));
    }
    if let Some(join) = plan.downcast_ref::<HashJoinExec>() {
        return join_origins(join, join.projection.as_ref().map_or(position, |kept| kept[position]));
    }
    let passes_rows_on = plan.is::<StandIn>()
        || plan.is::<RepartitionExec>()
        || plan.is::<CoalescePartitionsExec>()
        || plan.is::<SortExec>()
        || plan.is::<UnionExec>()
        || plan.is::<InterleaveExec>()
        || plan.name() == "CooperativeExec";
    plan.children().into_iter().filter(|_| passes_rows_on).map(|input| (input.as_ref(), position)).collect()
}

fn join_origins(join: &HashJoinExec, position: usize) -> Vec<Field<'_>> {
    use JoinType::{Inner, Left, LeftAnti, LeftMark, LeftSemi, Right, RightAnti, RightMark, RightSemi};
    let (left, right) = (join.left(), join.right());
    let left_fields =
        if matches!(join.join_type(), RightSemi | RightAnti | RightMark) { 0 } else { left.schema().fields().len() };
    match (join.join_type(), position.checked_sub(left_fields)) {
        _ if join.null_aware => Vec::new(),
        (Inner | Left | LeftSemi | LeftAnti | LeftMark, None) => vec![(left.as_ref(), position)],
        (Inner | Right | RightSemi | RightAnti | RightMark, Some(position))
            if position < right.schema().fields().len() =>
        {
            // The left side is read first, so it does not get the test by way of this join's own keys.
            let is_this =
                |key: &PhysicalExprRef| key.downcast_ref::<Column>().is_some_and(|key| key.index() == position);
            let equal = join.on().iter().find(|(_, key)| is_this(key)).and_then(|(key, _)| read_by(key, left));
            equal.into_iter().chain([(right.as_ref(), position)]).collect()
        }
        _ => Vec::new(),
    }
}
