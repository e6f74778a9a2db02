//! A directory of files as a table, with no DDL.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use skep_catalog::{StorageDescriptor, Table, TableKind};
use skep_exec::arrow::array::AsArray;
use skep_exec::{Error, ErrorKind, FileSchema, Result, Session};
use skep_formats::{Classes, Descriptor, ScanRequest, Split};
use skep_hql::ast::{ColumnDef, Ident, Literal, Property, Statement};
use skep_storage::object_store::ObjectStoreExt;
use skep_storage::{Content, EntryKind, Location, StorageAdapter, is_hidden};
use skep_types::{Column, DEFAULT_PARTITION, HiveType, parse_partition_segment};

use crate::builder::locate;
use crate::projection::{ENABLED, TEMPLATE, normal_value, template_keys};

const DELIMITER: &str = "field.delim";

/// How much of a remote file is fetched for its first line. Even compressed, it holds the first batch of rows.
const SAMPLED_BYTES: u64 = 16 << 20;

/// The formats whose files name their columns.
const DESCRIBED: [&str; 3] = ["PARQUET", "ORC", "AVRO"];

/// More levels of `key=value` than this are a cycle of links.
const MOST_KEYS: usize = 256;

/// A directory of Parquet, ORC, Avro or delimited text files, to be queried as it lies.
///
/// Its `key=value` directories, or those that a [template](Directory::template) describes, become partition keys, with
/// the narrowest of `INT`, `BIGINT`, `DATE`, `TIMESTAMP` and `STRING` that holds all their values.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let scratch = tempfile::tempdir()?; let path = scratch.path();
/// std::fs::create_dir(path.join("year=2024"))?;
/// std::fs::write(path.join("year=2024/spring.csv"), "hive,kilos\noak,21\nelm,9\n")?;
///
/// let mut session = skep::Skep::temporary()?.session();
/// skep::Directory::new(path).header_lines(1).attach(&session, "harvest").await?;
/// let rows = session.execute("SELECT hive FROM harvest WHERE year > 2020 AND kilos > 10").await?;
/// assert_eq!(rows.into_text().await?, "oak\n");
/// # Ok(()) }
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Directory {
    path: PathBuf,
    template: Option<String>,
    columns: Columns,
    delimiter: Option<char>,
    header_lines: usize,
}

#[derive(Debug, Clone)]
enum Columns {
    FromFirstFile,
    Hql(String),
    Given(Vec<Column>),
}

impl Directory {
    /// The directory at a path or URL.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref().into();
        Self { path, template: None, columns: Columns::FromFirstFile, delimiter: None, header_lines: 0 }
    }

    /// The path from the directory down to its files, such as `${country}/${state}`, if it is not made of `key=value`.
    pub fn template(self, template: impl Into<String>) -> Self {
        Self { template: Some(template.into()), ..self }
    }

    /// The columns in the files, as `CREATE TABLE` lists them: `id INT, name STRING`.
    ///
    /// By default they are those of the first file. Text has a `STRING` for each field of its first line,
    /// named by the header or else `_c0`, `_c1`...
    pub fn columns(self, hql: impl Into<String>) -> Self {
        Self { columns: Columns::Hql(hql.into()), ..self }
    }

    /// Like [`Directory::columns`], from values.
    pub fn schema(self, columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: Columns::Given(columns.into_iter().collect()), ..self }
    }

    /// The character between fields. The default is a comma for `.csv` files, a tab for `.tsv`, and else Hive's `\001`.
    /// As in Hive's text format, quotes have no meaning.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// How many lines at the start of each file are not rows. The first of them names the columns.
    pub fn header_lines(self, header_lines: usize) -> Self {
        Self { header_lines, ..self }
    }

    /// Makes it a temporary external table in the session's current database. Directories that appear later are seen.
    pub async fn attach(&self, session: &Session, name: &str) -> Result<()> {
        let table = Table { temporary: true, ..self.table(session, name).await? };
        session.warehouse().create_table(table).await?;
        Ok(())
    }

    /// The `CREATE EXTERNAL TABLE` that makes it a lasting table.
    pub async fn create_statement(&self, session: &Session, name: &str) -> Result<String> {
        Ok(create_statement(&self.table(session, name).await?))
    }

    async fn table(&self, session: &Session, name: &str) -> Result<Table> {
        let root = locate(&self.path)?;
        let adapter = &**session.warehouse().storage().adapter(&root)?;
        if adapter.stat(&root).await?.is_none_or(|entry| entry.kind != EntryKind::Directory) {
            return Err(invalid(format!("{root} is not a directory")));
        }
        let mut table = Table::new(session.database().table(name)?, TableKind::External, StorageDescriptor::default());
        table.location = root.to_string();
        let keys = match &self.template {
            Some(template) if template_keys(template).is_empty() => {
                return Err(invalid(format!("the template '{template}' has no ${{key}}")));
            }
            Some(template) => template_keys(template),
            None => key_names(adapter, &root).await?,
        };
        table.partition_keys = keys.iter().map(|key| Column::new(key, HiveType::String)).collect();
        table.properties.extend(table.is_partitioned().then(|| (ENABLED.into(), "true".into())));
        table.properties.extend(self.template.clone().map(|template| (TEMPLATE.into(), template)));
        if self.header_lines > 0 {
            table.properties.insert("skip.header.line.count".into(), self.header_lines.to_string());
        }
        let directories = type_keys(session, &mut table).await?.unwrap_or_else(|| vec![root.clone()]);
        let file = first_file(adapter, &directories).await?;
        let columns = match &self.columns {
            Columns::Given(columns) => Some(columns.clone()),
            Columns::Hql(hql) => Some(parse_columns(hql)?),
            Columns::FromFirstFile => None,
        };
        table.storage = match described(session, file.as_ref()).await? {
            Some((classes, _)) if let Some(columns) = columns => stored_as(classes, columns),
            Some((classes, mut schema)) => {
                // Some writers keep a partition's keys in its files too.
                schema.columns.retain(|column| table.partition_keys.iter().all(|key| key.name != column.name));
                table.properties.extend(schema.properties);
                stored_as(classes, schema.columns)
            }
            None => self.text_storage(session, &table, file, columns).await?,
        }
        .into();
        Ok(table)
    }

    async fn text_storage(
        &self,
        session: &Session,
        table: &Table,
        file: Option<Location>,
        columns: Option<Vec<Column>>,
    ) -> Result<StorageDescriptor> {
        let has = |extension| file.as_ref().is_some_and(|file| has_extension(file, extension));
        let usual = [("csv", ','), ("tsv", '\t')].into_iter().find(|(extension, _)| has(extension));
        let delimiter = self.delimiter.or(usual.map(|(_, delimiter)| delimiter)).unwrap_or('\x01');
        if !delimiter.is_ascii() || delimiter.is_ascii_digit() || ['\n', '\r'].contains(&delimiter) {
            return Err(invalid(format!("the delimiter {delimiter:?} is not ASCII, or is a digit or a line end")));
        }
        let columns = match (columns, file) {
            (Some(columns), _) => columns,
            (None, None) => Vec::new(),
            (None, Some(file)) => {
                let line = first_line(session, &file).await?;
                name_columns(line.split(delimiter).map(|field| if self.header_lines > 0 { field } else { "" }), table)
            }
        };
        if columns.is_empty() {
            return Err(invalid(format!("no columns are given, and {} has no file to take them from", table.location)));
        }
        let serde_properties = [(DELIMITER.into(), delimiter.into())].into();
        Ok(StorageDescriptor { serde_properties, ..stored_as(Classes::TEXTFILE, columns) })
    }
}

fn stored_as(Classes { serde, input_format, output_format }: Classes, columns: Vec<Column>) -> StorageDescriptor {
    StorageDescriptor {
        columns,
        serde_class: serde.into(),
        input_format: input_format.into(),
        output_format: output_format.into(),
        ..StorageDescriptor::default()
    }
}

fn has_extension(file: &Location, extension: &str) -> bool {
    file.name().split('.').skip(1).any(|part| part.eq_ignore_ascii_case(extension))
}

/// The format and the schema of a file that has one. Hive gives its files no extension, so each format is tried.
async fn described(session: &Session, file: Option<&Location>) -> Result<Option<(Classes<'static>, FileSchema)>> {
    let Some(file) = file else { return Ok(None) };
    for (name, classes) in DESCRIBED.iter().filter_map(|name| Some((name, Classes::stored_as(name)?))) {
        match session.file_schema(classes, file).await {
            Ok(Some(schema)) => return Ok(Some((classes, schema))),
            Err(error) if has_extension(file, name) || !matches!(error.kind(), ErrorKind::File { .. }) => {
                return Err(error);
            }
            _ => {}
        }
    }
    Ok(None)
}

fn invalid(message: String) -> Error {
    ErrorKind::Invalid(message).into()
}

/// The keys on the way down to the first directory that has files and no more keys, or else on the longest way.
async fn key_names(adapter: &dyn StorageAdapter, root: &Location) -> Result<Vec<String>> {
    let (mut pending, mut longest) = (vec![(root.clone(), Vec::new())], Vec::new());
    while let Some((directory, keys)) = pending.pop() {
        if keys.len() > MOST_KEYS {
            return Err(invalid(format!("{root} has more than {MOST_KEYS} levels of key=value directories")));
        }
        let mut entries = adapter.list(&directory).await?;
        entries.retain(|entry| !is_hidden(&entry.name));
        entries.sort_unstable_by(|a, b| b.name.cmp(&a.name));
        let waiting = pending.len();
        for entry in entries.iter().filter(|entry| entry.kind == EntryKind::Directory) {
            let below = |(key, _)| (directory.child(&entry.name), [&keys[..], &[key]].concat());
            pending.extend(parse_partition_segment(&entry.name).map(below));
        }
        if pending.len() == waiting && !entries.is_empty() {
            return Ok(keys);
        }
        longest = std::cmp::max_by_key(keys, longest, Vec::len);
    }
    Ok(longest)
}

/// Gives each key the type of its values. Returns the partitions' directories, if the table has keys.
async fn type_keys(session: &Session, table: &mut Table) -> Result<Option<Vec<Location>>> {
    let Some(source) = session.engine().paths.projected(session.warehouse(), table)? else { return Ok(None) };
    let found = source.discover(table).await?;
    session.check_misfits(&found.skipped)?;
    for (at, key) in table.partition_keys.iter_mut().enumerate() {
        key.hive_type = narrowest_type(&found.partitions.iter().map(|partition| &partition.values[at][..]).collect());
    }
    Ok(Some(found.partitions.iter().map(|partition| Location::parse(&partition.location)).collect::<Result<_, _>>()?))
}

/// A type must keep the values apart and as they are, except that `07` is a number. `007` is a code.
fn narrowest_type(texts: &BTreeSet<&str>) -> HiveType {
    let texts: Vec<_> = texts.iter().filter(|text| **text != DEFAULT_PARTITION).collect();
    let holds = |hive_type: &HiveType| {
        let is_kept = |value: &String, text: &str| value == text || (text.len() == 2 && text.starts_with('0'));
        let values = texts.iter().filter_map(|text| normal_value(hive_type, text).filter(|value| is_kept(value, text)));
        !texts.is_empty() && values.collect::<BTreeSet<_>>().len() == texts.len()
    };
    [HiveType::Int, HiveType::BigInt, HiveType::Date, HiveType::Timestamp]
        .into_iter()
        .find(holds)
        .unwrap_or(HiveType::String)
}

async fn first_file(adapter: &dyn StorageAdapter, directories: &[Location]) -> Result<Option<Location>> {
    for directory in directories.chunks(1) {
        let files = adapter.list_data_files(directory).await?.into_iter().flatten();
        if let Some(first) = files.filter(|file| file.size > 0).map(|file| file.location).min() {
            return Ok(Some(first));
        }
    }
    Ok(None)
}

/// Read as a table of one column that takes the whole line, so that a compressed file works too.
async fn first_line(session: &Session, file: &Location) -> Result<String> {
    let split = match session.warehouse().storage().adapter(file)?.open(file).await? {
        None => return Err(skep_table::Error::FileGone(file.clone()).into()),
        Some((info, Content::File(source))) => Split::whole(file.name(), info.size, source),
        Some((info, Content::Object { store, meta })) => {
            let start = store.get_range(&meta.location, 0..info.size.min(SAMPLED_BYTES)).await;
            let start = start.map_err(skep_storage::Error::failed("read", file))?;
            Split::whole(file.name(), start.len() as u64, Cursor::new(start))
        }
    };
    let properties = &[("serialization.last.column.takes.rest".into(), "true".into())].into();
    let columns = &[Column::new("line", HiveType::String)];
    let descriptor = Descriptor { classes: Classes::TEXTFILE, properties, columns, options: Default::default() };
    let mut scanner = session.engine().formats.open(&descriptor)?.scanner(&ScanRequest::new([0]))?;
    let batch = scanner.open(split).and_then(|()| scanner.next_batch());
    let batch = batch.map_err(|source| ErrorKind::File { location: file.clone(), source })?;
    Ok(batch.and_then(|batch| Some(batch.column(0).as_string_view().iter().next()??.into())).unwrap_or_default())
}

/// A `STRING` for each field of a header. One with no name, or a name that is taken, is named by its position.
fn name_columns<'a>(header: impl Iterator<Item = &'a str>, table: &Table) -> Vec<Column> {
    let mut taken: BTreeSet<_> = table.partition_keys.iter().map(|key| key.name.clone()).collect();
    let column = |(at, field): (usize, &str)| {
        let words: Vec<_> =
            field.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
        let name = Some(words.join("_").to_lowercase()).filter(|name| !name.is_empty() && taken.insert(name.clone()));
        Column::new(&name.unwrap_or_else(|| format!("_c{at}")), HiveType::String)
    };
    header.enumerate().map(column).collect()
}

fn parse_columns(hql: &str) -> Result<Vec<Column>> {
    let column =
        |given: ColumnDef| Column { comment: given.comment, ..Column::new(&given.name.value, given.hive_type) };
    let reason = match skep_hql::parse_statement(&format!("CREATE TABLE t ({hql}\n)")) {
        Ok(Statement::CreateTable(create)) if create.partitioned_by.is_none() && create.properties.is_empty() => {
            return Ok(create.columns.into_iter().map(column).collect());
        }
        Ok(_) => "it has other clauses".into(),
        Err(error) => error.to_string(),
    };
    Err(invalid(format!("'{hql}' is not a list of columns: {reason}")))
}

fn create_statement(table: &Table) -> String {
    let list = |items: Vec<String>| format!("(\n  {}\n)", items.join(",\n  "));
    let text = |text: &String| Literal::String(text.clone());
    let columns = |columns: &[Column]| list(columns.iter().map(|column| definition(column).to_string()).collect());
    let mut hql =
        format!("CREATE EXTERNAL TABLE {} {}\n", Ident::new(table.name.table()), columns(&table.storage.columns));
    if table.is_partitioned() {
        let _ = writeln!(hql, "PARTITIONED BY {}", columns(&table.partition_keys));
    }
    let is_its_format =
        |name: &&str| Classes::stored_as(name).is_some_and(|classes| classes.serde == table.storage.serde_class);
    let _ = match DESCRIBED.into_iter().find(is_its_format) {
        Some(name) => writeln!(hql, "STORED AS {name}"),
        None => writeln!(
            hql,
            "ROW FORMAT DELIMITED FIELDS TERMINATED BY {}",
            text(&table.storage.serde_properties[DELIMITER])
        ),
    };
    let _ = write!(hql, "LOCATION {}", text(&table.location));
    if !table.properties.is_empty() {
        let property =
            |(key, value): (&String, &String)| Property { key: key.clone(), value: value.clone() }.to_string();
        let _ = write!(hql, "\nTBLPROPERTIES {}", list(table.properties.iter().map(property).collect()));
    }
    hql
}

fn definition(column: &Column) -> ColumnDef {
    let (hive_type, comment) = (column.hive_type.clone(), column.comment.clone());
    ColumnDef { name: Ident::new(&column.name), hive_type, comment, constraints: Vec::new() }
}
