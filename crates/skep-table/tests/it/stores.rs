//! Places with several names, mounts, and stores that fall silent or lose power.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use rand::{SeedableRng, rngs::StdRng};
use skep_catalog::Table;
use skep_storage::object_store::{ObjectStore, memory::InMemory};
use skep_storage::{Entry, Location, StorageAdapter};
use skep_table::Disposal::{Purge, Trash};
use skep_table::WriteMode::{Append, Overwrite};
use skep_table::{Error, Options, Warehouse};

use crate::doubles::{Call, Fault, Site, Store};
use crate::lab::*;

/// One bucket under the schemes `s3` and `s3a`.
#[derive(Debug, Default)]
struct Remote {
    objects: Arc<InMemory>,
    aborted: Mutex<Vec<Location>>,
}

#[async_trait]
impl StorageAdapter for Remote {
    fn object_store(&self, _: &Location) -> skep_storage::Result<Arc<dyn ObjectStore>> {
        Ok(self.objects.clone())
    }

    fn canonical(&self, location: &Location) -> skep_storage::Result<Location> {
        Ok(at("s3://b").join(location.path()))
    }

    async fn abort_uploads(&self, directory: &Location) -> skep_storage::Result<()> {
        self.aborted.lock().unwrap().push(directory.clone());
        Err(skep_storage::Error::failed("abort", directory)("one of them is forbidden"))
    }
}

/// A store that never answers a look, and that nothing else may be asked of.
#[derive(Debug, Default)]
struct Silent {
    looks: AtomicUsize,
    was_used: AtomicBool,
}

#[async_trait]
impl StorageAdapter for Silent {
    fn object_store(&self, location: &Location) -> skep_storage::Result<Arc<dyn ObjectStore>> {
        self.was_used.store(true, SeqCst);
        Err(skep_storage::Error::failed("reach", location)("it timed out"))
    }

    async fn stat(&self, _: &Location) -> skep_storage::Result<Option<Entry>> {
        self.looks.fetch_add(1, SeqCst);
        std::future::pending().await
    }
}

fn at(text: &str) -> Location {
    Location::parse(text).unwrap()
}

fn on(table: Table, location: &str) -> Table {
    Table { location: location.into(), ..table }
}

fn serving(warehouse: &Warehouse, adapter: Arc<dyn StorageAdapter>) -> Warehouse {
    warehouse.with_storage(warehouse.storage().clone().with("s3", adapter.clone()).with("s3a", adapter))
}

fn mounting(warehouse: &Warehouse, prefix: &str, target: Location) -> Warehouse {
    warehouse.with_storage(warehouse.storage().clone().with_mount(at(prefix), target))
}

/// Leaves a staged file as a killed process does. Outside a runtime, nothing can clean up after the write.
fn die_while_writing(warehouse: &Warehouse, table: &str) {
    let write =
        async { stage(&warehouse.begin_write(vec![destination(table, Append, "")]).await?, 0, &["lost"]).await };
    std::thread::scope(|scope| scope.spawn(|| write.now_or_never().unwrap().unwrap()).join().unwrap());
}

#[tokio::test]
async fn two_spellings_are_one_place_for_guards_and_locks() {
    let lab = Lab::new();
    let warehouse = serving(&lab, Arc::new(Remote::default()));
    warehouse.create(on(managed("owner"), "s3a://b/t"), &["1"]).await;
    warehouse.create(on(external("reader"), "s3://b/t/"), &[]).await;
    assert!(matches!(warehouse.drop_table(&name("owner"), Purge).await, Err(Error::SharedLocation { .. })));

    let first = warehouse.begin_write(vec![destination("owner", Overwrite, "")]).await.unwrap();
    assert!(warehouse.insert("reader", &["2"]).now_or_never().is_none(), "it must wait for the overwrite");
    first.abort().await;
    let notices = warehouse.drop_table(&name("owner"), Trash).await.unwrap();
    assert!(notices[0].to_string().contains("default.reader"), "{notices:?}");
}

#[tokio::test]
async fn a_write_is_refused_if_a_mount_would_hide_its_rows() {
    let lab = Lab::new();
    let warehouse = serving(&lab, Arc::new(Remote::default()));
    warehouse.create(on(managed("t"), "s3a://b/t"), &["1"]).await;
    for (prefix, target) in [("s3://b", lab.at("fixtures")), ("s3a://b", at("s3://b/copy"))] {
        let mounted = mounting(&mounting(&warehouse, "s3://b/copy", lab.at("onward")), prefix, target);
        let refusal = mounted.overwrite("t", &["2"]).await.unwrap_err();
        assert!(refusal.to_string().contains("which is mounted"), "{refusal}");
    }
    assert_eq!(warehouse.rows("t").await, ["1"]);
}

#[tokio::test]
async fn a_partition_with_a_mount_of_its_own_is_written_where_it_is_read() {
    let lab = Lab::new();
    let warehouse = mounting(&mounting(&lab, "s3://b", lab.at("all")), "s3://b/t/k=b", lab.at("own"));
    warehouse.create(on(keyed(managed("t"), &["k"]), "s3://b/t"), &["a:1", "b:2"]).await;
    assert_eq!(warehouse.rows("t").await, ["a:1", "b:2"]);
    warehouse.overwrite("t", &["b:3"]).await.unwrap();
    assert_eq!(warehouse.rows("t").await, ["a:1", "b:3"]);
    assert_eq!((lab.names("all/t"), lab.names("own").len()), (vec!["k=a".to_owned()], 1));
    warehouse.truncate(&name("t"), None).await.unwrap();
    assert_eq!(warehouse.rows("t").await, NO_ROWS);
}

#[tokio::test]
async fn the_uploads_of_a_dead_write_are_aborted_if_the_store_allows_it() {
    let (lab, remote) = (Lab::new(), Arc::new(Remote::default()));
    let warehouse = serving(&lab, remote.clone());
    warehouse.create(on(managed("t"), "s3a://b/t"), &["1"]).await;
    die_while_writing(&warehouse, "t");
    warehouse.insert("t", &["2"]).await.unwrap();
    assert_eq!(warehouse.catalog().writes().unwrap(), []);
    let aborted = remote.aborted.lock().unwrap();
    assert!(matches!(&aborted[..], [only] if only.as_str().starts_with("s3://b/t/.skep-")), "{aborted:?}");
}

#[tokio::test]
async fn a_silent_store_is_asked_once_by_the_writes_that_do_not_need_it() {
    let (lab, remote, silent) = (Lab::new(), Arc::new(Remote::default()), Arc::new(Silent::default()));
    let warehouse = serving(&lab, remote.clone());
    warehouse.create(on(managed("far"), "s3://b/t"), &["1"]).await;
    warehouse.overwrite("far", &["2"]).await.unwrap();
    die_while_writing(&warehouse, "far");

    let tidy = lab.reopen(Options { trash_retention: Duration::ZERO, ..Options::default() });
    let cut_off = serving(&tidy, silent.clone());
    cut_off.create(managed("near"), &["1"]).await;
    assert_eq!((silent.looks.load(SeqCst), silent.was_used.load(SeqCst)), (1, false));
    assert_eq!((lab.trash().unwrap().len(), lab.catalog().writes().unwrap().len()), (1, 1));

    serving(&tidy, remote).insert("near", &["2"]).await.unwrap();
    assert_eq!((lab.trash().unwrap().len(), lab.catalog().writes().unwrap().len()), (0, 0));
}

#[tokio::test]
async fn a_loss_of_power_never_takes_a_directory_before_its_files_are_safe_in_the_trash() {
    let prepared = async || {
        let site = Site::new(Store::Forgetful);
        site.warehouse.create_database(database("d")).await.unwrap();
        site.warehouse.create(managed("d.t"), &["1"]).await;
        site
    };
    let drop_all = async |site: &Site, fault| {
        site.faults.during(fault, site.warehouse.drop_database(&database("d").name, true)).await.1
    };
    let calls = drop_all(&prepared().await, None).await;
    let at = calls.iter().position(|call| *call == Call::Changes("remove_if_empty")).unwrap();
    for seed in 0..32 {
        let site = prepared().await;
        drop_all(&site, Some(Fault { at, takes_effect: true, is_fatal: true })).await;
        site.disk.as_ref().unwrap().lose_power(0.5, &mut StdRng::seed_from_u64(seed));
        site.warehouse.create_database(database("d")).await.unwrap();
        site.warehouse.restore_last().await.unwrap();
        assert_eq!(site.warehouse.rows("d.t").await, ["1"]);
    }
}

#[tokio::test]
async fn small_statements_last_with_few_syncs() {
    let site = Site::new(Store::Forgetful);
    let (warehouse, disk) = (&site.warehouse, site.disk.as_ref().unwrap());
    let syncs_before_loss = || {
        disk.lose_power(0.0, &mut StdRng::seed_from_u64(0));
        disk.take_syncs()
    };
    warehouse.create(managed("first"), &[]).await;
    warehouse.drop_table(&name("first"), Trash).await.unwrap();
    disk.take_syncs();

    warehouse.create(managed("t"), &[]).await;
    assert_eq!(syncs_before_loss(), 1);
    assert!(site.adapter.stat(&warehouse.root().child("t")).await.unwrap().is_some());
    warehouse.insert("t", &["1"]).await.unwrap();
    assert_eq!(syncs_before_loss(), 3);
    warehouse.drop_table(&name("t"), Trash).await.unwrap();
    assert_eq!(syncs_before_loss(), 2);
    warehouse.undrop_table(&name("t")).await.unwrap();
    assert_eq!(warehouse.rows("t").await, ["1"]);
}
