//! A sink that the executors of a cluster fill. Each partition stages files and reports them, and the client adopts
//! those.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Schema};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use serde::{Deserialize, Serialize};
use skep_catalog::{StorageDescriptor, Table};
use skep_formats::carrier::arrow_schema;
use skep_table::{DelegatedFile, Delegation, Write};
use skep_types::Properties;

use super::buckets::by_bucket;
use super::{Outlet, Sink};
use crate::bucket::Bucketing;
use crate::change::{Affected, Feed};
use crate::cluster::{Shipment, keep_shippable, shippable_table};
use crate::scan::HiveTable;
use crate::scope::Scope;
use crate::{Error, Result};

/// A [`Sink`] as data.
#[derive(Serialize, Deserialize)]
pub(crate) struct WriteOrder {
    delegation: Arc<Delegation>,
    /// A directory has none.
    table: Option<Table>,
    static_values: Vec<String>,
    storage: Arc<StorageDescriptor>,
    properties: Properties,
    /// Given if the rows are those of an `UPDATE`, `DELETE` or `MERGE`.
    feed: Option<Feed>,
}

/// What one partition has done.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub(crate) partition: usize,
    files: Vec<DelegatedFile>,
    affected: Vec<Affected>,
}

impl Sink {
    /// Has the executors write a shipment's rows, and makes their files part of the write. Gives the old rows that a
    /// change has found.
    pub(crate) async fn fill_remotely(
        &self,
        write: &Write,
        shipment: &Shipment,
        feed: Option<Feed>,
    ) -> Result<Vec<Affected>> {
        let mut delegation = write.delegate(self.destination).await?;
        let (mut storage, mut properties) = (Arc::clone(&self.storage), self.properties.clone());
        delegation
            .properties_mut()
            .chain([&mut Arc::make_mut(&mut storage).serde_properties, &mut properties])
            .for_each(keep_shippable);
        let (delegation, table) = (Arc::new(delegation), self.table.as_deref().map(shippable_table));
        let static_values = self.static_values.clone();
        let order = WriteOrder { delegation: Arc::clone(&delegation), table, static_values, storage, properties, feed };
        let reports = shipment.write(Arc::new(order)).await;
        let recalled = write.recall(&delegation).await;
        let (files, affected): (Vec<_>, Vec<_>) =
            reports?.into_iter().map(|report| (report.files, report.affected)).unzip();
        recalled?;
        let files = files.concat();
        let names = write.adopt(self.destination, &delegation, &files).await?;
        files.into_iter().zip(names).try_for_each(|(file, name)| self.count_adopted(file.values, name))?;
        Ok(affected.into_iter().flatten().collect())
    }
}

impl WriteOrder {
    /// The same rows, with all those of a bucket in one partition.
    pub(crate) fn spread(&self, scope: &Scope, rows: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        let Some(table) = &self.table else { return Ok(rows) };
        let leading = self.feed.as_ref().map_or(0, Feed::leading_columns);
        let Some(bucketing) = Bucketing::of(scope, table)?.filter(|_| rows.schema().fields().len() > leading) else {
            return Ok(rows);
        };
        let before = (0..leading).map(|at| Arc::new(Field::new(format!("#{at}"), DataType::Null, true)));
        let fields = Vec::from_iter(before.chain(arrow_schema(&table.storage.columns).fields().iter().cloned()));
        by_bucket(rows, bucketing.compile(&Arc::new(Schema::new(fields)))?)
    }

    /// Writes the rows of one out of so many partitions.
    pub(crate) async fn carry_out(
        self: Arc<Self>,
        scope: &Arc<Scope>,
        changed: Option<&HiveTable>,
        rows: Arc<dyn ExecutionPlan>,
        context: Arc<TaskContext>,
        [partition, partitions]: [usize; 2],
    ) -> Result<Report> {
        let attempt = self.delegation.attempt(scope.warehouse.storage(), partition as u32, partitions as u32).await?;
        let outlet = Outlet::Attempt(attempt.clone());
        let affected = if let Some(feed) = &self.feed {
            let target = changed.ok_or_else(|| Error::invalid("a change has no table"))?;
            feed.write(scope, target, Sink::for_changes(scope, outlet, target)?, rows, context).await?
        } else {
            let sink = match &self.table {
                Some(table) => Sink::for_table(scope, outlet, 0, table, self.static_values.clone())?,
                None => Sink::new(scope, outlet, 0, Arc::clone(&self.storage), self.properties.clone())?,
            };
            sink.fill(rows, context).await.map(|_| Vec::new())?
        };
        Ok(Report { partition, files: attempt.finish().await?, affected })
    }
}
