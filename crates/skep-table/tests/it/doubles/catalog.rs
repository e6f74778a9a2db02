use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;
use skep_catalog::*;
use skep_types::{DatabaseName, TableName};

use super::{Call, Faults, INJECTED};

#[derive(Debug)]
pub(super) struct FaultyCatalog(pub(super) SqliteCatalog, pub(super) Arc<Faults>);

macro_rules! forward {
    ($($call:ident $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> Result<$result> {
            let work = async { self.0.$name($($argument),*) };
            let injected = || Error::Backend(INJECTED.into());
            self.1.apply(Call::$call(stringify!($name)), work, injected).now_or_never().unwrap()
        }
    )*};
}

impl Journal for FaultyCatalog {
    forward! {
        Changes begin_write(intent: &Intent) -> Lease;
        Looks writes() -> Vec<WriteRecord>;
        Changes claim_write(id: WriteId) -> Option<Lease>;
        Changes add_scratch(lease: &Lease, location: &str) -> ();
        Looks scratch(lease: &Lease) -> Vec<String>;
        Changes commit_write(lease: &Lease, changes: &[Change], plan: &Plan) -> ();
        Changes abort_write(lease: &Lease) -> Option<Commit>;
        Changes mark_stages_done(lease: &Lease, stages: usize) -> ();
        Changes end_write(lease: &Lease) -> ();
        Looks last_commit() -> u64;
        Looks commits_after(number: u64) -> Vec<Commit>;
        Looks unfinished_commits() -> Vec<Commit>;
    }
}

impl Catalog for FaultyCatalog {
    forward! {
        Looks databases() -> Vec<Database>;
        Looks database(name: &DatabaseName) -> Option<Database>;
        Looks table_names(database: &DatabaseName) -> Vec<(TableName, TableKind)>;
        Looks table(name: &TableName) -> Option<Table>;
        Looks table_by_id(id: TableId) -> Option<Table>;
        Looks partitions(table: TableId, filter: &PartitionFilter) -> Vec<Partition>;
        Looks partition(table: TableId, values: &[String]) -> Option<Partition>;
        Looks displaced_partitions(table: TableId) -> Vec<Partition>;
        Looks users_of(location: &str) -> Vec<LocationUser>;
        Looks trash(until: u64) -> Vec<TrashEntry>;
        Looks trash_contents(id: TrashId) -> Option<TrashContents>;
        Changes apply(changes: &[Change]) -> ();
        Changes back_up(file: &Path) -> ();
        Looks open_backup(file: &Path) -> Box<dyn Catalog>;
    }
}
