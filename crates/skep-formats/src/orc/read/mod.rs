//! Reading: the scanner finds a split's stripes, and [`rows`] makes batches of each.

mod binding;
mod bounds;
mod bytes;
mod column;
mod decimals;
mod integers;
mod liveness;
mod nested;
mod plan;
mod rows;
mod strings;
mod stripe;
mod timestamps;
pub(super) mod unpack;
mod wanted;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use prost::Message;

use self::binding::Origin;
use self::liveness::Liveness;
use self::plan::Plan;
use self::rows::StripeRows;
use super::input::{Input, Positions};
use super::proto::{ColumnStatistics, StripeInformation};
use super::stack::StackNeed;
use super::tail::Tail;
use super::{OrcFormat, corrupt, types};
use crate::{Result, ScanRequest, Scanner, Split};

/// About the most that a batch of wide rows takes in memory.
const BATCH_BYTES: u64 = 16 << 20;

/// The file being read, and the scratch space that all its columns share so that it stays in the cache.
struct Reading {
    input: Input,
    numbers: Vec<i64>,
    more_numbers: Vec<i64>,
    starts: Vec<u32>,
}

/// How many values of a run come before a position of the row index.
fn values_into_run(positions: &mut Positions) -> Result<usize> {
    // A writer counts the values that it holds back, which may be more than those of one run.
    let count = positions.next()?;
    if count <= 1 << 16 { Ok(count as usize) } else { Err(corrupt("the row index points past the end of a run")) }
}

/// The rows of a stripe that belong to a split.
struct Share {
    stripe: usize,
    /// The number in the file of the stripe's first row.
    first_row: u64,
    rows: Range<u64>,
}

/// What a scan knows of the file that it reads.
struct File {
    tail: Arc<Tail>,
    is_hybrid: bool,
    /// One for each of the plan's columns.
    origins: Vec<Origin>,
    liveness: Liveness,
    batch_rows: usize,
}

struct OpenSplit {
    file: File,
    reading: Reading,
    shares: VecDeque<Share>,
    rows: Option<StripeRows>,
}

pub(super) struct OrcScanner {
    plan: Plan,
    split: Option<OpenSplit>,
}

impl OrcScanner {
    pub(super) fn new(format: &OrcFormat, request: &ScanRequest) -> Result<Self> {
        Ok(Self { plan: Plan::new(format, request)?, split: None })
    }
}

impl Scanner for OrcScanner {
    fn open(&mut self, split: Split) -> Result<()> {
        let (buffers, numbers, more_numbers, starts) = self.split.take().map_or_else(Default::default, |last| {
            let Reading { input, numbers, more_numbers, starts } = last.reading;
            (input.buffers, numbers, more_numbers, starts)
        });
        let mut input = Input::new(split.source, split.file_length, buffers);
        let tail = Arc::new(Tail::read(&mut input)?);
        let (plan, mut shares) = (&self.plan, shares(&tail, &split.range));
        let view = plan.snapshot.as_ref().and_then(|files| files.get(split.file_name)).filter(|_| !shares.is_empty());
        let (liveness, first) = view.map(|view| Liveness::of(&tail, view)).transpose()?.unwrap_or_default();
        let origins =
            if shares.is_empty() { Vec::new() } else { binding::bind(plan, &tail.footer.types, &liveness, first)? };
        let batch_rows = plan.batch_rows.min((BATCH_BYTES / row_bytes(&tail, &origins)) as usize).max(1);
        let file =
            File { is_hybrid: tail.is_hybrid(plan.format.read.assumes_hybrid), tail, origins, liveness, batch_rows };
        if plan.steps.bounded_filters().next().is_some() && !shares.is_empty() {
            drop_by_statistics(plan, &file, &mut input, &mut shares)?;
        }
        let reading = Reading { input, numbers, more_numbers, starts };
        self.split = Some(OpenSplit { file, reading, shares, rows: None });
        Ok(())
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let Some(split) = &mut self.split else { return Ok(None) };
        let batch = StackNeed::of(&split.file.tail.footer.types).run(|| split.next_batch(&self.plan));
        if batch.is_err() {
            // The streams have lost their places.
            self.split = None;
        }
        batch
    }
}

impl OpenSplit {
    fn next_batch(&mut self, plan: &Plan) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(rows) = &mut self.rows
                && let Some(batch) = rows.next_batch(plan, &self.file, &mut self.reading)?
            {
                return Ok(Some(batch));
            }
            self.rows = None;
            let Some(share) = self.shares.pop_front() else { return Ok(None) };
            self.rows = Some(StripeRows::open(plan, &self.file, &mut self.reading, &share)?);
        }
    }
}

/// The rows in each group of a stripe. One without an index is a single group.
fn group_rows(tail: &Tail, stripe: &StripeInformation) -> u64 {
    match tail.footer.row_index_stride {
        stride if stride > 0 && stripe.index_length > 0 => stride.into(),
        _ => stripe.number_of_rows.max(1),
    }
}

/// Row groups count as evenly spread over their stripe's bytes, and belong to the split in which they then start.
fn shares(tail: &Tail, split: &Range<u64>) -> VecDeque<Share> {
    let mut next_row = 0;
    let share = |(position, stripe): (usize, &StripeInformation)| {
        let (bytes, group_rows, first_row) = (stripe.range(), group_rows(tail, stripe), next_row);
        next_row += stripe.number_of_rows;
        let groups = u128::from(stripe.number_of_rows.div_ceil(group_rows));
        let rows_before = |offset: u64| {
            let into = u128::from(offset.clamp(bytes.start, bytes.end) - bytes.start);
            let groups_before = (into * groups).div_ceil((bytes.end - bytes.start).into()) as u64;
            (groups_before * group_rows).min(stripe.number_of_rows)
        };
        Share { stripe: position, first_row, rows: rows_before(split.start)..rows_before(split.end) }
    };
    tail.footer.stripes.iter().enumerate().map(share).filter(|share| !share.rows.is_empty()).collect()
}

/// Leaves out the stripes that the statistics of the file, or their own, rule out.
fn drop_by_statistics(plan: &Plan, file: &File, input: &mut Input, shares: &mut VecDeque<Share>) -> Result<()> {
    let footer = &file.tail.footer;
    if !plan.may_match(file, &[file.tail.rows()], |_, id| footer.statistics.get(id as usize))?.value(0) {
        shares.clear();
    } else if footer.stripes.len() > 1
        && let Some(stripes) = file.tail.stripe_statistics(input)?
    {
        let row_counts: Vec<_> = shares.iter().map(|share| footer.stripes[share.stripe].number_of_rows).collect();
        let kept = plan.may_match(file, &row_counts, |run, id| stripes[shares[run].stripe].columns.get(id as usize))?;
        let mut kept = kept.iter();
        shares.retain(|_| kept.next() == Some(true));
    }
    Ok(())
}

/// About how much memory a row of these columns takes, by the file's statistics.
fn row_bytes(tail: &Tail, origins: &[Origin]) -> u64 {
    let ids = origins.iter().flat_map(|origin| match origin {
        Origin::Stored(stored) => stored.id..types::end_of(&tail.footer.types, stored.id),
        _ => 0..0,
    });
    let bytes = |id: u32| {
        let of = ColumnStatistics::decode(tail.footer.statistics.get(id as usize)?.clone()).ok()?;
        let text = of.strings.as_ref().and_then(|of| of.sum).or(of.binaries.as_ref().and_then(|of| of.sum));
        Some(of.number_of_values().saturating_mul(8).saturating_add(text.unwrap_or(0).unsigned_abs()))
    };
    (ids.filter_map(bytes).fold(0, u64::saturating_add) / tail.rows().max(1)).max(1)
}
