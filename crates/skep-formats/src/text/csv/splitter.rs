//! Finds the fields of CSV records. Most are the text between two marks; the rest are unquoted into a copy.

use fearless_simd::Level;

use super::masks::QuoteMasker;
use super::syntax::Syntax;
use crate::decode::Span;
use crate::text::index::Index;
use crate::text::rewritten::Rewritten;
use crate::text::{Block, Row, Splitter};
use crate::value::may_hold_strays;
use crate::{Error, Result};

pub(super) struct CsvSplitter {
    syntax: Syntax,
    index: Index,
    /// Whether the index describes the block. If not, every value is in `unquoted`.
    indexed: bool,
    /// The quote, if the block has any.
    quote: Option<u8>,
    irregular: Vec<u32>,
    /// By column, if it is wanted: the values in `text` of the fields that needed the exact parser, with their row.
    unquoted: Vec<Option<Vec<(u32, Span)>>>,
    text: Rewritten,
}

impl CsvSplitter {
    pub(super) fn new(syntax: Syntax, wanted: &[usize]) -> Self {
        let mut unquoted = vec![None; wanted.last().map_or(0, |last| last + 1)];
        wanted.iter().for_each(|column| unquoted[*column] = Some(Vec::new()));
        let (index, irregular, text) = Default::default();
        Self { syntax, index, indexed: false, quote: None, irregular, unquoted, text }
    }

    /// Indexes the block, and says whether quotes end its rows where its records end.
    fn index(&mut self, block: &Block, simd: Level, rows: &mut Vec<Row>) -> bool {
        let Some(marks @ [separator, quote, _]) = self.syntax.single_bytes() else { return false };
        let mut masker = QuoteMasker::new(marks, &mut self.irregular);
        self.index.build_masked(block, separator, &mut masker, simd, rows);
        self.quote = (masker.quotes != 0).then_some(quote);
        (masker.quoted_breaks == 0 && block.records.is_none())
            || rows.iter().map(|row| self.index.line(*row)).eq(block.lines())
    }

    fn unquote_irregular(&mut self, block: &Block, rows: &[Row]) -> Result<()> {
        let (mut rows, mut field, mut done) = (rows.iter().copied().peekable(), 0, 0);
        for next in 0..self.irregular.len() {
            let position = self.irregular[next];
            if position < done {
                continue;
            }
            while rows.next_if(|row| self.index.start(row.next) <= position).is_some() {}
            let Some(&row) = rows.peek() else { break };
            field = row.first.max(field);
            while self.index.start(field + 1) <= position {
                field += 1;
            }
            done = self.index.start(field + 1);
            let (column, line) = ((field - row.first) as usize, self.index.line(row));
            if self.unquoted.get(column).is_some_and(Option::is_some) {
                self.unquote(block, line.clone(), row, column, self.index.start(field) as usize - line.start)?;
            }
        }
        Ok(())
    }

    fn unquote_all(&mut self, block: &Block, rows: &mut Vec<Row>) -> Result<()> {
        rows.clear();
        for (number, line) in (0..).zip(block.lines()) {
            let row = Row { first: number, next: number };
            let (mut column, mut field) = (0, (!line.is_empty()).then_some(0));
            while let Some(start) = field {
                field = self.unquote(block, line.clone(), row, column, start)?;
                column += 1;
            }
            rows.push(row);
        }
        Ok(())
    }

    /// Unquotes the field that starts this far into a line, and gives the start of the next.
    fn unquote(
        &mut self,
        block: &Block,
        line: std::ops::Range<usize>,
        row: Row,
        column: usize,
        start: usize,
    ) -> Result<Option<usize>> {
        let out = self.text.extend(block);
        let first = out.len() as u32;
        let next = self.syntax.unquote(&block.bytes[line.clone()], start, out).map_err(|quote| Error::BadLine {
            offset: (line.start + quote) as u64,
            reason: "a quote is not closed; if quotes are plain text here, set another 'quoteChar'".into(),
        })?;
        if let Some(Some(values)) = self.unquoted.get_mut(column) {
            values.push((row.first, Span { start: first, end: out.len() as u32 }));
        }
        Ok(next)
    }
}

impl Splitter for CsvSplitter {
    fn needs_unicode(&self) -> bool {
        true
    }

    fn split(&mut self, block: &Block, simd: Level, rows: &mut Vec<Row>) -> Result<()> {
        self.text.clear();
        self.unquoted.iter_mut().flatten().for_each(Vec::clear);
        self.indexed = self.index(block, simd, rows);
        if self.indexed {
            self.unquote_irregular(block, rows)?
        } else {
            self.unquote_all(block, rows)?
        }
        self.text.seal();
        Ok(())
    }

    fn is_clean(&self, block: &Block) -> bool {
        (self.indexed && self.index.ascii) || !may_hold_strays(block.text())
    }

    fn fields<'a>(&'a self, bytes: &'a [u8], column: usize, rows: &[Row], spans: &mut Vec<Span>) -> &'a [u8] {
        if !self.indexed {
            spans.clear();
            spans.resize(rows.len(), Span::MISSING);
        } else {
            self.index.fields(column as u32, false, rows, spans);
            if column == 0 && self.index.fewest_fields == 1 {
                // An empty line has no field at all.
                let empty = spans.iter_mut().zip(rows).filter(|(_, row)| self.index.line(**row).is_empty());
                empty.for_each(|(span, _)| *span = Span::MISSING);
            }
            if let Some(quote) = self.quote {
                for span in spans.iter_mut() {
                    let quoted = u32::from((bytes[span.start as usize] == quote) & (span.end > span.start));
                    *span = Span { start: span.start + quoted, end: span.end - quoted };
                }
            }
        }
        let unquoted = self.unquoted.get(column).and_then(Option::as_deref).unwrap_or_default();
        crate::decode::overlay(unquoted, rows.iter().map(|row| row.first), spans);
        self.text.or(bytes)
    }
}
