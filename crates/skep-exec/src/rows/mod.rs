//! What a statement gives back.

mod export;

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringViewArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{SchemaRef, TimeUnit};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use skep_formats::Printer;
use skep_formats::carrier::arrow_schema;
use skep_formats::value::Zone;
use skep_types::{Column, HiveType};

pub(crate) use self::export::{Exporter, nanos_a_tick};
use crate::{Error, Result};

pub(crate) type Batches = BoxStream<'static, Result<RecordBatch>>;

/// The rows of a statement, which a query computes as they are read. Dropping them cancels it.
///
/// A statement that only changes something has no columns and no rows.
pub struct Rows {
    columns: Vec<Column>,
    labels: Option<Vec<String>>,
    zone: Zone,
    unit: TimeUnit,
    is_ready: bool,
    batches: Batches,
}

impl Rows {
    /// The names and Hive types of the columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The header that Hive prints, such as `t.id`. The plain lines of a command such as `SET` have none.
    pub fn labels(&self) -> Option<&[String]> {
        self.labels.as_deref()
    }

    /// The session's time zone, in which a `TIMESTAMP WITH LOCAL TIME ZONE` is shown.
    pub fn time_zone(&self) -> Zone {
        self.zone
    }

    /// Sets the unit of the Arrow timestamps that are handed out. The default, microseconds, holds every year but cuts
    /// the last three digits. Nanoseconds keep them, and fail outside the years 1678 to 2261.
    #[must_use]
    pub fn with_timestamp_unit(self, unit: TimeUnit) -> Self {
        Self { unit, ..self }
    }

    /// The Arrow schema of [`Rows::into_stream`] and [`Rows::collect`].
    pub fn schema(&self) -> SchemaRef {
        Exporter::new(&self.columns, self.unit).schema()
    }

    /// The rows as Arrow batches, with Arrow's own types for timestamps and intervals.
    pub fn into_stream(self) -> BoxStream<'static, Result<RecordBatch>> {
        let exporter = Exporter::new(&self.columns, self.unit);
        self.batches.map(move |batch| exporter.export(&batch?)).boxed()
    }

    /// All of [`Rows::into_stream`].
    pub async fn collect(self) -> Result<Vec<RecordBatch>> {
        self.into_stream().try_collect().await
    }

    /// The rows in the [carriers](skep_formats::carrier) of their types, which lose nothing and which a [`Printer`]
    /// takes.
    pub fn into_carriers(self) -> BoxStream<'static, Result<RecordBatch>> {
        self.batches
    }

    /// All rows as `hive -e` prints them: a line each, with tabs between the cells.
    pub async fn into_text(mut self) -> Result<String> {
        let mut text = Vec::new();
        while let Some(batch) = self.batches.try_next().await? {
            Printer::new(&batch, self.columns.iter().map(|column| &column.hive_type), self.zone)?.write_rows(&mut text);
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    pub(crate) fn new(columns: Vec<Column>, labels: Vec<String>, zone: Zone, batches: Batches) -> Self {
        Self { columns, labels: Some(labels), zone, unit: TimeUnit::Microsecond, is_ready: false, batches }
    }

    pub(crate) fn none() -> Self {
        Self { labels: None, is_ready: true, ..Self::new(Vec::new(), Vec::new(), Zone::UTC, stream::empty().boxed()) }
    }

    /// Rows of text under these names.
    pub(crate) fn text<const N: usize>(names: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        Self::text_of_width(&names, &rows.into_iter().collect::<Vec<_>>())
    }

    pub(crate) fn text_of_width(names: &[&str], rows: &[impl AsRef<[String]>]) -> Self {
        Self::text_by_column(names, |at| rows.iter().map(|row| row.as_ref().get(at)).collect())
    }

    pub(crate) fn nullable_text<const N: usize>(names: [&str; N], rows: &[[Option<String>; N]]) -> Self {
        Self::text_by_column(&names, |at| rows.iter().map(|row| row[at].as_ref()).collect())
    }

    fn text_by_column(names: &[&str], column: impl Fn(usize) -> StringViewArray) -> Self {
        let columns: Vec<Column> = names.iter().map(|name| Column::new(name, HiveType::String)).collect();
        let cells = |at: usize| Arc::new(column(at)) as ArrayRef;
        let batch =
            RecordBatch::try_new(arrow_schema(&columns), (0..names.len()).map(cells).collect()).map_err(Error::from);
        let labels = names.iter().map(|&name| name.to_owned()).collect();
        Self { is_ready: true, ..Self::new(columns, labels, Zone::UTC, stream::iter([batch]).boxed()) }
    }

    /// The same rows of text, with each column read as the type that goes with its name.
    pub(crate) fn retyped(mut self, type_of: impl Fn(&str) -> HiveType) -> Self {
        self.columns.iter_mut().for_each(|column| column.hive_type = type_of(&column.name));
        let schema = arrow_schema(&self.columns);
        let convert = move |batch: Result<RecordBatch>| {
            let batch = batch?;
            let cells = batch.columns().iter().zip(schema.fields()).map(|(text, field)| cast(text, field.data_type()));
            Ok(RecordBatch::try_new(Arc::clone(&schema), cells.collect::<Result<_, _>>()?)?)
        };
        self.map_batches(|batches| batches.map(convert).boxed())
    }

    /// One column of text.
    pub(crate) fn list(name: &str, items: impl IntoIterator<Item = String>) -> Self {
        Self::text([name], items.into_iter().map(|item| [item]))
    }

    /// What a command prints, which gets no header.
    pub(crate) fn message(lines: impl IntoIterator<Item = String>) -> Self {
        Self { labels: None, ..Self::list("message", lines) }
    }

    /// The same lines of a command, under a header.
    pub(crate) fn labelled(self, label: &str) -> Self {
        Self { labels: Some(vec![label.into()]), ..self }
    }

    /// The same columns and header over other rows.
    pub(crate) fn with_batches(self, batches: Batches) -> Self {
        Self { batches, is_ready: false, ..self }
    }

    /// Whether the statement has done all its work, so that dropping these rows cancels nothing.
    pub(crate) fn is_ready(&self) -> bool {
        self.is_ready
    }

    pub(crate) fn map_batches(self, wrap: impl FnOnce(Batches) -> Batches) -> Self {
        Self { batches: wrap(self.batches), ..self }
    }

    /// Passes the errors that come while reading through a function.
    pub(crate) fn map_err(self, change: impl FnMut(Error) -> Error + Send + 'static) -> Self {
        self.map_batches(|batches| batches.map_err(change).boxed())
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("columns", &self.columns).finish_non_exhaustive()
    }
}
