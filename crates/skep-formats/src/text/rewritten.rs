//! Room for the text that a splitter has to spell anew.

use super::Block;
use crate::decode::PADDING;

/// A copy of a block with new text after it, so that one buffer holds every field. It is made only when needed.
#[derive(Default)]
pub(super) struct Rewritten {
    bytes: Vec<u8>,
    in_use: bool,
}

impl Rewritten {
    pub(super) fn clear(&mut self) {
        self.in_use = false;
    }

    /// The buffer to append to, in which the block keeps its positions.
    #[inline]
    pub(super) fn extend(&mut self, block: &Block) -> &mut Vec<u8> {
        if !std::mem::replace(&mut self.in_use, true) {
            self.bytes.resize(block.range.start, 0);
            self.bytes.extend_from_slice(block.text());
        }
        &mut self.bytes
    }

    /// Ends the new text.
    pub(super) fn seal(&mut self) {
        if self.in_use {
            self.bytes.extend_from_slice(&[0; PADDING]);
        }
    }

    /// The bytes that hold every field, given the block's own.
    pub(super) fn or<'a>(&'a self, block: &'a [u8]) -> &'a [u8] {
        if self.in_use { &self.bytes } else { block }
    }
}
