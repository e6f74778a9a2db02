//! A split of a container, read through a buffer. No length is trusted beyond the bytes that the file has.

use std::io::{self, ErrorKind, SeekFrom};
use std::ops::Range;

use memchr::memmem;

use super::MAX_BLOCK_BYTES;
use super::header::{Header, Kind, SYNC_ESCAPE};
use super::writable::{Unread, number_size};
use crate::codec::BlockDecompressor;
use crate::signature::not_the_format;
use crate::{Codec, Error, Result, Source, Split};

/// How much is read at once where little is needed: a header, or the rest of a record past the split's end.
const LITTLE: usize = 4096;
const MUCH: usize = 256 << 10;

pub(super) struct Input {
    kind: Kind,
    source: Box<dyn Source>,
    length: u64,
    /// The buffer is filled up to here with more than is needed.
    ahead_until: u64,
    /// A sync marker that starts here or later is another split's.
    end: u64,
    sync: [u8; 16],
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// Where in the file the first unread byte is.
    offset: u64,
    decompressor: BlockDecompressor,
}

impl Input {
    pub(super) fn new(kind: Kind) -> Self {
        Self {
            kind,
            source: Box::new(io::Cursor::new([])),
            length: 0,
            ahead_until: 0,
            end: 0,
            sync: [0; 16],
            buffer: Vec::new(),
            unread: 0..0,
            offset: 0,
            decompressor: BlockDecompressor::default(),
        }
    }

    /// Reads the header and moves to the split's first record. An empty split has neither.
    pub(super) fn open(&mut self, split: Split) -> Result<Option<Header>> {
        let Split { file_length, range, source, .. } = split;
        (self.source, self.length, self.end) = (source, file_length, range.end.min(file_length));
        (self.unread, self.offset, self.ahead_until) = (0..0, 0, 0);
        let header = (range.start < self.end).then(|| self.find_first_record(range.start)).transpose();
        if !matches!(header, Ok(Some(_))) {
            self.close();
        }
        header
    }

    fn find_first_record(&mut self, start: u64) -> Result<Header> {
        let header = Header::read(self, self.kind)?;
        (self.sync, self.ahead_until) = (header.sync, self.end);
        if start > 0 {
            self.skip(start.saturating_sub(self.offset) as usize)?;
            self.skip_to_sync()?;
        }
        if self.kind == Kind::Columns {
            self.ahead_until = 0;
        }
        Ok(header)
    }

    fn skip_to_sync(&mut self) -> Result<()> {
        let marker = [&SYNC_ESCAPE[..], &self.sync].concat();
        let finder = memmem::Finder::new(&marker);
        while self.offset < self.end && self.left() >= marker.len() as u64 {
            self.fill(marker.len())?;
            let held = &self.buffer[self.unread.clone()];
            match finder.find(held) {
                Some(before) => return self.skip(before),
                None => self.skip(held.len() + 1 - marker.len())?,
            }
        }
        self.close();
        Ok(())
    }

    /// Lets go of the file.
    fn close(&mut self) {
        self.source = Box::new(io::Cursor::new([]));
        (self.unread, self.length) = (0..0, self.offset);
    }

    /// Passes a sync marker if one comes next, and says whether it did. It gives `None` at the end of the split.
    #[inline]
    pub(super) fn next_record(&mut self) -> Result<Option<bool>> {
        let mut synced = false;
        while self.left() > 0 {
            self.fill(4)?;
            if !self.buffer[self.unread.clone()].starts_with(&SYNC_ESCAPE) {
                return Ok(Some(synced));
            }
            let (is_own, sync) = (self.offset < self.end, self.sync);
            if self.take(20)?[4..] != sync {
                return Err(self.damaged("a sync marker differs from the header's"));
            } else if !is_own {
                break;
            }
            synced = true;
        }
        self.close();
        Ok(None)
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    #[inline]
    pub(super) fn left(&self) -> u64 {
        self.length - self.offset
    }

    #[inline]
    pub(super) fn take(&mut self, length: usize) -> Result<&[u8]> {
        self.fill(length)?;
        self.unread.start += length;
        self.offset += length as u64;
        Ok(&self.buffer[self.unread.start - length..self.unread.start])
    }

    pub(super) fn skip(&mut self, length: usize) -> Result<()> {
        self.check_length(length)?;
        self.unread.start += length.min(self.unread.len());
        self.offset += length as u64;
        Ok(())
    }

    /// A length of four bytes.
    #[inline]
    pub(super) fn int(&mut self) -> Result<usize> {
        let length = Unread(self.take(4)?).array().and_then(|bytes| i32::from_be_bytes(bytes).try_into().ok());
        length.ok_or_else(|| self.damaged("a length is negative"))
    }

    /// A length as a `VInt`.
    pub(super) fn length(&mut self) -> Result<usize> {
        self.fill(1)?;
        let size = number_size(self.buffer[self.unread.start]);
        Unread(self.take(size)?).length().ok_or_else(|| self.damaged("a length is out of range"))
    }

    /// Appends the next `length` bytes to `out`, decompressed if there is a codec. `out` may grow by `most`.
    pub(super) fn append(&mut self, length: usize, codec: Option<Codec>, most: usize, out: &mut Vec<u8>) -> Result<()> {
        self.take(length)?;
        let stored = &self.buffer[self.unread.start - length..self.unread.start];
        let fits = match codec.filter(|_| length > 0) {
            Some(codec) => self.decompressor.decompress(codec, stored, most, out)?,
            None => (length <= most).then(|| out.extend_from_slice(stored)).is_some(),
        };
        if fits { Ok(()) } else { Err(self.too_large()) }
    }

    pub(super) fn damaged(&self, reason: &'static str) -> Error {
        self.kind.damaged(self.offset, reason)
    }

    pub(super) fn too_large(&self) -> Error {
        Error::BlockTooLarge { offset: self.offset }
    }

    /// The error for a file that does not open as its table's format does.
    pub(super) fn foreign(&mut self) -> Error {
        not_the_format(self.kind.name(), self.source.as_mut(), self.length)
    }

    fn check_length(&self, length: usize) -> Result<()> {
        if length as u64 <= self.left() { Ok(()) } else { Err(self.damaged("it ends inside a record")) }
    }

    /// Makes sure that this many bytes are held.
    #[inline]
    fn fill(&mut self, needed: usize) -> Result<()> {
        if self.unread.len() < needed { self.read(needed) } else { Ok(()) }
    }

    fn read(&mut self, needed: usize) -> Result<()> {
        self.check_length(needed)?;
        if needed > MAX_BLOCK_BYTES {
            return Err(self.too_large());
        }
        let ahead = self.ahead_until.saturating_sub(self.offset).min(MUCH as u64) as usize;
        let (held, wanted) = (self.unread.len(), self.left().min(needed.max(ahead).max(LITTLE) as u64) as usize);
        self.buffer.resize(self.buffer.len().max(wanted), 0);
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..held;
        self.source.seek(SeekFrom::Start(self.offset + held as u64))?;
        self.source.read_exact(&mut self.buffer[held..wanted]).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => self.damaged("it is shorter than it was listed"),
            _ => error.into(),
        })?;
        self.unread.end = wanted;
        Ok(())
    }
}
