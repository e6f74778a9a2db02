//! Conversions of arrays, maps, structs and unions.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, ListArray, RecordBatch, StringViewBuilder, StructArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::DataFusionError;
use skep_formats::Printer;
use skep_formats::carrier::arrow_type;
use skep_formats::value::Zone;
use skep_types::HiveType;

use super::{Converter, unsupported};
use crate::Result;
use crate::complex::build_map;
use crate::kit::Batch;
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

/// The values as a query prints them.
pub(super) fn print(values: &Batch, from: &HiveType, zone: Zone) -> Result<ArrayRef> {
    let batch = RecordBatch::try_from_iter([("value", values.array(0)?)])?;
    let printer = Printer::new(&batch, [from], zone).map_err(|cause| DataFusionError::External(cause.into()))?;
    let (mut texts, mut text) = (StringViewBuilder::with_capacity(values.rows()), Vec::new());
    for row in 0..values.rows() {
        text.clear();
        printer.write_cell(row, 0, &mut text);
        texts.append_option((!printer.is_null(row, 0)).then(|| String::from_utf8_lossy(&text)));
    }
    Ok(Arc::new(texts.finish()))
}
