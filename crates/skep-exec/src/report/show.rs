//! The `SHOW` statements that list things.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::arrow::array::StringViewArray;
use datafusion::arrow::compute::{SortColumn, SortOptions, lexsort_to_indices};
use skep_catalog::{Privilege, Table, TableKind};
use skep_hql::ast::{Ident, NullOrder, OrderItem, PartitionSpec, Show, ShowPartitions};
use skep_types::{DatabaseName, unescape_path_name};

use super::formatted::java_date;
use super::pattern::NamePattern;
use super::{Layout, create, locks, status, table_parameters, table_type, unpack_statistics};
use crate::error::At;
use crate::expression::evaluate_once;
use crate::partition::{self, Selected, Spec, require_partitioned};
use crate::scope::Scope;
use crate::{Error, Result, Rows, access, acid, settings};

pub(crate) async fn show(scope: &Scope, show: &Show) -> Result<Rows> {
    let layout = Layout::of(&scope.settings);
    Ok(match show {
        Show::Databases { pattern } => {
            let names = scope.warehouse.databases()?.into_iter().map(|database| database.name.to_string());
            Rows::list("database_name", matching(names, pattern)?)
        }
        Show::Tables { extended: false, database, pattern, table_type: None } => {
            let names = scope.warehouse.bare_table_names(&database_name(scope, database.as_ref())?)?;
            Rows::list("tab_name", matching(names.into_iter(), pattern)?)
        }
        Show::Tables { extended, database, pattern, table_type: wanted } => {
            let mut tables = tables(scope, database.as_ref(), pattern)?;
            tables.retain(|(_, kind)| {
                wanted.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(table_type(*kind)))
            });
            if *extended {
                let heading = (layout == Layout::CommandLine).then_some(["# Table Name", "Table Type"]);
                let rows = tables.iter().map(|(name, kind)| [name, table_type(*kind)]);
                Rows::text(
                    ["tab_name", "table_type"],
                    heading.into_iter().chain(rows).map(|row| row.map(|cell| layout.listed(cell))),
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
            Rows::list("field", names.iter().map(|name| layout.listed(name)))
        }
        Show::Functions { pattern } => Rows::list("tab_name", matching(function_names(scope)?.into_iter(), pattern)?),
        Show::Properties { table, key } => properties(scope, scope.table(table)?, key.as_ref()).await?,
        Show::CreateTable(name) => {
            lines("createtab_stmt", &create::relation(scope, &scope.table(name)?, name.database.is_some()))
        }
        Show::CreateDatabase(name) => lines("createdb_stmt", &create::database(&scope.named_database(name)?)),
        Show::TableExtended { database, pattern, partition } => {
            Rows::list("tab_name", statuses(scope, database.as_ref(), pattern, partition.as_ref()).await?)
        }
        Show::Locks { database, target, .. } => locks::show(scope, database.as_ref(), target.as_ref()).await?,
        Show::Conf(name) => Rows::text(["default", "type", "desc"], [settings::describe(name)?]),
        Show::Partitions(partitions) => Rows::list("partition", partition_names(scope, partitions).await?),
        Show::Compactions(show) => acid::show_compactions(scope, show)?,
        Show::Transactions => acid::show_transactions(scope)?,
        Show::Trash => {
            let mut rows = Vec::new();
            for entry in scope.warehouse.trash()? {
                if access::may_see_entry(scope, entry.id)? {
                    let removed = java_date(entry.removed_at, scope.context.time_zone()).unwrap_or_default();
                    rows.push([entry.id.to_string(), entry.subject, entry.cause.to_string(), removed]);
                }
            }
            Rows::text(["id", "subject", "cause", "removed"], rows)
        }
        other => return Err(Error::unsupported(other.name())),
    })
}

fn matching(names: impl Iterator<Item = String>, pattern: &Option<String>) -> Result<Vec<String>> {
    let pattern = NamePattern::new(pattern.as_deref())?;
    Ok(names.filter(|name| pattern.matches(name)).collect())
}

fn lines(label: &str, text: &str) -> Rows {
    Rows::list(label, text.split('\n').map(str::to_owned))
}

fn database_name(scope: &Scope, name: Option<&Ident>) -> Result<DatabaseName> {
    name.map_or_else(|| Ok(scope.database.clone()), |name| Ok(scope.named_database(name)?.name))
}

fn tables(scope: &Scope, database: Option<&Ident>, pattern: &Option<String>) -> Result<Vec<(String, TableKind)>> {
    let (pattern, tables) =
        (NamePattern::new(pattern.as_deref())?, scope.warehouse.table_names(&database_name(scope, database)?)?);
    let tables = tables.into_iter().map(|(name, kind)| (name.table().to_owned(), kind));
    Ok(tables.filter(|(name, _)| pattern.matches(name)).collect())
}

fn function_names(scope: &Scope) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::from_iter(scope.engine.functions.names());
    names.extend(scope.macros.keys().chain(scope.classes.keys()).cloned());
    for database in scope.warehouse.databases()? {
        names.extend(database.functions.keys().map(|name| format!("{}.{name}", database.name)));
    }
    Ok(names)
}

async fn properties(scope: &Scope, mut table: Table, key: Option<&String>) -> Result<Rows> {
    unpack_statistics(scope, &mut table, None).await?;
    let rows = table_parameters(&table).into_iter().filter(|(name, _)| key.is_none_or(|key| key == name));
    let mut rows: Vec<_> = rows.map(|(name, value)| [Some(name), Some(value)]).collect();
    if let Some(key) = key.filter(|_| rows.is_empty()) {
        let missing = format!("Table {} does not have property: {key}", table.name);
        rows.push([Some(missing), Layout::of(&scope.settings).absent()]);
    }
    Ok(Rows::nullable_text(["prpt_name", "prpt_value"], &rows))
}

async fn statuses(
    scope: &Scope,
    database: Option<&Ident>,
    pattern: &str,
    spec: Option<&PartitionSpec>,
) -> Result<Vec<String>> {
    let (mut lines, within) = (Vec::new(), database_name(scope, database)?);
    for (name, _) in tables(scope, database, &Some(pattern.into()))? {
        let table = scope.warehouse.table(&within.table(&name)?)?;
        if scope.rights.may(&table, Privilege::Select)? {
            lines.extend(status::lines(scope, &table, spec).await?);
        }
    }
    Ok(lines)
}

async fn partition_names(scope: &Scope, show: &ShowPartitions) -> Result<Vec<String>> {
    let table = scope.table(&show.target.table)?;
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
