//! OpenCSVSerde's failures, limits and charsets.

use skep_formats::Classes;
use skep_formats::classes::OPEN_CSV_SERDE;

use crate::table::{Table, message};

fn table() -> Table {
    Table::new("a string; b string").serde(OPEN_CSV_SERDE)
}

#[test]
fn stray_quotes_never_join_rows() {
    let said = message(table().read_file("f", b"1,bolt\n2,5\" pipe\n3,nut\n4,7\"\n"));
    assert!(said.starts_with("the line at byte 7: the quote at byte 10 ") && said.contains("'quoteChar'"));
    assert_eq!(table().with("quoteChar", "\0").read("2,5\" pipe\n4,7\""), "2\t5\" pipe\n4\t7\"\n");
}

#[test]
fn a_field_of_several_lines_has_a_limit_that_a_property_raises() {
    let rows = format!("1\u{1}{}", "line\\n".repeat(450_000));
    assert!(message(table().write(&rows, None)).contains("raise 'skep.multiline.field.limit'"));
    let raised = table().with("skep.multiline.field.limit", "3000000");
    let file = raised.write(&rows, None).unwrap();
    assert_eq!(raised.read(&file).len(), 2_250_003);
    assert!(message(table().read_file("f", &file)).contains("2097152 bytes ('skep.multiline.field.limit')"));
}

#[test]
fn the_second_byte_of_a_character_is_no_escape() {
    let table = table().with("serialization.encoding", "Shift_JIS");
    assert_eq!(table.read(b"\"\x95\x5c\",1\n\"x\",2\n"), "表\t1\nx\t2\n");
}

#[test]
fn without_quotes_a_line_break_is_not_written() {
    let table = table().with("quoteChar", "\0");
    assert_eq!(table.write("a,b\u{1}c", None).unwrap(), b"a\\,b,c\n");
    assert!(message(table.write("a\u{1}b\\nc", None)).starts_with("a value of column b holds a line break"));
}

#[test]
fn a_sequence_file_holds_quoted_records() {
    let table = Table { classes: Classes::stored_as("SEQUENCEFILE").unwrap(), ..table() }.serde(OPEN_CSV_SERDE);
    assert_eq!(table.read(table.write("a\\nb\u{1}\"\nc\u{1},", None).unwrap()), "a\nb\t\"\nc\t,\n");
}
