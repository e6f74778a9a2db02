use std::sync::Arc;

use skep_catalog::{Partition, PartitionFilter, Table};
use skep_table::WriteMode::{Append, Overwrite};
use skep_table::{Destination, Error, Load, PartitionSource, Result};

use crate::lab::*;

#[tokio::test]
async fn rows_read_back_in_the_order_written_and_only_data_files_remain() {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    let rows: Vec<_> = (0..24).map(|row| row.to_string()).collect();
    for batch in rows.chunks(12) {
        lab.insert("t", &batch.iter().map(String::as_str).collect::<Vec<_>>()).await.unwrap();
    }
    assert_eq!(lab.rows("t").await, rows);
    assert_eq!(lab.names("w/t").len(), rows.len());
    assert!(lab.catalog().writes().unwrap().is_empty());
}

#[tokio::test]
async fn an_overwrite_replaces_exactly_the_named_or_written_partitions() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["a", "b"]), &["1,1:old", "1,2:old", "2,1:old"]).await;
    lab.put("w/t/a=3/b=1/unregistered", "stray");
    lab.overwrite("t", &["1,1:new", "3,1:new"]).await.unwrap();
    lab.write_rows(destination("t", Overwrite, "1"), &[]).await.unwrap();
    lab.write_rows(destination("t", Overwrite, "2,1"), &[]).await.unwrap();
    lab.write_rows(destination("t", Overwrite, "4,1"), &[]).await.unwrap();
    assert_eq!(lab.rows("t").await, ["1,1:new", "1,2:old", "3,1:new"]);
    assert!(lab.partition(&lab.table(&name("t")).unwrap(), &values("4,1")).unwrap().is_some());
    assert!(lab.exists("w/t/a=4/b=1"));
}

#[tokio::test]
async fn a_partition_value_never_leaves_the_table() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["../../x:1", "50% #?:2", ",:3"]).await;
    assert_eq!(lab.names("w/t"), ["k=..%2F..%2Fx", "k=50%25 %23%3F", "k=__HIVE_DEFAULT_PARTITION__"]);
    assert_eq!(lab.rows("t").await, ["../../x:1", "50% #?:2", "__HIVE_DEFAULT_PARTITION__:3"]);
}

#[tokio::test]
async fn a_directory_that_cannot_be_made_fails_the_write_before_it_commits() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["a:1"]).await;
    lab.put("w/t/k=file", "x");
    for value in ["x".repeat(300), "file".into()] {
        assert!(matches!(lab.insert("t", &["a:2", &format!("{value}:3")]).await, Err(Error::Storage(_))));
    }
    assert_eq!(lab.rows("t").await, ["a:1"]);
    assert_eq!(lab.names("w/t"), ["k=a", "k=file"]);
}

#[tokio::test]
async fn a_dropped_write_leaves_nothing() {
    let lab = Lab::new();
    lab.create(managed("t"), &["1"]).await;
    let new = Destination::NewTable(managed("new").into());
    let all = vec![destination("t", Overwrite, ""), new, Destination::Directory(lab.at("out/deep"))];
    let write = lab.begin_write(all).await.unwrap();
    for destination in 0..3 {
        stage(&write, destination, &["2"]).await.unwrap();
    }
    assert_eq!(lab.rows("t").await, ["1"]);
    drop(write);
    assert_eq!((lab.names(""), lab.names("w"), lab.names("w/t").len()), (values("w"), values(".skep,t"), 1));
    assert!(lab.catalog().writes().unwrap().is_empty());
}

#[tokio::test]
async fn a_write_with_an_unfinished_file_does_not_commit() {
    let lab = Lab::new();
    lab.create(managed("t"), &["1"]).await;
    let write = lab.begin_write(vec![destination("t", Overwrite, "")]).await.unwrap();
    let mut file = write.create_file(0, &[], ".gz").await.unwrap();
    file.write("half".into()).await.unwrap();
    assert!(matches!(write.clone().commit().await, Err(Error::InvalidWrite(_))));
    assert!(write.create_file(0, &[], "").await.is_err());
    assert_eq!((lab.rows("t").await, lab.names("w/t").len()), (values("1"), 1));
}

#[tokio::test]
async fn a_new_table_holds_exactly_its_new_rows() {
    let lab = Lab::new();
    lab.put("w/t/k=a/left", "stale");
    lab.put("given/f", "precious");
    lab.write_rows(Destination::NewTable(keyed(managed("t"), &["k"]).into()), &["a:1"]).await.unwrap();
    assert_eq!(lab.rows("t").await, ["a:1"]);
    assert_eq!(lab.trash().unwrap().len(), 1);
    let create = async |table: Table| lab.write_rows(Destination::NewTable(table.into()), &[]).await;
    assert!(create(managed("t")).await.unwrap_err().is_already_exists());
    assert!(matches!(create(lab.located(managed("u"), "given")).await, Err(Error::Occupied(_))));
    create(managed("empty")).await.unwrap();
    assert!(lab.exists("w/empty"));
}

#[tokio::test]
async fn an_overwrite_spares_hidden_files_but_not_the_checksums_of_old_ones() {
    let lab = Lab::new();
    for path in ["out/old", "out/.old.crc", "out/sub/old", "out/_SUCCESS"] {
        lab.put(path, "x");
    }
    lab.write_rows(Destination::Directory(lab.at("out")), &["1"]).await.unwrap();
    assert_eq!(lab.names("out")[1..], ["_SUCCESS"]);
}

#[tokio::test]
async fn one_write_can_overwrite_nested_tables() {
    let lab = Lab::new();
    lab.create(managed("outer"), &["old"]).await;
    lab.create(lab.located(managed("inner"), "w/outer/in"), &["old"]).await;
    let both = vec![destination("inner", Overwrite, ""), destination("outer", Overwrite, "")];
    let write = lab.begin_write(both).await.unwrap();
    stage(&write, 0, &["inner"]).await.unwrap();
    stage(&write, 1, &["outer"]).await.unwrap();
    write.commit().await.unwrap();
    assert_eq!(lab.rows("outer").await, ["outer", "inner"]);
}

/// Places each partition in a directory that is named by its bare value.
#[derive(Debug)]
struct Bare;

#[async_trait::async_trait]
impl PartitionSource for Bare {
    async fn find(&self, _: &Table, _: &PartitionFilter) -> Result<Vec<Partition>> {
        Ok(Vec::new())
    }

    fn place(&self, table: &Table, values: &[String]) -> Result<Partition> {
        Ok(Partition { location: format!("{}/{}", table.location, values[0]), ..table.new_partition(values.to_vec()) })
    }
}

#[tokio::test]
async fn another_source_places_partitions_inside_its_directories_and_registers_none() {
    let lab = Lab::new();
    lab.create(keyed(external("t"), &["k"]), &[]).await;
    let bare =
        Destination::Table { name: name("t"), mode: Append, static_values: vec![], source: Some(Arc::new(Bare)) };
    lab.write_rows(bare.clone(), &["india:1"]).await.unwrap();
    assert!(matches!(lab.write_rows(bare, &["..:2"]).await, Err(Error::InvalidWrite(_))));
    lab.put("in/f", "3");
    let load =
        Load { source: lab.at("in"), keep_source: false, table: name("t"), partition: values("peru"), mode: Append };
    lab.load_through(Some(Arc::new(Bare)), load, &|_, _| {}).await.unwrap();
    assert_eq!(lab.names("w/t"), ["india", "peru"]);
    assert!(lab.registered_partitions().discover(&lab.table(&name("t")).unwrap()).await.unwrap().partitions.is_empty());
}

#[tokio::test]
async fn a_write_whose_staged_files_were_removed_does_not_commit() {
    let lab = Lab::new();
    lab.create(managed("t"), &["1"]).await;
    for rows in [&["2"][..], &["2", "3"]] {
        let write = lab.begin_write(vec![destination("t", Overwrite, "")]).await.unwrap();
        stage(&write, 0, rows).await.unwrap();
        let staged = lab.path.join("w/t").join(&lab.names("w/t")[0]);
        if rows.len() == 1 { std::fs::remove_file(staged) } else { std::fs::remove_dir_all(staged) }.unwrap();
        assert!(matches!(write.commit().await, Err(Error::FileGone(_))));
        assert_eq!(lab.rows("t").await, ["1"]);
    }
}

#[tokio::test]
async fn bytes_that_come_after_an_abort_leave_no_file() {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    let write = lab.begin_write(vec![destination("t", Append, "")]).await.unwrap();
    let mut file = write.create_file(0, &[], "").await.unwrap();
    write.abort().await;
    assert!(file.write("late".into()).await.is_err());
    assert_eq!(lab.names("w/t"), NO_ROWS);
}
