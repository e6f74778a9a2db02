//! Joining SequenceFiles, RCFiles or Avro files. Each has a header that ends with a random marker, and then blocks with
//! that marker between them.

use memchr::memmem;

use crate::{Joiner, Result, Split, WholeFile};

const MARKER_BYTES: usize = 16;

/// Copies blocks as they are, under the first file's header and marker.
pub(crate) struct MarkedJoiner {
    header_length: fn(Split) -> Result<u64>,
    /// What comes before a marker that may stand between any two blocks. Empty if each block ends with the marker.
    escape: &'static [u8],
    marker: Option<Vec<u8>>,
}

impl MarkedJoiner {
    pub(crate) fn boxed(header_length: fn(Split) -> Result<u64>, escape: &'static [u8]) -> Box<dyn Joiner> {
        Box::new(Self { header_length, escape, marker: None })
    }

    /// The header without its marker, the marker, and the blocks.
    fn parts<'a>(&self, file: &'a WholeFile) -> Result<[&'a [u8]; 3]> {
        let (header, blocks) = file.bytes.split_at((self.header_length)(file.split())? as usize);
        let (header, marker) = header.split_at(header.len().saturating_sub(MARKER_BYTES));
        Ok([header, marker, blocks])
    }
}

impl Joiner for MarkedJoiner {
    /// A marker that repeats itself, such as one of zeros, is not random, and could also be part of a value.
    fn likeness(&self, file: &WholeFile) -> Result<Option<Vec<u8>>> {
        let [header, marker, _] = self.parts(file)?;
        let overlaps =
            (1..MARKER_BYTES / 2).any(|shift| marker.get(shift..).is_none_or(|rest| marker.starts_with(rest)));
        Ok((!overlaps).then(|| header.into()))
    }

    fn append(&mut self, file: &WholeFile, out: &mut Vec<u8>) -> Result<()> {
        let [header, own, mut blocks] = self.parts(file)?;
        let (is_first, old) = (self.marker.is_none(), [self.escape, own].concat());
        let new = [self.escape, self.marker.get_or_insert_with(|| own.into())].concat();
        if is_first {
            out.extend([header, own].concat());
        }
        // A split can then start at each file, and no reader meets two markers in a row.
        if !self.escape.is_empty() {
            blocks = blocks.strip_suffix(&old[..]).unwrap_or(blocks);
            if !is_first && !blocks.starts_with(&old) {
                out.extend(&new);
            }
        }
        let start = out.len();
        out.extend_from_slice(blocks);
        memmem::find_iter(blocks, &old).for_each(|at| out[start + at..][..new.len()].copy_from_slice(&new));
        Ok(())
    }

    fn finish(self: Box<Self>, _: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }
}
