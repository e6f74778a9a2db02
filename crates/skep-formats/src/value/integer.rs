use super::cursor::{Cursor, magnitude};

/// Reads an integer as `LazyInteger` does: one optional sign, no blanks, and a fraction is cut off.
/// A cast [trims](super::trim) first.
pub fn parse_integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    let mut cursor = Cursor(text);
    let negative = cursor.sign();
    let whole = cursor.digits();
    if cursor.eat(b'.') {
        cursor.digits();
    } else if whole.is_empty() {
        return None;
    }
    cursor.end()?;
    let magnitude = magnitude(whole)?;
    let value = if negative { 0i64.checked_sub_unsigned(magnitude)? } else { magnitude.try_into().ok()? };
    value.try_into().ok()
}

/// Writes an integer's digits.
#[inline]
pub fn write_integer(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Writes at least `width` digits, with zeros in front.
pub(super) fn write_padded(out: &mut Vec<u8>, value: u64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

/// The two digits of a number below 100.
#[inline]
pub(super) fn two_digits(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}
