use super::{Span, Text, TimestampFormats};
use crate::FormatOptions;

/// How a table spells its values.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    pub(crate) dialect: Dialect,
    /// By level of nesting, from the row's.
    pub(crate) separators: Vec<u8>,
    pub(crate) escape: Option<u8>,
    /// The spelling of NULL, if there is one.
    pub(crate) null: Option<Vec<u8>>,
    pub(crate) timestamp_formats: Option<TimestampFormats>,
    pub(crate) options: FormatOptions,
}

/// Whose parsers read a primitive.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// LazySimpleSerDe's.
    #[default]
    Lazy,
    /// Java's own: an integer has no fraction, and any boolean but `true` is false.
    Java,
}

impl Rules {
    /// A field's bytes, unless it is missing or spells NULL.
    #[inline]
    pub(super) fn field<'a>(&self, text: &Text<'a>, span: Span) -> Option<&'a [u8]> {
        text.get(span).filter(|field| !self.spells_null(field))
    }

    #[inline]
    fn spells_null(&self, field: &[u8]) -> bool {
        // Markers are short, so a loop beats a call to `memcmp`.
        self.null.as_ref().is_some_and(|null| null.len() == field.len() && null.iter().zip(field).all(|(a, b)| a == b))
    }

    /// Splits a span at the first separator of this level that is not escaped. Without one the rest is missing.
    #[inline]
    pub(super) fn split_once(&self, text: &Text, span: Span, level: usize) -> (Span, Span) {
        let separator = self.separators[level];
        let escape = self.escape.unwrap_or(separator);
        let mut at = span.start;
        while at < span.end {
            let word = super::kernels::word_at(text.bytes, at as usize);
            let skipped = first_byte(word, separator).min(first_byte(word, escape));
            at += skipped;
            if skipped < 8 && at < span.end {
                if text.bytes[at as usize] == separator {
                    return (Span { start: span.start, end: at }, Span { start: at + 1, end: span.end });
                }
                at += 2;
            }
        }
        (span, Span::MISSING)
    }

    /// The elements of an array or the entries of a map. An empty field has none.
    #[inline]
    pub(super) fn items(&self, text: &Text, span: Span, level: usize) -> impl Iterator<Item = Span> {
        let mut rest = if span.len() == 0 { Span::MISSING } else { span };
        std::iter::from_fn(move || {
            (rest != Span::MISSING).then(|| {
                let item;
                (item, rest) = self.split_once(text, rest, level);
                item
            })
        })
    }

    /// A string's bytes without their escapes. An escape at the very end stays.
    pub(super) fn unescape<'a>(&self, field: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
        let Some(escape) = self.escape.filter(|escape| memchr::memchr(*escape, field).is_some()) else { return field };
        scratch.clear();
        let mut bytes = field.iter().copied();
        while let Some(byte) = bytes.next() {
            scratch.push(match (byte == escape).then(|| bytes.next()).flatten() {
                Some(b'n') => b'\n',
                Some(b'r') => b'\r',
                escaped => escaped.unwrap_or(byte),
            });
        }
        scratch
    }
}

/// The position of the first such byte in a word, or 8.
#[inline(always)]
fn first_byte(word: u64, byte: u8) -> u32 {
    super::kernels::first_match(word, byte).trailing_zeros() / 8
}
