//! The writer of one column of a stripe, with those of the columns inside it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::filter;
use arrow::datatypes::{DataType, Int8Type};
use arrow::error::ArrowError;
use prost::Message;
use skep_types::HiveType;

use super::bloom::Bloom;
use super::statistics;
use super::stream::{Bits, Encoded, Sink};
use super::values::Values;
use crate::carrier::arrow_type;
use crate::orc::compression::Compressor;
use crate::orc::options::WriteOptions;
use crate::orc::proto::{
    self, BloomFilter, BloomFilterIndex, ColumnEncoding, ColumnStatistics, RowIndex, RowIndexEntry, StreamKind,
};
use crate::{Error, Result};

/// The version of Bloom filters that hashes text as UTF-8 and timestamps in UTC.
const BLOOM_ENCODING: u32 = 1;

pub(super) struct Column {
    hive_type: HiveType,
    present: Bits,
    values: Values,
    children: Vec<Column>,
    /// The statistics of each row group. The last is being written.
    groups: Vec<ColumnStatistics>,
    /// The Bloom filter being filled, and those of the row groups before.
    bloom: Option<(Bloom, Vec<BloomFilter>)>,
}

/// What the columns of a stripe come to, in the order of their ids.
#[derive(Default)]
pub(super) struct Finished {
    pub(super) indexes: Vec<Encoded>,
    pub(super) data: Vec<Encoded>,
    pub(super) encodings: Vec<ColumnEncoding>,
    pub(super) statistics: Vec<ColumnStatistics>,
}

impl Column {
    /// `path` is the names of the column and of the structs' fields down to it. `offset` is that of the stripe's zone.
    pub(super) fn new(hive_type: &HiveType, path: &str, options: &WriteOptions, offset: i64) -> Self {
        let children = match hive_type {
            HiveType::Struct(fields) => Vec::from_iter(fields.iter().map(|field| {
                let name = field.name.to_lowercase();
                Self::new(
                    &field.hive_type,
                    &if path.is_empty() { name } else { format!("{path}.{name}") },
                    options,
                    offset,
                )
            })),
            _ => hive_type.children().into_iter().map(|child| Self::new(child, path, options, offset)).collect(),
        };
        let is_among = |names: &[String]| {
            let is_inside =
                |name: &str| path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
            names.iter().any(|name| name == "*" || is_inside(name))
        };
        let threshold = if is_among(&options.direct_columns) { 0.0 } else { options.dictionary_threshold };
        let can_bloom = options.stride > 0 && hive_type.is_primitive() && *hive_type != HiveType::Boolean;
        let bloom = || (Bloom::new(options.stride, options.bloom_false_positives), Vec::new());
        Self {
            hive_type: hive_type.clone(),
            present: Bits::new(),
            values: Values::new(hive_type, options.compression.codec, threshold, offset),
            children,
            groups: vec![statistics::of_nothing()],
            bloom: (can_bloom && is_among(&options.bloom_columns)).then(bloom),
        }
    }

    pub(super) fn write(&mut self, array: &ArrayRef) -> Result<()> {
        let nulls = self.nulls(array)?.filter(|nulls| nulls.null_count() > 0);
        let values = match &nulls {
            Some(nulls) => {
                self.present.bits.append_buffer(nulls.inner());
                filter(array, &BooleanArray::from(nulls.inner().clone()))?
            }
            None => {
                self.present.bits.append_n(array.len(), true);
                Arc::clone(array)
            }
        };
        let mut of = ColumnStatistics::default();
        if !values.is_empty() && self.hive_type.is_primitive() {
            of = self.values.write(&self.hive_type, &values, self.bloom.as_mut().map(|(bloom, _)| bloom));
        } else if !values.is_empty() {
            self.write_nested(&values)?;
        }
        (of.number_of_values, of.has_null) = (Some(values.len() as u64), Some(nulls.is_some()));
        let scale = self.scale();
        statistics::merge(self.groups.last_mut().expect("a row group is open"), of, scale);
        Ok(())
    }

    /// Checks that the array is the column's carrier, at this level, and says which of its values are NULL.
    fn nulls(&self, array: &ArrayRef) -> Result<Option<NullBuffer>> {
        match (&self.hive_type, array.data_type()) {
            (HiveType::Array(_), DataType::List(_)) | (HiveType::Map(..), DataType::Map(..)) => {}
            (HiveType::Struct(fields), DataType::Struct(found)) if found.len() == fields.len() => {}
            (HiveType::Union(members), DataType::Struct(found))
                if found.len() == members.len() + 1 && *found[0].data_type() == DataType::Int8 =>
            {
                return Ok(NullBuffer::union(array.nulls(), array.as_struct().column(0).nulls()));
            }
            (primitive, found) if primitive.is_primitive() && arrow_type(primitive) == *found => {}
            (expected, found) => return Err(Error::WrongCarrier { expected: expected.clone(), found: found.clone() }),
        }
        Ok(array.nulls().cloned())
    }

    fn write_nested(&mut self, array: &ArrayRef) -> Result<()> {
        let elements = |offsets: &OffsetBuffer<i32>, part: &ArrayRef| {
            part.slice(offsets[0] as usize, (offsets[array.len()] - offsets[0]) as usize)
        };
        let parts = match &mut self.values {
            Values::Lengths(lengths) => {
                let (offsets, parts) = match array.as_list_opt::<i32>() {
                    Some(list) => (list.offsets(), vec![list.values()]),
                    None => (array.as_map().offsets(), vec![array.as_map().keys(), array.as_map().values()]),
                };
                lengths.values.extend(offsets.lengths().map(|length| length as i64));
                parts.into_iter().map(|part| elements(offsets, part)).collect()
            }
            Values::Bytes(runs) => {
                let (tags, members) = array.as_struct().columns().split_first().expect("a union has a tag");
                let tags = tags.as_primitive::<Int8Type>();
                if let Some(tag) = tags.values().iter().find(|tag| **tag as usize >= members.len()) {
                    return Err(ArrowError::InvalidArgumentError(format!("{} has no tag {tag}", self.hive_type)).into());
                }
                runs.values.extend(tags.values().iter().map(|tag| tag.cast_unsigned()));
                let in_use =
                    |(tag, member)| filter(member, &BooleanArray::from_unary(tags, |found| found as usize == tag));
                members.iter().map(AsRef::as_ref).enumerate().map(in_use).collect::<Result<_, _>>()?
            }
            _ => array.as_struct().columns().to_vec(),
        };
        self.children.iter_mut().zip(&parts).try_for_each(|(child, part)| child.write(part))
    }

    /// Starts another row group.
    pub(super) fn mark(&mut self) {
        self.present.mark();
        self.values.sinks().into_iter().for_each(|(_, sink)| sink.mark());
        if let Values::Strings(strings) = &mut self.values {
            strings.dictionary.iter_mut().for_each(|dictionary| dictionary.mark());
        }
        self.groups.push(statistics::of_nothing());
        self.bloom.iter_mut().for_each(|(bloom, done)| done.push(bloom.take()));
        self.children.iter_mut().for_each(Self::mark);
    }

    /// Compresses the whole blocks, and says about how much memory the column then takes.
    pub(super) fn settle(&mut self, compressor: &mut Compressor) -> Result<usize> {
        let mut memory = self.present.settle(compressor)? + size_of_val(&self.groups[..]);
        memory += self.bloom.as_ref().map_or(0, |(bloom, done)| bloom.len() * done.len());
        if let Values::Strings(strings) = &self.values {
            memory += strings.dictionary.as_ref().map_or(0, |dictionary| dictionary.memory());
        }
        for (_, sink) in self.values.sinks() {
            memory += sink.settle(compressor)?;
        }
        self.children.iter_mut().try_fold(memory, |memory, child| Ok(memory + child.settle(compressor)?))
    }

    pub(super) fn finish(mut self, compressor: &mut Compressor, has_index: bool, out: &mut Finished) -> Result<()> {
        let column = out.encodings.len() as u32;
        let mut total = statistics::of_nothing();
        self.groups.iter().for_each(|group| statistics::merge(&mut total, group.clone(), self.scale()));
        let mut positions = vec![Vec::new(); self.groups.len()];
        if total.has_null() {
            let chunks = self.present.finish(compressor, &mut positions)?;
            out.data.push(Encoded { column, kind: StreamKind::Present, chunks });
        }
        let mut encoding = self.finish_values(column, compressor, &mut positions, &mut out.data)?;
        if has_index {
            let entry = |(positions, group): (_, &ColumnStatistics)| RowIndexEntry {
                positions,
                statistics: Some(group.encode_to_vec().into()),
            };
            let index = RowIndex { entries: positions.into_iter().zip(&self.groups).map(entry).collect() };
            out.indexes.push(Encoded { column, kind: StreamKind::RowIndex, chunks: vec![compressor.message(&index)?] });
        }
        if let Some((mut bloom, mut filters)) = self.bloom {
            filters.push(bloom.take());
            let chunks = vec![compressor.message(&BloomFilterIndex { filters })?];
            out.indexes.push(Encoded { column, kind: StreamKind::BloomFilterUtf8, chunks });
            encoding.bloom_encoding = Some(BLOOM_ENCODING);
        }
        out.encodings.push(encoding);
        out.statistics.push(total);
        self.children.into_iter().try_for_each(|child| child.finish(compressor, has_index, out))
    }

    fn finish_values(
        &mut self,
        column: u32,
        compressor: &mut Compressor,
        positions: &mut [Vec<u64>],
        out: &mut Vec<Encoded>,
    ) -> Result<ColumnEncoding> {
        let codec = compressor.compression.codec;
        let mut finish = |kind, sink: &mut dyn Sink, positions: &mut [Vec<u64>]| {
            sink.finish(compressor, positions).map(|chunks| out.push(Encoded { column, kind, chunks }))
        };
        if let Values::Strings(strings) = &mut self.values {
            strings.judge_dictionary();
            if let Some((mut keys, size)) = strings.end_dictionary(codec) {
                finish(StreamKind::Data, &mut keys, positions)?;
                finish(StreamKind::Length, &mut strings.lengths, &mut [])?;
                finish(StreamKind::DictionaryData, &mut strings.bytes, &mut [])?;
                return Ok(ColumnEncoding {
                    kind: proto::DICTIONARY_V2,
                    dictionary_size: Some(size),
                    bloom_encoding: None,
                });
            }
        }
        self.values.sinks().into_iter().try_for_each(|(kind, sink)| finish(kind, sink, positions))?;
        let has_integers =
            !matches!(self.values, Values::Booleans(_) | Values::Bytes(_) | Values::Floats(_) | Values::Structs);
        Ok(ColumnEncoding {
            kind: if has_integers { proto::DIRECT_V2 } else { proto::DIRECT },
            ..ColumnEncoding::default()
        })
    }

    fn scale(&self) -> Option<u8> {
        if let HiveType::Decimal { scale, .. } = self.hive_type { Some(scale) } else { None }
    }
}
