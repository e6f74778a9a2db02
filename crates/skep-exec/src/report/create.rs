//! `SHOW CREATE`: statements in Hive's layout that make an equal definition when they are run.

use std::fmt::Write;

use skep_catalog::{Constraint, ConstraintKind, Database, StorageDescriptor, Table, TableKind, ViewText};
use skep_types::{Column, HiveType, Properties};

use crate::scope::Scope;
use crate::spell::{joined, literal, name, names, qualified};
use crate::statistics;

pub(super) fn database(database: &Database) -> String {
    let mut text = format!("CREATE DATABASE {}", name(database.name.as_str()));
    let clauses = [
        ("COMMENT", database.comment.as_ref()),
        ("LOCATION", Some(&database.location)),
        ("MANAGEDLOCATION", database.managed_location.as_ref()),
    ];
    text.extend(clauses.into_iter().filter_map(|(keyword, value)| Some(format!("\n{keyword}\n  {}", literal(value?)))));
    text + &properties("\nWITH DBPROPERTIES (", &database.properties, ")")
}

/// The statement for a table or a view, which names its database if `is_qualified`.
pub(crate) fn relation(scope: &Scope, table: &Table, is_qualified: bool) -> String {
    let title = if is_qualified { qualified(&table.name) } else { name(table.name.table()) };
    let mut listed = table.properties.clone();
    listed.retain(|key, _| !statistics::is_statistic(key));
    let comment = listed.remove("comment").map(|text| format!("\nCOMMENT {}", literal(&text))).unwrap_or_default();
    if let Some(view) = &table.view {
        listed.remove("transient_lastDdlTime");
        let keys = enclosed(" PARTITIONED ON (", table.partition_keys.iter().map(|key| name(&key.name)), ", ", ")");
        let (columns, listed) = (view_columns(scope, table, view), properties("\nTBLPROPERTIES (", &listed, ")"));
        return format!("CREATE VIEW {title}{columns}{comment}{keys}{listed} AS {}", view.expanded);
    }
    if table.storage.buckets.is_some() {
        listed.entry("bucketing_version".into()).or_insert_with(|| "1".into());
    }
    let whole_table = table.constraints.iter().filter(|constraint| !is_inline(constraint)).map(constraint);
    let items = table.storage.columns.iter().map(|each| column(table, each)).chain(whole_table);
    let keys = table.partition_keys.iter().map(|key| column(table, key));
    [
        "CREATE ",
        if table.temporary { "TEMPORARY " } else { "" },
        if table.kind == TableKind::External { "EXTERNAL " } else { "" },
        &format!("TABLE {title}"),
        &enclosed("(\n  ", items, ", \n  ", ")"),
        &comment,
        &enclosed("\nPARTITIONED BY ( \n  ", keys, ", \n  ", ")"),
        &arrangement(&table.storage),
        &format(table),
        &format!("\nLOCATION\n  {}", literal(&table.location)),
        &properties("\nTBLPROPERTIES (", &listed, ")"),
    ]
    .concat()
}

/// The list of a view's columns, unless its query gives just those.
fn view_columns(scope: &Scope, table: &Table, view: &ViewText) -> String {
    let columns = [&table.storage.columns[..], &table.partition_keys].concat();
    let bound = skep_hql::parse_query(&view.expanded).ok().and_then(|query| scope.binder().query(&query).ok());
    let is_implied = |given: &[Column]| {
        given.iter().map(|given| (&given.name, &None)).eq(columns.iter().map(|column| (&column.name, &column.comment)))
    };
    if bound.is_some_and(|bound| is_implied(&bound.columns)) {
        return String::new();
    }
    enclosed("(\n  ", columns.iter().map(|column| name(&column.name) + &comment(column)), ", \n  ", ")")
}

fn column(table: &Table, column: &Column) -> String {
    let own = table.constraints.iter().filter(|each| is_inline(each) && each.columns.contains(&column.name));
    let constraints = enclosed(" ", own.map(constraint), " ", "");
    format!("{} {}{constraints}{}", name(&column.name), type_text(&column.hive_type), comment(column))
}

fn comment(column: &Column) -> String {
    column.comment.as_ref().map(|text| format!(" COMMENT {}", literal(text))).unwrap_or_default()
}

fn type_text(hive_type: &HiveType) -> String {
    let children = |word: &str| format!("{word}<{}>", joined(hive_type.children().into_iter().map(type_text), ","));
    match hive_type {
        HiveType::Array(_) => children("array"),
        HiveType::Map(..) => children("map"),
        HiveType::Union(_) => children("uniontype"),
        HiveType::Struct(fields) => {
            let fields = fields.iter().map(|field| format!("{}:{}", name(&field.name), type_text(&field.hive_type)));
            format!("struct<{}>", joined(fields, ", "))
        }
        primitive => primitive.to_string(),
    }
}

/// Whether the constraint is written after its column's type.
fn is_inline(constraint: &Constraint) -> bool {
    matches!(constraint.kind, ConstraintKind::NotNull | ConstraintKind::Default(_) | ConstraintKind::Check(_))
        && !constraint.columns.is_empty()
}

fn constraint(constraint: &Constraint) -> String {
    let own = names(&constraint.columns, ", ");
    let body = match &constraint.kind {
        ConstraintKind::NotNull => "NOT NULL".into(),
        ConstraintKind::Default(value) => format!("DEFAULT {value}"),
        ConstraintKind::Check(condition) => format!("CHECK ({condition})"),
        ConstraintKind::PrimaryKey => format!("PRIMARY KEY ({own})"),
        ConstraintKind::Unique => format!("UNIQUE ({own})"),
        ConstraintKind::ForeignKey { table, columns } => {
            format!("FOREIGN KEY ({own}) REFERENCES {}({})", qualified(table), names(columns, ", "))
        }
    };
    format!(
        "{}{body} {} NOVALIDATE {}",
        enclosed("CONSTRAINT ", constraint.name.as_deref().map(name), "", " "),
        if constraint.enabled { "ENABLE" } else { "DISABLE" },
        if constraint.rely { "RELY" } else { "NORELY" },
    )
}

/// `CLUSTERED BY` and `SKEWED BY`.
fn arrangement(storage: &StorageDescriptor) -> String {
    let mut text = String::new();
    if let Some(buckets) = &storage.buckets {
        let order = buckets
            .sorted_by
            .iter()
            .map(|sort| format!("{} {}", name(&sort.name), if sort.descending { "DESC" } else { "ASC" }));
        let order = enclosed("\nSORTED BY ( \n  ", order, ", \n  ", ") ");
        let columns = names(&buckets.columns, ",\n  ");
        let _ = write!(text, "\nCLUSTERED BY (\n  {columns}){order}\nINTO {} BUCKETS", buckets.count);
    }
    if let Some(skew) = &storage.skew {
        let rows = skew.values.iter().map(|row| enclosed("(", row.iter().map(|value| literal(value)), ",", ")"));
        let _ = write!(text, "\nSKEWED BY ({})\n  ON ({})", names(&skew.columns, ","), joined(rows, ","));
        text.extend(skew.stored_as_directories.then_some("\n  STORED AS DIRECTORIES"));
    }
    text
}

fn format(table: &Table) -> String {
    let StorageDescriptor { serde_class, serde_properties, input_format, output_format, .. } = &*table.storage;
    let mut listed = serde_properties.clone();
    listed.retain(|key, value| (key.as_str(), value.as_str()) != ("serialization.format", "1"));
    let serde = format!("\nROW FORMAT SERDE \n  {} ", literal(serde_class));
    let listed = properties("\nWITH SERDEPROPERTIES ( ", &listed, ") ");
    match &table.storage_handler {
        Some(handler) => format!("{serde}\nSTORED BY \n  {} {listed}", literal(handler)),
        None => format!(
            "{serde}{listed}\nSTORED AS INPUTFORMAT \n  {} \nOUTPUTFORMAT \n  {}",
            literal(input_format),
            literal(output_format)
        ),
    }
}

fn properties(opening: &str, properties: &Properties, closing: &str) -> String {
    let lines = properties.iter().map(|(key, value)| format!("\n  {}={}", literal(key), literal(value)));
    enclosed(opening, lines, ", ", closing)
}

/// Nothing if there are no items.
fn enclosed(opening: &str, items: impl IntoIterator<Item = String>, separator: &str, closing: &str) -> String {
    let items = joined(items, separator);
    if items.is_empty() { items } else { [opening, &items, closing].concat() }
}
