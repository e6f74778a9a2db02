//! One `SELECT`, whose clauses are all bound before any of its operators is built.

use std::collections::HashMap;

use datafusion::logical_expr::{Expr, LogicalPlan};
use skep_functions::{FunctionKind, TypedExpr};
use skep_hql::Span;
use skep_hql::ast::{self, ExprKind, FromClause, FunctionCall, Ident, Projection, Query, Select, SelectItem};

use super::group::Groups;
use super::items::{Item, Items};
use super::names::{Aliases, Env, Names};
use super::scope::Named;
use super::{Bind, Rows};
use crate::algebra::{self, Order, Stage, columns_of, define, replace, unique, value};
use crate::error::{At, Error, Result};
use crate::nodes::{SharedRows, Spool};

impl Bind<'_> {
    /// `query` has the clauses that order the result.
    pub(super) fn select(
        &self,
        select: &Select,
        from: Option<&FromClause>,
        query: Option<&Query>,
        env: Env<'_>,
    ) -> Result<Rows> {
        let mut input = from.map_or_else(|| Ok(Rows::new(algebra::one_row(), [])), |from| self.from(from, env))?;
        if self.shares_from.get() && from.is_some() && select.from.is_none() {
            input.plan = Spool::for_branches(input.plan, SharedRows::default());
        }
        for view in &select.lateral_views {
            input = self.lateral_view(input, view, env)?;
        }
        if let Some(filter) = &select.filter {
            let stage = Stage::default();
            let conditions = self.conditions(filter, &Names::new(env, &input.scope, "WHERE").staged(&stage))?;
            input.plan = stage.filter(input.plan, conditions, &self.ids).at(filter.span)?;
        }
        input.scope.names_casts &= !select.distinct && select.qualify.is_none();

        // A script or a table function takes its arguments as a select list, and the rest applies to what it gives.
        let arguments = |args: &[ast::Expr], input| {
            self.clauses(select, input, None, env, |names| {
                let values = self.arguments(args, names)?.into_iter().enumerate();
                Ok(Items::new(values.map(|(index, value)| Item::new(&format!("_c{index}"), value)).collect()))
            })
        };
        let rows = match &select.projection {
            Projection::Transform(transform) => self.transform(arguments(&transform.args, input)?, transform)?,
            Projection::Items(items) => match self.table_function(items, env)? {
                Some((call, aliases)) => self.select_table_function(select, input, call, aliases, env)?,
                None => {
                    let rows = self.clauses(select, input, query, env, |names| self.items(items, names))?;
                    return if select.distinct { self.distinct(rows, select.span) } else { Ok(rows) };
                }
            },
        };
        let rows =
            if select.distinct { self.distinct(Rows { order: Order::default(), ..rows }, select.span)? } else { rows };
        self.order_result(rows, query, env)
    }

    /// Binds everything from `GROUP BY` on, around the select list that `list` binds.
    fn clauses(
        &self,
        select: &Select,
        input: Rows,
        query: Option<&Query>,
        env: Env<'_>,
        list: impl FnOnce(&Names<'_>) -> Result<Items>,
    ) -> Result<Rows> {
        let (groups, stage) = (self.groups(select, &Names::new(env, &input.scope, "GROUP BY"))?, Stage::default());
        let names = Names {
            groups: Some(&groups),
            windows: Some(&select.windows),
            ..Names::new(env, &input.scope, "SELECT").staged(&stage)
        };
        let items = list(&names)?;
        let with_aliases = Names { aliases: Aliases::AfterColumns(&items), ..names };
        let having =
            self.having(select, &Names { clause: "HAVING", windows: None, ..with_aliases }, &groups, &stage)?;
        let qualify = select.qualify.iter().map(|qualify| {
            skep_functions::condition(self.expr(qualify, &Names { clause: "QUALIFY", ..with_aliases })?, self.cx)
                .at(qualify.span)
        });
        let qualify = qualify.collect::<Result<_>>()?;
        let own_order = self.order(query, &items, &names)?;

        let Rows { mut plan, mut order, .. } = input;
        if groups.aggregates() {
            plan = groups.apply(plan, &std::mem::take(&mut order), &self.ids)?;
        }
        plan = stage.finish(stage.filter(plan, having, &self.ids)?, &order, &self.ids)?;
        let inherited = if select.distinct { Order::default() } else { order };
        self.project(algebra::filter(plan, qualify)?, items, own_order.unwrap_or(inherited))
    }

    fn having(&self, select: &Select, names: &Names<'_>, groups: &Groups, stage: &Stage) -> Result<Vec<Expr>> {
        let Some(having) = &select.having else { return Ok(Vec::new()) };
        let conditions = self.conditions(having, names)?;
        if !groups.aggregates() && !select.distinct {
            return Err(Error::invalid("HAVING needs GROUP BY, DISTINCT or an aggregate", having.span));
        }
        if stage.filters_on_window(&conditions) {
            return Err(Error::invalid("HAVING cannot use a window function; QUALIFY can", having.span));
        }
        Ok(conditions)
    }

    /// The call and its aliases, if a select list is one table function.
    fn table_function<'q>(
        &self,
        items: &'q [SelectItem],
        env: Env<'_>,
    ) -> Result<Option<(&'q FunctionCall, &'q [Ident])>> {
        let [SelectItem { expr: ast::Expr { kind: ExprKind::Function(call), .. }, aliases }] = items else {
            return Ok(None);
        };
        let name = self.callee(call, env)?;
        let is_table = self.binder.functions.kind(&name) == Some(FunctionKind::Table);
        Ok((is_table && self.find_macro(&name).is_none()).then_some((call, aliases)))
    }

    fn select_table_function(
        &self,
        select: &Select,
        input: Rows,
        call: &FunctionCall,
        aliases: &[Ident],
        env: Env<'_>,
    ) -> Result<Rows> {
        let list = |names: &Names<'_>| Ok(Items::new(vec![Item::new("rows", self.table_call(call, names)?)]));
        let Rows { plan, scope, order } = self.clauses(select, input, None, env, list)?;
        let (plan, columns) = self.unnest(plan, scope.columns()[0].value(), false)?;
        Ok(Rows { plan, scope: columns.renamed(aliases, call.name.span())?, order })
    }

    /// Removes duplicate rows. Their order must depend on nothing but the result's columns.
    pub(super) fn distinct(&self, rows: Rows, span: Span) -> Result<Rows> {
        let (plan, columns) = self.as_keys(rows.plan, rows.scope.columns())?;
        let keys = unique(columns.iter().map(|named| named.column.clone()));
        let renamed: HashMap<_, _> = rows.scope.columns().iter().map(|old| &old.column).zip(&columns).collect();
        if columns_of(rows.order.exprs())?.iter().any(|read| !renamed.contains_key(read)) {
            return Err(Error::invalid("with SELECT DISTINCT, rows can only be ordered by what is selected", span));
        }
        let rename = |expr: &Expr| renamed.get(expr.try_as_col()?).map(|named| value(&named.column));
        let order = rows.order.map(|expr| replace(expr, rename))?;
        Ok(Rows { order, ..Rows::new(algebra::aggregate(plan, &keys, Vec::new())?, columns) })
    }

    /// The columns in the form in which values that Hive takes for equal are equal.
    pub(super) fn as_keys(&self, plan: LogicalPlan, columns: &[Named]) -> Result<(LogicalPlan, Vec<Named>)> {
        let mut definitions = Vec::new();
        let keys = columns.iter().map(|named| match skep_functions::key(named.value()) {
            TypedExpr { expr: Expr::Column(_), .. } => named.clone(),
            key => {
                let column = self.ids.column(&named.name);
                definitions.push(define(&column, key.expr));
                Named { column, ..named.clone() }
            }
        });
        let keys = keys.collect();
        Ok((algebra::extend(plan, definitions)?, keys))
    }
}
