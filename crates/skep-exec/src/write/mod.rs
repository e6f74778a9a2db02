//! Writing a plan's rows into the staged files of a [`Write`](skep_table::Write).

mod buckets;
mod checks;
mod router;
mod sink;
mod writer;

pub(crate) use checks::Checks;
pub(crate) use sink::{Sink, check_writable, write_all};
