//! Avro container files.
#![no_main]

use skep_fuzz::{Codec, CompressionType, Table};

fn avro(codec: &str) -> Table {
    Table::stored_as("AVRO").with("avro.output.codec", codec).compressed(Codec::Deflate, CompressionType::Block)
}

skep_fuzz::decoder!([avro("null"), avro("null").narrow(), avro("deflate").narrow(), avro("snappy").narrow()]);
