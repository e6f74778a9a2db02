//! The bytes of the file being read, and its streams once they are decompressed.

use std::io::{ErrorKind, SeekFrom};
use std::ops::Range;

use prost::Message;
use prost::bytes::Bytes;

use super::compression::{Codec, Compression, DEFAULT_BLOCK, Decompressor, HEADER_BYTES, parse_header};
use super::{corrupt, unsupported};
use crate::{Result, Source};

/// How far a decoder may look past the bytes that it asked for.
pub(super) const PADDING: usize = 128;
/// How much of an uncompressed stream is read at once.
const PLAIN_BLOCK: usize = 64 << 10;
/// The most that a footer or an index may expand to.
const LARGEST_MESSAGE: usize = 128 << 20;

/// What a thread keeps from file to file.
#[derive(Default)]
pub(super) struct Buffers {
    /// Starts with the bytes last read.
    window: Vec<u8>,
    block: Vec<u8>,
    decompressor: Decompressor,
}

/// An open file.
pub(super) struct Input {
    source: Box<dyn Source>,
    pub(super) length: u64,
    pub(super) compression: Compression,
    pub(super) buffers: Buffers,
    /// Which bytes of the file the window holds. The source stands at their end.
    held: Option<Range<u64>>,
}

impl Input {
    pub(super) fn new(source: Box<dyn Source>, length: u64, buffers: Buffers) -> Self {
        let compression = Compression { codec: Codec::None, block: DEFAULT_BLOCK };
        Self { source, length, compression, buffers, held: None }
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.compression.codec != Codec::None
    }

    /// How far past a position of the row index the rows before it may make a stream read.
    pub(super) fn lookahead(&self) -> u64 {
        2 * if self.is_compressed() { self.compression.block + HEADER_BYTES } else { PLAIN_BLOCK } as u64
    }

    /// Tells the source of the ranges that are read next.
    pub(super) fn will_read(&mut self, mut ranges: Vec<Range<u64>>) {
        ranges.retain(|range| !range.is_empty());
        if ranges.iter().any(|range| self.in_window(range).is_none()) {
            ranges.sort_by_key(|range| range.start);
            ranges.dedup_by(|next, last| {
                let touches = next.start <= last.end;
                last.end = if touches { last.end.max(next.end) } else { last.end };
                touches
            });
            self.source.will_read(&ranges);
        }
    }

    pub(super) fn bytes(&mut self, range: Range<u64>) -> Result<&[u8]> {
        let held = self.fetch(range)?;
        Ok(&self.buffers.window[held])
    }

    /// Decompresses and decodes the message in a range of the file.
    pub(super) fn message<M: Message + Default>(&mut self, range: Range<u64>) -> Result<M> {
        let mut stream = Stream::new(range);
        if stream.want(self, LARGEST_MESSAGE + 1)? {
            return Err(unsupported(format!("a footer or index of more than {} MiB", LARGEST_MESSAGE >> 20)));
        }
        M::decode(Bytes::copy_from_slice(stream.bytes())).map_err(|error| corrupt(error.to_string()))
    }

    /// The error for a file of another format.
    pub(super) fn not_orc(&mut self) -> crate::Error {
        self.held = None;
        crate::signature::not_the_format(super::MAGIC, &mut *self.source, self.length)
    }

    fn in_window(&self, range: &Range<u64>) -> Option<Range<usize>> {
        let held = self.held.as_ref().filter(|held| held.start <= range.start && range.end <= held.end)?;
        Some((range.start - held.start) as usize..(range.end - held.start) as usize)
    }

    /// Brings a range into the window, and says where it is there.
    fn fetch(&mut self, range: Range<u64>) -> Result<Range<usize>> {
        if let Some(held) = self.in_window(&range) {
            return Ok(held);
        }
        if self.held.take().is_none_or(|held| held.end != range.start) {
            self.source.seek(SeekFrom::Start(range.start))?;
        }
        let length = (range.end - range.start) as usize;
        self.source.read_exact(room(&mut self.buffers.window, 0, length)).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => corrupt("it is shorter than it was listed"),
            _ => error.into(),
        })?;
        self.held = Some(range);
        Ok(0..length)
    }

    /// Puts the first chunk of a range at `out[at..]`. Gives its length there, and where the next chunk starts.
    fn chunk(&mut self, range: Range<u64>, out: &mut Vec<u8>, at: usize) -> Result<(usize, u64)> {
        let (body, is_stored) = if self.is_compressed() {
            let part = |start: u64, length: usize| {
                let end = start + length as u64;
                if end <= range.end { Ok(start..end) } else { Err(corrupt("a chunk runs past the end of its stream")) }
            };
            let header = part(range.start, HEADER_BYTES)?;
            let (length, is_stored) = parse_header(self.bytes(header.clone())?);
            (part(header.end, length)?, is_stored)
        } else {
            (range.start..range.end.min(range.start + PLAIN_BLOCK as u64), true)
        };
        let held = self.fetch(body.clone())?;
        let Buffers { window, block, decompressor } = &mut self.buffers;
        let (chunk, Compression { codec, block: most }) = (&window[held], self.compression);
        let expanded = if is_stored {
            chunk
        } else if chunk.len() >= most / 16 || out.len() >= at + most {
            return Ok((decompressor.expand(codec, chunk, room(out, at, most))?, body.end));
        } else {
            // The many short streams of a small or wide file do not get a whole block each.
            let length = decompressor.expand(codec, chunk, room(block, 0, most))?;
            &block[..length]
        };
        room(out, at, expanded.len()).copy_from_slice(expanded);
        Ok((expanded.len(), body.end))
    }
}

/// A part of a buffer, which grows to hold it and the padding.
pub(super) fn room<T: Copy + Default>(buffer: &mut Vec<T>, at: usize, length: usize) -> &mut [T] {
    if buffer.len() < at + length + PADDING {
        buffer.resize(at + length + PADDING, T::default());
    }
    &mut buffer[at..at + length]
}

/// A stream, decompressed a chunk at a time. Its buffer grows with the bytes that are there, whatever is asked for.
pub(super) struct Stream {
    pub(super) range: Range<u64>,
    /// Where in the file the next chunk starts.
    next: u64,
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// Where the last chunk starts, in the file and in the buffer.
    last_chunk: Option<(u64, usize)>,
}

impl Stream {
    pub(super) fn new(range: Range<u64>) -> Self {
        Self { next: range.start, range, buffer: Vec::new(), unread: 0..0, last_chunk: None }
    }

    /// The unread bytes that are at hand.
    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    /// The same bytes, and [`PADDING`] more of no meaning once a chunk has been read.
    #[inline]
    pub(super) fn padded(&self) -> &[u8] {
        &self.buffer[self.unread.start..]
    }

    #[inline]
    pub(super) fn advance(&mut self, length: usize) {
        self.unread.start += length;
    }

    /// Has this many bytes at hand, or else all that are left. Says whether there were enough.
    #[inline]
    pub(super) fn want(&mut self, input: &mut Input, length: usize) -> Result<bool> {
        while self.unread.len() < length {
            if self.next >= self.range.end {
                return Ok(false);
            }
            self.load(input)?;
        }
        Ok(true)
    }

    /// Reads this many bytes, and gives them as [`Stream::padded`] does.
    pub(super) fn take(&mut self, input: &mut Input, length: usize) -> Result<&[u8]> {
        if !self.want(input, length)? {
            return Err(ends_early());
        }
        let start = self.unread.start;
        self.advance(length);
        room(&mut self.buffer, start, length);
        Ok(&self.buffer[start..])
    }

    /// Moves to a position of the row index.
    pub(super) fn seek(&mut self, input: &mut Input, positions: &mut Positions) -> Result<()> {
        let offset = self.range.start.saturating_add(positions.next()?);
        let mut within = if input.is_compressed() { positions.next()? } else { 0 };
        match self.last_chunk {
            Some((start, at))
                if start == offset || (!input.is_compressed() && (start..self.next).contains(&offset)) =>
            {
                self.unread.start = at;
                within += offset - start;
            }
            _ => (self.next, self.unread, self.last_chunk) = (offset, 0..0, None),
        }
        self.take(input, within.try_into().map_err(|_| ends_early())?).map(drop)
    }

    fn load(&mut self, input: &mut Input) -> Result<()> {
        let kept = self.unread.len();
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
        }
        let (length, next) = input.chunk(self.next..self.range.end, &mut self.buffer, kept)?;
        room(&mut self.buffer, kept, length);
        (self.last_chunk, self.next, self.unread) = (Some((self.next, kept)), next, 0..kept + length);
        Ok(())
    }
}

pub(super) fn ends_early() -> crate::Error {
    corrupt("a stream ends before its values do")
}

/// The numbers of a row index entry, which a column's streams take in turn.
pub(super) struct Positions<'a>(pub(super) &'a [u64]);

impl Positions<'_> {
    pub(super) fn next(&mut self) -> Result<u64> {
        self.0.split_off_first().copied().ok_or_else(|| corrupt("an entry of the row index is too short"))
    }
}
