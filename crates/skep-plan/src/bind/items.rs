//! Select lists.

use std::collections::{HashMap, HashSet};

use datafusion::logical_expr::{Expr, LogicalPlan};
use skep_functions::TypedExpr;
use skep_hql::Span;
use skep_hql::ast::{self, ExprKind, Ident, Literal, SelectItem, UnaryOp};
use skep_types::HiveType;

use super::group::Groups;
use super::names::Names;
use super::scope::{Named, Reach, Scope};
use super::{Bind, Rows};
use crate::algebra::{self, Order, Stage, columns_of, define, replace, unique, value};
use crate::error::{At, Error, ErrorKind, Result};

/// A value and the name that it goes by.
pub(super) struct Item {
    pub(super) name: String,
    /// The table alias that the item was written with.
    table: Option<String>,
    pub(super) value: TypedExpr,
}

impl Item {
    pub(super) fn new(name: &str, value: TypedExpr) -> Self {
        Self { name: name.to_lowercase(), table: None, value }
    }

    fn of(named: &Named, value: TypedExpr) -> Self {
        Self { name: named.name.clone(), table: named.table.clone(), value }
    }
}

pub(super) struct Items {
    list: Vec<Item>,
    /// `None` for a name that different values have.
    by_name: HashMap<String, Option<usize>>,
}

impl Items {
    pub(super) fn new(list: Vec<Item>) -> Self {
        let mut by_name = HashMap::new();
        for (index, item) in list.iter().enumerate() {
            let known: &mut Option<usize> = by_name.entry(item.name.clone()).or_insert(Some(index));
            *known = known.filter(|&first| first == index || list[first].value == item.value);
        }
        Self { list, by_name }
    }

    /// Every column of a query's result.
    pub(super) fn of(scope: &Scope) -> Self {
        Self::new(scope.columns().iter().map(|named| Item::of(named, named.value())).collect())
    }

    pub(super) fn list(&self) -> &[Item] {
        &self.list
    }

    pub(super) fn find(&self, name: &Ident) -> Result<Option<&TypedExpr>> {
        match self.by_name.get(&name.to_lowercase()) {
            Some(None) => Err(ErrorKind::AmbiguousColumn(name.value.clone()).at(name.span)),
            found => Ok(found.copied().flatten().map(|index| &self.list[index].value)),
        }
    }
}

/// The index that `expr` stands for in a select list of `length` items, if it is a bare whole number.
pub(super) fn position(expr: &ast::Expr, length: usize) -> Result<Option<usize>> {
    let ExprKind::Literal(Literal::Number(ast::Number { text, suffix: None })) = &expr.kind else { return Ok(None) };
    match text.parse::<usize>() {
        Ok(position) if (1..=length).contains(&position) => Ok(Some(position - 1)),
        Ok(_) => Err(Error::invalid(format!("position {text} is not in the select list, of 1 to {length}"), expr.span)),
        Err(_) => Ok(None),
    }
}

impl Bind<'_> {
    pub(super) fn items(&self, items: &[SelectItem], names: &Names<'_>) -> Result<Items> {
        let (mut list, mut casts) = (Vec::with_capacity(items.len()), Vec::new());
        for (index, item) in items.iter().enumerate() {
            match (self.several_columns(&item.expr, names)?, item.aliases.as_slice()) {
                (Some(columns), []) => list.extend(columns),
                (None, []) => {
                    casts.extend(cast_column(&item.expr, names.scope).map(|named| (list.len(), &named.name)));
                    list.push(self.unnamed_item(index, &item.expr, names)?);
                }
                (None, [alias]) => list.push(Item::new(&alias.value, self.expr(&item.expr, names)?)),
                (Some(_), [alias, ..]) => {
                    return Err(Error::invalid("several columns cannot share an alias", alias.span));
                }
                (None, [_, alias, ..]) => {
                    return Err(Error::invalid("only a table function takes several aliases", alias.span));
                }
            }
        }
        if !casts.is_empty()
            && !names.groups.is_some_and(Groups::aggregates)
            && !names.stage.is_some_and(Stage::has_window)
        {
            let mut taken: HashSet<_> = list.iter().map(|item| item.name.clone()).collect();
            for (index, name) in casts.into_iter().filter(|(_, name)| taken.insert((*name).clone())) {
                list[index].name.clone_from(name);
            }
        }
        Ok(Items::new(list))
    }

    /// What an item expands to, if it is a star or a regular expression.
    pub(super) fn several_columns(&self, expr: &ast::Expr, names: &Names<'_>) -> Result<Option<Vec<Item>>> {
        let (table, pattern) = match &expr.kind {
            ExprKind::Star(table) => return self.star(table, expr.span, names).map(Some),
            ExprKind::Column(name) => (None, name),
            ExprKind::Field { base, name } if let ExprKind::Column(table) = &base.kind => (Some(table), name),
            _ => return Ok(None),
        };
        if !self.binder.settings.regex_columns || pattern.value.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Ok(None);
        }
        let whole_name = TypedExpr::string(&format!("(?i)^(?:{})$", pattern.value));
        let mut matching = Vec::new();
        for named in star_columns(table, names)? {
            let matches =
                self.scalar("rlike", vec![TypedExpr::string(&named.name), whole_name.clone()]).at(pattern.span)?;
            if crate::evaluate::constant(matches.expr).at(pattern.span)? == true.into() {
                matching.push(named);
            }
        }
        if matching.is_empty() {
            return Err(Error::invalid(format!("no column matches `{}`", pattern.value), pattern.span));
        }
        Ok(Some(self.spell_out(&matching, expr.span, names)))
    }

    pub(super) fn star(&self, qualifiers: &[Ident], span: Span, names: &Names<'_>) -> Result<Vec<Item>> {
        let columns = star_columns(qualifiers.last(), names)?;
        if columns.is_empty() {
            return Err(Error::invalid("`*` needs a FROM clause", span));
        }
        Ok(self.spell_out(&columns, span, names))
    }

    fn spell_out(&self, columns: &[&Named], span: Span, names: &Names<'_>) -> Vec<Item> {
        let has_own_name = |named: &&Named| names.scope.find(named.table.as_deref(), &Ident::new(&named.name)).is_ok();
        if columns.iter().all(has_own_name) {
            self.spell(
                span,
                columns.iter().map(|named| named.table.as_deref().into_iter().chain([&*named.name]).collect()),
            );
        }
        columns.iter().map(|named| Item::of(named, names.read(named, span))).collect()
    }

    fn unnamed_item(&self, index: usize, expr: &ast::Expr, names: &Names<'_>) -> Result<Item> {
        let value = self.expr(expr, names)?;
        Ok(match &expr.kind {
            ExprKind::Column(name) => Item::new(&name.value, value),
            ExprKind::Field { base, name } => {
                let table = if let ExprKind::Column(table) = &base.kind { Some(table.to_lowercase()) } else { None };
                let table = table.filter(|table| matches!(names.scope.find(Some(table), name), Ok(Some(_))));
                Item { table, ..Item::new(&name.value, value) }
            }
            _ => Item::new(&format!("_c{index}"), value),
        })
    }

    /// Computes the items. `order` is rewritten to read them where it can, and other columns that it reads are kept.
    pub(super) fn project(&self, plan: LogicalPlan, items: Items, order: Order) -> Result<Rows> {
        let (mut exprs, mut columns, mut computed) = (Vec::new(), Vec::new(), HashMap::new());
        let mut first_names = HashMap::new();
        for Item { name, table, value: TypedExpr { expr, hive_type } } in items.list {
            // A column under a second name becomes a column of its own, which grouping sets must tell apart.
            let reused = expr
                .try_as_col()
                .filter(|column| *first_names.entry((*column).clone()).or_insert(name.clone()) == name);
            let column = reused.cloned().unwrap_or_else(|| self.ids.column(&name));
            if reused.is_none() {
                if !order.is_empty() && expr.any_column_refs() {
                    computed.insert(expr.clone(), column.clone());
                }
                exprs.push(define(&column, expr));
            }
            columns.push(Named { name, table, column, hive_type, reach: Reach::Any });
        }
        let order = order.map(|expr| replace(expr, |part| computed.get(part).map(value)))?;
        let mut definitions: HashMap<_, _> = exprs.into_iter().map(|expr| (expr.qualified_name().1, expr)).collect();
        let kept = unique(columns.iter().map(|named| named.column.clone()).chain(columns_of(order.exprs())?));
        let exprs = kept.into_iter().map(|column| definitions.remove(&column.name).unwrap_or(Expr::Column(column)));
        Ok(Rows { order, ..Rows::new(algebra::project(plan, exprs.collect())?, columns) })
    }
}

/// The column that `expr` only converts, as `CAST(c AS INT)`, `int(c)` and `+c` do, if that may lend it its name.
fn cast_column<'s>(expr: &ast::Expr, scope: &'s Scope) -> Option<&'s Named> {
    let operand: &ast::Expr = match &expr.kind {
        _ if !scope.names_casts => return None,
        ExprKind::Cast(cast) if cast.format.is_none() => &cast.operand,
        ExprKind::Function(call) if call.name.name.value.parse::<HiveType>().is_ok() => call.args.first()?,
        ExprKind::Unary { op: UnaryOp::Plus, operand } => operand,
        _ => return None,
    };
    match &operand.kind {
        ExprKind::Column(name) => scope.find(None, name).ok()?,
        ExprKind::Field { base, name } if let ExprKind::Column(table) = &base.kind => {
            scope.find(Some(&table.to_lowercase()), name).ok()?
        }
        _ => None,
    }
}

fn star_columns<'n>(table: Option<&Ident>, names: &Names<'n>) -> Result<Vec<&'n Named>> {
    let alias = table.map(Ident::to_lowercase);
    let selected = |named: &&Named| named.reach == Reach::Any && (alias.is_none() || named.table == alias);
    let columns: Vec<_> = names.scope.columns().iter().filter(selected).collect();
    match table {
        Some(table) if columns.is_empty() => Err(names.unknown_table(table)),
        _ => Ok(columns),
    }
}
