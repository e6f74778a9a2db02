//! A partition's values as bytes that sort by the keys' types. This is a stored format.
//!
//! Each value is a tag and then either eight bytes of an integer with the sign bit flipped, or text with each byte
//! raised by one and a closing zero. UTF-8 has no byte 255, so that cannot overflow.

use skep_types::Column;

use crate::{Error, KeyValue, Result};

/// Text that cannot be ordered by its key's type, such as the default partition's.
pub(super) const UNORDERED: u8 = 0;
const INTEGER: u8 = 1;
const TEXT: u8 = 2;
/// Sorts after every tag.
pub(super) const END: u8 = u8::MAX;

const SIGN: u64 = 1 << 63;

/// The encoding of each value.
pub(super) fn encode_each(keys: &[Column], values: &[String]) -> Vec<Vec<u8>> {
    let one = |(key, text): (&Column, &String)| {
        KeyValue::of(&key.hive_type, text).map_or_else(|| encode_text(UNORDERED, text), |value| encode(&value))
    };
    keys.iter().zip(values).map(one).collect()
}

pub(super) fn encode(value: &KeyValue) -> Vec<u8> {
    match value {
        KeyValue::Integer(number) => {
            [INTEGER].into_iter().chain((number.cast_unsigned() ^ SIGN).to_be_bytes()).collect()
        }
        KeyValue::Text(text) => encode_text(TEXT, text),
    }
}

fn encode_text(tag: u8, text: &str) -> Vec<u8> {
    [tag].into_iter().chain(text.bytes().map(|byte| byte + 1)).chain([0]).collect()
}

pub(super) fn decode(mut key: &[u8], count: usize) -> Result<Vec<String>> {
    let damaged = || Error::Backend("a partition's key is damaged".into());
    let mut values = Vec::with_capacity(count);
    while let Some((&tag, rest)) = key.split_first() {
        if tag == INTEGER {
            let (bytes, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
            values.push((u64::from_be_bytes(*bytes) ^ SIGN).cast_signed().to_string());
            key = rest;
        } else {
            let end = rest.iter().position(|&byte| byte == 0).ok_or_else(damaged)?;
            values.push(String::from_utf8(rest[..end].iter().map(|byte| byte - 1).collect()).map_err(|_| damaged())?);
            key = &rest[end + 1..];
        }
    }
    Ok(values)
}
