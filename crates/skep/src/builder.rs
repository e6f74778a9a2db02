//! Opening a warehouse.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skep_catalog::{Catalog, DEFAULT_FILE, SqliteCatalog};
use skep_exec::cluster::Cluster;
use skep_exec::{Checker, Engine, ErrorKind, Policy, QueryLog, Result, Session};
use skep_formats::FormatRegistry;
use skep_functions::Functions;
use skep_storage::{Configuration, Location, Storage, StorageAdapter};
use skep_storage_local::LocalAdapter;
use skep_table::{Options, Warehouse};

use crate::projection::Paths;

/// An open warehouse. Clones are cheap, and any number of sessions and processes may use one warehouse at a time.
#[derive(Debug, Clone)]
pub struct Skep {
    engine: Arc<Engine>,
}

impl Skep {
    /// Opens the warehouse in a directory, which is created if it is missing. The directory is a path or a URL.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Self::builder(directory).open()
    }

    /// An empty warehouse that vanishes with its last session. Its catalog is in memory, and its managed tables are in
    /// the system's temporary directory. External tables are left as they are.
    pub fn temporary() -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("skep-").tempdir();
        let scratch =
            scratch.map_err(|source| ErrorKind::Io { action: "make a temporary directory".into(), source })?;
        let (builder, root) = (Self::builder(&scratch), Location::from_path(&scratch)?);
        let (results, catalog) = (scratch.path().join(".results"), Arc::new(SqliteCatalog::in_memory()?));
        builder.start(&root, results, catalog, Paths { _scratch: Some(scratch) })
    }

    /// Like [`Skep::open`], with choices.
    pub fn builder(directory: impl AsRef<Path>) -> Builder {
        Builder {
            directory: Some(directory.as_ref().into()),
            catalog: None,
            options: Options::default(),
            storage: built_in_stores(),
            threads: None,
            memory_limit: None,
            query_log: None,
            cluster: None,
            functions: None,
            formats: None,
        }
    }

    /// Like [`Skep::builder`], for the warehouse of the Hive Metastore at `thrift://HOST:PORT`, or at the first to
    /// answer of several such addresses with commas between. Its root is the location of the database `default`.
    pub fn metastore(uris: &str) -> Builder {
        Builder { directory: None, ..Self::builder("").catalog(uris) }
    }

    /// A new session in the database `default`.
    pub fn session(&self) -> Session {
        Session::new(Arc::clone(&self.engine))
    }

    /// A new session for a user who may do only what the policy and the grants allow. The caller vouches for the name.
    pub fn served_session(&self, user: &str, policy: &Arc<Policy>) -> Session {
        Session::served(Arc::clone(&self.engine), user, Arc::clone(policy))
    }
}

/// The choices for opening a [`Skep`].
#[derive(Debug)]
#[must_use]
pub struct Builder {
    /// Only a Metastore can do without.
    directory: Option<PathBuf>,
    catalog: Option<PathBuf>,
    options: Options,
    storage: Storage,
    threads: Option<NonZeroUsize>,
    memory_limit: Option<usize>,
    query_log: Option<PathBuf>,
    cluster: Option<Arc<dyn Cluster>>,
    functions: Option<Functions>,
    formats: Option<FormatRegistry>,
}

impl Builder {
    /// The catalog's SQLite file, or a [Metastore](Skep::metastore)'s addresses. The default is hidden inside the
    /// warehouse.
    pub fn catalog(self, file: impl AsRef<Path>) -> Self {
        Self { catalog: Some(file.as_ref().into()), ..self }
    }

    /// Whether to refuse every change. A missing warehouse then reads as empty, and is not created.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.options.read_only = read_only;
        self
    }

    /// How many threads one statement keeps busy. The default, and 0, is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: NonZeroUsize::new(threads), ..self }
    }

    /// How many bytes of memory all running statements may take together. Sorts, groupings and joins spill to the
    /// temporary directory to stay below it. The default is three quarters of the machine's or the container's.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// Runs queries, and the writes that they feed, on a cluster such as that of the crate `skep-cluster`.
    pub fn cluster(self, cluster: Arc<dyn Cluster>) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    /// Appends a line of JSON to this file for each statement: who ran what, how it ended, and what it took.
    pub fn query_log(self, file: impl AsRef<Path>) -> Self {
        Self { query_log: Some(file.as_ref().into()), ..self }
    }

    /// The functions that queries can call, in place of the built-in set.
    pub fn functions(self, functions: Functions) -> Self {
        Self { functions: Some(functions), ..self }
    }

    /// The file formats, in place of the built-in set.
    pub fn formats(self, formats: FormatRegistry) -> Self {
        Self { formats: Some(formats), ..self }
    }

    /// Makes an adapter serve the locations of a URL scheme, in place of any that is built in.
    pub fn adapter(self, scheme: &str, adapter: Arc<dyn StorageAdapter>) -> Self {
        Self { storage: self.storage.with(scheme, adapter), ..self }
    }

    /// Like [`Builder::adapter`], for an adapter that reads settings. It is built when one of the schemes is first
    /// used, and again for each session that sets a key such as `fs.*` or `skep.storage.*`.
    pub fn adapter_factory<A: StorageAdapter + 'static>(
        self,
        schemes: &[&str],
        build: impl Fn(&Configuration) -> skep_storage::Result<A> + Send + Sync + 'static,
    ) -> Self {
        Self { storage: self.storage.with_factory(schemes, build), ..self }
    }

    /// Sets a key of Hadoop's for the stores, such as `fs.s3a.endpoint` or `fs.defaultFS`, in all sessions.
    pub fn store_setting(self, key: &str, value: &str) -> Self {
        let configuration = self.storage.configuration().clone().with(key, value);
        self.store_configuration(configuration)
    }

    /// Replaces all settings of the stores. The default sees the environment, and Hadoop's files in `$HADOOP_CONF_DIR`.
    pub fn store_configuration(self, configuration: Configuration) -> Self {
        Self { storage: self.storage.with_configuration(configuration), ..self }
    }

    /// Sends all that is at or inside `prefix` to `target`. The catalog keeps the locations as they are written.
    pub fn mount(self, prefix: Location, target: Location) -> Self {
        Self { storage: self.storage.with_mount(prefix, target), ..self }
    }

    /// Opens the warehouse.
    pub fn open(self) -> Result<Skep> {
        if let Some(uris) = self.metastore_uris() {
            return self.open_metastore(&uris);
        }
        let root = self.root()?;
        // An unknown scheme is refused before any catalog is created.
        self.storage.canonical(&root)?;
        let file = self.catalog_file(&root)?;
        let results = file.with_added_extension("results");
        let catalog =
            if self.options.read_only { SqliteCatalog::open_read_only(file) } else { SqliteCatalog::open(file) };
        self.start(&root, results, Arc::new(catalog?), Paths::default())
    }

    /// A [`Checker`] with these functions, formats, schemes and mounts. It opens neither the warehouse nor its catalog.
    pub fn checker(self) -> Result<Checker> {
        let scratch = SqliteCatalog::in_memory()?;
        Checker::new(Arc::new(scratch), &self.storage, &self.root()?, |warehouse| {
            let mut engine = Engine::new(warehouse, Arc::new(Paths::default()));
            engine.functions = self.functions.unwrap_or(engine.functions);
            engine.formats = self.formats.unwrap_or(engine.formats);
            engine
        })
    }

    fn root(&self) -> Result<Location> {
        locate(self.directory.as_deref().unwrap_or(Path::new("skep-warehouse")))
    }

    fn metastore_uris(&self) -> Option<String> {
        let text = self.catalog.as_ref()?.to_str()?;
        (self.directory.is_none() || text.starts_with("thrift://")).then(|| text.into())
    }

    #[cfg(feature = "metastore")]
    fn open_metastore(self, uris: &str) -> Result<Skep> {
        let catalog = crate::metastore::connect(uris, self.storage.configuration(), self.options.read_only)?;
        let root = match &self.directory {
            Some(directory) => locate(directory)?,
            None => {
                let name = skep_types::DatabaseName::default();
                let found =
                    catalog.database(&name).and_then(|found| found.ok_or(skep_catalog::Error::NoSuchDatabase(name)));
                Location::parse(&found?.location)?
            }
        };
        self.start(&root, crate::metastore::result_directory(), Arc::new(catalog), Paths::default())
    }

    #[cfg(not(feature = "metastore"))]
    fn open_metastore(self, _uris: &str) -> Result<Skep> {
        Err(ErrorKind::Unsupported("a Hive Metastore, in a build without the feature metastore,".into()).into())
    }

    fn catalog_file(&self, root: &Location) -> Result<PathBuf> {
        let file = self.catalog.as_deref().map_or_else(|| Ok(root.join(DEFAULT_FILE)), locate)?;
        let file = self.storage.mounted(&file).unwrap_or(file);
        let refusal = match (file.scheme(), &self.catalog) {
            ("file", _) if file.authority().is_empty() => return Ok(file.path().into()),
            (_, None) => ErrorKind::Invalid(format!("the warehouse {root} needs a catalog file on a local disk")),
            _ => ErrorKind::Invalid(format!("the catalog {file} is not a file on a local disk")),
        };
        Err(refusal.into())
    }

    fn start(self, root: &Location, results: PathBuf, catalog: Arc<dyn Catalog>, paths: Paths) -> Result<Skep> {
        let metastore = self.metastore_uris();
        let warehouse = Warehouse::open(catalog, self.storage, root, self.options)?;
        let mut engine = Engine::new(warehouse, Arc::new(paths));
        engine.cache_directory = Some(results);
        engine.metastore = metastore;
        engine.threads = self.threads.unwrap_or(engine.threads);
        if let Some(bytes) = self.memory_limit {
            engine.limit_memory(bytes)?;
        }
        engine.cluster = self.cluster;
        engine.query_log = self.query_log.map(QueryLog::open).transpose()?;
        engine.functions = self.functions.unwrap_or(engine.functions);
        engine.formats = self.formats.unwrap_or(engine.formats);
        Ok(Skep { engine: Arc::new(engine) })
    }
}

/// No adapter but the local one is built, and no setting is read, until a location needs it.
fn built_in_stores() -> Storage {
    let storage = Storage::default().with_configuration(Configuration::from_environment());
    #[cfg(feature = "azure")]
    let storage = storage.with_factory(skep_storage_azure::SCHEMES, skep_storage_azure::AzureAdapter::new);
    #[cfg(feature = "s3")]
    let storage = storage.with_factory(skep_storage_s3::SCHEMES, skep_storage_s3::S3Adapter::new);
    #[cfg(feature = "webhdfs")]
    let storage = storage.with_factory(skep_storage_webhdfs::SCHEMES, skep_storage_webhdfs::WebHdfsAdapter::new);
    storage.with("file", Arc::new(LocalAdapter::default()))
}

/// The location of a URL, or of a path that starts at the working directory.
pub(crate) fn locate(path: &Path) -> Result<Location> {
    match path.to_str().filter(|text| text.contains(":/")) {
        Some(text) => Ok(Location::resolve(text, &Location::from_path(".")?)?),
        None => Ok(Location::from_path(path)?),
    }
}
