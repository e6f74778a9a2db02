//! Compacting a table of a Metastore. Only Hive's compactor knows which directories Hive's queries still read.

use std::time::{Duration, Instant};

use skep_catalog::{Partition, Table};

use super::Compaction;
use crate::scope::Scope;
use crate::settings::COMPACTOR_WAIT;
use crate::{Error, Notice, Result};

const PAUSE: Duration = Duration::from_millis(500);

/// Queues these partitions, or an unpartitioned table, and perhaps waits until the compactor has done them.
pub(super) async fn queue(
    scope: &Scope,
    table: &Table,
    partitions: &[Partition],
    kind: Compaction,
    waits: bool,
) -> Result<()> {
    scope.require_writable(&format!("ALTER TABLE {} COMPACT", table.name))?;
    let catalog = scope.warehouse.catalog();
    let whole = (!table.is_partitioned()).then_some(&[][..]);
    let mut ids = Vec::new();
    for values in partitions.iter().map(|partition| &partition.values[..]).chain(whole) {
        ids.extend(catalog.queue_compaction(table, values, kind == Compaction::Major)?);
        // The catalog never makes the task wait, and it could not be cancelled without this.
        tokio::task::yield_now().await;
    }
    if !waits {
        let said = format!("{} is queued for Hive's compactor; SHOW COMPACTIONS tells how far it is", table.name);
        scope.monitor.notify([Notice::Skipped(said)]);
        return Ok(());
    }
    wait(scope, table, &ids).await
}

/// Waits for as long as the compactor works on these requests, and for a limited time while it takes none.
async fn wait(scope: &Scope, table: &Table, ids: &[i64]) -> Result<()> {
    let seconds = scope.settings.value(COMPACTOR_WAIT).and_then(|text| text.parse().ok()).unwrap_or_default();
    let (name, mut untaken_before, mut last_progress) = (&table.name, ids.len(), Instant::now());
    loop {
        let mut own = scope.warehouse.catalog().queued_compactions()?;
        own.retain(|entry| ids.contains(&entry.id));
        if let Some(lost) = own.iter().find(|entry| ["failed", "aborted", "refused"].contains(&entry.state.as_str())) {
            return Err(Error::invalid(format!("Hive's compaction {} of {name} ended as '{}'", lost.id, lost.state)));
        }
        let untaken = own.iter().filter(|entry| entry.state == "initiated").count();
        if own.iter().any(|entry| entry.state == "working") || (1..untaken_before).contains(&untaken) {
            last_progress = Instant::now();
        } else if untaken == 0 {
            return Ok(());
        } else if last_progress.elapsed().as_secs() >= seconds {
            return Err(Error::invalid(format!(
                "no worker of Hive's compactor has taken the request for {name} in {seconds} seconds \
                 ({COMPACTOR_WAIT}); it stays queued, and SHOW COMPACTIONS tells how far it is"
            )));
        }
        untaken_before = untaken;
        tokio::time::sleep(PAUSE).await;
    }
}
