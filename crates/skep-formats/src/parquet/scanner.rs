//! From splits to batches: choose row groups and pages, then decode each column only for the rows that are still
//! wanted.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use parquet::file::metadata::RowGroupMetaData;

use super::column::{ColumnReader, Reading};
use super::footer::{Footer, Input, chunk_range};
use super::prune::Pruner;
use super::{PROLEPTIC_KEY, Table, corrupt};
use crate::evolution::Clock;
use crate::sieve::Sifter;
use crate::steps::Steps;
use crate::value::Zone;
use crate::{Result, ScanColumn, ScanRequest, Scanner, Split};

/// Wide rows come in smaller batches, of about this size.
const BATCH_BYTES: u64 = 32 << 20;
/// Where filters drop most rows, up to this many batches' worth are filtered at once.
const MOST_BATCHES_AT_ONCE: usize = 4;

pub(super) struct ParquetScanner {
    table: Arc<Table>,
    sifter: Sifter,
    batch_rows: usize,
    file: Option<File>,
}

struct File {
    input: Input,
    footer: Arc<Footer>,
    columns: Vec<ColumnReader>,
    groups: VecDeque<usize>,
    /// What is left to read of the present row group.
    runs: VecDeque<Range<usize>>,
    /// How many rows to filter next, and how many fit in memory.
    step: usize,
    longest_step: usize,
}

impl ParquetScanner {
    pub(super) fn new(table: Arc<Table>, request: &ScanRequest) -> Result<Self> {
        Ok(Self {
            sifter: Sifter::new(request, &table.columns)?,
            table,
            batch_rows: request.batch_rows.max(1),
            file: None,
        })
    }

    fn columns(&self, footer: &Footer) -> Result<Vec<ColumnReader>> {
        let (table, file) = (&self.table, footer.metadata.file_metadata());
        let mut clock = table.clock.of_file(|key| footer.property(key), PROLEPTIC_KEY).map_err(corrupt)?;
        if table.trusts_other_writers && !file.created_by().is_some_and(|writer| writer.starts_with("parquet-mr")) {
            clock = Clock { zone: Zone::UTC, ..clock };
        }
        let reading = Reading { schema: file.schema_descr(), clock, zone: table.clock.zone };
        let stored = footer.columns.iter().map(|column| &*column.name);
        let found = table.matching.positions(stored, table.columns.iter().map(|column| &*column.name));
        let reader = |wanted: &ScanColumn| match *wanted {
            ScanColumn::Data(at) => {
                ColumnReader::new(found[at].map(|at| &footer.columns[at]), &table.columns[at], &reading)
            }
            _ => Ok(ColumnReader::row_offset()),
        };
        self.sifter.steps.columns.iter().map(reader).collect()
    }
}

impl File {
    fn start(&mut self, group: &RowGroupMetaData, steps: &Steps) -> Result<()> {
        let pruner = Pruner { file: self.footer.metadata.file_metadata(), steps, columns: &self.columns };
        self.runs = pruner.rows(&mut self.input, group)?.into();
        let chunks =
            self.columns.iter().flat_map(|column| &column.chunks).map(|chunk| group.column(chunk.leaf.position));
        let (mut ranges, mut bytes) = (Vec::new(), 1_u64);
        for chunk in chunks {
            let range = chunk_range(chunk);
            ranges.push(range.start..range.end.min(self.input.length));
            let [plain, values] = [chunk.uncompressed_size(), chunk.num_values()].map(i64::unsigned_abs);
            bytes = bytes.saturating_add(plain).saturating_add(values.saturating_mul(16));
        }
        self.longest_step = (BATCH_BYTES / bytes.div_ceil(group.num_rows().unsigned_abs())).max(1) as usize;
        if !self.runs.is_empty() && !ranges.is_empty() {
            ranges.sort_by_key(|range| range.start);
            self.input.source.will_read(&ranges);
        }
        self.columns.iter_mut().try_for_each(|column| column.start(group))
    }
}

/// A row group belongs to the split that holds its middle.
fn middle(group: &RowGroupMetaData, file_length: u64) -> u64 {
    let (first, last) = (chunk_range(group.column(0)), chunk_range(group.column(group.num_columns() - 1)));
    first.start.midpoint(last.end).min(file_length - 1)
}

impl Scanner for ParquetScanner {
    fn open(&mut self, split: Split) -> Result<()> {
        let (last, range) = (self.file.take(), split.range.clone());
        if split.file_length == 0 {
            return Ok(());
        }
        let (input, footer) = self.table.footers.open(split)?;
        let same_file = last.filter(|last| Arc::ptr_eq(&last.footer, &footer));
        let columns = same_file.map_or_else(|| self.columns(&footer), |last| Ok(last.columns))?;
        let is_here = |group: &RowGroupMetaData| group.num_rows() > 0 && range.contains(&middle(group, input.length));
        let (positions, groups): (Vec<usize>, Vec<_>) =
            footer.metadata.row_groups().iter().enumerate().filter(|(_, group)| is_here(group)).unzip();
        let pruner = Pruner { file: footer.metadata.file_metadata(), steps: &self.sifter.steps, columns: &columns };
        let groups = pruner.groups(&groups)?.set_indices().map(|at| positions[at]).collect();
        let (runs, step) = (VecDeque::new(), self.batch_rows);
        self.file = Some(File { input, footer, columns, groups, runs, step, longest_step: step });
        Ok(())
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        // After an error the columns may be anywhere, so the file is put back only on success.
        let Some(mut file) = self.file.take() else { return Ok(None) };
        while file.runs.is_empty()
            && let Some(group) = file.groups.pop_front()
        {
            file.start(Arc::clone(&file.footer).metadata.row_group(group), &self.sifter.steps)?;
        }
        let mut batch = None;
        if let Some(run) = file.runs.pop_front() {
            let rows = run.start..run.end.min(run.start.saturating_add(file.step.min(file.longest_step)));
            if rows.end < run.end {
                file.runs.push_front(rows.end..run.end);
            }
            let read = self
                .sifter
                .batch(rows.len(), |column, picks| file.columns[column].read(&mut file.input, rows.clone(), picks));
            let passed = batch.insert(read?).num_rows();
            file.step = self.batch_rows.saturating_mul((rows.len() / passed.max(1)).min(MOST_BATCHES_AT_ONCE));
        }
        self.file = Some(file);
        Ok(batch)
    }
}
