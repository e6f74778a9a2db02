use super::cursor::Cursor;
use super::integer::{EIGHT_DIGITS, ZEROS, eight_digits, write_prefix, write_significant};

/// Ten to the power of the index, as far as a `DECIMAL` reaches.
pub const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// `HiveDecimal` refuses an exponent past this.
const MAX_EXPONENT: u32 = 99;

/// Reads a `DECIMAL(precision, scale)` as its unscaled value. Blanks around it and an exponent are allowed.
/// It is rounded half away from zero, and must then fit the precision.
pub fn parse_decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let mut cursor = Cursor(super::trim(text));
    let negative = cursor.sign();
    let whole = cursor.digits();
    let fraction = if cursor.eat(b'.') { cursor.digits() } else { &[] };
    let exponent = if cursor.eat(b'e') || cursor.eat(b'E') { exponent(&mut cursor, text.ends_with(b" "))? } else { 0 };
    cursor.end()?;
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }

    let Some(kept) = (whole.len() + usize::from(scale)).checked_add_signed(exponent) else { return Some(0) };
    let mut digits = whole.iter().chain(fraction).map(|digit| digit - b'0');
    let mut value = 0i128;
    for _ in 0..kept {
        if value >= POWERS_OF_TEN[37] {
            return None;
        }
        value = value * 10 + i128::from(digits.next().unwrap_or(0));
    }
    value += i128::from(digits.next().is_some_and(|digit| digit >= 5));
    within(if negative { -value } else { value }, precision)
}

/// Hive lets a blank stand for the digits.
fn exponent(cursor: &mut Cursor, blank_follows: bool) -> Option<isize> {
    let negative = cursor.sign();
    if blank_follows && cursor.0.is_empty() {
        return Some(0);
    }
    let size = cursor.number(1, usize::MAX).filter(|size| *size <= MAX_EXPONENT)? as isize;
    Some(if negative { -size } else { size })
}

fn within(value: i128, precision: u8) -> Option<i128> {
    (value.unsigned_abs() < POWERS_OF_TEN.get(usize::from(precision))?.unsigned_abs()).then_some(value)
}

/// Turns an unscaled value of `from_scale` into a `DECIMAL(precision, scale)`, rounding half away from zero.
#[inline]
pub fn rescale_decimal(value: i128, from_scale: u8, precision: u8, scale: u8) -> Option<i128> {
    let factor = *POWERS_OF_TEN.get(usize::from(scale.abs_diff(from_scale)))?;
    let rescaled = if scale >= from_scale {
        value.checked_mul(factor)?
    } else {
        value / factor + if (value % factor).abs() >= factor / 2 { value.signum() } else { 0 }
    };
    within(rescaled, precision)
}

/// Writes a decimal with exactly `scale` digits after the point, as tables and results hold it.
#[inline]
pub fn write_decimal(out: &mut Vec<u8>, value: i128, scale: u8) {
    if value < 0 {
        out.push(b'-');
    }
    match u64::try_from(value.unsigned_abs()) {
        Ok(small @ ..EIGHT_DIGITS) if (1..8).contains(&scale) => {
            let (digits, fraction_bits) = (eight_digits(small), 8 * u32::from(scale));
            write_significant(out, digits << fraction_bits);
            let fraction = (digits | ZEROS) >> (64 - fraction_bits) << 8 | u64::from(b'.');
            write_prefix(out, fraction.to_le_bytes(), usize::from(scale) + 1);
        }
        _ => write_long_decimal(out, value.unsigned_abs(), scale.into()),
    }
}

fn write_long_decimal(out: &mut Vec<u8>, magnitude: u128, scale: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(magnitude) {
        Ok(narrow) => buffer.format(narrow),
        Err(_) => buffer.format(magnitude),
    };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

/// Writes a decimal without trailing zeros after the point, as `HiveDecimal.toString` does.
pub fn write_decimal_trimmed(out: &mut Vec<u8>, value: i128, scale: u8) {
    write_decimal(out, value, scale);
    if scale > 0 {
        while out.pop_if(|byte| *byte == b'0').is_some() {}
        out.pop_if(|byte| *byte == b'.');
    }
}
