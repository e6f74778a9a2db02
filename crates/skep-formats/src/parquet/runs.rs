//! Small integers as runs that are repeated or bit-packed: levels, dictionary keys and truth values.

use std::ops::Range;

use arrow::buffer::BooleanBuffer;
use fearless_simd::{Level, dispatch};

use super::corrupt;
use super::plain::too_few;
use crate::{Result, varint};

const BITS_A_STEP: usize = 56;
const SHORT_RUN: usize = 32;

/// A place among the runs of a page, which must be [padded](super::pages::PADDING).
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Runs {
    width: usize,
    /// The next run's header, and the end of all.
    next: usize,
    end: usize,
    /// The values that remain of this run.
    left: usize,
    run: Run,
}

#[derive(Debug, Clone, Copy)]
enum Run {
    Repeated(u32),
    /// The bit at which the next value starts.
    Packed(usize),
}

impl Default for Run {
    fn default() -> Self {
        Self::Repeated(0)
    }
}

impl Runs {
    /// Endless zeros: the levels of a column that stores none.
    pub(super) const ZEROS: Self = Self { width: 0, next: 0, end: 0, left: usize::MAX, run: Run::Repeated(0) };

    pub(super) fn new(bytes: Range<usize>, width: usize) -> Result<Self> {
        match width {
            0 => Ok(Self::ZEROS),
            1..=32 => Ok(Self { width, next: bytes.start, end: bytes.end, ..Self::default() }),
            _ => Err(corrupt("a page has keys of more than 32 bits")),
        }
    }

    /// One packed run with no header. `width` is from 1 to 32.
    pub(super) fn packed(bytes: Range<usize>, width: usize) -> Self {
        Self {
            width,
            next: bytes.end,
            end: bytes.end,
            left: bytes.len() * 8 / width,
            run: Run::Packed(bytes.start * 8),
        }
    }

    /// Passes over the next `count` values if it is quick to see that they all equal `value`.
    pub(super) fn skip_if_all(&mut self, page: &[u8], value: u32, count: usize) -> Result<bool> {
        self.fill(page)?;
        let all = matches!(self.run, Run::Repeated(repeated) if repeated == value) && self.left >= count;
        self.left -= if all { count } else { 0 };
        Ok(all)
    }

    pub(super) fn skip(&mut self, page: &[u8], mut count: usize) -> Result<()> {
        while count > 0 {
            self.fill(page)?;
            count -= self.advance(count);
        }
        Ok(())
    }

    /// Appends `count` values.
    pub(super) fn read(&mut self, page: &[u8], count: usize, out: &mut Vec<u32>) -> Result<()> {
        let mut filled = out.len();
        out.resize(filled + count, 0);
        while filled < out.len() {
            if self.left == 0 {
                filled += self.read_short_repeats(page, &mut out[filled..]);
            }
            self.fill(page)?;
            let (run, count) = (self.run, self.advance(out.len() - filled));
            match run {
                Run::Repeated(value) => out[filled..][..count].fill(value),
                Run::Packed(bit) => unpack(page, bit, self.width, &mut out[filled..][..count]),
            }
            filled += count;
        }
        Ok(())
    }

    /// Writes the whole runs that come next while they are short repeats, as of an order's key on each of its lines,
    /// and says how many values they had. It leaves room for at least one more.
    fn read_short_repeats(&mut self, page: &[u8], out: &mut [u32]) -> usize {
        let (length, mut next, mut filled) = (self.width.div_ceil(8), self.next, 0);
        dispatch!(Level::new(), _simd => {
            while next + length < self.end
                && is_short_repeat(page[next])
                && let Some(room) = out[filled..].first_chunk_mut::<SHORT_RUN>()
            {
                // Writing as many for every run leaves the processor no length to guess.
                room.fill(value_at(page, (next + 1) * 8, length * 8));
                filled += usize::from(page[next] >> 1);
                next += 1 + length;
            }
        });
        self.next = next;
        filled
    }

    /// Of the next `count` values, appends those at these rising positions, which count from `first`.
    pub(super) fn pick(
        &mut self,
        page: &[u8],
        count: usize,
        (mut picks, mut first): (&[u32], usize),
        out: &mut Vec<u32>,
    ) -> Result<()> {
        if picks.len() > count / 8 || (self.next < self.end && is_short_repeat(page[self.next])) {
            let mut all = Vec::new();
            self.read(page, count, &mut all)?;
            out.extend(picks.iter().map(|&pick| all[pick as usize - first]));
            return Ok(());
        }
        let end = first + count;
        out.reserve(picks.len());
        while first < end {
            self.fill(page)?;
            let (run, width, count) = (self.run, self.width, self.advance(end - first));
            while let [pick, rest @ ..] = picks
                && (*pick as usize) < first + count
            {
                out.push(match run {
                    Run::Repeated(value) => value,
                    Run::Packed(bit) => value_at(page, bit + (*pick as usize - first) * width, width),
                });
                picks = rest;
            }
            first += count;
        }
        Ok(())
    }

    /// Which of the next `count` values equal `value`.
    pub(super) fn equal_to(&mut self, page: &[u8], value: u32, count: usize) -> Result<BooleanBuffer> {
        if (self.width, value) != (1, 1) {
            let mut values = Vec::new();
            self.read(page, count, &mut values)?;
            return Ok(BooleanBuffer::collect_bool(count, |at| values[at] == value));
        }
        // Each step writes two whole words, and the next one keeps only the bits before its own.
        let (mut words, mut filled) = (vec![0_u64; count / 64 + 2], 0);
        while filled < count {
            self.fill(page)?;
            let (run, count) = (self.run, self.advance(count - filled));
            for done in (0..count).step_by(BITS_A_STEP) {
                let bits = match run {
                    Run::Repeated(repeated) => 0_u64.wrapping_sub((repeated == 1).into()),
                    Run::Packed(bit) => word_at(page, bit + done),
                };
                let (word, shift) = ((filled + done) / 64, (filled + done) % 64);
                words[word] = words[word] & !(u64::MAX << shift) | bits << shift;
                words[word + 1] = bits >> 1 >> (63 - shift);
            }
            filled += count;
        }
        Ok(BooleanBuffer::new(words.into(), 0, count))
    }

    /// Passes over as many of `most` values as this run has, and says how many.
    fn advance(&mut self, most: usize) -> usize {
        let count = most.min(self.left);
        self.left -= count;
        if let Run::Packed(bit) = &mut self.run {
            *bit += count * self.width;
        }
        count
    }

    /// Moves on to a run that has values left.
    #[inline]
    fn fill(&mut self, page: &[u8]) -> Result<()> {
        while self.left == 0 {
            let mut bytes = page.get(self.next..self.end).unwrap_or_default();
            let header = varint::read_unsigned(&mut bytes).ok_or_else(too_few)?;
            let (start, count) = (self.end - bytes.len(), (header >> 1).min(u32::MAX.into()) as usize);
            if header & 1 == 1 {
                // Some writers leave out the unused end of the last run.
                let length = bytes.len().min(count * self.width);
                (self.run, self.left, self.next) = (Run::Packed(start * 8), length * 8 / self.width, start + length);
            } else {
                let length = self.width.div_ceil(8);
                let count = if length <= bytes.len() { count } else { 0 };
                (self.run, self.left) = (Run::Repeated(value_at(page, start * 8, length * 8)), count);
                self.next = start + length;
            }
        }
        Ok(())
    }
}

/// Whether a run's header starts with this byte, and is that of fewer than [`SHORT_RUN`] equal values.
#[inline(always)]
fn is_short_repeat(header: u8) -> bool {
    header & 1 == 0 && usize::from(header >> 1) < SHORT_RUN
}

#[inline(always)]
fn value_at(page: &[u8], bit: usize, width: usize) -> u32 {
    (word_at(page, bit) & ((1 << width) - 1)) as u32
}

/// At least [`BITS_A_STEP`] bits.
#[inline(always)]
fn word_at(page: &[u8], bit: usize) -> u64 {
    u64::from_le_bytes(page[bit / 8..][..8].try_into().expect("eight bytes")) >> (bit % 8)
}

fn unpack(page: &[u8], mut bit: usize, width: usize, mut out: &mut [u32]) {
    while !bit.is_multiple_of(8)
        && let Some(value) = out.split_off_first_mut()
    {
        *value = value_at(page, bit, width);
        bit += width;
    }
    let (groups, rest) = out.as_chunks_mut();
    macro_rules! by_width {
        ($($width:literal)*) => {
            [$(unpack_groups::<$width>),*][width - 1](&page[bit / 8..], groups)
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    bit += groups.len() * 8 * width;
    for (index, value) in rest.iter_mut().enumerate() {
        *value = value_at(page, bit + index * width, width);
    }
}

/// Eight values take a whole number of bytes, so with a constant width every offset and shift is a constant too.
fn unpack_groups<const WIDTH: usize>(bytes: &[u8], groups: &mut [[u32; 8]]) {
    for (index, group) in groups.iter_mut().enumerate() {
        let window = &bytes[index * WIDTH..][..WIDTH + 8];
        *group = std::array::from_fn(|value| value_at(window, value * WIDTH, WIDTH));
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::super::pages::PADDING;
    use super::*;

    proptest! {
        #[test]
        fn repeats_of_any_width_are_read_in_any_steps(
            runs in vec((0..70_usize, any::<u32>()), 1..60),
            width in 1..=32_usize,
            step in 1..400_usize,
        ) {
            let (mut page, mut expected, mut found) = (Vec::new(), Vec::new(), Vec::new());
            for (count, value) in runs.into_iter().map(|(count, value)| (count, value >> (32 - width))) {
                varint::write_unsigned(&mut page, count as u64 * 2);
                page.extend(&value.to_le_bytes()[..width.div_ceil(8)]);
                expected.resize(expected.len() + count, value);
            }
            let mut runs = Runs::new(0..page.len(), width).unwrap();
            page.extend([2; PADDING]);
            expected.chunks(step).for_each(|chunk| runs.read(&page, chunk.len(), &mut found).unwrap());
            prop_assert_eq!(&found, &expected);
            prop_assert!(runs.read(&page, step, &mut found).is_err());
        }

        #[test]
        fn bits_and_picks_agree_with_reading_every_value(
            runs in vec(prop_oneof![(1..200_u64, 0..2_u8).prop_map(Ok), vec(any::<u8>(), 1..40).prop_map(Err)], 1..20),
            skipped: prop::sample::Index,
            stride in 1..30_usize,
        ) {
            let (mut page, mut count) = (Vec::new(), 0);
            for run in runs {
                let (header, values, bytes) = match run {
                    Ok((values, value)) => (values << 1, values as usize, vec![value]),
                    Err(bytes) => ((bytes.len() as u64) << 1 | 1, 8 * bytes.len(), bytes),
                };
                varint::write_unsigned(&mut page, header);
                page.extend(bytes);
                count += values;
            }
            let (mut runs, skipped) = (Runs::new(0..page.len(), 1).unwrap(), skipped.index(count));
            page.extend([0xA5; PADDING]);
            runs.skip(&page, skipped).unwrap();
            let (count, mut all, mut picked) = (count - skipped, Vec::new(), Vec::new());
            runs.clone().read(&page, count, &mut all).unwrap();
            let ones = runs.clone().equal_to(&page, 1, count).unwrap();
            prop_assert_eq!(ones, all.iter().map(|value| *value == 1).collect());
            runs.pick(&page, count, (&Vec::from_iter((7..count as u32 + 7).step_by(stride)), 7), &mut picked).unwrap();
            prop_assert_eq!(picked, Vec::from_iter(all.into_iter().step_by(stride)));
        }
    }
}
