//! SequenceFile and RCFile, and the SerDes that only they can hold.
//!
//! Both are a header and then records, with the header's sync marker between some of them. A split has the records
//! that follow each marker which starts inside it, and the first split also those before any marker.

mod header;
mod input;
mod joiner;
mod lazy_binary;
pub(crate) mod rcfile;
pub(crate) mod sequence;
pub(crate) mod writable;

pub(crate) use joiner::{rcfile_joiner, sequence_joiner};
pub(crate) use lazy_binary::{LazyBinaryColumnarFactory, LazyBinaryFactory};

/// The most plain bytes in a compressed block of a SequenceFile, or in a row group of an RCFile.
pub const MAX_BLOCK_BYTES: usize = 512 << 20;

/// How a SequenceFile uses its codec: Hadoop's `mapreduce.output.fileoutputformat.compress.type`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum CompressionType {
    /// It is not compressed.
    None,
    /// Each row is compressed by itself.
    #[default]
    Record,
    /// About a megabyte of rows is compressed at a time.
    Block,
}
