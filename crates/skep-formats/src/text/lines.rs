//! A split of a file as blocks of whole lines. LF, CR LF and a lone CR each end a line.

use std::io::{self, ErrorKind, Read, SeekFrom};
use std::ops::Range;

use memchr::{memchr2, memrchr2};

use super::scanner::Records;
use super::{Margins, signature};
use crate::decode::PADDING;
use crate::{Codec, Error, MAX_LINE_BYTES, Result, Source, Split, codec};

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How far past a split's end the first read goes, in the hope of finishing its last line.
const LOOKAHEAD: u64 = 4096;

/// One or more whole lines, the last one ended too, with [`PADDING`] on both sides.
pub(super) struct Block<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) range: Range<usize>,
    /// Set only if a container's records hold line breaks as data: each record, without the LF that follows it.
    pub(super) records: Option<&'a [Range<usize>]>,
}

impl<'a> Block<'a> {
    pub(super) fn text(&self) -> &'a [u8] {
        &self.bytes[self.range.clone()]
    }

    /// Each line without its ending, as a range of `bytes`.
    pub(super) fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut start, mut records) = (self.range.start, self.records.map(<[_]>::iter));
        std::iter::from_fn(move || {
            if let Some(records) = &mut records {
                return records.next().cloned();
            }
            let (end, next) = line_end(&self.bytes[start..self.range.end])?;
            let line = start..start + end;
            start += next;
            Some(line)
        })
    }
}

/// Where the first line ends, and where the next starts.
fn line_end(text: &[u8]) -> Option<(usize, usize)> {
    let end = memchr2(b'\n', b'\r', text)?;
    Some((end, end + 1 + usize::from(text[end..].starts_with(b"\r\n"))))
}

/// The length of the text up to and with its last line break.
fn whole_lines(text: &[u8]) -> usize {
    memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

enum Input {
    Closed,
    Plain { source: Box<dyn Source>, length: u64 },
    Compressed(Box<dyn Read + Send>),
}

/// Reads the lines that start inside a split, and keeps its buffer for the next.
pub(super) struct LineReader {
    margins: Margins,
    block_bytes: usize,
    input: Input,
    buffer: Vec<u8>,
    /// `buffer[head..tail]` is read and not handed out. Up to `ready` it is whole lines that are no part of the footer.
    head: usize,
    ready: usize,
    tail: usize,
    /// Where in the file `head` is.
    offset: u64,
    /// A line that starts here or later is another split's.
    end: u64,
    header_left: usize,
    /// The block last handed out: its offset in the file and its place in the buffer.
    current: (u64, Range<usize>),
}

impl Records for LineReader {
    fn open(&mut self, split: Split) -> Result<()> {
        self.open_split(split)
    }

    fn advance(&mut self) -> Result<bool> {
        Ok(self.next()?.map(|block| self.current = block).is_some())
    }

    fn block(&self) -> Block<'_> {
        Block { bytes: &self.buffer, range: self.current.1.clone(), records: None }
    }

    fn offsets(&self) -> Vec<i64> {
        let (offset, range) = &self.current;
        self.block().lines().map(|line| (offset + (line.start - range.start) as u64).cast_signed()).collect()
    }
}

impl LineReader {
    pub(super) fn new(margins: Margins, block_bytes: usize) -> Self {
        let (head, ready, tail) = (PADDING, PADDING, PADDING);
        let buffer = vec![0; 2 * PADDING];
        Self {
            margins,
            block_bytes,
            input: Input::Closed,
            buffer,
            head,
            ready,
            tail,
            offset: 0,
            end: 0,
            header_left: 0,
            current: (0, PADDING..PADDING),
        }
    }

    fn open_split(&mut self, split: Split) -> Result<()> {
        let Split { file_name, file_length: length, range, source } = split;
        self.close();
        let codec = Codec::of_file(file_name)?;
        // A compressed file belongs whole to the split that holds its first byte.
        if range.start >= range.end.min(length) || (codec.is_some() && range.start > 0) {
            return Ok(());
        }
        self.input = Input::Plain { source, length };
        self.header_left = self.margins.header;
        if range.start > 0 {
            return self.open_inside(range);
        }
        self.seek(0)?;
        self.end = range.end;
        if let Some(codec) = codec
            && let Input::Plain { source, .. } = std::mem::replace(&mut self.input, Input::Closed)
        {
            self.input = Input::Compressed(codec.decompress(source, length)?);
            self.end = u64::MAX;
        }
        self.check_signature()
    }

    /// Lets go of the file.
    fn close(&mut self) {
        self.input = Input::Closed;
        (self.head, self.ready, self.tail, self.end) = (PADDING, PADDING, PADDING, 0);
    }

    fn check_signature(&mut self) -> Result<()> {
        self.read(self.wanted().max(signature::LONGEST))?;
        let head = &self.buffer[self.head..self.tail];
        match &mut self.input {
            Input::Plain { source, length } => signature::check(head, Some((source.as_mut(), *length))),
            _ => signature::check(head, None),
        }
    }

    /// Moves to the first line that starts in the range, having counted the header lines before it.
    fn open_inside(&mut self, range: Range<u64>) -> Result<()> {
        if self.header_left > 0 {
            self.seek(0)?;
            while self.header_left > 0 && self.offset < range.start {
                self.end = range.start.min(self.offset + LOOKAHEAD);
                if !self.skip_line(range.end)? {
                    break;
                }
                self.header_left -= 1;
            }
        }
        self.end = range.end;
        // If the byte before the range ends a line, this skips only that byte.
        self.seek(range.start - 1)?;
        if !self.skip_line(range.end)? {
            self.close();
        }
        Ok(())
    }

    /// Drops bytes up to the next line's start, without holding them. Gives up at `limit`, or at the file's end.
    fn skip_line(&mut self, limit: u64) -> Result<bool> {
        loop {
            let settled = self.settled();
            let (found, length) = (line_end(settled), settled.len());
            self.consume(found.map_or(length, |(_, next)| next));
            if found.is_some() || self.offset >= limit || self.read(self.wanted())? == 0 {
                return Ok(found.is_some());
            }
        }
    }

    fn seek(&mut self, offset: u64) -> io::Result<()> {
        if let Input::Plain { source, .. } = &mut self.input {
            source.seek(SeekFrom::Start(offset))?;
        }
        (self.head, self.ready, self.tail, self.offset) = (PADDING, PADDING, PADDING, offset);
        Ok(())
    }

    fn consume(&mut self, bytes: usize) {
        self.head += bytes;
        self.offset += bytes as u64;
    }

    /// What is held, but for a last CR, which an LF may still follow.
    fn settled(&self) -> &[u8] {
        let held = &self.buffer[self.head..self.tail];
        held.strip_suffix(b"\r").unwrap_or(held)
    }

    /// The next lines, as their offset in the file and a range of the buffer.
    fn next(&mut self) -> Result<Option<(u64, Range<usize>)>> {
        loop {
            if self.offset >= self.end || (self.head >= self.ready && !self.fill()?) {
                self.close();
                return Ok(None);
            }
            let lines = &self.buffer[self.head..self.ready];
            // The block ends with the line that holds this byte.
            let last = (self.end - self.offset).min(self.block_bytes as u64) as usize - 1;
            let last = if self.header_left > 0 { 0 } else { last.min(lines.len() - 1) };
            let length = line_end(&lines[last..]).map_or(lines.len(), |(_, next)| last + next);
            let mark = if self.offset == 0 && lines.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            let block = (self.offset + mark as u64, self.head + mark..self.head + length);
            self.consume(length);
            if self.header_left == 0 {
                return Ok(Some(block));
            }
            self.header_left -= 1;
        }
    }

    /// Reads until a line is ready, or says that none is left.
    fn fill(&mut self) -> Result<bool> {
        let mut ended = false;
        loop {
            let mut lines = &self.settled()[..whole_lines(self.settled())];
            for _ in 0..self.margins.footer {
                let Some((_, line)) = lines.split_last() else { break };
                let line = if lines.ends_with(b"\r\n") { &line[..line.len() - 1] } else { line };
                lines = &line[..whole_lines(line)];
            }
            self.ready = self.head + lines.len();
            if self.ready > self.head || ended {
                return Ok(self.ready > self.head);
            }
            let held = self.tail - self.head;
            if held > MAX_LINE_BYTES + 1 {
                return Err(Error::LineTooLong { offset: self.offset });
            }
            // Doubling keeps the cost of a long line linear.
            ended = self.read(self.wanted().max(held).min(MAX_LINE_BYTES + 2 - held))? == 0;
            let rest = &self.buffer[self.head..self.tail];
            if ended && rest.last().is_some_and(|last| *last != b'\n') && (self.offset, rest) != (0, BYTE_ORDER_MARK) {
                self.buffer[self.tail] = b'\n';
                self.tail += 1;
                self.input = Input::Closed;
            }
        }
    }

    /// How many bytes are worth reading next.
    fn wanted(&self) -> usize {
        let left = self.end.saturating_sub(self.offset + (self.tail - self.head) as u64);
        left.saturating_add(LOOKAHEAD).min(self.block_bytes as u64) as usize
    }

    /// Moves what is held to the front and reads up to `wanted` bytes after it. It gives 0 only at the file's end.
    fn read(&mut self, mut wanted: usize) -> Result<usize> {
        let held = self.tail - self.head;
        if let Input::Plain { length, .. } = self.input {
            wanted = length.saturating_sub(self.offset + held as u64).min(wanted as u64) as usize;
        }
        // Reads land on a multiple of the padding, and one byte is spare for a last line's missing end.
        let start = PADDING + held.next_multiple_of(PADDING);
        if self.buffer.len() < start + wanted + 1 + PADDING {
            self.buffer.resize(start + wanted + 1 + PADDING, 0);
        }
        self.buffer.copy_within(self.head..self.tail, start - held);
        let space = &mut self.buffer[start..start + wanted];
        let count = match &mut self.input {
            Input::Closed => 0,
            Input::Compressed(stream) => read_fully(stream, space).map_err(codec::failure)?,
            Input::Plain { source, length } => match read_fully(source, space)? {
                count if count == wanted => count,
                _ => {
                    let message = format!("the file is shorter than the {length} bytes that were listed");
                    return Err(io::Error::new(ErrorKind::UnexpectedEof, message).into());
                }
            },
        };
        (self.head, self.ready, self.tail) = (start - held, start - held, start + count);
        Ok(count)
    }
}

/// Fills the space, unless the input ends first.
fn read_fully(input: &mut impl Read, space: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < space.len() {
        match input.read(&mut space[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
