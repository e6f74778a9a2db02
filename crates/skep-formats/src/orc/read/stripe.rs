//! The layout of one stripe: where its streams are, and where each row group starts in them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use skep_types::HiveType;

use super::bytes::Bits;
use super::timestamps::{Clock, writer_zone};
use crate::Result;
use crate::orc::corrupt;
use crate::orc::input::{Input, Stream};
use crate::orc::options::ReadOptions;
use crate::orc::proto::{self, ColumnEncoding, RowIndex, RowIndexEntry, StreamKind, StripeFooter, StripeInformation};
use crate::orc::tail::Tail;
use crate::value::Zone;

pub(super) struct Stripe {
    pub(super) tail: Arc<Tail>,
    pub(super) is_hybrid: bool,
    /// The zone of a writer that does not name its own.
    session_zone: Zone,
    footer: StripeFooter,
    /// Each stream's place in the file, by column and kind.
    streams: HashMap<(u32, u32), Range<u64>>,
    /// The row indexes that have been read, by column.
    indexes: HashMap<u32, Vec<RowIndexEntry>>,
}

impl Stripe {
    pub(super) fn open(
        input: &mut Input,
        tail: &Arc<Tail>,
        place: &StripeInformation,
        options: &ReadOptions,
    ) -> Result<Self> {
        input.will_read(vec![place.footer_range()]);
        let footer: StripeFooter = input.message(place.footer_range())?;
        let (mut streams, mut start) = (HashMap::with_capacity(footer.streams.len()), place.offset);
        for stream in &footer.streams {
            let end = start.saturating_add(stream.length);
            if end > place.footer_range().start {
                return Err(corrupt("a stream runs past the end of its stripe"));
            }
            streams.insert((stream.column, stream.kind), start..end);
            start = end;
        }
        let is_hybrid = tail.is_hybrid(options.assumes_hybrid);
        Ok(Self {
            tail: Arc::clone(tail),
            is_hybrid,
            session_zone: options.zone,
            footer,
            streams,
            indexes: HashMap::new(),
        })
    }

    pub(super) fn encoding(&self, id: u32) -> Result<&ColumnEncoding> {
        self.footer.columns.get(id as usize).ok_or_else(|| corrupt("a column has no encoding"))
    }

    /// A writer may leave out a stream that is empty.
    pub(super) fn stream(&self, id: u32, kind: StreamKind) -> Stream {
        Stream::new(self.range(id, kind))
    }

    /// Which of a column's values are not NULL, if any is.
    pub(super) fn present(&self, id: u32) -> Option<Bits> {
        self.streams.get(&(id, StreamKind::Present as u32)).map(|range| Bits::new(Stream::new(range.clone())))
    }

    pub(super) fn clock(&self, hive_type: &HiveType) -> Result<Clock> {
        let zone = match self.footer.writer_timezone() {
            _ if *hive_type == HiveType::TimestampLocalTz => Zone::UTC,
            "" => self.session_zone,
            name => writer_zone(name)?,
        };
        Ok(Clock::new(zone, self.tail.footer.writer == proto::JAVA_WRITER, self.is_hybrid))
    }

    /// Reads the row indexes of these columns, and says whether each has an entry for all the row groups.
    pub(super) fn read_indexes(&mut self, input: &mut Input, ids: &[u32], groups: u64) -> Result<bool> {
        input.will_read(ids.iter().map(|&id| self.range(id, StreamKind::RowIndex)).collect());
        for &id in ids {
            let RowIndex { entries } = input.message(self.range(id, StreamKind::RowIndex))?;
            if entries.len() as u64 != groups {
                self.indexes.clear();
                return Ok(false);
            }
            self.indexes.insert(id, entries);
        }
        Ok(!ids.is_empty())
    }

    pub(super) fn entry(&self, id: u32, group: usize) -> Option<&RowIndexEntry> {
        self.indexes.get(&id)?.get(group)
    }

    pub(super) fn positions(&self, id: u32, group: usize) -> &[u64] {
        self.entry(id, group).map_or(&[], |entry| &entry.positions)
    }

    fn range(&self, id: u32, kind: StreamKind) -> Range<u64> {
        self.streams.get(&(id, kind as u32)).cloned().unwrap_or(0..0)
    }
}
