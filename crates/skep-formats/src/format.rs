//! The traits that every format implements, built in or not.

use std::fmt::Debug;
use std::io::Write;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::error::ArrowError;
use skep_types::{Column, Properties};

use crate::value::Zone;
use crate::{Classes, Codec, CompressionType, Error, Joiner, Result, ScanColumn, ScanRequest, Scanner, Split};

/// All that a format is told about a table or partition.
#[derive(Debug, Clone, Copy)]
pub struct Descriptor<'a> {
    /// The class names in the catalog.
    pub classes: Classes<'a>,
    /// The SerDe's and the table's properties, merged.
    pub properties: &'a Properties,
    /// The columns that the files hold, so without partition keys.
    pub columns: &'a [Column],
    /// The session's settings.
    pub options: FormatOptions,
}

impl Descriptor<'_> {
    /// The value of a property.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    /// Whether a property is `true`, in any letter case. Hive takes any other value as false.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.property(name).map(|value| value.eq_ignore_ascii_case("true"))
    }
}

/// The value of a property, which `parse` must accept once it is trimmed. An error says that it is not `expected`.
pub(crate) fn parse_property<T>(
    properties: &Properties,
    name: &'static str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let refuse = |text| Error::Property { name, reason: format!("'{text}' is not {expected}") };
    properties.get(name).map(|text| parse(text.trim()).ok_or_else(|| refuse(text))).transpose()
}

/// The session's settings that change what a file means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FormatOptions {
    /// `hive.local.time.zone`; UTC by default.
    pub zone: Zone,
    /// `hive.lazysimple.extended_boolean_literal`; off by default.
    pub extended_boolean_literal: bool,
    /// `hive.serialization.decode.binary.as.base64`; on by default.
    pub decode_binary_as_base64: bool,
    /// `mapreduce.output.fileoutputformat.compress.type`; by record by default.
    pub compression_type: CompressionType,
}

impl Default for FormatOptions {
    fn default() -> Self {
        Self {
            zone: Zone::UTC,
            extended_boolean_literal: false,
            decode_binary_as_base64: true,
            compression_type: CompressionType::Record,
        }
    }
}

/// A file whose text a format needs in place of a property.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SchemaFile {
    /// Where it is.
    pub url: String,
    /// The property to set to its text.
    pub property: &'static str,
}

/// What a [`FormatRegistry`](crate::FormatRegistry) holds under a class name.
pub trait FormatFactory: Debug + Send + Sync {
    /// Refuses what Hive refuses at `CREATE TABLE`. What Skep merely cannot honour passes here, and fails where it
    /// is needed.
    fn validate(&self, _table: &Descriptor) -> Result<()> {
        Ok(())
    }

    /// Whether files say what their columns are. If so, every partition is opened with the table's columns, and the
    /// format finds those in each file. If not, a partition's own columns become the table's by position.
    fn is_self_describing(&self) -> bool {
        false
    }

    /// The columns that a file says it has, if the format is self-describing.
    fn file_columns(&self, _file: Split) -> Result<Option<Vec<Column>>> {
        Ok(None)
    }

    /// The properties that a table needs, beside its [columns](FormatFactory::file_columns),
    /// to read files like this one.
    fn file_properties(&self, _file: Split) -> Result<Properties> {
        Ok(Properties::new())
    }

    /// The table's columns, if a self-describing format decides them and not the catalog.
    fn columns(&self, _table: &Descriptor) -> Result<Option<Vec<Column>>> {
        Ok(None)
    }

    /// A text file that the table's definition names. The caller reads it before it calls any other method.
    fn schema_file(&self, _table: &Descriptor) -> Option<SchemaFile> {
        None
    }

    /// Whether every column is a `STRING` to queries and inserts, whatever type it is declared with.
    fn holds_only_strings(&self) -> bool {
        false
    }

    /// Prepares the format of one table. It touches no file.
    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>>;
}

/// How the files of one table are read and written. All threads share it.
pub trait Format: Debug + Send + Sync {
    /// Whether reading this file as several byte ranges shares out the work.
    fn is_splittable(&self, file_name: &str) -> bool;

    /// Whether a split is read from its start to its end. If not, the scanner tells the source what it
    /// [will read](crate::Source::will_read), and nothing else is fetched ahead.
    fn is_sequential(&self) -> bool {
        true
    }

    /// A `BIGINT` column that differs between any two rows of a file, whatever a scan's splits and filters are.
    fn row_key(&self) -> Option<ScanColumn> {
        None
    }

    /// A scanner for one thread, to be used for any number of files.
    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>>;

    /// Fails if the file is not of this format. `LOAD DATA` asks before it moves anything, so it should read little.
    /// By default a file passes if its first rows can be counted, or if it needs a class or codec that is not there.
    fn check_file(&self, file: Split) -> Result<()> {
        let Ok(mut scanner) = self.scanner(&ScanRequest { batch_rows: 1, ..ScanRequest::new([]) }) else {
            return Ok(());
        };
        match scanner.open(file).and_then(|()| scanner.next_batch()) {
            Ok(_) | Err(Error::UnsupportedClass { .. } | Error::UnsupportedCodec(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// A writer of one file. It fails at once if the table cannot be written.
    fn writer(&self, codec: Option<Codec>) -> Result<Box<dyn FileWriter>>;

    /// What `CONCATENATE` makes one file with. Without one, it reads the rows and writes them again.
    fn joiner(&self) -> Option<Box<dyn Joiner>> {
        None
    }
}

/// Makes one file. Each call appends the file's next bytes to `out`, which the caller may drain in between.
/// After an error the file is incomplete and must be thrown away.
pub trait FileWriter: Send {
    /// What the file's name must end with, such as `.gz`, or nothing.
    fn extension(&self) -> &str;

    /// Adds rows. The batch has the table's columns in order, as their [carriers](crate::carrier), under any names.
    fn write(&mut self, batch: &RecordBatch, out: &mut dyn Write) -> Result<()>;

    /// About how many bytes of rows it keeps back, as a columnar format does until a row group is full.
    fn held_bytes(&self) -> usize {
        0
    }

    /// Gives up what it keeps back, since the caller has too much in memory.
    fn release(&mut self, _out: &mut dyn Write) -> Result<()> {
        Ok(())
    }

    /// Ends the file.
    fn finish(self: Box<Self>, out: &mut dyn Write) -> Result<()>;
}

/// Fails unless a batch that is to be written or printed has this many columns.
pub(crate) fn check_width(batch: &RecordBatch, columns: usize) -> Result<()> {
    if batch.num_columns() != columns {
        let message = format!("expected {columns} columns, found {}", batch.num_columns());
        return Err(ArrowError::SchemaError(message).into());
    }
    Ok(())
}
