//! Tables that share or nest a location, and the places that no statement removes.

use skep_table::Disposal::{Purge, Trash};
use skep_table::WriteMode::Append;
use skep_table::{Destination, Error, Notice};

use crate::lab::*;

fn warned(notices: &[Notice]) -> &[String] {
    match notices {
        [Notice::SharedFilesRemoved { users, .. } | Notice::SharedFilesMoved { users, .. }] => users,
        _ => panic!("{notices:?}"),
    }
}

#[tokio::test]
async fn a_drop_names_each_table_that_it_empties_and_undrop_repairs_them() {
    let lab = Lab::new();
    lab.create(lab.located(managed("owner"), "all/common"), &["1"]).await;
    std::os::unix::fs::symlink("all", lab.path.join("link")).unwrap();
    let others = [("above", "all"), ("inside", "all/common/in"), ("linked", "link/common"), ("sibling", "all/common2")];
    for (table, path) in others {
        lab.create(lab.located(external(table), path), &[table]).await;
    }
    let before = lab.everything().await;
    let refusal = lab.drop_table(&name("owner"), Purge).await.unwrap_err();
    assert!(matches!(refusal, Error::SharedLocation { .. }) && refusal.to_string().contains("default.linked"));
    let notices = lab.drop_table(&name("owner"), Trash).await.unwrap();
    assert_eq!(warned(&notices), ["default.above", "default.inside", "default.linked"]);
    assert_eq!(lab.rows("linked").await, NO_ROWS);
    lab.undrop_table(&name("owner")).await.unwrap();
    assert_eq!(lab.everything().await, before);
}

#[tokio::test]
async fn each_statement_that_takes_shared_files_says_so() {
    let lab = Lab::new();
    lab.create(flagged(managed("t"), "auto.purge"), &["1"]).await;
    lab.create(lab.located(external("reader"), "w/t"), &[]).await;
    lab.create(managed("target"), &[]).await;
    assert_eq!(warned(&lab.truncate(&name("t"), None).await.unwrap()), ["default.reader"]);
    lab.put("w/t/f", "2");
    assert_eq!(warned(&lab.overwrite("t", &["3"]).await.unwrap()), ["default.reader"]);
    assert_eq!(lab.trash().unwrap().len(), 2, "auto.purge gives way while the location is shared");
    let loaded = lab.load_into("target", lab.at("w/t"), false, Append).await.unwrap();
    assert_eq!(warned(&loaded), ["default.reader", "default.t"]);
    assert_eq!(warned(&lab.rename_table(&name("t"), &name("u")).await.unwrap()), ["default.reader"]);
}

#[tokio::test]
async fn purging_a_partition_is_refused_only_while_its_own_directory_is_shared() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["1:a", "12:b"]).await;
    lab.add_partitions(&name("t"), vec![partition("alias", Some(lab.at("w/t/k=12")))], false).await.unwrap();
    for (dropped, other) in [("12", "default.t@k=alias"), ("alias", "default.t@k=12")] {
        let outcome = lab.drop_partitions(&name("t"), &[values(dropped)], Purge).await;
        assert!(matches!(outcome, Err(Error::SharedLocation { users, .. }) if users == [other]));
    }
    lab.drop_partitions(&name("t"), &[values("1")], Purge).await.unwrap();
    assert_eq!(lab.rows("t").await, ["12:b", "alias:b"]);
}

#[tokio::test]
async fn no_statement_removes_a_root_or_the_catalog() {
    let lab = Lab::new();
    lab.create_database(database("d")).await.unwrap();
    lab.create(managed("d.safe"), &["1"]).await;
    std::os::unix::fs::symlink("w", lab.path.join("link")).unwrap();
    for path in ["", "w", "link", "w/d.db", "w/d.db/safe/..", "w/.skep", "w/.skep/trash"] {
        lab.create(lab.located(managed("t"), path), &[]).await;
        let emptied = [
            lab.truncate(&name("t"), None).await,
            lab.overwrite("t", &["x"]).await,
            lab.write_rows(Destination::Directory(lab.at(path)), &["x"]).await,
        ];
        assert!(emptied.iter().all(|outcome| matches!(outcome, Err(Error::Protected { .. }))), "{path}");
        let notices = lab.drop_table(&name("t"), Purge).await.unwrap();
        assert!(matches!(notices[..], [Notice::DirectoryKept { .. }]), "{path}");
    }
    let outcome = lab.load_into("d.safe", lab.at("w/.skep/catalog.db"), false, Append).await;
    assert!(matches!(outcome, Err(Error::Protected { .. })));
    assert_eq!(lab.rows("d.safe").await, ["1"]);
}

#[tokio::test]
async fn nested_tables_of_a_dropped_database_each_keep_their_own_files() {
    let lab = Lab::new();
    lab.create_database(database("d")).await.unwrap();
    lab.create(managed("d.a"), &["outer"]).await;
    lab.create(lab.located(managed("d.b"), "w/d.db/a/in"), &["inner"]).await;
    assert_eq!(lab.drop_database(&database("d").name, true).await.unwrap(), []);
    lab.create_database(database("d")).await.unwrap();
    lab.undrop_table(&name("d.b")).await.unwrap();
    assert_eq!(lab.rows("d.b").await, ["inner"]);
    lab.undrop_table(&name("d.a")).await.unwrap();
    assert_eq!(lab.rows("d.a").await, ["outer", "inner"]);
}
