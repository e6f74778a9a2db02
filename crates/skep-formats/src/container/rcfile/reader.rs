use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;
use skep_types::HiveType;

use super::lengths::{LengthReader, measure};
use super::{ColumnSerDe, RcFormat};
use crate::blocks::{Blocks, Extent, Row, Wanted};
use crate::container::MAX_BLOCK_BYTES;
use crate::container::header::Kind;
use crate::container::input::Input;
use crate::container::writable::Unread;
use crate::decode::{PADDING, Span, Text};
use crate::value::plain_utf8;
use crate::{Codec, Result, Split};

/// A group's rows are handed out this many at a time, since a few bytes can stand for any number of NULLs.
const ROWS_AT_ONCE: usize = 4096;

/// Reads the wanted columns of each group, and passes over the others.
pub(super) struct GroupReader {
    serde: Arc<dyn ColumnSerDe>,
    simd: Level,
    input: Input,
    codec: Option<Codec>,
    file_columns: usize,
    /// Where the group starts in the file.
    offset: u64,
    key: Vec<u8>,
    stored: Vec<Stored>,
    /// The wanted columns end to end, with [`PADDING`] around them.
    bytes: Vec<u8>,
    wanted: Vec<WantedColumn>,
    rows_left: usize,
    rows_at_hand: usize,
}

/// What the key says of a column.
struct Stored {
    in_file: Range<u64>,
    plain_bytes: usize,
    /// Where the lengths of its values lie in the key. `TRUNCATE ... COLUMNS` leaves none.
    lengths: Range<usize>,
}

#[derive(Default)]
struct WantedColumn {
    position: usize,
    holds_text: bool,
    /// Where it starts among the group's bytes.
    start: u32,
    lengths: LengthReader,
    /// Its values in the rows at hand, or none if the file lacks it.
    spans: Vec<Span>,
    clean: bool,
}

impl GroupReader {
    pub(super) fn new(format: &RcFormat, wanted: &Wanted) -> Self {
        let column = |&position: &usize| {
            let holds_text = format.columns.get(position)?.hive_type.contains(&HiveType::is_text);
            Some(WantedColumn { position, holds_text, ..WantedColumn::default() })
        };
        Self {
            serde: Arc::clone(&format.serde),
            simd: Level::new(),
            input: Input::new(Kind::Columns),
            codec: None,
            file_columns: 0,
            offset: 0,
            key: Vec::new(),
            stored: Vec::new(),
            bytes: Vec::new(),
            wanted: wanted.columns.iter().filter_map(column).collect(),
            rows_left: 0,
            rows_at_hand: 0,
        }
    }

    fn read_group(&mut self) -> Result<()> {
        let (record_bytes, key_bytes, stored_key_bytes) = (self.input.int()?, self.input.int()?, self.input.int()?);
        self.key.clear();
        self.input.append(stored_key_bytes, self.codec, MAX_BLOCK_BYTES, &mut self.key)?;
        let start = self.input.offset();
        let (rows, end) = (self.parse_key(start))
            .filter(|(_, end)| self.key.len() == key_bytes && end - start + key_bytes as u64 == record_bytes as u64)
            .ok_or_else(|| self.input.damaged("the key of a row group does not fit the group"))?;
        if end - start > self.input.left() {
            return Err(self.input.damaged("it ends inside a row group"));
        }
        self.check_lengths(rows)?;
        self.read_columns()?;
        self.input.skip((end - self.input.offset()) as usize)?;
        self.rows_left = rows;
        Ok(())
    }

    /// Lists the columns, of which the first starts at `offset`. It gives the number of rows and the group's end.
    fn parse_key(&mut self, mut offset: u64) -> Option<(usize, u64)> {
        self.stored.clear();
        Unread::whole(&self.key, |key| {
            let rows = key.length()?;
            for _ in 0..self.file_columns {
                let (in_file, plain_bytes) = (offset..offset + key.length()? as u64, key.length()?);
                let (length, end) = (key.text()?.len(), self.key.len() - key.0.len());
                offset = in_file.end;
                self.stored.push(Stored { in_file, plain_bytes, lengths: end - length..end });
            }
            Some((rows, offset))
        })
    }

    /// Checks the wanted columns against the number of rows. If there are none, another column vouches for it.
    fn check_lengths(&self, rows: usize) -> Result<()> {
        let has_values = |column: &&Stored| !column.lengths.is_empty();
        let mut wanted = self.wanted.iter().filter_map(|column| self.stored.get(column.position)).filter(has_values);
        let first = wanted.next().or_else(|| self.stored.iter().filter(has_values).min_by_key(|c| c.lengths.len()));
        let fits = |column: &Stored| measure(&self.key[column.lengths.clone()]) == Some((rows, column.plain_bytes));
        if first.into_iter().chain(wanted).all(fits) {
            Ok(())
        } else {
            Err(self.input.damaged("the lengths of a column's values do not fit its row group"))
        }
    }

    fn read_columns(&mut self) -> Result<()> {
        let stored = |column: &WantedColumn| self.stored.get(column.position).filter(|stored| stored.plain_bytes > 0);
        self.bytes.resize(PADDING, 0);
        for column in &mut self.wanted {
            let start = self.bytes.len();
            (column.start, column.lengths) = (start as u32, LengthReader::default());
            let Some(Stored { in_file, plain_bytes, .. }) = stored(column) else { continue };
            self.input.skip((in_file.start - self.input.offset()) as usize)?;
            let room = PADDING + MAX_BLOCK_BYTES - start;
            self.input.append((in_file.end - in_file.start) as usize, self.codec, room, &mut self.bytes)?;
            if self.bytes.len() - start != *plain_bytes {
                return Err(self.input.damaged("a column does not have the size that its key gives"));
            }
        }
        self.bytes.extend([0; PADDING]);
        Ok(())
    }
}

impl Blocks for GroupReader {
    fn open(&mut self, split: Split) -> Result<()> {
        self.rows_left = 0;
        if let Some(header) = self.input.open(split)? {
            self.file_columns = header.columns.ok_or_else(|| self.input.damaged("it does not count its columns"))?;
            self.codec = header.codec;
        }
        Ok(())
    }

    fn next(&mut self, rows: &mut Vec<Row>) -> Result<Option<Extent>> {
        while self.rows_left == 0 {
            self.offset = self.input.offset();
            if self.input.next_record()?.is_none() {
                return Ok(None);
            }
            self.read_group()?;
        }
        self.rows_at_hand = self.rows_left.min(ROWS_AT_ONCE);
        self.rows_left -= self.rows_at_hand;
        rows.clear();
        rows.extend((0..self.rows_at_hand as u32).map(|first| Row { first, next: first + 1 }));
        let mut bytes = rows.len();
        for column in &mut self.wanted {
            let lengths = self.stored.get(column.position).map_or(0..0, |stored| stored.lengths.clone());
            let start = (column.start + column.lengths.total) as usize;
            column.spans.clear();
            column.lengths.read(&self.key[lengths], column.start, rows.len(), &mut column.spans);
            let values = &self.bytes[start..(column.start + column.lengths.total) as usize];
            column.clean = column.holds_text && self.serde.is_clean(values) && are_utf8(values, start, &column.spans);
            bytes += values.len();
        }
        Ok(Some(Extent { rows: rows.len(), bytes }))
    }

    fn offsets(&self) -> Vec<i64> {
        vec![self.offset.cast_signed(); self.rows_at_hand]
    }

    fn fields(&self, position: usize, rows: &[Row], spans: &mut Vec<Span>) -> Text<'_> {
        let column = &self.wanted[self.wanted.partition_point(|column| column.position < position)];
        spans.clear();
        spans.extend(rows.iter().map(|row| column.spans.get(row.first as usize).copied().unwrap_or(Span::MISSING)));
        Text { bytes: &self.bytes, clean: column.clean, simd: self.simd }
    }
}

/// Whether each of the values, which lie end to end from `start`, is valid by itself.
fn are_utf8(values: &[u8], start: usize, spans: &[Span]) -> bool {
    let is_cut_well = |text: &str| spans.iter().all(|span| text.is_char_boundary(span.start as usize - start));
    values.is_ascii() || plain_utf8(values).is_some_and(is_cut_well)
}
