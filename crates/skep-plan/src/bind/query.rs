//! Whole queries: `WITH`, the ordering clauses and `LIMIT`.

use datafusion::logical_expr::{Expr, SortExpr};
use skep_hql::ast::{self, FromClause, OrderItem, Query, QueryBody};

use super::items::{Items, position};
use super::names::{Aliases, Env, Names};
use super::{Bind, Rows, inside};
use crate::algebra::{self, Order, Stage, unique};
use crate::error::{At, Error, Result};
use crate::limits::{self, MAX_QUERY_DEPTH};

impl Bind<'_> {
    pub(super) fn query(&self, query: &Query, env: Env<'_>) -> Result<Rows> {
        self.query_from(query, None, env)
    }

    /// `shared_from` is the `FROM` of a multi-insert, which the query's `SELECT` then lacks.
    pub(super) fn query_from(&self, query: &Query, shared_from: Option<&FromClause>, env: Env<'_>) -> Result<Rows> {
        let bind = |env: Env<'_>| {
            limits::check(self.query_depth.get(), MAX_QUERY_DEPTH, "levels of subqueries, CTEs and views")?;
            self.check_strict_order(query)?;
            let mut rows = match &query.body {
                QueryBody::Select(select) => {
                    self.select(select, select.from.as_ref().or(shared_from), Some(query), env)?
                }
                body => self.order_result(self.body(body, env)?, Some(query), env)?,
            };
            if let Some(limit) = query.limit {
                rows.plan = algebra::limit(rows.order.sort(rows.plan), limit.offset, limit.count);
            }
            algebra::check_size(&rows.plan)?;
            Ok::<_, Error>(rows)
        };
        inside(&self.query_depth, || env.with(&query.with, bind)).at(query.span)
    }

    pub(super) fn body(&self, body: &QueryBody, env: Env<'_>) -> Result<Rows> {
        match body {
            QueryBody::Select(select) => self.select(select, select.from.as_ref(), None, env).at(select.span),
            QueryBody::Values(values) => self.values(values, env),
            QueryBody::Nested(query) => self.query(query, env),
            QueryBody::SetOperations(operations) => self.set_operations(operations, env),
        }
    }

    /// Orders rows by clauses that see only the columns of the result.
    pub(super) fn order_result(&self, rows: Rows, query: Option<&Query>, env: Env<'_>) -> Result<Rows> {
        let (items, stage) = (Items::of(&rows.scope), Stage::default());
        let names = Names { windows: Some(&[]), ..Names::new(env, &rows.scope, "ORDER BY").staged(&stage) };
        match self.order(query, &items, &names)? {
            Some(order) => self.project(stage.finish(rows.plan, &rows.order, &self.ids)?, items, order),
            None => Ok(rows),
        }
    }

    /// The order that the clauses of `query` ask for, if it has any.
    pub(super) fn order(&self, query: Option<&Query>, items: &Items, names: &Names<'_>) -> Result<Option<Order>> {
        let Some(Query { order_by, sort_by, cluster_by, distribute_by, span, .. }) = query else { return Ok(None) };
        let present = [!order_by.is_empty(), !cluster_by.is_empty(), !distribute_by.is_empty(), !sort_by.is_empty()];
        let conflict = match present {
            [false, false, false, false] => return Ok(None),
            [true, true, ..] | [true, _, _, true] => Some("ORDER BY cannot be combined with SORT BY or CLUSTER BY"),
            [_, true, true, _] | [_, true, _, true] => {
                Some("CLUSTER BY cannot be combined with DISTRIBUTE BY or SORT BY")
            }
            _ => None,
        };
        if let Some(conflict) = conflict {
            return Err(Error::invalid(conflict, *span));
        }
        let names = &Names { clause: "ORDER BY", aliases: Aliases::BeforeColumns(items), ..*names };
        let mut order = Order::default();
        for expr in distribute_by.iter().chain(cluster_by) {
            order.distribution.extend(self.sort_key(expr, items, names)?);
        }
        if !cluster_by.is_empty() {
            // `hive.default.nulls.last` does not reach CLUSTER BY.
            order.keys.extend(order.distribution.iter().map(|key| key.clone().sort(true, true)));
        }
        for item @ OrderItem { expr, descending, .. } in order_by.iter().chain(sort_by) {
            order.keys.extend(
                self.sort_key(expr, items, names)?.map(|key| SortExpr::new(key, !descending, self.nulls_first(item))),
            );
        }
        Ok(Some(Order { distribution: unique(order.distribution), keys: unique(order.keys) }))
    }

    /// A key, unless it is a constant and so orders nothing.
    fn sort_key(&self, expr: &ast::Expr, items: &Items, names: &Names<'_>) -> Result<Option<Expr>> {
        let index = if self.binder.settings.order_by_positions() { position(expr, items.list().len())? } else { None };
        let key = index.map_or_else(|| self.expr(expr, names), |index| Ok(items.list()[index].value.clone()))?;
        Ok(key.constant().is_none().then(|| skep_functions::key(key).expr))
    }
}
