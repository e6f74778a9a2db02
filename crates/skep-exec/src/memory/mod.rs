//! The limit on memory. DataFusion's sorts and groupings spill by themselves when the [`pool`] says no. Its hash join
//! and one of its window operators would hold all their input, so [others](crate::operator) stand in for them.

mod machine;
mod pool;

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::disk_manager::DiskManagerBuilder;
use datafusion::execution::memory_pool::MemoryLimit;
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};

pub(crate) use self::machine::check_headroom;

/// How many sorted runs are merged at a time. Each takes an open file and a few batches.
const RUNS_A_MERGE: usize = 16;

/// What each sort sets aside for merging. It can be little, since the pool keeps room above the mark for spilling.
pub(crate) const MERGE_BYTES: usize = 1 << 20;

pub(crate) fn limit(runtime: &RuntimeEnv) -> u64 {
    match runtime.memory_pool.memory_limit() {
        MemoryLimit::Finite(bytes) => bytes as u64,
        _ => u64::MAX,
    }
}

/// A runtime with this limit in bytes, or with a share of the machine's memory.
pub(crate) fn runtime(limit: Option<usize>) -> Result<Arc<RuntimeEnv>> {
    let disk =
        DiskManagerBuilder::default().with_max_temp_directory_size(u64::MAX).with_max_spill_merge_fan_in(RUNS_A_MERGE);
    RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(pool::Pool::new(limit)))
        .with_disk_manager_builder(disk)
        .build_arc()
}
