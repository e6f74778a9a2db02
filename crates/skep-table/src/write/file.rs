//! One staged file, of a write or of an attempt at part of one.

use std::fmt;

use bytes::Bytes;
use skep_storage::{FileWriter, Location};

use super::copy::{copy, open};
use crate::{Attempt, Error, Result, Write};

/// A file of a [`Write`], hidden until the commit.
pub struct StagedFile {
    pub(super) writer: Box<dyn FileWriter>,
    owner: Owner,
    size: u64,
    full_size: u64,
    /// Whether a piece failed or was cancelled, and so may be missing.
    damaged: bool,
}

/// What a file belongs to, and its position among the files of that.
pub(super) enum Owner {
    Write(Write, usize),
    Attempt(Attempt, usize),
}

impl StagedFile {
    pub(super) fn new(writer: Box<dyn FileWriter>, full_size: u64, owner: Owner) -> Self {
        Self { writer, owner, size: 0, full_size, damaged: false }
    }

    /// Lets a finished file take the place of this empty one. It is copied if it was staged for another root.
    pub(super) async fn finish_as(mut self, finished: Location) -> Result<()> {
        let Owner::Write(write, position) = &self.owner else {
            return Err(Error::InvalidWrite("only its owner adopts"));
        };
        if write.substitute_file(*position, &finished)? {
            return Ok(());
        }
        copy(&finished, open(write.storage(), &finished).await?, &mut *self.writer, &mut |_| {}).await?;
        self.finish().await
    }

    /// Appends bytes. Each call reaches the store, so pass large pieces.
    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let was_damaged = std::mem::replace(&mut self.damaged, true);
        self.size += bytes.len() as u64;
        self.writer.write(bytes).await?;
        self.damaged = was_damaged;
        Ok(())
    }

    /// Whether further rows are better put in a new file.
    pub fn is_full(&self) -> bool {
        self.size >= self.full_size
    }

    /// Completes the file. A write with a file that is dropped instead cannot commit.
    pub async fn finish(self) -> Result<()> {
        if self.damaged {
            return Err(Error::InvalidWrite("part of a staged file could not be written"));
        }
        self.writer.finish().await?;
        match self.owner {
            Owner::Write(write, _) => write.note_finished()?,
            Owner::Attempt(attempt, position) => attempt.note_finished(position, self.size),
        }
        Ok(())
    }
}

impl fmt::Debug for StagedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StagedFile").finish_non_exhaustive()
    }
}
