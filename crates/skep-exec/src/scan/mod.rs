//! Reading tables.
//!
//! The binder plans over a [`HiveTable`]. Once the optimizer has pushed filters into it, [`list`] prunes its partitions
//! and lists their files, which gives a [`ListedTable`]. That cuts the files into pieces, which the threads of a
//! `FileScan` take in turn and decode.

mod layout;
mod listed;
mod pieces;
mod reader;
mod source;
mod table;

pub(crate) use listed::{ListedTable, list};
pub(crate) use source::RowOrder;
pub(crate) use table::HiveTable;
