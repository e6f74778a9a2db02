use skep_catalog::{Journal, SqliteCatalog};
use skep_table::Disposal::Trash;
use skep_table::WriteMode::Append;
use skep_table::{Error, Notice, Options};

use crate::lab::*;

#[tokio::test]
async fn a_restored_catalog_loses_nothing_that_happened_since() {
    let lab = Lab::new();
    let file = lab.path.join("backup");
    for table in ["altered", "dropped", "renamed"] {
        lab.create(keyed(managed(table), &["k"]), &["a:1"]).await;
    }
    lab.back_up_catalog(&file).unwrap();
    lab.set("altered", "mistake", "yes").await.unwrap();
    lab.drop_table(&name("dropped"), Trash).await.unwrap();
    lab.rename_table(&name("renamed"), &name("moved")).await.unwrap();
    lab.create(managed("later"), &["2"]).await;

    let other_process = lab.reopen(Options::default());
    let names = |tables: [&str; 2]| tables.map(|table| name(table).to_string()).into();
    assert_eq!(
        lab.restore_catalog(&file).await.unwrap(),
        [Notice::NotInBackup(names(["later", "moved"])), Notice::ChangedSinceBackup(names(["dropped", "renamed"]))]
    );
    assert!(!other_process.table(&name("altered")).unwrap().properties.contains_key("mistake"));
    assert_eq!(Vec::from_iter(other_process.everything().await.into_values()), [vec!["a:1"], vec![], vec![]]);
    for (table, row) in [("dropped", "a:1"), ("moved", "a:1"), ("later", "2")] {
        other_process.undrop_table(&name(table)).await.unwrap();
        assert_eq!(lab.rows(table).await, [row]);
    }
}

#[tokio::test]
async fn a_backup_replaces_a_lost_catalog_in_a_warehouse_that_has_moved() {
    let lab = Lab::new();
    lab.create_database(database("d")).await.unwrap();
    lab.create(managed("d.t"), &["old"]).await;
    lab.overwrite("d.t", &["new"]).await.unwrap();
    lab.back_up_catalog(&lab.path.join("backup")).unwrap();
    std::fs::rename(lab.path.join("w"), lab.path.join("moved")).unwrap();
    std::fs::remove_file(lab.path.join("moved").join(skep_catalog::DEFAULT_FILE)).unwrap();

    let moved = open(&lab.path.join("moved"), Options::default());
    assert_eq!(moved.restore_catalog(&lab.path.join("backup")).await.unwrap(), []);
    moved.restore_catalog(&lab.path.join("backup")).await.unwrap();
    assert_eq!((moved.rows("d.t").await, moved.trash().unwrap().len()), (vec!["new".into()], 1));
    moved.restore_last().await.unwrap();
    assert_eq!(moved.rows("d.t").await, ["old"]);
}

#[tokio::test]
async fn a_backup_passes_a_running_write_and_a_restore_waits_for_it() {
    let lab = Lab::new();
    let file = lab.path.join("backup");
    lab.create(managed("t"), &[]).await;
    let write = lab.begin_write(vec![destination("t", Append, "")]).await.unwrap();
    stage(&write, 0, &["1"]).await.unwrap();
    lab.back_up_catalog(&file).unwrap();
    assert_eq!(SqliteCatalog::open_read_only(&file).unwrap().writes().unwrap(), []);

    let mut restore = Box::pin(lab.restore_catalog(&file));
    assert!(futures::poll!(&mut restore).is_pending());
    write.commit().await.unwrap();
    restore.await.unwrap();
    assert_eq!(lab.rows("t").await, ["1"]);
}

#[tokio::test]
async fn a_backup_replaces_no_file_and_a_damaged_one_changes_nothing() {
    let lab = Lab::new();
    lab.put("notes", "mine");
    assert!(lab.back_up_catalog(&lab.path.join("notes")).is_err());
    assert_eq!(std::fs::read(lab.path.join("notes")).unwrap(), b"mine\n");
    lab.back_up_catalog(&lab.path.join("cut")).unwrap();
    assert_eq!(lab.names(""), ["cut", "notes", "w"]);
    std::fs::File::options().write(true).open(lab.path.join("cut")).unwrap().set_len(10_000).unwrap();
    lab.put("empty", "");
    lab.create(managed("t"), &["1"]).await;
    for file in ["notes", "cut", "empty", "missing"] {
        assert!(matches!(lab.restore_catalog(&lab.path.join(file)).await, Err(Error::Catalog(_))), "{file}");
    }
    assert_eq!(lab.rows("t").await, ["1"]);
}
