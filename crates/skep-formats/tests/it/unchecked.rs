//! The arrays that `unsafe` code makes pass Arrow's own checks. The inputs are small, so that Miri can run these.

use skep_formats::Classes;
use skep_formats::arrow::array::AsArray;

use crate::table::Table;

/// Values that fit in a view, that just do not, and that are longer than a buffer's padding.
fn texts(letter: &str) -> Vec<String> {
    [0, 1, 5, 12, 13, 70, 5, 13].map(|length| letter.repeat(length)).into()
}

/// The rows of a file as Hive prints them, once every array has been validated.
fn validated(table: &Table, file: &[u8]) -> String {
    let mut text = Vec::new();
    for batch in table.batches("data", file).unwrap() {
        batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
        table.printer(&batch).unwrap().write_rows(&mut text);
    }
    String::from_utf8(text).unwrap()
}

/// Writes a column of strings, and reads it as `STRING` and as `VARCHAR(3)`.
fn check_strings(classes: Classes<'static>, properties: &[(&str, &str)]) {
    let table = |of| properties.iter().fold(Table { classes, ..Table::new(of) }, |table, (k, v)| table.with(k, v));
    for letter in ["a", "é"] {
        let rows = texts(letter).join("\n") + "\n\\N\n";
        let file = table("s string").write(&rows, None).unwrap();
        assert_eq!(validated(&table("s string"), &file), rows.replace("\\N", "NULL"));
        let cut = texts(letter).into_iter().map(|text| text.chars().take(3).collect::<String>() + "\n");
        assert_eq!(validated(&table("s varchar(3)"), &file), cut.collect::<String>() + "NULL\n");
    }
}

#[test]
fn text_gives_valid_strings() {
    check_strings(Classes::TEXTFILE, &[]);
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn orc_gives_valid_strings_with_and_without_a_dictionary() {
    for threshold in ["0", "1"] {
        check_strings(Classes::ORC, &[("orc.compress", "SNAPPY"), ("orc.dictionary.key.threshold", threshold)]);
    }
}

#[test]
fn parquet_gives_valid_strings() {
    check_strings(
        Classes::stored_as("parquet").unwrap(),
        &[("parquet.compression", "SNAPPY"), ("parquet.enable.dictionary", "false")],
    );
}

#[test]
fn a_null_row_of_parquet_holds_none_of_another_rows_string() {
    let (first, last) = ("a".repeat(20), "z".repeat(30));
    let rows = format!("{first}\n{}{last}\n", "\\N\nb\n\\N\n".repeat(30));
    for has_dictionary in ["true", "false"] {
        let table = Table { classes: Classes::stored_as("parquet").unwrap(), ..Table::new("s string") };
        let table = table.with("parquet.enable.dictionary", has_dictionary);
        let file = table.write(&rows, None).unwrap();
        assert_eq!(validated(&table, &file), rows.replace("\\N", "NULL"));
        let batches = table.batches("data", &file).unwrap();
        assert_eq!(batches[0].column(0).as_string_view().total_buffer_bytes_used(), first.len() + last.len());
    }
}

#[test]
fn numbers_are_gathered_up_to_the_last_byte() {
    let rows = Vec::from_iter((0..70).map(|n| format!("{n}\t{}", n * 1001))).join("\n");
    assert_eq!(validated(&Table::new("a int; b bigint").with("field.delim", "\t"), rows.as_bytes()), rows + "\n");
}

#[test]
fn halves_of_a_character_stay_apart() {
    let halves = b"\xC3\n\xA9\n";
    for classes in [Classes::TEXTFILE, Classes::ORC, Classes::stored_as("parquet").unwrap()] {
        let strings = Table { classes, ..Table::new("s string") };
        let strings = strings.with("orc.compress", "NONE").with("parquet.compression", "UNCOMPRESSED");
        let (mut writer, mut file) = (strings.format().unwrap().writer(None).unwrap(), Vec::new());
        writer.write(&Table::new("s string").batches("data", halves).unwrap()[0], &mut file).unwrap();
        writer.finish(&mut file).unwrap();
        assert_eq!(validated(&strings, &file), "\u{FFFD}\n\u{FFFD}\n");
    }
}
