//! Parquet.
//!
//! The `parquet` crate decodes footers and writes files. Pages are decoded here, straight to carriers and only for the
//! rows that the filters have left: a filter on a dictionary-encoded column runs once for each distinct value.

mod chunk;
mod column;
mod encodings;
mod footer;
mod gathered;
mod joiner;
mod layout;
mod leaf;
mod pages;
mod plain;
mod prune;
mod runs;
mod scanner;
mod schema;
mod thrift;
mod writer;

use std::sync::Arc;

use skep_types::{Column, HiveType, Properties};

use self::footer::Footers;
use self::scanner::ParquetScanner;
use self::writer::ParquetWriter;
use crate::evolution::{Clock, Matching};
use crate::{Codec, Descriptor, Error, FileWriter, Format, FormatFactory, Joiner, Result, ScanRequest, Scanner, Split};

const NAME: &str = "Parquet";
/// The key under which a file says in which calendar its dates count.
const PROLEPTIC_KEY: &str = "writer.date.proleptic";

#[derive(Debug, Default)]
pub(crate) struct ParquetFactory {
    footers: Arc<Footers>,
}

impl FormatFactory for ParquetFactory {
    fn validate(&self, table: &Descriptor) -> Result<()> {
        use HiveType::{IntervalDayTime, IntervalYearMonth, TimestampLocalTz, Union};
        let is_foreign =
            |part: &HiveType| matches!(part, Union(_) | TimestampLocalTz | IntervalDayTime | IntervalYearMonth);
        match table.columns.iter().find(|column| column.hive_type.contains(&is_foreign)) {
            Some(column) => Err(layout::unsupported_type(&column.name, &column.hive_type)),
            None => Ok(()),
        }
    }

    fn is_self_describing(&self) -> bool {
        true
    }

    fn file_columns(&self, file: Split) -> Result<Option<Vec<Column>>> {
        let (_, footer) = self.footers.open(file)?;
        let schema = footer.metadata.file_metadata().schema_descr();
        Ok(Some(footer.columns.iter().map(|column| Column::new(&column.name, column.hive_type(schema))).collect()))
    }

    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        let by_position = table.flag("parquet.column.index.access").unwrap_or(false);
        Ok(Arc::new(Parquet(Arc::new(Table {
            columns: table.columns.to_vec(),
            properties: table.properties.clone(),
            matching: if by_position { Matching::ByPosition } else { Matching::ByName },
            clock: Clock::assumed(
                table,
                "hive.parquet.timestamp.legacy.conversion.enabled",
                "hive.parquet.date.proleptic.gregorian.default",
            ),
            trusts_other_writers: table.flag("hive.parquet.timestamp.skip.conversion").unwrap_or(true),
            footers: Arc::clone(&self.footers),
        }))))
    }
}

#[derive(Debug)]
struct Table {
    columns: Vec<Column>,
    properties: Properties,
    matching: Matching,
    /// For files that name no zone or calendar. Its zone is the session's.
    clock: Clock,
    /// Whether an INT96 that parquet-mr did not write is a wall clock, and not an instant.
    trusts_other_writers: bool,
    footers: Arc<Footers>,
}

#[derive(Debug)]
struct Parquet(Arc<Table>);

impl Format for Parquet {
    fn is_splittable(&self, _: &str) -> bool {
        true
    }

    fn is_sequential(&self) -> bool {
        false
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        Ok(Box::new(ParquetScanner::new(Arc::clone(&self.0), request)?))
    }

    /// As in Hive, only `parquet.compression` picks the codec.
    fn writer(&self, _: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(ParquetWriter::new(&self.0.columns, &self.0.properties)?))
    }

    fn joiner(&self) -> Option<Box<dyn Joiner>> {
        Some(Box::new(joiner::ParquetJoiner::default()))
    }
}

#[cold]
fn corrupt(reason: impl Into<String>) -> Error {
    Error::Malformed { format: NAME, problem: reason.into() }
}

#[cold]
fn unsupported(feature: impl Into<String>) -> Error {
    Error::UnsupportedFeature { format: NAME, feature: feature.into() }
}
