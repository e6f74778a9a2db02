//! What Parquet and Avro tables must both do.

use std::io::Cursor;
use std::ops::Range;

use arrow::array::{AsArray, BooleanArray};
use arrow::compute::is_null;
use arrow::datatypes::Int32Type;
use rand::prelude::*;
use skep_formats::{Codec, Result, RowFilter, ScanColumn, ScanRequest, Split};

use crate::table::{Table, message, stored_as};

/// The rows that these byte ranges of a file give, as Hive prints them.
pub(crate) fn scan(table: &Table, file: &[u8], request: &ScanRequest, ranges: &[Range<u64>]) -> Result<String> {
    let (mut scanner, mut text) = (table.format()?.scanner(request)?, Vec::new());
    for range in ranges {
        scanner
            .open(Split { range: range.clone(), ..Split::whole("f", file.len() as u64, Cursor::new(file.to_vec())) })?;
        while let Some(batch) = scanner.next_batch()? {
            table.printer(&batch)?.write_rows(&mut text);
        }
    }
    Ok(String::from_utf8(text).unwrap())
}

const EVERY_TYPE: &str = "b boolean; t tinyint; s smallint; i int; l bigint; f float; d double; m decimal(9,2); \
    x decimal(38,10); w string; v varchar(3); c char(3); y binary; day date; at timestamp";
const EXTREMES: &str = "\
true|-128|-32768|-2147483648|-9223372036854775808|-3.4028235E38|NaN|-9999999.99|\
-9999999999999999999999999999.9999999999|||||0001-01-01|0001-01-01 00:00:00.001
false|127|32767|2147483647|9223372036854775807|1.4E-45|-0.0|1.28|\
9999999999999999999999999999.9999999999|Ærø and a longer tail 🌊|abc|é|AP8=|9999-12-31|9999-12-31 23:59:59.999
\\N|\\N|\\N|\\N|\\N|\\N|\\N|\\N|\\N|\\N|\\N|\\N|\\N|1582-10-10|1969-12-31 23:59:59.5
";

const MIXED: &str = "n int; k string; w string; b boolean; m decimal(20,2); at timestamp; a array<int>; \
    e map<string,array<string>>; s struct<x:double,y:array<struct<z:bigint>>>";

/// Rows of [`MIXED`] as text, with stretches of NULLs and of repeated values.
fn mixed_rows(rows: usize) -> String {
    let mut random = StdRng::seed_from_u64(7);
    let row = |n: usize| {
        let r = random.random_range(0..1000_usize);
        let list = |separator: &str| {
            Vec::from_iter((0..r % 4).map(|at| if at == 1 { "\\N".into() } else { (r + at).to_string() }))
                .join(separator)
        };
        let fields = [
            format!("k{}", (n / 50 + r / 990) % 7),
            format!("{}{r}", "wé".repeat(r % 9)),
            (r % 3 == 0).to_string(),
            format!("-{r}.25"),
            format!("19{:02}-03-04 05:06:07.008", r % 100),
            list("\u{2}"),
            format!("p\u{3}{}\u{2}q\u{3}\\N", list("\u{4}")),
            format!("{r}.5\u{2}{}", list("\u{3}")),
        ];
        let nulls = [0.0, 0.2, 1.0, 0.0][n / 130 % 4];
        let fields = fields.map(|field| if random.random_bool(nulls) { "\\N".into() } else { field });
        format!("{n}\u{1}{}\n", fields.join("\u{1}"))
    };
    (0..rows).map(row).collect()
}

/// Tables of [`MIXED`] whose files have many small parts, in each encoding and codec.
fn variants() -> Vec<(Table, Option<Codec>)> {
    let parquet = |codec| {
        let table = stored_as("parquet", MIXED).with("parquet.compression", codec);
        table.with("parquet.block.row.count.limit", "1300").with("parquet.page.row.count.limit", "64")
    };
    let avro = |codec| (stored_as("avro", MIXED).with("avro.output.codec", codec), Some(Codec::Deflate));
    let mut tables = vec![
        (parquet("uncompressed").with("parquet.enable.dictionary", "false"), None),
        (parquet("snappy").with("parquet.dictionary.page.size", "2000"), None),
        (parquet("uncompressed").with("parquet.writer.version", "v2").with("parquet.enable.dictionary", "false"), None),
        (parquet("zstd").with("parquet.writer.version", "v2"), None),
        avro("null"),
    ];
    tables.extend(["gzip", "lz4", "lz4_raw", "brotli"].map(|codec| (parquet(codec), None)));
    tables.extend(["deflate", "snappy", "bzip2", "xz", "zstandard"].map(avro));
    tables
}

#[test]
fn extreme_values_of_every_type_come_back() {
    let rows = EXTREMES.replace('|', "\u{1}");
    for format in ["parquet", "avro"] {
        let table = stored_as(format, EVERY_TYPE);
        assert_eq!(table.read(table.write(&rows, None).unwrap()), Table::new(EVERY_TYPE).read(&rows), "{format}");
        assert_eq!(table.read(table.write("", None).unwrap()), "", "{format}");
    }
}

#[test]
fn splits_and_filters_give_each_passing_row_once() {
    let rows = mixed_rows(3000);
    let all = Table::new(MIXED).read(&rows);
    let number = |passes: fn(i32) -> bool| {
        RowFilter::new(vec![ScanColumn::Data(0)], move |batch| {
            Ok(BooleanArray::from_unary(batch.column(0).as_primitive::<Int32Type>(), passes))
        })
    };
    let key = RowFilter::new(vec![ScanColumn::Data(1)], |batch| {
        Ok(batch.column(0).as_string_view().iter().map(|key| Some(key.is_none_or(|key| key < "k3"))).collect())
    });
    let flag = RowFilter::new(vec![ScanColumn::Data(3)], |batch| is_null(batch.column(0)));
    type Expected = fn(i32, &[&str]) -> bool;
    let cases: [(Vec<RowFilter>, Expected); 4] = [
        (vec![], |_, _| true),
        (vec![number(|n| n % 700 > 600)], |n, _| n % 700 > 600),
        (vec![key.clone(), number(|n| n % 3 > 0)], |n, cells| cells[1] < "k3" && n % 3 > 0),
        (vec![number(|n| n % 5 == 0), flag, key], |n, cells| n % 5 == 0 && cells[3] == "NULL" && cells[1] < "k3"),
    ];
    for (variant, (table, codec)) in variants().into_iter().enumerate() {
        let file = table.write(&rows, codec).unwrap();
        let (length, step) = (file.len() as u64, file.len() / 7);
        let ranges: Vec<_> = (0..length).step_by(step).map(|start| start..length.min(start + step as u64)).collect();
        // The later variants differ only in their codecs.
        for (filters, passes) in cases.iter().take(if variant < 5 { cases.len() } else { 1 }) {
            let mut request = ScanRequest::new(0..table.columns.len());
            (request.filters, request.batch_rows) = (filters.clone(), 100);
            let passes = |line: &&str| {
                passes(line.split('\t').next().unwrap().parse().unwrap(), &Vec::from_iter(line.split('\t')))
            };
            let expected: String = all.split_inclusive('\n').filter(passes).collect();
            assert!(scan(&table, &file, &request, &ranges).unwrap() == expected, "{:?}", table.properties);
        }
    }
}

#[test]
fn a_damaged_file_never_panics_and_a_cut_one_fails() {
    let (rows, mut random) = (mixed_rows(150), StdRng::seed_from_u64(1));
    for (table, codec) in variants().into_iter().take(5) {
        let file = table.write(&rows, codec).unwrap();
        let mut failures = 0;
        for _ in 0..400 {
            let mut damaged = file.clone();
            damaged[random.random_range(0..file.len())] = [0, 0xff, 0x7f, random.random()][random.random_range(0..4)];
            failures += usize::from(table.batches("f", &damaged).is_err());
        }
        assert!(failures > 0);
        for length in [4, file.len() * 3 / 4, file.len() - 1] {
            assert!(message(table.batches("f", &file[..length])).contains("file is cut or corrupt"));
        }
    }
}

#[test]
fn columns_and_fields_are_found_by_name() {
    for format in ["parquet", "avro"] {
        let old = stored_as(format, "a int; s struct<x:float,y:string>; gone string; m decimal(4,2)");
        let file = old.write("1\u{1}0.5\u{2}ab\u{1}z\u{1}1.25\n2\n", None).unwrap();
        let new =
            stored_as(format, "s struct<y:char(1),added:int,x:double>; fresh array<int>; a bigint; m decimal(9,1)");
        let expected = "{\"y\":\"a\",\"added\":null,\"x\":0.5}\tNULL\t1\t1.3\nNULL\tNULL\t2\tNULL\n";
        assert_eq!(new.read(&file), expected, "{format}");
        assert_eq!(stored_as(format, "s struct<other:int>").read(&file), "{\"other\":null}\nNULL\n");
        assert!(message(stored_as(format, "gone int").batches("f", &file)).contains("gone is string in the file"));
    }
}

#[test]
fn bytes_that_are_not_utf_8_survive_a_copy() {
    for format in ["parquet", "avro"] {
        let (binary, text) = (stored_as(format, "c binary"), stored_as(format, "c string"));
        let strings = text.batches("f", &binary.write("Yf9i\n", None).unwrap()).unwrap();
        let (mut writer, mut copy) = (text.format().unwrap().writer(None).unwrap(), Vec::new());
        writer.write(&strings[0], &mut copy).unwrap();
        writer.finish(&mut copy).unwrap();
        assert_eq!(binary.batches("f", &copy).unwrap()[0].column(0).as_binary_view().value(0), b"a\xffb");
    }
}

#[test]
fn a_file_of_another_format_is_told_its_clause() {
    for (table, file) in [("parquet", "AVRO"), ("avro", "PARQUET"), ("parquet", "TEXTFILE")] {
        let bytes = stored_as(file, "n int").write("1\n", None).unwrap();
        assert!(message(stored_as(table, "n int").batches("f", &bytes)).contains(&format!("STORED AS {file}")));
    }
}
