//! Arrays, structs and unions.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int8Array, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::Fields;
use skep_types::{HiveType, StructField};

use super::{Decoder, NullRows, Rules, Span, Text, decoder};
use crate::Result;
use crate::carrier::{build_list, struct_fields, union_fields};
use crate::value::parse_integer;

/// What the decoders of all nested types keep: their level, and which of their values are NULL.
pub(super) struct Parent {
    pub(super) rules: Arc<Rules>,
    pub(super) level: usize,
    rows: usize,
    nulls: NullRows,
}

impl Parent {
    pub(super) fn new(rules: &Arc<Rules>, level: usize) -> Self {
        Self { rules: rules.clone(), level, rows: 0, nulls: NullRows::default() }
    }

    /// Adds a row and returns its span, which is missing if the row is NULL.
    #[inline]
    pub(super) fn add(&mut self, text: &Text, span: Span) -> Span {
        self.rows += 1;
        if self.rules.field(text, span).is_some() {
            return span;
        }
        self.nulls.push(self.rows - 1);
        Span::MISSING
    }

    pub(super) fn finish(&mut self) -> Option<NullBuffer> {
        self.nulls.finish(std::mem::take(&mut self.rows))
    }
}

pub(super) struct ArrayDecoder {
    parent: Parent,
    lengths: Vec<usize>,
    elements: Box<dyn Decoder>,
    spans: Vec<Span>,
}

impl ArrayDecoder {
    pub(super) fn new(element: &HiveType, rules: &Arc<Rules>, level: usize) -> Self {
        Self {
            parent: Parent::new(rules, level),
            lengths: Vec::new(),
            elements: decoder(element, rules, level + 1),
            spans: Vec::new(),
        }
    }
}

impl Decoder for ArrayDecoder {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.spans.clear();
        for span in spans {
            let (span, before) = (self.parent.add(text, *span), self.spans.len());
            self.spans.extend(self.parent.rules.items(text, span, self.parent.level));
            self.lengths.push(self.spans.len() - before);
        }
        self.elements.append(text, &self.spans)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let offsets = OffsetBuffer::from_lengths(self.lengths.drain(..));
        build_list(offsets, self.elements.finish()?, self.parent.finish())
    }
}

pub(super) struct StructDecoder {
    parent: Parent,
    fields: Fields,
    children: Vec<Box<dyn Decoder>>,
    spans: Vec<Span>,
    /// Of each row, the part that no child has taken.
    rests: Vec<Span>,
}

impl StructDecoder {
    pub(super) fn new(fields: &[StructField], rules: &Arc<Rules>, level: usize) -> Self {
        Self {
            parent: Parent::new(rules, level),
            fields: struct_fields(fields),
            children: fields.iter().map(|field| decoder(&field.hive_type, rules, level + 1)).collect(),
            spans: Vec::new(),
            rests: Vec::new(),
        }
    }
}

impl Decoder for StructDecoder {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.rests.clear();
        self.rests.extend(spans.iter().map(|span| self.parent.add(text, *span)));
        self.spans.resize(spans.len(), Span::MISSING);
        let mut unparsed = 0;
        for child in &mut self.children {
            for (span, rest) in self.spans.iter_mut().zip(&mut self.rests) {
                (*span, *rest) = self.parent.rules.split_once(text, *rest, self.parent.level);
            }
            unparsed += child.append(text, &self.spans)?;
        }
        Ok(unparsed)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let children = self.children.iter_mut().map(|child| child.finish()).collect::<Result<_>>()?;
        let rows = self.parent.rows;
        Ok(Arc::new(StructArray::try_new_with_length(self.fields.clone(), children, self.parent.finish(), rows)?))
    }
}

pub(super) struct UnionDecoder {
    rules: Arc<Rules>,
    level: usize,
    fields: Fields,
    tags: Vec<Option<i8>>,
    members: Vec<Box<dyn Decoder>>,
}

impl UnionDecoder {
    pub(super) fn new(members: &[HiveType], rules: &Arc<Rules>, level: usize) -> Self {
        let fields = union_fields(members);
        let members = members.iter().map(|member| decoder(member, rules, level + 1)).collect();
        Self { rules: rules.clone(), level, fields, tags: Vec::new(), members }
    }
}

impl Decoder for UnionDecoder {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        let mut unparsed = 0;
        let first_row = self.tags.len();
        let mut values = Vec::with_capacity(spans.len());
        for span in spans {
            let field = self.rules.field(text, *span).filter(|field| !field.is_empty());
            let (tag, value) = self.rules.split_once(text, *span, self.level);
            let tag = field.and(text.get(value)).and(text.get(tag)).and_then(parse_integer::<i8>);
            let tag = tag.filter(|tag| usize::try_from(*tag).is_ok_and(|tag| tag < self.members.len()));
            unparsed += u64::from(field.is_some() && tag.is_none());
            self.tags.push(tag);
            values.push(value);
        }
        for (position, member) in self.members.iter_mut().enumerate() {
            let own = |(tag, value): (&Option<i8>, &Span)| match tag {
                Some(tag) if *tag as usize == position => *value,
                _ => Span::MISSING,
            };
            unparsed +=
                member.append(text, &self.tags[first_row..].iter().zip(&values).map(own).collect::<Vec<_>>())?;
        }
        Ok(unparsed)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let tags: ArrayRef = Arc::new(self.tags.drain(..).collect::<Int8Array>());
        let nulls = tags.nulls().cloned();
        let members = self.members.iter_mut().map(|member| member.finish());
        let children = std::iter::once(Ok(tags)).chain(members).collect::<Result<_>>()?;
        Ok(Arc::new(StructArray::try_new(self.fields.clone(), children, nulls)?))
    }
}
