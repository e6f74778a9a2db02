//! The run-length encodings: that of bytes, and version 2 of that of integers.

use crate::orc::read::unpack::{WIDTHS, width_code};
use crate::varint::{write_signed, write_unsigned, zigzag};

const LONGEST_RUN: usize = 512;
const MOST_PATCHES: usize = 31;
/// About what it costs to break off packed values for a run of repeats.
const BREAK_BITS: usize = 56;

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub(super) is_signed: bool,
    /// Whether values keep to the boundaries of bytes, which suits a codec that counts how often each byte comes.
    pub(super) is_aligned: bool,
}

impl Style {
    #[inline(always)]
    fn stored(self, value: i64) -> u64 {
        if self.is_signed { zigzag(value) } else { value.cast_unsigned() }
    }

    #[inline(always)]
    fn width(self, all_bits: u64) -> u32 {
        match bits(all_bits) {
            bits @ ..=8 if self.is_aligned => bits.next_power_of_two(),
            bits if self.is_aligned => bits.next_multiple_of(8),
            bits => fixed_width(bits),
        }
    }
}

fn bits(value: u64) -> u32 {
    (u64::BITS - value.leading_zeros()).max(1)
}

fn fixed_width(bits: u32) -> u32 {
    WIDTHS[width_code(bits)].into()
}

pub(super) fn encode_bytes(mut bytes: &[u8], out: &mut Vec<u8>) {
    while let [first, ..] = *bytes {
        let mut length = bytes.iter().take(130).take_while(|byte| **byte == first).count();
        if length >= 3 {
            out.extend([length as u8 - 3, first]);
        } else {
            let repeat = bytes.windows(3).take(128).position(|three| three[0] == three[1] && three[1] == three[2]);
            length = repeat.unwrap_or(bytes.len().min(128));
            out.push((length as u8).wrapping_neg());
            out.extend_from_slice(&bytes[..length]);
        }
        bytes = &bytes[length..];
    }
}

#[inline(always)]
pub(super) fn encode_integers(values: &[i64], style: Style, out: &mut Vec<u8>) {
    for window in values.chunks(LONGEST_RUN) {
        let shape = Shape::of(window, style);
        if shape.is_progression {
            shape.encode(window, style, out);
            continue;
        }
        let width = shape.step_width.unwrap_or(shape.width).min(shape.width) as usize;
        let mut done = 0;
        for repeat in long_repeats(window, (BREAK_BITS / width).max(2) + 1) {
            encode_run(&window[done..repeat.start], style, out);
            encode_run(&window[repeat.clone()], style, out);
            done = repeat.end;
        }
        if done == 0 { shape.encode(window, style, out) } else { encode_run(&window[done..], style, out) }
    }
}

fn encode_run(values: &[i64], style: Style, out: &mut Vec<u8>) {
    if !values.is_empty() {
        Shape::of(values, style).encode(values, style, out);
    }
}

/// The stretches of at least `shortest` equal values.
#[inline(always)]
fn long_repeats(values: &[i64], shortest: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    // Such a stretch takes in two neighbouring multiples of this, so most values need no look at all.
    let (stride, mut probe, mut done) = (shortest / 2, 0, 0);
    std::iter::from_fn(move || {
        while probe + stride < values.len() {
            let (at, value) = (probe, values[probe]);
            probe += stride;
            if value == values[probe] {
                let start = at - values[done..at].iter().rev().take_while(|other| **other == value).count();
                let end = at + values[at..].iter().take_while(|other| **other == value).count();
                if end - start >= shortest {
                    (probe, done) = (end, end);
                    return Some(start..end);
                }
            }
        }
        None
    })
}

/// What decides how some values are best encoded.
struct Shape {
    min: i64,
    max: i64,
    /// The width of the values as they are.
    width: u32,
    /// Whether they go in equal steps.
    is_progression: bool,
    /// The width of the steps, if they all go the way of the first.
    step_width: Option<u32>,
}

impl Shape {
    #[inline(always)]
    fn of(values: &[i64], style: Style) -> Self {
        let (min, max) = super::statistics::ends(values).unwrap_or_default();
        let width = style.width(style.stored(min) | style.stored(max));
        let mut shape = Self { min, max, width, is_progression: false, step_width: None };
        if values.len() >= 3 && max.checked_sub(min).is_some() {
            let steps = values.iter().zip(&values[1..]).map(|(before, after)| after - before);
            let (least, most) =
                steps.fold((i64::MAX, i64::MIN), |(least, most), step| (least.min(step), most.max(step)));
            shape.is_progression = least == most;
            if least >= 0 || (most <= 0 && values[1] < values[0]) {
                // The code of one bit stands for equal steps.
                shape.step_width = Some(style.width(least.unsigned_abs() | most.unsigned_abs()).max(2));
            }
        }
        shape
    }

    #[inline(always)]
    fn encode(&self, values: &[i64], style: Style, out: &mut Vec<u8>) {
        let step_width =
            self.step_width.filter(|&width| (self.width as usize).saturating_sub(width as usize) * values.len() > 32);
        if self.min == self.max && (3..=10).contains(&values.len()) {
            let value = style.stored(self.min);
            let length = bits(value).div_ceil(8) as usize;
            out.push(((length - 1) << 3 | (values.len() - 3)) as u8);
            out.extend_from_slice(&value.to_be_bytes()[8 - length..]);
        } else if self.is_progression || step_width.is_some() {
            let step_width = step_width.filter(|_| !self.is_progression);
            header(3, step_width.unwrap_or(1), values.len(), out);
            write_unsigned(out, style.stored(values[0]));
            write_signed(out, values[1] - values[0]);
            if let Some(width) = step_width {
                pack(values[1..].iter().zip(&values[2..]).map(|(before, after)| after.abs_diff(*before)), width, out);
            }
        } else if !self.encode_patched(values, style, out) {
            header(1, self.width, values.len(), out);
            pack(values.iter().map(|&value| style.stored(value)), self.width, out);
        }
    }

    /// Encodes the values as their distances from the least, with patches for the few that are far, if that is shorter.
    #[inline(always)]
    fn encode_patched(&self, values: &[i64], style: Style, out: &mut Vec<u8>) -> bool {
        if values.len() < 32 || self.min.unsigned_abs() >= 1 << 55 || self.max.abs_diff(self.min) >= 1 << 55 {
            return false;
        }
        let distances = || values.iter().map(|value| (value - self.min).cast_unsigned());
        // A gap of over 255 takes entries of its own.
        let allowed = (values.len() / 20).min(MOST_PATCHES - 2);
        let is_enough = |width: u32| distances().filter(|distance| distance >> width != 0).count() <= allowed;
        let narrower = |width: u32| match width {
            ..=8 if style.is_aligned => width / 2,
            _ if style.is_aligned => width - 8,
            _ => WIDTHS[width_code(width).max(1) - 1].min(width as u8 - 1).into(),
        };
        // A base that changes from run to run hides repeats from the codec, so it must gain more than a bit.
        let mut width = if style.is_aligned { self.width } else { narrower(self.width) };
        let start = width;
        while width > 1 && is_enough(narrower(width)) {
            width = narrower(width);
        }
        if width == start || (start - width) as usize * values.len() < 256 {
            return false;
        }
        let patch_width = fixed_width(bits(self.max.abs_diff(self.min) >> width));
        let (mut patches, mut last) = (Vec::new(), 0);
        for (at, distance) in distances().enumerate().filter(|(_, distance)| distance >> width != 0) {
            while at - last > 255 {
                patches.push(255 << patch_width);
                last += 255;
            }
            patches.push(((at - last) as u64) << patch_width | distance >> width);
            last = at;
        }
        if patches.is_empty() {
            // Readers expect a patch, and this one changes nothing.
            patches.push(0);
        }
        let base_bytes = (bits(self.min.unsigned_abs()) + 1).div_ceil(8) as usize;
        let base = self.min.unsigned_abs() | u64::from(self.min < 0) << (8 * base_bytes - 1);
        header(2, width, values.len(), out);
        out.extend([((base_bytes - 1) << 5 | width_code(patch_width)) as u8, 7 << 5 | patches.len() as u8]);
        out.extend_from_slice(&base.to_be_bytes()[8 - base_bytes..]);
        pack(distances().map(|distance| distance & ((1 << width) - 1)), width, out);
        pack(patches.into_iter(), fixed_width(8 + patch_width), out);
        true
    }
}

fn header(kind: usize, width: u32, count: usize, out: &mut Vec<u8>) {
    out.extend(((kind << 14 | width_code(width) << 9 | (count - 1)) as u16).to_be_bytes());
}

/// Packs values side by side, the highest bit first, and fills the last byte.
#[inline(always)]
fn pack(values: impl ExactSizeIterator<Item = u64>, width: u32, out: &mut Vec<u8>) {
    let (start, length) = (out.len(), (values.len() * width as usize).div_ceil(8));
    out.resize(start + length + 8, 0);
    let packed = &mut out[start..];
    match width {
        8 => packed.iter_mut().zip(values).for_each(|(bytes, value)| *bytes = value as u8),
        16 => packed
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(values)
            .for_each(|(bytes, value)| *bytes = (value as u16).to_be_bytes()),
        64 => packed.as_chunks_mut().0.iter_mut().zip(values).for_each(|(bytes, value)| *bytes = value.to_be_bytes()),
        _ => {
            let (mut word, mut held, mut at) = (0_u64, 0, 0);
            for value in values {
                (word, held) = (word << width | value, held + width);
                packed[at..at + 8].copy_from_slice(&(word << (64 - held)).to_be_bytes());
                (at, held) = (at + held as usize / 8, held % 8);
            }
        }
    }
    out.truncate(start + length);
}
