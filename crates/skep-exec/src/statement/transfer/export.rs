use skep_catalog::{Partition, Table};
use skep_hql::ast::{Export, TablePartition};
use skep_storage::Location;
use skep_table::{DataFile, Origin, Selection};

use super::{METADATA, data_directory, metadata};
use crate::partition::Spec;
use crate::scope::{Scope, check_servable};
use crate::{Error, Result};

pub(crate) async fn export(scope: &Scope, export: &Export) -> Result<()> {
    let (target, storage) = (scope.location(&export.path)?, scope.warehouse.storage());
    let (table, partitions, directories) = snapshot(scope, &export.source).await?;
    if !storage.adapter(&target)?.list(&target).await?.is_empty() {
        return Err(Error::invalid(format!("{target} is not empty, and an export needs a directory of its own")));
    }
    let whole = (!table.is_partitioned()).then_some((&[][..], &table.location));
    let sources = partitions.iter().map(|partition| (&partition.values[..], &partition.location)).chain(whole);
    let mut items = vec![(target.child(METADATA), Origin::Bytes(metadata::write(&table, &partitions)))];
    for ((values, source), files) in sources.zip(directories) {
        let (declared, directory) = (Location::parse(source)?, data_directory(&target, &table, values));
        let real = storage.canonical(&declared)?;
        if real.contains(&storage.canonical(&target)?) {
            return Err(Error::invalid(format!("{target} is inside the table, which would read its own export")));
        }
        for file in files {
            let location = &file.location;
            let path = location.relative_to(&declared).or(location.relative_to(&real)).filter(|path| !path.is_empty());
            items.push((directory.join(path.unwrap_or(location.name())), Origin::Listed(file)));
        }
        items.push((directory, Origin::Directory));
    }
    scope.report(scope.warehouse.put_paths(items, false).await?);
    Ok(())
}

/// The definition and the files as of one moment.
async fn snapshot(scope: &Scope, source: &TablePartition) -> Result<(Table, Vec<Partition>, Vec<Vec<DataFile>>)> {
    loop {
        let point = scope.warehouse.read_point()?;
        let table = scope.stored_table(&source.table)?;
        check_servable(&table)?;
        if scope.projected_partitions(&table)?.is_some() {
            return Err(Error::unsupported("EXPORT of a table whose partitions come from paths"));
        }
        let partitions = match &source.partition {
            Some(spec) => Spec::bind(scope, &table, spec)?.named(scope).await?,
            None => scope.all_partitions(&table).await?,
        };
        let selection = Selection { table: &table, partitions: &partitions };
        if let Some(listings) = scope.warehouse.snapshot(point, &[selection]).await? {
            return Ok((table, partitions, listings.concat()));
        }
    }
}
