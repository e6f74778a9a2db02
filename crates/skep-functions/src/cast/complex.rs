//! Conversions of arrays, maps, structs and unions.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray};
use datafusion::arrow::datatypes::DataType;
use skep_formats::carrier::arrow_type;
use skep_types::HiveType;

use super::{Converter, unsupported};
use crate::Result;
use crate::complex::build_map;
use crate::types::pairs_inside;

pub(super) fn convert(converter: Converter, array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
    let pairs = pairs_inside(from, to).ok_or_else(|| unsupported(from, to))?;
    let convert_all = |parts: &[ArrayRef]| -> Result<Vec<ArrayRef>> {
        parts.iter().zip(pairs).map(|(part, (from, to))| converter.convert(part, from, to)).collect()
    };
    let nulls = array.nulls().cloned();
    match arrow_type(to) {
        DataType::List(field) => {
            let list = array.as_list::<i32>();
            let elements = convert_all(std::slice::from_ref(list.values()))?.remove(0);
            Ok(Arc::new(ListArray::try_new(field, list.offsets().clone(), elements, nulls)?))
        }
        DataType::Map(..) => {
            let entries = convert_all(array.as_map().entries().columns())?;
            build_map(array.as_map().offsets(), &entries[0], &entries[1], nulls)
        }
        DataType::Struct(fields) => {
            let (tag, parts) = array.as_struct().columns().split_at(usize::from(matches!(to, HiveType::Union(_))));
            let columns = [tag.to_vec(), convert_all(parts)?].concat();
            Ok(Arc::new(StructArray::try_new_with_length(fields, columns, nulls, array.len())?))
        }
        _ => Err(unsupported(from, to)),
    }
}
