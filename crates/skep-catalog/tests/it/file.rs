use std::sync::Barrier;

use skep_catalog::{
    Catalog, Change, Comparison, DEFAULT_FILE, Database, Error, FORMAT_VERSION, Journal, KeyValue, PartitionFilter,
    SqliteCatalog, TrashCause,
};
use skep_types::{DatabaseName, TableName};

#[test]
fn many_can_race_to_create_and_change_one_catalog() {
    let directory = tempfile::tempdir().unwrap();
    let (path, start) = (directory.path().join(DEFAULT_FILE), Barrier::new(8));
    std::thread::scope(|scope| {
        for worker in 0..8 {
            let (path, start) = (&path, &start);
            scope.spawn(move || {
                start.wait();
                for round in 0..4 {
                    let database = Database::new(DatabaseName::new(&format!("d{worker}_{round}")).unwrap());
                    SqliteCatalog::open(path).unwrap().apply(&[Change::CreateDatabase(database)]).unwrap();
                }
            });
        }
    });
    assert_eq!(SqliteCatalog::open(path).unwrap().databases().unwrap().len(), 32);
}

#[test]
fn a_newer_format_and_a_foreign_file_are_refused_untouched() {
    let directory = tempfile::tempdir().unwrap();
    let [newer, foreign, text] = ["newer", "foreign", "text"].map(|name| directory.path().join(name));
    drop(SqliteCatalog::open(&newer).unwrap());
    rusqlite::Connection::open(&newer).unwrap().pragma_update(None, "user_version", FORMAT_VERSION + 1).unwrap();
    rusqlite::Connection::open(&foreign).unwrap().execute("CREATE TABLE other (x)", []).unwrap();
    std::fs::write(&text, "some notes").unwrap();
    assert!(matches!(SqliteCatalog::open(newer), Err(Error::NewerFormat { .. })));
    assert!(matches!(SqliteCatalog::open(foreign), Err(Error::NotACatalog(_))));
    assert!(matches!(SqliteCatalog::open(&text), Err(Error::NotACatalog(_))));
    assert_eq!(std::fs::read(text).unwrap(), b"some notes");
}

#[test]
fn a_read_only_catalog_creates_and_changes_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let (path, change) = (directory.path().join(DEFAULT_FILE), [Change::CreateDatabase(Database::default())]);
    assert!(matches!(SqliteCatalog::open_read_only(&path).unwrap().apply(&change), Err(Error::ReadOnly)));
    assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    SqliteCatalog::open(&path).unwrap().apply(&change).unwrap();
    let reader = SqliteCatalog::open_read_only(&path).unwrap();
    assert!(matches!(reader.apply(&change), Err(Error::ReadOnly)));
    assert_eq!(reader.databases().unwrap().len(), 1);
}

/// The script is the dump of a catalog with one of each kind of record. It must never be edited.
#[test]
fn format_version_1_is_read_in_a_warehouse_that_has_moved() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().canonicalize().unwrap();
    std::fs::create_dir(root.join(".skep")).unwrap();
    rusqlite::Connection::open(root.join(DEFAULT_FILE)).unwrap().execute_batch(include_str!("format-1.sql")).unwrap();
    let (catalog, root) = (SqliteCatalog::open(root.join(DEFAULT_FILE)).unwrap(), format!("file:{}", root.display()));

    let table = catalog.table(&TableName::new("default", "rain").unwrap()).unwrap().unwrap();
    assert_eq!((table.constraints.len(), table.storage.buckets.as_ref().map(|buckets| buckets.count)), (3, Some(4)));
    let late = PartitionFilter::Compare { key: 1, op: Comparison::Gt, value: KeyValue::Integer(9) };
    let locations = catalog.partitions(table.id, &late).unwrap().into_iter().map(|partition| partition.location);
    assert_eq!(Vec::from_iter(locations), [format!("{root}/rain/site=a%2Fb/month=10"), "s3://gauges/unknown".into()]);
    assert_eq!(catalog.users_of(&root).unwrap()[0].id, table.id);
    assert_eq!(catalog.databases().unwrap()[0].location, root);

    let entry = &catalog.trash(u64::MAX).unwrap()[0];
    let contents = catalog.trash_contents(entry.id).unwrap().unwrap();
    assert_eq!((entry.cause, contents.partitions.len()), (TrashCause::Overwrite, 1));
    let unfinished = &catalog.unfinished_commits().unwrap()[0];
    assert_eq!(unfinished.plan.stages[0].moves[0].to, format!("{}/f", contents.directories[0].kept));
    assert_eq!(catalog.writes().unwrap()[0].intent.locks[0].prefix, format!("{root}/rain"));
}
