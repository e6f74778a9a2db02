//! A file's header, and the blocks of a split.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Seek};

use super::codec::{BlockCodec, MOST_BLOCK_BYTES};
use super::{NAME, corrupt};
use crate::signature::not_the_format;
use crate::{Result, Source, Split, varint};

pub(super) const MAGIC: &[u8] = b"Obj\x01";
pub(super) const SCHEMA_KEY: &str = "avro.schema";
pub(super) const CODEC_KEY: &str = "avro.codec";

/// The random bytes that end the header and each block.
pub(super) type Marker = [u8; 16];

const MARKER_BYTES: u64 = size_of::<Marker>() as u64;
const BUFFER_BYTES: u64 = 64 << 10;
/// A record can take no bytes, so a block's length alone does not limit their number.
const MOST_EMPTY_RECORDS: usize = 1 << 24;

pub(super) struct Container {
    input: BufReader<Box<dyn Source>>,
    pub(super) position: u64,
    length: u64,
    /// A block belongs to the split in which the marker before it starts.
    split_end: u64,
    pub(super) metadata: HashMap<String, String>,
    pub(super) codec: BlockCodec,
    marker: Marker,
}

pub(super) struct Block {
    pub(super) offset: u64,
    pub(super) records: usize,
}

impl Container {
    /// Reads the header, and goes to the split's first block.
    pub(super) fn open(mut split: Split) -> Result<Self> {
        split.source.rewind()?;
        let mut file = Self {
            input: BufReader::with_capacity(split.file_length.min(BUFFER_BYTES) as usize, split.source),
            position: 0,
            length: split.file_length,
            split_end: split.range.end,
            metadata: HashMap::new(),
            codec: BlockCodec::Null,
            marker: Marker::default(),
        };
        if file.length < MAGIC.len() as u64 || file.array::<4>()? != MAGIC {
            return Err(not_the_format(NAME, &mut **file.input.get_mut(), file.length));
        }
        while let Some(count) = Some(file.integer()?).filter(|count| *count != 0) {
            if count < 0 {
                file.integer()?;
            }
            for _ in 0..count.unsigned_abs() {
                let (key, value) = (file.text()?, file.text()?);
                file.metadata.insert(key, value);
            }
        }
        file.codec = file.metadata.get(CODEC_KEY).map_or(Ok(BlockCodec::Null), |name| BlockCodec::named(name))?;
        file.marker = file.array()?;
        if split.range.start > file.position - MARKER_BYTES {
            file.pass_marker_from(split.range.start)?;
        }
        Ok(file)
    }

    pub(super) fn schema_text(&self) -> Result<&str> {
        self.metadata.get(SCHEMA_KEY).map(String::as_str).ok_or_else(|| corrupt("its header has no schema"))
    }

    /// Puts the next block into `stored`, as the file has it.
    pub(super) fn next_block(&mut self, stored: &mut Vec<u8>) -> Result<Option<Block>> {
        if self.position == self.length || self.position - MARKER_BYTES >= self.split_end {
            return Ok(None);
        }
        let (offset, records) = (self.position, usize::try_from(self.integer()?));
        self.bytes(stored)?;
        let most = if self.codec == BlockCodec::Null { stored.len().max(MOST_EMPTY_RECORDS) } else { MOST_BLOCK_BYTES };
        match records {
            Ok(records) if records <= most && self.array()? == self.marker => Ok(Some(Block { offset, records })),
            _ => Err(corrupt(format!(
                "the block at byte {offset} has a bad count, or does not end with the file's marker"
            ))),
        }
    }

    /// Goes past the first marker that starts in the split, or else to the file's end.
    fn pass_marker_from(&mut self, start: u64) -> Result<()> {
        let (end, mut window) = (self.length.min(self.split_end.saturating_add(MARKER_BYTES - 1)), Vec::new());
        self.go_to(start)?;
        while self.position < end {
            window.drain(..window.len().saturating_sub(MARKER_BYTES as usize - 1));
            let held = self.input.fill_buf()?;
            let count = held.len().min((end - self.position) as usize);
            if count == 0 {
                return Err(cut_short());
            }
            window.extend_from_slice(&held[..count]);
            let found = memchr::memmem::find(&window, &self.marker);
            let unused = found.map_or(0, |at| window.len() - at - self.marker.len());
            self.go_to(self.position + (count - unused) as u64)?;
            if found.is_some() {
                return Ok(());
            }
        }
        self.position = self.length;
        Ok(())
    }

    fn go_to(&mut self, position: u64) -> Result<()> {
        self.input.seek_relative(position.wrapping_sub(self.position).cast_signed())?;
        self.position = position;
        Ok(())
    }

    fn advance(&mut self, count: u64) -> Result<()> {
        self.position = self.position.checked_add(count).filter(|end| *end <= self.length).ok_or_else(cut_short)?;
        Ok(())
    }

    fn array<const LENGTH: usize>(&mut self) -> Result<[u8; LENGTH]> {
        let mut bytes = [0; LENGTH];
        self.advance(LENGTH as u64)?;
        self.input.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn integer(&mut self) -> Result<i64> {
        let mut bytes = [0; 10];
        for byte in &mut bytes {
            [*byte] = self.array()?;
            if *byte < 0x80 {
                break;
            }
        }
        varint::read_signed(&mut &bytes[..]).ok_or_else(|| corrupt("a number has too many digits"))
    }

    fn bytes(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        let length = self.integer()?.cast_unsigned();
        self.advance(length)?;
        bytes.resize(length as usize, 0);
        Ok(self.input.read_exact(bytes)?)
    }

    fn text(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        self.bytes(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn cut_short() -> crate::Error {
    corrupt("it is cut short")
}
