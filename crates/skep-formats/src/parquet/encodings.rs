//! The rarer encodings of values, each rewritten as `PLAIN`.

use super::{corrupt, unsupported};
use crate::{Result, varint};

pub(super) const PLAIN: usize = 0;
pub(super) const PLAIN_DICTIONARY: usize = 2;
pub(super) const RLE: usize = 3;
pub(super) const BIT_PACKED: usize = 4;
const DELTA_BINARY_PACKED: usize = 5;
const DELTA_LENGTH_BYTE_ARRAY: usize = 6;
const DELTA_BYTE_ARRAY: usize = 7;
pub(super) const RLE_DICTIONARY: usize = 8;
const BYTE_STREAM_SPLIT: usize = 9;

/// A few bytes of deltas can stand for any number of values. Writers aim at pages of about a megabyte.
const MOST_PLAIN_BYTES: usize = 1 << 30;

/// Appends at most `most` values. `width` is their length, unless each has its own.
pub(super) fn to_plain(
    encoding: usize,
    mut encoded: &[u8],
    width: Option<usize>,
    most: usize,
    plain: &mut Vec<u8>,
) -> Result<()> {
    let most = most.min(MOST_PLAIN_BYTES / 8);
    let rewritten = match (encoding, width) {
        _ if encoded.is_empty() => Some(()),
        (DELTA_BINARY_PACKED, Some(4)) => {
            deltas(&mut encoded, most, |value| plain.extend((value as i32).to_le_bytes()))
        }
        (DELTA_BINARY_PACKED, Some(8)) => deltas(&mut encoded, most, |value| plain.extend(value.to_le_bytes())),
        (DELTA_LENGTH_BYTE_ARRAY, None) => byte_arrays(encoded, &[], width, most, plain),
        (DELTA_BYTE_ARRAY, _) => {
            lengths(&mut encoded, most).and_then(|prefixes| byte_arrays(encoded, &prefixes, width, most, plain))
        }
        (BYTE_STREAM_SPLIT, Some(width)) => join_streams(encoded, width, plain),
        _ => return Err(unsupported(format!("the encoding {encoding} for values of its type"))),
    };
    rewritten.ok_or_else(|| corrupt("the values of a page cannot be decoded, or take more than 1 GiB"))
}

fn deltas(bytes: &mut &[u8], most: usize, mut emit: impl FnMut(i64)) -> Option<()> {
    let mut count =
        || varint::read_unsigned(bytes).and_then(|count| u32::try_from(count).ok()).map(|count| count as usize);
    let (block, miniblocks, total) = (count()?, count()?, count().filter(|total| *total <= most)?);
    let miniblock = block.checked_div(miniblocks).filter(|values| *values > 0 && values.is_multiple_of(8))?;
    let mut value = varint::read_signed(bytes)?;
    let Some(mut left) = total.checked_sub(1) else { return Some(()) };
    emit(value);
    while left > 0 {
        let least = varint::read_signed(bytes)?;
        for &width in bytes.split_off(..miniblocks)?.iter().take(left.div_ceil(miniblock)) {
            let (width, count) = (Some(usize::from(width)).filter(|width| *width <= 64)?, left.min(miniblock));
            let packed = Some(*bytes).filter(|packed| packed.len() * 8 >= count * width)?;
            for bit in (0..count).map(|index| index * width) {
                let delta = word_at(&packed[bit / 8..]) >> (bit % 8) & ((1 << width) - 1);
                value = value.wrapping_add(least).wrapping_add(delta as i64);
                emit(value);
            }
            *bytes = packed.get(miniblock / 8 * width..).unwrap_or_default();
            left -= count;
        }
    }
    Some(())
}

#[inline]
fn word_at(bytes: &[u8]) -> u128 {
    let short = || std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
    u128::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(short))
}

fn lengths(bytes: &mut &[u8], most: usize) -> Option<Vec<u32>> {
    let mut lengths = Vec::new();
    deltas(bytes, most, |length| lengths.push(length as u32))?;
    Some(lengths)
}

/// Each value starts with as many bytes of the one before as `prefixes` says.
fn byte_arrays(
    mut bytes: &[u8],
    prefixes: &[u32],
    width: Option<usize>,
    most: usize,
    plain: &mut Vec<u8>,
) -> Option<()> {
    let mut previous = 0..0;
    for (index, suffix) in lengths(&mut bytes, most)?.into_iter().enumerate() {
        let prefix = prefixes.get(index).map_or(0, |prefix| *prefix as usize);
        let length = prefix + suffix as usize;
        if prefix > previous.len()
            || plain.len() + length > MOST_PLAIN_BYTES
            || width.is_some_and(|width| width != length)
        {
            return None;
        }
        if width.is_none() {
            plain.extend((length as u32).to_le_bytes());
        }
        let start = plain.len();
        plain.extend_from_within(previous.start..previous.start + prefix);
        plain.extend_from_slice(bytes.split_off(..suffix as usize)?);
        previous = start..plain.len();
    }
    Some(())
}

/// The first bytes of all values come first, then all second bytes, and so on.
fn join_streams(streams: &[u8], width: usize, plain: &mut Vec<u8>) -> Option<()> {
    let count = streams.len().checked_div(width).filter(|count| count * width == streams.len())?;
    let start = plain.len();
    plain.resize(start + streams.len(), 0);
    for (offset, stream) in streams.chunks(count).enumerate() {
        plain[start + offset..].iter_mut().step_by(width).zip(stream).for_each(|(place, byte)| *place = *byte);
    }
    Some(())
}
