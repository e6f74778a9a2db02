//! `UPDATE`, `DELETE` and `MERGE` as queries for what they change.

use skep_hql::ast::{self, MergeAction, ObjectName};

use crate::{Table, Target};

/// A statement that changes some rows of a table.
#[derive(Debug, Clone, Copy)]
pub enum Change<'a> {
    /// `UPDATE`.
    Update(&'a ast::Update),
    /// `DELETE`.
    Delete(&'a ast::Delete),
    /// `MERGE`.
    Merge(&'a ast::Merge),
}

impl<'a> Change<'a> {
    /// The statement as a change, if it is one.
    pub fn of(statement: &'a ast::Statement) -> Option<Self> {
        match statement {
            ast::Statement::Update(update) => Some(Self::Update(update)),
            ast::Statement::Delete(delete) => Some(Self::Delete(delete)),
            ast::Statement::Merge(merge) => Some(Self::Merge(merge)),
            _ => None,
        }
    }

    /// Its first word.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Update(_) => "UPDATE",
            Self::Delete(_) => "DELETE",
            Self::Merge(_) => "MERGE",
        }
    }

    /// The table that it changes.
    pub fn table(self) -> &'a ObjectName {
        match self {
            Self::Update(update) => &update.table,
            Self::Delete(delete) => &delete.table,
            Self::Merge(merge) => &merge.target,
        }
    }

    /// Whether it can make rows, by updating or by inserting.
    pub fn makes_rows(self) -> bool {
        match self {
            Self::Merge(merge) => merge.clauses.iter().any(|clause| clause.action != MergeAction::Delete),
            other => matches!(other, Self::Update(_)),
        }
    }
}

/// The table of a [`Change`].
#[derive(Clone, Copy)]
pub struct ChangeTarget<'a> {
    /// Its scan. Its [further columns](Table::further_columns) tell its rows apart, and the first is never NULL.
    pub table: &'a Table,
    /// Its columns and then its partition keys.
    pub columns: &'a [Target],
}

/// What becomes of a row, as the `TINYINT` that [`Binder::change`](crate::Binder::change) gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// A row of `MERGE`'s source matches it, but no clause applies.
    Keep = 0,
    /// It is deleted.
    Delete = 1,
    /// It is replaced.
    Update = 2,
    /// It is new, and has no identity.
    Insert = 3,
}
