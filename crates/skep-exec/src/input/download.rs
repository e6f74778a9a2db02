//! An object as a file that can be read and sought in, with the next ranges on their way.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::common::runtime::SpawnedTask;
use skep_formats::Source;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::object::Object;
use crate::Result;

/// The most that one request asks for. It is above a scan's largest piece, so that each takes one request.
const REQUEST_BYTES: u64 = 49 << 20;

/// How many requests of a long sequential read are under way or unread.
const REQUESTS_AHEAD: usize = 2;

/// Waking the reader costs more than the few packets that arrive at a time, so it gets this much at once.
const DELIVERY_BYTES: usize = 2 << 20;

/// Fetching the bytes between two ranges this close is quicker than another request.
const GAP_BYTES: u64 = 256 << 10;

/// A read that nobody announced fetches at least this much, and twice as much each time that it goes on.
const LEAST_BYTES: u64 = 64 << 10;

/// A row that starts in a range may end after it, and the byte before the range tells whether one starts there.
const MARGIN_BYTES: u64 = 32 << 10;

/// Reads wait for the network, so they must not be made on a thread of the runtime.
pub(super) struct Download {
    object: Arc<Object>,
    position: u64,
    requests: Vec<Request>,
    /// The rest of a sequential read.
    waiting: VecDeque<Range<u64>>,
    is_sequential: bool,
    last_unannounced: Range<u64>,
}

impl Download {
    pub(super) fn new(object: Arc<Object>, ahead: Option<Range<u64>>) -> Self {
        let is_sequential = ahead.is_some();
        let ahead = ahead.map(|range| range.start.saturating_sub(1)..object.size().min(range.end + MARGIN_BYTES));
        let waiting = ahead.into_iter().flat_map(in_requests).collect();
        let mut download =
            Self { object, position: 0, requests: Vec::new(), waiting, is_sequential, last_unannounced: 0..0 };
        download.start_waiting();
        download
    }

    fn start_waiting(&mut self) {
        while self.requests.len() < REQUESTS_AHEAD
            && let Some(range) = self.waiting.pop_front()
        {
            self.requests.push(Request::start(&self.object, range));
        }
    }

    /// The position of the request that holds the next byte, which is made if there is none.
    fn find_request(&mut self, wanted: u64) -> usize {
        let position = self.position;
        if let Some(found) = self.requests.iter().position(|request| request.range.contains(&position)) {
            return found;
        }
        let last = self.last_unannounced.clone();
        self.requests.retain(|request| request.range.end != last.end || request.range.start < last.start);
        let grown = if position == last.end { 2 * (last.end - last.start) } else { 0 };
        let end = position + wanted.max(grown).clamp(LEAST_BYTES, REQUEST_BYTES);
        let starts = self.requests.iter().map(|request| request.range.start);
        self.last_unannounced =
            position..starts.filter(|start| *start > position).fold(end.min(self.object.size()), u64::min);
        self.requests.push(Request::start(&self.object, self.last_unannounced.clone()));
        self.requests.len() - 1
    }

    /// Lets a sequential read go on, by dropping what it has passed.
    fn move_window(&mut self) {
        if self.is_sequential {
            self.requests.retain_mut(|request| request.forget_before(self.position));
            while self.waiting.pop_front_if(|range| range.end <= self.position).is_some() {}
            self.start_waiting();
        }
    }
}

impl Read for Download {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        if space.is_empty() || self.position >= self.object.size() {
            return Ok(0);
        }
        self.move_window();
        let found = self.find_request(space.len() as u64);
        let count = self.requests[found].bytes_at(self.position)?.read(space)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Download {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.object.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl Source for Download {
    fn will_read(&mut self, ranges: &[Range<u64>]) {
        let size = self.object.size();
        let mut ranges: Vec<_> = ranges.iter().map(|range| range.start..range.end.min(size)).collect();
        ranges.retain(|range| !range.is_empty());
        let covers = |request: &Request, range: &Range<u64>| {
            request.range.start <= range.start && range.end <= request.range.end
        };
        (self.waiting, self.is_sequential) = (VecDeque::new(), false);
        self.requests.retain(|request| ranges.iter().any(|range| covers(request, range)));
        ranges.retain(|range| !self.requests.iter().any(|request| covers(request, range)));
        let requests = joined(ranges).into_iter().flat_map(in_requests);
        self.requests.extend(requests.map(|range| Request::start(&self.object, range)));
    }
}

/// The ranges in order, with those that are near each other made one.
fn joined(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let is_near = next.start <= last.end + GAP_BYTES;
        if is_near {
            last.end = last.end.max(next.end);
        }
        is_near
    });
    ranges
}

/// A range in equal parts that each fit a request.
fn in_requests(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let length = range.end.saturating_sub(range.start);
    let step = length.div_ceil(length.div_ceil(REQUEST_BYTES).max(1)).max(1);
    range.clone().step_by(step as usize).map(move |start| start..range.end.min(start + step))
}

/// A range that is arriving. Dropping it ends the transfer.
struct Request {
    range: Range<u64>,
    /// Each piece that has been taken from the channel, and where it ends.
    arrived: VecDeque<(u64, Bytes)>,
    pieces: UnboundedReceiver<Result<Vec<Bytes>>>,
    _transfer: SpawnedTask<()>,
}

impl Request {
    fn start(object: &Arc<Object>, range: Range<u64>) -> Self {
        let ((sender, pieces), object, wanted) = (unbounded_channel(), Arc::clone(object), range.clone());
        let transfer = SpawnedTask::spawn(async move {
            let (mut held, mut held_bytes) = (Vec::new(), 0);
            let hold = |piece: Bytes| {
                held_bytes += piece.len();
                held.push(piece);
                if held_bytes >= DELIVERY_BYTES {
                    held_bytes = 0;
                    drop(sender.send(Ok(std::mem::take(&mut held))));
                }
            };
            let fetched = object.fetch(wanted, hold).await;
            drop(sender.send(fetched.map(|()| held)));
        });
        Self { range, arrived: VecDeque::new(), pieces, _transfer: transfer }
    }

    /// Drops the pieces that end by a position, and says whether any of the range lies after it.
    fn forget_before(&mut self, position: u64) -> bool {
        while let Some((end, _)) = self.arrived.pop_front_if(|(end, _)| *end <= position) {
            self.range.start = end;
        }
        self.range.end > position
    }

    /// Waits for the byte at a position, and gives it with those that came along.
    fn bytes_at(&mut self, position: u64) -> io::Result<&[u8]> {
        let mut end = self.arrived.back().map_or(self.range.start, |(end, _)| *end);
        while end <= position {
            let delivery = self.pieces.blocking_recv().ok_or_else(|| io::Error::other("the transfer was stopped"))?;
            for piece in delivery.map_err(io::Error::other)? {
                end += piece.len() as u64;
                self.arrived.push_back((end, piece));
            }
        }
        let (end, piece) = &self.arrived[self.arrived.partition_point(|(end, _)| *end <= position)];
        Ok(&piece[piece.len() - (end - position) as usize..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_ranges_share_a_request_and_long_ones_are_cut_evenly() {
        let far = 10 * GAP_BYTES;
        assert_eq!(joined(vec![far..far + 1, 500..600, 0..1000, 2000..3000]), [0..3000, far..far + 1]);
        let half = REQUEST_BYTES / 2 + 1;
        assert_eq!(Vec::from_iter(in_requests(5..5 + 2 * half)), [5..5 + half, 5 + half..5 + 2 * half]);
        assert_eq!(in_requests(7..7).count(), 0);
    }
}
