//! JSON values to Arrow arrays. A span is a value as it is written, which has been checked to be JSON.

mod coerce;
mod leaf;
mod nested;
mod object;
mod syntax;
mod text;

use std::collections::HashMap;
use std::sync::Arc;

use skep_types::HiveType;

pub(crate) use self::object::{Keys, Objects};
pub(crate) use self::syntax::{Fault, Json, MAX_DEPTH};
pub(crate) use self::text::{quote_from, unescape};
use super::{Decoder, Rules, Span, Text, TimestampFormats};
use crate::{Error, Result};

/// Whose conversions apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavor {
    /// Hive's, on Jackson: a scalar is forced into its type, and a value of the wrong shape fails the query.
    Hive,
    /// OpenX's: a scalar is parsed from its text. What does not fit is NULL.
    OpenX,
}

/// How a table's JSON is read and written.
#[derive(Debug)]
pub(crate) struct JsonRules {
    pub(crate) flavor: Flavor,
    pub(crate) ignores_case: bool,
    /// A dot in a key stands for an underscore in a name.
    pub(crate) dots_in_keys: bool,
    /// The key of each column or field that has another than its name.
    pub(crate) mappings: HashMap<String, String>,
    pub(crate) refuses_unknown_keys: bool,
    /// An object or array is its own text in a `STRING`.
    pub(crate) stringifies: bool,
    pub(crate) binary_as_base64: bool,
    pub(crate) timestamp_formats: Option<TimestampFormats>,
    /// For the decoders that get a scalar's bare text.
    pub(crate) bare: Arc<Rules>,
}

impl JsonRules {
    /// The key under which a column or field is written.
    pub(crate) fn key_of(&self, name: &str) -> String {
        let name = name.to_lowercase();
        self.mappings.get(&name).cloned().unwrap_or(name)
    }

    /// What becomes of a value that its type cannot take: a count of one NULL, or an error.
    fn misfit(&self, text: &Text, span: Span, hive_type: &HiveType) -> Result<u64> {
        if self.flavor == Flavor::OpenX {
            return Ok(1);
        }
        let found = excerpt(text.get(span).unwrap_or_default());
        let reason = format!("the JSON value {found} cannot be read as {hive_type}; a STRING column takes any value");
        Err(Error::BadLine { offset: span.start.into(), reason })
    }
}

/// The start of some text, for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 40;
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]).replace(char::is_control, " ");
    if text.len() > LONGEST { shown + "..." } else { shown }
}

pub(crate) fn decoder(hive_type: &HiveType, rules: &Arc<JsonRules>) -> Box<dyn Decoder> {
    match hive_type {
        HiveType::Array(element) => Box::new(nested::ArrayDecoder::new(hive_type, element, rules)),
        HiveType::Map(key, value) => Box::new(nested::MapDecoder::new(hive_type, key, value, rules)),
        HiveType::Struct(fields) => Box::new(nested::StructDecoder::new(hive_type, fields, rules)),
        _ => Box::new(leaf::Leaf::new(hive_type, rules)),
    }
}
