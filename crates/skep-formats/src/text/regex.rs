//! RegexSerDe: the pattern must match a whole line, and each group is a column.

use std::sync::Arc;

use fearless_simd::Level;

use super::{Block, Charset, LineSerDe, Row, RowEnds, Serializer, Splitter, TextFormat};
use crate::decode::{Dialect, Rules, Span};
use crate::java::{Matcher, Regex};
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
    fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    fn splitter(&self) -> Result<Box<dyn Splitter>> {
        let (groups, columns) = (self.regex.group_count(), self.columns);
        if groups != columns {
            let reason = format!("it has {groups} groups, but the table has {columns} columns");
            return Err(Error::Property { name: PATTERN, reason });
        }
        Ok(Box::new(RegexSplitter { matcher: self.regex.matcher(), groups: Vec::new() }))
    }

    fn serializer(&self, _: RowEnds) -> Result<Serializer> {
        Err(Error::ReadOnly("RegexSerDe"))
    }
}

struct RegexSplitter {
    matcher: Matcher,
    /// The groups of each line that matched.
    groups: Vec<Span>,
}

impl Splitter for RegexSplitter {
    fn needs_unicode(&self) -> bool {
        true
    }

    fn split(&mut self, block: &Block, _: Level, rows: &mut Vec<Row>) -> Result<()> {
        rows.clear();
        self.groups.clear();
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
            }
            rows.push(Row { first, next: self.groups.len() as u32 });
        }
        Ok(())
    }

    fn is_clean(&self, _: &Block) -> bool {
        true
    }

    fn fields(&self, column: usize, rows: &[Row], spans: &mut Vec<Span>) {
        let group = |row: &Row| self.groups[row.first as usize..row.next as usize].get(column).copied();
        spans.clear();
        spans.extend(rows.iter().map(|row| group(row).unwrap_or(Span::MISSING)));
    }
}
