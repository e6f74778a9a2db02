//! What another program that uses the Metastore sees of Skep, and Skep of it.

use skep_catalog::{
    Catalog, Change, Comparison, Error, IfExists, Intent, Journal, KeyValue, NameLock, PartitionFilter, Plan,
    RowChange, Table,
};
use skep_catalog_hms::{Metastore, Options};
use skep_thrift::{Map, Struct};

use crate::lab::Lab;
use crate::server::{Peer, Server};

on_metastores!(
    fields_that_skep_does_not_know_survive_an_alter,
    a_change_of_files_makes_statistics_stale,
    a_table_of_another_engine_is_listed_and_refused,
    a_write_waits_for_hives_lock,
    a_converted_table_comes_back_with_its_write_ids,
    a_query_that_saw_a_write_as_open_meets_its_commit_again,
    a_filtered_look_up_takes_a_handful_of_calls,
);

/// Alters a table as another program would.
fn alter(lab: &Lab, name: &str, edit: impl FnOnce(Struct) -> Struct) {
    let keeping = Struct::new().with(1, Map::of_strings([("DO_NOT_UPDATE_STATS", "true")]));
    lab.call(
        "alter_table_with_environment_context",
        lab.naming(name).with(3, edit(lab.raw_table(name))).with(4, keeping),
    );
}

fn with_parameters(raw: Struct, field: i16, more: &[(&str, &str)]) -> Struct {
    let all = Map::of_strings(raw.need::<Vec<(&str, &str)>>(field).unwrap().iter().chain(more).copied());
    raw.with(field, all)
}

fn add_days(lab: &Lab, table: &Table, days: std::ops::Range<u32>) {
    let partitions = days.map(|day| table.new_partition(vec![day.to_string()])).collect();
    lab.catalog.apply(&[Change::PutPartitions { table: table.id, partitions, if_exists: IfExists::Fail }]).unwrap();
}

fn fields_that_skep_does_not_know_survive_an_alter(lab: &Lab) {
    let name = lab.create("t").name;
    alter(lab, "t", |raw| {
        let storage = raw.need::<&Struct>(7).unwrap().clone();
        let serde = storage.need::<&Struct>(7).unwrap().clone().with(1, "its name");
        raw.with(6, 30).with(7, with_parameters(storage, 10, &[("own", "x")]).with(5, true).with(7, serde))
    });
    let (before, mut table) = (lab.raw_table("t"), lab.catalog.table(&name).unwrap().unwrap());
    table.properties.insert("comment".into(), "new".into());
    lab.catalog.apply(&[Change::AlterTable(table)]).unwrap();
    let after = lab.raw_table("t");
    assert!(after.need::<Vec<(&str, &str)>>(9).unwrap().contains(&("comment", "new")));
    assert_eq!(after.with(9, false), before.with(9, false));
}

fn a_change_of_files_makes_statistics_stale(lab: &Lab) {
    const COUNTED: &[(&str, &str)] = &[("COLUMN_STATS_ACCURATE", r#"{"BASIC_STATS":"true"}"#), ("numRows", "7")];
    let table = lab.create("t");
    add_days(lab, &table, 1..3);
    alter(lab, "t", |raw| with_parameters(raw, 9, COUNTED));
    let all = lab.call("get_partitions", lab.naming("t").with(3, -1i16));
    let counted = all.need::<&[Struct]>(0).unwrap().iter().map(|raw| with_parameters(raw.clone(), 7, COUNTED));
    let keeping = Struct::new().with(1, Map::of_strings([("DO_NOT_UPDATE_STATS", "true")]));
    lab.call(
        "alter_partitions_with_environment_context",
        lab.naming("t").with(3, Vec::from_iter(counted)).with(4, keeping),
    );

    lab.catalog.apply(&[Change::FilesChanged { table: table.id, partitions: vec![vec!["2".into()]] }]).unwrap();
    let partitions = lab.catalog.partitions(table.id, &PartitionFilter::All).unwrap();
    let table = lab.catalog.table(&table.name).unwrap().unwrap();
    let counts = [&table.properties, &partitions[0].properties, &partitions[1].properties]
        .map(|properties| COUNTED.iter().filter(|(key, _)| properties.contains_key(*key)).count());
    assert_eq!(counts, [0, 2, 0]);
}

fn a_table_of_another_engine_is_listed_and_refused(lab: &Lab) {
    let kinds = [
        ("storage_handler", "org.apache.hadoop.hive.hbase.HBaseStorageHandler", "HBaseStorageHandler"),
        ("table_type", "ICEBERG", "Iceberg"),
        ("spark.sql.sources.provider", "delta", "Spark data-source table (delta)"),
    ];
    for (at, (key, value, said)) in kinds.into_iter().enumerate() {
        let name = lab.create(&format!("t{at}")).name;
        alter(lab, name.table(), |raw| with_parameters(raw, 9, &[(key, value)]));
        let error = lab.catalog.table_to_read(&name).unwrap_err();
        assert!(matches!(&error, Error::Unservable { reason, .. } if reason.contains(said)), "{error}");
    }
    let name = lab.create("timed").name;
    let column = Struct::new().with(1, "at").with(2, "timestamp with time zone");
    alter(lab, "timed", |raw| {
        let storage = raw.need::<&Struct>(7).unwrap().clone();
        let columns = [storage.need::<&[Struct]>(1).unwrap(), &[column]].concat();
        raw.with(7, storage.with(1, columns))
    });
    assert!(lab.catalog.table(&name).unwrap_err().to_string().contains("timestamp with time zone"));
    assert_eq!(lab.catalog.table_names(&lab.database.name).unwrap().len(), 4);
    assert_eq!(lab.catalog.users_of(&lab.scratch()).unwrap().len(), 4);
}

fn a_converted_table_comes_back_with_its_write_ids(lab: &Lab) {
    let mut table = Table { kind: skep_catalog::TableKind::Managed, partition_keys: Vec::new(), ..lab.table("t") };
    let storage = std::sync::Arc::make_mut(&mut table.storage);
    storage.input_format = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat".into();
    storage.output_format = "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat".into();
    let apply = |change: Change| {
        lab.catalog.apply(&[change]).unwrap();
        lab.catalog.table(&table.name).unwrap()
    };
    let mut converted = apply(Change::CreateTable(table.clone())).unwrap();
    converted.properties.insert("transactional".into(), "true".into());
    let dropped = apply(Change::AlterTable(converted)).unwrap();
    assert_eq!(apply(Change::DropTable(dropped.id)), None);
    let back = apply(Change::CreateTable(dropped.clone())).unwrap();
    assert_eq!((back.kind, &back.location), (dropped.kind, &dropped.location));
    assert_eq!(back.committed.unwrap().writes.highest, dropped.committed.unwrap().writes.highest + 1);
}

fn a_query_that_saw_a_write_as_open_meets_its_commit_again(lab: &Lab) {
    let (catalog, name) = (&lab.catalog, lab.table("t").name);
    let lease = catalog.begin_write(&Intent::new("a test", Vec::new())).unwrap();
    let lock = NameLock::Transaction { table: name, is_partitioned: false, change: RowChange::Insert };
    assert!(catalog.lock_names(&lease, &[lock]).unwrap());
    catalog.commit_write(&lease, &[], &Plan::default()).unwrap();
    let point = catalog.last_commit().unwrap();
    catalog.mark_published(&lease).unwrap();
    catalog.end_write(&lease).unwrap();
    assert!(catalog.commits_after(point).unwrap().iter().any(|commit| commit.write == lease.id()));
}

fn a_write_waits_for_hives_lock(lab: &Lab) {
    let name = lab.create("t").name;
    let lock_for_a_query = || {
        let component = Struct::new().with(1, 1).with(2, 2).with(3, name.database().as_str()).with(4, "t").with(6, 1);
        let request = Struct::new().with(1, vec![component]).with(3, "hive").with(4, "host");
        let answer = lab.call("lock", Struct::new().with(1, request));
        let answer: &Struct = answer.need(0).unwrap();
        (
            Struct::new().with(1, Struct::new().with(1, answer.need::<i64>(1).unwrap())),
            answer.need::<i32>(2).unwrap() == 1,
        )
    };
    let (query, _) = lock_for_a_query();
    let [append, drop] = [(); 2].map(|()| lab.catalog.begin_write(&Intent::new("a test", Vec::new())).unwrap());
    assert!(lab.catalog.lock_names(&append, &[NameLock::Append(name.clone())]).unwrap());
    lab.catalog.end_write(&append).unwrap();
    let has_table = || lab.catalog.lock_names(&drop, &[NameLock::Exclusive(name.clone(), None)]).unwrap();
    assert!(!has_table() && !has_table());
    lab.call("unlock", query);
    assert!(has_table());
    let (query, is_granted) = lock_for_a_query();
    assert!(!is_granted);
    lab.catalog.end_write(&drop).unwrap();
    assert_eq!(lab.call("check_lock", query).need::<&Struct>(0).unwrap().get(2), Some(1));
}

fn a_filtered_look_up_takes_a_handful_of_calls(lab: &Lab) {
    let table = lab.create("t");
    add_days(lab, &table, 0..20);
    let peer = Peer::new(&lab.uri);
    let link = Server::start(move |call| Some(peer.pass(call).encode()));
    let catalog = Metastore::connect(&link.uri, Options { read_only: true, ..lab.options.clone() }).unwrap();
    catalog.table_to_read(&table.name).unwrap();
    let filter = PartitionFilter::Compare { key: 0, op: Comparison::Eq, value: KeyValue::Integer(7) };
    assert_eq!(catalog.partitions(table.id, &filter).unwrap().len(), 1);
    let mut calls = link.take_calls();
    // The others read the journal, which tests beside this one keep changing.
    calls.retain(|method| !["get_partition_names_ps", "get_partitions_by_names"].contains(&method.as_str()));
    assert_eq!(calls, ["set_ugi", "get_table_req", "get_table_req", "get_partitions_by_filter"]);
}
