use std::num::NonZeroUsize;
use std::sync::Arc;

use datafusion::execution::runtime_env::RuntimeEnv;

use skep_formats::FormatRegistry;
use skep_functions::Functions;
use skep_table::Warehouse;

use crate::PathPartitions;

/// The parts that statements run on. Any number of [`Session`](crate::Session)s share one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Engine {
    /// The catalog and the stores.
    pub warehouse: Warehouse,
    /// Partitions that come from directory paths.
    pub paths: Arc<dyn PathPartitions>,
    /// The file formats.
    pub formats: FormatRegistry,
    /// The functions.
    pub functions: Functions,
    /// DataFusion's memory pool and spill directories.
    pub runtime: Arc<RuntimeEnv>,
    /// How many threads one statement keeps busy.
    pub threads: NonZeroUsize,
}

impl Engine {
    /// An engine with the built-in formats and functions, on all cores.
    pub fn new(warehouse: Warehouse, paths: Arc<dyn PathPartitions>) -> Self {
        Self {
            warehouse,
            paths,
            formats: FormatRegistry::default(),
            functions: Functions::default(),
            runtime: Arc::default(),
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
        }
    }
}
