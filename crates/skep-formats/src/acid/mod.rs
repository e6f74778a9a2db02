//! The files of Hive's full transactional tables.
//!
//! Such a file is ORC, and each of its rows is an *event*: the insert of a row under a [`RowId`], or its deletion. An
//! [`EventWriter`] makes one. A scan of an ORC table whose [request](crate::ScanRequest::transactional) has a
//! [`Snapshot`] gives the rows that were inserted and not deleted.

mod row_set;
mod writer;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, Int64Array, StructArray};
use arrow::datatypes::{Int32Type, Int64Type};
use skep_types::{Column, HiveType, Properties, StructField};

pub use self::row_set::{RowSet, RowSetBuilder};
pub use self::writer::{EventWriter, Events};
use crate::carrier::struct_fields;
use crate::orc::OrcFormat;
use crate::{Classes, Descriptor, Format, FormatOptions, Result, ScanColumn, ScanRequest, Split};

/// The columns of a file of events. Both that are named after transactions hold write ids.
pub(crate) const EVENT_COLUMNS: [&str; 6] =
    ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"];
/// The user metadata that Hive 3 introduced.
pub(crate) const VERSION_KEY: &str = "hive.acid.version";
/// The high bits of [`RowId::bucket`] since Hive 3.
pub(crate) const BUCKET_VERSION: i32 = 1 << 29;

/// A row's identity within its partition, which Hive shows as `ROW__ID`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId {
    /// The write that inserted it.
    pub write_id: i64,
    /// Its bucket and the statement of its write, packed.
    pub bucket: i32,
    /// Its number among the rows that share those two.
    pub row: i64,
}

impl RowId {
    /// The columns that a scan yields it in.
    pub const COLUMNS: [ScanColumn; 3] = [
        ScanColumn::Event(EventField::WriteId),
        ScanColumn::Event(EventField::Bucket),
        ScanColumn::Event(EventField::Row),
    ];

    /// The first row that a statement of a write puts into a bucket. Only twelve bits of either number count.
    pub fn first(write_id: i64, bucket: u32, statement: u16) -> Self {
        Self {
            write_id,
            bucket: BUCKET_VERSION | (bucket.cast_signed() & 0xFFF) << 16 | i32::from(statement & 0xFFF),
            row: 0,
        }
    }

    /// The virtual column `ROW__ID`.
    pub fn column() -> Column {
        Column::new("row__id", HiveType::Struct(Self::fields().into()))
    }

    /// These identities as an array of that column.
    pub fn array(ids: &[Self]) -> StructArray {
        let [write_ids, rows] = [|id: &Self| id.write_id, |id: &Self| id.row].map(|field| ids.iter().map(field));
        let buckets = Int32Array::from_iter_values(ids.iter().map(|id| id.bucket));
        Self::assemble(vec![
            Arc::new(Int64Array::from_iter_values(write_ids)),
            Arc::new(buckets),
            Arc::new(Int64Array::from_iter_values(rows)),
        ])
    }

    /// An array of that column from the [columns of a scan](RowId::COLUMNS).
    ///
    /// # Panics
    /// If the arrays are others.
    pub fn assemble(fields: Vec<ArrayRef>) -> StructArray {
        StructArray::new(struct_fields(&Self::fields()), fields, None)
    }

    fn fields() -> [StructField; 3] {
        [("writeid", HiveType::BigInt), ("bucketid", HiveType::Int), ("rowid", HiveType::BigInt)]
            .map(|(name, of)| StructField::new(name, of))
    }

    /// The identity at each position of three arrays like the fields of [`RowId::column`].
    ///
    /// # Panics
    /// If the arrays have other types.
    pub fn reader(fields: &[ArrayRef]) -> impl Fn(usize) -> Self {
        let [write_ids, rows] = [0, 2].map(|at| fields[at].as_primitive::<Int64Type>().values());
        let buckets = fields[1].as_primitive::<Int32Type>().values();
        move |at| Self { write_id: write_ids[at], bucket: buckets[at], row: rows[at] }
    }
}

/// What an event says beside its row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EventField {
    /// [`RowId::write_id`].
    WriteId = 1,
    /// [`RowId::bucket`].
    Bucket,
    /// [`RowId::row`].
    Row,
    /// The write that made the event.
    Writer,
}

impl EventField {
    pub(crate) fn column(self) -> Column {
        let hive_type = if self == Self::Bucket { HiveType::Int } else { HiveType::BigInt };
        Column { name: EVENT_COLUMNS[self as usize].into(), hive_type, comment: None }
    }
}

/// What a scan must know of each file, by its [name](Split::file_name). One that is missing gives all its rows.
pub type Snapshot = HashMap<String, FileView>;

/// Tells whether a write has committed.
pub type Committed = Arc<dyn Fn(i64) -> bool + Send + Sync>;

/// Which rows of one file a scan sees.
#[derive(Clone)]
pub struct FileView {
    /// What the file holds.
    pub role: Role,
    /// The rows of its partition that are gone.
    pub deleted: Arc<RowSet>,
    /// Given if some of its events may be of writes that have not committed.
    pub committed: Option<Committed>,
}

impl fmt::Debug for FileView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileView").field("role", &self.role).finish_non_exhaustive()
    }
}

/// What a file of a transactional table holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The insert events of a base.
    Base,
    /// Those of a delta.
    Delta,
    /// Delete events.
    Deletes,
    /// Bare rows, whose identities count up from this one.
    Rows(RowId),
}

/// Adds the rows that a file of a delete delta names.
pub fn read_deletes(file: Split, committed: Option<Committed>, deleted: &mut RowSetBuilder) -> Result<()> {
    let (properties, options) = (&Properties::new(), FormatOptions::default());
    let format = OrcFormat::new(&Descriptor { classes: Classes::ORC, properties, columns: &[], options })?;
    let view = FileView { role: Role::Deletes, deleted: Arc::default(), committed };
    let transactional = Some(Arc::new([(file.file_name.to_owned(), view)].into()));
    let mut scanner =
        format.scanner(&ScanRequest { projection: RowId::COLUMNS.into(), transactional, ..ScanRequest::new([]) })?;
    scanner.open(file)?;
    while let Some(batch) = scanner.next_batch()? {
        deleted.extend((0..batch.num_rows()).map(RowId::reader(batch.columns())));
    }
    Ok(())
}
