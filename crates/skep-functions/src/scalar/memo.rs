//! Patterns, paths and zones prepared once for each distinct text in a batch.

use std::collections::HashMap;
use std::hash::Hash;

use crate::Result;

/// How many prepared values are kept. A compiled pattern can take megabytes.
pub(super) const CAPACITY: usize = 256;

pub(super) struct Memo<K, V> {
    last: Option<(K, usize)>,
    positions: HashMap<K, usize>,
    values: Vec<V>,
}

impl<K: Copy + Eq + Hash, V> Memo<K, V> {
    pub(super) fn new() -> Self {
        Self { last: None, positions: HashMap::new(), values: Vec::new() }
    }

    /// The value for a key. A constant argument repeats the last key, which costs one comparison.
    #[inline]
    pub(super) fn get(&mut self, key: K, prepare: impl FnOnce(K) -> Result<V>) -> Result<&mut V> {
        let position = match self.last {
            Some((last, position)) if last == key => position,
            _ => self.find(key, prepare)?,
        };
        Ok(&mut self.values[position])
    }

    #[cold]
    fn find(&mut self, key: K, prepare: impl FnOnce(K) -> Result<V>) -> Result<usize> {
        if !self.positions.contains_key(&key) {
            let value = prepare(key)?;
            if self.values.len() == CAPACITY {
                *self = Self::new();
            }
            self.positions.insert(key, self.values.len());
            self.values.push(value);
        }
        Ok(self.last.insert((key, self.positions[&key])).1)
    }
}
