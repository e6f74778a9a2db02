//! `EXPORT` and `IMPORT`. An export is a directory with `_metadata`, and the files under `data` or under the name of
//! each partition.

mod export;
mod import;
mod metadata;
mod thrift;

pub(super) use export::export;
pub(super) use import::import;
use skep_catalog::Table;
use skep_storage::Location;

const METADATA: &str = "_metadata";

/// Where an export keeps the files of the partition with these values, or with none those of the table.
fn data_directory(export: &Location, table: &Table, values: &[String]) -> Location {
    if values.is_empty() { export.child("data") } else { export.join(&table.partition_name(values)) }
}
