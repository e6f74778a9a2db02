//! Expected rows are those that Hive 4.1 prints, except where a test says that Skep refuses a file.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use skep_formats::arrow::array::{Array, AsArray, BooleanArray};
use skep_formats::arrow::error::ArrowError;
use skep_formats::classes::REGEX_SERDE;
use skep_formats::value::Zone;
use skep_formats::{Codec, Error, FormatRegistry, MAX_LINE_BYTES, RowFilter, ScanColumn, ScanRequest, Split};

use crate::table::{Table, message};

#[test]
fn missing_fields_are_null_and_surplus_ones_dropped() {
    let table = Table::csv("id int; name string");
    assert_eq!(table.read("1,a,b\n2\n\n,\n\\N,\\N"), "1\ta\n2\tNULL\nNULL\tNULL\nNULL\t\nNULL\tNULL\n");
    assert_eq!(table.with("serialization.last.column.takes.rest", "TRUE").read("1,a,b\n"), "1\ta,b\n");
}

#[test]
fn a_delimiter_is_a_number_or_a_first_character() {
    for (property, byte) in [("9", b'\t'), ("-2", 0xfe), ("þ", 0xfe), ("::", b':'), ("200", b'2'), ("", 1)] {
        let table = Table::new("a string; b string").with("serialization.format", property);
        assert_eq!(table.read([b'x', byte, b'y']), "x\ty\n", "{property}");
    }
    assert_eq!(Table::new("a array<int>").with("colelction.delim", ";").read("1;2"), "[1,2]\n");
}

#[test]
fn nested_values_follow_hive() {
    let table = Table::csv("u uniontype<int,string>; m map<int,string>; a array<string>; s struct<A:string,b:int>");
    assert_eq!(
        table.read("0|1,1:a|01:b|x:c|\\N:d|2,a|b,x|1|more\n1|x|y,,|,\n0|\\N,\\N,\\N|,\\N\n"),
        concat!(
            "{0:1}\t{1:\"a\",2:null}\t[\"a\",\"b\"]\t{\"a\":\"x\",\"b\":1}\n",
            "{1:\"x|y\"}\t{}\t[\"\",\"\"]\t{\"a\":\"\",\"b\":null}\n",
            "{0:null}\tNULL\t[null,\"\"]\tNULL\n"
        )
    );
}

#[test]
fn nesting_past_the_separators_is_refused_at_create() {
    let nested = |depth| Table::new(&format!("a {}int{}", "array<".repeat(depth), ">".repeat(depth)));
    let validate = |table: Table| FormatRegistry::default().validate(&table.descriptor());
    validate(nested(7)).unwrap();
    assert!(message(validate(nested(8))).contains("hive.serialization.extend.nesting.levels"));
    let deepest = nested(153).with("hive.serialization.extend.additional.nesting.levels", "true");
    assert_eq!(deepest.read("7"), format!("{}7{}\n", "[".repeat(153), "]".repeat(153)));
}

#[test]
fn binary_is_base64_where_it_can_be() {
    let mut table = Table::new("b binary");
    assert_eq!(table.read("YQ\nYQ==\nYR==\nYQ=\na-_b\n"), "a\na\na\nYQ=\na-_b\n");
    table.options.decode_binary_as_base64 = false;
    assert_eq!(table.read("YQ=="), "YQ==\n");
}

#[test]
fn session_settings_change_booleans_and_instants() {
    let mut table = Table::csv("b boolean; at timestamp with local time zone");
    let text = "T,2021-02-03 04:05:06+01:00\n0,2021-07-03\n";
    assert_eq!(table.read(text), "NULL\t2021-02-03 03:05:06.0 UTC\nNULL\t2021-07-03 00:00:00.0 UTC\n");
    (table.options.extended_boolean_literal, table.options.zone) = (true, Zone::parse("Europe/Oslo").unwrap());
    assert_eq!(table.read(text), "true\t2021-02-03 04:05:06.0 Europe/Oslo\nfalse\t2021-07-03 00:00:00.0 Europe/Oslo\n");
}

#[test]
fn timestamp_formats_come_before_the_usual_form() {
    let table = Table::new("at timestamp").with("timestamp.formats", r"MMM d\, yyyy,iso8601,millis,rfc1123");
    for (text, expected) in [
        ("Jan 5, 2024", "2024-01-05 00:00:00"),
        ("1704434828250.9", "2024-01-05 06:07:08.25"),
        ("2024-01-05T06:07:08.123456Z", "2024-01-05 06:07:08.123"),
        ("2024-01-05T06:07:08-01:00", "2024-01-05 07:07:08"),
        ("Tue, 3 Jun 2008 11:05:30 GMT", "2008-06-03 11:05:30"),
        ("2024-01-05 06:07:08.123456", "2024-01-05 06:07:08.123456"),
        ("Friday", "NULL"),
    ] {
        assert_eq!(table.read(text).trim_end(), expected);
    }
}

#[test]
fn charsets_have_their_java_meaning() {
    let read =
        |charset, bytes: &[u8]| Table::csv("a string; b string").with("serialization.encoding", charset).read(bytes);
    assert_eq!(read("ISO-8859-1", b"\xfc\x80"), "ü\u{80}\tNULL\n");
    assert_eq!(read("Cp1252", b"\xfc\x80"), "ü€\tNULL\n");
    assert_eq!(read("US-ASCII", b"\xfc"), "\u{fffd}\tNULL\n");
    assert_eq!(read("UTF8", b"M\xfcn,x"), "M\u{fffd}n\tx\n");
    // The second byte of this character is a vertical bar.
    let table = Table::new("a string; b string").with("field.delim", "|").with("serialization.encoding", "Shift_JIS");
    assert_eq!(table.read(b"\x83\x7c|x"), "ポ\tx\n");
    for charset in ["UTF-16", "UTF-16LE", "nope"] {
        assert!(message(Table::new("a string").with("serialization.encoding", charset).format()).contains(charset));
    }
}

#[test]
fn compressed_files_are_read_whole_or_not_at_all() {
    let table = Table::new("n int");
    let rows: String = (0..300).map(|number| format!("{}\n", number * 7919)).collect();
    for &codec in Codec::ALL {
        let (name, file) = (format!("data{}", codec.extension()), table.write(&rows, Some(codec)).unwrap());
        assert!(!table.format().unwrap().is_splittable(&name));
        assert_eq!(table.read_file(&name, &file.repeat(2)).unwrap(), rows.repeat(2), "{codec:?}");
        assert_eq!(table.read_file(&name, b"").unwrap(), "");
        for length in (1..file.len()).filter(|length| length % 50 == 1 || file.len() - length < 12) {
            assert!(
                matches!(table.read_file(&name, &file[..length]), Err(Error::Corrupt(_))),
                "{codec:?} cut to {length}"
            );
            assert!(table.read_file(&name, &[&file, &file[..length]].concat()).is_err(), "{codec:?} then {length}");
        }
        let mut corrupt = file.clone();
        corrupt[file.len() / 2] ^= 0x10;
        if ![Codec::Snappy, Codec::Lz4].contains(&codec) {
            assert!(matches!(table.read_file(&name, &corrupt), Err(Error::Corrupt(_))), "{codec:?} has a checksum");
        }
    }
    assert!(message(table.read_file("data.lzo", b"1")).contains(".lzo"));
    assert!(message(table.read_file("data.lz4", b"\x04\x22\x4d\x18\x64\x40")).contains("Hadoop's framing"));
}

#[test]
fn skep_refuses_another_formats_file_but_not_text_that_starts_like_one() {
    let table = Table::new("a string");
    for (file, cause) in [
        (&b"\xff\xfea\0"[..], "UTF-16"),
        (b"\x1f\x8b\x08\0", ".gz"),
        (b"PAR1\x15\x04 pages \x20\0\0\0PAR1", "STORED AS PARQUET"),
        (b"ORC\n stripes \x82\xf4\x03\x03ORC\x17", "STORED AS ORC"),
        (b"SEQ\x06\x22org.apache.hadoop.io.BytesWritable", "STORED AS SEQUENCEFILE"),
        (b"Obj\x01\x02\x16avro.schema", "STORED AS AVRO"),
    ] {
        assert!(message(table.read_file("data", file)).contains(cause), "{cause}");
    }
    for word in ["PAR1", "ORC", "SEQ", "Obj", "RCF"] {
        assert_eq!(table.read(format!("{word}\x01more\n{word}")), format!("{word}\n{word}\n"));
    }
}

#[test]
fn a_file_shorter_than_listed_is_an_error() {
    let mut scanner = Table::new("n int").format().unwrap().scanner(&ScanRequest::new([0])).unwrap();
    assert!(message(scanner.open(Split::whole("data", 9, Cursor::new("1\n2\n")))).contains("shorter"));
}

#[test]
fn an_endless_line_is_refused_at_the_limit() {
    struct Endless;
    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            Ok(buffer.len())
        }
    }
    impl skep_formats::Source for Endless {}
    impl Seek for Endless {
        fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
            Ok(0)
        }
    }
    let mut scanner = Table::new("a string").format().unwrap().scanner(&ScanRequest::new([0])).unwrap();
    scanner.open(Split::whole("data", 100 * MAX_LINE_BYTES as u64, Endless)).unwrap();
    assert!(matches!(scanner.next_batch(), Err(Error::LineTooLong { offset: 0 })));
}

#[test]
fn a_line_longer_than_a_block_is_read() {
    let text = format!("a\n{}\nb\n", "long".repeat(200_000));
    assert!(Table::new("a string").read(&text) == text);
}

#[test]
fn rows_that_a_filter_drops_are_neither_decoded_nor_held() {
    let text: String = (0..1000).map(|row| format!("a long name for row {row},x\n")).collect();
    let mut request = ScanRequest::new([0, 1]);
    request.filters.push(RowFilter::new(vec![ScanColumn::Data(0)], |batch| {
        Ok(BooleanArray::from_unary(batch.column(0).as_string_view(), |name| name.ends_with(" 7")))
    }));
    let mut scanner = Table::csv("name string; n int").format().unwrap().scanner(&request).unwrap();
    scanner.open(Split::whole("data", text.len() as u64, Cursor::new(text))).unwrap();
    let batch = scanner.next_batch().unwrap().unwrap();
    assert_eq!((batch.num_rows(), scanner.take_unparsed()), (1, vec![(1, 1)]));
    assert!(batch.column(0).get_buffer_memory_size() < 500);
}

#[test]
fn a_scanner_starts_afresh_after_a_failed_filter() {
    let mut request = ScanRequest::new([0, 1]);
    request.batch_rows = 4;
    request.filters.push(RowFilter::new(vec![ScanColumn::Data(0)], |batch| match batch.column(0).null_count() {
        0 => Ok(BooleanArray::from_unary(batch.column(0).as_string_view(), |name| name == "keep")),
        _ => Err(ArrowError::ComputeError("no name".into())),
    }));
    let mut scanner = Table::csv("name string; n int").format().unwrap().scanner(&request).unwrap();
    let mut scan = |text: &'static str| {
        scanner.open(Split::whole("data", text.len() as u64, Cursor::new(text)))?;
        scanner.next_batch()
    };
    assert!(message(scan("keep,1\na\nb\nc\n\\N\n")).contains("no name"));
    assert_eq!(scan("keep,2\n").unwrap().unwrap().num_rows(), 1);
}

fn regex_table(columns: &str, pattern: &str) -> Table {
    let mut table = Table::new(columns).with("input.regex", pattern);
    table.classes.serde = REGEX_SERDE;
    table
}

#[test]
fn regex_groups_are_read_by_javas_parsers() {
    let table = regex_table("n int; ok boolean; rest string", r"(\S+) (\S+)(?: (.{2}))?");
    assert_eq!(
        table.read(b"7 TRUE \\N\n1.5 yes\n1 true too long\n+3 false \xc3\xb8\xff\r\n"),
        "7\ttrue\t\\N\nNULL\tfalse\tNULL\nNULL\tNULL\tNULL\n3\tfalse\tø\u{fffd}\n"
    );
    assert_eq!(regex_table("a string", "(warn)").with("input.regex.case.insensitive", "true").read("WARN"), "WARN\n");
}

#[test]
fn regex_tables_are_checked_when_hive_checks_them() {
    let validate = |table: &Table| FormatRegistry::default().validate(&table.descriptor());
    assert!(message(validate(&regex_table("a array<int>", "(.*)"))).contains("primitive"));
    assert!(message(validate(&regex_table("a int", "(.*"))).contains("input.regex"));
    let mut table = regex_table("a int", "(.)(.)");
    validate(&table).unwrap();
    assert!(message(table.read_file("data", b"12")).contains("2 groups"));
    assert!(matches!(table.format().unwrap().writer(None), Err(Error::ReadOnly(_))));
    table.properties.clear();
    assert!(message(validate(&table)).contains("input.regex"));
}
