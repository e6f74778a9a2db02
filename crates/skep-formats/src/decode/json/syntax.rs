//! Checks JSON and finds where its values end, without building anything.

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use crate::decode::Span;

/// How deep a value may nest, as in Jackson.
pub(crate) const MAX_DEPTH: usize = 1000;

pub(super) const VECTOR: usize = 32;

/// Why a line is not read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fault {
    pub(crate) at: usize,
    pub(crate) problem: &'static str,
}

#[cold]
pub(super) fn fault<T>(at: usize, problem: &'static str) -> Result<T, Fault> {
    Err(Fault { at, problem })
}

/// A line of UTF-8 in a padded buffer. A line break follows it, at which any token ends.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a, S> {
    pub(crate) simd: S,
    pub(crate) bytes: &'a [u8],
    pub(crate) end: usize,
}

impl<S: Simd> Json<'_, S> {
    #[inline(always)]
    pub(super) fn vector(self, at: usize) -> u8x32<S> {
        u8x32::from_slice(self.simd, &self.bytes[at..at + VECTOR])
    }

    #[inline(always)]
    pub(crate) fn skip_blanks(self, mut at: usize) -> usize {
        while matches!(self.bytes[at], b' ' | b'\t' | b'\n' | b'\r') && at < self.end {
            at += 1;
        }
        at
    }

    /// The end of the value that starts here.
    #[inline(always)]
    pub(crate) fn value(self, at: usize) -> Result<usize, Fault> {
        match self.bytes[at] {
            b'{' | b'[' => self.container(at),
            _ => self.scalar(at),
        }
    }

    #[inline(always)]
    fn scalar(self, at: usize) -> Result<usize, Fault> {
        match self.bytes[at] {
            b'"' => self.string(at),
            b'0'..=b'9' => self.number(at),
            b'-' => self.number(at + 1),
            _ => match self.bytes[at..] {
                [b'n', b'u', b'l', b'l', ..] | [b't', b'r', b'u', b'e', ..] => Ok(at + 4),
                [b'f', b'a', b'l', b's', b'e', ..] => Ok(at + 5),
                _ => fault(at, "expected a value"),
            },
        }
    }

    #[inline(always)]
    fn string(self, quote: usize) -> Result<usize, Fault> {
        let mut at = quote + 1;
        loop {
            let bytes = self.vector(at);
            let stops = (bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_lt(b' ')).to_bitmask();
            if stops == 0 {
                at += VECTOR;
                continue;
            }
            at += stops.trailing_zeros() as usize;
            if self.bytes[at] == b'"' {
                return Ok(at + 1);
            }
            at += escape_length(self.bytes, at)?;
        }
    }

    /// The end of a number whose digits start here.
    #[inline(always)]
    fn number(self, start: usize) -> Result<usize, Fault> {
        let mut at = self.digits(start)?;
        if (self.bytes[start] == b'0') & (at > start + 1) {
            return fault(start, "a number has a leading zero");
        }
        if self.bytes[at] == b'.' {
            at = self.digits(at + 1)?;
        }
        if self.bytes[at] | 0x20 == b'e' {
            at = self.digits(at + 1 + usize::from(matches!(self.bytes[at + 1], b'+' | b'-')))?;
        }
        Ok(at)
    }

    #[inline(always)]
    fn digits(self, start: usize) -> Result<usize, Fault> {
        let mut at = start;
        loop {
            let others = (self.vector(at) - b'0').simd_gt(9).to_bitmask();
            if others != 0 {
                at += others.trailing_zeros() as usize;
                return if at > start { Ok(at) } else { fault(at, "expected a digit") };
            }
            at += VECTOR;
        }
    }

    /// From before a key: the key with its quotes, and the start of its value.
    #[inline(always)]
    pub(super) fn key(self, at: usize) -> Result<(Span, usize), Fault> {
        let start = self.skip_blanks(at);
        if self.bytes[start] != b'"' {
            return fault(start, "expected a key in double quotes");
        }
        let end = self.string(start)?;
        let colon = self.skip_blanks(end);
        if self.bytes[colon] != b':' {
            return fault(colon, "expected ':'");
        }
        Ok((Span::of(start..end), self.skip_blanks(colon + 1)))
    }

    #[inline(never)]
    fn container(self, at: usize) -> Result<usize, Fault> {
        self.simd.vectorize(
            #[inline(always)]
            || self.walk(at),
        )
    }

    #[inline(always)]
    fn walk(self, mut at: usize) -> Result<usize, Fault> {
        // A bit for each open container, set for an object.
        let (mut objects, mut depth) = ([0u64; MAX_DEPTH.div_ceil(64)], 0);
        loop {
            let mut opened = matches!(self.bytes[at], b'{' | b'[');
            if opened {
                if depth == MAX_DEPTH {
                    return fault(at, "values nest deeper than the limit of 1000 levels");
                }
                let (word, bit) = (&mut objects[depth / 64], depth % 64);
                *word = *word & !(1 << bit) | u64::from(self.bytes[at] == b'{') << bit;
                (at, depth) = (at + 1, depth + 1);
            } else {
                at = self.scalar(at)?;
            }
            let in_object = loop {
                at = self.skip_blanks(at);
                let in_object = objects[(depth - 1) / 64] >> ((depth - 1) % 64) & 1 == 1;
                if self.bytes[at] != if in_object { b'}' } else { b']' } {
                    break in_object;
                }
                (at, depth, opened) = (at + 1, depth - 1, false);
                if depth == 0 {
                    return Ok(at);
                }
            };
            if !opened && self.bytes[at] != b',' {
                return fault(at, "expected ',' or a closing bracket");
            }
            at += usize::from(!opened);
            at = if in_object { self.key(at)?.1 } else { self.skip_blanks(at) };
        }
    }

    /// Gives each element of the array that starts here, or each key and value of the object, and then its end.
    #[inline(always)]
    pub(super) fn items(self, start: usize, mut take: impl FnMut(Span, Span)) -> Result<usize, Fault> {
        let close = if self.bytes[start] == b'{' { b'}' } else { b']' };
        let mut at = self.skip_blanks(start + 1);
        if self.bytes[at] == close {
            return Ok(at + 1);
        }
        loop {
            let (key, value) = if close == b'}' { self.key(at)? } else { (Span::MISSING, self.skip_blanks(at)) };
            let end = self.value(value)?;
            take(key, Span::of(value..end));
            at = self.skip_blanks(end) + 1;
            match self.bytes[at - 1] {
                b',' => {}
                byte if byte == close => return Ok(at),
                _ => return fault(at - 1, "expected ',' or a closing bracket"),
            }
        }
    }
}

fn escape_length(bytes: &[u8], at: usize) -> Result<usize, Fault> {
    match &bytes[at..] {
        [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => Ok(2),
        [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => Ok(6),
        [b'\\', ..] => fault(at, "a string has an unknown escape"),
        [b'\n' | b'\r', ..] => fault(at, "a string is not closed"),
        _ => fault(at, "a string holds a control character"),
    }
}
