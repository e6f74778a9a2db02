//! A primitive column of a file: what its values mean, and how they become a table's.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Date32Array, Decimal128Array, Float16Array, Float32Array, Float64Array,
    Int32Array, Int64Array, NullArray, StringViewArray,
};
use arrow::compute::{cast, nullif};
use arrow::datatypes::{DataType, Decimal128Type, Float64Type};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::ColumnDescriptor;
use skep_types::{Column, HiveType, MAX_DECIMAL_PRECISION};

use super::plain::Plain;
use crate::evolution::{Clock, Conversion, Matching, strings_of_bytes};
use crate::value::{NANOS_PER_DAY, POWERS_OF_TEN, Zone, hybrid};
use crate::{Error, Result, varint};

/// The Julian day number of 1970-01-01.
pub(super) const JULIAN_EPOCH: i32 = 2_440_588;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Only the levels are wanted.
    Nothing,
    Boolean,
    /// `true` or `false` as text.
    BooleanWord,
    Int,
    UnsignedInt,
    Long,
    UnsignedLong,
    Half,
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Date,
    Timestamp {
        nanos_a_unit: i128,
        is_instant: bool,
    },
    Int96,
    Text,
    Bytes,
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        let timestamp = |nanos_a_unit, is_instant| Self::Timestamp { nanos_a_unit, is_instant };
        match (column.physical_type(), column.logical_type_ref(), column.converted_type()) {
            (_, Some(LogicalType::Unknown), _) => Self::Nothing,
            (Physical::BOOLEAN, ..) => Self::Boolean,
            (Physical::FLOAT, ..) => Self::Float,
            (Physical::DOUBLE, ..) => Self::Double,
            (Physical::INT96, ..) => Self::Int96,
            (_, _, DECIMAL) if (0..=MAX_DECIMAL_PRECISION.into()).contains(&column.type_scale()) => {
                let precision = column.type_precision().min(MAX_DECIMAL_PRECISION.into());
                Self::Decimal { precision: precision as u8, scale: column.type_scale() as u8 }
            }
            (Physical::INT32, _, DATE) => Self::Date,
            (Physical::INT32, _, UINT_32) => Self::UnsignedInt,
            (Physical::INT32, ..) => Self::Int,
            (Physical::INT64, Some(LogicalType::Timestamp(details)), _) => {
                timestamp(nanos_a_unit(&details.unit), details.is_adjusted_to_u_t_c)
            }
            (Physical::INT64, _, TIMESTAMP_MILLIS) => timestamp(nanos_a_unit(&TimeUnit::MILLIS), true),
            (Physical::INT64, _, TIMESTAMP_MICROS) => timestamp(nanos_a_unit(&TimeUnit::MICROS), true),
            (Physical::INT64, _, UINT_64) => Self::UnsignedLong,
            (Physical::INT64, ..) => Self::Long,
            (Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::Float16), _) if column.type_length() == 2 => Self::Half,
            (_, _, UTF8 | ENUM | JSON) => Self::Text,
            _ => Self::Bytes,
        }
    }

    pub(super) fn hive_type(self) -> HiveType {
        match self {
            Self::Nothing => HiveType::Void,
            Self::Boolean => HiveType::Boolean,
            Self::Int => HiveType::Int,
            Self::UnsignedInt | Self::Long => HiveType::BigInt,
            Self::UnsignedLong => HiveType::Decimal { precision: 20, scale: 0 },
            Self::Half | Self::Float => HiveType::Float,
            Self::Double => HiveType::Double,
            Self::Decimal { precision, scale } => HiveType::Decimal { precision, scale },
            Self::Date => HiveType::Date,
            Self::Timestamp { is_instant: true, .. } => HiveType::TimestampLocalTz,
            Self::Timestamp { .. } | Self::Int96 => HiveType::Timestamp,
            Self::Text | Self::BooleanWord => HiveType::String,
            Self::Bytes => HiveType::Binary,
        }
    }

    /// How to take these values for a column of this type, if at all.
    fn read_as(self, wanted: &HiveType, zone: Zone) -> Option<Self> {
        let is_moment = matches!(wanted, HiveType::Date | HiveType::Timestamp | HiveType::TimestampLocalTz);
        Some(match self {
            _ if *wanted == HiveType::Void => Self::Nothing,
            Self::Timestamp { nanos_a_unit, is_instant } if is_moment => {
                Self::Timestamp { nanos_a_unit, is_instant: is_instant && !zone.is_utc() }
            }
            Self::Timestamp { .. } => Self::Long.read_as(wanted, zone)?,
            Self::Boolean if wanted.is_text() => Self::BooleanWord,
            Self::Text | Self::Bytes if wanted.is_text() => Self::Text,
            Self::Text | Self::Bytes if *wanted == HiveType::Binary => Self::Bytes,
            Self::Boolean if *wanted == HiveType::Boolean => self,
            Self::Date | Self::Int96 if is_moment => self,
            _ if self == Self::Nothing
                || wanted.is_text()
                || (wanted.is_numeric() && self.hive_type().is_numeric()) =>
            {
                self
            }
            _ => return None,
        })
    }
}

pub(super) fn nanos_a_unit(unit: &TimeUnit) -> i128 {
    match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1_000,
        TimeUnit::NANOS => 1,
    }
}

/// One column of a file, as a table wants it.
#[derive(Debug)]
pub(super) struct Leaf {
    /// Its position among the file's primitive columns.
    pub(super) position: usize,
    pub(super) is_boolean: bool,
    /// The length of a plain value, unless each has its own.
    pub(super) width: Option<usize>,
    /// The highest repetition and definition level.
    pub(super) levels: [u32; 2],
    pub(super) meaning: Meaning,
    pub(super) conversion: Conversion,
    /// Whether the table wants an integer, which a number with a fraction does not give.
    wants_integer: bool,
    is_big_endian: bool,
    clock: Clock,
}

impl Leaf {
    pub(super) fn new(
        position: usize,
        stored: &ColumnDescriptor,
        wanted: &Column,
        clock: Clock,
        zone: Zone,
    ) -> Result<Self> {
        let meaning = Meaning::of(stored);
        let meaning = meaning.read_as(&wanted.hive_type, zone).ok_or_else(|| Error::Inconvertible {
            column: wanted.name.clone(),
            found: meaning.hive_type().to_string(),
            expected: wanted.hive_type.clone(),
        })?;
        let width = match stored.physical_type() {
            Physical::BOOLEAN => Some(1),
            Physical::INT32 | Physical::FLOAT => Some(4),
            Physical::INT64 | Physical::DOUBLE => Some(8),
            Physical::INT96 => Some(12),
            Physical::FIXED_LEN_BYTE_ARRAY => Some(stored.type_length().max(1) as usize),
            Physical::BYTE_ARRAY => None,
        };
        Ok(Self {
            position,
            is_boolean: stored.physical_type() == Physical::BOOLEAN,
            width,
            levels: [stored.max_rep_level(), stored.max_def_level()].map(|level| level.cast_unsigned().into()),
            meaning,
            conversion: Conversion::new(&meaning.hive_type(), wanted, Matching::ByName, zone)?,
            wants_integer: wanted.hive_type.is_integer(),
            is_big_endian: matches!(stored.physical_type(), Physical::FIXED_LEN_BYTE_ARRAY | Physical::BYTE_ARRAY),
            clock,
        })
    }

    /// The values as the table's carrier.
    pub(super) fn decode(&self, values: &Plain) -> Result<ArrayRef> {
        let stored = self.stored(values)?;
        let has_fraction = match self.meaning {
            _ if !self.wants_integer => None,
            Meaning::Half | Meaning::Float | Meaning::Double => {
                let doubles = cast(&stored, &DataType::Float64)?;
                Some(BooleanArray::from_unary(doubles.as_primitive::<Float64Type>(), |value| value.fract() != 0.0))
            }
            Meaning::Decimal { scale: scale @ 1.., .. } => {
                let unit = POWERS_OF_TEN[usize::from(scale)];
                Some(BooleanArray::from_unary(stored.as_primitive::<Decimal128Type>(), |value| value % unit != 0))
            }
            _ => None,
        };
        let stored = has_fraction.map_or(Ok(Arc::clone(&stored)), |has_fraction| nullif(&stored, &has_fraction))?;
        self.conversion.apply(&stored)
    }

    /// The values as the carrier of their own type. A truth value takes a byte.
    pub(super) fn stored(&self, values: &Plain) -> Result<ArrayRef> {
        let (int, long) = (i32::from_le_bytes, i64::from_le_bytes);
        Ok(match self.meaning {
            Meaning::Nothing => Arc::new(NullArray::new(values.len())),
            Meaning::Boolean => Arc::new(BooleanArray::from(values.map(|[byte]| byte != 0))),
            Meaning::BooleanWord => {
                Arc::new(StringViewArray::from(values.map(|[byte]| if byte != 0 { "true" } else { "false" })))
            }
            Meaning::Int => Arc::new(Int32Array::from(values.map(int))),
            Meaning::UnsignedInt => {
                Arc::new(Int64Array::from(values.map(|bytes| i64::from(u32::from_le_bytes(bytes)))))
            }
            Meaning::Long => Arc::new(Int64Array::from(values.map(long))),
            Meaning::UnsignedLong => decimals(values.map(|bytes| u64::from_le_bytes(bytes).into()), 20, 0),
            Meaning::Half => {
                let halves = arrow::buffer::Buffer::from_vec(values.map(u16::from_le_bytes));
                cast(&Float16Array::new(halves.into(), None), &DataType::Float32)?
            }
            Meaning::Float => Arc::new(Float32Array::from(values.map(f32::from_le_bytes))),
            Meaning::Double => Arc::new(Float64Array::from(values.map(f64::from_le_bytes))),
            Meaning::Decimal { precision, scale } => decimals(self.unscaled(values), precision, scale),
            Meaning::Date => Arc::new(Date32Array::from(values.map(|bytes| self.clock.date(int(bytes))))),
            Meaning::Timestamp { nanos_a_unit, .. } => {
                timestamps(values.map(|bytes| i128::from(long(bytes)) * nanos_a_unit))
            }
            Meaning::Int96 => timestamps(values.map(|[nanos @ .., a, b, c, d]: [u8; 12]| {
                let days = i128::from(int([a, b, c, d])) - i128::from(JULIAN_EPOCH);
                // Hive takes these days as hybrid ones, whatever the file says of its dates.
                self.clock.local(hybrid::timestamp_to_proleptic(days * NANOS_PER_DAY + i128::from(long(nanos))))
            })),
            Meaning::Text => Arc::new(strings_of_bytes(&values.binary())),
            Meaning::Bytes => Arc::new(values.binary()),
        })
    }

    fn unscaled(&self, values: &Plain) -> Vec<i128> {
        match self.width {
            Some(4) if !self.is_big_endian => values.map(|bytes| i32::from_le_bytes(bytes).into()),
            Some(8) if !self.is_big_endian => values.map(|bytes| i64::from_le_bytes(bytes).into()),
            Some(width @ ..=16) => values.big_endian(width),
            _ => {
                let bytes = values.binary();
                (0..bytes.len()).map(|row| varint::read_big_endian(bytes.value(row)).unwrap_or(i128::MAX)).collect()
            }
        }
    }
}

fn timestamps(nanos: Vec<i128>) -> ArrayRef {
    decimals(nanos, 21, 9)
}

/// A value with too many digits becomes NULL.
fn decimals(unscaled: Vec<i128>, precision: u8, scale: u8) -> ArrayRef {
    let greatest = POWERS_OF_TEN[usize::from(precision)] - 1;
    let fits = |value: i128| value.wrapping_add(greatest).cast_unsigned() <= 2 * greatest.cast_unsigned();
    let mut array = Decimal128Array::from(unscaled);
    if !array.values().iter().all(|value| fits(*value)) {
        array = array.unary_opt(|value| fits(value).then_some(value));
    }
    Arc::new(array.with_data_type(DataType::Decimal128(precision, scale.cast_signed())))
}
