//! OpenCSVSerde: quoted fields, all of them strings.

mod masks;
mod records;
mod splitter;
mod syntax;
mod writer;

use std::sync::Arc;

use skep_types::{Column, HiveType};

use self::records::QuotedRecords;
use self::splitter::CsvSplitter;
use self::syntax::Syntax;
use self::writer::CsvWriter;
use super::hints::Separator;
use super::{Charset, LineReader, LineSerDe, Records, RowEnds, RowWriter, Splitter, TextFormat};
use crate::decode::{Decoder, Rules, decoder};
use crate::format::parse_property;
use crate::{Descriptor, Error, Format, FormatFactory, MAX_LINE_BYTES, Result};

const SEPARATOR: &str = "separatorChar";
const QUOTE: &str = "quoteChar";
const ESCAPE: &str = "escapeChar";

/// The most bytes in a field that holds a line break. A split looks this far ahead for a closing quote.
const LIMIT: &str = "skep.multiline.field.limit";
const DEFAULT_LIMIT: usize = 2 << 20;

#[derive(Debug)]
pub(crate) struct CsvFactory;

impl FormatFactory for CsvFactory {
    fn validate(&self, table: &Descriptor) -> Result<()> {
        characters(table).map(drop)
    }

    fn holds_only_strings(&self) -> bool {
        true
    }

    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        Ok(Arc::new(open(table)?))
    }
}

pub(super) fn open(table: &Descriptor) -> Result<TextFormat> {
    let [separator, quote, named_escape] = characters(table)?;
    // Hive takes its default, the double quote, to mean that the parser keeps its own.
    let escape = if named_escape == '"' { '\\' } else { named_escape };
    for (name, own, other) in [(SEPARATOR, separator, quote), (SEPARATOR, separator, escape), (QUOTE, quote, escape)] {
        if own == other && own != '\0' {
            let reason = "the separator, the quote and the escape character must all differ".into();
            return Err(Error::Property { name, reason });
        }
    }
    let (most, expected) = (MAX_LINE_BYTES / 2, format!("a number of bytes up to {}", MAX_LINE_BYTES / 2));
    let limit = parse_property(table.properties, LIMIT, &expected, |text| text.parse().ok().filter(|n| *n <= most))?;
    let charset = Charset::of(table)?;
    let serde = Csv {
        decoded: Syntax::new([separator, quote, escape], Charset::Utf8),
        encoded: Syntax::new([separator, quote, escape], charset),
        doubles_quotes: matches!(named_escape, '"' | '\0'),
        quotes_all: table.flag("applyQuotesToAll").unwrap_or(true),
        limit: limit.unwrap_or(DEFAULT_LIMIT),
        declared: table.columns.into(),
        rules: Arc::new(Rules { options: table.options, ..Rules::default() }),
    };
    let strings: Vec<_> = table.columns.iter().map(|column| Column::new(&column.name, HiveType::String)).collect();
    TextFormat::new(&Descriptor { columns: &strings, ..*table }, serde, charset)
}

/// The separator, the quote and the escape: each is its property's first character.
fn characters(table: &Descriptor) -> Result<[char; 3]> {
    let first = |name, default| match table.property(name).map(|text| text.chars().next()) {
        None => Ok(default),
        Some(None | Some('\n' | '\r')) => {
            Err(Error::Property { name, reason: "it must be a character, and no line break".into() })
        }
        Some(Some(character)) => Ok(character),
    };
    Ok([first(SEPARATOR, ',')?, first(QUOTE, '"')?, first(ESCAPE, '"')?])
}

#[derive(Debug, Clone)]
struct Csv {
    /// The syntax of UTF-8 text, and of the file's own bytes.
    decoded: Syntax,
    encoded: Syntax,
    /// A quote in a value is written twice, not after the escape.
    doubles_quotes: bool,
    quotes_all: bool,
    limit: usize,
    /// The columns with the types that their definition gives.
    declared: Arc<[Column]>,
    rules: Arc<Rules>,
}

impl LineSerDe for Csv {
    fn records(&self, lines: LineReader) -> Box<dyn Records> {
        Box::new(QuotedRecords::new(lines, self.encoded.clone(), self.limit))
    }

    fn splitter(&self, wanted: &[usize]) -> Result<Box<dyn Splitter>> {
        Ok(Box::new(CsvSplitter::new(self.decoded.clone(), wanted)))
    }

    fn decoder(&self, hive_type: &HiveType) -> Box<dyn Decoder> {
        decoder(hive_type, &self.rules, 1)
    }

    fn separator(&self) -> Option<Separator> {
        Some(Separator::quoted(&self.encoded.separator, &self.declared))
    }

    fn serializer(&self, _: RowEnds) -> Result<Box<dyn RowWriter>> {
        Ok(Box::new(CsvWriter(self.clone())))
    }
}
