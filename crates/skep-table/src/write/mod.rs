//! Adding and replacing rows: with files that the caller writes, or with files that exist.

mod glob;
mod load;
mod staged;
mod target;

pub use self::load::Load;
pub use self::staged::{StagedFile, Write};
pub use self::target::{Destination, WriteMode};
