//! Reading and building the columns that the kit's row loops do not cover: lists, and text from NULL arguments.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, ByteView, ListArray, MAX_INLINE_VIEW_LEN, NullBufferBuilder, StringViewArray,
    StringViewBuilder,
};
use datafusion::arrow::buffer::{NullBuffer, OffsetBuffer};
use skep_formats::carrier;

use crate::complex::map_of;
use crate::kit::*;

/// Whether every value is ASCII, so that positions are byte offsets.
pub(super) fn all_ascii(texts: &StringViewArray) -> bool {
    let (mut inline_bytes, mut stored_bytes) = (0, 0);
    for &view in texts.views() {
        let is_inline = view as u32 <= MAX_INLINE_VIEW_LEN;
        inline_bytes |= if is_inline { view >> 32 } else { 0 };
        stored_bytes += if is_inline { 0 } else { view as u32 as usize };
    }
    let buffers = texts.data_buffers();
    // One sweep of the buffers beats a check of each value, unless they hold much besides these values.
    let sweep = || {
        buffers.iter().map(|buffer| buffer.len()).sum::<usize>() <= 8 * stored_bytes
            && buffers.iter().all(|buffer| buffer.is_ascii())
    };
    inline_bytes.to_le_bytes().is_ascii() && (stored_bytes == 0 || sweep() || texts.is_ascii())
}

/// Writes text for every row, whatever is NULL in it. The buffer is empty at the start of each row.
#[inline]
pub(super) fn build_text(
    rows: usize,
    mut write: impl FnMut(usize, &mut String) -> Result<Option<()>>,
) -> Result<ArrayRef> {
    let (mut builder, mut text) = (StringViewBuilder::with_capacity(rows), String::new());
    for row in 0..rows {
        text.clear();
        match write(row, &mut text)? {
            Some(()) => builder.try_append_value(&text)?,
            None => builder.append_null(),
        }
    }
    Ok(Arc::new(builder.finish()))
}

/// Parts of the values of a text argument, which share its memory.
pub(super) struct Pieces<'a> {
    source: &'a StringViewArray,
    views: Vec<u128>,
    nulls: NullBufferBuilder,
}

impl<'a> Pieces<'a> {
    pub(super) fn of(source: &'a ArrayRef) -> Self {
        Self {
            source: source.as_string_view(),
            views: Vec::with_capacity(source.len()),
            nulls: NullBufferBuilder::new(0),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.views.len()
    }

    /// Adds a slice of the source's value at `position`.
    #[inline]
    pub(super) fn push(&mut self, position: usize, part: Option<&str>) -> Result<()> {
        self.views.push(part.map_or(Ok(0), |part| self.view(position, part))?);
        self.nulls.append(part.is_some());
        Ok(())
    }

    #[inline]
    fn view(&self, position: usize, part: &str) -> Result<u128> {
        let (view, whole) = (self.source.views()[position], self.source.value(position));
        // Reading sixteen bytes and masking them takes no branch on the part's length.
        if whole.len() > MAX_INLINE_VIEW_LEN as usize && part.len() <= MAX_INLINE_VIEW_LEN as usize {
            let buffer = &self.source.data_buffers()[ByteView::from(view).buffer_index as usize];
            let start = part.as_ptr().addr().wrapping_sub(buffer.as_ptr().addr());
            if let Some(&bytes) = buffer.get(start..).and_then(<[u8]>::first_chunk) {
                return Ok((u128::from_le_bytes(bytes) & ((1 << (8 * part.len())) - 1)) << 32 | part.len() as u128);
            }
        }
        view_of_part(view, whole, part)
    }

    pub(super) fn finish(mut self) -> ArrayRef {
        let buffers = self.source.data_buffers().to_vec();
        // SAFETY: each view is zero, holds a `str` inline, or addresses a `str` inside a value of the same buffers.
        Arc::new(unsafe { StringViewArray::new_unchecked(self.views.into(), buffers, self.nulls.finish()) })
    }
}

/// Where each list or map of a result ends.
pub(super) struct Groups {
    offsets: Vec<i32>,
    nulls: NullBufferBuilder,
}

impl Groups {
    pub(super) fn new() -> Self {
        Self { offsets: vec![0], nulls: NullBufferBuilder::new(0) }
    }

    /// Ends a list, or a NULL, after the first `end` elements of all.
    #[inline]
    pub(super) fn close(&mut self, end: usize, is_valid: bool) -> Result<()> {
        let too_many = |_| Error::Evaluation(format!("a batch of arrays holds more than {} elements", i32::MAX));
        self.offsets.push(end.try_into().map_err(too_many)?);
        self.nulls.append(is_valid);
        Ok(())
    }

    pub(super) fn lists(mut self, elements: ArrayRef) -> Result<ArrayRef> {
        let field = carrier::list_field(elements.data_type().clone());
        Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::new(self.offsets.into()), elements, self.nulls.finish())?))
    }

    pub(super) fn maps(mut self, keys: ArrayRef, values: ArrayRef) -> Result<ArrayRef> {
        map_of(OffsetBuffer::new(self.offsets.into()), keys, values, self.nulls.finish())
    }
}

/// Reads an argument that is an array or a map.
pub(super) struct Lists<'a> {
    offsets: &'a [i32],
    nulls: Option<&'a NullBuffer>,
    constant: bool,
    /// The elements or entries of these rows alone, even if the argument is a slice of a longer column.
    pub(super) elements: ArrayRef,
}

impl<'a> Lists<'a> {
    pub(super) fn new(batch: &'a Batch, index: usize) -> Self {
        let stored = batch.stored(index);
        let (offsets, elements): (_, &dyn Array) = match stored.as_map_opt() {
            Some(maps) => (maps.value_offsets(), maps.entries()),
            None => (stored.as_list::<i32>().value_offsets(), stored.as_list::<i32>().values()),
        };
        let elements = elements.slice(offsets[0] as usize, (offsets[stored.len()] - offsets[0]) as usize);
        Self { offsets, nulls: stored.nulls(), constant: batch.is_constant(index), elements }
    }

    /// Where a row's list lies in `elements`.
    #[inline]
    pub(super) fn get(&self, row: usize) -> Option<Range<usize>> {
        let position = if self.constant { 0 } else { row };
        let offset = |position: usize| (self.offsets[position] - self.offsets[0]) as usize;
        self.nulls.is_none_or(|nulls| nulls.is_valid(position)).then(|| offset(position)..offset(position + 1))
    }

    /// The elements of a row's list of text.
    pub(super) fn texts(&self, row: usize) -> Option<impl ExactSizeIterator<Item = Option<&str>>> {
        let texts = self.elements.as_string_view();
        Some(self.get(row)?.map(|index| texts.is_valid(index).then(|| texts.value(index))))
    }
}
