//! How much a table holds in all, which only `EXPLAIN` pays to find out.

use std::sync::Arc;

use datafusion::physical_plan::ExecutionPlan;
use skep_catalog::PartitionFilter;

use super::listed::TableFiles;
use super::source::FileScan;

/// The files of more partitions than this are not counted.
const MOST_LISTED_PARTITIONS: usize = 100_000;

pub(super) struct Totals {
    pub(super) partitions: usize,
    pub(super) files: Option<usize>,
}

/// Makes each scan of a partitioned table show out of how many partitions and files it was chosen.
pub(crate) async fn count_totals(plan: &Arc<dyn ExecutionPlan>) {
    let mut pending = vec![plan];
    while let Some(node) = pending.pop() {
        pending.extend(node.children());
        if let Some(scan) = FileScan::behind(&**node)
            && let Some(totals) = count(scan.files()).await
        {
            scan.files().totals.get_or_init(|| totals);
        }
    }
}

/// What the query does not read may be out of reach, which is no reason to fail.
async fn count(TableFiles { scope, source, .. }: &TableFiles) -> Option<Totals> {
    let table = Some(&source.table).filter(|table| table.is_partitioned())?;
    let source = match scope.projected_partitions(table).ok()? {
        Some(paths) => paths,
        None => scope.warehouse.registered_partitions(),
    };
    let partitions = source.find(table, &PartitionFilter::All).await.ok()?;
    let files =
        if partitions.len() <= MOST_LISTED_PARTITIONS { scope.files(table, &partitions).await.ok() } else { None };
    Some(Totals { partitions: partitions.len(), files: files.map(|files| files.len()) })
}
