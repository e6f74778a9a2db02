//! A number's decimal digits, for rounding and printing as Java does.

use std::fmt::{self, Write as _};
use std::io::Write as _;

/// Which way a number goes when digits are cut off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::scalar) enum Rounding {
    HalfUp,
    HalfEven,
    TowardZero,
    AwayFromZero,
}

/// The size of a number: `mantissa` times ten to the power of `exponent`.
#[derive(Clone, Copy)]
pub(in crate::scalar) struct Digits {
    pub mantissa: u128,
    pub exponent: i32,
}

impl Digits {
    /// The fewest digits that identify a finite double.
    pub(in crate::scalar) fn shortest(value: f64) -> Self {
        Self::read(format_args!("{:e}", value.abs()))
    }

    /// Enough digits of a finite double to tell on which side of its shortest form it lies.
    pub(in crate::scalar) fn precise(value: f64) -> Self {
        Self::read(format_args!("{:.36e}", value.abs()))
    }

    fn read(scientific: fmt::Arguments) -> Self {
        on_stack(scientific, |text| {
            let (digits, exponent) = text.split_once('e')?;
            let digits = digits.bytes().filter(u8::is_ascii_digit);
            let (mantissa, count) =
                digits.fold((0, 0), |(sum, count), digit| (sum * 10 + u128::from(digit - b'0'), count + 1));
            Some(Self { mantissa, exponent: exponent.parse::<i32>().ok()? - count + 1 })
        })
        .unwrap_or(Self { mantissa: 0, exponent: 0 })
    }

    /// The nearest double.
    pub(in crate::scalar) fn to_double(self) -> f64 {
        on_stack(format_args!("{}e{}", self.mantissa, self.exponent), |text| text.parse().ok()).unwrap_or(f64::NAN)
    }

    /// How many digits come before the point: 1 for 5, and -1 for 0.05. Zero counts as having one.
    pub(in crate::scalar) fn magnitude(self) -> i32 {
        self.mantissa.checked_ilog10().map_or(1, |log| log as i32 + 1 + self.exponent)
    }

    pub(in crate::scalar) fn times_ten_to(self, power: i32) -> Self {
        Self { exponent: self.exponent + power, ..self }
    }

    /// Keeps at most `scale` digits after the point.
    pub(in crate::scalar) fn round(self, scale: i32, rounding: Rounding) -> Self {
        let exponent = self.exponent.max(-scale.max(-400));
        Self { mantissa: cut_digits(self.mantissa, (exponent - self.exponent) as u32, rounding), exponent }
    }

    /// Appends the digits before the point, at least `least` of them, with a comma between groups if `group` is not 0.
    pub(in crate::scalar) fn write_whole(self, least: usize, group: usize, out: &mut String) {
        let count = if self.mantissa == 0 { least } else { least.max(self.magnitude().max(0) as usize) };
        self.with_digit_at(|digit_at| {
            for place in (0..count).rev() {
                out.push(digit_at(place as i32));
                if group > 0 && place > 0 && place % group == 0 {
                    out.push(',');
                }
            }
        });
    }

    /// Appends the digits after the point, without the zeros that follow the first `least`.
    pub(in crate::scalar) fn write_fraction(self, least: usize, out: &mut String) {
        self.with_digit_at(|digit_at| {
            let lowest = (self.exponent..-(least as i32)).find(|&place| digit_at(place) != '0');
            out.extend((lowest.unwrap_or(-(least as i32))..0).rev().map(digit_at));
        });
    }

    /// Appends the point and the fraction, if that has any digits.
    pub(in crate::scalar) fn write_point_and_fraction(self, least: usize, always: bool, out: &mut String) {
        out.push('.');
        self.write_fraction(least, out);
        if !always && out.ends_with('.') {
            out.pop();
        }
    }

    fn with_digit_at(self, write: impl FnOnce(&dyn Fn(i32) -> char)) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.mantissa).as_bytes();
        write(&|place| {
            let index = usize::try_from(digits.len() as i32 - 1 - (place - self.exponent)).ok();
            index.and_then(|index| digits.get(index)).map_or('0', |&digit| digit.into())
        });
    }
}

/// Divides by ten to the power of `count`.
#[inline]
pub(in crate::scalar) fn cut_digits(size: u128, count: u32, rounding: Rounding) -> u128 {
    let Some(&unit) = skep_formats::value::POWERS_OF_TEN.get(count as usize) else {
        return (rounding == Rounding::AwayFromZero && size > 0).into();
    };
    let unit = unit as u128;
    let kept = if (size | unit) >> 64 == 0 { divide(size as u64, count).into() } else { size / unit };
    let twice_cut = 2 * (size - kept * unit);
    kept + u128::from(match rounding {
        Rounding::HalfUp => twice_cut >= unit,
        Rounding::HalfEven => twice_cut + (kept & 1) > unit,
        Rounding::TowardZero => false,
        Rounding::AwayFromZero => twice_cut > 0,
    })
}

/// Divides by ten to a power of at most 19, rounding down. Multiplying is several times faster than dividing.
#[inline]
pub(super) fn divide(size: u64, power: u32) -> u64 {
    const UNITS_AND_RECIPROCALS: [(u64, u64); 20] = {
        let (mut table, mut power) = ([(0, 0); 20], 0);
        while power < table.len() {
            table[power] = (10_u64.pow(power as u32), u64::MAX / 10_u64.pow(power as u32));
            power += 1;
        }
        table
    };
    let (unit, reciprocal) = UNITS_AND_RECIPROCALS[power as usize];
    // This is right, or one too small.
    let estimate = ((u128::from(size) * u128::from(reciprocal)) >> 64) as u64;
    estimate + u64::from(size - estimate * unit >= unit)
}

/// Appends a number that cannot fail to print.
pub(in crate::scalar) fn write_display(value: impl fmt::Display, out: &mut String) {
    _ = write!(out, "{value}");
}

fn on_stack<T>(text: fmt::Arguments, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let mut cursor = std::io::Cursor::new([0; 64]);
    cursor.write_fmt(text).ok()?;
    read(str::from_utf8(&cursor.get_ref()[..cursor.position() as usize]).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiplying_gives_the_exact_quotient() {
        for (power, unit) in (0..20).map(|power| (power, 10_u64.pow(power))) {
            let last_multiple = u64::MAX / unit * unit;
            for size in [0, unit - 1, unit, last_multiple - 1, last_multiple, u64::MAX] {
                assert_eq!(divide(size, power), size / unit, "{size} / {unit}");
            }
        }
    }
}
