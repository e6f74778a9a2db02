//! Functions on text.

mod case;
mod format_number;
mod join;
mod measure;
mod pad;
mod printf;
mod rewrite;
mod search;
mod sentences;
mod slice;
pub(crate) mod utf16;

pub(super) use case::DEFINITIONS as CASE;
pub(super) use format_number::DEFINITIONS as FORMAT_NUMBER;
pub(super) use join::DEFINITIONS as JOIN;
pub(super) use measure::DEFINITIONS as MEASURE;
pub(super) use pad::{DEFINITIONS as PAD, MAX_VALUE_BYTES};
pub(super) use printf::DEFINITIONS as PRINTF;
pub(super) use rewrite::DEFINITIONS as REWRITE;
pub(super) use search::DEFINITIONS as SEARCH;
pub(super) use sentences::DEFINITIONS as SENTENCES;
pub(super) use slice::DEFINITIONS as SLICE;

/// The number of code points.
#[inline]
fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// The byte offset after this many code points, if the text has as many.
#[inline]
fn byte_offset(text: &str, chars: usize) -> Option<usize> {
    if text.as_bytes().get(..chars)?.is_ascii() {
        return Some(chars);
    }
    let mut starts = 0;
    let found = text.bytes().position(|byte| {
        starts += usize::from(byte & 0xC0 != 0x80);
        starts > chars
    });
    found.or((starts == chars).then_some(text.len()))
}
