//! The file `_metadata`: JSON that holds the Metastore's Thrift structs of a table and its partitions as strings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skep_catalog::{Buckets, Partition, Skew, SortColumn, StorageDescriptor, Table, TableKind};
use skep_table::acid::{VALID_TRANSACTIONS, VALID_WRITES};
use skep_types::{Column, DatabaseName, Properties};

use super::thrift::{Record, flag, int, items, list, map, nested, record, text, texts};
use crate::statistics::is_statistic;
use crate::{Error, Result, report};

#[derive(Serialize, Deserialize)]
struct Metadata {
    version: String,
    table: String,
    partitions: Vec<String>,
}

pub(super) fn write(table: &Table, partitions: &[Partition]) -> Vec<u8> {
    let (name, database) = (text(table.name.table()), text(table.name.database().as_str()));
    let described = record([
        (1, name.clone()),
        (2, database.clone()),
        (3, text(&table.owner.name)),
        (4, int(table.created.cast_signed())),
        (5, int(0)),
        (6, int(0)),
        (7, write_storage(&table.storage, &table.location)),
        (8, write_columns(&table.partition_keys)),
        (9, map(&lasting(report::table_parameters(table)))),
        (12, text(report::table_type(table.kind))),
        (17, text("hive")),
    ]);
    let partition = |partition: &Partition| {
        record([
            (1, texts(&partition.values)),
            (2, database.clone()),
            (3, name.clone()),
            (4, int(partition.created.cast_signed())),
            (5, int(0)),
            (6, write_storage(&partition.storage, &partition.location)),
            (7, map(&lasting(partition.properties.clone()))),
            (9, text("hive")),
        ])
    };
    let partitions = partitions.iter().map(|each| partition(each).to_string()).collect();
    json!(Metadata { version: "0.2".into(), table: described.to_string(), partitions }).to_string().into_bytes()
}

/// Statistics do not travel, since nothing would show that they are stale. Nor do write ids, as the files have none.
fn lasting(mut properties: Properties) -> Properties {
    properties.retain(|key, _| !is_statistic(key) && ![VALID_WRITES, VALID_TRANSACTIONS].contains(&key.as_str()));
    properties
}

fn write_columns(columns: &[Column]) -> Value {
    let column = |Column { name, hive_type, comment }: &Column| {
        record([(1, text(name)), (2, text(&hive_type.to_string())), (3, comment.as_deref().map(text).into())])
    };
    list("rec", columns.iter().map(column))
}

fn write_storage(storage: &StorageDescriptor, location: &str) -> Value {
    let (buckets, skew) = (storage.buckets.as_ref(), storage.skew.as_ref());
    let order = |sort: &SortColumn| record([(1, text(&sort.name)), (2, int((!sort.descending).into()))]);
    let skewed = |row: &Vec<String>| items("str", row.iter().map(|value| value.as_str().into()));
    let skew_info = record([
        (1, texts(skew.map_or(&[], |skew| &skew.columns))),
        (2, list("lst", skew.map_or(&[][..], |skew| &skew.values).iter().map(skewed))),
        (3, json!({ "map": ["lst", "str", 0, {}] })),
    ]);
    nested(record([
        (1, write_columns(&storage.columns)),
        (2, text(location)),
        (3, text(&storage.input_format)),
        (4, text(&storage.output_format)),
        (5, flag(false)),
        (6, int(buckets.map_or(-1, |buckets| buckets.count.into()))),
        (7, nested(record([(2, text(&storage.serde_class)), (3, map(&storage.serde_properties))]))),
        (8, texts(buckets.map_or(&[], |buckets| &buckets.columns))),
        (9, list("rec", buckets.map_or(&[][..], |buckets| &buckets.sorted_by).iter().map(order))),
        (10, map(&Properties::new())),
        (11, nested(skew_info)),
        (12, flag(skew.is_some_and(|skew| skew.stored_as_directories))),
    ]))
}

/// The exported table as one of this database, and its partitions. None has a location.
pub(super) fn read(bytes: &[u8], database: &DatabaseName) -> Result<(Table, Vec<Partition>)> {
    let metadata: Metadata = serde_json::from_slice(bytes).map_err(malformed)?;
    if !metadata.version.starts_with("0.") {
        return Err(Error::unsupported(format!("version {} of the export format", metadata.version)));
    }
    let described: Value = serde_json::from_str(&metadata.table).map_err(malformed)?;
    let fields = Record(&described);
    let kind = match required(fields.text(12), "the table's type")? {
        "MANAGED_TABLE" => TableKind::Managed,
        "EXTERNAL_TABLE" => TableKind::External,
        other => return Err(Error::unsupported(format!("importing a {other}"))),
    };
    let name = database.table(required(fields.text(1), "the table's name")?)?;
    let mut table = Table::new(name, kind, read_storage(fields.nested(7))?);
    table.partition_keys = read_columns(fields, 8)?;
    table.properties = lasting(fields.map(9));
    table.properties.retain(|key, _| !key.eq_ignore_ascii_case("external"));
    table.storage_handler = table.properties.remove("storage_handler");

    let partition = |described: &String| {
        let described: Value = serde_json::from_str(described).map_err(malformed)?;
        let (fields, values) = (Record(&described), Record(&described).texts(1));
        if values.is_empty() || values.len() != table.partition_keys.len() {
            return Err(malformed("a partition does not have one value for each key"));
        }
        let own = Some(read_storage(fields.nested(6))?).filter(|own| *own != *table.storage);
        let storage = own.map_or_else(|| Arc::clone(&table.storage), Arc::new);
        Ok(Partition {
            location: String::new(),
            storage,
            properties: lasting(fields.map(7)),
            ..table.new_partition(values)
        })
    };
    let partitions = metadata.partitions.iter().map(partition).collect::<Result<_>>()?;
    Ok((table, partitions))
}

fn read_columns(owner: Record, number: u8) -> Result<Vec<Column>> {
    let column = |fields: Record| {
        let hive_type = required(fields.text(2), "a column's type")?.parse()?;
        let plain = Column::new(required(fields.text(1), "a column's name")?, hive_type);
        Ok(Column { comment: fields.text(3).map(str::to_owned), ..plain })
    };
    owner.records(number).map(column).collect()
}

fn read_storage(fields: Record) -> Result<StorageDescriptor> {
    let order = |fields: Record| {
        Ok(SortColumn {
            name: required(fields.text(1), "a sort column")?.to_lowercase(),
            descending: fields.int(2) == Some(0),
        })
    };
    let lower_case = |names: Vec<String>| names.iter().map(|name| name.to_lowercase()).collect::<Vec<_>>();
    let buckets = Buckets {
        columns: lower_case(fields.texts(8)),
        count: fields.int(6).and_then(|count| count.try_into().ok()).unwrap_or(0),
        sorted_by: fields.records(9).map(order).collect::<Result<_>>()?,
    };
    let (serde, skew) = (fields.nested(7), fields.nested(11));
    let skew = Skew {
        columns: lower_case(skew.texts(1)),
        values: skew.rows(2),
        stored_as_directories: fields.flag(12),
        locations: Vec::new(),
    };
    Ok(StorageDescriptor {
        columns: read_columns(fields, 1)?,
        serde_class: required(serde.text(2), "the SerDe")?.into(),
        serde_properties: serde.map(3),
        input_format: required(fields.text(3), "the input format")?.into(),
        output_format: required(fields.text(4), "the output format")?.into(),
        buckets: Some(buckets).filter(|buckets| buckets.count > 0 && !buckets.columns.is_empty()),
        skew: Some(skew).filter(|skew| !skew.columns.is_empty()),
    })
}

fn required<'a>(text: Option<&'a str>, what: &str) -> Result<&'a str> {
    text.ok_or_else(|| malformed(format!("{what} is missing")))
}

fn malformed(reason: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the export's _metadata is malformed: {reason}"))
}
