use std::sync::Mutex;

use skep_table::WriteMode::{Append, Overwrite};
use skep_table::{Error, Load};

use crate::lab::*;

const COPY: bool = true;
const MOVE: bool = false;

async fn lab_with(files: &[&str]) -> Lab {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    files.iter().for_each(|path| lab.put(path, path));
    lab
}

#[tokio::test]
async fn a_taken_name_gets_a_copy_number_before_its_last_extension() {
    let lab = lab_with(&["in/a.txt.gz", "in/b"]).await;
    for keep_source in [COPY, COPY, MOVE] {
        lab.load_into("t", lab.at("in"), keep_source, Append).await.unwrap();
    }
    assert_eq!(lab.names("w/t"), ["a.txt.gz", "a.txt_copy_1.gz", "a.txt_copy_2.gz", "b", "b_copy_1", "b_copy_2"]);
    assert!(lab.names("in").is_empty());
}

#[tokio::test]
async fn a_glob_matches_by_segment_and_skips_hidden_names() {
    let lab = lab_with(&["in/a/m1.csv", "in/b/m1.csv", "in/b/m2.txt", "in/b/_m3.csv", "in/.c/m4.csv", "odd/[x]"]).await;
    lab.load_into("t", lab.at("in/*/*m[0-9].{csv,tsv}"), MOVE, Append).await.unwrap();
    lab.load_into("t", lab.at("odd/[x]"), MOVE, Append).await.unwrap();
    assert_eq!(lab.rows("t").await, ["odd/[x]", "in/a/m1.csv", "in/b/m1.csv"]);
}

#[tokio::test]
async fn a_source_with_no_file_changes_nothing() {
    let lab = lab_with(&["w/t/old", "in/_SUCCESS"]).await;
    for source in ["absent", "in", "in/*.json", "in/_SUCCESS"] {
        assert!(
            matches!(lab.load_into("t", lab.at(source), COPY, Overwrite).await, Err(Error::NoFiles(_))),
            "{source}"
        );
    }
    assert!(matches!(lab.load_into("t", lab.at("in/[a"), COPY, Overwrite).await, Err(Error::InvalidPattern { .. })));
    assert_eq!(lab.rows("t").await, ["w/t/old"]);
}

#[tokio::test]
async fn a_source_inside_the_destination_loses_nothing() {
    let lab = lab_with(&["w/t/a", "w/t/sub/b", "w/t/_in/c"]).await;
    lab.load_into("t", lab.at("w/t/a"), MOVE, Append).await.unwrap();
    lab.load_into("t", lab.at("w/t/_in"), MOVE, Append).await.unwrap();
    lab.load_into("t", lab.at("w/t"), MOVE, Overwrite).await.unwrap();
    assert_eq!(lab.rows("t").await, ["w/t/a", "w/t/sub/b", "w/t/_in/c"]);
    lab.load_into("t", lab.at("w/t/a"), MOVE, Overwrite).await.unwrap();
    assert_eq!(lab.rows("t").await, ["w/t/a"]);
}

#[tokio::test]
async fn a_source_with_subdirectories_is_copied() {
    let lab = lab_with(&["in/a", "in/sub/a"]).await;
    lab.load_into("t", lab.at("in"), MOVE, Append).await.unwrap();
    assert_eq!(lab.rows("t").await, ["in/a", "in/sub/a"]);
    assert!(lab.exists("in/a") && lab.exists("in/sub/a"));
}

#[tokio::test]
async fn moving_a_relative_link_loads_its_target() {
    let lab = lab_with(&["in/real"]).await;
    std::os::unix::fs::symlink("real", lab.path.join("in/link")).unwrap();
    lab.load_into("t", lab.at("in/link"), MOVE, Append).await.unwrap();
    assert_eq!((lab.rows("t").await, lab.names("in")), (values("in/real"), values("real")));
}

#[tokio::test]
async fn a_load_registers_its_partition_and_reports_progress() {
    let lab = lab_with(&["in/a", "in/b"]).await;
    lab.create(keyed(managed("p"), &["k"]), &[]).await;
    assert!(lab.load_into("p", lab.at("in"), COPY, Append).await.is_err());
    let load = Load { source: lab.at("in"), keep_source: COPY, table: name("p"), partition: values("x"), mode: Append };
    let reports = Mutex::new(Vec::new());
    lab.load(load, &|done, total| reports.lock().unwrap().push((done, total))).await.unwrap();
    assert_eq!(lab.rows("p").await, ["x:in/a", "x:in/b"]);
    assert_eq!(reports.into_inner().unwrap(), [(5, 10), (10, 10)]);
}
