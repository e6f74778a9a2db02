//! Strings, numbers and properties.

use std::str::FromStr;

use nom::Parser;

use super::combinator::{clause, tuple_of};
use super::input::{Input, Parsed};
use crate::ast::{Number, NumberSuffix, Property};
use crate::token::Kind;

/// One string, or several in a row joined. That is why `'it''s'` is `its` in Hive.
pub(super) fn string(mut input: Input<'_>) -> Parsed<'_, String> {
    if input.kind() != Kind::String {
        return input.miss("a quoted string");
    }
    let mut value = String::with_capacity(input.token().text.len() - 2);
    while input.kind() == Kind::String {
        let quoted = input.token().text;
        unescape(&quoted[1..quoted.len() - 1], &mut value);
        input = input.next();
    }
    Ok((input, value))
}

/// Follows `BaseSemanticAnalyzer.unescapeSQLString`.
fn unescape(mut text: &str, value: &mut String) {
    while let Some((plain, escape)) = text.split_once('\\') {
        value.push_str(plain);
        let (character, length) = match *escape.as_bytes() {
            [b'u', ..] if let Some(unit) = utf16_unit(escape) => code_point(unit, &escape[5..]),
            [high @ b'0'..=b'1', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                (char::from((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0')), 3)
            }
            [b'0', ..] => ('\0', 1),
            [b'b', ..] => ('\x08', 1),
            [b'n', ..] => ('\n', 1),
            [b'r', ..] => ('\r', 1),
            [b't', ..] => ('\t', 1),
            [b'Z', ..] => ('\x1A', 1),
            // These keep their backslash for the sake of LIKE.
            [b'%' | b'_', ..] => ('\\', 0),
            _ => escape.chars().next().map_or(('\\', 0), |character| (character, character.len_utf8())),
        };
        value.push(character);
        text = &escape[length..];
    }
    value.push_str(text);
}

/// The value of a `uXXXX` at the start of `escape`.
fn utf16_unit(escape: &str) -> Option<u16> {
    let digits = escape.strip_prefix('u')?.get(..4).filter(|digits| !digits.starts_with('+'))?;
    u16::from_str_radix(digits, 16).ok()
}

/// The character that starts with `unit`, and the length of its escapes. Java writes a lone surrogate as `?`.
fn code_point(unit: u16, rest: &str) -> (char, usize) {
    let following = rest.strip_prefix('\\').and_then(utf16_unit);
    let character = char::decode_utf16([unit].into_iter().chain(following)).next().and_then(Result::ok).unwrap_or('?');
    (character, character.len_utf16() * 6 - 1)
}

/// `_charset 'text'` or `_charset 0xBYTES`.
pub(super) fn charset_string(start: Input<'_>) -> Parsed<'_, String> {
    let input = start.next();
    let (input, bytes) = match input.kind() {
        Kind::String => string.map(String::into_bytes).parse(input)?,
        _ if let Some(bytes) = hex_bytes(input.token().text) => (input.next(), bytes),
        _ => return input.miss("a quoted string or pairs of hexadecimal digits"),
    };
    let charset = &start.token().text[1..];
    let text = match charset.replace(['-', '_'], "").to_ascii_uppercase().as_str() {
        "UTF8" => String::from_utf8_lossy(&bytes).into_owned(),
        "ISO88591" | "LATIN1" => bytes.into_iter().map(char::from).collect(),
        "USASCII" | "ASCII" => {
            bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '\u{FFFD}' }).collect()
        }
        _ => return input.invalid(start, format!("the character set {charset} is not UTF-8, ISO-8859-1 or US-ASCII")),
    };
    Ok((input, text))
}

fn hex_bytes(word: &str) -> Option<Vec<u8>> {
    let digits = word.get(2..)?;
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

/// Splits a number token from its suffix.
pub(super) fn number(text: &str) -> Number {
    let (suffix, length) = match text.as_bytes() {
        [.., b'b' | b'B', _] => (Some(NumberSuffix::Decimal), 2),
        [.., b'd' | b'D'] => (Some(NumberSuffix::Double), 1),
        [.., b'l' | b'L'] => (Some(NumberSuffix::BigInt), 1),
        [.., b's' | b'S'] => (Some(NumberSuffix::SmallInt), 1),
        [.., b'y' | b'Y'] => (Some(NumberSuffix::TinyInt), 1),
        _ => (None, 0),
    };
    Number { text: text[..text.len() - length].to_owned(), suffix }
}

/// Plain digits, as a count or a size.
pub(super) fn integer<T: FromStr>(input: Input<'_>) -> Parsed<'_, T> {
    let text = input.token().text;
    if input.kind() != Kind::Number || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return input.miss("a whole number");
    }
    match text.parse() {
        Ok(value) => Ok((input.next(), value)),
        Err(_) => input.next().invalid(input, "this number is too large"),
    }
}

/// `('key'='value', ...)`.
pub(super) fn properties(input: Input<'_>) -> Parsed<'_, Vec<Property>> {
    let property = (string, clause("=", string)).map(|(key, value)| Property { key, value: value.unwrap_or_default() });
    tuple_of(property).parse(input)
}
