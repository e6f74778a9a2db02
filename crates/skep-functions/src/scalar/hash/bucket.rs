//! The hash codes that place rows in buckets.

use std::sync::Arc;

use datafusion::arrow::array::{Array, AsArray, Int32Array};
use skep_formats::value::{civil_from_days, join_timestamp, split_seconds, split_timestamp};

use crate::kit::*;
use crate::literal::without_trailing_zeros;
use crate::{Context, hybrid_calendar};

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["hash"],
        "hash(a, b, ...)",
        "The hash code of the values under bucketing version 1.",
        0..=MANY,
        |call| bind(call, BucketingVersion::V1),
    ),
    Definition::scalar(
        &["murmur_hash"],
        "murmur_hash(a, b, ...)",
        "The hash code of the values under bucketing version 2.",
        0..=MANY,
        |call| bind(call, BucketingVersion::V2),
    ),
];

/// The table property `bucketing_version`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BucketingVersion {
    /// Java's hash codes, which `hash` gives.
    V1,
    /// Murmur3, which `murmur_hash` gives.
    V2,
}

/// The `INT` hash of a row's bucketing columns. Its bucket is `(hash & i32::MAX) % buckets`.
pub fn bucket_hash(columns: Vec<TypedExpr>, version: BucketingVersion, context: &Context) -> Result<TypedExpr> {
    let name = if version == BucketingVersion::V1 { "hash" } else { "murmur_hash" };
    bind(Call::new(name, columns, context), version)
}

fn bind(call: Call, version: BucketingVersion) -> Result<TypedExpr> {
    let types: Vec<_> = call.args().iter().map(|arg| arg.hive_type.clone()).collect();
    call.into_kernel(HiveType::Int, move |batch| {
        let mut combined = vec![0; batch.rows()];
        for (index, hive_type) in types.iter().enumerate() {
            mix_in(&mut combined, &hashes(&batch.array(index)?, hive_type, version));
        }
        Ok(Arc::new(Int32Array::from(combined)))
    })
}

#[inline]
fn mix(so_far: i32, next: i32) -> i32 {
    so_far.wrapping_mul(31).wrapping_add(next)
}

fn mix_in(combined: &mut [i32], hashes: &[i32]) {
    combined.iter_mut().zip(hashes).for_each(|(so_far, &next)| *so_far = mix(*so_far, next));
}

/// A hash for each value; 0 for NULL.
fn hashes(array: &dyn Array, hive_type: &HiveType, version: BucketingVersion) -> Vec<i32> {
    let spans =
        |offsets: &'_ [i32]| offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize).collect::<Vec<_>>();
    let mut codes = match hive_type {
        HiveType::Array(element) => {
            let lists = array.as_list::<i32>();
            let elements = hashes(lists.values(), element, version);
            spans(lists.value_offsets()).into_iter().map(|span| elements[span].iter().copied().fold(0, mix)).collect()
        }
        HiveType::Map(key, value) => {
            let maps = array.as_map();
            // Hive hashes a map's values the old way under both versions.
            let (keys, values) =
                (hashes(maps.keys(), key, version), hashes(maps.values(), value, BucketingVersion::V1));
            let sum = |span: std::ops::Range<usize>| span.map(|at| keys[at] ^ values[at]).fold(0, i32::wrapping_add);
            spans(maps.value_offsets()).into_iter().map(sum).collect()
        }
        HiveType::Struct(fields) => {
            let mut combined = vec![0; array.len()];
            for (column, field) in array.as_struct().columns().iter().zip(fields) {
                mix_in(&mut combined, &hashes(column, &field.hive_type, version));
            }
            combined
        }
        HiveType::Union(members) => {
            // Every member but the one in use is NULL.
            let columns = array.as_struct().columns()[1..].iter().zip(members);
            columns.fold(vec![0; array.len()], |sum, (column, member)| {
                sum.iter().zip(hashes(column, member, version)).map(|(sum, code)| sum | code).collect()
            })
        }
        _ if version == BucketingVersion::V1 => java_hashes(array, hive_type),
        _ => murmur_hashes(array, hive_type),
    };
    if let Some(nulls) = array.nulls() {
        codes.iter_mut().zip(nulls).for_each(|(code, is_valid)| *code *= i32::from(is_valid));
    }
    codes
}

fn each<'a, I: Input>(array: &'a dyn Array, _: I, hash: impl Fn(I::Value<'a>) -> i32) -> Vec<i32> {
    let values = I::values(array);
    (0..array.len()).map(|row| hash(I::value(values, row))).collect()
}

fn java_hashes(array: &dyn Array, hive_type: &HiveType) -> Vec<i32> {
    let fold = |bits: i64| (bits ^ bits >> 32) as i32;
    match *hive_type {
        HiveType::Boolean => each(array, Bool, i32::from),
        HiveType::TinyInt => each(array, TinyInt, i32::from),
        HiveType::SmallInt => each(array, SmallInt, i32::from),
        HiveType::Int | HiveType::IntervalYearMonth => each(array, Int, |value| value),
        HiveType::Date => each(array, Date, |days| days),
        HiveType::BigInt => each(array, BigInt, fold),
        HiveType::Float => each(array, Float, float_bits),
        HiveType::Double => each(array, Double, |value| fold(double_bits(value))),
        HiveType::String => each(array, Str, |text| polynomial(0, text.as_bytes())),
        HiveType::Char(_) | HiveType::Varchar(_) => each(array, Str, |text| polynomial(1, text.as_bytes())),
        HiveType::Binary => each(array, Bytes, |value| polynomial(1, value)),
        HiveType::Decimal { scale, .. } => each(array, Decimal, |value| {
            let (digits, scale) = without_trailing_zeros(value, scale);
            let words = [96, 64, 32, 0].map(|shift| (digits.unsigned_abs() >> shift) as i32);
            mix(words.into_iter().fold(0, mix).wrapping_mul(digits.signum() as i32), scale.into())
        }),
        HiveType::TimestampLocalTz => each(array, Timestamp, |nanos| {
            let (seconds, fraction) = split_seconds(nanos);
            fold(seconds).wrapping_add(fraction.cast_signed().wrapping_mul(51))
        }),
        HiveType::Timestamp => each(array, Timestamp, |nanos| {
            // Hive goes through `java.sql.Timestamp`, to keep the buckets of its older releases.
            let (days, time) = split_timestamp(nanos);
            let days = hybrid_calendar::days(civil_from_days(days)).unwrap_or(days);
            let (seconds, fraction) = split_seconds(join_timestamp(days, time));
            fold(seconds << 30 | i64::from(fraction))
        }),
        HiveType::IntervalDayTime => each(array, Decimal, |nanos| {
            let parts = [fold((nanos / 1_000_000_000) as i64), (nanos % 1_000_000_000) as i32];
            parts.into_iter().fold(17, |so_far: i32, part| so_far.wrapping_mul(37).wrapping_add(part))
        }),
        _ => vec![0; array.len()],
    }
}

fn murmur_hashes(array: &dyn Array, hive_type: &HiveType) -> Vec<i32> {
    match *hive_type {
        HiveType::Void | HiveType::Boolean | HiveType::TinyInt => java_hashes(array, hive_type),
        HiveType::SmallInt => each(array, SmallInt, |value| murmur3(&value.to_be_bytes())),
        HiveType::BigInt => each(array, BigInt, |value| murmur3(&value.to_be_bytes())),
        // Hive turns a floating-point number's bits into a number of that type once more.
        HiveType::Float => each(array, Float, |value| murmur3(&(float_bits(value) as f32).to_be_bytes())),
        HiveType::Double => each(array, Double, |value| murmur3(&(double_bits(value) as f64).to_be_bytes())),
        HiveType::String | HiveType::Char(_) | HiveType::Varchar(_) => {
            each(array, Str, |text| murmur3(text.as_bytes()))
        }
        HiveType::Binary => each(array, Bytes, murmur3),
        HiveType::Decimal { scale, .. } => each(array, Decimal, |value| {
            let (digits, _) = without_trailing_zeros(value, scale);
            let sign_bits = (digits ^ digits >> 127).leading_zeros();
            murmur3(&digits.to_be_bytes()[(sign_bits as usize - 1) / 8..])
        }),
        HiveType::Timestamp | HiveType::TimestampLocalTz => each(array, Timestamp, murmur_of_timestamp),
        _ => java_hashes(array, hive_type).into_iter().map(|code| murmur3(&code.to_be_bytes())).collect(),
    }
}

/// Mixes in each byte as a signed number, eight to a step.
#[inline]
fn polynomial(start: i32, bytes: &[u8]) -> i32 {
    const POWERS: [i32; 9] = [1, 31, 961, 29_791, 923_521, 28_629_151, 887_503_681, 1_742_810_335, -1_807_454_463];
    let Some(&last) = bytes.last_chunk() else {
        return bytes.iter().map(|byte| byte.cast_signed().into()).fold(start, mix);
    };
    let step = |so_far: i32, count: usize, word| so_far.wrapping_mul(POWERS[count]).wrapping_add(mix_word(word));
    let (words, tail) = bytes.as_chunks();
    let so_far = words.iter().fold(start, |so_far, &word| step(so_far, 8, u64::from_le_bytes(word)));
    // The tail is read with the bytes before it, which add nothing once they are zero.
    step(so_far, tail.len(), u64::from_le_bytes(last) & !(u64::MAX >> (8 * tail.len())))
}

/// Mixes eight signed bytes from the lowest up: neighbours in pairs, then pairs of pairs, within the word.
#[inline]
fn mix_word(word: u64) -> i32 {
    const BIAS: u64 = u64::from_le_bytes([0x80; 8]);
    let unsigned = |bytes: u64| {
        let pairs = (bytes & 0x00FF_00FF_00FF_00FF) * 31 + (bytes >> 8 & 0x00FF_00FF_00FF_00FF);
        let fours = (pairs & 0x0000_FFFF_0000_FFFF) * 961 + (pairs >> 16 & 0x0000_FFFF_0000_FFFF);
        (fours as i32).wrapping_mul(923_521).wrapping_add((fours >> 32) as i32)
    };
    unsigned(word ^ BIAS).wrapping_sub(unsigned(BIAS))
}

fn float_bits(value: f32) -> i32 {
    if value.is_nan() { 0x7FC0_0000 } else { value.to_bits().cast_signed() }
}

fn double_bits(value: f64) -> i64 {
    if value.is_nan() { 0x7FF8 << 48 } else { value.to_bits().cast_signed() }
}

/// Hashes the bytes of a `TimestampWritableV2`: 31 bits of seconds and a flag, then if needed the fraction's digits
/// in reverse and the other bits of the seconds, as Hadoop's variable-length integers.
fn murmur_of_timestamp(nanos: i128) -> i32 {
    let (seconds, fraction) = split_seconds(nanos);
    let (high, mut bytes, mut length) = (seconds >> 31, [0; 24], 0);
    let mut append = |part: &[u8]| {
        bytes[length..length + part.len()].copy_from_slice(part);
        length += part.len();
    };
    let reversed = (0..9).fold(0, |reversed, place| reversed * 10 + i64::from(fraction / 10_u32.pow(place) % 10));
    let more: &[i64] = if high != 0 {
        &[!reversed, high]
    } else if fraction != 0 {
        &[reversed]
    } else {
        &[]
    };
    append(&(seconds as u32 & !(1 << 31) | u32::from(!more.is_empty()) << 31).to_be_bytes());
    for &value in more {
        if (-112..=127).contains(&value) {
            append(&[value as u8]);
        } else {
            let size = value ^ value >> 63;
            let digits = &size.to_be_bytes()[size.leading_zeros() as usize / 8..];
            append(&[(if value < 0 { -120 } else { -112 } - digits.len() as i32) as u8]);
            append(digits);
        }
    }
    murmur3(&bytes[..length])
}

/// Hive's 32-bit Murmur3. It sign-extends the last bytes, so no standard implementation agrees with it.
#[inline]
fn murmur3(bytes: &[u8]) -> i32 {
    const SEED: u32 = 104_729;
    let scramble = |word: u32| word.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
    let (words, tail) = bytes.as_chunks();
    let mut hash = words.iter().fold(SEED, |hash, &word| {
        (hash ^ scramble(u32::from_le_bytes(word))).rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64)
    });
    hash ^= scramble(tail.iter().rev().fold(0, |word, byte| word << 8 ^ i32::from(byte.cast_signed()).cast_unsigned()));
    hash ^= bytes.len() as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
    (hash ^ hash >> 16).cast_signed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_mix_as_their_bytes_do() {
        let bytes: Vec<u8> = (0..40_u8).map(|position| position.wrapping_mul(201)).chain([0xFF, 0x7F, 0x80]).collect();
        for text in (0..bytes.len()).map(|start| &bytes[start..]) {
            assert_eq!(polynomial(1, text), text.iter().map(|byte| byte.cast_signed().into()).fold(1, mix));
        }
    }
}
