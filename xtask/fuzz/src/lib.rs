//! What the fuzz targets share. Each target first writes its seeds into its folder of `corpus`.

pub mod hiveql;
mod rows;
mod scan;
mod table;

use std::fs;
use std::path::Path;

pub use skep_formats::{Codec, CompressionType, classes};
pub use table::{Table, Tables};

/// Defines the target of a decoder from the [`Table`]s whose files it reads.
#[macro_export]
macro_rules! decoder {
    ($tables:expr) => {
        static TABLES: std::sync::LazyLock<$crate::Tables> =
            std::sync::LazyLock::new(|| $crate::Tables::open($tables));

        libfuzzer_sys::fuzz_target!(
            init: $crate::sow(env!("CARGO_BIN_NAME"), TABLES.seeds()),
            |input: &[u8]| TABLES.read(input)
        );
    };
}

/// Writes a target's seeds where `cargo fuzz run` looks for its corpus.
pub fn sow(target: &str, seeds: Vec<Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).expect("the corpus can be created");
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("a seed can be written");
    }
}
