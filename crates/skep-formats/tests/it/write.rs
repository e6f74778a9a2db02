use crate::table::{Table, message, written};

#[test]
fn values_are_spelt_as_hive_spells_them() {
    let table = Table::csv("d double; m decimal(6,3); at timestamp; c char(4); b binary; n int");
    assert_eq!(
        written(&table, "12345678.5\x01.5\x012023-3-4 5:6:7.500\x01ab\x01YQ=="),
        "1.23456785E7,0.500,2023-03-04 05:06:07.5,ab  ,YQ,\\N\n"
    );
    let table = Table::csv("m map<string,array<int>>; s struct<a:string,b:int>; u uniontype<int,string>");
    assert_eq!(written(&table, "k\x031\x04\\N\x02j\x01x\x011\x02y"), "k:1\x04\\N|j:\\N,x|\\N,1|y\n");
}

#[test]
fn escapes_go_before_every_separator() {
    let table = Table::csv("s string").with("escape.delim", "\\").with("serialization.escape.crlf", "true");
    assert_eq!(written(&table, r"a,b|c\\d\ne\rf"), concat!(r"a\,b\|c\\d\ne\rf", "\n"));
}

#[test]
fn text_that_would_read_back_otherwise_is_refused_with_its_remedy() {
    for (table, row, remedy) in [
        (Table::csv("id int; v string"), "1\x01a,b", "ESCAPED BY"),
        (Table::csv("v string"), r"a\nb", "serialization.escape.crlf"),
        (Table::csv("v string").with("escape.delim", "\\"), r"a\rb", "serialization.escape.crlf"),
        (Table::csv("v array<struct<a:string>>"), "a|b", "ESCAPED BY"),
        (Table::csv("v map<string,int>"), "a:b\x031", "ESCAPED BY"),
        (Table::csv("v timestamp").with("field.delim", " "), "2020-01-01 00:00:00", "another delimiter"),
        (Table::csv("v array<int>").with("collection.delim", ","), "1\x022", "a delimiter of its own"),
        (Table::csv("v int").with("serialization.null.format", "a,b"), "x", "NULL DEFINED AS"),
        (Table::csv("id int; v string").with("serialization.encoding", "ISO-8859-1"), "1\x01€", "'UTF-8'"),
        (Table::csv("v string").with("serialization.encoding", "Shift_JIS"), "¥", "'UTF-8'"),
    ] {
        let message = message(table.write(row, None));
        assert!(message.contains("column v ") && message.contains(remedy), "{message}");
    }
}

#[test]
fn a_delimiter_that_ends_nothing_where_it_stands_is_written() {
    assert_eq!(written(&Table::csv("s string; m map<string,string>"), "a|b:c\x01k\x03x:y"), "a|b:c,k:x:y\n");
    let table = Table::csv("n int; s string").with("serialization.last.column.takes.rest", "true");
    assert_eq!(written(&table, "1\x01a,b"), "1,a,b\n");
}

#[test]
fn lines_that_a_reader_skips_are_written() {
    let table = Table::csv("id int; s string").with("skip.header.line.count", "2").with("skip.footer.line.count", "1");
    assert_eq!(written(&table, "1\x01a"), "id,s\n\n1,a\n\n");
    assert_eq!(written(&table, ""), "id,s\n\n\n");
}

#[test]
fn a_first_value_keeps_its_byte_order_mark() {
    let table = Table::new("s string");
    assert_eq!(table.read(written(&table, "\u{feff}\u{feff}a")), "\u{feff}a\n");
}

#[test]
fn text_is_written_in_the_tables_charset() {
    let table = Table::new("s string").with("serialization.encoding", "ISO-8859-1");
    assert_eq!(table.write("München", None).unwrap(), b"M\xfcnchen\n");
}
