//! `MSCK`: making the catalog's partitions agree with the directories.

use std::collections::{BTreeMap, BTreeSet};

use skep_catalog::{Partition, PartitionFilter, Table};
use skep_hql::ast::{Msck, MsckMode};
use skep_storage::Location;
use skep_table::NewPartition;
use skep_types::DEFAULT_PARTITION;

use crate::error::At;
use crate::partition::{key_batch, require_partitioned, value_texts};
use crate::scope::Scope;
use crate::{Error, Notice, Result, Rows};

pub(super) async fn msck(scope: &Scope, msck: &Msck) -> Result<Rows> {
    let table = scope.stored_table(&msck.table)?;
    if msck.filter.is_some() {
        return Err(Error::unsupported("MSCK with a partition filter"));
    }
    if msck.mode != MsckMode::Add {
        return Err(Error::unsupported("MSCK ... DROP PARTITIONS or SYNC PARTITIONS"));
    }
    if !table.is_partitioned() || scope.projected_partitions(&table)?.is_some() {
        return Ok(Rows::none());
    }
    let unknown = unregistered(scope, &table).await.at(msck.table.span())?;
    let names: Vec<String> =
        unknown.iter().map(|new| format!("{}:{}", table.name.table(), table.partition_name(&new.values))).collect();
    let mut lines =
        Vec::from_iter((!names.is_empty()).then(|| format!("Partitions not in metastore:\t{}", names.join("\t"))));
    if msck.repair {
        scope.report(scope.warehouse.add_partitions(&table.name, unknown, true).await?);
        lines.extend(names.iter().map(|name| format!("Repair: Added partition to metastore {name}")));
    }
    Ok(Rows::message(lines))
}

/// `ALTER TABLE ... RECOVER PARTITIONS`, which is `MSCK REPAIR` without its report.
pub(super) async fn recover(scope: &Scope, table: &Table) -> Result<()> {
    require_partitioned(table)?;
    scope.report(scope.warehouse.add_partitions(&table.name, unregistered(scope, table).await?, true).await?);
    Ok(())
}

/// The directories that are partitions and that the catalog lacks.
async fn unregistered(scope: &Scope, table: &Table) -> Result<Vec<NewPartition>> {
    scope.warehouse.settle(table).await?;
    let discovery = scope.engine.paths.directories(&scope.warehouse).discover(table).await?;
    let mut faults: Vec<String> =
        discovery.skipped.iter().map(|(location, reason)| format!("{location}: {reason}")).collect();
    let registered: BTreeSet<_> =
        scope.warehouse.partitions(table, &PartitionFilter::All)?.into_iter().map(|known| known.values).collect();
    let mut found = BTreeMap::new();
    for (directory, values) in discovery.partitions.iter().zip(normal_values(scope, table, &discovery.partitions)?) {
        let Some(values) = values else {
            faults.push(format!("{}: a value does not fit the type of its key", directory.location));
            continue;
        };
        if !registered.contains(&values)
            && let Some(twin) = found.insert(values, &directory.location)
        {
            return Err(Error::invalid(format!("{twin} and {} are the same partition", directory.location)));
        }
    }
    if let Some(first) = faults.first().filter(|_| scope.settings.is("hive.msck.path.validation", "throw")) {
        return Err(Error::invalid(format!("{first}; SET hive.msck.path.validation=skip passes over such paths")));
    }
    scope.monitor.notify(faults.into_iter().map(|fault| Notice::Skipped(format!("skipped {fault}"))));
    found
        .into_iter()
        .map(|(values, location)| Ok(NewPartition { values, location: Some(Location::parse(location)?) }))
        .collect()
}

/// Each directory's values as their types spell them (`m=01` is `m=1`), or `None` if one does not parse.
fn normal_values(scope: &Scope, table: &Table, directories: &[Partition]) -> Result<Vec<Option<Vec<String>>>> {
    let keys = &table.partition_keys;
    let typed = key_batch(keys, directories.iter().map(|directory| &directory.values[..]), &scope.context)?;
    let normal = |(row, directory): (usize, &Partition)| {
        let values = value_texts(keys, &typed, row, &scope.context)?;
        let was_lost = |(normal, given): (&String, &String)| {
            normal == DEFAULT_PARTITION && given != DEFAULT_PARTITION && !given.is_empty()
        };
        Ok((!values.iter().zip(&directory.values).any(was_lost)).then_some(values))
    };
    directories.iter().enumerate().map(normal).collect()
}
