//! Operations on the Arrow arrays that carry complex values.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, ListArray, MapArray, StructArray, UInt32Array, make_comparator,
};
use datafusion::arrow::buffer::{NullBuffer, OffsetBuffer};
use datafusion::arrow::compute::{SortOptions, interleave, nullif, take};
use datafusion::arrow::datatypes::DataType;
use skep_formats::carrier::{entries_field, entry_fields, list_field};

use crate::kit::Batch;
use crate::{Error, Result};

/// The array with more of its rows NULL.
pub(crate) fn with_nulls(array: &ArrayRef, nulls: Option<&NullBuffer>) -> Result<ArrayRef> {
    match nulls.filter(|nulls| nulls.null_count() > 0 && !array.data_type().is_null()) {
        Some(nulls) => Ok(nullif(array, &BooleanArray::new(!nulls.inner(), None))?),
        None => Ok(Arc::clone(array)),
    }
}

/// The values of some arguments, which have one type: all those of the first row, then those of the second, and so on.
pub(crate) fn interleave_rows(batch: &Batch, arguments: &[usize]) -> Result<ArrayRef> {
    let sources: Vec<&dyn Array> = arguments.iter().map(|index| batch.stored(*index).as_ref()).collect();
    let mut picks = Vec::with_capacity(batch.rows() * arguments.len());
    for row in 0..batch.rows() {
        picks.extend(arguments.iter().enumerate().map(|(source, index)| (source, batch.position(*index, row))));
    }
    Ok(interleave(&sources, &picks)?)
}

/// Lists of these lengths, filled from `elements` in order.
pub(crate) fn build_list(
    lengths: impl IntoIterator<Item = usize>,
    elements: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    if i32::try_from(elements.len()).is_err() {
        return Err(Error::Evaluation(format!("{} array elements are too many for one batch", elements.len())));
    }
    let field = list_field(elements.data_type().clone());
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), elements, nulls)?))
}

/// Maps of the entries between the offsets. As in Java, a repeated key keeps its first place and its last value.
/// Arrow has no NULL keys, so their entries are left out.
pub(crate) fn build_map(
    offsets: &OffsetBuffer<i32>,
    keys: &ArrayRef,
    values: &ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let compare = make_comparator(keys, keys, SortOptions::default())?;
    let null_keys = keys.logical_nulls();
    let (mut order, mut kept, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
    for bounds in offsets.windows(2) {
        order.clear();
        order.extend(
            (bounds[0] as usize..bounds[1] as usize)
                .filter(|at| null_keys.as_ref().is_none_or(|keys| keys.is_valid(*at))),
        );
        order.sort_by(|left, right| compare(*left, *right));
        let start = kept.len();
        kept.extend(
            order.chunk_by(|left, right| compare(*left, *right).is_eq()).map(|same| (same[0], same[same.len() - 1])),
        );
        kept[start..].sort_unstable();
        lengths.push(kept.len() - start);
    }
    let (key_picks, value_picks): (Vec<u32>, Vec<u32>) =
        kept.iter().map(|(key, value)| (*key as u32, *value as u32)).unzip();
    map_of(OffsetBuffer::from_lengths(lengths), pick(keys, key_picks)?, pick(values, value_picks)?, nulls)
}

/// The array with the entries of every map in it in the order of their keys, so that equal maps look alike.
pub(crate) fn sort_map_entries(array: &ArrayRef) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    match array.data_type() {
        DataType::List(field) => {
            let list = array.as_list::<i32>();
            let elements = sort_map_entries(list.values())?;
            Ok(Arc::new(ListArray::try_new(Arc::clone(field), list.offsets().clone(), elements, nulls)?))
        }
        DataType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().map(sort_map_entries).collect::<Result<_>>()?;
            Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls, array.len())?))
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let compare = make_comparator(map.keys(), map.keys(), SortOptions::default())?;
            let mut order: Vec<u32> = (0..map.keys().len() as u32).collect();
            for bounds in map.offsets().windows(2) {
                order[bounds[0] as usize..bounds[1] as usize]
                    .sort_by(|left, right| compare(*left as usize, *right as usize));
            }
            let values = sort_map_entries(map.values())?;
            map_of(map.offsets().clone(), pick(map.keys(), order.clone())?, pick(&values, order)?, nulls)
        }
        _ => Ok(Arc::clone(array)),
    }
}

/// The array without the elements that lie outside its rows. A slice of a large batch shares all of that batch's
/// elements, and a kernel that works on them all would do so again for each slice.
pub(crate) fn without_unused_elements(array: ArrayRef) -> Result<ArrayRef> {
    let used = |offsets: &OffsetBuffer<i32>, elements: &dyn Array| -> Result<_> {
        let (start, end) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
        let offsets = if start == 0 { offsets.clone() } else { OffsetBuffer::from_lengths(offsets.lengths()) };
        Ok((offsets, without_unused_elements(elements.slice(start, end - start))?))
    };
    let nulls = || array.nulls().cloned();
    Ok(match array.data_type() {
        DataType::List(field) => {
            let (offsets, elements) = used(array.as_list().offsets(), array.as_list::<i32>().values())?;
            Arc::new(ListArray::try_new(Arc::clone(field), offsets, elements, nulls())?)
        }
        DataType::Map(field, sorted) => {
            let (offsets, entries) = used(array.as_map().offsets(), array.as_map().entries())?;
            Arc::new(MapArray::try_new(Arc::clone(field), offsets, entries.as_struct().clone(), nulls(), *sorted)?)
        }
        DataType::Struct(fields) => {
            let columns =
                array.as_struct().columns().iter().cloned().map(without_unused_elements).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls(), array.len())?)
        }
        _ => array,
    })
}

fn pick(array: &ArrayRef, positions: Vec<u32>) -> Result<ArrayRef> {
    Ok(take(array, &UInt32Array::from(positions), None)?)
}

/// Maps of entries whose keys are known to differ.
pub(crate) fn map_of(
    offsets: OffsetBuffer<i32>,
    keys: ArrayRef,
    values: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let (key_type, value_type) = (keys.data_type().clone(), values.data_type().clone());
    let entries = StructArray::try_new(entry_fields(key_type.clone(), value_type.clone()), vec![keys, values], None)?;
    Ok(Arc::new(MapArray::try_new(entries_field(key_type, value_type), offsets, entries, nulls, false)?))
}
