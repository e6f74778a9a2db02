//! Results as text.

mod lines;
mod table;

use futures::stream::BoxStream;
use skep::Rows;
use skep::arrow::array::RecordBatch;
use skep::formats::Printer;
use skep::formats::value::Zone;
use skep::types::Column;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Aligned columns in a frame
    Table,
    /// What `hive -S -e` prints: tabs between the cells, and NULL
    Tsv,
    /// RFC 4180, with a header unless hive.cli.print.header is false
    Csv,
    /// An object on each line
    Json,
}

/// Some of a result, ready to be written.
pub(crate) struct Page {
    pub(crate) text: Vec<u8>,
    pub(crate) rows: usize,
}

/// The pages of a result, in order. `header` is for the formats in which one is optional.
pub(crate) fn render(rows: Rows, format: Format, header: bool) -> BoxStream<'static, skep::Result<Page>> {
    let shape = Shape { columns: rows.columns().to_vec(), zone: rows.time_zone() };
    let Some(labels) = rows.labels() else { return lines::render(rows, shape, lines::Style::Tsv, None) };
    let names = shape.columns.iter().map(|column| column.name.as_str());
    let (style, header) = match format {
        Format::Table => return table::render(rows, shape),
        Format::Tsv => (lines::Style::Tsv, header.then(|| labels.join("\t").into_bytes())),
        Format::Csv => (lines::Style::Csv, header.then(|| lines::csv_header(names))),
        Format::Json => (lines::Style::json(names), None),
    };
    lines::render(rows, shape, style, header)
}

/// What a batch needs to be printed.
struct Shape {
    columns: Vec<Column>,
    zone: Zone,
}

impl Shape {
    fn printer<'a>(&'a self, batch: &'a RecordBatch) -> skep::Result<Printer<'a>> {
        Ok(Printer::new(batch, self.columns.iter().map(|column| &column.hive_type), self.zone)?)
    }
}
