//! Flags, the warehouse's place, and where statements come from.

use crate::program::{Dialogue, SKEP, Scratch, finish};

#[test]
fn the_warehouse_is_the_flag_the_setting_the_environment_or_the_default() {
    let scratch = Scratch::new();
    let create = ["-e", "CREATE TABLE t (n INT)"];
    let with_environment =
        |args: &[&str]| finish(scratch.command(SKEP).env("SKEP_WAREHOUSE", "env").args(args).args(create), b"").status;
    assert_eq!(with_environment(&["--warehouse", "flag"]), 0);
    assert_eq!(with_environment(&["--hiveconf", "hive.metastore.warehouse.dir=setting"]), 0);
    assert_eq!(with_environment(&[]), 0);
    assert_eq!(scratch.run(&create).status, 0);
    for warehouse in ["flag", "setting", "env", "skep-warehouse"] {
        assert!(scratch.path(warehouse).join("t").is_dir(), "{warehouse}");
    }
    assert_eq!(with_environment(&["--warehouse", "a", "--hiveconf", "hive.metastore.warehouse.dir=b"]), 2);
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let scratch = Scratch::new();
    let mut command = scratch.command(SKEP);
    command.env("SKEP_WAREHOUSE", "").env("SKEP_MEMORY_LIMIT", "");
    assert_eq!(finish(command.args(["-e", "CREATE TABLE t (n INT)"]), b"").status, 0);
    assert!(scratch.path("skep-warehouse/t").is_dir());
}

#[test]
fn the_catalog_can_lie_outside_the_warehouse() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["--catalog", "tables.db", "-e", "CREATE TABLE t (n INT)"]).status, 0);
    assert_eq!(scratch.run(&["--catalog", "tables.db", "-e", "SHOW TABLES"]).out, "t\n");
    assert!(scratch.path("tables.db").is_file());
}

#[test]
fn other_stores_and_catalogs_are_refused_by_name() {
    let scratch = Scratch::new();
    for (args, name) in
        [(["--warehouse", "ftp://127.0.0.1/w"], "ftp"), (["--catalog", "ftp://127.0.0.1/c"], "local disk")]
    {
        let ended = scratch.run(&[&args[..], &["-e", "SELECT 1"]].concat());
        assert!(ended.status == 1 && ended.err.starts_with("FAILED: ") && ended.err.contains(name), "{ended:?}");
    }
}

#[test]
fn variables_and_settings_take_each_of_hives_spellings() {
    let args = [
        "--hivevar",
        "a=1",
        "-hivevar",
        "b=2",
        "-d",
        "c=3",
        "--define",
        "d=x=y",
        "--hiveconf",
        "e=5",
        "-hiveconf",
        "f=6",
    ];
    let script = "RESET; SELECT ${a}, ${hivevar:b}, ${c}, '${d}', ${hiveconf:e}, ${hiveconf:f}";
    assert_eq!(Scratch::new().run(&[&args[..], &["-e", script]].concat()).out, "1\t2\t3\tx=y\t5\t6\n");
}

#[test]
fn a_long_flag_with_one_dash_is_never_taken_for_short_ones() {
    let scratch = Scratch::new();
    scratch.rows("CREATE DATABASE shop");
    let ended = scratch.run(&["-hiveconf=a=1", "-database=shop", "-e", "SELECT ${hiveconf:a}, current_database()"]);
    assert_eq!(ended.out, "1\tshop\n");
    let misspelt = scratch.run(&["-hivconf", "a=1", "-e", "SELECT 1"]);
    assert!(misspelt.status == 2 && misspelt.err.contains("--hiveconf"), "{misspelt:?}");
}

#[test]
fn repeated_scripts_all_run_in_order_until_one_quits() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["-e", "SELECT 1", "-e", "SELECT 2; QUIT", "-e", "SELECT 3"]).out, "1\n2\n");
    scratch.write("a.hql", "SELECT 1");
    scratch.write("b.hql", "SELECT 2");
    assert_eq!(scratch.run(&["-f", "a.hql", "-f", "b.hql"]).out, "1\n2\n");
}

#[test]
fn init_files_run_first_in_the_database_given() {
    let scratch = Scratch::new();
    scratch.rows("CREATE DATABASE shop");
    scratch.write("first.hql", "SET hivevar:n=1;");
    scratch.write("second.hql", "CREATE TEMPORARY TABLE t AS SELECT ${n} + 1 AS n");
    scratch.write("main.hql", "\u{feff}-- saved on Windows\r\nSELECT n,\r\n current_database() FROM t;\r\n");
    let ended = scratch.run(&["-S", "--database", "shop", "-i", "first.hql", "-i", "second.hql", "-f", "main.hql"]);
    assert_eq!((ended.out.as_str(), ended.err.as_str()), ("2\tshop\n", ""));
}

#[test]
fn statements_may_start_with_a_comment() {
    assert_eq!(Scratch::new().rows("-- why\nSELECT 1"), "1\n");
}

#[test]
fn a_pipe_gets_each_answer_before_it_closes() {
    let scratch = Scratch::new();
    let mut skep = Dialogue::start(scratch.command(SKEP).arg("-S"));
    skep.say("SELECT 'a;\nb' IS NULL; SELECT\n");
    assert_eq!(skep.expect("\n"), "false\n");
    skep.say("2;\nSELECT 3");
    assert_eq!(skep.expect("\n"), "2\n");
    drop(skep.child.stdin.take());
    assert_eq!(skep.expect("\n"), "3\n");
    assert!(skep.child.wait().unwrap().success());
}

#[test]
fn nothing_runs_after_quit() {
    let ended = finish(Scratch::new().command(SKEP).arg("-S"), b"SELECT 1;\nquit; SELECT 2;\nSELECT 3;\n");
    assert_eq!((ended.status, ended.out.as_str()), (0, "1\n"));
}

#[test]
fn read_only_refuses_changes() {
    let scratch = Scratch::new();
    scratch.rows("CREATE TABLE t AS SELECT 1 AS n");
    for change in [
        "INSERT INTO t VALUES (2)",
        "DROP TABLE t",
        "TRUNCATE TABLE t",
        "CREATE DATABASE d",
        "INSERT OVERWRITE DIRECTORY 'out' SELECT 1",
    ] {
        let ended = scratch.run(&["--read-only", "-e", change]);
        assert!(ended.status == 1 && ended.err.contains("read-only"), "{change}: {ended:?}");
    }
    assert_eq!(scratch.run(&["--read-only", "-e", "SELECT * FROM t"]).out, "1\n");
}

#[test]
fn tuning_is_accepted_and_a_setting_that_would_be_ignored_is_refused() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch.rows("SET tez.queue.name=etl; SET hive.exec.parallel=true; ADD JAR serdes.jar; SELECT 1"),
        "1\n"
    );
    assert!(scratch.failure("SET textinputformat.record.delimiter=|").contains("textinputformat.record.delimiter"));
    assert!(scratch.failure("SET hive.local.time.zone=Mars/Olympus").contains("a time zone"));
}

#[test]
fn compressed_output_follows_hives_settings() {
    let scratch = Scratch::new();
    let settings = "SET hive.exec.compress.output=true; \
        SET mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec";
    assert_eq!(
        scratch.rows(&format!("{settings}; CREATE TABLE t AS SELECT 'packed' AS s; SELECT * FROM t")),
        "packed\n"
    );
    assert_eq!(finish(scratch.command("bash").args(["-c", "gzip -dc skep-warehouse/t/*.gz"]), b"").out, "packed\n");
}

#[test]
fn the_tour_prints_what_the_readme_promises() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/examples");
    let scratch = Scratch::new();
    let args = ["-S", "--hivevar", &format!("examples={examples}"), "-f", &format!("{examples}/tour.hql")];
    for _ in 0..2 {
        let ended = scratch.run(&args);
        assert_eq!((ended.err.as_str(), ended.out.as_str()), ("", include_str!("../../../../docs/examples/tour.out")));
    }
}
