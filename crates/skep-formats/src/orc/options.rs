//! The `orc.*` properties of a table.

use std::str::FromStr;

use super::compression::{Codec, Compression, DEFAULT_BLOCK, LARGEST_BLOCK};
use crate::evolution::Matching;
use crate::format::parse_property;
use crate::value::Zone;
use crate::{Descriptor, Error, Result};

/// Readers hold a dictionary in one array, with offsets of 31 bits.
const LARGEST_STRIPE: usize = 1 << 30;

#[derive(Debug, Clone, Copy)]
pub(super) struct ReadOptions {
    /// Whether columns go by position, if a property says.
    pub(super) by_position: Option<bool>,
    /// How the fields of structs are found.
    pub(super) fields: Matching,
    /// Whether a file that names no calendar is Julian before October 1582.
    pub(super) assumes_hybrid: bool,
    pub(super) zone: Zone,
}

impl ReadOptions {
    pub(super) fn new(table: &Descriptor) -> Result<Self> {
        let by_position = table.flag("orc.force.positional.evolution");
        let levels = number(table, "orc.force.positional.evolution.level", 1_u32, "a count", |_| true)?;
        Ok(Self {
            by_position,
            fields: if levels > 1 && by_position != Some(false) { Matching::ByPosition } else { Matching::ByName },
            assumes_hybrid: table.flag("orc.proleptic.gregorian.default") != Some(true),
            zone: table.options.zone,
        })
    }
}

#[derive(Debug, Clone)]
pub(super) struct WriteOptions {
    pub(super) compression: Compression,
    /// Whether size counts for more than speed.
    pub(super) is_thorough: bool,
    pub(super) stripe_bytes: usize,
    pub(super) stripe_rows: u64,
    /// The rows in a row group, or 0 for a file without indexes.
    pub(super) stride: u32,
    /// The share of distinct strings above which a column has no dictionary.
    pub(super) dictionary_threshold: f64,
    /// The names of columns, in lower case.
    pub(super) direct_columns: Vec<String>,
    pub(super) bloom_columns: Vec<String>,
    pub(super) bloom_false_positives: f64,
}

impl WriteOptions {
    pub(super) fn new(table: &Descriptor) -> Result<Self> {
        let refuse = |name, reason: String| Err(Error::Property { name, reason });
        let name = table.property("orc.compress").unwrap_or("ZLIB").trim();
        let Some(codec) = Codec::of_name(name).filter(|codec| *codec != Codec::Lzo) else {
            return refuse("orc.compress", format!("'{name}' is not NONE, ZLIB, SNAPPY, LZ4, ZSTD or BROTLI"));
        };
        if table.property("orc.encrypt").is_some_and(|columns| !columns.is_empty()) {
            return refuse("orc.encrypt", "column encryption is not supported".into());
        }
        if let Some(version) = table.property("orc.write.format").filter(|version| *version != "0.12") {
            return refuse("orc.write.format", format!("version {version} cannot be written, only 0.12"));
        }
        let block = number(table, "orc.compress.size", DEFAULT_BLOCK, "a size below 8 MiB", |size| {
            (1..LARGEST_BLOCK).contains(size)
        })?;
        let stride = number(table, "orc.row.index.stride", 10_000, "0, or a count of at least 1000", |rows| {
            *rows == 0 || (1000..=i32::MAX as u32).contains(rows)
        })?;
        let names = |name| {
            let names = table.property(name).unwrap_or_default().split(',');
            names.map(|name| name.trim().trim_matches('`').to_lowercase()).collect()
        };
        let strategy = table.property("orc.compression.strategy");
        Ok(Self {
            compression: Compression { codec, block },
            is_thorough: strategy.is_some_and(|strategy| strategy.eq_ignore_ascii_case("COMPRESSION")),
            stripe_bytes: number(table, "orc.stripe.size", 64 << 20, "a size in bytes", |size| *size > 0)?
                .min(LARGEST_STRIPE),
            stripe_rows: number(table, "orc.stripe.row.count", i32::MAX as u64, "a count", |rows| *rows > 0)?,
            stride: if table.flag("orc.create.index") == Some(false) { 0 } else { stride },
            dictionary_threshold: number(table, "orc.dictionary.key.threshold", 0.8, "a number", |_| true)?,
            direct_columns: names("orc.column.encoding.direct"),
            bloom_columns: names("orc.bloom.filter.columns"),
            bloom_false_positives: number(table, "orc.bloom.filter.fpp", 0.01, "between 0 and 1", |share| {
                *share > 0.0 && *share < 1.0
            })?,
        })
    }
}

fn number<T: FromStr>(
    table: &Descriptor,
    name: &'static str,
    default: T,
    wanted: &str,
    is_valid: impl Fn(&T) -> bool,
) -> Result<T> {
    Ok(parse_property(table.properties, name, wanted, |text| text.parse().ok().filter(&is_valid))?.unwrap_or(default))
}
