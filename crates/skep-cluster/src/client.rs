//! Submitting a job, waiting for it, and fetching its rows.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use ballista_core::client::BallistaClient;
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::serde::protobuf::execute_query_params::Query;
use ballista_core::serde::protobuf::{
    CancelJobParams, ExecuteQueryParams, GetJobMetricsParams, PartitionLocation, execute_query_result, job_status,
    operator_metric,
};
use ballista_core::version::insert_version_header;
use datafusion::arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use skep::cluster::{Cluster, Job, Outcome};
use skep::storage::background;

use crate::codec::encode_job;
use crate::error::{Cause, root};
use crate::link::{Address, Link, MOST_MESSAGE_BYTES, PATIENCE, watchful};
use crate::{Error, Result};

/// How often a job is started if executors are lost with its rows.
const MOST_STARTS: usize = 4;
/// A statement waits this long for the first executor, in case the cluster is just starting.
const FIRST_EXECUTOR_WAIT: Duration = Duration::from_secs(3);
/// A client asks after a job again when a tenth of its age has passed, within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// How long the scheduler gets to take a cancel.
const CANCEL_WAIT: Duration = Duration::from_secs(3);

/// The way to a [`Scheduler`](crate::Scheduler), for [`Builder::cluster`](skep::Builder::cluster).
///
/// It connects when a query needs it, so statements that read no table work without the cluster.
#[derive(Debug, Clone)]
pub struct Client(Address);

impl Client {
    /// For the scheduler at `HOST` or `HOST:PORT`.
    pub fn new(scheduler: &str) -> Result<Self> {
        Address::parse(scheduler).map(Self)
    }

    async fn run_once(&self, plan: Vec<u8>, is_read_whole: bool) -> Result<Outcome> {
        let mut job = Submitted::new(self.0.connect().await?, plan).await?;
        // The scheduler must hear from the client even while nobody polls this future.
        let waiting = SpawnedTask::spawn(wait(job.link.clone(), job.id.clone()));
        let mut places = waiting.join_unwind().await.map_err(Error::ballista)??;
        places.sort_by_key(|place| place.partition_id.as_ref().map(|id| id.partition_id));
        let counts = job.counts().await?;
        let fetch_while_kept = move |place| {
            let _kept = &job;
            fetch(place)
        };
        let mut rows = stream::iter(places).then(fetch_while_kept).try_flatten().boxed();
        // Until a row has been handed over, the job can start again.
        let first: Vec<_> = rows.by_ref().take(if is_read_whole { usize::MAX } else { 1 }).try_collect().await?;
        let rest = (!is_read_whole && !first.is_empty()).then_some(rows);
        let rows = stream::iter(first).map(Ok).chain(stream::iter(rest).flatten());
        Ok(Outcome { rows: rows.map_err(Cause::from).boxed(), counts })
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.name)
    }
}

#[async_trait]
impl Cluster for Client {
    async fn slots(&self) -> Result<NonZeroUsize, Cause> {
        let (mut link, start) = (self.0.connect().await?, Instant::now());
        loop {
            match NonZeroUsize::new(link.slots().await?) {
                Some(slots) => return Ok(slots),
                None if start.elapsed() > FIRST_EXECUTOR_WAIT => {
                    return Err(Error::NoExecutors(self.to_string()).into());
                }
                None => tokio::time::sleep(LONGEST_PAUSE).await,
            }
        }
    }

    async fn run(&self, job: &Job) -> Result<Outcome, Cause> {
        let (plan, mut starts) = (encode_job(job)?, 1);
        loop {
            match self.run_once(plan.clone(), job.is_read_whole).await {
                Err(Error::Lost(_)) if starts < MOST_STARTS => starts += 1,
                outcome => return Ok(outcome?),
            }
        }
    }
}

/// Dropping it cancels the job, and has the executors delete its rows.
struct Submitted {
    link: Link,
    id: String,
    _clean_up: background::Pending,
}

impl Submitted {
    async fn new(mut link: Link, plan: Vec<u8>) -> Result<Self> {
        let query = Some(Query::PhysicalPlan(plan));
        let mut request =
            tonic::Request::new(ExecuteQueryParams { query, session_id: "skep".into(), ..Default::default() });
        insert_version_header(request.metadata_mut());
        let answer = link.calls.execute_query(request).await.map_err(|status| link.address.failure(status))?;
        match answer.into_inner().result {
            Some(execute_query_result::Result::Success(job)) => {
                Ok(Self { link, id: job.job_id, _clean_up: Default::default() })
            }
            other => Err(link.address.refused(format!("{other:?}"))),
        }
    }

    async fn counts(&mut self) -> Result<Vec<(String, u64)>> {
        let answer = self.link.calls.get_job_metrics(GetJobMetricsParams { job_id: self.id.clone() }).await;
        let stages = answer.map_err(|status| self.link.address.failure(status))?.into_inner().stages;
        let metrics = stages.into_iter().flat_map(|stage| stage.operators).flat_map(|operator| operator.metrics);
        Ok(Vec::from_iter(metrics.filter_map(|metric| match metric.metric? {
            operator_metric::Metric::Count(count) => Some((count.name, count.value)),
            _ => None,
        })))
    }
}

impl Drop for Submitted {
    fn drop(&mut self) {
        let (mut calls, job_id) = (self.link.calls.clone(), std::mem::take(&mut self.id));
        // If this does not get through, the scheduler notices that the client is silent.
        background::spawn(async move {
            drop(tokio::time::timeout(CANCEL_WAIT, calls.cancel_job(CancelJobParams { job_id })).await)
        });
    }
}

/// Where the rows of a job are once it has ended.
async fn wait(mut link: Link, job: String) -> Result<Vec<PartitionLocation>> {
    let start = Instant::now();
    let (mut last_known, mut last_staffed) = (start, start);
    loop {
        tokio::time::sleep((start.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        let (status, slots) = link.status(&job).await?;
        match status.and_then(|status| status.status) {
            Some(job_status::Status::Successful(ended)) => return Ok(ended.partition_location),
            Some(job_status::Status::Failed(failed)) => return Err(Error::of_job(&failed.error)),
            Some(_) => last_known = Instant::now(),
            None if last_known.elapsed() > PATIENCE => return Err(link.address.refused("it has forgotten the job")),
            None => {}
        }
        if slots > 0 {
            last_staffed = Instant::now();
        } else if last_staffed.elapsed() > PATIENCE {
            return Err(Error::NoExecutors(link.address.name));
        }
    }
}

/// The rows of one partition, from the executor that made them.
async fn fetch(place: PartitionLocation) -> Result<impl Stream<Item = Result<RecordBatch>>> {
    let layout = place.layout();
    let (executor, partition) =
        place.executor_meta.zip(place.partition_id).ok_or_else(|| Error::ballista("rows have no place"))?;
    let name = format!("{}:{}", executor.host, executor.port);
    let lost = move |error: &(dyn std::error::Error + 'static)| Error::Lost(format!("{name}: {}", root(error)));
    let endpoint = Some(Arc::new(BallistaConfigGrpcEndpoint::new(Arc::new(|endpoint| Ok(watchful(endpoint))))));
    let connecting =
        BallistaClient::try_new(&executor.host, executor.port as u16, MOST_MESSAGE_BYTES, false, endpoint, 1, 0, 0, 0);
    let mut client = connecting.await.map_err(|error| lost(&error))?;
    let rows = client.fetch_partition(&executor.id, &partition.into(), place.file_id, layout, false).await;
    Ok(rows.map_err(|error| lost(&error))?.map_err(move |error| lost(&error)))
}
