//! Writes that race, that the Metastore refuses half way, and whose owner dies.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use skep_catalog::{
    Catalog, Change, IfExists, Intent, Journal, Lock, LockMode, NameLock, PartitionFilter, Plan, Table, WriteId,
    conformance,
};
use skep_catalog_hms::Metastore;
use skep_thrift::Struct;
use skep_types::{Column, HiveType};

use crate::lab::Lab;
use crate::server::{Peer, Server, changes_something};

on_metastores!(
    the_conformance_suite_passes,
    racing_writers_lose_no_update,
    a_slow_writer_gets_its_turn_beside_a_busy_one,
    a_state_that_is_read_in_part_is_read_again,
    a_listing_that_fails_or_lacks_the_latest_states_hides_no_commit,
    a_heartbeat_keeps_a_write_for_longer_than_its_lease,
    a_batch_that_the_metastore_refuses_half_way_is_undone,
    a_write_is_all_or_nothing_wherever_its_owner_dies,
);

const TICK: Duration = Duration::from_millis(100);

fn the_conformance_suite_passes(lab: &Lab) {
    conformance::run(&lab.catalog, &lab.scratch()).unwrap();
}

fn intent(lab: &Lab) -> Intent {
    Intent::new("a test", vec![Lock { prefix: lab.scratch(), mode: LockMode::Shared }])
}

fn racing_writers_lose_no_update(lab: &Lab) {
    let race = || {
        let catalog = Metastore::connect(&lab.uri, lab.options.clone()).unwrap();
        let write = |_| {
            let lease = catalog.begin_write(&intent(lab)).unwrap();
            catalog.add_scratch(&lease, &lab.scratch()).unwrap();
            catalog.commit_write(&lease, &[], &Plan::default()).unwrap();
            let commit = catalog.abort_write(&lease).unwrap().unwrap();
            assert_eq!(catalog.scratch(&lease).unwrap(), [lab.scratch()]);
            catalog.end_write(&lease).unwrap();
            (lease.id(), commit.number)
        };
        Vec::from_iter((0..2).map(write))
    };
    let done = thread::scope(|scope| [(); 12].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()));
    let (ids, numbers): (BTreeSet<_>, BTreeSet<_>) = done.concat().into_iter().unzip();
    assert_eq!((ids.len(), numbers.len()), (24, 24));
    assert!(!lab.catalog.writes().unwrap().iter().any(|write| ids.contains(&write.id)));
}

/// Unless the busy writer stands back, it makes an update between each look of the slow one and its attempt.
fn a_slow_writer_gets_its_turn_beside_a_busy_one(lab: &Lab) {
    let (peer, updates) = (Peer::new(&lab.uri), Arc::new(AtomicUsize::new(0)));
    let (counted, has_sign) = (Arc::clone(&updates), AtomicBool::new(false));
    let link = Server::start(move |call| {
        if call.name == "add_partitions_req" {
            let skips_existing = call.body.need::<&Struct>(1).unwrap().need::<bool>(4).unwrap();
            let is_signed = has_sign.fetch_or(skips_existing, Ordering::SeqCst) || skips_existing;
            let (before, limit) = (counted.load(Ordering::SeqCst), if is_signed { 10 } else { 300 });
            (0..limit).take_while(|_| counted.load(Ordering::SeqCst) < before + 2).for_each(|_| thread::sleep(TICK));
        }
        Some(peer.pass(call).encode())
    });
    let (slow, is_done) = (Metastore::connect(&link.uri, lab.options.clone()).unwrap(), AtomicBool::new(false));
    let busy = lab.catalog.begin_write(&Intent::new("a test", Vec::new())).unwrap();
    thread::scope(|scope| {
        let writer = scope.spawn(|| (slow.begin_write(&intent(lab)), is_done.store(true, Ordering::SeqCst)).0);
        while !is_done.load(Ordering::SeqCst) {
            lab.catalog.add_scratch(&busy, &lab.scratch()).unwrap();
            assert!(updates.fetch_add(1, Ordering::SeqCst) < 100, "the slow writer starves");
        }
        slow.end_write(&writer.join().unwrap().unwrap()).unwrap();
    });
    lab.catalog.end_write(&busy).unwrap();
}

fn a_state_that_is_read_in_part_is_read_again(lab: &Lab) {
    let (peer, is_first) = (Peer::new(&lab.uri), AtomicBool::new(true));
    let link = Server::start(move |call| {
        let is_cut = call.name == "get_partitions_by_names" && is_first.swap(false, Ordering::SeqCst);
        Some(if is_cut { call.reply(Struct::new().with(0, vec![Struct::new()])) } else { peer.pass(call) }.encode())
    });
    assert!(Metastore::connect(&link.uri, lab.options.clone()).unwrap().last_commit().unwrap() > 0);
}

fn a_listing_that_fails_or_lacks_the_latest_states_hides_no_commit(lab: &Lab) {
    let (peer, next) = (Peer::new(&lab.uri), Arc::new(Mutex::new(None)));
    let answer = Arc::clone(&next);
    let link = Server::start(move |call| {
        let wrong = answer.lock().unwrap().take_if(|_| call.name == "get_partition_names_ps");
        Some(wrong.map_or_else(|| peer.pass(call), |body| call.reply(body)).encode())
    });
    let catalog = Metastore::connect(&link.uri, lab.options.clone()).unwrap();
    let lease = catalog.begin_write(&intent(lab)).unwrap();
    catalog.commit_write(&lease, &[], &Plan::default()).unwrap();
    for wrong in [Struct::new().with(0, Vec::<&str>::new()), Struct::new().with(1, Struct::new().with(1, "deadlock"))] {
        *next.lock().unwrap() = Some(wrong);
        assert!(catalog.abort_write(&lease).unwrap().is_some());
    }
    catalog.end_write(&lease).unwrap();
}

fn a_heartbeat_keeps_a_write_for_longer_than_its_lease(lab: &Lab) {
    let options = skep_catalog_hms::Options { lease: Duration::from_secs(16), ..lab.options.clone() };
    let owner = Metastore::connect(&lab.uri, options).unwrap();
    let lease = owner.begin_write(&intent(lab)).unwrap();
    for _ in 0..19 {
        assert!(lab.catalog.claim_write(lease.id()).unwrap().is_none());
        thread::sleep(Duration::from_secs(1));
    }
    owner.end_write(&lease).unwrap();
}

/// Renames a table, gives it a partition, makes another table and drops a third.
fn batch(lab: &Lab, tag: &str) -> Vec<Change> {
    let (old, dropped) = (lab.create(&format!("{tag}_old")), lab.create(&format!("{tag}_dropped")));
    let partition = |table: &Table| {
        let partitions = vec![table.new_partition(vec!["1".into()])];
        Change::PutPartitions { table: table.id, partitions, if_exists: IfExists::Fail }
    };
    lab.catalog.apply(&[partition(&dropped)]).unwrap();
    let renamed = Table { name: lab.database.name.table(&format!("{tag}_renamed")).unwrap(), ..old.clone() };
    let made = lab.table(&format!("{tag}_made"));
    vec![Change::AlterTable(renamed), partition(&old), Change::DropTable(dropped.id), Change::CreateTable(made)]
}

const BEFORE: [&str; 2] = ["dropped 1", "old 0"];
const AFTER: [&str; 2] = ["made 0", "renamed 1"];

/// The batch's tables with their numbers of partitions, as a new process sees them.
fn tables(lab: &Lab, tag: &str) -> Vec<String> {
    let catalog = Metastore::connect(&lab.uri, lab.options.clone()).unwrap();
    let describe = |(name, _): (skep_types::TableName, _)| {
        let own = name.table().strip_prefix(&format!("{tag}_"))?;
        let table = catalog.table(&name).unwrap().unwrap();
        Some(format!("{own} {}", catalog.partitions(table.id, &PartitionFilter::All).unwrap().len()))
    };
    catalog.table_names(&lab.database.name).unwrap().into_iter().filter_map(describe).collect()
}

fn a_batch_that_the_metastore_refuses_half_way_is_undone(lab: &Lab) {
    let (mut changes, mut refused) = (batch(lab, "t"), lab.create("refused"));
    Arc::make_mut(&mut refused.storage).columns = vec![Column::new("id", HiveType::Date)];
    changes.push(Change::AlterTable(refused));
    let error = lab.catalog.apply(&changes).unwrap_err();
    assert!(error.to_string().contains("incompatible"), "{error}");
    assert_eq!(tables(lab, "t"), BEFORE);
}

/// Passes calls on until it has passed this many changes. That one's answer is lost, and so is all that follows.
fn dying_link(lab: &Lab, changes: usize) -> Server {
    let (peer, left) = (Peer::new(&lab.uri), AtomicUsize::new(changes));
    Server::start(move |call| {
        let is_alive = || left.load(Ordering::SeqCst) > 0;
        let answer = is_alive().then(|| peer.pass(call))?;
        // Updates of the journal that lose a race do not count.
        let took_effect = changes_something(&call.name) && answer.body.fields().iter().all(|(id, _)| *id == 0);
        left.fetch_sub(usize::from(took_effect), Ordering::SeqCst);
        is_alive().then(|| answer.encode())
    })
}

fn a_write_is_all_or_nothing_wherever_its_owner_dies(lab: &Lab) {
    let mut deaths = Vec::new();
    for changes in 1.. {
        let (tag, link) = (format!("t{changes}"), dying_link(lab, changes));
        let (batch, owner) = (batch(lab, &tag), lab.short_lived(&link.uri));
        let names = ["old", "dropped"].map(|name| lab.database.name.table(&format!("{tag}_{name}")).unwrap());
        let write = || {
            names.iter().try_for_each(|name| owner.table(name).map(drop))?;
            let lease = owner.begin_write(&Intent { operation: tag.clone(), ..intent(lab) })?;
            assert!(owner.lock_names(&lease, &[NameLock::Exclusive(names[0].clone(), None)])?);
            owner.commit_write(&lease, &batch, &Plan::default())?;
            owner.end_write(&lease)
        };
        assert!(changes < 60, "the write never ends");
        deaths.push(tag.clone());
        if write().is_ok() {
            break;
        }
    }
    let outcomes = Vec::from_iter(deaths.iter().map(|tag| tables(lab, tag)));
    let first_whole = outcomes.iter().position(|tables| *tables != BEFORE).unwrap();
    assert!(first_whole > 1 && outcomes.len() > first_whole + 5, "{outcomes:?}");
    assert!(outcomes.iter().all(|tables| *tables == BEFORE || *tables == AFTER), "{outcomes:?}");
    for write in lab.catalog.writes().unwrap().into_iter().filter(|write| write.intent.locks == intent(lab).locks) {
        let is_whole = tables(lab, &write.intent.operation) == AFTER;
        assert_eq!(end_for_dead_owner(&lab.catalog, write.id), is_whole, "{}", write.intent.operation);
    }
    let locks = lab.call("show_locks", Struct::new().with(1, Struct::new().with(1, lab.database.name.as_str())));
    assert_eq!(locks.need::<&Struct>(0).unwrap().need::<&[Struct]>(1).unwrap(), []);
}

/// Tells whether the write had committed.
fn end_for_dead_owner(catalog: &Metastore, id: WriteId) -> bool {
    loop {
        if let Some(lease) = catalog.claim_write(id).unwrap() {
            let commit = catalog.abort_write(&lease).unwrap();
            catalog.end_write(&lease).unwrap();
            return commit.is_some();
        }
        thread::sleep(TICK);
    }
}
