use rand::prelude::*;
use skep_formats::arrow::array::{AsArray, BooleanArray};
use skep_formats::arrow::compute::filter_record_batch;
use skep_formats::arrow::datatypes::Int64Type;
use skep_formats::{RowFilter, ScanColumn};

use super::generate::{EVERY_TYPE, rows};
use super::*;
use crate::table::message;

const CODECS: [&str; 6] = ["none", "zlib", "snappy", "lz4", "zstd", "brotli"];

fn small_parts(codec: &str) -> Table {
    table(EVERY_TYPE).with("orc.compress", codec).with("orc.compress.size", "1500").with("orc.row.index.stride", "1001")
}

#[test]
fn every_type_comes_back_under_every_codec_however_the_file_is_split() {
    for (codec, seed) in CODECS.into_iter().zip(1..) {
        let table = small_parts(codec).with("orc.stripe.row.count", "3500").with("orc.bloom.filter.columns", "x,m");
        let rows = rows(&table.columns, 4200, seed);
        let file = write(&table, &rows, 777 * seed as usize);
        assert_same(&scan(&table, &everything(&table), &file, seed + 1).unwrap(), &rows);
    }
}

#[test]
fn integers_of_every_shape_come_back() {
    for codec in ["none", "zlib"] {
        let table = table("l bigint; i int; s smallint").with("orc.compress", codec);
        let rows = rows(&table.columns, 150_000, 7);
        assert_same(&scan(&table, &everything(&table), &write(&table, &rows, 8192), 1).unwrap(), &rows);
    }
}

#[test]
fn a_filter_leaves_exactly_its_rows_with_an_index_or_without() {
    let keeps: [fn(i64) -> bool; 3] = [|row| row % 97 == 3, |row| row % 50 > 0, |row| (3210..3300).contains(&row)];
    for (has_index, threshold) in [("true", "0.8"), ("false", "0")] {
        let table =
            small_parts("lz4").with("orc.create.index", has_index).with("orc.dictionary.key.threshold", threshold);
        let rows = rows(&table.columns, 4200, 11);
        let file = write(&table, &rows, 5000);
        for keep in keeps {
            let mut request = everything(&table);
            request.batch_rows = 300;
            request.filters.push(RowFilter::new(vec![ScanColumn::RowNumber], move |batch| {
                Ok(BooleanArray::from_unary(batch.column(0).as_primitive::<Int64Type>(), keep))
            }));
            let expected = filter_record_batch(&rows, &(0..4200).map(|row| Some(keep(row))).collect()).unwrap();
            assert_same(&scan(&table, &request, &file, 2).unwrap(), &expected);
        }
    }
}

#[test]
fn a_dictionary_that_stops_paying_is_given_up_without_losing_rows() {
    let table = table("x string").with("orc.row.index.stride", "1000");
    let text: String = (0..12_000).map(|row| format!("a different string, number {row}\n")).collect();
    let rows = crate::table::text_rows(&table.columns, &text);
    assert_same(&scan(&table, &everything(&table), &write(&table, &rows, 700), 5).unwrap(), &rows);
}

#[test]
fn a_null_row_holds_none_of_another_rows_string() {
    let long = "x".repeat(1000);
    let text: String = (1..400).map(|n| format!("{n}\u{1}{}\n", if n % 4 == 0 { "\\N" } else { "y" })).collect();
    let fourths = RowFilter::new(vec![ScanColumn::Data(0)], |batch| {
        Ok(BooleanArray::from_unary(batch.column(0).as_primitive::<Int64Type>(), |n| n % 4 == 0))
    });
    for threshold in ["0", "1"] {
        let table = table("n bigint; s string").with("orc.dictionary.key.threshold", threshold);
        let file = table.write(&format!("0\u{1}{long}\n{text}"), None).unwrap();
        for filters in [vec![], vec![fourths.clone()]] {
            let mut request = everything(&table);
            request.filters = filters;
            let rows = scan(&table, &request, &file, 1).unwrap();
            assert_eq!(rows.column(1).as_string_view().total_buffer_bytes_used(), long.len());
        }
    }
}

#[test]
fn the_last_second_before_1970_keeps_its_fraction() {
    let hours = (0..24).map(|hour| format!("1969-12-31 {hour:02}:59:59.5\n"));
    let (table, text) = (table("at timestamp"), hours.collect::<String>());
    assert_eq!(table.read(table.write(&text, None).unwrap()), text);
}

#[test]
fn a_file_without_rows_and_one_without_bytes_are_empty() {
    let table = table("i int");
    assert_eq!(table.read(table.write("", None).unwrap()), "");
    assert_eq!(table.read([]), "");
}

#[test]
fn what_cannot_be_written_is_refused_by_name() {
    let refusal = |table: Table| message(table.write("", None));
    assert!(refusal(table("i int").with("orc.compress", "LZO")).contains("'orc.compress': 'LZO' is not NONE"));
    assert!(refusal(table("i int").with("orc.encrypt", "key:i")).contains("encryption is not supported"));
    assert!(refusal(table("i int").with("orc.row.index.stride", "5")).contains("at least 1000"));
    assert_eq!(refusal(table("n array<void>")), "column n: ORC has no type for void");
}

#[test]
fn a_cut_file_is_an_error() {
    let table = table("i int; x string");
    let file = write(&table, &rows(&table.columns, 40, 1), 40);
    for length in 1..file.len() {
        assert!(scan(&table, &everything(&table), &file[..length], 1).is_err(), "cut to {length}");
    }
    assert!(message(table.batches("data", b"1,plain text\n")).starts_with("the file is not ORC"));
}

#[test]
fn a_damaged_file_gives_an_error_or_valid_arrays() {
    let (random, mut errors) = (&mut StdRng::seed_from_u64(5), 0);
    for codec in ["none", "none", "snappy"] {
        let table = small_parts(codec);
        let file = write(&table, &rows(&table.columns, 60, random.random()), 60);
        for _ in 0..300 {
            let mut damaged = file.clone();
            for _ in 0..random.random_range(1..4) {
                damaged[random.random_range(0..file.len())] = *[0, 0x7f, 0xff, random.random()].choose(random).unwrap();
            }
            errors += usize::from(scan(&table, &everything(&table), &damaged, 1).is_err());
        }
    }
    assert!(errors > 100, "only {errors} were noticed");
}

#[test]
fn the_deepest_types_fit_a_threads_default_stack() {
    for (opening, json_opening, json_closing) in [("array<", "[", "]"), ("struct<a:", "{\"a\":", "}")] {
        let depth = skep_types::MAX_TYPE_DEPTH - 1;
        let columns = format!("a {}int{}", opening.repeat(depth), ">".repeat(depth));
        let value = format!("{}7{}", json_opening.repeat(depth), json_closing.repeat(depth));
        let json = Table::new(&columns).serde(skep_formats::classes::JSON_SERDE);
        let rows = json.batches("data", format!("{{\"a\":{value}}}\n{{}}").as_bytes()).unwrap();
        let table = table(&columns);
        assert_eq!(table.read(write(&table, &rows[0], 2)), format!("{value}\nNULL\n"));
    }
}
