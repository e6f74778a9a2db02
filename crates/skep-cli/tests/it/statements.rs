//! What the case files cannot state: output that is run again, other processes, and read-only sessions.

use std::io::Write;
use std::time::Duration;

use crate::program::{Dialogue, SKEP, Scratch};

const ODD_DEFINITIONS: &str = r#"
    CREATE DATABASE odd COMMENT 'a\'b\;\n"c"' MANAGEDLOCATION 'man aged' WITH DBPROPERTIES ('k\;'='$\{env:HOME}');
    CREATE TABLE odd.parent (id INT, PRIMARY KEY (id) DISABLE NOVALIDATE);
    CREATE EXTERNAL TABLE odd.`select` (
        `a``b c` INT NOT NULL DEFAULT -1 COMMENT '-- é\\%\t\001',
        `from` VARCHAR(3) DEFAULT 'x;y' CHECK (`from` <> '\''),
        s STRUCT<`x y`:MAP<STRING,ARRAY<DECIMAL(3,1)>>,u:UNIONTYPE<INT,DATE>>, t TIMESTAMP WITH LOCAL TIME ZONE,
        CONSTRAINT `a key` UNIQUE (`from`, t) DISABLE NOVALIDATE NORELY, CHECK (`a``b c` > 0 OR t IS NULL) DISABLE,
        FOREIGN KEY (`a``b c`) REFERENCES odd.parent(id) DISABLE NOVALIDATE)
    COMMENT 'two\nlines' PARTITIONED BY (`day` DATE NOT NULL COMMENT '')
    CLUSTERED BY (`from`, t) SORTED BY (t, `from` DESC) INTO 3 BUCKETS
    SKEWED BY (`a``b c`, `from`) ON ((1, '\''), (2, 'b')) STORED AS DIRECTORIES
    ROW FORMAT DELIMITED FIELDS TERMINATED BY '\073' ESCAPED BY '\\' MAP KEYS TERMINATED BY '\0' NULL DEFINED AS ''
    LOCATION 'it\'s 100%' TBLPROPERTIES ('\''='\\', 'empty'='');
    CREATE VIEW odd.v (`n``` COMMENT 'a\'b', d) COMMENT 'x' PARTITIONED ON (d) TBLPROPERTIES ('p'='q')
    AS SELECT concat(`from`, ';'), -- first
    `day` FROM odd.`select`"#;

#[test]
fn what_show_create_prints_makes_an_equal_definition() {
    let scratch = Scratch::new();
    let definitions = || {
        let skep = skep::Skep::open(scratch.path("skep-warehouse")).unwrap().session();
        let tables = ["parent", "select", "v"].map(|name| {
            let mut table = skep.warehouse().table(&skep::types::TableName::new("odd", name).unwrap()).unwrap();
            table.properties.remove("transient_lastDdlTime");
            let query = table.view.map(|view| view.expanded);
            (
                table.kind,
                table.location,
                table.storage,
                table.partition_keys,
                table.constraints,
                table.properties,
                query,
            )
        });
        let database = skep.warehouse().databases().unwrap().pop().unwrap();
        (skep::catalog::Database { created: 0, ..database }, tables)
    };
    scratch.rows(ODD_DEFINITIONS);
    let before = definitions();
    let subjects = ["DATABASE odd", "TABLE odd.parent", "TABLE odd.`select`", "TABLE odd.v"];
    let script = subjects.map(|subject| scratch.rows(&format!("SHOW CREATE {subject}"))).join(";\n");
    scratch.rows(&format!("DROP DATABASE odd CASCADE; {script}"));
    assert_eq!(definitions(), before);
}

#[test]
fn a_read_only_session_runs_no_program_and_changes_no_file() {
    let scratch = Scratch::new();
    scratch.write("kept", "1\n");
    scratch.rows("CREATE TABLE t AS SELECT 1 AS n");
    for hql in [
        "!touch made",
        "SELECT TRANSFORM (n) USING 'cat' FROM t",
        "dfs -rm kept",
        "dfs -mv kept made",
        "dfs -cp kept made",
        "dfs -mkdir made",
        "EXPORT TABLE t TO 'made'",
        "ANALYZE TABLE t COMPUTE STATISTICS",
        "CREATE FUNCTION f AS 'com.example.F'",
    ] {
        let ended = scratch.run(&["--read-only", "-e", hql]);
        assert!(ended.status == 1 && ended.err.contains("read-only"), "{hql}: {ended:?}");
    }
    assert!(scratch.path("kept").exists() && !scratch.path("made").exists());
    let ended = scratch.run(&["--read-only", "-e", "EXPLAIN INSERT INTO t VALUES (2); dfs -cat kept"]);
    assert!(ended.status == 0 && ended.out.ends_with("\n1\n"), "{ended:?}");
}

#[test]
fn a_query_that_has_its_rows_ends_its_script_and_the_scripts_children() {
    let scratch = Scratch::new();
    // The pipe gives its end only once every process that holds it has gone.
    assert!(scratch.command("mkfifo").arg("alive").status().unwrap().success());
    let pipe = scratch.path("alive");
    scratch.write("endless.sh", format!("exec 3> '{}'\nsleep 100000 &\nyes", pipe.display()));
    let all_gone = std::thread::spawn(move || std::fs::read(pipe).unwrap());
    assert_eq!(scratch.rows("ADD FILE endless.sh; SELECT TRANSFORM (1) USING 'sh endless.sh' AS y LIMIT 2"), "y\ny\n");
    assert_eq!(all_gone.join().unwrap(), b"");
}

#[test]
fn a_write_in_progress_shows_its_locks_and_does_not_hold_up_explain() {
    let scratch = Scratch::new();
    scratch.rows("CREATE TABLE t (n INT); CREATE TABLE other (n INT)");
    let release = scratch.path("release");
    scratch.write("wait.sh", format!("until [ -e '{}' ]; do sleep 0.05; done; cat", release.display()));
    let mut writer = Dialogue::start(scratch.command(SKEP).arg("-S"));
    let insert = b"ADD FILE wait.sh; INSERT OVERWRITE TABLE t SELECT TRANSFORM (7) USING 'sh wait.sh' AS n;\n";
    writer.child.stdin.take().unwrap().write_all(insert).unwrap();
    while !scratch.rows("SHOW LOCKS t").contains("skep-warehouse/t\tEXCLUSIVE\tACQUIRED") {
        assert!(writer.child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(scratch.rows("SHOW LOCKS other"), "");
    assert!(scratch.rows("EXPLAIN INSERT OVERWRITE TABLE t VALUES (1)").starts_with("INSERT OVERWRITE"));
    scratch.write("release", "");
    assert!(writer.child.wait().unwrap().success());
    assert_eq!(scratch.rows("SHOW LOCKS; SELECT * FROM t"), "7\n");
}

#[test]
fn a_permanent_function_outlives_its_process() {
    let scratch = Scratch::new();
    scratch.rows("CREATE FUNCTION loud AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper'");
    assert_eq!(scratch.rows("SELECT loud('a'), default.loud('b')"), "A\tB\n");
}
