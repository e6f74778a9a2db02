//! What `ANALYZE` found. It is only shown, and only while the files and the definition are those that it saw.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skep_catalog::{Partition, StorageDescriptor, Table};
use skep_table::DataFile;
use skep_table::acid::OWN_WRITES;
use skep_types::Properties;

use crate::Result;
use crate::scope::Scope;

/// The property of a table or partition that holds its [`Statistics`] as JSON.
pub(crate) const PROPERTY: &str = "skep.statistics";
pub(crate) const ACCURATE: &str = "COLUMN_STATS_ACCURATE";

/// Whether a property tells of the files at some moment, and so is no part of a definition.
pub(crate) fn is_statistic(key: &str) -> bool {
    [PROPERTY, ACCURATE, crate::bucket::PROPERTY, OWN_WRITES, crate::acid::HISTORY].contains(&key)
        || ["numFiles", "numFilesErasureCoded", "numPartitions", "numRows", "rawDataSize", "totalSize"].contains(&key)
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Statistics {
    /// A digest of what was measured.
    stamp: String,
    /// By Hive's names, such as `numRows`.
    pub(crate) basic: Properties,
    /// For each column, by the labels of `DESCRIBE FORMATTED`.
    pub(crate) columns: BTreeMap<String, Properties>,
}

impl Statistics {
    /// What a listing alone tells.
    pub(crate) fn of_files(storage: &StorageDescriptor, files: &[DataFile]) -> Self {
        let mut digest = Sha256::new();
        digest.update(serde_json::to_vec(storage).unwrap_or_default());
        for file in files {
            let modified = file.modified.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_nanos();
            digest.update(format!("{}/{}/{modified}/", file.location.name(), file.size));
        }
        let size: u64 = files.iter().map(|file| file.size).sum();
        let basic = [("numFiles".into(), files.len().to_string()), ("totalSize".into(), size.to_string())];
        Self { stamp: hex::encode(&digest.finalize()[..16]), basic: basic.into(), columns: BTreeMap::new() }
    }

    /// Those of a table or of one of its partitions, unless there are none or they are stale.
    pub(crate) async fn current(scope: &Scope, table: &Table, partition: Option<&Partition>) -> Result<Option<Self>> {
        let (properties, storage) =
            partition.map_or((&table.properties, &table.storage), |p| (&p.properties, &p.storage));
        let Some(stored) = Self::stored(properties) else { return Ok(None) };
        let partitions = match partition {
            Some(partition) => vec![partition.clone()],
            None => scope.all_partitions(table).await?,
        };
        let present = Self::of_files(storage, &scope.files(table, &partitions).await?);
        Ok((stored.stamp == present.stamp).then_some(stored))
    }

    fn stored(properties: &Properties) -> Option<Self> {
        serde_json::from_str(properties.get(PROPERTY)?).ok()
    }

    /// Stores these figures, beside earlier ones of the same files.
    pub(crate) fn store(self, properties: &mut Properties) {
        let earlier = Self::stored(properties).filter(|earlier| earlier.stamp == self.stamp);
        let mut all = Self { stamp: self.stamp, ..earlier.unwrap_or_default() };
        all.basic.extend(self.basic);
        self.columns.into_iter().for_each(|(name, figures)| all.columns.entry(name).or_default().extend(figures));
        properties.insert(PROPERTY.into(), serde_json::to_string(&all).unwrap_or_default());
    }

    /// The properties in which Hive keeps the same facts.
    pub(crate) fn parameters(&self) -> Properties {
        let mut accurate = serde_json::json!({ "BASIC_STATS": "true" });
        for name in self.columns.keys() {
            accurate["COLUMN_STATS"][name] = "true".into();
        }
        let mut parameters = self.basic.clone();
        parameters.extend(self.basic.contains_key("numRows").then(|| (ACCURATE.into(), accurate.to_string())));
        parameters
    }
}
