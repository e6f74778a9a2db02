//! `SHOW TABLE EXTENDED`: a table's definition in brief, and figures of its files.

use std::time::SystemTime;

use skep_catalog::{Table, TableKind};
use skep_hql::ast::PartitionSpec;
use skep_table::{Archived, DataFile};
use skep_types::{Column, HiveType};

use super::or_null;
use crate::Result;
use crate::partition::Spec;
use crate::scope::Scope;
use crate::spell::joined;

pub(super) async fn lines(scope: &Scope, table: &Table, spec: Option<&PartitionSpec>) -> Result<Vec<String>> {
    let partitions = match spec {
        Some(spec) => vec![Spec::bind(scope, table, spec)?.existing(scope).await?],
        None if table.kind == TableKind::View => Vec::new(),
        None => scope.all_partitions(table).await?,
    };
    let shown = spec.and(partitions.first()).cloned().map(Archived::shown).transpose()?;
    let (location, storage) = match &shown {
        Some(partition) => (&partition.location, &partition.storage),
        None => (&table.location, &table.storage),
    };
    let keys = table.is_partitioned().then(|| thrift_struct("partition_columns", &table.partition_keys));
    let mut lines = vec![
        format!("tableName:{}", table.name.table()),
        format!("owner:{}", table.owner.name),
        format!("location:{}", or_null(location)),
        format!("inputformat:{}", storage.input_format),
        format!("outputformat:{}", storage.output_format),
        format!("columns:{}", thrift_struct("columns", &table.storage.columns)),
        format!("partitioned:{}", table.is_partitioned()),
        format!("partitionColumns:{}", keys.unwrap_or_default()),
    ];
    if table.kind != TableKind::View && !(table.is_partitioned() && partitions.is_empty()) {
        lines.extend(file_figures(&scope.files(table, &partitions).await?, table.created));
    }
    lines.push(String::new());
    Ok(lines)
}

fn file_figures(files: &[DataFile], created: u64) -> [String; 6] {
    let sizes = || files.iter().map(|file| file.size);
    let updated = files.iter().filter_map(|file| file.modified.duration_since(SystemTime::UNIX_EPOCH).ok()).max();
    [
        format!("totalNumberFiles:{}", files.len()),
        format!("totalFileSize:{}", sizes().sum::<u64>()),
        format!("maxFileSize:{}", sizes().max().unwrap_or(0)),
        format!("minFileSize:{}", sizes().min().unwrap_or(0)),
        "lastAccessTime:unknown".into(),
        format!("lastUpdateTime:{}", updated.map_or(u128::from(created) * 1000, |time| time.as_millis())),
    ]
}

fn thrift_struct(name: &str, columns: &[Column]) -> String {
    let fields = columns.iter().map(|column| format!("{} {}", thrift_type(&column.hive_type), column.name));
    format!("struct {name} {{ {}}}", joined(fields, ", "))
}

fn thrift_type(hive_type: &HiveType) -> String {
    let children = |word: &str| format!("{word}<{}>", joined(hive_type.children().into_iter().map(thrift_type), ","));
    match hive_type {
        HiveType::Boolean => "bool".into(),
        HiveType::TinyInt => "byte".into(),
        HiveType::SmallInt => "i16".into(),
        HiveType::Int => "i32".into(),
        HiveType::BigInt => "i64".into(),
        HiveType::Array(_) => children("list"),
        HiveType::Map(..) => children("map"),
        HiveType::Union(_) => children("uniontype"),
        HiveType::Struct(fields) => {
            let fields = fields.iter().map(|field| format!("{}:{}", field.name, thrift_type(&field.hive_type)));
            format!("struct<{}>", joined(fields, ","))
        }
        other => other.to_string(),
    }
}
