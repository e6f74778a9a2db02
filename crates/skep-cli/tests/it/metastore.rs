//! The program on the Metastores that `cargo xtask interop metastore` starts.

use std::io::{BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use skep_thrift::{Limits, Message, Struct};
use xtask::interop::metastore::assert_script;

use crate::program::{Dialogue, ENDLESS, SKEP, Scratch};

/// Held while Hive runs on Metastore 4, or must not: its compactor takes the requests of every test.
static HIVE: Mutex<()> = Mutex::new(());

fn uri(version: u8) -> String {
    std::env::var(format!("SKEP_TEST_METASTORE_{version}")).expect("cargo xtask interop sets it")
}

/// The output of statements that must succeed there.
fn rows(scratch: &Scratch, uri: &str, hql: &str) -> String {
    let ended = scratch.run(&["--hiveconf", &format!("hive.metastore.uris={uri}"), "-S", "-e", hql]);
    assert_eq!((ended.status, ended.err.as_str()), (0, ""), "{hql}");
    ended.out
}

fn directory_of(scratch: &Scratch, uri: &str, table: &str) -> String {
    let description = rows(scratch, uri, &format!("DESCRIBE FORMATTED {table}"));
    description.split_whitespace().find_map(|word| word.strip_prefix("file:")).unwrap().into()
}

#[test]
fn a_metastore_that_is_down_is_named_and_no_warehouse_is_made() {
    let (scratch, closed) =
        (Scratch::new(), TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap());
    let ended = scratch.run(&["--catalog", &format!("thrift://{closed}"), "-e", "SELECT 1"]);
    assert!(ended.status == 1 && ended.err.contains(&format!("cannot reach the Metastore: {closed}")), "{ended:?}");
    assert!(!scratch.path("skep-warehouse").exists());
    let setting = format!("hive.metastore.uris=thrift://{closed}");
    assert_eq!(scratch.run(&["--catalog", "file.db", "--hiveconf", &setting, "-e", "SELECT 1"]).status, 2);
    assert!(scratch.failure(&format!("SET {setting}")).contains("cannot change in a session"));
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn hive_and_skep_use_each_others_tables_on_metastore_4() {
    let _turn = HIVE.lock();
    assert_script(SKEP, &uri(4), include_str!("../metastore/with-hive.txt"));
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn tables_live_their_whole_life_on_metastores() {
    const SCRIPT: &str = include_str!("../metastore/alone.txt");
    assert_script(SKEP, &uri(3), SCRIPT);
    let _turn = HIVE.lock();
    assert_script(SKEP, &uri(4), SCRIPT);
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn processes_take_turns_and_outlive_a_killed_one_on_metastores() {
    for uri in [3, 4].map(uri) {
        let scratch = Scratch::new();
        rows(&scratch, &uri, "CREATE DATABASE race; CREATE TRANSACTIONAL TABLE race.t STORED AS ORC AS SELECT 0 AS n");
        let endless = format!("INSERT OVERWRITE TABLE race.t SELECT * FROM ({ENDLESS}) rows_of_it");
        let mut command = scratch.command(SKEP);
        let mut doomed =
            command.args(["--catalog", &uri, "--hiveconf", "skep.metastore.lease=15", "-e", &endless]).spawn().unwrap();
        while !rows(&scratch, &uri, "SHOW LOCKS race.t").contains("INSERT") {
            assert_eq!(doomed.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(200));
        }
        doomed.kill().and_then(|()| doomed.wait()).unwrap();
        let add_two = || rows(&scratch, &uri, &"UPDATE race.t SET n = n + 1;".repeat(2));
        thread::scope(|scope| [(); 3].map(|()| scope.spawn(add_two)).map(|racer| racer.join().unwrap()));
        assert_eq!(rows(&scratch, &uri, "SELECT * FROM race.t; DROP DATABASE race CASCADE"), "6\n");
    }
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn ctrl_c_ends_the_wait_for_a_compactor_on_metastore_3() {
    let (scratch, uri) = (Scratch::new(), uri(3));
    rows(&scratch, &uri, "CREATE TRANSACTIONAL TABLE waiting STORED AS ORC AS SELECT 1 AS n");
    let statement = "ALTER TABLE waiting COMPACT 'major' AND WAIT";
    let mut program = Dialogue::start(scratch.command(SKEP).args(["--catalog", &uri, "-S", "-e", statement]));
    while !rows(&scratch, &uri, "SHOW COMPACTIONS waiting").contains("initiated") {
        assert_eq!(program.child.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(200));
    }
    let signal = format!("kill -INT {}", program.child.id());
    assert!(scratch.command("sh").args(["-c", &signal]).status().unwrap().success());
    assert_eq!(program.child.wait().unwrap().code(), Some(130));
    rows(&scratch, &uri, "DROP TABLE waiting");
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn writes_from_elsewhere_are_refused_and_not_passed_over_on_metastores() {
    const KIND: &str = "TBLPROPERTIES ('transactional'='true', 'transactional_properties'='insert_only')";
    for uri in [3, 4].map(uri) {
        let scratch = Scratch::new();
        scratch.rows(&format!("CREATE TABLE t (n INT) {KIND}; INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)"));
        let at = format!("LOCATION '{}'", scratch.path("skep-warehouse/t").display());
        let late = scratch.path("late");
        rows(&scratch, &uri, "CREATE DATABASE found");
        rows(&scratch, &uri, &format!("CREATE TABLE found.late (n INT) PARTITIONED BY (k INT) {KIND}"));
        let add = format!("ALTER TABLE found.late ADD PARTITION (k=1) LOCATION '{}'", late.display());
        rows(&scratch, &uri, &add);
        rows(&scratch, &uri, &format!("CREATE TABLE found.parted (n INT) PARTITIONED BY (k INT) {KIND}"));
        rows(&scratch, &uri, &format!("CREATE TABLE found.whole (n INT) {KIND}"));
        scratch.write("row", "3\n");
        let home = |table| directory_of(&scratch, &uri, table);
        for hql in [
            format!("CREATE TABLE found.made (n INT) {at} {KIND}"),
            format!("CREATE TABLE found.converted (n INT) {at}; ALTER TABLE found.converted SET {KIND}"),
            format!("ALTER TABLE found.parted ADD PARTITION (k=1) {at}"),
            format!("ALTER TABLE found.parted ADD PARTITION (k=2); ALTER TABLE found.parted PARTITION (k=2) SET {at}"),
            // Directories that come in behind the Metastore's back.
            format!("!cp -r skep-warehouse/t/. {};\nSELECT * FROM found.late", late.display()),
            // Had a refusal used up an id, the third would find the two writes accounted for.
            "INSERT INTO found.late PARTITION (k=1) VALUES (3)".into(),
            "INSERT INTO found.late PARTITION (k=2) VALUES (3)".into(),
            "INSERT OVERWRITE TABLE found.late VALUES (3, 2)".into(),
            "LOAD DATA LOCAL INPATH 'row' INTO TABLE found.late PARTITION (k=1)".into(),
            format!("!cp -r skep-warehouse/t {}/k=3;\nMSCK REPAIR TABLE found.parted", home("found.parted")),
            format!("!cp -r skep-warehouse/t/. {};\nINSERT INTO found.whole VALUES (3)", home("found.whole")),
        ] {
            let ended = scratch.run(&["--catalog", &uri, "-S", "-e", &hql]);
            assert!(ended.status == 1 && ended.err.contains("it was written elsewhere"), "{hql}: {ended:?}");
        }
        assert_eq!(scratch.rows("SELECT sum(n) FROM t"), "3\n");
    }
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn copied_definitions_read_and_cannot_harm_the_tables_on_metastore_4() {
    let (scratch, uri) = (Scratch::new(), uri(4));
    let tables =
        "CREATE DATABASE live; USE live; CREATE TABLE t (n INT) PARTITIONED BY (k INT); INSERT INTO t VALUES (7, 1);
        CREATE VIEW v AS SELECT n FROM t; CREATE TRANSACTIONAL TABLE acid (n INT)";
    rows(&scratch, &uri, tables);
    let report = scratch.run(&["copy-definitions", &uri, "live"]);
    let lines = Vec::from_iter(report.out.lines());
    assert!(lines[0].starts_with("skipped\tlive.acid\tit is transactional"), "{report:?}");
    assert_eq!(lines[1..], ["copied\tlive.t\tpartitions: 1", "copied\tlive.v"]);

    assert_eq!(scratch.rows("SELECT * FROM live.v; CREATE TABLE live.trial AS SELECT 1 AS n"), "7\n");
    assert!(scratch.path("skep-warehouse/live.db/trial").is_dir());
    assert!(scratch.failure("INSERT OVERWRITE TABLE live.t VALUES (8, 1)").contains("read-only"));
    scratch.rows("ALTER TABLE live.t DROP PARTITION (k=1) PURGE; DROP DATABASE live CASCADE");
    let refused = scratch.run(&["--catalog", &uri, "--read-only", "-e", "SELECT * FROM live.t; DROP TABLE live.t"]);
    assert!(refused.out == "7\t1\n" && refused.err.contains("read-only"), "{refused:?}");
    rows(&scratch, &uri, "DROP DATABASE live CASCADE");
}

type Pass<'a> = &'a mut dyn FnMut(&Message) -> Message;

/// The address of a way to a Metastore on which `answer` gets each call, and with `None` closes the connection.
fn link(uri: &str, answer: impl Fn(&Message, Pass<'_>) -> Option<Message> + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap(), Arc::new(answer));
    let (own, address) = (listener.local_addr().unwrap(), uri.trim_start_matches("thrift://").to_owned());
    thread::spawn(move || {
        for client in listener.incoming() {
            let [mut client, mut server] = [client, TcpStream::connect(&address)].map(|it| BufReader::new(it.unwrap()));
            let mut pass = move |call: &Message| {
                server.get_mut().write_all(&call.encode()).unwrap();
                Message::read(&mut server, Limits::default()).unwrap().unwrap()
            };
            let answer = Arc::clone(&answer);
            thread::spawn(move || {
                while let Ok(Some(call)) = Message::read(&mut client, Limits::default())
                    && let Some(reply) = answer(&call, &mut pass)
                    && client.get_mut().write_all(&reply.encode()).is_ok()
                {}
            });
        }
    });
    format!("thrift://{own}")
}

/// Runs a statement whose calls of a method fail after so many, as if it had died there, and whose transaction then
/// expires. `meanwhile` is what another program does before any of Skep's comes.
fn interrupt(
    scratch: &Scratch,
    uri: &str,
    (method, passed): (&'static str, usize),
    hql: &str,
    meanwhile: impl Fn() + Send + Sync + 'static,
) {
    let calls = AtomicUsize::new(0);
    let link = link(uri, move |call, pass| {
        if call.name != method || calls.fetch_add(1, Ordering::SeqCst) < passed {
            return Some(pass(call));
        }
        let request: &Struct = call.body.need(1).unwrap();
        let transaction: i64 = request.need(if method == "heartbeat" { 2 } else { 1 }).unwrap();
        pass(&Message::call("abort_txn", 0, Struct::new().with(1, Struct::new().with(1, transaction))));
        meanwhile();
        None
    });
    // With so long a lease, each heartbeat is one of the commit's own.
    let ended = scratch.run(&["--catalog", &link, "--hiveconf", "skep.metastore.lease=3600", "-S", "-e", hql]);
    assert!(ended.status == 1 && ended.err.contains("as a whole or not at all"), "{hql}: {ended:?}");
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn a_write_whose_transaction_expires_is_undone_on_metastores() {
    const TABLES: &str = "CREATE DATABASE late; CREATE TRANSACTIONAL TABLE late.acid STORED AS ORC AS SELECT 1 AS n;
        CREATE TABLE late.plain (n INT) PARTITIONED BY (k INT); INSERT INTO late.plain VALUES (1, 1);
        CREATE TABLE late.purging TBLPROPERTIES ('auto.purge'='true') AS SELECT 1 AS n;
        CREATE TRANSACTIONAL TABLE late.loaded (n INT) STORED AS TEXTFILE";
    const WRITE: &str = "FROM (SELECT stack(2, 2, 1, 2, 2) AS (n, k)) source INSERT INTO late.acid SELECT n
        INSERT OVERWRITE TABLE late.plain SELECT n, k INSERT OVERWRITE TABLE late.purging SELECT n";
    const LOOK: &str = "SELECT sum(n) FROM late.acid; SELECT * FROM late.plain; SELECT sum(n) FROM late.purging;
        SHOW PARTITIONS late.plain";
    const UNDECIDED: (&str, usize) = ("heartbeat", 1);
    const COMMITTING: (&str, usize) = ("commit_txn", 0);
    for uri in [3, 4].map(uri) {
        let scratch = Scratch::new();
        rows(&scratch, &uri, TABLES);
        // Once its cleaner has run, a Metastore answers that there is no such transaction.
        let forgetful = link(&uri, |call, pass| {
            let (reply, thrown) = (pass(call), Struct::new().with(1, "No such transaction"));
            Some(match call.name.as_str() {
                "heartbeat" if reply.body.get::<&Struct>(3).is_some() => call.reply(Struct::new().with(2, thrown)),
                "commit_txn" if reply.body.get::<&Struct>(2).is_some() => call.reply(Struct::new().with(1, thrown)),
                _ => reply,
            })
        });
        for (death, heir) in [(COMMITTING, &uri), (UNDECIDED, &forgetful)] {
            interrupt(&scratch, &uri, death, WRITE, || {});
            assert_eq!(rows(&scratch, heir, LOOK), "1\n1\t1\n1\nk=1\n", "{death:?}");
        }
        assert!(!rows(&scratch, &uri, "SHOW TRASH").contains("late."));
        let plain = std::path::PathBuf::from(directory_of(&scratch, &uri, "late.plain"));
        assert_eq!(plain.read_dir().unwrap().count(), 1);

        let create = "CREATE TRANSACTIONAL TABLE late.made STORED AS ORC AS SELECT 7 AS n";
        interrupt(&scratch, &uri, COMMITTING, create, || {});
        // A test beside this one may be the heir, and still be at work.
        assert!((0..100).any(|_| rows(&scratch, &uri, "SHOW TABLES IN late LIKE 'made'").is_empty()));
        assert_eq!(rows(&scratch, &uri, &format!("{create}; SELECT * FROM late.made")), "7\n");

        scratch.write("in/row", "8\n");
        let load = format!("LOAD DATA INPATH 'file:{}' INTO TABLE late.loaded", scratch.path("in/row").display());
        interrupt(&scratch, &uri, COMMITTING, &load, || {});
        assert_eq!(
            rows(&scratch, &uri, &format!("SELECT * FROM late.loaded; {load}; SELECT * FROM late.loaded")),
            "8\n"
        );
        assert_eq!(scratch.path("in").read_dir().unwrap().count(), 0);

        interrupt(&scratch, &uri, COMMITTING, WRITE, move || std::fs::write(plain.join("k=2/hives"), "9\n").unwrap());
        assert_eq!(rows(&scratch, &uri, LOOK), "1\n1\t1\n9\t2\n1\nk=1\nk=2\n");
        assert_eq!(rows(&scratch, &uri, &format!("{WRITE}; {LOOK}")), "5\n2\t1\n2\t2\n4\nk=1\nk=2\n");
        rows(&scratch, &uri, "DROP DATABASE late CASCADE");
    }
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn purge_deletes_nothing_that_a_partition_of_another_database_may_read_on_metastores() {
    const TABLES: &str = "CREATE DATABASE mine; CREATE TABLE mine.t AS SELECT 1 AS n;
        CREATE DATABASE theirs; CREATE EXTERNAL TABLE theirs.guest (n INT) PARTITIONED BY (k INT)";
    for uri in [3, 4].map(uri) {
        let scratch = Scratch::new();
        rows(&scratch, &uri, TABLES);
        let shared = directory_of(&scratch, &uri, "mine.t");
        rows(&scratch, &uri, &format!("ALTER TABLE theirs.guest ADD PARTITION (k=1) LOCATION 'file:{shared}'"));
        let purge = |uri: &str| scratch.run(&["--catalog", uri, "-e", "DROP TABLE mine.t PURGE"]);
        let refused = purge(&uri);
        assert!(refused.status == 1 && refused.err.contains("also used by theirs.guest"), "{refused:?}");

        let large = link(&uri, |call, pass| {
            let is_listing = call.name == "get_partition_names" && call.body.get(2) == Some("guest");
            Some(if is_listing { call.reply(Struct::new().with(0, vec!["k=2"; 30_001])) } else { pass(call) })
        });
        let kept = purge(&large);
        assert!(kept.status == 0 && kept.err.contains("the files of mine.t went to the trash"), "{kept:?}");
        assert_eq!(rows(&scratch, &uri, "UNDROP TABLE mine.t; SELECT * FROM theirs.guest"), "1\t1\n");
        rows(&scratch, &uri, "DROP DATABASE theirs CASCADE");
        assert_eq!(purge(&uri).status, 0);
        assert!(!rows(&scratch, &uri, "SHOW TRASH; DROP DATABASE mine").contains("mine.t"));
    }
}
