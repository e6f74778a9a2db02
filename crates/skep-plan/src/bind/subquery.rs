//! Subqueries in expressions. Each becomes steps of the clause's stage, and the expression reads their columns.

use datafusion::common::{Column, ScalarValue};
use datafusion::functions_aggregate::expr_fn::{count, first_value, max, min};
use datafusion::logical_expr::{Expr, FetchType, LogicalPlan, SkipType, lit, not, when};
use skep_functions::TypedExpr;
use skep_hql::ast::{self, BinaryOp, ExprKind, Quantifier, Query, UnaryOp};
use skep_types::HiveType;

use super::Bind;
use super::names::Names;
use crate::algebra::{Stage, Step, Test, aggregate, define, has_one_row, project, value};
use crate::error::{At, Error, Result, expect_columns};
use crate::nodes::single_value;

/// A value and the one column of a subquery, converted so that they can be compared.
struct Comparison<'s> {
    left: Expr,
    right: Expr,
    subquery: LogicalPlan,
    stage: &'s Stage,
}

impl Bind<'_> {
    /// The conditions of `WHERE` or `HAVING`. A term that only asks whether a subquery has a row becomes a semi-join
    /// or an anti-join.
    pub(super) fn conditions(&self, expr: &ast::Expr, names: &Names<'_>) -> Result<Vec<Expr>> {
        let mut conditions = Vec::new();
        let mut pending = vec![(expr, false)];
        while let Some((expr, negated)) = pending.pop() {
            let test = |negated| if negated { Test::Anti } else { Test::Semi };
            match &expr.kind {
                ExprKind::And(terms) if !negated => pending.extend(terms.iter().rev().map(|term| (term, false))),
                ExprKind::Unary { op: UnaryOp::Not, operand } if is_subquery_test(operand) => {
                    pending.push((operand, !negated))
                }
                ExprKind::Exists(query) => self.test_rows(query, test(negated), names)?,
                ExprKind::InSubquery { operand, negated: not_in, query } => {
                    let comparison = self.comparison(operand, query, names).at(expr.span)?;
                    comparison.test_equal(test(negated != *not_in));
                    if negated != *not_in {
                        conditions.push(not(self.summarize(&comparison, Vec::new())?));
                    }
                }
                _ => conditions.push(skep_functions::condition(self.expr(expr, names)?, self.cx).at(expr.span)?),
            }
        }
        Ok(conditions)
    }

    pub(super) fn exists(&self, query: &Query, names: &Names<'_>) -> Result<TypedExpr> {
        let found = self.ids.column("exists");
        self.test_rows(query, Test::Mark(found.clone()), names)?;
        Ok(TypedExpr::new(value(&found), HiveType::Boolean))
    }

    pub(super) fn scalar_subquery(&self, query: &Query, names: &Names<'_>) -> Result<TypedExpr> {
        let stage = stage(query, names)?;
        let (plan, column) = self.single_column(query, names)?;
        let result = self.ids.column("subquery");
        if has_one_row(&plan) {
            stage.push(Step::OneRow(project(plan, vec![define(&result, column.expr)])?));
            return Ok(TypedExpr::new(value(&result), column.hive_type));
        }
        let rows = self.ids.column("rows");
        let calls = vec![define(&result, first_value(column.expr, Vec::new())), define(&rows, count(lit(1)))];
        stage.push(Step::OneRow(aggregate(plan, &[], calls)?));
        Ok(TypedExpr::new(single_value(value(&result), value(&rows)), column.hive_type))
    }

    /// `left op ANY (query)` is true if it holds for a row, else NULL if it is unknown for one, else false.
    pub(super) fn quantified(
        &self,
        left: &ast::Expr,
        op: BinaryOp,
        quantifier: Quantifier,
        query: &Query,
        names: &Names<'_>,
    ) -> Result<TypedExpr> {
        let comparison = self.comparison(left, query, names)?;
        let [found, least, greatest] = ["found", "least", "greatest"].map(|hint| self.ids.column(hint));
        let left = || comparison.left.clone();
        let bound = |column: &Column, call: fn(Expr) -> Expr| define(column, call(comparison.right.clone()));
        let all = quantifier == Quantifier::All;
        // ALL is the negation of ANY with the opposite comparison.
        let (holds, bounds) = match (op, all) {
            (BinaryOp::Eq, false) | (BinaryOp::NotEq, true) => {
                comparison.test_equal(Test::Mark(found.clone()));
                (value(&found), Vec::new())
            }
            (BinaryOp::NotEq, false) | (BinaryOp::Eq, true) => {
                let differs = left().not_eq(value(&least)).or(left().not_eq(value(&greatest)));
                (differs, vec![bound(&least, min), bound(&greatest, max)])
            }
            (BinaryOp::Lt, false) | (BinaryOp::GtEq, true) => {
                (left().lt(value(&greatest)), vec![bound(&greatest, max)])
            }
            (BinaryOp::LtEq, false) | (BinaryOp::Gt, true) => {
                (left().lt_eq(value(&greatest)), vec![bound(&greatest, max)])
            }
            (BinaryOp::Gt, false) | (BinaryOp::LtEq, true) => (left().gt(value(&least)), vec![bound(&least, min)]),
            (BinaryOp::GtEq, false) | (BinaryOp::Lt, true) => (left().gt_eq(value(&least)), vec![bound(&least, min)]),
            _ => return Err(Error::unsupported("ANY or ALL after this operator", query.span)),
        };
        let unknown = self.summarize(&comparison, bounds)?;
        let any = when(holds, lit(true)).when(unknown, lit(ScalarValue::Boolean(None))).otherwise(lit(false))?;
        self.not_if(all, TypedExpr::new(any, HiveType::Boolean))
    }

    fn test_rows(&self, query: &Query, test: Test, names: &Names<'_>) -> Result<()> {
        let stage = stage(query, names)?;
        let rows = self.query(query, names.for_subquery())?;
        stage.push(Step::Exists { subquery: without_values(&rows.plan)?.clone(), condition: None, test });
        Ok(())
    }

    fn single_column(&self, query: &Query, names: &Names<'_>) -> Result<(LogicalPlan, TypedExpr)> {
        let rows = self.query(query, names.for_subquery())?;
        expect_columns("this subquery", 1, rows.scope.columns().len(), query.span)?;
        Ok((rows.plan, rows.scope.columns()[0].value()))
    }

    fn comparison<'s>(&self, left: &ast::Expr, query: &Query, names: &Names<'s>) -> Result<Comparison<'s>> {
        let (stage, left) = (stage(query, names)?, self.expr(left, names)?);
        let (subquery, right) = self.single_column(query, names)?;
        self.check_strict_comparison(&left, &right)?;
        let (left, right) = skep_functions::comparable(left, right, self.cx)?;
        Ok(Comparison { left: left.expr, right: right.expr, subquery, stage })
    }

    /// Computes `calls` over the subquery. The result tells, never as NULL, whether some comparison is unknown.
    fn summarize(&self, comparison: &Comparison<'_>, mut calls: Vec<Expr>) -> Result<Expr> {
        let [rows, known] = ["rows", "known"].map(|hint| self.ids.column(hint));
        calls.extend([define(&rows, count(lit(1))), define(&known, count(comparison.right.clone()))]);
        comparison.stage.push(Step::OneRow(aggregate(comparison.subquery.clone(), &[], calls)?));
        Ok(value(&known).lt(value(&rows)).or(comparison.left.clone().is_null().and(value(&rows).gt(lit(0i64)))))
    }
}

impl Comparison<'_> {
    fn test_equal(&self, test: Test) {
        let condition = Some(self.left.clone().eq(self.right.clone()));
        self.stage.push(Step::Exists { subquery: self.subquery.clone(), condition, test });
    }
}

fn stage<'s>(query: &Query, names: &Names<'s>) -> Result<&'s Stage> {
    names.stage.ok_or_else(|| Error::invalid(format!("a subquery is not allowed in {}", names.clause), query.span))
}

fn is_subquery_test(expr: &ast::Expr) -> bool {
    matches!(expr.kind, ExprKind::Exists(_) | ExprKind::InSubquery { .. })
}

/// The part of a plan that decides whether it has a row.
fn without_values(mut plan: &LogicalPlan) -> Result<&LogicalPlan> {
    loop {
        plan = match plan {
            LogicalPlan::Projection(node) => &node.input,
            LogicalPlan::Sort(node) => &node.input,
            LogicalPlan::Limit(node)
                if matches!(
                    (node.get_skip_type()?, node.get_fetch_type()?),
                    (SkipType::Literal(0), FetchType::Literal(Some(1..)))
                ) =>
            {
                &node.input
            }
            _ => return Ok(plan),
        };
    }
}
