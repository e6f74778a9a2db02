//! A statement or a listing that a client has asked for: its state, its log and its rows.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use skep::Monitor;
use skep::formats::value::Zone;
use skep::types::HiveType;
use skep_thrift::{Strings, Struct};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::cursor::Cursor;
use super::refusal::{Answer, Refusal};
use super::shape::Shape;
use crate::protocol::state;
use crate::{RowSet, locked};

/// How long a question about a running statement waits for its end. A driver cancels on the same connection, between
/// two such questions.
const LONG_POLL: Duration = Duration::from_millis(500);

pub(super) struct Operation {
    started: i64,
    state: watch::Sender<State>,
    stop: CancellationToken,
    monitor: OnceLock<Monitor>,
    log: Mutex<Log>,
    is_collected: AtomicBool,
    is_fetching: AtomicBool,
}

#[derive(Default)]
struct Log {
    lines: Vec<String>,
    /// How many of them the client has.
    read: usize,
    /// How many seconds the operation had run at the last line on its progress.
    told: i64,
}

#[derive(Default)]
struct State {
    shape: Option<Arc<Shape>>,
    /// As in Hive, a query is finished when its rows can be fetched. It can still fail while they are.
    outcome: Option<Answer<Arc<tokio::sync::Mutex<Cursor>>>>,
    completed: i64,
    is_at_rest: bool,
}

/// The side of the task that does the work.
impl Operation {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            started: milliseconds(),
            state: watch::Sender::default(),
            stop: CancellationToken::new(),
            monitor: OnceLock::new(),
            log: Mutex::default(),
            is_collected: AtomicBool::new(false),
            is_fetching: AtomicBool::new(false),
        })
    }

    pub(super) async fn told_to_stop(&self) {
        self.stop.cancelled().await;
    }

    pub(super) fn watch(&self, monitor: Monitor) {
        self.monitor.get_or_init(|| monitor);
    }

    pub(super) fn set_shape(&self, shape: Shape) {
        self.state.send_modify(|state| state.shape = Some(Arc::new(shape)));
    }

    pub(super) fn set_outcome(&self, outcome: Answer<Cursor>) {
        let outcome = Some(outcome.map(|cursor| Arc::new(cursor.into())));
        self.state.send_modify(|state| (state.outcome, state.completed) = (outcome, milliseconds()));
    }

    /// Says that none of its work is left running.
    pub(super) fn set_at_rest(&self) {
        self.state.send_modify(|state| state.is_at_rest = true);
    }

    pub(super) fn log(&self, line: String) {
        locked(&self.log).lines.push(line);
    }

    pub(super) fn log_notices(&self) {
        for notice in self.monitor.get().map(Monitor::take_notices).unwrap_or_default() {
            self.log(format!("NOTICE: {notice}"));
        }
    }
}

/// The side of the client.
impl Operation {
    pub(super) fn stop(&self) {
        self.stop.cancel();
    }

    pub(super) async fn at_rest(&self) {
        self.wait_for(|state| state.is_at_rest).await;
    }

    /// Whether it computes something that the client may be waiting for.
    pub(super) fn is_working(&self) -> bool {
        self.state.borrow().outcome.is_none() || self.is_fetching.load(Relaxed)
    }

    /// Whether the client has learnt how it ended, and has all its rows.
    pub(super) fn is_collected(&self) -> bool {
        self.is_collected.load(Relaxed)
    }

    /// Until a statement has been parsed, it may have rows.
    pub(super) fn has_rows(&self) -> bool {
        match &self.state.borrow().shape {
            Some(shape) => !shape.types.is_empty(),
            None => self.monitor.get().is_none_or(|monitor| monitor.progress().rows_changed.is_none()),
        }
    }

    /// Waits for the outcome. The client is about to get it.
    pub(super) async fn outcome(&self) -> Answer<Arc<tokio::sync::Mutex<Cursor>>> {
        self.wait_for(|state| state.outcome.is_some()).await;
        let outcome = self.state.borrow().outcome.clone().unwrap_or_else(|| Err(Refusal::cancelled()));
        self.is_collected.fetch_or(outcome.is_err() || !self.has_rows(), Relaxed);
        outcome
    }

    pub(super) async fn shape(&self) -> Answer<Arc<Shape>> {
        self.wait_for(|state| state.shape.is_some() || state.outcome.is_some()).await;
        let shape = self.state.borrow().shape.clone();
        match shape {
            Some(shape) => Ok(shape),
            None => self.outcome().await.and(Err(Refusal::cancelled())),
        }
    }

    /// A `TGetOperationStatusResp`.
    pub(super) async fn status(&self) -> Struct {
        let outcome = timeout(LONG_POLL, self.outcome()).await;
        let response = Struct::new().with(7, self.started).with(9, self.has_rows());
        let Ok(outcome) = outcome else { return response.with(2, state::RUNNING) };
        let response = response.with(8, self.state.borrow().completed);
        match outcome {
            Ok(_) => {
                let changed = self.monitor.get().and_then(|monitor| monitor.progress().rows_changed);
                let changed = changed.map_or(if self.has_rows() { -1 } else { 0 }, u64::cast_signed);
                response.with(2, state::FINISHED).with(11, changed)
            }
            Err(refusal) => refusal.fill(response.with(2, refusal.state)),
        }
    }

    /// A `TFetchResultsResp` with the next rows.
    pub(super) async fn fetch(&self, most_rows: usize, from_start: bool) -> Answer<Struct> {
        let (cursor, shape) = (self.outcome().await?, self.shape().await?);
        let mut cursor = cursor.lock().await;
        let mut set = RowSet::new(&shape.types, shape.zone, most_rows);
        let filled = {
            let _fetching = Raised::new(&self.is_fetching);
            cursor.fill(&mut set, from_start).await
        };
        let Some(offset) = filled? else { return self.outcome().await.and(Err(Refusal::cancelled())) };
        // Most clients take only an empty set for the end.
        self.is_collected.store(set.rows() == 0, Relaxed);
        Ok(Struct::new().with(2, !cursor.is_at_end()).with(3, set.finish(offset)))
    }

    /// A `TFetchResultsResp` with the next lines of the log.
    pub(super) fn fetch_log(&self, most_rows: usize, from_start: bool) -> Struct {
        self.log_progress();
        let Log { lines, read, .. } = &mut *locked(&self.log);
        let offset = if from_start { 0 } else { *read };
        let next: Strings = lines[offset..].iter().take(most_rows).collect();
        *read = offset + next.len();
        let column = Struct::new().with(2, vec![0_u8; next.len().div_ceil(8)]).with(1, next);
        let set =
            RowSet::new(&[HiveType::String], Zone::UTC, 0).finish(offset).with(3, vec![Struct::new().with(7, column)]);
        Struct::new().with(2, *read < lines.len()).with(3, set)
    }

    /// The lines come at doubling times, so that even a statement that runs for days has few.
    fn log_progress(&self) {
        let (seconds, mut log) = ((milliseconds() - self.started) / 1000, locked(&self.log));
        if self.state.borrow().outcome.is_none() && seconds >= 2 * log.told.max(1) {
            let progress = self.monitor.get().map(Monitor::progress).unwrap_or_default();
            let (read, total) = (progress.bytes_read, progress.bytes_total);
            log.lines.push(format!("Still running after {seconds} seconds, with {read} of {total} bytes read"));
            log.told = seconds;
        }
    }

    async fn wait_for(&self, is_met: impl FnMut(&State) -> bool) {
        // The sender is a part of `self`, so the channel stays open.
        self.state.subscribe().wait_for(is_met).await.ok();
    }
}

/// A flag that is true while this lives.
struct Raised<'a>(&'a AtomicBool);

impl<'a> Raised<'a> {
    fn new(flag: &'a AtomicBool) -> Self {
        flag.store(true, Relaxed);
        Self(flag)
    }
}

impl Drop for Raised<'_> {
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
    }
}

fn milliseconds() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}
