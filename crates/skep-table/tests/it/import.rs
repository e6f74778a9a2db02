use skep_catalog::{Partition, Table};
use skep_table::{Error, Import};

use crate::lab::*;

#[tokio::test]
async fn an_import_copies_some_partitions_and_points_at_others() {
    let lab = Lab::new();
    lab.put("parcel/a/f", "copied");
    lab.put("parcel/b/f", "in place");
    let table = keyed(managed("t"), &["k"]);
    let at = |value, location: String| Partition { location, ..table.new_partition(values(value)) };
    let partitions = vec![at("a", String::new()), at("b", lab.at("parcel/b").into())];
    let files = vec![(values("a"), "sub/f".into(), lab.at("parcel/a/f"))];
    let import = Import { table, create: true, partitions, files };
    lab.import(import.clone()).await.unwrap();
    assert!(lab.import(Import { create: false, ..import }).await.unwrap_err().is_already_exists());
    assert_eq!(lab.rows("t").await, ["a:copied", "b:in place"]);
    assert!(lab.exists("w/t/k=a/sub/f") && lab.exists("parcel/a/f"));
}

#[tokio::test]
async fn an_existing_table_must_be_empty_and_files_stay_inside_it() {
    let lab = Lab::new();
    lab.put("parcel/f", "1");
    let table = managed("t");
    lab.create(table.clone(), &[]).await;
    let import = async |table: &Table, path: &str| {
        let files = vec![(vec![], path.into(), lab.at("parcel/f"))];
        lab.import(Import { table: table.clone(), create: false, partitions: vec![], files }).await
    };
    assert!(matches!(import(&table, "../f").await, Err(Error::InvalidWrite(_))));
    assert!(import(&managed("t"), "f").await.is_err());
    import(&table, "f").await.unwrap();
    assert!(matches!(import(&table, "g").await, Err(Error::Occupied(_))));
    assert_eq!(lab.rows("t").await, ["1"]);
}
