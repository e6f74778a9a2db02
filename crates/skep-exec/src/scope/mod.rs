//! What one statement sees of its session, and the look-ups that all statements share.

mod classes;
mod paths;
mod schemas;

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;
use skep_catalog::{Database, Partition, StorageDescriptor, Table, TableKind};
use skep_formats::{Classes, Descriptor, Format, FormatOptions};
use skep_functions::Context;
use skep_hql::ast::{Ident, ObjectName, PartitionSpec};
use skep_plan::{Binder, BoxError, Macro, Reached, Relation, Resolver, Script, ViewResolver};
use skep_storage::object_store::ObjectStoreExt;
use skep_storage::{Content, Location};
use skep_table::acid::Transactional;
use skep_table::{DataFile, Selection, Warehouse};
use skep_types::{DatabaseName, HiveType, Properties, TableName, nearest};

pub(crate) use self::classes::FunctionClasses;
pub(crate) use self::paths::local;
pub use self::schemas::FileSchema;
pub(crate) use self::schemas::SchemaFiles;
use crate::access::Rights;
use crate::cluster::Names;
use crate::error::At;
use crate::partition::{PathSource, Spec};
use crate::resources::Resources;
use crate::scan::HiveTable;
use crate::settings::Settings;
use crate::{Engine, Error, ErrorKind, Monitor, Notice, Result, partition, transform};

pub(crate) type Macros = HashMap<String, Arc<Macro>>;

/// A session as it was when a statement began. Running plans keep it alive.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(crate) engine: Arc<Engine>,
    /// The session's own handle, which knows its temporary tables.
    pub(crate) warehouse: Warehouse,
    pub(crate) rights: Arc<Rights>,
    pub(crate) database: DatabaseName,
    pub(crate) settings: Arc<Settings>,
    pub(crate) macros: Arc<Macros>,
    /// The temporary functions.
    pub(crate) classes: Arc<FunctionClasses>,
    pub(crate) resources: Arc<Resources>,
    pub(crate) schema_files: Arc<SchemaFiles>,
    pub(crate) names: Arc<Names>,
    /// Whether it is [cut off](Scope::for_stored_text) from the session's macros and functions.
    pub(crate) is_of_stored_text: bool,
    pub(crate) monitor: Monitor,
    pub(crate) context: Context,
    pub(crate) binder_settings: skep_plan::Settings,
}

/// Where the plans that are made in a [`Scope`] run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Venue {
    Here,
    /// In the tasks of a cluster. A plan must then come out the same on each machine, and its partitions share nothing.
    Tasks,
    /// They are only checked, and give no rows.
    Nowhere,
}

impl Scope {
    pub(crate) fn binder(&self) -> Binder<'_> {
        Binder {
            resolver: self,
            functions: &self.engine.functions,
            context: &self.context,
            database: &self.database,
            settings: &self.binder_settings,
        }
    }

    /// The scope of a query that Skep writes, whose meaning the session's macros and strict checks must not touch.
    pub(crate) fn for_own_query(&self) -> Self {
        Self { macros: Arc::default(), classes: Arc::default(), binder_settings: Default::default(), ..self.clone() }
    }

    /// Whether views and constraints are bound without the session's macros and functions, as for a served user.
    pub(crate) fn isolates_stored_text(&self) -> bool {
        self.rights.is_served() || self.names.replays_a_served_user()
    }

    pub(crate) fn venue(&self) -> Venue {
        match *self.names {
            Names::Replayed(_) => Venue::Tasks,
            _ if self.engine.is_dry_run => Venue::Nowhere,
            _ => Venue::Here,
        }
    }

    /// Refuses what could change something without the warehouse's knowledge, if that is open for reading only.
    pub(crate) fn require_writable(&self, what: &str) -> Result<()> {
        Ok(self.warehouse.require_writable(what)?)
    }

    /// The database that a statement names.
    pub(crate) fn named_database(&self, name: &Ident) -> Result<Database> {
        self.warehouse.database(&DatabaseName::new(&name.value).at(name.span)?).at(name.span)
    }

    pub(crate) fn table_name(&self, name: &ObjectName) -> Result<TableName> {
        let database = name.database.as_ref().map_or(self.database.as_str(), |database| &database.value);
        TableName::new(database, &name.name.value).at(name.span())
    }

    /// The table or view that a statement names.
    pub(crate) fn table(&self, name: &ObjectName) -> Result<Table> {
        self.look_up(&self.table_name(name)?).and_then(|table| self.with_format_columns(table)).at(name.span())
    }

    /// The table that a statement names, which must not be a view.
    pub(crate) fn stored_table(&self, name: &ObjectName) -> Result<Table> {
        let table = self.table(name)?;
        if table.kind == TableKind::View {
            return Err(
                Error::invalid(format!("{} is a view, and this statement needs a table", table.name)).at(name.span())
            );
        }
        Ok(table)
    }

    fn look_up(&self, name: &TableName) -> Result<Table> {
        self.found(name, self.warehouse.find_table(name)?)
    }

    fn found(&self, name: &TableName, table: Option<Table>) -> Result<Table> {
        if let Some(table) = table {
            return Ok(table);
        }
        self.warehouse.database(name.database())?;
        let known = self.warehouse.table_names(name.database())?;
        let suggestion = nearest(name.table(), known.iter().map(|(known, _)| known.table())).map(str::to_owned);
        Err(ErrorKind::UnknownTable { name: name.clone(), suggestion }.into())
    }

    /// A table or view as the binder takes it.
    pub(crate) fn relation_of(&self, table: Table) -> Result<Relation> {
        let mut table = self.with_format_columns(table)?;
        table.storage = self.as_queried(&table.storage);
        if let Some(view) = table.view {
            return Ok(Relation::View(skep_plan::View {
                text: view.expanded,
                database: table.name.database().clone(),
                columns: [&table.storage.columns[..], &table.partition_keys].concat(),
            }));
        }
        check_servable(&table)?;
        Ok(Relation::Table(HiveTable::new(table).for_binder()))
    }

    /// The bytes of a file that is no table's.
    pub(crate) async fn open(&self, file: &Location) -> Result<Box<dyn Read + Send>> {
        match self.warehouse.storage().adapter(file)?.open(file).await? {
            None => Err(Error::io(format!("read {file}"))(std::io::ErrorKind::NotFound.into())),
            Some((_, Content::File(local))) => Ok(Box::new(local)),
            Some((_, Content::Object { store, meta })) => {
                let bytes = async { store.get(&meta.location).await?.bytes().await };
                Ok(Box::new(Cursor::new(bytes.await.map_err(skep_storage::Error::failed("read", file))?)))
            }
        }
    }

    /// Every partition of a table, if it has any.
    pub(crate) async fn all_partitions(&self, table: &Table) -> Result<Vec<Partition>> {
        Ok(if table.is_partitioned() { partition::select(self, table, &[]).await?.partitions } else { Vec::new() })
    }

    /// The partitions that a statement's `PARTITION` clause names, or all if it has none.
    pub(crate) async fn named_partitions(&self, table: &Table, spec: Option<&PartitionSpec>) -> Result<Vec<Partition>> {
        match spec {
            Some(spec) => Spec::bind(self, table, spec)?.named(self).await,
            None => self.all_partitions(table).await,
        }
    }

    /// The source of a table whose partitions come from paths.
    pub(crate) fn projected_partitions(&self, table: &Table) -> Result<Option<Arc<dyn PathSource>>> {
        Ok(self.engine.paths.projected(&self.warehouse, table)?)
    }

    /// The format of files with this descriptor, in a table with these properties.
    pub(crate) fn format(&self, storage: &StorageDescriptor, properties: &Properties) -> Result<Arc<dyn Format>> {
        self.with_descriptor(storage, properties, |descriptor| self.engine.formats.open(descriptor))
    }

    /// The descriptor with the types that queries and inserts see, which under OpenCSVSerde are all `STRING`.
    pub(crate) fn as_queried(&self, storage: &Arc<StorageDescriptor>) -> Arc<StorageDescriptor> {
        let mut storage = Arc::clone(storage);
        if self.engine.formats.factory(classes(&storage)).is_some_and(|factory| factory.holds_only_strings()) {
            Arc::make_mut(&mut storage).columns.iter_mut().for_each(|column| column.hive_type = HiveType::String);
        }
        storage
    }

    /// Refuses a definition that its SerDe or its partition layout refuses.
    pub(crate) fn validate(&self, table: &Table) -> Result<()> {
        self.projected_partitions(table)?;
        self.with_descriptor(&table.storage, &table.properties, |descriptor| self.engine.formats.validate(descriptor))
    }

    pub(crate) fn with_descriptor<T>(
        &self,
        storage: &StorageDescriptor,
        table_properties: &Properties,
        action: impl FnOnce(&Descriptor) -> skep_formats::Result<T>,
    ) -> Result<T> {
        // Where both set a key, the Metastore lets the table's property win over the SerDe's.
        let mut properties = self.settings.format_properties();
        properties.extend(storage.serde_properties.clone());
        properties.extend(table_properties.clone());
        let classes = classes(storage);
        let mut options = FormatOptions::default();
        options.zone = self.context.time_zone();
        options.extended_boolean_literal = self.settings.flag("hive.lazysimple.extended_boolean_literal");
        options.compression_type = self.settings.compression_type();
        options.decode_binary_as_base64 = self.settings.flag("hive.serialization.decode.binary.as.base64");
        let descriptor = Descriptor { classes, properties: &properties, columns: &storage.columns, options };
        if let Some(file) = self.engine.formats.factory(classes).and_then(|factory| factory.schema_file(&descriptor)) {
            properties.insert(file.property.into(), self.schema_files.text(&file)?);
        }
        Ok(action(&Descriptor { classes, properties: &properties, columns: &storage.columns, options })?)
    }

    /// The data files of an unpartitioned table, or of these partitions.
    pub(crate) async fn files(&self, table: &Table, partitions: &[Partition]) -> Result<Vec<DataFile>> {
        Ok(self.files_by_partition(table, partitions).await?.into_iter().flatten().collect())
    }

    /// The same files, with a list for each directory.
    pub(crate) async fn files_by_partition(
        &self,
        table: &Table,
        partitions: &[Partition],
    ) -> Result<Vec<Vec<DataFile>>> {
        // All files count here, whichever writes have committed.
        let table = &Table { committed: None, ..table.clone() };
        loop {
            let point = self.warehouse.read_point()?;
            if let Some(listings) = self.warehouse.snapshot(point, &[Selection { table, partitions }]).await? {
                return Ok(listings.into_iter().flatten().collect());
            }
        }
    }

    /// Passes on what a change to the warehouse has to say.
    pub(crate) fn report(&self, notices: Vec<skep_table::Notice>) {
        self.monitor.notify(notices.into_iter().map(Notice::Table));
    }
}

pub(crate) fn classes(storage: &StorageDescriptor) -> Classes<'_> {
    Classes { serde: &storage.serde_class, input_format: &storage.input_format, output_format: &storage.output_format }
}

impl Resolver for Scope {
    fn relation(&self, name: &TableName) -> Result<Relation, BoxError> {
        let reached = self.names.relation(None, name, || {
            let table = self.found(name, self.warehouse.find_table_to_read(name)?)?;
            self.check_read(&table)?;
            Ok(Reached { relation: self.relation_of(table)?, is_hidden: false })
        });
        Ok(reached?.relation)
    }

    fn find_macro(&self, name: &str) -> Option<Arc<Macro>> {
        self.macros.get(name).cloned().inspect(|found| self.names.note_macro(name, found))
    }

    fn function_alias(&self, name: &str, database: &DatabaseName) -> Result<Option<String>, BoxError> {
        Ok(self.names.alias((name, database, self.is_of_stored_text), || {
            let alias = self.class_of(name, database)?.map(|class| self.stand_in(&class)).transpose()?;
            self.check_call(alias.as_deref().unwrap_or(name))?;
            Ok(alias)
        })?)
    }

    fn transform(&self, script: Script<'_>) -> Result<LogicalPlan, BoxError> {
        self.rights.require_local("TRANSFORM, which runs a program,")?;
        Ok(transform::plan(self, script)?)
    }

    fn for_views(&self) -> Option<&dyn ViewResolver> {
        self.isolates_stored_text().then_some(self)
    }
}

/// Refuses tables whose directory is not their rows, which reading or writing as plain files would get wrong.
pub(crate) fn check_servable(table: &Table) -> Result<()> {
    if let Some(handler) = &table.storage_handler {
        return Err(Error::unsupported(format!("the storage handler {handler} of {}", table.name)));
    }
    match Transactional::of(table).and_then(|kind| kind.obstacle(&table.storage)) {
        Some(obstacle) => Err(Error::invalid(format!("{} cannot be used: {obstacle}", table.name))),
        None => Ok(()),
    }
}
