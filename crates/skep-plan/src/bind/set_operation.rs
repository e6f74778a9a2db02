//! `UNION`, `INTERSECT` and `EXCEPT`.

use datafusion::common::Column;
use datafusion::functions_aggregate::min_max::{max, min};
use datafusion::logical_expr::{Expr, LogicalPlan, lit};
use skep_functions::{assign, union_type};
use skep_hql::Span;
use skep_hql::ast::{SetOperation, SetOperations, SetOperator};

use super::names::Env;
use super::scope::Named;
use super::{Bind, Rows};
use crate::algebra::{self, define, value};
use crate::error::{At, Result, expect_columns};

/// A plan and its values for the columns of a union.
type Branch = (LogicalPlan, Vec<Expr>);

impl Bind<'_> {
    pub(super) fn set_operations(&self, operations: &SetOperations, env: Env<'_>) -> Result<Rows> {
        let mut rows = self.body(&operations.first, env)?;
        // Consecutive unions make one operator, so that a long chain gives a flat plan.
        let both_unions = |a: &SetOperation, b: &SetOperation| a.op == SetOperator::Union && b.op == SetOperator::Union;
        for run in operations.rest.chunk_by(both_unions) {
            let (distinct, all) = run.split_at(run.iter().rposition(|link| !link.all).map_or(0, |last| last + 1));
            for links in [distinct, all] {
                let Some(last) = links.last() else { continue };
                let operands = links.iter().map(|link| Ok((self.body(&link.operand, env)?, link.span)));
                let (columns, branches) = self.align(rows, operands.collect::<Result<_>>()?)?;
                rows = self.combine(columns, branches, last).at(last.span)?;
                algebra::check_size(&rows.plan).at(last.span)?;
            }
        }
        Ok(rows)
    }

    /// The result's columns, which have the first operand's names, and each operand converted to their types.
    fn align(&self, first: Rows, rest: Vec<(Rows, Span)>) -> Result<(Vec<Named>, Vec<Branch>)> {
        let fresh = |named: &Named| Named::new(&named.name, self.ids.column(&named.name), named.hive_type.clone());
        let mut columns: Vec<_> = first.scope.columns().iter().map(fresh).collect();
        for (rows, span) in &rest {
            expect_columns("the query after this operator", columns.len(), rows.scope.columns().len(), *span)?;
            for (column, other) in columns.iter_mut().zip(rows.scope.columns()) {
                column.hive_type = union_type(&column.hive_type, &other.hive_type).at(*span)?;
            }
        }
        let branches = [first].into_iter().chain(rest.into_iter().map(|(rows, _)| rows)).map(|rows| {
            let values = rows.scope.columns().iter().zip(&columns);
            let values = values.map(|(own, common)| Ok(assign(own.value(), &common.hive_type, self.cx)?.expr));
            Ok((rows.plan, values.collect::<Result<_>>()?))
        });
        let branches = branches.collect::<Result<_>>()?;
        Ok((columns, branches))
    }

    fn combine(&self, columns: Vec<Named>, mut branches: Vec<Branch>, link: &SetOperation) -> Result<Rows> {
        let mut keys: Vec<Column> = columns.iter().map(|named| named.column.clone()).collect();
        if link.op == SetOperator::Union {
            let rows = Rows::new(algebra::union(&keys, branches)?, columns);
            return if link.all { Ok(rows) } else { self.distinct(rows, link.span) };
        }
        // Rows from both sides are grouped, and a group knows which sides it came from.
        let [side, first_side, last_side] = ["side", "first_side", "last_side"].map(|hint| self.ids.column(hint));
        for (is_right, (_, values)) in [0i8, 1].into_iter().zip(&mut branches) {
            values.push(lit(is_right));
        }
        keys.push(side.clone());
        let (mut plan, columns) = self.as_keys(algebra::union(&keys, branches)?, &columns)?;
        let mut keys: Vec<Column> = columns.iter().map(|named| named.column.clone()).collect();
        if link.all {
            // The nth copy of a row on one side pairs with the nth on the other.
            let copy = self.ids.column("copy");
            plan = algebra::number_rows(plan, &copy, &[&keys[..], std::slice::from_ref(&side)].concat(), Vec::new())?;
            keys.push(copy);
        }
        let calls = vec![define(&first_side, min(value(&side))), define(&last_side, max(value(&side)))];
        let wanted = match link.op {
            SetOperator::Intersect => value(&first_side).lt(value(&last_side)),
            _ => value(&last_side).eq(lit(0i8)),
        };
        Ok(Rows::new(algebra::filter(algebra::aggregate(plan, &keys, calls)?, vec![wanted])?, columns))
    }
}
