//! LazyBinary values to Arrow arrays. A value whose bytes are not of its column's type is NULL, and counts as unparsed.
//!
//! | Type | Bytes |
//! |---|---|
//! | `BOOLEAN`, `TINYINT`, `SMALLINT`, `FLOAT`, `DOUBLE` | Of a fixed size, big-endian |
//! | `INT`, `BIGINT`, `DATE`, the intervals | Hadoop's `VLong`s |
//! | `DECIMAL` | The scale, a length and that many bytes of two's complement |
//! | `TIMESTAMP` | 31 bits of seconds, and a flag for a fraction with its digits reversed |
//! | `STRUCT` | For each eight fields, a byte that flags those which are not NULL, and then those |
//! | `ARRAY`, `MAP` | The number of entries, flags for all the children, and those which are not NULL |
//! | `UNIONTYPE` | The tag and the member |
//!
//! After a negative fraction of a timestamp comes the rest of its seconds.
//!
//! Inside another value, a string comes after its length as a `VInt`, and a nested value after four bytes of length.

mod nested;
mod primitive;
mod values;

use arrow::array::ArrayRef;
use skep_types::HiveType;

pub(crate) use self::primitive::reverse_digits;
pub(crate) use self::values::{Shape, Values};
use super::{Decoder, Span, Text};
use crate::Result;

/// How LazyBinaryColumnarSerDe tells an empty `STRING` from NULL. It is no valid UTF-8.
pub(crate) const EMPTY_STRING: u8 = 0xbf;

/// The decoder of values whose spans leave out any length before them.
pub(crate) fn decoder(hive_type: &HiveType) -> Box<dyn Decoder> {
    if hive_type.is_primitive() { primitive::decoder(hive_type) } else { Box::new(nested::Nested::new(hive_type)) }
}

/// The decoder of a column of an RCFile, where a value of no bytes is NULL.
pub(crate) fn column_decoder(hive_type: &HiveType) -> Box<dyn Decoder> {
    match Shape::of(hive_type) {
        Shape::Text => {
            let is_string = *hive_type == HiveType::String;
            Box::new(StringColumn { strings: decoder(hive_type), is_string, spans: Vec::new() })
        }
        _ => decoder(hive_type),
    }
}

struct StringColumn {
    strings: Box<dyn Decoder>,
    is_string: bool,
    spans: Vec<Span>,
}

impl Decoder for StringColumn {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.spans.clear();
        self.spans.extend(spans.iter().map(|&span| match span.len() {
            0 => Span::MISSING,
            1 if self.is_string && text.bytes[span.start as usize] == EMPTY_STRING => Span { end: span.start, ..span },
            _ => span,
        }));
        self.strings.append(text, &self.spans)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        self.strings.finish()
    }
}
