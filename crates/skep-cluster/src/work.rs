//! How an executor runs one of Ballista's tasks.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use datafusion::arrow::array::RecordBatch;
use datafusion::common::{exec_err, internal_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricBuilder, MetricsSet};
use datafusion::physical_plan::replace_children_if_necessary;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::SessionConfig;
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, Stream, StreamExt, TryFutureExt, TryStreamExt, future, stream};
use skep::Engine;
use skep::cluster::{Inlet, Task};
use tokio_util::sync::CancellationToken;

use crate::error::TaskFailure;
use crate::stage::{Plan, StageExec};

pub(crate) type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// What all tasks of an executor share.
#[derive(Clone)]
pub(crate) struct Workshop {
    pub(crate) engine: Arc<Engine>,
    /// As `HOST:PORT`.
    pub(crate) name: String,
    pub(crate) log: Log,
    /// Cancels them all.
    pub(crate) closing: CancellationToken,
}

impl ExecutionEngine for Workshop {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage_id: usize,
        task_id: usize,
        outputs: Vec<usize>,
        writer: Plan,
        directory: &str,
        config: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        let Some(stage) = writer.children().first().and_then(|child| child.downcast_ref::<StageExec>()) else {
            return internal_err!("the job is not one of Skep's");
        };
        let partitions = stage.partitions()?;
        let title = format!("job {job}, stage {stage_id}, partitions {partitions:?}");
        let (shop, cancelled) = (self.clone(), self.closing.child_token());
        let work = Arc::new(Work {
            shop,
            partitions,
            cancelled,
            task: OnceLock::new(),
            lost: Arc::default(),
            metrics: Default::default(),
        });
        let running: Plan = Arc::new(stage.doing(Arc::clone(&work))?);
        let writer = replace_children_if_necessary(writer, vec![running])?;
        let stock = DefaultExecutionEngine::new();
        let stock = stock.create_query_stage_exec(job, stage_id, task_id, outputs, writer, directory, config)?;
        Ok(Arc::new(Watched { stock, work, title }))
    }
}

type Starting = Shared<BoxFuture<'static, Result<Arc<Task>, String>>>;

/// The state of one task.
pub(crate) struct Work {
    shop: Workshop,
    partitions: Vec<usize>,
    cancelled: CancellationToken,
    task: OnceLock<Starting>,
    /// Why an input could not be read. Our operators may wrap such an error beyond recognition.
    lost: Arc<OnceLock<String>>,
    pub(crate) metrics: ExecutionPlanMetricsSet,
}

impl Work {
    /// The rows of the partition at this position among the task's.
    pub(crate) fn rows(
        self: &Arc<Self>,
        stage: &StageExec,
        position: usize,
        context: Arc<TaskContext>,
    ) -> Result<impl Stream<Item = Result<RecordBatch>> + use<>> {
        let Some(&partition) = self.partitions.get(position) else {
            return internal_err!("a task has no such partition");
        };
        let starting = self.task.get_or_init(|| self.start(stage, &context)).clone();
        let (counting, failing, cancelled) = (Arc::clone(self), Arc::clone(self), self.cancelled.clone());
        let rows = starting.map_ok(move |task| {
            let rows = Arc::clone(&task).rows(partition).map_err(|error| error.to_string());
            rows.chain(
                stream::once(async move { counting.count(&task, position) }).filter_map(|()| future::ready(None)),
            )
        });
        let rows = rows.try_flatten_stream().map_err(move |message| failing.failure(message));
        // A stream that is cut short must not look complete.
        let ending = stream::once(async move { cancelled.is_cancelled().then(|| exec_err!("the task was cancelled")) });
        Ok(rows.take_until(self.cancelled.clone().cancelled_owned()).chain(ending.filter_map(future::ready)))
    }

    fn start(&self, stage: &StageExec, context: &Arc<TaskContext>) -> Starting {
        let inlets =
            stage.readers().zip(&stage.aligned).map(|(reader, is_aligned)| self.inlet(reader, *is_aligned, context));
        let (engine, order, position) = (Arc::clone(&self.shop.engine), stage.order.clone(), stage.position);
        let (partitions, inlets) = (self.partitions.clone(), inlets.collect());
        let start = async move { Task::start(engine, &order, position, &partitions, inlets).await };
        start.map_err(|error| error.to_string()).boxed().shared()
    }

    /// The reader of an aligned input has only the task's partitions.
    fn inlet(&self, reader: Plan, is_aligned: bool, context: &Arc<TaskContext>) -> Inlet {
        let (own, context, lost) = (self.partitions.clone(), Arc::clone(context), Arc::clone(&self.lost));
        Arc::new(move |partition| {
            let position = if is_aligned { own.iter().position(|own| *own == partition) } else { Some(partition) };
            let Some(position) = position else { return internal_err!("a task read a partition of another") };
            let lost = Arc::clone(&lost);
            let rows = reader.execute(position, Arc::clone(&context))?.inspect_err(move |error| {
                if !matches!(error.find_root(), DataFusionError::ResourcesExhausted(_)) {
                    lost.get_or_init(|| crate::error::root(error));
                }
            });
            Ok(Box::pin(RecordBatchStreamAdapter::new(reader.schema(), rows)))
        })
    }

    /// The scheduler keeps the metrics of a partition's last successful try.
    fn count(&self, task: &Task, position: usize) {
        for (name, count) in task.take_counts() {
            MetricBuilder::new(&self.metrics).counter(name, position).add(count as usize);
        }
    }

    fn failure(&self, message: String) -> DataFusionError {
        let of_query = || TaskFailure::Query { executor: self.shop.name.clone(), message };
        self.lost.get().cloned().map_or_else(of_query, TaskFailure::Lost).into()
    }
}

/// Ballista's way to run a task, which does not itself stop the operators of one that is cancelled.
struct Watched {
    stock: Arc<dyn QueryStageExecutor>,
    work: Arc<Work>,
    title: String,
}

#[async_trait]
impl QueryStageExecutor for Watched {
    async fn execute_query_stage(
        &self,
        task_id: usize,
        context: Arc<TaskContext>,
    ) -> Result<Vec<ShuffleWritePartition>> {
        if is_rerun(&context) {
            return Err(TaskFailure::Lost("a stage that had ended would have to run again".into()).into());
        }
        let (start, mut ending) = (Instant::now(), Ending { task: self, outcome: "cancelled".into() });
        (self.work.shop.log)(&format!("{}: started", self.title));
        let outcome = self.stock.execute_query_stage(task_id, context).await;
        let word = if outcome.is_ok() { "done" } else { "failed" };
        ending.outcome = format!("{word} after {:.3} s", start.elapsed().as_secs_f64());
        outcome
    }

    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        self.stock.collect_plan_metrics()
    }
}

/// Stops what is left of a task, however that ends.
struct Ending<'a> {
    task: &'a Watched,
    outcome: String,
}

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        let Watched { work, title, .. } = self.task;
        work.cancelled.cancel();
        (work.shop.log)(&format!("{title}: {}", self.outcome));
    }
}

/// Whether Ballista is making up for lost rows, of which some readers may have had another version.
///
/// It tells so only in the task's name, `TID job/stage.attempt/task.attempt`.
fn is_rerun(context: &TaskContext) -> bool {
    context.task_id().is_none_or(|name| !name.rsplit('/').nth(1).is_some_and(|stage| stage.ends_with(".0")))
}

impl fmt::Display for Watched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)
    }
}

impl fmt::Debug for Watched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
