#![doc = include_str!("../README.md")]
//!
//! A [`FormatRegistry`] turns a table's class names, properties and columns into a [`Format`]. That makes a
//! [`Scanner`] for each thread that reads, and a [`FileWriter`] for each file.
//!
//! The formats that Hive ships are built in; implement [`FormatFactory`] to add another format. [`carrier`] says
//! which Arrow type holds each Hive type, [`value`] reads and writes single values, [`Printer`] shows results, and
//! [`java`] has Java's regular expressions and date patterns.

pub mod acid;
mod avro;
mod blocks;
pub mod carrier;
mod cells;
pub mod classes;
mod codec;
mod container;
mod decode;
mod error;
pub mod evolution;
mod format;
mod hint;
pub mod java;
mod join;
mod lookup;
mod marked;
mod numbered;
pub mod orc;
mod parquet;
mod print;
mod registry;
mod scan;
mod sieve;
mod signature;
mod steps;
mod text;
pub mod value;
mod varint;

pub use arrow;
pub use classes::Classes;
pub use codec::{Codec, MAX_EXPANSION};
pub use container::{CompressionType, MAX_BLOCK_BYTES};
pub use error::{Error, Result};
pub use format::{Descriptor, FileWriter, Format, FormatFactory, FormatOptions, SchemaFile};
pub use hint::Hint;
pub use join::{Fit, Joiner, Joining, WholeFile};
pub use numbered::with_row_key;
pub use print::Printer;
pub use registry::FormatRegistry;
pub use scan::{Bounds, RowFilter, ScanColumn, ScanRequest, Scanner, Source, Split};

/// The longest line of a text file that is read.
pub const MAX_LINE_BYTES: usize = 256 << 20;
