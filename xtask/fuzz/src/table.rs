//! The tables of a target. An input's first byte picks one, its second says how to scan, and the rest is the file.

use std::sync::Arc;

use skep_formats::{Classes, Codec, CompressionType, Descriptor, Format, FormatFactory, FormatOptions, FormatRegistry};
use skep_types::Properties;

use crate::rows::Shape;
use crate::scan;

/// The definition of a table whose files are fuzzed.
#[derive(Debug, Clone)]
pub struct Table {
    classes: Classes<'static>,
    properties: Properties,
    options: FormatOptions,
    codec: Option<Codec>,
    shape: Shape,
    sample: Option<&'static [u8]>,
}

impl Table {
    /// A table with a column of every kind of type.
    pub fn stored_as(name: &str) -> Self {
        let (classes, options) = (Classes::stored_as(name).expect("a format of Hive"), FormatOptions::default());
        Self { classes, properties: Properties::new(), options, codec: None, shape: Shape::ALL, sample: None }
    }

    /// Replaces the SerDe.
    pub fn serde(mut self, class: &'static str) -> Self {
        self.classes.serde = class;
        self
    }

    /// Sets a property.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.properties.insert(name.into(), value.into());
        self
    }

    /// Compresses its files, or their records or blocks.
    pub fn compressed(mut self, codec: Codec, by: CompressionType) -> Self {
        (self.codec, self.options.compression_type) = (Some(codec), by);
        self
    }

    /// Keeps an `INT`, a `STRING` and a `BIGINT`.
    pub fn narrow(self) -> Self {
        Self { shape: Shape::NARROW, ..self }
    }

    /// Seeds it with this file, for what Skep reads and does not write.
    pub fn sample(self, file: &'static [u8]) -> Self {
        Self { sample: Some(file), ..self }
    }
}

/// A table that is ready to read.
pub(crate) struct Opened {
    pub(crate) factory: Arc<dyn FormatFactory>,
    pub(crate) format: Arc<dyn Format>,
    pub(crate) file_name: String,
    pub(crate) width: usize,
}

/// All the tables of a target.
pub struct Tables(Vec<(Table, Opened)>);

impl Tables {
    /// Prepares their formats.
    pub fn open(tables: impl IntoIterator<Item = Table>) -> Self {
        let registry = FormatRegistry::default();
        let open = |table: Table| {
            let Table { classes, ref properties, options, codec, shape, .. } = table;
            let columns = &shape.columns();
            let opened = Opened {
                factory: Arc::clone(registry.factory(classes).expect("a built-in format")),
                format: registry.open(&Descriptor { classes, properties, columns, options }).expect("a valid table"),
                file_name: format!("file{}", codec.map_or("", Codec::extension)),
                width: columns.len(),
            };
            (table, opened)
        };
        Self(tables.into_iter().map(open).collect())
    }

    /// For each table its sample, or else a short and a longer file from its own writer.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let mut seeds = Vec::new();
        for (number, (table, opened)) in (0..).zip(&self.0) {
            for (rows, manner) in [(3, 0), (40, scan::FILTERED)] {
                let mut seed = vec![number, manner];
                if let Some(sample) = table.sample {
                    seed.extend(sample);
                } else {
                    let mut writer = opened.format.writer(table.codec).expect("the table can be written");
                    writer.write(&table.shape.rows(rows), &mut seed).expect("the rows can be written");
                    writer.finish(&mut seed).expect("the file can be written");
                }
                seeds.push(seed);
            }
        }
        seeds
    }

    /// Reads an input. Any error will do, but no panic.
    pub fn read(&self, input: &[u8]) {
        if let [table, manner, file @ ..] = input {
            let (_, table) = &self.0[usize::from(*table) % self.0.len()];
            if let Err(error) = scan::read(table, *manner, file.into()) {
                drop(error.to_string());
            }
        }
    }
}
