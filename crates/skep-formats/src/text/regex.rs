//! RegexSerDe: the pattern must match a whole line, and each group is a column.

use std::sync::Arc;

use fearless_simd::Level;
use skep_types::HiveType;

use super::{Block, Charset, LineSerDe, Row, RowEnds, RowWriter, Splitter, TextFormat, listed_fields};
use crate::decode::{Decoder, Dialect, Rules, Span, decoder};
use crate::java::{Matcher, Regex};
use crate::value::may_hold_strays;
use crate::{Descriptor, Error, Format, FormatFactory, Result};

const PATTERN: &str = "input.regex";

#[derive(Debug)]
pub(crate) struct RegexFactory;

impl FormatFactory for RegexFactory {
    fn validate(&self, table: &Descriptor) -> Result<()> {
        RegexSerDe::new(table).map(drop)
    }

    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        Ok(Arc::new(TextFormat::new(table, RegexSerDe::new(table)?, Charset::of(table)?)?))
    }
}

#[derive(Debug)]
struct RegexSerDe {
    regex: Regex,
    columns: usize,
    rules: Arc<Rules>,
}

impl RegexSerDe {
    fn new(table: &Descriptor) -> Result<Self> {
        let invalid = |reason| Error::Property { name: PATTERN, reason };
        let pattern =
            table.property(PATTERN).ok_or_else(|| invalid("RegexSerDe needs it in SERDEPROPERTIES".into()))?;
        let flags = if table.flag("input.regex.case.insensitive") == Some(true) { "si" } else { "s" };
        let regex = Regex::with_flags(pattern, flags).map_err(|error| invalid(error.to_string()))?;
        if let Some(column) = table.columns.iter().find(|column| !column.hive_type.is_primitive()) {
            let reason = format!("RegexSerDe reads only primitive types, not {}", column.hive_type);
            return Err(Error::UnsupportedColumn { column: column.name.clone(), reason });
        }
        let rules = Rules { dialect: Dialect::Java, options: table.options, ..Rules::default() };
        Ok(Self { regex, columns: table.columns.len(), rules: Arc::new(rules) })
    }
}

impl LineSerDe for RegexSerDe {
    fn decoder(&self, hive_type: &HiveType) -> Box<dyn Decoder> {
        decoder(hive_type, &self.rules, 1)
    }

    fn splitter(&self, _: &[usize]) -> Result<Box<dyn Splitter>> {
        let (groups, columns) = (self.regex.group_count(), self.columns);
        if groups != columns {
            let reason = format!("it has {groups} groups, but the table has {columns} columns");
            return Err(Error::Property { name: PATTERN, reason });
        }
        Ok(Box::new(RegexSplitter { matcher: self.regex.matcher(), groups: Vec::new(), unmatched: Vec::new() }))
    }

    fn serializer(&self, _: RowEnds) -> Result<Box<dyn RowWriter>> {
        Err(Error::ReadOnly("RegexSerDe"))
    }
}

struct RegexSplitter {
    matcher: Matcher,
    /// The groups of each line that matched.
    groups: Vec<Span>,
    unmatched: Vec<(u32, Span)>,
}

impl Splitter for RegexSplitter {
    fn needs_unicode(&self) -> bool {
        true
    }

    fn split(&mut self, block: &Block, _: Level, rows: &mut Vec<Row>) -> Result<()> {
        rows.clear();
        self.groups.clear();
        self.unmatched.clear();
        for line in block.lines() {
            let text =
                simdutf8::basic::from_utf8(&block.bytes[line.clone()]).map_err(|error| Error::Other(error.into()))?;
            let first = self.groups.len() as u32;
            if self.matcher.matches(text)? {
                let position = |offset| (line.start + offset) as u32;
                self.groups.extend((1..=self.matcher.regex().group_count()).map(
                    |group| match self.matcher.group(group) {
                        Some(range) => Span { start: position(range.start), end: position(range.end) },
                        None => Span::MISSING,
                    },
                ));
            } else {
                // A field of its own tells the row from the next.
                self.groups.push(Span::MISSING);
                self.unmatched.extend((!line.is_empty()).then(|| (first, Span::of(line))));
            }
            rows.push(Row { first, next: self.groups.len() as u32 });
        }
        Ok(())
    }

    fn is_clean(&self, block: &Block) -> bool {
        !may_hold_strays(block.text())
    }

    fn fields<'a>(&'a self, bytes: &'a [u8], column: usize, rows: &[Row], spans: &mut Vec<Span>) -> &'a [u8] {
        listed_fields(&self.groups, column, rows, spans);
        bytes
    }

    fn unparsed_lines(&self) -> &[(u32, Span)] {
        &self.unmatched
    }
}
