//! Partitions whose files are packed into a Hadoop archive.
//!
//! The catalog keeps such a partition's ordinary location, so that it follows its table through renames, moves and the
//! trash. Its parameters say that it is archived, and [`Archived::shown`] gives Hive's view of it.

mod guard;
mod list;
mod pack;

use skep_catalog::Partition;
use skep_storage::Location;
use skep_storage::har::{self, Address};
use skep_types::Properties;

pub(crate) use self::guard::refuse_if_archived;
pub use self::list::Member;
use crate::Result;

/// The name that Hive gives every archive.
const NAME: &str = "data.har";

const IS_ARCHIVED: &str = "is_archived";
const LEVEL: &str = "archiving_level";
const ORIGINAL_LOCATION: &str = "original_location";

/// How a partition is archived.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Archived {
    /// How many leading keys all partitions of the archive share.
    pub level: usize,
    /// How many keys follow those.
    depth: usize,
}

impl Archived {
    /// That of a partition, if it is archived.
    pub fn of(partition: &Partition) -> Option<Self> {
        partition.properties.get(IS_ARCHIVED).filter(|flag| flag.eq_ignore_ascii_case("true"))?;
        let keys = partition.values.len();
        let level = partition.properties.get(LEVEL).and_then(|level| level.parse().ok()).unwrap_or(keys).min(keys);
        Some(Self { level, depth: keys - level })
    }

    /// Where in which archive the files of a partition with this directory are.
    pub fn address(self, directory: &Location) -> Address {
        let root = directory.join(&"../".repeat(self.depth));
        Address { path: directory.relative_to(&root).unwrap_or_default().into(), archive: root.child(NAME) }
    }

    /// A partition as Hive's catalog would hold it: if archived, with a `har://` location and its original one.
    pub fn shown(mut partition: Partition) -> Result<Partition> {
        let Some(archived) = Self::of(&partition) else { return Ok(partition) };
        let directory = Location::parse(&partition.location)?;
        if directory.scheme() != har::SCHEME {
            partition.location = archived.address(&directory).location()?.into();
            partition.properties.insert(ORIGINAL_LOCATION.into(), directory.into());
        }
        Ok(partition)
    }

    /// Takes away the parameters that say a partition is archived.
    pub fn clear(properties: &mut Properties) {
        properties.retain(|key, _| ![IS_ARCHIVED, LEVEL, ORIGINAL_LOCATION].contains(&key.as_str()));
    }
}
