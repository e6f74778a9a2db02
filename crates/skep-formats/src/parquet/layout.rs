//! The schema that Hive gives a table's files, and arrays in the shape that the `parquet` crate writes to it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, FixedSizeBinaryArray, PrimitiveArray, StructArray, new_null_array};
use arrow::datatypes::{Date32Type, Decimal128Type, Int64Type};
use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::{Type, TypePtr};
use skep_types::{Column, HiveType};

use super::leaf::{JULIAN_EPOCH, nanos_a_unit};
use super::writer::failure;
use crate::carrier::{arrow_field, arrow_type, build_list};
use crate::evolution::{build_map, bytes_of_strings};
use crate::value::{POWERS_OF_TEN, hybrid, split_timestamp};
use crate::{Error, Result};

/// How dates and timestamps are written.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    /// Without one, timestamps are INT96.
    pub(super) timestamp_unit: Option<TimeUnit>,
    pub(super) is_proleptic: bool,
    /// The `parquet` crate cannot write INT96 from Arrow, but twelve fixed bytes give the same pages.
    pub(super) spells_int96_as_bytes: bool,
}

pub(super) fn unsupported_type(column: &str, hive_type: &HiveType) -> Error {
    Error::UnsupportedColumn { column: column.into(), reason: format!("a Parquet table cannot hold {hive_type}") }
}

impl Layout {
    pub(super) fn schema(&self, columns: &[Column]) -> Result<TypePtr> {
        let fields =
            columns.iter().map(|column| self.field(column, &column.name, &column.hive_type, Repetition::OPTIONAL));
        let root = Type::group_type_builder("hive_schema").with_fields(fields.collect::<Result<_>>()?);
        Ok(Arc::new(root.build().map_err(failure)?))
    }

    fn field(&self, column: &Column, name: &str, hive_type: &HiveType, repetition: Repetition) -> Result<TypePtr> {
        let optional = |name: &str, hive_type| self.field(column, name, hive_type, Repetition::OPTIONAL);
        let group =
            |name, repetition, fields| Type::group_type_builder(name).with_repetition(repetition).with_fields(fields);
        let collection = |logical, repeated: parquet::errors::Result<Type>| {
            group(name, repetition, vec![Arc::new(repeated?)]).with_logical_type(Some(logical)).build()
        };
        let plain = |physical| Type::primitive_type_builder(name, physical).with_repetition(repetition);
        let annotated = |physical, logical| plain(physical).with_logical_type(Some(logical));
        let field = match hive_type {
            HiveType::Boolean => plain(Physical::BOOLEAN).build(),
            HiveType::TinyInt => annotated(Physical::INT32, LogicalType::integer(8, true)).build(),
            HiveType::SmallInt => annotated(Physical::INT32, LogicalType::integer(16, true)).build(),
            HiveType::Int => plain(Physical::INT32).build(),
            HiveType::BigInt => plain(Physical::INT64).build(),
            HiveType::Float => plain(Physical::FLOAT).build(),
            HiveType::Double => plain(Physical::DOUBLE).build(),
            &HiveType::Decimal { precision, scale } => {
                let bits = i128::BITS - POWERS_OF_TEN[usize::from(precision)].leading_zeros() + 1;
                annotated(Physical::FIXED_LEN_BYTE_ARRAY, LogicalType::decimal(scale.into(), precision.into()))
                    .with_length(bits.div_ceil(8).cast_signed())
                    .with_precision(precision.into())
                    .with_scale(scale.into())
                    .build()
            }
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) => {
                annotated(Physical::BYTE_ARRAY, LogicalType::String).build()
            }
            HiveType::Binary => plain(Physical::BYTE_ARRAY).build(),
            HiveType::Date => annotated(Physical::INT32, LogicalType::Date).build(),
            HiveType::Timestamp => match self.timestamp_unit {
                Some(unit) => annotated(Physical::INT64, LogicalType::timestamp(false, unit)).build(),
                None if self.spells_int96_as_bytes => plain(Physical::FIXED_LEN_BYTE_ARRAY).with_length(12).build(),
                None => plain(Physical::INT96).build(),
            },
            HiveType::Array(element) => {
                let bag = group("bag", Repetition::REPEATED, vec![optional("array_element", element)?]);
                collection(LogicalType::List, bag.build())
            }
            HiveType::Map(key, value) => {
                let parts = vec![self.field(column, "key", key, Repetition::REQUIRED)?, optional("value", value)?];
                let entry =
                    group("key_value", Repetition::REPEATED, parts).with_converted_type(ConvertedType::MAP_KEY_VALUE);
                collection(LogicalType::Map, entry.build())
            }
            HiveType::Struct(fields) if !fields.is_empty() => {
                let fields = fields.iter().map(|field| optional(&field.name.to_lowercase(), &field.hive_type));
                group(name, repetition, fields.collect::<Result<_>>()?).build()
            }
            _ => return Err(unsupported_type(&column.name, hive_type)),
        };
        Ok(Arc::new(field.map_err(failure)?))
    }

    /// The Arrow field of what [`Layout::array`] gives.
    pub(super) fn arrow_field(&self, column: &Column) -> Result<arrow::datatypes::Field> {
        let empty = self.array(&column.name, &new_null_array(&arrow_type(&column.hive_type), 0), &column.hive_type)?;
        Ok(arrow_field(&column.name, &column.hive_type).with_data_type(empty.data_type().clone()))
    }

    /// A carrier with its strings, dates and timestamps as the file holds them.
    pub(super) fn array(&self, column: &str, array: &ArrayRef, hive_type: &HiveType) -> Result<ArrayRef> {
        let wrong_carrier = || Error::WrongCarrier { expected: hive_type.clone(), found: array.data_type().clone() };
        let nulls = array.nulls().cloned();
        Ok(match hive_type {
            _ if array.data_type().is_null() => {
                return self.array(column, &new_null_array(&arrow_type(hive_type), array.len()), hive_type);
            }
            HiveType::Array(element) => {
                let list = array.as_list_opt::<i32>().ok_or_else(wrong_carrier)?;
                build_list(list.offsets().clone(), self.array(column, list.values(), element)?, nulls)?
            }
            HiveType::Map(key, value) => {
                let map = array.as_map_opt().ok_or_else(wrong_carrier)?;
                let (keys, values) = (self.array(column, map.keys(), key)?, self.array(column, map.values(), value)?);
                build_map(map.offsets(), keys, values, nulls)?
            }
            HiveType::Struct(fields) => {
                let parts = array.as_struct_opt().filter(|parts| parts.num_columns() == fields.len());
                let parts = parts.ok_or_else(wrong_carrier)?.columns().iter().zip(fields);
                let parts = parts
                    .map(|(part, field)| self.array(column, part, &field.hive_type))
                    .collect::<Result<Vec<_>>>()?;
                let fields = (fields.iter().zip(&parts))
                    .map(|(field, part)| arrow::datatypes::Field::new(&field.name, part.data_type().clone(), true));
                Arc::new(StructArray::try_new(fields.collect(), parts, nulls)?)
            }
            _ if *array.data_type() != arrow_type(hive_type) => return Err(wrong_carrier()),
            _ if hive_type.is_text() => Arc::new(bytes_of_strings(array.as_string_view())),
            HiveType::Date if !self.is_proleptic => {
                Arc::new(array.as_primitive::<Date32Type>().unary::<_, Date32Type>(hybrid::date_to_hybrid))
            }
            HiveType::Timestamp => self.timestamps(column, array.as_primitive())?,
            _ => Arc::clone(array),
        })
    }

    fn timestamps(&self, column: &str, timestamps: &PrimitiveArray<Decimal128Type>) -> Result<ArrayRef> {
        let unwritable =
            |problem: &str, remedy| Error::UnwritableValue { column: column.into(), problem: problem.into(), remedy };
        if let Some(unit) = self.timestamp_unit.as_ref().map(nanos_a_unit) {
            let counts = timestamps.try_unary::<_, Int64Type, _>(|nanos| nanos.div_euclid(unit).try_into());
            let remedy = "SET hive.parquet.timestamp.time.unit=micros holds it";
            return Ok(Arc::new(counts.map_err(|_| unwritable("is outside the years 1677 to 2262", remedy))?));
        }
        let mut bytes = Vec::with_capacity(timestamps.len() * 12);
        for (row, nanos) in timestamps.values().iter().enumerate() {
            let (day, nanos_of_day) = split_timestamp(*nanos);
            if (hybrid::FIRST_GREGORIAN_DAY - 10..hybrid::FIRST_GREGORIAN_DAY).contains(&day)
                && timestamps.is_valid(row)
            {
                let remedy = "SET hive.parquet.write.int64.timestamp=true holds it";
                return Err(unwritable("is in the ten days of October 1582 that INT96 skips", remedy));
            }
            bytes.extend(nanos_of_day.to_le_bytes());
            bytes.extend(hybrid::date_to_hybrid(day).wrapping_add(JULIAN_EPOCH).to_le_bytes());
        }
        Ok(Arc::new(FixedSizeBinaryArray::try_new(12, bytes.into(), timestamps.nulls().cloned())?))
    }
}
