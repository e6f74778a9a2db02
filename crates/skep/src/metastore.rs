//! A Hive Metastore as the catalog, or as the source of a local one.

use std::path::PathBuf;
use std::time::Duration;

use skep_catalog::{Catalog, Change, Database, IfExists, PartitionFilter, Table, TableId, TableKind};
pub use skep_catalog_hms::{Error, Metastore, Options};
use skep_exec::{ErrorKind, Result};
use skep_storage::Configuration;
use skep_table::{READ_ONLY, Warehouse};
use skep_types::{DatabaseName, TableName};

/// Connects to the Metastore at these comma-separated addresses, with the choices that these settings make.
pub fn connect(uris: &str, settings: &Configuration, read_only: bool) -> Result<Metastore> {
    let seconds = |key: &str| -> Result<Option<Duration>> {
        let invalid = |_| ErrorKind::Invalid(format!("{key} takes a number of seconds, such as 30s"));
        let number = settings.get(key)?.map(|text| text.trim_end_matches('s').parse()).transpose().map_err(invalid)?;
        Ok(number.map(Duration::from_secs))
    };
    let default = Options::default();
    let options = Options {
        read_only,
        catalog: settings.get("metastore.catalog.default")?.unwrap_or(default.catalog),
        timeout: seconds("hive.metastore.client.socket.timeout")?.unwrap_or(default.timeout),
        connect_timeout: seconds("hive.metastore.client.connection.timeout")?.unwrap_or(default.connect_timeout),
        lease: seconds("skep.metastore.lease")?.unwrap_or(default.lease),
        ..default
    };
    Ok(Metastore::connect(uris, options)?)
}

/// Where this user's results are cached, since a Metastore has no directory on this machine.
pub(crate) fn result_directory() -> PathBuf {
    let given = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let cache = given.or_else(|| Some(std::env::home_dir()?.join(".cache"))).unwrap_or_else(std::env::temp_dir);
    cache.join("skep-results")
}

/// What [`copy_definitions`] did with one table or view.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Copied {
    /// It is copied, with this many partitions.
    Done(usize),
    /// It is left out, for this reason.
    Skipped(String),
}

/// Copies the tables and views of a database into a warehouse's catalog, or only the one that is named, and tells
/// `report` of each. It changes nothing in `source`, and touches no file.
///
/// Each table becomes an external one that never purges and is [read-only](READ_ONLY). A new database lies in the
/// warehouse, so that new tables do not land among the source's.
pub fn copy_definitions(
    source: &dyn Catalog,
    target: &Warehouse,
    (database, table): (&DatabaseName, Option<&TableName>),
    mut report: impl FnMut(&TableName, Copied),
) -> skep_table::Result<()> {
    target.require_writable("copying definitions")?;
    let found = source.database(database)?.ok_or_else(|| skep_catalog::Error::NoSuchDatabase(database.clone()))?;
    let names = match table {
        Some(name) => vec![name.clone()],
        None => source.table_names(database)?.into_iter().map(|(name, _)| name).collect(),
    };
    if target.catalog().database(database)?.is_none() {
        let location = target.declared_root().child(&database.directory_name()).into();
        target.catalog().apply(&[Change::CreateDatabase(Database { location, managed_location: None, ..found })])?;
    }
    for name in &names {
        let outcome = match source.table(name) {
            Ok(Some(found)) => copy_table(source, &**target.catalog(), found),
            Ok(None) if table.is_none() => continue,
            Ok(None) => Err(skep_catalog::Error::NoSuchTable(name.clone())),
            Err(error) => Err(error),
        };
        match outcome {
            Err(skep_catalog::Error::Unservable { reason, .. }) => report(name, Copied::Skipped(reason)),
            other => report(name, other?),
        }
    }
    Ok(())
}

fn copy_table(source: &dyn Catalog, target: &dyn Catalog, table: Table) -> skep_catalog::Result<Copied> {
    if table.has_flag("transactional") {
        return Ok(Copied::Skipped(
            "it is transactional, and only the Metastore knows which of its writes count".into(),
        ));
    }
    if target.table(&table.name)?.is_some() {
        return Ok(Copied::Skipped("the catalog has a table of this name".into()));
    }
    let partitions = source.partitions(table.id, &PartitionFilter::All)?;
    let mut copy = Table { id: TableId::generate(), version: 0, ..table };
    if copy.kind != TableKind::View {
        copy.kind = TableKind::External;
        copy.properties.retain(|key, _| !["external.table.purge", "auto.purge", "skip.trash"].contains(&key.as_str()));
        copy.properties.insert(READ_ONLY.into(), "true".into());
    }
    let (count, table) = (partitions.len(), copy.id);
    target
        .apply(&[Change::CreateTable(copy), Change::PutPartitions { table, partitions, if_exists: IfExists::Fail }])?;
    Ok(Copied::Done(count))
}
