//! Opening a thread's ranges in order, and those on a distant store ahead of their turn.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::sync::Arc;

use datafusion::common::runtime::SpawnedTask;

use super::listed::TableFiles;
use super::pieces::FileRange;
use crate::input::{Input, Supply};
use crate::{Error, Result};

/// More is opened while less than this is waiting for its turn.
const BYTES_AHEAD: u64 = 12 << 20;
const FILES_AHEAD: usize = 32;

pub(super) struct Opener<Ranges: Iterator> {
    files: Arc<TableFiles>,
    ranges: Peekable<Ranges>,
    ahead: VecDeque<(FileRange, SpawnedTask<Result<Input>>)>,
}

impl<Ranges: Iterator<Item = FileRange>> Opener<Ranges> {
    pub(super) fn new(files: Arc<TableFiles>, ranges: Ranges) -> Self {
        Self { files, ranges: ranges.peekable(), ahead: VecDeque::new() }
    }

    pub(super) async fn next(&mut self) -> Result<Option<(FileRange, Input)>> {
        let (range, input) = if let Some((range, opening)) = self.ahead.pop_front() {
            self.open_ahead_of(&range);
            (range, opening.join_unwind().await.map_err(|stopped| Error::io("open a file")(stopped.into()))??)
        } else {
            let Some(range) = self.ranges.next() else { return Ok(None) };
            let input = open(&self.files, &range).await?;
            if input.supply != Supply::Disk {
                self.open_ahead_of(&range);
            }
            (range, input)
        };
        Ok(Some((range, input)))
    }

    /// Starts on the next ranges, as long as they are on this one's store.
    fn open_ahead_of(&mut self, range: &FileRange) {
        let location = |range: &FileRange| &self.files.files[range.file].data.location;
        while self.ahead.len() < FILES_AHEAD
            && self.ahead.iter().map(|(range, _)| range.bytes.end - range.bytes.start).sum::<u64>() < BYTES_AHEAD
            && let Some(next) = self.ranges.next_if(|next| location(next).is_on_store_of(location(range)))
        {
            let (files, range) = (Arc::clone(&self.files), next.clone());
            self.ahead.push_back((next, SpawnedTask::spawn(async move { open(&files, &range).await })));
        }
    }
}

async fn open(files: &TableFiles, range: &FileRange) -> Result<Input> {
    let file = &files.files[range.file];
    let ahead = files.formats[file.format].1.is_sequential().then(|| range.bytes.clone());
    Input::open(&files.scope.warehouse, &file.data, ahead).await
}
