//! Which bytes lie in quotes, 64 at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use memchr::memrchr2;

use crate::text::index::{Marks, Masker, VECTOR, escaped_bytes};

/// The state that one vector hands to the next.
struct Quoting {
    quote: u8,
    escape: u8,
    escape_next: u64,
    /// All ones if the last byte was inside quotes.
    inside: u64,
}

struct Masks {
    escapes: u64,
    escaped: u64,
    quotes: u64,
    /// From an opening quote up to the closing one.
    inside: u64,
}

impl Quoting {
    fn new([_, quote, escape]: [u8; 3]) -> Self {
        Self { quote, escape, escape_next: 0, inside: 0 }
    }

    #[inline(always)]
    fn next<S: Simd>(&mut self, bytes: u8x64<S>) -> Masks {
        let escapes = bytes.simd_eq(self.escape).to_bitmask();
        let escaped = if escapes | self.escape_next == 0 { 0 } else { escaped_bytes(escapes, &mut self.escape_next) };
        let quotes = bytes.simd_eq(self.quote).to_bitmask() & !escaped & !escapes;
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |parity, shift| parity ^ parity << shift) ^ self.inside;
        self.inside = (inside.cast_signed() >> 63).cast_unsigned();
        Masks { escapes, escaped, quotes, inside }
    }
}

/// The start of the first line that ends inside quotes.
pub(super) fn first_open_line(lines: &[u8], marks: [u8; 3], simd: Level) -> Option<usize> {
    let line_start = |at: usize| memrchr2(b'\n', b'\r', &lines[..at]).map_or(0, |end| end + 1);
    let start = line_start(memchr::memchr(marks[1], lines)?);
    let found = dispatch!(simd, simd => first_quoted_break(simd, &lines[start..], Quoting::new(marks)))?;
    Some(line_start(start + found))
}

#[inline(always)]
fn first_quoted_break<S: Simd>(simd: S, text: &[u8], mut quoting: Quoting) -> Option<usize> {
    let (vectors, rest) = text.as_chunks::<VECTOR>();
    let mut last = [0; VECTOR];
    last[..rest.len()].copy_from_slice(rest);
    for number in 0..=vectors.len() {
        let bytes = u8x64::from_slice(simd, vectors.get(number).unwrap_or(&last));
        let breaks = bytes.simd_eq(b'\n').to_bitmask() | bytes.simd_eq(b'\r').to_bitmask();
        let quoted = breaks & quoting.next(bytes).inside;
        if quoted != 0 {
            return Some(number * VECTOR + quoted.trailing_zeros() as usize);
        }
    }
    None
}

/// Hides quoted separators from an index, and notes the fields that are more than a value between two quotes.
pub(super) struct QuoteMasker<'a> {
    quoting: Quoting,
    /// 1 if the last byte ended a field, and if it closed quotes.
    after_end: u64,
    after_closing: u64,
    /// In order, a position in each field that needs the exact parser.
    irregular: &'a mut Vec<u32>,
    pub(super) quotes: u64,
    pub(super) quoted_breaks: u64,
}

impl<'a> QuoteMasker<'a> {
    pub(super) fn new(marks: [u8; 3], irregular: &'a mut Vec<u32>) -> Self {
        irregular.clear();
        Self { quoting: Quoting::new(marks), after_end: 1, after_closing: 0, irregular, quotes: 0, quoted_breaks: 0 }
    }
}

impl Masker for QuoteMasker<'_> {
    #[inline(always)]
    fn mask<S: Simd>(&mut self, bytes: u8x64<S>, position: u32, marks: &mut Marks) {
        let Masks { escapes, escaped, quotes, inside } = self.quoting.next(bytes);
        self.quotes |= quotes;
        self.quoted_breaks |= marks.ends & inside;
        marks.delimiters &= !(escaped | inside);
        marks.ends &= !inside;
        let (ends, closing) = (marks.delimiters | marks.ends, quotes & !inside);
        let opens_late = quotes & inside & !(ends << 1 | self.after_end);
        let closes_early = (closing << 1 | self.after_closing) & !ends;
        (self.after_end, self.after_closing) = (ends >> 63, closing >> 63);
        let mut irregular = escapes | opens_late | closes_early;
        while irregular != 0 {
            self.irregular.push(position + irregular.trailing_zeros());
            irregular &= irregular - 1;
        }
    }
}
