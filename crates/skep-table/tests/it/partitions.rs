use std::sync::Arc;

use skep_catalog::{Partition, PartitionFilter, Table};
use skep_table::Disposal::Trash;
use skep_table::Error;
use skep_types::{Column, HiveType};

use crate::lab::*;

/// A managed table with two partitions at their default place and one elsewhere.
async fn rain() -> Lab {
    let lab = Lab::new();
    lab.create(keyed(managed("rain"), &["y", "m"]), &["19,9:a", "20,2:b"]).await;
    lab.put("gauge/f", "c");
    lab.add_partitions(&name("rain"), vec![partition("21,1", Some(lab.at("gauge")))], false).await.unwrap();
    lab
}

const RAIN: [&str; 3] = ["19,9:a", "20,2:b", "21,1:c"];

#[tokio::test]
async fn one_partition_that_exists_fails_all_unless_it_is_skipped() {
    let lab = rain().await;
    let wanted = vec![partition("22,1", None), partition("20,2", Some(lab.at("unused")))];
    assert!(lab.add_partitions(&name("rain"), wanted.clone(), false).await.unwrap_err().is_already_exists());
    assert!(lab.add_partitions(&name("rain"), vec![partition("22", None)], false).await.is_err());
    assert!(!lab.exists("w/rain/y=22"));
    lab.add_partitions(&name("rain"), wanted, true).await.unwrap();
    assert!(lab.exists("w/rain/y=22/m=1") && !lab.exists("unused"));
    assert_eq!(lab.rows("rain").await, RAIN);
}

#[tokio::test]
async fn dropping_managed_partitions_takes_their_data_and_emptied_parents() {
    let lab = rain().await;
    lab.drop_partitions(&name("rain"), &[values("19,9"), values("21,1"), values("0,0")], Trash).await.unwrap();
    assert_eq!(lab.names("w/rain"), ["y=20"]);
    assert!(!lab.exists("gauge"));
    assert_eq!(lab.rows("rain").await, ["20,2:b"]);
}

#[tokio::test]
async fn dropping_external_partitions_leaves_their_data() {
    let lab = rain().await;
    lab.set("rain", "EXTERNAL", "TRUE").await.unwrap();
    lab.drop_partitions(&name("rain"), &[values("19,9"), values("21,1")], Trash).await.unwrap();
    assert!(lab.exists("gauge/f") && lab.names("w/rain/y=19/m=9").len() == 1);
    assert_eq!(lab.rows("rain").await, ["20,2:b"]);
}

#[tokio::test]
async fn dropping_a_table_takes_partitions_that_lie_elsewhere_and_undrop_returns_them() {
    let lab = rain().await;
    lab.drop_table(&name("rain"), Trash).await.unwrap();
    assert!(!lab.exists("gauge") && !lab.exists("w/rain"));
    lab.undrop_table(&name("rain")).await.unwrap();
    assert_eq!(lab.rows("rain").await, RAIN);
}

#[tokio::test]
async fn renaming_a_table_carries_the_partitions_inside_it() {
    let lab = rain().await;
    lab.rename_table(&name("rain"), &name("fall")).await.unwrap();
    assert!(!lab.exists("w/rain") && lab.exists("gauge/f"));
    assert_eq!(lab.rows("fall").await, RAIN);
}

#[tokio::test]
async fn a_new_table_location_leaves_old_partitions_where_they_are() {
    let lab = rain().await;
    let relocate = |table: &mut Table| {
        table.location = lab.at("new").into();
        Ok::<_, Error>(())
    };
    lab.alter_table(&name("rain"), false, relocate).await.unwrap();
    lab.insert("rain", &["19,9:x", "22,1:y"]).await.unwrap();
    assert_eq!(lab.names("new"), ["y=22"]);
    assert_eq!(lab.rows("rain").await, ["19,9:a", "19,9:x", "20,2:b", "21,1:c", "22,1:y"]);
}

#[tokio::test]
async fn a_new_partition_location_moves_nothing() {
    let lab = rain().await;
    lab.put("corrected/f", "z");
    let relocate = |partition: &mut Partition| {
        partition.location = lab.at("corrected").into();
        Ok::<_, Error>(())
    };
    lab.alter_partitions(&name("rain"), &[values("20,2")], relocate).await.unwrap();
    assert_eq!(lab.rows("rain").await, ["19,9:a", "20,2:z", "21,1:c"]);
    assert_eq!(lab.names("w/rain/y=20/m=2").len(), 1);
}

#[tokio::test]
async fn renaming_a_partition_moves_only_managed_data() {
    let lab = rain().await;
    let rename = async |from, to| lab.rename_partition(&name("rain"), &values(from), &values(to)).await;
    assert!(rename("19,9", "20,2").await.unwrap_err().is_already_exists());
    assert!(rename("0,0", "1,1").await.unwrap_err().is_not_found());
    rename("19,9", "18,12").await.unwrap();
    lab.set("rain", "EXTERNAL", "TRUE").await.unwrap();
    rename("20,2", "30,3").await.unwrap();
    assert_eq!(lab.names("w/rain"), ["y=18", "y=20"]);
    assert_eq!(lab.rows("rain").await, ["18,12:a", "21,1:c", "30,3:b"]);
}

#[tokio::test]
async fn exchange_moves_partitions_between_tables_of_one_schema() {
    let lab = rain().await;
    lab.create(keyed(managed("staged"), &["y", "m"]), &["20,2:x", "23,5:y"]).await;
    lab.create(keyed(managed("other"), &["y", "d"]), &["24,1:z"]).await;
    let exchange = async |from, moved: &[Vec<String>]| lab.exchange_partitions(&name(from), &name("rain"), moved).await;
    assert!(matches!(exchange("other", &[values("24,1")]).await, Err(Error::SchemaMismatch(..))));
    assert!(exchange("staged", &[values("23,5"), values("20,2")]).await.unwrap_err().is_already_exists());
    exchange("staged", &[values("23,5")]).await.unwrap();
    assert_eq!(lab.rows("staged").await, ["20,2:x"]);
    assert_eq!(lab.rows("rain").await, ["19,9:a", "20,2:b", "21,1:c", "23,5:y"]);
    assert!(lab.exists("w/rain/y=23/m=5") && !lab.exists("w/staged/y=23"));
}

#[tokio::test]
async fn truncate_keeps_the_partitions_registered() {
    let lab = rain().await;
    lab.truncate(&name("rain"), Some(&[values("21,1")])).await.unwrap();
    assert_eq!(lab.rows("rain").await, RAIN[..2]);
    lab.truncate(&name("rain"), None).await.unwrap();
    assert_eq!(lab.rows("rain").await, NO_ROWS);
    assert_eq!(lab.partitions(&lab.table(&name("rain")).unwrap(), &PartitionFilter::All).unwrap().len(), 3);
}

#[tokio::test]
async fn partitions_get_new_columns_by_cascade_or_by_being_overwritten() {
    let lab = rain().await;
    let add_column = async |column, cascade| {
        let add = |table: &mut Table| {
            Arc::make_mut(&mut table.storage).columns.push(Column::new(column, HiveType::Int));
            Ok::<_, Error>(())
        };
        lab.alter_table(&name("rain"), cascade, add).await.unwrap();
    };
    let widths = || {
        let partitions = lab.partitions(&lab.table(&name("rain")).unwrap(), &PartitionFilter::All).unwrap();
        partitions.iter().map(|partition| partition.storage.columns.len()).collect::<Vec<_>>()
    };
    add_column("two", false).await;
    lab.insert("rain", &["19,9:x"]).await.unwrap();
    lab.overwrite("rain", &["21,1:y"]).await.unwrap();
    assert_eq!(widths(), [1, 1, 2]);
    add_column("three", true).await;
    assert_eq!(widths(), [3, 3, 3]);
    assert_eq!(lab.names("gauge").len(), 1);
}

#[tokio::test]
async fn repair_forgets_only_missing_directories_and_touches_no_file() {
    let lab = rain().await;
    std::fs::rename(lab.path.join("w/rain/y=19"), lab.path.join("w/rain/Y=19")).unwrap();
    let add =
        vec![partition("19,9", Some(lab.at("w/rain/Y=19/m=9"))), partition("21,1", None), partition("30,1", None)];
    lab.repair_partitions(&name("rain"), add, &[values("19,9"), values("20,2")]).await.unwrap();
    assert_eq!(lab.rows("rain").await, RAIN);
    assert_eq!(lab.names("w/rain"), ["Y=19", "y=20"]);
    assert!(lab.partition(&lab.table(&name("rain")).unwrap(), &values("30,1")).unwrap().is_some());
}
