//! Checks each line, and finds the wanted columns' values in it.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{JsonSerDe, lenient};
use crate::decode::json::{Fault, Flavor, Json, Keys, Objects, excerpt};
use crate::decode::{PADDING, Span};
use crate::text::rewritten::Rewritten;
use crate::text::{Block, Row, Splitter};
use crate::value::{may_hold_strays, trim};
use crate::{Error, Hint, Result};

const FLATTEN: &str = "the file seems to be an array or indented, which `jq -c '.[]'` or `jq -c .` turns into lines";

pub(super) struct JsonSplitter {
    serde: JsonSerDe,
    objects: Objects,
    /// Holds the lines that OpenX takes though they are not JSON, spelt as JSON.
    text: Rewritten,
    unparsed_lines: Vec<(u32, Span)>,
}

impl JsonSplitter {
    pub(super) fn new(serde: JsonSerDe, wanted: &[usize]) -> Self {
        let rules = &serde.rules;
        let keys = Keys::new(serde.columns.iter().map(|column| column.name.as_str()), rules);
        let objects = Objects::new(keys, wanted.iter().copied(), rules.flavor == Flavor::OpenX && !rules.dots_in_keys);
        Self { serde, objects, text: Rewritten::default(), unparsed_lines: Vec::new() }
    }

    #[inline(always)]
    fn split_with<S: Simd>(&mut self, simd: S, block: &Block, rows: &mut Vec<Row>) -> Result<()> {
        for line in block.lines() {
            let json = Json { simd, bytes: block.bytes, end: line.end };
            let start = json.skip_blanks(line.start);
            // As in Hive, what follows the object is not looked at.
            let read = match block.bytes[start] {
                b'{' => self.objects.read(json, start),
                _ => Err(Fault { at: start, problem: "expected '{'" }),
            };
            let is_read = read.map_or_else(|fault| self.recover(simd, block, line.clone(), fault), |()| Ok(true))?;
            let row = self.objects.end_row();
            if !is_read {
                self.unparsed_lines.push((row, Span::of(line)));
            }
            rows.push(Row { first: row, next: row + 1 });
        }
        Ok(())
    }

    /// Deals with a line that is not a JSON object, and says whether it gave all that it holds.
    #[cold]
    #[inline(never)]
    fn recover<S: Simd>(&mut self, simd: S, block: &Block, line: Range<usize>, fault: Fault) -> Result<bool> {
        self.objects.undo_row();
        let text = &block.bytes[line.clone()];
        let remedy = match (self.serde.rules.flavor, trim(text)) {
            (Flavor::Hive, b"null") | (Flavor::OpenX, []) => return Ok(true),
            (Flavor::Hive, _) if text.is_empty() && self.serde.allows_empty_lines => return Ok(true),
            (Flavor::Hive, _) if text.is_empty() => {
                let reason = "it is empty; set 'text.null.empty.line'='true' in SERDEPROPERTIES to read it as NULLs";
                return Err(Error::BadLine { offset: line.start as u64, reason: reason.into() });
            }
            (Flavor::Hive, _) => {
                "to read such lines as NULLs, declare ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe' WITH \
                 SERDEPROPERTIES ('ignore.malformed.json'='true')"
            }
            (Flavor::OpenX, text @ [b'{' | b'[', ..]) => match self.read_leniently(simd, block, text) {
                is_read if is_read || self.serde.ignores_malformed => return Ok(is_read),
                _ => "set 'ignore.malformed.json'='true' in SERDEPROPERTIES to read such lines as NULLs",
            },
            (Flavor::OpenX, _) => return Ok(false),
        };
        // Passing over such lines would make every row NULL.
        let remedy = if matches!(trim(text), [b'{'] | [b'[', ..]) { FLATTEN } else { remedy };
        let place = match block.bytes.get(fault.at..line.end).unwrap_or_default() {
            [] => "its end".into(),
            rest => format!("`{}`", excerpt(rest)),
        };
        let reason = format!("{} at {place}; each line must be one whole JSON object; {remedy}", fault.problem);
        Err(Error::BadLine { offset: line.start as u64, reason })
    }

    fn has_several_objects<S: Simd>(&self, json: Json<S>, start: usize) -> bool {
        let past = |byte: u8, at: usize| {
            let at = json.skip_blanks(at);
            if at < json.end && json.bytes[at] == byte { json.skip_blanks(at + 1) } else { at }
        };
        let is_object = |at: usize| at < json.end && json.bytes[at] == b'{';
        // OpenX takes an array's elements as the columns, and the first column may be meant for an object.
        let is_flat = self.serde.columns.first().is_some_and(|column| column.hive_type.is_primitive());
        let first = if is_flat { past(b'[', start) } else { json.skip_blanks(start) };
        is_object(first) && json.value(first).is_ok_and(|end| is_object(past(b',', end)))
    }

    fn read_leniently<S: Simd>(&mut self, simd: S, block: &Block, line: &[u8]) -> bool {
        let out = self.text.extend(block);
        let start = out.len();
        let mut is_read = lenient::respell(line, out);
        let end = out.len();
        out.extend_from_slice(&[b'\n'; PADDING]);
        let json = Json { simd, bytes: out, end };
        is_read = is_read
            && if line[0] == b'{' { self.objects.read(json, start) } else { self.objects.read_array(json, start) }
                .is_ok();
        out.truncate(if is_read { end } else { start });
        if !is_read {
            self.objects.undo_row();
        }
        is_read
    }
}

impl Splitter for JsonSplitter {
    fn needs_unicode(&self) -> bool {
        true
    }

    fn checks_lines(&self) -> bool {
        true
    }

    fn split(&mut self, block: &Block, simd: Level, rows: &mut Vec<Row>) -> Result<()> {
        rows.clear();
        self.objects.clear();
        self.text.clear();
        self.unparsed_lines.clear();
        dispatch!(simd, simd => self.split_with(simd, block, rows))?;
        self.text.seal();
        Ok(())
    }

    fn hint(&self, block: &Block, simd: Level) -> Option<Hint> {
        let line = block.lines().next()?;
        dispatch!(simd, simd => self.has_several_objects(Json { simd, bytes: block.bytes, end: line.end }, line.start))
            .then_some(Hint::SeveralObjects)
    }

    fn is_clean(&self, block: &Block) -> bool {
        let text = &self.text.or(&block.bytes[..block.range.end])[block.range.start..];
        memchr::memchr(b'\\', text).is_none() && !may_hold_strays(text)
    }

    fn fields<'a>(&'a self, bytes: &'a [u8], column: usize, rows: &[Row], spans: &mut Vec<Span>) -> &'a [u8] {
        self.objects.values(column, rows.iter().map(|row| row.first), spans);
        self.text.or(bytes)
    }

    fn unparsed_lines(&self) -> &[(u32, Span)] {
        &self.unparsed_lines
    }
}
