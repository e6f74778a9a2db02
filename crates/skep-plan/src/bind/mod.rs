//! The walk over a query's tree. Each module binds one clause or one kind of expression.

mod call;
mod change;
mod check;
mod expr;
mod from;
mod group;
mod insert;
mod items;
mod lateral;
mod names;
mod partitioned;
mod query;
mod sample;
mod scope;
mod select;
mod set_operation;
mod strict;
mod subquery;
mod table;
mod transform;
mod unique_join;
mod values;
mod window;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use datafusion::common::Column as PlanColumn;
use datafusion::logical_expr::LogicalPlan;
use skep_functions::{Context, TypedExpr};
use skep_hql::{Span, ast};
use skep_types::{Column, TableName};

use crate::algebra::{self, Ids, Order};
use crate::error::{At, Result};
use crate::limits::{self, EXPANDED_PER_WRITTEN_TERM, MAX_EXPANDED_TERMS, MAX_EXPANSIONS};
use crate::nodes::Fence;
use crate::{Binder, BoundQuery, InsertSource, Macro, Reached, ViewResolver};
use names::{Env, Names};
use scope::{Named, Scope};

/// The state of one call of a [`Binder`].
pub(crate) struct Bind<'a> {
    binder: Binder<'a>,
    cx: &'a Context,
    ids: Ids,
    /// What each name stands for: in the statement, and in each view that a [`ViewResolver`] has answered for.
    relations: RefCell<BTreeMap<TableName, HashMap<Option<TableName>, Reached>>>,
    scanned_names: RefCell<HashSet<String>>,
    partitioned_scans: RefCell<Vec<strict::PartitionedScan>>,
    spellings: RefCell<BTreeMap<(u32, u32), String>>,
    /// The views being expanded, outermost first.
    open_views: RefCell<Vec<TableName>>,
    /// Whether the innermost of them has read something that is hidden from the statement.
    has_read_hidden: Cell<bool>,
    /// Whether a cast of a table's column may go by that column's name, which it may not in some stored views.
    names_casts: Cell<bool>,
    /// Whether the `FROM` of a multi-insert is run once for all its branches.
    shares_from: Cell<bool>,
    query_depth: Cell<usize>,
    expression_depth: Cell<usize>,
    /// How many macros and repeated views and CTEs are being expanded.
    expanding: Cell<usize>,
    expansions: Cell<usize>,
    written_terms: Cell<usize>,
    expanded_terms: Cell<usize>,
}

/// A plan and the names of its columns. The plan may have more columns, such as those that its order reads.
pub(crate) struct Rows {
    plan: LogicalPlan,
    scope: Scope,
    order: Order,
}

impl Rows {
    fn new(plan: LogicalPlan, columns: impl IntoIterator<Item = Named>) -> Self {
        Self { plan, scope: columns.into_iter().collect(), order: Order::default() }
    }
}

impl<'a> Bind<'a> {
    pub(crate) fn new(binder: Binder<'a>) -> Self {
        Self {
            binder,
            cx: binder.context,
            ids: Ids::default(),
            relations: RefCell::default(),
            scanned_names: RefCell::default(),
            partitioned_scans: RefCell::default(),
            spellings: RefCell::default(),
            open_views: RefCell::default(),
            has_read_hidden: Cell::new(false),
            names_casts: Cell::new(true),
            shares_from: Cell::new(false),
            query_depth: Cell::new(0),
            expression_depth: Cell::new(0),
            expanding: Cell::new(0),
            expansions: Cell::new(0),
            written_terms: Cell::new(0),
            expanded_terms: Cell::new(0),
        }
    }

    pub(crate) fn source(&self, source: InsertSource<'_>) -> Result<Rows> {
        self.shares_from.set(source.is_shared);
        Env::new(self.binder.database).with(source.with, |env| self.query_from(source.body, source.from, env))
    }

    pub(crate) fn lone(&self, expr: &ast::Expr, columns: &[Column]) -> Result<TypedExpr> {
        let named = |column: &Column| {
            Named::new(&column.name, PlanColumn::new_unqualified(&column.name), column.hive_type.clone())
        };
        let scope = columns.iter().map(named).collect();
        self.expr(expr, &Names::new(Env::new(self.binder.database), &scope, "this expression"))
    }

    pub(crate) fn finish(self, rows: Rows) -> Result<BoundQuery> {
        let columns = rows.scope.columns();
        let exprs = columns.iter().map(|named| algebra::define(&self.ids.column(&named.name), named.value().expr));
        let plan = algebra::project(Fence::stop_inlining(rows.order.sort(rows.plan))?, exprs.collect())?;
        self.check_strict_plan(&plan)?;
        Ok(BoundQuery {
            plan,
            columns: columns.iter().map(Named::to_column).collect(),
            qualifiers: columns.iter().map(|named| named.table.clone()).collect(),
            tables: self.relations.into_inner().into_keys().collect(),
            spellings: self.spellings.into_inner(),
        })
    }

    /// The resolver of views and the innermost one, if there are both.
    fn isolated_view(&self) -> Option<(&'a dyn ViewResolver, TableName)> {
        Some((self.binder.resolver.for_views()?, self.open_views.borrow().last()?.clone()))
    }

    fn find_macro(&self, name: &str) -> Option<Arc<Macro>> {
        if self.isolated_view().is_some() { None } else { self.binder.resolver.find_macro(name) }
    }

    /// Binds a view's or CTE's query. Doing so again counts against the limits, since it can take exponential time.
    fn expand<T>(&self, again: bool, span: Span, bind: impl FnOnce() -> Result<T>) -> Result<T> {
        if !again {
            return bind();
        }
        self.expansions.set(self.expansions.get() + 1);
        limits::check(self.expansions.get(), MAX_EXPANSIONS, "repeated expansions of views and CTEs").at(span)?;
        inside(&self.expanding, bind)
    }

    /// Notes how [`BoundQuery::expanded_text`] writes a list of dotted names, if they are in the statement's own text.
    fn spell<'n>(&self, span: Span, list: impl Iterator<Item = Vec<&'n str>>) {
        if self.open_views.borrow().is_empty() && self.expanding.get() == 0 {
            let quoted = |name: &&str| format!("`{}`", name.replace('`', "``"));
            let list: Vec<_> = list.map(|parts| parts.iter().map(quoted).collect::<Vec<_>>().join(".")).collect();
            self.spellings.borrow_mut().insert((span.start, span.end), list.join(", "));
        }
    }

    fn count_expanded_terms(&self, terms: usize) -> Result<()> {
        self.expanded_terms.set(self.expanded_terms.get() + terms);
        self.check_terms(self.expanded_terms.get())
    }

    fn check_terms(&self, terms: usize) -> Result<()> {
        let limit = MAX_EXPANDED_TERMS + EXPANDED_PER_WRITTEN_TERM * self.written_terms.get();
        limits::check(terms, limit, "terms once its macros, views, CTEs and repeated operands are written out")
    }
}

/// Runs `bind` one level deeper.
fn inside<T>(depth: &Cell<usize>, bind: impl FnOnce() -> T) -> T {
    depth.set(depth.get() + 1);
    let bound = crate::with_stack(bind);
    depth.set(depth.get() - 1);
    bound
}
