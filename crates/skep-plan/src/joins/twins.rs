//! Finding groupings that a plan holds more than once, as it does when it reads a view or a CTE twice.
//!
//! Running one once saves time, and gives all its readers the same sums of doubles, which a join may compare.

use std::collections::HashMap;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, LogicalPlan, TableScan};

use super::Estimate;
use crate::nodes::SharedRows;
use crate::with_stack;

/// Comparing costs the size of each grouping, and groupings nest.
const MOST_GROUPINGS: usize = 64;

/// A plan without the names of its columns.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    operator: String,
    expressions: Vec<Expr>,
    inputs: Vec<Shape>,
}

pub(super) struct Twins<'a> {
    scans: &'a dyn Fn(&TableScan) -> Estimate,
    repeated: HashMap<Shape, SharedRows>,
}

impl<'a> Twins<'a> {
    pub(super) fn in_plan(plan: &LogicalPlan, scans: &'a dyn Fn(&TableScan) -> Estimate) -> Self {
        let (mut twins, mut groupings, mut pending) =
            (Self { scans, repeated: HashMap::new() }, Vec::new(), vec![plan]);
        while let Some(node) = pending.pop() {
            groupings.extend(matches!(node, LogicalPlan::Aggregate(_)).then_some(node));
            pending.extend(node.inputs());
        }
        if (2..=MOST_GROUPINGS).contains(&groupings.len()) {
            let mut counts = HashMap::new();
            for shape in groupings.into_iter().filter_map(|grouping| twins.shape(grouping)) {
                *counts.entry(shape).or_insert(0) += 1;
            }
            let repeated = counts.into_iter().filter(|(_, count)| *count > 1);
            twins.repeated = repeated.map(|(shape, _)| (shape, SharedRows::default())).collect();
        }
        twins
    }

    /// Where a grouping's rows are kept for all its twins, if it has any.
    pub(super) fn rows_of(&self, plan: &LogicalPlan) -> Option<SharedRows> {
        let may_repeat = matches!(plan, LogicalPlan::Aggregate(_)) && !self.repeated.is_empty();
        self.repeated.get(&may_repeat.then(|| self.shape(plan))??).cloned()
    }

    fn shape(&self, plan: &LogicalPlan) -> Option<Shape> {
        self.describe(plan).map(|(shape, _)| shape)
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
