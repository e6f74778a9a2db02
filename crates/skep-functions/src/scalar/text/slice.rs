//! Parts of a text, which share its memory.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use memchr::memmem::{Finder, FinderRev};

use super::{byte_offset, utf16};
use crate::kit::*;
use crate::scalar::arguments::{Count, Integer, Text, each};
use crate::scalar::columns::all_ascii;
use crate::scalar::memo::Memo;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["substr", "substring", "mid"],
        "substr(str | binary, from[, length])",
        "The part that starts at from, counting from 1, or from the end if it is negative.",
        2..=3,
        substr,
    ),
    Definition::scalar(
        &["substring_index"],
        "substring_index(str, delimiter, n)",
        "What comes before the nth delimiter, or for a negative n what follows the nth from the end.",
        3..=3,
        substring_index,
    ),
    Definition::scalar(
        &["trim"],
        "trim(str[, chars])",
        "Removes spaces, or any of chars, from both ends.",
        1..=2,
        trim::<true, true>,
    ),
    Definition::scalar(
        &["ltrim"],
        "ltrim(str[, chars])",
        "Removes spaces, or any of chars, from the start.",
        1..=2,
        trim::<true, false>,
    ),
    Definition::scalar(
        &["rtrim"],
        "rtrim(str[, chars])",
        "Removes spaces, or any of chars, from the end.",
        1..=2,
        trim::<false, true>,
    ),
];

fn substr(call: Call) -> Result<TypedExpr> {
    let call = call.with_default(2, TypedExpr::int(i32::MAX));
    if *call.hive_type(0) == HiveType::Binary {
        return call.map_bytes((Bytes, Integer, Integer), |(bytes, from, length), out| {
            out.extend_from_slice(&bytes[part(bytes.len(), from, length)?]);
            Some(())
        });
    }
    call.kernel(HiveType::String, <(Str, Integer, Integer)>::convert_from(&call, 0)?, |batch| {
        if all_ascii(batch.stored(0).as_string_view()) {
            return batch.map_slice((BigInt, BigInt), |text, (from, length)| text.get(part(text.len(), from, length)?));
        }
        if batch.stored(0).as_string_view().iter().flatten().any(utf16::may_hold_pairs) {
            return batch.map_text((Str, BigInt, BigInt), |(text, from, length), out| {
                part(utf16::count(text), from, length).map(|units| utf16::write(text, units, out))
            });
        }
        batch.map_slice((BigInt, BigInt), |text, (from, length)| {
            // Counting from the start needs no total, and the length in bytes bounds it.
            let chars = part(if from < 0 { super::char_count(text) } else { text.len() }, from, length)?;
            let rest = byte_offset(text, chars.start).map_or("", |start| &text[start..]);
            Some(byte_offset(rest, chars.len()).map_or(rest, |end| &rest[..end]))
        })
    })
}

/// The units that `substr` takes out of `total`.
#[inline]
fn part(total: usize, from: i64, length: i64) -> Option<Range<usize>> {
    let (from, length) = (i32::try_from(from).ok()?, i32::try_from(length).ok()?);
    let distance = from.unsigned_abs() as usize;
    let start = if from < 0 { total.checked_sub(distance) } else { Some(distance.saturating_sub(1)) };
    let start = start.unwrap_or(total).min(total);
    Some(start..total.min(start + length.max(0) as usize))
}

fn substring_index(call: Call) -> Result<TypedExpr> {
    call.kernel(HiveType::String, <(Text, Text, Count)>::convert_from(&call, 0)?, |batch| {
        let mut finders = Memo::new();
        let parts = batch.map_slice((Str, Int), |text, (delimiter, count)| {
            if delimiter.is_empty() || count == 0 {
                return Some("");
            }
            let (forward, backward) =
                finders.get(delimiter, |text| Ok((Finder::new(text), FinderRev::new(text)))).ok()?;
            let (bytes, skipped) = (text.as_bytes(), count.unsigned_abs() as usize - 1);
            // Delimiters may overlap.
            if count > 0 {
                let next = |start: &usize| Some(start + 1 + forward.find(&bytes[start + 1..])?);
                return Some(
                    std::iter::successors(forward.find(bytes), next).nth(skipped).map_or(text, |end| &text[..end]),
                );
            }
            let next = |start: &usize| backward.rfind(&bytes[..start + delimiter.len() - 1]);
            // Hive steps over the delimiter's first character only.
            let first = delimiter.chars().next()?.len_utf8();
            Some(
                std::iter::successors(backward.rfind(bytes), next)
                    .nth(skipped)
                    .map_or(text, |start| &text[start + first..]),
            )
        })?;
        Ok(empty_before_null(batch, parts))
    })
}

/// Hive gives '' for an empty text or delimiter before it sees that a later argument is NULL.
fn empty_before_null(batch: &Batch, parts: ArrayRef) -> ArrayRef {
    if batch.stored(1).null_count() + batch.stored(2).null_count() == 0 {
        return parts;
    }
    let (texts, delimiters) = (batch.column(0, Str), batch.column(1, Str));
    let is_empty = |row| texts.get(row).is_some_and(|text| text.is_empty() || delimiters.get(row) == Some(""));
    let rows = parts.as_string_view().iter().enumerate();
    Arc::new(rows.map(|(row, part)| part.or(is_empty(row).then_some(""))).collect::<StringViewArray>())
}

fn trim<const START: bool, const END: bool>(call: Call) -> Result<TypedExpr> {
    call.kernel(HiveType::String, each(&call, Text)?, |batch| {
        if batch.len() == 2 {
            return batch.map_slice(Str, |text, chars| {
                let text = if START { text.trim_start_matches(|next| chars.contains(next)) } else { text };
                Some(if END { text.trim_end_matches(|last| chars.contains(last)) } else { text })
            });
        }
        batch.map_slice((), |text, ()| {
            let text = &text[text.bytes().take_while(|&byte| START && byte == b' ').count()..];
            Some(&text[..text.len() - text.bytes().rev().take_while(|&byte| END && byte == b' ').count()])
        })
    })
}
