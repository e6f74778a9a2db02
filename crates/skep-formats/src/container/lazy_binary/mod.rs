//! LazyBinarySerDe, which keeps a row in each value of a SequenceFile, and LazyBinaryColumnarSerDe for RCFile.

mod encode;
mod rows;

use std::sync::Arc;

use skep_types::{Column, HiveType};

use self::rows::{RowReader, RowWriter};
use super::rcfile::{ColumnSerDe, RcFormat};
use super::sequence::{INPUT_FORMATS, OUTPUT_FORMATS, SequenceWriter};
use crate::blocks::{BlockScanner, Wanted};
use crate::cells::Cells;
use crate::classes::require;
use crate::decode::{Decoder, binary};
use crate::{
    Codec, Descriptor, Error, FileWriter, Format, FormatFactory, FormatOptions, Joiner, Result, ScanRequest, Scanner,
};

#[derive(Debug)]
pub(crate) struct LazyBinaryFactory;

impl FormatFactory for LazyBinaryFactory {
    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        Ok(Arc::new(LazyBinary {
            columns: table.columns.into(),
            input_format: table.classes.input_format.into(),
            output_format: table.classes.output_format.into(),
            options: table.options,
        }))
    }
}

#[derive(Debug)]
struct LazyBinary {
    columns: Arc<[Column]>,
    input_format: String,
    output_format: String,
    options: FormatOptions,
}

impl Format for LazyBinary {
    fn is_splittable(&self, _: &str) -> bool {
        true
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        require("input format", &self.input_format, &INPUT_FORMATS)?;
        let reader = RowReader::new(&self.columns, &Wanted::of(request, self.columns.len()));
        BlockScanner::boxed(reader, &self.columns, request, &binary::decoder)
    }

    fn writer(&self, codec: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        require("output format", &self.output_format, &OUTPUT_FORMATS)?;
        let encoder = RowWriter::new(Arc::clone(&self.columns));
        Ok(Box::new(SequenceWriter::new(encoder, codec, self.options.compression_type)))
    }

    fn joiner(&self) -> Option<Box<dyn Joiner>> {
        Some(super::sequence_joiner())
    }
}

#[derive(Debug)]
pub(crate) struct LazyBinaryColumnarFactory;

impl FormatFactory for LazyBinaryColumnarFactory {
    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        Ok(Arc::new(RcFormat::new(table, LazyBinaryColumnar(table.columns.into()))))
    }
}

/// A value has no length of its own, and one of no bytes is NULL.
#[derive(Debug)]
struct LazyBinaryColumnar(Arc<[Column]>);

impl ColumnSerDe for LazyBinaryColumnar {
    fn decoder(&self, hive_type: &HiveType) -> Box<dyn Decoder> {
        binary::column_decoder(hive_type)
    }

    fn is_clean(&self, _: &[u8]) -> bool {
        true
    }

    fn write(&self, cells: &Cells, position: usize, row: usize, out: &mut Vec<u8>) -> Result<()> {
        if cells.is_null(row) {
            return Ok(());
        }
        let start = out.len();
        encode::write_bare(cells, row, out);
        match &self.0[position] {
            _ if out.len() > start => {}
            Column { hive_type: HiveType::String, .. } => out.push(binary::EMPTY_STRING),
            Column { hive_type: HiveType::Binary, name, .. } => {
                let (column, problem) = (name.clone(), "has no bytes, which would read back as NULL".into());
                let remedy = "use ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe'";
                return Err(Error::UnwritableValue { column, problem, remedy });
            }
            // Hive stores an empty VARCHAR as NULL.
            _ => {}
        }
        Ok(())
    }
}
