//! Files whose columns differ from the table's, and files of other writers.

use super::*;
use crate::table::message;

/// Written by Hive 4.1, in the hybrid calendar.
const HIVE: &[u8] = include_bytes!("files/hive_4.orc");
/// Written by pyarrow as version 0.11, so with the first run-length encoding.
const PYARROW: &[u8] = include_bytes!("files/pyarrow_0_11.orc");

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
