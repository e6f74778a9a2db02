//! Files as people save them, under each text SerDe.

use std::io::Cursor;

use skep_formats::arrow::array::AsArray;
use skep_formats::classes::{JSON_SERDE, MULTI_DELIMIT_SERDE, OPEN_CSV_SERDE, OPENX_JSON_SERDE, REGEX_SERDE};
use skep_formats::value::{Zone, keep_strays};
use skep_formats::{Hint, Printer, ScanRequest, Scanner, Split};

use crate::table::{Table, message};

const COLUMNS: &str = "id int; name string";

/// Each SerDe with a file of the same two rows.
fn samples() -> [(Table, &'static str); 6] {
    let table = |serde| Table::new(COLUMNS).serde(serde);
    let json = "{\"id\":1,\"name\":\"ann\"}\n{\"id\":2,\"name\":\"bo\"}\n";
    [
        (Table::csv(COLUMNS), "1,ann\n2,bo\n"),
        (Table::new("id string; name string").serde(OPEN_CSV_SERDE), "\"1\",ann\n2,\"bo\"\n"),
        (table(MULTI_DELIMIT_SERDE).with("field.delim", "::"), "1::ann\n2::bo\n"),
        (table(REGEX_SERDE).with("input.regex", r"(\d) (\w+)"), "1 ann\n2 bo\n"),
        (table(JSON_SERDE), json),
        (table(OPENX_JSON_SERDE), json),
    ]
}

fn open(table: &Table, request: &ScanRequest, file: &str) -> Box<dyn Scanner> {
    let mut scanner = table.format().unwrap().scanner(request).unwrap();
    scanner.open(Split::whole("f", file.len() as u64, Cursor::new(file.to_string()))).unwrap();
    scanner
}

#[test]
fn a_byte_order_mark_crlf_and_no_last_newline_change_nothing() {
    for (table, file) in samples() {
        let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
        for file in [file, file.trim_end(), &windows, windows.trim_end()] {
            assert_eq!(table.read(file), "1\tann\n2\tbo\n", "{file:?}");
        }
    }
}

#[test]
fn a_character_that_could_stand_for_a_stray_byte_keeps_its_own_bytes() {
    for (table, file) in samples() {
        let table = table.with("input.regex", r"(\d) (.+)");
        let batches = table.batches("f", file.replace("ann", "\u{10ffe9}").as_bytes()).unwrap();
        assert_eq!(batches[0].column(1).as_string_view().value(0), keep_strays("\u{10ffe9}".as_bytes()), "{file}");
    }
}

#[test]
fn another_formats_signature_is_named() {
    for (table, _) in samples() {
        for (file, cause) in [
            (&b"\xff\xfe1\0"[..], "UTF-16"),
            (b"PK\x03\x04\x14\0\0\0[Content_Types].xml", "a spreadsheet"),
            (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "a spreadsheet"),
            (b"PK\x03\x04\x14\0\0\0data.csv", "a zip archive"),
            (b"BZh91AY&SY", "extension .bz2"),
            (b"\x28\xb5\x2f\xfd", "extension .zst"),
        ] {
            assert!(message(table.read_file("f", file)).contains(cause));
        }
    }
}

#[test]
fn even_a_count_names_the_likely_cause_of_nulls() {
    let hints = |table: &Table, file| {
        let mut scanner = open(table, &ScanRequest::new([]), file);
        scanner.next_batch().unwrap();
        scanner.take_hints()
    };
    let (strings, header) = ("city string; zip_code string", Hint::Header { lines: 1 });
    let separator = |found, is_csv| Hint::Separator { found, is_csv };
    assert_eq!(hints(&Table::csv(COLUMNS), "Number,Who\n1,ann"), [header]);
    assert_eq!(hints(&Table::csv(strings), "City,ZIP code\nOslo,0150"), [header]);
    let skips_one = Table::csv(strings).with("skip.header.line.count", "1");
    assert_eq!(hints(&skips_one, "Report\n\ncity,zip_code\nOslo,0150"), [Hint::Header { lines: 3 }]);
    assert_eq!(hints(&skips_one, "ZIP code,city\r\n0150,Oslo"), [Hint::Order { field: 0, column: 1 }]);
    assert_eq!(hints(&skips_one, "\u{feff}City,Postcode\r\nOslo,0150"), []);
    assert_eq!(hints(&Table::new(strings), "Oslo,0150"), [separator(',', false)]);
    assert_eq!(
        hints(&Table::new(strings).serde(OPEN_CSV_SERDE), "city;zip_code\n\"a,b\";1"),
        [separator(';', true), header]
    );
    assert_eq!(hints(&Table::csv(COLUMNS), "1,\"ann\""), [Hint::Quotes]);
    assert_eq!(hints(&Table::new(COLUMNS), "{\"id\":1}"), [Hint::Json]);
    let json = |columns| Table::new(columns).serde(OPENX_JSON_SERDE);
    for file in ["{\"id\":1}{\"id\":2}", "{\"id\":1} , {}", "[{\"id\":1},{}]"] {
        assert_eq!(hints(&json(COLUMNS), file), [Hint::SeveralObjects], "{file}");
    }
    assert_eq!(hints(&json("a struct<id:int>; b struct<id:int>"), "[{\"id\":1},{}]"), []);
    for (table, file) in samples().into_iter().chain([
        (Table::csv(COLUMNS), "NULL,ann\n2,bo"),
        (Table::csv(strings), "a\nb"),
        (Table::csv("n int"), "\\N"),
    ]) {
        assert_eq!(hints(&table, file), [], "{file}");
    }
}

#[test]
fn a_scan_lists_the_values_that_did_not_parse() {
    let listed = |table: &Table, file| {
        let mut request = ScanRequest::new([]);
        request.lists_unparsed = true;
        let (batch, mut text) = (open(table, &request, file).next_batch().unwrap().unwrap(), Vec::new());
        Printer::new(&batch, [&"map<string,string>".parse().unwrap()], Zone::UTC).unwrap().write_rows(&mut text);
        String::from_utf8(text).unwrap()
    };
    let table = Table::csv("n int; days array<date>");
    assert_eq!(
        listed(&table, "1\nx,2024-01-01|soon\n\\N,"),
        "NULL\n{\"n\":\"x\",\"days\":\"2024-01-01|soon\"}\nNULL\n"
    );
    let [_, _, _, (regex, _), _, (openx, _)] = samples();
    assert_eq!(listed(&regex, "oops\n1 ann"), "{\"*\":\"oops\"}\nNULL\n");
    assert_eq!(listed(&openx, "{\"id\":1.5}\noops\n{}"), "{\"id\":\"1.5\"}\n{\"*\":\"oops\"}\nNULL\n");
}

#[test]
fn text_in_another_charset_gets_a_hint_unless_the_table_explains_it() {
    let hints = |table: Table, file: &[u8]| {
        let mut scanner = table.format().unwrap().scanner(&ScanRequest::new([1])).unwrap();
        scanner.open(Split::whole("f", file.len() as u64, Cursor::new(file.to_vec()))).unwrap();
        scanner.next_batch().unwrap();
        scanner.take_hints()
    };
    assert_eq!(hints(Table::csv(COLUMNS), b"1,Ren\xe9"), [Hint::Encoding]);
    assert_eq!(hints(Table::new(COLUMNS).serde(JSON_SERDE), b"{\"name\":\"Ren\xe9\"}"), [Hint::Encoding]);
    assert_eq!(hints(Table::csv(COLUMNS).with("serialization.encoding", "ISO-8859-1"), b"1,Ren\xe9"), []);
    assert_eq!(hints(Table::new(COLUMNS).with("field.delim", "-2"), b"1\xfeann"), []);
    assert_eq!(hints(Table::csv("id binary; name string"), b"\xe9,ann"), []);
}
