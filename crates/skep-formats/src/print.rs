//! Results as text.

use std::io::Write;

use arrow::array::RecordBatch;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use skep_types::HiveType;

use crate::Result;
use crate::cells::{Cells, Primitive, Values, children_of};
use crate::value::{self, Zone};

/// Prints the rows of one batch as `hive -e` does, or its cells as JSON. All that it writes is UTF-8.
///
/// The methods that take a row and a column panic if the batch has no such cell.
pub struct Printer<'a> {
    columns: Vec<Cells<'a>>,
    rows: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Json {
    /// Hive's form, where keys, bytes, intervals and `NaN` go unquoted.
    Hive,
    Strict,
}

impl<'a> Printer<'a> {
    /// A printer for a batch whose columns carry these types. Instants are shown in `zone`.
    pub fn new<Types>(batch: &'a RecordBatch, types: Types, zone: Zone) -> Result<Self>
    where
        Types: IntoIterator<Item = &'a HiveType, IntoIter: ExactSizeIterator>,
    {
        Ok(Self { columns: Cells::of_batch(batch, types.into_iter(), zone)?, rows: batch.num_rows() })
    }

    /// Appends every row: a line each, with tabs between the cells.
    pub fn write_rows(&self, out: &mut Vec<u8>) {
        shown(out, |out| {
            for row in 0..self.rows {
                for (position, cells) in self.columns.iter().enumerate() {
                    if position > 0 {
                        out.push(b'\t');
                    }
                    write_plain(cells, row, out);
                }
                out.push(b'\n');
            }
        });
    }

    /// Whether a cell is NULL.
    pub fn is_null(&self, row: usize, column: usize) -> bool {
        self.columns[column].is_null(row)
    }

    /// Appends one cell as Hive prints it: `NULL`, a bare primitive, or a complex value in its JSON-like form.
    pub fn write_cell(&self, row: usize, column: usize, out: &mut Vec<u8>) {
        shown(out, |out| write_plain(&self.columns[column], row, out));
    }

    /// Appends one cell as valid JSON. Map keys, union tags, `NaN` and infinities are strings, and bytes are Base64.
    pub fn write_json(&self, row: usize, column: usize, out: &mut Vec<u8>) {
        shown(out, |out| Json::Strict.write(&self.columns[column], row, out));
    }
}

/// Appends what `write` writes, with U+FFFD for stray bytes.
#[inline]
fn shown(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    write(out);
    value::rewrite_strays(out, start, |text| value::show_strays(text).into_owned().into());
}

#[inline(always)]
fn write_plain(cells: &Cells, row: usize, out: &mut Vec<u8>) {
    match &cells.values {
        _ if cells.is_null(row) => out.extend_from_slice(b"NULL"),
        Values::Primitive(values) => values.write(row, out),
        _ => Json::Hive.write(cells, row, out),
    }
}

impl Json {
    fn write(self, cells: &Cells, row: usize, out: &mut Vec<u8>) {
        match &cells.values {
            _ if cells.is_null(row) => out.extend_from_slice(b"null"),
            Values::Primitive(values) => self.write_primitive(values, row, out),
            Values::Array { offsets, elements } => {
                write_list(out, *b"[]", children_of(offsets, row), |element, out| self.write(elements, element, out));
            }
            Values::Map { offsets, keys, values } => {
                write_list(out, *b"{}", children_of(offsets, row), |entry, out| {
                    self.write_key(out, |out| self.write(keys, entry, out));
                    self.write(values, entry, out);
                })
            }
            Values::Struct { fields, cells } => {
                write_list(out, *b"{}", fields.iter().zip(cells), |(field, cells), out| {
                    write_quoted(out, |out| out.extend(field.name.bytes().map(|byte| byte.to_ascii_lowercase())));
                    out.push(b':');
                    self.write(cells, row, out);
                })
            }
            Values::Union { tags, members } => {
                write_list(out, *b"{}", members.get(tags[row] as usize), |member, out| {
                    self.write_key(out, |out| value::write_integer(out, tags[row].into()));
                    self.write(member, row, out);
                })
            }
        }
    }

    fn write_key(self, out: &mut Vec<u8>, key: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        key(out);
        if self == Self::Strict && out.get(start) != Some(&b'"') {
            let bare = out.split_off(start);
            write_quoted(out, |out| out.extend(bare));
        }
        out.push(b':');
    }

    fn write_primitive(self, values: &Primitive, row: usize, out: &mut Vec<u8>) {
        use Primitive::*;
        let quoted = match (values, self) {
            (Decimal(values, scale), Self::Hive) => return value::write_decimal_trimmed(out, values[row], *scale),
            (Binary(values), Self::Strict) => {
                return write_quoted(out, |out| out.extend(BASE64_STANDARD.encode(values.value(row)).bytes()));
            }
            (Float(values), Self::Strict) => !values[row].is_finite(),
            (Double(values), Self::Strict) => !values[row].is_finite(),
            (String(_) | Char(..) | Date(_) | Timestamp(_) | TimestampLocalTz(..), _) => true,
            (IntervalYearMonth(_) | IntervalDayTime(_), Self::Strict) => true,
            _ => false,
        };
        if quoted { write_quoted(out, |out| values.write(row, out)) } else { values.write(row, out) }
    }
}

fn write_list<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(T, &mut Vec<u8>),
) {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(close);
}

/// Makes a JSON string of what `text` writes.
fn write_quoted(out: &mut Vec<u8>, text: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    let start = out.len();
    text(out);
    if out[start..].iter().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        let raw = out.split_off(start);
        out.pop();
        serde_json::to_writer(out.by_ref(), &String::from_utf8_lossy(&raw)).expect("a vector takes any string");
    } else {
        out.push(b'"');
    }
}
