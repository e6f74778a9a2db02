//! The streams that hold the values of one column, by its type.

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, BinaryViewBuilder, StringViewArray};
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use fearless_simd::{Level, dispatch};
use skep_types::HiveType;

use super::bloom::Bloom;
use super::statistics::{self, ends};
use super::stream::{Bits, Plain, Runs, Sink};
use super::strings::Strings;
use crate::evolution::bytes_of_strings;
use crate::orc::EPOCH_SECONDS;
use crate::orc::compression::Codec;
use crate::orc::proto::{BinaryStatistics, BucketStatistics, ColumnStatistics, DateStatistics, StreamKind};
use crate::value::{restore_strays, split_seconds, write_char, write_decimal_trimmed};
use crate::varint::{write_unsigned, zigzag};

pub(super) enum Values {
    Booleans(Bits),
    /// A `TINYINT`, or the tags of unions.
    Bytes(Runs<u8>),
    Integers(Runs<i64>),
    Floats(Plain),
    Decimals {
        digits: Plain,
        scales: Runs<i64>,
        scale: u8,
    },
    Strings(Box<Strings>),
    /// `offset` is how far the stripe's zone is ahead of UTC, in seconds.
    Timestamps {
        seconds: Runs<i64>,
        nanos: Runs<i64>,
        offset: i64,
    },
    /// The lengths of arrays or maps.
    Lengths(Runs<i64>),
    Structs,
}

impl Values {
    pub(super) fn new(hive_type: &HiveType, codec: Codec, dictionary_threshold: f64, offset: i64) -> Self {
        let integers = |is_signed| Runs::of_integers(is_signed, codec);
        match *hive_type {
            HiveType::Boolean => Self::Booleans(Bits::new()),
            HiveType::TinyInt | HiveType::Union(_) => Self::Bytes(Runs::of_bytes()),
            HiveType::Float | HiveType::Double => Self::Floats(Plain::default()),
            HiveType::Decimal { scale, .. } => {
                Self::Decimals { digits: Plain::default(), scales: integers(true), scale }
            }
            HiveType::Binary => Self::Strings(Box::new(Strings::new(codec, 0.0))),
            _ if hive_type.is_text() => Self::Strings(Box::new(Strings::new(codec, dictionary_threshold))),
            HiveType::Timestamp | HiveType::TimestampLocalTz => {
                let offset = if *hive_type == HiveType::Timestamp { offset } else { 0 };
                Self::Timestamps { seconds: integers(true), nanos: integers(false), offset }
            }
            HiveType::Array(_) | HiveType::Map(..) => Self::Lengths(integers(false)),
            HiveType::Struct(_) => Self::Structs,
            _ => Self::Integers(integers(true)),
        }
    }

    /// The streams, in the order of their positions. A dictionary has none until the stripe ends.
    pub(super) fn sinks(&mut self) -> Vec<(StreamKind, &mut dyn Sink)> {
        use StreamKind::{Data, Length, Secondary};
        match self {
            Self::Booleans(bits) => vec![(Data, bits)],
            Self::Bytes(runs) => vec![(Data, runs)],
            Self::Integers(runs) => vec![(Data, runs)],
            Self::Floats(plain) => vec![(Data, plain)],
            Self::Decimals { digits, scales, .. } => vec![(Data, digits), (Secondary, scales)],
            Self::Strings(strings) if strings.dictionary.is_some() => Vec::new(),
            Self::Strings(strings) => vec![(Data, &mut strings.bytes), (Length, &mut strings.lengths)],
            Self::Timestamps { seconds, nanos, .. } => vec![(Data, seconds), (Secondary, nanos)],
            Self::Lengths(runs) => vec![(Length, runs)],
            Self::Structs => Vec::new(),
        }
    }

    /// Adds the carrier of a primitive type, which has some values and no NULL. Gives the statistics of its kind.
    pub(super) fn write(
        &mut self,
        hive_type: &HiveType,
        array: &ArrayRef,
        bloom: Option<&mut Bloom>,
    ) -> ColumnStatistics {
        let mut of = ColumnStatistics::default();
        match self {
            Self::Booleans(bits) => {
                let truths = array.as_boolean().values();
                bits.bits.append_buffer(truths);
                of.booleans = Some(BucketStatistics { counts: vec![truths.count_set_bits() as u64] });
            }
            Self::Bytes(runs) => {
                runs.values.extend(natives::<Int8Type>(array).iter().map(|value| value.cast_unsigned()));
                return write_integers(hive_type, array, &mut Vec::new(), bloom);
            }
            Self::Integers(runs) => {
                return dispatch!(Level::new(), _simd => write_integers(hive_type, array, &mut runs.values, bloom));
            }
            Self::Floats(plain) if *hive_type == HiveType::Float => {
                let floats = natives::<Float32Type>(array);
                plain.pending.extend(floats.iter().flat_map(|float| float.to_le_bytes()));
                return describe_doubles(floats.iter().map(|&float| float.into()), bloom);
            }
            Self::Floats(plain) => {
                let doubles = natives::<Float64Type>(array);
                plain.pending.extend(doubles.iter().flat_map(|double| double.to_le_bytes()));
                return describe_doubles(doubles.iter().copied(), bloom);
            }
            Self::Decimals { digits, scales, scale } => {
                scales.values.resize(scales.values.len() + array.len(), (*scale).into());
                return write_decimals(natives::<Decimal128Type>(array), *scale, &mut digits.pending, bloom);
            }
            Self::Strings(strings) => return write_strings(hive_type, array, strings, bloom),
            Self::Timestamps { seconds, nanos, offset } => {
                let timestamps = natives::<Decimal128Type>(array);
                for (whole, fraction) in timestamps.iter().map(|&timestamp| split_seconds(timestamp)) {
                    // Readers take a second off such an instant, as the first writer rounded it towards 1970.
                    let is_rounded = whole < *offset && fraction > 999_999;
                    seconds.values.push(whole.wrapping_sub(EPOCH_SECONDS) + i64::from(is_rounded));
                    nanos.values.push(encode_nanos(fraction));
                }
                add_all(bloom, timestamps.iter().map(|&timestamp| statistics::split_millis(timestamp).0));
                of.timestamps = ends(timestamps).map(statistics::of_timestamps);
            }
            Self::Lengths(_) | Self::Structs => {}
        }
        of
    }
}

fn natives<T: ArrowPrimitiveType>(array: &ArrayRef) -> &[T::Native] {
    array.as_primitive::<T>().values()
}

fn add_all(bloom: Option<&mut Bloom>, values: impl Iterator<Item = i64>) {
    if let Some(bloom) = bloom {
        values.for_each(|value| bloom.add_integer(value));
    }
}

#[inline(always)]
fn write_integers(
    hive_type: &HiveType,
    array: &ArrayRef,
    out: &mut Vec<i64>,
    bloom: Option<&mut Bloom>,
) -> ColumnStatistics {
    let start = out.len();
    match hive_type {
        HiveType::TinyInt => out.extend(natives::<Int8Type>(array).iter().map(|&value| i64::from(value))),
        HiveType::SmallInt => out.extend(natives::<Int16Type>(array).iter().map(|&value| i64::from(value))),
        HiveType::Int => out.extend(natives::<Int32Type>(array).iter().map(|&value| i64::from(value))),
        HiveType::Date => out.extend(natives::<Date32Type>(array).iter().map(|&value| i64::from(value))),
        _ => out.extend_from_slice(natives::<Int64Type>(array)),
    }
    add_all(bloom, out[start..].iter().copied());
    let mut of = ColumnStatistics::default();
    if *hive_type == HiveType::Date {
        of.dates = ends(natives::<Date32Type>(array))
            .map(|(min, max)| DateStatistics { minimum: Some(min), maximum: Some(max) });
    } else {
        of.integers = statistics::of_integers(&out[start..]);
    }
    of
}

fn describe_doubles(values: impl Iterator<Item = f64> + Clone, bloom: Option<&mut Bloom>) -> ColumnStatistics {
    add_all(bloom, values.clone().map(|value| if value.is_nan() { f64::NAN } else { value }.to_bits().cast_signed()));
    ColumnStatistics { doubles: Some(statistics::of_doubles(values)), ..ColumnStatistics::default() }
}

fn write_decimals(values: &[i128], scale: u8, out: &mut Vec<u8>, bloom: Option<&mut Bloom>) -> ColumnStatistics {
    let (min, max) = ends(values).unwrap_or_default();
    let sum = if min > -(1 << 55) && max < 1 << 55 {
        write_short_varints(values, out);
        Some(values.iter().sum())
    } else {
        values.iter().for_each(|value| write_unsigned(out, (value << 1 ^ value >> 127).cast_unsigned()));
        values.iter().try_fold(0, |sum: i128, value| sum.checked_add(*value))
    };
    if let Some(bloom) = bloom {
        let mut text = Vec::new();
        for &value in values {
            text.clear();
            write_decimal_trimmed(&mut text, value, scale);
            bloom.add_bytes(&text);
        }
    }
    ColumnStatistics { decimals: Some(statistics::of_decimals((min, max), sum, scale)), ..ColumnStatistics::default() }
}

/// Writes varints of at most eight bytes, each as one word and without a branch.
fn write_short_varints(values: &[i128], out: &mut Vec<u8>) {
    let mut end = out.len();
    out.resize(end + 8 * values.len(), 0);
    for &value in values {
        let word = zigzag(value as i64);
        let word = word & 0x0fff_ffff | (word >> 28) << 32;
        let word = word & 0x0000_3fff_0000_3fff | (word & 0x0fff_c000_0fff_c000) << 2;
        let word = word & 0x007f_007f_007f_007f | (word & 0x3f80_3f80_3f80_3f80) << 1;
        let last_byte = (word | 1).ilog2() / 8;
        let continued = 0x8080_8080_8080_8080 & ((1 << (8 * last_byte)) - 1);
        out[end..end + 8].copy_from_slice(&(word | continued).to_le_bytes());
        end += last_byte as usize + 1;
    }
    out.truncate(end);
}

fn write_strings(
    hive_type: &HiveType,
    array: &ArrayRef,
    strings: &mut Strings,
    bloom: Option<&mut Bloom>,
) -> ColumnStatistics {
    let values = match *hive_type {
        HiveType::Binary => array.as_binary_view().clone(),
        HiveType::Char(length) => padded(array.as_string_view(), length.into()),
        _ => bytes_of_strings(array.as_string_view()),
    };
    let ((min, max), sum) = (strings.write(&values), values.lengths().map(|length| length as usize).sum::<usize>());
    if let Some(bloom) = bloom {
        values.bytes_iter().for_each(|value| bloom.add_bytes(value));
    }
    match hive_type {
        HiveType::Binary => {
            ColumnStatistics { binaries: Some(BinaryStatistics { sum: Some(sum as i64) }), ..Default::default() }
        }
        _ => ColumnStatistics { strings: Some(statistics::of_strings(min, max, sum)), ..Default::default() },
    }
}

fn padded(texts: &StringViewArray, length: usize) -> BinaryViewArray {
    let (mut values, mut value) = (BinaryViewBuilder::with_capacity(texts.len()), Vec::new());
    for text in texts.iter().flatten() {
        value.clear();
        write_char(&mut value, text, length);
        value.splice(..text.len(), restore_strays(text).iter().copied());
        values.append_value(&value);
    }
    values.finish()
}

/// Two or more trailing zeros are dropped, and counted in the last three bits.
fn encode_nanos(nanos: u32) -> i64 {
    let (mut digits, mut zeros) = (nanos, 0);
    if nanos > 0 && nanos.is_multiple_of(100) {
        (digits, zeros) = (nanos / 100, 1);
        while zeros < 7 && digits.is_multiple_of(10) {
            (digits, zeros) = (digits / 10, zeros + 1);
        }
    }
    i64::from(digits) << 3 | zeros
}
