//! Runs a scan: block by block, filters first, and the other columns only for the rows that pass.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch, RecordBatchOptions};
use arrow::compute::FilterBuilder;
use arrow::datatypes::SchemaRef;
use fearless_simd::Level;
use skep_types::HiveType;

use super::index::{Row, count_lines};
use super::lines::{Block, LineReader};
use super::{Charset, Splitter, TextFormat};
use crate::decode::{Decoder, PADDING, Span, Text, decoder, join};
use crate::{Result, RowFilter, ScanColumn, ScanRequest, Scanner, Split};

/// A batch ends once this much has been read for it, however few its rows. That bounds its size, and how long a caller
/// waits before it can stop.
const MOST_BYTES_PER_BATCH: usize = 16 << 20;

pub(super) struct TextScanner {
    lines: Lines,
    splitter: Box<dyn Splitter>,
    columns: Columns,
    simd: Level,
    batch_rows: usize,
    reads_strings: bool,
    /// The current block's rows, and the ones among them that are still to be read.
    rows: Vec<Row>,
    unread: Range<usize>,
    /// Where each of its rows starts in the file, if the scan wants to know.
    offsets: Option<Int64Array>,
    clean: bool,
}

impl TextScanner {
    pub(super) fn new(format: &TextFormat, request: &ScanRequest) -> Result<Self> {
        let splitter = format.serde.splitter()?;
        let columns = Columns::new(format, request)?;
        let is_text = |slot: &Slot| match slot.column {
            ScanColumn::Data(position) => format.columns[position].hive_type.contains(&HiveType::is_text),
            ScanColumn::RowOffset => false,
        };
        let wants_offsets = columns.slots.iter().any(|slot| slot.column == ScanColumn::RowOffset);
        Ok(Self {
            lines: Lines {
                reader: LineReader::new(format.margins, format.tuning.block_bytes),
                charset: Some(format.charset).filter(|charset| *charset != Charset::Utf8 || splitter.needs_unicode()),
                range: 0..0,
                recoded: Vec::new(),
            },
            splitter,
            simd: format.tuning.simd,
            batch_rows: request.batch_rows.max(1),
            reads_strings: columns.slots.iter().any(is_text),
            columns,
            rows: Vec::new(),
            unread: 0..0,
            offsets: wants_offsets.then(|| Int64Array::new_null(0)),
            clean: false,
        })
    }

    /// Reads and indexes the next block, and gives its size.
    fn next_block(&mut self) -> Result<Option<usize>> {
        let Some((offset, range)) = self.lines.reader.next()? else { return Ok(None) };
        let raw = self.lines.reader.block(range.clone());
        if self.columns.slots.is_empty() {
            self.unread = 0..count_lines(&raw, self.simd);
            return Ok(Some(range.len()));
        }
        if let Some(offsets) = &mut self.offsets {
            let starts = raw.lines().map(|line| (offset + (line.start - range.start) as u64).cast_signed());
            *offsets = starts.collect::<Vec<_>>().into();
        }
        self.lines.take(range.clone());
        let block = self.lines.block();
        self.splitter.split(&block, self.simd, &mut self.rows)?;
        self.clean = self.reads_strings && self.splitter.is_clean(&block);
        self.unread = 0..self.rows.len();
        Ok(Some(range.len()))
    }

    /// Reads up to this many more rows of the current block, and says how many passed the filters.
    fn read_rows(&mut self, most: usize) -> Result<usize> {
        let range = self.unread.start..self.unread.end.min(self.unread.start.saturating_add(most));
        self.unread.start = range.end;
        let fields = Fields {
            text: Text { bytes: self.lines.block().bytes, clean: self.clean, simd: self.simd },
            splitter: self.splitter.as_ref(),
            offsets: self.offsets.as_ref().map(|offsets| offsets.slice(range.start, range.len())),
        };
        if self.columns.slots.is_empty() {
            // Lines were only counted, and any row stands for any other.
            self.rows.resize(self.rows.len().max(range.len()), Row { first: 0, next: 0 });
            return self.columns.read(&fields, &mut self.rows[..range.len()]);
        }
        self.columns.read(&fields, &mut self.rows[range])
    }
}

impl Scanner for TextScanner {
    fn open(&mut self, split: Split) -> Result<()> {
        self.unread = 0..0;
        self.columns.discard()?;
        self.lines.reader.open(split)
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (mut rows, mut bytes) = (0, 0);
        // Filters are not run on ever smaller pieces just to fill a batch to the brim.
        let filtered = !self.columns.filters.is_empty();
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
        let count = |slot: &mut Slot| match (slot.column, std::mem::take(&mut slot.unparsed)) {
            (ScanColumn::Data(position), count @ 1..) => Some((position, count)),
            _ => None,
        };
        self.columns.slots.iter_mut().filter_map(count).collect()
    }
}

/// The current block, as UTF-8.
struct Lines {
    reader: LineReader,
    /// What to decode it from, if it is decoded at all.
    charset: Option<Charset>,
    range: Range<usize>,
    /// Empty when the reader's own bytes will do.
    recoded: Vec<u8>,
}

impl Lines {
    fn take(&mut self, range: Range<usize>) {
        self.recoded.clear();
        self.range = range.clone();
        if let Some(Cow::Owned(text)) = self.charset.map(|charset| charset.decode(self.reader.block(range).text())) {
            for part in [&[0; PADDING], text.as_bytes(), &[0; PADDING]] {
                self.recoded.extend_from_slice(part);
            }
            self.range = PADDING..PADDING + text.len();
        }
    }

    fn block(&self) -> Block<'_> {
        let range = self.range.clone();
        if self.recoded.is_empty() { self.reader.block(range) } else { Block { bytes: &self.recoded, range } }
    }
}

/// Where the values of some rows are found.
struct Fields<'a> {
    text: Text<'a>,
    splitter: &'a dyn Splitter,
    offsets: Option<Int64Array>,
}

/// A column that the scan yields or filters on.
struct Slot {
    column: ScanColumn,
    decoder: Box<dyn Decoder>,
    /// How many steps need it, where each filter is a step and the output is the last.
    needed_until: usize,
    /// Its values in the rows at hand, once a filter has had them decoded.
    held: Option<ArrayRef>,
    /// Held values that passed, waiting for the batch to end. Other columns wait in their decoder.
    passed: Vec<ArrayRef>,
    unparsed: u64,
}

impl Slot {
    fn decode(&mut self, fields: &Fields, rows: &[Row], spans: &mut Vec<Span>) -> Result<()> {
        if let ScanColumn::Data(position) = self.column {
            fields.splitter.fields(position, rows, spans);
            self.unparsed += self.decoder.append(&fields.text, spans)?;
        }
        Ok(())
    }
}

/// The slots that make a batch, with its schema.
struct Layout {
    slots: Vec<usize>,
    schema: SchemaRef,
}

impl Layout {
    fn batch(&self, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?)
    }
}

struct Columns {
    slots: Vec<Slot>,
    filters: Vec<(RowFilter, Layout)>,
    output: Layout,
    /// Rows have been read since the last batch ended.
    started: bool,
    spans: Vec<Span>,
}

impl Columns {
    fn new(format: &TextFormat, request: &ScanRequest) -> Result<Self> {
        let mut slots = Vec::new();
        let mut slot_of = std::collections::HashMap::new();
        let mut layout = |step: usize, wanted: &[ScanColumn]| -> Result<Layout> {
            let schema = ScanColumn::schema(wanted, &format.columns)?;
            let slot = |&column: &ScanColumn| {
                let slot = *slot_of.entry(column).or_insert_with(|| {
                    let hive_type = match column {
                        ScanColumn::Data(position) => &format.columns[position].hive_type,
                        ScanColumn::RowOffset => &HiveType::Void,
                    };
                    let decoder = decoder(hive_type, format.serde.rules(), 1);
                    slots.push(Slot { column, decoder, needed_until: 0, held: None, passed: Vec::new(), unparsed: 0 });
                    slots.len() - 1
                });
                slots[slot].needed_until = step + 1;
                slot
            };
            Ok(Layout { slots: wanted.iter().map(slot).collect(), schema })
        };
        let filters = request.filters.iter().enumerate();
        let filters = filters.map(|(step, filter)| Ok((filter.clone(), layout(step, filter.columns())?)));
        let filters = filters.collect::<Result<Vec<_>>>()?;
        let output = layout(filters.len(), &request.projection)?;
        Ok(Self { slots, filters, output, started: false, spans: Vec::new() })
    }

    /// Adds the rows that pass to the batch, and says how many did. It reorders `rows`.
    fn read(&mut self, fields: &Fields, mut rows: &mut [Row]) -> Result<usize> {
        self.started = true;
        for slot in &mut self.slots {
            let offsets = fields.offsets.as_ref().filter(|_| slot.column == ScanColumn::RowOffset);
            slot.held = offsets.map(|offsets| Arc::new(offsets.clone()) as ArrayRef);
        }
        for (step, (filter, layout)) in self.filters.iter().enumerate() {
            let array = |slot: &usize| {
                let slot = &mut self.slots[*slot];
                if let Some(held) = &slot.held {
                    return Ok(held.clone());
                }
                slot.decode(fields, rows, &mut self.spans)?;
                Ok(slot.held.insert(slot.decoder.finish()?).clone())
            };
            let arrays = layout.slots.iter().map(array).collect::<Result<_>>()?;
            let passes = filter.evaluate(&layout.batch(arrays, rows.len())?)?;
            let count = passes.true_count();
            if count == 0 {
                return Ok(0);
            } else if count < rows.len() {
                passes.values().set_indices().enumerate().for_each(|(to, from)| rows[to] = rows[from]);
                rows = &mut rows[..count];
                narrow(self.slots.iter_mut().filter(|slot| slot.needed_until > step + 1), &passes)?;
            }
        }
        for slot in self.slots.iter_mut().filter(|slot| slot.needed_until > self.filters.len()) {
            match slot.held.take() {
                Some(held) => slot.passed.push(compact(held)),
                None => slot.decode(fields, rows, &mut self.spans)?,
            }
        }
        Ok(rows.len())
    }

    fn finish(&mut self, rows: usize) -> Result<RecordBatch> {
        self.started = false;
        self.slots.iter_mut().for_each(|slot| slot.held = None);
        let array = |(slot, field): (&usize, &arrow::datatypes::FieldRef)| {
            let slot = &mut self.slots[*slot];
            let array = match slot.held.take() {
                // The projection names the column again.
                Some(array) => array,
                None if rows > 0 && slot.passed.is_empty() => slot.decoder.finish()?,
                None => join(&mut slot.passed, field.data_type())?,
            };
            Ok(slot.held.insert(array).clone())
        };
        let arrays = self.output.slots.iter().zip(self.output.schema.fields()).map(array).collect::<Result<_>>()?;
        self.output.batch(arrays, rows)
    }

    /// Drops the rows that a failed read left behind.
    fn discard(&mut self) -> Result<()> {
        if std::mem::take(&mut self.started) {
            for slot in &mut self.slots {
                slot.passed.clear();
                slot.decoder.finish()?;
            }
        }
        Ok(())
    }
}

/// Keeps only the rows that pass in the columns that are already decoded.
fn narrow<'a>(slots: impl Iterator<Item = &'a mut Slot>, passes: &BooleanArray) -> Result<()> {
    let mut predicate = None;
    for held in slots.filter_map(|slot| slot.held.as_mut()) {
        *held = predicate.get_or_insert_with(|| FilterBuilder::new(passes).build()).filter(held)?;
    }
    Ok(())
}

/// Lets go of the strings of rows that a filter dropped, when they are most of the column's bytes.
fn compact(array: ArrayRef) -> ArrayRef {
    match array.as_string_view_opt() {
        Some(strings) => {
            let held: usize = strings.data_buffers().iter().map(|buffer| buffer.len()).sum();
            if held > 0 && strings.total_buffer_bytes_used() < held / 2 { Arc::new(strings.gc()) } else { array }
        }
        None => array,
    }
}
