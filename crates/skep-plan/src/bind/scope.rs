//! The columns that a clause can name.

use std::collections::HashMap;

use datafusion::common::Column as PlanColumn;
use skep_functions::TypedExpr;
use skep_hql::{Span, ast::Ident};
use skep_types::{Column, HiveType};

use crate::algebra::value;
use crate::error::{ErrorKind, Result, expect_columns};

/// A column of a plan, as HiveQL knows it.
#[derive(Debug, Clone)]
pub(super) struct Named {
    /// In lower case, like `table`.
    pub(super) name: String,
    pub(super) table: Option<String>,
    pub(super) column: PlanColumn,
    pub(super) hive_type: HiveType,
    pub(super) reach: Reach,
}

/// The ways in which a column can be selected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Any,
    /// Not by a star, like a virtual column.
    ByName,
    /// Only by its name after its table's alias: the hidden side of a `USING` column.
    ByTable,
}

impl Named {
    pub(super) fn new(name: &str, column: PlanColumn, hive_type: HiveType) -> Self {
        Self { name: name.to_lowercase(), table: None, column, hive_type, reach: Reach::Any }
    }

    pub(super) fn value(&self) -> TypedExpr {
        TypedExpr::new(value(&self.column), self.hive_type.clone())
    }

    pub(super) fn to_column(&self) -> Column {
        Column::new(&self.name, self.hive_type.clone())
    }
}

#[derive(Debug, Default)]
pub(super) struct Scope {
    columns: Vec<Named>,
    by_name: HashMap<String, Vec<usize>>,
    /// Whether a cast of a column goes by the column's name. In Hive it does while the rows are just those of a table.
    pub(super) names_casts: bool,
}

impl Scope {
    pub(super) fn columns(&self) -> &[Named] {
        &self.columns
    }

    pub(super) fn into_columns(self) -> Vec<Named> {
        self.columns
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter_map(|named| named.table.as_deref())
    }

    /// The columns that `name` or `table.name` could mean.
    pub(super) fn visible<'s>(&'s self, table: Option<&'s str>) -> impl Iterator<Item = &'s Named> {
        self.columns.iter().filter(move |named| is_visible(named, table))
    }

    pub(super) fn find(&self, table: Option<&str>, name: &Ident) -> Result<Option<&Named>> {
        let namesakes = self.by_name.get(&name.to_lowercase()).into_iter().flatten();
        let mut found = namesakes.map(|&index| &self.columns[index]).filter(|named| is_visible(named, table));
        let first = found.next();
        if found.any(|other| first.is_some_and(|first| first.column != other.column)) {
            return Err(ErrorKind::AmbiguousColumn(name.value.clone()).at(name.span));
        }
        Ok(first)
    }

    /// The same columns under a table alias.
    pub(super) fn aliased(mut self, table: Option<&Ident>) -> Self {
        let table = table.map(Ident::to_lowercase);
        self.columns.iter_mut().for_each(|named| named.table.clone_from(&table));
        self
    }

    /// The same columns under the names of a column list, unless that is empty.
    pub(super) fn renamed(mut self, names: &[Ident], span: Span) -> Result<Self> {
        if names.is_empty() {
            return Ok(self);
        }
        let mut listed: Vec<_> = self.columns.iter_mut().filter(|named| named.reach == Reach::Any).collect();
        expect_columns("the list of column names", listed.len(), names.len(), span)?;
        listed.iter_mut().zip(names).for_each(|(named, name)| named.name = name.to_lowercase());
        Ok(self.columns.into_iter().collect())
    }
}

fn is_visible(named: &Named, table: Option<&str>) -> bool {
    if table.is_some() { named.table.as_deref() == table } else { named.reach != Reach::ByTable }
}

impl Extend<Named> for Scope {
    fn extend<I: IntoIterator<Item = Named>>(&mut self, columns: I) {
        self.names_casts = false;
        for named in columns {
            self.by_name.entry(named.name.clone()).or_default().push(self.columns.len());
            self.columns.push(named);
        }
    }
}

impl FromIterator<Named> for Scope {
    fn from_iter<I: IntoIterator<Item = Named>>(columns: I) -> Self {
        let mut scope = Self::default();
        scope.extend(columns);
        scope
    }
}
