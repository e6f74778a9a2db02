//! Spreading many system calls over threads.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::thread;

use skep_storage::Result;

/// Listing keeps a core busy, and a thread pays for its start after some dozens of directories.
pub(crate) fn for_listing(directories: usize) -> usize {
    match directories / 64 {
        0 | 1 => 1,
        useful => useful.min(thread::available_parallelism().map_or(1, NonZero::get)),
    }
}

/// Syncing waits for the disk, and a file system serves all who wait with one flush of its journal.
pub(crate) fn for_syncing(locations: usize) -> usize {
    (locations / 4).clamp(1, 64)
}

/// The results in the order of the items. The calling thread does one share of the work.
pub(crate) fn map<T: Sync, U: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let run = |share: &[T]| share.iter().map(&work).collect::<Result<Vec<U>>>();
    let mut shares = items.chunks(items.len().div_ceil(threads).max(1));
    let own = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let start = |share| (share, thread::Builder::new().spawn_scoped(scope, move || run(share)));
        let others: Vec<_> = shares.map(start).collect();
        let mut results = run(own)?;
        for (share, thread) in others {
            results.extend(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic))?,
                Err(_) => run(share)?,
            });
        }
        Ok(results)
    })
}
