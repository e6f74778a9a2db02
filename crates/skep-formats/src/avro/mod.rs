//! Avro's container files.
//!
//! A table has a schema: its `avro.schema.literal`, or one made from its columns. Each file's own schema is resolved
//! against it by Avro's rules, and records are decoded straight to carriers.

mod builder;
mod codec;
mod container;
mod derive;
mod resolve;
mod scanner;
mod schema;
mod wire;
mod writer;

use std::sync::Arc;

use skep_types::{Column, Properties};

use self::container::Container;
use self::scanner::AvroScanner;
use self::schema::Schema;
use self::writer::AvroWriter;
use crate::evolution::Clock;
use crate::marked::MarkedJoiner;
use crate::value::Zone;
use crate::{
    Codec, Descriptor, Error, FileWriter, Format, FormatFactory, Joiner, Result, ScanRequest, Scanner, SchemaFile,
    Split,
};

const NAME: &str = "Avro";
const LITERAL: &str = "avro.schema.literal";
const URL: &str = "avro.schema.url";
/// The key under which a file says in which calendar it counts.
const PROLEPTIC_KEY: &str = "writer.proleptic";

#[derive(Debug)]
pub(crate) struct AvroFactory;

/// The value of a property, unless it is Hive's word for none.
fn given<'a>(table: &'a Descriptor, name: &str) -> Option<&'a str> {
    table.property(name).filter(|value| *value != "none")
}

/// The table's schema and its text.
fn schema(table: &Descriptor) -> Result<(Arc<Schema>, String)> {
    let text = match (given(table, LITERAL), given(table, URL)) {
        (Some(literal), _) => literal.to_owned(),
        (None, Some(url)) => {
            return Err(Error::Property { name: URL, reason: format!("the text of {url} is needed as {LITERAL}") });
        }
        (None, None) => derive::schema_of(table.columns, table.property("name"))?,
    };
    let name = if given(table, URL).is_some() { URL } else { LITERAL };
    Ok((Schema::parse(&text).map_err(|reason| Error::Property { name, reason })?, text))
}

impl FormatFactory for AvroFactory {
    fn validate(&self, table: &Descriptor) -> Result<()> {
        schema(table).map(drop)
    }

    fn is_self_describing(&self) -> bool {
        true
    }

    fn file_columns(&self, file: Split) -> Result<Option<Vec<Column>>> {
        Ok(Some(Schema::parse(Container::open(file)?.schema_text()?).map_err(corrupt)?.columns()))
    }

    /// Avro's names keep their letter case, and a column's do not.
    fn file_properties(&self, file: Split) -> Result<Properties> {
        Ok([(LITERAL.into(), Container::open(file)?.schema_text()?.into())].into())
    }

    fn columns(&self, table: &Descriptor) -> Result<Option<Vec<Column>>> {
        Ok(Some(schema(table)?.0.columns()))
    }

    fn schema_file(&self, table: &Descriptor) -> Option<SchemaFile> {
        let url = given(table, URL).filter(|_| given(table, LITERAL).is_none())?;
        Some(SchemaFile { url: url.into(), property: LITERAL })
    }

    fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        let (schema, schema_text) = schema(table)?;
        let mut clock = Clock::assumed(
            table,
            "hive.avro.timestamp.legacy.conversion.enabled",
            "hive.avro.proleptic.gregorian.default",
        );
        if table.flag("hive.avro.timestamp.skip.conversion").unwrap_or(false) {
            clock.zone = Zone::UTC;
        }
        Ok(Arc::new(Avro(Arc::new(Table {
            columns: table.columns.to_vec(),
            schema,
            schema_text,
            zone: table.options.zone,
            clock,
            writes_proleptic: table.flag("hive.avro.proleptic.gregorian").unwrap_or(true),
            codec: table.property("avro.output.codec").unwrap_or("deflate").into(),
            deflate_level: table
                .property("avro.mapred.deflate.level")
                .and_then(|level| level.parse().ok())
                .filter(|level| *level <= 9),
        }))))
    }
}

#[derive(Debug)]
struct Table {
    columns: Vec<Column>,
    schema: Arc<Schema>,
    schema_text: String,
    /// The session's.
    zone: Zone,
    /// For files that name no zone or calendar.
    clock: Clock,
    writes_proleptic: bool,
    codec: String,
    deflate_level: Option<u32>,
}

#[derive(Debug)]
struct Avro(Arc<Table>);

impl Format for Avro {
    fn is_splittable(&self, _: &str) -> bool {
        true
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        Ok(Box::new(AvroScanner::new(Arc::clone(&self.0), request)?))
    }

    /// As in Hive, any codec turns compression on, and `avro.output.codec` picks it.
    fn writer(&self, codec: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(AvroWriter::new(Arc::clone(&self.0), codec.is_some())?))
    }

    fn joiner(&self) -> Option<Box<dyn Joiner>> {
        Some(MarkedJoiner::boxed(|file| Ok(Container::open(file)?.position), &[]))
    }
}

#[cold]
fn corrupt(reason: impl Into<String>) -> Error {
    Error::Malformed { format: NAME, problem: reason.into() }
}
