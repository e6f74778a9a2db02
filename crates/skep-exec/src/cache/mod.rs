//! The result cache.
//!
//! Nothing is ever invalidated. A result is kept under a digest of all that decided it, down to the version of each
//! file, so a query whose answer may have changed has another key.

mod key;
mod slots;

use std::io::Cursor;
use std::path::Path;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use futures::{StreamExt, TryStreamExt, stream};

pub(crate) use self::key::Recorder;
use self::slots::Slots;
use crate::rows::Batches;
use crate::scope::Scope;
use crate::{Monitor, operator};

type Encoder = StreamWriter<Vec<u8>>;

/// The place of one query's result.
pub(crate) struct Entry {
    slots: Slots,
    key: [u8; 32],
    may_write: bool,
}

impl Entry {
    fn new(scope: &Scope, directory: &Path, key: [u8; 32]) -> Self {
        let bytes = |name| scope.settings.value(name).and_then(|bytes| bytes.parse().ok()).unwrap_or(0);
        let (most, largest) =
            (bytes("hive.query.results.cache.max.size"), bytes("hive.query.results.cache.max.entry.size"));
        Self { slots: Slots::new(directory, most, largest), key, may_write: !scope.warehouse.is_read_only() }
    }

    pub(crate) fn read(&self) -> Option<Vec<RecordBatch>> {
        StreamReader::try_new(Cursor::new(self.slots.read(&self.key)?), None).ok()?.collect::<Result<_, _>>().ok()
    }

    /// The same batches, which are kept once they have all been read. A result that came with a notice is not, since
    /// a hit would lose the notice.
    pub(crate) fn keep(self, schema: &SchemaRef, batches: Batches, monitor: Monitor) -> Batches {
        let copy = StreamWriter::try_new(Vec::new(), schema).ok().filter(|_| self.may_write);
        let next = |(entry, mut batches, copy, monitor): (Self, Batches, Option<Encoder>, Monitor)| async {
            let Some(batch) = batches.try_next().await? else {
                if let Some(Ok(encoded)) = copy.filter(|_| !monitor.has_doubts()).map(StreamWriter::into_inner) {
                    entry.slots.write(&entry.key, &encoded);
                }
                return Ok(None);
            };
            let copy = copy.and_then(|mut copy| copy.write(&compacted(&batch)?).ok().map(|()| copy));
            let copy = copy.filter(|copy| copy.get_ref().len() as u64 <= entry.slots.largest());
            Ok(Some((batch, (entry, batches, copy, monitor))))
        };
        stream::try_unfold((self, batches, copy, monitor), next).boxed()
    }
}

/// Removes every result, for when data must be gone for good.
pub(crate) fn clear(scope: &Scope) {
    if let Some(directory) = &scope.engine.cache_directory {
        Slots::clear(directory);
    }
}

fn compacted(batch: &RecordBatch) -> Option<RecordBatch> {
    RecordBatch::try_new(batch.schema(), batch.columns().iter().cloned().map(operator::compacted).collect()).ok()
}
