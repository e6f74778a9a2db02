//! Finding the tables at a location. A Metastore has no index of locations, so it means reading their definitions.

use std::collections::BTreeSet;

use skep_catalog::{LocationUser, Partition, PartitionFilter, Table, TableId, TableKind};
use skep_thrift::Struct;
use skep_types::{DatabaseName, TableName, partition_name};

use crate::client::{BATCH, Client};
use crate::convert::{location, partition, storage, structs, table, text, texts};
use crate::error::Result;

/// How much a search for all users reads of the databases that have no evident tie to the locations.
const MOST_UNRELATED_TABLES: usize = 2_000;
const MOST_UNRELATED_PARTITIONS: usize = 30_000;

/// A search for what is at, above or inside some canonical locations.
pub(crate) struct Search<'a> {
    client: &'a Client,
    places: &'a [&'a str],
    /// The databases that this process has used.
    known: BTreeSet<DatabaseName>,
    users: Vec<LocationUser>,
}

/// What a search needs of a partitioned table, which may be one that Skep cannot serve.
struct Partitioned {
    id: TableId,
    name: TableName,
    location: String,
    keys: Vec<String>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(client: &'a Client, places: &'a [&'a str], known: BTreeSet<DatabaseName>) -> Self {
        Self { client, places, known, users: Vec::new() }
    }

    /// Looks at the tables of each known database that has no more than a batch of them.
    pub(crate) fn nearby(mut self) -> Result<Vec<LocationUser>> {
        for database in std::mem::take(&mut self.known) {
            self.look_at_tables(&database, BATCH)?;
        }
        Ok(self.users)
    }

    /// Looks at all tables, and at the partitions in the databases that are known or whose root holds a place.
    pub(crate) fn likely(mut self) -> Result<Vec<LocationUser>> {
        self.look_at_related()?;
        Ok(self.users)
    }

    /// Looks at all other partitions too, unless they are too many.
    pub(crate) fn all(mut self) -> Result<Option<Vec<LocationUser>>> {
        let unrelated = self.look_at_related()?;
        if unrelated.len() > MOST_UNRELATED_TABLES {
            return Ok(None);
        }
        let (mut listed, mut count) = (Vec::new(), 0);
        for table in unrelated {
            let names = self.client.partition_names(&table.name)?;
            count += names.len();
            if count > MOST_UNRELATED_PARTITIONS {
                return Ok(None);
            }
            listed.push((table, names));
        }
        listed.iter().try_for_each(|(table, names)| self.look_at_partitions(table, names))?;
        Ok(Some(self.users))
    }

    /// Gives the tables whose partitions it has passed over.
    fn look_at_related(&mut self) -> Result<Vec<Partitioned>> {
        let mut unrelated = Vec::new();
        for database in self.client.database_names()? {
            let tables = self.look_at_tables(&database, usize::MAX)?;
            if tables.is_empty() || !self.is_related(&database)? {
                unrelated.extend(tables);
                continue;
            }
            for table in tables {
                self.look_at_partitions(&table, &self.client.partition_names(&table.name)?)?;
            }
        }
        Ok(unrelated)
    }

    fn is_related(&self, database: &DatabaseName) -> Result<bool> {
        if self.known.contains(database) {
            return Ok(true);
        }
        let Some(found) = self.client.bare_database(database)? else { return Ok(false) };
        let mut roots = found.managed_location.iter().chain([&found.location]);
        Ok(roots.any(|root| self.places.iter().any(|place| contains(root, place))))
    }

    /// Gives those that are partitioned.
    fn look_at_tables(&mut self, database: &DatabaseName, most: usize) -> Result<Vec<Partitioned>> {
        let mut partitioned = Vec::new();
        self.client.each_table(database, most, |raw| {
            let (id, name) = (table::id(raw)?, table::name(raw)?);
            self.note(id, &name, Vec::new(), table::place(raw));
            let keys = Vec::from_iter(structs(raw, table::KEYS).iter().map(|key| text(key, 1).to_lowercase()));
            let location = raw.get(table::STORAGE).map(|stored| location(stored, storage::LOCATION));
            if let Some(location) = location.filter(|location| !location.is_empty() && !keys.is_empty()) {
                partitioned.push(Partitioned { id, name, location, keys });
            }
            Ok(())
        })?;
        Ok(partitioned)
    }

    fn look_at_partitions(&mut self, table: &Partitioned, names: &[String]) -> Result<()> {
        for batch in names.chunks(BATCH) {
            for raw in self.client.raw_partitions(&table.name, batch)? {
                if let Some(place) = table.place_if_displaced(&raw) {
                    self.note(table.id, &table.name, texts(&raw, partition::VALUES), place);
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, id: TableId, table: &TableName, partition: Vec<String>, location: String) {
        let overlaps = |place: &&str| contains(&location, place) || contains(place, &location);
        if !location.is_empty() && self.places.iter().any(overlaps) {
            self.users.push(LocationUser { id, table: table.clone(), partition, location });
        }
    }
}

impl Partitioned {
    fn place_if_displaced(&self, raw: &Struct) -> Option<String> {
        let (place, values) = (partition::place(raw), texts(raw, partition::VALUES));
        let name = partition_name(self.keys.iter().zip(&values).map(|(key, value)| (key.as_str(), value.as_str())));
        (place != format!("{}/{name}", self.location.trim_end_matches('/'))).then_some(place)
    }
}

impl Client {
    pub(crate) fn displaced_partitions(&self, table: &Table) -> Result<Vec<Partition>> {
        if table.kind == TableKind::View {
            return Ok(Vec::new());
        }
        let mut partitions = self.partitions(table, &PartitionFilter::All)?;
        partitions.retain(|each| {
            each.real_location.is_some() || each.location != table.new_partition(each.values.clone()).location
        });
        Ok(partitions)
    }
}

fn contains(outer: &str, inner: &str) -> bool {
    inner.strip_prefix(outer.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
