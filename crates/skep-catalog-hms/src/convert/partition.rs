//! `Partition`.

use std::sync::Arc;

use skep_catalog::{Partition, StorageDescriptor, Table, TableKind};
use skep_thrift::{Map, Struct};
use skep_types::Properties;

use super::storage::{self, LOCATION};
use super::{
    REAL_LOCATION, carry_over, location, properties, remove_statistics, seconds, set_or_remove, split_store, texts,
};
use crate::error::Result;

pub(crate) const VALUES: i16 = 1;
pub(crate) const STORAGE: i16 = 6;
pub(crate) const PARAMETERS: i16 = 7;

const ORIGINAL_LOCATION: &str = "original_location";
const ARCHIVE: &str = "/data.har";

/// Reads the partitions of one table, which share a descriptor with the one before wherever they can.
pub(crate) struct Reader<'a> {
    table: &'a Table,
    last: Option<(Struct, Arc<StorageDescriptor>)>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(table: &'a Table) -> Self {
        Self { table, last: None }
    }

    pub(crate) fn read(&mut self, raw: &Struct) -> Result<Partition> {
        let mut partition = self.table.new_partition(texts(raw, VALUES));
        (partition.created, partition.properties) = (seconds(raw, 4), properties(raw, PARAMETERS));
        partition.real_location = partition.properties.remove(REAL_LOCATION);
        if self.table.kind != TableKind::View {
            let stored = raw.need(STORAGE)?;
            (partition.location, partition.storage) = (location(stored, LOCATION), self.storage(stored)?);
            if let Some(directory) = outside_archive(&partition.location, &partition.properties) {
                partition.location = directory;
                partition.properties.remove(ORIGINAL_LOCATION);
            }
        }
        Ok(partition)
    }

    fn storage(&mut self, raw: &Struct) -> Result<Arc<StorageDescriptor>> {
        let is_alike = |last: &Struct| {
            let [a, b] = [last, raw].map(|each| each.fields().iter().filter(|(id, _)| *id != LOCATION));
            a.eq(b)
        };
        let known = match self.last.take().filter(|(last, _)| is_alike(last)) {
            Some(known) => known,
            None => (raw.clone(), Arc::new(storage::read(&self.table.name, raw)?)),
        };
        Ok(Arc::clone(&self.last.insert(known).1))
    }
}

/// The canonical location, even of a partition that cannot be served.
pub(crate) fn place(raw: &Struct) -> String {
    let mut parameters = properties(raw, PARAMETERS);
    let shown = raw.get(STORAGE).map(|stored| location(stored, LOCATION)).unwrap_or_default();
    parameters.remove(REAL_LOCATION).or_else(|| outside_archive(&shown, &parameters)).unwrap_or(shown)
}

fn says_archived(parameters: &Properties) -> bool {
    parameters.get("is_archived").is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
}

/// The ordinary location of a partition that Hive shows at `har://SCHEME-HOST/.../data.har/...`. The parameter gives
/// only its store, since a rename of the table leaves that parameter behind.
fn outside_archive(shown: &str, parameters: &Properties) -> Option<String> {
    let original =
        parameters.get(ORIGINAL_LOCATION).filter(|_| says_archived(parameters) && shown.starts_with("har:"))?;
    let (above, below) = split_store(shown).1.rsplit_once(ARCHIVE)?;
    Some([split_store(original).0, above, below].concat())
}

/// Where Hive expects an archived partition.
fn inside_archive(partition: &Partition) -> Option<String> {
    if !says_archived(&partition.properties) || partition.location.starts_with("har:") {
        return None;
    }
    let level = partition.properties.get("archiving_level").and_then(|level| level.parse().ok());
    // So many directories lie between the partition's and the one that holds the archive.
    let depth = level.map_or(0, |level| partition.values.len().saturating_sub(level));
    let (store, path) = split_store(&partition.location);
    let (scheme, host) = store.split_once("://").unwrap_or((store.trim_end_matches(':'), "localhost"));
    let (above, below) = path.split_at(path.rmatch_indices('/').take(depth).last().map_or(path.len(), |(at, _)| at));
    Some(format!("har://{scheme}-{host}{above}{ARCHIVE}{below}"))
}

/// Writes a partition over the stored one, which was `before`. A new one starts from its table's storage.
pub(crate) fn write(raw: Struct, table: &Table, before: Option<&Partition>, partition: &Partition) -> Struct {
    let (mut parameters, none) = (properties(&raw, PARAMETERS), Properties::new());
    carry_over(&mut parameters, before.map_or(&none, |before| &before.properties), &partition.properties);
    if before.is_some_and(|before| before.location != partition.location || before.storage != partition.storage) {
        remove_statistics(&mut parameters);
    }
    let archived = inside_archive(partition);
    set_or_remove(&mut parameters, REAL_LOCATION, partition.real_location.as_deref());
    if !partition.properties.contains_key(ORIGINAL_LOCATION) {
        set_or_remove(&mut parameters, ORIGINAL_LOCATION, archived.as_ref().map(|_| &partition.location[..]));
    }
    let shown = archived.as_ref().unwrap_or(&partition.location);
    let stored = (table.kind != TableKind::View)
        .then(|| storage::write(raw.get(STORAGE), &partition.storage).with(LOCATION, shown));
    raw.with(VALUES, &partition.values[..])
        .with(2, table.name.database().as_str())
        .with(3, table.name.table())
        .with_some(STORAGE, stored)
        .with(PARAMETERS, Map::of_strings(parameters))
}

/// Whether Hive sees a partition inside an archive. The Metastore cannot add it so, as it makes each new directory.
pub(crate) fn is_archived(partition: &Partition) -> bool {
    inside_archive(partition).is_some()
}

#[cfg(test)]
mod tests {
    use skep_types::TableName;

    use super::*;

    #[test]
    fn an_archived_partition_has_hives_location_in_the_metastore_and_its_own_outside() {
        let table = Table::new(TableName::new("d", "t").unwrap(), TableKind::Managed, StorageDescriptor::default());
        for (ordinary, level, shown) in [
            ("hdfs://nn:8020/t/a=1/b=2", "1", "har://hdfs-nn:8020/t/a=1/data.har/b=2"),
            ("file:/t/a=1/b=2", "2", "har://file-localhost/t/a=1/b=2/data.har"),
        ] {
            let mut partition = table.new_partition(vec!["1".into(), "2".into()]);
            (partition.location, partition.created) = (ordinary.into(), 0);
            partition
                .properties
                .extend([("is_archived", "true"), ("archiving_level", level)].map(|(k, v)| (k.into(), v.into())));
            let raw = write(Struct::new(), &table, None, &partition);
            assert_eq!(location(raw.need(STORAGE).unwrap(), LOCATION), shown);
            assert_eq!(properties(&raw, PARAMETERS)[ORIGINAL_LOCATION], ordinary);
            assert_eq!(Reader::new(&table).read(&raw).unwrap(), partition);
        }
    }
}
