//! MD5 of several short values at once. One digest is a chain of dependent steps, so only this fills the processor.

use std::array::from_fn;
use std::sync::LazyLock;

use md5::{Digest, Md5};

const LANES: usize = 16;
/// The longest value that fits in one block with its padding.
const LONGEST: usize = 55;
const START: [u32; 4] = [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476];

/// The constant of each step, as RFC 1321 defines it.
static SINES: LazyLock<[u32; 64]> =
    LazyLock::new(|| from_fn(|step| (libm::sin(step as f64 + 1.0).abs() * 4_294_967_296.0) as u32));

type Words = [u32; LANES];

pub(super) fn digests(values: &[&[u8]]) -> Vec<[u8; 16]> {
    let mut digests = Vec::with_capacity(values.len());
    for group in values.chunks(LANES) {
        let state = compress(&blocks(group));
        digests.extend(group.iter().enumerate().map(|(lane, value)| -> [u8; 16] {
            if value.len() > LONGEST {
                return Md5::digest(value).into();
            }
            (0..4)
                .fold(0, |all, word| all | u128::from(state[word][lane].wrapping_add(START[word])) << (32 * word))
                .to_le_bytes()
        }));
    }
    digests
}

fn blocks(group: &[&[u8]]) -> [Words; 16] {
    let mut padded = [[0; 64]; LANES];
    for (block, value) in padded.iter_mut().zip(group).filter(|(_, value)| value.len() <= LONGEST) {
        block[..value.len()].copy_from_slice(value);
        block[value.len()] = 0x80;
        block[56..].copy_from_slice(&(8 * value.len() as u64).to_le_bytes());
    }
    from_fn(|word| from_fn(|lane| u32::from_le_bytes(padded[lane].as_chunks().0[word])))
}

fn compress(block: &[Words; 16]) -> [Words; 4] {
    let mut state = START.map(|word| [word; LANES]);
    round(&mut state, block, 0, [7, 12, 17, 22], |step| step, |b, c, d| d ^ (b & (c ^ d)));
    round(&mut state, block, 16, [5, 9, 14, 20], |step| 5 * step + 1, |b, c, d| c ^ (d & (b ^ c)));
    round(&mut state, block, 32, [4, 11, 16, 23], |step| 3 * step + 5, |b, c, d| b ^ c ^ d);
    round(&mut state, block, 48, [6, 10, 15, 21], |step| 7 * step, |b, c, d| c ^ (b | !d));
    state
}

#[inline(always)]
fn round(
    [a, b, c, d]: &mut [Words; 4],
    block: &[Words; 16],
    first: usize,
    shifts: [u32; 4],
    word_of: impl Fn(usize) -> usize,
    mix: impl Fn(u32, u32, u32) -> u32,
) {
    let sines = &*SINES;
    for step in (first..first + 16).step_by(4) {
        let input = |offset: usize| (&block[word_of(step + offset) % 16], sines[step + offset], shifts[offset]);
        advance(a, [b, c, d], input(0), &mix);
        advance(d, [a, b, c], input(1), &mix);
        advance(c, [d, a, b], input(2), &mix);
        advance(b, [c, d, a], input(3), &mix);
    }
}

#[inline(always)]
fn advance(
    a: &mut Words,
    [b, c, d]: [&Words; 3],
    (words, sine, shift): (&Words, u32, u32),
    mix: impl Fn(u32, u32, u32) -> u32,
) {
    for lane in 0..LANES {
        let sum = a[lane].wrapping_add(words[lane]).wrapping_add(sine).wrapping_add(mix(b[lane], c[lane], d[lane]));
        a[lane] = b[lane].wrapping_add(sum.rotate_left(shift));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_agrees_with_the_md5_crate() {
        let bytes: Vec<u8> = (100..=255).collect();
        let values: Vec<_> = (0..70).map(|length| &bytes[length..2 * length]).collect();
        let expected: Vec<[u8; 16]> = values.iter().map(|value| Md5::digest(value).into()).collect();
        assert_eq!(digests(&values), expected);
    }
}
