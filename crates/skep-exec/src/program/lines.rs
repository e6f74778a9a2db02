//! Cutting a stream of bytes at the ends of lines.

use std::io::{self, BufRead, BufReader, Read};

use skep_formats::MAX_LINE_BYTES;

/// Pieces that end where a line or the stream does. Each holds what had arrived, so none waits to fill up.
pub(crate) struct WholeLines<R>(BufReader<R>);

impl<R: Read> WholeLines<R> {
    pub(crate) fn new(source: R) -> Self {
        Self(BufReader::with_capacity(256 << 10, source))
    }

    fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut piece = self.0.fill_buf()?.to_vec();
        self.0.consume(piece.len());
        if piece.last().is_some_and(|&byte| byte != b'\n')
            && (&mut self.0).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut piece)? == MAX_LINE_BYTES
        {
            return Err(io::Error::other(format!("a line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)));
        }
        Ok(piece)
    }
}

impl<R: Read> Iterator for WholeLines<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().map(|piece| (!piece.is_empty()).then_some(piece)).transpose()
    }
}

/// The lines of a piece, as text.
pub(crate) fn lines_of(piece: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(piece).split_terminator('\n').map(str::to_owned).collect()
}
