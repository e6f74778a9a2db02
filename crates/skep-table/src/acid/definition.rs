//! What makes a table transactional, and what that rules out.

use std::collections::HashSet;

use skep_catalog::{PartitionFilter, StorageDescriptor, Table, TableKind};
use skep_storage::Location;

use super::directory::has_original_name;
use super::{MOST_BUCKETS, WriteIds};
use crate::commit::Edit;
use crate::places::TablePlace;
use crate::{Error, Result, Warehouse};

const KIND: &str = "transactional_properties";

/// The two kinds of transactional table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transactional {
    /// ORC files of events, in which each row has an identity by which it can be deleted.
    Full,
    /// Ordinary files of any format.
    InsertOnly,
}

impl Transactional {
    /// The kind of a table, unless it is a plain one.
    pub fn of(table: &Table) -> Option<Self> {
        let inserts_only = table.properties.get(KIND).is_some_and(|kind| kind.eq_ignore_ascii_case("insert_only"));
        table.has_flag("transactional").then_some(if inserts_only { Self::InsertOnly } else { Self::Full })
    }

    /// Gives a table the properties of this kind.
    pub fn declare(self, table: &mut Table) {
        let kind = if self == Self::Full { "default" } else { "insert_only" };
        table.properties.extend([("transactional".into(), "true".into()), (KIND.into(), kind.into())]);
    }

    /// Takes from a copy of a table's definition all that makes it transactional.
    pub fn strip(table: &mut Table) {
        table.properties.retain(|key, _| !["transactional", KIND].contains(&key.as_str()));
    }

    /// Why a table with this descriptor cannot be of this kind.
    pub fn obstacle(self, storage: &StorageDescriptor) -> Option<&'static str> {
        let buckets = storage.buckets.as_ref();
        if self == Self::InsertOnly {
            None
        } else if !(storage.input_format.ends_with(".OrcInputFormat") && storage.serde_class.ends_with(".OrcSerde")) {
            Some("a transactional table must be STORED AS ORC, or have 'transactional_properties'='insert_only'")
        } else if storage.columns.iter().any(|column| column.name == "row__id") {
            Some("in a transactional table, ROW__ID is the name of a virtual column")
        } else if buckets.is_some_and(|buckets| !buckets.sorted_by.is_empty()) {
            Some("a transactional table cannot be SORTED BY, unless it has 'transactional_properties'='insert_only'")
        } else {
            buckets
                .filter(|buckets| buckets.count > MOST_BUCKETS)
                .map(|_| "a transactional table has at most 4096 buckets")
        }
    }
}

/// Checks and completes the properties of a new or altered table.
pub(crate) fn complete(table: &mut Table, old: Option<&Table>) -> Result<()> {
    let name = table.name.clone();
    let invalid = |reason: &str| Err(Error::InvalidDefinition { table: name.clone(), reason: reason.into() });
    let (before, Some(kind)) = (old.and_then(Transactional::of), Transactional::of(table)) else {
        return old
            .and_then(Transactional::of)
            .map_or(Ok(()), |_| invalid("a transactional table cannot stop being one"));
    };
    match table.properties.get(KIND).map(|kind| kind.to_lowercase()).as_deref() {
        None | Some("default" | "insert_only" | "split_update") => {}
        Some("legacy") => return invalid("the transactional layout of Hive 1 and 2 is not supported"),
        Some(_) => return invalid("'transactional_properties' must be 'default' or 'insert_only'"),
    }
    if table.kind != TableKind::Managed {
        return invalid("a transactional table must be a managed one");
    }
    if (before, kind) == (Some(Transactional::Full), Transactional::InsertOnly) {
        return invalid("a transactional table cannot become insert-only");
    }
    if table.has_flag("projection.enabled") {
        return invalid("a transactional table cannot take its partitions from paths");
    }
    kind.declare(table);
    WriteIds::of(table)?;
    kind.obstacle(&table.storage).map_or(Ok(()), invalid)
}

impl Warehouse {
    /// Readies the files of a table that becomes transactional. Hive numbers the rows of such original files by their
    /// names, and knows only names like `000000_0_copy_1`.
    pub(crate) async fn plan_conversion(&self, edit: &mut Edit<'_>, old: &Table, new: &Table) -> Result<()> {
        let (before, kind) = (Transactional::of(old), Transactional::of(new));
        let Some(kind) = kind.filter(|_| kind != before) else { return Ok(()) };
        let (place, partitions) = (TablePlace::of(self.storage(), old)?, self.partitions(old, &PartitionFilter::All)?);
        for partition in &partitions {
            if let Some(obstacle) = kind.obstacle(&partition.storage) {
                let reason = format!("{obstacle}, in the partition {} too", old.partition_name(&partition.values));
                return Err(Error::InvalidDefinition { table: old.name.clone(), reason });
            }
        }
        let mut directories = place.partitions(self.storage(), &partitions)?;
        directories.0.extend((!old.is_partitioned()).then_some(place.real));
        let directories = Vec::from_iter(directories.0);
        if before.is_none() {
            self.refuse_foreign_writes(new, directories.iter().map(Location::as_str).collect()).await?;
        }
        if kind == Transactional::InsertOnly {
            return Ok(());
        }
        self.settle(old).await?;
        for files in self.storage().list_data_files(&directories).await? {
            let taken: HashSet<_> = files.iter().map(|file| &file.location).collect();
            let mut names = (1..).map(|copy| format!("000000_0_copy_{copy}"));
            let mut odd = Vec::from_iter(taken.iter().filter(|file| !has_original_name(file.name())));
            odd.sort();
            for &file in odd.into_iter().filter(|file| !file.name().starts_with("bucket_")) {
                let mut places = names.by_ref().map(|name| file.join("..").child(&name));
                places.find(|place| !taken.contains(place)).into_iter().for_each(|to| edit.bring(file.clone(), to));
            }
        }
        Ok(())
    }
}
