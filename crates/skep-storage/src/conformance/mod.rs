//! The contract of [`StorageAdapter`] as small checks that any adapter can run.
//!
//! Each check works in a new directory of its own under a scratch location, and deletes it afterwards. It touches
//! nothing else.
//!
//! ```
//! # use std::sync::Arc;
//! # use skep_storage::object_store::{ObjectStore, memory::InMemory};
//! # use skep_storage::{Location, Result, StorageAdapter, conformance};
//! # #[derive(Debug, Default)]
//! # struct Memory(Arc<InMemory>);
//! # impl StorageAdapter for Memory {
//! #     fn object_store(&self, _: &Location) -> Result<Arc<dyn ObjectStore>> { Ok(self.0.clone()) }
//! # }
//! # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
//! let scratch = Location::parse("memory:/scratch").unwrap();
//! conformance::run(&Memory::default(), &scratch).await.unwrap();
//! # });
//! ```

mod changing;
mod lab;
mod reading;

use std::fmt;
use std::time::SystemTime;

use futures::future::LocalBoxFuture;

use self::lab::{Lab, Outcome};
use crate::{Location, StorageAdapter};

macro_rules! checks {
    ($($module:ident::$name:ident,)*) => {
        &[$(Check { name: stringify!($name), body: |lab| Box::pin($module::$name(lab)) }),*]
    };
}

/// Every check.
pub const CHECKS: &[Check] = checks![
    reading::a_file_reads_back,
    reading::an_empty_file_exists,
    reading::a_large_file_reads_back_by_ranges,
    reading::names_are_opaque,
    reading::what_is_missing_is_empty,
    reading::a_listing_has_one_level_and_hidden_names,
    reading::data_files_are_found_at_any_depth_and_not_hidden,
    reading::a_file_is_its_own_data_file,
    reading::sibling_directories_keep_their_own_files,
    reading::a_listing_is_longer_than_a_page,
    reading::listing_and_opening_agree_on_the_version,
    reading::the_canonical_form_is_stable,
    changing::a_file_moves,
    changing::a_directory_moves_and_spares_a_longer_name,
    changing::a_move_merges_directories,
    changing::a_move_never_replaces,
    changing::a_move_can_be_repeated,
    changing::deleting_spares_a_longer_name,
    changing::a_deleted_directory_is_gone,
    changing::only_an_empty_directory_is_removed,
    changing::new_directories_are_reported,
    changing::the_trash_is_on_the_same_store,
];

/// Runs every check, and gives those that failed.
pub async fn run(adapter: &dyn StorageAdapter, scratch: &Location) -> Result<(), Vec<Failure>> {
    let mut failures = Vec::new();
    for check in CHECKS {
        failures.extend(check.run(adapter, scratch).await.err());
    }
    if failures.is_empty() { Ok(()) } else { Err(failures) }
}

/// One claim about an adapter.
#[derive(Debug)]
pub struct Check {
    /// The claim, such as `a_move_never_replaces`.
    pub name: &'static str,
    body: for<'a> fn(&'a Lab<'a>) -> LocalBoxFuture<'a, Outcome>,
}

impl Check {
    /// Runs the check under `scratch`.
    pub async fn run(&self, adapter: &dyn StorageAdapter, scratch: &Location) -> Result<(), Failure> {
        let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let lab = Lab { adapter, root: scratch.child(&format!("{}-{moment:x}", self.name)) };
        let outcome = (self.body)(&lab).await;
        let cleared = adapter.delete(&lab.root).await;
        outcome.and(cleared.map_err(Into::into)).map_err(|cause| Failure { check: self.name, cause })
    }
}

/// A check that an adapter did not pass.
#[derive(thiserror::Error)]
#[error("{check}: {cause}")]
#[non_exhaustive]
pub struct Failure {
    /// The check's name.
    pub check: &'static str,
    /// The adapter's error, or what it answered and what was expected.
    #[source]
    pub cause: Box<dyn std::error::Error + Send + Sync>,
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}
