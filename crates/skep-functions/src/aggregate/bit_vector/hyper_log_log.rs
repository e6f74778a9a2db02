//! HyperLogLog with 1,024 registers, which starts as a short list of finer ones.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BinaryViewArray};
use datafusion::arrow::datatypes::{DataType, Int64Type};

use crate::Result;
use crate::aggregate::fold::{Fold, Groups};
use crate::aggregate::state::state;

const INDEX_BITS: u32 = 10;
const REGISTERS: usize = 1 << INDEX_BITS;
const FINE_INDEX_BITS: u32 = 25;
const RANK_BITS: u32 = 6;
/// A longer list could take more bytes than the registers.
const MOST_LISTED: usize = 153;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct HyperLogLog;

state! {
    pub(super) struct Sketch {
        /// In ascending order, each a fine index and then its rank. Empty once there are registers.
        listed: Vec<u32>,
        registers: Vec<u8>,
    }
}

impl Sketch {
    fn add(&mut self, entry: u32) {
        let (index, rank) = (entry >> RANK_BITS, (entry % (1 << RANK_BITS)) as u8);
        if let Some(register) = self.registers.get_mut(index as usize % REGISTERS) {
            *register = rank.max(*register);
            return;
        }
        match self.listed.binary_search_by_key(&index, |listed| listed >> RANK_BITS) {
            Ok(at) => self.listed[at] = self.listed[at].max(entry),
            Err(at) => self.listed.insert(at, entry),
        }
        if self.listed.len() > MOST_LISTED {
            self.use_registers();
        }
    }

    fn use_registers(&mut self) {
        self.registers.resize(REGISTERS, 0);
        std::mem::take(&mut self.listed).into_iter().for_each(|entry| self.add(entry));
    }

    /// Counts by the empty registers while that is the closer estimate, and else by the harmonic mean.
    fn estimate(&self) -> u64 {
        let by_empty = |all: usize, empty: usize| (all as f64 * (all as f64 / empty as f64).ln()).round();
        if self.registers.is_empty() {
            return by_empty(1 << FINE_INDEX_BITS, (1 << FINE_INDEX_BITS) - self.listed.len()).max(1.0) as u64;
        }
        let linear = by_empty(REGISTERS, self.registers.iter().filter(|rank| **rank == 0).count());
        let size = REGISTERS as f32;
        let scale = f64::from(0.7213 / (1.0 + 1.079 / size) * size * size);
        let harmonic = scale / self.registers.iter().map(|rank| (-f64::from(*rank)).exp2()).sum::<f64>();
        (if harmonic <= 2.5 * f64::from(size) && linear.is_finite() { linear } else { harmonic }) as u64
    }

    /// The signature, a byte with the bits of an index and of a register, the estimate, and the list or the registers.
    fn encode(&self) -> Vec<u8> {
        let width = self.registers.iter().max().map_or(0, |most| u8::BITS - most.leading_zeros());
        let mut bytes = vec![b'H', b'L', b'L', (INDEX_BITS << 4 | width) as u8];
        push_varint(&mut bytes, self.estimate());
        if self.registers.is_empty() {
            push_varint(&mut bytes, self.listed.len() as u64);
            for (entry, before) in self.listed.iter().zip([&0].into_iter().chain(&self.listed)) {
                push_varint(&mut bytes, (entry - before).into());
            }
        }
        for eight in self.registers.chunks(8) {
            let packed = eight.iter().fold(0, |packed: u64, rank| packed << width | u64::from(*rank));
            bytes.extend(&packed.to_be_bytes()[8 - width as usize..]);
        }
        bytes
    }
}

impl Fold for HyperLogLog {
    /// `None` before the first row.
    type State = Option<Sketch>;

    fn update(&self, groups: Groups<'_, Self::State>, args: &[ArrayRef]) -> Result<()> {
        let (hashes, present) = (args[0].as_primitive::<Int64Type>(), args[1].as_boolean());
        groups.for_each(|sketch, row| {
            let (sketch, hash) = (sketch.get_or_insert_default(), hashes.value(row));
            if present.value(row) {
                let rank = ((hash >> INDEX_BITS).trailing_zeros() + 1).min((1 << RANK_BITS) - 1);
                sketch.add((hash as u32 % (1 << FINE_INDEX_BITS)) << RANK_BITS | rank);
            }
        });
        Ok(())
    }

    fn merge(&self, sketch: &mut Self::State, later: &Self::State) {
        let Some(later) = later else { return };
        let sketch = sketch.get_or_insert_default();
        later.listed.iter().for_each(|entry| sketch.add(*entry));
        if !later.registers.is_empty() {
            sketch.use_registers();
            sketch.registers.iter_mut().zip(&later.registers).for_each(|(rank, other)| *rank = *other.max(rank));
        }
    }

    fn finish(&self, sketches: &[Self::State], _: &DataType) -> Result<ArrayRef> {
        let encoded = sketches.iter().map(|sketch| sketch.as_ref().map(Sketch::encode).unwrap_or_default());
        Ok(Arc::new(BinaryViewArray::from_iter_values(encoded)))
    }
}

/// The estimate in the bytes that follow the signature.
pub(super) fn stored_estimate(bytes: &[u8]) -> Option<i64> {
    let varint = bytes.get(1..)?;
    let last = varint.iter().take(9).position(|byte| *byte < 0x80)?;
    Some(varint[..=last].iter().rev().fold(0, |number, byte| number << 7 | i64::from(byte & 0x7F)))
}

fn push_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Hive's own 64-bit Murmur3, which is one lane of the 128-bit hash and so agrees with no standard implementation.
pub(super) fn murmur3_64(bytes: &[u8]) -> i64 {
    let scramble =
        |word: u64| word.wrapping_mul(0x87C3_7B91_1142_53D5).rotate_left(31).wrapping_mul(0x4CF5_AD43_2745_937F);
    let (words, tail) = bytes.as_chunks();
    let mut hash = words.iter().fold(104_729, |hash: u64, &word| {
        (hash ^ scramble(u64::from_le_bytes(word))).rotate_left(27).wrapping_mul(5).wrapping_add(0x52DC_E729)
    });
    hash ^= scramble(tail.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte))) ^ bytes.len() as u64;
    hash = (hash ^ hash >> 33).wrapping_mul(0xFF51_AFD7_ED55_8CCD);
    hash = (hash ^ hash >> 33).wrapping_mul(0xC4CE_B9FE_1A85_EC53);
    (hash ^ hash >> 33).cast_signed()
}
