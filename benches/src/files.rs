//! The table of sales as a file in memory.

use std::io::Cursor;
use std::sync::Arc;

use skep::arrow::array::RecordBatch;
use skep::formats::{Classes, Descriptor, Format, FormatOptions, FormatRegistry, Result, ScanRequest, Split};

use crate::sales::{COLUMNS, TEXT, columns};

pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) bytes: Arc<[u8]>,
}

impl File {
    /// The first rows, as text.
    pub(crate) fn text(rows: usize) -> Self {
        let text: String = TEXT.split_inclusive('\n').take(rows).collect();
        Self { name: "sales".into(), bytes: text.into_bytes().into() }
    }

    pub(crate) fn read(
        &self,
        format: &dyn Format,
        request: &ScanRequest,
        mut take: impl FnMut(RecordBatch),
    ) -> Result<()> {
        let mut scanner = format.scanner(request)?;
        scanner.open(Split::whole(&self.name, self.bytes.len() as u64, Cursor::new(Arc::clone(&self.bytes))))?;
        while let Some(batch) = scanner.next_batch()? {
            take(batch);
        }
        Ok(())
    }
}

/// The format of a table with the first `width` columns.
pub(crate) fn open(classes: Classes, properties: &[(&str, &str)], width: usize) -> Arc<dyn Format> {
    let properties = &properties.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let table = Descriptor { classes, properties, columns: &columns()[..width], options: FormatOptions::default() };
    FormatRegistry::default().open(&table).expect("a built-in format")
}

pub(crate) fn first_rows(rows: usize, width: usize) -> Vec<RecordBatch> {
    let (format, mut batches) = (open(Classes::TEXTFILE, &[], width), Vec::new());
    File::text(rows).read(&*format, &ScanRequest::new(0..width), |batch| batches.push(batch)).expect("text");
    batches
}

/// All columns, and then each alone: a benchmark's name, and the positions.
pub(crate) fn projections() -> impl Iterator<Item = (String, Vec<usize>)> {
    let single = COLUMNS.iter().enumerate().map(|(at, (name, kind))| (format!("{name} {kind}"), vec![at]));
    [("all columns".into(), Vec::from_iter(0..COLUMNS.len()))].into_iter().chain(single)
}
