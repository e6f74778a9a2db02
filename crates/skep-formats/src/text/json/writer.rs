//! Rows as JSON objects.

use arrow::array::RecordBatch;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use skep_types::HiveType;

use super::JsonSerDe;
use crate::cells::{Cells, Primitive, Values, children_of};
use crate::decode::json::{Flavor, Keys, quote_from};
use crate::text::RowWriter;
use crate::value::{self, NANOS_PER_SECOND, rewrite_strays, show_strays};
use crate::{Error, Result};

pub(super) struct JsonWriter {
    serde: JsonSerDe,
    columns: Vec<Member>,
}

/// A column or what lies inside one, with its key and colon if it has a name.
struct Member {
    key: Vec<u8>,
    children: Vec<Member>,
}

/// Bytes that are no UTF-8, where they are to be written as a string.
struct NotText;

impl JsonWriter {
    pub(super) fn new(serde: JsonSerDe) -> Result<Self> {
        let columns: Vec<_> = serde.columns.iter().map(|column| (column.name.as_str(), &column.hive_type)).collect();
        Ok(Self { columns: members(&serde, &columns, None)?, serde })
    }

    /// Writes a named value after any before it, unless it is a NULL that is left out.
    #[inline]
    fn write_member(&self, member: &Member, cells: &Cells, row: usize, out: &mut Vec<u8>) -> Result<(), NotText> {
        if cells.is_null(row) && !self.serde.writes_nulls {
            return Ok(());
        }
        separate(out);
        out.extend_from_slice(&member.key);
        self.write_value(member, cells, row, out)
    }

    fn write_value(&self, member: &Member, cells: &Cells, row: usize, out: &mut Vec<u8>) -> Result<(), NotText> {
        match &cells.values {
            _ if cells.is_null(row) => out.extend_from_slice(b"null"),
            Values::Primitive(values) => self.write_primitive(values, row, false, out)?,
            Values::Array { offsets, elements } => {
                out.push(b'[');
                for element in children_of(offsets, row) {
                    separate(out);
                    self.write_value(&member.children[0], elements, element, out)?;
                }
                out.push(b']');
            }
            Values::Map { offsets, keys, values } => {
                out.push(b'{');
                for entry in children_of(offsets, row) {
                    separate(out);
                    if let Values::Primitive(keys) = &keys.values {
                        self.write_primitive(keys, entry, true, out)?;
                    }
                    out.push(b':');
                    self.write_value(&member.children[1], values, entry, out)?;
                }
                out.push(b'}');
            }
            Values::Struct { cells, .. } => {
                out.push(b'{');
                for (field, cells) in member.children.iter().zip(cells) {
                    self.write_member(field, cells, row, out)?;
                }
                out.push(b'}');
            }
            Values::Union { tags, members } => {
                let tag = usize::from(tags[row].cast_unsigned());
                let Some(cells) = members.get(tag) else {
                    out.extend_from_slice(b"null");
                    return Ok(());
                };
                out.extend(format!("{{\"{tag}\":").bytes());
                self.write_value(&member.children[tag], cells, row, out)?;
                out.push(b'}');
            }
        }
        Ok(())
    }

    #[inline]
    fn write_primitive(&self, values: &Primitive, row: usize, is_key: bool, out: &mut Vec<u8>) -> Result<(), NotText> {
        use Primitive::*;
        let is_quoted = is_key
            || match values {
                Boolean(_) | TinyInt(_) | SmallInt(_) | Int(_) | BigInt(_) | Decimal(..) => false,
                Float(values) => !values[row].is_finite(),
                Double(values) => !values[row].is_finite(),
                _ => true,
            };
        out.extend(is_quoted.then_some(b'"'));
        let start = out.len();
        match values {
            Decimal(values, scale) => value::write_decimal_trimmed(out, values[row], *scale),
            Binary(values) if self.serde.rules.binary_as_base64 => {
                out.extend(BASE64_STANDARD.encode(values.value(row)).bytes());
            }
            Binary(values) => out.extend(str::from_utf8(values.value(row)).map_err(|_| NotText)?.bytes()),
            Timestamp(values) | TimestampLocalTz(values, _) => {
                value::write_timestamp(out, values[row]);
                // OpenX's own spelling has no room for a fraction, but it reads Hive's too.
                if self.serde.rules.flavor == Flavor::OpenX && values[row] % NANOS_PER_SECOND == 0 {
                    let blank = out.len() - " HH:mm:ss".len();
                    out[blank] = b'T';
                    out.push(b'Z');
                }
            }
            _ => values.write(row, out),
        }
        if is_quoted {
            if !out[start..].is_ascii() {
                rewrite_strays(out, start, |text| show_strays(text).into_owned().into());
            }
            quote_from(out, start);
        }
        Ok(())
    }
}

/// Writes a comma, unless an object or array has just been opened. No value ends as one opens.
#[inline]
fn separate(out: &mut Vec<u8>) {
    if !matches!(out.last(), Some(b'{' | b'[')) {
        out.push(b',');
    }
}

/// The members of a row, or of a struct in a column. Each key must lead back to its own member.
fn members(serde: &JsonSerDe, fields: &[(&str, &HiveType)], column: Option<&str>) -> Result<Vec<Member>> {
    let keys = Keys::new(fields.iter().map(|(name, _)| *name), &serde.rules);
    let member = |(position, &(name, hive_type)): (u32, &(&str, &HiveType))| {
        let (column, text) = (column.unwrap_or(name), serde.rules.key_of(name));
        if keys.field(&text) != Some(position) {
            let problem =
                format!("would be written under the key '{text}', which is read into another column or field");
            let remedy = "rename it with ALTER TABLE ... CHANGE, or give it a 'mapping.' property of its own";
            return Err(Error::UnwritableValue { column: column.into(), problem, remedy });
        }
        let mut key = [b"\"", text.as_bytes()].concat();
        quote_from(&mut key, 1);
        key.push(b':');
        Ok(Member { key, children: children(serde, hive_type, column)? })
    };
    (0..).zip(fields).map(member).collect()
}

fn children(serde: &JsonSerDe, hive_type: &HiveType, column: &str) -> Result<Vec<Member>> {
    let unnamed = |child| Ok(Member { key: Vec::new(), children: children(serde, child, column)? });
    match hive_type {
        HiveType::Struct(fields) => {
            let fields: Vec<_> = fields.iter().map(|field| (field.name.as_str(), &field.hive_type)).collect();
            members(serde, &fields, Some(column))
        }
        HiveType::Union(_) if serde.rules.flavor == Flavor::OpenX => {
            let reason = "OpenX's JsonSerDe would read a UNIONTYPE back as NULL; store a STRUCT of its members".into();
            Err(Error::UnsupportedColumn { column: column.into(), reason })
        }
        _ => hive_type.children().into_iter().map(unnamed).collect(),
    }
}

impl RowWriter for JsonWriter {
    fn cells<'a>(&'a self, batch: &'a RecordBatch) -> Result<Vec<Cells<'a>>> {
        Cells::of_batch(batch, self.serde.columns.iter().map(|column| &column.hive_type), value::Zone::UTC)
    }

    fn write_names(&self, out: &mut Vec<u8>) {
        let names: Vec<_> = self.columns.iter().map(|column| &column.key[..column.key.len() - 1]).collect();
        out.extend([b"[", &names.join(&b',')[..], b"]\n"].concat());
    }

    fn write_field(&self, cells: &Cells, position: usize, row: usize, out: &mut Vec<u8>) -> Result<()> {
        out.extend((position == 0).then_some(b'{'));
        self.write_member(&self.columns[position], cells, row, out).map_err(|NotText| Error::UnwritableValue {
            column: self.serde.columns[position].name.clone(),
            problem: "holds bytes that are not UTF-8".into(),
            remedy: "set 'json.binary.format'='base64' in SERDEPROPERTIES",
        })?;
        out.extend((position + 1 == self.columns.len()).then_some(b'}'));
        Ok(())
    }
}
