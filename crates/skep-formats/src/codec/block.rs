//! The blocks of a container, each a whole compressed stream. A block can be one row, so state is kept between them.

use std::io::{self, Read};

use flate2::{Decompress, FlushDecompress, Status};
use zstd::stream::raw::{Decoder, Operation};

use super::write::{Encoder, encoder};
use super::{Codec, failure, invalid, read};
use crate::Result;

pub(crate) struct BlockCompressor {
    codec: Codec,
    idle: Option<Box<dyn Encoder>>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

impl BlockCompressor {
    pub(crate) fn new(codec: Codec) -> Self {
        Self { codec, idle: None, zstd: None }
    }

    /// Appends the block, compressed.
    pub(crate) fn compress(&mut self, plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        if self.codec == Codec::Zstd {
            let mut zstd = self.zstd.take().map_or_else(new_zstd, Ok)?;
            out.extend(zstd.compress(plain)?);
            self.zstd = Some(zstd);
            return Ok(());
        }
        let mut encoder = self.idle.take().map_or_else(|| encoder(self.codec), Ok)?;
        encoder.write_all(plain)?;
        encoder.end()?;
        out.append(encoder.output());
        self.idle = encoder.restart()?.then_some(encoder);
        Ok(())
    }
}

fn new_zstd() -> io::Result<zstd::bulk::Compressor<'static>> {
    let mut zstd = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
    zstd.include_checksum(true)?;
    Ok(zstd)
}

#[derive(Default)]
pub(crate) struct BlockDecompressor {
    zlib: Option<Decompress>,
    zstd: Option<Decoder<'static>>,
    /// `flate2` zeroes all the spare room of a vector on each call, so it fills this instead.
    window: Vec<u8>,
}

impl BlockDecompressor {
    /// Appends the block's plain bytes, and says whether they were at most `most`. If not, it stopped soon after.
    pub(crate) fn decompress(&mut self, codec: Codec, block: &[u8], most: usize, out: &mut Vec<u8>) -> Result<bool> {
        let count = match codec {
            Codec::Deflate => self.inflate(block, most, out),
            Codec::Zstd => self.read_frames(block, most, out),
            _ => read::decoder(codec, block).and_then(|plain| plain.take(most as u64 + 1).read_to_end(out)),
        };
        Ok(count.map_err(failure)? <= most)
    }

    fn read_frames(&mut self, block: &[u8], most: usize, out: &mut Vec<u8>) -> io::Result<usize> {
        let zstd = self.zstd.take().map_or_else(Decoder::new, Ok)?;
        let zstd = self.zstd.insert(zstd);
        zstd.reinit()?;
        read::ZstdFrames::new(block, zstd).take(most as u64 + 1).read_to_end(out)
    }

    fn inflate(&mut self, block: &[u8], most: usize, out: &mut Vec<u8>) -> io::Result<usize> {
        let zlib = self.zlib.get_or_insert_with(|| Decompress::new(true));
        zlib.reset(true);
        self.window.resize(64 << 10, 0);
        loop {
            let (read, written) = (zlib.total_in() as usize, zlib.total_out() as usize);
            let status = zlib.decompress(&block[read..], &mut self.window, FlushDecompress::None).map_err(invalid)?;
            let total = zlib.total_out() as usize;
            out.extend_from_slice(&self.window[..total - written]);
            if total > most || (status == Status::StreamEnd && zlib.total_in() == block.len() as u64) {
                return Ok(total);
            } else if status == Status::StreamEnd || (read as u64, written) == (zlib.total_in(), total) {
                return Err(invalid("a block does not end where its zlib stream does"));
            }
        }
    }
}
