//! Maps. As in `LazyMap`, an entry whose key is NULL is dropped, and of equal keys the first wins.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder};
use arrow::buffer::OffsetBuffer;
use arrow::compute::filter;
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};
use skep_types::HiveType;

use super::nested::Parent;
use super::{Decoder, Rules, Span, Text, decoder, join};
use crate::Result;
use crate::carrier::arrow_type;
use crate::evolution::build_map;

/// Up to this size, comparing each key with those before it is quicker than hashing.
const SMALL_MAP: usize = 16;

pub(super) struct MapDecoder {
    parent: Parent,
    key_type: DataType,
    lengths: Vec<usize>,
    keys: Box<dyn Decoder>,
    kept_keys: Vec<ArrayRef>,
    values: Box<dyn Decoder>,
    key_spans: Vec<Span>,
    value_spans: Vec<Span>,
}

impl MapDecoder {
    pub(super) fn new(key: &HiveType, value: &HiveType, rules: &Arc<Rules>, level: usize) -> Self {
        Self {
            parent: Parent::new(rules, level),
            key_type: arrow_type(key),
            lengths: Vec::new(),
            keys: decoder(key, rules, level + 2),
            kept_keys: Vec::new(),
            values: decoder(value, rules, level + 2),
            key_spans: Vec::new(),
            value_spans: Vec::new(),
        }
    }
}

impl Decoder for MapDecoder {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.key_spans.clear();
        self.value_spans.clear();
        let first_row = self.lengths.len();
        for span in spans {
            let (span, before) = (self.parent.add(text, *span), self.key_spans.len());
            let Parent { rules, level, .. } = &self.parent;
            for entry in rules.items(text, span, *level) {
                let (key, value) = rules.split_once(text, entry, level + 1);
                self.key_spans.push(key);
                self.value_spans.push(value);
            }
            self.lengths.push(self.key_spans.len() - before);
        }

        // Keys are equal by value, as `1` and `01` are, so they are decoded before any is dropped.
        let unparsed = self.keys.append(text, &self.key_spans)?;
        let keys = self.keys.finish()?;
        let kept = kept_entries(&keys, &mut self.lengths[first_row..])?;
        let mut flags = kept.values().iter();
        self.value_spans.retain(|_| flags.next() == Some(true));
        self.kept_keys.push(filter(&keys, &kept)?);
        Ok(unparsed + self.values.append(text, &self.value_spans)?)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let keys = join(&mut self.kept_keys, &self.key_type)?;
        let offsets = OffsetBuffer::from_lengths(self.lengths.drain(..));
        build_map(&offsets, keys, self.values.finish()?, self.parent.finish())
    }
}

/// Marks the entries to keep, and shortens each map's length to match.
pub(super) fn kept_entries(keys: &ArrayRef, lengths: &mut [usize]) -> Result<BooleanArray> {
    kept_entries_with(keys, lengths, &mut |_, _| {})
}

/// Takes the position of a key's first entry, and that of a later one.
type OnRepeat<'a> = &'a mut dyn FnMut(usize, usize);

/// Does the same, and tells of each key that comes again.
pub(super) fn kept_entries_with(keys: &ArrayRef, lengths: &mut [usize], on_repeat: OnRepeat) -> Result<BooleanArray> {
    Ok(match keys.as_string_view_opt() {
        Some(strings) if strings.data_buffers().is_empty() => {
            first_keys(keys, lengths, |entry| strings.views()[entry], on_repeat)
        }
        Some(strings) => first_keys(keys, lengths, |entry| strings.value(entry), on_repeat),
        None => {
            let converter = RowConverter::new(vec![SortField::new(keys.data_type().clone())])?;
            let comparable = converter.convert_columns(std::slice::from_ref(keys))?;
            first_keys(keys, lengths, |entry| comparable.row(entry), on_repeat)
        }
    })
}

fn first_keys<K: Eq + Hash>(
    keys: &dyn Array,
    lengths: &mut [usize],
    key: impl Fn(usize) -> K,
    on_repeat: OnRepeat,
) -> BooleanArray {
    let nulls = keys.logical_nulls();
    let mut kept = BooleanBufferBuilder::new(keys.len());
    let mut few: Vec<(K, usize)> = Vec::new();
    for length in lengths {
        let mut many = (*length > SMALL_MAP).then(|| HashMap::with_capacity(*length));
        few.clear();
        for entry in kept.len()..kept.len() + *length {
            let key = key(entry);
            let first = match &mut many {
                _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(entry)) => None,
                Some(many) => Some(*many.entry(key).or_insert(entry)),
                None => few.iter().find(|(seen, _)| *seen == key).map(|(_, first)| *first).or_else(|| {
                    few.push((key, entry));
                    Some(entry)
                }),
            };
            if let Some(first) = first.filter(|first| *first != entry) {
                on_repeat(first, entry);
            }
            kept.append(first == Some(entry));
            *length -= usize::from(first != Some(entry));
        }
    }
    kept.finish().into()
}
