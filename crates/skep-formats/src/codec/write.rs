//! Compression of a stream that comes in pieces.

use std::io::{self, Write};

use flate2::write::{GzEncoder, ZlibEncoder};

use super::chunks::{ChunkWriter, Raw};
use super::{Codec, expansion_limit};
use crate::{Error, Result};

/// Compresses one file.
pub(crate) struct Compressor {
    encoder: Box<dyn Encoder>,
    plain_bytes: u64,
    compressed_bytes: u64,
}

impl Compressor {
    pub(crate) fn new(codec: Codec) -> Result<Self> {
        Ok(Self { encoder: encoder(codec)?, plain_bytes: 0, compressed_bytes: 0 })
    }

    pub(crate) fn write(&mut self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        self.plain_bytes += bytes.len() as u64;
        self.encoder.write_all(bytes)?;
        self.drain(out)
    }

    /// Ends the file, unless a reader would refuse it.
    pub(crate) fn finish(mut self, out: &mut dyn Write) -> Result<()> {
        self.encoder.end()?;
        self.drain(out)?;
        if self.plain_bytes > expansion_limit(self.compressed_bytes) { Err(Error::Expansion) } else { Ok(()) }
    }

    fn drain(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let output = self.encoder.output();
        self.compressed_bytes += output.len() as u64;
        out.write_all(output)?;
        output.clear();
        Ok(())
    }
}

/// Compresses what is written to it into a vector that its owner drains.
pub(super) trait Encoder: Write + Send {
    fn output(&mut self) -> &mut Vec<u8>;

    fn end(&mut self) -> io::Result<()>;

    /// Starts another stream after the end of one, if that is cheaper than a new encoder, and says whether it did.
    fn restart(&mut self) -> io::Result<bool> {
        Ok(false)
    }
}

/// Each codec at Hadoop's default level.
pub(super) fn encoder(codec: Codec) -> io::Result<Box<dyn Encoder>> {
    Ok(match codec {
        Codec::Gzip => Box::new(GzEncoder::new(Vec::new(), flate2::Compression::default())),
        Codec::Bzip2 => Box::new(bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best())),
        Codec::Deflate => Box::new(ZlibEncoder::new(Vec::new(), flate2::Compression::default())),
        Codec::Zstd => {
            let mut encoder = zstd::Encoder::new(Vec::new(), zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            Box::new(encoder)
        }
        Codec::Snappy => Box::new(ChunkWriter::new(Raw::Snappy)),
        Codec::Lz4 => Box::new(ChunkWriter::new(Raw::Lz4)),
    })
}

macro_rules! encoders {
    ($($encoder:ty: $end:ident { $($more:item)* })*) => {$(
        impl Encoder for $encoder {
            fn output(&mut self) -> &mut Vec<u8> {
                self.get_mut()
            }

            fn end(&mut self) -> io::Result<()> {
                self.$end()
            }

            $($more)*
        }
    )*};
}

encoders! {
    GzEncoder<Vec<u8>>: try_finish {}
    bzip2::write::BzEncoder<Vec<u8>>: try_finish {}
    zstd::Encoder<'static, Vec<u8>>: do_finish {}
    ZlibEncoder<Vec<u8>>: try_finish {
        fn restart(&mut self) -> io::Result<bool> {
            let kept = std::mem::take(self.get_mut());
            self.reset(kept).map(|_| true)
        }
    }
}

impl Encoder for ChunkWriter {
    fn output(&mut self) -> &mut Vec<u8> {
        &mut self.output
    }

    fn end(&mut self) -> io::Result<()> {
        ChunkWriter::end(self)
    }

    fn restart(&mut self) -> io::Result<bool> {
        Ok(true)
    }
}
