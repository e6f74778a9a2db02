//! Strings and binaries: a stream of lengths and one of bytes, or keys into a dictionary of the same two.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryViewArray, StringViewArray};
use arrow::buffer::Buffer;
use arrow::datatypes::UInt32Type;
use skep_types::HiveType;

use super::Reading;
use super::integers::Integers;
use super::wanted::Wanted;
use crate::Result;
use crate::evolution::strings_of_bytes;
use crate::lookup::empty_null_views;
use crate::orc::corrupt;
use crate::orc::input::{Stream, room};
use crate::value::plain_utf8;

/// The longest value that a view holds in itself.
const INLINE: usize = 12;

pub(super) struct Strings {
    pub(super) bytes: Stream,
    pub(super) lengths: Integers,
    pub(super) hive_type: HiveType,
}

impl Strings {
    pub(super) fn read(&mut self, reading: &mut Reading, wanted: &Wanted) -> Result<ArrayRef> {
        let Reading { input, numbers, starts, .. } = reading;
        let lengths = self.lengths.read(input, wanted.count, numbers)?;
        let starts = running_totals(lengths, i32::MAX as u32, starts)
            .ok_or_else(|| corrupt("a length is negative, or the strings of one batch have more than 2 GiB"))?;
        let padded = self.bytes.take(input, starts[wanted.count] as usize)?;
        let bytes = &padded[..starts[wanted.count] as usize];

        let is_char = matches!(self.hive_type, HiveType::Char(_));
        let value = |at: usize| {
            let (start, mut end) = (starts[at] as usize, starts[at + 1] as usize);
            while is_char && end > start && bytes[end - 1] == b' ' {
                end -= 1;
            }
            (start, end - start)
        };
        let (views, buffer) = if wanted.is_sparse() {
            // A few values must not keep all the others in memory.
            let (mut kept, mut row) = (Vec::new(), 0);
            let views = wanted.map(|at| {
                let is_null = wanted.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
                let ((start, length), offset) = (if is_null { (0, 0) } else { value(at) }, kept.len());
                row += 1;
                if length > INLINE {
                    kept.extend_from_slice(&bytes[start..start + length]);
                }
                view(&padded[start..], length, offset)
            });
            (views, kept)
        } else {
            let whole = |at: usize| (starts[at] as usize, (starts[at + 1] - starts[at]) as usize);
            let in_place = |(start, length)| view(&padded[start..], length, start);
            let mut views =
                if is_char { wanted.map(|at| in_place(value(at))) } else { wanted.map(|at| in_place(whole(at))) };
            let any_long = lengths.iter().fold(false, |any, &length| any | (length > INLINE as i64));
            if any_long {
                empty_null_views(&mut views, wanted.nulls.as_ref());
            }
            (views, if any_long { bytes.to_vec() } else { Vec::new() })
        };
        let buffers = Vec::from_iter((!buffer.is_empty()).then(|| Buffer::from_vec(buffer)));
        // SAFETY: each view holds its value, or that value's first bytes and its place in the one buffer.
        let binaries = unsafe { BinaryViewArray::new_unchecked(views.into(), buffers, wanted.nulls.clone()) };
        if self.hive_type == HiveType::Binary {
            return Ok(Arc::new(binaries));
        }
        let is_whole = |text: &str| starts.iter().all(|&start| text.is_char_boundary(start as usize));
        if !wanted.is_sparse() && (bytes.is_ascii() || plain_utf8(bytes).is_some_and(is_whole)) {
            // SAFETY: the bytes are UTF-8, and each value starts and ends between two characters.
            return Ok(Arc::new(unsafe { binaries.to_string_view_unchecked() }));
        }
        Ok(Arc::new(strings_of_bytes(&binaries)))
    }
}

/// Zero and the sum after each length, unless one is negative or they add up to more than `most`.
pub(super) fn running_totals<'a>(lengths: &[i64], most: u32, scratch: &'a mut Vec<u32>) -> Option<&'a [u32]> {
    let totals = room(scratch, 0, lengths.len() + 1);
    let (mut total, mut all_bits) = (0_u64, 0);
    totals[0] = 0;
    for (out, length) in totals[1..].iter_mut().zip(lengths) {
        all_bits |= length.cast_unsigned();
        total = total.wrapping_add(length.cast_unsigned());
        *out = total as u32;
    }
    (all_bits <= u32::MAX.into() && total <= most.into()).then_some(totals)
}

/// The view of the first `length` bytes. It looks at sixteen, and has no branch to mispredict.
#[inline(always)]
fn view(padded: &[u8], length: usize, offset: usize) -> u128 {
    const KEPT: [u128; INLINE + 2] = {
        let mut masks = [u32::MAX as u128; INLINE + 2];
        let mut length = 0;
        while length <= INLINE {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let head = u128::from_le_bytes(*padded.first_chunk().expect("streams are padded"));
    let offset = std::hint::select_unpredictable(length > INLINE, offset, 0);
    length as u128 | (head & KEPT[length.min(INLINE + 1)]) << 32 | (offset as u128) << 96
}

pub(super) struct Dictionary {
    pub(super) keys: Integers,
    pub(super) entries: Strings,
    pub(super) size: usize,
    /// The entries, once a row has needed them.
    pub(super) decoded: Option<StringViewArray>,
    /// Whether to yield the keys, as `UInt32`, in place of their strings.
    pub(super) yields_keys: bool,
}

impl Dictionary {
    pub(super) fn entries(&mut self, reading: &mut Reading) -> Result<&StringViewArray> {
        let entries = match self.decoded.take() {
            Some(entries) => entries,
            None => {
                let entries = self.entries.read(reading, &Wanted::new(self.size, None))?;
                self.entries.bytes = Stream::new(0..0);
                entries.as_string_view().clone()
            }
        };
        Ok(self.decoded.insert(entries))
    }

    pub(super) fn read(&mut self, reading: &mut Reading, wanted: &Wanted) -> Result<ArrayRef> {
        let entries = if wanted.rows() > 0 { self.entries(reading)?.clone() } else { StringViewArray::new_null(0) };
        let keys = self.keys.read(&mut reading.input, wanted.count, &mut reading.numbers)?;
        // The sign bit is set by a key that is negative or too large.
        let last = self.size as i64 - 1;
        if keys.iter().fold(0, |any, key| any | key | last.wrapping_sub(*key)) < 0 {
            return Err(corrupt("a key is not in its dictionary"));
        }
        if self.yields_keys {
            return Ok(wanted.array::<UInt32Type, _>(keys, |key| key as u32));
        }
        let entry_views: &[u128] = entries.views();
        let mut views = wanted.gather(keys, |key| entry_views[key as usize]);
        if !entries.data_buffers().is_empty() {
            empty_null_views(&mut views, wanted.nulls.as_ref());
        }
        // SAFETY: each view is empty or one of `entries`, whose buffers come with it.
        Ok(Arc::new(unsafe {
            StringViewArray::new_unchecked(views.into(), entries.data_buffers().to_vec(), wanted.nulls.clone())
        }))
    }
}
