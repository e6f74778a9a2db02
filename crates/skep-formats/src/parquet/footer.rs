//! A file's footer, checked, and remembered for the file's other splits and scans.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::SeekFrom;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use parquet::file::metadata::{
    ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use skep_types::MAX_TYPE_DEPTH;

use super::schema::Node;
use super::thrift::{Kind, LIST, Thrift};
use super::{NAME, corrupt, unsupported};
use crate::signature::not_the_format;
use crate::{Result, Source, Split};

const MAGIC: &[u8] = b"PAR1";
/// Numbers of Thrift fields: the footer's schema, and the way through row groups and chunks to a chunk's field.
const SCHEMA: i64 = 2;
const BLOOM_FILTER_LENGTH: [i64; 4] = [4, 1, 3, 15];
/// Most footers fit in this, and so take one request.
const TAIL_BYTES: u64 = 64 << 10;
/// Threads take splits in order, so a query is at work on only a few files of each table at a time.
const REMEMBERED_FILES: usize = 32;
/// Of footers as they are stored. The latest is remembered whatever its size.
const REMEMBERED_BYTES: usize = 8 << 20;

/// The bytes of a file.
pub(super) struct Input {
    pub(super) source: Box<dyn Source>,
    pub(super) length: u64,
}

impl Input {
    /// Fills the start of `buffer`, which grows if it must, and gives that start.
    pub(super) fn read_into<'a>(&mut self, range: Range<u64>, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        if range.end > self.length || range.start > range.end {
            return Err(corrupt("it points past its own end"));
        }
        let length = (range.end - range.start) as usize;
        buffer.resize(buffer.len().max(length), 0);
        self.source.seek(SeekFrom::Start(range.start))?;
        self.source.read_exact(&mut buffer[..length])?;
        Ok(&buffer[..length])
    }

    fn fetch(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.source.will_read(std::slice::from_ref(&range));
        self.read_into(range, &mut bytes)?;
        Ok(bytes)
    }
}

#[derive(Debug)]
pub(super) struct Footer {
    pub(super) metadata: ParquetMetaData,
    pub(super) columns: Vec<Node>,
}

/// All that a [`Footer`] is made from: where it starts in its file, and its bytes.
#[derive(Debug, PartialEq, Eq)]
struct Stored {
    start: u64,
    bytes: Vec<u8>,
}

/// The footers that were last decoded, the latest first.
#[derive(Debug, Default)]
pub(super) struct Footers(Mutex<VecDeque<(Stored, Arc<Footer>)>>);

impl Footers {
    pub(super) fn open(&self, split: Split) -> Result<(Input, Arc<Footer>)> {
        let mut input = Input { source: split.source, length: split.file_length };
        let stored = Stored::read(&mut input)?;
        let remembered = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, footer)) = remembered().iter().find(|(known, _)| *known == stored) {
            return Ok((input, Arc::clone(footer)));
        }
        let footer = Arc::new(Footer::of(&stored)?);
        let (mut remembered, mut bytes) = (remembered(), stored.bytes.len());
        let still_fit = remembered.iter().take(REMEMBERED_FILES - 1).take_while(|(older, _)| {
            bytes += older.bytes.len();
            bytes <= REMEMBERED_BYTES
        });
        let still_fit = still_fit.count();
        remembered.truncate(still_fit);
        remembered.push_front((stored, Arc::clone(&footer)));
        Ok((input, footer))
    }
}

impl Stored {
    fn read(input: &mut Input) -> Result<Self> {
        let tail = input.fetch(input.length.saturating_sub(TAIL_BYTES)..input.length)?;
        if tail.ends_with(b"PARE") {
            return Err(unsupported("encryption"));
        }
        let Some((tail, length)) = tail.strip_suffix(MAGIC).and_then(<[u8]>::split_last_chunk) else {
            return Err(if input.fetch(0..input.length.min(4))? == MAGIC {
                corrupt("it does not end with PAR1")
            } else {
                not_the_format(NAME, &mut *input.source, input.length)
            });
        };
        let (length, end) = (u32::from_le_bytes(*length), input.length - 8);
        let start = end.checked_sub(length.into()).ok_or_else(|| corrupt("its footer is longer than the file"))?;
        let bytes = match tail.len().checked_sub(length as usize) {
            Some(offset) => tail[offset..].to_vec(),
            None => input.fetch(start..end)?,
        };
        Ok(Self { start, bytes })
    }
}

impl Footer {
    fn of(Stored { start, bytes }: &Stored) -> Result<Self> {
        let metadata = decode(bytes)?;
        for group in metadata.row_groups().iter().filter(|group| group.num_rows() != 0) {
            let holds_rows = |chunk: &ColumnChunkMetaData| {
                let is_repeated = chunk.column_descr().max_rep_level() > 0;
                chunk.num_values() == group.num_rows() || (is_repeated && chunk.num_values() > group.num_rows())
            };
            if group.num_rows() < 0 || group.num_columns() == 0 || !group.columns().iter().all(holds_rows) {
                return Err(corrupt("a row group and its columns disagree on the number of rows"));
            }
            if group.columns().iter().any(|chunk| chunk.file_path().is_some_and(|path| !path.is_empty())) {
                return Err(unsupported("columns in other files"));
            }
            if group.columns().iter().any(|chunk| chunk_range(chunk).start > *start) {
                return Err(corrupt("a column lies outside the file"));
            }
        }
        Ok(Self { columns: Node::columns(metadata.file_metadata().schema())?, metadata })
    }

    pub(super) fn property(&self, key: &str) -> Option<&str> {
        self.metadata.file_metadata().key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
    }
}

fn decode(footer: &[u8]) -> Result<ParquetMetaData> {
    let mut clashes = Vec::new();
    let depth = survey(footer, &mut clashes).ok_or_else(|| corrupt("its footer cannot be decoded"))?;
    // A list or a map takes two levels.
    if depth > 2 * MAX_TYPE_DEPTH + 1 {
        return Err(unsupported(format!("types nested more than {MAX_TYPE_DEPTH} deep")));
    }
    // Dremio has a list of its own under a number that the format has since given out. A higher one hides it.
    let mut footer = Cow::Borrowed(footer);
    for unread in clashes {
        let header = footer.len() - unread - 1;
        if footer[header] & 15 == LIST {
            footer.to_mut()[header] |= 0xf0;
        }
    }
    let options = ParquetMetaDataOptions::new()
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))
        .map_err(|cause| corrupt(cause.to_string()))
}

/// How deep the schema nests, if every count in the footer is true.
/// The `parquet` crate allocates and recurses on trust.
fn survey(footer: &[u8], clashes: &mut Vec<usize>) -> Option<usize> {
    let children_of_element = |thrift: &mut Thrift, _| {
        let mut children = 0;
        thrift.fields(|thrift, id, kind| match id {
            5 => thrift.count().map(|count| children = count),
            _ => thrift.skip(kind),
        })?;
        Some(children)
    };
    let (mut unfinished, mut depth) = (Vec::new(), 0);
    Thrift(footer).fields(|thrift, id, kind| {
        if id != SCHEMA {
            return find_clashes(thrift, (id, kind), &BLOOM_FILTER_LENGTH, clashes);
        }
        for children in thrift.list(children_of_element)? {
            unfinished.last_mut().into_iter().for_each(|siblings| *siblings -= 1);
            unfinished.push(children);
            depth = depth.max(unfinished.len() - 1);
            while unfinished.pop_if(|left| *left == 0).is_some() {}
        }
        unfinished.is_empty().then_some(())
    })?;
    Some(depth)
}

/// Skips a field. Where `path` leads through it to a list, notes how many bytes are unread there.
fn find_clashes(thrift: &mut Thrift, (id, kind): (i64, Kind), path: &[i64], clashes: &mut Vec<usize>) -> Option<()> {
    let unread = thrift.0.len();
    match path.split_first().filter(|(next, _)| **next == id) {
        Some((_, [])) if kind == LIST => {
            clashes.push(unread);
            thrift.skip(kind)
        }
        Some((_, rest @ [_, ..])) => {
            let mut inside = |thrift: &mut Thrift, _| {
                thrift.fields(|thrift, id, kind| find_clashes(thrift, (id, kind), rest, clashes))
            };
            if kind == LIST { thrift.list(inside).map(drop) } else { inside(thrift, kind) }
        }
        _ => thrift.skip(kind),
    }
}

/// Where a chunk's pages are. Some writers give an absent dictionary the offset 0.
pub(super) fn chunk_range(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let data = chunk.data_page_offset();
    let start =
        chunk.dictionary_page_offset().filter(|offset| (1..data).contains(offset)).unwrap_or(data).cast_unsigned();
    start..start.saturating_add(chunk.compressed_size().max(0).cast_unsigned())
}
