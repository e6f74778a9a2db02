//! Rows as OpenCSVSerde writes them, but for the escapes that its own reader needs and its writer leaves out.

use arrow::array::RecordBatch;
use arrow::datatypes::DataType;
use skep_types::HiveType;

use super::Csv;
use super::syntax::Mark;
use crate::cells::{Cells, Primitive, Values};
use crate::text::RowWriter;
use crate::value::{restore_strays, rewrite_strays, write_decimal_trimmed};
use crate::{Error, Result};

const SET_QUOTE: &str = "set a 'quoteChar' other than NUL in SERDEPROPERTIES";

pub(super) struct CsvWriter(pub(super) Csv);

impl CsvWriter {
    /// What goes around a value. OpenCSV takes NUL to mean nothing.
    fn quote(&self) -> &[u8] {
        let quote = &self.0.decoded.quote;
        quote.strip_prefix(b"\0").unwrap_or(quote)
    }

    /// Writes a value that may hold marks, or says what it holds and how to mend that.
    fn write_escaped(&self, value: &[u8], out: &mut Vec<u8>) -> Result<(), (&'static str, &'static str)> {
        let (syntax, quote) = (&self.0.decoded, self.quote());
        out.extend_from_slice(quote);
        let (start, mut at, mut has_breaks) = (out.len(), 0, false);
        while let Some((mark, place)) = syntax.next_mark(value, at) {
            out.extend_from_slice(&value[at..place.start]);
            match mark {
                Mark::Break if quote.is_empty() => return Err(("holds a line break", SET_QUOTE)),
                Mark::Separator if quote.is_empty() && syntax.escape == b"\0" => {
                    return Err(("holds the separator", SET_QUOTE));
                }
                Mark::Break => has_breaks = true,
                Mark::Separator if !quote.is_empty() => {}
                Mark::Quote if self.0.doubles_quotes && !quote.is_empty() => out.extend_from_slice(quote),
                _ => out.extend_from_slice(&syntax.escape),
            }
            at = place.end;
            out.extend_from_slice(&value[place]);
        }
        out.extend_from_slice(&value[at..]);
        out.extend_from_slice(quote);
        if has_breaks && out.len() - start > self.0.limit {
            let remedy = "raise 'skep.multiline.field.limit' in SERDEPROPERTIES";
            return Err(("holds line breaks and is longer than a reader looks for its end", remedy));
        }
        Ok(())
    }
}

impl RowWriter for CsvWriter {
    /// A column comes as strings, or as the type that it is declared with.
    fn cells<'a>(&'a self, batch: &'a RecordBatch) -> Result<Vec<Cells<'a>>> {
        let types = self.0.declared.iter().enumerate().map(|(position, column)| match batch.columns().get(position) {
            Some(array) if *array.data_type() == DataType::Utf8View => &HiveType::String,
            _ => &column.hive_type,
        });
        Cells::of_batch(batch, types, self.0.rules.options.zone)
    }

    fn write_names(&self, out: &mut Vec<u8>) {
        for (position, column) in self.0.declared.iter().enumerate() {
            if position > 0 {
                out.extend_from_slice(&self.0.decoded.separator);
            }
            // Nothing reads the names back, so one that cannot be written may be left short.
            self.write_escaped(column.name.replace(['\n', '\r'], " ").as_bytes(), out).ok();
        }
        out.push(b'\n');
    }

    fn write_field(&self, cells: &Cells, position: usize, row: usize, out: &mut Vec<u8>) -> Result<()> {
        let column = &self.0.declared[position];
        if position > 0 {
            push(out, &self.0.decoded.separator);
        }
        let Values::Primitive(values) = &cells.values else {
            let reason = format!("OpenCSVSerde holds only strings, not {}", column.hive_type);
            return Err(Error::UnsupportedColumn { column: column.name.clone(), reason });
        };
        if cells.is_null(row) {
            return Ok(());
        }
        let quote = if self.0.quotes_all { self.quote() } else { &[] };
        push(out, quote);
        let start = out.len();
        match values {
            Primitive::Decimal(values, scale) => write_decimal_trimmed(out, values[row], *scale),
            _ => values.write(row, out),
        }
        if !out[start..].is_ascii() {
            rewrite_strays(out, start, |text| restore_strays(text).into());
        }
        // Alone on its line, an empty string without quotes would read back as NULL.
        if self.0.decoded.is_plain(&out[start..]) && (out.len() > start || self.0.declared.len() > 1) {
            push(out, quote);
            return Ok(());
        }
        let value = out.split_off(start);
        out.truncate(start - quote.len());
        self.write_escaped(&value, out).map_err(|(problem, remedy)| Error::UnwritableValue {
            column: column.name.clone(),
            problem: problem.into(),
            remedy,
        })
    }
}

/// Appends a mark, which is nearly always one byte and then needs no call.
#[inline(always)]
fn push(out: &mut Vec<u8>, mark: &[u8]) {
    match mark {
        [byte] => out.push(*byte),
        _ => out.extend_from_slice(mark),
    }
}
