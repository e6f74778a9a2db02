//! Seeded rows of any type, with extremes, runs, outliers and stretches of NULL.

use std::sync::Arc;

use rand::prelude::*;
use skep_formats::arrow::array::*;
use skep_formats::arrow::buffer::{NullBuffer, OffsetBuffer};
use skep_formats::arrow::compute::{cast, nullif};
use skep_formats::carrier::{arrow_schema, arrow_type, list_field, struct_fields, union_fields};
use skep_formats::evolution::build_map;
use skep_formats::value::{NANOS_PER_DAY, POWERS_OF_TEN, keep_strays};
use skep_types::{Column, HiveType};

pub(super) const EVERY_TYPE: &str = "b boolean; t tinyint; s smallint; i int; l bigint; f float; d double; \
    m decimal(15,2); w decimal(38,10); x string; v varchar(40); c char(30); y binary; day date; at timestamp; \
    a array<int>; p map<string,array<timestamp>>; r struct<x:int,in:struct<y:string,b:boolean>>; \
    u uniontype<int,string,array<double>>";

const DAYS: (i64, i64) = (-719_162, 2_932_896);

pub(super) fn rows(columns: &[Column], count: usize, seed: u64) -> RecordBatch {
    let random = &mut StdRng::seed_from_u64(seed);
    let arrays = columns.iter().map(|column| array(&column.hive_type, count, random)).collect();
    RecordBatch::try_new(arrow_schema(columns), arrays).unwrap()
}

/// Stretches of each shape that the run-length encoding tells apart.
fn integers(count: usize, (min, max): (i64, i64), random: &mut StdRng) -> Vec<i64> {
    let mut values = Vec::new();
    while values.len() < count {
        let (shape, spread) = (random.random_range(0..7), i64::MAX >> random.random_range(0..63));
        let mut last = random.random_range(min..=max) >> random.random_range(0..64);
        let (base, longest) = (last, *[12, 700].choose(random).unwrap());
        for _ in 0..random.random_range(1..longest) {
            last = match shape {
                0 => last,
                1 => last.saturating_add(spread >> 20),
                2 => last.saturating_add(random.random_range(0..=spread >> 10)),
                3 => last.saturating_sub(random.random_range(0..=spread >> 10)),
                4 => random.random_range(-spread..=spread),
                5 => base.saturating_add(
                    random.random_range(0..=if random.clone().random_ratio(1, 90) { spread } else { 5 }),
                ),
                _ => *[min, max, 0, -1].choose(random).unwrap(),
            };
            values.push(last.clamp(min, max));
        }
    }
    values.truncate(count);
    values
}

fn nulls(count: usize, random: &mut StdRng) -> Option<NullBuffer> {
    let any = random.random_ratio(3, 4);
    any.then(|| integers(count, (-8, 40), random).iter().map(|value| *value >= 0).collect())
}

fn array(hive_type: &HiveType, count: usize, random: &mut StdRng) -> ArrayRef {
    let values = values(hive_type, count, random);
    match nulls(count, random) {
        Some(nulls) => nullif(&values, &BooleanArray::from(!nulls.inner())).unwrap(),
        None => values,
    }
}

fn values(hive_type: &HiveType, count: usize, random: &mut StdRng) -> ArrayRef {
    let carrier = arrow_type(hive_type);
    let mut numbers = |min: i64, max: i64| integers(count, (min, max), random).into_iter();
    let narrow = |numbers: std::vec::IntoIter<i64>| cast(&Int64Array::from_iter_values(numbers), &carrier).unwrap();
    let decimals = |values: Vec<i128>| Arc::new(Decimal128Array::from(values).with_data_type(carrier.clone()));
    let text = |number: i64| match number % 5 {
        0 => String::new(),
        1 => format!("{number}"),
        2 => keep_strays(&number.to_le_bytes()[..3]).replace(' ', "_"),
        _ => format!("Ærø lighthouse {}", number % 1000),
    };
    match hive_type {
        HiveType::Boolean => Arc::new(BooleanArray::from_iter(numbers(0, 9).map(|number| Some(number % 2 == 1)))),
        HiveType::TinyInt => narrow(numbers(-128, 127)),
        HiveType::SmallInt => narrow(numbers(-32768, 32767)),
        HiveType::Int => narrow(numbers(i32::MIN.into(), i32::MAX.into())),
        HiveType::BigInt => narrow(numbers(i64::MIN, i64::MAX)),
        HiveType::Date => Arc::new(Date32Array::from_iter_values(numbers(DAYS.0, DAYS.1).map(|day| day as i32))),
        HiveType::Float | HiveType::Double => {
            let special = [f64::NAN, f64::INFINITY, -0.0, f64::MIN, f64::MIN_POSITIVE];
            let double = |number: i64| special.get(number as usize).copied().unwrap_or(number as f64 / 8.0);
            cast(&Float64Array::from_iter_values(numbers(i64::MIN, i64::MAX).map(double)), &carrier).unwrap()
        }
        &HiveType::Decimal { precision, .. } => {
            let most = POWERS_OF_TEN[usize::from(precision)] - 1;
            let widen = |number: i64| (i128::from(number) * i128::from(number).abs() * 2).clamp(-most, most);
            decimals(numbers(-i64::MAX, i64::MAX).map(widen).collect())
        }
        HiveType::Timestamp => {
            let nanos = |(day, nanos): (i64, i64)| i128::from(day) * NANOS_PER_DAY + i128::from(nanos);
            decimals(numbers(DAYS.0, DAYS.1).zip(numbers(0, NANOS_PER_DAY as i64 - 1)).map(nanos).collect())
        }
        HiveType::Binary => Arc::new(BinaryViewArray::from_iter_values(numbers(0, i64::MAX).map(text))),
        HiveType::String => Arc::new(StringViewArray::from_iter_values(numbers(0, i64::MAX).map(text))),
        HiveType::Array(_) | HiveType::Map(..) => {
            let offsets = OffsetBuffer::<i32>::from_lengths(numbers(0, 3).map(|length| length as usize));
            let total = offsets[count] as usize;
            match hive_type.children()[..] {
                [key, value] => {
                    build_map(&offsets, values(key, total, random), array(value, total, random), None).unwrap()
                }
                ref element => {
                    let elements = array(element[0], total, random);
                    Arc::new(ListArray::new(list_field(elements.data_type().clone()), offsets, elements, None))
                }
            }
        }
        HiveType::Struct(fields) => {
            let parts = fields.iter().map(|field| array(&field.hive_type, count, random)).collect();
            Arc::new(StructArray::new(struct_fields(fields), parts, None))
        }
        HiveType::Union(members) => {
            let tags = Int8Array::from_iter_values(numbers(0, members.len() as i64 - 1).map(|tag| tag as i8));
            let mut parts: Vec<ArrayRef> = vec![Arc::new(tags.clone())];
            for (member, tag) in members.iter().zip(0..) {
                let is_other = BooleanArray::from_unary(&tags, |found| found != tag);
                parts.push(nullif(&array(member, count, random), &is_other).unwrap());
            }
            Arc::new(StructArray::new(union_fields(members), parts, None))
        }
        _ => Arc::new(StringViewArray::from_iter_values(numbers(0, 60).map(text))),
    }
}
