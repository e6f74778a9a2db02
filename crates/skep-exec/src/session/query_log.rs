//! The query log: a line of JSON for each statement that has ended.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, ready};
use std::time::{Instant, SystemTime};

use chrono::{DateTime, SecondsFormat, Utc};
use futures::{StreamExt, stream};
use serde::Serialize;

use crate::rows::Batches;
use crate::{Error, Monitor, Notice, Pending, Result, Rows, secrets};

/// A file that gets a line of JSON for each statement. Any number of sessions and processes may share one.
///
/// Each statement opens it anew, so it can be rotated by renaming it. A statement that cannot open it does not run.
#[derive(Debug, Clone)]
pub struct QueryLog(PathBuf);

impl QueryLog {
    /// The log in this file. If that is missing it is created, for its owner alone to read.
    pub fn open(file: impl AsRef<Path>) -> Result<Self> {
        let log = Self(std::path::absolute(file).map_err(Error::io("find the query log"))?);
        log.file().map_err(Error::io(format!("open the query log {}", log.0.display())))?;
        Ok(log)
    }

    fn file(&self) -> io::Result<File> {
        OpenOptions::new().append(true).create(true).mode(0o600).open(&self.0)
    }

    /// Starts the line of a statement, in which none of the `confidential` values may show.
    pub(crate) fn begin(
        &self,
        author: Author<'_>,
        statement: &Pending,
        confidential: Vec<String>,
        monitor: Monitor,
    ) -> Result<Entry> {
        let found = secrets::find(&statement.text, &confidential);
        let line = Line {
            start: DateTime::<Utc>::from(SystemTime::now()).to_rfc3339_opts(SecondsFormat::Millis, true),
            user: author.user.into(),
            client: author.client.map(String::from),
            process: std::process::id(),
            script: statement.file.as_ref().map(|file| file.display().to_string()),
            line: statement.start.line,
            database: author.database.into(),
            statement: secrets::mask(&statement.text, &found).into_owned(),
            ..Line::default()
        };
        let confidential = [secrets::values(&statement.text, &found), confidential].concat();
        let file = self.file().map_err(Error::io("open the query log"))?;
        let draft = Draft { file, line, started: Instant::now(), ended_streams: 0, confidential, monitor };
        Ok(Entry(Arc::new(Mutex::new(draft))))
    }
}

/// Who runs a statement, and where.
pub(crate) struct Author<'a> {
    pub(crate) user: &'a str,
    pub(crate) client: Option<&'a str>,
    pub(crate) database: &'a str,
}

#[derive(Default, Serialize)]
struct Line {
    start: String,
    user: String,
    client: Option<String>,
    process: u32,
    script: Option<String>,
    line: usize,
    database: String,
    statement: String,
    outcome: Outcome,
    error: Option<String>,
    milliseconds: f64,
    rows: usize,
    rows_written: u64,
    bytes_read: u64,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Succeeded,
    Failed,
    Refused,
    #[default]
    Cancelled,
}

/// The line of a running statement. It is written when the last clone is dropped, however the statement ends.
#[derive(Clone)]
pub(crate) struct Entry(Arc<Mutex<Draft>>);

impl Entry {
    /// Passes on what a statement gave, and ends when its rows do.
    pub(crate) fn follow(self, outcome: Result<Rows>) -> Result<Rows> {
        let rows = outcome.inspect_err(|error| self.fail(error))?;
        if rows.is_ready() {
            self.draft().line.outcome = Outcome::Succeeded;
        }
        Ok(if rows.columns().is_empty() { rows } else { rows.map_batches(|batches| self.watch(batches, 1)) })
    }

    /// Passes on one of so many streams of the statement's rows. It has succeeded once they have all ended.
    pub(crate) fn watch(self, mut batches: Batches, streams: usize) -> Batches {
        let mut open = Some(self);
        let watched = stream::poll_fn(move |task| {
            let next = ready!(batches.poll_next_unpin(task));
            match (&next, &open) {
                (Some(Ok(batch)), Some(entry)) => entry.draft().line.rows += batch.num_rows(),
                (Some(Err(error)), Some(entry)) => entry.fail(error),
                (None, Some(entry)) => entry.end_stream(streams),
                (_, None) => {}
            }
            open.take_if(|_| !matches!(next, Some(Ok(_))));
            Poll::Ready(next)
        });
        watched.boxed()
    }

    fn end_stream(&self, streams: usize) {
        let mut draft = self.draft();
        draft.ended_streams += 1;
        if draft.ended_streams == streams {
            draft.line.outcome = Outcome::Succeeded;
        }
    }

    pub(crate) fn fail(&self, error: &Error) {
        let Draft { line, confidential, .. } = &mut *self.draft();
        let message = error.kind().to_string();
        line.error = Some(secrets::mask(&message, &secrets::find(&message, confidential)).into_owned());
        line.outcome = if error.is_refusal() { Outcome::Refused } else { Outcome::Failed };
    }

    fn draft(&self) -> MutexGuard<'_, Draft> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Draft {
    file: File,
    line: Line,
    started: Instant,
    ended_streams: usize,
    confidential: Vec<String>,
    monitor: Monitor,
}

impl Draft {
    fn write(&mut self) -> io::Result<()> {
        let mut text = serde_json::to_vec(&self.line)?;
        text.push(b'\n');
        // Appending is atomic on a local disk. The lock is for NFS, and for taking back a line that a full disk cut.
        let end = self.file.lock().and_then(|()| self.file.metadata()).map(|file| file.len());
        let written = self.file.write_all(&text);
        if let (Err(_), Ok(end)) = (&written, end) {
            self.file.set_len(end).ok();
        }
        // A program that another thread is starting holds a copy of the file, so closing it may not unlock it.
        self.file.unlock().ok();
        written
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.line.outcome = Outcome::Failed;
        }
        let progress = self.monitor.progress();
        (self.line.rows_written, self.line.bytes_read) = (progress.rows_written, progress.bytes_read);
        self.line.milliseconds = self.started.elapsed().as_micros() as f64 / 1000.0;
        if let Err(error) = self.write() {
            self.monitor.notify([Notice::Skipped(format!("the statement is missing from the query log: {error}"))]);
        }
    }
}
