use std::time::Duration;

use skep_catalog::TrashCause;
use skep_table::Disposal::{Purge, Trash};
use skep_table::{Destination, Error, Notice, Options, TRASH_DAYS};

use crate::lab::*;

#[tokio::test]
async fn undrop_brings_back_the_last_table_of_a_free_name() {
    let lab = Lab::new();
    for row in ["first", "second"] {
        lab.create(managed("t"), &[row]).await;
        lab.drop_table(&name("t"), Trash).await.unwrap();
    }
    lab.undrop_table(&name("t")).await.unwrap();
    assert!(lab.undrop_table(&name("t")).await.unwrap_err().is_already_exists());
    lab.rename_table(&name("t"), &name("u")).await.unwrap();
    lab.undrop_table(&name("t")).await.unwrap();
    assert_eq!(Vec::from_iter(lab.everything().await.into_values()), [["first"], ["second"]]);
    assert!(lab.trash().unwrap().is_empty() && lab.names("w/.skep/trash").is_empty());
}

#[tokio::test]
async fn undrop_keeps_files_that_arrived_in_the_meantime() {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    lab.put("w/t/f", "old");
    lab.drop_table(&name("t"), Trash).await.unwrap();
    lab.put("w/t/f", "new");
    assert_eq!(lab.undrop_table(&name("t")).await.unwrap(), [Notice::FilesJoined(lab.at("w/t"))]);
    assert_eq!(lab.rows("t").await, ["old", "new"]);
}

#[tokio::test]
async fn purge_and_auto_purge_skip_the_trash() {
    let lab = Lab::new();
    lab.create(managed("a"), &["1"]).await;
    lab.create(flagged(managed("b"), "auto.purge"), &["1"]).await;
    lab.drop_table(&name("a"), Purge).await.unwrap();
    lab.overwrite("b", &["2"]).await.unwrap();
    assert_eq!(lab.rows("b").await, ["2"]);
    assert!(matches!(lab.undrop_table(&name("a")).await, Err(Error::NotInTrash(_))));
    assert!(!lab.exists("w/a") && lab.names("w/.skep/trash").is_empty());
}

#[tokio::test]
async fn restoring_an_overwrite_swaps_the_rows_even_after_a_rename() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["a:old", "b:old"]).await;
    lab.overwrite("t", &["a:new", "c:new"]).await.unwrap();
    lab.rename_table(&name("t"), &name("u")).await.unwrap();
    lab.restore_last().await.unwrap();
    assert_eq!(lab.rows("u").await, ["a:old", "b:old"]);
    lab.restore_last().await.unwrap();
    assert_eq!(lab.rows("u").await, ["a:new", "b:old", "c:new"]);
    assert!(!lab.exists("w/t"));
}

#[tokio::test]
async fn truncated_and_dropped_partitions_can_be_restored() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["a:1", "b:2"]).await;
    lab.drop_partitions(&name("t"), &[values("a")], Trash).await.unwrap();
    lab.truncate(&name("t"), None).await.unwrap();
    let causes: Vec<_> = lab.trash().unwrap().iter().map(|entry| entry.cause).collect();
    assert_eq!(causes, [TrashCause::DropPartition, TrashCause::Truncate]);
    lab.restore_last().await.unwrap();
    lab.restore_last().await.unwrap();
    assert_eq!(lab.rows("t").await, ["a:1", "b:2"]);
}

#[tokio::test]
async fn a_later_write_clears_only_what_has_expired() {
    let lab = Lab::new();
    lab.create(managed("t"), &["1"]).await;
    lab.overwrite("t", &["2"]).await.unwrap();
    assert_eq!(lab.empty_trash(Duration::from_hours(1)).await.unwrap(), 0);
    assert_eq!(lab.names("w/.skep/trash").len(), 1);
    let impatient = lab.reopen(Options { trash_retention: Duration::ZERO, ..Options::default() });
    impatient.insert("t", &["3"]).await.unwrap();
    assert!(lab.trash().unwrap().is_empty() && lab.names("w/.skep/trash").is_empty());
    assert_eq!(lab.rows("t").await, ["2", "3"]);
}

async fn keep_for(lab: &Lab, database_name: &str, days: &str) -> Done {
    let set = |database: &mut skep_catalog::Database| {
        database.properties.insert(TRASH_DAYS.into(), days.into());
        Ok(())
    };
    lab.alter_database(&database(database_name).name, set).await
}

#[tokio::test]
async fn the_warehouse_sets_the_retention_for_every_handle() {
    let lab = Lab::new();
    lab.create(managed("t"), &["1"]).await;
    lab.create_database(database("d")).await.unwrap();
    for (database, days) in [("default", "soon"), ("default", "-1"), ("d", "30")] {
        assert!(matches!(keep_for(&lab, database, days).await, Err(Error::InvalidRetention)));
    }
    keep_for(&lab, "default", "30").await.unwrap();
    let impatient = lab.reopen(Options { trash_retention: Duration::ZERO, ..Options::default() });
    impatient.overwrite("t", &["2"]).await.unwrap();
    assert_eq!(lab.trash().unwrap().len(), 1);
    keep_for(&lab, "default", "0").await.unwrap();
    assert!(lab.trash().unwrap().is_empty());
}

#[tokio::test]
async fn overwritten_files_come_back_after_their_external_table_is_declared_anew() {
    let lab = Lab::new();
    lab.create(lab.located(external("t"), "data"), &["old"]).await;
    lab.overwrite("t", &["new"]).await.unwrap();
    let overwrite = lab.trash().unwrap()[0].id;
    lab.drop_table(&name("t"), Trash).await.unwrap();
    lab.create(lab.located(external("t"), "data"), &[]).await;
    lab.restore(overwrite).await.unwrap();
    assert_eq!(lab.rows("t").await, ["old"]);
}

#[tokio::test]
async fn overwritten_files_wait_for_their_managed_table_to_come_back() {
    let lab = Lab::new();
    lab.create(managed("t"), &["old"]).await;
    lab.overwrite("t", &["new"]).await.unwrap();
    let overwrite = lab.trash().unwrap()[0].id;
    lab.drop_table(&name("t"), Trash).await.unwrap();
    assert!(matches!(lab.restore(overwrite).await, Err(Error::CannotRestore { .. })));
    lab.undrop_table(&name("t")).await.unwrap();
    lab.restore(overwrite).await.unwrap();
    assert_eq!(lab.rows("t").await, ["old"]);
}

#[tokio::test]
async fn a_home_directory_survives_an_extract_and_a_managed_table_on_it() {
    let lab = Lab::new();
    for file in ["home/thesis/draft", "home/notes", "home/.profile"] {
        lab.put(file, file);
    }
    let whole = lab.names("home");
    lab.write_rows(Destination::Directory(lab.at("home/thesis/..")), &["extract"]).await.unwrap();
    assert!(!lab.exists("home/notes") && lab.exists("home/.profile"));
    lab.restore_last().await.unwrap();
    lab.create(lab.located(managed("t"), "home"), &[]).await;
    lab.drop_table(&name("t"), Trash).await.unwrap();
    assert!(!lab.exists("home"));
    lab.restore_last().await.unwrap();
    assert_eq!(lab.names("home"), whole);
    assert_eq!(lab.rows("t").await, ["home/notes", "home/thesis/draft"]);
}

/// Linux keeps shared memory on a file system of its own.
#[tokio::test]
#[cfg(target_os = "linux")]
async fn another_file_system_has_a_trash_of_its_own() {
    let (lab, elsewhere) = (Lab::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    lab.create(lab.located(managed("t"), elsewhere.path().join("t").to_str().unwrap()), &["1"]).await;
    lab.put("in/f", "2");
    lab.load_into("t", lab.at("in/f"), false, skep_table::WriteMode::Append).await.unwrap();
    lab.drop_table(&name("t"), Trash).await.unwrap();
    let contents = lab.catalog().trash_contents(lab.trash().unwrap()[0].id).unwrap().unwrap();
    let (trash, _) = contents.holders[0].trim_start_matches("file:").rsplit_once('/').unwrap();
    assert!(trash.contains("/shm/.skep-trash-") && !lab.exists("in/f"), "{trash}");
    lab.undrop_table(&name("t")).await.unwrap();
    assert_eq!(lab.rows("t").await, ["1", "2"]);
    // It stays if it holds what another warehouse removed.
    drop(std::fs::remove_dir(trash));
}
