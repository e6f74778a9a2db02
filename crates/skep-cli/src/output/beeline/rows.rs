//! Beeline's formats in which no row depends on another.

use futures::{StreamExt, TryStreamExt, stream};
use skep::formats::Printer;
use skep::types::HiveType;

use super::{BeelineFlags, Cells, Format, java_length, replace_from};
use crate::output::lines::{in_parallel, quote};
use crate::output::{Batches, Page, Pages};

/// What a job puts into its JVM's options to make Beeline quote the cells that need it.
const QUOTING_OPTION: &str = "-Ddisable.quoting.for.sv=false";

#[derive(Clone, Copy)]
pub(super) enum Layout {
    Vertical,
    Separated { by: char, quoting: Quoting },
    Json { is_one_document: bool },
    XmlAttributes,
    XmlElements,
}

#[derive(Clone, Copy)]
pub(super) enum Quoting {
    Never,
    /// In single quotes, with nothing escaped.
    Always,
    WhereNeeded,
}

impl Layout {
    /// A table has none.
    pub(super) fn of(flags: &BeelineFlags) -> Option<Self> {
        let has_option = |name| std::env::var(name).is_ok_and(|options| options.contains(QUOTING_OPTION));
        let is_asked = ["HADOOP_CLIENT_OPTS", "HADOOP_OPTS"].into_iter().any(has_option);
        let quoting = if is_asked { Quoting::WhereNeeded } else { Quoting::Never };
        Some(match flags.outputformat? {
            Format::Table => return None,
            Format::Vertical => Self::Vertical,
            Format::Csv => Self::Separated { by: ',', quoting: Quoting::Always },
            Format::Tsv => Self::Separated { by: '\t', quoting: Quoting::Always },
            Format::Csv2 => Self::Separated { by: ',', quoting },
            Format::Tsv2 => Self::Separated { by: '\t', quoting },
            Format::Dsv => Self::Separated { by: flags.delimiter, quoting },
            Format::Json => Self::Json { is_one_document: true },
            Format::Jsonfile => Self::Json { is_one_document: false },
            Format::Xmlattr => Self::XmlAttributes,
            Format::Xmlelements => Self::XmlElements,
        })
    }

    /// What stands before all rows, between two, and after all.
    fn frame(self) -> [&'static str; 3] {
        match self {
            Self::Vertical | Self::Separated { .. } => [""; 3],
            Self::Json { is_one_document: true } => ["{\"resultset\":[", ",", "]}\n"],
            Self::Json { is_one_document: false } => ["", "\n", "\n"],
            Self::XmlAttributes | Self::XmlElements => ["<resultset>\n", "", "</resultset>\n"],
        }
    }

    /// What stands before and after each cell of a row.
    fn surroundings(self, labels: &[String]) -> Vec<[String; 2]> {
        let width = labels.iter().map(|label| java_length(label.as_bytes())).max().unwrap_or(0) + 2;
        let around = |(column, label): (usize, &String)| {
            let first = |text, otherwise| if column == 0 { text } else { otherwise };
            let last = |text, otherwise| if column + 1 == labels.len() { text } else { otherwise };
            match self {
                Self::Vertical => {
                    [format!("{label}{}", " ".repeat(width - java_length(label.as_bytes()))), last("\n\n", "\n").into()]
                }
                Self::Separated { by, quoting } => {
                    let quote = if matches!(quoting, Quoting::Always) { "'" } else { "" };
                    [quote.into(), format!("{quote}{}", if column + 1 == labels.len() { '\n' } else { by })]
                }
                Self::Json { .. } => {
                    [format!("{}{}:", first("{", ","), serde_json::Value::from(&label[..])), last("}", "").into()]
                }
                Self::XmlAttributes => [format!("{} {label}=\"", first("  <result", "")), last("\"/>\n", "\"").into()],
                Self::XmlElements => [
                    format!("{}    <{label}>", first("  <result>\n", "")),
                    format!("</{label}>\n{}", last("  </result>\n", "")),
                ],
            }
        };
        labels.iter().enumerate().map(around).collect()
    }
}

pub(super) fn render(
    batches: Batches<'_>,
    cells: Cells,
    labels: Vec<String>,
    layout: Layout,
    header: bool,
) -> Pages<'_> {
    let writer = RowWriter { surroundings: layout.surroundings(&labels), layout, cells };
    let [opening, between, closing] = layout.frame();
    let mut opening = Vec::from(opening);
    if header && matches!(layout, Layout::Separated { .. }) {
        writer.write_row(&mut opening, |column, out| out.extend(labels[column].bytes()));
    }
    let pages = in_parallel(batches, move |batch| {
        let (printer, mut text) = (writer.cells.shape.printer(batch)?, Vec::new());
        for row in 0..batch.num_rows() {
            text.extend(between.bytes());
            writer.write_row(&mut text, |column, out| writer.write_cell(&printer, row, column, out));
        }
        Ok(text)
    });
    let mut is_first = true;
    let pages = pages.map_ok(move |mut page| {
        if page.rows > 0 && std::mem::take(&mut is_first) {
            page.text.drain(..between.len());
        }
        page
    });
    let bare = |text| stream::iter([Ok(Page { text, rows: 0 })]);
    bare(opening).chain(pages).chain(bare(closing.into())).boxed()
}

struct RowWriter {
    layout: Layout,
    cells: Cells,
    surroundings: Vec<[String; 2]>,
}

impl RowWriter {
    fn write_row(&self, out: &mut Vec<u8>, write_cell: impl Fn(usize, &mut Vec<u8>)) {
        for (column, [before, after]) in self.surroundings.iter().enumerate() {
            out.extend_from_slice(before.as_bytes());
            let start = out.len();
            write_cell(column, out);
            match self.layout {
                Layout::XmlAttributes | Layout::XmlElements => {
                    replace_from(start, out, [(b'"', "&quot;"), (b'<', "&lt;")])
                }
                Layout::Separated { by, quoting: Quoting::WhereNeeded }
                    if String::from_utf8_lossy(&out[start..]).contains([by, '"', '\n', '\r']) =>
                {
                    quote(start, out)
                }
                _ => {}
            }
            out.extend_from_slice(after.as_bytes());
        }
    }

    fn write_cell(&self, printer: &Printer, row: usize, column: usize, out: &mut Vec<u8>) {
        let (is_json, start) = (matches!(self.layout, Layout::Json { .. }), out.len());
        // Beeline's own JSON has `NULL`, `"NULL"` or `false` here, which is no JSON or another value.
        if is_json && printer.is_null(row, column) {
            return out.extend_from_slice(b"null");
        }
        self.cells.write(printer, row, column, out);
        let hive_type = &self.cells.shape.columns[column].hive_type;
        // JSON has no number for NaN or an infinity.
        let is_number = || hive_type.is_numeric() && out.last().is_some_and(u8::is_ascii_digit);
        if is_json && !is_number() && *hive_type != HiveType::Boolean {
            let text = out.split_off(start);
            // A vector takes all that it is given.
            serde_json::to_writer(out, &String::from_utf8_lossy(&text)).ok();
        }
    }
}
