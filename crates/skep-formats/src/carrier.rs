//! Which Arrow type carries each Hive type.
//!
//! | Hive | Arrow |
//! |---|---|
//! | `STRING`, `VARCHAR`, `CHAR` | `Utf8View`; a `CHAR` is held without trailing blanks |
//! | `BINARY` | `BinaryView` |
//! | `DECIMAL(p,s)` | `Decimal128(p,s)` |
//! | `DATE` | `Date32` |
//! | `TIMESTAMP`, with or without a zone | [`TIMESTAMP`] |
//! | The intervals | [`INTERVAL_YEAR_MONTH`], [`INTERVAL_DAY_TIME`] |
//! | `ARRAY`, `MAP`, `STRUCT` | `List`, `Map`, `Struct` |
//! | `UNIONTYPE` | `Struct`, of [`union_fields`] |
//!
//! Every field is nullable, except where Arrow forbids it: a map's entries and keys.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use skep_types::{Column, HiveType, StructField};

use crate::Result;
use crate::value::POWERS_OF_TEN;

/// Nanoseconds since 1970: the wall clock of a `TIMESTAMP`, or the UTC instant of one `WITH LOCAL TIME ZONE`.
/// No Arrow timestamp holds both nine digits and the years 1 to 9999.
pub const TIMESTAMP: DataType = DataType::Decimal128(21, 9);
/// A number of months.
pub const INTERVAL_YEAR_MONTH: DataType = DataType::Int32;
/// A number of nanoseconds.
pub const INTERVAL_DAY_TIME: DataType = DataType::Decimal128(28, 9);

/// The name of a list's element field.
const LIST_ITEM: &str = "item";
/// The name of a map's field of key and value pairs.
const MAP_ENTRIES: &str = "entries";
/// The name of a map's key field.
const MAP_KEY: &str = "key";
/// The name of a map's value field.
const MAP_VALUE: &str = "value";
/// The name of a union's first field, which holds the position of the member in use.
const UNION_TAG: &str = "tag";

/// Whether [`TIMESTAMP`] holds this many nanoseconds.
#[inline]
pub(crate) fn holds_timestamp(nanos: &i128) -> bool {
    nanos.abs() < POWERS_OF_TEN[21]
}

/// The Arrow type that carries values of this type.
pub fn arrow_type(hive_type: &HiveType) -> DataType {
    match hive_type {
        HiveType::Void => DataType::Null,
        HiveType::Boolean => DataType::Boolean,
        HiveType::TinyInt => DataType::Int8,
        HiveType::SmallInt => DataType::Int16,
        HiveType::Int => DataType::Int32,
        HiveType::BigInt => DataType::Int64,
        HiveType::Float => DataType::Float32,
        HiveType::Double => DataType::Float64,
        HiveType::Decimal { precision, scale } => DataType::Decimal128(*precision, scale.cast_signed()),
        HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) => DataType::Utf8View,
        HiveType::Binary => DataType::BinaryView,
        HiveType::Date => DataType::Date32,
        HiveType::Timestamp | HiveType::TimestampLocalTz => TIMESTAMP,
        HiveType::IntervalYearMonth => INTERVAL_YEAR_MONTH,
        HiveType::IntervalDayTime => INTERVAL_DAY_TIME,
        HiveType::Array(element) => DataType::List(list_field(arrow_type(element))),
        HiveType::Map(key, value) => DataType::Map(entries_field(arrow_type(key), arrow_type(value)), false),
        HiveType::Struct(fields) => DataType::Struct(struct_fields(fields)),
        HiveType::Union(members) => DataType::Struct(union_fields(members)),
    }
}

/// The nullable field that carries a column of this name and type.
pub fn arrow_field(name: &str, hive_type: &HiveType) -> Field {
    Field::new(name, arrow_type(hive_type), true)
}

/// The schema of batches that carry these columns.
pub fn arrow_schema(columns: &[Column]) -> SchemaRef {
    Arc::new(Schema::new(columns.iter().map(|column| arrow_field(&column.name, &column.hive_type)).collect::<Fields>()))
}

/// The element field of a list.
pub fn list_field(element: DataType) -> FieldRef {
    Arc::new(Field::new(LIST_ITEM, element, true))
}

/// The carrier of an array.
pub(crate) fn build_list(
    offsets: OffsetBuffer<i32>,
    elements: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    Ok(Arc::new(ListArray::try_new(list_field(elements.data_type().clone()), offsets, elements, nulls)?))
}

/// The key and value fields of a map's entries.
pub fn entry_fields(key: DataType, value: DataType) -> Fields {
    vec![Field::new(MAP_KEY, key, false), Field::new(MAP_VALUE, value, true)].into()
}

/// The entries field of a map.
pub fn entries_field(key: DataType, value: DataType) -> FieldRef {
    Arc::new(Field::new(MAP_ENTRIES, DataType::Struct(entry_fields(key, value)), false))
}

/// The fields of a struct.
pub fn struct_fields(fields: &[StructField]) -> Fields {
    fields.iter().map(|field| arrow_field(&field.name, &field.hive_type)).collect()
}

/// The fields of a union: an `Int8` tag, then `field0`, `field1` and so on, all NULL but the one that the tag names.
pub fn union_fields(members: &[HiveType]) -> Fields {
    let members = members.iter().enumerate().map(|(tag, member)| arrow_field(&format!("field{tag}"), member));
    std::iter::once(Field::new(UNION_TAG, DataType::Int8, true)).chain(members).collect()
}
