//! The library of scalar functions.
//!
//! Each function counts positions as Hive's does: most in code points, and some in UTF-16 units.

mod arguments;
mod binary;
mod charset;
mod collection;
mod columns;
mod hash;
mod internal;
pub(crate) mod json;
mod mask;
mod math;
mod memo;
mod pattern;
mod reflect;
mod tasks;
#[cfg(test)]
mod tests;
mod text;
mod time;
pub(crate) mod url;
mod xpath;

pub use hash::{BucketingVersion, bucket_hash};
pub(crate) use text::utf16;
pub use time::cast_format;

use crate::kit::Definition;

pub(crate) static TABLES: &[&[Definition]] = &[
    text::CASE,
    text::JOIN,
    text::MEASURE,
    text::PAD,
    text::REWRITE,
    text::SEARCH,
    text::SLICE,
    text::PRINTF,
    text::FORMAT_NUMBER,
    text::SENTENCES,
    pattern::DEFINITIONS,
    url::DEFINITIONS,
    json::DEFINITIONS,
    xpath::DEFINITIONS,
    time::FIELDS,
    time::ARITHMETIC,
    time::EPOCH,
    math::BASIC,
    math::ROUND,
    math::REAL,
    math::RADIX,
    math::RANDOM,
    binary::DEFINITIONS,
    hash::BUCKET,
    hash::DIGEST,
    mask::DEFINITIONS,
    collection::DEFINITIONS,
    reflect::DEFINITIONS,
    internal::DEFINITIONS,
    tasks::DEFINITIONS,
];
