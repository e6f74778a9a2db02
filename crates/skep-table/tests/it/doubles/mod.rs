//! Stores and catalogs that fail on cue, and a disk that loses power.

mod bucket;
mod catalog;
mod disk;
mod store;

use std::sync::{Arc, Mutex};

use skep_catalog::{Catalog, SqliteCatalog};
use skep_storage::{Location, Storage, StorageAdapter};
use skep_storage_local::LocalAdapter;
use skep_table::{Options, Warehouse};

use self::bucket::Bucket;
use self::catalog::FaultyCatalog;
pub(crate) use self::disk::Disk;
use self::store::FaultyStore;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Store {
    /// The local adapter on a real directory.
    Local,
    /// A [`Disk`].
    Forgetful,
    /// The adapter's defaults on an object store, where a move is a copy and a delete for each object.
    Objects,
}

/// An object store that every site has beside its own.
pub(crate) const FAR: &str = "far://bucket/";

/// A catalog and stores whose calls are counted together.
pub(crate) struct Site {
    pub(crate) faults: Arc<Faults>,
    pub(crate) adapter: Arc<dyn StorageAdapter>,
    pub(crate) disk: Option<Arc<Disk>>,
    /// The warehouse, and beside it the other places of a test.
    pub(crate) warehouse: Warehouse,
    pub(crate) top: Location,
    _scratch: Option<tempfile::TempDir>,
}

impl Site {
    pub(crate) fn new(store: Store) -> Self {
        let faults = Arc::<Faults>::default();
        let scratch = (store == Store::Local).then(|| tempfile::tempdir().unwrap());
        let disk = (store == Store::Forgetful).then(Arc::<Disk>::default);
        let adapter: Arc<dyn StorageAdapter> = match (&disk, store) {
            (Some(disk), _) => Arc::new(FaultyStore { inner: disk.clone(), faults: faults.clone(), syncs: true }),
            (_, Store::Objects) => Arc::new(Bucket::new(faults.clone())),
            _ => {
                Arc::new(FaultyStore { inner: Arc::new(LocalAdapter::default()), faults: faults.clone(), syncs: false })
            }
        };
        let top = match &scratch {
            Some(scratch) => Location::from_path(scratch.path().canonicalize().unwrap()).unwrap(),
            // Local files are staged in a way of their own, which has to outlast a loss of power too.
            None if disk.is_some() => Location::parse("file:/store").unwrap(),
            None => Location::parse("memory://store").unwrap(),
        };
        let catalog: Arc<dyn Catalog> = Arc::new(FaultyCatalog(SqliteCatalog::in_memory().unwrap(), faults.clone()));
        let far = Arc::new(Bucket::new(faults.clone()));
        let storage = Storage::default().with(top.scheme(), adapter.clone()).with("far", far);
        let warehouse = Warehouse::open(catalog, storage, &top.child("w"), Options::default()).unwrap();
        Self { faults, adapter, disk, warehouse, top, _scratch: scratch }
    }

    /// The directory and the text of every file, hidden ones too, in order. The trash counts as one directory.
    pub(crate) async fn files(&self) -> Vec<(String, String)> {
        let (mut files, mut directories) = (Vec::new(), vec![self.top.clone(), Location::parse(FAR).unwrap()]);
        while let Some(directory) = directories.pop() {
            let adapter = self.warehouse.storage().adapter(&directory).unwrap();
            let path = directory.relative_to(&self.top).unwrap_or(directory.as_str());
            let path = if path.starts_with("w/.skep/trash") { "trash" } else { path };
            for entry in adapter.list(&directory).await.unwrap() {
                let place = directory.child(&entry.name);
                if entry.kind == skep_storage::EntryKind::File {
                    let (_, content) = adapter.open(&place).await.unwrap().unwrap();
                    let text = crate::lab::text_of(content).await;
                    // An archive's index holds the times and names of one run's files, so only its lines are counted.
                    let is_index = matches!(entry.name.as_str(), "_index" | "_masterindex");
                    files.push((
                        path.into(),
                        if is_index { text.lines().count().to_string() } else { text.trim_end().into() },
                    ));
                } else if adapter.canonical(&place).unwrap() == place {
                    directories.push(place);
                }
            }
        }
        files.sort();
        files
    }
}

/// Which call fails, and how.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fault {
    /// How many calls succeed first.
    pub(crate) at: usize,
    /// Whether the call takes effect before it fails.
    pub(crate) takes_effect: bool,
    /// Whether all later calls fail too, as if the process had died.
    pub(crate) is_fatal: bool,
}

/// A call, by its name and by whether it changes anything.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Call {
    Looks(&'static str),
    Changes(&'static str),
}

#[derive(Debug, Default)]
pub(crate) struct Faults(Mutex<(Option<Fault>, Vec<Call>)>);

const INJECTED: &str = "an injected fault";

impl Faults {
    /// Runs the work under a fault, and gives its result and the calls that it made.
    pub(crate) async fn during<T>(&self, fault: Option<Fault>, work: impl Future<Output = T>) -> (T, Vec<Call>) {
        *self.0.lock().unwrap() = (fault, Vec::new());
        let result = work.await;
        (result, std::mem::take(&mut *self.0.lock().unwrap()).1)
    }

    /// Counts a call, and says whether it runs and whether it may succeed.
    fn judge(&self, call: Call) -> (bool, bool) {
        let (fault, calls) = &mut *self.0.lock().unwrap();
        let number = calls.len();
        calls.push(call);
        match *fault {
            Some(fault) if number == fault.at => (fault.takes_effect, false),
            Some(fault) if number > fault.at && fault.is_fatal => (false, false),
            _ => (true, true),
        }
    }

    async fn apply<T, E>(
        &self,
        call: Call,
        work: impl Future<Output = Result<T, E>>,
        error: fn() -> E,
    ) -> Result<T, E> {
        let (runs, succeeds) = self.judge(call);
        let result = if runs { work.await } else { Err(error()) };
        if succeeds { result } else { Err(error()) }
    }
}
