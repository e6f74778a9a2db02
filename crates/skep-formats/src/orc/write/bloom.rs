//! Bloom filters, with the hashes that the specification fixes. Hive tests them for `=` and `IN`.

use std::f64::consts::LN_2;

use crate::orc::proto::BloomFilter;

/// The most bits in one filter, whatever the row index stride asks for.
const MOST_BITS: f64 = (1 << 27) as f64;

/// The filter of the row group being written.
pub(super) struct Bloom {
    bits: Vec<u8>,
    hash_functions: u32,
}

impl Bloom {
    pub(super) fn new(values: u32, false_positives: f64) -> Self {
        let wanted = (-f64::from(values) * false_positives.ln() / (LN_2 * LN_2)).min(MOST_BITS);
        let bits = (wanted as usize + 1).next_multiple_of(64);
        Self {
            bits: vec![0; bits / 8],
            hash_functions: ((bits as f64 / f64::from(values) * LN_2).round() as u32).max(1),
        }
    }

    /// Adds a number by Thomas Wang's hash.
    pub(super) fn add_integer(&mut self, value: i64) {
        let mix = |key: i64, multiplier: i64, shift: u32| {
            let key = key.wrapping_mul(multiplier);
            key ^ key >> shift
        };
        let key = mix((value << 21).wrapping_add(!value), 1, 24);
        self.add(mix(mix(key, 265, 14), 21, 28).wrapping_mul((1 << 31) + 1).cast_unsigned());
    }

    /// Adds text by Hive's 64-bit variant of Murmur3, which no crate has.
    pub(super) fn add_bytes(&mut self, bytes: &[u8]) {
        let scramble =
            |word: u64| word.wrapping_mul(0x87c3_7b91_1142_53d5).rotate_left(31).wrapping_mul(0x4cf5_ad43_2745_937f);
        let (words, rest) = bytes.as_chunks();
        let hash = words.iter().fold(104_729, |hash: u64, word| {
            (hash ^ scramble(u64::from_le_bytes(*word))).rotate_left(27).wrapping_mul(5).wrapping_add(0x52dc_e729)
        });
        let hash =
            hash ^ scramble(rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))) ^ bytes.len() as u64;
        let avalanche = |hash: u64, multiplier: u64| (hash ^ hash >> 33).wrapping_mul(multiplier);
        self.add([0xff51_afd7_ed55_8ccd, 0xc4ce_b9fe_1a85_ec53, 1].into_iter().fold(hash, avalanche));
    }

    fn add(&mut self, hash: u64) {
        let (mut combined, step, bits) = (hash as i32, (hash >> 32) as i32, 8 * self.bits.len() as u32);
        for _ in 0..self.hash_functions {
            combined = combined.wrapping_add(step);
            let bit = (combined ^ combined >> 31) as u32 % bits;
            self.bits[bit as usize / 8] |= 1 << (bit % 8);
        }
    }

    pub(super) fn len(&self) -> usize {
        self.bits.len()
    }

    /// Gives the filter, and starts an empty one.
    pub(super) fn take(&mut self) -> BloomFilter {
        let empty = vec![0; self.bits.len()];
        BloomFilter { hash_functions: self.hash_functions, bits: std::mem::replace(&mut self.bits, empty).into() }
    }
}
