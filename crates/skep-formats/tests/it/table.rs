//! A table to read from bytes and write to them.

use std::io::Cursor;
use std::sync::Arc;

use skep_formats::arrow::array::RecordBatch;
use skep_formats::{
    Classes, Codec, Descriptor, Format, FormatOptions, FormatRegistry, Printer, Result, ScanRequest, Split,
};
use skep_types::{Column, Properties};

pub(crate) struct Table {
    pub(crate) classes: Classes<'static>,
    pub(crate) properties: Properties,
    pub(crate) columns: Vec<Column>,
    pub(crate) options: FormatOptions,
}

impl Table {
    /// A text table of columns such as `id int; name string`.
    pub(crate) fn new(columns: &str) -> Self {
        let column =
            |text: &str| text.split_once(' ').map(|(name, of)| Column::new(name, of.parse().unwrap())).unwrap();
        let columns = columns.split("; ").map(column).collect();
        Self { classes: Classes::TEXTFILE, properties: Properties::new(), columns, options: FormatOptions::default() }
    }

    /// One whose three delimiters are `,`, `|` and `:`.
    pub(crate) fn csv(columns: &str) -> Self {
        Self::new(columns).with("field.delim", ",").with("collection.delim", "|").with("mapkey.delim", ":")
    }

    pub(crate) fn serde(mut self, class: &'static str) -> Self {
        self.classes.serde = class;
        self
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.properties.insert(name.into(), value.into());
        self
    }

    pub(crate) fn descriptor(&self) -> Descriptor<'_> {
        Descriptor {
            classes: self.classes,
            properties: &self.properties,
            columns: &self.columns,
            options: self.options,
        }
    }

    pub(crate) fn format(&self) -> Result<Arc<dyn Format>> {
        FormatRegistry::default().open(&self.descriptor())
    }

    pub(crate) fn batches(&self, file_name: &str, bytes: &[u8]) -> Result<Vec<RecordBatch>> {
        let mut scanner = self.format()?.scanner(&ScanRequest::new(0..self.columns.len()))?;
        scanner.open(Split::whole(file_name, bytes.len() as u64, Cursor::new(bytes.to_vec())))?;
        std::iter::from_fn(|| scanner.next_batch().transpose()).collect()
    }

    pub(crate) fn printer<'a>(&'a self, batch: &'a RecordBatch) -> Result<Printer<'a>> {
        Printer::new(batch, self.columns.iter().map(|column| &column.hive_type), self.options.zone)
    }

    /// A file's rows as Hive prints them.
    pub(crate) fn read_file(&self, file_name: &str, bytes: &[u8]) -> Result<String> {
        let mut text = Vec::new();
        for batch in self.batches(file_name, bytes)? {
            self.printer(&batch)?.write_rows(&mut text);
        }
        Ok(String::from_utf8(text).unwrap())
    }

    pub(crate) fn read(&self, bytes: impl AsRef<[u8]>) -> String {
        self.read_file("data", bytes.as_ref()).unwrap()
    }

    /// Writes the rows that this text has in a table of the same columns and the default delimiters.
    pub(crate) fn write(&self, rows: &str, codec: Option<Codec>) -> Result<Vec<u8>> {
        let source = Self { columns: self.columns.clone(), ..Self::new("unused int").with("escape.delim", "\\") };
        let (mut writer, mut file) = (self.format()?.writer(codec)?, Vec::new());
        for batch in source.batches("data", rows.as_bytes())? {
            writer.write(&batch, &mut file)?;
        }
        writer.finish(&mut file)?;
        Ok(file)
    }
}

/// A table that is `STORED AS` this format.
pub(crate) fn stored_as(format: &str, columns: &str) -> Table {
    Table { classes: Classes::stored_as(format).unwrap(), ..Table::new(columns) }
}

/// The text that a table writes for some rows.
pub(crate) fn written(table: &Table, rows: &str) -> String {
    String::from_utf8(table.write(rows, None).unwrap()).unwrap()
}

/// The message of the error that must have come.
#[track_caller]
pub(crate) fn message<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

/// The rows of a text with Hive's default delimiters.
pub(crate) fn text_rows(columns: &[Column], text: &str) -> RecordBatch {
    let table = Table { columns: columns.into(), ..Table::new("unused int") };
    let batches = table.batches("rows", text.as_bytes()).unwrap();
    arrow::compute::concat_batches(batches[0].schema_ref(), &batches).unwrap()
}
