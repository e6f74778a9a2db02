use std::ops::Range;

use crate::container::MAX_BLOCK_BYTES;
use crate::container::header::{BYTES, Header, Kind, TEXT};
use crate::container::input::Input;
use crate::container::writable::Unread;
use crate::decode::PADDING;
use crate::{Error, Result, Split};

/// Reads the values of a split, a run of them at a time.
pub(crate) struct SequenceReader {
    input: Input,
    header: Header,
    run_bytes: usize,
    run: Run,
    block: Block,
}

/// Values end to end, each with an LF after it, and [`PADDING`] around them all.
#[derive(Default)]
pub(crate) struct Run {
    pub(crate) bytes: Vec<u8>,
    pub(crate) values: Vec<Range<usize>>,
    /// Where each one's record, or else its compressed block, starts in the file.
    pub(crate) offsets: Vec<i64>,
    are_texts: bool,
}

impl Run {
    /// Adds the value of a serialized `Text` or `BytesWritable`.
    #[inline]
    fn push(&mut self, writable: &[u8], offset: u64) -> Option<()> {
        let value = Unread::whole(writable, |value| if self.are_texts { value.text() } else { value.bytes() })?;
        self.values.push(self.bytes.len()..self.bytes.len() + value.len());
        self.offsets.push(offset.cast_signed());
        self.bytes.extend_from_slice(value);
        self.bytes.push(b'\n');
        Some(())
    }
}

/// A decompressed block or record, and how much of it has been read.
#[derive(Default)]
struct Block {
    offset: u64,
    values_left: usize,
    lengths: Vec<u8>,
    values: Vec<u8>,
    lengths_read: usize,
    values_read: usize,
}

impl Block {
    #[inline]
    fn next_value(&mut self) -> Option<&[u8]> {
        let mut lengths = Unread(&self.lengths[self.lengths_read..]);
        let value = self.values[self.values_read..].get(..lengths.length()?)?;
        self.lengths_read = self.lengths.len() - lengths.0.len();
        self.values_read += value.len();
        self.values_left -= 1;
        Some(value)
    }
}

impl SequenceReader {
    pub(crate) fn new(run_bytes: usize) -> Self {
        let (header, run, block) = Default::default();
        Self { input: Input::new(Kind::Sequence), header, run_bytes, run, block }
    }

    pub(crate) fn open(&mut self, split: Split) -> Result<()> {
        self.block.values_left = 0;
        let Some(header) = self.input.open(split)? else { return Ok(()) };
        if ![TEXT, BYTES].contains(&header.values.as_str()) {
            return Err(Error::UnsupportedClass { role: "class of a SequenceFile's values", class: header.values });
        }
        self.run.are_texts = header.values == TEXT;
        self.header = header;
        Ok(())
    }

    pub(crate) fn run(&self) -> &Run {
        &self.run
    }

    /// Moves to the next run, and says whether there is one.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        self.run.bytes.resize(PADDING, 0);
        self.run.values.clear();
        self.run.offsets.clear();
        while self.run.bytes.len() < PADDING + self.run_bytes {
            if self.block.values_left > 0 {
                self.take_from_block()?;
                continue;
            }
            let offset = self.input.offset();
            match self.input.next_record()? {
                None => break,
                Some(_) if !self.header.has_blocks => self.read_record(offset)?,
                Some(true) => self.read_block(offset)?,
                Some(false) => return Err(self.input.damaged("a block lacks its sync marker")),
            }
        }
        self.run.bytes.extend([0; PADDING]);
        Ok(!self.run.values.is_empty())
    }

    #[inline]
    fn read_record(&mut self, offset: u64) -> Result<()> {
        let (length, key_length) = (self.input.int()?, self.input.int()?);
        let length = length.checked_sub(key_length).ok_or_else(|| self.input.damaged("a key outgrows its record"))?;
        self.input.skip(key_length)?;
        let value = match self.header.codec {
            None => self.input.take(length)?,
            codec => {
                self.block.values.clear();
                self.input.append(length, codec, MAX_BLOCK_BYTES, &mut self.block.values)?;
                &self.block.values
            }
        };
        self.run.push(value, offset).ok_or_else(|| self.input.damaged("a value does not fill its record"))
    }

    /// A block is its number of records, and then the keys' lengths, the keys, the values' lengths and the values.
    fn read_block(&mut self, offset: u64) -> Result<()> {
        let (input, block) = (&mut self.input, &mut self.block);
        let count = input.length()?;
        for _keys in 0..2 {
            input.length().and_then(|length| input.skip(length))?;
        }
        for part in [&mut block.lengths, &mut block.values] {
            part.clear();
            input.length().and_then(|length| input.append(length, self.header.codec, MAX_BLOCK_BYTES, part))?;
        }
        (block.offset, block.values_left, block.lengths_read, block.values_read) = (offset, count, 0, 0);
        self.check_block_end()
    }

    #[inline]
    fn take_from_block(&mut self) -> Result<()> {
        let offset = self.block.offset;
        match self.block.next_value().and_then(|value| self.run.push(value, offset)) {
            Some(()) => self.check_block_end(),
            None => Err(self.input.damaged("a block lacks some of its values")),
        }
    }

    #[inline]
    fn check_block_end(&self) -> Result<()> {
        if self.block.values_left == 0 && self.block.values_read < self.block.values.len() {
            return Err(self.input.damaged("a block has more values than it counts"));
        }
        Ok(())
    }
}
