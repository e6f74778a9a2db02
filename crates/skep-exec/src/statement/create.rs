//! `CREATE TABLE`: with columns, `LIKE` another, or `AS SELECT`.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, LogicalPlanBuilder};
use skep_catalog::{StorageDescriptor, Table, TableKind};
use skep_formats::Classes;
use skep_hql::ast::{CreateLike, CreateTable, Ident, PartitionedBy, Query, StoredAs};
use skep_plan::{Binder, BoundQuery};
use skep_table::Destination;
use skep_table::acid::Transactional;
use skep_types::{Column, HiveType, Properties, distinct_names};

use super::definition::{self, check_columns, column, position, properties, set_format, text_storage};
use super::{constraints, transactional, unless_it_exists};
use crate::cluster::Source;
use crate::error::At;
use crate::query::{Consumer, plan_one};
use crate::scope::Scope;
use crate::write::{Sink, check_writable, commit};
use crate::{Error, FileSchema, Result};

pub(super) async fn create_table(scope: &Arc<Scope>, create: &CreateTable) -> Result<()> {
    if create.if_not_exists
        && let Some(existing) = scope.warehouse.find_table(&scope.table_name(&create.name)?)?
        && existing.temporary == create.temporary
    {
        return Ok(());
    }
    let table = match (&create.query, &create.like) {
        (Some(query), _) => return create_as(scope, create, query).await,
        (None, Some(CreateLike::File { format, path })) => {
            define(scope, create, Shape::like_file(scope, create, format, path).await?)?
        }
        (None, Some(CreateLike::Table(name))) => {
            define(scope, create, Shape::like(scope, create, &scope.table(name)?)?)?
        }
        (None, None) => define(scope, create, Shape::declared(scope, create)?)?,
    };
    unless_it_exists(scope, create.if_not_exists, scope.warehouse.create_table(table).await).at(create.name.span())
}

/// What a new table has before the clauses of its statement apply.
struct Shape {
    storage: StorageDescriptor,
    keys: Vec<Column>,
    properties: Properties,
    is_external: bool,
    /// The kind of the table that it is `LIKE`.
    model: Option<Transactional>,
}

impl Shape {
    fn new(scope: &Scope, create: Option<&CreateTable>, columns: Vec<Column>, keys: Vec<Column>) -> Result<Self> {
        let mut storage = text_storage(columns);
        if create.is_none_or(|create| create.stored_as.is_none() && create.stored_by.is_none()) {
            let for_managed = "hive.default.fileformat.managed";
            let is_general = create.is_some_and(|create| create.external) || scope.settings.is(for_managed, "none");
            let default = scope.settings.value(if is_general { "hive.default.fileformat" } else { for_managed });
            let default = default.map(|name| StoredAs::Named(Ident::new(name)));
            set_format(&scope.settings, &mut storage, default.as_ref(), None)?;
        }
        Ok(Self { storage, keys, properties: Properties::new(), is_external: false, model: None })
    }

    fn declared(scope: &Scope, create: &CreateTable) -> Result<Self> {
        let keys = match &create.partitioned_by {
            None => Vec::new(),
            Some(PartitionedBy::Columns(keys)) => keys.iter().map(column).collect(),
            Some(PartitionedBy::Names(_)) => {
                return Err(Error::invalid("a partition key needs a type, except in CREATE TABLE ... AS"));
            }
            Some(PartitionedBy::Spec(_)) => return Err(Error::unsupported("PARTITIONED BY SPEC")),
        };
        Self::new(scope, Some(create), create.columns.iter().map(column).collect(), keys)
    }

    /// Only the columns come from the file. The table's format is its own.
    async fn like_file(scope: &Scope, create: &CreateTable, format: &Ident, path: &str) -> Result<Self> {
        let schema = match Classes::stored_as(&format.value) {
            Some(classes) => scope.file_schema(classes, &scope.location(path)?).await?,
            None => None,
        };
        let no_schema =
            || Error::invalid(format!("LIKE FILE needs ORC, PARQUET or AVRO, not {}", format.value)).at(format.span);
        let mut shape = Self::declared(scope, create)?;
        FileSchema { columns: shape.storage.columns, properties: shape.properties } = schema.ok_or_else(no_schema)?;
        let origin = ["Orc", "Parquet"].into_iter().find(|name| format.value.eq_ignore_ascii_case(name));
        let binary_is_text = origin == Some("Parquet") && scope.settings.is("hive.parquet.infer.binary.as", "string");
        for column in &mut shape.storage.columns {
            if let Some(origin) = origin {
                column.comment = Some(format!("Inferred from {origin} file."));
            }
            if binary_is_text && column.hive_type == HiveType::Binary {
                column.hive_type = HiveType::String;
            }
        }
        Ok(shape)
    }

    /// As in Hive, a copy takes no table property but those that a setting lists, and with `STORED AS` no delimiters.
    fn like(scope: &Scope, create: &CreateTable, source: &Table) -> Result<Self> {
        if source.kind == TableKind::View {
            return Self::new(scope, None, source.storage.columns.clone(), Vec::new());
        }
        let listed = scope.settings.value("hive.ddl.createtablelike.properties.whitelist").unwrap_or_default();
        let mut properties = source.properties.clone();
        properties.retain(|key, _| key == "bucketing_version" || listed.split(',').any(|listed| listed.trim() == key));
        let mut storage = StorageDescriptor::clone(&source.storage);
        if create.stored_as.is_some() {
            storage.serde_properties = text_storage(Vec::new()).serde_properties;
        }
        Ok(Self {
            storage,
            keys: source.partition_keys.clone(),
            properties,
            is_external: source.kind == TableKind::External,
            model: Transactional::of(source),
        })
    }
}

fn define(scope: &Scope, create: &CreateTable, shape: Shape) -> Result<Table> {
    let Shape { mut storage, keys, properties: inherited, is_external, model } = shape;
    if !create.write_order.is_empty() {
        return Err(Error::unsupported("WRITE ORDERED BY"));
    }
    set_format(&scope.settings, &mut storage, create.stored_as.as_ref(), create.row_format.as_ref())?;
    let all_properties = inherited.clone().into_iter().chain(properties(&create.properties)).collect();
    if let Some(columns) = scope.format_columns(&storage, &all_properties)? {
        if create.query.is_some() {
            check_columns(&storage.columns, &keys)?;
        }
        storage.columns = columns;
        // A schema may well have a field of the type null.
        let typed = storage.columns.iter().filter(|column| column.hive_type != HiveType::Void);
        check_columns(&Vec::from_iter(typed.cloned()), &keys)?;
    } else {
        check_columns(&storage.columns, &keys)?;
    }
    if let Some(clause) = &create.buckets {
        storage.buckets = Some(definition::buckets(&storage.columns, clause)?);
    }
    if let Some(clause) = &create.skew {
        storage.skew = Some(definition::skew(scope, &storage.columns, clause)?);
    }
    storage.serde_properties.extend(create.stored_by.iter().flat_map(|handler| properties(&handler.properties)));

    let kind =
        if create.external || (is_external && !create.managed) { TableKind::External } else { TableKind::Managed };
    let mut table = Table::new(scope.table_name(&create.name)?, kind, storage);
    table.temporary = create.temporary;
    if let Some(text) = &create.location {
        table.location = scope.location(text)?.into();
    }
    table.partition_keys = keys;
    table.storage_handler = create.stored_by.as_ref().map(|stored_by| stored_by.handler.clone());
    table.owner = definition::owner(scope);
    table.properties.insert("bucketing_version".into(), "2".into());
    table.properties.extend(default_properties(scope, kind));
    table.properties.extend(inherited);
    table.properties.extend(create.comment.clone().map(|comment| ("comment".into(), comment)));
    table.properties.extend(properties(&create.properties));
    transactional::settle_kind(scope, create, model, &mut table)?;

    constraints::add_inline(scope, &mut table, &create.columns)?;
    if let Some(PartitionedBy::Columns(keys)) = &create.partitioned_by {
        constraints::add_inline(scope, &mut table, keys)?;
    }
    for constraint in &create.constraints {
        constraints::add(scope, &mut table, constraint, &constraint.columns)?;
    }
    scope.validate(&table)?;
    Ok(table)
}

/// The properties that the session's settings give each new table.
fn default_properties(scope: &Scope, kind: TableKind) -> impl Iterator<Item = (String, String)> {
    let listed = scope.settings.value("hive.table.parameters.default").unwrap_or_default().split(',');
    let purges = kind == TableKind::External && scope.settings.flag("hive.external.table.purge.default");
    let pairs =
        listed.filter_map(|pair| pair.split_once('=')).chain(purges.then_some(("external.table.purge", "true")));
    pairs.map(|(key, value)| (key.into(), value.into()))
}

async fn create_as(scope: &Arc<Scope>, create: &CreateTable, query: &Query) -> Result<()> {
    let key_names = match &create.partitioned_by {
        None if create.columns.is_empty() => &[][..],
        Some(PartitionedBy::Names(names)) if create.columns.is_empty() => names,
        _ => {
            return Err(Error::invalid(
                "CREATE TABLE ... AS takes its columns from the query: list none, and give keys no type",
            ));
        }
    };
    let bind = |binder: Binder| keys_last(binder.query(query)?, key_names);
    let planned = plan_one(scope, Consumer::Writers, bind, || Source::query(query, key_names)).await?;
    let (columns, keys) = planned.bound.columns.split_at(planned.bound.columns.len() - key_names.len());
    let table = define(scope, create, Shape::new(scope, Some(create), columns.to_vec(), keys.to_vec())?)?;
    check_writable(&table, &table.storage)?;
    let written = as_written(&table, columns)?;
    let write = match scope.warehouse.begin_write(vec![Destination::NewTable(Box::new(table.clone()))]).await {
        Err(error) if create.if_not_exists && error.is_already_exists() => return Ok(()),
        write => write.at(create.name.span())?,
    };
    let filled = async { Sink::for_table(scope, &write, 0, &written, Vec::new())?.run(&write, planned).await }.await;
    commit(scope, write, filled.map(|sink| vec![sink])).await
}

/// The new table with the types of its query, which its format converts if it chose others.
fn as_written(table: &Table, given: &[Column]) -> Result<Table> {
    let mut table = table.clone();
    let columns = &mut Arc::make_mut(&mut table.storage).columns;
    if columns.len() != given.len() {
        return Err(Error::invalid(format!("the query has {} columns, and the schema {}", given.len(), columns.len())));
    }
    columns.iter_mut().zip(given).for_each(|(column, given)| column.hive_type = given.hive_type.clone());
    Ok(table)
}

/// Moves the named columns to the end, and gives each column a name of its own.
pub(crate) fn keys_last(mut query: BoundQuery, key_names: &[Ident]) -> Result<BoundQuery> {
    let names = distinct_names(query.columns.iter().map(|column| column.name.as_str()));
    query.columns = names.iter().zip(query.columns).map(|(name, column)| Column::new(name, column.hive_type)).collect();
    if key_names.is_empty() {
        return Ok(query);
    }
    let keys = key_names.iter().map(|name| position(&query.columns, name)).collect::<Result<Vec<_>>>()?;
    let order: Vec<usize> =
        (0..query.columns.len()).filter(|at| !keys.contains(at)).chain(keys.iter().copied()).collect();
    let fields = query.plan.schema().columns();
    query.columns = order.iter().map(|&at| query.columns[at].clone()).collect();
    query.plan = LogicalPlanBuilder::from(query.plan)
        .project(order.iter().map(|&at| Expr::Column(fields[at].clone())))?
        .build()?;
    Ok(query)
}
