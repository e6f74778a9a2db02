//! `DESCRIBE` of a database, a function, a table, a partition or a column.

use skep_catalog::{Partition, PartitionFilter, Table};
use skep_hql::ast::{Describe, DescribeDetail, Ident};
use skep_table::Archived;
use skep_types::{Column, HiveType, nearest};

use super::sheet::Sheet;
use super::{Layout, constraints, escaped, formatted, java_map, owner_type, thrift, unpack_statistics};
use crate::error::did_you_mean;
use crate::partition::Spec;
use crate::scope::Scope;
use crate::statistics::{ACCURATE, Statistics};
use crate::{Error, Result, Rows};

pub(crate) async fn describe(scope: &Scope, describe: &Describe) -> Result<Rows> {
    match describe {
        Describe::Database { extended, name } => database(scope, name, *extended),
        Describe::Function { extended, name } => function(scope, name, *extended),
        Describe::Table { detail, target, column: path } => {
            let mut table = scope.table(&target.table)?;
            let mut partition = match &target.partition {
                Some(spec) => Some(Spec::bind(scope, &table, spec)?.existing(scope).await?),
                None => None,
            };
            let statistics = match detail {
                DescribeDetail::Columns if path.is_empty() => Statistics::default(),
                _ => unpack_statistics(scope, &mut table, partition.as_mut()).await?,
            };
            let partition = partition.map(Archived::shown).transpose()?;
            if path.is_empty() {
                if *detail != DescribeDetail::Columns && partition.is_none() {
                    count_partitions(scope, &mut table)?;
                }
                Ok(relation(scope, &table, partition.as_ref(), *detail))
            } else {
                column(&table, path, *detail, &statistics, Layout::of(&scope.settings))
            }
        }
    }
}

fn count_partitions(scope: &Scope, table: &mut Table) -> Result<()> {
    if table.is_partitioned() && scope.projected_partitions(table)?.is_none() {
        let count = scope.warehouse.partitions(table, &PartitionFilter::All)?.len();
        table.properties.insert("numPartitions".into(), count.to_string());
    }
    Ok(())
}

fn database(scope: &Scope, name: &Ident, extended: bool) -> Result<Rows> {
    let database = scope.named_database(name)?;
    let is_served = Layout::of(&scope.settings) == Layout::Server;
    let mut cells = vec![
        ("db_name", database.name.to_string()),
        ("comment", database.comment.unwrap_or_default()),
        ("location", database.location),
        (if is_served { "managedlocation" } else { "managedLocation" }, database.managed_location.unwrap_or_default()),
        ("owner_name", database.owner.name.clone()),
        ("owner_type", owner_type(&database.owner).into()),
        ("connector_name", String::new()),
        ("remote_dbname", String::new()),
    ];
    if extended {
        cells.push((
            "parameters",
            if database.properties.is_empty() { String::new() } else { java_map(&database.properties) },
        ));
    }
    let (names, row): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
    Ok(Rows::text_of_width(&names, &[row]))
}

fn function(scope: &Scope, name: &str, extended: bool) -> Result<Rows> {
    let class = scope.class_of(&name.to_lowercase(), &scope.database)?;
    let stand_in = class.as_ref().and_then(|class| scope.stand_in(class).ok());
    let mut lines = match scope.engine.functions.describe(stand_in.as_deref().unwrap_or(name)) {
        Some(found) => {
            let synonyms: Vec<_> =
                found.names.iter().filter(|other| !other.eq_ignore_ascii_case(name)).map(ToString::to_string).collect();
            let synonyms = (extended && !synonyms.is_empty()).then(|| format!("Synonyms: {}", synonyms.join(", ")));
            [format!("{} - {}", found.signature, found.description)].into_iter().chain(synonyms).collect()
        }
        None if class.is_some() || scope.macros.contains_key(&name.to_lowercase()) => {
            vec![format!("There is no documentation for function '{name}'")]
        }
        None => match scope.engine.functions.unknown(name) {
            skep_functions::Error::Unsupported { reason, .. } => {
                vec![format!("Function '{name}' is not supported: {reason}.")]
            }
            _ => vec![format!("Function '{name}' does not exist.")],
        },
    };
    lines.extend(class.filter(|_| extended).map(|class| format!("Function class:{class}")));
    Ok(Rows::list("tab_name", lines))
}

fn relation(scope: &Scope, table: &Table, partition: Option<&Partition>, detail: DescribeDetail) -> Rows {
    let layout = Layout::of(&scope.settings);
    let mut sheet = Sheet::new(layout);
    let is_formatted = detail == DescribeDetail::Formatted;
    let keys_apart = scope.settings.flag("hive.display.partition.cols.separately");
    if is_formatted && layout == Layout::CommandLine {
        sheet.column_heading();
    }
    sheet.columns(&partition.map_or(&table.storage, |partition| &partition.storage).columns);
    if !(is_formatted && keys_apart) {
        sheet.columns(&table.partition_keys);
    }
    if keys_apart {
        sheet.partition_keys(&table.partition_keys);
    }
    match detail {
        DescribeDetail::Columns => {}
        DescribeDetail::Extended => {
            sheet.blank();
            match partition {
                Some(partition) => {
                    sheet.row(&["Detailed Partition Information", &thrift::partition(table, partition), ""])
                }
                None => sheet.row(&["Detailed Table Information", &thrift::table(table), ""]),
            }
            constraints::extended(&mut sheet, table);
        }
        DescribeDetail::Formatted => {
            formatted::details(&mut sheet, table, partition, scope);
            constraints::formatted(&mut sheet, table);
        }
    }
    sheet.into_rows()
}

/// A column or a part of one, such as `address.city` or `tags.$elem$`. A struct shows its fields.
fn column(
    table: &Table,
    path: &[Ident],
    detail: DescribeDetail,
    statistics: &Statistics,
    layout: Layout,
) -> Result<Rows> {
    let mut shown = [&table.storage.columns[..], &table.partition_keys].concat();
    let mut parts = shown.clone();
    for step in path {
        let Some(found) = parts.iter().find(|part| part.name == step.to_lowercase()).cloned() else {
            let hint = did_you_mean(nearest(&step.value, parts.iter().map(|part| part.name.as_str())));
            return Err(
                Error::invalid(format!("{} has no column or field {}{hint}", table.name, step.value)).at(step.span)
            );
        };
        parts = parts_of(&found.hive_type);
        shown = if matches!(found.hive_type, HiveType::Struct(_)) { parts.clone() } else { vec![found] };
    }
    shown.iter_mut().for_each(|column| column.comment = Some("from deserializer".into()));
    match shown.first().filter(|_| detail == DescribeDetail::Formatted) {
        Some(first) => {
            let is_whole = matches!(path, [only] if only.to_lowercase() == first.name);
            Ok(statistics_page(first, statistics, is_whole, layout))
        }
        None => {
            let mut sheet = Sheet::new(layout);
            sheet.columns(&shown);
            accuracy(statistics).iter().for_each(|accurate| sheet.row(&[ACCURATE, accurate]));
            Ok(sheet.into_rows())
        }
    }
}

fn parts_of(hive_type: &HiveType) -> Vec<Column> {
    match hive_type {
        HiveType::Struct(fields) => {
            fields.iter().map(|field| Column::new(&field.name, field.hive_type.clone())).collect()
        }
        HiveType::Array(element) => vec![Column::new("$elem$", *element.clone())],
        HiveType::Map(key, value) => vec![Column::new("$key$", *key.clone()), Column::new("$value$", *value.clone())],
        _ => Vec::new(),
    }
}

fn accuracy(statistics: &Statistics) -> Option<String> {
    statistics.parameters().get(ACCURATE).map(|text| escaped(text))
}

/// Hive's page of a column's statistics. A part of a column has none.
fn statistics_page(column: &Column, statistics: &Statistics, is_whole: bool, layout: Layout) -> Rows {
    let found = statistics.columns.get(&column.name).filter(|_| is_whole);
    let accurate = accuracy(statistics).unwrap_or_else(|| "{}".into());
    let figures = [
        "min",
        "max",
        "num_nulls",
        "distinct_count",
        "avg_col_len",
        "max_col_len",
        "num_trues",
        "num_falses",
        "bit_vector",
    ];
    let hive_type = column.hive_type.to_string();
    let rows = [["col_name", &column.name], ["data_type", &hive_type]]
        .into_iter()
        .chain(figures.map(|figure| [figure, found.and_then(|found| found.get(figure)).map_or("", String::as_str)]))
        .chain([["comment", column.comment.as_deref().unwrap_or_default()], [ACCURATE, &accurate]]);
    Rows::text(["column_property", "value"], rows.map(|row| row.map(|cell| layout.listed(cell))))
}
