//! Writing a plan's rows into the staged files of a [`Write`](skep_table::Write).
//!
//! A statement begins the write, which takes its locks. It then plans its queries, runs each into a [`Sink`], and hands
//! the outcome to [`commit`].

mod buckets;
mod checks;
mod finish;
mod jobs;
mod outlet;
mod remote;
mod router;
mod sink;
mod table;
mod writer;

pub(crate) use checks::Checks;
pub(crate) use finish::{commit, write_id};
pub(crate) use jobs::run_all;
pub(crate) use outlet::Outlet;
pub(crate) use remote::{Report, WriteOrder};
pub(crate) use sink::Sink;
pub(crate) use table::{check_writable, require_managed, targets};
pub(crate) use writer::OpenFile;
