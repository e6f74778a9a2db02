//! Partitioned table functions: `noop` and `matchpath`.

use datafusion::logical_expr::Expr;
use skep_functions::{PartitionedCall, PathPart, PathSearch, TypedExpr, key, subscript};
use skep_hql::Span;
use skep_hql::ast::{BinaryOp, PartitionedFunction, Projection, QueryBody, RelationSource, SelectItem, WindowSpec};

use super::items::{Item, Items};
use super::names::{Env, Names};
use super::scope::{Named, Reach, Scope};
use super::{Bind, Rows, inside};
use crate::algebra::{self, Order, Stage, define, replace, unique, value};
use crate::error::{At, ErrorKind, Result};

impl Bind<'_> {
    pub(super) fn partitioned(&self, call: &PartitionedFunction, env: Env<'_>) -> Result<Rows> {
        let Rows { plan, scope, order } = crate::with_stack(|| self.relation(&call.input, env))?;
        let names = Names::new(env, &scope, "a partitioned table function");
        let order = self.partition_order(call, order, &names)?;
        // `lag` and `lead` need no OVER in an argument, where they move within the partition.
        let (stage, partition) = (Stage::default(), WindowSpec::default());
        let names = Names { windows: Some(&[]), enclosing_window: Some(&partition), ..names.staged(&stage) };
        let args = self.exprs(&call.args, &names)?;
        stage.partition_input(&order.distribution);
        let rows = Rows { plan: stage.finish(plan, &order, &self.ids)?, scope, order };
        match self.binder.functions.partitioned(&call.name.value, args, self.cx).at(call.name.span)? {
            PartitionedCall::SameRows => Ok(rows),
            PartitionedCall::Paths(search) => self.paths(rows, &search, env, call.name.span),
        }
    }

    /// The partitions as a distribution, and keys that sort by them first.
    fn partition_order(&self, call: &PartitionedFunction, input: Order, names: &Names<'_>) -> Result<Order> {
        if call.partition_by.is_empty() && call.order_by.is_empty() {
            // Only a call around another goes on with its partitions.
            let is_chained = matches!(call.input.source, RelationSource::Partitioned(_));
            return Ok(if is_chained { input } else { Order { distribution: Vec::new(), ..input } });
        }
        let varying = |value: TypedExpr| value.constant().is_none().then(|| key(value).expr);
        let distribution = unique(self.exprs(&call.partition_by, names)?.into_iter().filter_map(varying));
        let mut keys = Vec::new();
        for item in &call.order_by {
            let key = varying(self.expr(&item.expr, names)?);
            keys.extend(key.map(|key| key.sort(!item.descending, self.nulls_first(item))));
        }
        if !keys.iter().map(|key| &key.expr).take(distribution.len()).eq(&distribution) {
            keys.splice(..0, distribution.iter().map(|key| key.clone().sort(true, true)));
        }
        Ok(Order { distribution, keys: unique(keys) })
    }

    /// Finds the paths with window functions, of which the optimizer drops those that the results do not read.
    fn paths(&self, rows: Rows, search: &PathSearch, env: Env<'_>, span: Span) -> Result<Rows> {
        let Rows { plan, mut scope, order } = rows;
        let first = self.whole_row(&scope)?;
        let mut calls = Vec::new();
        let [length, last, path] = [PathPart::Length, PathPart::Last, PathPart::All].map(|part| {
            let (mut call, hive_type) = search.window(part, &first);
            call.params.partition_by.clone_from(&order.distribution);
            call.params.order_by =
                order.keys.iter().filter(|key| !order.distribution.contains(&key.expr)).cloned().collect();
            let column = self.ids.column(call.fun.name());
            calls.push(define(&column, call.into()));
            Named { reach: Reach::ByName, ..Named::new("tpath", column, hive_type) }
        });
        let plan = algebra::filter(algebra::window(plan, calls)?, vec![value(&length.column).is_not_null()])?;

        // Paths overlap, so building them can take quadratic time. Their usual uses need none built.
        let size = self.scalar("size", vec![path.value()])?;
        let last_index = self.binary(size.clone(), BinaryOp::Subtract, TypedExpr::int(1))?;
        let shortcuts = [
            (subscript(path.value(), TypedExpr::int(0), self.cx)?.expr, first.expr),
            (subscript(path.value(), last_index, self.cx)?.expr, value(&last.column)),
            (size.expr, value(&length.column)),
        ];
        let shortcut = |expr: &Expr| shortcuts.iter().find(|(long, _)| long == expr).map(|(_, short)| short.clone());

        scope.extend([path]);
        let names = Names::new(env, &scope, "the results of matchpath");
        // Like a macro's, this text is not the statement's own.
        let items = inside(&self.expanding, || self.items(&select_list(&search.results)?, &names));
        let items = items.map_err(|error| error.within(names.clause.to_owned(), span))?;
        let items = items.list().iter().map(|Item { name, value, .. }| {
            Ok(Item::new(name, TypedExpr::new(replace(value.expr.clone(), shortcut)?, value.hive_type.clone())))
        });
        self.project(plan, Items::new(items.collect::<Result<_>>()?), order)
    }

    /// A struct of the columns that `*` selects.
    fn whole_row(&self, scope: &Scope) -> Result<TypedExpr> {
        let columns = scope.columns().iter().filter(|named| named.reach == Reach::Any);
        self.scalar("named_struct", columns.flat_map(|named| [TypedExpr::string(&named.name), named.value()]).collect())
    }
}

/// Parses a select list, whose `SELECT` may be left out.
fn select_list(text: &str) -> Result<Vec<SelectItem>> {
    let has_keyword = text.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("select"));
    let query = skep_hql::parse_query(&format!("{}{text}", if has_keyword { "" } else { "SELECT " }));
    let query = query.map_err(|error| ErrorKind::Parse(Box::new(error)))?;
    if let QueryBody::Select(select) = &query.body
        && let Projection::Items(items) = &select.projection
        && query.to_string() == format!("SELECT {}", select.projection)
    {
        return Ok(items.clone());
    }
    Err(ErrorKind::Invalid("only a select list is allowed".into()).into())
}
