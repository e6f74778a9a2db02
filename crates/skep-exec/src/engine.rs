use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::sync::Arc;

use datafusion::execution::runtime_env::RuntimeEnv;
use skep_catalog::Table;
use skep_formats::FormatRegistry;
use skep_functions::Functions;
use skep_table::{PartitionSource, Warehouse};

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

/// Finds partitions by their directories rather than in the catalog.
pub trait PathPartitions: Debug + Send + Sync {
    /// The source of a table whose properties ask for partitions from paths, or `None` if they do not.
    /// Fails if those properties are wrong.
    fn projected(&self, warehouse: &Warehouse, table: &Table) -> skep_table::Result<Option<Arc<dyn PartitionSource>>>;

    /// The `key=value` directories below a table's location, which `MSCK` compares with the catalog.
    fn directories(&self, warehouse: &Warehouse) -> Arc<dyn PartitionSource>;
}
