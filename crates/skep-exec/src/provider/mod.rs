//! A session's databases and tables in someone else's DataFusion `SessionContext`.
//!
//! Each of their scans becomes a query of ours, `SELECT * FROM` the table with their columns, filters and limit on top.
//! It is planned here, with our rules, and their optimizer sees one operator that gives Arrow's ordinary types.

mod exec;
mod filter;
mod log;
mod request;
mod snapshot;
mod table;

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::TimeUnit;
use datafusion::catalog::{CatalogProvider, SchemaProvider, TableProvider};
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::TableType;
use skep_catalog::TableKind;
use skep_types::{DatabaseName, TableName};

use self::snapshot::Snapshots;
use self::table::ProvidedTable;
use crate::scope::Scope;
use crate::{Error, Session};

/// A DataFusion catalog whose schemas are a warehouse's databases, for `SessionContext::register_catalog`.
///
/// It reads tables and views as its session would, and changes nothing. Each query sees all its tables as they were at
/// one moment, while its physical plan was made.
#[derive(Debug, Clone)]
pub struct HiveCatalog {
    session: Arc<Session>,
    snapshots: Arc<Snapshots>,
    unit: TimeUnit,
}

impl HiveCatalog {
    /// The tables that this session may read, with its settings and its temporary tables.
    pub fn new(session: Session) -> Self {
        Self { session: Arc::new(session), snapshots: Arc::default(), unit: TimeUnit::Microsecond }
    }

    /// Sets the unit of timestamps, as [`Rows::with_timestamp_unit`](crate::Rows::with_timestamp_unit) does.
    #[must_use]
    pub fn with_timestamp_unit(self, unit: TimeUnit) -> Self {
        Self { unit, ..self }
    }

    /// The scope of one query. It binds whole tables before DataFusion's filters come on top, so no check is strict.
    fn scope(&self) -> crate::Result<Arc<Scope>> {
        self.session.monitor().start_statement();
        let mut scope = self.session.scope()?;
        scope.binder_settings.set("hive.mapred.mode", "nonstrict")?;
        Ok(Arc::new(scope))
    }
}

impl CatalogProvider for HiveCatalog {
    /// DataFusion takes no error here, so a catalog that cannot be read has no names.
    fn schema_names(&self) -> Vec<String> {
        self.session.warehouse().databases().into_iter().flatten().map(|database| database.name.to_string()).collect()
    }

    fn schema(&self, name: &str) -> Option<Arc<dyn SchemaProvider>> {
        let name = DatabaseName::new(name).ok()?;
        match self.session.warehouse().database(&name) {
            Err(skep_table::Error::Catalog(skep_catalog::Error::NoSuchDatabase(_))) => None,
            // Any other failure is reported by the look-up of a table.
            _ => Some(Arc::new(ProvidedDatabase { catalog: self.clone(), name })),
        }
    }

    fn register_schema(&self, _: &str, _: Arc<dyn SchemaProvider>) -> Result<Option<Arc<dyn SchemaProvider>>> {
        Err(refusal("CREATE SCHEMA"))
    }

    fn deregister_schema(&self, _: &str, _: bool) -> Result<Option<Arc<dyn SchemaProvider>>> {
        Err(refusal("DROP SCHEMA"))
    }
}

#[derive(Debug)]
struct ProvidedDatabase {
    catalog: HiveCatalog,
    name: DatabaseName,
}

impl ProvidedDatabase {
    fn find(&self, table: &str) -> crate::Result<Option<(TableName, TableType)>> {
        let Ok(name) = TableName::new(self.name.as_str(), table) else { return Ok(None) };
        let found = self.catalog.session.warehouse().find_table(&name)?;
        Ok(found.map(|table| (name, if table.kind == TableKind::View { TableType::View } else { TableType::Base })))
    }
}

#[async_trait]
impl SchemaProvider for ProvidedDatabase {
    fn table_names(&self) -> Vec<String> {
        let names = self.catalog.session.warehouse().table_names(&self.name);
        names.into_iter().flatten().map(|(name, _)| name.table().to_owned()).collect()
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let Some((name, kind)) = self.find(name)? else { return Ok(None) };
        Ok(Some(Arc::new(ProvidedTable::open(self.catalog.clone(), name, kind).await?)))
    }

    async fn table_type(&self, name: &str) -> Result<Option<TableType>> {
        Ok(self.find(name)?.map(|(_, kind)| kind))
    }

    fn table_exist(&self, name: &str) -> bool {
        matches!(self.find(name), Ok(Some(_)))
    }

    fn register_table(&self, _: String, _: Arc<dyn TableProvider>) -> Result<Option<Arc<dyn TableProvider>>> {
        Err(refusal("creating a table or a view"))
    }

    fn deregister_table(&self, _: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        Err(refusal("dropping a table or a view"))
    }
}

fn refusal(change: &str) -> DataFusionError {
    Error::unsupported(format!("{change} through a HiveCatalog, rather than in a Session,")).into()
}
