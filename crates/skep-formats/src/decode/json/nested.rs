//! Arrays, maps and structs. Each finds the values one level down, and hands them on as a column.

use std::sync::Arc;

use arrow::array::{ArrayRef, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::filter;
use fearless_simd::dispatch;
use skep_types::{HiveType, StructField};

use super::leaf::Leaf;
use super::{Fault, Flavor, Json, JsonRules, Keys, Objects, decoder};
use crate::carrier::{build_list, struct_fields};
use crate::decode::map::kept_entries_with;
use crate::decode::{Decoder, NullRows, Span, Text, join};
use crate::evolution::build_map;
use crate::{Error, Result};

/// What all three keep: which of their values are NULL, and how many of those did not fit.
struct Parent {
    hive_type: HiveType,
    rules: Arc<JsonRules>,
    rows: usize,
    nulls: NullRows,
    misfits: u64,
}

impl Parent {
    fn new(hive_type: &HiveType, rules: &Arc<JsonRules>) -> Self {
        Self { hive_type: hive_type.clone(), rules: rules.clone(), rows: 0, nulls: NullRows::default(), misfits: 0 }
    }

    fn is_lenient(&self) -> bool {
        self.rules.flavor == Flavor::OpenX
    }

    /// Adds a row, and says whether it has a value. OpenX takes an empty string for `null`.
    #[inline]
    fn add(&mut self, text: &Text, span: Span, fits: bool) -> Result<bool> {
        let is_null = text.first(span) == b'n' || (self.is_lenient() && text.get(span) == Some(b"\"\""));
        self.rows += 1;
        if is_null || !fits {
            self.nulls.push(self.rows - 1);
            self.misfits += if is_null { 0 } else { self.rules.misfit(text, span, &self.hive_type)? };
        }
        Ok(fits && !is_null)
    }

    fn take_misfits(&mut self) -> u64 {
        std::mem::take(&mut self.misfits)
    }

    fn finish(&mut self) -> Option<NullBuffer> {
        self.nulls.finish(std::mem::take(&mut self.rows))
    }
}

fn json<'a, S>(simd: S, text: &Text<'a>, span: Span) -> Json<'a, S> {
    Json { simd, bytes: text.bytes, end: span.end as usize }
}

fn failure(Fault { at, problem }: Fault) -> Error {
    Error::BadLine { offset: at as u64, reason: problem.into() }
}

pub(super) struct ArrayDecoder {
    parent: Parent,
    lengths: Vec<usize>,
    elements: Box<dyn Decoder>,
    spans: Vec<Span>,
}

impl ArrayDecoder {
    pub(super) fn new(hive_type: &HiveType, element: &HiveType, rules: &Arc<JsonRules>) -> Self {
        let (parent, elements) = (Parent::new(hive_type, rules), decoder(element, rules));
        Self { parent, lengths: Vec::new(), elements, spans: Vec::new() }
    }
}

impl Decoder for ArrayDecoder {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.spans.clear();
        dispatch!(text.simd, simd => {
            for &span in spans {
                let (before, is_array) = (self.spans.len(), text.first(span) == b'[');
                match self.parent.add(text, span, is_array || self.parent.is_lenient())? {
                    true if is_array => {
                        let take = |_, element| self.spans.push(element);
                        json(simd, text, span).items(span.start as usize, take).map_err(failure)?;
                    }
                    // OpenX makes an array of any other value.
                    true => self.spans.push(span),
                    false => {}
                }
                self.lengths.push(self.spans.len() - before);
            }
            Ok::<_, Error>(())
        })?;
        Ok(self.parent.take_misfits() + self.elements.append(text, &self.spans)?)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let (offsets, nulls) = (OffsetBuffer::from_lengths(self.lengths.drain(..)), self.parent.finish());
        build_list(offsets, self.elements.finish()?, nulls)
    }
}

/// Of equal keys, the first keeps its place and gets the last value.
pub(super) struct MapDecoder {
    parent: Parent,
    lengths: Vec<usize>,
    keys: Leaf,
    kept_keys: Vec<ArrayRef>,
    values: Box<dyn Decoder>,
    key_spans: Vec<Span>,
    value_spans: Vec<Span>,
}

impl MapDecoder {
    pub(super) fn new(hive_type: &HiveType, key: &HiveType, value: &HiveType, rules: &Arc<JsonRules>) -> Self {
        let mut keys = Leaf::new(key, rules);
        keys.lowers_case = rules.flavor == Flavor::OpenX && rules.ignores_case && key.is_text();
        let (parent, values) = (Parent::new(hive_type, rules), decoder(value, rules));
        let (lengths, kept_keys, key_spans, value_spans) = Default::default();
        Self { parent, lengths, keys, kept_keys, values, key_spans, value_spans }
    }
}

impl Decoder for MapDecoder {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.key_spans.clear();
        self.value_spans.clear();
        let first_row = self.lengths.len();
        dispatch!(text.simd, simd => {
            for &span in spans {
                let before = self.key_spans.len();
                if self.parent.add(text, span, text.first(span) == b'{')? {
                    let take = |key, value| {
                        self.key_spans.push(key);
                        self.value_spans.push(value);
                    };
                    json(simd, text, span).items(span.start as usize, take).map_err(failure)?;
                }
                self.lengths.push(self.key_spans.len() - before);
            }
            Ok::<_, Error>(())
        })?;
        let unparsed = self.keys.append(text, &self.key_spans)?;
        let keys = self.keys.finish()?;
        let replace = &mut |first: usize, repeat: usize| self.value_spans[first] = self.value_spans[repeat];
        let kept = kept_entries_with(&keys, &mut self.lengths[first_row..], replace)?;
        let mut flags = kept.values().iter();
        self.value_spans.retain(|_| flags.next() == Some(true));
        self.kept_keys.push(filter(&keys, &kept)?);
        Ok(self.parent.take_misfits() + unparsed + self.values.append(text, &self.value_spans)?)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let (offsets, nulls) = (OffsetBuffer::from_lengths(self.lengths.drain(..)), self.parent.finish());
        let keys = join(&mut self.kept_keys, self.keys.finish()?.data_type())?;
        build_map(&offsets, keys, self.values.finish()?, nulls)
    }
}

pub(super) struct StructDecoder {
    parent: Parent,
    fields: arrow::datatypes::Fields,
    objects: Objects,
    children: Vec<Box<dyn Decoder>>,
    spans: Vec<Span>,
}

impl StructDecoder {
    pub(super) fn new(hive_type: &HiveType, fields: &[StructField], rules: &Arc<JsonRules>) -> Self {
        let keys = Keys::new(fields.iter().map(|field| field.name.as_str()), rules);
        Self {
            parent: Parent::new(hive_type, rules),
            fields: struct_fields(fields),
            objects: Objects::new(keys, 0..fields.len(), false),
            children: fields.iter().map(|field| decoder(&field.hive_type, rules)).collect(),
            spans: Vec::new(),
        }
    }
}

impl Decoder for StructDecoder {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.objects.clear();
        dispatch!(text.simd, simd => {
            for &span in spans {
                let (json, start, first) = (json(simd, text, span), span.start as usize, text.first(span));
                if self.parent.add(text, span, first == b'{' || (first == b'[' && self.parent.is_lenient()))? {
                    if first == b'{' { self.objects.read(json, start) } else { self.objects.read_array(json, start) }
                        .map_err(failure)?;
                }
                self.objects.end_row();
            }
            Ok::<_, Error>(())
        })?;
        let mut unparsed = self.parent.take_misfits();
        for (field, child) in self.children.iter_mut().enumerate() {
            self.objects.values(field, 0..spans.len() as u32, &mut self.spans);
            unparsed += child.append(text, &self.spans)?;
        }
        Ok(unparsed)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let (rows, nulls) = (self.parent.rows, self.parent.finish());
        // Each child is emptied, even if a failed read left one of them half made.
        let children: Vec<_> = self.children.iter_mut().map(|child| child.finish()).collect();
        let children = children.into_iter().collect::<Result<_>>()?;
        Ok(Arc::new(StructArray::try_new_with_length(self.fields.clone(), children, nulls, rows)?))
    }
}
