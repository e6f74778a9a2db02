//! `LOAD DATA`.

use std::collections::HashSet;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use skep_catalog::{StorageDescriptor, Table, TableKind};
use skep_formats::Split;
use skep_hql::ast::{Load, Statement};
use skep_storage::Location;
use skep_table::acid::Transactional;
use skep_table::{DataFile, WriteMode};

use super::insert::{check_new_values, insert, write_mode};
use crate::error::At;
use crate::input::Input;
use crate::partition::{Spec, placer};
use crate::scope::Scope;
use crate::spell::qualified;
use crate::write::check_writable;
use crate::{Error, ErrorKind, Result, acid, bucket};

const FILES_CHECKED_AT_ONCE: usize = 16;

pub(super) async fn load(scope: &Arc<Scope>, load: &Load) -> Result<()> {
    let table = scope.stored_table(&load.target.table)?;
    check_writable(&table, &table.storage).at(load.target.table.span())?;
    let source = scope.location_or_local(&load.path, load.local)?;
    let partition = match &load.target.partition {
        Some(spec) => Spec::bind(scope, &table, spec)?.full_values()?,
        None if table.is_partitioned() => return load_rows(scope, load, &table, source).await,
        None => Vec::new(),
    };
    if let Some(buckets) = &table.storage.buckets
        && !are_buckets(&scope.warehouse.files_to_load(&source).await?, buckets.count)
    {
        return load_rows(scope, load, &table, source).await;
    }
    if load.input_format.is_some() {
        return Err(Error::invalid(
            "INPUTFORMAT is for a load that reads rows: one into a bucketed table, \
             or with no PARTITION into a partitioned one",
        ));
    }
    check_new_values(&partition)?;
    let (name, mode) = (table.name.clone(), write_mode(load.overwrite));
    let request = skep_table::Load { source, keep_source: load.local, table: name, partition: partition.clone(), mode };
    load_files(scope, &table, request).await?;
    acid::compact_if_due(scope, &table, &[partition]).await;
    Ok(())
}

/// Whether each file is named as another bucket, in which case Hive takes them as they are.
fn are_buckets(files: &[DataFile], count: u32) -> bool {
    let mut seen = HashSet::new();
    let is_new_bucket = |bucket: i32| bucket.cast_unsigned() < count && seen.insert(bucket);
    files.iter().map(|file| bucket::of_file(file.location.name()).unwrap_or(-1)).all(is_new_bucket)
}

async fn load_files(scope: &Scope, table: &Table, request: skep_table::Load) -> Result<()> {
    if scope.settings.flag("hive.fileformat.check") {
        check_format(scope, table, &request).await?;
    }
    let partitions = placer(scope, table, &request.partition).await?;
    let monitor = &scope.monitor;
    scope.report(
        scope.warehouse.load_through(partitions, request, &|done, total| monitor.set_bytes(done, total)).await?,
    );
    Ok(())
}

/// Refuses a file that is not of the format under which it would be read.
async fn check_format(scope: &Scope, table: &Table, request: &skep_table::Load) -> Result<()> {
    let skep_table::Load { partition: values, source, mode, .. } = request;
    // An overwritten partition takes the table's format.
    let own = match !values.is_empty() && *mode != WriteMode::Overwrite {
        true => scope.warehouse.partition(table, values)?,
        false => None,
    };
    // Files may be loaded into a table that only another engine can read.
    let Ok(format) = scope.format(own.as_ref().map_or(&table.storage, |own| &own.storage), &table.properties) else {
        return Ok(());
    };
    let check = async |file: DataFile| {
        let Input { source, supply } = Input::open(&scope.warehouse, &file, None).await?;
        let (format, location, size) = (Arc::clone(&format), file.location.clone(), file.size);
        let split =
            move || format.check_file(Split { file_name: location.name(), file_length: size, range: 0..size, source });
        supply.run(split).await?.map_err(|source| ErrorKind::NotLoaded { location: file.location, source }.into())
    };
    let files = scope.warehouse.files_to_load(source).await?.into_iter().filter(|file| file.size > 0);
    let checks: Vec<_> = files.map(check).collect();
    futures::stream::iter(checks).buffered(FILES_CHECKED_AT_ONCE).try_collect().await
}

/// Reads the files as a temporary table and inserts its rows. As in Hive the files stay, and without a `PARTITION`
/// clause they hold the keys after the columns.
async fn load_rows(scope: &Scope, load: &Load, table: &Table, source: Location) -> Result<()> {
    if table.temporary {
        return Err(Error::unsupported("LOAD DATA of rows into a temporary partitioned or bucketed table"));
    }
    // The temporary table ends with this handle, however the statement does.
    let scope = Arc::new(Scope { warehouse: scope.warehouse.session(), ..scope.for_own_query() });
    let keys = if load.target.partition.is_some() { &[] } else { &table.partition_keys[..] };
    let columns = [&table.storage.columns[..], keys].concat();
    let mut storage =
        StorageDescriptor { columns, buckets: None, skew: None, ..StorageDescriptor::clone(&table.storage) };
    if let Some(classes) = &load.input_format {
        (storage.input_format, storage.serde_class) = classes.clone();
    }
    let suffix = if table.name.table() == "loaded_files" { "_2" } else { "" };
    let mut files =
        Table::new(table.name.database().table(&format!("loaded_files{suffix}"))?, TableKind::Managed, storage);
    files.temporary = true;
    files.properties.clone_from(&table.properties);
    Transactional::strip(&mut files);
    files.properties.retain(|key, _| !key.starts_with("projection.") && key != "storage.location.template");
    scope.report(scope.warehouse.create_table(files.clone()).await?);
    let (name, mode) = (files.name.clone(), WriteMode::Append);
    let request = skep_table::Load { source, keep_source: true, table: name, partition: Vec::new(), mode };
    load_files(&scope, &files, request).await?;

    let verb = if load.overwrite { "OVERWRITE" } else { "INTO" };
    let partition = load.target.partition.as_ref().map(ToString::to_string).unwrap_or_default();
    let text =
        format!("INSERT {verb} TABLE {} {partition} SELECT * FROM {}", qualified(&table.name), qualified(&files.name));
    match skep_hql::parse_statement(&text)? {
        Statement::Insert(statement) => insert(&scope, &statement).await,
        other => Err(Error::unsupported(other.name())),
    }
}
