//! Rows as LazyBinary structs, in the values of a SequenceFile.

use std::sync::Arc;

use arrow::array::RecordBatch;
use fearless_simd::Level;
use skep_types::Column;

use super::encode::write_struct;
use crate::blocks::{Blocks, Extent, Row, Wanted, listed_fields};
use crate::cells::Cells;
use crate::container::header::Kind;
use crate::container::sequence::{RowEncoder, SequenceReader};
use crate::decode::binary::{Shape, Values};
use crate::decode::{Span, Text};
use crate::value::Zone;
use crate::{Result, Split};

/// With their index, the values of a run should fit the second-level cache.
const RUN_BYTES: usize = 128 << 10;

pub(super) struct RowReader {
    reader: SequenceReader,
    simd: Level,
    /// Of the columns up to the last wanted one.
    shapes: Vec<Shape>,
    spans: Vec<Span>,
}

impl RowReader {
    pub(super) fn new(columns: &[Column], wanted: &Wanted) -> Self {
        let needed = columns.iter().take(wanted.columns.last().map_or(0, |last| last.saturating_add(1)));
        let shapes = needed.map(|column| Shape::of(&column.hive_type)).collect();
        Self { reader: SequenceReader::new(RUN_BYTES), simd: Level::new(), shapes, spans: Vec::new() }
    }
}

impl Blocks for RowReader {
    fn open(&mut self, split: Split) -> Result<()> {
        self.reader.open(split)
    }

    fn next(&mut self, rows: &mut Vec<Row>) -> Result<Option<Extent>> {
        if !self.reader.advance()? {
            return Ok(None);
        }
        let run = self.reader.run();
        rows.clear();
        self.spans.clear();
        for (value, offset) in run.values.iter().zip(&run.offsets) {
            let (first, span) = (self.spans.len() as u32, Span { start: value.start as u32, end: value.end as u32 });
            if Values::new(&run.bytes, span).fields(&self.shapes, |_, field| self.spans.push(field)).is_none() {
                let reason = "a row does not hold the table's types as LazyBinarySerDe writes them";
                return Err(Kind::Sequence.damaged(offset.cast_unsigned(), reason));
            }
            rows.push(Row { first, next: self.spans.len() as u32 });
        }
        Ok(Some(Extent { rows: rows.len(), bytes: run.bytes.len() }))
    }

    fn offsets(&self) -> Vec<i64> {
        self.reader.run().offsets.clone()
    }

    fn fields(&self, column: usize, rows: &[Row], spans: &mut Vec<Span>) -> Text<'_> {
        listed_fields(&self.spans, column, rows, spans);
        Text { bytes: &self.reader.run().bytes, clean: false, simd: self.simd }
    }
}

pub(super) struct RowWriter {
    columns: Arc<[Column]>,
    row: Vec<u8>,
}

impl RowWriter {
    pub(super) fn new(columns: Arc<[Column]>) -> Self {
        Self { columns, row: Vec::new() }
    }
}

impl RowEncoder for RowWriter {
    const IS_TEXT: bool = false;

    fn encode(&mut self, batch: &RecordBatch, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let columns = Cells::of_batch(batch, self.columns.iter().map(|column| &column.hive_type), Zone::UTC)?;
        (0..batch.num_rows()).try_for_each(|row| {
            self.row.clear();
            write_struct(&columns, row, &mut self.row);
            take(&self.row)
        })
    }
}
