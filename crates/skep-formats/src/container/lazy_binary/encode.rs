//! Values as `LazyBinarySerDe.serialize` writes them. [`crate::decode::binary`] describes the bytes.

use crate::cells::{Cells, Primitive, Values, children_of};
use crate::container::writable::{int, write_length, write_number, write_text};
use crate::decode::binary::reverse_digits;
use crate::value::{NANOS_PER_SECOND, restore_strays, rewrite_strays, split_seconds};
use crate::varint::big_endian_length;

/// Writes a value that is not NULL, without the length that goes before a string or a nested value.
#[inline]
pub(super) fn write_bare(cells: &Cells, row: usize, out: &mut Vec<u8>) {
    match &cells.values {
        Values::Primitive(values) => write_primitive(values, row, out),
        Values::Array { offsets, elements } => write_entries(&[elements], children_of(offsets, row), out),
        Values::Map { offsets, keys, values } => write_entries(&[keys, values], children_of(offsets, row), out),
        Values::Struct { cells, .. } => write_struct(cells, row, out),
        Values::Union { tags, members } => {
            out.push(tags[row].cast_unsigned());
            if let Some(member) = members.get(tags[row] as usize) {
                write_child(member, row, out);
            }
        }
    }
}

pub(super) fn write_struct(fields: &[Cells], row: usize, out: &mut Vec<u8>) {
    for fields in fields.chunks(8) {
        let flags = out.len();
        out.push(0);
        for (bit, field) in fields.iter().enumerate() {
            out[flags] |= u8::from(write_child(field, row, out)) << bit;
        }
    }
}

/// The elements of an array, or the keys and values of a map.
fn write_entries(parts: &[&Cells], rows: std::ops::Range<usize>, out: &mut Vec<u8>) {
    write_length(out, rows.len());
    let flags = out.len();
    out.resize(flags + (rows.len() * parts.len()).div_ceil(8), 0);
    for (bit, (part, row)) in rows.flat_map(|row| parts.iter().map(move |part| (part, row))).enumerate() {
        out[flags + bit / 8] |= u8::from(write_child(part, row, out)) << (bit % 8);
    }
}

/// Writes a value inside another unless it is NULL, and says whether it did.
fn write_child(cells: &Cells, row: usize, out: &mut Vec<u8>) -> bool {
    let start = out.len();
    match &cells.values {
        _ if cells.is_null(row) => return false,
        Values::Primitive(Primitive::String(values)) => write_text(out, &restore_strays(values.value(row))),
        Values::Primitive(Primitive::Binary(values)) => write_text(out, values.value(row)),
        Values::Primitive(values @ Primitive::Char(..)) => {
            write_primitive(values, row, out);
            let end = out.len();
            write_length(out, end - start);
            out[start..].rotate_left(end - start);
        }
        Values::Primitive(values) => write_primitive(values, row, out),
        _ => {
            out.extend([0; 4]);
            write_bare(cells, row, out);
            let length = int(out.len() - start - 4);
            out[start..start + 4].copy_from_slice(&length);
        }
    }
    true
}

#[inline]
fn write_primitive(values: &Primitive, row: usize, out: &mut Vec<u8>) {
    match *values {
        Primitive::Void => {}
        Primitive::Boolean(values) => out.push(values.value(row).into()),
        Primitive::TinyInt(values) => out.extend(values[row].to_be_bytes()),
        Primitive::SmallInt(values) => out.extend(values[row].to_be_bytes()),
        Primitive::Int(values) | Primitive::Date(values) | Primitive::IntervalYearMonth(values) => {
            write_number(out, values[row].into());
        }
        Primitive::BigInt(values) => write_number(out, values[row]),
        Primitive::Float(values) => out.extend(values[row].to_be_bytes()),
        Primitive::Double(values) => out.extend(values[row].to_be_bytes()),
        Primitive::Decimal(values, scale) => {
            let value = values[row];
            let size = big_endian_length(value);
            out.extend([scale, size as u8]);
            out.extend_from_slice(&value.to_be_bytes()[16 - size..]);
        }
        Primitive::String(_) | Primitive::Char(..) => {
            let start = out.len();
            values.write(row, out);
            rewrite_strays(out, start, |text| restore_strays(text).into());
        }
        Primitive::Binary(values) => out.extend_from_slice(values.value(row)),
        Primitive::Timestamp(values) | Primitive::TimestampLocalTz(values, _) => write_timestamp(values[row], out),
        Primitive::IntervalDayTime(values) => {
            write_number(out, (values[row] / NANOS_PER_SECOND) as i64);
            write_number(out, (values[row] % NANOS_PER_SECOND) as i64);
        }
    }
}

fn write_timestamp(nanos: i128, out: &mut Vec<u8>) {
    let (seconds, nanos) = split_seconds(nanos);
    let (low, high) = (seconds as u32 & 0x7fff_ffff, seconds >> 31);
    if nanos == 0 && high == 0 {
        return out.extend(low.to_be_bytes());
    }
    out.extend((low | 1 << 31).to_be_bytes());
    let fraction = i64::from(reverse_digits(nanos));
    if high == 0 {
        write_number(out, fraction);
    } else {
        write_number(out, !fraction);
        write_number(out, high);
    }
}
