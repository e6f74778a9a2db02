//! Parquet files.
#![no_main]

use skep_fuzz::Table;

fn parquet(codec: &str) -> Table {
    Table::stored_as("PARQUET").with("parquet.compression", codec)
}

skep_fuzz::decoder!([
    parquet("UNCOMPRESSED"),
    parquet("UNCOMPRESSED").with("parquet.enable.dictionary", "false"),
    parquet("UNCOMPRESSED").with("parquet.enable.dictionary", "false").with("parquet.writer.version", "v2"),
    parquet("UNCOMPRESSED").narrow().with("parquet.page.row.count.limit", "8"),
    parquet("UNCOMPRESSED").narrow().with("parquet.block.row.count.limit", "16"),
    parquet("SNAPPY").narrow().with("parquet.writer.version", "v2"),
    parquet("GZIP").narrow(),
    parquet("ZSTD").narrow(),
]);
