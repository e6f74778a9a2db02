//! The changes that Hive refuses for a format, since the table's files would no longer read as they did.

use skep_catalog::{StorageDescriptor, Table};
use skep_formats::Classes;
use skep_formats::classes::{AVRO_SERDE, LAZY_BINARY_COLUMNAR_SERDE, LAZY_BINARY_SERDE, PARQUET_SERDE};
use skep_hql::ast::AlterAction::{self, *};

use crate::scope::Scope;
use crate::{Error, Result};

const EVOLUTION: &str = "hive.exec.schema.evolution";

/// Whether this is an Avro table whose columns come from a schema that its user gave.
pub(super) fn has_own_schema(table: &Table, storage: &StorageDescriptor) -> bool {
    let given = |key: &str| {
        table.properties.get(key).or(storage.serde_properties.get(key)).is_some_and(|value| value != "none")
    };
    storage.serde_class == AVRO_SERDE && (given("avro.schema.literal") || given("avro.schema.url"))
}

/// Checks an action that makes `new` of `old`, the descriptor of this table or of one of its partitions.
pub(super) fn check(
    scope: &Scope,
    table: &Table,
    [old, new]: [&StorageDescriptor; 2],
    action: &AlterAction,
) -> Result<()> {
    let serde = old.serde_class.as_str();
    let evolves = scope.settings.flag(EVOLUTION) || table.has_flag("transactional");
    let (is_orc, drops) = (evolves && serde == Classes::ORC.serde, new.columns.len() < old.columns.len());
    let is_irreplaceable = [AVRO_SERDE, LAZY_BINARY_SERDE, LAZY_BINARY_COLUMNAR_SERDE].contains(&serde)
        || [".OpenCSVSerde", ".JsonSerDe"].iter().any(|name| serde.ends_with(name));
    let unless_unchecked = |reason: &str| format!("{reason}; SET {EVOLUTION}=false allows that");
    let reason = match action {
        ReplaceColumns { .. } if is_irreplaceable => format!("the SerDe {serde} does not allow it"),
        AddColumns { .. } | ChangeColumn { .. } | DropColumn { .. } if has_own_schema(table, old) => {
            "its columns come from avro.schema.literal or avro.schema.url, so change that schema".into()
        }
        ChangeColumn { position: Some(_), .. } if is_orc => unless_unchecked("ORC columns cannot be reordered"),
        ReplaceColumns { .. } | DropColumn { .. } if is_orc && drops => {
            unless_unchecked("ORC columns cannot be dropped")
        }
        SetFileFormat(_) | SetSerde { .. } if is_orc && new.serde_class != serde => {
            unless_unchecked("ORC cannot be changed to another format")
        }
        ReplaceColumns { cascade: false, .. } | DropColumn { cascade: false, .. }
            if evolves && drops && serde == PARQUET_SERDE && table.is_partitioned() =>
        {
            "a partitioned Parquet table drops columns only with CASCADE".into()
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(format!("{} is not supported for {}: {reason}", action.name(), table.name)))
}
