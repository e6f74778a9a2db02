//! From the blocks of a split to batches.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, new_null_array};
use arrow::compute::take;
use arrow::datatypes::DataType;

use super::builder::Builder;
use super::container::{Block, Container};
use super::resolve::{self, Decoder, FieldStep};
use super::schema::Schema;
use super::{NAME, PROLEPTIC_KEY, Table, corrupt};
use crate::carrier::arrow_type;
use crate::evolution::{Clock, Conversion, Matching};
use crate::sieve::{Decoded, Sifter};
use crate::{Error, Result, ScanColumn, ScanRequest, Scanner, Split};

/// Wide rows come in smaller batches, of about this size.
const BATCH_BYTES: usize = 32 << 20;

enum Origin {
    /// The builder at this position.
    Field(usize, Conversion),
    Missing(DataType),
    /// The offset of the row's block, which is all that Avro has for the offset of a row.
    RowOffset,
}

pub(super) struct AvroScanner {
    table: Arc<Table>,
    sifter: Sifter,
    batch_rows: usize,
    /// For each wanted column.
    origins: Vec<Origin>,
    /// The positions in the table's schema of the fields that are decoded.
    fields: Vec<usize>,
    builders: Vec<Builder>,
    /// The last file's schema and clock, which the steps are for.
    resolved: Option<(String, Clock)>,
    steps: Vec<FieldStep>,
    file: Option<Container>,
    /// The records that remain of the present block, which start this far into `plain`.
    block: Block,
    decoded_bytes: usize,
    stored: Vec<u8>,
    plain: Vec<u8>,
}

impl AvroScanner {
    pub(super) fn new(table: Arc<Table>, request: &ScanRequest) -> Result<Self> {
        let sifter = Sifter::new(request, &table.columns)?;
        let names = table.schema.fields().iter().map(|field| &*field.name);
        let found = Matching::ByName.positions(names, table.columns.iter().map(|column| &*column.name));
        let (mut origins, mut fields) = (Vec::new(), Vec::new());
        for wanted in &sifter.steps.columns {
            let ScanColumn::Data(at) = *wanted else {
                origins.push(Origin::RowOffset);
                continue;
            };
            origins.push(match found[at] {
                Some(field) => {
                    let stored = table.schema.fields()[field].schema.hive_type();
                    fields.push(field);
                    Origin::Field(
                        fields.len() - 1,
                        Conversion::new(&stored, &table.columns[at], Matching::ByName, table.zone)?,
                    )
                }
                None => Origin::Missing(arrow_type(&table.columns[at].hive_type)),
            });
        }
        let (builders, resolved, steps, file, decoded_bytes, stored, plain) = Default::default();
        let (batch_rows, block) = (request.batch_rows.max(1), Block { offset: 0, records: 0 });
        Ok(Self {
            table,
            sifter,
            batch_rows,
            origins,
            fields,
            builders,
            resolved,
            steps,
            file,
            block,
            decoded_bytes,
            stored,
            plain,
        })
    }

    /// Decodes about a batch of records, and gives the offset and the number of those from each block.
    fn decode(&mut self, file: &mut Container) -> Result<Vec<Block>> {
        let (mut parts, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < self.batch_rows && bytes < BATCH_BYTES {
            if self.block.records == 0 {
                let Some(block) = file.next_block(&mut self.stored)? else { break };
                file.codec.decompress(&mut self.stored, &mut self.plain)?;
                (self.block, self.decoded_bytes) = (block, 0);
            }
            let records = self.block.records.min(self.batch_rows - rows);
            bytes += self.decode_records(records)?;
            rows += records;
            parts.push(Block { offset: self.block.offset, records });
        }
        Ok(parts)
    }

    /// Gives how many bytes they took.
    fn decode_records(&mut self, records: usize) -> Result<usize> {
        let (mut decoder, mut bytes) = (Decoder::default(), &self.plain[self.decoded_bytes..]);
        let decoded = (0..records).try_for_each(|_| decoder.record(&self.steps, &mut bytes, &mut self.builders));
        self.block.records -= records;
        if let Some(reason) = decoder.refusal {
            return Err(Error::Unresolved { format: NAME, reason });
        } else if decoded.is_none() || (self.block.records == 0 && !bytes.is_empty()) {
            return Err(corrupt(format!(
                "the block at byte {} does not hold the records that it counts",
                self.block.offset
            )));
        }
        let end = self.plain.len() - bytes.len();
        Ok(end - std::mem::replace(&mut self.decoded_bytes, end))
    }
}

impl Scanner for AvroScanner {
    fn open(&mut self, split: Split) -> Result<()> {
        (self.file, self.block.records) = (None, 0);
        if split.file_length == 0 {
            return Ok(());
        }
        let file = Container::open(split)?;
        let fields: Vec<_> = self.fields.iter().map(|&field| &self.table.schema.fields()[field]).collect();
        let clock = self
            .table
            .clock
            .of_file(|key| file.metadata.get(key).map(String::as_str), PROLEPTIC_KEY)
            .map_err(corrupt)?;
        let resolved = Some((file.schema_text()?.to_owned(), clock));
        if self.resolved != resolved {
            self.steps = resolve::record(&*Schema::parse(file.schema_text()?).map_err(corrupt)?, &fields, clock);
            self.resolved = resolved;
        }
        self.builders = fields.iter().map(|field| Builder::new(&field.schema.hive_type())).collect();
        self.file = Some(file);
        Ok(())
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        // After an error the builders may hold half a record, so the file is put back only on success.
        let Some(mut file) = self.file.take() else { return Ok(None) };
        let parts = self.decode(&mut file)?;
        let rows = parts.iter().map(|part| part.records).sum();
        if rows == 0 {
            return Ok(None);
        }
        let arrays = self.builders.iter_mut().map(Builder::finish).collect::<Result<Vec<_>>>()?;
        let batch = self.sifter.batch(rows, |column, picks| {
            let all: ArrayRef = match &self.origins[column] {
                Origin::Field(builder, conversion) => conversion.apply(&arrays[*builder])?,
                Origin::Missing(data_type) => new_null_array(data_type, rows),
                Origin::RowOffset => {
                    let offsets =
                        parts.iter().flat_map(|part| std::iter::repeat_n(part.offset.cast_signed(), part.records));
                    Arc::new(Int64Array::from(Vec::from_iter(offsets)))
                }
            };
            Ok(Decoded::Array(picks.map_or(Ok(Arc::clone(&all)), |picks| take(&all, picks, None))?))
        })?;
        self.file = Some(file);
        Ok(Some(batch))
    }
}
