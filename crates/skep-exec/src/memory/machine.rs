//! How much memory this process may have, and has.

use std::sync::LazyLock;

use bytesize::ByteSize;
use datafusion::error::{DataFusionError, Result};
use rustix::process::{Resource, getrlimit};
use sysinfo::{MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// The least of the machine's memory, the container's limit and the process's own.
pub(super) static CAPACITY: LazyLock<u64> = LazyLock::new(|| {
    let machine = System::new().ok().map(|mut system| {
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        system.total_memory()
    });
    let container = of_this_process(|process| process.cgroup_limits()).flatten().map(|limits| limits.total_memory);
    let limits = [machine, container, getrlimit(Resource::As).current, getrlimit(Resource::Data).current];
    limits.into_iter().flatten().filter(|bytes| *bytes > 0).min().unwrap_or(u64::MAX)
});

fn of_this_process<T>(read: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, id) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory);
    system.process(id).map(read)
}

/// Fails before the kernel would end the process. It catches what no operator reports to the pool.
pub(crate) fn check_headroom() -> Result<()> {
    match of_this_process(Process::memory) {
        Some(resident) if resident > *CAPACITY / 10 * 9 => Err(DataFusionError::ResourcesExhausted(format!(
            "the process holds {} of the {} of memory that it can have",
            ByteSize(resident),
            ByteSize(*CAPACITY)
        ))),
        _ => Ok(()),
    }
}
