//! The record of what statements removed. The JSON form of these types is a stored format.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Partition, Table};

/// The number of an entry in the trash. Numbers rise and are never used again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TrashId(pub i64);

impl fmt::Display for TrashId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What one statement removed from one table or directory, in brief.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrashEntry {
    /// Its number.
    pub id: TrashId,
    /// When it was removed.
    pub removed_at: u64,
    /// What removed it.
    pub cause: TrashCause,
    /// The table's full name, or the directory's location.
    pub subject: String,
}

/// The kind of statement behind a [`TrashEntry`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrashCause {
    /// The table was dropped, alone or with its database.
    DropTable,
    /// Partitions were dropped.
    DropPartition,
    /// The table or some partitions were truncated.
    Truncate,
    /// Other files took the place of these.
    Overwrite,
    /// A file or directory was removed by its path.
    Remove,
}

impl fmt::Display for TrashCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DropTable => "DROP TABLE",
            Self::DropPartition => "DROP PARTITION",
            Self::Truncate => "TRUNCATE",
            Self::Overwrite => "OVERWRITE",
            Self::Remove => "REMOVE",
        })
    }
}

/// All that is needed to bring a [`TrashEntry`] back or to delete it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TrashContents {
    /// The table as it was. A plain directory has none.
    pub table: Option<Table>,
    /// The partitions that were dropped or emptied, as they were.
    #[serde(with = "shared_descriptors")]
    pub partitions: Vec<Partition>,
    /// Where the files of each directory are kept.
    pub directories: Vec<KeptDirectory>,
    /// The directories in the trash that hold all of those, one for each store or file system.
    pub holders: Vec<String>,
    /// Given if the statement replaced only some of the files of those directories.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewrite: Option<Rewrite>,
}

/// The files that a statement exchanged, while it left the others beside them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    /// Where the removed files and directories were.
    pub removed: Vec<String>,
    /// The files that came instead.
    pub added: Vec<String>,
}

/// A directory whose files are in the trash, or for [`TrashCause::Remove`] perhaps one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptDirectory {
    /// Where the files were.
    pub original: String,
    /// Where they are.
    pub kept: String,
}

/// Writes each run of partitions with the same storage descriptor under one copy of it.
mod shared_descriptors {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serializer};
    use skep_types::Properties;

    use crate::{Partition, StorageDescriptor};

    type Row = (Vec<String>, String, Option<String>, u64, Properties);

    pub(super) fn serialize<S: Serializer>(partitions: &[Partition], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(partitions.chunk_by(|a, b| a.storage == b.storage).map(|run| {
            let rows = run.iter().map(|p| (&p.values, &p.location, &p.real_location, p.created, &p.properties));
            (&run[0].storage, rows.collect::<Vec<_>>())
        }))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Partition>, D::Error> {
        let runs = Vec::<(Arc<StorageDescriptor>, Vec<Row>)>::deserialize(deserializer)?;
        let partitions = runs.into_iter().flat_map(|(storage, rows)| {
            rows.into_iter().map(move |(values, location, real_location, created, properties)| Partition {
                values,
                location,
                real_location,
                storage: Arc::clone(&storage),
                created,
                properties,
            })
        });
        Ok(partitions.collect())
    }
}
