//! Choosing the partitions of a statement's scans and listing their files, all as of one moment.

use std::ops::Range;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{Expr, LogicalPlan, TableScan, lit};
use futures::future::join_all;
use skep_formats::acid::RowId;
use skep_plan::Estimate;
use skep_table::{ReadPoint, Selection};

use super::joins::{self, Link};
use super::{HiveTable, ListedTable, RowOrder, Transactions, choose_files, sample};
use crate::scope::Scope;
use crate::{Result, bucket, partition};

/// Lists what these plans read, in the order of [`scans_in`]. `None` if a write has committed since `point`.
pub(crate) async fn list(
    scope: &Arc<Scope>,
    point: ReadPoint,
    state: &SessionState,
    plans: &[&LogicalPlan],
) -> Result<Option<Vec<ListedTable>>> {
    let (mut snapshot, mut links) = (Snapshot { scope, point, scans: Vec::new() }, Vec::new());
    for plan in plans {
        let scans = scans_in(plan);
        if scans.len() <= joins::MOST_SCANS && scans.iter().any(|(_, source)| source.table.is_partitioned()) {
            links.extend(joins::links(plan, snapshot.scans.len()));
        }
        let unlisted = |(scan, source): (&TableScan, _)| {
            let reads_identities = scan.projected_schema.has_column_with_unqualified_name(&RowId::column().name);
            Scan { source, conditions: scan.filters.clone(), reads_identities, listed: None }
        };
        snapshot.scans.extend(scans.into_iter().map(unlisted));
    }
    links.sort_by_key(|link| snapshot.scans[link.other_scans.clone()].iter().map(Scan::breadth).max());
    for link in links {
        if link.targets.iter().any(|(target, _)| snapshot.scans[*target].listed.is_none()) {
            let Some(other) = snapshot.list(link.other_scans.clone()).await? else { return Ok(None) };
            snapshot.narrow(&link, state, other).await;
        }
    }
    snapshot.list(0..snapshot.scans.len()).await
}

struct Snapshot<'a> {
    scope: &'a Arc<Scope>,
    point: ReadPoint,
    scans: Vec<Scan<'a>>,
}

struct Scan<'a> {
    source: &'a HiveTable,
    conditions: Vec<Expr>,
    reads_identities: bool,
    listed: Option<ListedTable>,
}

impl Scan<'_> {
    /// A guess at what listing it costs, so that the narrow side of a join prunes the wide one.
    fn breadth(&self) -> (bool, bool) {
        let is_partitioned = self.source.table.is_partitioned();
        (is_partitioned, is_partitioned && self.conditions.is_empty())
    }
}

impl Snapshot<'_> {
    async fn list(&mut self, range: Range<usize>) -> Result<Option<Vec<ListedTable>>> {
        let mut chosen = Vec::new();
        for scan in self.scans[range.clone()].iter_mut().filter(|scan| scan.listed.is_none()) {
            let selected = partition::select(self.scope, &scan.source.table, &scan.conditions).await?;
            chosen.push((scan, selected));
        }
        let selections: Vec<_> = chosen
            .iter()
            .map(|(scan, selected)| Selection { table: &scan.source.table, partitions: &selected.partitions })
            .collect();
        let Some(listings) = self.scope.warehouse.snapshot(self.point, &selections).await? else { return Ok(None) };
        for ((scan, selected), mut directories) in chosen.into_iter().zip(listings) {
            let table = &scan.source.table;
            let contents = choose_files(table, &selected.partitions, &mut directories)?;
            let transactions = Transactions::new(table, contents, scan.reads_identities)?;
            bucket::prune(self.scope, table, &scan.conditions, &selected.partitions, &mut directories).await?;
            scan.listed = Some(ListedTable::new(self.scope, scan.source, selected, directories, transactions)?);
        }
        Ok(self.scans[range].iter().map(|scan| scan.listed.clone()).collect())
    }

    /// If the other side fails nothing is pruned, and the query itself reports the failure if it gets that far.
    async fn narrow(&mut self, link: &Link<'_>, state: &SessionState, other: Vec<ListedTable>) {
        let Ok(Some(values)) = link.values(state, other).await else { return };
        for (target, key) in &link.targets {
            let condition = if values.is_empty() { lit(false) } else { key.clone().in_list(values.clone(), false) };
            self.scans[*target].conditions.push(condition);
        }
    }
}

pub(crate) fn hive_scan(plan: &LogicalPlan) -> Option<&TableScan> {
    match plan {
        LogicalPlan::TableScan(scan) if HiveTable::of(scan).is_some() => Some(scan),
        _ => None,
    }
}

/// The scans of tables in a plan, from left to right.
pub(crate) fn scans_in(plan: &LogicalPlan) -> Vec<(&TableScan, &HiveTable)> {
    let (mut scans, mut pending) = (Vec::new(), vec![plan]);
    while let Some(node) = pending.pop() {
        scans.extend(hive_scan(node).and_then(|scan| Some((scan, HiveTable::of(scan)?))));
        pending.extend(node.inputs().into_iter().rev());
    }
    scans
}

/// Like [`attach_files`], and then orders any joins by samples of those files.
pub(crate) async fn attach_files_and_order_joins(
    plan: LogicalPlan,
    listed: &mut (impl Iterator<Item = ListedTable> + Send),
    order: RowOrder,
) -> Result<LogicalPlan> {
    let Some(keys) = skep_plan::join_columns(&plan)? else { return attach_files(plan, listed, order) };
    let scans = scans_in(&plan);
    let tables = Vec::from_iter(listed.take(scans.len()));
    join_all(Vec::from_iter(
        tables.iter().zip(scans).map(|(table, (scan, _))| sample::take(&table.files, scan, &keys)),
    ))
    .await;
    let estimate = |scan: &TableScan| {
        let provider = source_as_provider(&scan.source).ok()?;
        provider.downcast_ref::<ListedTable>()?.files.sampled.get().map(|estimate| Estimate::clone(estimate))
    };
    let plan = attach_files(plan, &mut tables.into_iter(), order)?;
    Ok(skep_plan::order_joins(plan, &|scan| estimate(scan).unwrap_or_default())?)
}

/// Gives each scan its files, in the order of [`scans_in`].
pub(crate) fn attach_files(
    plan: LogicalPlan,
    listed: &mut impl Iterator<Item = ListedTable>,
    order: RowOrder,
) -> Result<LogicalPlan> {
    let attached = plan.transform_down(|mut node| {
        let table = hive_scan(&node).and_then(|_| listed.next());
        if let (LogicalPlan::TableScan(scan), Some(table)) = (&mut node, table) {
            scan.source = provider_as_source(Arc::new(table.in_order(order)));
            return Ok(Transformed::yes(node));
        }
        Ok(Transformed::no(node))
    })?;
    Ok(attached.data)
}
