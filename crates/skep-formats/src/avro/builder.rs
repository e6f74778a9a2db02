//! The values of a batch's columns, as they come from one record after another.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewBuilder, BooleanArray, Decimal128Array, Float64Array, Int8Array, Int32Array, Int64Array,
    NullArray, NullBufferBuilder, StructArray,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::cast;
use skep_types::HiveType;

use crate::Result;
use crate::carrier::{arrow_type, build_list, struct_fields, union_fields};
use crate::evolution::{build_map, fit, strings_of_bytes};

/// The values of one type. Only the store that suits the type is used.
pub(super) struct Builder {
    pub(super) hive_type: HiveType,
    /// One entry for each value.
    pub(super) present: NullBufferBuilder,
    /// Also truth values, dates, the tags of unions, and where arrays and maps end.
    pub(super) integers: Vec<i64>,
    pub(super) floats: Vec<f64>,
    /// Also timestamps.
    pub(super) decimals: Vec<i128>,
    pub(super) bytes: BinaryViewBuilder,
    pub(super) parts: Vec<Builder>,
}

impl Builder {
    pub(super) fn new(hive_type: &HiveType) -> Self {
        Self {
            hive_type: hive_type.clone(),
            present: NullBufferBuilder::new(0),
            integers: Vec::new(),
            floats: Vec::new(),
            decimals: Vec::new(),
            bytes: BinaryViewBuilder::with_capacity(0),
            parts: hive_type.children().into_iter().map(Self::new).collect(),
        }
    }

    pub(super) fn push_null(&mut self) {
        self.present.append_null();
        match self.hive_type {
            HiveType::Void => {}
            HiveType::Float | HiveType::Double => self.floats.push(0.0),
            HiveType::Decimal { .. } | HiveType::Timestamp => self.decimals.push(0),
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => {
                self.bytes.append_value([])
            }
            HiveType::Array(_) | HiveType::Map(..) => self.end_items(),
            _ => {
                self.integers.push(0);
                self.parts.iter_mut().for_each(Self::push_null);
            }
        }
    }

    #[inline]
    pub(super) fn push_decimal(&mut self, value: Option<i128>) {
        self.decimals.push(value.unwrap_or(0));
        self.present.append(value.is_some());
    }

    /// Ends an array or a map after the items that its parts have so far.
    pub(super) fn end_items(&mut self) {
        self.integers.push(self.parts[0].present.len() as i64);
    }

    /// The carrier of the values so far, which are then forgotten.
    pub(super) fn finish(&mut self) -> Result<ArrayRef> {
        let (length, present) = (self.present.len(), self.present.finish());
        let mut parts = self.parts.iter_mut().map(Self::finish).collect::<Result<Vec<_>>>()?;
        let integers = take(&mut self.integers);
        let offsets = || OffsetBuffer::new([0].into_iter().chain(integers.iter().map(|end| *end as i32)).collect());
        let carrier = arrow_type(&self.hive_type);
        Ok(match &self.hive_type {
            HiveType::Void => Arc::new(NullArray::new(length)),
            HiveType::Boolean => {
                Arc::new(BooleanArray::new(integers.iter().map(|value| *value != 0).collect(), present))
            }
            HiveType::BigInt => Arc::new(Int64Array::try_new(integers.into(), present)?),
            HiveType::Float | HiveType::Double => {
                cast(&Float64Array::try_new(take(&mut self.floats).into(), present)?, &carrier)?
            }
            HiveType::Decimal { .. } | HiveType::Timestamp => {
                Arc::new(Decimal128Array::try_new(take(&mut self.decimals).into(), present)?.with_data_type(carrier))
            }
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => {
                self.finish_bytes(present)?
            }
            HiveType::Array(_) => build_list(offsets(), parts.remove(0), present)?,
            HiveType::Map(..) => build_map(&offsets(), parts.remove(0), parts.remove(0), present)?,
            HiveType::Struct(fields) => {
                Arc::new(StructArray::try_new_with_length(struct_fields(fields), parts, present, length)?)
            }
            HiveType::Union(members) => {
                let tags = Int8Array::new(integers.iter().map(|tag| *tag as i8).collect(), present.clone());
                parts.insert(0, Arc::new(tags));
                Arc::new(StructArray::try_new(union_fields(members), parts, present)?)
            }
            _ => cast(&Int32Array::try_new(integers.iter().map(|value| *value as i32).collect(), present)?, &carrier)?,
        })
    }

    fn finish_bytes(&mut self, present: Option<arrow::buffer::NullBuffer>) -> Result<ArrayRef> {
        let bytes = self.bytes.finish();
        let values: ArrayRef = if self.hive_type == HiveType::Binary {
            Arc::new(bytes)
        } else {
            fit(&strings_of_bytes(&bytes), &self.hive_type)
        };
        let Some(present) = present else { return Ok(values) };
        Ok(arrow::compute::nullif(&values, &BooleanArray::from(!present.inner()))?)
    }
}

/// The values, with room for as many left in their place.
fn take<T>(values: &mut Vec<T>) -> Vec<T> {
    std::mem::replace(values, Vec::with_capacity(values.len()))
}
