//! The handle, and its look-ups in the catalog.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use skep_catalog::{Catalog, Change, Database, PRIVATE_DIRECTORY, Partition, PartitionFilter, Table, TableKind};
use skep_storage::{Location, Storage};
use skep_types::{DatabaseName, TableName};

use crate::commit::Wasted;
use crate::pins::Pins;
use crate::read::RecentMoves;
use crate::temporary::Temporary;
use crate::{Error, Result};

/// How a [`Warehouse`] behaves.
#[derive(Debug, Clone)]
pub struct Options {
    /// Refuse every change.
    pub read_only: bool,
    /// How long removed files are kept, unless the warehouse has [`TRASH_DAYS`](crate::TRASH_DAYS). Writes clear what
    /// is older. The default is seven days.
    pub trash_retention: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { read_only: false, trash_retention: Duration::from_hours(7 * 24) }
    }
}

/// A catalog, the stores that hold its tables, and a root for those with no location of their own.
///
/// Each change is all or nothing among the handles and processes that share the catalog, and is durable when it
/// returns. A change that has to wait for another needs a Tokio runtime with its timer enabled.
///
/// Clones are cheap and share their temporary tables, which hide lasting tables of the same name.
#[derive(Debug, Clone)]
pub struct Warehouse {
    pub(crate) core: Arc<Core>,
    pub(crate) temporary: Arc<Temporary>,
    pub(crate) pins: Option<Arc<Mutex<Pins>>>,
}

/// What all sessions of a warehouse share.
#[derive(Debug, Clone)]
pub(crate) struct Core {
    pub(crate) catalog: Arc<dyn Catalog>,
    pub(crate) storage: Storage,
    pub(crate) root: Location,
    /// The root as the catalog spells it.
    declared_root: Location,
    /// The hidden directory for the trash and for temporary tables.
    pub(crate) private: Location,
    pub(crate) options: Options,
    pub(crate) recent_moves: Arc<RecentMoves>,
    pub(crate) commits: Arc<AtomicU64>,
    pub(crate) wasted: Arc<Wasted>,
}

impl Warehouse {
    /// Opens a warehouse. A new catalog gets the database `default`, located at the root.
    pub fn open(catalog: Arc<dyn Catalog>, storage: Storage, root: &Location, options: Options) -> Result<Self> {
        let (given, root) = (root, storage.canonical(root)?);
        // Other programs may know a store by one of its schemes only, and know nothing of a mount.
        let is_plain = given.scheme() == "file" && storage.mounted(given).is_none();
        let declared_root = if is_plain { &root } else { given }.clone();
        let private = storage.canonical(&root.child(PRIVATE_DIRECTORY))?;
        let (recent_moves, commits, wasted) = Default::default();
        let core =
            Arc::new(Core { catalog, storage, root, declared_root, private, options, recent_moves, commits, wasted });
        let warehouse = Self { temporary: Arc::new(Temporary::new(&core)), core, pins: None };
        if !warehouse.is_read_only() && warehouse.catalog().database(&DatabaseName::default())?.is_none() {
            ensure_database(&**warehouse.catalog(), warehouse.default_database())?;
        }
        Ok(warehouse)
    }

    /// Another handle with its own count of [commits](Self::commits), and with temporary tables of its own, which
    /// vanish when its last clone is dropped.
    pub fn session(&self) -> Self {
        let core = Arc::new(Core { commits: Arc::default(), ..Core::clone(&self.core) });
        Self { temporary: Arc::new(Temporary::new(&core)), core, pins: self.pins.clone() }
    }

    /// The same session on other adapters, such as those for its own credentials.
    pub fn with_storage(&self, storage: Storage) -> Self {
        let core = Core { storage, wasted: Arc::default(), ..Core::clone(&self.core) };
        Self { core: Arc::new(core), ..self.clone() }
    }

    /// The root as the locations in the catalog spell it.
    pub fn declared_root(&self) -> &Location {
        &self.core.declared_root
    }

    /// The canonical location of the root.
    pub fn root(&self) -> &Location {
        &self.core.root
    }

    /// The storage adapters.
    pub fn storage(&self) -> &Storage {
        &self.core.storage
    }

    /// The catalog of lasting tables. Changes made directly to it bypass the locks and guards.
    pub fn catalog(&self) -> &Arc<dyn Catalog> {
        &self.core.catalog
    }

    /// Whether every change is refused.
    pub fn is_read_only(&self) -> bool {
        self.core.options.read_only
    }

    /// Refuses an operation, by its name, if the warehouse is open for reading only.
    pub fn require_writable(&self, operation: &str) -> Result<()> {
        if self.is_read_only() { Err(Error::ReadOnly(operation.into())) } else { Ok(()) }
    }

    /// How many lasting changes this handle and its clones have taken to their commit. Once the number has risen
    /// during a statement, cancelling that statement does not undo it.
    pub fn commits(&self) -> u64 {
        self.core.commits.load(Ordering::SeqCst)
    }

    /// All databases, by name.
    pub fn databases(&self) -> Result<Vec<Database>> {
        let mut databases = self.catalog().databases()?;
        if let Err(position) = databases.binary_search_by(|database| database.name.cmp(&DatabaseName::default())) {
            databases.insert(position, self.default_database());
        }
        Ok(databases)
    }

    /// The database of this name, if there is one.
    pub fn find_database(&self, name: &DatabaseName) -> Result<Option<Database>> {
        let found = self.catalog().database(name)?.or_else(|| name.is_default().then(|| self.default_database()));
        found.iter().try_for_each(|database| self.check_database_pin(database))?;
        Ok(found)
    }

    /// The database of this name, which must exist.
    pub fn database(&self, name: &DatabaseName) -> Result<Database> {
        Ok(self.find_database(name)?.ok_or_else(|| skep_catalog::Error::NoSuchDatabase(name.clone()))?)
    }

    /// The names of the tables and views of a database, in order, with their kinds.
    pub fn table_names(&self, database: &DatabaseName) -> Result<Vec<(TableName, TableKind)>> {
        self.database(database)?;
        let mut names = BTreeMap::new();
        for catalog in self.catalogs().rev() {
            names.extend(catalog.table_names(database)?);
        }
        Ok(names.into_iter().collect())
    }

    /// The same names alone, without their database's, which is much quicker among thousands.
    pub fn bare_table_names(&self, database: &DatabaseName) -> Result<Vec<String>> {
        self.database(database)?;
        let mut names = self.catalog().bare_table_names(database)?;
        if let Some(temporary) = self.temporary.catalog_if_used() {
            names.extend(temporary.bare_table_names(database)?);
            names.sort();
            names.dedup();
        }
        Ok(names)
    }

    /// The table or view of this name, if there is one.
    pub fn find_table(&self, name: &TableName) -> Result<Option<Table>> {
        self.first_table(|catalog| catalog.table(name))
    }

    fn first_table(&self, find: impl Fn(&dyn Catalog) -> skep_catalog::Result<Option<Table>>) -> Result<Option<Table>> {
        let found = self.catalogs().find_map(|catalog| find(catalog).transpose()).transpose()?;
        found.iter().try_for_each(|table| self.check_table_pin(table))?;
        Ok(found)
    }

    /// Like [`Warehouse::find_table`] for a query, [perhaps without its constraints](Catalog::table_to_read).
    pub fn find_table_to_read(&self, name: &TableName) -> Result<Option<Table>> {
        self.first_table(|catalog| catalog.table_to_read(name))
    }

    /// The table or view of this name, which must exist.
    pub fn table(&self, name: &TableName) -> Result<Table> {
        Ok(self.find_table(name)?.ok_or_else(|| skep_catalog::Error::NoSuchTable(name.clone()))?)
    }

    /// The registered partitions that match, and [perhaps more](PartitionFilter), ordered by their values as text.
    pub fn partitions(&self, table: &Table, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        Ok(self.catalog_of(table)?.partitions(table.id, filter)?)
    }

    /// The registered partition with exactly these values.
    pub fn partition(&self, table: &Table, values: &[String]) -> Result<Option<Partition>> {
        Ok(self.catalog_of(table)?.partition(table.id, values)?)
    }

    /// A table that has files, and so is not a view.
    pub(crate) fn stored_table(&self, name: &TableName) -> Result<Table> {
        Some(self.table(name)?).filter(|table| table.kind != TableKind::View).ok_or_else(|| Error::IsView(name.clone()))
    }

    pub(crate) fn catalog_of(&self, table: &Table) -> Result<&dyn Catalog> {
        if table.temporary { self.temporary.catalog() } else { Ok(&**self.catalog()) }
    }

    /// The catalogs in the order in which names are looked up.
    pub(crate) fn catalogs(&self) -> impl DoubleEndedIterator<Item = &dyn Catalog> {
        self.temporary.catalog_if_used().into_iter().chain([&**self.catalog()])
    }

    fn default_database(&self) -> Database {
        let comment = Some("Default Hive database".into());
        let owner = skep_catalog::Owner { name: "public".into(), is_role: true };
        Database {
            location: self.declared_root().to_string(),
            comment,
            owner,
            ..Database::new(DatabaseName::default())
        }
    }
}

pub(crate) fn ensure_database(catalog: &dyn Catalog, database: Database) -> Result<()> {
    match catalog.apply(&[Change::CreateDatabase(database)]) {
        Err(skep_catalog::Error::DatabaseExists(_)) => Ok(()),
        other => Ok(other?),
    }
}
