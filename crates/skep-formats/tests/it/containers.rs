//! SequenceFile and RCFile, under each SerDe and kind of compression.

use std::io::Cursor;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use skep_formats::arrow::array::AsArray;
use skep_formats::arrow::datatypes::{Int32Type, Int64Type};
use skep_formats::classes::{COLUMNAR_SERDE, LAZY_BINARY_SERDE, LAZY_SIMPLE_SERDE, REGEX_SERDE};
use skep_formats::{Codec, CompressionType, Error, RowFilter, ScanColumn, ScanRequest, Split};

use crate::table::{Table, message, stored_as};

const EVERY_TYPE: &str = "a boolean; b tinyint; c smallint; d int; e bigint; f float; g double; h decimal(38,10); \
    i string; j varchar(4); k char(3); l binary; m date; n timestamp; o timestamp with local time zone; \
    p array<string>; q map<int,array<char(2)>>; r struct<x:date,y:string>; s uniontype<int,string>";

/// Fields are between `|`, and the levels below them between `,`, `:` and `;`.
const EXTREMES: &str = "true|127|32767|2147483647|9223372036854775807|3.4028235E38|1.7976931348623157E308|\
    9999999999999999999999999999.9999999999|two\\nlines\\r|Ærø🌊|é|AP8Q|9999-12-31|9999-12-31 23:59:59.999999999|\
    2038-01-19 03:14:08.1 UTC|a,\\N,,long enough to leave its view,e,f,g,h,i|1:a;\\N,2:\\N|2020-02-29,é|1,text\n\
    false|-128|-32768|-2147483648|-9223372036854775808|NaN|-Infinity|-9999999999999999999999999999.9999999999||x||gA|\
    0001-01-01|0001-01-01 00:00:00.000000001|1969-12-31 23:59:59 UTC|||\\N,\\N|0,-113\n\
    \\N|0|0|128|-113|0|0|0.0000000128|\\N|\\N|\\N|\\N|1970-01-01|1970-01-01 00:00:00\n\
    \\N\n";

fn extremes() -> String {
    let parts = EXTREMES.split('|').map(|field| match field.starts_with("1:") {
        true => field.replace(':', "\x03"),
        false => field.into(),
    });
    parts.collect::<Vec<_>>().join("\x01").replace(',', "\x02").replace(';', "\x04")
}

/// Each container, SerDe and way of using a codec.
fn tables(columns: &str) -> Vec<Table> {
    let mut tables = vec![stored_as("rcfile", columns), stored_as("rcfile", columns).serde(COLUMNAR_SERDE)];
    for serde in [LAZY_SIMPLE_SERDE, LAZY_BINARY_SERDE] {
        for compression in [CompressionType::Record, CompressionType::Block] {
            let mut table = stored_as("sequencefile", columns).serde(serde);
            table.options.compression_type = compression;
            tables.push(table);
        }
    }
    tables
}

fn split(file: &[u8], range: std::ops::Range<usize>) -> Split<'static> {
    let range = range.start as u64..range.end as u64;
    Split { range, ..Split::whole("data.gz", file.len() as u64, Cursor::new(file.to_vec())) }
}

#[test]
fn every_type_comes_back_under_every_codec() {
    let (rows, text) = (extremes(), Table::new(EVERY_TYPE).with("escape.delim", "\\"));
    let expected = text.read(&rows);
    assert!(
        expected.contains("two\nlines\r\tÆrø🌊\té  \t") && expected.contains(r#"{1:["a ",null],2:null}"#),
        "{expected}"
    );
    for table in tables(EVERY_TYPE) {
        let is_written = |codec: &Codec| *codec != Codec::Bzip2 || !table.classes.input_format.contains("RCFile");
        for codec in Codec::ALL.iter().copied().filter(is_written).map(Some).chain([None]) {
            assert_eq!(table.read(table.write(&rows, codec).unwrap()), expected, "{:?} {codec:?}", table.classes);
            assert_eq!(table.read(table.write("", codec).unwrap()), "");
        }
    }
}

#[test]
fn an_rcfile_with_bzip2_is_read_but_not_written() {
    let table = stored_as("rcfile", "s string; n int");
    assert_eq!(table.read(include_bytes!("files/hive_bzip2.rc")), "one\t1\ntwo\tNULL\n");
    assert!(message(table.write("one", Some(Codec::Bzip2))).contains("Hive finds no rows in an RCFile with bzip2"));
}

#[test]
fn splits_yield_each_row_once_and_filters_see_the_right_values() {
    let rows: String = (0..2400).map(|row| format!("{}\x01{row}\n", "é".repeat(row % 1000))).collect();
    let is_even = RowFilter::new(vec![ScanColumn::Data(1)], |batch| {
        Ok(batch.column(0).as_primitive::<Int32Type>().iter().map(|row| Some(row? % 2 == 0)).collect())
    });
    let mut request = ScanRequest::new([1, 0]);
    request.filters.push(is_even);
    for table in tables("a string; n int") {
        let in_blocks = table.options.compression_type == CompressionType::Block;
        let file = table.write(&rows, in_blocks.then_some(Codec::Snappy)).unwrap();
        let mut scanner = table.format().unwrap().scanner(&request).unwrap();
        let markers: Vec<_> = memchr::memmem::find_iter(&file, &[0xff; 4]).collect();
        assert!(markers.len() > 1 && table.format().unwrap().is_splittable("data.gz"));
        let last = markers[markers.len() - 1];
        for cuts in [[1, 30, last], [markers[0], markers[0] + 1, last + 19], [last - 1, last + 1, file.len() - 1]] {
            let mut found = Vec::new();
            for range in [0..cuts[0], cuts[0]..cuts[1], cuts[1]..cuts[2], cuts[2]..file.len()] {
                scanner.open(split(&file, range)).unwrap();
                while let Some(batch) = scanner.next_batch().unwrap() {
                    let numbers = batch.column(0).as_primitive::<Int32Type>().values().iter().copied();
                    found.extend(numbers.zip(batch.column(1).as_string_view().lengths()));
                }
            }
            let expected = (0..2400).step_by(2).map(|row| (row, row as u32 % 1000 * 2));
            assert!(found.into_iter().eq(expected), "{:?} at {cuts:?}", table.classes);
        }
    }
}

#[test]
fn a_file_cut_inside_a_record_is_an_error() {
    for table in tables("a string; n int") {
        for codec in [None, Some(Codec::Deflate)] {
            let (file, header) = (table.write("one row\x011\n", codec).unwrap(), table.write("", codec).unwrap().len());
            let ends_a_marker = |length: usize| length == header + 20 && file[header..].starts_with(&[0xff; 4]);
            for length in (1..file.len()).filter(|length| *length != header && !ends_a_marker(*length)) {
                assert!(table.read_file("data", &file[..length]).is_err(), "{:?} cut to {length}", table.classes);
            }
        }
    }
}

#[test]
fn no_change_to_a_file_makes_a_reader_panic_or_lose_rows() {
    let mut random = StdRng::seed_from_u64(7);
    for table in tables(EVERY_TYPE) {
        for codec in [None, Some(Codec::Lz4), Some(Codec::Deflate)] {
            let file = table.write(&extremes(), codec).unwrap();
            for _ in 0..100 {
                let mut changed = file.clone();
                let byte = [0, 0x7f, 0x80, 0x88, 0x8c, 0xff, random.random()][random.random_range(0..7)];
                changed[random.random_range(0..file.len())] = byte;
                let Ok(batches) = table.batches("data", &changed) else { continue };
                assert_eq!(batches.iter().map(|batch| batch.num_rows()).sum::<usize>(), 4);
                for batch in batches {
                    batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
                    table.printer(&batch).unwrap().write_rows(&mut Vec::new());
                }
            }
        }
    }
}

#[test]
fn columns_go_by_position_and_those_that_the_file_lacks_are_null() {
    let wide = "a int; b int; c int; d int; e int; f int; g int; h int; i int; j string";
    for (narrow, wide) in tables("a int; b int").into_iter().zip(tables(wide)) {
        assert_eq!(wide.read(narrow.write("1\x012\n", None).unwrap()), format!("1\t2{}\n", "\tNULL".repeat(8)));
        assert_eq!(narrow.read(wide.write("1\x012\x013\n", None).unwrap()), "1\t2\n");
    }
}

#[test]
fn an_rcfile_scan_does_not_decompress_other_columns() {
    let table = stored_as("rcfile", "n int; a string");
    let mut file = table.write("1\x01x\n2\x01y\n", Some(Codec::Gzip)).unwrap();
    *file.last_mut().unwrap() ^= 1;
    assert!(matches!(table.read_file("data", &file), Err(Error::Corrupt(_))));
    assert_eq!(stored_as("rcfile", "n int").read(file), "1\n2\n");
}

#[test]
fn a_binary_value_of_another_type_is_null_and_counted() {
    let file = stored_as("rcfile", "a float; b bigint").write("1\x015000000000\n\\N\x017\n", None).unwrap();
    let table = stored_as("rcfile", "a double; b int");
    assert_eq!(table.read(&file), "NULL\tNULL\nNULL\t7\n");
    let mut scanner = table.format().unwrap().scanner(&ScanRequest::new([0, 1])).unwrap();
    scanner.open(split(&file, 0..file.len())).unwrap();
    scanner.next_batch().unwrap();
    assert_eq!(scanner.take_unparsed(), [(0, 1), (1, 1)]);
}

#[test]
fn a_binary_rcfile_refuses_empty_bytes_and_keeps_an_empty_varchar_as_hive_does() {
    let table = stored_as("rcfile", "a string; b varchar(2); c binary");
    assert_eq!(table.read(table.write("\x01\n", None).unwrap()), "\tNULL\tNULL\n");
    assert!(message(table.write("\x01\x01\n", None)).contains("column c has no bytes"));
}

#[test]
fn line_breaks_in_a_sequence_file_are_data_under_any_serde_and_charset() {
    let latin = |table: Table| table.with("serialization.encoding", "ISO-8859-1");
    let table = latin(stored_as("sequencefile", "a string; b string").with("escape.delim", "\\"));
    let file = table.write("é\\n\\\x01\x01\\r\nplain\x01\\\\\n", None).unwrap();
    assert_eq!(table.read(&file), "é\n\x01\t\r\nplain\t\\\n");
    let regex = latin(stored_as("sequencefile", "a string").serde(REGEX_SERDE)).with("input.regex", "(..).*");
    assert_eq!(regex.read(&file), "é\n\npl\n");

    let mut request = ScanRequest::new([]);
    request.projection.push(ScanColumn::RowOffset);
    let mut scanner = table.format().unwrap().scanner(&request).unwrap();
    scanner.open(split(&file, 0..file.len())).unwrap();
    assert_eq!(scanner.next_batch().unwrap().unwrap().column(0).as_primitive::<Int64Type>().values(), &[87, 106]);
}

#[test]
fn a_file_of_another_format_fails_the_check_with_the_clause_that_reads_it() {
    let tables = ["TEXTFILE", "SEQUENCEFILE", "RCFILE"].map(|name| (name, stored_as(name, "n int")));
    for (name, writer) in &tables {
        let file = writer.write("1\n", None).unwrap();
        for (reader_name, reader) in &tables {
            let check = reader.format().unwrap().check_file(Split { file_name: "data", ..split(&file, 0..file.len()) });
            match reader_name == name {
                true => check.unwrap(),
                false => assert!(message(check).ends_with(&format!("STORED AS {name}")), "{name} as {reader_name}"),
            }
        }
    }
}

#[test]
fn an_rcfile_may_have_the_old_header() {
    let table = stored_as("rcfile", "n int");
    let file = table.write("7\n", None).unwrap();
    let class = |name: &str| format!("{}org.apache.hadoop.hive.ql.io.RCFile${name}", char::from(36 + name.len() as u8));
    let old = [format!("SEQ\x06{}{}\0\0", class("KeyBuffer"), class("ValueBuffer")).as_bytes(), &file[5..]].concat();
    assert_eq!(table.read(&old), "7\n");
    assert!(message(stored_as("sequencefile", "n int").read_file("data", &old)).contains("STORED AS RCFILE"));
}

#[test]
fn a_row_group_of_two_billion_nulls_comes_in_batches() {
    let table = stored_as("rcfile", "n int");
    let key = b"\x8c\x7f\xff\xff\xff\0\0\x06\0\x84\x7f\xff\xff\xfe";
    let file = [&table.write("", None).unwrap()[..], &14_u32.to_be_bytes().repeat(3), key].concat();
    let mut scanner = table.format().unwrap().scanner(&ScanRequest::new([0])).unwrap();
    scanner.open(split(&file, 0..file.len())).unwrap();
    assert_eq!(scanner.next_batch().unwrap().unwrap().column(0).null_count(), 8192);
}
