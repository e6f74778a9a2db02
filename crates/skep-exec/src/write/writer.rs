//! One thread's share of a write.
//!
//! A part is a partition, or one of its buckets. An open file costs a buffer and an encoder, so parts take turns. Those
//! that turn up first are written as their rows arrive, into a file for each thread. The rows of all others wait in a
//! [`Backlog`], and are then written a few parts at a time, into one file each.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use skep_formats::FileWriter;
use skep_table::StagedFile;

use super::Sink;
use super::router::{Router, split};
use crate::Result;
use crate::backlog::Backlog;

/// A file's bytes go to its store in chunks of this size, or sooner when a thread holds too many in all.
const CHUNK_BYTES: usize = 1 << 20;

/// The most that a thread holds of each: rows to be split, waiting rows, and encoded bytes.
const MOST_HELD_BYTES: usize = 32 << 20;

/// The most that the encoders of a thread's files keep back between them. It lets one file have full row groups.
const MOST_ENCODING_BYTES: usize = 192 << 20;

/// Rows are held back until each part would get about this many, since encoding a few rows costs nearly as much.
const ROWS_A_PART: usize = 256;

pub(crate) struct OpenFile {
    staged: StagedFile,
    encoder: Box<dyn FileWriter>,
    bytes: Vec<u8>,
}

impl OpenFile {
    pub(crate) fn new(staged: StagedFile, encoder: Box<dyn FileWriter>) -> Self {
        Self { staged, encoder, bytes: Vec::new() }
    }

    pub(crate) async fn append(&mut self, rows: &RecordBatch) -> Result<()> {
        self.encoder.write(rows, &mut self.bytes)?;
        if self.bytes.len() >= CHUNK_BYTES {
            self.flush().await?;
            // A file that fills one chunk is likely to fill the next, which then need not grow by copying.
            self.bytes.reserve(CHUNK_BYTES + CHUNK_BYTES / 2);
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        if !self.bytes.is_empty() {
            self.staged.write(std::mem::take(&mut self.bytes).into()).await?;
        }
        Ok(())
    }

    pub(crate) async fn finish(mut self) -> Result<()> {
        self.encoder.finish(&mut self.bytes)?;
        self.staged.write(self.bytes.into()).await?;
        Ok(self.staged.finish().await?)
    }
}

/// Rows that are yet to be split by part.
#[derive(Default)]
struct Held {
    batches: Vec<RecordBatch>,
    bytes: usize,
    /// The part of each row.
    routes: Vec<u32>,
}

pub(super) struct Writer {
    sink: Arc<Sink>,
    files: HashMap<u32, OpenFile>,
    buffered: usize,
    /// The sum of the encoders' held bytes.
    encoding: usize,
    backlog: Option<Backlog>,
}

impl Writer {
    pub(super) fn new(sink: &Arc<Sink>) -> Self {
        Self { sink: Arc::clone(sink), files: HashMap::new(), buffered: 0, encoding: 0, backlog: None }
    }

    /// Writes the rows of the first turn, and gives the others.
    pub(super) async fn drain(mut self, mut batches: SendableRecordBatchStream) -> Result<Option<Backlog>> {
        let (sink, mut held) = (Arc::clone(&self.sink), Held::default());
        let mut router =
            Some(sink.keys()).filter(|keys| !keys.is_empty()).map(|keys| Router::new(&keys)).transpose()?;
        while let Some(mut batch) = batches.try_next().await? {
            sink.checks.enforce(&batch)?;
            if let Some(buckets) = &sink.buckets {
                batch = buckets.numbered(&batch)?;
            }
            match &mut router {
                _ if batch.num_rows() == 0 => {}
                None => self.write(0, &batch).await?,
                Some(router) => {
                    held.batches.push(router.route(&batch, &mut held.routes, |keys, row| sink.part_of(keys, row))?);
                    held.bytes += batch.get_array_memory_size();
                    if held.routes.len() >= self.files.len() * ROWS_A_PART || held.bytes >= MOST_HELD_BYTES {
                        self.distribute(std::mem::take(&mut held)).await?;
                    }
                }
            }
        }
        self.distribute(held).await?;
        self.finish_files().await?;
        Ok(self.backlog)
    }

    async fn distribute(&mut self, Held { batches, routes, .. }: Held) -> Result<()> {
        let rows = match &batches[..] {
            [] => return Ok(()),
            [only] => only.clone(),
            [first, ..] => concat_batches(first.schema_ref(), &batches)?,
        };
        let width = self.sink.parts_a_turn();
        for run in split(&rows, routes.iter().map(|&part| part.min(width)), width + 1) {
            let (part, rows) = run?;
            if part < width {
                self.write(part, &rows).await?;
                continue;
            }
            let backlog = match &mut self.backlog {
                Some(backlog) => backlog,
                none => none.insert(Backlog::new(rows.schema(), MOST_HELD_BYTES)?),
            };
            backlog.push(
                &rows,
                routes.iter().filter(|&&later| later >= width).map(|later| (later / width, later % width)),
            )?;
        }
        Ok(())
    }

    /// Writes the parts of a later turn. If each thread's rows are sorted, they must not share a file.
    pub(super) async fn write_turn(mut self, turn: u32, backlogs: Arc<[Backlog]>, are_sorted: bool) -> Result<()> {
        let width = self.sink.parts_a_turn();
        for backlog in backlogs.iter() {
            for batch in backlog.read(turn) {
                let (rows, parts) = batch?;
                for run in split(&rows, parts.into_iter(), width) {
                    let (part, rows) = run?;
                    self.write(turn * width + part, &rows).await?;
                }
                // Local files never make the task wait, and it could not be cancelled without this.
                tokio::task::yield_now().await;
            }
            if are_sorted {
                self.finish_files().await?;
            }
        }
        self.finish_files().await
    }

    async fn write(&mut self, part: u32, rows: &RecordBatch) -> Result<()> {
        let file = match self.files.entry(part) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => place.insert(self.sink.create_file(part).await?),
        };
        self.buffered -= file.bytes.len();
        self.encoding -= file.encoder.held_bytes();
        file.append(rows).await?;
        self.encoding += file.encoder.held_bytes();
        self.sink.scope.monitor.add_rows_written(rows.num_rows());
        // A bucket is one file, however large.
        if !file.staged.is_full() || self.sink.buckets.is_some() {
            self.buffered += file.bytes.len();
        } else if let Some(full) = self.files.remove(&part) {
            self.encoding -= full.encoder.held_bytes();
            full.finish().await?;
        }
        if self.encoding >= MOST_ENCODING_BYTES {
            self.release_fullest()?;
        }
        if self.buffered >= MOST_HELD_BYTES {
            for file in self.files.values_mut() {
                file.flush().await?;
            }
            self.buffered = 0;
        }
        Ok(())
    }

    fn release_fullest(&mut self) -> Result<()> {
        let Some(file) = self.files.values_mut().max_by_key(|file| file.encoder.held_bytes()) else { return Ok(()) };
        let (held, buffered) = (file.encoder.held_bytes(), file.bytes.len());
        file.encoder.release(&mut file.bytes)?;
        self.encoding = self.encoding - held + file.encoder.held_bytes();
        self.buffered += file.bytes.len() - buffered;
        Ok(())
    }

    async fn finish_files(&mut self) -> Result<()> {
        (self.buffered, self.encoding) = (0, 0);
        for (_, file) in self.files.drain() {
            file.finish().await?;
        }
        Ok(())
    }
}
