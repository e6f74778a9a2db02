//! `UPDATE`, `DELETE` and `MERGE`: one pass over the target gives each affected row's action, identity and new values.

use std::collections::HashMap;

use datafusion::logical_expr::{Case, Expr, JoinType, LogicalPlan, lit};
use skep_functions::TypedExpr;
use skep_hql::Span;
use skep_hql::ast::{self, Assignment, ExprKind, Ident, Merge, MergeAction, MergeClause};
use skep_types::{HiveType, TableName};

use super::from::claim_alias;
use super::insert::filled;
use super::items::{Item, Items};
use super::names::{Env, Names};
use super::scope::{Named, Reach, Scope};
use super::{Bind, Rows};
use crate::algebra::{self, Order, Stage, define, value};
use crate::error::{At, Error, Result, expect_columns};
use crate::{Action, Change, ChangeTarget, Target};

/// The target, and what its columns are in the plan.
struct Changed<'a> {
    target: ChangeTarget<'a>,
    old: Vec<Named>,
    identity: Vec<Named>,
}

impl Changed<'_> {
    fn old_values(&self) -> Vec<TypedExpr> {
        self.old.iter().map(Named::value).collect()
    }
}

impl Bind<'_> {
    pub(crate) fn change(&self, change: Change<'_>, target: ChangeTarget<'_>) -> Result<Rows> {
        let (env, written) = (Env::new(self.binder.database), change.table());
        let database = written.database.as_ref().map_or(env.database.as_str(), |database| &database.value);
        let mut rows = self.stored(&TableName::new(database, &written.name.value)?, target.table, written.span())?;
        let alias = if let Change::Merge(Merge { alias: Some(alias), .. }) = change { alias } else { &written.name };
        rows.scope = rows.scope.aliased(Some(alias));
        let columns = rows.scope.columns();
        let identity = columns[columns.len() - target.table.further_columns.len()..].to_vec();
        let changed = Changed { target, old: columns[..target.columns.len()].to_vec(), identity };

        let (plan, action, values) = match change {
            Change::Merge(merge) => {
                claim_alias(&mut [alias.to_lowercase()].into(), &merge.source)?;
                self.merge(merge, rows, &changed, env)?
            }
            Change::Delete(delete) => {
                (self.filtered(&rows, delete.filter.as_ref(), env)?, code(Action::Delete), Vec::new())
            }
            Change::Update(update) => {
                let (plan, stage) = (self.filtered(&rows, update.filter.as_ref(), env)?, Stage::default());
                let names = Names::new(env, &rows.scope, "SET").staged(&stage);
                let values = self.updated(&update.assignments, &changed, &names)?;
                (stage.finish(plan, &Order::default(), &self.ids)?, code(Action::Update), values)
            }
        };
        let action = Item::new("#action", TypedExpr::new(action, HiveType::TinyInt));
        let identity = changed.identity.iter().map(|named| Item::new(&named.name, named.value()));
        let values = changed.old.iter().zip(values).map(|(old, new)| Item::new(&old.name, new));
        self.project(plan, Items::new([action].into_iter().chain(identity).chain(values).collect()), Order::default())
    }

    fn filtered(&self, rows: &Rows, filter: Option<&ast::Expr>, env: Env<'_>) -> Result<LogicalPlan> {
        let Some(filter) = filter else { return Ok(rows.plan.clone()) };
        let stage = Stage::default();
        let conditions = self.conditions(filter, &Names::new(env, &rows.scope, "WHERE").staged(&stage))?;
        stage.filter(rows.plan.clone(), conditions, &self.ids).at(filter.span)
    }

    /// Every column of a row after `SET`.
    fn updated(&self, assignments: &[Assignment], changed: &Changed<'_>, names: &Names<'_>) -> Result<Vec<TypedExpr>> {
        let ChangeTarget { table, columns } = changed.target;
        let listed = Vec::from_iter(assignments.iter().map(|assignment| assignment.column.clone()));
        let mut values = changed.old_values();
        for (at, Assignment { column, value }) in filled(columns, &listed)?.into_iter().zip(assignments) {
            let is_bucketed = table.buckets.iter().any(|buckets| buckets.columns.contains(&columns[at].column.name));
            if is_bucketed || at >= table.columns.len() {
                let kind = if is_bucketed { "bucketing" } else { "partition" };
                let reason = format!(
                    "the {kind} column `{}` cannot be updated; delete the row and insert another",
                    column.value
                );
                return Err(Error::invalid(reason, column.span));
            }
            values[at] = self.given(Some(value), &columns[at], names, value.span)?;
        }
        Ok(values)
    }

    /// Every column of the row that a `WHEN NOT MATCHED` clause inserts.
    fn inserted(
        &self,
        listed: &[Ident],
        row: &[ast::Expr],
        targets: &[Target],
        names: &Names<'_>,
        span: Span,
    ) -> Result<Vec<TypedExpr>> {
        let positions = filled(targets, listed)?;
        expect_columns("the row to insert", positions.len(), row.len(), span)?;
        let given: HashMap<_, _> = positions.into_iter().zip(row).collect();
        targets
            .iter()
            .enumerate()
            .map(|(at, target)| self.given(given.get(&at).copied(), target, names, span))
            .collect()
    }

    fn given(&self, expr: Option<&ast::Expr>, target: &Target, names: &Names<'_>, span: Span) -> Result<TypedExpr> {
        let expr = expr.filter(|expr| expr.kind != ExprKind::Default);
        self.assigned(expr.map_or_else(|| self.default(target, span), |expr| self.expr(expr, names))?, target, span)
    }

    /// The joined rows that matter, their action and their new values.
    fn merge(
        &self,
        merge: &Merge,
        target: Rows,
        changed: &Changed<'_>,
        env: Env<'_>,
    ) -> Result<(LogicalPlan, Expr, Vec<TypedExpr>)> {
        let source = self.relation(&merge.source, env)?;
        let with_target = |reach: Option<Reach>| -> Scope {
            let own = target
                .scope
                .columns()
                .iter()
                .map(|named| Named { reach: reach.unwrap_or(named.reach), ..named.clone() });
            own.chain(source.scope.columns().iter().cloned()).collect()
        };
        // Where nothing matched, a bare name is the source's.
        let (matched, unmatched) = (with_target(None), with_target(Some(Reach::ByTable)));
        let names =
            |clause, stage| Names::new(env, if inserts(clause) { &unmatched } else { &matched }, "WHEN").staged(stage);
        let kind = if merge.clauses.iter().any(inserts) { JoinType::Left } else { JoinType::Inner };
        let on = self.conditions(&merge.on, &Names::new(env, &matched, "ON"))?;
        let plan = algebra::join(source.plan, target.plan, kind, on)?;

        let (is_matched, stage) = (changed.identity[0].value().expr.is_not_null(), Stage::default());
        let mut tests = Vec::new();
        for (clause, number) in merge.clauses.iter().zip(0..) {
            let mut test = vec![if inserts(clause) { !is_matched.clone() } else { is_matched.clone() }];
            if let Some(condition) = &clause.condition {
                test.extend(self.conditions(condition, &names(clause, &stage))?);
            }
            tests.extend(algebra::conjunction(test).map(|test| (test, lit::<i32>(number))));
        }
        // A matched row that no clause takes still counts for the check that it matches only once.
        tests.extend((!merge.clauses.iter().all(inserts)).then(|| (is_matched, lit(-1))));
        let chosen = self.ids.column("clause");
        let plan = algebra::extend(
            stage.finish(plan, &Order::default(), &self.ids)?,
            vec![define(&chosen, case(tests, None))],
        )?;
        let plan = algebra::filter(plan, vec![value(&chosen).is_not_null()])?;

        let (stage, mut actions, mut rows) = (Stage::default(), Vec::new(), Vec::new());
        for (clause, number) in merge.clauses.iter().zip(0..) {
            let (names, applies) = (names(clause, &stage), value(&chosen).eq(lit::<i32>(number)));
            let (action, row) = match &clause.action {
                MergeAction::Delete => (Action::Delete, None),
                MergeAction::Update(assignments) => (Action::Update, Some(self.updated(assignments, changed, &names)?)),
                MergeAction::Insert { columns, values } => {
                    (Action::Insert, Some(self.inserted(columns, values, changed.target.columns, &names, clause.span)?))
                }
            };
            actions.push((applies.clone(), code(action)));
            rows.extend(row.map(|row| (applies, row)));
        }
        let column = |(at, old): (usize, &Named)| {
            let choices = rows.iter().map(|(applies, row)| (applies.clone(), row[at].expr.clone()));
            TypedExpr::new(case(choices.collect(), None), old.hive_type.clone())
        };
        let values = changed.old.iter().enumerate().filter(|_| !rows.is_empty()).map(column).collect();
        Ok((stage.finish(plan, &Order::default(), &self.ids)?, case(actions, Some(code(Action::Keep))), values))
    }
}

fn inserts(clause: &MergeClause) -> bool {
    matches!(clause.action, MergeAction::Insert { .. })
}

fn code(action: Action) -> Expr {
    lit(action as i8)
}

fn case(branches: Vec<(Expr, Expr)>, otherwise: Option<Expr>) -> Expr {
    let branches = branches.into_iter().map(|(test, result)| (Box::new(test), Box::new(result)));
    Expr::Case(Case::new(None, branches.collect(), otherwise.map(Box::new)))
}
