//! Streams of integers, in both versions of the run-length encoding.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch};

use super::unpack::{WIDTHS, eight_bytes, unpack, width_code};
use crate::Result;
use crate::orc::corrupt;
use crate::orc::input::{Input, Positions, Stream, room};
use crate::varint::{self, unzigzag};

const LONGEST_RUN: usize = 512;
/// The most that a run takes: its header, base, values and patches.
const RUN_BYTES: usize = 4 + 8 + 8 * LONGEST_RUN + 8 * 31;
/// A run's values, and what unpacking in eights writes after them.
const RUN_ROOM: usize = LONGEST_RUN + 16;

/// How a stream's integers are spelt.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub(super) is_signed: bool,
    pub(super) is_version_2: bool,
}

pub(super) struct Integers {
    pub(super) stream: Stream,
    spelling: Spelling,
    /// The rest of the last run.
    left: Vec<i64>,
    simd: Level,
}

impl Integers {
    pub(super) fn new(stream: Stream, spelling: Spelling) -> Self {
        Self { stream, spelling, left: Vec::new(), simd: Level::new() }
    }

    /// Decodes the next values into the start of `scratch`.
    pub(super) fn read<'a>(&mut self, input: &mut Input, count: usize, scratch: &'a mut Vec<i64>) -> Result<&'a [i64]> {
        let mut filled = self.left.len();
        room(scratch, 0, filled).copy_from_slice(&self.left);
        while filled < count {
            // Runs are decoded only while the longest possible one is at hand, so none is cut by the end of a chunk.
            let reserve = if self.stream.want(input, RUN_BYTES)? { RUN_BYTES } else { 1 };
            let bytes = Cursor { padded: self.stream.padded(), at: 0, end: self.stream.bytes().len() };
            let out = room(scratch, filled, (count - filled).min(1 << 16) + RUN_ROOM);
            let (used, made) = dispatch!(self.simd, _simd => runs(bytes, reserve, self.spelling, out))
                .ok_or_else(|| corrupt("a run of integers is cut or malformed"))?;
            self.stream.advance(used);
            filled += made;
        }
        self.left.clear();
        self.left.extend_from_slice(&scratch[count..filled]);
        Ok(&scratch[..count])
    }

    pub(super) fn seek(&mut self, input: &mut Input, positions: &mut Positions, scratch: &mut Vec<i64>) -> Result<()> {
        self.stream.seek(input, positions)?;
        self.left.clear();
        self.read(input, super::values_into_run(positions)?, scratch).map(drop)
    }
}

/// Decodes runs until `out` has no room for another. Gives the bytes used and the values made.
#[inline(always)]
fn runs(mut bytes: Cursor, reserve: usize, spelling: Spelling, out: &mut [i64]) -> Option<(usize, usize)> {
    let mut made = 0;
    loop {
        let (header, run) = (bytes.byte()?, &mut out[made..made + RUN_ROOM]);
        made += if !spelling.is_version_2 {
            version_1(&mut bytes, header, spelling.is_signed, run)?
        } else if let Some(short) = ShortRun::of(header, bytes.padded[bytes.at]) {
            short.decode(&mut bytes, spelling.is_signed, run)?
        } else {
            match header >> 6 {
                1 => direct(&mut bytes, header, spelling.is_signed, run)?,
                2 => patched_base(&mut bytes, header, run)?,
                _ => delta(&mut bytes, header, spelling.is_signed, run)?,
            }
        };
        if made + RUN_ROOM >= out.len() || bytes.end - bytes.at < reserve {
            return Some((bytes.at, made));
        }
    }
}

#[inline(always)]
fn version_1(bytes: &mut Cursor, header: u8, is_signed: bool, out: &mut [i64]) -> Option<usize> {
    if header < 0x80 {
        let (count, step) = (usize::from(header) + 3, bytes.byte()?.cast_signed());
        progression(bytes.varint(is_signed)?, step.into(), &mut out[..count]);
        return Some(count);
    }
    let count = 256 - usize::from(header);
    for value in &mut out[..count] {
        *value = bytes.varint(is_signed)?;
    }
    Some(count)
}

/// A short repeat, or a direct run that fits one word. Columns of few distinct values switch between the two at random,
/// so both take one path, with no branch to mispredict.
struct ShortRun {
    count: usize,
    width: u32,
    /// The bits from one value to the next, which are none in a repeat.
    step: u32,
    /// The bytes after the header's first: the rest of it, and the values.
    header_bytes: usize,
    value_bytes: usize,
}

impl ShortRun {
    const MOST_VALUES: usize = 16;

    #[inline(always)]
    fn of(header: u8, second: u8) -> Option<Self> {
        let is_repeat = header < 0x40;
        let choose = |repeat: usize, direct: usize| select_unpredictable(is_repeat, repeat, direct);
        let count = choose(usize::from(header & 7) + 3, (usize::from(header & 1) << 8 | usize::from(second)) + 1);
        let width = choose(usize::from(header & 0x38) + 8, width(header >> 1).into());
        let bits = choose(width, count * width);
        let (step, header_bytes, value_bytes) = (choose(0, width) as u32, choose(0, 1), bits.div_ceil(8));
        let is_short = (header < 0x80) & (count <= Self::MOST_VALUES) & (bits <= 64);
        is_short.then_some(Self { count, width: width as u32, step, header_bytes, value_bytes })
    }

    #[inline(always)]
    fn decode(self, bytes: &mut Cursor, is_signed: bool, out: &mut [i64]) -> Option<usize> {
        let word =
            u64::from_be_bytes(eight_bytes(bytes.take(self.header_bytes + self.value_bytes)?, self.header_bytes));
        let sign = u64::from(is_signed);
        for (value, lane) in out[..Self::MOST_VALUES].iter_mut().zip(0..) {
            let stored = word << (lane * u64::from(self.step) % 64) >> (64 - self.width);
            *value = (stored >> sign ^ (stored & sign).wrapping_neg()) as i64;
        }
        Some(self.count)
    }
}

#[inline(always)]
fn direct(bytes: &mut Cursor, header: u8, is_signed: bool, out: &mut [i64]) -> Option<usize> {
    let count = bytes.run_length(header)?;
    bytes.unpack(width(header >> 1), count, out)?;
    if is_signed {
        out[..count.next_multiple_of(8)].iter_mut().for_each(|value| *value = unzigzag(*value));
    }
    Some(count)
}

/// Values above a base, packed too narrowly for a few of them, whose high bits follow as patches.
fn patched_base(bytes: &mut Cursor, header: u8, out: &mut [i64]) -> Option<usize> {
    let (value_width, count) = (width(header >> 1), bytes.run_length(header)?);
    let (third, fourth) = (bytes.byte()?, bytes.byte()?);
    let (base_bytes, patch_width) = (usize::from(third >> 5) + 1, width(third));
    let (gap_width, patch_count) = ((fourth >> 5) + 1, usize::from(fourth & 31));
    let (stored, sign) = (bytes.big_endian(base_bytes)?, 1 << (8 * base_bytes - 1));
    let base = if stored & sign == 0 { stored } else { -(stored & !sign) };
    bytes.unpack(value_width, count, out)?;

    let mut patches = [0; 32];
    bytes.unpack(*WIDTHS.get(width_code((gap_width + patch_width).into()))?, patch_count, &mut patches)?;
    let (out, mut at) = (&mut out[..count], 0);
    for patch in patches[..patch_count].iter().map(|patch| patch.cast_unsigned()) {
        at += (patch >> patch_width) as usize;
        *out.get_mut(at)? |= (patch & ((1 << patch_width) - 1)).checked_shl(value_width.into())? as i64;
    }
    out.iter_mut().for_each(|value| *value = value.wrapping_add(base));
    Some(count)
}

#[inline(always)]
fn delta(bytes: &mut Cursor, header: u8, is_signed: bool, out: &mut [i64]) -> Option<usize> {
    let count = bytes.run_length(header)?;
    let (first, step) = (bytes.varint(is_signed)?, bytes.varint(true)?);
    if header >> 1 & 31 == 0 {
        progression(first, step, &mut out[..count]);
        return Some(count);
    }
    // The other steps have no sign: they all go the way of the first.
    let (mut last, direction) = (first.wrapping_add(step), step >> 63);
    (out[0], out[1]) = (first, last);
    bytes.unpack(width(header >> 1), count.checked_sub(2)?, &mut out[2..])?;
    for value in &mut out[2..count] {
        last = last.wrapping_add((*value ^ direction).wrapping_sub(direction));
        *value = last;
    }
    Some(count)
}

#[inline(always)]
fn progression(mut next: i64, step: i64, out: &mut [i64]) {
    for value in out {
        *value = next;
        next = next.wrapping_add(step);
    }
}

#[inline(always)]
fn width(code: u8) -> u8 {
    WIDTHS[usize::from(code & 31)]
}

/// Reads the bytes before `end`, and may look into the padding after it.
struct Cursor<'a> {
    padded: &'a [u8],
    at: usize,
    end: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let start = self.at;
        self.at += length;
        (self.at <= self.end).then(|| &self.padded[start..])
    }

    #[inline(always)]
    fn byte(&mut self) -> Option<u8> {
        self.take(1).map(|bytes| bytes[0])
    }

    #[inline(always)]
    fn run_length(&mut self, header: u8) -> Option<usize> {
        Some((usize::from(header & 1) << 8 | usize::from(self.byte()?)) + 1)
    }

    #[inline(always)]
    fn big_endian(&mut self, length: usize) -> Option<i64> {
        Some((u64::from_be_bytes(eight_bytes(self.take(length)?, 0)) >> (64 - 8 * length)) as i64)
    }

    #[inline(always)]
    fn varint(&mut self, is_signed: bool) -> Option<i64> {
        let mut rest = self.padded.get(self.at..self.end)?;
        let value = varint::read_unsigned(&mut rest)?.cast_signed();
        self.at = self.end - rest.len();
        Some(if is_signed { unzigzag(value) } else { value })
    }

    #[inline(always)]
    fn unpack(&mut self, width: u8, count: usize, out: &mut [i64]) -> Option<()> {
        unpack(width, self.take((count * usize::from(width)).div_ceil(8))?, count, out);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::orc::input::PADDING;

    fn decode(run: &[u8], is_version_2: bool) -> Option<Vec<i64>> {
        let (padded, mut out) = ([run, &[0; PADDING]].concat(), [0; RUN_ROOM + 1]);
        let bytes = Cursor { padded: &padded, at: 0, end: run.len() };
        let (used, made) = runs(bytes, 1, Spelling { is_signed: false, is_version_2 }, &mut out)?;
        assert_eq!(used, run.len());
        Some(out[..made].to_vec())
    }

    #[test]
    fn each_kind_of_run_decodes_and_a_cut_one_does_not() {
        let runs: [(&[u8], bool, &[i64]); 7] = [
            (&[0x01, 0xfe, 0x09], false, &[9, 7, 5, 3]),
            (&[0xfe, 0x81, 0x01, 0x04], false, &[129, 4]),
            (&[0x08, 0x01, 0x02], true, &[258, 258, 258]),
            (&[0x44, 0x02, 0b1110_0101, 0], true, &[7, 1, 2]),
            (&[0x82, 0x02, 0x01, 0x01, 0x85, 0b0110_1100, 0b1110_0000], true, &[-4, 9, -2]),
            (&[0xc0, 0x02, 0x0a, 0x03], true, &[10, 8, 6]),
            (&[0xc2, 0x03, 0x0a, 0x01, 0b1100_0000], true, &[10, 9, 6, 6]),
        ];
        for (run, is_version_2, values) in runs {
            assert_eq!(decode(run, is_version_2).as_deref(), Some(values));
            assert_eq!(decode(&run[..run.len() - 1], is_version_2), None);
        }
    }
}
