//! What a table asks of the statements that write it.

use skep_catalog::{ConstraintKind, StorageDescriptor, Table, TableKind};
use skep_plan::Target;
use skep_types::Column;

use crate::scope::check_servable;
use crate::{Error, Result};

/// Refuses a table whose files would have to be laid out in a way that Skep does not write.
pub(crate) fn check_writable(table: &Table, storage: &StorageDescriptor) -> Result<()> {
    check_servable(table)?;
    if storage.skew.as_ref().is_some_and(|skew| skew.stored_as_directories) {
        return Err(Error::unsupported(format!("writing a table that is STORED AS DIRECTORIES ({})", table.name)));
    }
    Ok(())
}

/// Refuses a statement that rewrites files, for a table that does not own them.
pub(crate) fn require_managed(table: &Table, what: &str) -> Result<()> {
    if table.kind != TableKind::External {
        return Ok(());
    }
    let name = &table.name;
    Err(Error::invalid(format!(
        "{what} needs a managed table, and {name} is external, so its files are not the warehouse's to rewrite; \
         ALTER TABLE {name} SET TBLPROPERTIES ('EXTERNAL'='FALSE') hands them over"
    )))
}

/// What each row gives a value for: the columns, then the keys after the static ones.
pub(crate) fn targets(table: &Table, static_keys: usize) -> Result<Vec<Target>> {
    let default = |column: &Column| {
        table.constraints.iter().find_map(|constraint| match &constraint.kind {
            ConstraintKind::Default(text) if constraint.enabled && constraint.columns.contains(&column.name) => {
                Some(skep_hql::parse_expression(text))
            }
            _ => None,
        })
    };
    let columns = table.storage.columns.iter().chain(&table.partition_keys[static_keys..]);
    columns.map(|column| Ok(Target { column: column.clone(), default: default(column).transpose()? })).collect()
}
