//! Between the bytes of a file and the carrier of a string.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryViewArray, StringViewArray, make_view};
use skep_types::HiveType;

use crate::value::{any_may_hold_strays, char_value, keep_strays, plain_utf8, restore_strays, truncate_chars};

/// The high bit of each byte that a view holds in itself.
const INLINE_HIGH_BITS: u128 = 0x8080_8080_8080_8080_8080_8080 << 32;

/// Any bytes as strings, with [strays](crate::value::keep_strays) for what is not UTF-8.
pub fn strings_of_bytes(bytes: &BinaryViewArray) -> StringViewArray {
    let is_plain = |(row, view): (usize, &u128)| {
        (*view as u32 <= 12 && view & INLINE_HIGH_BITS == 0) || {
            let value = bytes.value(row);
            value.is_ascii() || plain_utf8(value).is_some()
        }
    };
    // Where the buffers hold little else, looking at them whole is quicker than at each value.
    let is_ascii = || {
        let inline = bytes.views().iter().fold(0, |bits, &view| bits | if view as u32 <= 12 { view } else { 0 });
        inline & INLINE_HIGH_BITS == 0 && bytes.data_buffers().iter().all(|buffer| buffer.is_ascii())
    };
    let is_compact = bytes.data_buffers().iter().map(|buffer| buffer.len()).sum::<usize>() <= 256 * bytes.len();
    if (is_compact && is_ascii()) || bytes.views().iter().enumerate().all(is_plain) {
        // SAFETY: every value was just found to be UTF-8.
        return unsafe { bytes.clone().to_string_view_unchecked() };
    }
    bytes.iter().map(|value| value.map(keep_strays)).collect()
}

/// The bytes that strings stand for. This undoes [`strings_of_bytes`].
pub fn bytes_of_strings(strings: &StringViewArray) -> BinaryViewArray {
    if any_may_hold_strays(strings) {
        return strings.iter().map(|text| text.map(restore_strays)).collect();
    }
    strings.clone().to_binary_view()
}

/// Strings cut to a `VARCHAR` or a `CHAR`. No text is copied.
pub(crate) fn fit(strings: &StringViewArray, to: &HiveType) -> ArrayRef {
    let (length, trims) = match *to {
        HiveType::Varchar(length) => (usize::from(length), false),
        HiveType::Char(length) => (usize::from(length), true),
        _ => return Arc::new(strings.clone()),
    };
    if !trims && strings.views().iter().all(|view| *view as u32 as usize <= length) {
        return Arc::new(strings.clone());
    }
    let cut = |(row, &view): (usize, &u128)| {
        let text = strings.value(row);
        let kept = if trims { char_value(text, length) } else { truncate_chars(text, length) };
        if kept.len() == text.len() {
            view
        } else {
            make_view(kept.as_bytes(), (view >> 64) as u32, (view >> 96) as u32)
        }
    };
    let views = strings.views().iter().enumerate().map(cut).collect();
    // SAFETY: each view is of a prefix of a string of the same buffers, which ends at a character.
    Arc::new(unsafe {
        StringViewArray::new_unchecked(views, strings.data_buffers().to_vec(), strings.nulls().cloned())
    })
}
