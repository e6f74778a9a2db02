//! ORC files.
#![no_main]

use skep_fuzz::Table;

fn orc(codec: &str) -> Table {
    Table::stored_as("ORC").with("orc.compress", codec)
}

skep_fuzz::decoder!([
    orc("NONE"),
    orc("NONE").with("orc.dictionary.key.threshold", "0").with("orc.create.index", "false"),
    orc("NONE").narrow().with("orc.stripe.row.count", "16").with("orc.bloom.filter.columns", "c0"),
    orc("ZLIB").narrow(),
    orc("SNAPPY").narrow().with("orc.compress.size", "64"),
    orc("LZ4").narrow(),
    orc("ZSTD").narrow(),
    orc("NONE")
        .with("orc.force.positional.evolution", "true")
        .sample(include_bytes!("../../../crates/skep-formats/tests/it/orc/files/pyarrow_0_11.orc")),
]);
