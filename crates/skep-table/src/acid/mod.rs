//! Transactional tables in the layout of Hive 3 and 4.
//!
//! Each write has an id, and leaves its files in directories named after it: a base replaces all that came before, a
//! delta adds rows, and a delete delta names rows that are gone. [`Contents`] chooses the directories that a query
//! reads. A [`Write`](crate::Write) to such a table holds it alone, takes the next id and names the files.

mod contents;
mod definition;
mod directory;
mod foreign;
mod write_ids;

pub(crate) use self::contents::unknown_write;
pub use self::contents::{Contents, Member, refuse_write_directories};
pub use self::definition::Transactional;
pub(crate) use self::definition::complete;
pub use self::directory::{WriteDirectory, bucket_of};
pub(crate) use self::foreign::foreign_write;
pub use self::write_ids::{OWN_WRITES, VALID_TRANSACTIONS, VALID_WRITES, WriteIds};

/// The file by which Hive 3 tells a compacted base, which may be named after a write that aborted, from an overwrite.
pub(crate) const COMPACTED: &str = "_metadata_acid";

/// A row's identity has twelve bits for its bucket.
pub(crate) const MOST_BUCKETS: u32 = 1 << 12;
