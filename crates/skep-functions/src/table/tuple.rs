//! Table functions that pick several parts from one text, which they read once.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StringViewBuilder};
use datafusion::arrow::buffer::OffsetBuffer;

use super::{Rows, TableCall, bind, numbered};
use crate::kit::*;
use crate::scalar::json::Document;
use crate::scalar::url::Url;

pub(super) fn json_tuple(call: Call) -> Result<TableCall> {
    tuple(call, |batch, columns| {
        let (texts, keys) = readers(batch);
        let (mut document, mut value) = (Document::default(), String::new());
        for row in 0..batch.rows() {
            let is_object = texts.get(row).is_some_and(|text| document.parse_object(text));
            for (column, keys) in columns.iter_mut().zip(&keys) {
                value.clear();
                let found = keys.get(row).filter(|_| is_object).and_then(|key| document.write_member(key, &mut value));
                column.append_option(found.map(|()| &value));
            }
        }
    })
}

pub(super) fn parse_url_tuple(call: Call) -> Result<TableCall> {
    tuple(call, |batch, columns| {
        let (texts, parts) = readers(batch);
        for row in 0..batch.rows() {
            let url = texts.get(row).and_then(Url::parse);
            for (column, parts) in columns.iter_mut().zip(&parts) {
                column.append_option(url.as_ref().zip(parts.get(row)).and_then(|(url, part)| {
                    part.strip_prefix("QUERY:").map_or_else(|| url.part(part), |key| url.query_value(key))
                }));
            }
        }
    })
}

/// The text, and the names of its parts.
fn readers(batch: &Batch) -> (Reader<'_, Str>, Vec<Reader<'_, Str>>) {
    (batch.column(0, Str), (1..batch.len()).map(|index| batch.column(index, Str)).collect())
}

/// Always one row, with a column for each argument after the first.
fn tuple(call: Call, fill: fn(&Batch, &mut [StringViewBuilder])) -> Result<TableCall> {
    if let Some(other) = call.args().iter().position(|arg| !arg.hive_type.is_text()) {
        return Err(call.wrong_type(other, "a string"));
    }
    let columns = numbered("c", vec![HiveType::String; call.len() - 1]);
    bind(call, columns, move |batch| {
        let mut columns: Vec<_> = (1..batch.len()).map(|_| StringViewBuilder::with_capacity(batch.rows())).collect();
        fill(batch, &mut columns);
        let columns = columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
        Ok(Rows { offsets: OffsetBuffer::from_repeated_length(1, batch.rows()), nulls: None, columns })
    })
}
