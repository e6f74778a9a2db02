use std::io::Write;

use arrow::array::RecordBatch;

use crate::codec::BlockCompressor;
use crate::container::CompressionType;
use crate::container::header::{BYTES, Header, Output, TEXT};
use crate::container::writable::{int, write_length, write_text};
use crate::{Codec, Error, FileWriter, MAX_LINE_BYTES, Result};

/// Hadoop's distance between sync markers, and its size of a block.
const SYNC_INTERVAL: usize = 100 << 10;
const BLOCK_BYTES: usize = 1_000_000;

/// An empty `BytesWritable`.
const KEY: [u8; 4] = [0; 4];

/// A SerDe that makes a record of each row.
pub(crate) trait RowEncoder: Send {
    /// Whether its records are `Text`, and not `BytesWritable`.
    const IS_TEXT: bool;

    fn encode(&mut self, batch: &RecordBatch, take: impl FnMut(&[u8]) -> Result<()>) -> Result<()>;
}

pub(crate) struct SequenceWriter<E> {
    encoder: E,
    file: File,
}

impl<E: RowEncoder> SequenceWriter<E> {
    pub(crate) fn new(encoder: E, codec: Option<Codec>, compression: CompressionType) -> Self {
        let codec = codec.filter(|_| compression != CompressionType::None);
        let has_blocks = codec.is_some() && compression == CompressionType::Block;
        let values = if E::IS_TEXT { TEXT } else { BYTES }.into();
        let file = File {
            output: Output::new(Header { values, codec, has_blocks, ..Header::default() }),
            compressor: codec.map(BlockCompressor::new),
            has_blocks,
            since_sync: 0,
            records: 0,
            lengths: Vec::new(),
            values: Vec::new(),
        };
        Self { encoder, file }
    }
}

impl<E: RowEncoder> FileWriter for SequenceWriter<E> {
    fn extension(&self) -> &str {
        ""
    }

    fn write(&mut self, batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
        self.encoder.encode(batch, |row| self.file.add(row, E::IS_TEXT, out))?;
        Ok(self.file.output.drain(out)?)
    }

    fn finish(mut self: Box<Self>, out: &mut dyn Write) -> Result<()> {
        self.file.write_block()?;
        Ok(self.file.output.drain(out)?)
    }
}

struct File {
    output: Output,
    compressor: Option<BlockCompressor>,
    has_blocks: bool,
    since_sync: usize,
    /// The records of the block that is not full, or the one record that is to be compressed.
    records: usize,
    lengths: Vec<u8>,
    values: Vec<u8>,
}

impl File {
    #[inline]
    fn add(&mut self, row: &[u8], is_text: bool, out: &mut dyn Write) -> Result<()> {
        if row.len() > MAX_LINE_BYTES {
            return Err(Error::RowTooLarge);
        }
        let write_value = |out: &mut Vec<u8>| {
            if is_text {
                write_length(out, row.len())
            } else {
                out.extend(int(row.len()))
            }
            out.extend_from_slice(row);
        };
        if self.has_blocks {
            let start = self.values.len();
            write_value(&mut self.values);
            write_length(&mut self.lengths, self.values.len() - start);
            self.records += 1;
            return if self.values.len() >= BLOCK_BYTES { self.write_block() } else { Ok(()) };
        }
        if self.since_sync >= SYNC_INTERVAL {
            self.output.drain(out)?;
            self.output.write_sync();
            self.since_sync = 0;
        }
        let bytes = &mut self.output.bytes;
        let start = bytes.len();
        bytes.extend_from_slice([[0; 4], int(KEY.len()), KEY].as_flattened());
        match &mut self.compressor {
            None => write_value(bytes),
            Some(compressor) => {
                self.values.clear();
                write_value(&mut self.values);
                compressor.compress(&self.values, bytes)?;
            }
        }
        let length = bytes.len() - start;
        bytes[start..start + 4].copy_from_slice(&int(length - 8));
        self.since_sync += length;
        Ok(())
    }

    fn write_block(&mut self) -> Result<()> {
        let records = std::mem::take(&mut self.records);
        let Some(compressor) = self.compressor.as_mut().filter(|_| records > 0) else { return Ok(()) };
        self.output.write_sync();
        write_length(&mut self.output.bytes, records);
        let mut compressed = Vec::new();
        for part in [&vec![KEY.len() as u8; records], &KEY.repeat(records), &self.lengths, &self.values] {
            compressed.clear();
            compressor.compress(part, &mut compressed)?;
            write_text(&mut self.output.bytes, &compressed);
        }
        self.lengths.clear();
        self.values.clear();
        Ok(())
    }
}
