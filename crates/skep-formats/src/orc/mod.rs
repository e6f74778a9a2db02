//! ORC files, read and written from the specification.
//!
//! A [`FormatRegistry`](crate::FormatRegistry) opens ORC tables like any other. This module has what only ORC offers:
//! a [file's description](OrcFile), [user metadata and stripe ends](OrcWriter) while writing, and
//! [joining files](Concatenation) without decoding them.
//!
//! ```
//! use std::io::Cursor;
//! use std::sync::Arc;
//!
//! use skep_formats::arrow::array::{Int32Array, RecordBatch};
//! use skep_formats::orc::{OrcFile, OrcFormat};
//! use skep_formats::{Classes, Descriptor, FileWriter, FormatOptions, Split, carrier};
//! use skep_types::{Column, HiveType, Properties};
//!
//! let columns = [Column::new("frames", HiveType::Int)];
//! let properties = Properties::from([("orc.compress".into(), "ZSTD".into())]);
//! let options = FormatOptions::default();
//! let table = Descriptor { classes: Classes::ORC, properties: &properties, columns: &columns, options };
//! let batch = RecordBatch::try_new(carrier::arrow_schema(&columns), vec![Arc::new(Int32Array::from(vec![8, 10]))])?;
//!
//! let (mut writer, mut bytes) = (Box::new(OrcFormat::new(&table)?.orc_writer()?), Vec::new());
//! writer.write(&batch, &mut bytes)?;
//! writer.set_metadata("keeper", b"Ines");
//! writer.finish(&mut bytes)?;
//!
//! let file = OrcFile::open(Split::whole("000000_0", bytes.len() as u64, Cursor::new(bytes)))?;
//! assert_eq!((file.rows(), file.metadata("keeper")), (2, Some(&b"Ines"[..])));
//! assert_eq!(file.columns()?, columns);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compression;
mod file;
mod input;
mod options;
mod proto;
mod read;
mod stack;
mod tail;
mod types;
mod write;

use std::sync::Arc;

use skep_types::{Column, Properties};

pub use self::file::{Concatenation, OrcFile};
pub use self::write::OrcWriter;

use self::options::{ReadOptions, WriteOptions};
use self::read::OrcScanner;
use crate::{
    Classes, Codec, Descriptor, Error, FileWriter, Format, FormatFactory, FormatOptions, Joiner, Result, ScanColumn,
    ScanRequest, Scanner, Split,
};

const MAGIC: &str = "ORC";
/// The start of 2015, from which timestamps count, in seconds since 1970.
const EPOCH_SECONDS: i64 = 1_420_070_400;

#[derive(Debug)]
pub(crate) struct OrcFactory;

impl FormatFactory for OrcFactory {
    fn is_self_describing(&self) -> bool {
        true
    }

    fn file_columns(&self, file: Split) -> Result<Option<Vec<Column>>> {
        Ok(Some(OrcFile::open(file)?.columns()?).filter(|columns| !columns.is_empty()))
    }

    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        Ok(Arc::new(OrcFormat::new(table)?))
    }
}

/// How the ORC files of one table are read and written.
#[derive(Debug, Clone)]
pub struct OrcFormat {
    columns: Arc<[Column]>,
    /// The writer's are checked by each write, so that a wrong one does not keep the table from being read.
    properties: Arc<Properties>,
    read: ReadOptions,
}

impl OrcFormat {
    /// The format of a table, whatever its classes.
    pub fn new(table: &Descriptor) -> Result<Self> {
        let (columns, properties) = (table.columns.into(), Arc::new(table.properties.clone()));
        Ok(Self { columns, properties, read: ReadOptions::new(table)? })
    }

    /// A writer of one file, with more to it than [`Format::writer`] shows.
    pub fn orc_writer(&self) -> Result<OrcWriter> {
        let (properties, columns) = (&*self.properties, &*self.columns);
        let table = Descriptor { classes: Classes::ORC, properties, columns, options: FormatOptions::default() };
        OrcWriter::new(columns, WriteOptions::new(&table)?)
    }
}

impl Format for OrcFormat {
    fn is_splittable(&self, _file_name: &str) -> bool {
        true
    }

    fn is_sequential(&self) -> bool {
        false
    }

    fn row_key(&self) -> Option<ScanColumn> {
        Some(ScanColumn::RowNumber)
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        Ok(Box::new(OrcScanner::new(self, request)?))
    }

    /// As in Hive, the codec is the table's `orc.compress` and not the session's.
    fn writer(&self, _codec: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(self.orc_writer()?))
    }

    fn joiner(&self) -> Option<Box<dyn Joiner>> {
        Some(Box::new(Concatenation::default()))
    }
}

#[cold]
fn corrupt(problem: impl Into<String>) -> Error {
    Error::Malformed { format: MAGIC, problem: problem.into() }
}

#[cold]
fn unsupported(feature: impl Into<String>) -> Error {
    Error::UnsupportedFeature { format: MAGIC, feature: feature.into() }
}
