//! `MSCK`: making the catalog's partitions agree with the directories.

use std::collections::HashSet;

use datafusion::logical_expr::Expr;
use skep_catalog::{Partition, PartitionFilter, Table};
use skep_hql::ast::{Msck, MsckMode};
use skep_storage::Location;
use skep_table::{Archived, NewPartition};

use super::partitions::conditions;
use crate::error::At;
use crate::partition::{self, check_misfits, require_partitioned};
use crate::scope::Scope;
use crate::{Error, Result, Rows};

pub(super) async fn msck(scope: &Scope, msck: &Msck) -> Result<Rows> {
    let table = scope.stored_table(&msck.table)?;
    let conditions = msck.filter.as_ref().map(|filter| conditions(scope, &table, filter)).transpose()?;
    let mut found = compare(scope, &table, &conditions.unwrap_or_default()).await.at(msck.table.span())?;
    let name = |partition: &Partition| format!("{}:{}", table.name.table(), table.partition_name(&partition.values));
    let line = |title: &str, partitions: &[Partition]| {
        (!partitions.is_empty())
            .then(|| format!("{title}:\t{}", Vec::from_iter(partitions.iter().map(name)).join("\t")))
    };
    let mut lines = Vec::from_iter(line("Partitions not in metastore", &found.unregistered));
    lines.extend(line("Partitions missing from filesystem", &found.missing));
    if msck.repair {
        found.keep_for(msck.mode);
        let database = table.name.database();
        lines
            .extend(found.unregistered.iter().map(|new| format!("Repair: Added partition to metastore {}", name(new))));
        let dropped = |old| format!("Repair: Dropped partition from metastore hive.{database}.{}", name(old));
        lines.extend(found.missing.iter().map(dropped));
        found.mend(scope, &table).await?;
    }
    Ok(Rows::message(lines))
}

/// `ALTER TABLE ... RECOVER PARTITIONS`, which is `MSCK REPAIR` without its report.
pub(super) async fn recover(scope: &Scope, table: &Table) -> Result<()> {
    require_partitioned(table)?;
    let mut found = compare(scope, table, &[]).await?;
    found.keep_for(MsckMode::Add);
    found.mend(scope, table).await
}

#[derive(Default)]
struct Differences {
    /// Directories that the catalog lacks, or has only at a place that is gone.
    unregistered: Vec<Partition>,
    /// Registered partitions whose directory is gone.
    missing: Vec<Partition>,
}

async fn compare(scope: &Scope, table: &Table, conditions: &[Expr]) -> Result<Differences> {
    if !table.is_partitioned() {
        return Ok(Differences::default());
    }
    let registered = partition::select(scope, table, conditions).await?.partitions;
    // The walk that has just named any misfits is all there is to such a table.
    if scope.projected_partitions(table)?.is_some() {
        return Ok(Differences::default());
    }
    let source = scope.engine.paths.directories(&scope.warehouse, table);
    let (directories, mut misfits) = partition::select_from(scope, table, Some(&*source), conditions).await?;
    pass_over_archives(scope, table, &mut misfits)?;
    check_misfits(scope, &misfits)?;

    let walked: HashSet<_> = directories.partitions.iter().map(|directory| &directory.location).collect();
    let (mut present, mut missing) = (HashSet::new(), Vec::new());
    for partition in registered {
        if walked.contains(&partition.location) || scope.warehouse.is_on_store(&partition).await? {
            present.insert(partition.values);
        } else {
            missing.push(partition);
        }
    }
    let mut unregistered = directories.partitions;
    unregistered.retain(|directory| !present.contains(&directory.values));
    if let Some([first, second]) = unregistered.array_windows().find(|[a, b]| a.values == b.values) {
        return Err(Error::invalid(format!("{} and {} are the same partition", first.location, second.location)));
    }
    Ok(Differences { unregistered, missing })
}

/// The archive of several partitions lies where their directories would.
fn pass_over_archives(scope: &Scope, table: &Table, misfits: &mut Vec<(Location, String)>) -> Result<()> {
    if !misfits.is_empty() {
        let mut archives = HashSet::new();
        for partition in scope.warehouse.partitions(table, &PartitionFilter::All)? {
            if let Some(archived) = Archived::of(&partition) {
                archives.insert(archived.address(&Location::parse(&partition.location)?).archive);
            }
        }
        misfits.retain(|(place, _)| !place.ancestors().any(|above| archives.contains(&above)));
    }
    Ok(())
}

impl Differences {
    fn keep_for(&mut self, mode: MsckMode) {
        match mode {
            MsckMode::Add => {
                let registered: HashSet<_> = self.missing.drain(..).map(|partition| partition.values).collect();
                self.unregistered.retain(|directory| !registered.contains(&directory.values));
            }
            MsckMode::Drop => self.unregistered.clear(),
            MsckMode::Sync => {}
        }
    }

    async fn mend(self, scope: &Scope, table: &Table) -> Result<()> {
        let new = |found: Partition| {
            Ok(NewPartition { location: Some(Location::parse(&found.location)?), values: found.values })
        };
        let add: Vec<_> = self.unregistered.into_iter().map(new).collect::<Result<_>>()?;
        let forget: Vec<_> = self.missing.into_iter().map(|partition| partition.values).collect();
        if !add.is_empty() || !forget.is_empty() {
            scope.report(scope.warehouse.repair_partitions(&table.name, add, &forget).await?);
        }
        Ok(())
    }
}
