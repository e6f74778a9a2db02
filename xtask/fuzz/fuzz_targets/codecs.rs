//! Compressed text files, among them Hadoop's framing of Snappy and LZ4.
#![no_main]

use skep_fuzz::{Codec, CompressionType, Table};

skep_fuzz::decoder!(
    Codec::ALL.iter().map(|codec| Table::stored_as("TEXTFILE").narrow().compressed(*codec, CompressionType::Block))
);
