//! Hive's SerDes and codecs: bytes to Arrow and back.

pub mod carrier;
mod cells;
pub mod classes;
mod codec;
mod decode;
mod error;
mod format;
pub mod java;
mod print;
mod registry;
mod scan;
mod text;
pub mod value;

pub use arrow;
pub use classes::Classes;
pub use codec::Codec;
pub use error::{Error, Result};
pub use format::{Descriptor, FileWriter, Format, FormatFactory, FormatOptions};
pub use print::Printer;
pub use registry::FormatRegistry;
pub use scan::{RowFilter, ScanColumn, ScanRequest, Scanner, Source, Split};

/// The longest line of a text file that is read.
pub const MAX_LINE_BYTES: usize = 256 << 20;
