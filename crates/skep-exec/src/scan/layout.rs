//! How a table's fields are made from a file, whose partition may have other columns than the table has today.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, new_null_array};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::error::ArrowError;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use datafusion::physical_expr::PhysicalExpr;
use skep_formats::acid::RowId;
use skep_formats::evolution::{Conversion, Matching};
use skep_formats::{Format, RowFilter, ScanColumn, ScanRequest};
use skep_functions::assign;
use skep_types::Column;

use super::bounds::Runs;
use super::listed::{ListedFile, TableFiles};
use super::table::Field;
use crate::expression::{column, compile, evaluate};
use crate::{Error, Result};

/// What to ask of files with one descriptor, and how to finish their batches.
pub(super) struct Layout {
    pub(super) request: ScanRequest,
    pub(super) assembly: Assembly,
}

impl Layout {
    /// `filters` name only the table's columns.
    pub(super) fn new(
        files: &TableFiles,
        stored: &[Column],
        format: &dyn Format,
        projection: &[usize],
        filters: &[Expr],
    ) -> Result<Self> {
        let (assembly, decoded) = Assembly::new(files, stored, format.row_key(), projection)?;
        let skips = !format.is_sequential();
        let mut request = ScanRequest::new([]);
        request.projection = decoded;
        request.lists_unparsed = projection.iter().any(|at| files.source.field(*at) == Field::UnparsedValues);
        let snapshot = files.transactions.as_ref().and_then(|transactions| transactions.loaded());
        request.transactional = files.source.has_field(Field::RowId).then(|| snapshot.unwrap_or_default());
        request.filters =
            filters.iter().map(|filter| row_filter(files, stored, filter, skips)).collect::<Result<_>>()?;
        Ok(Self { request, assembly })
    }
}

fn row_filter(files: &TableFiles, stored: &[Column], filter: &Expr, skips: bool) -> Result<RowFilter> {
    let positions = filter.column_refs().into_iter().map(|used| files.source.schema.index_of(&used.name));
    let positions = Vec::from_iter(positions.collect::<Result<BTreeSet<_>, _>>()?);
    let (assembly, decoded) = Assembly::new(files, stored, None, &positions)?;
    let predicate = compile(filter, &assembly.schema)?;
    let is_as_stored = assembly.parts.iter().all(|part| matches!(part, Part::Decoded(_)));
    let bounded = (skips && is_as_stored).then(|| (filter.clone(), Arc::clone(&assembly.schema)));
    let test = move |batch: &RecordBatch| -> Result<_> {
        Ok(evaluate(&predicate, &assembly.finish(batch, &[])?)?.as_boolean().clone())
    };
    let by_rows =
        RowFilter::new(decoded, move |batch| test(batch).map_err(|error| ArrowError::ExternalError(Box::new(error))));
    let Some((filter, schema)) = bounded else { return Ok(by_rows) };
    Ok(by_rows.with_bounds_test(move |bounds, row_counts| {
        Ok(Runs { schema: &schema, bounds, row_counts }.may_be(&filter, true))
    }))
}

/// Turns decoded columns into some of the table's fields.
pub(super) struct Assembly {
    schema: SchemaRef,
    parts: Vec<Part>,
    /// The fields that are the same in all rows of a file.
    per_file: Vec<Field>,
}

enum Part {
    Decoded(usize),
    Converted(Arc<dyn PhysicalExpr>),
    /// A struct in the decoded column at this position has more or fewer fields than in the table.
    Reshaped(usize, Conversion),
    /// The fields of `ROW__ID` are decoded from this position on.
    RowId(usize),
    /// The column was added after the partition.
    Missing,
    /// The column at this position, which only formats that parse text add after those asked for.
    Extra(usize),
    /// A position in [`Assembly::per_file`].
    PerFile(usize),
}

impl Assembly {
    /// Also gives the columns to decode. Columns go by position: files that name theirs are opened with the table's.
    fn new(
        files: &TableFiles,
        stored: &[Column],
        row_key: Option<ScanColumn>,
        positions: &[usize],
    ) -> Result<(Self, Vec<ScanColumn>)> {
        let fields = || positions.iter().map(|&position| files.source.field(position));
        let to_decode = |field| match field {
            Field::Column(at) if at < stored.len() => vec![ScanColumn::Data(at)],
            Field::RowOffset => vec![ScanColumn::RowOffset],
            Field::RowKey => Vec::from_iter(row_key),
            Field::RowId => RowId::COLUMNS.into(),
            _ => Vec::new(),
        };
        let decoded: Vec<ScanColumn> = fields().flat_map(to_decode).collect();
        let decoded_schema = ScanColumn::schema(&decoded, stored)?;
        let declared = &files.source.table.storage.columns;
        let (mut parts, mut per_file, mut next_decoded) = (Vec::new(), Vec::new(), 0);
        for field in fields() {
            parts.push(match field {
                Field::Column(at) if at >= stored.len() => Part::Missing,
                Field::Column(at) if stored[at].hive_type != declared[at].hive_type => {
                    let context = &files.scope.context;
                    match assign(column(&stored[at]), &declared[at].hive_type, context) {
                        Err(_) if !stored[at].hive_type.is_primitive() => Part::Reshaped(
                            next_decoded,
                            Conversion::new(
                                &stored[at].hive_type,
                                &declared[at],
                                Matching::ByPosition,
                                context.time_zone(),
                            )?,
                        ),
                        converted => Part::Converted(compile(&converted?.expr, &decoded_schema)?),
                    }
                }
                Field::Column(_) | Field::RowOffset | Field::RowKey => Part::Decoded(next_decoded),
                Field::RowId => Part::RowId(next_decoded),
                Field::UnparsedValues => Part::Extra(decoded.len()),
                Field::Key(_) | Field::FileName | Field::Origin => {
                    per_file.push(field);
                    Part::PerFile(per_file.len() - 1)
                }
            });
            next_decoded += to_decode(field).len();
        }
        Ok((Self { schema: Arc::new(files.source.schema.project(positions)?), parts, per_file }, decoded))
    }

    /// The values that [`Assembly::finish`] needs for a batch of this file.
    pub(super) fn file_values(&self, files: &TableFiles, file: &ListedFile) -> Result<Vec<ScalarValue>> {
        let value = |field: &Field| match field {
            Field::Key(key) => ScalarValue::try_from_array(files.keys.column(*key), file.partition),
            Field::Origin => Ok(ScalarValue::Int32(file.origin)),
            _ => Ok(ScalarValue::Utf8View(Some(file.data.location.to_string()))),
        };
        self.per_file.iter().map(value).collect::<Result<_, _>>().map_err(Error::from)
    }

    pub(super) fn finish(&self, decoded: &RecordBatch, file_values: &[ScalarValue]) -> Result<RecordBatch> {
        let rows = decoded.num_rows();
        let array = |(at, part): (usize, &Part)| -> Result<ArrayRef> {
            Ok(match part {
                Part::Decoded(position) => Arc::clone(decoded.column(*position)),
                Part::Reshaped(position, conversion) => conversion.apply(decoded.column(*position))?,
                Part::RowId(first) => {
                    Arc::new(RowId::assemble(decoded.columns()[*first..][..RowId::COLUMNS.len()].to_vec()))
                }
                Part::Converted(conversion) => evaluate(conversion, decoded)?,
                Part::Extra(position) if *position < decoded.num_columns() => Arc::clone(decoded.column(*position)),
                Part::Missing | Part::Extra(_) => new_null_array(self.schema.field(at).data_type(), rows),
                Part::PerFile(position) => file_values[*position].to_array_of_size(rows)?,
            })
        };
        let arrays = self.parts.iter().enumerate().map(array).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(Arc::clone(&self.schema), arrays, &options)?)
    }
}
