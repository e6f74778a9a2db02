//! The JSON SerDes: their failures and limits, and what OpenX's source says of its properties.

use skep_formats::classes::{JSON_SERDE, OPENX_JSON_SERDE};

use crate::table::{Table, message, written};

fn hive(columns: &str) -> Table {
    Table::new(columns).serde(JSON_SERDE)
}

fn openx(columns: &str) -> Table {
    Table::new(columns).serde(OPENX_JSON_SERDE)
}

#[test]
fn a_failure_names_the_line_and_the_remedy() {
    for (line, cause, remedy) in [
        ("{\"a\":1,}", "expected a key in double quotes at `}`", "'ignore.malformed.json'='true'"),
        ("{", "at its end", "an array or indented"),
        ("[{\"a\":1},", "one whole JSON object", "an array or indented"),
        ("", "it is empty", "'text.null.empty.line'='true'"),
        ("{\"a\":[1]}", "[1] cannot be read as int", "STRING column"),
        ("{\"d\":[\"soon\"]}", "\"soon\" cannot be read as date", "STRING column"),
    ] {
        let said = message(hive("a int; d array<date>").read_file("f", format!("{{}}\r\n{line}\n{{}}").as_bytes()));
        assert!(said.starts_with("the line at byte 4: ") && said.contains(cause) && said.contains(remedy), "{said}");
    }
}

#[test]
fn values_nest_a_thousand_deep_and_no_deeper() {
    let line = |depth| format!("{{\"a\":{}{}}}", "[".repeat(depth), "]".repeat(depth));
    for table in [hive("a string"), openx("a string")] {
        assert_eq!(table.read(line(1000)).len(), 2001);
        assert!(message(table.read_file("f", line(100_000).as_bytes())).contains("limit of 1000 levels"));
    }
}

#[test]
fn a_key_that_would_lead_to_another_column_is_not_written() {
    assert!(message(hive("_col1 int; b int").write("1\u{1}2", None)).contains("column _col1 would be written under"));
    assert!(message(openx("a int; b int").with("mapping.b", "A").write("1\u{1}2", None)).contains("column b "));
}

#[test]
fn raw_binary_must_be_text() {
    let table = hive("a binary").with("json.binary.format", "rawstring");
    assert_eq!(written(&table, "YWJjZA"), "{\"a\":\"abcd\"}\n");
    assert_eq!(table.read("{\"a\":\"abcd\"}"), "abcd\n");
    assert!(message(table.write("/w", None)).contains("'json.binary.format'='base64'"));
}

#[test]
fn openx_reads_its_loose_grammar() {
    let table = openx("a int; b string; c array<int>");
    assert_eq!(table.read("{a: 0x1F; 'b' => 'it\\'s', c=[1,,2,],}"), "31\tit's\t[1,null,2]\n");
    assert_eq!(
        table.read("[007, two words, 3]\n\nplain text"),
        "7\ttwo words\t[3]\nNULL\tNULL\tNULL\nNULL\tNULL\tNULL\n"
    );
}

#[test]
fn openx_fails_on_a_malformed_line_unless_told_to_ignore_it() {
    for line in ["{\"a\":1", "{\"a\":1,\"A\":2}"] {
        assert!(message(openx("a int").read_file("f", line.as_bytes())).contains("'ignore.malformed.json'='true'"));
        assert_eq!(
            openx("a int").with("ignore.malformed.json", "true").read(format!("{line}\n{{\"a\":3}}")),
            "NULL\n3\n"
        );
    }
}

#[test]
fn openx_finds_keys_by_its_properties() {
    let line = r#"{"Time":1,"a.b":2,"s":{"Time":3},"m":{"Key":4},"t":{"Key": 1.50}}"#;
    let table = || openx("ts int; a_b int; s struct<ts:int>; m map<string,int>; t string");
    assert_eq!(table().read(line), "NULL\tNULL\t{\"ts\":null}\t{\"key\":4}\t{\"key\":1.50}\n");
    let table = table().with("mapping.ts", "TIME").with("dots.in.keys", "true");
    assert!(table.read(line).starts_with("1\t2\t{\"ts\":3}\t"));
    assert_eq!(
        table.with("case.insensitive", "false").read(line),
        "NULL\t2\t{\"ts\":null}\t{\"Key\":4}\t{\"Key\":1.50}\n"
    );
}

#[test]
fn openx_parses_scalars_from_their_text() {
    for (of, value, expected) in [
        ("int", "\"12\"", "12"),
        ("int", "1.5", "NULL"),
        ("tinyint", "300", "NULL"),
        ("int", "{}", "NULL"),
        ("boolean", "\"TRUE\"", "true"),
        ("boolean", "1", "false"),
        ("string", "100.0", "100.0"),
        ("map<string,int>", "\"\"", "NULL"),
        ("struct<x:int,y:int>", "[1]", "{\"x\":1,\"y\":null}"),
        ("timestamp", "1700000000", "2023-11-14 22:13:20"),
        ("timestamp", "1700000000.5", "2023-11-14 22:13:20.5"),
        ("timestamp", "1700000000123", "2023-11-14 22:13:20.123"),
        ("timestamp", "\"2024-02-03T01:02:03.004Z\"", "2024-02-03 01:02:03.004"),
        ("timestamp", "\"2024-02-03T01:02:03-0600\"", "2024-02-03 07:02:03"),
    ] {
        assert_eq!(
            openx(&format!("a {of}")).read(format!("{{\"a\":{value}}}")).trim_end(),
            expected,
            "{value} as {of}"
        );
    }
}

#[test]
fn openx_writes_mapped_keys_and_leaves_out_nulls() {
    let table = openx("n int; ts timestamp").with("mapping.ts", "time");
    let rows = "\\N\u{1}2024-02-03 01:02:03\n1\u{1}2024-02-03 01:02:03.5";
    assert_eq!(
        written(&table, rows),
        "{\"time\":\"2024-02-03T01:02:03Z\"}\n{\"n\":1,\"time\":\"2024-02-03 01:02:03.5\"}\n"
    );
    assert!(written(&table.with("explicit.null", "true"), rows).starts_with("{\"n\":null,"));
}

#[test]
fn hives_serde_writes_a_union_under_its_tag_and_cannot_read_it() {
    let unions = hive("u uniontype<int,string,array<int>>");
    let file = unions.write("1\x02x\n2\x021\n\\N\n", None).unwrap();
    assert_eq!(str::from_utf8(&file).unwrap(), "{\"u\":{\"1\":\"x\"}}\n{\"u\":{\"2\":[1]}}\n{\"u\":null}\n");
    assert!(message(unions.read_file("data", &file)).contains("a STRING column takes any value"));
    assert_eq!(hive("u string").read(&file), "{\"1\":\"x\"}\n{\"2\":[1]}\nNULL\n");
    assert!(message(unions.serde(OPENX_JSON_SERDE).write("0\x021", None)).contains("UNIONTYPE"));
}
