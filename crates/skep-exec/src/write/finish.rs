//! Running a statement's queries into their sinks, the commit, and what follows it.

use std::sync::Arc;

use skep_table::Write;

use super::Sink;
use crate::cluster::Shipment;
use crate::query::PlannedQuery;
use crate::scope::Scope;
use crate::{Result, acid, bucket};

impl Sink {
    /// Runs a query into this sink, on the cluster if that is what it was planned for.
    pub(crate) async fn run(self, write: &Write, query: PlannedQuery) -> Result<Arc<Self>> {
        let sink = match Shipment::behind(&*query.plan).filter(|_| !self.is_on_client) {
            Some(shipment) => {
                self.fill_remotely(write, &shipment, None).await?;
                Arc::new(self)
            }
            None => self.fill(query.plan, query.task).await?,
        };
        sink.check_not_empty()?;
        Ok(sink)
    }
}

/// Commits what the sinks have written, or aborts if filling them failed.
pub(crate) async fn commit(scope: &Arc<Scope>, write: Write, filled: Result<Vec<Arc<Sink>>>) -> Result<()> {
    let sinks = match filled {
        Ok(sinks) => sinks,
        Err(error) => {
            write.abort().await;
            return Err(error);
        }
    };
    scope.monitor.count_written_as_changed();
    let touched = sinks.iter().map(|sink| write.partitions(sink.destination)).collect::<Result<Vec<_>, _>>()?;
    scope.report(write.clone().commit().await?);
    for (sink, partitions) in sinks.iter().zip(touched) {
        let Some(table) = write.table(sink.destination) else { continue };
        bucket::prove_written(scope, table, &sink.take_bucket_files()).await;
        acid::compact_if_due(scope, table, &partitions).await;
    }
    Ok(())
}

/// The last write that a destination's files are named after, or 0 if it is not transactional.
pub(crate) fn write_id(write: &Write, destination: usize) -> i64 {
    write.directory(destination).map_or(0, |directory| directory.writes().1)
}
