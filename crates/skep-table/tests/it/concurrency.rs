//! Several handles on one warehouse. Spawning their work also shows that the futures are `Send`.

use std::time::Duration;

use futures::FutureExt;
use skep_catalog::PartitionFilter;
use skep_table::Disposal::{Purge, Trash};
use skep_table::WriteMode::{Append, Overwrite};
use skep_table::{Error, Options, Selection, Warehouse};

use crate::lab::*;

/// Runs `work` on some threads, each with a handle of its own.
async fn race<F: Future<Output = ()> + Send + 'static>(lab: &Lab, count: usize, work: fn(Warehouse, usize) -> F) {
    let tasks: Vec<_> = (0..count).map(|worker| tokio::spawn(work(lab.reopen(Options::default()), worker))).collect();
    futures::future::try_join_all(tasks).await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn racing_writers_lose_no_table_row_or_property() {
    let lab = Lab::new();
    race(&lab, 4, |warehouse, worker| async move {
        if let Err(error) = warehouse.create_table(keyed(managed("t"), &["k"])).await {
            assert!(error.is_already_exists(), "{error}");
        }
        for round in 0..4 {
            warehouse.insert("t", &[&format!("{round}:{worker}")]).await.unwrap();
            warehouse.set("t", &format!("key {worker} {round}"), "set").await.unwrap();
        }
    })
    .await;
    assert_eq!(lab.rows("t").await.len(), 16);
    assert_eq!(lab.table(&name("t")).unwrap().properties.values().filter(|value| *value == "set").count(), 16);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn an_overwrite_from_itself_loses_no_append_through_another_table() {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    lab.create(lab.located(external("alias"), "w/t"), &[]).await;
    race(&lab, 4, |warehouse, worker| async move {
        for _ in 0..5 {
            if worker > 0 {
                warehouse.insert("alias", &["row"]).await.unwrap();
                continue;
            }
            let write = warehouse.begin_write(vec![destination("t", Overwrite, "")]).await.unwrap();
            let rows = vec!["row"; warehouse.rows("t").await.len()];
            stage(&write, 0, &rows).await.unwrap();
            write.commit().await.unwrap();
        }
    })
    .await;
    assert_eq!(lab.rows("t").await.len(), 15);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn readers_see_whole_generations() {
    const LAST: &str = "12";
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["a:0", "b:0", "c:0"]).await;
    race(&lab, 3, |warehouse, worker| async move {
        for generation in (1..=12).filter(|_| worker == 0) {
            let rows = ["a", "b", "c"].map(|key| format!("{key}:{generation}"));
            warehouse.overwrite("t", &[&rows[0], &rows[1], &rows[2]]).await.unwrap();
        }
        let mut seen = String::new();
        while seen != LAST {
            let rows = warehouse.rows("t").await;
            seen = rows[0][2..].into();
            assert_eq!(rows, ["a", "b", "c"].map(|key| format!("{key}:{seen}")));
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    })
    .await;
}

#[tokio::test]
async fn writers_wait_in_turn_and_only_for_what_they_overlap() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &[]).await;
    let begin = |mode, values| lab.begin_write(vec![destination("t", mode, values)]).boxed();
    let first = begin(Append, "1").now_or_never().unwrap().unwrap();
    assert!(begin(Append, "1").now_or_never().is_some() && begin(Overwrite, "12").now_or_never().is_some());
    let mut second = begin(Overwrite, "1");
    assert!((&mut second).now_or_never().is_none());
    assert!(begin(Append, "1").now_or_never().is_none(), "a later append queues behind the overwrite");
    drop(first);
    second.await.unwrap();
}

#[tokio::test]
async fn a_waiting_writer_follows_the_table_to_its_new_location() {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    lab.create(lab.located(managed("next"), "next"), &[]).await;
    let holder = lab.begin_write(vec![destination("t", Append, "")]).await.unwrap();
    let relocate = |table: &mut skep_catalog::Table| {
        table.location = lab.at("next").into();
        Ok::<_, Error>(())
    };
    let table = name("t");
    let (altered, inserted, ()) =
        tokio::join!(lab.alter_table(&table, false, relocate), lab.insert("t", &["1"]), holder.abort());
    altered.and(inserted).unwrap();
    assert_eq!(lab.rows("next").await, ["1"]);
}

#[tokio::test]
async fn a_snapshot_leaves_out_later_appends_and_is_redone_after_other_commits() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["a:1"]).await;
    lab.create(managed("unrelated"), &["1"]).await;
    let (point, table) = (lab.read_point().unwrap(), lab.table(&name("t")).unwrap());
    let count = async || {
        let partitions = lab.partitions(&table, &PartitionFilter::All).unwrap();
        let files = lab.snapshot(point, &[Selection { table: &table, partitions: &partitions }]).await.unwrap();
        files.map(|files| files.concat().concat().len())
    };
    lab.insert("t", &["a:2", "b:2"]).await.unwrap();
    lab.overwrite("unrelated", &["2"]).await.unwrap();
    assert_eq!(count().await, Some(1));
    lab.overwrite("t", &["a:3"]).await.unwrap();
    assert_eq!(count().await, None);
}

#[tokio::test]
async fn a_listed_file_is_followed_through_every_move() {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    lab.put("w/t/f", "old");
    lab.put("in/f", "newer");
    let files = lab.files("t").await.unwrap();
    lab.rename_table(&name("t"), &name("u")).await.unwrap();
    assert_eq!(lab.read(&files).await.unwrap(), ["old"]);
    lab.load_into("u", lab.at("in"), false, Overwrite).await.unwrap();
    lab.drop_table(&name("u"), Trash).await.unwrap();
    lab.put("w/t/f", "impostor");
    assert_eq!(lab.read(&files).await.unwrap(), ["old"]);
}

#[tokio::test]
async fn a_listed_file_that_was_changed_or_purged_is_an_error() {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    lab.put("w/t/f", "old");
    let files = lab.files("t").await.unwrap();
    lab.put("w/t/f", "longer");
    assert!(matches!(lab.read(&files).await, Err(Error::FileChanged(_))));
    lab.drop_table(&name("t"), Purge).await.unwrap();
    assert!(matches!(lab.read(&files).await, Err(Error::FileGone(_))));
}
