//! The row groups and pages that statistics cannot rule out.

use std::ops::Range;

use arrow::array::{Array, BooleanArray, UInt32Array, UInt64Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{nullif, take};
use parquet::basic::{ColumnOrder, Type as Physical};
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, RowGroupMetaData};

use super::column::ColumnReader;
use super::corrupt;
use super::footer::Input;
use super::leaf::{Leaf, Meaning};
use super::pages::PADDING;
use super::plain::Plain;
use super::thrift::{TRUE, Thrift};
use crate::steps::Steps;
use crate::value::plain_utf8;
use crate::{Bounds, Result};

/// What a file says of one column in one run of rows, with the ends in the `PLAIN` encoding but without lengths.
#[derive(Clone, Copy, Default)]
struct Summary<'a> {
    ends: [Option<&'a [u8]>; 2],
    nulls: Option<u64>,
}

pub(super) struct Pruner<'a> {
    pub(super) file: &'a FileMetaData,
    pub(super) steps: &'a Steps,
    pub(super) columns: &'a [ColumnReader],
}

impl Pruner<'_> {
    /// Which of these row groups may hold a wanted row.
    pub(super) fn groups(&self, groups: &[&RowGroupMetaData]) -> Result<BooleanBuffer> {
        let rows: Vec<u64> = groups.iter().map(|group| group.num_rows().cast_unsigned()).collect();
        self.may_match(&rows, |leaf| {
            groups.iter().map(|group| self.summary(leaf, group.column(leaf.position)).unwrap_or_default()).collect()
        })
    }

    fn summary<'a>(&self, leaf: &Leaf, chunk: &'a ColumnChunkMetaData) -> Option<Summary<'a>> {
        let statistics = chunk.statistics()?;
        // The first writers compared everything as signed, bytes too.
        let is_signed = !matches!(leaf.meaning, Meaning::UnsignedInt | Meaning::UnsignedLong)
            && !matches!(chunk.column_type(), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY);
        let is_ordered = is_signed || (!statistics.is_min_max_deprecated() && self.has_type_order(leaf));
        let ends = [statistics.min_bytes_opt(), statistics.max_bytes_opt()].map(|end| end.filter(|_| is_ordered));
        Some(Summary { ends, nulls: statistics.null_count_opt() })
    }

    fn has_type_order(&self, leaf: &Leaf) -> bool {
        let order = self.file.column_orders().and_then(|orders| orders.get(leaf.position));
        matches!(order, Some(ColumnOrder::TYPE_DEFINED_ORDER(_)))
    }

    /// The runs of a row group's rows that may hold a wanted one, by the indexes of its pages.
    pub(super) fn rows(&self, input: &mut Input, group: &RowGroupMetaData) -> Result<Vec<Range<usize>>> {
        let rows = group.num_rows() as usize;
        let tested = self.steps.bounded_filters().flat_map(|(_, input)| &input.columns);
        let mut places: Vec<(usize, [Range<u64>; 2])> = tested
            .filter_map(|&column| self.columns[column].leaf().filter(|leaf| self.has_type_order(leaf)))
            .filter_map(|leaf| Some((leaf.position, index_ranges(group.column(leaf.position), input.length)?)))
            .collect();
        places.sort_by_key(|(position, _)| *position);
        places.dedup();
        if places.is_empty() {
            return Ok(std::iter::once(0..rows).collect());
        }
        input.source.will_read(&places.iter().flat_map(|(_, ranges)| ranges.clone()).collect::<Vec<_>>());
        let mut stored = vec![[Vec::new(), Vec::new()]; places.len()];
        for (range, bytes) in places.iter().flat_map(|(_, ranges)| ranges).zip(stored.iter_mut().flatten()) {
            input.read_into(range.clone(), bytes)?;
        }
        let indexes = stored.iter().map(|[summaries, starts]| read_pages(summaries, starts, rows));
        let indexes =
            indexes.collect::<Option<Vec<_>>>().ok_or_else(|| corrupt("an index of pages cannot be decoded"))?;

        // Each column has its own pages, so the rows are cut wherever any page starts.
        let mut cuts: Vec<usize> = indexes.iter().flatten().map(|(rows, _)| rows.start).chain([rows]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let runs: Vec<Range<usize>> = cuts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let lengths: Vec<u64> = runs.iter().map(|run| run.len() as u64).collect();
        let wanted = self.may_match(&lengths, |leaf| {
            let pages = places.iter().position(|(position, _)| *position == leaf.position).map(|at| &indexes[at]);
            runs.iter().map(|run| pages.map(|pages| summary_of_run(pages, run)).unwrap_or_default()).collect()
        })?;
        Ok(wanted.set_slices().map(|(first, end)| cuts[first]..cuts[end]).collect())
    }

    fn may_match<'a>(&self, rows: &[u64], summaries: impl Fn(&Leaf) -> Vec<Summary<'a>>) -> Result<BooleanBuffer> {
        self.steps.may_match(rows, |column| match self.columns[column].leaf() {
            Some(leaf) if leaf.meaning != Meaning::Nothing => bounds(leaf, &summaries(leaf)),
            None if self.columns[column].is_missing() => Ok(Bounds::all_null(rows)),
            _ => Ok(Bounds::unknown(rows.len())),
        })
    }
}

fn bounds(leaf: &Leaf, summaries: &[Summary]) -> Result<Bounds> {
    let is_usable = |end: &&[u8]| match leaf.meaning {
        Meaning::Int96 => false,
        Meaning::Text if plain_utf8(end).is_none() => false,
        _ => leaf.width.is_none_or(|width| width == end.len()),
    };
    let mut is_lost = vec![false; summaries.len()];
    let [min, max] = [0, 1].map(|side| {
        let (mut plain, mut count) = (Vec::new(), 0);
        let mut add = |end: &[u8]| {
            plain.extend(leaf.width.is_none().then(|| (end.len() as u32).to_le_bytes()).into_iter().flatten());
            plain.extend_from_slice(end);
            count += 1;
            count - 1
        };
        let positions: UInt32Array =
            summaries.iter().map(|run| run.ends[side].filter(is_usable).map(&mut add)).collect();
        let mut range = 0..plain.len();
        plain.resize(range.end + PADDING, 0);
        let known = leaf.stored(&Plain::take(&plain, &mut range, leaf.width, count as usize, None)?)?;
        let ends = if count == 0 {
            arrow::array::new_null_array(known.data_type(), summaries.len())
        } else {
            take(&known, &positions, None)?
        };
        is_lost.iter_mut().enumerate().for_each(|(run, lost)| *lost |= positions.is_valid(run) && ends.is_null(run));
        Ok::<_, crate::Error>(ends)
    });
    let (min, max) = (min?, max?);
    // An end that is out of its type's range reads as NULL, so the run has more NULLs than it counted.
    let null_counts: UInt64Array = summaries.iter().map(|run| run.nulls).collect();
    let null_counts = nullif(&null_counts, &BooleanArray::from(is_lost))?.into_data().into();
    leaf.conversion.bounds(Bounds { min, max, null_counts })
}

/// Where a chunk's column index and offset index are.
fn index_ranges(chunk: &ColumnChunkMetaData, file_length: u64) -> Option<[Range<u64>; 2]> {
    let range = |offset: Option<i64>, length: Option<i32>| {
        let start = u64::try_from(offset?).ok()?;
        Some(start..start + u64::try_from(length?).ok()?).filter(|range| range.end <= file_length && !range.is_empty())
    };
    Some([
        range(chunk.column_index_offset(), chunk.column_index_length())?,
        range(chunk.offset_index_offset(), chunk.offset_index_length())?,
    ])
}

/// The rows of each page, and what is known of them.
fn read_pages<'a>(
    column_index: &'a [u8],
    offset_index: &[u8],
    rows: usize,
) -> Option<Vec<(Range<usize>, Summary<'a>)>> {
    let first_row = |thrift: &mut Thrift, _| {
        let mut row = None;
        thrift.fields(|thrift, id, kind| match id {
            3 => thrift.integer().map(|first| row = usize::try_from(first).ok()),
            _ => thrift.skip(kind),
        })?;
        row
    };
    let mut starts = Vec::new();
    Thrift(offset_index).fields(|thrift, id, kind| match id {
        1 => thrift.list(first_row).map(|list| starts = list),
        _ => thrift.skip(kind),
    })?;
    starts.push(rows);
    let (mut are_null, mut ends, mut nulls) = (Vec::new(), [Vec::new(), Vec::new()], Vec::new());
    Thrift(column_index).fields(|thrift, id, kind| match id {
        1 => thrift.list(|thrift, _| Some(thrift.byte()? == TRUE)).map(|list| are_null = list),
        2 | 3 => thrift.list(|thrift, _| thrift.binary()).map(|list| ends[id as usize - 2] = list),
        5 => thrift.list(|thrift, _| thrift.integer()).map(|list| nulls = list),
        _ => thrift.skip(kind),
    })?;
    let page = |(page, pair): (usize, &[usize])| {
        let counted = nulls.get(page).and_then(|count| u64::try_from(*count).ok());
        // A writer without statistics for a page marks it as NULL too, with a count of -1.
        let ends = if *are_null.get(page)? { [None; 2] } else { ends.each_ref().map(|ends| ends.get(page).copied()) };
        Some((pair[0]..pair[1], Summary { ends, nulls: counted }))
    };
    (starts[0] == 0 && starts.is_sorted()).then(|| starts.windows(2).enumerate().map(page).collect())?
}

fn summary_of_run<'a>(pages: &[(Range<usize>, Summary<'a>)], run: &Range<usize>) -> Summary<'a> {
    let (rows, page) = &pages[pages.partition_point(|(rows, _)| rows.end <= run.start)];
    let nulls = match page.nulls {
        Some(nulls) if nulls == rows.len() as u64 => Some(run.len() as u64),
        nulls => nulls.filter(|nulls| *nulls == 0),
    };
    Summary { nulls, ..*page }
}
