use skep_table::Error;
use skep_table::WriteMode::{Append, Rewrite};

use crate::lab::*;

async fn table_of_three() -> Lab {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    lab.rewrite("t", &[], &["a=1", "b=2", "old/c=3"]).await.unwrap();
    lab
}

#[tokio::test]
async fn a_rewrite_replaces_only_its_files_and_a_running_query_keeps_the_old_ones() {
    let lab = table_of_three().await;
    let listed = lab.files("t").await.unwrap();
    lab.rewrite("t", &["a", "old/c"], &["a=4", "d=5"]).await.unwrap();
    assert_eq!(lab.rows("t").await, ["4", "2", "5"]);
    assert_eq!(lab.names("w/t"), ["a", "b", "d"]);
    assert_eq!(lab.read(&listed).await.unwrap(), ["1", "2", "3"]);
}

#[tokio::test]
async fn restoring_a_rewrite_keeps_later_rows_and_can_be_undone() {
    let lab = table_of_three().await;
    lab.rewrite("t", &["a", "old"], &["a=4"]).await.unwrap();
    lab.insert("t", &["later"]).await.unwrap();
    lab.rename_table(&name("t"), &name("u")).await.unwrap();
    lab.restore_last().await.unwrap();
    assert_eq!(lab.rows("u").await, ["later", "1", "2", "3"]);
    lab.restore_last().await.unwrap();
    assert_eq!(lab.rows("u").await, ["later", "4", "2"]);
}

#[tokio::test]
async fn rewrites_of_the_same_rows_are_restored_latest_first() {
    let lab = table_of_three().await;
    lab.rewrite("t", &["a"], &["d=4"]).await.unwrap();
    lab.rewrite("t", &["d"], &["e=5"]).await.unwrap();
    let first = lab.trash().unwrap()[0].id;
    assert!(matches!(lab.restore(first).await, Err(Error::CannotRestore { .. })));
    lab.restore_last().await.unwrap();
    lab.restore(first).await.unwrap();
    assert_eq!(lab.rows("t").await, ["1", "2", "3"]);
}

#[tokio::test]
async fn a_rewrite_refuses_missing_files_taken_names_and_paths_outside() {
    let lab = table_of_three().await;
    assert!(matches!(lab.rewrite("t", &["z"], &["d=4"]).await, Err(Error::FileGone(_))));
    assert!(matches!(lab.rewrite("t", &["a"], &["b=4"]).await, Err(Error::Occupied(_))));
    assert!(matches!(lab.rewrite("t", &[], &["d=4", "d=5"]).await, Err(Error::Occupied(_))));
    assert!(matches!(lab.rewrite("t", &["../.skep"], &[]).await, Err(Error::InvalidWrite(_))));
    let append = lab.begin_write(vec![destination("t", Append, "")]).await.unwrap();
    assert!(append.remove(0, &[], "a").is_err() && append.create_file_at(0, &[], "d").await.is_err());
    assert_eq!(lab.rows("t").await, ["1", "2", "3"]);
}

#[tokio::test]
async fn a_rewrite_moves_rows_between_partitions() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["a:1", "a:2"]).await;
    let write = lab.begin_write(vec![destination("t", Rewrite, "")]).await.unwrap();
    write.remove(0, &values("a"), lab.files("t").await.unwrap()[0].1.location.name()).unwrap();
    stage(&write, 0, &["b:1"]).await.unwrap();
    write.commit().await.unwrap();
    assert_eq!(lab.rows("t").await, ["a:2", "b:1"]);
    lab.restore_last().await.unwrap();
    assert_eq!(lab.rows("t").await, ["a:1", "a:2"]);
}

#[tokio::test]
async fn a_write_fails_if_another_program_removes_a_staged_file() {
    let lab = table_of_three().await;
    let write = lab.begin_write(vec![destination("t", Append, "")]).await.unwrap();
    stage(&write, 0, &["4", "5"]).await.unwrap();
    let staging = format!("w/t/{}", lab.names("w/t")[0]);
    std::fs::remove_file(lab.path.join(&staging).join(&lab.names(&staging)[0])).unwrap();
    assert!(matches!(write.commit().await, Err(Error::FileGone(_))));
    assert_eq!(lab.rows("t").await, ["1", "2", "3"]);
}
