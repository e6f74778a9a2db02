//! MultiDelimitSerDe: LazySimpleSerDe with a field delimiter of any length, which no escape hides.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::index::VECTOR;
use super::lazy_simple::{self, LazySimple};
use super::{Block, Charset, Row, Splitter, TextFormat, listed_fields};
use crate::decode::Span;
use crate::value::plain_utf8;
use crate::{Descriptor, Error, Format, FormatFactory, Result};

#[derive(Debug)]
pub(crate) struct MultiDelimitFactory;

impl FormatFactory for MultiDelimitFactory {
    fn validate(&self, table: &Descriptor) -> Result<()> {
        delimiter(table).and(lazy_simple::LazySimpleFactory.validate(table))
    }

    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        let serde = LazySimple { long_delimiter: Some(delimiter(table)?), ..lazy_simple::serde(table)? };
        Ok(Arc::new(TextFormat::new(table, serde, Charset::of(table)?)?))
    }
}

fn delimiter(table: &Descriptor) -> Result<Vec<u8>> {
    let name = "field.delim";
    match table.property(name).unwrap_or_default() {
        "" => Err(Error::Property { name, reason: "MultiDelimitSerDe needs it in SERDEPROPERTIES".into() }),
        text if text.contains(['\n', '\r']) => Err(Error::Property { name, reason: "it holds a line break".into() }),
        text => Ok(text.into()),
    }
}

pub(super) struct MultiSplitter {
    delimiter: Vec<u8>,
    escape: Option<u8>,
    cuts_characters: bool,
    /// The fields after these are not looked for.
    wanted_fields: usize,
    fields: Vec<Span>,
}

impl MultiSplitter {
    pub(super) fn new(serde: &LazySimple, wanted: &[usize]) -> Self {
        Self {
            delimiter: serde.delimiter().into(),
            escape: serde.rules.escape,
            cuts_characters: serde.cuts_characters(),
            wanted_fields: wanted.last().map_or(0, |last| last + 1),
            fields: Vec::new(),
        }
    }

    #[inline(always)]
    fn split_line<S: Simd>(&mut self, simd: S, bytes: &[u8], line: Range<usize>) {
        let (enough, mut start) = (self.fields.len() + self.wanted_fields, line.start);
        for vector in line.clone().step_by(VECTOR) {
            let firsts = u8x64::from_slice(simd, &bytes[vector..vector + VECTOR]).simd_eq(self.delimiter[0]);
            let mut candidates = firsts.to_bitmask() & u64::MAX >> VECTOR.saturating_sub(line.end - vector);
            while candidates != 0 {
                let at = vector + candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                // The line's break ends the comparison, since the delimiter holds none.
                if at >= start && self.delimiter.iter().zip(&bytes[at..]).all(|(wanted, found)| wanted == found) {
                    self.fields.push(Span::of(start..at));
                    start = at + self.delimiter.len();
                    if self.fields.len() >= enough {
                        return;
                    }
                }
            }
        }
        self.fields.push(Span::of(start..line.end));
    }
}

impl Splitter for MultiSplitter {
    fn needs_unicode(&self) -> bool {
        false
    }

    fn split(&mut self, block: &Block, simd: Level, rows: &mut Vec<Row>) -> Result<()> {
        rows.clear();
        self.fields.clear();
        dispatch!(simd, simd => for line in block.lines() {
            let first = self.fields.len() as u32;
            self.split_line(simd, block.bytes, line);
            rows.push(Row { first, next: self.fields.len() as u32 });
        });
        Ok(())
    }

    fn is_clean(&self, block: &Block) -> bool {
        let has_escapes = self.escape.is_some_and(|escape| memchr::memchr(escape, block.text()).is_some());
        !has_escapes && !self.cuts_characters && plain_utf8(block.text()).is_some()
    }

    fn fields<'a>(&'a self, bytes: &'a [u8], column: usize, rows: &[Row], spans: &mut Vec<Span>) -> &'a [u8] {
        listed_fields(&self.fields, column, rows, spans);
        bytes
    }
}
