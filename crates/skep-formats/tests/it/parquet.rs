use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::{AsArray, BooleanArray};
use arrow::datatypes::Int32Type;
use parquet::data_type::{DataType, Int32Type as Int32, Int96, Int96Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use skep_formats::value::Zone;
use skep_formats::{RowFilter, ScanColumn, ScanRequest};

use crate::described::scan;
use crate::table::{message, stored_as, text_rows};

/// A file of one column as parquet-mr would write it, with its definition and repetition levels.
fn foreign<T: DataType>(field: &str, metadata: &[(&str, &str)], values: &[T::T], levels: [&[i16]; 2]) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {field} }}")).unwrap());
    let metadata = metadata.iter().map(|(key, value)| KeyValue::new(key.to_string(), value.to_string())).collect();
    let properties =
        WriterProperties::builder().set_created_by("parquet-mr".into()).set_key_value_metadata(Some(metadata));
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build())).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, Some(levels[0]), Some(levels[1])).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn old_layouts_of_lists_are_read() {
    for (field, highest, column, expected) in [
        ("repeated int32 A;", 1, "array<int>", "[1,2]"),
        ("required group a (LIST) { repeated int32 array; }", 1, "array<int>", "[1,2]"),
        ("optional group a { repeated int32 items; }", 2, "array<int>", "[1,2]"),
        (
            "optional group a (LIST) { repeated group a_tuple { required int32 x; } }",
            2,
            "array<struct<x:int>>",
            r#"[{"x":1},{"x":2}]"#,
        ),
        (
            "optional group a (LIST) { repeated group any { required int32 x; } }",
            2,
            "array<struct<x:int>>",
            r#"[{"x":1},{"x":2}]"#,
        ),
        ("optional group a (LIST) { repeated group array { optional int32 x; } }", 3, "array<int>", "[1,2]"),
        (
            "optional group a (MAP_KEY_VALUE) { repeated group map { required int32 key; } }",
            2,
            "map<int,int>",
            "{1:null,2:null}",
        ),
    ] {
        let file = foreign::<Int32>(field, &[], &[1, 2], [&[highest; 2], &[0, 1]]);
        assert_eq!(stored_as("parquet", &format!("a {column}")).read(file).trim_end(), expected, "{field}");
    }
}

#[test]
fn int96_shows_the_clock_of_its_writer() {
    let read = |metadata: &[(&str, &str)], julian_day: u32| {
        let midnight = Int96::from(vec![0, 0, julian_day]);
        let mut table = stored_as("parquet", "t timestamp");
        table.options.zone = Zone::parse("Asia/Tokyo").unwrap();
        table.read(foreign::<Int96Type>("optional int96 t;", metadata, &[midnight], [&[1], &[0]]))
    };
    let (new_york, year_1800) = (("writer.time.zone", "America/New_York"), 2_378_497);
    assert_eq!(read(&[], 2_440_588), "1970-01-01 09:00:00\n");
    assert_eq!(read(&[new_york], 2_440_588), "1969-12-31 19:00:00\n");
    assert_eq!(read(&[new_york], 2_299_161), "1582-10-14 19:03:58\n");
    assert_eq!(read(&[new_york], year_1800), "1799-12-31 19:03:58\n");
    assert_eq!(read(&[new_york, ("writer.zone.conversion.legacy", "true")], year_1800), "1799-12-31 19:00:00\n");
}

#[test]
fn dates_are_hybrid_unless_the_file_says_otherwise() {
    let read = |metadata: &[(&str, &str)]| {
        stored_as("parquet", "d date").read(foreign::<Int32>(
            "optional int32 d (DATE);",
            metadata,
            &[-354_285],
            [&[1], &[0]],
        ))
    };
    assert_eq!([read(&[]), read(&[("writer.date.proleptic", "true")])], ["0999-12-27\n", "1000-01-01\n"]);
}

#[test]
fn a_timestamp_that_would_change_is_refused() {
    let (table, lost_day) = (stored_as("parquet", "t timestamp"), "1582-10-10 01:02:03.000004\n");
    assert!(message(table.write(lost_day, None)).contains("SET hive.parquet.write.int64.timestamp=true"));
    let table = table.with("hive.parquet.write.int64.timestamp", "true");
    assert_eq!(table.read(table.write(lost_day, None).unwrap()), lost_day);
    assert!(message(table.with("hive.parquet.timestamp.time.unit", "nanos").write(lost_day, None)).contains("1677"));
}

#[test]
fn index_access_matches_by_position_and_a_fraction_is_no_integer() {
    let file = stored_as("parquet", "a double; b boolean").write("2\u{1}true\n2.5\n", None).unwrap();
    let table = stored_as("parquet", "b int; a string; c int").with("parquet.column.index.access", "true");
    assert_eq!(table.read(file), "2\ttrue\tNULL\nNULL\tNULL\tNULL\n");
}

#[test]
fn statistics_spare_the_filter_most_rows() {
    let table = stored_as("parquet", "n int").with("parquet.enable.dictionary", "false");
    let table = table.with("parquet.block.row.count.limit", "8192").with("parquet.page.row.count.limit", "1024");
    let file = table.write(&(0..30_000).map(|n| format!("{n}\n")).collect::<String>(), None).unwrap();
    let seen = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&seen);
    let filter = RowFilter::new(vec![ScanColumn::Data(0)], move |batch| {
        counter.fetch_add(batch.num_rows(), Ordering::Relaxed);
        Ok(BooleanArray::from_unary(batch.column(0).as_primitive::<Int32Type>(), |n| n == 20_000))
    });
    let mut request = ScanRequest::new([0]);
    request.filters.push(filter.with_bounds_test(|bounds, _| {
        let [min, max] = [&bounds[0].min, &bounds[0].max].map(|ends| ends.as_primitive::<Int32Type>().values());
        Ok(min.iter().zip(max).map(|(min, max)| (*min..=*max).contains(&20_000)).collect())
    }));
    assert_eq!(scan(&table, &file, &request, std::slice::from_ref(&(0..file.len() as u64))).unwrap(), "20000\n");
    assert_eq!(seen.load(Ordering::Relaxed), 1024);
}

#[test]
fn a_writer_gives_up_its_rows_when_asked() {
    let table = stored_as("parquet", "n int");
    let rows = text_rows(&table.columns, "1\n2\n");
    let (mut writer, mut file) = (table.format().unwrap().writer(None).unwrap(), Vec::new());
    for _ in 0..2 {
        writer.write(&rows, &mut file).unwrap();
        assert!(writer.held_bytes() > 0);
        writer.release(&mut file).unwrap();
        assert_eq!(writer.held_bytes(), 0);
    }
    writer.finish(&mut file).unwrap();
    assert_eq!(table.read(file), "1\n2\n1\n2\n");
}

#[test]
fn dremios_own_field_in_the_footer_is_passed_over() {
    let mut file = foreign::<Int32>("optional int32 n;", &[], &[7], [&[1], &[0]]);
    // The chunk's sizes, field 16, are a struct of its definition levels' histogram.
    // A list as field 15 takes as many bytes.
    let sizes = [0x3c, 0x39, 0x26, 0, 2, 0];
    let at = file.windows(sizes.len()).position(|bytes| bytes == sizes).unwrap();
    file[at..][..sizes.len()].copy_from_slice(&[0x29, 0x1c, 0x18, 1, 0, 0]);
    assert_eq!(stored_as("parquet", "n int").read(file), "7\n");
}
