//! What a name means at one place in a query.

use std::cell::Cell;
use std::collections::HashMap;
use std::iter::successors;

use datafusion::logical_expr::Expr;
use skep_formats::carrier::arrow_type;
use skep_functions::TypedExpr;
use skep_hql::Span;
use skep_hql::ast::{Cte, Ident, NamedWindow, WindowSpec};
use skep_types::DatabaseName;

use super::Bind;
use super::group::Groups;
use super::items::Items;
use super::scope::{Named, Scope};
use crate::algebra::{Stage, outer_reference, size};
use crate::error::{Error, Result};

/// What a query inherits from the text around it.
#[derive(Clone, Copy)]
pub(super) struct Env<'e> {
    pub(super) database: &'e DatabaseName,
    ctes: Option<&'e Ctes<'e>>,
    /// The clause of the enclosing query in which a subquery stands.
    pub(super) outer: Option<&'e Names<'e>>,
}

/// One `WITH`.
struct Ctes<'e> {
    by_name: HashMap<String, Definition<'e>>,
    around: Env<'e>,
}

pub(super) struct Definition<'e> {
    pub(super) cte: &'e Cte,
    pub(super) is_open: Cell<bool>,
    pub(super) is_used: Cell<bool>,
}

impl<'e> Env<'e> {
    pub(super) fn new(database: &'e DatabaseName) -> Self {
        Self { database, ctes: None, outer: None }
    }

    pub(super) fn with<T>(self, ctes: &[Cte], bind: impl FnOnce(Env<'_>) -> Result<T>) -> Result<T> {
        let mut by_name = HashMap::new();
        for cte in ctes {
            let definition = Definition { cte, is_open: Cell::new(false), is_used: Cell::new(false) };
            if by_name.insert(cte.name.to_lowercase(), definition).is_some() {
                return Err(Error::invalid(format!("WITH defines `{}` twice", cte.name.value), cte.name.span));
            }
        }
        bind(Env { ctes: Some(&Ctes { by_name, around: self }), ..self })
    }

    /// The CTE of this name, and what its query sees. As in Hive, that includes later CTEs of the same `WITH`. It
    /// does not include the CTE itself, so the name there means a table.
    pub(super) fn find_cte(self, name: &Ident) -> Option<(&'e Definition<'e>, Env<'e>)> {
        let name = name.to_lowercase();
        successors(self.ctes, |ctes| ctes.around.ctes).find_map(|ctes| {
            let definition = ctes.by_name.get(&name).filter(|definition| !definition.is_open.get())?;
            Some((definition, Env { ctes: Some(ctes), ..ctes.around }))
        })
    }
}

/// What an expression may refer to and hold, which depends on its clause.
#[derive(Clone, Copy)]
pub(super) struct Names<'e> {
    pub(super) env: Env<'e>,
    pub(super) scope: &'e Scope,
    /// The clause, for messages.
    pub(super) clause: &'static str,
    /// Present where subqueries are allowed.
    pub(super) stage: Option<&'e Stage>,
    /// Present where aggregates are allowed.
    pub(super) groups: Option<&'e Groups>,
    /// Present where window functions are allowed.
    pub(super) windows: Option<&'e [NamedWindow]>,
    /// The window of the call whose argument this is.
    pub(super) enclosing_window: Option<&'e WindowSpec>,
    pub(super) aliases: Aliases<'e>,
}

/// Whether the names of the select list can be used, and which wins if a column has the same name.
#[derive(Clone, Copy)]
pub(super) enum Aliases<'e> {
    None,
    BeforeColumns(&'e Items),
    /// A column that is not grouped counts as absent.
    AfterColumns(&'e Items),
}

impl<'e> Names<'e> {
    pub(super) fn new(env: Env<'e>, scope: &'e Scope, clause: &'static str) -> Self {
        Self {
            env,
            scope,
            clause,
            stage: None,
            groups: None,
            windows: None,
            enclosing_window: None,
            aliases: Aliases::None,
        }
    }

    pub(super) fn staged(self, stage: &'e Stage) -> Self {
        Self { stage: Some(stage), ..self }
    }

    pub(super) fn for_subquery(&'e self) -> Env<'e> {
        Env { outer: Some(self), ..self.env }
    }

    /// The value of one of the scope's columns, which may be a key of the groups.
    pub(super) fn read(&self, named: &Named, span: Span) -> TypedExpr {
        self.groups.map_or_else(|| named.value(), |groups| groups.read(named, span))
    }

    fn levels(&self) -> impl Iterator<Item = &Names<'e>> {
        successors(Some(self), |names| names.env.outer)
    }

    fn find(&self, table: Option<&str>, name: &Ident) -> Result<Option<TypedExpr>> {
        for (depth, level) in self.levels().enumerate() {
            if let Some(named) = level.scope.find(table, name)? {
                let found = level.read(named, name.span);
                return Ok(Some(if depth == 0 { found } else { from_outside(found) }));
            }
        }
        Ok(None)
    }

    fn known_columns<'n>(&'n self, table: Option<&'n str>) -> impl Iterator<Item = &'n str> {
        self.levels().flat_map(move |level| level.scope.visible(table)).map(|named| named.name.as_str())
    }

    pub(super) fn unknown_table(&self, table: &Ident) -> Error {
        Error::unknown("table alias", table, self.levels().flat_map(|level| level.scope.tables()))
    }
}

/// A column of an enclosing query, as a subquery refers to it.
pub(super) fn from_outside(value: TypedExpr) -> TypedExpr {
    match value.expr {
        Expr::Column(column) => TypedExpr::new(outer_reference(column, arrow_type(&value.hive_type)), value.hive_type),
        _ => value,
    }
}

impl Bind<'_> {
    pub(super) fn column(&self, name: &Ident, names: &Names<'_>) -> Result<TypedExpr> {
        if let Some(found) = self.find_column(name, names)? {
            return Ok(found);
        }
        let aliases = match names.aliases {
            Aliases::BeforeColumns(items) | Aliases::AfterColumns(items) => items.list(),
            Aliases::None => &[],
        };
        Err(Error::unknown("column", name, names.known_columns(None).chain(aliases.iter().map(|item| &*item.name))))
    }

    /// `first.name`: a table's column or a struct's field.
    pub(super) fn dotted(&self, first: &Ident, name: &Ident, names: &Names<'_>) -> Result<TypedExpr> {
        let table = first.to_lowercase();
        if let Some(found) = names.find(Some(&table), name)? {
            return Ok(found);
        }
        let is_table = names.known_columns(Some(&table)).next().is_some();
        match self.find_column(first, names)? {
            Some(base) if !(is_table && base.hive_type.is_primitive()) => self.field(base, name),
            _ if is_table => Err(Error::unknown("column", name, names.known_columns(Some(&table)))),
            _ => {
                let tables = names.levels().flat_map(|level| level.scope.tables());
                Err(Error::unknown("table alias or column", first, tables.chain(names.known_columns(None))))
            }
        }
    }

    fn find_column(&self, name: &Ident, names: &Names<'_>) -> Result<Option<TypedExpr>> {
        let can_read = |named: &Named| names.groups.is_none_or(|groups| groups.can_read(named));
        let is_column = || names.scope.find(None, name).ok().flatten().is_some_and(can_read);
        let alias = match names.aliases {
            Aliases::BeforeColumns(items) => items.find(name)?,
            Aliases::AfterColumns(items) if !is_column() => items.find(name)?,
            _ => None,
        };
        if let Some(value) = alias {
            self.count_expanded_terms(size(&value.expr) - 1)?;
            return Ok(Some(value.clone()));
        }
        match names.groups {
            Some(groups) if name.value.eq_ignore_ascii_case("grouping__id") && groups.has_clause() => {
                Ok(Some(groups.id()))
            }
            _ => names.find(None, name),
        }
    }
}
