//! What a failure prints, and what it stops.

use crate::program::{SKEP, Scratch, finish};

#[test]
fn an_error_shows_its_place_and_ends_the_run() {
    let scratch = Scratch::new();
    scratch.write("job.hql", "SELECT 1;\n\nCREATE TABLE t (n INT)\n  PARTITIONED (day STRING);\nSELECT 2;\n");
    let ended = scratch.run(&["-S", "-f", "job.hql"]);
    let message = "FAILED: job.hql, line 4, column 15: expected BY after PARTITIONED, found \"(\"\n    \
                   PARTITIONED (day STRING)\n                ^\n";
    assert_eq!((ended.status, ended.out.as_str(), ended.err.as_str()), (1, "1\n", message));
}

#[test]
fn force_goes_on_and_still_fails() {
    let ended = Scratch::new().run(&["-S", "--force", "-e", "SELECT nothing; SELECT 2"]);
    assert_eq!((ended.status, ended.out.as_str()), (1, "2\n"));
}

#[test]
fn misspelt_names_get_the_nearest_one() {
    let scratch = Scratch::new();
    scratch.rows("CREATE TABLE customers (country STRING) PARTITIONED BY (joined INT)");
    for (hql, hint) in [
        ("SELECT * FROM custmers", "did you mean `customers`?"),
        ("DESCRIBE customer", "did you mean `customers`?"),
        ("SELECT contry FROM customers", "did you mean `country`?"),
        ("ALTER TABLE customers ADD PARTITION (joind=1)", "did you mean `joined`?"),
        ("SELECT ‘india’", "curly quote"),
    ] {
        let message = scratch.failure(hql);
        assert!(message.contains(hint), "{message}");
    }
}

#[test]
fn a_cut_file_is_named_and_nothing_is_written() {
    let scratch = Scratch::new();
    finish(scratch.command("bash").args(["-c", "mkdir in; seq 5000 | gzip | head -c 3000 > in/half.gz"]), b"");
    scratch.rows("CREATE EXTERNAL TABLE source (n INT) LOCATION 'in'; CREATE TABLE kept AS SELECT 7 AS n");
    assert!(scratch.failure("INSERT OVERWRITE TABLE kept SELECT * FROM source").contains("in/half.gz"));
    assert!(scratch.failure("LOAD DATA INPATH 'absent.txt' OVERWRITE INTO TABLE kept").contains("absent.txt"));
    assert_eq!(scratch.rows("SELECT * FROM kept"), "7\n");
    assert_eq!(std::fs::read_dir(scratch.path("skep-warehouse/kept")).unwrap().count(), 1);
}

#[test]
fn a_clause_that_is_kept_but_not_honoured_is_refused_where_it_is_needed() {
    for (clause, statement, name) in [
        ("ROW FORMAT SERDE 'com.example.Exotic'", "SELECT * FROM t", "com.example.Exotic"),
        ("STORED BY 'com.example.Handler'", "SELECT * FROM t", "com.example.Handler"),
        ("", "START TRANSACTION", "START TRANSACTION is not supported"),
    ] {
        let scratch = Scratch::new();
        scratch.rows(&format!("CREATE TABLE t (n INT) {clause}"));
        let message = scratch.failure(statement);
        assert!(message.lines().next().unwrap().contains(name), "{message}");
    }
}

#[test]
fn a_script_that_cannot_be_read_says_why() {
    let scratch = Scratch::new();
    scratch.write("self.hql", "SOURCE self.hql; SOURCE self.hql;");
    assert!(scratch.run(&["-f", "absent.hql"]).err.starts_with("FAILED: cannot read absent.hql"));
    assert!(scratch.run(&["-S", "--force", "-f", "self.hql"]).err.contains("nested more than 64 deep"));
    let ended = finish(scratch.command(SKEP).arg("-S"), b"SELECT 1;\nSELECT 'M\xfcnchen';\n");
    assert!(ended.status == 1 && ended.err.contains("line 2") && ended.err.contains("UTF-8"), "{ended:?}");
}

#[test]
fn a_wrong_flag_is_a_failure_like_any_other() {
    let ended = Scratch::new().run(&["--hivevar", "no-value"]);
    assert!(ended.status == 2 && ended.err.starts_with("FAILED: ") && ended.err.contains("K=V"), "{ended:?}");
}

#[test]
fn a_script_without_its_flag_is_told_which() {
    for script in ["job.hql", "SELECT 1"] {
        let ended = Scratch::new().run(&[script]);
        assert!(ended.status == 2 && ended.err.contains("after -e, and a file after -f"), "{ended:?}");
    }
}
