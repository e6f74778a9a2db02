//! Hive's SerDes and codecs: bytes to Arrow and back.
//!
//! A [`FormatRegistry`] turns a table's class names, properties and columns into a [`Format`]. That makes a
//! [`Scanner`] for each thread that reads, and a [`FileWriter`] for each file. Everything is synchronous, and nothing
//! here knows of catalogs or directories.
//!
//! ```
//! use std::io::Cursor;
//!
//! use skep_formats::{Classes, Descriptor, FormatOptions, FormatRegistry, ScanRequest, Split};
//! use skep_types::{Column, HiveType, Properties};
//!
//! let columns = [Column::new("plant", HiveType::String), Column::new("kilos", HiveType::decimal(5, 2)?)];
//! let properties = Properties::from([("field.delim".into(), ",".into())]);
//! let options = FormatOptions::default();
//! let table = Descriptor { classes: Classes::TEXTFILE, properties: &properties, columns: &columns, options };
//! let format = FormatRegistry::default().open(&table)?;
//!
//! let file = "clover,12.5\r\nheather,lots\r\n";
//! let mut scanner = format.scanner(&ScanRequest::new([0, 1]))?;
//! scanner.open(Split::whole("honey.csv", file.len() as u64, Cursor::new(file)))?;
//!
//! let (mut writer, mut copy) = (format.writer(None)?, Vec::new());
//! while let Some(batch) = scanner.next_batch()? {
//!     writer.write(&batch, &mut copy)?;
//! }
//! writer.finish(&mut copy)?;
//!
//! assert_eq!(copy, b"clover,12.50\nheather,\\N\n");
//! assert_eq!(scanner.take_unparsed(), [(1, 1)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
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
mod marked;
mod numbered;
pub mod orc;
mod parquet;
mod print;
mod registry;
mod scan;
mod sieve;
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
