//! Text files: a row is a line, and the SerDe finds its fields.
//!
//! A scan takes a block of whole lines from [`lines`], has a [`Splitter`] index it once, and then decodes the wanted
//! columns from that index while the block is still in the cache.

mod charset;
mod containers;
mod csv;
mod hints;
mod index;
mod joiner;
mod json;
mod lazy_simple;
mod lines;
mod multi_delimit;
mod regex;
mod rewritten;
mod scanner;
mod serializer;
#[cfg(test)]
mod tests;
mod writer;

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use fearless_simd::Level;
use skep_types::{Column, HiveType};

pub(crate) use self::containers::ColumnarFactory;
pub(crate) use self::csv::CsvFactory;
pub(crate) use self::index::flatten;
pub(crate) use self::json::JsonFactory;
pub(crate) use self::lazy_simple::LazySimpleFactory;
pub(crate) use self::multi_delimit::MultiDelimitFactory;
pub(crate) use self::regex::RegexFactory;

use self::charset::Charset;
use self::containers::{SequenceRecords, TextRows};
use self::hints::Separator;
use self::lines::{Block, LineReader};
use self::scanner::Records;
use self::writer::TextWriter;
use crate::blocks::{Row, listed_fields};
use crate::cells::Cells;
use crate::classes::{TEXT_INPUT_FORMAT, TEXT_OUTPUT_FORMAT, require};
use crate::container::sequence::{self, SequenceWriter};
use crate::decode::{Decoder, Span};
use crate::format::parse_property;
use crate::{
    Codec, CompressionType, Descriptor, Error, FileWriter, Format, Hint, Joiner, Result, ScanRequest, Scanner,
};

const INPUT_FORMATS: [&str; 2] = [TEXT_INPUT_FORMAT, "org.apache.hadoop.mapreduce.lib.input.TextInputFormat"];
const OUTPUT_FORMATS: [&str; 3] = [
    TEXT_OUTPUT_FORMAT,
    "org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat",
    "org.apache.hadoop.mapred.TextOutputFormat",
];

/// A SerDe whose records are lines.
trait LineSerDe: Debug + Send + Sync {
    /// The records of a text file, given its lines.
    fn records(&self, lines: LineReader) -> Box<dyn Records> {
        Box::new(lines)
    }

    /// A splitter that will be asked for the columns at these positions, which ascend.
    fn splitter(&self, wanted: &[usize]) -> Result<Box<dyn Splitter>>;

    fn decoder(&self, hive_type: &HiveType) -> Box<dyn Decoder>;

    /// What lies between its fields, if anything does.
    fn separator(&self) -> Option<Separator> {
        None
    }

    fn serializer(&self, ends: RowEnds) -> Result<Box<dyn RowWriter>>;
}

/// Spells rows in UTF-8, refusing any that would read back as other rows or columns.
trait RowWriter: Send {
    fn cells<'a>(&'a self, batch: &'a RecordBatch) -> Result<Vec<Cells<'a>>>;

    /// Appends a line of the columns' names. Nothing reads it back, so only a line break in one matters.
    fn write_names(&self, out: &mut Vec<u8>);

    /// Appends a column's value, with what goes before it.
    fn write_field(&self, cells: &Cells, position: usize, row: usize, out: &mut Vec<u8>) -> Result<()>;

    /// Tries a quicker way to append a line for each of these rows. If it fails, it leaves rubbish in `out`.
    fn write_quickly(&self, _columns: &[Cells], _rows: Range<usize>, _out: &mut Vec<u8>) -> bool {
        false
    }

    /// Appends a line for each of these rows.
    fn write(&self, columns: &[Cells], rows: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        if self.write_quickly(columns, rows.clone(), out) {
            return Ok(());
        }
        out.truncate(start);
        for row in rows {
            for (position, cells) in columns.iter().enumerate() {
                self.write_field(cells, position, row, out)?;
            }
            out.push(b'\n');
        }
        Ok(())
    }
}

/// What tells a reader where a row ends. A serializer puts an LF after each row either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum RowEnds {
    LineBreak,
    /// A container keeps its length, so a line break in a value is data.
    Length,
}

/// Finds the fields of lines.
trait Splitter: Send {
    /// Whether the lines must be valid UTF-8. If so, what is not is replaced before they are split.
    fn needs_unicode(&self) -> bool;

    /// Whether a line can be malformed, so that even a count of rows has to split them.
    fn checks_lines(&self) -> bool {
        false
    }

    /// Indexes a block, and replaces `rows` with one for each of its lines. The offset of a [bad line](Error::BadLine)
    /// is any position of it in the block.
    fn split(&mut self, block: &Block, simd: Level, rows: &mut Vec<Row>) -> Result<()>;

    /// A sign, in the first line of a file's first block, that lines are not what the SerDe takes them for.
    fn hint(&self, _block: &Block, _simd: Level) -> Option<Hint> {
        None
    }

    /// Whether every field of the block last split is valid UTF-8 and free of escapes.
    fn is_clean(&self, block: &Block) -> bool;

    /// Replaces `spans` with a column's field in each of these rows of the block last split. It gives the bytes that
    /// they point into, which are the block's `bytes` or a longer copy.
    fn fields<'a>(&'a self, bytes: &'a [u8], column: usize, rows: &[Row], spans: &mut Vec<Span>) -> &'a [u8];

    /// The lines of the block last split that did not parse and so are rows of NULLs, each with its row's `first`.
    fn unparsed_lines(&self) -> &[(u32, Span)] {
        &[]
    }
}

/// The lines of a file that are not rows.
#[derive(Debug, Clone, Copy, Default)]
struct Margins {
    header: usize,
    footer: usize,
}

/// How a scan uses the machine. The tests vary it.
#[derive(Debug, Clone, Copy)]
struct Tuning {
    /// How much is read at once. With its index it should fit the second-level cache.
    block_bytes: usize,
    simd: Level,
}

#[derive(Debug)]
struct TextFormat {
    serde: Box<dyn LineSerDe>,
    columns: Arc<[Column]>,
    input_format: String,
    output_format: String,
    margins: Margins,
    charset: Charset,
    compression_type: CompressionType,
    tuning: Tuning,
}

impl TextFormat {
    fn new(table: &Descriptor, serde: impl LineSerDe + 'static, charset: Charset) -> Result<Self> {
        let name = "textinputformat.record.delimiter";
        if table.property(name).is_some_and(|delimiter| delimiter != "\n") {
            return Err(Error::Property { name, reason: "only a line break can end a row".into() });
        }
        let line_count = |name| {
            let count = parse_property(table.properties, name, "a number of lines", |text| text.parse::<i32>().ok());
            count.map(|count| count.unwrap_or(0).try_into().unwrap_or(0))
        };
        Ok(Self {
            serde: Box::new(serde),
            columns: table.columns.into(),
            input_format: table.classes.input_format.into(),
            output_format: table.classes.output_format.into(),
            margins: Margins {
                header: line_count("skip.header.line.count")?,
                footer: line_count("skip.footer.line.count")?,
            },
            charset,
            compression_type: table.options.compression_type,
            tuning: Tuning { block_bytes: 256 << 10, simd: Level::new() },
        })
    }

    fn reads_sequence_files(&self) -> bool {
        sequence::INPUT_FORMATS.contains(&self.input_format.as_str())
    }
}

impl Format for TextFormat {
    fn is_splittable(&self, file_name: &str) -> bool {
        self.reads_sequence_files() || matches!(Codec::of_file(file_name), Ok(None))
    }

    fn row_key(&self) -> Option<crate::ScanColumn> {
        (!self.reads_sequence_files()).then_some(crate::ScanColumn::RowOffset)
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        if self.reads_sequence_files() {
            return scanner::scanner(self, Box::new(SequenceRecords::new(self.tuning.block_bytes)), request);
        }
        require("input format", &self.input_format, &INPUT_FORMATS)?;
        scanner::scanner(self, self.serde.records(LineReader::new(self.margins, self.tuning.block_bytes)), request)
    }

    fn writer(&self, codec: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        if sequence::OUTPUT_FORMATS.contains(&self.output_format.as_str()) {
            return Ok(Box::new(SequenceWriter::new(TextRows::new(self)?, codec, self.compression_type)));
        }
        require("output format", &self.output_format, &OUTPUT_FORMATS)?;
        Ok(Box::new(TextWriter::new(self, codec)?))
    }

    fn joiner(&self) -> Option<Box<dyn Joiner>> {
        if self.reads_sequence_files() {
            return Some(crate::container::sequence_joiner());
        }
        Some(Box::new(joiner::TextJoiner::new(self.margins)))
    }
}
