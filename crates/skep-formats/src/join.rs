//! Making one file of several, with the same rows.

use std::io::Cursor;
use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;

use crate::{Codec, FileWriter, Format, Result, ScanRequest, Split};

/// A file that is held in memory.
#[derive(Debug, Clone)]
pub struct WholeFile {
    /// Its name, whose extension picks the codec.
    pub name: String,
    /// All of it.
    pub bytes: Bytes,
}

impl WholeFile {
    /// The split that covers it.
    pub fn split(&self) -> Split<'_> {
        Split::whole(&self.name, self.bytes.len() as u64, Cursor::new(self.bytes.clone()))
    }
}

/// Makes one file of several without decoding their values. Each file that it is given is sound and has rows.
pub trait Joiner: Send {
    /// What files must have in common to be joined, or `None` for a file that must stay as it is.
    fn likeness(&self, file: &WholeFile) -> Result<Option<Vec<u8>>>;

    /// Appends a file that is like those before it. The caller may drain `out` between calls.
    fn append(&mut self, file: &WholeFile, out: &mut Vec<u8>) -> Result<()>;

    /// Ends the file.
    fn finish(self: Box<Self>, out: &mut Vec<u8>) -> Result<()>;
}

/// What can be done with a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fit {
    /// It has no rows.
    Empty,
    /// It can be joined with the files that have this likeness.
    Like(Vec<u8>),
    /// Joining it could change its rows.
    Apart,
}

/// Joins the files of a table: with the format's own [`Joiner`], or else by reading and writing their rows.
#[derive(Debug, Clone)]
pub struct Joining {
    format: Arc<dyn Format>,
    columns: usize,
}

impl Joining {
    /// For a format that was opened with this many columns.
    pub fn new(format: Arc<dyn Format>, columns: usize) -> Self {
        Self { format, columns }
    }

    /// Counts a file's rows, so that one which is cut short is an error, and says what it can be joined with.
    pub fn inspect(&self, file: &WholeFile) -> Result<Fit> {
        let mut rows = 0;
        self.scan(file, 0, |batch| {
            rows += batch.num_rows();
            Ok(())
        })?;
        if rows == 0 {
            return Ok(Fit::Empty);
        }
        Ok(self.joiner().likeness(file)?.map_or(Fit::Apart, Fit::Like))
    }

    /// The maker of one file.
    pub fn joiner(&self) -> Box<dyn Joiner> {
        self.format.joiner().unwrap_or_else(|| Box::new(Rewriter { joining: self.clone(), writer: None }))
    }

    /// What the name of a joined file must end with, given the name of one that goes into it.
    pub fn extension(&self, file_name: &str) -> String {
        let codec = Codec::of_file(file_name).ok().flatten();
        match self.format.writer(codec) {
            Ok(writer) => writer.extension().into(),
            Err(_) => codec.map_or("", Codec::extension).into(),
        }
    }

    /// Reads the first columns, and says whether all their values parsed.
    fn scan(&self, file: &WholeFile, columns: usize, mut take: impl FnMut(&RecordBatch) -> Result<()>) -> Result<bool> {
        let mut scanner = self.format.scanner(&ScanRequest::new(0..columns))?;
        scanner.open(file.split())?;
        while let Some(batch) = scanner.next_batch()? {
            take(&batch)?;
        }
        Ok(scanner.take_unparsed().is_empty())
    }
}

struct Rewriter {
    joining: Joining,
    writer: Option<Box<dyn FileWriter>>,
}

impl Joiner for Rewriter {
    /// A value that does not parse would be written as NULL, and so be lost.
    fn likeness(&self, file: &WholeFile) -> Result<Option<Vec<u8>>> {
        let is_whole = self.joining.scan(file, self.joining.columns, |_| Ok(()))?;
        Ok(is_whole.then(|| self.joining.extension(&file.name).into()))
    }

    fn append(&mut self, file: &WholeFile, out: &mut Vec<u8>) -> Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(self.joining.format.writer(Codec::of_file(&file.name)?)?),
        };
        self.joining.scan(file, self.joining.columns, |batch| writer.write(batch, out)).map(drop)
    }

    fn finish(self: Box<Self>, out: &mut Vec<u8>) -> Result<()> {
        self.writer.map_or(Ok(()), |writer| writer.finish(out))
    }
}
