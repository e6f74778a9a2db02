//! SequenceFiles of text and of binary rows.
#![no_main]

use skep_fuzz::classes::LAZY_BINARY_SERDE;
use skep_fuzz::{Codec, CompressionType, Table};

fn sequence() -> Table {
    Table::stored_as("SEQUENCEFILE")
}

skep_fuzz::decoder!([
    sequence().narrow(),
    sequence().narrow().compressed(Codec::Deflate, CompressionType::Record),
    sequence().narrow().compressed(Codec::Snappy, CompressionType::Block),
    sequence().serde(LAZY_BINARY_SERDE),
    sequence().serde(LAZY_BINARY_SERDE).compressed(Codec::Lz4, CompressionType::Block),
]);
