//! Integers of variable length: those of ORC, Thrift, Parquet and Avro, with seven bits a byte and the lowest first,
//! and those of Java's decimals.

/// Takes an unsigned integer off the front of `bytes`.
#[inline(always)]
pub(crate) fn read_unsigned(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for (index, &byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            *bytes = &bytes[index + 1..];
            return Some(value);
        }
    }
    None
}

/// Takes a [`zigzag`] integer off the front of `bytes`.
#[inline(always)]
pub(crate) fn read_signed(bytes: &mut &[u8]) -> Option<i64> {
    read_unsigned(bytes).map(|folded| unzigzag(folded.cast_signed()))
}

/// Appends what [`read_unsigned`] reads, or a longer one for ORC's decimals.
#[inline(always)]
pub(crate) fn write_unsigned(out: &mut Vec<u8>, value: impl Into<u128>) {
    let mut value = value.into();
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends what [`read_signed`] reads.
#[inline]
pub(crate) fn write_signed(out: &mut Vec<u8>, value: i64) {
    write_unsigned(out, zigzag(value));
}

/// Moves the sign to the lowest bit, so that small numbers of either sign have few bits.
#[inline(always)]
pub(crate) fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63).cast_unsigned()
}

/// Undoes [`zigzag`], for bits that were unpacked into a signed integer.
#[inline(always)]
pub(crate) fn unzigzag(folded: i64) -> i64 {
    (folded.cast_unsigned() >> 1).cast_signed() ^ -(folded & 1)
}

/// How many bytes Java's `BigInteger` writes of a value. They are the last of its big-endian ones.
#[inline]
pub(crate) fn big_endian_length(value: i128) -> usize {
    16 - ((value ^ value >> 127).leading_zeros() as usize - 1) / 8
}

/// A big-endian two's complement integer of any length, as Java's `BigInteger` writes it, if it fits.
#[inline]
pub(crate) fn read_big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = bytes.first().map_or(0, |first| first.cast_signed() >> 7);
    let (excess, low) = bytes.split_at(bytes.len().saturating_sub(16));
    let value = low.iter().fold(i128::from(sign), |value, &byte| value << 8 | i128::from(byte));
    (excess.iter().all(|byte| byte.cast_signed() == sign) && (value < 0) == (sign < 0)).then_some(value)
}
