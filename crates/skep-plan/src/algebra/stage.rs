//! The work that a clause's expressions need done before they can be evaluated.

use std::cell::RefCell;
use std::collections::HashSet;

use datafusion::common::Column;
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::{Expr, LogicalPlan};

use super::decorrelate::{Decorrelator, Test};
use super::{Ids, Order, check_size, define, extend, filter, window};
use crate::error::Result;
use crate::nodes::Spool;

/// One piece of such work. The expression refers to the columns that the step adds.
#[derive(Clone)]
pub(crate) enum Step {
    /// A call such as `rand()`, which must run once for a row however often its value is used.
    Compute(Column, Expr),
    /// A window function, which may take the order of the input for its own.
    Window { column: Column, call: Box<WindowFunction>, follows_input: bool },
    /// A test for a row of `subquery` that meets `condition`.
    Exists { subquery: LogicalPlan, condition: Option<Expr>, test: Test },
    /// The columns of a subquery that [has one row](super::has_one_row).
    OneRow(LogicalPlan),
}

impl Step {
    fn is_ready(&self, columns: &HashSet<Column>) -> bool {
        match self {
            Self::Compute(_, expr) => reads_only(expr, columns),
            Self::Window { call, .. } => reads_only(&Expr::WindowFunction(call.clone()), columns),
            Self::Exists { subquery, condition: Some(condition), .. } => {
                condition.column_refs().iter().all(|read| columns.contains(read) || subquery.schema().has_column(read))
            }
            Self::Exists { .. } | Self::OneRow(_) => true,
        }
    }
}

/// The steps that the expressions over one set of rows have asked for, each after those that it depends on.
#[derive(Default)]
pub(crate) struct Stage(RefCell<Vec<Step>>);

impl Stage {
    pub(crate) fn push(&self, step: Step) {
        self.0.borrow_mut().push(step);
    }

    /// The column of a window function. Equal calls share one.
    pub(crate) fn window(&self, call: Box<WindowFunction>, follows_input: bool, ids: &Ids) -> Column {
        let known = self.0.borrow().iter().find_map(|step| match step {
            Step::Window { column, call: known, .. } if *known == call => Some(column.clone()),
            _ => None,
        });
        known.unwrap_or_else(|| {
            let column = ids.column(call.fun.name());
            self.push(Step::Window { column: column.clone(), call, follows_input });
            column
        })
    }

    pub(crate) fn has_window(&self) -> bool {
        self.0.borrow().iter().any(|step| matches!(step, Step::Window { .. }))
    }

    /// Whether one of `conditions`, or a step that drops rows, needs the result of a window function.
    pub(crate) fn filters_on_window(&self, conditions: &[Expr]) -> bool {
        let mut late = HashSet::new();
        let reads = |expr: &Expr, late: &HashSet<Column>| expr.column_refs().iter().any(|read| late.contains(*read));
        for step in self.0.borrow().iter() {
            match step {
                Step::Window { column, .. } => late.extend([column.clone()]),
                Step::Compute(column, expr) | Step::Exists { condition: Some(expr), test: Test::Mark(column), .. } => {
                    late.extend(reads(expr, &late).then(|| column.clone()));
                }
                Step::Exists { condition: Some(expr), .. } if reads(expr, &late) => return true,
                Step::Exists { .. } | Step::OneRow(_) => {}
            }
        }
        conditions.iter().any(|condition| reads(condition, &late))
    }

    /// Keeps the rows that meet the conditions, and takes every step that needs no window function.
    pub(crate) fn filter(&self, plan: LogicalPlan, conditions: Vec<Expr>, ids: &Ids) -> Result<LogicalPlan> {
        if self.0.borrow().is_empty() {
            return filter(plan, conditions);
        }
        // Plain conditions go first: they hold the join keys, and they shrink what a subquery is run for.
        let columns = columns(&plan);
        let (plain, rest) = conditions.into_iter().partition(|condition| reads_only(condition, &columns));
        filter(self.take_ready(filter(plan, plain)?, ids)?, rest)
    }

    /// Confines the window functions that follow the order of the input to its partitions by `keys`.
    pub(crate) fn partition_input(&self, keys: &[Expr]) {
        for step in self.0.borrow_mut().iter_mut() {
            if let Step::Window { call, follows_input: true, .. } = step {
                call.params.partition_by.extend_from_slice(keys);
            }
        }
    }

    /// Takes all steps. `order` is the order of the rows of `plan`.
    pub(crate) fn finish(&self, mut plan: LogicalPlan, order: &Order, ids: &Ids) -> Result<LogicalPlan> {
        for step in self.0.borrow_mut().iter_mut() {
            if let Step::Window { call, follows_input: true, .. } = step {
                call.params.order_by.clone_from(&order.keys);
            }
        }
        loop {
            plan = self.take_ready(plan, ids)?;
            let calls = self.next_windows(&plan);
            if calls.is_empty() {
                return Ok(plan);
            }
            plan = window(plan, calls)?;
            check_size(&plan)?;
        }
    }

    /// Removes the first window function and those that can share its sort.
    fn next_windows(&self, plan: &LogicalPlan) -> Vec<Expr> {
        let mut steps = self.0.borrow_mut();
        let Some(Step::Window { call: first, .. }) = steps.first().cloned() else { return Vec::new() };
        let columns = columns(plan);
        let mut calls = Vec::new();
        steps.retain(|step| match step {
            Step::Window { column, call, .. }
                if call.params.partition_by == first.params.partition_by
                    && call.params.order_by == first.params.order_by
                    && step.is_ready(&columns) =>
            {
                calls.push(define(column, Expr::WindowFunction(call.clone())));
                false
            }
            _ => true,
        });
        calls
    }

    fn take_ready(&self, mut plan: LogicalPlan, ids: &Ids) -> Result<LogicalPlan> {
        while !self.0.borrow().is_empty() {
            let columns = columns(&plan);
            let is_ready = |step: &mut Step| !matches!(step, Step::Window { .. }) && step.is_ready(&columns);
            let steps: Vec<_> = self.0.borrow_mut().extract_if(.., is_ready).collect();
            if steps.is_empty() {
                break;
            }
            let (taken, copied) = take(&plan, &steps, ids)?;
            let repeatable = if copied { Some(Spool::make_repeatable(plan)?) } else { None };
            plan = match repeatable.filter(|repeatable| repeatable.transformed) {
                Some(spooled) => take(&spooled.data, &steps, ids)?.0,
                None => taken,
            };
        }
        Ok(plan)
    }
}

/// Takes steps that do not depend on each other, and tells whether the result reads `input` more than once.
fn take(input: &LogicalPlan, steps: &[Step], ids: &Ids) -> Result<(LogicalPlan, bool)> {
    let mut plan = input.clone();
    let mut computed = Vec::new();
    let mut copied = false;
    for step in steps {
        match step {
            Step::Compute(column, expr) => computed.push(define(column, expr.clone())),
            Step::Exists { subquery, .. } | Step::OneRow(subquery) => {
                let decorrelator = Decorrelator::new(input, subquery, ids)?;
                plan = match step {
                    Step::Exists { condition, test, .. } => decorrelator.exists(plan, condition.clone(), test)?,
                    _ => decorrelator.one_row(plan)?,
                };
                copied |= decorrelator.copied_outer();
                check_size(&plan)?;
            }
            Step::Window { .. } => {}
        }
    }
    Ok((extend(plan, computed)?, copied))
}

fn columns(plan: &LogicalPlan) -> HashSet<Column> {
    plan.schema().columns().into_iter().collect()
}

fn reads_only(expr: &Expr, columns: &HashSet<Column>) -> bool {
    expr.column_refs().iter().all(|read| columns.contains(read))
}
