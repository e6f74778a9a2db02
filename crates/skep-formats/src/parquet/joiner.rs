//! Joining Parquet files row group by row group.

use std::sync::Arc;

use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, PageIndexPolicy, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use super::corrupt;
use crate::{Joiner, Result, WholeFile};

/// Before 1.2.9 parquet-mr left a dictionary's header out of a chunk's length.
const SHORT_CHUNK_WRITERS: [&str; 3] =
    ["parquet-mr version 1.0.", "parquet-mr version 1.1.", "parquet-mr version 1.2."];

/// Copies chunks with their statistics and page indexes, and leaves out Bloom filters.
#[derive(Default)]
pub(super) struct ParquetJoiner(Option<SerializedFileWriter<Vec<u8>>>);

impl Joiner for ParquetJoiner {
    /// The writer's name and its metadata decide what timestamps and dates mean.
    fn likeness(&self, file: &WholeFile) -> Result<Option<Vec<u8>>> {
        let Ok(metadata) = metadata(file) else { return Ok(None) };
        let about = metadata.file_metadata();
        let writer = about.created_by().unwrap_or_default();
        let is_old = writer == "parquet-mr" || SHORT_CHUNK_WRITERS.iter().any(|old| writer.starts_with(old));
        let mut chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
        let can_be_copied = !is_old && chunks.all(|chunk| is_in_place(chunk, file.bytes.len()));
        let likeness = (about.schema(), writer, about.key_value_metadata(), is_indexed(&metadata));
        Ok(can_be_copied.then(|| format!("{likeness:?}").into()))
    }

    fn append(&mut self, file: &WholeFile, out: &mut Vec<u8>) -> Result<()> {
        self.copy(file, out).map_err(|error| corrupt(error.to_string()))
    }

    fn finish(self: Box<Self>, out: &mut Vec<u8>) -> Result<()> {
        let rest = self.0.map(SerializedFileWriter::into_inner).transpose();
        out.extend(rest.map_err(|error| corrupt(error.to_string()))?.unwrap_or_default());
        Ok(())
    }
}

impl ParquetJoiner {
    fn copy(&mut self, file: &WholeFile, out: &mut Vec<u8>) -> Result<(), ParquetError> {
        let metadata = metadata(file)?;
        let writer = match &mut self.0 {
            Some(writer) => writer,
            none => {
                let about = metadata.file_metadata();
                let properties = WriterProperties::builder()
                    .set_created_by(about.created_by().unwrap_or_default().into())
                    .set_key_value_metadata(about.key_value_metadata().cloned());
                let schema = about.schema_descr().root_schema_ptr();
                none.insert(SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build()))?)
            }
        };
        let offsets = metadata.offset_index().filter(|_| is_indexed(&metadata));
        let bounds = metadata.column_index().filter(|_| offsets.is_some());
        for (number, group) in metadata.row_groups().iter().enumerate() {
            let mut copy = writer.next_row_group()?;
            for (column, chunk) in group.columns().iter().enumerate() {
                let bounds = bounds.and_then(|all| all.get(number)?.get(column));
                let close = ColumnCloseResult {
                    bytes_written: chunk.compressed_size().cast_unsigned(),
                    rows_written: group.num_rows().cast_unsigned(),
                    metadata: chunk.clone(),
                    bloom_filter: None,
                    column_index: bounds.filter(|index| !matches!(index, ColumnIndexMetaData::NONE)).cloned(),
                    offset_index: offsets.map(|all| all[number][column].clone()),
                };
                copy.append_column(&file.bytes, close)?;
            }
            copy.close()?;
        }
        out.append(writer.inner_mut());
        Ok(())
    }
}

fn metadata(file: &WholeFile) -> Result<ParquetMetaData, ParquetError> {
    ParquetMetaDataReader::new()
        .with_page_index_policy(PageIndexPolicy::Optional)
        .with_metadata_options(Some(ParquetMetaDataOptions::new().with_encoding_stats_as_mask(false)))
        .parse_and_finish(&file.bytes)
}

/// Whether every chunk has an index of its pages' offsets.
fn is_indexed(metadata: &ParquetMetaData) -> bool {
    let widths = metadata.row_groups().iter().map(|group| group.num_columns());
    metadata.offset_index().is_some_and(|groups| groups.iter().map(Vec::len).eq(widths))
}

/// Some writers give a missing dictionary the offset 0.
fn is_in_place(chunk: &ColumnChunkMetaData, file_length: usize) -> bool {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    let end = start.saturating_add(chunk.compressed_size());
    chunk.file_path().is_none()
        && start > 0
        && (start..=end).contains(&chunk.data_page_offset())
        && end <= file_length as i64
}
