//! `GROUP BY`, grouping sets and aggregates.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Column, ExprSchema, ScalarValue};
use datafusion::functions_aggregate::count::{count, count_udaf};
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{Aggregate, Expr, GroupingSet, LogicalPlan, cast, lit};
use skep_functions::TypedExpr;
use skep_hql::Span;
use skep_hql::ast::{self, FunctionCall, GroupBy, Grouping, Projection, Select};
use skep_types::HiveType;

use super::Bind;
use super::items::position;
use super::names::Names;
use super::scope::Named;
use crate::algebra::{self, Ids, Order, Stage, define, size, unique, value};
use crate::error::{At, Error, ErrorKind, Result};
use crate::limits::{self, MAX_GROUPING_KEYS, MAX_GROUPING_SETS};
use crate::nodes::ordered_aggregate;

/// The groups of one `SELECT`, and the aggregates that its clauses have asked for.
///
/// Expressions are bound bottom-up over the ungrouped columns, and each part that equals a key becomes that key's
/// column. Whether a `SELECT` without `GROUP BY` aggregates is known only at its end, so faults wait until then.
#[derive(Default)]
pub(super) struct Groups {
    has_clause: bool,
    keys: Vec<Key>,
    /// Each key as it looks once the smaller keys inside it have been replaced.
    patterns: HashMap<Expr, usize>,
    sets: Option<Sets>,
    aggregates: RefCell<HashMap<Expr, Call>>,
    /// The uses of columns outside keys and aggregates.
    ungrouped: RefCell<Vec<(String, Span)>>,
    /// What the arguments of aggregates need.
    stage: Stage,
    has_volatile_key: bool,
}

struct Key {
    column: Column,
    expr: Expr,
}

struct Call {
    /// How many other calls were bound before it.
    index: usize,
    column: Column,
    /// Whether the result shows the order of the rows.
    shows_order: bool,
}

struct Sets {
    /// Indices of keys.
    sets: Vec<Vec<usize>>,
    id: Column,
}

/// A key as it was written: an expression, or one column of a star that a position points into.
#[derive(Clone)]
enum Written<'q> {
    Expr(&'q ast::Expr),
    Column(TypedExpr),
}

impl Groups {
    pub(super) fn has_clause(&self) -> bool {
        self.has_clause
    }

    pub(super) fn has_volatile_key(&self) -> bool {
        self.has_volatile_key
    }

    pub(super) fn aggregates(&self) -> bool {
        self.has_clause || !self.aggregates.borrow().is_empty()
    }

    pub(super) fn stage(&self) -> &Stage {
        &self.stage
    }

    pub(super) fn can_read(&self, named: &Named) -> bool {
        !self.aggregates() || self.patterns.contains_key(&value(&named.column))
    }

    pub(super) fn read(&self, named: &Named, span: Span) -> TypedExpr {
        self.as_key(named.value()).unwrap_or_else(|ungrouped| {
            self.ungrouped.borrow_mut().push((named.name.clone(), span));
            ungrouped
        })
    }

    /// Binds an expression, and gives the key's column in its place if it is a key.
    pub(super) fn match_key(&self, bind: impl FnOnce() -> Result<TypedExpr>) -> Result<TypedExpr> {
        let before = self.ungrouped.borrow().len();
        let bound = bind()?;
        // A function may need its argument to stay a constant.
        if self.patterns.is_empty() || bound.constant().is_some() {
            return Ok(bound);
        }
        Ok(self.as_key(bound).inspect(|_| self.ungrouped.borrow_mut().truncate(before)).unwrap_or_else(|bound| bound))
    }

    #[expect(clippy::result_large_err, reason = "both cases hand the value back")]
    fn as_key(&self, bound: TypedExpr) -> Result<TypedExpr, TypedExpr> {
        match self.patterns.get(&bound.expr) {
            Some(&index) => Ok(TypedExpr::new(value(&self.keys[index].column), bound.hive_type)),
            None => Err(bound),
        }
    }

    /// The column of an aggregate. Equal calls share one.
    pub(super) fn add_aggregate(&self, name: &str, call: TypedExpr, ids: &Ids) -> TypedExpr {
        let mut aggregates = self.aggregates.borrow_mut();
        let (index, shows_order) = (aggregates.len(), matches!(name, "collect_list" | "collect_set"));
        let known =
            aggregates.entry(call.expr).or_insert_with(|| Call { index, column: ids.column(name), shows_order });
        TypedExpr::new(value(&known.column), call.hive_type)
    }

    /// `GROUPING__ID`: a bit for each key, the first key's highest, that is set where the row's set lacks the key.
    pub(super) fn id(&self) -> TypedExpr {
        self.sets.as_ref().map_or(TypedExpr::bigint(0), |sets| TypedExpr::new(value(&sets.id), HiveType::BigInt))
    }

    /// Aggregates `input`, whose rows have `order`.
    pub(super) fn apply(&self, input: LogicalPlan, order: &Order, ids: &Ids) -> Result<LogicalPlan> {
        if let Some((name, span)) = self.ungrouped.borrow().first() {
            return Err(ErrorKind::NotGrouped(name.clone()).at(*span));
        }
        let mut calls: Vec<_> = self.aggregates.take().into_iter().collect();
        calls.sort_by_key(|(_, call)| call.index);
        let calls = calls.into_iter().map(|(expr, call)| match expr {
            Expr::AggregateFunction(function) if call.shows_order && !order.keys.is_empty() => {
                define(&call.column, Expr::AggregateFunction(ordered_aggregate(function, &order.keys)))
            }
            expr => define(&call.column, expr),
        });
        let mut calls: Vec<_> = calls.collect();
        let is_named = |index| self.sets.as_ref().is_none_or(|sets| sets.sets.iter().any(|set| set.contains(&index)));
        if calls.is_empty() && !(0..self.keys.len()).any(is_named) {
            calls.push(define(&ids.column("rows"), count(lit(1))));
        }
        let computed = self.keys.iter().filter(|key| key.expr != value(&key.column));
        let input = self.stage.finish(input, &Order::default(), ids)?;
        let input = algebra::extend(input, computed.map(|key| define(&key.column, key.expr.clone())).collect())?;
        match &self.sets {
            Some(sets) => self.apply_sets(input, sets, calls),
            None if self.keys.is_empty() => count_distinct_by_grouping(input, calls, ids),
            None => {
                algebra::aggregate(input, &self.keys.iter().map(|key| key.column.clone()).collect::<Vec<_>>(), calls)
            }
        }
    }

    fn apply_sets(&self, input: LogicalPlan, Sets { sets, id }: &Sets, calls: Vec<Expr>) -> Result<LogicalPlan> {
        // DataFusion gives a bit to each key that a set names, in the order of first use, below bits of its own.
        let named = unique(sets.iter().flatten().copied());
        let own_id = cast(value(&Column::new_unqualified(Aggregate::INTERNAL_GROUPING_ID)), DataType::UInt64);
        let mut added = Vec::new();
        let mut bits = Vec::new();
        for (index, key) in self.keys.iter().enumerate() {
            let bit = match named.iter().rev().position(|&named| named == index) {
                Some(shift) => cast((own_id.clone() >> lit(shift as u64)) & lit(1u64), DataType::Int64),
                None => {
                    let data_type = input.schema().field_from_column(&key.column)?.data_type();
                    added.push(define(&key.column, lit(ScalarValue::try_from(data_type)?)));
                    lit(1i64)
                }
            };
            bits.push(bit << lit((self.keys.len() - 1 - index) as i64));
        }
        added.push(define(id, bits.into_iter().reduce(|high, low| high | low).unwrap_or(lit(0i64))));
        let sets = sets.iter().map(|set| set.iter().map(|&index| value(&self.keys[index].column)).collect());
        let sets = vec![Expr::GroupingSet(GroupingSet::GroupingSets(sets.collect()))];
        let plan = LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input), sets, calls)?);
        let kept = plan.schema().columns().into_iter().filter(|column| column.name != Aggregate::INTERNAL_GROUPING_ID);
        let exprs = kept.map(Expr::Column).chain(added).collect();
        algebra::project(plan, exprs)
    }
}

/// Aggregates all rows. A lone `count(DISTINCT x)` counts the groups of `x`, which use all threads and can spill.
fn count_distinct_by_grouping(mut input: LogicalPlan, mut calls: Vec<Expr>, ids: &Ids) -> Result<LogicalPlan> {
    if let [Expr::Alias(alias)] = &mut calls[..]
        && let Expr::AggregateFunction(AggregateFunction { func, params }) = &mut *alias.expr
        && (params.distinct && *func == count_udaf())
        && let [counted] = &mut params.args[..]
        && counted.any_column_refs()
    {
        let key = ids.column("distinct");
        input = algebra::project(input, vec![define(&key, std::mem::replace(counted, value(&key)))])?;
        (input, params.distinct) = (algebra::aggregate(input, &[key], Vec::new())?, false);
    }
    algebra::aggregate(input, &[], calls)
}

impl Bind<'_> {
    /// Binds the `GROUP BY` of `select`, if it has one. `names` has the ungrouped columns.
    pub(super) fn groups(&self, select: &Select, names: &Names<'_>) -> Result<Groups> {
        let Some(clause) = &select.group_by else { return Ok(Groups::default()) };
        let mut keys = KeyList {
            bind: self,
            names,
            positions: self.positions(select, names)?,
            known: HashMap::new(),
            list: Vec::new(),
        };
        let listed = clause.keys.iter().map(|key| keys.add(key)).collect::<Result<Vec<_>>>()?;
        let sets = keys.sets(clause, &listed).at(clause.span)?;
        let mut groups = Groups {
            has_clause: true,
            has_volatile_key: keys.list.iter().any(|(_, key)| key.expr.is_volatile()),
            sets: sets.map(|sets| Sets { sets, id: self.ids.column("grouping__id") }),
            ..Groups::default()
        };
        let mut smallest_first = Vec::new();
        for (index, (written, key)) in keys.list.into_iter().enumerate() {
            smallest_first.push((size(&key.expr), index, written));
            let expr = skep_functions::key(key).expr;
            groups
                .keys
                .push(Key { column: expr.try_as_col().cloned().unwrap_or_else(|| self.ids.column("key")), expr });
        }
        smallest_first.sort_by_key(|(size, ..)| *size);
        for (_, index, written) in smallest_first {
            let pattern = self.written(&written, &Names { groups: Some(&groups), ..*names })?;
            groups.patterns.insert(pattern.expr, index);
        }
        groups.ungrouped.take();
        Ok(groups)
    }

    /// `grouping(keys)`: the bits of `GROUPING__ID` that belong to these keys.
    pub(super) fn grouping(&self, call: &FunctionCall, names: &Names<'_>) -> Result<TypedExpr> {
        let Some(groups) = names.groups.filter(|groups| groups.has_clause && !call.args.is_empty()) else {
            return Err(Error::invalid(
                format!("grouping() needs keys of a GROUP BY, which {} lacks", names.clause),
                call.name.span(),
            ));
        };
        let mut bits = lit(0i64);
        for arg in &call.args {
            let bound = self.expr(arg, names)?.expr;
            let index = groups.keys.iter().rev().position(|key| bound == value(&key.column) || bound == key.expr);
            let shift =
                index.ok_or_else(|| Error::invalid("an argument of grouping() must be a key of GROUP BY", arg.span))?;
            bits = (bits << lit(1i64)) | ((groups.id().expr >> lit(shift as i64)) & lit(1i64));
        }
        Ok(TypedExpr::new(bits, HiveType::BigInt))
    }

    /// What each position in `GROUP BY` stands for, or nothing if numbers there are constants.
    fn positions<'q>(&self, select: &'q Select, names: &Names<'_>) -> Result<Option<Vec<Written<'q>>>> {
        let (Projection::Items(items), true) = (&select.projection, self.binder.settings.group_by_positions()) else {
            return Ok(None);
        };
        let mut positions = Vec::new();
        for item in items {
            match self.several_columns(&item.expr, names)? {
                Some(columns) => positions.extend(columns.into_iter().map(|column| Written::Column(column.value))),
                None => positions.push(Written::Expr(&item.expr)),
            }
        }
        Ok(Some(positions))
    }

    fn written(&self, key: &Written<'_>, names: &Names<'_>) -> Result<TypedExpr> {
        match key {
            Written::Expr(expr) => self.expr(expr, names),
            Written::Column(column) => Ok(column.clone()),
        }
    }
}

/// The distinct keys of a `GROUP BY`, in the order of their first use.
struct KeyList<'b, 'q> {
    bind: &'b Bind<'b>,
    names: &'b Names<'b>,
    positions: Option<Vec<Written<'q>>>,
    known: HashMap<Expr, usize>,
    list: Vec<(Written<'q>, TypedExpr)>,
}

impl<'q> KeyList<'_, 'q> {
    fn add(&mut self, key: &'q ast::Expr) -> Result<usize> {
        let mut written = Written::Expr(key);
        if let Some(positions) = &self.positions
            && let Some(index) = position(key, positions.len())?
        {
            written = positions[index].clone();
        }
        let bound = self.bind.written(&written, self.names)?;
        Ok(*self.known.entry(bound.expr.clone()).or_insert_with(|| {
            self.list.push((written, bound));
            self.list.len() - 1
        }))
    }

    fn sets(&mut self, clause: &'q GroupBy, listed: &[usize]) -> Result<Option<Vec<Vec<usize>>>> {
        let check = |sets| limits::check(sets, MAX_GROUPING_SETS, "grouping sets");
        let check_keys = |keys| limits::check(keys, MAX_GROUPING_KEYS, "keys in grouping sets");
        let sets: Vec<Vec<usize>> = match &clause.grouping {
            Grouping::Plain => return Ok(None),
            Grouping::Rollup => {
                check_keys(listed.len())?;
                (0..=listed.len()).rev().map(|length| listed[..length].to_vec()).collect()
            }
            Grouping::Cube => {
                check(2usize.saturating_pow(listed.len().try_into().unwrap_or(u32::MAX)))?;
                let subset = |absent: usize| {
                    (0..listed.len()).filter(|bit| absent >> bit & 1 == 0).map(|bit| listed[bit]).collect()
                };
                (0..1 << listed.len()).map(subset).collect()
            }
            Grouping::Sets(sets) => {
                check(sets.len())?;
                let known = self.list.len();
                let mut add = |key: &'q ast::Expr| match self.add(key)? {
                    index if index < known || listed.is_empty() => Ok(index),
                    _ => Err(Error::invalid("a key of a grouping set must be in the GROUP BY list", key.span)),
                };
                sets.iter().map(|set| set.iter().map(&mut add).collect()).collect::<Result<_>>()?
            }
        };
        check_keys(self.list.len())?;
        // Hive takes a set that is written twice once.
        Ok(Some(unique(sets.into_iter().map(|mut set| {
            set.sort_unstable();
            unique(set)
        }))))
    }
}
