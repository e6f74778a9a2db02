//! The columns of the fuzzed tables, and the rows of their seeds.

use std::io::Cursor;

use skep_formats::arrow::array::RecordBatch;
use skep_formats::{Classes, Descriptor, FormatOptions, FormatRegistry, ScanRequest, Split};
use skep_types::{Column, Properties};

/// Each type, with two values in Hive's text. `|`, `=` and `~` stand for the first three separators inside a value.
const VALUES: [(&str, [&str; 2]); 17] = [
    ("int", ["7", "-2147483648"]),
    ("string", ["clover", "a \"b\" é, and more than twelve bytes"]),
    ("bigint", ["1000", "9223372036854775807"]),
    ("boolean", ["true", "false"]),
    ("tinyint", ["1", "-128"]),
    ("smallint", ["300", "-1"]),
    ("float", ["1.5", "-3.4E38"]),
    ("double", ["0.1", "1.0E-300"]),
    ("decimal(7,2)", ["12.50", "-99999.99"]),
    ("decimal(38,10)", ["1", "1234567890123456789012345678.0123456789"]),
    ("date", ["2024-02-29", "1500-01-01"]),
    ("timestamp", ["2024-02-29 12:00:00", "1901-12-31 23:59:59.123456789"]),
    ("char(3)", ["a", "abc"]),
    ("binary", ["AAEC", "////"]),
    ("array<int>", ["1|2|3", ""]),
    ("map<string,array<double>>", ["a=1.5~2|b=\\N", "c=3"]),
    ("struct<a:varchar(4),b:map<string,date>>", ["bee|k~2000-01-01", "\\N|\\N"]),
];

/// Which types a table has.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Shape {
    pub(crate) const ALL: Self = Self { start: 0, end: VALUES.len() };
    pub(crate) const NARROW: Self = Self { start: 0, end: 3 };

    pub(crate) fn columns(self) -> Vec<Column> {
        let column =
            |position: usize| Column::new(&format!("c{position}"), VALUES[position].0.parse().expect("a type"));
        (self.start..self.end).map(column).collect()
    }

    /// Rows with runs, repeats and NULLs, so that writers use several of their encodings.
    pub(crate) fn rows(self, count: usize) -> RecordBatch {
        let mut text = String::new();
        for row in 0..count {
            let field = |(name, values): &(&str, [&str; 2])| match (*name, row % 7) {
                ("bigint", _) if row > 6 => (row * row + (row / 39) * 1_000_000_000).to_string(),
                ("int", _) if row > 6 => row.to_string(),
                (_, 2) => "\\N".into(),
                (_, 1) => values[1].into(),
                _ => values[0].into(),
            };
            text += &VALUES[self.start..self.end].iter().map(field).collect::<Vec<_>>().join("\x01");
            text.push('\n');
        }
        let text = text.replace('|', "\x02").replace('=', "\x03").replace('~', "\x04");
        let (columns, properties) = (self.columns(), Properties::new());
        let options = FormatOptions::default();
        let table = Descriptor { classes: Classes::TEXTFILE, properties: &properties, columns: &columns, options };
        let format = FormatRegistry::default().open(&table).expect("text is built in");
        let mut scanner = format.scanner(&ScanRequest::new(0..columns.len())).expect("text can be read");
        scanner.open(Split::whole("rows", text.len() as u64, Cursor::new(text))).expect("the rows are sound");
        scanner.next_batch().expect("the rows are sound").expect("there are rows")
    }
}
