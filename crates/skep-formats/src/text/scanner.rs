//! Blocks of records, decoded from their charset and split into fields by a text SerDe.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::Level;
use skep_types::{Column, HiveType};

use super::index::count_lines;
use super::lines::Block;
use super::{Charset, Splitter, TextFormat};
use crate::blocks::{BlockScanner, Blocks, Extent, Row, Wanted};
use crate::decode::{PADDING, Span, Text, decoder};
use crate::{Result, ScanRequest, Scanner, Split};

/// Finds the records of a split: the lines of a text file, or the values of a SequenceFile.
pub(super) trait Records: Send {
    fn open(&mut self, split: Split) -> Result<()>;

    /// Moves to the next block, and says whether there is one.
    fn advance(&mut self) -> Result<bool>;

    fn block(&self) -> Block<'_>;

    /// Where each record of the block starts in the file.
    fn offsets(&self) -> Vec<i64>;
}

pub(super) fn scanner(
    format: &TextFormat,
    records: Box<dyn Records>,
    request: &ScanRequest,
) -> Result<Box<dyn Scanner>> {
    let (splitter, wanted) = (format.serde.splitter()?, Wanted::of(request));
    let is_text = |column: &Column| column.hive_type.contains(&HiveType::is_text);
    let blocks = TextBlocks {
        input: Input {
            records,
            charset: Some(format.charset).filter(|charset| *charset != Charset::Utf8 || splitter.needs_unicode()),
            recoded: Vec::new(),
            recoded_records: Vec::new(),
        },
        splitter,
        simd: format.tuning.simd,
        only_counts: wanted.is_nothing(),
        reads_strings: wanted.columns.iter().filter_map(|position| format.columns.get(*position)).any(is_text),
        clean: false,
    };
    BlockScanner::boxed(blocks, &format.columns, request, &|hive_type| decoder(hive_type, format.serde.rules(), 1))
}

struct TextBlocks {
    input: Input,
    splitter: Box<dyn Splitter>,
    simd: Level,
    only_counts: bool,
    reads_strings: bool,
    clean: bool,
}

impl Blocks for TextBlocks {
    fn open(&mut self, split: Split) -> Result<()> {
        self.input.records.open(split)
    }

    fn next(&mut self, rows: &mut Vec<Row>) -> Result<Option<Extent>> {
        if !self.input.records.advance()? {
            return Ok(None);
        }
        let raw = self.input.records.block();
        let bytes = raw.range.len();
        if self.only_counts {
            return Ok(Some(Extent {
                rows: raw.records.map_or_else(|| count_lines(&raw, self.simd), <[_]>::len),
                bytes,
            }));
        }
        self.input.recode();
        let block = self.input.block();
        self.splitter.split(&block, self.simd, rows)?;
        self.clean = self.reads_strings && self.splitter.is_clean(&block);
        Ok(Some(Extent { rows: rows.len(), bytes }))
    }

    fn offsets(&self) -> Vec<i64> {
        self.input.records.offsets()
    }

    fn fields(&self, column: usize, rows: &[Row], spans: &mut Vec<Span>) -> Text<'_> {
        self.splitter.fields(column, rows, spans);
        Text { bytes: self.input.block().bytes, clean: self.clean, simd: self.simd }
    }
}

/// The current block, as UTF-8.
struct Input {
    records: Box<dyn Records>,
    /// What to decode it from, if it is decoded at all.
    charset: Option<Charset>,
    /// Empty when the reader's own bytes will do.
    recoded: Vec<u8>,
    recoded_records: Vec<Range<usize>>,
}

impl Input {
    fn recode(&mut self) {
        self.recoded.clear();
        self.recoded_records.clear();
        let raw = self.records.block();
        let Some(charset) = self.charset else { return };
        let Cow::Owned(text) = charset.decode(raw.text()) else { return };
        self.recoded.resize(PADDING, 0);
        match raw.records {
            None => self.recoded.extend_from_slice(text.as_bytes()),
            Some(records) => records.iter().for_each(|record| {
                let start = self.recoded.len();
                self.recoded.extend_from_slice(charset.decode(&raw.bytes[record.clone()]).as_bytes());
                self.recoded_records.push(start..self.recoded.len());
                self.recoded.push(b'\n');
            }),
        }
        self.recoded.extend_from_slice(&[0; PADDING]);
    }

    fn block(&self) -> Block<'_> {
        let raw = self.records.block();
        if self.recoded.is_empty() {
            return raw;
        }
        let records = raw.records.map(|_| self.recoded_records.as_slice());
        Block { bytes: &self.recoded, range: PADDING..self.recoded.len() - PADDING, records }
    }
}
