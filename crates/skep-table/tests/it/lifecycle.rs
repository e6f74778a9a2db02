//! What each statement does to a managed and to an external table.

use skep_catalog::{Database, Table, TableKind};
use skep_table::Disposal::{Purge, Trash};
use skep_table::{Error, Options};

use crate::lab::*;

#[tokio::test]
async fn both_kinds_live_at_the_default_place_unless_given_another() {
    let lab = Lab::new();
    lab.create_database(database("sales")).await.unwrap();
    let given = lab.located(managed("given"), "else/where");
    for (table, path) in [(managed("a"), "w/a"), (external("sales.b"), "w/sales.db/b"), (given, "else/where")] {
        let name = table.name.clone();
        lab.create_table(table).await.unwrap();
        assert_eq!(lab.table(&name).unwrap().location, lab.at(path).as_str());
        assert!(lab.exists(path));
    }
}

#[tokio::test]
async fn a_refused_table_leaves_no_directory() {
    let lab = Lab::new();
    lab.create(managed("t"), &[]).await;
    lab.put("file", "x");
    assert!(lab.create_table(lab.located(managed("t"), "w/other")).await.unwrap_err().is_already_exists());
    assert!(lab.create_table(managed("attic.t")).await.unwrap_err().is_not_found());
    assert!(matches!(lab.create_table(keyed(managed("u"), &["line"])).await, Err(Error::InvalidDefinition { .. })));
    assert!(matches!(lab.create_table(lab.located(managed("u"), "file")).await, Err(Error::NotADirectory(_))));
    assert!(lab.create_table(lab.located(managed("u"), "file/below")).await.is_err());
    let remote = lab.create_table(Table { location: "s3://bucket/u".into(), ..managed("u") }).await.unwrap_err();
    assert!(remote.to_string().contains("scheme 's3'"), "{remote}");
    assert_eq!(lab.names("w"), [".skep", "t"]);
    assert_eq!(lab.everything().await.len(), 1);
}

#[tokio::test]
async fn drop_takes_the_data_only_if_the_table_owns_it() {
    let lab = Lab::new();
    let purging = flagged(external("t"), "external.table.purge");
    for (table, disposal, stays) in [
        (managed("t"), Trash, false),
        (external("t"), Trash, true),
        (external("t"), Purge, true),
        (purging, Trash, false),
    ] {
        lab.create(table, &["1"]).await;
        lab.drop_table(&name("t"), disposal).await.unwrap();
        assert!(lab.table(&name("t")).unwrap_err().is_not_found());
        assert_eq!(lab.exists("w/t"), stays);
    }
}

#[tokio::test]
async fn rename_moves_only_a_managed_table_at_its_default_place() {
    let lab = Lab::new();
    lab.create_database(database("d")).await.unwrap();
    let given = lab.located(managed("c"), "given");
    for (table, to, path) in [(managed("a"), "d.x", "w/d.db/x"), (external("b"), "y", "w/b"), (given, "z", "given")] {
        let (from, id) = (table.name.clone(), table.id);
        lab.create(table, &["1"]).await;
        lab.rename_table(&from, &name(to)).await.unwrap();
        let renamed = lab.table(&name(to)).unwrap();
        assert_eq!((renamed.id, renamed.location), (id, lab.at(path).into()));
        assert_eq!(lab.rows(to).await, ["1"]);
    }
    assert_eq!(lab.names("w"), [".skep", "b", "d.db"]);
}

#[tokio::test]
async fn rename_never_mixes_data_into_a_place_that_is_in_use() {
    let lab = Lab::new();
    lab.create(managed("a"), &["1"]).await;
    lab.create(lab.located(external("b"), "w/claimed"), &[]).await;
    lab.put("w/stray/f", "x");
    assert!(lab.rename_table(&name("a"), &name("b")).await.unwrap_err().is_already_exists());
    assert!(lab.rename_table(&name("a"), &name("attic.a")).await.unwrap_err().is_not_found());
    for taken in ["stray", "claimed"] {
        assert!(matches!(lab.rename_table(&name("a"), &name(taken)).await, Err(Error::Occupied(_))));
    }
    let too_long = lab.rename_table(&name("a"), &name(&"x".repeat(256))).await;
    assert!(matches!(too_long, Err(Error::Storage(_))));
    assert_eq!(lab.rows("a").await, ["1"]);
}

#[tokio::test]
async fn truncate_empties_a_managed_table_and_refuses_an_external_one() {
    let lab = Lab::new();
    lab.create(managed("a"), &["1"]).await;
    lab.create(external("b"), &["2"]).await;
    lab.put("w/a/_SUCCESS", "");
    lab.truncate(&name("a"), None).await.unwrap();
    assert!(lab.exists("w/a") && lab.names("w/a").is_empty());
    assert!(matches!(lab.truncate(&name("b"), None).await, Err(Error::NotManaged { .. })));
    assert_eq!(lab.rows("b").await, ["2"]);
}

#[tokio::test]
async fn the_external_property_switches_the_kind_and_is_not_stored() {
    let lab = Lab::new();
    lab.create(flagged(managed("t"), "EXTERNAL"), &["1"]).await;
    assert_eq!(lab.table(&name("t")).unwrap().kind, TableKind::External);
    for (key, value, kind) in [("EXTERNAL", "FALSE", TableKind::Managed), ("external", "true", TableKind::External)] {
        lab.set("t", key, value).await.unwrap();
        let table = lab.table(&name("t")).unwrap();
        assert!(table.kind == kind && !table.properties.contains_key(key));
        assert_eq!(lab.rows("t").await, ["1"]);
    }
}

#[tokio::test]
async fn a_query_sees_what_other_programs_do_to_the_directory() {
    let lab = Lab::new();
    lab.create(lab.located(external("t"), "data"), &[]).await;
    for path in ["data/b", "data/a#1/c", "data/_SUCCESS", "data/.hidden/d"] {
        lab.put(path, path);
    }
    assert_eq!(lab.rows("t").await, ["data/a#1/c", "data/b"]);
    std::fs::remove_dir_all(lab.path.join("data")).unwrap();
    assert_eq!(lab.rows("t").await, NO_ROWS);
}

#[tokio::test]
async fn a_view_has_no_directory_and_takes_no_rows() {
    let lab = Lab::new();
    lab.create(Table { kind: TableKind::View, ..managed("v") }, &[]).await;
    assert!(matches!(lab.insert("v", &["1"]).await, Err(Error::IsView(_))));
    lab.rename_table(&name("v"), &name("u")).await.unwrap();
    lab.drop_table(&name("u"), Trash).await.unwrap();
    assert_eq!(lab.names("w"), [".skep"]);
}

#[tokio::test]
async fn drop_database_removes_only_what_its_managed_tables_own() {
    let lab = Lab::new();
    lab.put("keep/notes", "x");
    let lodger = Database { location: lab.at("keep").into(), ..database("d") };
    for (database, path, left) in [(lodger, "keep", &["guest", "notes"][..]), (database("e"), "w/e.db", &["guest"])] {
        let name = database.name.clone();
        lab.create_database(database).await.unwrap();
        lab.create(managed(&format!("{name}.own")), &["1"]).await;
        lab.create(external(&format!("{name}.guest")), &["2"]).await;
        assert!(lab.drop_database(&name, false).await.unwrap_err().to_string().contains("CASCADE"));
        lab.drop_database(&name, true).await.unwrap();
        assert_eq!(lab.names(path), left);
    }
    lab.create_database(database("empty")).await.unwrap();
    lab.drop_database(&database("empty").name, false).await.unwrap();
    assert!(!lab.exists("w/empty.db"));
    assert!(matches!(lab.drop_database(&Default::default(), true).await, Err(Error::DefaultDatabase)));
}

#[tokio::test]
async fn a_new_database_location_applies_to_new_tables_only() {
    let lab = Lab::new();
    lab.create_database(database("d")).await.unwrap();
    lab.create(managed("d.old"), &["1"]).await;
    let relocate = |database: &mut Database| {
        database.location = lab.at("new").into();
        Ok::<_, Error>(())
    };
    lab.alter_database(&database("d").name, relocate).await.unwrap();
    lab.create(managed("d.fresh"), &[]).await;
    assert!(lab.exists("w/d.db/old") && lab.exists("new/fresh"));
}

#[tokio::test]
async fn a_temporary_table_hides_a_lasting_one_and_ends_with_its_session() {
    let lab = Lab::new();
    lab.create(managed("t"), &["lasting"]).await;
    let session = lab.session();
    let temporary = |table| Table { temporary: true, ..table };
    session.create(temporary(managed("t")), &["old"]).await;
    session.overwrite("t", &["mine"]).await.unwrap();
    let copy = skep_table::Destination::NewTable(temporary(keyed(managed("u"), &["k"])).into());
    session.write_rows(copy, &["a:1"]).await.unwrap();
    assert_eq!(Vec::from_iter(session.everything().await.into_values()), [["mine"], ["a:1"]]);
    assert_eq!(Vec::from_iter(lab.everything().await.into_values()), [["lasting"]]);
    assert_eq!(session.bare_table_names(&Default::default()).unwrap(), ["t", "u"]);
    assert_eq!(lab.names("w"), [".skep", "t"]);
    session.drop_table(&name("t"), Trash).await.unwrap();
    assert_eq!(session.rows("t").await, ["lasting"]);
    drop(session);
    assert!(lab.names("w/.skep/temporary").is_empty() && lab.trash().unwrap().is_empty());
}

#[tokio::test]
async fn a_read_only_handle_reads_and_refuses_every_change() {
    let lab = Lab::new();
    lab.create(managed("t"), &["1"]).await;
    let reader = lab.reopen(Options { read_only: true, ..Options::default() });
    for outcome in
        [reader.insert("t", &["2"]).await, reader.drop_table(&name("t"), Trash).await, reader.set("t", "a", "b").await]
    {
        assert!(matches!(outcome, Err(Error::ReadOnly(_))));
    }
    assert_eq!(reader.rows("t").await, ["1"]);
}

#[tokio::test]
async fn a_moved_warehouse_keeps_its_tables_and_its_trash() {
    let lab = Lab::new();
    lab.create(keyed(managed("t"), &["k"]), &["a:1"]).await;
    lab.create(managed("dropped"), &["2"]).await;
    lab.create(lab.located(external("outside"), "outside"), &["3"]).await;
    lab.drop_table(&name("dropped"), Trash).await.unwrap();
    std::fs::rename(lab.path.join("w"), lab.path.join("moved")).unwrap();
    let moved = open(&lab.path.join("moved"), Options::default());
    moved.undrop_table(&name("dropped")).await.unwrap();
    assert_eq!(Vec::from_iter(moved.everything().await.into_values()), [["2"], ["3"], ["a:1"]]);
    assert!(!lab.exists("w"));
}
