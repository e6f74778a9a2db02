//! Expanding raw Snappy, as far as is wanted.
//!
//! A block is a chain of short elements, each a literal or a copy of earlier bytes, and a plain decoder spends its time
//! waiting to learn where the next starts. This one works that out for every byte of a window at once, with vector
//! instructions, and then takes a short literal and the copy after it in one step without a branch.

use std::io;

use fearless_simd::{Level, dispatch};

use crate::varint;

/// How many stored bytes are measured at a time.
const WINDOW: usize = 1024;
/// A step reads a word from where it starts.
const LOOK_AHEAD: usize = 8;
/// A step writes at most this much: a literal of four bytes and a copy of 64, in whole words.
const STEP_BYTES: usize = 72;

/// No element stands for more than this many times its own length.
const MOST_EXPANSION: usize = 22;

/// Expands a whole block into the start of `plain`, and gives its length.
pub(crate) fn expand(stored: &[u8], plain: &mut [u8]) -> io::Result<usize> {
    let mut block = Block::new(stored)?;
    let too_long = || io::Error::other("a Snappy block is longer than it should be");
    block.expand(stored, plain.get_mut(..block.length).ok_or_else(too_long)?, block.length)?;
    Ok(block.length)
}

fn damaged() -> io::Error {
    io::Error::other("a Snappy block is damaged")
}

/// How far a block has been expanded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Block {
    /// The number of its plain bytes.
    pub(crate) length: usize,
    read: usize,
    pub(crate) written: usize,
}

impl Block {
    pub(crate) fn new(stored: &[u8]) -> io::Result<Self> {
        let mut rest = stored;
        let length = varint::read_unsigned(&mut rest).and_then(|length| usize::try_from(length).ok());
        let length = length.filter(|length| length / MOST_EXPANSION <= rest.len()).ok_or_else(damaged)?;
        Ok(Self { length, read: stored.len() - rest.len(), written: 0 })
    }

    /// Goes on until `wanted` bytes are there, or until the next element would pass the end of a `plain` that is
    /// shorter than the block. It may write anything after them.
    pub(crate) fn expand(&mut self, stored: &[u8], plain: &mut [u8], wanted: usize) -> io::Result<()> {
        let room = plain.len().min(self.length);
        let mut block = *self;
        dispatch!(Level::new(), _simd => block.expand_within(stored, &mut plain[..room], wanted.min(room)))
            .ok_or_else(damaged)?;
        *self = block;
        if self.written == self.length && self.read != stored.len() { Err(damaged()) } else { Ok(()) }
    }

    #[inline(always)]
    fn expand_within(&mut self, stored: &[u8], plain: &mut [u8], wanted: usize) -> Option<()> {
        let mut step_lengths = [0; WINDOW];
        while self.written < wanted {
            let start = self.read;
            let window = stored[start..].first_chunk();
            if let Some(window) = window {
                measure_steps(window, &mut step_lengths);
            }
            while self.read < start + WINDOW {
                if let Some(window) = window {
                    let (read, written) = take_steps(window, &step_lengths, self.read - start, plain, self.written);
                    (self.read, self.written) = (start + read, written);
                    if read >= WINDOW {
                        break;
                    }
                }
                if self.written == self.length || !self.take_element(stored, plain)? {
                    return Some(());
                }
            }
        }
        Some(())
    }

    /// Takes any one element, if there is room for it.
    #[inline(always)]
    fn take_element(&mut self, stored: &[u8], plain: &mut [u8]) -> Option<bool> {
        let (&tag, mut rest) = stored[self.read..].split_first()?;
        let mut number = |bytes: usize| {
            Some(rest.split_off(..bytes)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
        };
        let high = usize::from(tag >> 2);
        let (length, offset) = match tag & 3 {
            0 if high < 60 => (high + 1, None),
            0 => (number(high - 59)?.checked_add(1)?, None),
            1 => (4 + high % 8, Some((high / 8) << 8 | number(1)?)),
            2 => (high + 1, Some(number(2)?)),
            _ => (high + 1, Some(number(4)?)),
        };
        let (start, end) = (self.written, self.written.checked_add(length).filter(|end| *end <= self.length)?);
        if end > plain.len() {
            return Some(false);
        }
        match offset {
            None => {
                match (rest.first_chunk::<16>(), plain[start..].first_chunk_mut()) {
                    (Some(from), Some(to)) if length <= 16 => *to = *from,
                    _ => plain[start..end].copy_from_slice(rest.get(..length)?),
                }
                rest = &rest[length..];
            }
            Some(offset) => repeat(plain, start.checked_sub(offset).filter(|_| offset > 0)?, start, end),
        }
        (self.read, self.written) = (stored.len() - rest.len(), end);
        Some(true)
    }
}

/// Fills `start..end` with the bytes of `from..start`, over and over.
#[inline(always)]
fn repeat(plain: &mut [u8], from: usize, mut start: usize, end: usize) {
    let period = start - from;
    if period < 8
        && let Some(room) = plain[from..].first_chunk_mut::<{ STEP_BYTES + 8 }>()
    {
        let mut word = u64::from_le_bytes(room[..8].try_into().expect("eight bytes")) & !(u64::MAX << (8 * period));
        for bits in [8 * period, 16 * period, 32 * period] {
            word |= word.unbounded_shl(bits as u32);
        }
        let whole_periods = [8, 8, 8, 6, 8, 5, 6, 7][period];
        for at in (period..end - from).step_by(whole_periods) {
            room[at..at + 8].copy_from_slice(&word.to_le_bytes());
        }
        return;
    }
    while start < end {
        let length = (start - from).min(end - start);
        plain.copy_within(from..from + length, start);
        start += length;
    }
}

/// For each byte, how long a step that started there would be: a copy, perhaps after a literal of up to four bytes.
#[inline(always)]
fn measure_steps(window: &[u8; WINDOW + LOOK_AHEAD], lengths: &mut [u8; WINDOW]) {
    let all_if = |condition: bool| 0_u8.wrapping_sub(condition.into());
    for (start, length) in lengths.iter_mut().enumerate() {
        let (tag, with_copy_at) = (window[start], |at: usize| at as u8 + 1 + (window[start + at] & 3));
        *length = all_if(tag & 3 != 0) & with_copy_at(0)
            | all_if(tag == 0) & with_copy_at(2)
            | all_if(tag == 4) & with_copy_at(3)
            | all_if(tag == 8) & with_copy_at(4)
            | all_if(tag == 12) & with_copy_at(5);
    }
}

/// What a tag says if it starts a literal of up to four bytes. For any other it is all zeros.
#[derive(Clone, Copy)]
struct ShortLiteral {
    mask: u64,
    length: u8,
    /// With its tag.
    stored_bits: u8,
}

static SHORT_LITERALS: [ShortLiteral; 256] = {
    let (mut literals, mut length) = ([ShortLiteral { mask: 0, length: 0, stored_bits: 0 }; 256], 1);
    while length <= 4 {
        literals[(length as usize - 1) << 2] =
            ShortLiteral { mask: (1 << (8 * length)) - 1, length, stored_bits: 8 * (length + 1) };
        length += 1;
    }
    literals
};

/// What a tag says if it starts a copy with an offset of one or two bytes. For any other the offset comes out as 0.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct NearCopy {
    length: u8,
    offset_in_tag: u16,
    offset_mask: u16,
}

static NEAR_COPIES: [NearCopy; 256] = {
    let (mut copies, mut high) = ([NearCopy { length: 0, offset_in_tag: 0, offset_mask: 0 }; 256], 0);
    while high < 64 {
        let tag = (high as usize) << 2;
        copies[tag | 1] = NearCopy { length: 4 + high % 8, offset_in_tag: (high as u16 / 8) << 8, offset_mask: 0xFF };
        copies[tag | 2] = NearCopy { length: high + 1, offset_in_tag: 0, offset_mask: 0xFFFF };
        high += 1;
    }
    copies
};

/// Takes steps until the window ends or something else comes, and gives both positions then.
#[inline(always)]
fn take_steps(
    window: &[u8; WINDOW + LOOK_AHEAD],
    lengths: &[u8; WINDOW],
    mut read: usize,
    plain: &mut [u8],
    mut written: usize,
) -> (usize, usize) {
    let last_start = plain.len().saturating_sub(STEP_BYTES);
    while read < WINDOW && written < last_start {
        let stored = u64::from_le_bytes(window[read..read + 8].try_into().expect("eight bytes"));
        let literal = SHORT_LITERALS[usize::from(stored as u8)];
        let stored_copy = stored.wrapping_shr(literal.stored_bits.into());
        let copy = NEAR_COPIES[usize::from(stored_copy as u8)];
        let offset = usize::from(copy.offset_in_tag | (stored_copy >> 8) as u16 & copy.offset_mask);
        if offset < 8 || offset > written {
            break;
        }
        let length = usize::from(literal.length) + usize::from(copy.length);
        // SAFETY: `written + STEP_BYTES` is within `plain`, and no more words than that are written from there. The
        // words that are read start `offset` earlier, which is not before its start.
        unsafe {
            let to = plain.as_mut_ptr().add(written).cast::<u64>();
            let from = to.byte_sub(offset);
            let first = (u64::from_le(from.read_unaligned()) & !literal.mask | stored >> 8 & literal.mask).to_le();
            to.write_unaligned(first);
            to.add(1).write_unaligned(from.add(1).read_unaligned());
            match (length, offset) {
                (..=16, _) => {}
                (_, 8) => to.cast::<[u64; STEP_BYTES / 8]>().write_unaligned([first; _]),
                _ => (2..STEP_BYTES / 8).for_each(|word| to.add(word).write_unaligned(from.add(word).read_unaligned())),
            }
        }
        (read, written) = (read + usize::from(lengths[read]), written + length);
    }
    (read, written)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    /// A block of any elements, also those that no compressor would choose.
    fn block(elements: usize, random: &mut StdRng) -> Vec<u8> {
        let (mut stored, mut plain) = (Vec::new(), 0);
        for _ in 0..elements {
            if plain == 0 || random.random() {
                let length =
                    if random.random_ratio(8, 9) { random.random_range(1..6) } else { random.random_range(6..300) };
                match length - 1 {
                    short @ ..60 => stored.push((short << 2) as u8),
                    long => stored.extend([61 << 2, long as u8, (long >> 8) as u8]),
                }
                stored.resize(stored.len() + length, 0);
                random.fill(stored.rchunks_mut(length).next().unwrap());
                plain += length;
                continue;
            }
            let offset = match random.random_range(0..3) {
                0 => 8,
                1 => random.random_range(1..20),
                _ => random.random_range(1..3000),
            };
            let [low, high] = (plain.min(offset) as u16).to_le_bytes();
            let mut length = random.random_range(1..=64_u8);
            match random.random_range(0..10) {
                ..5 if high < 8 => {
                    length = 4 + length % 8;
                    stored.extend([high << 5 | (length - 4) << 2 | 1, low]);
                }
                ..9 => stored.extend([(length - 1) << 2 | 2, low, high]),
                _ => stored.extend([(length - 1) << 2 | 3, low, high, 0, 0]),
            }
            plain += usize::from(length);
        }
        let mut block = Vec::new();
        varint::write_unsigned(&mut block, plain as u64);
        [block, stored].concat()
    }

    fn in_parts(stored: &[u8], part: usize) -> io::Result<Vec<u8>> {
        let (mut block, mut plain) = (Block::new(stored)?, Vec::new());
        loop {
            plain.resize((plain.len() + part).min(block.length), 0);
            plain.shrink_to_fit();
            block.expand(stored, &mut plain, usize::MAX)?;
            if block.written == block.length {
                return Ok(plain);
            }
        }
    }

    #[test]
    fn sound_and_damaged_blocks_expand_as_the_snap_crate_has_them() {
        // Only a block that is longer than a window gets to the unsafe code.
        let (cases, elements) = if cfg!(miri) { (12, 150..250) } else { (300, 0..1500) };
        for seed in 0..cases {
            let random = &mut StdRng::seed_from_u64(seed);
            let mut stored = block(random.random_range(elements.clone()), random);
            let at = random.random_range(0..stored.len());
            match seed % 3 {
                0 => {}
                1 => stored[at] = random.random(),
                _ => stored.truncate(at),
            }
            let length = Block::new(&stored).ok().map(|block| block.length);
            let expected = length.and_then(|_| snap::raw::Decoder::new().decompress_vec(&stored).ok());
            assert!(expected.is_some() || seed % 3 > 0, "seed {seed}");
            // With no room to spare, a write past the end is one that Miri and Valgrind see.
            let mut plain = vec![0; length.unwrap_or(0)];
            assert_eq!(expand(&stored, &mut plain).ok().map(|_| plain), expected, "seed {seed}");
            assert_eq!(in_parts(&stored, random.random_range(50..elements.end * 10)).ok(), expected, "seed {seed}");
        }
    }
}
