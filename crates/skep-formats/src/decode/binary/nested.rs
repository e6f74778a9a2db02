use std::sync::Arc;

use arrow::array::{ArrayRef, Int8Array, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::filter;
use skep_types::HiveType;

use super::{Shape, Values, decoder};
use crate::Result;
use crate::carrier::{build_list, struct_fields, union_fields};
use crate::decode::map::kept_entries;
use crate::decode::{Decoder, NullRows, Span, Text};
use crate::evolution::build_map;

/// The most entries of all the arrays or maps in a batch. As NULLs they would take only 32 MiB of a file.
const MOST_ENTRIES: usize = 1 << 28;

/// Splits the values of any nested type, and hands the pieces down.
pub(super) struct Nested {
    hive_type: HiveType,
    shapes: Vec<Shape>,
    children: Vec<Box<dyn Decoder>>,
    /// For each child, the same number of values.
    spans: Vec<Vec<Span>>,
    /// For each row, the entries of an array or a map, or a union's tag.
    counts: Vec<usize>,
    entries: usize,
    nulls: NullRows,
}

impl Nested {
    pub(super) fn new(hive_type: &HiveType) -> Self {
        let types = hive_type.children();
        Self {
            hive_type: hive_type.clone(),
            shapes: types.iter().copied().map(Shape::of).collect(),
            children: types.iter().copied().map(decoder).collect(),
            spans: vec![Vec::new(); types.len()],
            counts: Vec::new(),
            entries: 0,
            nulls: NullRows::default(),
        }
    }

    #[inline]
    fn split(&mut self, mut value: Values) -> Option<usize> {
        match self.hive_type {
            HiveType::Struct(_) => value.fields(&self.shapes, |child, span| self.spans[child].push(span)).map(|()| 0),
            HiveType::Union(_) => value.member(&self.shapes).map(|(tag, span)| (self.spans[tag].push(span), tag).1),
            _ => (value.entries(&self.shapes, &mut self.spans, MOST_ENTRIES - self.entries))
                .inspect(|count| self.entries += count),
        }
    }
}

impl Decoder for Nested {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.spans.iter_mut().for_each(Vec::clear);
        let has_entries = matches!(self.hive_type, HiveType::Array(_) | HiveType::Map(..));
        let (mut unparsed, mut filled) = (0, 0);
        for span in spans {
            let is_there = span.start < span.end;
            let count = is_there.then(|| self.split(Values::new(text.bytes, *span))).flatten();
            if count.is_none() {
                unparsed += u64::from(is_there);
                self.nulls.push(self.counts.len());
                self.spans.iter_mut().for_each(|spans| spans.truncate(filled));
            }
            filled += if has_entries { count.unwrap_or(0) } else { 1 };
            self.spans.iter_mut().for_each(|spans| spans.resize(filled, Span::MISSING));
            self.counts.push(count.unwrap_or(0));
        }
        for (child, spans) in self.children.iter_mut().zip(&self.spans) {
            unparsed += child.append(&Text { clean: false, ..*text }, spans)?;
        }
        Ok(unparsed)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let mut counts = std::mem::take(&mut self.counts);
        let (rows, nulls) = (counts.len(), self.nulls.finish(counts.len()));
        self.entries = 0;
        let mut children = self.children.iter_mut().map(|child| child.finish()).collect::<Result<Vec<_>>>()?;
        Ok(match &self.hive_type {
            HiveType::Struct(fields) => {
                Arc::new(StructArray::try_new_with_length(struct_fields(fields), children, nulls, rows)?)
            }
            HiveType::Union(members) => {
                let tags = Int8Array::try_new(counts.iter().map(|tag| *tag as i8).collect(), nulls.clone())?;
                children.insert(0, Arc::new(tags));
                Arc::new(StructArray::try_new(union_fields(members), children, nulls)?)
            }
            HiveType::Map(..) => {
                let kept = kept_entries(&children[0], &mut counts)?;
                let (keys, values) = (filter(&children[0], &kept)?, filter(&children[1], &kept)?);
                build_map(&OffsetBuffer::from_lengths(counts), keys, values, nulls)?
            }
            _ => build_list(OffsetBuffer::from_lengths(counts), children.remove(0), nulls)?,
        })
    }
}
