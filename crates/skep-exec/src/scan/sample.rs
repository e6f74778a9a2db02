//! Estimating a scan's rows from a few places in its files, for the order of joins.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::compute::{cast, concat_batches, max, min};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{Column, HashSet as FastSet};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableScan};
use futures::future::{self, try_join_all};
use futures::{Stream, StreamExt, TryStreamExt};
use skep_plan::Estimate;

use super::layout::Layout;
use super::listed::TableFiles;
use super::pieces::FileRange;
use super::reader;
use crate::expression::evaluate_once;
use crate::partition::mentions_only;
use crate::{Error, Monitor, Result};

/// How many places are read, and how much of each. A place in a columnar file costs a page of each column.
const ROW_PLACES: u64 = 6;
const COLUMNAR_PLACES: u64 = 2;
const PLACE_BYTES: u64 = 64 << 10;
const PLACE_ROWS: usize = 2048;

/// For files whose rows cannot be counted cheaply, such as compressed text.
const BYTES_A_FIELD: f64 = 2.0;

/// A large table may be sorted by what is filtered, so that no sampled row passes though many do.
const LARGE_ROWS: f64 = 1e6;
const LEAST_KEPT_OF_A_LARGE_TABLE: f64 = 0.002;

/// With fewer rows passing, the sample tells little: a calendar's has none of the wanted year. The rows that pass are
/// then counted, if the table is within these sizes.
const TELLING_ROWS: usize = 4;
const MOST_COUNTED_ROWS: f64 = 250_000.0;
const MOST_COUNTED_BYTES: u64 = 16 << 20;

/// Sets [`TableFiles::sampled`], unless it is known. `keys` are the columns whose numbers of values are wanted. A file
/// that cannot be read is left for the query to find.
pub(super) async fn take(files: &Arc<TableFiles>, scan: &TableScan, keys: &HashSet<Column>) {
    if files.sampled.get().is_some() {
        return;
    }
    let columns = &files.source.table.storage.columns;
    let filters = scan.filters.iter().filter(|filter| mentions_only(filter, columns)).cloned().collect();
    let keys = scan.projected_schema.columns().into_iter().filter(|column| keys.contains(column)).collect();
    let sampler = Sampler { files: Arc::clone(files), filters, keys };
    let rows = sampler.guessed_rows();
    let sampled = SpawnedTask::spawn(async move { sampler.estimate().await }).join_unwind().await;
    let guess = || Estimate { rows, unfiltered_rows: rows, ..Estimate::default() };
    let estimate =
        Estimate { source: Some(identity(files)), ..sampled.ok().and_then(Result::ok).unwrap_or_else(guess) };
    files.sampled.get_or_init(|| Arc::new(estimate));
}

/// Pruning can leave two scans of a table with different files, and two partitions can share theirs.
fn identity(files: &TableFiles) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&files.source.table.name, files.source.table.temporary).hash(&mut hasher);
    files.files.iter().for_each(|file| (&file.data, file.partition).hash(&mut hasher));
    files.key_values().hash(&mut hasher);
    hasher.finish()
}

struct Sampler {
    files: Arc<TableFiles>,
    filters: Vec<Expr>,
    keys: Vec<Column>,
}

impl Sampler {
    fn guessed_rows(&self) -> f64 {
        self.files.bytes() as f64 / (BYTES_A_FIELD * self.files.source.table.storage.columns.len().max(1) as f64)
    }

    async fn estimate(&self) -> Result<Estimate> {
        let schema = &self.files.source.schema;
        let wanted = self.filters.iter().flat_map(Expr::column_refs).chain(&self.keys);
        let mut positions = wanted.map(|column| schema.index_of(&column.name)).collect::<Result<Vec<_>, _>>()?;
        positions.sort_unstable();
        positions.dedup();
        let places = try_join_all(self.places().into_iter().map(|place| self.look_at(place, &positions))).await?;
        let counted = places.iter().filter_map(|place| place.count);
        let (rows, bytes) = counted.fold((0, 0), |(rows, bytes), count| (rows + count.0, bytes + count.1));
        let unfiltered_rows =
            if rows == 0 { self.guessed_rows() } else { rows as f64 * self.files.bytes() as f64 / bytes as f64 };

        let sample = places.iter().flat_map(|place| &place.rows);
        let sample = concat_batches(&Arc::new(schema.project(&positions)?), sample)?;
        let values = |key: &Column| {
            let position = sample.schema_ref().index_of(&key.name)?;
            let by_place = places.iter().flat_map(|place| &place.rows).map(|rows| rows.column(position));
            let scattered = distinct(sample.column(position), unfiltered_rows)?;
            let most = whole_numbers_spanned(sample.column(position), by_place.clone().count())?;
            let values = distinct_if_clustered(by_place, unfiltered_rows)?.unwrap_or(scattered);
            Ok::<_, Error>((key.clone(), most.map_or(values, |most| values.min(most))))
        };
        let distinct = self.keys.iter().map(values).collect::<Result<_>>()?;
        Ok(Estimate { rows: self.passing(&sample, unfiltered_rows).await?, unfiltered_rows, distinct, source: None })
    }

    /// Ranges that start evenly spread over all the bytes.
    fn places(&self) -> Vec<FileRange> {
        let (files, bytes) = (&self.files, self.files.bytes());
        let is_columnar = files.formats.iter().any(|(_, format)| !format.is_sequential());
        let count = (bytes / (4 * PLACE_BYTES)).clamp(1, if is_columnar { COLUMNAR_PLACES } else { ROW_PLACES });
        let mut starts = (0..count).map(|place| place * (bytes / count)).peekable();
        let (mut places, mut passed) = (Vec::new(), 0);
        for (file, listed) in files.files.iter().enumerate() {
            let (size, format) = (listed.data.size, &files.formats[listed.format].1);
            while let Some(start) = starts.next_if(|start| *start < passed + size).map(|start| start - passed) {
                let bytes = match (format.is_splittable(listed.data.location.name()), format.is_sequential()) {
                    _ if size <= PLACE_BYTES => 0..size,
                    (false, _) => 0..size,
                    (true, true) => start..size.min(start + PLACE_BYTES),
                    (true, false) => start..size,
                };
                places.push(FileRange { file, bytes });
            }
            passed += size;
        }
        places.dedup();
        places
    }

    async fn look_at(&self, place: FileRange, positions: &[usize]) -> Result<Place> {
        let listed = &self.files.files[place.file];
        let (file, length) = (place.file, place.bytes.end - place.bytes.start);
        let counted = match self.files.formats[listed.format].1.is_sequential() {
            false => Some(0..listed.data.size),
            true => (length <= PLACE_BYTES).then(|| place.bytes.clone()),
        };
        let mut found = Place { rows: None, count: None };
        if let Some(bytes) = counted {
            let length = bytes.end - bytes.start;
            let batches = self.read(FileRange { file, bytes }, &[], usize::MAX >> 40)?;
            found.count = Some((count_rows(batches).await?, length));
        }
        if !positions.is_empty() {
            found.rows = self.read(place, positions, PLACE_ROWS)?.boxed().try_next().await?;
        }
        Ok(found)
    }

    fn read(
        &self,
        range: FileRange,
        positions: &[usize],
        batch_rows: usize,
    ) -> Result<impl Stream<Item = Result<RecordBatch>> + use<>> {
        let mut layouts = self.files.layouts(positions, &[])?;
        layouts.iter_mut().for_each(|layout: &mut Layout| layout.request.batch_rows = batch_rows);
        Ok(reader::read(Arc::clone(&self.files), layouts.into(), Monitor::default(), std::iter::once(range)))
    }

    /// How many of so many rows pass the filters.
    async fn passing(&self, sample: &RecordBatch, rows: f64) -> Result<f64> {
        let Some(filter) = conjunction(self.filters.clone()).filter(|_| sample.num_rows() > 0) else { return Ok(rows) };
        let passed = evaluate_once(&filter, sample)?.as_boolean_opt().map_or(0, |passed| passed.true_count());
        let can_count = rows <= MOST_COUNTED_ROWS && self.files.work() <= MOST_COUNTED_BYTES;
        if passed < TELLING_ROWS && rows > sample.num_rows() as f64 && can_count {
            let files = self.files.files.iter().enumerate().filter(|(_, listed)| listed.data.size > 0);
            let whole = Vec::from_iter(files.map(|(file, listed)| FileRange { file, bytes: 0..listed.data.size }));
            let layouts = self.files.layouts(&[], &self.filters)?.into();
            let batches = reader::read(Arc::clone(&self.files), layouts, Monitor::default(), whole.into_iter());
            return Ok((count_rows(batches).await? as f64).max(0.5));
        }
        let least = if rows > LARGE_ROWS { LEAST_KEPT_OF_A_LARGE_TABLE } else { 0.0 };
        Ok(rows * ((passed as f64).max(0.5) / sample.num_rows() as f64).max(least))
    }
}

async fn count_rows(batches: impl Stream<Item = Result<RecordBatch>>) -> Result<usize> {
    batches.try_fold(0, |rows, batch| future::ok(rows + batch.num_rows())).await
}

struct Place {
    rows: Option<RecordBatch>,
    /// So many rows in so many bytes.
    count: Option<(usize, u64)>,
}

/// NULLs are left out: they join nothing, and one inside a run would make its value seem to come again.
fn hashes_of_values(column: &ArrayRef) -> Result<Vec<u64>> {
    let mut hashes = vec![0; column.len()];
    create_hashes([column], &RandomState::default(), &mut hashes)?;
    Ok((0..column.len()).filter(|row| column.is_valid(*row)).map(|row| hashes[row]).collect())
}

/// How many different values a column of so many rows holds, by Chao's estimator.
///
/// Neighbours are often equal, which says nothing about distant rows. So a run of equal values counts as one draw.
fn distinct(sample: &ArrayRef, rows: f64) -> Result<f64> {
    let mut draws = hashes_of_values(sample)?;
    draws.dedup();
    let runs = if sample.is_empty() { rows } else { rows * draws.len() as f64 / sample.len() as f64 };
    draws.sort_unstable();
    let (mut seen, mut once, mut twice) = (0.0, 0.0, 0.0);
    for same in draws.chunk_by(u64::eq) {
        seen += 1.0;
        once += f64::from(same.len() == 1);
        twice += f64::from(same.len() == 2);
    }
    // One or two values that come again, among hundreds, may be chance.
    let seems_unique = seen - once <= f64::min(once / 100.0, 2.0);
    Ok(if seems_unique { runs } else { runs.min(seen + once * (once - 1.0) / (2.0 * (twice + 1.0))) })
}

/// How many different values a column holds, if each place repeats a few that no other has, as in a table that grows by
/// the day. The values are then as dense everywhere as they are there.
fn distinct_if_clustered<'a>(places: impl Iterator<Item = &'a ArrayRef>, rows: f64) -> Result<Option<f64>> {
    let (mut seen, mut sampled, mut count, mut held) = (FastSet::<u64>::new(), 0, 0, 0);
    for place in places {
        let own = FastSet::<u64>::from_iter(hashes_of_values(place)?);
        if own.is_empty() || 2 * own.len() > place.len() {
            return Ok(None);
        }
        (sampled, count, held) = (sampled + place.len(), count + 1, held + own.len());
        seen.extend(own);
    }
    let scaled = rows * seen.len() as f64 / sampled as f64;
    // A place with one value does not show where its run ends. The truth is between what was seen and what was scaled.
    if count > 0 && held == count {
        return Ok(Some((scaled * seen.len() as f64).sqrt()));
    }
    Ok((count > 1 && held == seen.len()).then_some(scaled))
}

/// How many whole numbers a column's range holds, if the sample is from several places. A key that counts up again and
/// again looks unique in each. Should it count up only once, it goes on past the last place.
fn whole_numbers_spanned(sample: &ArrayRef, places: usize) -> Result<Option<f64>> {
    if places < 2 || !sample.data_type().is_signed_integer() {
        return Ok(None);
    }
    let numbers = cast(sample, &DataType::Int64)?;
    let numbers = numbers.as_primitive::<Int64Type>();
    let span = min(numbers).zip(max(numbers)).map(|(least, greatest)| greatest.abs_diff(least) as f64 + 1.0);
    Ok(span.map(|span| span * places as f64 / (places - 1) as f64))
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::Int64Array;

    use super::*;

    #[test]
    fn the_number_of_values_is_about_right_for_keys_runs_and_few_values() {
        let of = |value: fn(i64) -> i64| {
            distinct(&(Arc::new(Int64Array::from_iter_values((0..4000).map(value))) as ArrayRef), 1e6).unwrap()
        };
        assert_eq!(of(|row| row), 1e6);
        assert_eq!(of(|row| row / 4), 250_000.0);
        assert_eq!(of(|row| row % 3999), 1e6);
        assert_eq!(of(|row| row % 25), 25.0);
        let with_nulls = Int64Array::from_iter((0..4000).map(|row| Some(row / 10).filter(|_| row % 25 != 3)));
        assert_eq!(distinct(&(Arc::new(with_nulls) as ArrayRef), 1e6).unwrap(), 100_000.0);
        let scattered = of(|row| (row.pow(3) * 7919 + row * row * 31) % 1_000_003 % 20_000);
        assert!((15_000.0..25_000.0).contains(&scattered), "{scattered}");
    }

    #[test]
    fn values_that_each_place_has_to_itself_are_scaled_to_the_table() {
        let place = |first: i64| Arc::new(Int64Array::from_iter((0..1000).map(|row| first + row % 5))) as ArrayRef;
        assert_eq!(distinct_if_clustered([place(0), place(700)].iter(), 1e6).unwrap(), Some(5000.0));
        assert_eq!(distinct_if_clustered([place(0), place(4)].iter(), 1e6).unwrap(), None);
        assert_eq!(distinct_if_clustered([place(0).slice(0, 0)].iter(), 1e6).unwrap(), None);
        let constant = Arc::new(Int64Array::from_value(7, 100)) as ArrayRef;
        assert_eq!(distinct_if_clustered([constant].iter(), 1e6).unwrap(), Some(100.0));
    }

    #[test]
    fn the_range_of_several_places_bounds_the_whole_numbers() {
        let sample = Arc::new(Int64Array::from(vec![Some(1), None, Some(500)])) as ArrayRef;
        assert_eq!([1, 2].map(|places| whole_numbers_spanned(&sample, places).unwrap()), [None, Some(1000.0)]);
    }
}
