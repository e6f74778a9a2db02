//! Listing and opening files without taking a lock.

mod open;
mod snapshot;

pub(crate) use self::open::RecentMoves;
pub use self::snapshot::{DataFile, ReadPoint, Selection};
