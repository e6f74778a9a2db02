//! Arrays, maps, structs and unions, from the columns inside them.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, StructArray, UInt32Array, new_empty_array};
use arrow::buffer::{BooleanBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::{DataType, Int8Type};

use super::Reading;
use super::bytes::Bytes;
use super::column::Column;
use super::integers::Integers;
use super::strings::running_totals;
use super::wanted::Wanted;
use crate::Result;
use crate::evolution::build_map;
use crate::orc::corrupt;

/// The most elements that the arrays or maps of one batch may have together.
const MOST_ELEMENTS: u32 = 1 << 28;

pub(super) fn collections(
    lengths: &mut Integers,
    children: &mut [Column],
    data_type: &DataType,
    reading: &mut Reading,
    wanted: &Wanted,
) -> Result<ArrayRef> {
    let lengths = lengths.read(&mut reading.input, wanted.count, &mut reading.numbers)?;
    let starts = running_totals(lengths, MOST_ELEMENTS, &mut reading.starts)
        .ok_or_else(|| corrupt(format!("the arrays or maps of one batch have more than {MOST_ELEMENTS} elements")))?;
    let total = starts[wanted.count] as usize;
    let mut spans = wanted.map(|at| starts[at]..starts[at + 1]);
    if spans.is_empty() {
        children.iter_mut().try_for_each(|child| child.skip(reading, total as u64))?;
        return Ok(new_empty_array(data_type));
    }
    if let Some(nulls) = &wanted.nulls {
        (!nulls.inner()).set_indices().for_each(|row| spans[row] = 0..0);
    }
    let offsets = OffsetBuffer::<i32>::from_lengths(spans.iter().map(ExactSizeIterator::len));
    // All the elements are read before any is picked, so that a corrupt length sizes nothing.
    let mut parts = read_all(children, reading, &Wanted::new(total, None))?;
    if offsets[spans.len()] as usize != total {
        let picks = UInt32Array::from_iter_values(spans.into_iter().flatten());
        parts = parts.iter().map(|part| take(part, &picks, None)).collect::<Result<_, _>>()?;
    }
    let (first, nulls) = (Arc::clone(&parts[0]), wanted.nulls.clone());
    match data_type {
        DataType::List(field) => Ok(Arc::new(ListArray::try_new(Arc::clone(field), offsets, first, nulls)?)),
        _ => build_map(&offsets, first, Arc::clone(&parts[1]), nulls),
    }
}

pub(super) fn structs(
    children: &mut [Column],
    data_type: &DataType,
    reading: &mut Reading,
    wanted: &Wanted,
) -> Result<ArrayRef> {
    assemble(read_all(children, reading, wanted)?, data_type, wanted)
}

pub(super) fn unions(
    tags: &mut Bytes,
    members: &mut [Column],
    data_type: &DataType,
    reading: &mut Reading,
    wanted: &Wanted,
) -> Result<ArrayRef> {
    let tags = tags.read(&mut reading.input, wanted.count)?;
    if tags.iter().any(|&tag| usize::from(tag) >= members.len()) {
        return Err(corrupt("a tag is not one of its union's"));
    }
    let mut parts = vec![wanted.array::<Int8Type, _>(&tags, u8::cast_signed)];
    for (tag, member) in members.iter_mut().enumerate() {
        let in_use = BooleanBuffer::collect_bool(tags.len(), |at| usize::from(tags[at]) == tag);
        parts.push(member.read(reading, &wanted.among(&in_use, &mut Vec::new()))?);
    }
    assemble(parts, data_type, wanted)
}

fn read_all(columns: &mut [Column], reading: &mut Reading, wanted: &Wanted) -> Result<Vec<ArrayRef>> {
    let mut arrays = Vec::with_capacity(columns.len());
    for column in columns {
        arrays.push(column.read(reading, wanted)?);
    }
    Ok(arrays)
}

fn assemble(parts: Vec<ArrayRef>, data_type: &DataType, wanted: &Wanted) -> Result<ArrayRef> {
    let DataType::Struct(fields) = data_type else { unreachable!("structs and unions are carried by structs") };
    Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), parts, wanted.nulls.clone(), wanted.rows())?))
}
