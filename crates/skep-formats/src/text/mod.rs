//! Text files: a row is a line, and the SerDe finds its fields.
//!
//! A scan takes a block of whole lines from [`lines`], has a [`Splitter`] index it once, and then decodes the wanted
//! columns from that index while the block is still in the cache.

mod charset;
mod containers;
mod index;
mod lazy_simple;
mod lines;
mod regex;
mod scanner;
mod serializer;
mod signature;
#[cfg(test)]
mod tests;
mod writer;

use std::fmt::Debug;
use std::sync::Arc;

use fearless_simd::Level;
use skep_types::Column;

pub(crate) use self::containers::ColumnarFactory;
pub(crate) use self::index::flatten;
pub(crate) use self::lazy_simple::LazySimpleFactory;
pub(crate) use self::regex::RegexFactory;
pub(crate) use self::signature::check as check_signature;

use self::charset::Charset;
use self::containers::{SequenceRecords, TextRows};
use self::lines::{Block, LineReader};
use self::serializer::Serializer;
use self::writer::TextWriter;
use crate::blocks::Row;
use crate::classes::{TEXT_INPUT_FORMAT, TEXT_OUTPUT_FORMAT, require};
use crate::container::sequence::{self, SequenceWriter};
use crate::decode::{Rules, Span};
use crate::{Codec, Descriptor, Error, FileWriter, Format, Result, ScanRequest, Scanner};

const INPUT_FORMATS: [&str; 2] = [TEXT_INPUT_FORMAT, "org.apache.hadoop.mapreduce.lib.input.TextInputFormat"];
const OUTPUT_FORMATS: [&str; 3] = [
    TEXT_OUTPUT_FORMAT,
    "org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat",
    "org.apache.hadoop.mapred.TextOutputFormat",
];

/// A SerDe whose records are lines.
trait LineSerDe: Debug + Send + Sync {
    /// How the fields spell their values.
    fn rules(&self) -> &Arc<Rules>;

    fn splitter(&self) -> Result<Box<dyn Splitter>>;

    fn serializer(&self, ends: RowEnds) -> Result<Serializer>;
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

    /// Indexes a block, and replaces `rows` with one for each of its lines.
    fn split(&mut self, block: &Block, simd: Level, rows: &mut Vec<Row>) -> Result<()>;

    /// Whether every field of the block last split is valid UTF-8 and free of escapes.
    fn is_clean(&self, block: &Block) -> bool;

    /// Replaces `spans` with a column's field in each of these rows of the block last split.
    fn fields(&self, column: usize, rows: &[Row], spans: &mut Vec<Span>);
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
    tuning: Tuning,
}

impl TextFormat {
    fn new(table: &Descriptor, serde: impl LineSerDe + 'static, charset: Charset) -> Result<Self> {
        let name = "textinputformat.record.delimiter";
        if table.property(name).is_some_and(|delimiter| delimiter != "\n") {
            return Err(Error::Property { name, reason: "only a line break can end a row".into() });
        }
        let line_count = |name| {
            let text = table.property(name).unwrap_or("0");
            let invalid = |_| Error::Property { name, reason: format!("'{text}' is not a number of lines") };
            text.parse::<i32>().map(|count| count.try_into().unwrap_or(0)).map_err(invalid)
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
            tuning: Tuning { block_bytes: 256 << 10, simd: Level::new() },
        })
    }
}

impl Format for TextFormat {
    fn is_splittable(&self, file_name: &str) -> bool {
        sequence::INPUT_FORMATS.contains(&self.input_format.as_str()) || matches!(Codec::of_file(file_name), Ok(None))
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        if sequence::INPUT_FORMATS.contains(&self.input_format.as_str()) {
            return scanner::scanner(self, Box::new(SequenceRecords::new(self.tuning.block_bytes)), request);
        }
        require("input format", &self.input_format, &INPUT_FORMATS)?;
        scanner::scanner(self, Box::new(LineReader::new(self.margins, self.tuning.block_bytes)), request)
    }

    fn writer(&self, codec: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        if sequence::OUTPUT_FORMATS.contains(&self.output_format.as_str()) {
            let compression = self.serde.rules().options.compression_type;
            return Ok(Box::new(SequenceWriter::new(TextRows::new(self)?, codec, compression)));
        }
        require("output format", &self.output_format, &OUTPUT_FORMATS)?;
        Ok(Box::new(TextWriter::new(self, codec)?))
    }
}
