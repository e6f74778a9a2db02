//! Partitions as statements see them: typed values, specs and pruning.

mod filter;
mod paths;
mod prune;
mod spec;
mod values;

pub use paths::{PathPartitions, PathSource, Sieve};
pub(crate) use paths::{check_misfits, placer, require_registered};
pub(crate) use prune::{Selected, mentions_only, select, select_from};
pub(crate) use spec::{Spec, require_partitioned};
pub(crate) use values::{key_batch, value_texts};
