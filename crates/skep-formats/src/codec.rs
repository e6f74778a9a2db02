//! Compression of whole files.

use std::io::{self, BufRead, BufReader, Read, Write};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use flate2::write::{GzEncoder, ZlibEncoder};

use crate::{Error, Result};

/// Hadoop's other codecs. Without this list their files would be read as plain text.
const UNSUPPORTED_EXTENSIONS: [&str; 5] = [".snappy", ".lz4", ".zst", ".lzo", ".lzo_deflate"];

const INPUT_BUFFER_BYTES: usize = 64 << 10;

/// A compression of a whole file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Codec {
    /// `.gz`, of one or more members.
    Gzip,
    /// `.bz2`, of one or more streams.
    Bzip2,
    /// `.deflate`: zlib with its header and checksum, and Hadoop's default.
    Deflate,
}

impl Codec {
    /// The codec that a file's extension names in any letter case, or `None` for a plain file.
    pub fn of_file(file_name: &str) -> Result<Option<Self>> {
        let file_name = file_name.to_ascii_lowercase();
        if let Some(extension) = UNSUPPORTED_EXTENSIONS.iter().find(|extension| file_name.ends_with(**extension)) {
            return Err(Error::UnsupportedCodec(format!("of {extension} files")));
        }
        Ok([Self::Gzip, Self::Bzip2, Self::Deflate].into_iter().find(|codec| file_name.ends_with(codec.extension())))
    }

    /// The codec of a Hadoop class, such as `org.apache.hadoop.io.compress.GzipCodec`, or of its short name `gzip`.
    pub fn of_class(class: &str) -> Result<Self> {
        let name = class.trim().trim_start_matches("org.apache.hadoop.io.compress.").to_ascii_lowercase();
        match name.trim_end_matches("codec") {
            "gzip" => Ok(Self::Gzip),
            "bzip2" => Ok(Self::Bzip2),
            "default" | "deflate" => Ok(Self::Deflate),
            _ => Err(Error::UnsupportedCodec(class.into())),
        }
    }

    /// The extension of its files, with the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Deflate => ".deflate",
        }
    }

    pub(crate) fn decompress(self, compressed: impl Read + Send + 'static) -> Box<dyn Read + Send> {
        let input = BufReader::with_capacity(INPUT_BUFFER_BYTES, compressed);
        match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Deflate => Box::new(MultiZlibDecoder(Some(ZlibDecoder::new(input)))),
        }
    }

    pub(crate) fn compressor(self) -> Box<dyn Compressor> {
        match self {
            Self::Gzip => Box::new(GzEncoder::new(Vec::new(), flate2::Compression::default())),
            Self::Bzip2 => Box::new(bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best())),
            Self::Deflate => Box::new(ZlibEncoder::new(Vec::new(), flate2::Compression::default())),
        }
    }
}

/// Hadoop reads on when one zlib stream follows another, where `flate2` would stop and lose the rest.
struct MultiZlibDecoder<R>(Option<ZlibDecoder<R>>);

impl<R: BufRead> Read for MultiZlibDecoder<R> {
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

/// Compresses what is written to it into a vector that its owner drains.
pub(crate) trait Compressor: Write + Send {
    fn output(&mut self) -> &mut Vec<u8>;
    fn end(&mut self) -> io::Result<()>;
}

macro_rules! compressors {
    ($($encoder:ty),*) => {$(
        impl Compressor for $encoder {
            fn output(&mut self) -> &mut Vec<u8> {
                self.get_mut()
            }

            fn end(&mut self) -> io::Result<()> {
                self.try_finish()
            }
        }
    )*};
}

compressors!(GzEncoder<Vec<u8>>, ZlibEncoder<Vec<u8>>, bzip2::write::BzEncoder<Vec<u8>>);
