//! The rule that simplifies expressions.

use std::collections::{HashMap, HashSet};

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::utils::split_binary;
use datafusion::logical_expr::{BinaryExpr, Expr, LogicalPlan, Operator};
use datafusion::optimizer::simplify_expressions::SimplifyExpressions;
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

/// How the aliases that hide an operand start. No column's name does.
const MASK: &str = "#mask";

/// Simplifies expressions, but keeps two `IN` lists on one operand apart.
///
/// DataFusion intersects and subtracts such lists as if the operand and the items were never NULL, and as if items
/// that are spelt differently differed. It also makes lists of `x = 1 OR x = 2`. So while it runs, each use of such
/// an operand is under an alias of its own.
#[derive(Debug)]
pub(super) struct SimplifySafely;

impl OptimizerRule for SimplifySafely {
    fn name(&self) -> &str {
        "simplify_safely"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::BottomUp)
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let masked = plan.map_expressions(mask)?;
        let simplified = SimplifyExpressions::new().rewrite(masked.data, config)?;
        if masked.transformed { simplified.transform_data(|plan| plan.map_expressions(unmask)) } else { Ok(simplified) }
    }
}

fn mask(expr: Expr) -> Result<Transformed<Expr>> {
    let shared = operands_of_several_lists(&expr)?;
    if shared.is_empty() {
        return Ok(Transformed::no(expr));
    }
    let mut masks = 0;
    expr.transform_up(|part| {
        if !operand(&part).is_some_and(|operand| shared.contains(operand)) {
            return Ok(Transformed::no(part));
        }
        part.map_children(|child| {
            masks += 1;
            Ok(Transformed::yes(if shared.contains(&child) { child.alias(format!("{MASK}{masks}")) } else { child }))
        })
    })
}

fn unmask(expr: Expr) -> Result<Transformed<Expr>> {
    expr.transform_up(|part| match part {
        Expr::Alias(alias) if alias.name.starts_with(MASK) => Ok(Transformed::yes(*alias.expr)),
        part => Ok(Transformed::no(part)),
    })
}

/// What an `IN` list, or an equality that could become part of one, tests.
fn operand(test: &Expr) -> Option<&Expr> {
    match test {
        Expr::InList(list) => Some(&list.expr),
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) => match (left.as_ref(), right.as_ref()) {
            (column @ Expr::Column(_), other) | (other, column @ Expr::Column(_)) if !other.any_column_refs() => {
                Some(column)
            }
            _ => None,
        },
        _ => None,
    }
}

/// The equalities and lists that one chain of `OR`s has on an operand count as one list, but for `NOT IN`.
fn operands_of_several_lists(expr: &Expr) -> Result<HashSet<Expr>> {
    let (mut lists, mut pending) = (HashMap::<&Expr, usize>::new(), vec![expr]);
    while let Some(part) = pending.pop() {
        let terms = split_binary(part, Operator::Or);
        if terms.len() > 1 || matches!(terms[..], [Expr::InList(_)]) {
            let (negated, plain): (Vec<&Expr>, Vec<_>) =
                terms.iter().partition(|term| matches!(term, Expr::InList(list) if list.negated));
            let joined: HashSet<_> = plain.into_iter().filter_map(operand).collect();
            for tested in negated.into_iter().filter_map(operand).chain(joined) {
                *lists.entry(tested).or_default() += 1;
            }
        }
        for term in terms {
            term.apply_children(|child| {
                pending.push(child);
                Ok(TreeNodeRecursion::Continue)
            })?;
        }
    }
    let shared = lists.into_iter().filter(|(tested, lists)| *lists > 1 && tested.any_column_refs());
    Ok(shared.map(|(tested, _)| tested.clone()).collect())
}
