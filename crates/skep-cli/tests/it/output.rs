//! What goes to standard output, in each format, and what goes to standard error.

use crate::program::{SKEP, Scratch, finish};

const QUERY: &str = r#"SELECT 10 AS n, 'a,"b"' AS s, '' AS s, CAST(NULL AS INT) AS z, map('k', array(1.5)) AS m"#;

fn printed(format: &str) -> String {
    Scratch::new().run(&["--format", format, "-e", QUERY]).out
}

#[test]
fn tsv_is_what_hive_prints() {
    assert_eq!(printed("tsv"), "10\ta,\"b\"\t\tNULL\t{\"k\":[1.5]}\n");
    assert_eq!(
        Scratch::new().rows("SET hive.cli.print.header=true; SET x=1; SET x; SELECT 1 AS n WHERE false"),
        "x=1\nn\n"
    );
}

#[test]
fn csv_tells_null_from_the_empty_string() {
    assert_eq!(printed("csv"), "n,s,s,z,m\n10,\"a,\"\"b\"\"\",\"\",,\"{\"\"k\"\":[1.5]}\"\n");
}

#[test]
fn json_keeps_columns_of_one_name_apart() {
    assert_eq!(printed("json").trim_end(), r#"{"n":10,"s":"a,\"b\"","s_1":"","z":null,"m":{"k":[1.5]}}"#);
}

#[test]
fn a_table_is_aligned_by_display_width_and_hides_no_control_character() {
    let out = Scratch::new().run(&["--format", "table", "-e", r"SELECT 7 AS count, '日本' AS s, 'a\u001bb' AS c"]).out;
    let rule = "+-------+------+----------+\n";
    assert_eq!(out, format!("{rule}| count | s    | c        |\n{rule}|     7 | 日本 | a\\u{{1b}}b |\n{rule}"));
}

#[test]
fn unparsable_values_are_told_once_unless_silent() {
    let scratch = Scratch::new();
    scratch.write("in/a", "1\nx\n");
    scratch.write("in/b", "y\n\\N\nz\n");
    scratch.rows("CREATE EXTERNAL TABLE t (n INT) LOCATION 'in'");
    let ended = scratch.run(&["-e", "SELECT count(n) FROM t"]);
    let notices: Vec<_> = ended.err.lines().filter(|line| line.starts_with("NOTICE")).collect();
    let [notice] = notices[..] else { panic!("{ended:?}") };
    assert!(notice.contains("3 unparsable values of default.t.n") && notice.ends_with("in/a"), "{notice}");
    assert!(ended.err.ends_with("Fetched: 1 row(s)\n"));
    assert_eq!(scratch.rows("SELECT count(n) FROM t"), ended.out);
}

#[test]
fn a_notice_names_the_likely_cause_of_nulls_once() {
    let scratch = Scratch::new();
    scratch.write("in/a", "id;name\n1;ann\n");
    scratch.write("in/b", "id;name\n2;bo\n");
    scratch.rows("CREATE EXTERNAL TABLE t (id STRING, name STRING) LOCATION 'in'");
    let said = scratch.run(&["-e", "SELECT count(*) FROM t"]).err;
    for clause in ["FIELDS TERMINATED BY ';'", "'skip.header.line.count'='1'"] {
        assert_eq!(said.matches(clause).count(), 1, "{said}");
    }
}

#[test]
fn a_plain_select_keeps_file_order_however_many_threads_read() {
    let scratch = Scratch::new();
    let numbers = |range: std::ops::Range<u32>| range.map(|n| format!("{n}\n")).collect::<String>();
    scratch.write("in/a", numbers(0..30_000));
    scratch.write("in/b", numbers(30_000..50_000));
    let set_up = "CREATE EXTERNAL TABLE t (n INT) LOCATION 'in'; SET mapred.max.split.size=9000";
    assert_eq!(scratch.rows(&format!("{set_up}; SELECT n + 1 FROM t WHERE n >= 9")), numbers(10..50_001));
    let pairs = "SET mapred.max.split.size=9000; SELECT m FROM t LATERAL VIEW explode(array(2 * n, 2 * n + 1)) x AS m";
    assert_eq!(scratch.rows(pairs), numbers(0..100_000));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let scratch = Scratch::new();
    let pipeline = "set -o pipefail; \"$0\" -S -e \"SELECT posexplode(split(space(300000), ' '))\" | head -1";
    let ended = finish(scratch.command("bash").args(["-c", pipeline, SKEP]), b"");
    assert_eq!((ended.status, ended.out.as_str(), ended.err.as_str()), (141, "0\t\n", ""));
}
