//! What each type makes of a [kernel](super::kernels)'s lanes, and which of them it accepts.

use super::Span;
use super::fixed::FastPath;
use super::kernels::{self, LANES, Lanes};
use crate::value::{NANOS_PER_SECOND, POWERS_OF_TEN};

/// All lanes are in use but for the last few rows, and a copy of known size needs no call.
#[inline(always)]
fn append<T: Copy>(values: &mut Vec<T>, lanes: &Lanes<T>, count: usize) {
    if count == LANES { values.extend_from_slice(lanes) } else { values.extend_from_slice(&lanes[..count]) }
}

pub(super) struct Integers;

impl<T: TryFrom<i64> + Default + Copy> FastPath<T> for Integers {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &Lanes<Span>, count: usize, values: &mut Vec<T>, good: &mut Lanes<u8>) {
        let mut lanes = [T::default(); LANES];
        kernels::numbers::<false>(
            bytes,
            spans,
            #[inline(always)]
            |lane, number| {
                let value = T::try_from(number.signed()).ok();
                good[lane] = u8::from(value.is_some() & (number.digits > 0) & (number.magnitude >> 63 == 0));
                lanes[lane] = value.unwrap_or_default();
            },
        );
        append(values, &lanes, count);
    }
}

/// Takes what needs no rounding.
pub(super) struct Decimals {
    pub(super) precision: u8,
    pub(super) scale: u8,
}

impl FastPath<i128> for Decimals {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &Lanes<Span>, count: usize, values: &mut Vec<i128>, good: &mut Lanes<u8>) {
        let (scale, whole_digits) = (u64::from(self.scale), u64::from(self.precision.saturating_sub(self.scale)));
        let limit = POWERS_OF_TEN[usize::from(self.precision)].min(1 << 63) as u64;
        let (mut lanes, mut zeros, mut most_zeros) = ([0i64; LANES], [0u64; LANES], 0);
        kernels::numbers::<true>(
            bytes,
            spans,
            #[inline(always)]
            |lane, number| {
                let lacks_zeros = (number.scale < scale) & (number.digits.wrapping_sub(number.scale) <= whole_digits);
                let fits = (number.digits > 0) & (number.magnitude < limit) & ((number.scale == scale) | lacks_zeros);
                good[lane] = u8::from(fits);
                lanes[lane] = number.signed();
                zeros[lane] = if fits { scale - number.scale } else { 0 };
                most_zeros |= zeros[lane];
            },
        );
        if most_zeros < 4 && limit < 1 << 63 {
            // The products fit 64 bits, and so stay in vectors.
            if most_zeros > 0 {
                for (value, zeros) in lanes.iter_mut().zip(&zeros) {
                    *value *= (if zeros & 1 == 0 { 1 } else { 10 }) * (if zeros & 2 == 0 { 1 } else { 100 });
                }
            }
            values.extend(lanes[..count].iter().map(|value| i128::from(*value)));
        } else {
            let lanes = lanes[..count].iter().zip(&zeros);
            values.extend(lanes.map(|(value, zeros)| i128::from(*value) * POWERS_OF_TEN[*zeros as usize]));
        }
    }
}

/// The quotient of two numbers that a double holds exactly is rounded rightly.
pub(super) struct Reals;

impl Reals {
    #[inline(always)]
    fn doubles(bytes: &[u8], spans: &Lanes<Span>, good: &mut Lanes<u8>) -> Lanes<f64> {
        let (mut lanes, mut magnitudes, mut scales, mut all_bits) = ([0.0; LANES], [0; LANES], [0; LANES], 0);
        kernels::numbers::<true>(
            bytes,
            spans,
            #[inline(always)]
            |lane, number| {
                let factor = |bit: u32| if number.scale >> bit & 1 == 0 { 1.0 } else { POWERS_OF_TEN[1 << bit] as f64 };
                let divisor = factor(0) * factor(1) * (factor(2) * factor(3)) * factor(4);
                let magnitude = if number.digits > 0 { number.magnitude } else { 0 };
                let size = magnitude.cast_signed() as f64 / divisor;
                lanes[lane] = size.copysign(if number.negative { -1.0 } else { 1.0 });
                good[lane] = u8::from(number.digits > 0);
                (magnitudes[lane], scales[lane]) = (magnitude, number.scale);
                all_bits |= magnitude;
            },
        );
        if all_bits >> f64::MANTISSA_DIGITS != 0 {
            Self::divide_long(&magnitudes, &scales, &mut lanes);
        }
        lanes
    }

    /// Divides as integers where the digits are too many for a double, keeping more than 60 bits of the quotient.
    #[inline(never)]
    fn divide_long(magnitudes: &Lanes<u64>, scales: &Lanes<u64>, lanes: &mut Lanes<f64>) {
        for ((&magnitude, &scale), lane) in magnitudes.iter().zip(scales).zip(lanes) {
            if magnitude >> f64::MANTISSA_DIGITS != 0 {
                let divisor = POWERS_OF_TEN[scale as usize] as u64;
                let shift = 62 + divisor.ilog2() - magnitude.ilog2().min(62);
                let dividend = u128::from(magnitude) << shift;
                let quotient = (dividend / u128::from(divisor)) as u64;
                // A remainder can only break a tie in the rounding.
                let bits = quotient | u64::from(quotient.wrapping_mul(divisor) != dividend as u64);
                *lane = (bits as f64 * f64::from_bits(u64::from(1023 - shift) << 52)).copysign(*lane);
            }
        }
    }
}

impl FastPath<f64> for Reals {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &Lanes<Span>, count: usize, values: &mut Vec<f64>, good: &mut Lanes<u8>) {
        append(values, &Self::doubles(bytes, spans, good), count);
    }
}

impl FastPath<f32> for Reals {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &Lanes<Span>, count: usize, values: &mut Vec<f32>, good: &mut Lanes<u8>) {
        const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        let doubles = Self::doubles(bytes, spans, good);
        // Rounding twice goes wrong only when the double lies halfway between two floats.
        for (good, double) in good.iter_mut().zip(&doubles) {
            *good &= u8::from(double.to_bits() << (64 - DROPPED_BITS) != 1 << 63);
        }
        values.extend(doubles[..count].iter().map(|double| *double as f32));
    }
}

pub(super) struct Dates;

impl FastPath<i32> for Dates {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &Lanes<Span>, count: usize, values: &mut Vec<i32>, good: &mut Lanes<u8>) {
        append(values, &kernels::dates(bytes, spans, good), count);
    }
}

pub(super) struct Timestamps;

impl FastPath<i128> for Timestamps {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &Lanes<Span>, count: usize, values: &mut Vec<i128>, good: &mut Lanes<u8>) {
        let (seconds, nanos) = kernels::timestamps(bytes, spans, good);
        let lanes = seconds[..count].iter().zip(&nanos);
        values.extend(lanes.map(|(seconds, nanos)| i128::from(*seconds) * NANOS_PER_SECOND + i128::from(*nanos)));
    }
}
