//! Reading and writing the partitions of one table.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rusqlite::{Params, Row, params};
use skep_types::{Column, Properties, TableName};

use super::search::Search;
use super::{Db, key, signed, text, unsigned};
use crate::descriptor::{default_location, name_for};
use crate::{Error, IfExists, Partition, PartitionFilter, Result, StorageDescriptor, TableId};

/// A query for whole partitions, from a table named `p`.
macro_rules! select {
    ($from:literal) => {
        concat!("SELECT p.key, p.storage, p.created, p.location, p.real_location, p.properties FROM ", $from)
    };
}

pub(super) struct Partitions<'a> {
    db: Db<'a>,
    table: i64,
    name: TableName,
    location: String,
    keys: Vec<Column>,
    storages: HashMap<i64, Arc<StorageDescriptor>>,
}

impl<'a> Partitions<'a> {
    pub(super) fn of(db: Db<'a>, table: TableId) -> Result<Option<Self>> {
        db.first("SELECT database, name, location, partition_keys FROM tables WHERE id = ?", [table.0], |row| {
            Ok(Self {
                db,
                table: table.0,
                name: super::lookup::table_name(row)?,
                location: db.home.unpack(text(row, 2)?),
                keys: serde_json::from_str(text(row, 3)?)?,
                storages: HashMap::new(),
            })
        })
    }

    pub(super) fn find(&mut self, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        const BY_KEY: &str = select!("partitions p WHERE table_id = ? AND key >= ? AND key < ?");
        const BY_ROTATION: &str = select!(
            "rotations r CROSS JOIN partitions p ON p.table_id = r.table_id AND p.key = r.key
             WHERE r.table_id = ? AND r.start = ? AND r.rotated >= ? AND r.rotated < ?"
        );
        let (table, mut found) = (self.table, Vec::new());
        for search in Search::for_filter(filter, &self.keys) {
            let ranges = search.ranges(self.keys.len());
            for (low, high) in &ranges.bounds {
                let mut partitions = match ranges.start {
                    0 => self.load(BY_KEY, params![table, low, high])?,
                    start => self.load(BY_ROTATION, params![table, signed(start as u64), low, high])?,
                };
                partitions.retain(|partition| !ranges.partial || search.matches(&self.keys, &partition.values));
                found.append(&mut partitions);
            }
        }
        found.sort_by(|a, b| a.values.cmp(&b.values));
        found.dedup_by(|a, b| a.values == b.values);
        Ok(found)
    }

    pub(super) fn get(&mut self, values: &[String]) -> Result<Option<Partition>> {
        let (table, key) = (self.table, self.encode(values)?.concat());
        Ok(self.load(select!("partitions p WHERE table_id = ? AND key = ?"), params![table, key])?.pop())
    }

    pub(super) fn displaced(&mut self) -> Result<Vec<Partition>> {
        let select = select!(
            "places d CROSS JOIN partitions p ON p.table_id = d.table_id AND p.key = d.key WHERE d.table_id = ?"
        );
        self.load(select, [self.table])
    }

    fn load(&mut self, select: &str, params: impl Params) -> Result<Vec<Partition>> {
        let db = self.db;
        db.all(select, params, |row| self.partition_from(row))
    }

    fn partition_from(&mut self, row: &Row<'_>) -> Result<Partition> {
        let optional = |column| Ok::<_, Error>(row.get_ref(column)?.as_str_or_null()?);
        let values = key::decode(row.get_ref(0)?.as_blob()?, self.keys.len())?;
        Ok(Partition {
            location: match optional(3)? {
                Some(stored) => self.db.home.unpack(stored),
                None => default_location(&self.location, &self.keys, &values),
            },
            real_location: optional(4)?.map(|stored| self.db.home.unpack(stored)),
            values,
            storage: self.storage(row.get(1)?)?,
            created: unsigned(row, 2)?,
            properties: optional(5)?.map_or(Ok(Properties::new()), serde_json::from_str)?,
        })
    }

    fn storage(&mut self, id: i64) -> Result<Arc<StorageDescriptor>> {
        Ok(Arc::clone(match self.storages.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let parse = |row: &Row<'_>| Ok(serde_json::from_str(text(row, 0)?)?);
                let stored = self.db.first("SELECT json FROM storages WHERE id = ?", [id], parse)?;
                slot.insert(stored.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
            }
        }))
    }

    pub(super) fn put(&self, partitions: &[Partition], if_exists: IfExists) -> Result<()> {
        for run in partitions.chunk_by(|a, b| a.storage == b.storage) {
            let storage = self.store_descriptor(&run[0].storage)?;
            for partition in run {
                if if_exists == IfExists::Replace {
                    self.remove(&partition.values)?;
                }
                if !self.insert(partition, storage)? && if_exists == IfExists::Fail {
                    return Err(Error::PartitionExists(self.name.clone(), name_for(&self.keys, &partition.values)));
                }
            }
        }
        Ok(())
    }

    fn store_descriptor(&self, storage: &StorageDescriptor) -> Result<i64> {
        let row = params![self.table, serde_json::to_string(storage)?];
        self.db.run("INSERT OR IGNORE INTO storages (table_id, json) VALUES (?, ?)", row)?;
        let id =
            self.db.first("SELECT id FROM storages WHERE table_id = ? AND json = ?", row, |row| Ok(row.get(0)?))?;
        Ok(id.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// Gives false if the partition exists.
    fn insert(&self, partition: &Partition, storage: i64) -> Result<bool> {
        let (db, parts) = (self.db, self.encode(&partition.values)?);
        let key = parts.concat();
        let displaced = partition.real_location.is_some()
            || partition.location != default_location(&self.location, &self.keys, &partition.values);
        let location = displaced.then(|| db.home.pack(&partition.location));
        let real = partition.real_location.as_deref().map(|location| db.home.pack(location));
        let properties = Some(&partition.properties).filter(|map| !map.is_empty()).map(serde_json::to_string);
        let row = params![self.table, key, storage, signed(partition.created), location, real, properties.transpose()?];
        if db.run("INSERT OR IGNORE INTO partitions VALUES (?, ?, ?, ?, ?, ?, ?)", row)? == 0 {
            return Ok(false);
        }
        for (start, rotated) in rotations(&parts) {
            db.run("INSERT INTO rotations VALUES (?, ?, ?, ?)", params![self.table, start, rotated, key])?;
        }
        if let Some(place) = real.or(location) {
            db.run("INSERT INTO places VALUES (?, ?, ?)", params![self.table, key, place])?;
        }
        Ok(true)
    }

    pub(super) fn remove(&self, values: &[String]) -> Result<()> {
        let parts = self.encode(values)?;
        let row = params![self.table, parts.concat()];
        self.db.run("DELETE FROM partitions WHERE table_id = ? AND key = ?", row)?;
        self.db.run("DELETE FROM places WHERE table_id = ? AND key = ?", row)?;
        for (start, rotated) in rotations(&parts) {
            let delete = "DELETE FROM rotations WHERE table_id = ? AND start = ? AND rotated = ?";
            self.db.run(delete, params![self.table, start, rotated])?;
        }
        Ok(())
    }

    fn encode(&self, values: &[String]) -> Result<Vec<Vec<u8>>> {
        if values.len() != self.keys.len() || values.is_empty() {
            return Err(Error::WrongValueCount {
                table: self.name.clone(),
                keys: self.keys.len(),
                values: values.len(),
            });
        }
        Ok(key::encode_each(&self.keys, values))
    }
}

fn rotations(parts: &[Vec<u8>]) -> impl Iterator<Item = (i64, Vec<u8>)> {
    (1..parts.len()).map(|start| (signed(start as u64), [parts[start..].concat(), parts[..start].concat()].concat()))
}
