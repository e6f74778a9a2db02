//! Which rows of a transactional table's file a scan sees.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Int32Type, Int64Type};
use prost::Message;

use super::binding::holds_events;
use crate::Result;
use crate::acid::{BUCKET_VERSION, EventField, FileView, Role, RowId, RowSet, VERSION_KEY};
use crate::orc::proto::ColumnStatistics;
use crate::orc::tail::Tail;
use crate::orc::{corrupt, types, unsupported};

/// How the rows that are gone are found.
#[derive(Default)]
pub(super) enum Liveness {
    /// None is.
    #[default]
    All,
    /// By their numbers in the file, since identities count up from this one. No column is read for it.
    ByPosition(RowId, Arc<RowSet>),
    /// By the identities that the events hold.
    ByEvent(FileView),
}

impl Liveness {
    /// Also gives the identity of the first row, if those of the others follow from it.
    pub(super) fn of(tail: &Tail, view: &FileView) -> Result<(Self, Option<RowId>)> {
        let first = match (view.role, holds_events(&tail.footer.types)) {
            (Role::Rows(first), false) => Some(first),
            (Role::Rows(_), true) => {
                return Err(unsupported("a file of events outside its transactional table's directories"));
            }
            (_, false) => return Err(corrupt("it is named like a transactional table's file, and holds no events")),
            (Role::Deletes, true) => None,
            (role, true) => first_if_consecutive(tail, role)?.filter(|_| view.committed.is_none()),
        };
        let liveness = match first {
            _ if view.deleted.is_empty() && view.committed.is_none() => Self::All,
            Some(first) => Self::ByPosition(first, Arc::clone(&view.deleted)),
            None => Self::ByEvent(view.clone()),
        };
        Ok((liveness, first))
    }

    /// Whether it needs a field of each event.
    pub(super) fn reads(&self, field: EventField) -> bool {
        matches!(self, Self::ByEvent(view) if field != EventField::Writer || view.committed.is_some())
    }
}

/// Which events count, unless all do, given their fields in the order of [`EventField`].
pub(super) fn live_events(view: &FileView, fields: &[ArrayRef]) -> Option<BooleanBuffer> {
    let (id_at, numbers) = (RowId::reader(fields), |at: usize| fields[at].as_primitive::<Int64Type>().values());
    let (rows, buckets) = (numbers(2), fields[1].as_primitive::<Int32Type>().values());
    if let Some(committed) = &view.committed {
        return Some(&view.deleted.lacks(rows.len(), id_at) & &numbers(3).iter().map(|&id| committed(id)).collect());
    }
    // Most batches are of one write and bucket. Then it is the deleted rows that are looked up, being fewer.
    let last = rows.len().checked_sub(1)?;
    let is_one_run = numbers(0)[1..] == numbers(0)[..last] && buckets[1..] == buckets[..last];
    if is_one_run && rows.iter().zip(&rows[1..]).fold(true, |rises, (row, next)| rises & (row < next)) {
        return view.deleted.lacks_rising(id_at(0), rows);
    }
    Some(view.deleted.lacks(rows.len(), id_at))
}

/// Asks the file's statistics, which also give away the layout of Hive 1 and 2.
fn first_if_consecutive(tail: &Tail, role: Role) -> Result<Option<RowId>> {
    let fields = types::fields(&tail.footer.types, 0);
    let [operations, write_ids, buckets, rows] = [0, 1, 2, 3].map(|position| {
        let encoded = tail.footer.statistics.get(fields[position].1 as usize)?;
        let integers = ColumnStatistics::decode(encoded.clone()).ok()?.integers?;
        integers.minimum.zip(integers.maximum)
    });
    let is_versioned = tail.footer.metadata.iter().any(|item| item.name == VERSION_KEY);
    // Hive 3 reads the base of an upgraded table, which keeps its bare bucket numbers.
    let has_bare_buckets =
        role == Role::Delta && !is_versioned && buckets.is_some_and(|(_, most)| most < BUCKET_VERSION.into());
    if has_bare_buckets || operations.is_some_and(|(_, most)| most > 0) {
        return Err(unsupported(
            "the transactional layout of Hive 1 and 2, whose deltas mix inserts, updates and deletes,",
        ));
    }
    let only = |bounds: Option<(i64, i64)>| bounds.filter(|(least, most)| least == most).map(|(value, _)| value);
    let rows = rows.filter(|(first, last)| first <= last && last.abs_diff(*first).checked_add(1) == Some(tail.rows()));
    let bucket = only(buckets).and_then(|bucket| bucket.try_into().ok());
    Ok(only(write_ids).zip(bucket).zip(rows).map(|((write_id, bucket), (row, _))| RowId { write_id, bucket, row }))
}
