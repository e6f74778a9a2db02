//! Streams of decompressed bytes. Each reads on when one member follows another, and fails when one is cut.

use std::borrow::BorrowMut;
use std::io::{self, BufRead, ErrorKind, Read, Take};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use zstd::stream::raw::{Decoder, Operation};

use super::chunks::{ChunkReader, Raw};
use super::{Codec, invalid};
use crate::Error;

pub(super) fn decoder<'a>(codec: Codec, input: impl BufRead + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
    Ok(match codec {
        Codec::Gzip => Box::new(MultiGzDecoder::new(input)),
        Codec::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
        Codec::Deflate => Box::new(ZlibStreams(Some(ZlibDecoder::new(input)))),
        Codec::Zstd => Box::new(ZstdFrames::new(input, Decoder::new()?)),
        Codec::Snappy => Box::new(ChunkReader::new(Raw::Snappy, input)),
        Codec::Lz4 => Box::new(ChunkReader::new(Raw::Lz4, input)),
    })
}

/// A file that must have all the bytes that were listed, since it could end between two members unnoticed.
pub(super) struct Whole<R>(pub(super) Take<R>);

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::Error::new(ErrorKind::UnexpectedEof, "it is shorter than it was listed"))
            }
            count => Ok(count),
        }
    }
}

/// Fails once more than `left` bytes have come.
pub(super) struct Limited<R> {
    pub(super) contents: R,
    pub(super) left: u64,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.contents.read(buffer)?;
        self.left = self.left.checked_sub(count as u64).ok_or_else(|| io::Error::other(Error::Expansion))?;
        Ok(count)
    }
}

/// Hadoop reads on when one zlib stream follows another, where `flate2` would stop and lose the rest.
struct ZlibStreams<R>(Option<ZlibDecoder<R>>);

impl<R: BufRead> Read for ZlibStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.0 {
            let count = stream.read(buffer)?;
            if count > 0 || buffer.is_empty() || stream.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            self.0 = self.0.take().map(|ended| ZlibDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// The `zstd` crate's own reader gives its errors the same kind as a store's.
pub(super) struct ZstdFrames<R, D> {
    input: R,
    decoder: D,
    in_frame: bool,
}

impl<R, D> ZstdFrames<R, D> {
    pub(super) fn new(input: R, decoder: D) -> Self {
        Self { input, decoder, in_frame: false }
    }
}

impl<R: BufRead, D: BorrowMut<Decoder<'static>>> Read for ZstdFrames<R, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.input.fill_buf()?;
            let ended = input.is_empty();
            if buffer.is_empty() || (ended && !self.in_frame) {
                return Ok(0);
            }
            let status = self.decoder.borrow_mut().run_on_buffers(input, buffer).map_err(invalid)?;
            self.input.consume(status.bytes_read);
            self.in_frame = status.remaining > 0;
            if status.bytes_written > 0 {
                return Ok(status.bytes_written);
            } else if ended && self.in_frame {
                return Err(invalid("it ends inside a frame"));
            }
        }
    }
}
