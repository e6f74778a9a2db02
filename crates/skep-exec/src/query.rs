//! From bound queries to plans that can run: optimize, list the files, and choose the operators.

use std::sync::Arc;

use datafusion::common::tree_node::TreeNode;
use datafusion::execution::{SessionState, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use serde::{Deserialize, Serialize};
use skep_plan::{Binder, BoundQuery, is_row_by_row};

use crate::Result;
use crate::cluster::{self, Source};
use crate::guard::guarded;
use crate::scan::{self, ListedTable, RowOrder, attach_files, attach_files_and_order_joins, hive_scan};
use crate::scope::{Scope, Venue};
use crate::stack;

/// Below this many bytes of input, handing batches between threads costs more than it gains.
pub(crate) const SMALL_INPUT_BYTES: u64 = 1 << 20;

/// One thread builds a join's table for all to share if its rows, times the threads that wait, are fewer than this.
/// Otherwise both sides are parted among the threads, which costs a copy of each row.
const SHARED_BUILD_ROWS: usize = 4 << 20;

/// Who takes a plan's rows.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Consumer {
    /// One reader, who expects a plain `SELECT` in file order.
    Reader,
    /// A writer, or another engine's thread, for each of the plan's partitions.
    Writers,
}

/// A query that is ready to run on a snapshot of its tables.
pub(crate) struct PlannedQuery {
    pub(crate) bound: BoundQuery,
    pub(crate) plan: Arc<dyn ExecutionPlan>,
    pub(crate) task: Arc<TaskContext>,
}

/// Plans one query.
pub(crate) async fn plan_one(
    scope: &Arc<Scope>,
    consumer: Consumer,
    bind: impl Fn(Binder) -> Result<BoundQuery> + Sync,
    source: impl Fn() -> Source + Sync,
) -> Result<PlannedQuery> {
    Ok(plan_all(scope, consumer, |binder| Ok(vec![bind(binder)?]), |_| Ok(source())).await?.remove(0))
}

/// Plans queries over one snapshot of all their tables. `source` describes the one at a position, for a cluster.
pub(crate) async fn plan_all(
    scope: &Arc<Scope>,
    consumer: Consumer,
    bind: impl Fn(Binder) -> Result<Vec<BoundQuery>> + Sync,
    source: impl Fn(usize) -> Result<Source> + Sync,
) -> Result<Vec<PlannedQuery>> {
    plan_listed(scope, consumer, list_files(scope, bind).await?, source).await
}

/// Plans for the engine's cluster if it has one, and otherwise for this process.
pub(crate) async fn plan_listed(
    scope: &Arc<Scope>,
    consumer: Consumer,
    queries: ListedQueries,
    source: impl Fn(usize) -> Result<Source> + Sync,
) -> Result<Vec<PlannedQuery>> {
    match &scope.engine.cluster {
        Some(cluster) => cluster::plan(scope, cluster, consumer, queries, source).await,
        None => choose_operators(scope, consumer, queries).await,
    }
}

/// Optimized queries, and the files of each of their scans.
#[derive(Clone)]
pub(crate) struct ListedQueries {
    pub(crate) queries: Vec<BoundQuery>,
    pub(crate) listed: Vec<ListedTable>,
    pub(crate) state: SessionState,
}

/// `bind` runs again if a write commits before the files are listed.
pub(crate) async fn list_files(
    scope: &Arc<Scope>,
    bind: impl Fn(Binder) -> Result<Vec<BoundQuery>> + Sync,
) -> Result<ListedQueries> {
    let state = session_state(scope);
    loop {
        let point = scope.warehouse.read_point()?;
        let mut queries = bind(scope.binder())?;
        for query in &mut queries {
            query.plan = optimize(&state, &query.plan)?;
        }
        let plans: Vec<_> = queries.iter().map(|query| &query.plan).collect();
        if let Some(listed) = scan::list(scope, point, &state, &plans).await? {
            return Ok(ListedQueries { queries, listed, state });
        }
    }
}

pub(crate) fn optimize(state: &SessionState, plan: &LogicalPlan) -> Result<LogicalPlan> {
    Ok(match scan::as_bare_scan(plan) {
        Some(scan) => LogicalPlan::TableScan(scan),
        None => state.optimize(plan)?,
    })
}

/// Plans for the scope's [`Venue`].
pub(crate) async fn choose_operators(
    scope: &Arc<Scope>,
    consumer: Consumer,
    ListedQueries { queries, listed, mut state }: ListedQueries,
) -> Result<Vec<PlannedQuery>> {
    scope.monitor.set_bytes(0, listed.iter().map(ListedTable::bytes).sum());
    let must_spread =
        scope.venue() == Venue::Tasks && scope.settings.limit(cluster::PARTITIONS).is_some_and(|count| count > 0);
    let is_small =
        !listed.is_empty() && !must_spread && listed.iter().map(ListedTable::work).sum::<u64>() < SMALL_INPUT_BYTES;

    let planner = DefaultPhysicalPlanner::with_extension_planners(crate::transform::extension_planners());
    let mut listed = listed.into_iter();
    let mut planned = Vec::with_capacity(queries.len());
    for mut bound in queries {
        let keeps_order = consumer == Consumer::Reader && is_row_by_row(&bound.plan);
        let stack_need = stack::unusual_need(&bound.plan);
        // The tasks that decode ahead have no guard, so a deep query keeps its order by reading on one thread.
        let order = if keeps_order && stack_need.is_none() { RowOrder::Files } else { RowOrder::Any };
        let is_serial = keeps_order
            || is_small
            || crate::transform::needs_one_process(scope, &bound.plan)?
            || !reads_a_table(&bound.plan)?;
        state.config_mut().options_mut().execution.target_partitions =
            if is_serial { 1 } else { scope.engine.threads.get() };
        let attached = match is_small {
            true => attach_files(bound.plan, &mut listed, order)?,
            false => attach_files_and_order_joins(bound.plan, &mut listed, order).await?,
        };
        bound.plan = skep_plan::with_keys_projected(attached)?;
        let plan = planner.create_physical_plan(&bound.plan, &state).await?;
        let plan = match scope.venue() {
            Venue::Here => guarded(plan, stack_need)?,
            // Each task guards its own stage.
            Venue::Tasks => plan,
            Venue::Nowhere => Arc::new(EmptyExec::new(plan.schema())),
        };
        planned.push(PlannedQuery { bound, plan, task: state.task_ctx() });
    }
    Ok(planned)
}

/// A state with no default functions or catalogs: the binder has resolved every name.
pub(crate) fn session_state(scope: &Scope) -> SessionState {
    let mut config = skep_plan::session_config()
        .with_create_default_catalog_and_schema(false)
        .with_target_partitions(scope.engine.threads.get())
        .with_sort_spill_reservation_bytes(crate::memory::MERGE_BYTES);
    let joins = &mut config.options_mut().optimizer;
    joins.hash_join_single_partition_threshold_rows = SHARED_BUILD_ROWS / scope.engine.threads;
    // Our joins hand their keys to the scans themselves.
    joins.enable_join_dynamic_filter_pushdown = false;
    let rules = if scope.venue() == Venue::Tasks {
        // On a cluster, dealing rows out costs more than idle slots do.
        joins.enable_round_robin_repartition = false;
        skep_plan::physical_rules_apart()
    } else {
        skep_plan::physical_rules()
    };
    SessionStateBuilder::new()
        .with_session_id(String::new())
        .with_config(config)
        .with_runtime_env(Arc::clone(&scope.engine.runtime))
        .with_analyzer_rules(skep_plan::analyzer_rules())
        .with_optimizer_rules(skep_plan::optimizer_rules())
        .with_physical_optimizer_rules(rules)
        .build()
}

fn reads_a_table(plan: &LogicalPlan) -> Result<bool> {
    Ok(plan.exists(|node| Ok(hive_scan(node).is_some()))?)
}
