//! From the carriers that plans compute with to the Arrow types that a caller expects.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, RecordBatch, RecordBatchOptions, StringViewArray, StructArray,
    make_array,
};
use datafusion::arrow::datatypes::{
    DataType, Decimal128Type, Field, Fields, Int32Type, Int64Type, IntervalMonthDayNano, IntervalMonthDayNanoType,
    IntervalUnit, IntervalYearMonthType, Schema, SchemaRef, TimeUnit,
};
use skep_formats::carrier;
use skep_formats::value::{NANOS_PER_DAY, any_may_hold_strays, show_strays};
use skep_types::{Column, HiveType};

use crate::{Error, Result};

pub(crate) struct Exporter {
    types: Vec<HiveType>,
    schema: SchemaRef,
}

impl Exporter {
    pub(crate) fn new(columns: &[Column], unit: TimeUnit) -> Self {
        let fields: Fields =
            columns.iter().map(|column| Field::new(&column.name, public_type(&column.hive_type, unit), true)).collect();
        Self {
            types: columns.iter().map(|column| column.hive_type.clone()).collect(),
            schema: Arc::new(Schema::new(fields)),
        }
    }

    pub(crate) fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    pub(crate) fn export(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let columns = convert_all(batch.columns(), &self.types, self.schema.fields())?;
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(self.schema(), columns, &options)?)
    }
}

fn public_type(hive_type: &HiveType, unit: TimeUnit) -> DataType {
    let retype = |fields: Fields, types: Vec<&HiveType>| {
        let retyped =
            |(field, hive_type): (&Arc<Field>, _)| Field::clone(field).with_data_type(public_type(hive_type, unit));
        DataType::Struct(fields.iter().zip(types).map(retyped).collect())
    };
    match hive_type {
        HiveType::Timestamp => DataType::Timestamp(unit, None),
        HiveType::TimestampLocalTz => DataType::Timestamp(unit, Some("+00:00".into())),
        HiveType::IntervalYearMonth => DataType::Interval(IntervalUnit::YearMonth),
        HiveType::IntervalDayTime => DataType::Interval(IntervalUnit::MonthDayNano),
        HiveType::Array(element) => DataType::List(carrier::list_field(public_type(element, unit))),
        HiveType::Map(key, value) => {
            DataType::Map(carrier::entries_field(public_type(key, unit), public_type(value, unit)), false)
        }
        HiveType::Struct(fields) => retype(carrier::struct_fields(fields), field_types(hive_type)),
        HiveType::Union(members) => retype(carrier::union_fields(members), field_types(hive_type)),
        plain => carrier::arrow_type(plain),
    }
}

/// The types of the fields of the struct that carries a struct, a union or a map's entries.
fn field_types(hive_type: &HiveType) -> Vec<&HiveType> {
    let tag = matches!(hive_type, HiveType::Union(_)).then_some(&HiveType::TinyInt);
    tag.into_iter().chain(hive_type.children()).collect()
}

fn convert_all<'a>(
    arrays: &[ArrayRef],
    types: impl IntoIterator<Item = &'a HiveType>,
    fields: &Fields,
) -> Result<Vec<ArrayRef>> {
    arrays
        .iter()
        .zip(types)
        .zip(fields)
        .map(|((array, hive_type), field)| convert(array, hive_type, field.data_type()))
        .collect()
}

fn convert(array: &ArrayRef, hive_type: &HiveType, to: &DataType) -> Result<ArrayRef> {
    let convert_fields = |from: &StructArray, fields: &Fields| -> Result<StructArray> {
        let arrays = convert_all(from.columns(), field_types(hive_type), fields)?;
        Ok(StructArray::try_new_with_length(fields.clone(), arrays, from.nulls().cloned(), from.len())?)
    };
    Ok(match (hive_type, to) {
        (HiveType::Char(length), _) => {
            let padded =
                |text: Option<&str>| text.map(|text| format!("{:<1$}", show_strays(text), usize::from(*length)));
            Arc::new(array.as_string_view().iter().map(padded).collect::<StringViewArray>())
        }
        (_, DataType::Utf8View) if any_may_hold_strays(array.as_string_view()) => {
            Arc::new(array.as_string_view().iter().map(|text| text.map(show_strays)).collect::<StringViewArray>())
        }
        (_, DataType::Timestamp(unit, _)) => timestamps(array, *unit, to)?,
        (HiveType::IntervalYearMonth, _) => {
            Arc::new(array.as_primitive::<Int32Type>().reinterpret_cast::<IntervalYearMonthType>())
        }
        (HiveType::IntervalDayTime, _) => {
            let interval = |nanos: i128| {
                let days = i32::try_from(nanos / NANOS_PER_DAY)
                    .map_err(|_| Error::invalid("an interval is too long for Arrow"))?;
                Ok::<_, Error>(IntervalMonthDayNano::new(0, days, (nanos % NANOS_PER_DAY) as i64))
            };
            Arc::new(array.as_primitive::<Decimal128Type>().try_unary::<_, IntervalMonthDayNanoType, _>(interval)?)
        }
        (HiveType::Array(element), DataType::List(field)) => {
            let (_, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::try_new(
                Arc::clone(field),
                offsets,
                convert(&values, element, field.data_type())?,
                nulls,
            )?)
        }
        (_, DataType::Map(field, _)) if let DataType::Struct(fields) = field.data_type() => {
            let (_, offsets, entries, nulls, _) = array.as_map().clone().into_parts();
            Arc::new(MapArray::try_new(Arc::clone(field), offsets, convert_fields(&entries, fields)?, nulls, false)?)
        }
        (_, DataType::Struct(fields)) => Arc::new(convert_fields(array.as_struct(), fields)?),
        _ => Arc::clone(array),
    })
}

pub(crate) fn nanos_a_tick(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

fn timestamps(array: &ArrayRef, unit: TimeUnit, to: &DataType) -> Result<ArrayRef> {
    let nanos_a_tick = nanos_a_tick(unit);
    let ticks = array.as_primitive::<Decimal128Type>().try_unary::<_, Int64Type, _>(|nanos| {
        i64::try_from(nanos.div_euclid(nanos_a_tick)).map_err(|_| {
            Error::invalid("a timestamp is outside the years that Arrow's nanoseconds hold; ask for microseconds")
        })
    })?;
    Ok(make_array(ticks.into_data().into_builder().data_type(to.clone()).build()?))
}
