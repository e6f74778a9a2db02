use skep_catalog::{Partition, PartitionFilter};
use skep_storage::Location;
use skep_table::Disposal::{Purge, Trash};
use skep_table::WriteMode::Append;
use skep_table::{Archived, Error};

use crate::lab::*;

const ROWS: [&str; 4] = ["1,a:first", "1,a:second", "1,b c%:third", "2,a:fourth"];

async fn hours() -> Lab {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["d", "h"]), &ROWS).await;
    lab
}

async fn archived(leading: &str) -> Lab {
    let lab = hours().await;
    archive(&lab, leading).await.unwrap();
    lab
}

async fn archive(lab: &Lab, leading: &str) -> Done {
    lab.archive_partitions(&name("t"), &values(leading)).await
}

async fn unarchive(lab: &Lab, leading: &str) -> Done {
    lab.unarchive_partitions(&name("t"), &values(leading)).await
}

fn partitions(lab: &Lab, table: &str) -> Vec<Partition> {
    lab.partitions(&lab.table(&name(table)).unwrap(), &PartitionFilter::All).unwrap()
}

#[track_caller]
fn assert_refused(done: Done) {
    assert!(matches!(done, Err(Error::Archived { .. })), "{done:?}");
}

#[tokio::test]
async fn an_archive_has_the_same_rows_and_gives_back_the_same_files() {
    for (leading, directory, inside) in [("1", "w/t/d=1", "/h=a"), ("1,a", "w/t/d=1/h=a", "")] {
        let lab = hours().await;
        let (before, listed) = (lab.names("w/t/d=1/h=a"), lab.files("t").await.unwrap());
        archive(&lab, leading).await.unwrap();
        assert_eq!(lab.names(directory), ["data.har"]);
        assert_eq!(lab.names(&format!("{directory}/data.har")), ["_index", "_masterindex", "part-0"]);
        assert_eq!(lab.rows("t").await, ROWS);
        assert_eq!(lab.read(&listed).await.unwrap(), ROWS);

        let shown = Archived::shown(partitions(&lab, "t").remove(0)).unwrap();
        assert_eq!(shown.location, format!("har://file-localhost{}/data.har{inside}", lab.at(directory).path()));
        assert_eq!(shown.properties["original_location"], lab.at("w/t/d=1/h=a").as_str());
        assert_eq!(shown.properties["archiving_level"], values(leading).len().to_string());

        let listed = lab.files("t").await.unwrap();
        unarchive(&lab, leading).await.unwrap();
        assert_eq!(lab.names("w/t/d=1/h=a"), before);
        assert_eq!(lab.read(&listed).await.unwrap(), ROWS);
        lab.insert("t", &["1,a:more"]).await.unwrap();
    }
}

#[tokio::test]
async fn an_archive_refuses_every_change_to_a_part_of_it() {
    let (lab, t) = (archived("1").await, name("t"));
    lab.create(keyed(managed("other"), &["d", "h"]), &[]).await;
    assert_refused(lab.insert("t", &["2,a:fine", "1,a:more"]).await);
    assert_refused(lab.insert("t", &["1,new:more"]).await);
    assert_refused(lab.overwrite("t", &["1,a:other"]).await);
    assert_refused(lab.truncate(&t, None).await);
    assert_refused(lab.drop_partitions(&t, &[values("1,a")], Purge).await);
    assert_refused(lab.rename_partition(&t, &values("1,a"), &values("3,a")).await);
    assert_refused(lab.exchange_partitions(&t, &name("other"), &[values("1,a")]).await);
    assert_refused(archive(&lab, "1").await);
    assert_refused(archive(&lab, "1,a").await);
    let relocate = |partition: &mut Partition| {
        partition.location = lab.at("elsewhere").into();
        Ok(())
    };
    assert_refused(lab.alter_partitions(&t, &[values("1,a")], relocate).await);
    assert!(unarchive(&lab, "1,a").await.unwrap_err().to_string().contains("that of d=1,"));
    assert!(unarchive(&lab, "2").await.unwrap_err().to_string().contains("not archived"));
    lab.repair_partitions(&t, Vec::new(), &[values("1,a")]).await.unwrap();
    assert_eq!(lab.rows("t").await, ROWS);
}

#[tokio::test]
async fn archives_follow_renames_exchanges_drops_and_the_trash() {
    let (lab, u) = (archived("1").await, name("u"));
    archive(&lab, "2,a").await.unwrap();
    lab.rename_table(&name("t"), &u).await.unwrap();
    lab.drop_table(&u, Trash).await.unwrap();
    lab.undrop_table(&u).await.unwrap();
    lab.drop_partitions(&u, &[values("1,a"), values("1,b c%"), values("2,a")], Trash).await.unwrap();
    assert_eq!(lab.names("w/u"), NO_ROWS);
    lab.restore_last().await.unwrap();
    assert_eq!(lab.rows("u").await, ROWS);

    lab.create(keyed(managed("t"), &["d", "h"]), &[]).await;
    lab.rename_partition(&u, &values("2,a"), &values("3,z")).await.unwrap();
    lab.exchange_partitions(&u, &name("t"), &[values("3,z")]).await.unwrap();
    assert_eq!(lab.rows("t").await, ["3,z:fourth"]);
    unarchive(&lab, "3,z").await.unwrap();
    assert_eq!(lab.rows("t").await, ["3,z:fourth"]);
}

#[tokio::test]
async fn restoring_undoes_either_statement_and_hides_no_row() {
    let lab = hours().await;
    lab.overwrite("t", &["1,b c%:third"]).await.unwrap();
    let overwritten = lab.trash().unwrap()[0].id;
    archive(&lab, "1").await.unwrap();
    assert_refused(lab.restore(overwritten).await);
    lab.restore_last().await.unwrap();
    assert!(partitions(&lab, "t").iter().all(|partition| Archived::of(partition).is_none()));
    assert_eq!(lab.rows("t").await, ROWS);

    archive(&lab, "1").await.unwrap();
    unarchive(&lab, "1").await.unwrap();
    lab.insert("t", &["1,a:later"]).await.unwrap();
    lab.restore_last().await.unwrap();
    assert!(lab.exists("w/t/d=1/data.har"));
    assert_eq!(lab.rows("t").await.len(), 5);
    unarchive(&lab, "1").await.unwrap();
    assert_eq!(lab.rows("t").await.len(), 5);
}

#[tokio::test]
async fn a_partition_that_is_dropped_out_of_an_archive_comes_back_only_from_the_trash() {
    let lab = archived("1").await;
    lab.drop_partitions(&name("t"), &[values("1,a")], Trash).await.unwrap();
    let dropped = lab.trash().unwrap().last().unwrap().id;
    assert_eq!(lab.rows("t").await, ROWS[2..]);
    unarchive(&lab, "1").await.unwrap();
    assert!(!lab.exists("w/t/d=1/h=a"));
    assert!(lab.restore(dropped).await.unwrap_err().to_string().contains("later entries first"));
    lab.restore_last().await.unwrap();
    lab.restore(dropped).await.unwrap();
    assert_eq!(lab.rows("t").await, ROWS);
}

#[tokio::test]
async fn a_dropped_archive_is_not_mixed_with_a_newer_one() {
    let lab = archived("2").await;
    lab.drop_partitions(&name("t"), &[values("2,a")], Trash).await.unwrap();
    let dropped = lab.trash().unwrap().last().unwrap().id;
    lab.insert("t", &["2,b:fifth"]).await.unwrap();
    archive(&lab, "2").await.unwrap();
    assert!(matches!(lab.restore(dropped).await, Err(Error::Occupied(_))));
    unarchive(&lab, "2").await.unwrap();
    lab.restore(dropped).await.unwrap();
    assert_eq!(lab.rows("t").await[3..], ["2,a:fourth", "2,b:fifth"]);
}

#[tokio::test]
async fn files_that_another_table_reads_are_not_archived() {
    let lab = hours().await;
    lab.create(lab.located(external("other"), "w/t/d=1/h=a"), &[]).await;
    assert!(archive(&lab, "1").await.unwrap_err().to_string().contains("default.other"));
    lab.add_partitions(&name("t"), vec![partition("2,far", Some(lab.at("far")))], false).await.unwrap();
    assert!(archive(&lab, "2").await.unwrap_err().to_string().contains("location of its own"));
    archive(&lab, "2,far").await.unwrap();
    lab.set("t", "EXTERNAL", "TRUE").await.unwrap();
    assert!(matches!(unarchive(&lab, "2,far").await, Err(Error::NotManaged { .. })));
}

#[tokio::test]
async fn any_table_can_read_an_archive_and_none_can_change_it() {
    let lab = archived("1").await;
    lab.create(lab.located(external("around"), "w/t/d=1"), &[]).await;
    assert_eq!(lab.rows("around").await, ["first", "second", "third"]);

    let inside = Location::parse(&Archived::shown(partitions(&lab, "t").remove(0)).unwrap().location).unwrap();
    lab.create(skep_catalog::Table { location: inside.clone().into(), ..managed("inside") }, &[]).await;
    assert_eq!(lab.rows("inside").await, ["first", "second"]);
    assert!(lab.insert("inside", &["more"]).await.unwrap_err().to_string().contains("read-only"));
    assert!(lab.overwrite("inside", &["other"]).await.is_err());
    lab.drop_table(&name("inside"), Trash).await.unwrap();

    lab.create(managed("copy"), &[]).await;
    assert!(lab.load_into("copy", inside.clone(), false, Append).await.is_err());
    lab.load_into("copy", inside, true, Append).await.unwrap();
    assert_eq!(lab.rows("copy").await, ["first", "second"]);
    assert_eq!(lab.rows("t").await, ROWS);
    assert_eq!(lab.catalog().writes().unwrap(), []);
}

#[tokio::test]
async fn a_damaged_archive_is_an_error_and_not_fewer_rows() {
    for file in ["part-0", "_index", "_masterindex"] {
        let lab = archived("1,a").await;
        let path = lab.path.join("w/t/d=1/h=a/data.har").join(file);
        std::fs::File::options().write(true).open(&path).unwrap().set_len(8).unwrap();
        assert!(lab.files("t").await.unwrap_err().to_string().contains("data.har"), "{file}");
        std::fs::remove_file(path).unwrap();
        assert!(lab.files("t").await.is_err() && unarchive(&lab, "1,a").await.is_err(), "{file}");
    }
}
