use std::collections::HashMap;
use std::sync::Arc;

use skep_types::Properties;

use crate::avro::AvroFactory;
use crate::classes::{
    AVRO_SERDE, COLUMNAR_SERDE, JSON_SERDE, LAZY_BINARY_COLUMNAR_SERDE, LAZY_BINARY_SERDE, LAZY_SIMPLE_SERDE,
    MULTI_DELIMIT_SERDE, OPEN_CSV_SERDE, OPENX_JSON_SERDE, PARQUET_SERDE, REGEX_SERDE,
};
use crate::container::{LazyBinaryColumnarFactory, LazyBinaryFactory};
use crate::orc::OrcFactory;
use crate::parquet::ParquetFactory;
use crate::text::{ColumnarFactory, CsvFactory, JsonFactory, LazySimpleFactory, MultiDelimitFactory, RegexFactory};
use crate::{Classes, Descriptor, Error, Format, FormatFactory, Result, SchemaFile};

/// The formats that a program knows, by Java class name. The default one holds those built in.
#[derive(Debug, Clone)]
pub struct FormatRegistry {
    factories: HashMap<String, Arc<dyn FormatFactory>>,
}

impl Default for FormatRegistry {
    fn default() -> Self {
        let mut registry = Self { factories: HashMap::new() };
        registry.register(LAZY_SIMPLE_SERDE, Arc::new(LazySimpleFactory));
        registry.register(LAZY_BINARY_SERDE, Arc::new(LazyBinaryFactory));
        registry.register(COLUMNAR_SERDE, Arc::new(ColumnarFactory));
        registry.register(LAZY_BINARY_COLUMNAR_SERDE, Arc::new(LazyBinaryColumnarFactory));
        registry.register(REGEX_SERDE, Arc::new(RegexFactory));
        registry.register("org.apache.hadoop.hive.contrib.serde2.RegexSerDe", Arc::new(RegexFactory));
        registry.register(Classes::ORC.input_format, Arc::new(OrcFactory));
        registry.register(Classes::ORC.serde, Arc::new(OrcFactory));
        registry.register(PARQUET_SERDE, Arc::new(ParquetFactory::default()));
        registry.register("parquet.hive.serde.ParquetHiveSerDe", Arc::new(ParquetFactory::default()));
        registry.register(AVRO_SERDE, Arc::new(AvroFactory));
        registry.register(OPEN_CSV_SERDE, Arc::new(CsvFactory));
        registry.register("com.bizo.hive.serde.csv.CSVSerde", Arc::new(CsvFactory));
        registry.register(JSON_SERDE, Arc::new(JsonFactory::HIVE));
        registry.register("org.apache.hive.hcatalog.data.JsonSerDe", Arc::new(JsonFactory::HIVE));
        registry.register("org.apache.hcatalog.data.JsonSerDe", Arc::new(JsonFactory::HIVE));
        registry.register(OPENX_JSON_SERDE, Arc::new(JsonFactory::OPENX));
        registry.register(MULTI_DELIMIT_SERDE, Arc::new(MultiDelimitFactory));
        registry.register("org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe", Arc::new(MultiDelimitFactory));
        registry
    }
}

impl FormatRegistry {
    /// Adds or replaces the format of tables that name this class as their input format, output format or SerDe.
    /// A table's classes are looked up in that order.
    pub fn register(&mut self, class: impl Into<String>, factory: Arc<dyn FormatFactory>) {
        self.factories.insert(class.into(), factory);
    }

    /// Checks a table that is being created or altered. One whose classes are unknown passes.
    pub fn validate(&self, table: &Descriptor) -> Result<()> {
        self.factory(table.classes).map_or(Ok(()), |factory| factory.validate(table))
    }

    /// The format that reads and writes this table's files.
    pub fn open(&self, table: &Descriptor) -> Result<Arc<dyn Format>> {
        let unsupported = || Error::UnsupportedClass { role: "SerDe", class: table.classes.serde.into() };
        self.factory(table.classes).ok_or_else(unsupported)?.open(table)
    }

    /// The files that any of the formats would read for a table with just these properties.
    pub fn schema_files<'a>(&'a self, properties: &'a Properties) -> impl Iterator<Item = SchemaFile> + 'a {
        let table = Descriptor { classes: Classes::TEXTFILE, properties, columns: &[], options: Default::default() };
        self.factories.values().filter_map(move |factory| factory.schema_file(&table))
    }

    /// What is registered under these classes.
    pub fn factory(&self, classes: Classes) -> Option<&Arc<dyn FormatFactory>> {
        [classes.input_format, classes.output_format, classes.serde].iter().find_map(|class| self.factories.get(*class))
    }
}
