//! Changing a list of columns. No file is touched.

use skep_catalog::StorageDescriptor;
use skep_hql::ast::{ColumnDef, ColumnPosition, Ident};
use skep_types::{Column, HiveType};

use super::definition::{column, position};
use crate::{Error, Result};

/// `CHANGE COLUMN`, which also renames the column in the clauses that name it.
pub(super) fn change(
    storage: &mut StorageDescriptor,
    old: &Ident,
    new: &ColumnDef,
    place: Option<&ColumnPosition>,
) -> Result<()> {
    let at = position(&storage.columns, old)?;
    let previous = storage.columns.remove(at);
    let at = match place {
        None => at,
        Some(ColumnPosition::First) => 0,
        Some(ColumnPosition::After(other)) => position(&storage.columns, other)? + 1,
    };
    let changed = Column { comment: new.comment.clone().or(previous.comment), ..column(new) };
    for name in named_columns(storage).filter(|name| **name == previous.name) {
        name.clone_from(&changed.name);
    }
    storage.columns.insert(at, changed);
    Ok(())
}

/// The column names in `CLUSTERED BY`, `SORTED BY` and `SKEWED BY`.
fn named_columns(storage: &mut StorageDescriptor) -> impl Iterator<Item = &mut String> {
    let bucketed = storage
        .buckets
        .iter_mut()
        .flat_map(|buckets| buckets.columns.iter_mut().chain(buckets.sorted_by.iter_mut().map(|sort| &mut sort.name)));
    bucketed.chain(storage.skew.iter_mut().flat_map(|skew| &mut skew.columns))
}

/// Refuses a list of columns that lacks one which another clause names.
pub(super) fn check_named(storage: &mut StorageDescriptor) -> Result<()> {
    let columns = storage.columns.clone();
    match named_columns(storage).find(|name| columns.iter().all(|column| column.name != **name)) {
        Some(name) => {
            Err(Error::invalid(format!("column {name} cannot go: the table is clustered, sorted or skewed by it")))
        }
        None => Ok(()),
    }
}

/// The Metastore's guard: each position must keep a type that can read what the old one wrote.
pub(super) fn check_compatible(old: &[Column], new: &[Column]) -> Result<()> {
    match old.iter().zip(new).find(|(old, new)| !can_become(&old.hive_type, &new.hive_type)) {
        None => Ok(()),
        Some((old, new)) => Err(Error::invalid(format!(
            "column {} would be {} where the files hold {}; \
             SET hive.metastore.disallow.incompatible.col.type.changes=false allows that",
            new.name, new.hive_type, old.hive_type
        ))),
    }
}

fn can_become(old: &HiveType, new: &HiveType) -> bool {
    let width = |hive_type: &HiveType| match hive_type {
        HiveType::TinyInt => Some(0),
        HiveType::SmallInt => Some(1),
        HiveType::Int => Some(2),
        HiveType::BigInt => Some(3),
        HiveType::Decimal { .. } => Some(4),
        HiveType::Float => Some(5),
        HiveType::Double => Some(6),
        _ => None,
    };
    let prints_plainly = old.is_numeric() || old.is_text() || matches!(old, HiveType::Date | HiveType::Timestamp);
    std::mem::discriminant(old) == std::mem::discriminant(new)
        || width(old).zip(width(new)).is_some_and(|(old, new)| old < new)
        || (prints_plainly && new.is_text())
}
