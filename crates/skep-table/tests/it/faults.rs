//! Fails each storage call of each kind of statement in turn, and again during recovery.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use skep_catalog::{Catalog, SqliteCatalog};
use skep_storage::{EntryKind, Location, Storage, StorageAdapter};
use skep_storage_local::LocalAdapter;
use skep_table::Disposal::{Purge, Trash};
use skep_table::WriteMode::{Append, Overwrite};
use skep_table::{Destination, Error, Import, Options, Origin, Warehouse};

use crate::faulty::{Fault, Faulty, Flat};
use crate::lab::*;

const STATEMENTS: [&str; 20] = [
    "append",
    "overwrite",
    "multi-insert",
    "create as select",
    "load by copying",
    "load by moving",
    "load over the same name",
    "truncate",
    "drop",
    "purge",
    "drop partition",
    "drop database",
    "rename",
    "rename partition",
    "exchange",
    "undrop",
    "restore",
    "put",
    "remove",
    "import",
];

async fn run(warehouse: &Warehouse, statement: &str) -> Done {
    let (parts, inbox) = (name("d.parts"), warehouse.table(&name("inbox"))?.location);
    let inbox = Location::parse(&inbox)?;
    match statement {
        "append" => warehouse.insert("d.parts", &["a:new", "c:new"]).await,
        "overwrite" => warehouse.overwrite("d.parts", &["a:new", "b:new", "c:new"]).await,
        "multi-insert" => {
            let both = vec![destination("d.parts", Append, "a"), destination("d.plain", Overwrite, "")];
            let write = warehouse.begin_write(both).await?;
            stage(&write, 0, &["a:new"]).await?;
            stage(&write, 1, &["new"]).await?;
            write.commit().await
        }
        "create as select" => warehouse.write_rows(Destination::NewTable(managed("new").into()), &["1", "2"]).await,
        "load by copying" => warehouse.load_into("d.plain", inbox, true, Append).await,
        "load by moving" => warehouse.load_into("d.plain", inbox, false, Append).await,
        "load over the same name" => warehouse.load_into("d.plain", inbox, false, Overwrite).await,
        "truncate" => warehouse.truncate(&parts, None).await,
        "drop" => warehouse.drop_table(&parts, Trash).await,
        "purge" => warehouse.drop_table(&parts, Purge).await,
        "drop partition" => warehouse.drop_partitions(&parts, &[values("a"), values("b")], Trash).await,
        "drop database" => warehouse.drop_database(parts.database(), true).await,
        "rename" => warehouse.rename_table(&parts, &name("renamed")).await,
        "rename partition" => warehouse.rename_partition(&parts, &values("a"), &values("z")).await,
        "exchange" => warehouse.exchange_partitions(&parts, &name("spare"), &[values("a"), values("b")]).await,
        "undrop" => warehouse.undrop_table(&name("gone")).await,
        "restore" => warehouse.restore(warehouse.trash()?[0].id).await,
        "put" => {
            warehouse
                .put_paths(["f", "h"].map(|file| (inbox.child(file), Origin::Bytes("put".into()))).into(), true)
                .await
        }
        "remove" => warehouse.remove_paths(&[inbox.child("f"), inbox.child("g")], Trash).await,
        "import" => {
            let files = ["f", "g"].map(|file| (vec![], file.into(), inbox.child(file))).into();
            warehouse.import(Import { table: managed("new"), create: true, partitions: vec![], files }).await
        }
        _ => unreachable!(),
    }
}

struct World {
    catalog: Arc<dyn Catalog>,
    adapter: Arc<dyn StorageAdapter>,
    root: Location,
    _scratch: Option<tempfile::TempDir>,
}

impl World {
    async fn new(has_rename: bool, statement: &str) -> Self {
        let scratch = has_rename.then(|| tempfile::tempdir().unwrap());
        let (adapter, root): (Arc<dyn StorageAdapter>, _) = match &scratch {
            Some(scratch) => (Arc::new(LocalAdapter::default()), Location::from_path(scratch.path())),
            None => (Arc::new(Flat::default()), Location::parse("flat://bucket/w")),
        };
        let catalog = Arc::new(SqliteCatalog::in_memory().unwrap());
        let world = Self { catalog, adapter, root: root.unwrap(), _scratch: scratch };
        let warehouse = world.healthy();
        warehouse.create_database(database("d")).await.unwrap();
        warehouse.create(keyed(managed("d.parts"), &["k"]), &["a:old", "b:old"]).await;
        for table in ["d.plain", "inbox"] {
            warehouse.create(managed(table), &[]).await;
            let location = Location::parse(&warehouse.table(&name(table)).unwrap().location).unwrap();
            for file in ["f", "g"] {
                let mut writer = world.adapter.create_file(&location.child(file)).await.unwrap();
                writer.write(format!("{table} {file}\n").into()).await.unwrap();
                writer.finish().await.unwrap();
            }
        }
        match statement {
            "exchange" => warehouse.create(keyed(managed("spare"), &["k"]), &[]).await,
            "restore" => drop(run(&warehouse, "overwrite").await.unwrap()),
            "undrop" => {
                warehouse.create(managed("gone"), &["1", "2"]).await;
                warehouse.drop_table(&name("gone"), Trash).await.unwrap();
            }
            _ => {}
        }
        world
    }

    fn open(&self, fault: &Arc<Fault>) -> Warehouse {
        let storage =
            Storage::default().with(self.root.scheme(), Arc::new(Faulty(self.adapter.clone(), fault.clone())));
        Warehouse::open(self.catalog.clone(), storage, &self.root, Options::default()).unwrap()
    }

    fn healthy(&self) -> Warehouse {
        self.open(&Arc::new(Fault { at: usize::MAX, ..Fault::default() }))
    }

    /// How many files each directory holds, staged ones too. The trash counts as one directory.
    async fn files(&self) -> BTreeMap<String, usize> {
        let (mut counts, mut directories) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(directory) = directories.pop() {
            let path = directory.relative_to(&self.root).unwrap();
            for entry in self.adapter.list(&directory).await.unwrap() {
                match entry.kind {
                    EntryKind::Directory => directories.push(directory.child(&entry.name)),
                    EntryKind::File => *counts.entry(path.split("/trash").next().unwrap().into()).or_default() += 1,
                }
            }
        }
        counts
    }
}

async fn sweep(has_rename: bool) {
    let mut random = StdRng::seed_from_u64(1);
    for statement in STATEMENTS {
        let world = World::new(has_rename, statement).await;
        let old = (world.healthy().everything().await, world.files().await);
        run(&world.healthy(), statement).await.unwrap();
        let new = (world.healthy().everything().await, world.files().await);
        assert_ne!(old, new, "{statement}");
        for (at, takes_effect) in (0..).flat_map(|at| [(at, false), (at, true)]) {
            let world = World::new(has_rename, statement).await;
            let fault = Arc::new(Fault { at, takes_effect, is_fatal: random.random_bool(0.7), ..Fault::default() });
            let victim = world.open(&fault);
            // Spawning shows that the future of each statement is `Send`.
            let outcome = tokio::spawn(async move { run(&victim, statement).await }).await.unwrap();
            if !fault.has_struck() {
                break;
            }
            let expected = if matches!(outcome, Ok(_) | Err(Error::Unpublished(_))) { &new } else { &old };
            let relapse = Fault { at: random.random_range(0..8), takes_effect, is_fatal: true, ..Fault::default() };
            drop(world.open(&Arc::new(relapse)).set("inbox", "touched", "by a writer that dies").await);
            let (warehouse, case) = (world.healthy(), format!("{statement}, {fault:?}, {outcome:?}"));
            assert_eq!(warehouse.everything().await, expected.0, "a reader after {case}");
            warehouse.set("inbox", "touched", "by a writer").await.unwrap();
            assert_eq!(world.files().await, expected.1, "the files after {case}");
            assert!(world.catalog.writes().unwrap().is_empty(), "{case}");
        }
    }
}

#[tokio::test]
async fn a_failed_statement_leaves_all_old_or_all_new_rows_on_a_disk() {
    sweep(true).await;
}

#[tokio::test]
async fn a_failed_statement_leaves_all_old_or_all_new_rows_without_a_rename() {
    sweep(false).await;
}
