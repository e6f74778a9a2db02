//! The operator that stands for a query of ours in DataFusion's plan. It has no children, so no rule of theirs sees
//! ours.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Statistics, exec_err};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricBuilder, MetricsSet};
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::OnceCell;

use super::log::ScanLog;
use super::snapshot::Snapshot;
use crate::Error;
use crate::query::PlannedQuery;
use crate::rows::Exporter;
use crate::session::Entry;
use crate::stack::roomy;

pub(super) struct HiveScanExec {
    scan: Arc<Scan>,
    run: Mutex<Run>,
    metrics: ExecutionPlanMetricsSet,
}

struct Scan {
    snapshot: Arc<Snapshot>,
    position: usize,
    exporter: Exporter,
    properties: Arc<PlanProperties>,
    estimate: Arc<Statistics>,
    /// The partitions, files, columns and filters of each table that it reads.
    reads: Vec<String>,
    bytes: u64,
    log: Arc<ScanLog>,
}

/// Our operators run once, and a recursive query runs its scans many times. So each run plans its own.
#[derive(Clone, Default)]
struct Run {
    planned: Arc<OnceCell<PlannedQuery>>,
    started: Vec<usize>,
    entry: Option<Entry>,
}

impl HiveScanExec {
    pub(super) async fn new(
        snapshot: Arc<Snapshot>,
        position: usize,
        exporter: Exporter,
        log: Arc<ScanLog>,
    ) -> crate::Result<Self> {
        let (plan, bytes) = (snapshot.plan(position).await?.plan, snapshot.bytes(position).await);
        let (mut reads, mut estimate) = (Vec::new(), Statistics::new_unknown(&exporter.schema()));
        if !snapshot.hides_files() {
            plan.apply(|node| {
                reads.extend(node.downcast_ref::<DataSourceExec>().map(|scan| format!("{:?}", scan.data_source())));
                Ok(TreeNodeRecursion::Continue)
            })?;
            let inner = StatisticsContext::new().compute(plan.as_ref(), &StatisticsArgs::new())?;
            (estimate.num_rows, estimate.total_byte_size) =
                (inner.num_rows.to_inexact(), inner.total_byte_size.to_inexact());
        }
        let properties = PlanProperties::new(
            EquivalenceProperties::new(exporter.schema()),
            Partitioning::UnknownPartitioning(plan.properties().partitioning.partition_count()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let (properties, estimate) = (properties.into(), estimate.into());
        Ok(Self::of(Arc::new(Scan { snapshot, position, exporter, properties, estimate, reads, bytes, log })))
    }

    fn of(scan: Arc<Scan>) -> Self {
        Self { scan, run: Mutex::default(), metrics: ExecutionPlanMetricsSet::new() }
    }

    /// The run that this partition belongs to. The partitions of a run share out its files, so two runs must not mix.
    fn join_run(&self, partition: usize) -> Result<Run> {
        let mut run = self.run.lock().unwrap_or_else(PoisonError::into_inner);
        if run.started.contains(&partition) {
            return exec_err!("a scan of a Hive table was started again before all its partitions had started");
        }
        if run.started.is_empty() {
            run.entry = self.scan.log.begin(self.scan.bytes)?;
        }
        let joined = run.clone();
        run.started.push(partition);
        if run.started.len() == self.scan.partitions() {
            *run = Run::default();
        }
        Ok(joined)
    }
}

impl Scan {
    fn partitions(&self) -> usize {
        self.properties.partitioning.partition_count()
    }
}

impl ExecutionPlan for HiveScanExec {
    fn name(&self) -> &str {
        "HiveScanExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.scan.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn reset_state(self: Arc<Self>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::of(Arc::clone(&self.scan))))
    }

    fn execute(&self, partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.scan.snapshot.begin_reading();
        let (scan, Run { planned, entry, .. }) = (Arc::clone(&self.scan), self.join_run(partition)?);
        let rows = MetricBuilder::new(&self.metrics).output_rows(partition);
        let opened = async move {
            let PlannedQuery { plan, task, .. } =
                planned.get_or_try_init(|| roomy(scan.snapshot.plan(scan.position))).await?;
            // Files that were listed again can make more or fewer partitions than DataFusion was told of.
            let own = (partition..plan.properties().partitioning.partition_count()).step_by(scan.partitions());
            let streams = own.map(|inner| plan.execute(inner, Arc::clone(task))).collect::<Result<Vec<_>>>()?;
            Ok::<_, Error>(stream::select_all(streams).map(move |batch| scan.exporter.export(&batch?)))
        };
        let snapshot = Arc::clone(&self.scan.snapshot);
        let mut batches = stream::once(opened).try_flatten().boxed();
        if let Some(entry) = entry {
            batches = entry.watch(batches, self.scan.partitions());
        }
        let batches = batches.map_err(move |error| snapshot.discreet(error));
        let batches = batches.inspect_ok(move |batch| rows.add(batch.num_rows()));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], args: &StatisticsArgs) -> Result<Arc<Statistics>> {
        Ok(match args.partition() {
            None => Arc::clone(&self.scan.estimate),
            Some(_) => Arc::new(Statistics::new_unknown(&self.schema())),
        })
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}

impl DisplayAs for HiveScanExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl fmt::Debug for HiveScanExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name(), self.scan.reads.join("; "))
    }
}
