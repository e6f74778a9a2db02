//! Sharing the limit among the operators of all running statements.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytesize::ByteSize;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};

use super::machine::CAPACITY;

/// The default limit, in hundredths of what the process can have.
const DEFAULT_PERCENT: usize = 75;

/// Operators that can spill do so once this many hundredths of the limit are reserved, and the others fail at the
/// second mark. The rest is for what nobody reserves: batches on their way, and the copy that a growing table needs.
const SPILL_PERCENT: usize = 40;
const FAIL_PERCENT: usize = 75;

/// Any machine has this much, so a small statement need not ask.
const ALWAYS_THERE_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(super) struct Pool {
    limit: Option<usize>,
    reserved: AtomicUsize,
    consumers: AtomicUsize,
}

impl Pool {
    pub(super) fn new(limit: Option<usize>) -> Self {
        Self { limit, reserved: AtomicUsize::new(0), consumers: AtomicUsize::new(0) }
    }

    fn limit(&self) -> usize {
        self.limit.unwrap_or_else(|| usize::try_from(*CAPACITY).unwrap_or(usize::MAX) / 100 * DEFAULT_PERCENT)
    }

    /// Whether a consumer may hold `own` bytes when all together hold `total`.
    fn allows(&self, consumer: &MemoryConsumer, own: usize, total: usize) -> bool {
        if self.limit.is_none() && total <= ALWAYS_THERE_BYTES {
            return true;
        }
        let mark = self.limit() / 100 * if consumer.can_spill() { SPILL_PERCENT } else { FAIL_PERCENT };
        // No operator can make another spill, so each is sure of a small share to work in.
        total <= mark || own <= self.limit() / 4 / self.consumers.load(Relaxed).max(1)
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "skep"
    }

    fn register(&self, _: &MemoryConsumer) {
        self.consumers.fetch_add(1, Relaxed);
    }

    fn unregister(&self, _: &MemoryConsumer) {
        self.consumers.fetch_sub(1, Relaxed);
    }

    fn grow(&self, _: &MemoryReservation, bytes: usize) {
        self.reserved.fetch_add(bytes, Relaxed);
    }

    fn shrink(&self, _: &MemoryReservation, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        let (consumer, own) = (reservation.consumer(), reservation.size().saturating_add(bytes));
        let grown = |total: usize| total.checked_add(bytes).filter(|total| self.allows(consumer, own, *total));
        self.reserved.fetch_update(Relaxed, Relaxed, grown).map(drop).map_err(|_| {
            DataFusionError::ResourcesExhausted(format!(
                "{} cannot hold {} within the memory limit of {}",
                consumer.name(),
                ByteSize(own as u64),
                ByteSize(self.limit() as u64)
            ))
        })
    }

    fn reserved(&self) -> usize {
        self.reserved.load(Relaxed)
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit())
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
