//! Blocks of records, decoded from their charset and split into fields by a text SerDe.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::Level;
use skep_types::{Column, HiveType};

use super::index::count_lines;
use super::lines::Block;
use super::{Charset, Separator, Splitter, TextFormat};
use crate::blocks::{BlockScanner, Blocks, Extent, Row, Wanted};
use crate::decode::{PADDING, Span, Text, overlay};
use crate::{Error, Hint, Result, ScanRequest, Scanner, Split};

/// Finds the records of a split: the lines of a text file, or the values of a SequenceFile.
pub(super) trait Records: Send {
    fn open(&mut self, split: Split) -> Result<()>;

    /// Moves to the next block, and says whether there is one.
    fn advance(&mut self) -> Result<bool>;

    fn block(&self) -> Block<'_>;

    /// Where each record of the block starts in the file.
    fn offsets(&self) -> Vec<i64>;

    /// The start of the last header line that the split skipped.
    fn header(&self) -> &[u8] {
        &[]
    }
}

pub(super) fn scanner(
    format: &TextFormat,
    records: Box<dyn Records>,
    request: &ScanRequest,
) -> Result<Box<dyn Scanner>> {
    let wanted = Wanted::of(request, format.columns.len());
    let splitter = format.serde.splitter(&wanted.columns)?;
    let is_text = |column: &Column| column.hive_type.contains(&HiveType::is_text);
    let is_binary = |column: &Column| column.hive_type.contains(&|hive_type| *hive_type == HiveType::Binary);
    let separator = format.serde.separator();
    let blocks = TextBlocks {
        input: Input {
            records,
            charset: Some(format.charset).filter(|charset| *charset != Charset::Utf8 || splitter.needs_unicode()),
            recoded: Vec::new(),
            recoded_records: Vec::new(),
        },
        only_counts: wanted.is_nothing() && !splitter.checks_lines(),
        splitter,
        simd: format.tuning.simd,
        reads_strings: wanted.columns.iter().filter_map(|position| format.columns.get(*position)).any(is_text),
        expects_utf8: format.charset == Charset::Utf8
            && separator.as_ref().is_none_or(Separator::is_ascii)
            && !format.columns.iter().any(is_binary),
        clean: false,
        separator,
        header_lines: format.margins.header,
        starts_file: false,
        hints: Vec::new(),
    };
    BlockScanner::boxed(blocks, &format.columns, request, &|hive_type| format.serde.decoder(hive_type))
}

struct TextBlocks {
    input: Input,
    splitter: Box<dyn Splitter>,
    simd: Level,
    only_counts: bool,
    reads_strings: bool,
    /// No separator or binary value gives the file a reason to hold anything else.
    expects_utf8: bool,
    clean: bool,
    separator: Option<Separator>,
    header_lines: usize,
    /// The next block is its file's first.
    starts_file: bool,
    hints: Vec<Hint>,
}

impl TextBlocks {
    /// What a file's first block suggests.
    fn first_hints(&self, raw: &Block) -> Vec<Hint> {
        let header = self.input.records.header();
        let hints = self.separator.iter().flat_map(|separator| separator.hints(raw, self.header_lines, header));
        let is_foreign = self.reads_strings
            && self.expects_utf8
            && raw.records.is_none()
            && simdutf8::basic::from_utf8(raw.text()).is_err();
        hints.chain(self.splitter.hint(raw, self.simd)).chain(is_foreign.then_some(Hint::Encoding)).collect()
    }
}

impl Blocks for TextBlocks {
    fn open(&mut self, split: Split) -> Result<()> {
        self.starts_file = split.range.start == 0;
        self.input.records.open(split)
    }

    fn next(&mut self, rows: &mut Vec<Row>) -> Result<Option<Extent>> {
        if !self.input.records.advance()? {
            return Ok(None);
        }
        let raw = self.input.records.block();
        let bytes = raw.range.len();
        if std::mem::take(&mut self.starts_file) {
            self.first_hints(&raw).into_iter().for_each(|hint| add(&mut self.hints, hint));
        }
        if self.only_counts {
            return Ok(Some(Extent {
                rows: raw.records.map_or_else(|| count_lines(&raw, self.simd), <[_]>::len),
                bytes,
            }));
        }
        self.input.recode();
        let block = self.input.block();
        self.splitter.split(&block, self.simd, rows).map_err(|error| self.locate(error))?;
        if let count @ 1.. = self.splitter.unparsed_lines().len() as u64 {
            add(&mut self.hints, Hint::UnparsedLines(count));
        }
        self.clean = self.reads_strings && self.splitter.is_clean(&block);
        Ok(Some(Extent { rows: rows.len(), bytes }))
    }

    fn offsets(&self) -> Vec<i64> {
        self.input.records.offsets()
    }

    fn fields(&self, column: usize, rows: &[Row], spans: &mut Vec<Span>) -> Text<'_> {
        let bytes = self.splitter.fields(self.input.block().bytes, column, rows, spans);
        Text { bytes, clean: self.clean, simd: self.simd }
    }

    fn unparsed_lines(&self, rows: &[Row], spans: &mut Vec<Span>) -> Option<Text<'_>> {
        spans.clear();
        spans.resize(rows.len(), Span::MISSING);
        overlay(self.splitter.unparsed_lines(), rows.iter().map(|row| row.first), spans);
        Some(Text { bytes: self.input.block().bytes, clean: false, simd: self.simd })
    }

    fn locate(&self, mut error: Error) -> Error {
        if let Error::BadLine { offset, .. } = &mut error {
            let block = self.input.block();
            let lines = block.lines().zip(self.offsets());
            let line = lines.take_while(|(line, _)| line.start as u64 <= *offset).last();
            *offset = line.map_or(0, |(_, start)| start.cast_unsigned());
        }
        error
    }

    fn take_hints(&mut self) -> Vec<Hint> {
        std::mem::take(&mut self.hints)
    }
}

fn add(hints: &mut Vec<Hint>, hint: Hint) {
    if !hints.iter_mut().any(|known| known.absorb(hint)) {
        hints.push(hint);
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
