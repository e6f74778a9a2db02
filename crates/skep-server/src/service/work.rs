//! The task that runs one operation.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::stream::BoxStream;
use futures::{FutureExt, TryStreamExt};
use skep::arrow::array::RecordBatch;
use skep::{Rows, Session};
use tokio::sync::mpsc;

use super::cursor::{Batches, Cursor};
use super::listing::Listing;
use super::operation::Operation;
use super::refusal::{Answer, Refusal};
use super::registry::SharedSession;
use super::shape::Shape;
use crate::protocol::FETCH_ROWS;

/// A query counts as running until it has a first fetch's rows, or this many bytes of them.
const FIRST_BYTES: usize = 8 << 20;
/// How many batches the work may be ahead of the client after that.
const BATCHES_AHEAD: usize = 2;

pub(super) enum Job {
    Statement { hql: String, overlay: Vec<(String, String)> },
    Listing(Listing, skep_thrift::Struct),
}

impl Job {
    /// Its `TOperationType`.
    pub(super) fn kind(&self) -> i32 {
        match self {
            Self::Statement { .. } => 0,
            Self::Listing(listing, _) => listing.kind,
        }
    }
}

/// Does the job until it ends, is told to stop, or has worked for `time_limit`.
pub(super) async fn run(job: Job, session: SharedSession, operation: Arc<Operation>, time_limit: Option<Duration>) {
    let (sender, rest) = mpsc::channel(BATCHES_AHEAD);
    let mut work = Work { operation: &operation, time_limit, spent: Duration::ZERO };
    let done = AssertUnwindSafe(work.run(job, session, &sender, rest)).catch_unwind().await;
    if let Err(refusal) = done.unwrap_or_else(|_| Err(Refusal::panic())) {
        operation.set_outcome(Err(refusal));
    }
    // A fetch that finds the channel closed looks at the outcome, so this comes second.
    drop(sender);
    operation.set_at_rest();
}

struct Work<'a> {
    operation: &'a Operation,
    time_limit: Option<Duration>,
    spent: Duration,
}

impl Work<'_> {
    async fn run(
        &mut self,
        job: Job,
        session: SharedSession,
        sender: &mpsc::Sender<Option<RecordBatch>>,
        rest: Batches,
    ) -> Answer<()> {
        let mut session = self.unless_stopped(session.lock_owned()).await?;
        let rows = match job {
            Job::Statement { hql, overlay } => self.execute(&mut session, &hql, &overlay).await?,
            Job::Listing(listing, request) => {
                let (shape, batch) = listing.list(&session, &request)?;
                self.operation.set_shape(shape);
                self.operation.set_outcome(Ok(Cursor::new(vec![batch], None)));
                return Ok(());
            }
        };
        drop(session);
        let has_rows = !rows.columns().is_empty();
        self.operation.set_shape(Shape::of(&rows));
        let mut batches = rows.into_carriers();
        let (first, is_whole) = match has_rows {
            true => self.first_batches(&mut batches).await?,
            // It has taken effect, so it is too late to stop.
            false => ((&mut batches).try_collect().await?, true),
        };
        if is_whole {
            drop(batches);
            self.operation.log_notices();
            self.operation.set_outcome(Ok(Cursor::new(first, None)));
            return Ok(());
        }
        self.operation.set_outcome(Ok(Cursor::new(first, Some(rest))));
        while let Some(batch) = self.unless_stopped(batches.try_next()).await?? {
            self.send(sender, Some(batch)).await?;
        }
        drop(batches);
        self.operation.log_notices();
        self.send(sender, None).await
    }

    async fn execute(&mut self, session: &mut Session, hql: &str, overlay: &[(String, String)]) -> Answer<Rows> {
        // As in Hive. Text that a program pasted into its statement then cannot add a second one.
        if hql.contains(';') && skep::hql::script::split(hql).len() > 1 {
            return Err(Refusal::new("42000", "Error while compiling statement: FAILED: a call takes one statement"));
        }
        self.operation.watch(session.renew_monitor());
        let warehouse = session.warehouse().clone();
        let commits = warehouse.commits();
        let mut running = pin!(session.execute_with(hql, overlay));
        let rows = match self.unless_stopped(&mut running).await {
            Err(_) if warehouse.commits() > commits => {
                self.operation.log("NOTICE: the statement had taken effect before it could be stopped".into());
                running.await
            }
            ended => ended?,
        };
        rows.map_err(|error| Refusal::of_statement(&error, hql))
    }

    /// Also tells whether they are all.
    async fn first_batches(
        &mut self,
        batches: &mut BoxStream<'static, skep::Result<RecordBatch>>,
    ) -> Answer<(Vec<RecordBatch>, bool)> {
        let (mut first, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows <= FETCH_ROWS && bytes < FIRST_BYTES {
            let Some(batch) = self.unless_stopped(batches.try_next()).await?? else { return Ok((first, true)) };
            (rows, bytes) = (rows + batch.num_rows(), bytes + batch.get_array_memory_size());
            first.push(batch);
        }
        Ok((first, false))
    }

    /// Waiting for the client does not count against the time limit.
    async fn send(&self, sender: &mpsc::Sender<Option<RecordBatch>>, batch: Option<RecordBatch>) -> Answer<()> {
        tokio::select! {
            Ok(()) = sender.send(batch) => Ok(()),
            () = self.operation.told_to_stop() => Err(Refusal::cancelled()),
        }
    }

    async fn unless_stopped<T>(&mut self, step: impl Future<Output = T>) -> Answer<T> {
        let (started, limit) = (Instant::now(), self.time_limit.unwrap_or(Duration::MAX));
        let timed_out = || Err(Refusal::timed_out(limit.as_secs_f64()));
        let Some(left) = limit.checked_sub(self.spent) else { return timed_out() };
        let ended = tokio::select! {
            biased;
            () = self.operation.told_to_stop() => Err(Refusal::cancelled()),
            () = tokio::time::sleep(left), if self.time_limit.is_some() => timed_out(),
            done = step => Ok(done),
        };
        self.spent += started.elapsed();
        ended
    }
}
