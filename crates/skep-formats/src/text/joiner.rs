//! Joining text files line by line, so that what no column reads is kept too.

use std::io::Read;

use super::lines::{BYTE_ORDER_MARK, line_end};
use super::writer::Output;
use super::{LineReader, Margins, Records};
use crate::{Codec, Joiner, Result, WholeFile, codec};

const BLOCK_BYTES: usize = 256 << 10;
/// How much of the first file is searched for its header.
const LONGEST_HEADER: u64 = 1 << 20;

/// The joined file has the first one's header, and empty lines for a footer.
pub(super) struct TextJoiner {
    margins: Margins,
    lines: LineReader,
    output: Option<Output>,
}

impl TextJoiner {
    pub(super) fn new(margins: Margins) -> Self {
        Self { margins, lines: LineReader::new(margins, BLOCK_BYTES), output: None }
    }

    fn start(margins: Margins, file: &WholeFile, out: &mut Vec<u8>) -> Result<Output> {
        let (codec, split) = (Codec::of_file(&file.name)?, file.split());
        let mut output = Output::new(codec)?;
        if margins.header == 0 {
            return Ok(output);
        }
        let mut head = Vec::new();
        let text: Box<dyn Read> = match codec {
            Some(codec) => codec.decompress(split.source, split.file_length)?,
            None => split.source,
        };
        text.take(LONGEST_HEADER).read_to_end(&mut head).map_err(codec::failure)?;
        let (mut rest, mut left) = (head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&head), margins.header);
        while left > 0
            && let Some((end, next)) = line_end(rest)
        {
            output.write(&[&rest[..end], b"\n"].concat(), out)?;
            (rest, left) = (&rest[next..], left - 1);
        }
        output.write_empty_lines(left, out)?;
        Ok(output)
    }
}

impl Joiner for TextJoiner {
    fn likeness(&self, file: &WholeFile) -> Result<Option<Vec<u8>>> {
        Ok(Some(Codec::of_file(&file.name)?.map_or("", Codec::extension).into()))
    }

    fn append(&mut self, file: &WholeFile, out: &mut Vec<u8>) -> Result<()> {
        let output = match &mut self.output {
            Some(output) => output,
            none => none.insert(Self::start(self.margins, file, out)?),
        };
        self.lines.open(file.split())?;
        let mut last = None;
        while self.lines.advance()? {
            let text = self.lines.block().text();
            output.write(text, out)?;
            last = text.last().copied().or(last);
        }
        // A lone CR would make one line break with an LF that starts the next file.
        Ok(output.write_empty_lines(usize::from(last == Some(b'\r')), out)?)
    }

    fn finish(self: Box<Self>, out: &mut Vec<u8>) -> Result<()> {
        self.output.map_or(Ok(()), |output| output.finish(self.margins.footer, out))
    }
}
