//! Hive's JsonSerDe and OpenX's: each line is an object, whose keys name the columns.

mod lenient;
mod splitter;
mod writer;

use std::sync::Arc;

use skep_types::{Column, HiveType};

use self::splitter::JsonSplitter;
use self::writer::JsonWriter;
use super::{Charset, LineSerDe, RowEnds, RowWriter, Splitter, TextFormat};
use crate::decode::json::{self, Flavor, JsonRules};
use crate::decode::{Decoder, Dialect, Rules, TimestampFormats};
use crate::{Descriptor, Error, Format, FormatFactory, Result};

#[derive(Debug)]
pub(crate) struct JsonFactory(Flavor);

impl JsonFactory {
    pub(crate) const HIVE: Self = Self(Flavor::Hive);
    pub(crate) const OPENX: Self = Self(Flavor::OpenX);
}

impl FormatFactory for JsonFactory {
    fn validate(&self, table: &Descriptor) -> Result<()> {
        binary_as_base64(table).map(drop)
    }

    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        Ok(Arc::new(open(table, self.0)?))
    }
}

pub(super) fn open(table: &Descriptor, flavor: Flavor) -> Result<TextFormat> {
    let flag = |owner: Flavor, name| table.flag(name).filter(|_| owner == flavor);
    let mapping = |(name, key): (&String, &String)| Some((name.strip_prefix("mapping.")?.to_lowercase(), key.clone()));
    let rules = JsonRules {
        flavor,
        ignores_case: flag(Flavor::OpenX, "case.insensitive").unwrap_or(true),
        dots_in_keys: flag(Flavor::OpenX, "dots.in.keys").unwrap_or(false),
        mappings: table.properties.iter().filter(|_| flavor == Flavor::OpenX).filter_map(mapping).collect(),
        refuses_unknown_keys: flag(Flavor::Hive, "text.ignore.extra.fields") == Some(false),
        stringifies: flag(Flavor::Hive, "json.stringify.complex.fields").unwrap_or(true),
        binary_as_base64: binary_as_base64(table)?,
        timestamp_formats: table.property(TimestampFormats::PROPERTY).map(TimestampFormats::new).transpose()?,
        bare: Arc::new(Rules {
            dialect: Dialect::Java,
            // A union's decoder wants one, though it only gets NULLs.
            separators: vec![0; 2 * skep_types::MAX_TYPE_DEPTH],
            options: table.options,
            ..Rules::default()
        }),
    };
    let serde = JsonSerDe {
        rules: Arc::new(rules),
        columns: table.columns.into(),
        allows_empty_lines: flag(Flavor::Hive, "text.null.empty.line").unwrap_or(false),
        ignores_malformed: flag(Flavor::OpenX, "ignore.malformed.json").unwrap_or(false),
        writes_nulls: flavor == Flavor::Hive || table.flag("explicit.null") == Some(true),
    };
    TextFormat::new(table, serde, Charset::of(table)?)
}

fn binary_as_base64(table: &Descriptor) -> Result<bool> {
    let name = "json.binary.format";
    match table.property(name).unwrap_or("base64").to_ascii_lowercase().as_str() {
        "base64" => Ok(true),
        "rawstring" => Ok(false),
        other => Err(Error::Property { name, reason: format!("'{other}' is neither base64 nor rawstring") }),
    }
}

#[derive(Debug, Clone)]
struct JsonSerDe {
    rules: Arc<JsonRules>,
    columns: Arc<[Column]>,
    allows_empty_lines: bool,
    ignores_malformed: bool,
    /// A column or field that is NULL is written, not left out.
    writes_nulls: bool,
}

impl LineSerDe for JsonSerDe {
    fn splitter(&self, wanted: &[usize]) -> Result<Box<dyn Splitter>> {
        Ok(Box::new(JsonSplitter::new(self.clone(), wanted)))
    }

    fn decoder(&self, hive_type: &HiveType) -> Box<dyn Decoder> {
        json::decoder(hive_type, &self.rules)
    }

    fn serializer(&self, _: RowEnds) -> Result<Box<dyn RowWriter>> {
        Ok(Box::new(JsonWriter::new(self.clone())?))
    }
}
