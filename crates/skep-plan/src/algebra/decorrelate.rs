//! Turns subqueries into joins.
//!
//! Conditions on outer columns are lifted out of the subquery to become those of the join. Where one cannot pass an
//! operator, the subquery is joined to its *domain*, the distinct values of the outer columns that it reads, and so is
//! computed for all of them at once (Neumann and Kemper's method). That leaves equalities, which pass any operator.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, ExprSchema, ScalarValue};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, Expr, FetchType, GroupingSet, Join, JoinType, Limit, LogicalPlan, Operator, SkipType, Union,
    Unnest, Window, binary_expr, lit, when,
};
use datafusion::physical_expr::aggregate::AggregateExprBuilder;

use super::{
    Ids, aggregate, check_size, columns_of, define, extend, filter, join, limit, number_rows, project, replace, union,
    unique, value, window,
};
use crate::error::{Error, ErrorKind, Result};
use crate::evaluate::physical;
use crate::nodes::Fence;

/// What becomes of an outer row, given whether a subquery has a row for it.
#[derive(Clone)]
pub(crate) enum Test {
    /// It is kept if so.
    Semi,
    /// It is kept if not.
    Anti,
    /// It gains the answer as this column.
    Mark(Column),
}

/// Whether a plan is an aggregate without keys, under nothing but projections.
pub(crate) fn has_one_row(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Projection(projection) => has_one_row(&projection.input),
        LogicalPlan::Aggregate(aggregate) => aggregate.group_expr.is_empty(),
        _ => false,
    }
}

/// For each outer column, a column that holds its value.
type Binding = HashMap<Column, Column>;

/// Part of a subquery. Its rows for one outer row are those of `plan` that meet `conditions`.
struct Lifted {
    plan: LogicalPlan,
    conditions: Vec<Expr>,
    /// Present once `plan` holds the domain. `conditions` then only match the domain with the outer row.
    binding: Option<Binding>,
}

/// Joins one subquery to the query around it. References to queries further out stay, for those to resolve.
pub(super) struct Decorrelator<'a> {
    outer: &'a LogicalPlan,
    subquery: &'a LogicalPlan,
    /// The outer columns that the subquery reads.
    free: Vec<Column>,
    ids: &'a Ids,
    copied_outer: Cell<bool>,
}

impl<'a> Decorrelator<'a> {
    pub(super) fn new(outer: &'a LogicalPlan, subquery: &'a LogicalPlan, ids: &'a Ids) -> Result<Self> {
        let mut free = unique(outer_columns(subquery)?);
        free.retain(|column| outer.schema().has_column(column));
        Ok(Self { outer, subquery, free, ids, copied_outer: Cell::new(false) })
    }

    pub(super) fn copied_outer(&self) -> bool {
        self.copied_outer.get()
    }

    /// Tests each row of `rows`, which has the outer columns, for a row of the subquery that meets `condition`.
    pub(super) fn exists(&self, rows: LogicalPlan, condition: Option<Expr>, test: &Test) -> Result<LogicalPlan> {
        let Lifted { mut plan, conditions, .. } = self.lift(self.subquery)?;
        let mut conditions = substitute_all(conditions, &self.identity())?;
        conditions.extend(condition);
        if conditions.is_empty() {
            plan = limit(plan, 0, 1);
        }
        match test {
            Test::Semi => self.join(rows, plan, JoinType::LeftSemi, conditions),
            Test::Anti => self.join(rows, plan, JoinType::LeftAnti, conditions),
            Test::Mark(column) => {
                let mut exprs: Vec<_> = rows.schema().iter().map(Expr::from).collect();
                exprs.push(define(column, value(&Column::new_unqualified("mark"))));
                project(self.join(rows, plan, JoinType::LeftMark, conditions)?, exprs)
            }
        }
    }

    /// Adds the columns of the subquery, which [has one row](has_one_row), to `rows`, which has the outer columns.
    pub(super) fn one_row(&self, rows: LogicalPlan) -> Result<LogicalPlan> {
        self.attach(rows, &self.identity(), self.subquery)
    }

    fn identity(&self) -> Binding {
        self.free.iter().map(|column| (column.clone(), column.clone())).collect()
    }

    fn attach(&self, rows: LogicalPlan, binding: &Binding, plan: &LogicalPlan) -> Result<LogicalPlan> {
        match plan {
            // The left side of a cross join is the one that is held in memory.
            _ if !self.is_correlated(plan)? => join(plan.clone(), rows, JoinType::Inner, Vec::new()),
            LogicalPlan::Projection(projection) => {
                let computed = projection.expr.iter().filter(|expr| expr.try_as_col().is_none()).cloned().collect();
                extend(self.attach(rows, binding, &projection.input)?, substitute_all(computed, binding)?)
            }
            LogicalPlan::Aggregate(aggregate) => self.attach_aggregate(rows, binding, aggregate),
            _ => Err(unsupported("this form of query")),
        }
    }

    /// An outer row that matches no group gets what each aggregate gives for no rows, such as a count of 0.
    fn attach_aggregate(&self, rows: LogicalPlan, binding: &Binding, node: &Aggregate) -> Result<LogicalPlan> {
        let (input, calls) = self.lift_under(&node.input, &node.aggr_expr)?;
        let (input, keys) = self.equalities(input)?;
        let matched = self.ids.column("matched");
        let mut exprs: Vec<_> = rows.schema().iter().map(Expr::from).collect();
        let mut renamed = Vec::new();
        for (call, column) in calls.into_iter().map(Expr::unalias).zip(node.schema.columns()) {
            let (empty, grouped) = (value_for_no_rows(&call, &input.plan)?, self.ids.column(&column.name));
            let result = if empty.is_null() {
                value(&grouped)
            } else {
                when(value(&matched), value(&grouped)).otherwise(lit(empty))?
            };
            exprs.push(define(&column, result));
            renamed.push(define(&grouped, call));
        }
        let groups = extend(aggregate(input.plan, &keys, renamed)?, vec![define(&matched, lit(true))])?;
        project(join(rows, groups, JoinType::Left, substitute_all(input.conditions, binding)?)?, exprs)
    }

    fn lift(&self, plan: &LogicalPlan) -> Result<Lifted> {
        if !self.is_correlated(plan)? {
            return Ok(Lifted { plan: plan.clone(), conditions: Vec::new(), binding: None });
        }
        let lifted = crate::with_stack(|| match plan {
            LogicalPlan::Filter(node) => self.restrict(self.lift(&node.input)?, split_conjunction(&node.predicate)),
            LogicalPlan::Projection(node) => {
                let (input, mut exprs) = self.lift_under(&node.input, &node.expr)?;
                let needed = columns_of(&input.conditions)?;
                exprs.extend(needed.iter().filter(|column| !node.schema.has_column(column)).map(value));
                Ok(Lifted { plan: project(input.plan, exprs)?, ..input })
            }
            LogicalPlan::Aggregate(node) => self.lift_aggregate(node),
            LogicalPlan::Window(node) => self.lift_window(node),
            LogicalPlan::Limit(node) => self.lift_limit(node),
            LogicalPlan::Join(node) => self.lift_join(node),
            LogicalPlan::Union(node) => self.lift_union(node),
            LogicalPlan::Unnest(node) => {
                let input = self.lift(&node.input)?;
                let unnest = Unnest::try_new(Arc::new(input.plan), node.exec_columns.clone(), node.options.clone())?;
                Ok(Lifted { plan: LogicalPlan::Unnest(unnest), ..input })
            }
            _ => {
                let input = self.lift(Fence::input_of(plan).ok_or_else(|| {
                    unsupported("TRANSFORM, or a LIMIT, window or rand() that a deeper subquery depends on")
                })?)?;
                Ok(Lifted { plan: Fence::over(input.plan)?, ..input })
            }
        })?;
        check_size(&lifted.plan)?;
        Ok(lifted)
    }

    /// Lifts the input of an operator, and makes the operator's expressions fit the result.
    fn lift_under(&self, input: &LogicalPlan, exprs: &[Expr]) -> Result<(Lifted, Vec<Expr>)> {
        let input = self.lift(input)?;
        if !exprs.iter().any(|expr| self.reads_outer(expr)) {
            return Ok((input, exprs.to_vec()));
        }
        let (input, binding) = self.with_domain(input)?;
        Ok((input, substitute_all(exprs.to_vec(), &binding)?))
    }

    fn restrict(&self, mut input: Lifted, conditions: Vec<&Expr>) -> Result<Lifted> {
        let mut local = Vec::new();
        for condition in conditions.into_iter().cloned() {
            match &input.binding {
                Some(binding) => local.push(substitute(condition, binding)?),
                None if self.reads_outer(&condition) => input.conditions.push(condition),
                None => local.push(condition),
            }
        }
        Ok(Lifted { plan: filter(input.plan, local)?, ..input })
    }

    fn lift_aggregate(&self, node: &Aggregate) -> Result<Lifted> {
        if node.group_expr.is_empty() {
            let (domain, binding) = self.domain()?;
            return Ok(self.bound(self.attach_aggregate(domain, &binding, node)?, binding));
        }
        let (input, calls) = self.lift_under(&node.input, &node.aggr_expr)?;
        let (input, outer_keys) = self.equalities(input)?;
        let outer_keys = outer_keys.iter().map(value);
        let keys = match &node.group_expr[..] {
            // Keys that come first leave the others their bits of the grouping id. As in Hive, an outer row that
            // matches no row gets no total.
            [Expr::GroupingSet(GroupingSet::GroupingSets(sets))] => {
                let sets = sets.iter().map(|set| outer_keys.clone().chain(set.iter().cloned()).collect());
                vec![Expr::GroupingSet(GroupingSet::GroupingSets(sets.collect()))]
            }
            own_keys => unique(own_keys.iter().cloned().chain(outer_keys)),
        };
        Ok(Lifted { plan: LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input.plan), keys, calls)?), ..input })
    }

    fn lift_window(&self, node: &Window) -> Result<Lifted> {
        let (input, mut calls) = self.lift_under(&node.input, &node.window_expr)?;
        let (input, keys) = self.equalities(input)?;
        for call in &mut calls {
            if let Expr::Alias(alias) = call
                && let Expr::WindowFunction(call) = alias.expr.as_mut()
            {
                call.params.partition_by.extend(keys.iter().map(value));
            }
        }
        Ok(Lifted { plan: window(input.plan, calls)?, ..input })
    }

    fn lift_limit(&self, node: &Limit) -> Result<Lifted> {
        let (SkipType::Literal(skip), FetchType::Literal(Some(fetch))) =
            (node.get_skip_type()?, node.get_fetch_type()?)
        else {
            return Err(unsupported("a LIMIT that is no constant"));
        };
        let (input, order) = match node.input.as_ref() {
            LogicalPlan::Sort(sort) => (sort.input.as_ref(), sort.expr.as_slice()),
            input => (input, [].as_slice()),
        };
        let (input, exprs) = self.lift_under(input, &order.iter().map(|key| key.expr.clone()).collect::<Vec<_>>())?;
        let (input, keys) = self.equalities(input)?;
        let order = order.iter().zip(exprs).map(|(key, expr)| key.with_expr(expr)).collect();
        let number = self.ids.column("row");
        let kept = vec![value(&number).gt(lit(skip as u64)), value(&number).lt_eq(lit((skip + fetch) as u64))];
        Ok(Lifted { plan: filter(number_rows(input.plan, &number, &keys, order)?, kept)?, ..input })
    }

    fn lift_join(&self, node: &Join) -> Result<Lifted> {
        let (mut left, mut right) = (self.lift(&node.left)?, self.lift(&node.right)?);
        let on = node.filter.as_ref().map(split_conjunction).unwrap_or_default();
        let kind = match node.join_type {
            JoinType::Full => return Err(unsupported("FULL JOIN")),
            JoinType::Inner => {
                let (correlated, local): (Vec<_>, _) = on.into_iter().cloned().partition(|on| self.reads_outer(on));
                let conditions = [left.conditions, right.conditions, correlated].concat();
                return Ok(Lifted {
                    plan: join(left.plan, right.plan, JoinType::Inner, local)?,
                    conditions,
                    binding: None,
                });
            }
            JoinType::Right => {
                std::mem::swap(&mut left, &mut right);
                JoinType::Left
            }
            kind => kind,
        };
        let mut on: Vec<_> = on.into_iter().cloned().chain(right.conditions).collect();
        if on.iter().any(|condition| self.reads_outer(condition)) {
            let binding;
            (left, binding) = self.with_domain(left)?;
            on = substitute_all(on, &binding)?;
        }
        Ok(Lifted { plan: self.join(left.plan, right.plan, kind, on)?, ..left })
    }

    fn lift_union(&self, node: &Union) -> Result<Lifted> {
        let branches = node.inputs.iter().map(|input| {
            let (lifted, binding) = self.with_domain(self.lift(input)?)?;
            let domain = self.free.iter().map(|column| value(&binding[column]));
            Ok((lifted.plan, input.schema().iter().map(Expr::from).chain(domain).collect()))
        });
        let binding = self.fresh_binding();
        let mut columns = node.schema.columns();
        columns.extend(self.free.iter().map(|column| binding[column].clone()));
        Ok(self.bound(union(&columns, branches.collect::<Result<_>>()?)?, binding))
    }

    /// Rewrites the conditions so that each outer row selects the rows with one value of the returned keys.
    fn equalities(&self, input: Lifted) -> Result<(Lifted, Vec<Column>)> {
        let is_simple = |condition| self.inner_side(condition).is_some() || !Expr::any_column_refs(condition);
        if input.binding.is_some() || !input.conditions.iter().all(is_simple) {
            let (input, binding) = self.with_domain(input)?;
            return Ok((input, self.free.iter().map(|column| binding[column].clone()).collect()));
        }
        let (mut keys, mut definitions, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
        for condition in &input.conditions {
            conditions.push(self.inner_side(condition).map_or(condition.clone(), |(inner, op, outer)| {
                let key = self.ids.column("key");
                definitions.push(define(&key, inner.clone()));
                keys.push(key.clone());
                binary_expr(value(&key), op, outer.clone())
            }));
        }
        Ok((Lifted { plan: extend(input.plan, definitions)?, conditions, binding: None }, keys))
    }

    /// The parts of an equality between the subquery's own columns and the outer row.
    fn inner_side<'e>(&self, condition: &'e Expr) -> Option<(&'e Expr, Operator, &'e Expr)> {
        let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Eq | Operator::IsNotDistinctFrom), right }) =
            condition
        else {
            return None;
        };
        [(left, right), (right, left)]
            .into_iter()
            .find(|(inner, outer)| inner.any_column_refs() && !self.reads_outer(inner) && !outer.any_column_refs())
            .map(|(inner, outer)| (inner.as_ref(), *op, outer.as_ref()))
    }

    fn with_domain(&self, input: Lifted) -> Result<(Lifted, Binding)> {
        if let Some(binding) = input.binding.clone() {
            return Ok((input, binding));
        }
        let (domain, binding) = self.domain()?;
        let plan = join(domain, input.plan, JoinType::Inner, substitute_all(input.conditions, &binding)?)?;
        Ok((self.bound(plan, binding.clone()), binding))
    }

    fn domain(&self) -> Result<(LogicalPlan, Binding)> {
        self.copied_outer.set(true);
        let binding = self.fresh_binding();
        let renamed = self.free.iter().map(|column| define(&binding[column], value(column))).collect();
        Ok((project(aggregate(self.outer.clone(), &self.free, Vec::new())?, renamed)?, binding))
    }

    fn fresh_binding(&self) -> Binding {
        self.free.iter().map(|column| (column.clone(), self.ids.column(&column.name))).collect()
    }

    fn bound(&self, plan: LogicalPlan, binding: Binding) -> Lifted {
        let fields =
            self.free.iter().filter_map(|column| Some((column, self.outer.schema().field_from_column(column).ok()?)));
        let conditions = fields.map(|(column, field)| {
            let outer = super::outer_reference(column.clone(), field.data_type().clone());
            binary_expr(value(&binding[column]), Operator::IsNotDistinctFrom, outer)
        });
        Lifted { plan, conditions: conditions.collect(), binding: Some(binding) }
    }

    /// A join whose right side, if only tested, is cut to the columns in `on` under new names. A subquery may be
    /// joined twice, and DataFusion qualifies the column `mark` by whatever qualifiers the right side has left.
    fn join(&self, left: LogicalPlan, right: LogicalPlan, kind: JoinType, on: Vec<Expr>) -> Result<LogicalPlan> {
        if kind == JoinType::Left {
            return join(left, right, kind, on);
        }
        let read = columns_of(&on)?.into_iter().filter(|column| right.schema().has_column(column));
        let renamed: Vec<_> = read.map(|column| (self.ids.column(&column.name), column)).collect();
        let mut exprs: Vec<_> = renamed.iter().map(|(new, old)| define(new, value(old))).collect();
        exprs.push(define(&self.ids.column("found"), lit(true)));
        let rename =
            |expr: &Expr| renamed.iter().find(|(_, old)| expr.try_as_col() == Some(old)).map(|(new, _)| value(new));
        let on = on.into_iter().map(|condition| replace(condition, rename)).collect::<Result<_>>()?;
        join(left, project(right, exprs)?, kind, on)
    }

    fn is_correlated(&self, plan: &LogicalPlan) -> Result<bool> {
        Ok(!self.free.is_empty() && outer_columns(plan)?.iter().any(|column| self.free.contains(column)))
    }

    fn reads_outer(&self, expr: &Expr) -> bool {
        let found =
            expr.exists(|expr| Ok(matches!(expr, Expr::OuterReferenceColumn(_, read) if self.free.contains(read))));
        matches!(found, Ok(true))
    }
}

fn outer_columns(plan: &LogicalPlan) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    let mut visit = |expr: &Expr| {
        if let Expr::OuterReferenceColumn(_, column) = expr {
            columns.push(column.clone());
        }
        Ok(TreeNodeRecursion::Continue)
    };
    plan.apply(|node| node.apply_expressions(|expr| expr.apply(&mut visit)))?;
    Ok(columns)
}

fn substitute(expr: Expr, binding: &Binding) -> Result<Expr> {
    replace(expr, |expr| match expr {
        Expr::OuterReferenceColumn(_, column) => binding.get(column).map(value),
        _ => None,
    })
}

fn substitute_all(exprs: Vec<Expr>, binding: &Binding) -> Result<Vec<Expr>> {
    exprs.into_iter().map(|expr| substitute(expr, binding)).collect()
}

/// Asks an accumulator that has seen nothing, so that this holds for aggregates that users register too.
fn value_for_no_rows(call: &Expr, input: &LogicalPlan) -> Result<ScalarValue> {
    let Expr::AggregateFunction(call) = call else { return Err(unsupported("this aggregate")) };
    let placeholder = |expr: &Expr| match expr {
        Expr::OuterReferenceColumn(field, _) => ScalarValue::try_from(field.data_type()).ok().map(lit),
        _ => None,
    };
    let args = call.params.args.iter().map(|arg| physical(replace(arg.clone(), placeholder)?, input.schema()));
    let builder = AggregateExprBuilder::new(Arc::clone(&call.func), args.collect::<Result<_>>()?);
    let built = builder.schema(Arc::clone(input.schema().inner())).alias(call.func.name()).build()?;
    Ok(built.create_accumulator()?.evaluate()?)
}

fn unsupported(what: &str) -> Error {
    ErrorKind::Unsupported(format!("a reference to an outer query from under {what}")).into()
}
