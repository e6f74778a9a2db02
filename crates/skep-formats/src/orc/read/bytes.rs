//! Streams of run-length encoded bytes, and of the bits in such bytes.

use arrow::buffer::BooleanBuffer;

use crate::Result;
use crate::orc::corrupt;
use crate::orc::input::{Input, Positions, Stream};

pub(super) struct Bytes {
    pub(super) stream: Stream,
    /// The rest of the last run.
    left: Vec<u8>,
}

impl Bytes {
    pub(super) fn new(stream: Stream) -> Self {
        Self { stream, left: Vec::new() }
    }

    pub(super) fn read(&mut self, input: &mut Input, count: usize) -> Result<Vec<u8>> {
        let mut out = std::mem::take(&mut self.left);
        out.reserve(count.min(1 << 16) + 130);
        while out.len() < count {
            let header = usize::from(self.stream.take(input, 1)?[0]);
            if header < 0x80 {
                out.resize(out.len() + header + 3, self.stream.take(input, 1)?[0]);
            } else {
                out.extend_from_slice(&self.stream.take(input, 256 - header)?[..256 - header]);
            }
        }
        self.left = out.split_off(count);
        Ok(out)
    }

    pub(super) fn seek(&mut self, input: &mut Input, positions: &mut Positions) -> Result<()> {
        self.stream.seek(input, positions)?;
        self.left.clear();
        self.read(input, super::values_into_run(positions)?).map(drop)
    }
}

pub(super) struct Bits {
    pub(super) bytes: Bytes,
    /// How many bits of the next byte have been read.
    used: usize,
}

impl Bits {
    pub(super) fn new(stream: Stream) -> Self {
        Self { bytes: Bytes::new(stream), used: 0 }
    }

    pub(super) fn read(&mut self, input: &mut Input, count: usize) -> Result<BooleanBuffer> {
        let (start, end) = (self.used, self.used + count);
        let mut bytes = self.bytes.read(input, end.div_ceil(8))?;
        self.used = end % 8;
        if self.used > 0 {
            self.bytes.left.insert(0, bytes[end / 8]);
        }
        // Arrow counts from the lowest bit, and ORC from the highest.
        bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        Ok(BooleanBuffer::new(bytes.into(), start, count))
    }

    pub(super) fn seek(&mut self, input: &mut Input, positions: &mut Positions) -> Result<()> {
        self.bytes.seek(input, positions)?;
        self.used = match positions.next()? {
            used @ ..=8 => used as usize,
            _ => return Err(corrupt("the row index points past the end of a byte")),
        };
        Ok(())
    }
}
