//! A warehouse in a scratch directory, whose rows are the lines of its files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skep_catalog::{DEFAULT_FILE, Database, PartitionFilter, SqliteCatalog, StorageDescriptor, Table, TableKind};
use skep_storage::object_store::ObjectStoreExt;
use skep_storage::{Content, Location, Storage};
use skep_storage_local::LocalAdapter;
use skep_table::{
    DataFile, Destination, Load, NewPartition, Notice, Options, Result, Selection, Warehouse, Write, WriteMode,
};
use skep_types::{Column, DatabaseName, HiveType, TableName};

pub(crate) type Done = Result<Vec<Notice>>;

pub(crate) struct Lab {
    pub(crate) warehouse: Warehouse,
    pub(crate) path: PathBuf,
    _scratch: tempfile::TempDir,
}

impl std::ops::Deref for Lab {
    type Target = Warehouse;

    fn deref(&self) -> &Warehouse {
        &self.warehouse
    }
}

pub(crate) fn open(root: &Path, options: Options) -> Warehouse {
    let catalog = Arc::new(SqliteCatalog::open(root.join(DEFAULT_FILE)).unwrap());
    let storage = Storage::default().with("file", Arc::new(LocalAdapter::default()));
    Warehouse::open(catalog, storage, &Location::from_path(root).unwrap(), options).unwrap()
}

impl Lab {
    pub(crate) fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().canonicalize().unwrap();
        Self { warehouse: open(&path.join("w"), Options::default()), path, _scratch: scratch }
    }

    /// A handle with a connection of its own, as another process has.
    pub(crate) fn reopen(&self, options: Options) -> Warehouse {
        open(&self.path.join("w"), options)
    }

    pub(crate) fn at(&self, path: &str) -> Location {
        Location::from_path(self.path.join(path)).unwrap()
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.path.join(path).exists()
    }

    /// Writes a file as another program would.
    pub(crate) fn put(&self, path: &str, row: &str) {
        std::fs::create_dir_all(self.path.join(path).parent().unwrap()).unwrap();
        std::fs::write(self.path.join(path), format!("{row}\n")).unwrap();
    }

    /// The names in a directory, hidden ones too.
    pub(crate) fn names(&self, path: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path.join(path)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn located(&self, table: Table, path: &str) -> Table {
        Table { location: self.at(path).into(), ..table }
    }
}

/// `table` or `database.table`.
pub(crate) fn name(text: &str) -> TableName {
    let (database, table) = text.split_once('.').unwrap_or(("default", text));
    TableName::new(database, table).unwrap()
}

pub(crate) fn database(text: &str) -> Database {
    Database::new(DatabaseName::new(text).unwrap())
}

pub(crate) fn managed(text: &str) -> Table {
    let storage = StorageDescriptor { columns: vec![Column::new("line", HiveType::String)], ..Default::default() };
    Table::new(name(text), TableKind::Managed, storage)
}

pub(crate) fn external(text: &str) -> Table {
    Table { kind: TableKind::External, ..managed(text) }
}

pub(crate) fn keyed(table: Table, keys: &[&str]) -> Table {
    Table { partition_keys: keys.iter().map(|key| Column::new(key, HiveType::String)).collect(), ..table }
}

pub(crate) fn flagged(mut table: Table, property: &str) -> Table {
    table.properties.insert(property.into(), "TRUE".into());
    table
}

/// Partition values, separated by commas.
pub(crate) fn values(text: &str) -> Vec<String> {
    text.split_terminator(',').map(String::from).collect()
}

pub(crate) fn partition(text: &str, location: Option<Location>) -> NewPartition {
    NewPartition { values: values(text), location }
}

pub(crate) fn destination(table: &str, mode: WriteMode, static_values: &str) -> Destination {
    Destination::Table { name: name(table), mode, static_values: values(static_values), source: None }
}

/// Stages one file for each row, which is `text` or `values:text`.
pub(crate) async fn stage(write: &Write, destination: usize, rows: &[&str]) -> Result<()> {
    for row in rows {
        let (partition, text) = row.rsplit_once(':').unwrap_or(("", row));
        let mut file = write.create_file(destination, &values(partition), "").await?;
        file.write(format!("{text}\n").into()).await?;
        file.finish().await?;
    }
    Ok(())
}

pub(crate) async fn text_of(content: Content) -> String {
    match content {
        Content::File(file) => std::io::read_to_string(file).unwrap(),
        Content::Object { store, meta } => {
            String::from_utf8(store.get(&meta.location).await.unwrap().bytes().await.unwrap().into()).unwrap()
        }
    }
}

/// Statements and queries in the tests' shorthand.
pub(crate) trait Shorthand {
    fn handle(&self) -> &Warehouse;

    async fn write_rows(&self, destination: Destination, rows: &[&str]) -> Done {
        let write = self.handle().begin_write(vec![destination]).await?;
        stage(&write, 0, rows).await?;
        write.commit().await
    }

    async fn insert(&self, table: &str, rows: &[&str]) -> Done {
        self.write_rows(destination(table, WriteMode::Append, ""), rows).await
    }

    async fn overwrite(&self, table: &str, rows: &[&str]) -> Done {
        self.write_rows(destination(table, WriteMode::Overwrite, ""), rows).await
    }

    async fn create(&self, table: Table, rows: &[&str]) {
        let name = table.name.to_string();
        self.handle().create_table(table).await.unwrap();
        if !rows.is_empty() {
            self.insert(&name, rows).await.unwrap();
        }
    }

    async fn load_into(&self, table: &str, source: Location, keep_source: bool, mode: WriteMode) -> Done {
        self.handle().load(Load { source, keep_source, table: name(table), partition: vec![], mode }, &|_, _| {}).await
    }

    /// Writes files of one row, each given as `path=row`, below a table's directory, and removes others.
    async fn rewrite(&self, table: &str, removed: &[&str], added: &[&str]) -> Done {
        let write = self.handle().begin_write(vec![destination(table, WriteMode::Rewrite, "")]).await?;
        removed.iter().try_for_each(|path| write.remove(0, &[], path))?;
        for (path, row) in added.iter().filter_map(|file| file.split_once('=')) {
            let mut file = write.create_file_at(0, &[], path).await?;
            file.write(format!("{row}\n").into()).await?;
            file.finish().await?;
        }
        write.commit().await
    }

    async fn restore_last(&self) -> Done {
        self.handle().restore(self.handle().trash()?.last().unwrap().id).await
    }

    /// The files of a table, each with the `values:` of its partition.
    async fn files(&self, table: &str) -> Result<Vec<(String, DataFile)>> {
        let warehouse = self.handle();
        loop {
            let point = warehouse.read_point()?;
            let table = warehouse.table(&name(table))?;
            let partitions = warehouse.partitions(&table, &PartitionFilter::All)?;
            let selections = [Selection { table: &table, partitions: &partitions }];
            if let Some(files) = warehouse.snapshot(point, &selections).await? {
                let labels = partitions.iter().map(|p| p.values.join(",") + ":").chain([String::new()]);
                let labelled =
                    labels.zip(&files[0]).flat_map(|(l, files)| files.iter().map(move |f| (l.clone(), f.clone())));
                return Ok(labelled.collect());
            }
        }
    }

    async fn read(&self, files: &[(String, DataFile)]) -> Result<Vec<String>> {
        let mut rows = Vec::new();
        for (label, file) in files {
            rows.extend(
                text_of(self.handle().open_file(file).await?).await.lines().map(|line| format!("{label}{line}")),
            );
        }
        Ok(rows)
    }

    async fn rows(&self, table: &str) -> Vec<String> {
        self.read(&self.files(table).await.unwrap()).await.unwrap()
    }

    /// The rows of every table in every database.
    async fn everything(&self) -> BTreeMap<String, Vec<String>> {
        let mut all = BTreeMap::new();
        for database in self.handle().databases().unwrap() {
            for (table, _) in self.handle().table_names(&database.name).unwrap() {
                all.insert(table.to_string(), self.rows(&table.to_string()).await);
            }
        }
        all
    }

    /// Sets a table property.
    async fn set(&self, table: &str, key: &str, value: &str) -> Done {
        let set = |table: &mut Table| {
            table.properties.insert(key.into(), value.into());
            Ok(())
        };
        self.handle().alter_table(&name(table), false, set).await
    }
}

impl Shorthand for Warehouse {
    fn handle(&self) -> &Warehouse {
        self
    }
}

pub(crate) const NO_ROWS: [&str; 0] = [];
