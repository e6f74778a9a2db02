use std::sync::Arc;

use skep_catalog::{Partition, Table};
use skep_hql::ast::{Export, TablePartition};
use skep_storage::Location;
use skep_table::acid::bucket_of;
use skep_table::{Archived, DataFile, Destination, Origin, Selection};

use super::{METADATA, data_directory, metadata};
use crate::acid::{Output, copy_rows};
use crate::scan::{Transactions, choose_files};
use crate::scope::{Scope, check_servable};
use crate::{Error, Result, write};

pub(crate) async fn export(scope: &Arc<Scope>, export: &Export) -> Result<()> {
    let (target, storage) = (scope.location(&export.path)?, scope.warehouse.storage());
    let (table, mut partitions, mut directories) = snapshot(scope, &export.source).await?;
    partitions.iter_mut().for_each(|partition| Archived::clear(&mut partition.properties));
    if !storage.adapter(&target)?.list(&target).await?.is_empty() {
        return Err(Error::invalid(format!("{target} is not empty, and an export needs a directory of its own")));
    }
    let whole = (!table.is_partitioned()).then_some((&[][..], &table.location));
    let sources = partitions.iter().map(|partition| (&partition.values[..], &partition.location)).chain(whole);
    let contents = choose_files(&table, &partitions, &mut directories)?;
    let mut items = vec![(target.child(METADATA), Origin::Bytes(metadata::write(&table, &partitions)))];
    for ((values, source), files) in sources.zip(directories) {
        let (declared, directory) = (Location::parse(source)?, data_directory(&target, &table, values));
        let real = storage.canonical(&declared)?;
        if real.contains(&storage.canonical(&target)?) {
            return Err(Error::invalid(format!("{target} is inside the table, which would read its own export")));
        }
        for (number, file) in files.into_iter().enumerate() {
            let unpacked = file.member.as_ref().map(|member| &member.unpacked);
            let location = unpacked.filter(|_| !declared.contains(&file.location)).unwrap_or(&file.location);
            let path = location.relative_to(&declared).or(location.relative_to(&real)).filter(|path| !path.is_empty());
            let path = if contents.is_empty() {
                path.unwrap_or(location.name())
            } else {
                &original_name(location.name(), number)
            };
            items.push((directory.join(path), Origin::Listed(file)));
        }
        items.push((directory, Origin::Directory));
    }
    let Some(transactions) = Transactions::new(&table, contents.clone(), false)? else {
        scope.report(scope.warehouse.put_paths(items, false).await?);
        return Ok(());
    };

    // As in Hive, the export of a full transactional table holds its rows and none of its history.
    let write = scope
        .warehouse
        .begin_write_as(&format!("EXPORT TABLE {}", table.name), vec![Destination::Directory(target.clone())])
        .await?;
    let copied = async {
        let mut described = write.create_file_at(0, &[], METADATA).await?;
        described.write(metadata::write(&table, &partitions).into()).await?;
        described.finish().await?;
        for (at, contents) in contents.iter().enumerate() {
            let partition = partitions.get(at);
            let directory = data_directory(&target, &table, partition.map_or(&[], |partition| &partition.values));
            let output = Output::Plain(directory.relative_to(&target).unwrap_or_default().into());
            let members = Vec::from_iter(&contents.members);
            copy_rows(scope, &write, &table, partition, &transactions, &members, output).await?;
        }
        Ok(Vec::new())
    };
    let copied = copied.await;
    write::commit(scope, write, copied).await
}

/// A name for a file of an insert-only table outside its directory, where no other has this number.
fn original_name(name: &str, number: usize) -> String {
    let extension = name.find('.').map_or("", |dot| &name[dot..]);
    format!("{:06}_0_copy_{}{extension}", bucket_of(name).unwrap_or(0), number + 1)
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
        let partitions = scope.named_partitions(&table, source.partition.as_ref()).await?;
        let selection = Selection { table: &table, partitions: &partitions };
        if let Some(listings) = scope.warehouse.snapshot(point, &[selection]).await? {
            return Ok((table, partitions, listings.concat()));
        }
    }
}
