//! The directories and write ids of transactional tables.

use std::time::Duration;

use skep_catalog::Table;
use skep_storage::Location;
use skep_table::WriteMode::{Append, Overwrite, Rewrite};
use skep_table::acid::{Contents, Transactional, VALID_TRANSACTIONS, VALID_WRITES, WriteDirectory, WriteIds};
use skep_table::{Error, Warehouse};

use crate::lab::*;

pub(crate) fn of_kind(mut table: Table, kind: Transactional) -> Table {
    let storage = std::sync::Arc::make_mut(&mut table.storage);
    (storage.input_format, storage.serde_class) = ("orc.OrcInputFormat".into(), "orc.OrcSerde".into());
    kind.declare(&mut table);
    table
}

/// Replaces these directories of an unpartitioned table by a base of one row.
pub(crate) async fn compact(warehouse: &Warehouse, table: &str, removed: &[&str], id: i64) -> Done {
    let write = warehouse.begin_write(vec![destination(table, Rewrite, "")]).await?;
    removed.iter().try_for_each(|entry| write.remove(0, &[], entry))?;
    write.compact_into(0, WriteDirectory::Base(id))?;
    stage(&write, 0, &["compacted"]).await?;
    write.commit().await
}

/// The directories that are read of a table with these properties, if each of `directories` holds a file.
async fn chosen(properties: &[(&str, &str)], directories: &str) -> Result<String, Error> {
    let (lab, mut table) = (Lab::new(), of_kind(managed("t"), Transactional::Full));
    table.properties.extend(properties.iter().map(|&(key, value)| (key.into(), value.into())));
    directories.split(' ').for_each(|directory| lab.put(&format!("t/{directory}/bucket_00000"), "row"));
    lab.create(lab.located(table, "t"), &[]).await;
    let (table, files) = (lab.handle().table(&name("t"))?, lab.files("t").await?.into_iter().map(|(_, file)| file));
    let contents =
        Contents::choose(&table, &WriteIds::of(&table)?, &Location::parse(&table.location)?, files.collect())?;
    Ok(Vec::from_iter(contents.members.iter().filter_map(|member| member.file.location.as_str().rsplit('/').nth(1)))
        .join(" "))
}

#[tokio::test]
async fn the_best_base_and_the_fewest_committed_deltas_are_read() {
    for (valid, directories, expected) in [
        ("all", "old delta_1_1_0", "old delta_1_1_0"),
        ("all", "old base_1 base_2 delta_2_2_0 delta_3_3_0 delta_3_3_1", "base_2 delta_3_3_0 delta_3_3_1"),
        ("all", "delta_1_1_0 delete_delta_2_2_0 delta_1_2_v9 delete_delta_1_2_v9", "delete_delta_1_2_v9 delta_1_2_v9"),
        ("all", "delta_1_1_0 delta_1_1_v5 delta_1_1_v9", "delta_1_1_v9"),
        (
            "t:4:3:3:2",
            "delta_1_1_0 base_2 delta_3_3_0 delete_delta_4_4_0 delta_5_5_0",
            "delta_1_1_0 delete_delta_4_4_0",
        ),
        ("t:4:9::2-3", "delta_1_1_0 base_3_v7 delta_4_4_0", "base_3_v7 delta_4_4_0"),
        ("t:3:2:2:", "base_1 base_3_v7 delta_2_2_0 delta_3_3_0", "base_1 delta_3_3_0"),
    ] {
        assert_eq!(chosen(&[(VALID_WRITES, valid)], directories).await.unwrap(), expected, "{valid}: {directories}");
    }
    let unfinished = [(VALID_WRITES, "all"), (VALID_TRANSACTIONS, "9:7:7:")];
    assert_eq!(chosen(&unfinished, "delta_1_1_0 base_1_v7").await.unwrap(), "delta_1_1_0");
}

#[tokio::test]
async fn directories_that_the_write_ids_do_not_explain_are_refused() {
    assert!(chosen(&[], "delta_1_1_0").await.unwrap_err().to_string().contains(VALID_WRITES));
    let mut vast = of_kind(managed("t"), Transactional::Full);
    vast.properties.insert(VALID_WRITES.into(), "t:9:9::1-9,10-1048580".into());
    assert!(matches!(WriteIds::of(&vast), Err(Error::InvalidDefinition { .. })));
    assert!(matches!(chosen(&[(VALID_WRITES, "t:3:2:2:")], "base_3_v7").await, Err(Error::Transactional { .. })));
}

#[tokio::test]
async fn a_base_does_not_hide_a_delta_of_the_same_statement() {
    let lab = Lab::new();
    lab.create(lab.located(of_kind(managed("t"), Transactional::InsertOnly), "t"), &[]).await;
    let write =
        lab.handle().begin_write(vec![destination("t", Append, ""), destination("t", Overwrite, "")]).await.unwrap();
    for destination in [0, 1] {
        stage(&write, destination, &["row"]).await.unwrap();
    }
    write.commit().await.unwrap();
    lab.handle().begin_write(vec![destination("t", Append, "")]).await.unwrap().abort().await;
    lab.insert("t", &["row"]).await.unwrap();
    assert_eq!(lab.names("t"), ["base_0000001", "delta_0000002_0000002_0000", "delta_0000003_0000003_0000"]);
}

#[tokio::test]
async fn a_query_outlives_a_compaction_whose_leftovers_cannot_be_restored() {
    let (lab, table) = (Lab::new(), flagged(of_kind(managed("t"), Transactional::InsertOnly), "auto.purge"));
    lab.create(table, &["old"]).await;
    let (warehouse, (_, file)) = (lab.handle(), lab.files("t").await.unwrap().remove(0));
    compact(warehouse, "t", &["delta_0000001_0000001_0000"], 1).await.unwrap();
    assert_eq!(text_of(warehouse.open_file(&file).await.unwrap()).await, "old\n");

    let kept = warehouse.catalog().trash(u64::MAX).unwrap();
    assert!(warehouse.trash().unwrap().is_empty() && warehouse.restore(kept[0].id).await.is_err());
    assert_eq!(warehouse.empty_trash(Duration::ZERO).await.unwrap(), 1);
}

#[tokio::test]
async fn a_rewrite_is_not_restored_once_rows_go_by_their_files() {
    let (lab, mut table) = (Lab::new(), of_kind(managed("t"), Transactional::Full));
    Transactional::strip(&mut table);
    lab.create(lab.located(table, "t"), &[]).await;
    lab.put("t/f", "old");
    lab.rewrite("t", &["f"], &["g=new", "000000_0_copy_1=kept"]).await.unwrap();
    convert(lab.handle(), "t").await.unwrap();
    assert_eq!(lab.names("t"), ["000000_0_copy_1", "000000_0_copy_2"]);
    assert!(matches!(lab.restore_last().await, Err(Error::CannotRestore { .. })));
}

#[tokio::test]
async fn purging_a_table_takes_what_its_compactions_left() {
    let lab = Lab::new();
    lab.create(of_kind(managed("t"), Transactional::InsertOnly), &["old"]).await;
    compact(lab.handle(), "t", &["delta_0000001_0000001_0000"], 1).await.unwrap();
    lab.handle().drop_table(&name("t"), skep_table::Disposal::Purge).await.unwrap();
    assert_eq!(lab.handle().catalog().trash(u64::MAX).unwrap(), []);
}

#[tokio::test]
async fn a_compaction_leaves_a_nested_table_and_an_insert_does_not_hide_under_a_later_base() {
    let lab = Lab::new();
    lab.create(lab.located(of_kind(managed("t"), Transactional::InsertOnly), "t"), &["old"]).await;
    lab.create(lab.located(external("nested"), "t/nested"), &["kept"]).await;
    assert!(matches!(compact(lab.handle(), "t", &["nested"], 1).await, Err(Error::Occupied(_))));

    lab.put("t/base_0000009/000000_0", "foreign");
    assert!(lab.insert("t", &["new"]).await.unwrap_err().to_string().contains(VALID_WRITES));
}

pub(crate) async fn convert(warehouse: &Warehouse, table: &str) -> Done {
    let alter = |table: &mut Table| {
        *table = of_kind(table.clone(), Transactional::Full);
        Ok(())
    };
    warehouse.alter_table(&name(table), false, alter).await
}
