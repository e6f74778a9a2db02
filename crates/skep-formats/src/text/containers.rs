//! Text SerDes inside containers: any of them in a SequenceFile, and ColumnarSerDe in an RCFile.

use std::sync::Arc;

use arrow::array::RecordBatch;
use skep_types::HiveType;

use super::lazy_simple::{self, LazySimple, LazySimpleFactory};
use super::lines::Block;
use super::scanner::Records;
use super::serializer::Serializer;
use super::writer::TextWriter;
use super::{RowEnds, TextFormat};
use crate::cells::Cells;
use crate::container::rcfile::{ColumnSerDe, RcFormat};
use crate::container::sequence::{RowEncoder, SequenceReader};
use crate::decode::{Decoder, PADDING, decoder};
use crate::{Descriptor, FileWriter, Format, FormatFactory, Result, Split};

/// Rows are serialised this many at a time.
const ROWS_AT_ONCE: usize = 1024;

/// The values of a SequenceFile.
pub(super) struct SequenceRecords {
    reader: SequenceReader,
    /// Whether a value of the run holds a line break.
    hold_breaks: bool,
}

impl SequenceRecords {
    pub(super) fn new(block_bytes: usize) -> Self {
        Self { reader: SequenceReader::new(block_bytes), hold_breaks: false }
    }
}

impl Records for SequenceRecords {
    fn open(&mut self, split: Split) -> Result<()> {
        self.reader.open(split)
    }

    fn advance(&mut self) -> Result<bool> {
        let found = self.reader.advance()?;
        let (text, values) = (self.block().text(), self.reader.run().values.len());
        self.hold_breaks = count_feeds(text) > values || memchr::memchr(b'\r', text).is_some();
        Ok(found)
    }

    fn block(&self) -> Block<'_> {
        let run = self.reader.run();
        let records = self.hold_breaks.then_some(run.values.as_slice());
        Block { bytes: &run.bytes, range: PADDING..run.bytes.len() - PADDING, records }
    }

    fn offsets(&self) -> Vec<i64> {
        self.reader.run().offsets.clone()
    }
}

fn count_feeds(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

/// Cuts what a text writer writes into rows.
pub(super) struct TextRows {
    writer: TextWriter,
    text: Vec<u8>,
}

impl TextRows {
    pub(super) fn new(format: &TextFormat) -> Result<Self> {
        Ok(Self { writer: TextWriter::of_records(format)?, text: Vec::new() })
    }

    fn encode_rows(&mut self, rows: &RecordBatch, take: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.text.clear();
        self.writer.write(rows, &mut self.text)?;
        if rows.num_rows() == 1 {
            return take(self.text.strip_suffix(b"\n").unwrap_or(&self.text));
        } else if count_feeds(&self.text) != rows.num_rows() {
            // Some value holds an LF, so only a row that is written by itself shows where it ends.
            return (0..rows.num_rows()).try_for_each(|row| self.encode_rows(&rows.slice(row, 1), take));
        }
        let mut start = 0;
        memchr::memchr_iter(b'\n', &self.text)
            .try_for_each(|end| take(&self.text[std::mem::replace(&mut start, end + 1)..end]))
    }
}

impl RowEncoder for TextRows {
    const IS_TEXT: bool = true;

    fn encode(&mut self, batch: &RecordBatch, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let rows = batch.num_rows();
        let mut pieces =
            (0..rows).step_by(ROWS_AT_ONCE).map(|first| batch.slice(first, ROWS_AT_ONCE.min(rows - first)));
        pieces.try_for_each(|piece| self.encode_rows(&piece, &mut take))
    }
}

#[derive(Debug)]
pub(crate) struct ColumnarFactory;

impl FormatFactory for ColumnarFactory {
    fn validate(&self, table: &Descriptor) -> Result<()> {
        LazySimpleFactory.validate(table)
    }

    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        let serde = lazy_simple::serde(table)?;
        let serializer = Serializer::new(serde.clone(), RowEnds::Length);
        Ok(Arc::new(RcFormat::new(table, Columnar { cuts_characters: serde.cuts_characters(), serde, serializer })))
    }
}

/// Each value is a field of LazySimpleSerDe.
#[derive(Debug)]
struct Columnar {
    serde: LazySimple,
    cuts_characters: bool,
    serializer: Serializer,
}

impl ColumnSerDe for Columnar {
    fn decoder(&self, hive_type: &HiveType) -> Box<dyn Decoder> {
        decoder(hive_type, &self.serde.rules, 1)
    }

    fn is_clean(&self, values: &[u8]) -> bool {
        !self.cuts_characters && self.serde.rules.escape.is_none_or(|escape| memchr::memchr(escape, values).is_none())
    }

    fn write(&self, cells: &Cells, position: usize, row: usize, out: &mut Vec<u8>) -> Result<()> {
        self.serializer.write_alone(cells, position, row, out)
    }
}
