//! Writing a file, a row group at a time.

use std::io::Write;
use std::str::FromStr;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Fields, Schema};
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::{DEFAULT_WRITE_BATCH_SIZE, WriterProperties, WriterVersion};
use parquet::file::statistics::Statistics;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};
use skep_types::{Column, Properties};

use super::PROLEPTIC_KEY;
use super::layout::Layout;
use crate::evolution::{WRITER_USED_LEGACY_ZONES, WRITER_ZONE};
use crate::format::{check_width, parse_property};
use crate::{Error, FileWriter, Result};

/// Hive has no such limit, but a row group is what one thread reads.
const GROUP_ROWS: usize = 1 << 20;

pub(super) struct ParquetWriter {
    columns: Vec<Column>,
    layout: Layout,
    fields: Fields,
    file: SerializedFileWriter<Vec<u8>>,
    factory: ArrowRowGroupWriterFactory,
    /// The writers of the open row group, if there is one.
    group: Vec<ArrowColumnWriter>,
    rows: usize,
    most_rows: usize,
    most_bytes: usize,
}

pub(super) fn failure(cause: ParquetError) -> Error {
    Error::Other(cause.into())
}

struct Options<'a>(&'a Properties);

impl Options<'_> {
    fn get<T>(&self, name: &'static str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        parse_property(self.0, name, expected, |text| parse(&text.to_ascii_lowercase()))
    }

    fn flag(&self, name: &'static str, default: bool) -> Result<bool> {
        Ok(self.get(name, "true or false", |value| bool::from_str(value).ok())?.unwrap_or(default))
    }

    fn count(&self, name: &'static str, default: usize) -> Result<usize> {
        let count = self.get(name, "a number above zero", |value| value.parse().ok().filter(|count| *count > 0))?;
        Ok(count.unwrap_or(default))
    }

    fn layout(&self) -> Result<Layout> {
        let unit = self.get("hive.parquet.timestamp.time.unit", "millis, micros or nanos", |unit| match unit {
            "millis" => Some(TimeUnit::MILLIS),
            "micros" => Some(TimeUnit::MICROS),
            "nanos" => Some(TimeUnit::NANOS),
            _ => None,
        })?;
        let writes_int64 = self.flag("hive.parquet.write.int64.timestamp", false)?;
        Ok(Layout {
            timestamp_unit: writes_int64.then(|| unit.unwrap_or(TimeUnit::MICROS)),
            is_proleptic: self.flag("hive.parquet.date.proleptic.gregorian", true)?,
            spells_int96_as_bytes: false,
        })
    }

    fn compression(&self) -> Result<Compression> {
        let codec =
            self.get("parquet.compression", "UNCOMPRESSED, SNAPPY, GZIP, ZSTD, LZ4, LZ4_RAW or BROTLI", |name| {
                Some(match name {
                    "uncompressed" | "none" => Compression::UNCOMPRESSED,
                    "snappy" => Compression::SNAPPY,
                    "gzip" => Compression::GZIP(Default::default()),
                    "zstd" => Compression::ZSTD(Default::default()),
                    "lz4" => Compression::LZ4,
                    "lz4_raw" => Compression::LZ4_RAW,
                    "brotli" => Compression::BROTLI(Default::default()),
                    _ => return None,
                })
            })?;
        Ok(codec.unwrap_or(Compression::UNCOMPRESSED))
    }

    fn writer_properties(&self, layout: &Layout, schema: &SchemaDescriptor) -> Result<WriterProperties> {
        let version = self.get("parquet.writer.version", "v1 or v2", |version| match version {
            "v1" | "parquet_1_0" => Some(WriterVersion::PARQUET_1_0),
            "v2" | "parquet_2_0" => Some(WriterVersion::PARQUET_2_0),
            _ => None,
        })?;
        // Wall clocks are written as if in UTC, so every reader shows them unchanged in any zone.
        let metadata = [
            (PROLEPTIC_KEY, layout.is_proleptic.to_string()),
            (WRITER_USED_LEGACY_ZONES, "false".into()),
            (WRITER_ZONE, "UTC".into()),
        ];
        let page_rows = self.count("parquet.page.row.count.limit", 20_000)?;
        let mut properties = WriterProperties::builder()
            .set_key_value_metadata(Some(metadata.map(|(key, value)| KeyValue::new(key.into(), value)).into()))
            .set_writer_version(version.unwrap_or(WriterVersion::PARQUET_1_0))
            .set_compression(self.compression()?)
            .set_dictionary_enabled(self.flag("parquet.enable.dictionary", true)?)
            .set_data_page_size_limit(self.count("parquet.page.size", 1 << 20)?)
            .set_dictionary_page_size_limit(self.count("parquet.dictionary.page.size", 1 << 20)?)
            .set_data_page_row_count_limit(page_rows)
            .set_write_batch_size(page_rows.min(DEFAULT_WRITE_BATCH_SIZE));
        for column in schema.columns().iter().filter(|column| column.physical_type() == Physical::INT96) {
            properties = properties.set_column_encoding(column.path().clone(), parquet::basic::Encoding::PLAIN);
        }
        Ok(properties.build())
    }
}

impl ParquetWriter {
    pub(super) fn new(columns: &[Column], properties: &Properties) -> Result<Self> {
        let options = Options(properties);
        let layout = options.layout()?;
        let schema = layout.schema(columns)?;
        let properties = Arc::new(options.writer_properties(&layout, &SchemaDescriptor::new(Arc::clone(&schema)))?);
        let fields = columns.iter().map(|column| layout.arrow_field(column)).collect::<Result<Fields>>()?;
        let as_bytes = Layout { spells_int96_as_bytes: true, ..layout.clone() }.schema(columns)?;
        let model = SerializedFileWriter::new(std::io::sink(), as_bytes, Arc::clone(&properties)).map_err(failure)?;
        Ok(Self {
            columns: columns.to_vec(),
            layout,
            file: SerializedFileWriter::new(Vec::new(), schema, properties).map_err(failure)?,
            factory: ArrowRowGroupWriterFactory::new(&model, Arc::new(Schema::new(fields.clone()))),
            fields,
            group: Vec::new(),
            rows: 0,
            most_rows: options.count("parquet.block.row.count.limit", GROUP_ROWS)?,
            most_bytes: options.count("parquet.block.size", 128 << 20)?,
        })
    }

    fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.group.is_empty() {
            self.group = self.factory.create_column_writers(self.file.flushed_row_groups().len()).map_err(failure)?;
        }
        let mut writers = self.group.iter_mut();
        for ((column, field), array) in self.columns.iter().zip(&self.fields).zip(batch.columns()) {
            let leaves =
                compute_leaves(field, &self.layout.array(&column.name, array, &column.hive_type)?).map_err(failure)?;
            leaves.iter().zip(&mut writers).try_for_each(|(leaf, writer)| writer.write(leaf)).map_err(failure)?;
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    fn end_group(&mut self) -> parquet::errors::Result<()> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let columns = self.file.schema_descr().columns().to_vec();
        let mut group = self.file.next_row_group()?;
        for (writer, column) in self.group.drain(..).zip(columns) {
            let mut chunk = writer.close()?;
            if column.physical_type() == Physical::INT96 {
                relabel(chunk.close_mut(), column)?;
            }
            chunk.append_to_row_group(&mut group)?;
        }
        group.close().map(drop)
    }

    fn drain(&mut self, out: &mut dyn Write) -> Result<()> {
        Ok(out.write_all(&std::mem::take(self.file.inner_mut()))?)
    }
}

/// Makes a chunk of twelve fixed bytes one of INT96, which has no order and so no least or greatest value.
fn relabel(chunk: &mut ColumnCloseResult, column: ColumnDescPtr) -> parquet::errors::Result<()> {
    let old = &chunk.metadata;
    let nulls = old.statistics().and_then(Statistics::null_count_opt);
    chunk.metadata = ColumnChunkMetaData::builder(column)
        .set_compression_codec(old.compression_codec())
        .set_encodings_mask(*old.encodings_mask())
        .set_total_compressed_size(old.compressed_size())
        .set_total_uncompressed_size(old.uncompressed_size())
        .set_num_values(old.num_values())
        .set_data_page_offset(old.data_page_offset())
        .set_dictionary_page_offset(old.dictionary_page_offset())
        .set_statistics(Statistics::int96(None, None, None, nulls, false))
        .build()?;
    chunk.column_index = None;
    Ok(())
}

impl FileWriter for ParquetWriter {
    fn extension(&self) -> &str {
        ""
    }

    fn write(&mut self, batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
        check_width(batch, self.columns.len())?;
        let mut written = 0;
        while written < batch.num_rows() {
            let rows = (batch.num_rows() - written).min(self.most_rows - self.rows);
            self.add(&batch.slice(written, rows))?;
            written += rows;
            if self.rows == self.most_rows || self.held_bytes() >= self.most_bytes {
                self.release(out)?;
            }
        }
        Ok(())
    }

    fn held_bytes(&self) -> usize {
        self.group.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum()
    }

    fn release(&mut self, out: &mut dyn Write) -> Result<()> {
        self.end_group().map_err(failure)?;
        self.drain(out)
    }

    fn finish(mut self: Box<Self>, out: &mut dyn Write) -> Result<()> {
        self.end_group().and_then(|()| self.file.finish()).map_err(failure)?;
        self.drain(out)
    }
}
