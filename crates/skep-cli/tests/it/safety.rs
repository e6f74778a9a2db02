//! Warehouses of earlier releases, Ctrl-C and `--read-only`.

use crate::program::{Dialogue, SKEP, Scratch, signal};

/// The archive and the answers are release 0.1.0's own, and must never be made anew.
#[test]
fn a_warehouse_of_format_version_1_opens_whole() {
    let scratch = Scratch::new();
    let archive = flate2::read::GzDecoder::new(&include_bytes!("../warehouses/format-1.tar.gz")[..]);
    tar::Archive::new(archive).unpack(scratch.path("")).unwrap();
    std::fs::rename(scratch.path("warehouse"), scratch.path("skep-warehouse")).unwrap();
    let root = scratch.path("skep-warehouse").canonicalize().unwrap();
    let answers = scratch.rows(include_str!("../warehouses/format-1-queries.hql"));
    assert_eq!(
        answers.replace(root.to_str().unwrap(), "warehouse"),
        include_str!("../warehouses/format-1-answers.txt")
    );

    scratch.rows("ALTER DATABASE default SET DBPROPERTIES ('skep.trash.days'='100000')");
    scratch.rows(&String::from_iter((1..=6).map(|id| format!("RESTORE TRASH {id};"))));
    let restored = "SELECT mm FROM rain WHERE site = 'dry'; SELECT n FROM dropped; SELECT n FROM truncated;
        SELECT n FROM overwritten; dfs -cat skep-warehouse/extract/*; SELECT n FROM interrupted ORDER BY n";
    assert_eq!(scratch.rows(restored), "5\n11\n12\n13\n15\n1\n2\n");
    assert!(scratch.failure("INSERT INTO farm.barns VALUES (3, 'flat', 0)").contains("CHECK (size > 0)"));
    assert_eq!(
        scratch.rows("INSERT INTO farm.barns (id, name) VALUES (3, 'new'); SELECT max(size) FROM farm.barns"),
        "10\n"
    );
}

#[test]
fn ctrl_c_ends_a_script_and_says_whether_the_statement_took_effect() {
    for round in 1..=5 {
        let scratch = Scratch::new();
        let script = (0..5000).map(|n| format!("CREATE TABLE t{n} (n INT); SET hivevar:done={n}; SET hivevar:done;\n"));
        scratch.write("script.hql", String::from_iter(script));
        let mut program = Dialogue::start(scratch.command(SKEP).args(["-S", "-f", "script.hql"]));
        program.expect(&format!("done={round}\n"));
        signal(&program.child, "INT");
        assert_eq!(program.child.wait().unwrap().code(), Some(130));
        let said = std::io::read_to_string(program.child.stderr.take().unwrap()).unwrap();
        if said.contains("taken effect") {
            let last = scratch.rows("SHOW TABLES").lines().count() - 2;
            assert!(last >= round);
            (last > round).then(|| program.expect(&format!("done={last}\n")));
        }
    }
}

#[test]
fn read_only_refuses_each_kind_of_change_and_leaves_every_byte() {
    let scratch = Scratch::new();
    scratch.write("rows", "1\n");
    scratch.rows(
        "CREATE DATABASE d; CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW v AS SELECT 1; CREATE FUNCTION f AS 'F';
        CREATE TABLE p (n INT) PARTITIONED BY (k INT); CREATE TABLE q LIKE p; INSERT INTO p VALUES (1, 1);
        dfs -mkdir skep-warehouse/p/k=9; EXPORT TABLE t TO 'exported'; BACKUP CATALOG TO 'backup';
        CREATE TABLE gone (n INT); DROP TABLE gone",
    );
    let changes = "CREATE TABLE n (n INT); CREATE TABLE n LIKE t; CREATE TABLE n AS SELECT 1; CREATE DATABASE n;
        CREATE TEMPORARY TABLE n (n INT); CREATE VIEW n AS SELECT 1; ALTER VIEW v AS SELECT 2; DROP VIEW v;
        DROP FUNCTION f; ALTER DATABASE d SET OWNER USER u; DROP DATABASE d; DROP TABLE t PURGE; TRUNCATE TABLE t;
        ALTER TABLE t RENAME TO n; ALTER TABLE t ADD COLUMNS (m INT); ALTER TABLE t TOUCH;
        ALTER TABLE t UPDATE STATISTICS SET ('numRows'='1'); ALTER TABLE p ADD PARTITION (k=2);
        ALTER TABLE p DROP PARTITION (k=1); ALTER TABLE p PARTITION (k=1) RENAME TO PARTITION (k=2);
        ALTER TABLE p PARTITION (k=1) SET LOCATION 'n'; ALTER TABLE q EXCHANGE PARTITION (k=1) WITH TABLE p;
        MSCK REPAIR TABLE p; INSERT INTO t VALUES (2); EXPLAIN ANALYZE SELECT TRANSFORM (n) USING 'touch n' FROM t;
        INSERT OVERWRITE LOCAL DIRECTORY 'n' SELECT 1; LOAD DATA LOCAL INPATH 'rows' INTO TABLE t;
        LOAD DATA INPATH 'rows' INTO TABLE p; IMPORT TABLE n FROM 'exported'; UNDROP TABLE gone; RESTORE TRASH 1;
        PURGE TRASH; PURGE TRASH 1; BACKUP CATALOG TO 'n'; RESTORE CATALOG FROM 'backup'; dfs -touchz n;
        dfs -put rows n; dfs -get rows n; dfs -rm -skipTrash rows";
    let contents = || {
        let sums = "find . ! -name '*-shm' -type f -exec cksum {} + -o -print | sort";
        scratch.command("sh").args(["-c", sums]).output().unwrap().stdout
    };
    let before = contents();
    let ended = scratch.run(&["--read-only", "--force", "-S", "-e", changes]);
    let refusals = ended.err.lines().filter(|line| line.starts_with("FAILED") && line.contains("read-only"));
    assert_eq!(refusals.count(), changes.split(';').count(), "{}", ended.err);
    assert_eq!(String::from_utf8(contents()), String::from_utf8(before));
}
