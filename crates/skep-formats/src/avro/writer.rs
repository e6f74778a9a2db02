//! Writing a file, a block at a time.

use std::io::Write;
use std::sync::Arc;

use arrow::array::RecordBatch;
use flate2::Compression;
use skep_types::Column;

use super::codec::{BlockCodec, MOST_BLOCK_BYTES};
use super::container::{CODEC_KEY, MAGIC, Marker, SCHEMA_KEY};
use super::schema::{Kind, Schema};
use super::wire::{write_bytes, write_items, write_length};
use super::{PROLEPTIC_KEY, Table};
use crate::carrier::arrow_schema;
use crate::cells::{Cells, Primitive, Values, children_of};
use crate::evolution::{Conversion, Matching, WRITER_USED_LEGACY_ZONES, WRITER_ZONE};
use crate::format::check_width;
use crate::steps::batch_of;
use crate::value::{hybrid, restore_strays};
use crate::varint::{big_endian_length, write_signed};
use crate::{Error, FileWriter, Result};

/// The size at which Avro's own writer ends a block.
const BLOCK_BYTES: usize = 64_000;
/// A record can take no bytes.
const BLOCK_RECORDS: usize = 1 << 16;

pub(super) struct AvroWriter {
    table: Arc<Table>,
    /// The columns of the table's schema, and how the table's own become them.
    columns: Arc<[Column]>,
    conversions: Vec<Conversion>,
    codec: BlockCodec,
    level: Compression,
    marker: Marker,
    /// What is written before the next block.
    header: Vec<u8>,
    block: Vec<u8>,
    records: usize,
}

/// What is wrong with a value, and what would hold it.
type Unwritable = (&'static str, &'static str);

impl AvroWriter {
    pub(super) fn new(table: Arc<Table>, is_compressed: bool) -> Result<Self> {
        let columns: Arc<[Column]> = table.schema.columns().into();
        if !columns.iter().map(|column| &column.name).eq(table.columns.iter().map(|column| &column.name)) {
            return Err(Error::Property {
                name: super::LITERAL,
                reason: "its fields are not the table's columns".into(),
            });
        }
        let conversion =
            |(own, stored): (&Column, _)| Conversion::new(&own.hive_type, stored, Matching::ByPosition, table.zone);
        let conversions = table.columns.iter().zip(&*columns).map(conversion).collect::<Result<_>>()?;
        let codec = if is_compressed { BlockCodec::named(&table.codec)? } else { BlockCodec::Null };
        let marker = uuid::Uuid::new_v4().into_bytes();
        // Wall clocks are written as if in UTC, so every reader shows them unchanged in any zone.
        let metadata = [
            (SCHEMA_KEY, &*table.schema_text),
            (WRITER_ZONE, "UTC"),
            (PROLEPTIC_KEY, if table.writes_proleptic { "true" } else { "false" }),
            (WRITER_USED_LEGACY_ZONES, "false"),
            (CODEC_KEY, codec.name()),
        ];
        let mut header = MAGIC.to_vec();
        write_items(&mut header, metadata.into_iter(), |out, (key, value)| {
            [key, value].iter().for_each(|text| write_bytes(out, text.as_bytes()));
            Ok::<_, Error>(())
        })?;
        header.extend(marker);
        let level = table.deflate_level.map_or_else(Compression::default, Compression::new);
        Ok(Self { table, columns, conversions, codec, level, marker, header, block: Vec::new(), records: 0 })
    }

    fn end_block(&mut self, out: &mut dyn Write) -> Result<()> {
        if self.records > 0 {
            write_length(&mut self.header, std::mem::take(&mut self.records));
            write_bytes(&mut self.header, &self.codec.compress(&self.block, self.level)?);
            self.header.extend(self.marker);
        }
        out.write_all(&self.header)?;
        self.header.clear();
        self.block.clear();
        Ok(())
    }
}

impl FileWriter for AvroWriter {
    fn extension(&self) -> &str {
        ""
    }

    fn write(&mut self, batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
        check_width(batch, self.columns.len())?;
        let arrays = self.conversions.iter().zip(batch.columns()).map(|(conversion, array)| conversion.apply(array));
        let batch = batch_of(arrow_schema(&self.columns), arrays.collect::<Result<_>>()?, batch.num_rows())?;
        let (table, columns) = (Arc::clone(&self.table), Arc::clone(&self.columns));
        let cells = Cells::of_batch(&batch, columns.iter().map(|column| &column.hive_type), table.zone)?;
        for row in 0..batch.num_rows() {
            for (field, cells) in table.schema.fields().iter().zip(&cells) {
                let written = write_value(&mut self.block, &field.schema, cells, row, table.writes_proleptic);
                let too_long = ("makes its row longer than 1 GiB", "no Avro table holds it");
                if let Some((problem, remedy)) =
                    written.err().or((self.block.len() > MOST_BLOCK_BYTES).then_some(too_long))
                {
                    return Err(Error::UnwritableValue {
                        column: field.name.to_lowercase(),
                        problem: problem.into(),
                        remedy,
                    });
                }
            }
            self.records += 1;
            if self.block.len() >= BLOCK_BYTES || self.records == BLOCK_RECORDS {
                self.end_block(out)?;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut dyn Write) -> Result<()> {
        self.end_block(out)
    }
}

/// `cells` have the schema's Hive type.
fn write_value(
    out: &mut Vec<u8>,
    schema: &Schema,
    cells: &Cells,
    row: usize,
    is_proleptic: bool,
) -> Result<(), Unwritable> {
    let (tag, cells) = match &cells.values {
        Values::Union { tags, members } if !cells.is_null(row) => (
            tags[row] as usize,
            members.get(tags[row] as usize).ok_or(("has a bad tag", "CREATE_UNION needs a member's"))?,
        ),
        _ => (0, cells),
    };
    let (is_null, not_nullable) = (cells.is_null(row), ("is NULL", "a union with \"null\" in the schema holds it"));
    let schema = match &schema.kind {
        Kind::Union(members) => {
            let mut suitable = members.iter().enumerate().filter(|(_, member)| member.is_null() == is_null);
            let (branch, member) = suitable.nth(if is_null { 0 } else { tag }).ok_or(not_nullable)?;
            write_length(out, branch);
            member
        }
        _ => schema,
    };
    let inner = |out: &mut Vec<u8>, schema, cells, row| write_value(out, schema, cells, row, is_proleptic);
    match (&schema.kind, &cells.values) {
        (Kind::Null, _) => Ok(()),
        _ if is_null => Err(not_nullable),
        (kind, Values::Primitive(values)) => write_primitive(out, kind, values, row, is_proleptic),
        (Kind::Array(items), Values::Array { offsets, elements }) => {
            write_items(out, children_of(offsets, row), |out, item| inner(out, items, elements, item))
        }
        (Kind::Map(schema), Values::Map { offsets, keys, values }) => {
            write_items(out, children_of(offsets, row), |out, entry| {
                if let Values::Primitive(keys) = &keys.values {
                    write_primitive(out, &Kind::String, keys, entry, is_proleptic)?;
                }
                inner(out, schema, values, entry)
            })
        }
        (Kind::Record(fields), Values::Struct { cells, .. }) => {
            fields.iter().zip(cells).try_for_each(|(field, cells)| inner(out, &field.schema, cells, row))
        }
        _ => Err(MISMATCH),
    }
}

const MISMATCH: Unwritable = ("does not have its field's type", "a schema with that type holds it");

#[inline(always)]
fn write_primitive(
    out: &mut Vec<u8>,
    kind: &Kind,
    values: &Primitive,
    row: usize,
    is_proleptic: bool,
) -> Result<(), Unwritable> {
    match (values, kind) {
        (Primitive::Boolean(values), _) => out.push(values.value(row).into()),
        (Primitive::Int(values), _) => write_signed(out, values[row].into()),
        (Primitive::BigInt(values), _) => write_signed(out, values[row]),
        (Primitive::Float(values), _) => out.extend(values[row].to_le_bytes()),
        (Primitive::Double(values), _) => out.extend(values[row].to_le_bytes()),
        (Primitive::Decimal(values, _), _) => {
            write_bytes(out, &values[row].to_be_bytes()[16 - big_endian_length(values[row])..]);
        }
        (Primitive::String(values), Kind::Enum { symbols, .. }) => {
            let symbol = symbols.iter().position(|symbol| symbol == values.value(row));
            write_length(out, symbol.ok_or(("is no symbol of its enum", "a schema that lists it holds it"))?);
        }
        (Primitive::String(values) | Primitive::Char(values, _), _) => {
            write_bytes(out, &restore_strays(values.value(row)))
        }
        (Primitive::Binary(values), Kind::Fixed(length)) if values.value(row).len() != *length => {
            return Err(("does not have its fixed length", "the type \"bytes\" in the schema holds it"));
        }
        (Primitive::Binary(values), Kind::Fixed(_)) => out.extend_from_slice(values.value(row)),
        (Primitive::Binary(values), _) => write_bytes(out, values.value(row)),
        (Primitive::Date(days), _) => {
            write_signed(out, if is_proleptic { days[row] } else { hybrid::date_to_hybrid(days[row]) }.into());
        }
        (Primitive::Timestamp(nanos), _) => {
            let nanos = if is_proleptic { nanos[row] } else { hybrid::timestamp_to_hybrid(nanos[row]) };
            let (seconds, fraction) = crate::value::split_seconds(nanos);
            write_signed(out, seconds.wrapping_mul(1000).wrapping_add((fraction / 1_000_000).into()));
        }
        _ => return Err(MISMATCH),
    }
    Ok(())
}
