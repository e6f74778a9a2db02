//! The bytes that a task starts from, and what is kept out of them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, BufWriter};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::SystemTime;

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skep_catalog::Table;
use skep_formats::value::Zone;
use skep_functions::Context;
use skep_storage::Location;
use skep_types::{DatabaseName, Properties};

use super::names::{Names, Record};
use super::recipe::{Digest, Recipe};
use crate::scope::{SchemaFiles, Scope};
use crate::settings::Settings;
use crate::write::WriteOrder;
use crate::{Engine, Error, Monitor, Result, secrets};

#[derive(Serialize, Deserialize)]
pub(super) struct Order<'a> {
    pub(super) surroundings: Surroundings,
    pub(super) recipe: Cow<'a, Recipe>,
    /// That of the plan which the client has made of the recipe.
    pub(super) digest: Digest,
    pub(super) output: Output,
}

/// What the last stage does with its rows.
#[derive(Serialize, Deserialize)]
pub(crate) enum Output {
    Rows,
    Files(Arc<WriteOrder>),
}

/// What a statement has seen of its session.
#[derive(Serialize, Deserialize)]
pub(super) struct Surroundings {
    settings: BTreeMap<String, String>,
    zone: String,
    start_time: SystemTime,
    database: DatabaseName,
    user: String,
    /// They say what the locations mean.
    mounts: Vec<(Location, Location)>,
    names: Record,
    schema_files: Vec<(String, String)>,
    registered_functions: BTreeSet<String>,
}

impl Surroundings {
    pub(super) fn of(scope: &Scope) -> Self {
        Self {
            settings: scope.settings.for_executors(),
            zone: scope.context.time_zone().to_string(),
            start_time: scope.context.start_time(),
            database: scope.database.clone(),
            user: scope.context.user().into(),
            mounts: scope
                .warehouse
                .storage()
                .mounts()
                .map(|(prefix, target)| (prefix.clone(), target.clone()))
                .collect(),
            names: scope.names.record(scope.rights.is_served()),
            schema_files: scope.schema_files.fetched(),
            registered_functions: scope.context.ties().registered,
        }
    }

    /// The scope in which tasks are planned. It has the stores, formats, functions and memory of `host`.
    pub(super) fn enter(self, host: &Scope, threads: NonZeroUsize) -> Result<Arc<Scope>> {
        let functions = &host.engine.functions;
        if let Some(name) = self.registered_functions.iter().find(|name| !functions.is_registered(name)) {
            return Err(Error::invalid(format!("the function {name} is registered on the client, but not here")));
        }
        let zone = Zone::parse(&self.zone).ok_or_else(|| Error::unsupported(format!("the time zone {}", self.zone)))?;
        let settings = Arc::new(Settings::of_client(self.settings));
        let looked_up = Arc::clone(&settings);
        let context = Context::default()
            .with_time_zone(zone)
            .with_start_time(self.start_time)
            .with_database(self.database.as_str())
            .with_user(self.user)
            .with_settings(move |name| looked_up.value(name).map(str::to_owned));
        let storage = self
            .mounts
            .into_iter()
            .fold(host.warehouse.storage().clone(), |all, (prefix, target)| all.with_mount(prefix, target));
        Ok(Arc::new(Scope {
            warehouse: host.warehouse.with_storage(storage),
            engine: Arc::new(Engine { threads, cluster: None, ..Engine::clone(&host.engine) }),
            database: self.database,
            binder_settings: settings.for_binder()?,
            settings,
            macros: Arc::new(self.names.macros()?),
            schema_files: Arc::new(SchemaFiles::with(self.schema_files)),
            names: Arc::new(Names::Replayed(self.names)),
            monitor: Monitor::default(),
            context,
            ..host.clone()
        }))
    }
}

pub(crate) fn keep_shippable(properties: &mut Properties) {
    properties.retain(|name, _| !secrets::may_name_a_secret(name));
}

/// A table without the properties that may be secrets, which no format reads.
pub(crate) fn shippable_table(table: &Table) -> Table {
    let mut table = table.clone();
    keep_shippable(&mut table.properties);
    keep_shippable(&mut Arc::make_mut(&mut table.storage).serde_properties);
    table
}

/// CBOR keeps each bit of a double, and lists of files shrink to a small part of their size.
pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let encode = || {
        let mut writer = BufWriter::new(ZlibEncoder::new(Vec::new(), Compression::fast()));
        ciborium::into_writer(value, &mut writer).map_err(std::io::Error::other)?;
        writer.into_inner()?.finish()
    };
    encode().map_err(Error::io("encode a message for the cluster"))
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let decoded = ciborium::from_reader(BufReader::new(ZlibDecoder::new(bytes)));
    decoded.map_err(std::io::Error::other).map_err(Error::io("decode a message of the cluster"))
}
