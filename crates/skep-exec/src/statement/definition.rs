//! The clauses of a table's definition, as the catalog keeps them.

use std::collections::BTreeMap;

use skep_catalog::{Buckets, Owner, Skew, SortColumn, StorageDescriptor};
use skep_formats::Classes;
use skep_formats::classes::{LAZY_BINARY_COLUMNAR_SERDE, LAZY_SIMPLE_SERDE};
use skep_hql::ast::{self, ColumnDef, Ident, Principal, PrincipalKind, Property, RowFormat, StoredAs};
use skep_types::{Column, HiveType, nearest};

use crate::error::did_you_mean;
use crate::partition::Spec;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::{Error, Result};

pub(super) fn properties(given: &[Property]) -> impl Iterator<Item = (String, String)> {
    given.iter().map(|property| (property.key.clone(), property.value.clone()))
}

pub(super) fn owner(scope: &Scope) -> Owner {
    Owner { name: scope.context.user().to_owned(), is_role: false }
}

pub(super) fn principal(given: &Principal) -> Owner {
    Owner { name: given.name.value.clone(), is_role: given.kind == PrincipalKind::Role }
}

pub(super) fn column(definition: &ColumnDef) -> Column {
    Column { comment: definition.comment.clone(), ..Column::new(&definition.name.value, definition.hive_type.clone()) }
}

/// The position of a column that a clause names.
pub(super) fn position(columns: &[Column], name: &Ident) -> Result<usize> {
    let wanted = name.to_lowercase();
    columns.iter().position(|column| column.name == wanted).ok_or_else(|| {
        let hint = did_you_mean(nearest(&wanted, columns.iter().map(|column| column.name.as_str())));
        Error::invalid(format!("the table has no column {wanted}{hint}")).at(name.span)
    })
}

pub(super) fn column_names<'a>(columns: &[Column], names: impl IntoIterator<Item = &'a Ident>) -> Result<Vec<String>> {
    names.into_iter().map(|name| Ok(columns[position(columns, name)?].name.clone())).collect()
}

/// Refuses columns that Hive would not store or that a query could not name.
pub(super) fn check_columns(columns: &[Column], keys: &[Column]) -> Result<()> {
    let reserved = skep_plan::virtual_columns();
    for column in columns.iter().chain(keys) {
        if column.hive_type.contains(&|part| *part == HiveType::Void) {
            return Err(Error::invalid(format!(
                "column {} has the type of a bare NULL; give it one with CAST",
                column.name
            )));
        }
        if reserved.iter().any(|reserved| reserved.name == column.name) {
            return Err(Error::invalid(format!("{} is the name of a virtual column", column.name)));
        }
    }
    match keys.iter().find(|key| !key.hive_type.is_primitive()) {
        Some(key) => {
            Err(Error::invalid(format!("the partition key {} is {}, not a primitive type", key.name, key.hive_type)))
        }
        None if columns.is_empty() => {
            Err(Error::invalid("a table needs at least one column that is not a partition key"))
        }
        None => Ok(()),
    }
}

/// The descriptor of plain text with Hive's default delimiters.
pub(crate) fn text_storage(columns: Vec<Column>) -> StorageDescriptor {
    let mut storage = StorageDescriptor { columns, ..StorageDescriptor::default() };
    set_classes(&mut storage, Classes::TEXTFILE);
    storage.serde_properties.insert("serialization.format".into(), "1".into());
    storage
}

fn set_classes(storage: &mut StorageDescriptor, classes: Classes) {
    storage.serde_class = classes.serde.into();
    storage.input_format = classes.input_format.into();
    storage.output_format = classes.output_format.into();
}

/// Applies `STORED AS`, and then `ROW FORMAT`, which may name another SerDe.
pub(crate) fn set_format(
    settings: &Settings,
    storage: &mut StorageDescriptor,
    stored_as: Option<&StoredAs>,
    row_format: Option<&RowFormat>,
) -> Result<()> {
    match stored_as {
        Some(StoredAs::Named(name)) => {
            let unknown = || Error::invalid(format!("{} is not a file format", name.value)).at(name.span);
            let classes = Classes::stored_as(&name.value).ok_or_else(unknown)?;
            let chosen = match classes.serde {
                LAZY_SIMPLE_SERDE => settings.value("hive.default.serde"),
                LAZY_BINARY_COLUMNAR_SERDE => settings.value("hive.default.rcfile.serde"),
                _ => None,
            };
            set_classes(storage, Classes { serde: chosen.unwrap_or(classes.serde), ..classes });
        }
        Some(StoredAs::Classes { input, output, serde }) => {
            let serde = serde.as_ref().unwrap_or(&storage.serde_class).clone();
            set_classes(storage, Classes { serde: &serde, input_format: input, output_format: output });
        }
        None => {}
    }
    match row_format {
        Some(RowFormat::Serde { class, properties: given }) => {
            storage.serde_class.clone_from(class);
            storage.serde_properties.extend(properties(given));
        }
        Some(RowFormat::Delimited(delimited)) => {
            if delimited.lines.as_deref().is_some_and(|line_end| !["\n", "10"].contains(&line_end)) {
                return Err(Error::invalid("LINES TERMINATED BY takes only a newline, '\\n'"));
            }
            let clauses = [
                ("field.delim", &delimited.fields),
                ("serialization.format", &delimited.fields),
                ("escape.delim", &delimited.escape),
                ("collection.delim", &delimited.collection_items),
                ("mapkey.delim", &delimited.map_keys),
                ("line.delim", &delimited.lines),
                ("serialization.null.format", &delimited.null),
            ];
            storage
                .serde_properties
                .extend(clauses.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.clone()?))));
        }
        None => {}
    }
    Ok(())
}

pub(super) fn buckets(columns: &[Column], clause: &ast::Buckets) -> Result<Buckets> {
    let sort_names = column_names(columns, clause.sorted_by.iter().map(|sort| &sort.name))?;
    let sorted_by = sort_names
        .into_iter()
        .zip(&clause.sorted_by)
        .map(|(name, sort)| SortColumn { name, descending: sort.descending });
    Ok(Buckets {
        columns: column_names(columns, &clause.columns)?,
        count: bucket_count(clause.count)?,
        sorted_by: sorted_by.collect(),
    })
}

pub(super) fn bucket_count(count: u32) -> Result<u32> {
    if count > 0 { Ok(count) } else { Err(Error::invalid("a table needs at least one bucket")) }
}

pub(super) fn skew(scope: &Scope, columns: &[Column], clause: &ast::Skew) -> Result<Skew> {
    let names = column_names(columns, &clause.columns)?;
    let values = clause.values.iter().map(|row| skewed_value(scope, &names, row)).collect::<Result<_>>()?;
    Ok(Skew { columns: names, values, stored_as_directories: clause.stored_as_directories, locations: Vec::new() })
}

/// `SET SKEWED LOCATION`. As in Hive, the values need not be among the skewed ones.
pub(super) fn place_skewed(scope: &Scope, skew: &mut Skew, given: &[(Vec<ast::Expr>, String)]) -> Result<()> {
    let mut locations = BTreeMap::from_iter(std::mem::take(&mut skew.locations));
    for (row, path) in given {
        locations.insert(skewed_value(scope, &skew.columns, row)?, scope.location(path)?.to_string());
    }
    skew.locations.extend(locations);
    Ok(())
}

fn skewed_value(scope: &Scope, names: &[String], row: &[ast::Expr]) -> Result<Vec<String>> {
    if row.len() != names.len() {
        return Err(Error::invalid(format!(
            "each skewed value needs {} parts, one for each skewed column",
            names.len()
        )));
    }
    row.iter().zip(names).map(|(value, name)| Spec::value(scope, &Column::new(name, HiveType::String), value)).collect()
}
