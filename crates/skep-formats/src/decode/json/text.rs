//! JSON's strings and numbers as text.

use std::borrow::Cow;

use memchr::memchr;

use crate::value::write_integer;

/// What stands between the quotes of a checked string, without its escapes.
#[inline]
pub(crate) fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let mut plain = Vec::with_capacity(text.len());
    write_unescaped(text, &mut plain);
    plain.into()
}

pub(super) fn write_unescaped(mut text: &[u8], out: &mut Vec<u8>) {
    let unit = |text: &[u8]| u16::from_str_radix(str::from_utf8(text.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok();
    while let Some(at) = memchr(b'\\', text).filter(|at| at + 1 < text.len()) {
        out.extend_from_slice(&text[..at]);
        text = &text[at..];
        let Some(first) = unit(text) else {
            let control = b"bfnrt".iter().position(|letter| *letter == text[1]);
            out.push(control.map_or(text[1], |position| b"\x08\x0c\n\r\t"[position]));
            text = &text[2..];
            continue;
        };
        // Java writes half of a surrogate pair as a question mark.
        let units = [first].into_iter().chain(unit(&text[6..]));
        let character = char::decode_utf16(units).next().and_then(Result::ok).unwrap_or('?');
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        text = &text[6 * character.len_utf16()..];
    }
    out.extend_from_slice(text);
}

/// Escapes the text that `out` holds from `start` on, as Jackson does, and appends the closing quote.
#[inline]
pub(crate) fn quote_from(out: &mut Vec<u8>, start: usize) {
    let needs_escape = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    if out[start..].iter().fold(false, |any, byte| any | needs_escape(*byte)) {
        for byte in out.split_off(start) {
            match b"\"\\\x08\x0c\n\r\t".iter().position(|special| *special == byte) {
                Some(position) => out.extend([b'\\', b"\"\\bfnrt"[position]]),
                None if byte < b' ' => out.extend(format!("\\u{byte:04X}").bytes()),
                None => out.push(byte),
            }
        }
    }
    out.push(b'"');
}

/// A checked number: `digits` times ten to the `exponent`, with no zero at either end of the digits.
pub(super) struct Number<'a> {
    pub(super) negative: bool,
    /// There may be a point among them.
    digits: &'a [u8],
    pub(super) exponent: i64,
}

impl<'a> Number<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let (mantissa, power) = text.split_at(text.iter().position(|byte| byte | 0x20 == b'e').unwrap_or(text.len()));
        let add_digit = |size: i64, digit: &u8| (size * 10 + i64::from(digit - b'0')).min(i32::MAX.into());
        let size = power.iter().filter(|byte| byte.is_ascii_digit()).fold(0, add_digit);
        let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
        let end = mantissa.iter().rposition(is_significant).map_or(0, |last| last + 1);
        let point = mantissa.iter().position(|byte| *byte == b'.').unwrap_or(mantissa.len());
        let shift = point as i64 - end as i64 + i64::from(point < end);
        Self {
            negative: text.starts_with(b"-"),
            digits: &mantissa[mantissa.iter().position(is_significant).unwrap_or(0)..end],
            exponent: shift + if power.contains(&b'-') { -size } else { size },
        }
    }

    pub(super) fn digits(&self) -> impl Iterator<Item = u8> {
        self.digits.iter().copied().filter(|byte| *byte != b'.')
    }

    pub(super) fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }
}

/// Whether a checked number has neither a fraction nor an exponent.
#[inline]
pub(super) fn is_integer(number: &[u8]) -> bool {
    !number.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'))
}

/// Writes a number as Hive shows it, which is as `BigDecimal` does once it has dropped trailing zeros: 100.0 is `1E+2`.
pub(super) fn write_number(text: &[u8], out: &mut Vec<u8>) {
    let number = Number::new(text);
    if number.is_zero() {
        return out.push(b'0');
    } else if is_integer(text) {
        return out.extend_from_slice(text);
    }
    out.extend(number.negative.then_some(b'-'));
    let whole_digits = number.digits().count() as i64 + number.exponent;
    let is_plain = number.exponent <= 0 && whole_digits > -6;
    if is_plain && whole_digits <= 0 {
        out.extend_from_slice(&b"0.00000"[..2 + whole_digits.unsigned_abs() as usize]);
    }
    for (count, digit) in (0..).zip(number.digits()) {
        out.extend((count > 0 && count == if is_plain { whole_digits } else { 1 }).then_some(b'.'));
        out.push(digit);
    }
    if !is_plain {
        out.extend_from_slice(if whole_digits > 0 { b"E+" } else { b"E" });
        write_integer(out, whole_digits - 1);
    }
}

/// Writes a checked object or array without its blanks.
pub(super) fn write_compact(mut text: &[u8], respells_numbers: bool, lowers_keys: bool, out: &mut Vec<u8>) {
    while let Some(&first) = text.first() {
        let mut length = 1;
        match first {
            b'"' => {
                while text.get(length).is_some_and(|byte| *byte != b'"') {
                    length += 1 + usize::from(text[length] == b'\\');
                }
                out.push(b'"');
                let start = out.len();
                write_unescaped(&text[1..length], out);
                length += 1;
                if lowers_keys && text[length..].trim_ascii_start().starts_with(b":") {
                    lower_from(out, start);
                }
                quote_from(out, start);
            }
            b'-' | b'0'..=b'9' if respells_numbers => {
                length = text.iter().take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte)).count();
                write_number(&text[..length], out);
            }
            ..=b' ' => {}
            _ => out.push(first),
        }
        text = &text[length..];
    }
}

/// Puts the text that `out` holds from `start` on in lower case.
pub(super) fn lower_from(out: &mut Vec<u8>, start: usize) {
    if out[start..].is_ascii() {
        return out[start..].make_ascii_lowercase();
    }
    let text = out.split_off(start);
    out.extend_from_slice(String::from_utf8_lossy(&text).to_lowercase().as_bytes());
}
