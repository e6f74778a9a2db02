//! A text file around the serializer's lines: header, footer, charset and codec.

use std::io::{self, Write};
use std::sync::Arc;

use arrow::array::RecordBatch;
use skep_types::Column;

use super::lines::BYTE_ORDER_MARK;
use super::{Charset, Margins, RowEnds, RowWriter, TextFormat};
use crate::cells::Cells;
use crate::codec::Compressor;
use crate::{Codec, Error, FileWriter, MAX_LINE_BYTES, Result};

/// Rows are serialised this many at a time, so that their text stays in the cache until it is written.
const ROWS_AT_ONCE: usize = 1024;

pub(super) struct TextWriter {
    serializer: Box<dyn RowWriter>,
    columns: Arc<[Column]>,
    margins: Margins,
    charset: Charset,
    extension: &'static str,
    output: Output,
    text: Vec<u8>,
}

impl TextWriter {
    pub(super) fn new(format: &TextFormat, codec: Option<Codec>) -> Result<Self> {
        Ok(Self {
            serializer: format.serde.serializer(RowEnds::LineBreak)?,
            columns: format.columns.clone(),
            margins: format.margins,
            charset: format.charset,
            extension: codec.map_or("", Codec::extension),
            output: Output::new(codec)?,
            text: Vec::new(),
        })
    }

    /// A writer of bare rows for a container, each with an LF after it.
    pub(super) fn of_records(format: &TextFormat) -> Result<Self> {
        Ok(Self {
            serializer: format.serde.serializer(RowEnds::Length)?,
            margins: Margins::default(),
            output: Output { compressor: None, started: true },
            ..Self::new(format, None)?
        })
    }

    /// Writes the lines that a reader will skip, once: the columns' names, then empty ones.
    fn write_header(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let Some(empty_lines) = std::mem::take(&mut self.margins.header).checked_sub(1) else { return Ok(()) };
        let mut names = Vec::new();
        self.serializer.write_names(&mut names);
        self.output.write(&self.charset.encode(&names).unwrap_or(b"\n".into()), out)?;
        self.output.write_empty_lines(empty_lines, out)
    }

    /// The error for the first value whose text passes the test, or else for the first column.
    fn refuse(
        &self,
        columns: &[Cells],
        rows: usize,
        test: impl Fn(&[u8]) -> bool,
        problem: String,
        remedy: &'static str,
    ) -> Error {
        let mut text = Vec::new();
        let mut fails = |position: usize, row| {
            text.clear();
            self.serializer.write_field(&columns[position], position, row, &mut text).is_ok() && test(&text)
        };
        let position = (0..columns.len()).find(|position| (0..rows).any(|row| fails(*position, row)));
        let column = self.columns.get(position.unwrap_or(0)).map(|column| column.name.clone()).unwrap_or_default();
        Error::UnwritableValue { column, problem, remedy }
    }
}

impl FileWriter for TextWriter {
    fn extension(&self) -> &str {
        self.extension
    }

    fn write(&mut self, batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
        self.write_header(out)?;
        let (columns, rows) = (self.serializer.cells(batch)?, batch.num_rows());
        for first in (0..rows).step_by(ROWS_AT_ONCE) {
            self.text.clear();
            self.serializer.write(&columns, first..rows.min(first + ROWS_AT_ONCE), &mut self.text)?;
            let Some(bytes) = self.charset.encode(&self.text) else {
                let problem = format!("holds a character that {} lacks", self.charset.name());
                let remedy = "set 'serialization.encoding'='UTF-8' in SERDEPROPERTIES";
                return Err(self.refuse(&columns, rows, |text| self.charset.encode(text).is_none(), problem, remedy));
            };
            if bytes.len() > MAX_LINE_BYTES
                && bytes.split(|byte| *byte == b'\n').any(|line| line.len() > MAX_LINE_BYTES)
            {
                let problem = format!("makes its line longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                let is_long = |text: &[u8]| text.len() >= MAX_LINE_BYTES / columns.len();
                return Err(self.refuse(&columns, rows, is_long, problem, "spread it over several rows"));
            }
            self.output.write(&bytes, out)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut dyn Write) -> Result<()> {
        self.write_header(out)?;
        self.output.finish(self.margins.footer, out)
    }
}

pub(super) struct Output {
    compressor: Option<Compressor>,
    started: bool,
}

impl Output {
    pub(super) fn new(codec: Option<Codec>) -> Result<Self> {
        Ok(Self { compressor: codec.map(Compressor::new).transpose()?, started: false })
    }

    pub(super) fn finish(mut self, footer_lines: usize, out: &mut dyn Write) -> Result<()> {
        self.write_empty_lines(footer_lines, out)?;
        self.compressor.map_or(Ok(()), |compressor| compressor.finish(out))
    }

    pub(super) fn write(&mut self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        // A reader drops one byte-order mark, so a first value that starts with that character needs another.
        if !std::mem::replace(&mut self.started, true) && bytes.starts_with(BYTE_ORDER_MARK) {
            self.write(BYTE_ORDER_MARK, out)?;
        }
        let Some(compressor) = &mut self.compressor else { return out.write_all(bytes) };
        compressor.write(bytes, out)
    }

    pub(super) fn write_empty_lines(&mut self, mut count: usize, out: &mut dyn Write) -> io::Result<()> {
        let lines = [b'\n'; 1024];
        while count > 0 {
            let some = count.min(lines.len());
            self.write(&lines[..some], out)?;
            count -= some;
        }
        Ok(())
    }
}
