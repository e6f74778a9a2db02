//! Skep's own records, each in one partition of a view. Their form is a stored format.
//!
//! A view's partitions have no directories, and a unique index in every Metastore's database lets only one client add a
//! partition of a given name. A record is JSON, compressed and in Base64, cut to fit the partition's parameters.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use skep_catalog::{Database, Owner, StorageDescriptor, Table, TableId, TableKind, ViewText};
use skep_thrift::{Map, Struct};
use skep_types::{Column, HiveType, TableName};

use crate::Error;
use crate::client::{BATCH, Client};
use crate::convert::partition::{PARAMETERS, VALUES};
use crate::convert::{properties, seconds, texts};
use crate::error::Result;
use crate::partitions::{NO_LIMIT, values_in};

/// The database that holds the journal of writes and the trash's records. The catalog does not show it.
pub const JOURNAL_DATABASE: &str = "skep_journal";
const VIEW: &str = "records";

/// A partition's parameter has 4,000 characters in a Metastore 3.
const PIECE: usize = 3_900;
/// The most bytes of JSON in one record.
const LARGEST: u64 = 4 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// The journal after so many updates, or the sign of an update that asks to go first.
    State,
    /// What a write does to files.
    Plan,
    /// What it does to definitions.
    Steps,
    /// An entry of the trash, tagged with the time of its removal.
    Trash,
    /// What that entry holds.
    Kept,
    /// A grant on a location.
    Location,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Plan => "plan",
            Self::Steps => "steps",
            Self::Trash => "trash",
            Self::Kept => "kept",
            Self::Location => "location",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) kind: Kind,
    pub(crate) number: i64,
    /// Letters and digits, or nothing.
    pub(crate) tag: String,
}

impl Key {
    pub(crate) fn numbered(kind: Kind, number: i64) -> Self {
        Self { kind, number, tag: String::new() }
    }

    fn id(&self) -> String {
        format!("{}-{}", self.number, self.tag)
    }

    fn name(&self) -> String {
        format!("kind={}/id={}", self.kind.name(), self.id())
    }

    /// The partition that holds a value under this key.
    pub(crate) fn holding(&self, value: &impl Serialize) -> Struct {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        let packed =
            packer.write_all(&serde_json::to_vec(value).expect("records have text for keys")).and(packer.finish());
        let text = BASE64_STANDARD.encode(packed.expect("a vector takes every write"));
        let pieces = text.as_bytes().chunks(PIECE).map(String::from_utf8_lossy).enumerate();
        let parameters = Map::of_strings(pieces.map(|(at, piece)| (format!("piece.{at:08}"), piece)));
        let placed = Struct::new().with(VALUES, vec![self.kind.name(), &self.id()]);
        placed.with(2, JOURNAL_DATABASE).with(3, VIEW).with(PARAMETERS, parameters)
    }

    pub(crate) fn missing(&self) -> Error {
        Error::Record { key: self.name(), source: "it is missing".into() }
    }
}

fn unpack<T: DeserializeOwned>(raw: &Struct) -> Result<T> {
    let pieces = properties(raw, PARAMETERS).into_iter().filter(|(key, _)| key.starts_with("piece."));
    let read = || -> Result<T, Box<dyn std::error::Error + Send + Sync>> {
        let packed = BASE64_STANDARD.decode(String::from_iter(pieces.map(|(_, piece)| piece)))?;
        let json = std::io::Read::take(GzDecoder::new(&packed[..]), LARGEST);
        Ok(serde_json::from_reader(std::io::BufReader::new(json))?)
    };
    read().map_err(|source| Error::Record { key: texts(raw, VALUES).join("/"), source })
}

fn view_name() -> TableName {
    TableName::new(JOURNAL_DATABASE, VIEW).expect("both names are plain")
}

impl Client {
    /// The keys of one kind, in order.
    pub(crate) fn keys(&self, kind: Kind) -> Result<Vec<Key>> {
        let arguments = self.naming(&view_name()).with(3, vec![kind.name(), ""]).with(4, NO_LIMIT);
        // All processes list and change these rows at once, so this may be the victim of a deadlock.
        let listed =
            super::persistently(|| self.find("get_partition_names_ps", arguments.clone(), 2))?.unwrap_or_default();
        let key = |name: &String| {
            let id = values_in(name).pop()?;
            let (number, tag) = id.split_once('-')?;
            Some(Key { kind, number: number.parse().ok()?, tag: tag.into() })
        };
        let mut keys = Vec::from_iter(texts(&listed, 0).iter().filter_map(key));
        keys.sort();
        Ok(keys)
    }

    /// A record, with the time by the Metastore's clock at which it was added.
    pub(crate) fn record<T: DeserializeOwned>(&self, key: &Key) -> Result<Option<(T, u64)>> {
        let found = self.raw_partitions(&view_name(), &[key.name()])?;
        found.first().map(|raw| Ok((unpack(raw)?, seconds(raw, 4)))).transpose()
    }

    /// Those of these records that exist, in any order.
    pub(crate) fn records<T: DeserializeOwned>(&self, keys: &[Key]) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for batch in keys.chunks(BATCH) {
            for raw in self.raw_partitions(&view_name(), &Vec::from_iter(batch.iter().map(Key::name)))? {
                found.push(unpack(&raw)?);
            }
        }
        Ok(found)
    }

    /// Adds those of these records whose keys are free.
    pub(crate) fn put_records(&self, records: Vec<Struct>) -> Result<()> {
        self.with_view(|| self.add_raw_partitions(&view_name(), records.clone(), true)).map(drop)
    }

    /// Adds a record, and fails if its key is taken. Gives the time by the Metastore's clock.
    pub(crate) fn add_record(&self, record: &Struct) -> Result<u64> {
        let added = self.with_view(|| self.add_raw_partitions(&view_name(), vec![record.clone()], false))?;
        Ok(seconds(added.first().ok_or(skep_thrift::Error::Field(1))?, 4))
    }

    pub(crate) fn delete_records(&self, keys: &[Key]) -> Result<()> {
        self.drop_partitions(&view_name(), &Vec::from_iter(keys.iter().map(Key::name)))
    }

    /// Makes the view if its absence is why partitions cannot be added.
    fn with_view<T>(&self, add: impl Fn() -> Result<T>) -> Result<T> {
        match add() {
            Err(Error::Refused { exception, .. }) if exception != 2 && self.raw_table(&view_name())?.is_none() => {}
            outcome => return outcome,
        }
        let (name, owner) = (view_name(), Owner { name: self.options.user.clone(), is_role: false });
        let comment = Some("The journal of Skep's writes, and its trash".into());
        let database = Database { comment, owner: owner.clone(), ..Database::new(name.database().clone()) };
        let column = |name| Column::new(name, HiveType::String);
        let query = "SELECT '' AS `record`, '' AS `kind`, '' AS `id`";
        let storage = StorageDescriptor { columns: vec![column("record")], ..StorageDescriptor::default() };
        let view = Table {
            id: TableId(0),
            partition_keys: vec![column("kind"), column("id")],
            view: Some(ViewText { original: query.into(), expanded: query.into() }),
            owner,
            ..Table::new(name, TableKind::View, storage)
        };
        // Another process may be doing the same.
        super::persistently(|| self.put_database(None, &database))?;
        super::persistently(|| self.create_table(&view))?;
        add()
    }
}
