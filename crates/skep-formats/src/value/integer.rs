use super::cursor::{Cursor, magnitude};

/// Reads an integer as `LazyInteger` does: one optional sign, no blanks, and a fraction is cut off.
/// A cast [trims](super::trim) first.
pub fn parse_integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    let mut cursor = Cursor(text);
    let negative = cursor.sign();
    let whole = cursor.digits();
    let fraction = if cursor.eat(b'.') { cursor.digits() } else { &[] };
    if whole.is_empty() && fraction.is_empty() {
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
    if value < 0 {
        out.push(b'-');
    }
    match value.unsigned_abs() {
        small @ ..EIGHT_DIGITS => write_significant(out, eight_digits(small)),
        large => out.extend_from_slice(itoa::Buffer::new().format(large).as_bytes()),
    }
}

/// The first number that [`eight_digits`] cannot spell.
pub(super) const EIGHT_DIGITS: u64 = 100_000_000;
/// Turns a word of digit values into ASCII.
pub(super) const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The eight digits of a number, one a byte from the lowest. Each step halves every group of digits at once.
#[inline]
pub(super) fn eight_digits(value: u64) -> u64 {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

/// Writes a word of digits without its leading zeros, but at least the last digit.
#[inline]
pub(super) fn write_significant(out: &mut Vec<u8>, digits: u64) {
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    write_prefix(out, ((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize);
}

/// Writes the first `length` bytes. A copy of fixed size is one instruction, where one of any size is a call.
#[inline(always)]
pub(crate) fn write_prefix<const N: usize>(out: &mut Vec<u8>, bytes: [u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}
