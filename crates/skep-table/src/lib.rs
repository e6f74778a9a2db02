#![doc = include_str!("../README.md")]
//!
//! A [`Warehouse`] joins a catalog to the stores that hold the data. Each change locks what it touches, stages new
//! files under hidden names, commits once in the catalog's journal, and then moves files in a way that any process can
//! finish.

pub mod acid;
mod archive;
mod commit;
mod error;
mod lifecycle;
mod notice;
mod occupants;
mod pins;
mod places;
mod read;
mod source;
mod temporary;
mod warehouse;
mod write;

pub use archive::{Archived, Member};
pub use commit::Disposal;
pub use error::{Error, Result};
pub use lifecycle::{NewPartition, READ_ONLY, TRASH_DAYS};
pub use notice::Notice;
pub use occupants::Occupant;
pub use read::{DataFile, ReadPoint, Selection};
pub use source::{Discovery, PartitionSource};
pub use warehouse::{Options, Warehouse};
pub use write::{
    Attempt, DelegatedFile, Delegation, Destination, Import, Load, Origin, StagedFile, Write, WriteMode, fixed_part,
};
