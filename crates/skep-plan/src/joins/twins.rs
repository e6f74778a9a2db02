//! Finding groupings and joins that a plan holds more than once, as it does when it reads a view or a CTE twice.
//!
//! Running one once saves time, and gives all its readers the same sums of doubles, which a join may compare.

use std::cell::OnceCell;
use std::collections::HashMap;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, LogicalPlan, TableScan};

use super::graph::join_behind;
use super::{Estimate, Estimated};
use crate::nodes::SharedRows;
use crate::with_stack;

/// Comparing costs the size of each part, and parts nest.
const MOST_GROUPINGS: usize = 64;
const MOST_JOINS: usize = 64;

/// A plan without the names of its columns.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    operator: String,
    expressions: Vec<Expr>,
    inputs: Vec<Shape>,
}

pub(super) struct Twins<'a> {
    scans: &'a dyn Fn(&TableScan) -> Estimate,
    repeated: HashMap<Shape, Twin>,
}

/// The copy of a repeated part that gives the most columns, and so can stand for the others.
pub(super) struct Twin {
    pub(super) plan: LogicalPlan,
    names: Vec<String>,
    /// That plan with its joins in order, once a copy has asked for it.
    pub(super) ordered: OnceCell<Estimated>,
    pub(super) rows: SharedRows,
}

/// The copies of one part, each with the names of its columns.
type Copies<'p> = Vec<(&'p LogicalPlan, Vec<String>)>;

impl Twin {
    fn of(copies: &Copies) -> Option<Self> {
        let (plan, names) = copies.iter().max_by_key(|(_, names)| names.len()).filter(|_| copies.len() > 1)?;
        let twin =
            Self { plan: (*plan).clone(), names: names.clone(), ordered: OnceCell::new(), rows: SharedRows::default() };
        (copies.iter().filter_map(|(_, names)| twin.positions(names)).count() > 1).then_some(twin)
    }

    fn positions(&self, wanted: &[String]) -> Option<Vec<usize>> {
        let positions: HashMap<&String, usize> = self.names.iter().zip(0..).collect();
        wanted.iter().map(|name| positions.get(name).copied()).collect()
    }
}

pub(super) fn is_joined(plan: &LogicalPlan) -> bool {
    join_behind(plan).is_some()
}

/// The groupings and the outermost joins of a plan, each before those inside it and with their number.
fn parts_of<'p>(plan: &'p LogicalPlan, is_in_join: bool, parts: &mut Vec<(&'p LogicalPlan, usize)>) {
    let (position, is_join) = (parts.len(), is_joined(plan));
    let is_part = matches!(plan, LogicalPlan::Aggregate(_)) || (is_join && !is_in_join);
    parts.extend(is_part.then_some((plan, 0)));
    plan.inputs().into_iter().for_each(|input| with_stack(|| parts_of(input, is_join, parts)));
    if is_part {
        parts[position].1 = parts.len() - position - 1;
    }
}

impl<'a> Twins<'a> {
    pub(super) fn in_plan(plan: &LogicalPlan, scans: &'a dyn Fn(&TableScan) -> Estimate) -> Self {
        let (mut twins, mut parts) = (Self { scans, repeated: HashMap::new() }, Vec::new());
        parts_of(plan, false, &mut parts);
        let joins = parts.iter().filter(|(part, _)| is_joined(part)).count();
        let compares_joins = (2..=MOST_JOINS).contains(&joins);
        let compares_groupings = (2..=MOST_GROUPINGS).contains(&(parts.len() - joins));
        // The joins inside the second copy of a grouping will not run.
        let (mut by_shape, mut end_of_copy) = (HashMap::<Shape, Copies>::new(), 0);
        for (position, (part, inside)) in parts.into_iter().enumerate() {
            let is_join = is_joined(part);
            let is_compared = if is_join { compares_joins && position >= end_of_copy } else { compares_groupings };
            let Some((shape, names)) = is_compared.then(|| twins.describe(part)).flatten() else { continue };
            let copies = by_shape.entry(shape).or_default();
            if !is_join && !copies.is_empty() {
                end_of_copy = end_of_copy.max(position + 1 + inside);
            }
            copies.push((part, names));
        }
        twins.repeated = by_shape.into_iter().filter_map(|(shape, copies)| Some((shape, Twin::of(&copies)?))).collect();
        twins
    }

    /// What can stand for a plan, if that is repeated, and the positions of the plan's columns among its own.
    pub(super) fn find(&self, plan: &LogicalPlan) -> Option<(&Twin, Vec<usize>)> {
        let is_join = is_joined(plan);
        let may_repeat = (is_join || matches!(plan, LogicalPlan::Aggregate(_)))
            && self.repeated.values().any(|twin| is_joined(&twin.plan) == is_join);
        let (shape, names) = may_repeat.then(|| self.describe(plan))??;
        let twin = self.repeated.get(&shape)?;
        Some((twin, twin.positions(&names)?))
    }

    /// A plan's shape, and a name for each of its columns that is the same in all plans of that shape.
    fn describe(&self, plan: &LogicalPlan) -> Option<(Shape, Vec<String>)> {
        let (mut inputs, mut read, is_combining) = (Vec::new(), Vec::new(), plan.inputs().len() > 1);
        for (position, input) in plan.inputs().into_iter().enumerate() {
            let (shape, names) = with_stack(|| self.describe(input))?;
            let prefix = if is_combining { format!("{position}/") } else { String::new() };
            read.extend(
                input.schema().columns().into_iter().zip(names.into_iter().map(|name| format!("{prefix}{name}"))),
            );
            inputs.push(shape);
        }
        let names: HashMap<&Column, &String> = read.iter().map(|(column, name)| (column, name)).collect();
        // A scan's filters name the table's own columns.
        let name = |column: &Column| names.get(column).map_or(&column.name, |name| *name).clone();
        let expressions = unnamed_expressions(plan, name)?;
        let columns = plan.schema().columns();
        let (passed_on, numbered) = (columns.iter().map(name), (0..columns.len()).map(|position| position.to_string()));
        let (operator, outputs) = match plan {
            LogicalPlan::TableScan(scan) => {
                (format!("scan {:?}", ((self.scans)(scan).source?, scan.fetch)), passed_on.collect())
            }
            LogicalPlan::Join(join) => (
                format!("join {:?}", (join.join_type, join.null_equality, join.null_aware, join.on.len())),
                passed_on.collect(),
            ),
            LogicalPlan::Filter(_) => ("filter".into(), passed_on.collect()),
            LogicalPlan::Aggregate(aggregate) => {
                (format!("grouping {}", aggregate.group_expr.len()), numbered.collect())
            }
            LogicalPlan::Union(_) => {
                (format!("union {:?}", Vec::from_iter(read.iter().map(|(_, name)| name))), numbered.collect())
            }
            LogicalPlan::Projection(_) => {
                match expressions.iter().map(|expr| Some(expr.try_as_col()?.name.clone())).collect() {
                    Some(picked) => return Some((inputs.pop()?, picked)),
                    None => ("projection".into(), numbered.collect()),
                }
            }
            _ => return None,
        };
        Some((Shape { operator, expressions, inputs }, outputs))
    }
}

/// An operator's expressions without aliases and with other names for the columns, unless one is volatile.
fn unnamed_expressions(plan: &LogicalPlan, name: impl Fn(&Column) -> String) -> Option<Vec<Expr>> {
    let unnamed = |part: Expr| {
        Ok(match part {
            Expr::Alias(alias) => Transformed::yes(*alias.expr),
            Expr::Column(column) => Transformed::yes(Expr::Column(Column::new_unqualified(name(&column)))),
            other => Transformed::no(other),
        })
    };
    let unnamed = plan.expressions().into_iter().map(|expr| Some(expr.transform_up(unnamed).ok()?.data));
    unnamed.map(|expr| expr.filter(|expr| !expr.is_volatile())).collect()
}
