//! Builders of DataFusion's operators, over columns whose names are unique in the query.
//!
//! Nothing here knows HiveQL. `LogicalPlanBuilder` is avoided because it resolves names again at every step.

mod decorrelate;
mod order;
mod stage;
mod wide;

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, NullEquality};
use datafusion::functions_window::row_number::row_number_udwf;
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::{
    Aggregate, EmptyRelation, Expr, Filter, Join, JoinConstraint, JoinType, Limit, LogicalPlan, Projection, SortExpr,
    Union, Window, lit,
};

use crate::error::Result;
use crate::limits::{self, MAX_PLAN_DEPTH, MAX_PLAN_OPERATORS};
use crate::nodes::Fence;

pub(crate) use decorrelate::{Test, has_one_row};
pub(crate) use order::Order;
pub(crate) use stage::{Stage, Step};
pub(crate) use wide::is_wide;

/// The source of names that nothing else in a query has.
#[derive(Default)]
pub(crate) struct Ids(Cell<usize>);

impl Ids {
    /// `hint#n`. The hint is there for the reader of `EXPLAIN`.
    pub(crate) fn name(&self, hint: &str) -> String {
        self.0.set(self.0.get() + 1);
        format!("{:.48}#{}", hint.split('#').next().unwrap_or(hint), self.0.get())
    }

    pub(crate) fn column(&self, hint: &str) -> Column {
        Column::new_unqualified(self.name(hint))
    }
}

pub(crate) fn value(column: &Column) -> Expr {
    Expr::Column(column.clone())
}

/// `expr` as the definition of `column`.
pub(crate) fn define(column: &Column, expr: Expr) -> Expr {
    expr.alias_qualified(column.relation.clone(), &column.name)
}

/// A reference from a subquery to a column of a query around it.
pub(crate) fn outer_reference(column: Column, data_type: DataType) -> Expr {
    Expr::OuterReferenceColumn(Arc::new(Field::new(&column.name, data_type, true)), column)
}

/// The columns that the expressions read, once each and in the order of their first use.
pub(crate) fn columns_of<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    for expr in exprs {
        expr.apply(|expr| {
            columns.extend(expr.try_as_col());
            Ok(TreeNodeRecursion::Continue)
        })?;
    }
    Ok(unique(columns).into_iter().cloned().collect())
}

pub(crate) fn unique<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// Replaces the largest parts of `expr` for which `replacement` has something.
pub(crate) fn replace(expr: Expr, replacement: impl Fn(&Expr) -> Option<Expr>) -> Result<Expr> {
    let replaced = expr.transform_down(|expr| {
        Ok(replacement(&expr).map_or(Transformed::no(expr), |new| Transformed::new(new, true, TreeNodeRecursion::Jump)))
    });
    Ok(replaced?.data)
}

/// The number of nodes in an expression.
pub(crate) fn size(expr: &Expr) -> usize {
    let mut nodes = 0;
    // The visitor gives no error.
    let _ = expr.apply(|_| {
        nodes += 1;
        Ok(TreeNodeRecursion::Continue)
    });
    nodes
}

/// Refuses a plan that is past the limits. An input that is shared counts each time, as the optimizer will see it.
pub(crate) fn check_size(plan: &LogicalPlan) -> Result<()> {
    let mut pending = vec![(plan, 1)];
    let mut operators = 0;
    while let Some((plan, depth)) = pending.pop() {
        operators += 1;
        limits::check(depth, MAX_PLAN_DEPTH, "operators on top of each other")?;
        limits::check(operators, MAX_PLAN_OPERATORS, "operators")?;
        pending.extend(plan.inputs().into_iter().map(|input| (input, depth + 1)));
    }
    Ok(())
}

pub(crate) fn one_row() -> LogicalPlan {
    LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: true, schema: Arc::new(DFSchema::empty()) })
}

pub(crate) fn project(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    if is_wide(input.schema().fields()) {
        let schema = wide::schema_of(&exprs, input.schema())?;
        return Ok(LogicalPlan::Projection(Projection::try_new_with_schema(exprs, Arc::new(input), schema)?));
    }
    Ok(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?))
}

/// Adds columns to those of `input`.
pub(crate) fn extend(input: LogicalPlan, definitions: Vec<Expr>) -> Result<LogicalPlan> {
    if definitions.is_empty() {
        return Ok(input);
    }
    let exprs = input.schema().iter().map(Expr::from).chain(definitions).collect();
    project(input, exprs)
}

/// All the conditions together.
///
/// The optimizer rebuilds a conjunction as a chain as deep as it is long, and compares its terms in pairs. A long
/// one is therefore cut into parts, which `IS TRUE` holds together.
pub(crate) fn conjunction(conditions: Vec<Expr>) -> Option<Expr> {
    const LONGEST_CHAIN: usize = 128;
    if conditions.len() <= LONGEST_CHAIN {
        return conditions.into_iter().reduce(Expr::and);
    }
    conjunction(
        conditions.chunks(LONGEST_CHAIN).filter_map(|part| conjunction(part.to_vec())).map(Expr::is_true).collect(),
    )
}

pub(crate) fn filter(input: LogicalPlan, conditions: Vec<Expr>) -> Result<LogicalPlan> {
    Ok(match conjunction(conditions) {
        Some(predicate) => LogicalPlan::Filter(Filter::try_new(predicate, Arc::new(input))?),
        None => input,
    })
}

/// A join whose keys the optimizer will find among the conditions.
pub(crate) fn join(
    left: LogicalPlan,
    right: LogicalPlan,
    kind: JoinType,
    conditions: Vec<Expr>,
) -> Result<LogicalPlan> {
    let (left, right, filter) = (Arc::new(left), Arc::new(right), conjunction(conditions));
    let nulls = NullEquality::NullEqualsNothing;
    Ok(LogicalPlan::Join(Join::try_new(left, right, Vec::new(), filter, kind, JoinConstraint::On, nulls, false)?))
}

pub(crate) fn aggregate(input: LogicalPlan, keys: &[Column], calls: Vec<Expr>) -> Result<LogicalPlan> {
    let keys: Vec<_> = unique(keys).into_iter().map(value).collect();
    if is_wide(input.schema().fields()) {
        let schema = wide::schema_of(keys.iter().chain(&calls), input.schema())?;
        return Ok(LogicalPlan::Aggregate(Aggregate::try_new_with_schema(Arc::new(input), keys, calls, schema)?));
    }
    Ok(LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input), keys, calls)?))
}

/// Adds window functions, which must all have the same partitioning and order.
pub(crate) fn window(input: LogicalPlan, calls: Vec<Expr>) -> Result<LogicalPlan> {
    // The optimizer computes what adjacent windows have in common under them all, even if it reads one's result.
    let mut under = &input;
    while let LogicalPlan::Window(window) = under {
        under = &window.input;
    }
    let reads_window = matches!(input, LogicalPlan::Window(_))
        && columns_of(&calls)?.iter().any(|column| !under.schema().has_column(column));
    let input = if reads_window { Fence::over(input)? } else { input };
    Ok(LogicalPlan::Window(Window::try_new(calls, Arc::new(input))?))
}

/// Adds `number`, a `UInt64` that counts the rows of each partition from 1.
pub(crate) fn number_rows(
    input: LogicalPlan,
    number: &Column,
    partition_by: &[Column],
    order_by: Vec<SortExpr>,
) -> Result<LogicalPlan> {
    let mut call = WindowFunction::new(row_number_udwf(), Vec::new());
    call.params.partition_by = partition_by.iter().map(value).collect();
    call.params.order_by = order_by;
    window(input, vec![define(number, call.into())])
}

pub(crate) fn limit(input: LogicalPlan, skip: u64, fetch: u64) -> LogicalPlan {
    // DataFusion adds the two, and no table comes near this many rows.
    let count = |rows: u64| Some(Box::new(lit(rows.min(1 << 61) as i64)));
    LogicalPlan::Limit(Limit { skip: count(skip), fetch: count(fetch), input: Arc::new(input) })
}

/// The rows of all branches. Each branch gives its own values for `columns`.
pub(crate) fn union(columns: &[Column], branches: Vec<(LogicalPlan, Vec<Expr>)>) -> Result<LogicalPlan> {
    let inputs = branches.into_iter().map(|(plan, values)| {
        project(plan, columns.iter().zip(values).map(|(column, value)| define(column, value)).collect()).map(Arc::new)
    });
    Ok(LogicalPlan::Union(Union::try_new(inputs.collect::<Result<_>>()?)?))
}
