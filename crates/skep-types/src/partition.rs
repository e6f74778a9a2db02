//! Partition names such as `day=2024-01-05/at=10%3A30`, by the rules of Hive's `FileUtils`.

use std::borrow::Cow;
use std::fmt::Write;

/// The value that stands for NULL and for the empty string in a partition's name.
pub const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The name of the partition with these keys and values. It is also the default path below the table's location.
pub fn partition_name<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut name = String::new();
    for (key, value) in pairs {
        let separator = if name.is_empty() { "" } else { "/" };
        let _ = write!(name, "{separator}{}={}", escape_path_name(&key.to_lowercase()), escape_path_name(value));
    }
    name
}

/// The key, in lower case, and the value of a directory named `key=value`.
pub fn parse_partition_segment(segment: &str) -> Option<(String, Cow<'_, str>)> {
    let (key, value) = segment.split_once('=').filter(|(key, _)| !key.is_empty())?;
    Some((unescape_path_name(key).to_lowercase(), unescape_path_name(value)))
}

/// Escapes a key or value for use in one path segment. Empty text becomes [`DEFAULT_PARTITION`].
pub fn escape_path_name(text: &str) -> Cow<'_, str> {
    if text.is_empty() {
        return DEFAULT_PARTITION.into();
    }
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if needs_escape(c) {
            let _ = write!(escaped, "%{:02X}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Undoes [`escape_path_name`]. Each `%XX` is one character, not a byte of UTF-8, and any other `%` stays.
pub fn unescape_path_name(text: &str) -> Cow<'_, str> {
    let Some((first, escapes)) = text.split_once('%') else { return text.into() };
    let mut plain = first.to_owned();
    for piece in escapes.split('%') {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let (first, rest) = match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(code) => (char::from(code), &piece[2..]),
            None => ('%', piece),
        };
        plain.push(first);
        plain.push_str(rest);
    }
    plain.into()
}

fn needs_escape(c: char) -> bool {
    c.is_ascii_control()
        || matches!(c, '"' | '#' | '%' | '\'' | '*' | '/' | ':' | '=' | '?' | '\\' | '{' | '[' | ']' | '^')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_are_escaped_as_hive_escapes_them() {
        assert_eq!(partition_name([("Day", "a/b =é}"), ("tag", "")]), "day=a%2Fb %3Dé}/tag=__HIVE_DEFAULT_PARTITION__");
    }

    #[test]
    fn a_malformed_escape_stays() {
        assert_eq!(unescape_path_name("100%+%zz%E9%2"), "100%+%zzé%2");
    }

    proptest! {
        #[test]
        fn a_value_survives_its_directory_name(value in "(?s)[%/=0-9A-F]{0,4}.{1,8}") {
            let name = partition_name([("key", value.as_str())]);
            prop_assert!(!name.contains('/'));
            prop_assert_eq!(parse_partition_segment(&name), Some(("key".into(), value.as_str().into())));
        }
    }
}
