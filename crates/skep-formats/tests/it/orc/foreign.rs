//! Files whose columns differ from the table's, and files of other writers.

use skep_formats::value::Zone;

use super::*;
use crate::table::message;

/// Written by Hive 4.1, in the hybrid calendar.
const HIVE: &[u8] = include_bytes!("files/hive_4.orc");
/// Written by pyarrow as version 0.11, so with the first run-length encoding.
const PYARROW: &[u8] = include_bytes!("files/pyarrow_0_11.orc");
/// Written by pyarrow: 2020-06-02 03:04:05.678901 UTC and a NULL, as instants.
const INSTANTS: &[u8] = include_bytes!("files/pyarrow_instants.orc");

#[test]
fn hives_file_reads_as_hive_reads_it() {
    let table = table(
        "id int; d date; ts timestamp; c char(4); v varchar(3); s struct<x:int,y:string>; u uniontype<int,string>; \
         f double; m decimal(9,3)",
    );
    let expected = "1\t0001-01-01\t0001-01-01 00:00:00.5\ta   \tabc\t{\"x\":1,\"y\":\"one\"}\t{0:5}\t1.5\t12.500\n\
        300\t1582-10-20\t1970-01-01 00:00:00.5\tb c \tx\t{\"x\":2,\"y\":\"two\"}\t{1:\"a\"}\t-2.7\t-0.600\n\
        3\t1500-03-05\t1969-12-31 23:59:58.0005\tb c \tx\t{\"x\":2,\"y\":\"two\"}\t{1:\"a\"}\t1.0E20\t0.000\n";
    assert_eq!(table.read(HIVE), expected);
}

#[test]
fn columns_convert_as_in_hive() {
    let table = table(
        "id tinyint; d timestamp; ts bigint; f int; m string; t int; b string; c string; s struct<y:string,z:int>",
    );
    let expected = "1\t0001-01-01 00:00:00\t-62135596800\t1\t12.5\t12\tTRUE\ta\t{\"y\":\"one\",\"z\":null}\n\
        NULL\t1582-10-20 00:00:00\t0\t-2\t-0.6\tNULL\tFALSE\tb c\t{\"y\":\"two\",\"z\":null}\n\
        3\t1500-03-05 00:00:00\t-2\tNULL\t0\tNULL\tFALSE\tb c\t{\"y\":\"two\",\"z\":null}\n";
    assert_eq!(table.read(HIVE), expected);
    assert_eq!(
        message(super::table("id date").batches("data", HIVE)),
        "column id is int in the file, which cannot be read as date"
    );
}

#[test]
fn pyarrows_file_of_version_0_11_reads() {
    let table = table("n bigint; x string; d date; a array<int>");
    let expected =
        "-9223372036854775808\tÆrø\t0001-01-01\t[1,2,3,4,5]\nNULL\tÆrø\t9999-12-31\tNULL\n7\tNULL\tNULL\t[null]\n";
    assert_eq!(table.read(PYARROW), expected);
}

#[test]
fn columns_go_by_position_until_a_name_says_otherwise() {
    let file = table("a int; b int; c int").write("1\x012\x013\n", None).unwrap();
    let positional = "orc.force.positional.evolution";
    assert_eq!(table("a int; renamed int; c int; added int").read(&file), "1\t2\t3\tNULL\n");
    assert_eq!(table("a int; renamed int").with(positional, "false").read(&file), "1\tNULL\n");
    assert_eq!(table("C int; other int; a int").read(&file), "3\tNULL\t1\n");
    assert_eq!(table("c int; other int; a int").with(positional, "true").read(&file), "1\t2\t3\n");

    let nameless = table("_col0 int; _col1 int").write("1\x012\n", None).unwrap();
    assert_eq!(table("_col1 int; b int").with(positional, "false").read(nameless), "1\t2\n");
}

#[test]
fn fields_go_by_name_unless_the_level_reaches_them() {
    let file = table("s struct<X:int,y:int>").write("1\x022\n", None).unwrap();
    let swapped = || table("s struct<y:int,x:bigint>");
    assert_eq!(swapped().read(&file), "{\"y\":2,\"x\":1}\n");
    assert_eq!(swapped().with("orc.force.positional.evolution.level", "2").read(&file), "{\"y\":1,\"x\":2}\n");
}

#[test]
fn bytes_and_floats_become_text_and_truths_by_orcs_own_rules() {
    let rows = "YWIA/w\x01YWJj\x011.1\x010.1\x01YWI\n\x01\\N\x01NaN\x011e20\x01\n\\N\x01\x01-2\x01-2.7\x01\\N\n";
    let file = table("a binary; b binary; f float; d double; l array<binary>").write(rows, None).unwrap();
    assert_eq!(
        table("a string; b varchar(4); f string; d boolean; l array<string>").read(file),
        "61 62 00 ff\t61 6\t1.100000023841858\tfalse\t[\"61 62\"]\n\tNULL\tNULL\tNULL\t[]\nNULL\t\t-2.0\ttrue\tNULL\n"
    );
}

#[test]
fn an_instant_shows_in_the_sessions_zone_whoever_wrote_it() {
    let in_zone = |columns, zone| {
        let mut table = table(columns);
        table.options.zone = Zone::parse(zone).unwrap();
        table
    };
    let instants = "t timestamp with local time zone";
    let own = in_zone(instants, "Asia/Tokyo").write("2020-06-01 20:04:05.678901 -07:00\n\\N\n", None).unwrap();
    for file in [INSTANTS, &own] {
        assert_eq!(in_zone(instants, "Europe/Oslo").read(file), "2020-06-02 05:04:05.678901 Europe/Oslo\nNULL\n");
        assert_eq!(in_zone("t timestamp", "Europe/Oslo").read(file), "2020-06-02 05:04:05.678901\nNULL\n");
    }
}
