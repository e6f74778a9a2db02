//! Functions of doubles with the last digit of Java's `StrictMath`, where the `libm` crate rounds otherwise or is slow.
//!
//! `StrictMath` is defined by the steps of fdlibm, so the coefficients and the order of each sum are fixed. The rare
//! arguments, such as infinities, are left to `libm`.

use std::f64::consts::{FRAC_2_PI, LN_2};

/// Adding this rounds a small double to a whole number, which then stands in the sum's low bits.
pub(super) const ROUNDER: f64 = (3_u64 << 51) as f64;

#[inline]
fn high_word(x: f64) -> u32 {
    (x.to_bits() >> 32) as u32
}

#[inline]
const fn from_high_word(word: u32) -> f64 {
    f64::from_bits((word as u64) << 32)
}

/// The leading 21 bits, whose products are exact.
#[inline]
fn head(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & !0xFFFF_FFFF)
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    coefficients[..N - 1].iter().rfold(coefficients[N - 1], |sum, coefficient| coefficient + x * sum)
}

/// A positive normal number as a factor from 1 to 2 and a power of two.
#[inline]
fn split(x: f64) -> (f64, f64) {
    let factor = f64::from_bits(x.to_bits() & ((1 << 52) - 1) | 1f64.to_bits());
    (factor, f64::from_bits(ROUNDER.to_bits() + (x.to_bits() >> 52)) - (ROUNDER + 1023.0))
}

#[inline]
fn is_positive_normal(x: f64) -> bool {
    (f64::MIN_POSITIVE..=f64::MAX).contains(&x)
}

pub(super) fn cbrt(x: f64) -> f64 {
    if !x.is_normal() {
        return libm::cbrt(x);
    }
    let size = x.abs();
    let guess = from_high_word(high_word(size) / 3 + 715_094_163);
    let s = 19.0 / 35.0 + guess * guess / size * guess;
    let guess = guess * (5.0 / 14.0 + 45.0 / 28.0 / (s + 99.0 / 70.0 - 864.0 / 1225.0 / s));
    let root = from_high_word(high_word(guess) + 1);
    let quotient = size / (root * root);
    (root + root * ((quotient - root) / (root + root + quotient))).copysign(x)
}

pub(super) fn ln(x: f64) -> f64 {
    Some(ordinary_ln(x)).filter(|ln| !ln.is_nan()).unwrap_or_else(|| libm::log(x))
}

/// NaN unless `x` is positive and normal. It takes no branch, so a loop computes several at once.
#[inline(always)]
pub(super) fn ordinary_ln(x: f64) -> f64 {
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const EVEN: [f64; 3] = [0.399_999_999_994_094_2, 0.222_221_984_321_497_84, 0.153_138_376_992_093_73];
    const ODD: [f64; 4] =
        [0.666_666_666_666_673_5, 0.285_714_287_436_623_9, 0.181_835_721_616_180_5, 0.147_981_986_051_165_86];
    let (factor, twos) = split(x);
    let between = |low, high| (factor >= from_high_word(low)) & (factor < from_high_word(high));
    let halved = factor >= from_high_word(0x3FF6_A09C);
    let (f, twos) = (if halved { 0.5 * factor } else { factor } - 1.0, twos + if halved { 1.0 } else { 0.0 });
    let (s, low) = (f / (2.0 + f), twos * LN_2_LOW);
    let (z, half_square) = (s * s, 0.5 * f * f);
    let series = z * polynomial(z * z, ODD) + z * z * polynomial(z * z, EVEN);
    let near_one = f * f * (0.5 - (1.0 / 3.0) * f) - low;
    let (far, usual) = (half_square - (s * (half_square + series) + low), s * (f - series) - low);
    let excess = if between(0x3FF6_147A, 0x3FF6_B852) { far } else { usual };
    let excess = if between(0x3FF0_0001, 0x3FFF_FFFE) { excess } else { near_one };
    if is_positive_normal(x) { twos * LN_2_HIGH - (excess - f) } else { f64::NAN }
}

/// The powers that `StrictMath` takes by a short cut.
#[inline]
pub(super) fn is_simple_exponent(y: f64) -> bool {
    (y.abs() == 1.0) | (y == 2.0) | (y == 0.5)
}

/// What `libm::pow` gives, or NaN unless `x` is positive and all is far from overflow. It takes no branch.
#[inline(always)]
pub(super) fn ordinary_pow(x: f64, y: f64) -> f64 {
    let (log_head, log_tail) = log2_in_parts(x);
    let (high, low) = (head(y) * log_head, (y - head(y)) * log_head + y * log_tail);
    let is_ordinary = is_positive_normal(x) & (y.abs() < 1e9) & !is_simple_exponent(y) & ((low + high).abs() < 1000.0);
    let power = exp2_of_parts(high, low);
    if is_ordinary { power } else { f64::NAN }
}

#[inline(always)]
fn log2_in_parts(x: f64) -> (f64, f64) {
    const SERIES: [f64; 6] = [
        0.599_999_999_999_994_6,
        0.428_571_428_578_550_2,
        0.333_333_329_818_377_43,
        0.272_728_123_808_534,
        0.230_660_745_775_561_75,
        0.206_975_017_800_338_42,
    ];
    // 2 / (3 ln 2), whole and in two parts.
    const SCALE: [f64; 3] = [0.961_796_693_925_975_6, 0.961_796_700_954_437_3, -7.028_461_650_952_758e-9];
    let (factor, twos) = split(x);
    let halved = factor >= from_high_word(0x3FFB_B67A);
    let (m, twos) = (if halved { 0.5 * factor } else { factor }, twos + if halved { 1.0 } else { 0.0 });
    let upper = m >= from_high_word(0x3FF3_988F);
    let pick = |above: f64, below: f64| if upper { above } else { below };
    let (centre, centre_head, centre_tail) =
        (pick(1.5, 1.0), pick(0.584_962_487_220_764_2, 0.0), pick(1.350_039_202_129_749e-8, 0.0));
    let (difference, inverse) = (m - centre, 1.0 / (m + centre));
    let (s, shift) = (difference * inverse, pick(from_high_word(0xC_0000), from_high_word(0x8_0000)).to_bits());
    let sum_head = head(f64::from_bits((m.to_bits() >> 1 | 1 << 61) + shift));
    let s_tail = inverse * ((difference - head(s) * sum_head) - head(s) * (m - (sum_head - centre)));
    let rest = (s * s) * (s * s) * polynomial(s * s, SERIES) + s_tail * (head(s) + s);
    let square = head(s) * head(s);
    let series_head = head(3.0 + square + rest);
    let (u, v) = (head(s) * series_head, s_tail * series_head + (rest - ((series_head - 3.0) - square)) * s);
    let product = head(u + v);
    let (high, low) = (SCALE[1] * product, SCALE[2] * product + (v - (product - u)) * SCALE[0] + centre_tail);
    let log_head = head(high + low + centre_head + twos);
    (log_head, low - (log_head - twos - centre_head - high))
}

#[inline(always)]
fn exp2_of_parts(high: f64, low: f64) -> f64 {
    const SERIES: [f64; 5] = [
        0.166_666_666_666_666_02,
        -0.002_777_777_777_701_559_3,
        6.613_756_321_437_934e-5,
        -1.653_390_220_546_525_2e-6,
        4.138_136_797_057_238_5e-8,
    ];
    const LN_2_PARTS: [f64; 2] = [0.693_147_182_464_599_6, -1.904_654_299_957_768e-9];
    // The lowest bit sends a tie away from zero.
    let leading = head(low + high);
    let rounded = if leading.abs() > 0.5 { f64::from_bits(leading.to_bits() | 1) } else { 0.0 } + ROUNDER;
    let high = high - (rounded - ROUNDER);
    let t = head(low + high);
    let (u, v) = (t * LN_2_PARTS[0], (low - (t - high)) * LN_2 + t * LN_2_PARTS[1]);
    let (z, error) = (u + v, v - (u + v - u));
    let c = z - z * z * polynomial(z * z, SERIES);
    let fraction = 1.0 - (z * c / (c - 2.0) - (error + z * error) - z);
    f64::from_bits(fraction.to_bits().wrapping_add(rounded.to_bits() << 52))
}

pub(super) fn sin(x: f64) -> f64 {
    sine_after_quarters(x, 0).map_or_else(|| libm::sin(x), |sine| sine * x.signum())
}

pub(super) fn cos(x: f64) -> f64 {
    sine_after_quarters(x, 1).unwrap_or_else(|| libm::cos(x))
}

/// The sine of the size of `x` plus so many quarter turns, for an `x` that is neither tiny nor above 800,000.
fn sine_after_quarters(x: f64, extra: u32) -> Option<f64> {
    const SINE: [f64; 5] = [
        0.008_333_333_333_322_49,
        -0.000_198_412_698_298_579_5,
        2.755_731_370_707_006_8e-6,
        -2.505_076_025_340_686_3e-8,
        1.589_690_995_211_55e-10,
    ];
    const CUBIC: f64 = -0.166_666_666_666_666_32;
    const COSINE: [f64; 6] = [
        0.041_666_666_666_666_6,
        -0.001_388_888_888_887_411,
        2.480_158_728_947_673e-5,
        -2.755_731_435_139_066_3e-7,
        2.087_572_321_298_175e-9,
        -1.135_964_755_778_819_5e-11,
    ];
    let (quarters, angle, tail) =
        reduce(Some(x.abs()).filter(|x| (0x3E40_0000..=0x4139_21FB).contains(&high_word(*x)))?);
    let (z, turned) = (angle * angle, quarters + extra);
    let value = if turned % 2 == 1 {
        let part = match high_word(angle.abs()) {
            ..0x3FD3_3333 => 0.0,
            0x3FE9_0001.. => 0.28125,
            word => from_high_word(word - 0x20_0000),
        };
        (1.0 - part) - ((0.5 * z - part) - (z * (z * polynomial(z, COSINE)) - angle * tail))
    } else if quarters == 0 {
        angle + z * angle * (CUBIC + z * polynomial(z, SINE))
    } else {
        angle - ((z * (0.5 * tail - z * angle * polynomial(z, SINE)) - tail) - z * angle * CUBIC)
    };
    Some(if turned & 2 == 0 { value } else { -value })
}

/// The nearest number of quarter turns, and the angle that is left in two parts.
fn reduce(x: f64) -> (u32, f64, f64) {
    // Each row has 33 more bits of π/2, what is left after them, and the cancellation that calls for the row.
    const QUARTER: [(f64, f64, u32); 3] = [
        (1.570_796_326_734_125_6, 6.077_100_506_506_192e-11, 0),
        (6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21, 16),
        (2.022_266_248_711_166_5e-21, 8.478_427_660_368_9e-32, 49),
    ];
    if high_word(x) <= 0x3FE9_21FB {
        return (0, x, 0.0);
    }
    let quarters = (x * FRAC_2_PI + 0.5) as u32;
    let count = f64::from(quarters);
    let (mut rest, mut excess) = (x - count * QUARTER[0].0, count * QUARTER[0].1);
    for (part, after, cancelled) in &QUARTER[1..] {
        if (high_word(x) >> 20).saturating_sub(high_word((rest - excess).abs()) >> 20) > *cancelled {
            let before = rest;
            rest -= count * part;
            excess = count * after - ((before - rest) - count * part);
        }
    }
    (quarters, rest - excess, (rest - (rest - excess)) - excess)
}

pub(super) fn sinh(x: f64) -> f64 {
    if (22.0..709.0).contains(&x.abs()) { (0.5 * libm::exp(x.abs())).copysign(x) } else { libm::sinh(x) }
}

pub(super) fn cosh(x: f64) -> f64 {
    match high_word(x.abs()) {
        ..0x3FD6_2E43 => {
            let grown = libm::expm1(x.abs());
            1.0 + grown * grown / (2.0 * (1.0 + grown))
        }
        0x4036_0000.. => libm::cosh(x),
        _ => {
            let power = libm::exp(x.abs());
            0.5 * power + 0.5 / power
        }
    }
}

pub(super) fn tanh(x: f64) -> f64 {
    let size = if x.abs() >= 1.0 {
        1.0 - 2.0 / (libm::expm1(2.0 * x.abs()) + 2.0)
    } else {
        let shrunk = libm::expm1(-2.0 * x.abs());
        -shrunk / (shrunk + 2.0)
    };
    size.copysign(x)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn an_ordinary_power_has_the_bits_of_libms() {
        let mut random = StdRng::seed_from_u64(1);
        let drawn = (0..50_000).map(|_| (random.random_range(-12.0..12.0_f64).exp(), random.random_range(-9.0..9.0)));
        let round = (1..200).flat_map(|x| (-40..40).map(move |y| (f64::from(x) / 4.0, f64::from(y) / 4.0)));
        for (x, y) in drawn.chain(round).filter(|(_, y)| !is_simple_exponent(*y)) {
            assert_eq!(ordinary_pow(x, y), libm::pow(x, y), "{x} to the power of {y}");
        }
        let unusual = [(0.0, 3.0), (-2.0, 3.0), (10.0, 400.0), (1e-320, 0.1), (f64::INFINITY, 0.0), (1.0, f64::NAN)];
        assert!(unusual.iter().all(|&(x, y)| ordinary_pow(x, y).is_nan()));
    }
}
