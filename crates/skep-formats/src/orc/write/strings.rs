//! Strings and binaries. A string column starts each stripe with a dictionary, and gives it up if values seldom repeat.

use std::hash::BuildHasher;

use arrow::array::{Array, BinaryViewArray};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::stream::{Plain, Runs, Sink};
use crate::orc::compression::Codec;

/// How many values are seen before the dictionary is first judged.
const TRIAL_VALUES: usize = 10_000;
/// The longest value that a view holds in itself.
const INLINE: u32 = 12;

pub(super) struct Strings {
    /// The values, or with a dictionary its entries once the stripe ends.
    pub(super) bytes: Plain,
    pub(super) lengths: Runs<i64>,
    pub(super) dictionary: Option<Dictionary>,
}

impl Strings {
    pub(super) fn new(codec: Codec, dictionary_threshold: f64) -> Self {
        let dictionary = (dictionary_threshold > 0.0).then(|| Dictionary::new(dictionary_threshold));
        Self { bytes: Plain::default(), lengths: Runs::of_integers(false, codec), dictionary }
    }

    /// Adds values without NULLs, and gives the least and the greatest.
    pub(super) fn write<'a>(&mut self, values: &'a BinaryViewArray) -> (&'a [u8], &'a [u8]) {
        let mut ends = Ends::new(values);
        match &mut self.dictionary {
            Some(dictionary) => {
                dictionary.write(values, &mut ends);
                if dictionary.keys.len() >= TRIAL_VALUES {
                    self.judge_dictionary();
                }
            }
            None => {
                self.lengths.values.extend(values.lengths().map(i64::from));
                for (row, value) in values.bytes_iter().enumerate() {
                    self.bytes.pending.extend_from_slice(value);
                    ends.add(row);
                }
            }
        }
        (values.value(ends.min.1), values.value(ends.max.1))
    }

    /// Gives up a dictionary that does not pay, and writes out the values that it stood for.
    pub(super) fn judge_dictionary(&mut self) {
        let Some(dictionary) = self.dictionary.take_if(|dictionary| !dictionary.pays()) else { return };
        for (group, keys) in dictionary.groups().enumerate() {
            if group > 0 {
                self.bytes.mark();
                self.lengths.mark();
            }
            keys.iter().for_each(|&key| self.push(dictionary.entry(key)));
        }
    }

    /// Writes the dictionary's entries in order, and gives the keys and the number of entries.
    pub(super) fn end_dictionary(&mut self, codec: Codec) -> Option<(Runs<i64>, u32)> {
        let dictionary = self.dictionary.take()?;
        let mut order = Vec::from_iter(0..dictionary.entries.len() as u32);
        order.sort_unstable_by_key(|&key| dictionary.entry(key));
        let mut ranks = vec![0_u32; order.len()];
        for (&key, rank) in order.iter().zip(0..) {
            ranks[key as usize] = rank;
            self.push(dictionary.entry(key));
        }
        let mut runs = Runs::of_integers(false, codec);
        for keys in dictionary.groups() {
            runs.values.extend(keys.iter().map(|&key| i64::from(ranks[key as usize])));
            runs.mark();
        }
        Some((runs, order.len() as u32))
    }

    fn push(&mut self, value: &[u8]) {
        self.bytes.pending.extend_from_slice(value);
        self.lengths.values.push(value.len() as i64);
    }
}

/// The rows of the least and the greatest value so far, each with its first four bytes as a number.
struct Ends<'a> {
    values: &'a BinaryViewArray,
    min: (u32, usize),
    max: (u32, usize),
}

impl<'a> Ends<'a> {
    fn new(values: &'a BinaryViewArray) -> Self {
        let first = (Self::prefix(values, 0), 0);
        Self { values, min: first, max: first }
    }

    #[inline(always)]
    fn prefix(values: &BinaryViewArray, row: usize) -> u32 {
        ((values.views()[row] >> 32) as u32).swap_bytes()
    }

    #[inline(always)]
    fn add(&mut self, row: usize) {
        let (values, prefix) = (self.values, Self::prefix(self.values, row));
        if prefix <= self.min.0 && values.value(row) < values.value(self.min.1) {
            self.min = (prefix, row);
        }
        if prefix >= self.max.0 && values.value(row) > values.value(self.max.1) {
            self.max = (prefix, row);
        }
    }
}

pub(super) struct Dictionary {
    threshold: f64,
    hasher: RandomState,
    table: HashTable<u32>,
    entries: Vec<Distinct>,
    bytes: Vec<u8>,
    /// The entry of each value.
    keys: Vec<u32>,
    /// Where among the keys each row group starts.
    marks: Vec<usize>,
    /// How many arrays have been written.
    writes: u32,
}

struct Distinct {
    /// The whole view of a short value. For a long one, its length and first bytes.
    head: u128,
    start: usize,
    /// The last array that had this value.
    write: u32,
}

impl Distinct {
    #[inline(always)]
    fn value<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.start..][..self.head as u32 as usize]
    }
}

impl Dictionary {
    fn new(threshold: f64) -> Self {
        let (hasher, table, entries, bytes, keys) = Default::default();
        Self { threshold, hasher, table, entries, bytes, keys, marks: vec![0], writes: 0 }
    }

    fn write(&mut self, values: &BinaryViewArray, ends: &mut Ends) {
        self.writes += 1;
        let Self { hasher, table, entries, bytes, keys, writes, .. } = self;
        keys.extend((0..values.len()).zip(values.views().iter()).map(|(row, &view)| {
            let is_short = view as u32 <= INLINE;
            let (head, long) = if is_short { (view, &[][..]) } else { (u128::from(view as u64), values.value(row)) };
            let hash = |head: u128, long: &[u8]| {
                if head as u32 <= INLINE { hasher.hash_one(head) } else { hasher.hash_one(long) }
            };
            let is_same = |&key: &u32| {
                let entry = &entries[key as usize];
                entry.head == head && (is_short || entry.value(bytes) == long)
            };
            let rehash = |&key: &u32| hash(entries[key as usize].head, entries[key as usize].value(bytes));
            let key = match table.entry(hash(head, long), is_same, rehash) {
                Entry::Occupied(found) => *found.get(),
                Entry::Vacant(free) => {
                    entries.push(Distinct { head, start: bytes.len(), write: 0 });
                    bytes.extend_from_slice(values.value(row));
                    *free.insert(entries.len() as u32 - 1).get()
                }
            };
            if std::mem::replace(&mut entries[key as usize].write, *writes) != *writes {
                ends.add(row);
            }
            key
        }));
    }

    pub(super) fn mark(&mut self) {
        self.marks.push(self.keys.len());
    }

    pub(super) fn memory(&self) -> usize {
        self.bytes.len() + size_of_val(&self.keys[..]) + size_of_val(&self.entries[..]) + 5 * self.table.capacity()
    }

    fn pays(&self) -> bool {
        !self.keys.is_empty() && self.entries.len() as f64 <= self.threshold * self.keys.len() as f64
    }

    fn entry(&self, key: u32) -> &[u8] {
        self.entries[key as usize].value(&self.bytes)
    }

    fn groups(&self) -> impl Iterator<Item = &[u32]> {
        let ends = self.marks[1..].iter().copied().chain([self.keys.len()]);
        self.marks.iter().zip(ends).map(|(&start, end)| &self.keys[start..end])
    }
}
