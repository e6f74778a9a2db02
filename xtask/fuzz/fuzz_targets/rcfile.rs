//! RCFiles of binary values and of text.
#![no_main]

use skep_fuzz::classes::COLUMNAR_SERDE;
use skep_fuzz::{Codec, CompressionType, Table};

fn rcfile() -> Table {
    Table::stored_as("RCFILE")
}

skep_fuzz::decoder!([
    rcfile(),
    rcfile().narrow().compressed(Codec::Snappy, CompressionType::Block),
    rcfile().narrow().compressed(Codec::Zstd, CompressionType::Block),
    rcfile().serde(COLUMNAR_SERDE),
]);
