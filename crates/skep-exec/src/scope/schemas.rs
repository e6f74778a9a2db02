//! Columns that come from outside the catalog: from a table's schema, or from a data file.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use skep_catalog::{StorageDescriptor, Table};
use skep_formats::{Classes, FormatFactory, SchemaFile, Split};
use skep_storage::{FileInfo, Location};
use skep_table::DataFile;
use skep_types::{Column, Properties};

use crate::input::Input;
use crate::scope::{Scope, classes};
use crate::{Error, ErrorKind, Result};

const MOST_SCHEMA_BYTES: u64 = 16 << 20;

/// What a table needs to read files like a given one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileSchema {
    /// The file's columns.
    pub columns: Vec<Column>,
    /// The table properties that go with them.
    pub properties: Properties,
}

/// The schema files that one statement needs, by URL.
///
/// Tables are looked up without waiting, and a store must be waited for. So the first look-up only notes the file and
/// fails, before the statement has changed anything. The session then reads the file, and runs the statement again.
#[derive(Default)]
pub(crate) struct SchemaFiles(Mutex<HashMap<String, Option<Result<String, String>>>>);

impl SchemaFiles {
    fn texts(&self) -> MutexGuard<'_, HashMap<String, Option<Result<String, String>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn text(&self, file: &SchemaFile) -> Result<String> {
        let text = self.texts().entry(file.url.clone()).or_default().clone();
        let text = text.unwrap_or_else(|| Err("it has not been fetched".into()));
        text.map_err(|reason| Error::invalid(format!("the table's schema {} cannot be used: {reason}", file.url)))
    }

    pub(crate) fn with(fetched: Vec<(String, String)>) -> Self {
        Self(Mutex::new(fetched.into_iter().map(|(url, text)| (url, Some(Ok(text)))).collect()))
    }

    /// The URL and the text of each file that has been read.
    pub(crate) fn fetched(&self) -> Vec<(String, String)> {
        self.texts().iter().filter_map(|(url, text)| Some((url.clone(), text.clone()?.ok()?))).collect()
    }

    fn awaited(&self) -> Option<String> {
        self.texts().iter().find(|(_, text)| text.is_none()).map(|(url, _)| url.clone())
    }
}

impl Scope {
    /// Reads a schema file that a look-up has failed for, and says whether there was one.
    pub(crate) async fn fetch_schema_file(&self) -> bool {
        let Some(url) = self.schema_files.awaited() else { return false };
        let text = self.read_schema(&url).await.map_err(|error| error.to_string());
        self.schema_files.texts().insert(url, Some(text));
        true
    }

    async fn read_schema(&self, url: &str) -> Result<String> {
        let mut text = String::new();
        let mut file = self.open(&self.location(url)?).await?.take(MOST_SCHEMA_BYTES + 1);
        file.read_to_string(&mut text).map_err(Error::io(format!("read {url}")))?;
        if file.limit() == 0 {
            return Err(Error::invalid(format!("it is larger than the limit of {} MiB", MOST_SCHEMA_BYTES >> 20)));
        }
        Ok(text)
    }

    /// The format of this descriptor, if its files say what their columns are.
    pub(crate) fn self_describing(&self, storage: &StorageDescriptor) -> Option<&Arc<dyn FormatFactory>> {
        self.engine.formats.factory(classes(storage)).filter(|factory| factory.is_self_describing())
    }

    /// The columns that the format gives a table in place of the catalog's, if it does.
    pub(crate) fn format_columns(
        &self,
        storage: &StorageDescriptor,
        properties: &Properties,
    ) -> Result<Option<Vec<Column>>> {
        let Some(factory) = self.self_describing(storage) else { return Ok(None) };
        self.with_descriptor(storage, properties, |descriptor| factory.columns(descriptor))
    }

    /// A table with its schema's columns. If that is missing or bad it keeps the catalog's, so that it can still be
    /// altered or dropped; reading or writing it fails.
    pub(crate) fn with_format_columns(&self, mut table: Table) -> Result<Table> {
        match self.format_columns(&table.storage, &table.properties) {
            Ok(Some(mut columns)) => {
                columns.retain(|column| table.partition_keys.iter().all(|key| key.name != column.name));
                Arc::make_mut(&mut table.storage).columns = columns;
            }
            Err(error) if self.schema_files.awaited().is_some() => return Err(error),
            _ => {}
        }
        Ok(table)
    }

    /// How to open a partition. Files that name their columns are read as the table's, whatever the partition once had.
    pub(crate) fn as_read(&self, table: &Table, partition: &Arc<StorageDescriptor>) -> Arc<StorageDescriptor> {
        let mut storage = Arc::clone(partition);
        if storage != table.storage && self.self_describing(&storage).is_some() {
            let own = Arc::make_mut(&mut storage);
            own.columns.clone_from(&table.storage.columns);
            if own.serde_class == table.storage.serde_class {
                own.serde_properties.extend(table.storage.serde_properties.clone());
            }
        }
        storage
    }

    /// See [`Session::file_schema`](crate::Session::file_schema).
    pub(crate) async fn file_schema(&self, classes: Classes<'_>, file: &Location) -> Result<Option<FileSchema>> {
        let factory = self.engine.formats.factory(classes).filter(|factory| factory.is_self_describing());
        let Some(factory) = factory.cloned() else { return Ok(None) };
        let Some((info, _)) = self.warehouse.storage().adapter(file)?.open(file).await? else {
            return Err(Error::io(format!("read {file}"))(std::io::ErrorKind::NotFound.into()));
        };
        let FileInfo { location, size, modified, tag } = info;
        let data = DataFile { location, size, modified, tag, listed_at: self.warehouse.read_point()?, member: None };
        let (first, second) =
            (Input::open(&self.warehouse, &data, None).await?, Input::open(&self.warehouse, &data, None).await?);
        let supply = first.supply;
        let read = move || {
            let whole = |input: Input| Split {
                file_name: data.location.name(),
                file_length: size,
                range: 0..size,
                source: input.source,
            };
            let Some(columns) = factory.file_columns(whole(first))? else { return Ok(None) };
            Ok(Some(FileSchema { columns, properties: factory.file_properties(whole(second))? }))
        };
        Ok(supply.run(read).await?.map_err(|source| ErrorKind::File { location: file.clone(), source })?)
    }
}
