//! A partition's values are text in the catalog and in paths, and typed in a query.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, StringViewArray};
use skep_formats::Printer;
use skep_formats::carrier::arrow_schema;
use skep_functions::{Context, cast};
use skep_types::{Column, DEFAULT_PARTITION, HiveType};

use crate::Result;
use crate::expression::{column, evaluate_once};

/// A row of typed keys for each list of values. The default partition is NULL, except in a key of text.
pub(crate) fn key_batch<'a>(
    keys: &[Column],
    partitions: impl ExactSizeIterator<Item = &'a [String]> + Clone,
    context: &Context,
) -> Result<RecordBatch> {
    let typed = |(at, key): (usize, &Column)| {
        let is_null = |text: &str| !key.hive_type.is_text() && text == DEFAULT_PARTITION;
        let texts: StringViewArray =
            partitions.clone().map(|values| values.get(at).filter(|text| !is_null(text))).collect();
        let as_text = [Column::new(&key.name, HiveType::String)];
        let batch = RecordBatch::try_new(arrow_schema(&as_text), vec![Arc::new(texts)])?;
        evaluate_once(&cast(column(&as_text[0]), &key.hive_type, context)?.expr, &batch)
    };
    let columns = keys.iter().enumerate().map(typed).collect::<Result<Vec<ArrayRef>>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(partitions.len()));
    Ok(RecordBatch::try_new_with_options(arrow_schema(keys), columns, &options)?)
}

/// The values that name the partition of one row of typed keys.
pub(crate) fn value_texts(keys: &[Column], batch: &RecordBatch, row: usize, context: &Context) -> Result<Vec<String>> {
    let printer = Printer::new(batch, keys.iter().map(|key| &key.hive_type), context.time_zone())?;
    let text = |(at, key): (usize, &Column)| {
        let mut bytes = Vec::new();
        if !printer.is_null(row, at) {
            printer.write_cell(row, at, &mut bytes);
        }
        match (String::from_utf8_lossy(&bytes).as_ref(), &key.hive_type) {
            ("", _) => DEFAULT_PARTITION.to_owned(),
            (digits, HiveType::Decimal { scale: 1.., .. }) => {
                digits.trim_end_matches('0').trim_end_matches('.').to_owned()
            }
            (text, _) => text.to_owned(),
        }
    };
    Ok(keys.iter().enumerate().map(text).collect())
}
