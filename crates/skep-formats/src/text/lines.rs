//! A split of a file as blocks of whole lines. LF, CR LF and a lone CR each end a line.

use std::io::{self, ErrorKind, Read, SeekFrom};
use std::ops::Range;

use memchr::{memchr2, memrchr2};

use super::scanner::Records;
use super::{Margins, hints};
use crate::decode::PADDING;
use crate::{Codec, Error, MAX_LINE_BYTES, Result, Source, Split, codec, signature};

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How far past a split's end the first read goes, in the hope of finishing its last line.
const LOOKAHEAD: u64 = 4096;

/// One or more whole lines, the last one ended too, with [`PADDING`] on both sides.
pub(super) struct Block<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) range: Range<usize>,
    /// Set if records may hold line breaks as data: each record, without the line break that follows it.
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
pub(super) fn line_end(text: &[u8]) -> Option<(usize, usize)> {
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
    header: Vec<u8>,
    /// Where the first line after the header starts, once a split has opened past it.
    first_row: Option<u64>,
    /// The block last handed out: its offset in the file and its place in the buffer.
    current: (u64, Range<usize>),
}

impl Records for LineReader {
    fn open(&mut self, split: Split) -> Result<()> {
        self.open_split(split)
    }

    fn advance(&mut self) -> Result<bool> {
        Ok(self.next_length()?.map(|length| self.take(length)).is_some())
    }

    fn block(&self) -> Block<'_> {
        Block { bytes: &self.buffer, range: self.current.1.clone(), records: None }
    }

    fn offsets(&self) -> Vec<i64> {
        self.offsets_of(&self.block())
    }

    fn header(&self) -> &[u8] {
        &self.header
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
            header: Vec::new(),
            first_row: None,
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
        (self.input, self.first_row) = (Input::Closed, None);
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
        self.offset = 0;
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
        self.first_row = (self.header_left == 0).then_some(self.offset);
        self.move_to(range)
    }

    /// Moves to the first line that starts in the range, and reads no line that starts after it.
    pub(super) fn move_to(&mut self, range: Range<u64>) -> Result<()> {
        self.end = range.end;
        // If the byte before the range ends a line, this skips only that byte.
        self.seek(range.start.saturating_sub(1))?;
        if range.start > 0 && !self.skip_line(range.end)? {
            self.close();
        }
        Ok(())
    }

    pub(super) fn end_at(&mut self, end: u64) {
        self.end = end;
    }

    /// Of a split that was just opened, if it has lines and rows come before them: where the file's rows start, and the
    /// range in which the split's lines do.
    pub(super) fn inner_range(&self) -> Option<(u64, Range<u64>)> {
        self.first_row.filter(|first| *first < self.offset && self.offset < self.end).zip(Some(self.offset..self.end))
    }

    /// Where in the file the next line starts.
    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// Where in the file each record of the current block starts.
    pub(super) fn offsets_of(&self, block: &Block) -> Vec<i64> {
        block.lines().map(|line| (self.current.0 + (line.start - block.range.start) as u64).cast_signed()).collect()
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

    /// The length of the next block, which starts the [ready](Self::ready) lines.
    pub(super) fn next_length(&mut self) -> Result<Option<usize>> {
        loop {
            if self.offset >= self.end || (self.head >= self.ready && !self.grow(0)?) {
                self.close();
                return Ok(None);
            }
            let lines = &self.buffer[self.head..self.ready];
            // The block ends with the line that holds this byte.
            let last = (self.end - self.offset).min(self.block_bytes as u64) as usize - 1;
            let last = if self.header_left > 0 { 0 } else { last.min(lines.len() - 1) };
            let length = line_end(&lines[last..]).map_or(lines.len(), |(_, next)| last + next);
            let mark = if self.offset == 0 && lines.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            if self.header_left == 0 {
                self.consume(mark);
                return Ok(Some(length - mark));
            }
            lines[mark..length.min(hints::LONGEST_LINE)].clone_into(&mut self.header);
            self.consume(length);
            self.header_left -= 1;
        }
    }

    /// Makes a block of this much of the ready lines.
    pub(super) fn take(&mut self, length: usize) {
        self.current = (self.offset, self.head..self.head + length);
        self.consume(length);
    }

    /// The whole lines that are read and not handed out. They may run past the split's end.
    pub(super) fn ready(&self) -> &[u8] {
        &self.buffer[self.head..self.ready.max(self.head)]
    }

    /// Reads until another line is ready, or says that none is left. If it reads, it goes to about `bytes` at least.
    pub(super) fn grow(&mut self, bytes: usize) -> Result<bool> {
        let before = self.ready().len();
        let mut ended = false;
        loop {
            let read_to = self.offset + (self.tail - self.head) as u64;
            ended |= matches!(self.input, Input::Plain { length, .. } if read_to >= length);
            if ended {
                self.end_last_line();
            }
            let mut lines = &self.settled()[..whole_lines(self.settled())];
            for _ in 0..self.margins.footer {
                let Some((_, line)) = lines.split_last() else { break };
                let line = if lines.ends_with(b"\r\n") { &line[..line.len() - 1] } else { line };
                lines = &line[..whole_lines(line)];
            }
            self.ready = self.head + lines.len();
            if self.ready > self.head + before || ended {
                return Ok(self.ready > self.head + before);
            }
            let held = self.tail - self.head;
            if held > MAX_LINE_BYTES + 1 {
                return Err(Error::LineTooLong { offset: self.offset });
            }
            // Doubling keeps the cost of a long line linear.
            let wanted = self.wanted().max(held).max(bytes.saturating_sub(held));
            ended = self.read(wanted.min(MAX_LINE_BYTES + 2 - held))? == 0;
        }
    }

    /// Gives the file's last line an LF, unless it has one.
    fn end_last_line(&mut self) {
        let rest = &self.buffer[self.head..self.tail];
        if rest.last().is_some_and(|last| *last != b'\n') && (self.offset, rest) != (0, BYTE_ORDER_MARK) {
            self.buffer[self.tail] = b'\n';
            self.tail += 1;
        }
        if matches!(self.input, Input::Compressed(_)) {
            self.input = Input::Closed;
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
