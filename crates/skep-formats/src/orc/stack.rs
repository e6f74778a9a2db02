//! Room on the stack for deeply nested types, which Arrow walks recursively.

use skep_types::MAX_TYPE_DEPTH;

use super::proto::Type;

/// More stack than Arrow's kernels take for one level of a type.
const LEVEL_BYTES: usize = if cfg!(debug_assertions) { 32 << 10 } else { 4 << 10 };

/// The stack that work on arrays of these types may take, which can be more than a thread has.
#[derive(Clone, Copy)]
pub(super) struct StackNeed(usize);

impl StackNeed {
    pub(super) fn of(types: &[Type]) -> Self {
        let most_levels = types.iter().filter(|node| !node.subtypes.is_empty()).take(MAX_TYPE_DEPTH).count();
        Self(most_levels * LEVEL_BYTES)
    }

    /// Calls `work` on a new stack, unless this one has enough left.
    pub(super) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        stacker::maybe_grow(self.0, 2 * self.0 + (1 << 20), work)
    }
}
