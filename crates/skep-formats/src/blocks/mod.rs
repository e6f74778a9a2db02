//! The scanner of every format whose values lie as spans of bytes in blocks of rows.

mod columns;
mod unparsed;

use std::ops::Range;

use arrow::array::{Int64Array, RecordBatch};
use skep_types::{Column, HiveType};

use self::columns::{Columns, Fields};
use crate::decode::{Decoder, Span, Text};
use crate::{Error, Hint, Result, ScanColumn, ScanRequest, Scanner, Split};

/// A batch ends once this much has been read for it, however few its rows. That bounds its size, and how long a caller
/// waits before it can stop.
const MOST_BYTES_PER_BATCH: usize = 16 << 20;

/// Reads a split a block at a time, and finds the fields in it.
pub(crate) trait Blocks: Send {
    fn open(&mut self, split: Split) -> Result<()>;

    /// Moves to the next block, and replaces `rows` with its rows. A scan that wants no column needs only their number.
    fn next(&mut self, rows: &mut Vec<Row>) -> Result<Option<Extent>>;

    /// Where each row of the block starts in the file.
    fn offsets(&self) -> Vec<i64>;

    /// Replaces `spans` with a wanted column's field in each of these rows of the block, and gives the bytes that they
    /// point into.
    fn fields(&self, column: usize, rows: &[Row], spans: &mut Vec<Span>) -> Text<'_>;

    /// Does the same for the whole text of those rows that did not parse at all, if the format has such rows.
    fn unparsed_lines(&self, _rows: &[Row], _spans: &mut Vec<Span>) -> Option<Text<'_>> {
        None
    }

    /// Turns the position in the block that a decoder gave to a [bad line](Error::BadLine) into the row's offset.
    fn locate(&self, error: Error) -> Error {
        error
    }

    fn take_hints(&mut self) -> Vec<Hint> {
        Vec::new()
    }
}

/// A row of a block, as the positions in the block's index of its first field and of the field after its last.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Row {
    pub(crate) first: u32,
    pub(crate) next: u32,
}

/// Replaces `spans` with a column's field in each of these rows, from an index that lists every field.
pub(crate) fn listed_fields(fields: &[Span], column: usize, rows: &[Row], spans: &mut Vec<Span>) {
    let field = |row: &Row| fields[row.first as usize..row.next as usize].get(column).copied();
    spans.clear();
    spans.extend(rows.iter().map(|row| field(row).unwrap_or(Span::MISSING)));
}

/// The size of a block.
pub(crate) struct Extent {
    pub(crate) rows: usize,
    pub(crate) bytes: usize,
}

/// What a scan yields or filters on.
pub(crate) struct Wanted {
    /// Positions in the table, in order and each once.
    pub(crate) columns: Vec<usize>,
    pub(crate) offsets: bool,
}

impl Wanted {
    pub(crate) fn of(request: &ScanRequest, table_width: usize) -> Self {
        let all = || request.projection.iter().chain(request.filters.iter().flat_map(|filter| filter.columns()));
        let position = |column: &ScanColumn| match *column {
            ScanColumn::Data(position) => Some(position),
            _ => None,
        };
        let mut columns: Vec<_> = all().filter_map(position).collect();
        columns.extend((0..table_width).filter(|_| request.lists_unparsed));
        columns.sort_unstable();
        columns.dedup();
        Self { columns, offsets: all().any(|column| *column == ScanColumn::RowOffset) }
    }

    pub(crate) fn is_nothing(&self) -> bool {
        self.columns.is_empty() && !self.offsets
    }
}

/// Makes the decoder of a column's type.
pub(crate) type NewDecoder<'a> = &'a dyn Fn(&HiveType) -> Box<dyn Decoder>;

pub(crate) struct BlockScanner {
    blocks: Box<dyn Blocks>,
    columns: Columns,
    only_counts: bool,
    batch_rows: usize,
    /// The current block's rows, and the ones among them that are still to be read.
    rows: Vec<Row>,
    unread: Range<usize>,
    /// Where each of its rows starts in the file, if the scan wants to know.
    offsets: Option<Int64Array>,
}

impl BlockScanner {
    pub(crate) fn boxed(
        blocks: impl Blocks + 'static,
        columns: &[Column],
        request: &ScanRequest,
        decoder: NewDecoder,
    ) -> Result<Box<dyn Scanner>> {
        let wanted = Wanted::of(request, columns.len());
        Ok(Box::new(Self {
            blocks: Box::new(blocks),
            columns: Columns::new(columns, request, decoder)?,
            only_counts: wanted.is_nothing(),
            batch_rows: request.batch_rows.max(1),
            rows: Vec::new(),
            unread: 0..0,
            offsets: wanted.offsets.then(|| Int64Array::new_null(0)),
        }))
    }

    /// Reads and indexes the next block, and gives its size.
    fn next_block(&mut self) -> Result<Option<usize>> {
        let Some(extent) = self.blocks.next(&mut self.rows)? else { return Ok(None) };
        if let Some(offsets) = &mut self.offsets {
            *offsets = self.blocks.offsets().into();
        }
        self.unread = 0..extent.rows;
        Ok(Some(extent.bytes))
    }

    /// Reads up to this many more rows of the current block, and says how many passed the filters.
    fn read_rows(&mut self, most: usize) -> Result<usize> {
        let range = self.unread.start..self.unread.end.min(self.unread.start.saturating_add(most));
        self.unread.start = range.end;
        let offsets = self.offsets.as_ref().map(|offsets| offsets.slice(range.start, range.len()));
        let fields = Fields { blocks: self.blocks.as_ref(), offsets };
        if self.only_counts {
            // Any row stands for any other.
            self.rows.resize(self.rows.len().max(range.len()), Row { first: 0, next: 0 });
            return self.columns.read(&fields, &mut self.rows[..range.len()]);
        }
        self.columns.read(&fields, &mut self.rows[range])
    }
}

impl Scanner for BlockScanner {
    fn open(&mut self, split: Split) -> Result<()> {
        self.unread = 0..0;
        self.columns.discard();
        self.blocks.open(split)
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (mut rows, mut bytes) = (0, 0);
        // Filters are not run on ever smaller pieces just to fill a batch to the brim.
        let filtered = self.columns.has_filters();
        let enough = if filtered { self.batch_rows - self.batch_rows / 4 } else { self.batch_rows };
        while rows < enough {
            if !self.unread.is_empty() {
                rows += self.read_rows(self.batch_rows - rows)?;
            } else if bytes >= MOST_BYTES_PER_BATCH {
                break;
            } else if let Some(size) = self.next_block()? {
                bytes += size;
            } else if rows == 0 {
                return Ok(None);
            } else {
                break;
            }
        }
        self.columns.finish(rows).map(Some)
    }

    fn take_unparsed(&mut self) -> Vec<(usize, u64)> {
        self.columns.take_unparsed()
    }

    fn take_hints(&mut self) -> Vec<Hint> {
        self.blocks.take_hints()
    }
}
