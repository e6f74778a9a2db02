//! The reader of one column of a stripe, with those of the columns inside it.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Decimal128Array, new_null_array};
use arrow::datatypes::{DataType, Date32Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use skep_types::HiveType;

use super::bytes::{Bits, Bytes};
use super::decimals::Decimals;
use super::integers::{Integers, Spelling};
use super::strings::{Dictionary, Strings};
use super::stripe::Stripe;
use super::timestamps::Timestamps;
use super::wanted::Wanted;
use super::{Reading, nested};
use crate::Result;
use crate::carrier::arrow_type;
use crate::orc::input::{Positions, Stream};
use crate::orc::proto::{self, StreamKind};
use crate::orc::unsupported;
use crate::value::hybrid;

/// How many values are skipped at once, which bounds the scratch space.
const SKIP_STEP: usize = 8192;

pub(super) struct Column {
    id: u32,
    data_type: DataType,
    present: Option<Bits>,
    values: Values,
    children: Vec<Column>,
}

enum Values {
    Booleans(Bits),
    Bytes(Bytes),
    Integers(Integers),
    /// Days in the calendar that is Julian before October 1582.
    HybridDates(Integers),
    Floats(Stream),
    Decimals(Box<Decimals>),
    Strings(Box<Strings>),
    Dictionary(Box<Dictionary>),
    Timestamps(Box<Timestamps>),
    /// The lengths of arrays or maps.
    Collections(Integers),
    Structs,
    /// The tags of unions.
    Unions(Bytes),
    /// A struct that is read as its one wanted field.
    Field,
}

/// A stream that has positions in the row index.
enum Indexed<'a> {
    Plain(&'a mut Stream),
    Bytes(&'a mut Bytes),
    Bits(&'a mut Bits),
    Integers(&'a mut Integers),
}

impl Column {
    pub(super) fn new(stripe: &Stripe, id: u32, hive_type: &HiveType) -> Result<Self> {
        let ids = &stripe.tail.footer.types[id as usize].subtypes;
        let mut children = Vec::new();
        for (&id, hive_type) in ids.iter().zip(hive_type.children()) {
            children.push(Self::new(stripe, id, hive_type)?);
        }
        let (present, values) = (stripe.present(id), Values::new(stripe, id, hive_type)?);
        Ok(Self { id, data_type: arrow_type(hive_type), present, values, children })
    }

    /// This column as the only wanted field of a struct, so that it is NULL wherever the struct is.
    pub(super) fn inside(self, stripe: &Stripe, id: u32) -> Self {
        let (data_type, present) = (self.data_type.clone(), stripe.present(id));
        Self { id, data_type, present, values: Values::Field, children: vec![self] }
    }

    pub(super) fn read(&mut self, reading: &mut Reading, wanted: &Wanted) -> Result<ArrayRef> {
        let mut picks = Vec::new();
        let wanted = match &mut self.present {
            Some(present) if wanted.count > 0 => {
                wanted.among(&present.read(&mut reading.input, wanted.count)?, &mut picks)
            }
            _ => wanted.clone(),
        };
        if wanted.count == 0 {
            let yields_keys = self.dictionary().is_some_and(|dictionary| dictionary.yields_keys);
            return Ok(new_null_array(if yields_keys { &DataType::UInt32 } else { &self.data_type }, wanted.rows()));
        }
        let (children, data_type) = (&mut self.children[..], &self.data_type);
        match &mut self.values {
            Values::Collections(lengths) => nested::collections(lengths, children, data_type, reading, &wanted),
            Values::Structs => nested::structs(children, data_type, reading, &wanted),
            Values::Unions(tags) => nested::unions(tags, children, data_type, reading, &wanted),
            Values::Field => children[0].read(reading, &wanted),
            primitive => primitive.read(data_type, reading, &wanted),
        }
    }

    pub(super) fn skip(&mut self, reading: &mut Reading, mut count: u64) -> Result<()> {
        while count > 0 {
            let step = count.min(SKIP_STEP as u64);
            self.read(reading, &Wanted::new(step as usize, Some(&[])))?;
            count -= step;
        }
        Ok(())
    }

    pub(super) fn dictionary(&mut self) -> Option<&mut Dictionary> {
        match &mut self.values {
            Values::Dictionary(dictionary) => Some(dictionary),
            Values::Field => self.children[0].dictionary(),
            _ => None,
        }
    }

    /// Adds the ids of the columns that have a stream to seek in.
    pub(super) fn indexed_ids(&mut self, ids: &mut Vec<u32>) {
        let id = self.id;
        ids.extend((!self.indexed_streams().is_empty()).then_some(id));
        self.children.iter_mut().for_each(|child| child.indexed_ids(ids));
    }

    /// Moves to the start of a row group.
    pub(super) fn seek(&mut self, reading: &mut Reading, stripe: &Stripe, group: usize) -> Result<()> {
        let (input, mut positions) = (&mut reading.input, Positions(stripe.positions(self.id, group)));
        for stream in self.indexed_streams() {
            match stream {
                Indexed::Plain(stream) => stream.seek(input, &mut positions)?,
                Indexed::Bytes(bytes) => bytes.seek(input, &mut positions)?,
                Indexed::Bits(bits) => bits.seek(input, &mut positions)?,
                Indexed::Integers(integers) => integers.seek(input, &mut positions, &mut reading.numbers)?,
            }
        }
        self.children.iter_mut().try_for_each(|child| child.seek(reading, stripe, group))
    }

    /// Adds the parts of the file that these runs of row groups are read from. Without an index that is every stream.
    pub(super) fn ranges(
        &mut self,
        reading: &Reading,
        stripe: &Stripe,
        runs: &[Range<usize>],
        out: &mut Vec<Range<u64>>,
    ) {
        let (id, mut slot) = (self.id, 0);
        for indexed in self.indexed_streams() {
            let (stream, more_positions) = match indexed {
                Indexed::Plain(stream) => (&*stream, 0),
                Indexed::Bytes(bytes) => (&bytes.stream, 1),
                Indexed::Bits(bits) => (&bits.bytes.stream, 2),
                Indexed::Integers(integers) => (&integers.stream, 1),
            };
            let Range { start, end } = stream.range;
            let offset =
                |group, past: u64| Some(stripe.positions(id, group).get(slot)?.saturating_add(start + past).min(end));
            let range = |run: &Range<usize>| {
                offset(run.start, 0).unwrap_or(start)..offset(run.end, reading.input.lookahead()).unwrap_or(end)
            };
            out.extend(runs.iter().map(range));
            slot += 1 + usize::from(reading.input.is_compressed()) + more_positions;
        }
        if let Values::Dictionary(dictionary) = &self.values {
            out.extend([&dictionary.entries.bytes, &dictionary.entries.lengths.stream].map(|part| part.range.clone()));
        }
        self.children.iter_mut().for_each(|child| child.ranges(reading, stripe, runs, out));
    }

    /// The streams in the order of their positions.
    fn indexed_streams(&mut self) -> Vec<Indexed<'_>> {
        let mut streams = Vec::from_iter(self.present.as_mut().map(Indexed::Bits));
        match &mut self.values {
            Values::Booleans(bits) => streams.push(Indexed::Bits(bits)),
            Values::Bytes(bytes) | Values::Unions(bytes) => streams.push(Indexed::Bytes(bytes)),
            Values::Integers(integers) | Values::HybridDates(integers) | Values::Collections(integers) => {
                streams.push(Indexed::Integers(integers));
            }
            Values::Floats(stream) => streams.push(Indexed::Plain(stream)),
            Values::Decimals(two) => {
                streams.extend([Indexed::Plain(&mut two.digits), Indexed::Integers(&mut two.scales)])
            }
            Values::Strings(two) => {
                streams.extend([Indexed::Plain(&mut two.bytes), Indexed::Integers(&mut two.lengths)])
            }
            Values::Dictionary(dictionary) => streams.push(Indexed::Integers(&mut dictionary.keys)),
            Values::Timestamps(two) => streams.extend([&mut two.seconds, &mut two.nanos].map(Indexed::Integers)),
            Values::Structs | Values::Field => {}
        }
        streams
    }
}

impl Values {
    fn new(stripe: &Stripe, id: u32, hive_type: &HiveType) -> Result<Self> {
        let encoding = stripe.encoding(id)?;
        let is_version_2 = encoding.kind >= proto::DIRECT_V2;
        let stream = |kind| stripe.stream(id, kind);
        let integers = |kind, is_signed| Integers::new(stream(kind), Spelling { is_signed, is_version_2 });
        let strings = |kind| Strings {
            bytes: stream(kind),
            lengths: integers(StreamKind::Length, false),
            hive_type: hive_type.clone(),
        };
        match encoding.kind {
            proto::DIRECT | proto::DIRECT_V2 => {}
            proto::DICTIONARY | proto::DICTIONARY_V2 if hive_type.is_text() => {
                return Ok(Self::Dictionary(Box::new(Dictionary {
                    keys: integers(StreamKind::Data, false),
                    entries: strings(StreamKind::DictionaryData),
                    size: encoding.dictionary_size() as usize,
                    decoded: None,
                    yields_keys: false,
                })));
            }
            other => return Err(unsupported(format!("the encoding numbered {other} for {hive_type}"))),
        }
        Ok(match *hive_type {
            HiveType::Boolean => Self::Booleans(Bits::new(stream(StreamKind::Data))),
            HiveType::TinyInt => Self::Bytes(Bytes::new(stream(StreamKind::Data))),
            HiveType::Date if stripe.is_hybrid => Self::HybridDates(integers(StreamKind::Data, true)),
            HiveType::Float | HiveType::Double => Self::Floats(stream(StreamKind::Data)),
            HiveType::Decimal { precision: ..=18, .. } if stripe.tail.is_preview() => Self::Integers(Integers::new(
                stream(StreamKind::Data),
                Spelling { is_signed: true, is_version_2: true },
            )),
            HiveType::Decimal { precision, scale } => {
                let (digits, scales) = (stream(StreamKind::Data), integers(StreamKind::Secondary, true));
                Self::Decimals(Box::new(Decimals { digits, scales, precision, scale }))
            }
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => {
                Self::Strings(Box::new(strings(StreamKind::Data)))
            }
            HiveType::Timestamp | HiveType::TimestampLocalTz => {
                let (seconds, nanos) = (integers(StreamKind::Data, true), integers(StreamKind::Secondary, false));
                Self::Timestamps(Box::new(Timestamps { seconds, nanos, clock: stripe.clock(hive_type)? }))
            }
            HiveType::Array(_) | HiveType::Map(..) => Self::Collections(integers(StreamKind::Length, false)),
            HiveType::Struct(_) => Self::Structs,
            HiveType::Union(_) => Self::Unions(Bytes::new(stream(StreamKind::Data))),
            _ => Self::Integers(integers(StreamKind::Data, true)),
        })
    }

    /// Reads the values of a primitive type.
    fn read(&mut self, data_type: &DataType, reading: &mut Reading, wanted: &Wanted) -> Result<ArrayRef> {
        let (input, count) = (&mut reading.input, wanted.count);
        Ok(match self {
            Self::Booleans(bits) => {
                Arc::new(BooleanArray::new(wanted.gather_bits(&bits.read(input, count)?), wanted.nulls.clone()))
            }
            Self::Bytes(bytes) => wanted.array::<Int8Type, _>(&bytes.read(input, count)?, u8::cast_signed),
            Self::Integers(integers) => narrow(integers.read(input, count, &mut reading.numbers)?, data_type, wanted),
            Self::HybridDates(days) => {
                let dates = narrow(days.read(input, count, &mut reading.numbers)?, data_type, wanted);
                let days = dates.as_primitive::<Date32Type>();
                let any_julian =
                    days.values().iter().fold(false, |any, &day| any | (day < hybrid::FIRST_GREGORIAN_DAY));
                if any_julian { Arc::new(days.unary::<_, Date32Type>(hybrid::date_to_proleptic)) } else { dates }
            }
            Self::Floats(stream) if *data_type == DataType::Float32 => {
                wanted.array::<Float32Type, _>(stream.take(input, 4 * count)?.as_chunks().0, f32::from_le_bytes)
            }
            Self::Floats(stream) => {
                wanted.array::<Float64Type, _>(stream.take(input, 8 * count)?.as_chunks().0, f64::from_le_bytes)
            }
            Self::Decimals(decimals) => Arc::new(decimals.read(reading, wanted)?),
            Self::Strings(strings) => strings.read(reading, wanted)?,
            Self::Dictionary(dictionary) => dictionary.read(reading, wanted)?,
            Self::Timestamps(timestamps) => timestamps.read(reading, wanted)?,
            Self::Collections(_) | Self::Structs | Self::Unions(_) | Self::Field => unreachable!("these have children"),
        })
    }
}

fn narrow(values: &[i64], data_type: &DataType, wanted: &Wanted) -> ArrayRef {
    match *data_type {
        DataType::Int16 => wanted.array::<Int16Type, _>(values, |value| value as i16),
        DataType::Int32 => wanted.array::<Int32Type, _>(values, |value| value as i32),
        DataType::Date32 => wanted.array::<Date32Type, _>(values, |value| value as i32),
        DataType::Decimal128(precision, _) => {
            let decimals = Decimal128Array::new(wanted.gather(values, i128::from).into(), wanted.nulls.clone());
            Arc::new(decimals.null_if_overflow_precision(precision).with_data_type(data_type.clone()))
        }
        _ => wanted.array::<Int64Type, _>(values, |value| value),
    }
}
