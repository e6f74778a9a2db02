//! Values back to text, as Jackson writes what it has read.

use std::collections::HashMap;

use skep_formats::value::write_double;

use super::document::{Document, Kind};
use crate::scalar::math::digits::write_display;

impl Document<'_> {
    /// Appends a scalar as bare text, or an array or object as compact JSON. `None` stands for NULL.
    #[inline]
    pub(super) fn write_result(&self, value: usize, out: &mut String) -> Option<()> {
        let token = &self.tokens[value];
        match token.kind {
            Kind::Null => return None,
            Kind::PlainString => out.push_str(token.text),
            Kind::EscapedString => unescape(token.text, |piece| out.push_str(piece)),
            Kind::Real => write_real(token.text, "", out),
            _ => self.write_json(value, out),
        }
        Some(())
    }

    pub(super) fn write_json(&self, value: usize, out: &mut String) {
        let token = &self.tokens[value];
        match token.kind {
            Kind::Array => self.write_array(self.children(value), out),
            Kind::Object => {
                out.push('{');
                self.for_each_member(value, &mut |key, value| {
                    self.write_json(key, out);
                    out.push(':');
                    self.write_json(value, out);
                    out.push(',');
                });
                close('}', out);
            }
            Kind::PlainString | Kind::EscapedString => {
                out.push('"');
                unescape(token.text, |piece| escape(piece, out));
                out.push('"');
            }
            Kind::Real => write_real(token.text, "\"", out),
            _ => out.push_str(if token.text == "-0" { "0" } else { token.text }),
        }
    }

    pub(super) fn write_array(&self, values: impl Iterator<Item = usize>, out: &mut String) {
        out.push('[');
        for value in values {
            self.write_json(value, out);
            out.push(',');
        }
        close(']', out);
    }

    /// Visits an object's keys and values. A repeated key keeps its first place and its last value.
    pub(super) fn for_each_member(&self, object: usize, visit: &mut dyn FnMut(usize, usize)) {
        /// Up to this many keys, comparing each pair is sooner done than a hash table.
        const FEW: usize = 24;
        let (keys, name) = (self.keys(object), |key: usize| self.tokens[key].decoded());
        let is_repeat =
            |key| keys.clone().take_while(|&earlier| earlier < key).any(|earlier| name(earlier) == name(key));
        if keys.clone().nth(FEW).is_none() && !keys.clone().any(is_repeat) {
            return keys.for_each(|key| visit(key, key + 1));
        }
        let mut last_values: HashMap<_, _> = keys.clone().map(|key| (name(key), key + 1)).collect();
        keys.for_each(|key| last_values.remove(&name(key)).into_iter().for_each(|value| visit(key, value)));
    }
}

fn close(bracket: char, out: &mut String) {
    if out.ends_with(',') {
        out.pop();
    }
    out.push(bracket);
}

/// Writes the number as Java prints its double, with `quote` around an infinity.
fn write_real(text: &str, quote: &str, out: &mut String) {
    let size = text.trim_start_matches('-');
    // Up to 15 digits survive a double, and Java prints these sizes without an exponent.
    if size.len() <= 16
        && size.find('.').is_some_and(|point| point <= 7)
        && !size.starts_with("0.000")
        && !size.contains(['e', 'E'])
    {
        let trimmed = text.trim_end_matches('0');
        return out.extend([trimmed, if trimmed.ends_with('.') { "0" } else { "" }]);
    }
    let (value, mut printed) = (text.parse().unwrap_or(f64::NAN), Vec::new());
    write_double(&mut printed, value);
    let quote = if value.is_finite() { "" } else { quote };
    out.extend([quote, &String::from_utf8_lossy(&printed), quote]);
}

/// Hands over the decoded pieces of a string whose escapes are well formed.
pub(super) fn unescape(mut rest: &str, mut piece: impl FnMut(&str)) {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    while let Some(backslash) = memchr::memchr(b'\\', rest.as_bytes()) {
        piece(&rest[..backslash]);
        rest = &rest[backslash..];
        let (decoded, length) = match rest[1..].chars().next().unwrap_or('\\') {
            'u' => match char::decode_utf16([unit(rest), unit(&rest[6..])].into_iter().flatten()).next() {
                Some(Ok(decoded)) => (decoded, 6 * decoded.len_utf16()),
                // Java encodes half a surrogate pair as a question mark.
                _ => ('?', 6),
            },
            'b' => ('\x08', 2),
            'f' => ('\x0C', 2),
            'n' => ('\n', 2),
            'r' => ('\r', 2),
            't' => ('\t', 2),
            other => (other, 1 + other.len_utf8()),
        };
        piece(decoded.encode_utf8(&mut [0; 4]));
        rest = &rest[length..];
    }
    piece(rest);
}

fn escape(mut rest: &str, out: &mut String) {
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        out.push_str(&rest[..at]);
        match rest.as_bytes()[at] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\x08' => out.push_str("\\b"),
            b'\x0C' => out.push_str("\\f"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            control => write_display(format_args!("\\u{control:04X}"), out),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
}
