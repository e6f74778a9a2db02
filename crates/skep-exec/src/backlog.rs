//! Rows that wait for their turn, in memory and then in a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::row::{RowConverter, SortField};

use crate::{Error, Result};

/// About how many bytes are decoded at a time.
const BATCH_BYTES: usize = 2 << 20;

/// One thread's waiting rows, by turn. A record is its partition, its length and the row in Arrow's row format.
pub(crate) struct Backlog {
    schema: SchemaRef,
    converter: RowConverter,
    turns: Vec<Turn>,
    held_bytes: usize,
    most_held_bytes: usize,
    file: Option<Mutex<File>>,
}

#[derive(Default)]
struct Turn {
    /// The earlier records, in the file.
    spilled: Vec<Range<u64>>,
    held: Vec<u8>,
}

impl Backlog {
    pub(crate) fn new(schema: SchemaRef, most_held_bytes: usize) -> Result<Self> {
        let converter =
            RowConverter::new(schema.fields().iter().map(|field| SortField::new(field.data_type().clone())).collect())?;
        Ok(Self { schema, converter, turns: Vec::new(), held_bytes: 0, most_held_bytes, file: None })
    }

    /// `places` has each row's turn and partition.
    pub(crate) fn push(&mut self, rows: &RecordBatch, places: impl Iterator<Item = (u32, u32)>) -> Result<()> {
        for (row, (turn, partition)) in self.converter.convert_columns(rows.columns())?.iter().zip(places) {
            if self.turns.len() <= turn as usize {
                self.turns.resize_with(turn as usize + 1, Turn::default);
            }
            let length = u32::try_from(row.data().len()).map_err(|_| Error::invalid("a row is larger than 4 GiB"))?;
            for part in [&partition.to_le_bytes(), &length.to_le_bytes(), row.data()] {
                self.turns[turn as usize].held.extend_from_slice(part);
                self.held_bytes += part.len();
            }
        }
        if self.held_bytes > self.most_held_bytes {
            self.spill().map_err(Error::io("keep rows in the temporary directory"))?;
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Mutex::new(tempfile::tempfile()?)),
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut start = file.stream_position()?;
        for turn in self.turns.iter_mut().filter(|turn| !turn.held.is_empty()) {
            let records = std::mem::take(&mut turn.held);
            file.write_all(&records)?;
            turn.spilled.push(start..start + records.len() as u64);
            start += records.len() as u64;
        }
        self.held_bytes = 0;
        Ok(())
    }

    /// The rows of a turn in the order in which they came, with the partition of each.
    pub(crate) fn read(&self, turn: u32) -> impl Iterator<Item = Result<(RecordBatch, Vec<u32>)>> {
        let turn = self.turns.get(turn as usize);
        let (mut spilled, mut held) = (turn.into_iter().flat_map(|turn| &turn.spilled), turn.map(|turn| &turn.held));
        let (mut records, mut decoded) = (Vec::new(), 0);
        let mut next = move || {
            if decoded == records.len() {
                (records, decoded) = (Vec::new(), 0);
                while records.len() < BATCH_BYTES {
                    let Some(range) = spilled.next() else {
                        records.extend(held.take().into_iter().flatten());
                        break;
                    };
                    self.load(range, &mut records).map_err(Error::io("read rows from the temporary directory"))?;
                }
            }
            (!records.is_empty()).then(|| self.decode(&records, &mut decoded)).transpose()
        };
        std::iter::from_fn(move || next().transpose())
    }

    fn load(&self, range: &Range<u64>, records: &mut Vec<u8>) -> io::Result<()> {
        let mut file =
            self.file.as_ref().ok_or(io::ErrorKind::NotFound)?.lock().unwrap_or_else(PoisonError::into_inner);
        let start = records.len();
        records.resize(start + (range.end - range.start) as usize, 0);
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut records[start..])
    }

    /// Decodes a batch of the records from `position` on, and moves that past them.
    fn decode(&self, records: &[u8], position: &mut usize) -> Result<(RecordBatch, Vec<u32>)> {
        let (parser, end) = (self.converter.parser(), records.len().min(*position + BATCH_BYTES));
        let number = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| records[at + byte]));
        let (mut rows, mut partitions) = (Vec::new(), Vec::new());
        while *position < end {
            let row = &records[*position + 8..][..number(*position + 4) as usize];
            partitions.push(number(*position));
            rows.push(parser.parse(row));
            *position += 8 + row.len();
        }
        Ok((RecordBatch::try_new(self.schema.clone(), self.converter.convert_rows(rows)?)?, partitions))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::arrow::array::{ArrayRef, AsArray, StringViewArray};

    use super::*;

    #[test]
    fn rows_come_back_by_turn_and_in_order_from_the_file_and_from_memory() {
        let text = |n: u32| format!("{n:5000}");
        let batch = |numbers: Range<u32>| {
            let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(numbers.map(text)));
            RecordBatch::try_from_iter([("text", texts)]).unwrap()
        };
        let mut backlog = Backlog::new(batch(0..1).schema(), 1 << 20).unwrap();
        for start in (0..1300).step_by(100) {
            backlog.push(&batch(start..start + 100), (start..).map(|n| (n % 2 * 2, n))).unwrap();
        }
        assert!(backlog.turns[2].spilled.len() > 1 && !backlog.turns[2].held.is_empty());

        let mut found = Vec::new();
        for (rows, partitions) in backlog.read(2).map(Result::unwrap) {
            found.extend(
                partitions.into_iter().zip(rows.column(0).as_string_view().iter().flatten().map(str::to_owned)),
            );
        }
        assert!(found.into_iter().eq((1..1300).step_by(2).map(|n| (n, text(n)))));
        assert_eq!(backlog.read(1).chain(backlog.read(3)).count(), 0);
    }
}
