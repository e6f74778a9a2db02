//! What a running statement tells its session's user: progress and notices.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use skep_formats::Hint;
use skep_storage::Location;

/// Something that the user should know of a statement that succeeded.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// Values did not fit their column's type, and were read as NULL.
    Unparsed {
        /// The column, as `database.table.column`.
        column: String,
        /// How many.
        count: u64,
        /// The first file that held one.
        first_file: Location,
    },
    /// A table seems to describe its files wrongly.
    Misread {
        /// The table, as `database.table`.
        table: String,
        /// The likely cause.
        hint: Hint,
        /// The first file that showed it.
        first_file: Location,
    },
    /// A change touched more than it named, such as another table on the same location.
    Table(skep_table::Notice),
    /// Part of the statement was left undone, for this reason.
    Skipped(String),
    /// A query ran in this process and not on the cluster, since it uses this.
    OnClient(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unparsed { column, count, first_file } => {
                let values = if *count == 1 { "value" } else { "values" };
                write!(
                    f,
                    "read {count} unparsable {values} of {column} as NULL (see UNPARSED__VALUES), first in {first_file}"
                )
            }
            Self::Misread { table, hint, first_file } => write!(f, "{table}: {hint}, first in {first_file}"),
            Self::Table(notice) => notice.fmt(f),
            Self::Skipped(reason) => f.write_str(reason),
            Self::OnClient(reason) => {
                write!(f, "the query runs on this machine and not on the cluster, since it uses {reason}")
            }
        }
    }
}

/// How far a statement has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes of files that were scanned or loaded so far.
    pub bytes_read: u64,
    /// The bytes of all files that it scans or loads.
    pub bytes_total: u64,
    /// The rows written so far.
    pub rows_written: u64,
    /// The rows inserted, updated or deleted, which are all counted once it has ended. `None` unless the statement is
    /// known to change the warehouse, and so to give no rows.
    pub rows_changed: Option<u64>,
}

/// A handle on a session's current statement, which any thread may watch.
#[derive(Debug, Clone, Default)]
pub struct Monitor {
    session: Arc<State>,
    /// The statement that the handle stays with, since a query's rows can be read while later statements run.
    pinned: Option<Arc<Counts>>,
}

#[derive(Debug, Default)]
struct State {
    current: Mutex<Arc<Counts>>,
    notices: Mutex<Vec<Notice>>,
}

#[derive(Debug, Default)]
struct Counts {
    bytes_read: AtomicU64,
    bytes_total: AtomicU64,
    rows_written: AtomicU64,
    is_change: AtomicBool,
    rows_changed: AtomicU64,
    has_doubts: AtomicBool,
    hides_files: AtomicBool,
}

impl Monitor {
    /// How far the current statement has come.
    pub fn progress(&self) -> Progress {
        let counts = self.counts();
        Progress {
            bytes_read: counts.bytes_read.load(Relaxed),
            bytes_total: counts.bytes_total.load(Relaxed),
            rows_written: counts.rows_written.load(Relaxed),
            rows_changed: counts.is_change.load(Relaxed).then(|| counts.rows_changed.load(Relaxed)),
        }
    }

    /// The notices since the last call. Those of a query are whole once its rows have been read.
    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut self.notices())
    }

    pub(crate) fn start_statement(&self) {
        *self.current() = Arc::default();
    }

    /// A handle that stays with the statement that is current at this moment.
    pub(crate) fn pinned(&self) -> Self {
        Self { session: Arc::clone(&self.session), pinned: Some(self.counts()) }
    }

    /// A handle with the session's notices, and counts of its own.
    pub(crate) fn apart(&self) -> Self {
        Self { session: Arc::clone(&self.session), pinned: Some(Arc::default()) }
    }

    /// The progress since the last call.
    pub(crate) fn take_progress(&self) -> Progress {
        let counts = self.counts();
        Progress {
            bytes_read: counts.bytes_read.swap(0, Relaxed),
            bytes_total: counts.bytes_total.load(Relaxed),
            rows_written: counts.rows_written.swap(0, Relaxed),
            rows_changed: Some(counts.rows_changed.swap(0, Relaxed)),
        }
    }

    pub(crate) fn set_bytes(&self, read: u64, total: u64) {
        self.counts().bytes_read.store(read, Relaxed);
        self.counts().bytes_total.store(total, Relaxed);
    }

    pub(crate) fn add_bytes_read(&self, bytes: u64) {
        self.counts().bytes_read.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn add_rows_written(&self, rows: usize) {
        self.counts().rows_written.fetch_add(rows as u64, Relaxed);
    }

    pub(crate) fn expect_no_rows(&self) {
        self.counts().is_change.store(true, Relaxed);
    }

    pub(crate) fn add_rows_changed(&self, rows: u64) {
        self.counts().rows_changed.fetch_add(rows, Relaxed);
    }

    /// Counts each row written so far as changed, unless the statement has counted its changes itself.
    pub(crate) fn count_written_as_changed(&self) {
        let counts = self.counts();
        counts.rows_changed.compare_exchange(0, counts.rows_written.load(Relaxed), Relaxed, Relaxed).ok();
    }

    pub(crate) fn notify(&self, notices: impl IntoIterator<Item = Notice>) {
        self.notices().extend(notices);
    }

    /// Adds to the one notice of this column.
    pub(crate) fn count_unparsed(&self, name: String, more: u64, file: &Location) {
        let Some(mut notices) = self.note_doubt() else { return };
        for notice in notices.iter_mut() {
            if let Notice::Unparsed { column, count, first_file } = notice
                && *column == name
            {
                *count += more;
                return keep_first(first_file, file);
            }
        }
        notices.push(Notice::Unparsed { column: name, count: more, first_file: file.clone() });
    }

    /// Adds to the one notice of this table and kind of hint.
    pub(crate) fn hint(&self, name: String, more: Hint, file: &Location) {
        let Some(mut notices) = self.note_doubt() else { return };
        for notice in notices.iter_mut() {
            if let Notice::Misread { table, hint, first_file } = notice
                && *table == name
                && hint.absorb(more)
            {
                return keep_first(first_file, file);
            }
        }
        notices.push(Notice::Misread { table: name, hint: more, first_file: file.clone() });
    }

    /// Gives the notices, unless the user is not to know.
    fn note_doubt(&self) -> Option<MutexGuard<'_, Vec<Notice>>> {
        self.counts().has_doubts.store(true, Relaxed);
        (!self.hides_files()).then(|| self.notices())
    }

    /// Says that this statement reads files of which its user may see only what a view gives.
    pub(crate) fn hide_files(&self) {
        self.counts().hides_files.store(true, Relaxed);
    }

    pub(crate) fn hides_files(&self) -> bool {
        self.counts().hides_files.load(Relaxed)
    }

    /// Whether this statement has had something to say about the files that it read.
    pub(crate) fn has_doubts(&self) -> bool {
        self.counts().has_doubts.load(Relaxed)
    }

    fn counts(&self) -> Arc<Counts> {
        self.pinned.clone().unwrap_or_else(|| Arc::clone(&self.current()))
    }

    fn current(&self) -> MutexGuard<'_, Arc<Counts>> {
        self.session.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn notices(&self) -> MutexGuard<'_, Vec<Notice>> {
        self.session.notices.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn keep_first(first: &mut Location, file: &Location) {
    if file.as_str() < first.as_str() {
        first.clone_from(file);
    }
}
