//! Numbers in other bases.

use crate::kit::*;
use crate::scalar::arguments::{Count, Integer, bytes_of, require};
use crate::scalar::binary::{UPPER_DIGITS, write_hex};

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["bin"], "bin(n)", "The binary digits of n, as 64 bits if it is negative.", 1..=1, |call| {
        call.map_text(Integer, HiveType::String, |n, out| write_digits(n.cast_unsigned(), 2, out))
    }),
    Definition::scalar(
        &["hex"],
        "hex(n | str | binary)",
        "The hexadecimal digits of an integer, or of each byte.",
        1..=1,
        hex,
    ),
    Definition::scalar(
        &["conv"],
        "conv(str, from, to)",
        "Turns a number from one base of 2 to 36 into another, as 64 unsigned bits, or signed if to is negative.",
        3..=3,
        |call| match call.arg(0).constant_str() {
            // Hive reads an empty text in a column as zero.
            Some("") => Ok(TypedExpr::null_of(&HiveType::String)),
            _ => call.map_text((Str, Count, Count), HiveType::String, conv),
        },
    ),
];

fn hex(call: Call) -> Result<TypedExpr> {
    if call.hive_type(0).is_integer() {
        return call.map_text(BigInt, HiveType::String, |n, out| write_digits(n.cast_unsigned(), 16, out));
    }
    require(&call, 0, "an integer, a string or binary", |given| *given != HiveType::Boolean)?;
    call.kernel(HiveType::String, vec![bytes_of(&call, 0)?], |batch| batch.map_text(Bytes, write_hex::<true>))
}

#[inline(always)]
fn write_digits(mut value: u64, radix: u64, out: &mut String) -> Option<()> {
    let (mut digits, mut start) = ([0; 64], 64);
    while value > 0 || start == 64 {
        start -= 1;
        (digits[start], value) = (UPPER_DIGITS[(value % radix) as usize], value / radix);
    }
    // SAFETY: the digits are ASCII.
    out.push_str(unsafe { str::from_utf8_unchecked(&digits[start..]) });
    Some(())
}

fn conv((text, from, to): (&str, i32, i32), out: &mut String) -> Option<()> {
    if !(2..=36).contains(&from) || !(2..=36).contains(&to.unsigned_abs()) {
        return None;
    }
    // Reading stops at the first character that is no digit, and a number too large has all its bits set.
    let mut digits = text.strip_prefix('-').unwrap_or(text).chars().map_while(|digit| digit.to_digit(from as u32));
    let size = digits.try_fold(0_u64, |size, digit| {
        let longer = u128::from(size) * from as u128 + u128::from(digit);
        // Hive's check for overflow is signed, and misses it once the top bit is set.
        if size.cast_signed() < 0 { Some(longer as u64) } else { longer.try_into().ok() }
    });
    let size = size.unwrap_or(u64::MAX);
    let (has_minus, has_top_bit) = (text.starts_with('-'), size.cast_signed() < 0);
    let size = match (to < 0, has_minus, has_top_bit) {
        (false, true, true) => u64::MAX,
        (false, true, false) | (true, _, true) => size.wrapping_neg(),
        _ => size,
    };
    out.extend((to < 0 && (has_minus || has_top_bit)).then_some('-'));
    write_digits(size, to.unsigned_abs().into(), out)
}
