//! RCFile: groups of rows, stored column by column.
//!
//! A group is a key and then the columns, each compressed by itself. The key has the number of rows and, for each
//! column, its stored size, its plain size and the [lengths] of its values.

mod lengths;
mod reader;
mod writer;

use std::fmt::Debug;
use std::sync::Arc;

use skep_types::{Column, HiveType};

use self::reader::GroupReader;
use self::writer::GroupWriter;
use crate::blocks::{BlockScanner, Wanted};
use crate::cells::Cells;
use crate::classes::{RCFILE_INPUT_FORMAT, RCFILE_OUTPUT_FORMAT, require};
use crate::decode::Decoder;
use crate::value::Zone;
use crate::{Codec, Descriptor, Error, FileWriter, Format, Joiner, Result, ScanRequest, Scanner};

/// A SerDe that stores each value by itself.
pub(crate) trait ColumnSerDe: Debug + Send + Sync {
    fn decoder(&self, hive_type: &HiveType) -> Box<dyn Decoder>;

    /// Whether the strings in these valid UTF-8 values need no more care than to be copied.
    fn is_clean(&self, values: &[u8]) -> bool;

    /// Appends a value of the column at this position.
    fn write(&self, cells: &Cells, position: usize, row: usize, out: &mut Vec<u8>) -> Result<()>;
}

#[derive(Debug, Clone)]
pub(crate) struct RcFormat {
    serde: Arc<dyn ColumnSerDe>,
    columns: Arc<[Column]>,
    input_format: String,
    output_format: String,
    zone: Zone,
}

impl RcFormat {
    pub(crate) fn new(table: &Descriptor, serde: impl ColumnSerDe + 'static) -> Self {
        Self {
            serde: Arc::new(serde),
            columns: table.columns.into(),
            input_format: table.classes.input_format.into(),
            output_format: table.classes.output_format.into(),
            zone: table.options.zone,
        }
    }
}

impl Format for RcFormat {
    fn is_splittable(&self, _: &str) -> bool {
        true
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        require("input format", &self.input_format, &[RCFILE_INPUT_FORMAT])?;
        let reader = GroupReader::new(self, &Wanted::of(request, self.columns.len()));
        BlockScanner::boxed(reader, &self.columns, request, &|hive_type| self.serde.decoder(hive_type))
    }

    fn writer(&self, codec: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        require("output format", &self.output_format, &[RCFILE_OUTPUT_FORMAT])?;
        if codec == Some(Codec::Bzip2) {
            let reason = "Hive finds no rows in an RCFile with bzip2; choose another codec, such as gzip".into();
            return Err(Error::Property { name: "mapreduce.output.fileoutputformat.compress.codec", reason });
        }
        Ok(Box::new(GroupWriter::new(self.clone(), codec)))
    }

    fn joiner(&self) -> Option<Box<dyn Joiner>> {
        Some(super::rcfile_joiner())
    }
}
