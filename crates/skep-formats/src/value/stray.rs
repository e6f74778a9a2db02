//! Stray bytes: those of a string that are not UTF-8.
//!
//! Hive carries them through a comparison, a grouping or a copy unchanged, and Arrow's strings cannot hold them. So in
//! a string each stands as one of the last 128 private-use characters, U+10FF80 to U+10FFFF. Where a file holds one of
//! those very characters, its four bytes count as strays, so that any bytes at all come back as they were.

use std::borrow::Cow;

use arrow::array::StringViewArray;

/// The character that stands for a byte is this plus the byte.
const BASE: u32 = 0x10_FF00;

/// The first byte of each such character, and of no character outside the last plane.
const LEAD: u8 = 0xF4;

/// The bytes as a string that loses none of them.
pub fn keep_strays(bytes: &[u8]) -> Cow<'_, str> {
    if let Some(text) = plain_utf8(bytes) {
        return text.into();
    }
    let stand_ins =
        |bytes: &[u8]| bytes.iter().filter_map(|&byte| char::from_u32(BASE + u32::from(byte))).collect::<String>();
    let mut text = String::with_capacity(bytes.len() + 8);
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if stray_of(c).is_some() {
                text.push_str(&stand_ins(c.encode_utf8(&mut [0; 4]).as_bytes()));
            } else {
                text.push(c);
            }
        }
        text.push_str(&stand_ins(chunk.invalid()));
    }
    text.into()
}

/// The bytes that a string stands for. This undoes [`keep_strays`].
pub fn restore_strays(text: &str) -> Cow<'_, [u8]> {
    if !may_hold_strays(text.as_bytes()) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stray_of(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes.into()
}

/// Whether this character stands for a stray byte.
#[inline]
pub fn is_stray(c: char) -> bool {
    stray_of(c).is_some()
}

/// A string as Hive shows it, with U+FFFD for its strays.
pub fn show_strays(text: &str) -> Cow<'_, str> {
    match restore_strays(text) {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}

/// Whether a string of this array may hold a stray. It looks at whole buffers, which is quicker than at each string.
pub fn any_may_hold_strays(texts: &StringViewArray) -> bool {
    texts.data_buffers().iter().chain([texts.views().inner()]).any(|buffer| may_hold_strays(buffer))
}

/// Whether these bytes may hold the character of a stray. It is quick, and hardly ever true of ordinary text.
#[inline]
pub(crate) fn may_hold_strays(bytes: &[u8]) -> bool {
    memchr::memchr_iter(LEAD, bytes).any(|at| matches!(bytes[at + 1..], [0x8F, 0xBE | 0xBF, ..]))
}

/// The bytes as a string, if they need no change to be one.
#[inline]
pub(crate) fn plain_utf8(bytes: &[u8]) -> Option<&str> {
    simdutf8::basic::from_utf8(bytes).ok().filter(|_| !may_hold_strays(bytes))
}

/// Passes the text that `out` holds from `start` on through [`restore_strays`] or [`show_strays`].
#[inline]
pub(crate) fn rewrite_strays(out: &mut Vec<u8>, start: usize, rewrite: impl Fn(&str) -> Vec<u8>) {
    if may_hold_strays(&out[start..]) {
        let text = out.split_off(start);
        out.extend(rewrite(&String::from_utf8_lossy(&text)));
    }
}

fn stray_of(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(BASE)?).ok().filter(|byte| !byte.is_ascii())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PIECES: &[&[u8]] = &[b"a", b"\xFC", b"\xC3", b"\xA9", b"\xF4\x8F", b"\xBF", b"\xF4\x8F\xBE\x80"];

    proptest! {
        #[test]
        fn any_bytes_come_back_and_show_as_hive_shows_them(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..8),
        ) {
            let bytes = pieces.concat();
            let text = keep_strays(&bytes);
            prop_assert_eq!(&*restore_strays(&text), &bytes[..]);
            prop_assert_eq!(show_strays(&text), String::from_utf8_lossy(&bytes));
        }
    }
}
