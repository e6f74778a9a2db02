//! `Table`.

use serde::Serialize;
use sha2::{Digest, Sha256};
use skep_catalog::{Table, TableId, TableKind, ViewText};
use skep_thrift::{Map, Struct};
use skep_types::{Properties, TableName};

use super::storage::{self, LOCATION, given};
use super::{
    REAL_LOCATION, carry_over, location, principal, principal_type, properties, remove_statistics, seconds,
    set_or_remove, structs, text,
};
use crate::error::Result;

pub(crate) const STORAGE: i16 = 7;
pub(crate) const KEYS: i16 = 8;
pub(crate) const PARAMETERS: i16 = 9;

/// The parameter that holds a table's identity and, since Hive copies parameters to other tables, its name.
const IDENTITY: &str = "skep.id";
const EXTERNAL: &str = "EXTERNAL";
const PURGE: &str = "external.table.purge";
/// With these three a Metastore 4 turns a plain managed table into an external one that still owns its files.
pub(crate) const TRANSLATED: &str = "TRANSLATED_TO_EXTERNAL";

pub(crate) fn name(raw: &Struct) -> Result<TableName> {
    Ok(TableName::new(raw.need(2)?, raw.need(1)?)?)
}

/// A table that Skep has neither made nor renamed is known by its name, its time and, from 4.0, its number.
pub(crate) fn id(raw: &Struct) -> Result<TableId> {
    let name = name(raw)?.to_string();
    let stored = properties(raw, PARAMETERS).remove(IDENTITY);
    let own = stored.and_then(|text| text.strip_suffix(&name)?.strip_suffix(' ')?.parse().ok());
    Ok(TableId(own.unwrap_or_else(|| (digest(&(name, seconds(raw, 4), raw.get::<i64>(25))) >> 1).cast_signed())))
}

pub(crate) fn kind_of(table_type: &str) -> TableKind {
    match table_type {
        "EXTERNAL_TABLE" => TableKind::External,
        "VIRTUAL_VIEW" => TableKind::View,
        _ => TableKind::Managed,
    }
}

/// The canonical location, even of a table that cannot be served.
pub(crate) fn place(raw: &Struct) -> String {
    let declared = || raw.get(STORAGE).map(|storage| location(storage, LOCATION)).unwrap_or_default();
    properties(raw, PARAMETERS).remove(REAL_LOCATION).unwrap_or_else(declared)
}

/// The table without its constraints and write ids, which take calls of their own.
pub(crate) fn read(raw: &Struct) -> Result<Table> {
    let (name, table_type, mut parameters) = (name(raw)?, text(raw, 12), properties(raw, PARAMETERS));
    if let Some(reason) = obstacle(&table_type, &parameters) {
        return Err(skep_catalog::Error::Unservable { table: name, reason }.into());
    }
    let mut kind = kind_of(&table_type);
    if is_translated(&parameters) {
        kind = TableKind::Managed;
        parameters.retain(|key, _| ![PURGE, TRANSLATED].contains(&key.as_str()));
    }
    let (stored, real_location) = (raw.need(STORAGE)?, parameters.remove(REAL_LOCATION));
    parameters.retain(|key, _| ![EXTERNAL, IDENTITY].contains(&key.as_str()));
    let view = || ViewText { original: text(raw, 10), expanded: text(raw, 11) };
    let mut table = Table {
        id: id(raw)?,
        location: location(stored, LOCATION),
        real_location,
        partition_keys: storage::read_columns(&name, structs(raw, KEYS))?,
        view: (kind == TableKind::View).then(view),
        owner: principal(raw, 3, 18),
        created: seconds(raw, 4),
        properties: parameters,
        ..Table::new(name.clone(), kind, storage::read(&name, stored)?)
    };
    table.version = version(&table);
    Ok(table)
}

/// Why a table's directory cannot be taken for its rows, or a view's text for HiveQL.
pub(crate) fn obstacle(table_type: &str, parameters: &Properties) -> Option<String> {
    let parameter = |key: &str| parameters.get(key).map(|value| value.to_lowercase());
    if parameter("table_type").is_some_and(|kind| kind == "iceberg") {
        Some("it is an Iceberg table".into())
    } else if let Some(handler) = parameters.get("storage_handler") {
        Some(format!("it has the storage handler {handler}"))
    } else if let Some(provider) = parameter("spark.sql.sources.provider").filter(|provider| provider != "hive") {
        Some(format!("it is a Spark data-source table ({provider})"))
    } else if parameter("presto_view").is_some_and(|flag| flag == "true") {
        Some("it is a view in the SQL of Trino or Presto".into())
    } else {
        match table_type {
            "MANAGED_TABLE" | "EXTERNAL_TABLE" | "VIRTUAL_VIEW" => None,
            "MATERIALIZED_VIEW" => Some("it is a materialized view".into()),
            other => Some(format!("it has the type {other}")),
        }
    }
}

fn is_translated(parameters: &Properties) -> bool {
    let is_set = |key| parameters.get(key).is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
    let was_translated = parameters.get(TRANSLATED).is_some_and(|flag| !flag.eq_ignore_ascii_case("false"));
    was_translated && is_set(EXTERNAL) && is_set(PURGE)
}

/// A Metastore counts no alterations, so the definition stands for its version. Every insert changes the rest.
fn version(table: &Table) -> u64 {
    let mut properties = table.properties.clone();
    remove_statistics(&mut properties);
    properties.remove("transient_lastDdlTime");
    digest(&Table { properties, ..table.clone() })
}

fn digest(value: &impl Serialize) -> u64 {
    let digest = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    digest.iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// Writes a table over the stored one, which was `before`. A new table has neither.
pub(crate) fn write(raw: Struct, before: Option<&Table>, table: &Table) -> Struct {
    let mut parameters = properties(&raw, PARAMETERS);
    let (was_translated, identity) = (is_translated(&parameters), parameters.remove(IDENTITY));
    let stays_translated = was_translated && table.kind == TableKind::Managed && !table.has_flag("transactional");
    if was_translated {
        set_or_remove(&mut parameters, TRANSLATED, stays_translated.then_some("TRUE"));
        set_or_remove(&mut parameters, PURGE, table.properties.get(PURGE).map(String::as_str));
    }
    carry_over(&mut parameters, &before.map(|before| before.properties.clone()).unwrap_or_default(), &table.properties);
    parameters.extend(stays_translated.then(|| (PURGE.into(), "TRUE".into())));
    let is_external = table.kind == TableKind::External || stays_translated;
    set_or_remove(&mut parameters, EXTERNAL, is_external.then_some("TRUE"));
    set_or_remove(&mut parameters, REAL_LOCATION, table.real_location.as_deref());
    // No property may pass a table off as another.
    let has_new_name = before.is_none_or(|before| before.name != table.name);
    let identity = if has_new_name { Some(format!("{} {}", table.id.0, table.name)) } else { identity };
    set_or_remove(&mut parameters, IDENTITY, identity.as_deref());
    let reads_other_rows = |before: &Table| {
        before.name == table.name && (before.location != table.location || before.storage != table.storage)
    };
    if before.is_some_and(reads_other_rows) {
        remove_statistics(&mut parameters);
    }
    let table_type = match table.kind {
        TableKind::View => "VIRTUAL_VIEW",
        _ if is_external => "EXTERNAL_TABLE",
        _ => "MANAGED_TABLE",
    };
    let stored = storage::write(raw.get(STORAGE), &table.storage).with_some(LOCATION, given(&table.location));
    raw.with(1, table.name.table())
        .with(2, table.name.database().as_str())
        .with(3, &table.owner.name)
        .with(STORAGE, stored)
        .with(KEYS, storage::write_columns(&table.partition_keys))
        .with(PARAMETERS, Map::of_strings(parameters))
        .with_some(10, table.view.as_ref().map(|view| &view.original))
        .with_some(11, table.view.as_ref().map(|view| &view.expanded))
        .with(12, table_type)
        .with(18, principal_type(&table.owner))
}
