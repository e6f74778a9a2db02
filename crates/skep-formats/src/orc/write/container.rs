//! What a file has around its stripes: the magic word before them, and the tail after.

use std::io::Write;

use prost::Message;

use super::statistics;
use crate::Result;
use crate::orc::MAGIC;
use crate::orc::compression::Compressor;
use crate::orc::proto::{ColumnStatistics, Footer, Metadata, PostScript, StripeInformation, StripeStatistics};

pub(in crate::orc) struct Container {
    pub(super) footer: Footer,
    postscript: PostScript,
    pub(super) compressor: Compressor,
    stripe_statistics: Vec<StripeStatistics>,
    /// The statistics of each column, over the whole file.
    totals: Vec<ColumnStatistics>,
    written: u64,
}

impl Container {
    /// The footer and postscript come with all but what depends on the stripes.
    pub(in crate::orc) fn new(footer: Footer, postscript: PostScript, compressor: Compressor) -> Self {
        let totals = vec![statistics::of_nothing(); footer.types.len()];
        Self { footer, postscript, compressor, stripe_statistics: Vec::new(), totals, written: 0 }
    }

    /// Gives the stripe's offset.
    pub(in crate::orc) fn start_stripe(&mut self, out: &mut dyn Write) -> Result<u64> {
        if self.written == 0 {
            self.write(MAGIC.as_bytes(), out)?;
        }
        Ok(self.written)
    }

    pub(in crate::orc) fn write(&mut self, bytes: &[u8], out: &mut dyn Write) -> Result<()> {
        self.written += bytes.len() as u64;
        Ok(out.write_all(bytes)?)
    }

    pub(in crate::orc) fn end_stripe(&mut self, place: StripeInformation, statistics: Option<StripeStatistics>) {
        self.footer.stripes.push(place);
        self.stripe_statistics.extend(statistics);
    }

    /// Counts the statistics of some rows, by column, towards the file's. Those that are missing become unknown.
    pub(in crate::orc) fn add_statistics(&mut self, mut columns: impl Iterator<Item = ColumnStatistics>) {
        for (total, of) in self.totals.iter_mut().zip(&self.footer.types) {
            statistics::merge(total, columns.next().unwrap_or_default(), of.scale.map(|scale| scale.min(38) as u8));
        }
    }

    pub(in crate::orc) fn finish(mut self, out: &mut dyn Write) -> Result<()> {
        self.footer.content_length = self.start_stripe(out)?;
        let Self { mut footer, mut postscript, mut compressor, mut stripe_statistics, totals, .. } = self;
        if stripe_statistics.len() != footer.stripes.len() {
            stripe_statistics.clear();
        }
        footer.header_length = MAGIC.len() as u64;
        footer.number_of_rows = Some(footer.stripes.iter().map(|stripe| stripe.number_of_rows).sum());
        footer.statistics = totals.iter().map(|total| total.encode_to_vec().into()).collect();
        let metadata = compressor.message(&Metadata { stripes: stripe_statistics })?;
        let footer = compressor.message(&footer)?;
        (postscript.metadata_length, postscript.footer_length) = (metadata.len() as u64, footer.len() as u64);
        postscript.magic = Some(MAGIC.into());
        let postscript = postscript.encode_to_vec();
        let length = vec![postscript.len() as u8];
        Ok(out.write_all(&[metadata, footer, postscript, length].concat())?)
    }
}
