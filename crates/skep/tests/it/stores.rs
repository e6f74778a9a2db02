//! Tables on several stores, mounts, and the settings of stores.

use std::sync::Arc;

use skep::storage::object_store::{ObjectStore, memory::InMemory};
use skep::storage::{Configuration, Location, Result, StorageAdapter};
use skep::{Builder, Session, Skep};
use tempfile::TempDir;

use crate::lab::rows;

#[derive(Debug, Default)]
struct Memory(Arc<InMemory>);

impl StorageAdapter for Memory {
    fn object_store(&self, _: &Location) -> Result<Arc<dyn ObjectStore>> {
        Ok(self.0.clone())
    }
}

/// A store whose files are full after two megabytes.
#[derive(Debug, Default)]
struct Cramped(Memory);

impl StorageAdapter for Cramped {
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>> {
        self.0.object_store(location)
    }

    fn full_file_size(&self) -> u64 {
        2_000_000
    }
}

/// A local warehouse, and the stores `red:` and `blue:`.
fn builder(scratch: &TempDir) -> Builder {
    let builder = Skep::builder(scratch.path().join("warehouse")).store_configuration(Configuration::default());
    builder.adapter("red", Arc::new(Memory::default())).adapter("blue", Arc::new(Memory::default()))
}

fn open() -> (Session, TempDir) {
    let scratch = tempfile::tempdir().unwrap();
    (builder(&scratch).open().unwrap().session(), scratch)
}

#[tokio::test]
async fn the_partitions_of_one_table_lie_on_three_stores() {
    let (mut session, _scratch) = open();
    let made = "CREATE TABLE t (n INT) PARTITIONED BY (p INT);
        ALTER TABLE t ADD PARTITION (p=1) LOCATION 'red:/one' PARTITION (p=3) LOCATION 'blue:/three';
        INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); INSERT OVERWRITE TABLE t SELECT n * 10, p FROM t";
    rows(&mut session, made).await;
    assert_eq!(rows(&mut session, "SELECT sum(n) FROM t").await, "60\n");
    assert_eq!(rows(&mut session, "dfs -cat blue:/three/*").await, "30\n");
    assert_eq!(rows(&mut session, "DROP TABLE t; dfs -rm -f red:/one").await, "");
    assert_eq!(rows(&mut session, "UNDROP TABLE t; SELECT sum(n) FROM t").await, "60\n");
}

#[tokio::test]
async fn data_moves_between_stores() {
    let (mut session, _scratch) = open();
    let made = "CREATE TABLE a (n INT) PARTITIONED BY (p INT, q INT) LOCATION 'red:/a'; CREATE TABLE b LIKE a;
        CREATE DATABASE far LOCATION 'blue:/far'; INSERT INTO a VALUES (1, 1, 1), (2, 1, 2), (4, 2, 1)";
    rows(&mut session, made).await;
    let exchanged = "ALTER TABLE b EXCHANGE PARTITION (p=1) WITH TABLE a; SELECT sum(n) FROM b";
    assert_eq!(rows(&mut session, exchanged).await, "3\n");
    assert_eq!(rows(&mut session, "dfs -ls -C red:/a").await, "red:/a/p=2\n");
    assert_eq!(rows(&mut session, "ALTER TABLE b RENAME TO far.b; SELECT sum(n) FROM far.b").await, "3\n");
    assert!(!std::path::Path::new(session.warehouse().root().child("b").path()).exists());
    let loaded = "LOAD DATA INPATH 'red:/a/p=2/q=1' INTO TABLE far.b PARTITION (p=5, q=5); SELECT sum(n) FROM far.b";
    assert_eq!(rows(&mut session, loaded).await, "7\n");
    assert_eq!(rows(&mut session, "SELECT count(*) FROM a").await, "0\n");
    let copied = "EXPORT TABLE far.b TO 'red:/parcel'; IMPORT TABLE c FROM 'red:/parcel'; SELECT sum(n) FROM c";
    assert_eq!(rows(&mut session, copied).await, "7\n");
}

#[tokio::test]
async fn a_script_a_directory_and_a_temporary_table_are_on_any_store() {
    let (mut session, _scratch) = open();
    let added =
        "INSERT OVERWRITE DIRECTORY 'red:/tools/k=1' SELECT 'tr a-z A-Z'; dfs -mv red:/tools/k=1/* red:/tools/k=1/up;
        ADD FILE red:/tools/k=1/up; SELECT TRANSFORM('bee') USING 'sh up' AS shout";
    assert_eq!(rows(&mut session, added).await, "BEE\n");
    skep::Directory::new("red:/tools").attach(&session, "tools").await.unwrap();
    assert_eq!(rows(&mut session, "SELECT * FROM tools").await, "tr a-z A-Z\t1\n");
}

#[tokio::test]
async fn a_remote_warehouse_keeps_no_temporary_table() {
    let (scratch, store) = (tempfile::tempdir().unwrap(), Arc::new(Memory::default()));
    let skep = Skep::builder("red:/w").adapter("red", store.clone()).catalog(scratch.path().join("catalog.db"));
    let mut session = skep.open().unwrap().session();
    assert_eq!(rows(&mut session, "CREATE TEMPORARY TABLE t AS SELECT 1 AS n; SELECT n FROM t").await, "1\n");
    let root = Location::parse("red:/").unwrap();
    assert_eq!(store.list(&root).await.unwrap().len(), 1);
    drop(session);
    tokio::task::yield_now().await;
    assert_eq!(store.list(&root).await.unwrap(), []);
}

#[tokio::test]
async fn a_mount_keeps_its_spelling_and_guards_see_through_it() {
    let scratch = tempfile::tempdir().unwrap();
    let (prefix, target) = (Location::parse("prod://nn/data").unwrap(), Location::from_path(&scratch).unwrap());
    let mut session = builder(&scratch).mount(prefix, target.clone()).open().unwrap().session();
    let made = "SET fs.defaultFS=prod://nn; CREATE TABLE t (n INT) PARTITIONED BY (p INT) LOCATION '/data/t';
        INSERT INTO t VALUES (7, 1); DESCRIBE FORMATTED t PARTITION (p=1)";
    assert!(rows(&mut session, made).await.contains("prod://nn/data/t/p=1"));
    let shared = format!("CREATE EXTERNAL TABLE same (n INT) LOCATION '{target}/t'; SELECT n FROM same");
    assert_eq!(rows(&mut session, &shared).await, "7\n");
    for (refused, reason) in
        [("DROP TABLE t PURGE", "same"), ("dfs -rm -r /data/warehouse", "root"), ("dfs -ls /other", "prod")]
    {
        let error = session.execute(refused).await.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    assert_eq!(rows(&mut session, "DROP TABLE t; UNDROP TABLE t; SELECT n FROM t").await, "7\n");
}

#[tokio::test]
async fn local_paths_stay_local_under_another_default_store() {
    let (mut session, scratch) = open();
    let here = scratch.path().display();
    let round_trip = format!(
        "SET fs.defaultFS=red:/; SET system:user.name=ada; INSERT OVERWRITE LOCAL DIRECTORY '{here}/out' SELECT 5;
         dfs -put {here}/out in; dfs -get /user/ada/in {here}/back; CREATE TABLE t (n INT);
         LOAD DATA LOCAL INPATH '{here}/back' INTO TABLE t; LOAD DATA INPATH 'in' INTO TABLE t; SELECT sum(n) FROM t"
    );
    assert_eq!(rows(&mut session, &round_trip).await, "10\n");
    let locks =
        rows(&mut session, &format!("EXPLAIN LOCKS INSERT OVERWRITE LOCAL DIRECTORY '{here}/out' SELECT 5")).await;
    assert!(locks.contains(&format!("file:{here}/out -> EXCLUSIVE")), "{locks}");
}

#[tokio::test]
async fn one_sessions_settings_do_not_reach_another() {
    let scratch = tempfile::tempdir().unwrap();
    let gate = |keys: &Configuration| match keys.get("fs.gate.pass")? {
        Some(_) => Ok(Memory::default()),
        None => Err(skep::storage::Error::setting("fs.gate.pass", "it is missing")),
    };
    let skep = builder(&scratch).adapter_factory(&["gate"], gate).open().unwrap();
    let (mut one, mut other) = (skep.session(), skep.session());
    rows(&mut one, "SET fs.gate.pass=yes; CREATE TABLE t LOCATION 'gate:/t' AS SELECT 1 AS n").await;
    assert!(other.execute("SELECT n FROM t").await.unwrap_err().to_string().contains("fs.gate.pass"));
    assert_eq!(rows(&mut one, "SET hive.exec.parallel=true; SELECT n FROM t").await, "1\n");
    assert!(one.execute("RESET; SELECT n FROM t").await.is_err());
}

#[tokio::test]
async fn a_full_file_is_followed_by_another_with_its_own_header_but_a_bucket_is_not() {
    let scratch = tempfile::tempdir().unwrap();
    let skep = builder(&scratch).adapter("cramped", Arc::new(Cramped::default())).threads(1);
    let mut session = skep.open().unwrap().session();
    let source = "SELECT pos, repeat('x', 200) FROM (SELECT posexplode(split(space(29999), ' '))) numbers";
    for (table, form, is_rolled) in [
        ("text", "LOCATION 'cramped:/text' TBLPROPERTIES ('skip.header.line.count'='1')", true),
        ("sequence", "STORED AS SEQUENCEFILE LOCATION 'cramped:/sequence'", true),
        ("bucket", "CLUSTERED BY (n) INTO 1 BUCKETS LOCATION 'cramped:/bucket'", false),
    ] {
        rows(&mut session, &format!("CREATE TABLE `{table}` (n INT, s STRING) {form}")).await;
        rows(&mut session, &format!("INSERT INTO `{table}` {source}")).await;
        let found = format!("SELECT count(*), sum(n), count(DISTINCT INPUT__FILE__NAME) > 1 FROM `{table}`");
        assert_eq!(rows(&mut session, &found).await, format!("30000\t449985000\t{is_rolled}\n"));
    }
}

#[tokio::test]
async fn a_scheme_with_no_adapter_is_refused_by_name_and_the_features_give_the_others() {
    let (mut session, _scratch) = open();
    let features =
        [("s3a", cfg!(feature = "s3")), ("abfss", cfg!(feature = "azure")), ("hdfs", cfg!(feature = "webhdfs"))];
    let error = session.execute("CREATE TABLE t (n INT) LOCATION 'gs://b/t'").await.unwrap_err().to_string();
    assert!(error.contains("the scheme 'gs' of gs://b/t is not supported"), "{error}");
    for (scheme, is_on) in features {
        assert_eq!(error.contains(scheme), is_on, "{error}");
    }
}
