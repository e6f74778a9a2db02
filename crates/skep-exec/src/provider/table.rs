//! One table or view, as DataFusion sees it.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result;
use datafusion::logical_expr::dml::InsertOp;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use skep_types::{Column, TableName};

use super::exec::HiveScanExec;
use super::filter::Translator;
use super::log::ScanLog;
use super::request::{Request, select_all};
use super::{HiveCatalog, refusal};
use crate::Error;
use crate::rows::Exporter;
use crate::scope::Scope;
use crate::stack::{roomy, with_ample_room};

#[derive(Debug)]
pub(super) struct ProvidedTable {
    catalog: HiveCatalog,
    name: TableName,
    kind: TableType,
    columns: Vec<Column>,
    schema: SchemaRef,
}

impl ProvidedTable {
    pub(super) async fn open(catalog: HiveCatalog, name: TableName, kind: TableType) -> crate::Result<Self> {
        let scope = catalog.scope()?;
        let columns = loop {
            let columns = with_ample_room(|| columns(&scope, &name));
            if !scope.fetch_schema_file().await {
                break columns.inspect_err(|error| ScanLog::new(&catalog.session, &name, &[], &[]).fail(error))?;
            }
        };
        Ok(Self { schema: Exporter::new(&columns, catalog.unit).schema(), catalog, name, kind, columns })
    }

    fn translator(&self) -> Translator<'_> {
        Translator { columns: &self.columns, schema: &self.schema, is_view: self.kind == TableType::View }
    }

    fn request(&self, projection: Option<&Vec<usize>>, filters: &[Expr], limit: Option<usize>) -> Result<Request> {
        let translate = |filter: &Expr| {
            self.translator().condition(filter).ok_or_else(|| Error::unsupported(format!("a scan's filter {filter}")))
        };
        let filters: Vec<Expr> = filters.iter().map(translate).collect::<crate::Result<_>>()?;
        let pick = |positions: &Vec<usize>| positions.iter().map(|&at| self.columns[at].clone()).collect();
        let tested = filters.iter().flat_map(Expr::column_refs).map(|column| self.schema.index_of(&column.name));
        Ok(Request {
            table: self.name.clone(),
            wanted: projection.map_or_else(|| self.columns.clone(), pick),
            tested: pick(&tested.collect::<Result<_, _>>()?),
            filters,
            limit,
        })
    }
}

/// The columns that a query gets. What cannot be queried has its declared ones, and fails only when it is scanned,
/// because `information_schema` opens every table.
fn columns(scope: &Scope, name: &TableName) -> crate::Result<Vec<Column>> {
    select_all(scope.binder(), name).map(|bound| bound.columns).or_else(|_| {
        let table = scope.warehouse.table(name)?;
        scope.check_read(&table)?;
        Ok([&table.storage.columns[..], &table.partition_keys].concat())
    })
}

#[async_trait]
impl TableProvider for ProvidedTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        self.kind
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match self.translator().condition(filter) {
            Some(_) => TableProviderFilterPushDown::Exact,
            None => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let request = self.request(projection, filters, limit)?;
        let exporter = Exporter::new(&request.wanted, self.catalog.unit);
        let snapshot = self.catalog.snapshots.of(state, || self.catalog.scope())?;
        let log = Arc::new(ScanLog::new(&self.catalog.session, &self.name, &request.wanted, filters));
        let planned = async {
            let position = snapshot.add(request).await?;
            HiveScanExec::new(Arc::clone(&snapshot), position, exporter, Arc::clone(&log)).await
        };
        let planned = roomy(planned).await.inspect_err(|error| log.fail(error));
        Ok(Arc::new(planned.map_err(|error| snapshot.discreet(error))?))
    }

    async fn insert_into(
        &self,
        _: &dyn Session,
        _: Arc<dyn ExecutionPlan>,
        _: InsertOp,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Err(refusal("INSERT"))
    }

    async fn delete_from(&self, _: &dyn Session, _: Vec<Expr>) -> Result<Arc<dyn ExecutionPlan>> {
        Err(refusal("DELETE"))
    }

    async fn update(&self, _: &dyn Session, _: Vec<(String, Expr)>, _: Vec<Expr>) -> Result<Arc<dyn ExecutionPlan>> {
        Err(refusal("UPDATE"))
    }

    async fn truncate(&self, _: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        Err(refusal("TRUNCATE"))
    }
}
