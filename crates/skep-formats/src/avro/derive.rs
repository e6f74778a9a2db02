//! The schema that Hive makes for a table that has only columns.

use serde_json::{Value, json};
use skep_types::{Column, HiveType};

use crate::{Error, Result};

/// `table` is `database.name`.
pub(super) fn schema_of(columns: &[Column], table: Option<&str>) -> Result<String> {
    let mut records = 0;
    let mut fields = Vec::new();
    for column in columns {
        let refuse = |reason| Error::UnsupportedColumn { column: column.name.clone(), reason };
        fields.push(field(&column.name, &column.hive_type, column.comment.as_deref(), &mut records).map_err(refuse)?);
    }
    let table =
        table.and_then(|table| table.split_once('.')).filter(|(database, name)| is_name(database) && is_name(name));
    let schema = match table {
        Some((database, name)) => json!({"type": "record", "name": name, "namespace": database, "fields": fields}),
        None => json!({"type": "record", "name": "baseRecord", "fields": fields}),
    };
    Ok(schema.to_string())
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn field(name: &str, hive_type: &HiveType, doc: Option<&str>, records: &mut usize) -> Result<Value, String> {
    if !is_name(name) {
        return Err(format!("'{name}' is no Avro name, which has letters, digits and _ and starts with no digit"));
    }
    let mut field = json!({"name": name.to_lowercase(), "type": nullable(hive_type, records)?});
    if let Some(doc) = doc {
        field["doc"] = doc.into();
    }
    field["default"] = Value::Null;
    Ok(field)
}

fn nullable(hive_type: &HiveType, records: &mut usize) -> Result<Value, String> {
    let members = match hive_type {
        HiveType::Void => return Ok("null".into()),
        HiveType::Union(members) => &members[..],
        other => std::slice::from_ref(other),
    };
    std::iter::once(Ok("null".into())).chain(members.iter().map(|member| bare(member, records))).collect()
}

fn bare(hive_type: &HiveType, records: &mut usize) -> Result<Value, String> {
    Ok(match hive_type {
        HiveType::Boolean => "boolean".into(),
        HiveType::TinyInt | HiveType::SmallInt | HiveType::Int => "int".into(),
        HiveType::BigInt => "long".into(),
        HiveType::Float => "float".into(),
        HiveType::Double => "double".into(),
        HiveType::String => "string".into(),
        HiveType::Binary => "bytes".into(),
        HiveType::Decimal { precision, scale } => {
            json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
        }
        HiveType::Varchar(length) => json!({"type": "string", "logicalType": "varchar", "maxLength": length}),
        HiveType::Char(length) => json!({"type": "string", "logicalType": "char", "maxLength": length}),
        HiveType::Date => json!({"type": "int", "logicalType": "date"}),
        HiveType::Timestamp => json!({"type": "long", "logicalType": "timestamp-millis"}),
        HiveType::Array(element) => json!({"type": "array", "items": nullable(element, records)?}),
        HiveType::Map(key, value) if **key == HiveType::String => {
            json!({"type": "map", "values": nullable(value, records)?})
        }
        HiveType::Map(key, _) => return Err(format!("the key of an Avro map is a string, not {key}")),
        HiveType::Struct(parts) => {
            let fields =
                parts.iter().map(|part| field(&part.name, &part.hive_type, Some(&part.hive_type.to_string()), records));
            let fields = fields.collect::<Result<Vec<_>, _>>()?;
            let name = format!("record_{records}");
            *records += 1;
            json!({"type": "record", "name": name, "namespace": "", "doc": hive_type.to_string(), "fields": fields})
        }
        _ => return Err(format!("an Avro table cannot hold {hive_type} there")),
    })
}
