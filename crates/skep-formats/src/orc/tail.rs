//! The end of a file, which describes the rest: the stripes' statistics, the footer, the postscript and its length.

use std::ops::Range;

use prost::Message;

use super::compression::{Codec, Compression, DEFAULT_BLOCK, LARGEST_BLOCK};
use super::input::Input;
use super::proto::{self, Footer, Metadata, PostScript, StripeInformation, StripeStatistics};
use super::{MAGIC, corrupt, types, unsupported};
use crate::Result;

/// The first read takes this much of a file's end. That is most footers, and the whole of a small file.
const FIRST_READ: u64 = 64 << 10;

/// The version that ORC's own libraries write while version 2 is unsettled.
const PREVIEW_VERSION: [u32; 2] = [1, 9999];

#[derive(Debug, Default)]
pub(super) struct Tail {
    pub(super) postscript: PostScript,
    pub(super) footer: Footer,
    metadata: Range<u64>,
}

impl Tail {
    /// Reads and checks the tail, and tells the input its compression. A file of no bytes has no stripes.
    pub(super) fn read(input: &mut Input) -> Result<Self> {
        if input.length == 0 {
            return Ok(Self::default());
        }
        let (postscript, postscript_start) = read_postscript(input)?;
        let block = postscript.compression_block_size.unwrap_or(DEFAULT_BLOCK as u64);
        let codec = Codec::of_number(postscript.compression)?;
        if codec != Codec::None {
            if block > LARGEST_BLOCK as u64 {
                return Err(corrupt("its blocks are larger than the format allows"));
            }
            input.compression = Compression { codec, block: block as usize };
        }
        let too_long = || corrupt("its footer is longer than the file");
        let footer_start = postscript_start.checked_sub(postscript.footer_length).ok_or_else(too_long)?;
        let metadata = footer_start.checked_sub(postscript.metadata_length).ok_or_else(too_long)?..footer_start;
        input.will_read(Vec::from([footer_start..postscript_start; 1]));
        let tail = Self { postscript, footer: input.message(footer_start..postscript_start)?, metadata };
        tail.validate()?;
        Ok(tail)
    }

    fn validate(&self) -> Result<()> {
        let Self { postscript, footer, metadata } = self;
        if let [major @ (1..), minor, ..] = postscript.version[..]
            && !self.is_preview()
        {
            return Err(unsupported(format!("version {major}.{minor}")));
        }
        if footer.encryption.as_ref().is_some_and(|encryption| !encryption.variants.is_empty()) {
            return Err(unsupported("column encryption"));
        }
        if !(footer.types.is_empty() && footer.stripes.is_empty()) {
            types::validate(&footer.types)?;
        }
        let (mut end, mut rows) = (0, 0);
        for stripe in &footer.stripes {
            let parts = [stripe.offset, stripe.index_length, stripe.data_length, stripe.footer_length];
            let stripe_end = parts.into_iter().fold(0, u64::saturating_add);
            if stripe.offset < end || stripe_end > metadata.start || stripe.footer_length == 0 {
                return Err(corrupt("a stripe lies outside its place"));
            }
            (end, rows) = (stripe_end, stripe.number_of_rows.saturating_add(rows));
        }
        if rows != footer.number_of_rows.unwrap_or(rows) || rows > i64::MAX as u64 {
            return Err(corrupt("the rows of its stripes do not add up to those of the file"));
        }
        Ok(())
    }

    pub(super) fn rows(&self) -> u64 {
        self.footer.stripes.iter().map(|stripe| stripe.number_of_rows).sum()
    }

    pub(super) fn is_preview(&self) -> bool {
        self.postscript.version == PREVIEW_VERSION
    }

    /// Whether ORC's Java library wrote the file, before the fix that raised its writer version to this.
    pub(super) fn is_java_before(&self, writer_version: u32) -> bool {
        self.footer.writer == proto::JAVA_WRITER && self.postscript.writer_version < writer_version
    }

    /// Whether days before October 1582 are counted in the Julian calendar. `assumed` is for a file that does not say.
    pub(super) fn is_hybrid(&self, assumed: bool) -> bool {
        match self.footer.calendar {
            None | Some(proto::UNKNOWN_CALENDAR) => {
                assumed && !matches!(self.footer.writer, proto::CPP_WRITER | proto::CUDF_WRITER)
            }
            Some(calendar) => calendar != proto::PROLEPTIC_CALENDAR,
        }
    }

    /// The statistics of every stripe, if the file has them.
    pub(super) fn stripe_statistics(&self, input: &mut Input) -> Result<Option<Vec<StripeStatistics>>> {
        input.will_read(vec![self.metadata.clone()]);
        let metadata: Metadata = input.message(self.metadata.clone())?;
        Ok(Some(metadata.stripes).filter(|stripes| stripes.len() == self.footer.stripes.len()))
    }
}

impl StripeInformation {
    pub(super) fn footer_range(&self) -> Range<u64> {
        let start = self.offset + self.index_length + self.data_length;
        start..start + self.footer_length
    }

    pub(super) fn range(&self) -> Range<u64> {
        self.offset..self.footer_range().end
    }
}

/// Gives the postscript and where it starts.
fn read_postscript(input: &mut Input) -> Result<(PostScript, u64)> {
    let end = input.length.saturating_sub(FIRST_READ)..input.length;
    input.will_read(vec![end.clone()]);
    let found = input.bytes(end.clone())?.split_last().and_then(|(&length, before)| {
        let start = before.len().checked_sub(length.into())?;
        let postscript = PostScript::decode(&before[start..]).ok().filter(|found| found.footer_length > 0)?;
        Some((postscript, end.start + start as u64))
    });
    // Hive 0.11 put the magic word only at the start of the file.
    let has_magic = found.as_ref().is_some_and(|(postscript, _)| postscript.magic.as_deref() == Some(MAGIC));
    if !has_magic && !input.bytes(0..input.length.min(MAGIC.len() as u64))?.starts_with(MAGIC.as_bytes()) {
        return Err(input.not_orc());
    }
    found.ok_or_else(|| corrupt("it does not end with a postscript"))
}
