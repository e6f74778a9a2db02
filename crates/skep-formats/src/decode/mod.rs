//! Fields of text to Arrow arrays, a column at a time.
//!
//! Whatever finds the fields hands a decoder their [`Span`]s. Nested types split theirs and hand the pieces down, so
//! every level gets the same fast paths.

pub(crate) mod binary;
mod fast_paths;
mod fixed;
pub(crate) mod json;
mod kernels;
mod map;
mod nested;
mod primitive;
mod rules;
mod strings;
mod timestamp_formats;

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanBufferBuilder, new_empty_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use fearless_simd::Level;
use skep_types::HiveType;

pub(crate) use rules::{Dialect, Rules};
pub(crate) use timestamp_formats::TimestampFormats;

use crate::Result;

/// How many bytes, of any value, lie before the first field of a [`Text`] and after its last. They let a word or a
/// vector be loaded from either end of any field.
pub(crate) const PADDING: usize = 64;

/// A buffer that holds fields, with [`PADDING`] around them.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub(crate) bytes: &'a [u8],
    /// Every field is known to be valid UTF-8, and to hold no escape.
    pub(crate) clean: bool,
    pub(crate) simd: Level,
}

impl<'a> Text<'a> {
    /// A field's bytes, unless it is missing.
    #[inline]
    pub(crate) fn get(&self, span: Span) -> Option<&'a [u8]> {
        self.bytes.get(span.start as usize..span.end as usize)
    }

    /// The first byte of a JSON value. A missing one starts as `null` does.
    #[inline(always)]
    fn first(&self, span: Span) -> u8 {
        if span.start < span.end { self.bytes[span.start as usize] } else { b'n' }
    }
}

/// Where a field lies in a [`Text`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// A field that its row lacks. Its length is `u32::MAX`, which no fast path takes.
    pub(crate) const MISSING: Self = Self { start: PADDING as u32, end: PADDING as u32 - 1 };

    #[inline(always)]
    pub(crate) fn of(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// The field that ends one byte before the next one starts.
    #[inline(always)]
    pub(crate) fn before_separator(start: u32, next: u32) -> Self {
        // As one word, this is a load, an addition and a store.
        let both = (u64::from(start) | u64::from(next) << 32) - (1 << 32);
        Self { start: both as u32, end: (both >> 32) as u32 }
    }

    #[inline(always)]
    fn len(self) -> u32 {
        self.end.wrapping_sub(self.start)
    }
}

/// Puts in the span of each row that has one in `sparse`. Both list rows by a number that ascends.
pub(crate) fn overlay(sparse: &[(u32, Span)], rows: impl Iterator<Item = u32>, spans: &mut [Span]) {
    let mut rows = rows.zip(spans).peekable();
    let Some((first, _)) = rows.peek() else { return };
    for (wanted, value) in &sparse[sparse.partition_point(|(row, _)| row < first)..] {
        while rows.next_if(|(row, _)| row < wanted).is_some() {}
        match rows.peek_mut() {
            Some((row, span)) if row == wanted => **span = *value,
            Some(_) => {}
            None => return,
        }
    }
}

/// Builds one column.
pub(crate) trait Decoder: Send {
    /// Adds a value for each span, and says how many values were NULL because they did not parse.
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64>;

    /// Takes the values added since the last call.
    fn finish(&mut self) -> Result<ArrayRef>;
}

/// The decoder of a type whose own separator, if it needs one, is at `level`. The rules must have enough levels.
pub(crate) fn decoder(hive_type: &HiveType, rules: &Arc<Rules>, level: usize) -> Box<dyn Decoder> {
    match hive_type {
        HiveType::Array(element) => Box::new(nested::ArrayDecoder::new(element, rules, level)),
        HiveType::Map(key, value) => Box::new(map::MapDecoder::new(key, value, rules, level)),
        HiveType::Struct(fields) => Box::new(nested::StructDecoder::new(fields, rules, level)),
        HiveType::Union(members) => Box::new(nested::UnionDecoder::new(members, rules, level)),
        _ => primitive::decoder(hive_type, rules),
    }
}

/// Joins the pieces of a column and empties the list.
pub(crate) fn join(pieces: &mut Vec<ArrayRef>, data_type: &DataType) -> Result<ArrayRef> {
    Ok(match std::mem::take(pieces).as_slice() {
        [] => new_empty_array(data_type),
        [only] => only.clone(),
        several => arrow::compute::concat(&several.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
    })
}

/// The rows that are NULL. Listing them costs a column without NULLs nothing.
#[derive(Default)]
struct NullRows(Vec<usize>);

impl NullRows {
    #[inline]
    fn push(&mut self, row: usize) {
        self.0.push(row);
    }

    fn finish(&mut self, rows: usize) -> Option<NullBuffer> {
        if self.0.is_empty() {
            return None;
        }
        let mut valid = BooleanBufferBuilder::new(rows);
        valid.append_n(rows, true);
        self.0.drain(..).for_each(|row| valid.set_bit(row, false));
        Some(valid.finish().into())
    }
}

/// The values of the array being built, in a vector that starts at the size of the last one.
#[derive(Default)]
struct Growing<T> {
    values: Vec<T>,
    expected: usize,
}

impl<T> Growing<T> {
    fn make_room(&mut self, more: usize) {
        self.values.reserve(more.max(std::mem::take(&mut self.expected)));
    }

    fn take(&mut self) -> Vec<T> {
        let mut values = std::mem::take(&mut self.values);
        if values.len() < values.capacity() / 2 {
            values.shrink_to_fit();
        }
        self.expected = values.len() + values.len() / 16;
        values
    }
}

impl<T> Deref for Growing<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.values
    }
}

impl<T> DerefMut for Growing<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.values
    }
}
