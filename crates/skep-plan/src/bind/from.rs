//! `FROM` and its joins.

use std::collections::HashSet;

use datafusion::logical_expr::{Expr, JoinType};
use skep_hql::ast::{self, BinaryOp, FromClause, Ident, Join, JoinCondition, JoinKind, RelationSource};

use super::names::{Env, Names};
use super::scope::{Named, Reach, Scope};
use super::{Bind, Rows};
use crate::algebra;
use crate::error::{At, Error, Result};

impl Bind<'_> {
    pub(super) fn from(&self, from: &FromClause, env: Env<'_>) -> Result<Rows> {
        let mut rows = self.relation(&from.first, env)?;
        let mut aliases: HashSet<_> = alias(&from.first).map(Ident::to_lowercase).into_iter().collect();
        let mut previous = alias(&from.first);
        for join in &from.joins {
            claim_alias(&mut aliases, &join.relation)?;
            rows = self.join(rows, self.relation(&join.relation, env)?, join, previous, env).at(join.span)?;
            previous = alias(&join.relation);
            algebra::check_size(&rows.plan).at(join.span)?;
        }
        Ok(rows)
    }

    pub(super) fn relation(&self, relation: &ast::Relation, env: Env<'_>) -> Result<Rows> {
        let mut rows = match &relation.source {
            RelationSource::Table(table) => self.table(table, alias(relation), env).at(relation.span)?,
            RelationSource::Subquery(query) => self.query(query, env)?,
            RelationSource::Joins(joins) => crate::with_stack(|| self.from(joins, env))?,
            RelationSource::Partitioned(call) => self.partitioned(call, env).at(relation.span)?,
            RelationSource::UniqueJoin(tables) => self.unique_join(tables, env).at(relation.span)?,
        };
        if relation.alias.is_some()
            || !matches!(relation.source, RelationSource::Joins(_) | RelationSource::UniqueJoin(_))
        {
            rows.scope = rows.scope.aliased(alias(relation));
        }
        rows.scope = rows.scope.renamed(&relation.columns, relation.span)?;
        relation.lateral_views.iter().try_fold(rows, |rows, view| self.lateral_view(rows, view, env))
    }

    /// `previous` is the alias of the last relation in `left`.
    fn join(&self, left: Rows, right: Rows, join: &Join, previous: Option<&Ident>, env: Env<'_>) -> Result<Rows> {
        let kind = match join.kind {
            JoinKind::Inner | JoinKind::Cross => JoinType::Inner,
            JoinKind::Left => JoinType::Left,
            JoinKind::Right => JoinType::Right,
            JoinKind::Full => JoinType::Full,
            JoinKind::LeftSemi => JoinType::LeftSemi,
            JoinKind::LeftAnti => JoinType::LeftAnti,
        };
        let shared = match &join.condition {
            Some(JoinCondition::Using(names)) => names
                .iter()
                .map(|name| Ok([side(name, &left.scope, previous)?, side(name, &right.scope, None)?]))
                .collect::<Result<_>>()?,
            _ => Vec::new(),
        };
        let mut scope = left.scope;
        let left_columns = scope.columns().len();
        scope.extend(right.scope.into_columns());
        let conditions = match &join.condition {
            Some(JoinCondition::On(condition)) => self.conditions(condition, &Names::new(env, &scope, "ON"))?,
            _ => shared.iter().map(|[left, right]| self.equal(left, right)).collect::<Result<_>>()?,
        };
        let plan = algebra::join(left.plan, right.plan, kind, conditions)?;
        if matches!(kind, JoinType::LeftSemi | JoinType::LeftAnti) {
            return Ok(Rows::new(plan, scope.into_columns().into_iter().take(left_columns)));
        }
        let scope = if shared.is_empty() { scope } else { show_once(scope, &shared, kind) };
        Ok(Rows { plan, scope, order: algebra::Order::default() })
    }

    fn equal(&self, left: &Named, right: &Named) -> Result<Expr> {
        Ok(self.binary(left.value(), BinaryOp::Eq, right.value())?.expr)
    }
}

/// Puts each `USING` column first and hides its twins from stars. Hive shows the left one even for a full join. Where
/// the one shown can be NULL and a twin not, the bare name stays ambiguous.
fn show_once(scope: Scope, shared: &[[Named; 2]], kind: JoinType) -> Scope {
    let is = |named: &Named, other: &Named| named.column == other.column && named.name == other.name;
    let mut columns = scope.into_columns();
    for [left, right] in shared.iter().rev() {
        let (shown, twin) = if kind == JoinType::Right { (right, left) } else { (left, right) };
        let follows_using = left.reach != Reach::Any;
        let differs = kind == JoinType::Full || (kind == JoinType::Left && follows_using);
        columns.retain(|named| !is(named, shown));
        for named in columns.iter_mut().filter(|named| is(named, twin) || (follows_using && named.name == shown.name)) {
            named.reach = if differs { Reach::ByName } else { Reach::ByTable };
        }
        columns.insert(0, Named { reach: Reach::Any, ..shown.clone() });
    }
    columns.into_iter().collect()
}

/// Refuses a relation whose name is among `taken`, and adds it.
pub(super) fn claim_alias(taken: &mut HashSet<String>, relation: &ast::Relation) -> Result<()> {
    match alias(relation).filter(|alias| !taken.insert(alias.to_lowercase())) {
        Some(alias) => Err(Error::invalid(format!("the table alias `{}` is used twice", alias.value), alias.span)),
        None => Ok(()),
    }
}

/// The name that a relation goes by.
fn alias(relation: &ast::Relation) -> Option<&Ident> {
    match &relation.source {
        RelationSource::Table(table) if relation.alias.is_none() => Some(&table.name.name),
        _ => relation.alias.as_ref(),
    }
}

/// One side of a `USING` column. In a chain of joins Hive takes that of the relation just before, `previous`.
fn side(name: &Ident, scope: &Scope, previous: Option<&Ident>) -> Result<Named> {
    let found = match scope.find(previous.map(Ident::to_lowercase).as_deref(), name)? {
        None => scope.find(None, name)?,
        found => found,
    };
    found.cloned().ok_or_else(|| Error::unknown("column", name, scope.visible(None).map(|named| &*named.name)))
}
