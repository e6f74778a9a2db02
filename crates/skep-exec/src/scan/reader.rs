//! One thread's share of a scan: open each range of a file, decode it and finish its batches.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::error::ArrowError;
use datafusion::common::ScalarValue;
use futures::Stream;
use skep_formats::{Scanner, Split};

use super::layout::Layout;
use super::listed::{ListedFile, TableFiles};
use super::opener::Opener;
use super::pieces::FileRange;
use crate::input::{Input, Supply};
use crate::{Error, ErrorKind, Monitor, Result};

/// The rows of files with fewer than this are put together, since each batch costs the operators above something.
const FEW_ROWS: usize = 256;
const SMALL_FILE_BYTES: u64 = 64 << 10;
const MOST_FILES_A_BATCH: usize = 128;

/// The batches of these ranges, in order. Some may be empty, which lets a long scan be cancelled.
pub(super) fn read(
    files: Arc<TableFiles>,
    layouts: Arc<[Layout]>,
    monitor: Monitor,
    ranges: impl Iterator<Item = FileRange> + Send,
) -> impl Stream<Item = Result<RecordBatch>> + Send {
    let ranges = Opener::new(Arc::clone(&files), ranges);
    let reader = Reader { files, layouts, monitor, scanner: None, open: None, set_aside: None };
    futures::stream::try_unfold((reader, ranges, 1), |(mut reader, mut ranges, most_files)| async move {
        let batch = reader.gather(&mut ranges, most_files).await?;
        // The first rows come at once, in case a `LIMIT` wants no more.
        Ok(batch.map(|batch| (batch, (reader, ranges, MOST_FILES_A_BATCH.min(most_files * 2)))))
    })
}

struct Reader {
    files: Arc<TableFiles>,
    layouts: Arc<[Layout]>,
    monitor: Monitor,
    /// The last scanner and the position of its format. It keeps its buffers from file to file.
    scanner: Option<(usize, Box<dyn Scanner>)>,
    open: Option<OpenRange>,
    /// The large batch that ended a run of small ones.
    set_aside: Option<RecordBatch>,
}

struct OpenRange {
    range: FileRange,
    supply: Supply,
    /// The values that all its rows share.
    file_values: Vec<ScalarValue>,
}

impl Reader {
    /// The next batch, or the next few small ones as one.
    async fn gather(
        &mut self,
        ranges: &mut Opener<impl Iterator<Item = FileRange>>,
        most: usize,
    ) -> Result<Option<RecordBatch>> {
        if self.set_aside.is_some() {
            return Ok(self.set_aside.take());
        }
        let mut batches = Vec::new();
        while batches.len() < most {
            match self.next_batch().await? {
                Some(batch) if self.is_small(&batch) => batches.push(batch),
                Some(large) if batches.is_empty() => return Ok(Some(large)),
                Some(large) => {
                    self.set_aside = Some(large);
                    break;
                }
                None => match ranges.next().await? {
                    Some((range, input)) => self.open(range, input).await?,
                    None => break,
                },
            }
        }
        match &batches[..] {
            [first, _, ..] => Ok(Some(concat_batches(first.schema_ref(), &batches)?)),
            _ => Ok(batches.pop()),
        }
    }

    /// A few rows of a large file may be wide, or may have taken long to find.
    fn is_small(&self, batch: &RecordBatch) -> bool {
        let is_short = |open: &OpenRange| self.files.files[open.range.file].data.size <= SMALL_FILE_BYTES;
        batch.num_rows() < FEW_ROWS && self.open.as_ref().is_some_and(is_short)
    }

    async fn open(&mut self, range: FileRange, Input { source, supply }: Input) -> Result<()> {
        let file = &self.files.files[range.file];
        let layout = &self.layouts[file.format];
        let mut scanner = match self.scanner.take() {
            Some((format, scanner)) if format == file.format => scanner,
            _ => self.files.formats[file.format].1.scanner(&layout.request)?,
        };
        let (location, file_length, bytes) = (file.data.location.clone(), file.data.size, range.bytes.clone());
        let start = move || {
            scanner.open(Split { file_name: location.as_str(), file_length, range: bytes, source }).map(|()| scanner)
        };
        self.scanner = Some((file.format, supply.run(start).await?.map_err(|error| failure(file, error))?));
        self.open = Some(OpenRange { range, supply, file_values: layout.assembly.file_values(&self.files, file)? });
        Ok(())
    }

    /// The open range's next batch.
    async fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let Some(OpenRange { range, supply, file_values }) = &self.open else { return Ok(None) };
        let Some((format, mut scanner)) = self.scanner.take() else { return Ok(None) };
        let (decoded, scanner) = supply.run(move || (scanner.next_batch(), scanner)).await?;
        let (_, scanner) = self.scanner.insert((format, scanner));
        let (file, table, monitor) = (&self.files.files[range.file], &self.files.source.table, &self.monitor);
        let decoded = decoded.map_err(|error| failure(file, error))?;
        for (column, count) in scanner.take_unparsed() {
            let name = format!("{}.{}", table.name, table.storage.columns[column].name);
            monitor.count_unparsed(name, count, &file.data.location);
        }
        for hint in scanner.take_hints() {
            monitor.hint(table.name.to_string(), hint, &file.data.location);
        }
        let Some(decoded) = decoded else {
            monitor.add_bytes_read(range.bytes.end - range.bytes.start);
            self.open = None;
            return Ok(None);
        };
        self.layouts[file.format].assembly.finish(&decoded, file_values).map(Some)
    }
}

/// Blames the file, unless it was one of the query's own filters that failed.
fn failure(file: &ListedFile, error: skep_formats::Error) -> Error {
    match error {
        skep_formats::Error::Arrow(ArrowError::ExternalError(cause)) => {
            datafusion::error::DataFusionError::External(cause).into()
        }
        source => ErrorKind::File { location: file.data.location.clone(), source }.into(),
    }
}
