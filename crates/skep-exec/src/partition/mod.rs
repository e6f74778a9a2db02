//! Partitions as statements see them: typed values, specs and pruning.

mod prune;
mod spec;
mod values;

pub(crate) use prune::{Selected, mentions_only, select};
pub(crate) use spec::{Spec, require_partitioned};
pub(crate) use values::{key_batch, value_texts};
