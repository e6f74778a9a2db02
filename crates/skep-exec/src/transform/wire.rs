//! The text that passes between a query and a script.

use std::io::Cursor;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use skep_catalog::StorageDescriptor;
use skep_formats::value::Zone;
use skep_formats::{Format, Printer, ScanRequest, Scanner, Split};
use skep_hql::ast::RowFormat;
use skep_types::{Column, HiveType, Properties};

use crate::scope::Scope;
use crate::statement::{set_format, text_storage};
use crate::{Error, Result};

/// How rows are written for a script.
#[derive(Debug)]
pub(super) enum Encoding {
    /// Values as they print, with complex ones in JSON. A delimiter in a value is the script's to deal with.
    Printed {
        types: Vec<HiveType>,
        delimiter: u8,
        null: String,
        zone: Zone,
    },
    SerDe(Arc<dyn Format>),
}

impl Encoding {
    pub(super) fn new(scope: &Scope, columns: &[Column], row_format: Option<&RowFormat>) -> Result<Self> {
        let types: Vec<_> = columns.iter().map(|column| column.hive_type.clone()).collect();
        let is_flat = types.iter().all(|each| each.is_primitive() && *each != HiveType::Binary);
        let (delimiter, null) = match row_format {
            None => (b'\t', None),
            Some(RowFormat::Delimited(clause))
                if is_flat
                    && clause.escape.is_none()
                    && let &[delimiter] = clause.fields.as_deref().unwrap_or("\u{1}").as_bytes()
                    && !delimiter.is_ascii_digit() =>
            {
                (delimiter, clause.null.clone())
            }
            Some(_) => {
                let storage = storage(scope, columns, row_format, false)?;
                return Ok(Self::SerDe(scope.format(&storage, &Properties::new())?));
            }
        };
        Ok(Self::Printed {
            types,
            delimiter,
            null: null.unwrap_or_else(|| "\\N".into()),
            zone: scope.context.time_zone(),
        })
    }

    pub(super) fn encode(&self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        match self {
            Self::SerDe(format) => format.writer(None)?.write(batch, &mut text)?,
            Self::Printed { types, delimiter, null, zone } => {
                let printer = Printer::new(batch, types, *zone)?;
                for row in 0..batch.num_rows() {
                    for column in 0..types.len() {
                        text.extend((column > 0).then_some(delimiter));
                        if printer.is_null(row, column) {
                            text.extend_from_slice(null.as_bytes());
                        } else {
                            printer.write_cell(row, column, &mut text);
                        }
                    }
                    text.push(b'\n');
                }
            }
        }
        Ok(text)
    }
}

/// The files of a `ROW FORMAT` clause. Only `DELIMITED` starts from a table's defaults; the others use tabs.
fn storage(
    scope: &Scope,
    columns: &[Column],
    row_format: Option<&RowFormat>,
    last_takes_rest: bool,
) -> Result<Arc<StorageDescriptor>> {
    let mut storage = text_storage(columns.to_vec());
    if !matches!(row_format, Some(RowFormat::Delimited(_))) {
        storage.serde_properties.insert("serialization.format".into(), "\t".into());
        storage.serde_properties.insert("serialization.last.column.takes.rest".into(), last_takes_rest.to_string());
    }
    set_format(&scope.settings, &mut storage, None, row_format)?;
    Ok(Arc::new(storage))
}

/// The format of what a script prints.
pub(super) fn output_format(
    scope: &Scope,
    columns: &[Column],
    row_format: Option<&RowFormat>,
    last_takes_rest: bool,
) -> Result<Arc<dyn Format>> {
    let storage = storage(scope, columns, row_format, last_takes_rest)?;
    if scope.as_queried(&storage).columns != columns {
        return Err(Error::invalid(
            "this SerDe reads only strings: declare the script's columns STRING, and CAST them",
        ));
    }
    scope.format(&storage, &Properties::new())
}

pub(super) struct Decoder(Box<dyn Scanner>);

impl Decoder {
    pub(super) fn new(format: &dyn Format, columns: usize) -> Result<Self> {
        Ok(Self(format.scanner(&ScanRequest::new(0..columns))?))
    }

    /// The rows in a piece of whole lines.
    pub(super) fn decode(&mut self, piece: Vec<u8>) -> Result<Vec<RecordBatch>> {
        self.0.open(Split::whole("", piece.len() as u64, Cursor::new(piece)))?;
        Ok(std::iter::from_fn(|| self.0.next_batch().transpose()).collect::<Result<_, _>>()?)
    }
}
