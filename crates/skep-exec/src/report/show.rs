//! The `SHOW` statements that list things.

use std::sync::Arc;

use datafusion::arrow::array::StringViewArray;
use datafusion::arrow::compute::{SortColumn, SortOptions, lexsort_to_indices};
use skep_catalog::TableKind;
use skep_hql::ast::{Ident, NullOrder, OrderItem, Show, ShowPartitions};
use skep_types::{DatabaseName, unescape_path_name};

use super::formatted::java_date;
use super::pattern::NamePattern;
use super::sheet::padded;
use super::{table_parameters, table_type};
use crate::error::At;
use crate::expression::evaluate_once;
use crate::partition::{self, Selected, Spec, require_partitioned};
use crate::scope::Scope;
use crate::{Error, Result, Rows};

pub(crate) async fn show(scope: &Scope, show: &Show) -> Result<Rows> {
    Ok(match show {
        Show::Databases { pattern } => {
            let names = scope.warehouse.databases()?.into_iter().map(|database| database.name.to_string());
            Rows::list("database_name", matching(names, pattern)?)
        }
        Show::Tables { extended, database, pattern, table_type: wanted } => {
            let mut tables = tables(scope, database.as_ref(), pattern)?;
            tables.retain(|(_, kind)| {
                wanted.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(table_type(*kind)))
            });
            if *extended {
                let rows = tables.iter().map(|(name, kind)| [name, table_type(*kind)]);
                Rows::text(
                    ["tab_name", "table_type"],
                    [["# Table Name", "Table Type"]].into_iter().chain(rows).map(|row| row.map(padded)),
                )
            } else {
                Rows::list("tab_name", tables.into_iter().map(|(name, _)| name))
            }
        }
        Show::Views { database, pattern } => {
            let tables = tables(scope, database.as_ref(), pattern)?;
            Rows::list(
                "tab_name",
                tables.into_iter().filter(|(_, kind)| *kind == TableKind::View).map(|(name, _)| name),
            )
        }
        Show::Columns { sorted, table, pattern } => {
            let table = scope.table(table)?;
            let mut names = matching(
                table.storage.columns.iter().chain(&table.partition_keys).map(|column| column.name.clone()),
                pattern,
            )?;
            if *sorted {
                names.sort();
            }
            Rows::list("field", names.iter().map(|name| padded(name)))
        }
        Show::Functions { pattern } => {
            let mut names =
                matching(scope.engine.functions.names().into_iter().chain(scope.macros.keys().cloned()), pattern)?;
            names.sort();
            Rows::list("tab_name", names)
        }
        Show::Properties { table, key } => {
            let table = scope.table(table)?;
            let rows =
                table_parameters(&table).into_iter().filter(|(name, _)| key.as_ref().is_none_or(|key| key == name));
            let mut rows: Vec<[String; 2]> = rows.map(Into::into).collect();
            if let Some(key) = key.as_ref().filter(|_| rows.is_empty()) {
                rows.push([format!("Table {} does not have property: {key}", table.name), " ".into()]);
            }
            Rows::text(["prpt_name", "prpt_value"], rows)
        }
        Show::Partitions(partitions) => Rows::list("partition", partition_names(scope, partitions).await?),
        Show::Trash => {
            let rows = scope.warehouse.trash()?.into_iter().map(|entry| {
                let removed = java_date(entry.removed_at, scope.context.time_zone()).unwrap_or_default();
                [entry.id.to_string(), entry.subject, entry.cause.to_string(), removed]
            });
            Rows::text(["id", "subject", "cause", "removed"], rows)
        }
        other => return Err(Error::unsupported(other.name())),
    })
}

fn matching(names: impl Iterator<Item = String>, pattern: &Option<String>) -> Result<Vec<String>> {
    let pattern = NamePattern::new(pattern.as_deref())?;
    Ok(names.filter(|name| pattern.matches(name)).collect())
}

fn tables(scope: &Scope, database: Option<&Ident>, pattern: &Option<String>) -> Result<Vec<(String, TableKind)>> {
    let database = match database {
        Some(name) => scope.warehouse.database(&DatabaseName::new(&name.value)?).at(name.span)?.name,
        None => scope.database.clone(),
    };
    let pattern = NamePattern::new(pattern.as_deref())?;
    let tables =
        scope.warehouse.table_names(&database)?.into_iter().map(|(name, kind)| (name.table().to_owned(), kind));
    Ok(tables.filter(|(name, _)| pattern.matches(name)).collect())
}

async fn partition_names(scope: &Scope, show: &ShowPartitions) -> Result<Vec<String>> {
    let table = scope.stored_table(&show.target.table)?;
    require_partitioned(&table).at(show.target.table.span())?;
    let spec = show.target.partition.as_ref().map(|spec| Spec::bind(scope, &table, spec)).transpose()?;
    let condition =
        show.filter.as_ref().map(|filter| scope.binder().predicate(filter, &table.partition_keys)).transpose()?;
    let Selected { partitions, keys } =
        partition::select(scope, &table, &Vec::from_iter(condition.map(|typed| typed.expr))).await?;
    let names: Vec<String> = partitions.iter().map(|partition| table.partition_name(&partition.values)).collect();

    let sort_column = |item: &OrderItem| {
        let values = evaluate_once(&scope.binder().expression(&item.expr, &table.partition_keys)?.expr, &keys)?;
        let nulls_first = item.nulls.map_or(item.descending, |nulls| nulls == NullOrder::First);
        Ok(SortColumn { values, options: Some(SortOptions { descending: item.descending, nulls_first }) })
    };
    let mut sort_columns = show.order_by.iter().map(sort_column).collect::<Result<Vec<_>>>()?;
    let by_name: StringViewArray = names.iter().map(Some).collect();
    sort_columns.push(SortColumn { values: Arc::new(by_name), options: None });

    let (offset, count) =
        show.limit.as_ref().map_or((0, usize::MAX), |limit| (limit.offset as usize, limit.count as usize));
    let order = lexsort_to_indices(&sort_columns, None)?;
    let wanted = order
        .values()
        .iter()
        .map(|&at| at as usize)
        .filter(|&at| spec.as_ref().is_none_or(|spec| spec.matches(&partitions[at].values)));
    let decode = scope.settings.flag("hive.decode.partition.name");
    Ok(wanted
        .skip(offset)
        .take(count)
        .map(|at| if decode { unescape_path_name(&names[at]).into_owned() } else { names[at].clone() })
        .collect())
}
