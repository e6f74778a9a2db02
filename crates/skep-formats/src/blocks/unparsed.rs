//! The virtual column that says which values of a row did not parse.

use std::sync::Arc;

use arrow::array::{RecordBatch, StringViewBuilder};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{Field, Schema};
use skep_types::Column;

use super::{Blocks, NewDecoder, Row};
use crate::Result;
use crate::decode::{Decoder, Span, Text};
use crate::evolution::build_map;
use crate::value::keep_strays;

/// The key of a line that did not parse at all.
const WHOLE_LINE: &str = "*";

/// Decodes every column, only to see which values fail.
pub(super) struct UnparsedValues {
    columns: Vec<(String, Box<dyn Decoder>)>,
    spans: Vec<Span>,
    /// For the batch at hand: how many values failed in each row, and each one's column and text.
    counts: Vec<usize>,
    names: StringViewBuilder,
    texts: StringViewBuilder,
}

impl UnparsedValues {
    pub(super) fn new(columns: &[Column], decoder: NewDecoder) -> Self {
        let columns = columns.iter().map(|column| (column.name.clone(), decoder(&column.hive_type))).collect();
        let (spans, counts, names, texts) = Default::default();
        Self { columns, spans, counts, names, texts }
    }

    /// Looks at more rows of the batch.
    pub(super) fn find(&mut self, blocks: &dyn Blocks, rows: &[Row]) -> Result<()> {
        let mut found = Vec::new();
        let mut note = |row, name, text: &Text, span| {
            found.extend(text.get(span).map(|field| (row, name, keep_strays(field).into_owned())));
        };
        if let Some(text) = blocks.unparsed_lines(rows, &mut self.spans) {
            self.spans.iter().enumerate().for_each(|(row, span)| note(row, WHOLE_LINE, &text, *span));
        }
        for (position, (name, decoder)) in self.columns.iter_mut().enumerate() {
            let text = blocks.fields(position, rows, &mut self.spans);
            let mut fails = |spans: &[Span]| decoder.append(&text, spans).map_err(|error| blocks.locate(error));
            if fails(&self.spans)? > 0 {
                for (row, span) in self.spans.iter().enumerate() {
                    if fails(&[*span])? > 0 {
                        note(row, name, &text, *span);
                    }
                }
            }
            decoder.finish()?;
        }
        found.sort_by_key(|(row, ..)| *row);
        let first_row = self.counts.len();
        self.counts.resize(first_row + rows.len(), 0);
        for (row, name, text) in found {
            self.counts[first_row + row] += 1;
            self.names.append_value(name);
            self.texts.append_value(text);
        }
        Ok(())
    }

    /// The batch with the map of each row as its last column.
    pub(super) fn add_to(&mut self, batch: RecordBatch) -> Result<RecordBatch> {
        let nulls: NullBuffer = self.counts.iter().map(|count| *count > 0).collect();
        let offsets = OffsetBuffer::from_lengths(self.counts.drain(..));
        let map = build_map(&offsets, Arc::new(self.names.finish()), Arc::new(self.texts.finish()), Some(nulls))?;
        let (schema, mut arrays, _) = batch.into_parts();
        let mut fields = schema.fields().to_vec();
        fields.push(Field::new("unparsed__values", map.data_type().clone(), true).into());
        arrays.push(map);
        Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays)?)
    }

    pub(super) fn discard(&mut self) {
        self.columns.iter_mut().for_each(|(_, decoder)| drop(decoder.finish()));
        (self.counts, self.names, self.texts) = Default::default();
    }
}
