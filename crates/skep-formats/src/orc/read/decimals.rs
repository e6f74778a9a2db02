//! Decimals: a stream of zigzag varints of any length, and one of their scales.

use arrow::array::Decimal128Array;
use arrow::buffer::{BooleanBuffer, NullBuffer};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::Reading;
use super::integers::Integers;
use super::unpack::eight_bytes;
use super::wanted::Wanted;
use crate::Result;
use crate::orc::corrupt;
use crate::orc::input::{Input, Stream, ends_early, room};
use crate::text::flatten;
use crate::value::{POWERS_OF_TEN, rescale_decimal};
use crate::varint::unzigzag;

/// The bytes of a varint of 128 bits.
const LONGEST: usize = 19;
const VECTOR: usize = 64;

pub(super) struct Decimals {
    pub(super) digits: Stream,
    pub(super) scales: Integers,
    pub(super) precision: u8,
    pub(super) scale: u8,
}

impl Decimals {
    /// All the varints are found first, by their last bytes. Then only the wanted ones are decoded, none waiting for
    /// the one before.
    pub(super) fn read(&mut self, reading: &mut Reading, wanted: &Wanted) -> Result<Decimal128Array> {
        let Reading { input, numbers, starts, .. } = reading;
        let simd = Level::new();
        let scales = self.scales.read(input, wanted.count, numbers)?;
        let starts = self.find_starts(input, wanted.count, starts, simd)?;
        let bytes = self.digits.take(input, starts[wanted.count] as usize)?;
        let scale = i64::from(self.scale);
        let (longest, other_scales) = dispatch!(simd, _simd => (
            starts.iter().zip(&starts[1..]).fold(0, |longest, (start, end)| longest.max(end - start)) as usize,
            scales.iter().fold(0, |any, stored| any | (stored ^ scale)) != 0,
        ));
        let mut values = match longest {
            ..=8 => dispatch!(simd, _simd => short_values(bytes, starts, longest, wanted)),
            9..=LONGEST => wanted.map(|at| long_value(&bytes[starts[at] as usize..starts[at + 1] as usize])),
            _ => return Err(too_long()),
        };
        let limit = POWERS_OF_TEN[usize::from(self.precision)].cast_unsigned();
        let mut nulls = wanted.nulls.clone();
        if other_scales {
            // Java's writer drops a value's trailing zeros.
            for (value, stored) in values.iter_mut().zip(wanted.gather(scales, |stored| stored)) {
                *value = self.rescale(*value, stored);
            }
        }
        let surely_fit = !other_scales && longest <= 8 && 1 << (7 * longest - 1) < limit;
        if !surely_fit && values.iter().any(|value| value.unsigned_abs() >= limit) {
            let fit = BooleanBuffer::collect_bool(values.len(), |row| values[row].unsigned_abs() < limit);
            values.iter_mut().filter(|value| value.unsigned_abs() >= limit).for_each(|value| *value = 0);
            nulls = NullBuffer::union(nulls.as_ref(), Some(&fit.into()));
        }
        Ok(Decimal128Array::new(values.into(), nulls).with_precision_and_scale(self.precision, self.scale as i8)?)
    }

    /// A value at the column's scale, or one too large for any column.
    #[inline]
    fn rescale(&self, value: i128, stored: i64) -> i128 {
        let rescaled = match (i64::from(self.scale).saturating_sub(stored), i64::try_from(value)) {
            (up @ 0..=18, Ok(small)) => Some(i128::from(small) * i128::from(POWERS_OF_TEN[up as usize] as i64)),
            (up @ 0..=38, _) => value.checked_mul(POWERS_OF_TEN[up as usize]),
            (-38..0, _) => rescale_decimal(value, stored as u8, self.precision, self.scale),
            (..0, _) | (_, Ok(0)) => Some(0),
            _ => None,
        };
        rescaled.unwrap_or(i128::MAX)
    }

    /// Where each of the next `count` varints starts among the unread bytes, and where the last ends.
    fn find_starts<'a>(
        &mut self,
        input: &mut Input,
        count: usize,
        starts: &'a mut Vec<u32>,
        simd: Level,
    ) -> Result<&'a [u32]> {
        let out = room(starts, 0, count + 1 + VECTOR);
        out[0] = 0;
        let (mut found, mut scanned) = (1, 0);
        while found <= count {
            if scanned > (LONGEST * found).min(i32::MAX as usize) {
                return Err(too_long());
            }
            if !self.digits.want(input, scanned + 1)? {
                return Err(ends_early());
            }
            let (bytes, end) = (self.digits.padded(), self.digits.bytes().len());
            found = dispatch!(simd, simd => find_ends(simd, bytes, scanned..end, found, out));
            scanned = end;
        }
        Ok(&starts[..=count])
    }
}

fn too_long() -> crate::Error {
    corrupt("a decimal has more than 128 bits")
}

/// Adds the position after each byte that ends a varint to `out[found..]`, until it is full. Gives the new `found`.
#[inline(always)]
fn find_ends<S: Simd>(
    simd: S,
    bytes: &[u8],
    range: std::ops::Range<usize>,
    mut found: usize,
    out: &mut [u32],
) -> usize {
    for at in range.clone().step_by(VECTOR) {
        let Some(free) = out[found..].first_chunk_mut() else { break };
        let in_range = u64::MAX >> VECTOR.saturating_sub(range.end - at);
        let ends = u8x64::from_slice(simd, &bytes[at..at + VECTOR]).simd_lt(0x80).to_bitmask() & in_range;
        flatten(simd, ends, at as u32 + 1, free);
        found += ends.count_ones() as usize;
    }
    found
}

/// Decodes varints of at most eight bytes, each from one word.
#[inline(always)]
fn short_values(bytes: &[u8], starts: &[u32], longest: usize, wanted: &Wanted) -> Vec<i128> {
    if longest == 1 {
        return wanted.gather(bytes, |byte| unzigzag(byte.into()).into());
    }
    let word = |start: u32| u64::from_le_bytes(eight_bytes(bytes, start as usize));
    // The loads are apart from the arithmetic, so that the arithmetic is vectorised.
    let squeeze = |word: u64| {
        let last_bytes = !word & 0x8080_8080_8080_8080;
        let word = word & (last_bytes ^ last_bytes.wrapping_sub(1));
        let word = word & 0x007f_007f_007f_007f | (word & 0x7f00_7f00_7f00_7f00) >> 1;
        let word = word & 0x0000_3fff_0000_3fff | (word & 0x3fff_0000_3fff_0000) >> 2;
        unzigzag((word & 0x0fff_ffff | (word >> 32) << 28) as i64)
    };
    let mut values = Vec::with_capacity(wanted.rows());
    let mut words = [0; 256];
    for first in (0..wanted.rows()).step_by(words.len()) {
        let words = &mut words[..(wanted.rows() - first).min(256)];
        match wanted.picks {
            Some(picks) => {
                words.iter_mut().zip(&picks[first..]).for_each(|(out, &at)| *out = word(starts[at as usize]))
            }
            None => words.iter_mut().zip(&starts[first..]).for_each(|(out, &start)| *out = word(start)),
        }
        words.iter_mut().for_each(|word| *word = squeeze(*word) as u64);
        values.extend(words.iter().map(|&word| i128::from(word as i64)));
    }
    values
}

fn long_value(varint: &[u8]) -> i128 {
    let value = varint.iter().rev().fold(0, |value: u128, byte| value << 7 | u128::from(byte & 0x7f));
    (value >> 1) as i128 ^ -((value & 1) as i128)
}
