//! Primitive columns. Quotes and `null` are dealt with here, and the rest by the decoders that delimited text uses.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType};
use arrow::datatypes::{
    ArrowNativeType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use skep_types::HiveType;

use super::text::{Number, lower_from, unescape, write_compact, write_number, write_unescaped};
use super::{Flavor, JsonRules, coerce};
use crate::Result;
use crate::decode::fast_paths::{Dates, Integers, Reals, Timestamps};
use crate::decode::fixed::NoFastPath;
use crate::decode::primitive::{BooleanDecoder, Fixed};
use crate::decode::{Decoder, PADDING, Span, Text};
use crate::value::{self, may_hold_strays};

pub(super) struct Leaf {
    hive_type: HiveType,
    rules: Arc<JsonRules>,
    inner: Box<dyn Decoder>,
    /// Jackson treats a string unlike the number that it spells, so the inner decoder must see the quotes.
    keeps_quotes: bool,
    /// The values are a map's keys, which OpenX puts in lower case.
    pub(super) lowers_case: bool,
    spans: Vec<Span>,
    scratch: Vec<u8>,
}

impl Leaf {
    pub(super) fn new(hive_type: &HiveType, rules: &Arc<JsonRules>) -> Self {
        let coerced = Some(Fixed { hive_type, rules: &rules.bare }).filter(|_| rules.flavor == Flavor::Hive);
        let coerced = coerced.and_then(|column| jackson_decoder(&column));
        Self {
            hive_type: hive_type.clone(),
            rules: rules.clone(),
            keeps_quotes: coerced.is_some(),
            inner: coerced.unwrap_or_else(|| bare_decoder(hive_type, rules)),
            lowers_case: false,
            spans: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Hands over values that lie in the text as the inner decoder wants them.
    fn append_in_place(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        let (mut misfits, quotes) = (0, u32::from(!self.keeps_quotes));
        let has_one_zero = self.keeps_quotes && matches!(self.hive_type, HiveType::Float | HiveType::Double);
        self.spans.clear();
        self.spans.extend_from_slice(spans);
        for span in &mut self.spans {
            match text.first(*span) {
                b'"' => *span = Span { start: span.start + quotes, end: span.end - quotes },
                b'0'..=b'9' => {}
                b'n' => *span = Span::MISSING,
                b'{' | b'[' => {
                    misfits += self.rules.misfit(text, *span, &self.hive_type)?;
                    *span = Span::MISSING;
                }
                // Hive reads a number as a `BigDecimal`, which has no negative zero.
                b'-' if has_one_zero && text.bytes[span.start as usize + 1] == b'0' => {
                    span.start += u32::from(text.get(*span).is_some_and(|number| Number::new(number).is_zero()));
                }
                _ => {}
            }
        }
        let unparsed = self.inner.append(text, &self.spans)?;
        if self.hive_type == HiveType::Date && self.rules.flavor == Flavor::Hive {
            let suspects = self.spans.iter().zip(spans).filter(|(bare, _)| unparsed > 0 || bare.len() == 0);
            for (bare, span) in suspects {
                if text.get(*bare).is_some_and(|date| value::parse_date(&unescape(date)).is_none()) {
                    self.rules.misfit(text, *span, &self.hive_type)?;
                }
            }
        }
        Ok(misfits + unparsed)
    }

    /// Spells each value anew, and hands those over.
    fn append_rewritten(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        let mut misfits = 0;
        self.spans.clear();
        self.scratch.clear();
        self.scratch.resize(PADDING, 0);
        for span in spans {
            let start = self.scratch.len();
            let value = text.get(*span).filter(|value| value != b"null");
            let is_written = value.is_some_and(|value| self.write(value));
            if value.is_some() && !is_written {
                misfits += self.rules.misfit(text, *span, &self.hive_type)?;
            }
            self.spans.push(if is_written { Span::of(start..self.scratch.len()) } else { Span::MISSING });
        }
        self.scratch.extend_from_slice(&[0; PADDING]);
        let clean = !may_hold_strays(&self.scratch);
        Ok(misfits + self.inner.append(&Text { bytes: &self.scratch, clean, ..*text }, &self.spans)?)
    }

    /// Appends a value's text to the scratch buffer, unless the type cannot take it.
    #[inline]
    fn write(&mut self, value: &[u8]) -> bool {
        let (out, is_hive) = (&mut self.scratch, self.rules.flavor == Flavor::Hive);
        let start = out.len();
        match value {
            _ if !self.hive_type.is_primitive() => return false,
            [b'"', string @ .., _] => {
                write_unescaped(string, out);
                if self.lowers_case {
                    lower_from(out, start);
                } else if self.hive_type == HiveType::Binary
                    && self.rules.binary_as_base64
                    && let Ok(bytes) = BASE64_STANDARD.decode(&out[start..])
                {
                    out.splice(start.., bytes);
                }
            }
            [b'{' | b'[', ..] if self.hive_type != HiveType::String || !self.rules.stringifies => return false,
            [b'{' | b'[', ..] => write_compact(value, is_hive, !is_hive && self.rules.ignores_case, out),
            [b'-' | b'0'..=b'9', ..] if is_hive => write_number(value, out),
            _ => out.extend_from_slice(value),
        }
        true
    }
}

impl Decoder for Leaf {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        let is_plain = |span: &Span| matches!(text.first(*span), b'"' | b'n');
        let needs_rewriting = match &self.hive_type {
            HiveType::Binary | HiveType::Union(_) => true,
            of if of.is_text() => self.lowers_case || !text.clean || !spans.iter().all(is_plain),
            _ => false,
        };
        if needs_rewriting { self.append_rewritten(text, spans) } else { self.append_in_place(text, spans) }
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        self.inner.finish()
    }
}

/// The decoder of a type into which Jackson forces any scalar.
fn jackson_decoder(column: &Fixed) -> Option<Box<dyn Decoder>> {
    fn integers<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(column: &Fixed) -> Box<dyn Decoder> {
        let is_long = *column.hive_type == HiveType::BigInt;
        let unused_bits = 64 - 8 * T::Native::get_byte_width();
        let low_bits = move |value: i64| (value << unused_bits >> unused_bits).try_into().ok();
        column.of::<T>(Integers, move |value| low_bits(coerce::hive_integer(value, is_long)))
    }
    Some(match column.hive_type {
        HiveType::Boolean => BooleanDecoder::boxed(column.rules, |value| Some(coerce::hive_boolean(value))),
        HiveType::TinyInt => integers::<Int8Type>(column),
        HiveType::SmallInt => integers::<Int16Type>(column),
        HiveType::Int => integers::<Int32Type>(column),
        HiveType::BigInt => integers::<Int64Type>(column),
        HiveType::Float => column.of::<Float32Type>(Reals, |value| Some(coerce::hive_double(value) as f32)),
        HiveType::Double => column.of::<Float64Type>(Reals, |value| Some(coerce::hive_double(value))),
        _ => return None,
    })
}

/// The decoder of a scalar's text without its quotes.
fn bare_decoder(hive_type: &HiveType, rules: &Arc<JsonRules>) -> Box<dyn Decoder> {
    let column = Fixed { hive_type, rules: &rules.bare };
    match hive_type {
        HiveType::TinyInt => column.of::<Int8Type>(Integers, coerce::openx_integer),
        HiveType::SmallInt => column.of::<Int16Type>(Integers, coerce::openx_integer),
        HiveType::Int => column.of::<Int32Type>(Integers, coerce::openx_integer),
        HiveType::BigInt => column.of::<Int64Type>(Integers, coerce::openx_integer),
        HiveType::Date => column.of::<Date32Type>(Dates, |text| value::parse_date(&unescape(text))),
        // Hive takes the time of a zoned timestamp to be UTC's.
        HiveType::Timestamp | HiveType::TimestampLocalTz => {
            let usual = if rules.flavor == Flavor::Hive { value::parse_timestamp } else { coerce::openx_timestamp };
            match rules.timestamp_formats.clone() {
                None => column.of::<Decimal128Type>(Timestamps, move |text| usual(&unescape(text))),
                Some(formats) => column.of::<Decimal128Type>(NoFastPath, move |text| {
                    formats.parse(&unescape(text)).or_else(|| usual(&unescape(text)))
                }),
            }
        }
        _ => crate::decode::decoder(hive_type, &rules.bare, 0),
    }
}
