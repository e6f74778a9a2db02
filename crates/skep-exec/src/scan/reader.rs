//! One thread's share of a scan: open each range of a file, decode it and finish its batches.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::error::ArrowError;
use datafusion::common::ScalarValue;
use futures::Stream;
use skep_formats::{Scanner, Split};
use skep_storage::Content;

use super::layout::Layout;
use super::listed::{ListedFile, TableFiles};
use super::pieces::FileRange;
use crate::{Error, ErrorKind, Monitor, Result};

/// The batches of these ranges, in order. Some may be empty, which lets a long scan be cancelled.
pub(super) fn read(
    files: Arc<TableFiles>,
    layouts: Arc<[Layout]>,
    monitor: Monitor,
    ranges: impl Iterator<Item = FileRange> + Send,
) -> impl Stream<Item = Result<RecordBatch>> + Send {
    let reader = Reader { files, layouts, monitor, scanner: None, open: None };
    futures::stream::try_unfold((reader, ranges), |(mut reader, mut ranges)| async move {
        loop {
            if let Some(batch) = reader.next_batch()? {
                return Ok(Some((batch, (reader, ranges))));
            }
            let Some(range) = ranges.next() else { return Ok(None) };
            reader.open(range).await?;
        }
    })
}

struct Reader {
    files: Arc<TableFiles>,
    layouts: Arc<[Layout]>,
    monitor: Monitor,
    /// The last scanner and the position of its format. It keeps its buffers from file to file.
    scanner: Option<(usize, Box<dyn Scanner>)>,
    /// The range being read, and the values that all its rows share.
    open: Option<(FileRange, Vec<ScalarValue>)>,
}

impl Reader {
    async fn open(&mut self, range: FileRange) -> Result<()> {
        let file = &self.files.files[range.file];
        let layout = &self.layouts[file.format];
        let Content::File(source) = self.files.scope.warehouse.open_file(&file.data).await? else {
            return Err(Error::unsupported(format!("reading from {}", file.data.location.scheme())));
        };
        let mut scanner = match self.scanner.take() {
            Some((format, scanner)) if format == file.format => scanner,
            _ => self.files.formats[file.format].1.scanner(&layout.request)?,
        };
        let split = Split {
            file_name: file.data.location.name(),
            file_length: file.data.size,
            range: range.bytes.clone(),
            source: Box::new(source),
        };
        scanner.open(split).map_err(|error| failure(file, error))?;
        self.scanner = Some((file.format, scanner));
        self.open = Some((range, layout.assembly.file_values(&self.files, file)?));
        Ok(())
    }

    /// The open range's next batch.
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (Some((range, file_values)), Some((_, scanner))) = (&self.open, &mut self.scanner) else { return Ok(None) };
        let (file, table, monitor) = (&self.files.files[range.file], &self.files.source.table, &self.monitor);
        let decoded = scanner.next_batch().map_err(|error| failure(file, error))?;
        for (column, count) in scanner.take_unparsed() {
            let name = format!("{}.{}", table.name, table.storage.columns[column].name);
            monitor.count_unparsed(name, count, &file.data.location);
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
