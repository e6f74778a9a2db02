//! Positions as Java counts them: in UTF-16 units, of which an emoji takes two.

use std::ops::Range;

use skep_formats::value::is_stray;

/// What Hive writes for half a character.
pub(in crate::scalar) const HALF: char = '?';

/// The units of a character. Java reads a stray byte as one U+FFFD.
#[inline]
pub(in crate::scalar) fn width(character: char) -> usize {
    if is_stray(character) { 1 } else { character.len_utf16() }
}

/// Whether some character may take two units.
#[inline]
pub(super) fn may_hold_pairs(text: &str) -> bool {
    text.bytes().fold(0, u8::max) >= 0xF0
}

#[inline]
pub(in crate::scalar) fn count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(width).sum() }
}

/// Java's `String.hashCode`.
pub(crate) fn hash_code(text: &str) -> i32 {
    text.encode_utf16().fold(0, |so_far: i32, unit| so_far.wrapping_mul(31).wrapping_add(unit.into()))
}

/// A number for each unit, which is equal where the units are.
pub(super) fn units(text: &str) -> impl Iterator<Item = u32> {
    text.chars().flat_map(|character| {
        let mut pair = [0; 2];
        character.encode_utf16(&mut pair);
        if width(character) == 1 { [character.into(), 0] } else { pair.map(u32::from) }
            .into_iter()
            .take(width(character))
    })
}

/// For each character, the units and the bytes before it.
pub(super) fn starts(text: &str) -> impl Iterator<Item = (usize, usize)> + Clone {
    text.char_indices()
        .scan(0, |units, (offset, character)| Some((std::mem::replace(units, *units + width(character)), offset)))
}

/// Appends a range of the text's units, as far as it has them.
#[inline]
pub(super) fn write(text: &str, wanted: Range<usize>, out: &mut String) {
    if text.as_bytes().get(..wanted.end).is_some_and(<[u8]>::is_ascii) {
        return out.push_str(&text[wanted]);
    }
    for ((start, _), character) in starts(text).take_while(|(start, _)| *start < wanted.end).zip(text.chars()) {
        match (wanted.contains(&start), wanted.contains(&(start + width(character) - 1))) {
            (true, true) => out.push(character),
            (false, false) => {}
            _ => out.push(HALF),
        }
    }
}
