//! The streams of the stripe being written. Each is compressed as it grows, and knows where its row groups start.

use arrow::array::BooleanBufferBuilder;
use fearless_simd::{Level, dispatch};

use super::runs::{Style, encode_bytes, encode_integers};
use crate::Result;
use crate::orc::compression::{Codec, Compressor};
use crate::orc::proto::StreamKind;

/// Values wait to be encoded until there are this many, so that small batches do not make short runs.
const HELD_BACK: usize = 2048;

/// A finished stream.
pub(super) struct Encoded {
    pub(super) column: u32,
    pub(super) kind: StreamKind,
    pub(super) chunks: Vec<Vec<u8>>,
}

impl Encoded {
    pub(super) fn len(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.len() as u64).sum()
    }
}

/// A stream of any encoding. It starts with the first row group.
pub(super) trait Sink: Send {
    /// Starts another row group.
    fn mark(&mut self);

    /// Compresses the whole blocks, and says how much memory the stream then takes.
    fn settle(&mut self, compressor: &mut Compressor) -> Result<usize>;

    /// Gives the chunks, and adds each row group's position to its entry.
    fn finish(&mut self, compressor: &mut Compressor, entries: &mut [Vec<u64>]) -> Result<Vec<Vec<u8>>>;
}

/// Bytes as they are.
#[derive(Default)]
pub(super) struct Plain {
    /// What has not been compressed.
    pub(super) pending: Vec<u8>,
    chunks: Vec<Vec<u8>>,
    /// The length of the chunks, before and after compression.
    consumed: usize,
    produced: usize,
    /// Where each row group but the first starts, before compression.
    marks: Vec<usize>,
}

impl Plain {
    fn compress(&mut self, compressor: &mut Compressor, length: usize) -> Result<()> {
        for block in self.pending[..length].chunks(compressor.compression.block) {
            let chunk = compressor.chunk(block)?;
            self.produced += chunk.len();
            self.chunks.push(chunk);
        }
        self.consumed += length;
        self.pending.drain(..length);
        Ok(())
    }
}

impl Sink for Plain {
    fn mark(&mut self) {
        self.marks.push(self.consumed + self.pending.len());
    }

    fn settle(&mut self, compressor: &mut Compressor) -> Result<usize> {
        self.compress(compressor, self.pending.len() - self.pending.len() % compressor.compression.block)?;
        Ok(self.produced + self.pending.len())
    }

    fn finish(&mut self, compressor: &mut Compressor, entries: &mut [Vec<u64>]) -> Result<Vec<Vec<u8>>> {
        self.compress(compressor, self.pending.len())?;
        let (block, mut chunk, mut offset) = (compressor.compression.block, 0, 0);
        for (entry, &mark) in entries.iter_mut().zip([0].iter().chain(&self.marks)) {
            if compressor.compression.codec == Codec::None {
                entry.push(mark as u64);
                continue;
            }
            offset += self.chunks[chunk..mark / block].iter().map(Vec::len).sum::<usize>();
            chunk = mark / block;
            entry.extend([offset as u64, (mark % block) as u64]);
        }
        Ok(std::mem::take(&mut self.chunks))
    }
}

/// Values in runs. Every row group starts a run.
pub(super) struct Runs<T> {
    pub(super) values: Vec<T>,
    style: Style,
    encode: fn(&[T], Style, &mut Vec<u8>),
    plain: Plain,
}

impl Runs<i64> {
    pub(super) fn of_integers(is_signed: bool, codec: Codec) -> Self {
        let style = Style { is_signed, is_aligned: matches!(codec, Codec::Zlib | Codec::Zstd | Codec::Brotli) };
        let encode = |values: &[i64], style, out: &mut Vec<u8>| {
            dispatch!(Level::new(), _simd => encode_integers(values, style, out));
        };
        Self { values: Vec::new(), style, encode, plain: Plain::default() }
    }
}

impl Runs<u8> {
    pub(super) fn of_bytes() -> Self {
        let style = Style { is_signed: false, is_aligned: true };
        Self { values: Vec::new(), style, encode: |bytes, _, out| encode_bytes(bytes, out), plain: Plain::default() }
    }
}

impl<T> Runs<T> {
    fn encode(&mut self, count: usize) {
        (self.encode)(&self.values[..count], self.style, &mut self.plain.pending);
        self.values.drain(..count);
    }
}

impl<T: Send> Sink for Runs<T> {
    fn mark(&mut self) {
        self.encode(self.values.len());
        self.plain.mark();
    }

    fn settle(&mut self, compressor: &mut Compressor) -> Result<usize> {
        self.encode(self.values.len() - self.values.len() % HELD_BACK);
        Ok(self.plain.settle(compressor)? + size_of_val(&self.values[..]))
    }

    fn finish(&mut self, compressor: &mut Compressor, entries: &mut [Vec<u64>]) -> Result<Vec<Vec<u8>>> {
        self.encode(self.values.len());
        let chunks = self.plain.finish(compressor, entries)?;
        entries.iter_mut().for_each(|entry| entry.push(0));
        Ok(chunks)
    }
}

/// Bits. They are small enough to wait for the end of the stripe, when those of a column without NULLs are dropped.
pub(super) struct Bits {
    pub(super) bits: BooleanBufferBuilder,
    marks: Vec<usize>,
}

impl Bits {
    pub(super) fn new() -> Self {
        Self { bits: BooleanBufferBuilder::new(0), marks: vec![0] }
    }
}

impl Sink for Bits {
    fn mark(&mut self) {
        self.marks.push(self.bits.len());
    }

    fn settle(&mut self, _compressor: &mut Compressor) -> Result<usize> {
        Ok(self.bits.len() / 8)
    }

    fn finish(&mut self, compressor: &mut Compressor, entries: &mut [Vec<u64>]) -> Result<Vec<Vec<u8>>> {
        let (bytes, mut runs) = (self.bits.as_slice(), Runs::of_bytes());
        for (group, start) in self.marks.iter().enumerate() {
            let end = self.marks.get(group + 1).map_or(bytes.len(), |end| end / 8);
            runs.values.extend(bytes[start / 8..end].iter().map(|byte| byte.reverse_bits()));
            runs.mark();
        }
        let chunks = runs.finish(compressor, entries)?;
        entries.iter_mut().zip(&self.marks).for_each(|(entry, mark)| entry.push(*mark as u64 % 8));
        Ok(chunks)
    }
}
