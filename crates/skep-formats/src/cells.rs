//! Typed access to an array's values, row by row, for everything that turns them into text.

use std::ops::Range;

use arrow::array::{Array, ArrowPrimitiveType, AsArray, BinaryViewArray, BooleanArray, RecordBatch, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    DataType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use skep_types::{HiveType, StructField};

use crate::format::check_width;
use crate::value::{self, Zone};
use crate::{Error, Result};

/// One array, downcast once.
pub(crate) struct Cells<'a> {
    nulls: Option<NullBuffer>,
    pub(crate) values: Values<'a>,
}

pub(crate) enum Values<'a> {
    Primitive(Primitive<'a>),
    Array { offsets: &'a [i32], elements: Box<Cells<'a>> },
    Map { offsets: &'a [i32], keys: Box<Cells<'a>>, values: Box<Cells<'a>> },
    Struct { fields: &'a [StructField], cells: Vec<Cells<'a>> },
    Union { tags: &'a [i8], members: Vec<Cells<'a>> },
}

pub(crate) enum Primitive<'a> {
    Void,
    Boolean(&'a BooleanArray),
    TinyInt(&'a [i8]),
    SmallInt(&'a [i16]),
    Int(&'a [i32]),
    BigInt(&'a [i64]),
    Float(&'a [f32]),
    Double(&'a [f64]),
    Decimal(&'a [i128], u8),
    String(&'a StringViewArray),
    Char(&'a StringViewArray, usize),
    Binary(&'a BinaryViewArray),
    Date(&'a [i32]),
    Timestamp(&'a [i128]),
    TimestampLocalTz(&'a [i128], Zone),
    IntervalYearMonth(&'a [i32]),
    IntervalDayTime(&'a [i128]),
}

impl<'a> Cells<'a> {
    /// The cells of each column of a batch.
    pub(crate) fn of_batch(
        batch: &'a RecordBatch,
        types: impl ExactSizeIterator<Item = &'a HiveType>,
        zone: Zone,
    ) -> Result<Vec<Self>> {
        check_width(batch, types.len())?;
        let cells = |(hive_type, array): (&'a HiveType, &'a dyn Array)| {
            Self::new(array, hive_type, zone)
                .ok_or_else(|| Error::WrongCarrier { expected: hive_type.clone(), found: array.data_type().clone() })
        };
        types.zip(batch.columns().iter().map(AsRef::as_ref)).map(cells).collect()
    }

    fn new(array: &'a dyn Array, hive_type: &'a HiveType, zone: Zone) -> Option<Self> {
        let child = |array: &'a dyn Array, hive_type| Self::new(array, hive_type, zone).map(Box::new);
        let children = |arrays: &'a [arrow::array::ArrayRef]| -> Option<Vec<Self>> {
            let types = Some(hive_type.children()).filter(|types| types.len() == arrays.len())?;
            arrays.iter().zip(types).map(|(array, hive_type)| Self::new(array, hive_type, zone)).collect()
        };
        let values = match hive_type {
            _ if array.data_type().is_null() => Values::Primitive(Primitive::Void),
            HiveType::Array(element) => {
                let list = array.as_list_opt()?;
                Values::Array { offsets: list.value_offsets(), elements: child(list.values(), element)? }
            }
            HiveType::Map(key, value) => {
                let map = array.as_map_opt()?;
                let (keys, values) = (child(map.keys(), key)?, child(map.values(), value)?);
                Values::Map { offsets: map.value_offsets(), keys, values }
            }
            HiveType::Struct(fields) => Values::Struct { fields, cells: children(array.as_struct_opt()?.columns())? },
            HiveType::Union(_) => {
                let (tags, members) = array.as_struct_opt()?.columns().split_first()?;
                Values::Union { tags: slice::<Int8Type>(tags)?, members: children(members)? }
            }
            _ => Values::Primitive(Primitive::new(array, hive_type, zone)?),
        };
        Some(Self { nulls: array.logical_nulls().filter(|nulls| nulls.null_count() > 0), values })
    }

    #[inline]
    pub(crate) fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }
}

impl<'a> Primitive<'a> {
    pub(crate) fn new(array: &'a dyn Array, hive_type: &HiveType, zone: Zone) -> Option<Self> {
        let scaled = |wanted: u8| match array.data_type() {
            DataType::Decimal128(_, scale) if scale.cast_unsigned() == wanted => slice::<Decimal128Type>(array),
            _ => None,
        };
        Some(match *hive_type {
            HiveType::Boolean => Self::Boolean(array.as_boolean_opt()?),
            HiveType::TinyInt => Self::TinyInt(slice::<Int8Type>(array)?),
            HiveType::SmallInt => Self::SmallInt(slice::<Int16Type>(array)?),
            HiveType::Int => Self::Int(slice::<Int32Type>(array)?),
            HiveType::BigInt => Self::BigInt(slice::<Int64Type>(array)?),
            HiveType::Float => Self::Float(slice::<Float32Type>(array)?),
            HiveType::Double => Self::Double(slice::<Float64Type>(array)?),
            HiveType::Decimal { scale, .. } => Self::Decimal(scaled(scale)?, scale),
            HiveType::String | HiveType::Varchar(_) => Self::String(array.as_string_view_opt()?),
            HiveType::Char(length) => Self::Char(array.as_string_view_opt()?, length.into()),
            HiveType::Binary => Self::Binary(array.as_binary_view_opt()?),
            HiveType::Date => Self::Date(slice::<Date32Type>(array)?),
            HiveType::Timestamp => Self::Timestamp(scaled(9)?),
            HiveType::TimestampLocalTz => Self::TimestampLocalTz(scaled(9)?, zone),
            HiveType::IntervalYearMonth => Self::IntervalYearMonth(slice::<Int32Type>(array)?),
            HiveType::IntervalDayTime => Self::IntervalDayTime(scaled(9)?),
            _ => return None,
        })
    }

    /// Writes a value that is not NULL, with no quotes or escapes. Bytes are shown as if they were UTF-8.
    #[inline(always)]
    pub(crate) fn write(&self, row: usize, out: &mut Vec<u8>) {
        match *self {
            Self::Void => {}
            Self::Boolean(values) => value::write_boolean(out, values.value(row)),
            Self::TinyInt(values) => value::write_integer(out, values[row].into()),
            Self::SmallInt(values) => value::write_integer(out, values[row].into()),
            Self::Int(values) => value::write_integer(out, values[row].into()),
            Self::BigInt(values) => value::write_integer(out, values[row]),
            Self::Float(values) => value::write_float(out, values[row]),
            Self::Double(values) => value::write_double(out, values[row]),
            Self::Decimal(values, scale) => value::write_decimal(out, values[row], scale),
            Self::String(values) => write_string(values, row, out),
            Self::Char(values, length) => value::write_char(out, values.value(row), length),
            Self::Binary(values) => out.extend_from_slice(String::from_utf8_lossy(values.value(row)).as_bytes()),
            Self::Date(values) => value::write_date(out, values[row]),
            Self::Timestamp(values) => value::write_timestamp(out, values[row]),
            Self::TimestampLocalTz(values, zone) => value::write_timestamp_tz(out, values[row], zone),
            Self::IntervalYearMonth(values) => value::write_interval_year_month(out, values[row]),
            Self::IntervalDayTime(values) => value::write_interval_day_time(out, values[row]),
        }
    }
}

/// A short string lies in its view, and copying all twelve bytes of that is cheaper than a call to copy fewer.
#[inline(always)]
fn write_string(values: &StringViewArray, row: usize, out: &mut Vec<u8>) {
    let view = values.views()[row];
    let length = view as u32 as usize;
    if length <= 12 {
        value::write_prefix(out, (view >> 32).to_le_bytes(), length);
    } else {
        out.extend_from_slice(values.value(row).as_bytes());
    }
}

fn slice<T: ArrowPrimitiveType>(array: &dyn Array) -> Option<&[T::Native]> {
    Some(array.as_primitive_opt::<T>()?.values())
}

/// The rows of a list's or a map's children that belong to `row`.
#[inline]
pub(crate) fn children_of(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}
