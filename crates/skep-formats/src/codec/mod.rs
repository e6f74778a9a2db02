//! Hadoop's compression codecs, for whole files and for the blocks of a container.

mod block;
mod chunks;
mod read;
pub(crate) mod snappy;
mod write;

use std::io::{self, BufReader, ErrorKind, Read};

pub(crate) use block::{BlockCompressor, BlockDecompressor};
pub(crate) use write::Compressor;

use crate::{Error, Result};

/// A compressed file may expand to this many times its size, or to 1 GiB if that is more.
pub const MAX_EXPANSION: u64 = 10_000;

const PACKAGE: &str = "org.apache.hadoop.io.compress.";

/// Hadoop's other codecs. Without this list their files would be read as plain text.
const UNSUPPORTED_EXTENSIONS: [&str; 2] = [".lzo", ".lzo_deflate"];

const INPUT_BUFFER_BYTES: u64 = 64 << 10;

/// A compression of a whole file, or of the blocks of a SequenceFile or an RCFile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Codec {
    /// `.gz`, of one or more members.
    Gzip,
    /// `.bz2`, of one or more streams.
    Bzip2,
    /// `.deflate`: zlib with its header and checksum, and Hadoop's default.
    Deflate,
    /// `.zst`, of one or more frames.
    Zstd,
    /// `.snappy`: raw Snappy in Hadoop's framing.
    Snappy,
    /// `.lz4`: raw LZ4 in Hadoop's framing.
    Lz4,
}

impl Codec {
    /// Every codec.
    pub const ALL: &[Self] = &[Self::Gzip, Self::Bzip2, Self::Deflate, Self::Zstd, Self::Snappy, Self::Lz4];

    /// The codec that a file's extension names in any letter case, or `None` for a plain file.
    pub fn of_file(file_name: &str) -> Result<Option<Self>> {
        let file_name = file_name.to_ascii_lowercase();
        if let Some(extension) = UNSUPPORTED_EXTENSIONS.iter().find(|extension| file_name.ends_with(**extension)) {
            return Err(Error::UnsupportedCodec(format!("of {extension} files")));
        }
        Ok(Self::ALL.iter().copied().find(|codec| file_name.ends_with(codec.extension())))
    }

    /// The codec of a Hadoop class, such as `org.apache.hadoop.io.compress.GzipCodec`, or of its short name `gzip`.
    pub fn of_class(class: &str) -> Result<Self> {
        let name = class.trim().trim_start_matches(PACKAGE).to_ascii_lowercase();
        match name.trim_end_matches("codec") {
            "gzip" => Ok(Self::Gzip),
            "bzip2" => Ok(Self::Bzip2),
            "default" | "deflate" => Ok(Self::Deflate),
            "zstandard" | "zstd" => Ok(Self::Zstd),
            "snappy" => Ok(Self::Snappy),
            "lz4" => Ok(Self::Lz4),
            _ => Err(Error::UnsupportedCodec(class.into())),
        }
    }

    /// The extension of its files, with the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Deflate => ".deflate",
            Self::Zstd => ".zst",
            Self::Snappy => ".snappy",
            Self::Lz4 => ".lz4",
        }
    }

    /// The name of its Hadoop class.
    pub fn class(self) -> String {
        let name = match self {
            Self::Gzip => "Gzip",
            Self::Bzip2 => "BZip2",
            Self::Deflate => "Default",
            Self::Zstd => "ZStandard",
            Self::Snappy => "Snappy",
            Self::Lz4 => "Lz4",
        };
        format!("{PACKAGE}{name}Codec")
    }

    /// The contents of a file of this length. [`failure`] makes sense of the reader's errors.
    pub(crate) fn decompress(self, file: impl Read + Send + 'static, length: u64) -> Result<Box<dyn Read + Send>> {
        let input = BufReader::with_capacity(length.min(INPUT_BUFFER_BYTES) as usize, read::Whole(file.take(length)));
        Ok(Box::new(read::Limited { contents: read::decoder(self, input)?, left: expansion_limit(length) }))
    }
}

fn expansion_limit(compressed_bytes: u64) -> u64 {
    compressed_bytes.saturating_mul(MAX_EXPANSION).max(1 << 30)
}

/// Tells the faults of compressed data from those of the store that holds it.
pub(crate) fn failure(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::InvalidInput | ErrorKind::InvalidData => Error::Corrupt(error),
        _ => Error::Io(error),
    })
}

pub(crate) fn invalid(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compressed(codec: Codec, plain: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        BlockCompressor::new(codec).compress(plain, &mut bytes).unwrap();
        bytes
    }

    fn contents(codec: Codec, file: &[u8], length: usize) -> Result<Vec<u8>> {
        let (mut reader, mut plain) = (codec.decompress(io::Cursor::new(file.to_vec()), length as u64)?, Vec::new());
        reader.read_to_end(&mut plain).map(|_| plain).map_err(failure)
    }

    #[test]
    fn a_block_may_have_several_chunks_and_empty_blocks_end_nothing() {
        for codec in [Codec::Snappy, Codec::Lz4] {
            let [one, two] = [b"one", b"two"].map(|plain| compressed(codec, plain));
            let file = [&[0, 0, 0, 6], &one[4..], &two[4..], &[0; 4], &one].concat();
            assert_eq!(contents(codec, &file, file.len()).unwrap(), b"onetwoone");
            let longer = [&[0x7f, 0, 0, 0], &one[4..]].concat();
            assert!(matches!(contents(codec, &longer, longer.len()), Err(Error::Corrupt(_))));
        }
    }

    #[test]
    fn a_file_that_lost_a_member_since_it_was_listed_is_an_error() {
        for &codec in Codec::ALL {
            let member = compressed(codec, b"row");
            assert!(matches!(contents(codec, &member, 2 * member.len()), Err(Error::Corrupt(_))), "{codec:?}");
        }
    }

    #[test]
    fn decompression_stops_soon_after_its_limit() {
        for &codec in Codec::ALL {
            let (block, mut out) = (compressed(codec, &[7; 200_000]), Vec::new());
            assert!(!BlockDecompressor::default().decompress(codec, &block, 1000, &mut out).unwrap());
            assert!(out.len() <= 64 << 10, "{codec:?}");
            let mut file = read::Limited { contents: read::decoder(codec, &block[..]).unwrap(), left: 199_999 };
            assert!(matches!(file.read_to_end(&mut out).map_err(failure), Err(Error::Expansion)), "{codec:?}");
        }
        assert_eq!([1, 1 << 20].map(expansion_limit), [1 << 30, 10_000 << 20]);
    }
}
