//! Reading files to prove that each holds one bucket, and keeping the proofs in the catalog.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::Int32Type;
use datafusion::physical_plan::execute_stream;
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use sha2::{Digest, Sha256};
use skep_catalog::{Partition, Table};
use skep_table::DataFile;
use skep_types::{HiveType, Properties};

use super::{Bucketing, of_file};
use crate::expression::evaluate;
use crate::input::Version;
use crate::query::session_state;
use crate::scan::{HiveTable, ListedTable, choose_files};
use crate::scope::Scope;
use crate::statistics::is_statistic;
use crate::{Error, Result};

/// The property of a table or partition that lists a digest for each proven file.
pub(crate) const PROPERTY: &str = "skep.buckets";

/// How long a write that is done waits for others to let go of the table, to store its proofs.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// The names of the files of buckets that a statement has written, by the values of their partition.
pub(crate) type Written = HashMap<Vec<String>, HashSet<String>>;

/// The proofs for one directory. Each covers a file as it is, and all that decides how its rows are read and hashed.
pub(super) struct Proofs<'a> {
    definition: Sha256,
    stored: HashSet<&'a str>,
}

impl<'a> Proofs<'a> {
    pub(super) fn of(table: &'a Table, partition: Option<&'a Partition>) -> Self {
        let matters = |key: &str| !is_statistic(key) && !matches!(key, "transient_lastDdlTime" | "comment");
        let properties: Vec<_> = table.properties.iter().filter(|(key, _)| matters(key)).collect();
        let definition = (&table.storage, partition.map(|partition| &partition.storage), properties);
        let stored = partition.map_or(&table.properties, |partition| &partition.properties).get(PROPERTY);
        Self {
            definition: Sha256::new_with_prefix(serde_json::to_vec(&definition).unwrap_or_default()),
            stored: stored.into_iter().flat_map(|digests| digests.split_whitespace()).collect(),
        }
    }

    pub(super) async fn covers(&self, scope: &Scope, file: &DataFile) -> bool {
        !self.stored.is_empty() && self.digest(scope, file).await.is_some_and(|digest| self.stored.contains(&*digest))
    }

    async fn digest(&self, scope: &Scope, file: &DataFile) -> Option<String> {
        let identity = format!("{}/{}/{}", file.location, file.size, Version::of(&scope.warehouse, file).await?);
        Some(hex::encode(&self.definition.clone().chain_update(identity).finalize()[..8]))
    }
}

/// Proves the files that a statement has just committed, if their table has buckets.
///
/// The statement has succeeded whatever happens here: a file without a proof is merely read by more queries.
pub(crate) async fn prove_written(scope: &Arc<Scope>, table: &Table, written: &Written) {
    if table.storage.buckets.is_none() {
        return;
    }
    let proving = async {
        let table = scope.warehouse.table(&table.name)?;
        let found =
            written.keys().filter(|values| !values.is_empty()).map(|values| scope.warehouse.partition(&table, values));
        let partitions: Vec<_> = found.filter_map(Result::transpose).collect::<Result<_, _>>()?;
        let is_new = |values: &[String], name: &str| written.get(values).is_some_and(|names| names.contains(name));
        let found = examine(scope, &table, &partitions, &is_new).await?;
        tokio::time::timeout(LONGEST_WAIT, store(scope, &table, found)).await.unwrap_or(Ok(()))
    };
    let _: Result<()> = proving.await;
}

/// Proves what can be proven of the files of these partitions, or of an unpartitioned table.
pub(crate) async fn prove(scope: &Arc<Scope>, table: &Table, partitions: &[Partition]) -> Result<()> {
    store(scope, table, examine(scope, table, partitions, &|_, _| true).await?).await
}

/// The new value of [`PROPERTY`] for each directory in which it changes, by partition values.
async fn examine(
    scope: &Arc<Scope>,
    table: &Table,
    partitions: &[Partition],
    is_wanted: &(dyn Fn(&[String], &str) -> bool + Sync),
) -> Result<HashMap<Vec<String>, String>> {
    let mut found = HashMap::new();
    let Some(bucketing) = Bucketing::of(scope, table)?.filter(reads_alike_in_all_sessions) else { return Ok(found) };
    if scope.projected_partitions(table)?.is_some() {
        return Ok(found);
    }
    let source = HiveTable::new(table.clone());
    let mut listings = scope.files_by_partition(table, partitions).await?;
    // A write may have come since the table was looked up.
    if choose_files(table, partitions, &mut listings).is_err() {
        return Ok(found);
    }
    for (at, files) in listings.into_iter().enumerate() {
        let partition = partitions.get(at);
        let values = partition.map_or(Vec::new(), |partition| partition.values.clone());
        let proofs = Proofs::of(table, partition);
        let (mut digests, mut checks) = (Vec::new(), Vec::new());
        for file in files {
            // The version is taken before the rows are read, so that a change in between proves nothing.
            match proofs.digest(scope, &file).await {
                Some(digest) if proofs.stored.contains(&*digest) => digests.push(digest),
                Some(digest) if is_wanted(&values, file.location.name()) => {
                    let check = is_one_bucket(scope, &source, partition, &bucketing, file);
                    checks.push(check.map_ok(|is_proven| is_proven.then_some(digest)));
                }
                _ => {}
            }
        }
        let checked: Vec<_> = futures::stream::iter(checks).buffered(scope.engine.threads.get()).try_collect().await?;
        digests.extend(checked.into_iter().flatten());
        if proofs.stored != digests.iter().map(String::as_str).collect() {
            found.insert(values, digests.join(" "));
        }
    }
    Ok(found)
}

/// Settings change how booleans, bytes and times are read, and equal floats can hash differently.
fn reads_alike_in_all_sessions(bucketing: &Bucketing) -> bool {
    bucketing.columns.iter().map(|column| &column.hive_type).all(|hive_type| {
        hive_type.is_integer() || hive_type.is_text() || matches!(hive_type, HiveType::Date | HiveType::Decimal { .. })
    })
}

/// Whether all rows of a file belong to the bucket that its name claims.
async fn is_one_bucket(
    scope: &Arc<Scope>,
    source: &HiveTable,
    partition: Option<&Partition>,
    bucketing: &Bucketing,
    file: DataFile,
) -> Result<bool> {
    let Some(claimed) = of_file(file.location.name()) else { return Ok(false) };
    let listed = ListedTable::of_files(scope, source, Vec::from_iter(partition.cloned()), vec![vec![file]], None)?;
    let mut projection = bucketing.positions.clone();
    projection.sort_unstable();
    projection.dedup();
    let scan = listed.rows(&projection, 1).await?;
    let bucket = bucketing.compile(&scan.schema())?;
    let mut batches = execute_stream(scan, session_state(scope).task_ctx())?;
    while let Some(batch) = batches.try_next().await? {
        if evaluate(&bucket, &batch)?.as_primitive::<Int32Type>().values().iter().any(|found| *found != claimed) {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn store(scope: &Scope, table: &Table, mut found: HashMap<Vec<String>, String>) -> Result<()> {
    let set = |properties: &mut Properties, digests: Option<String>| {
        properties.extend(digests.map(|digests| (PROPERTY.into(), digests)));
        Ok::<_, Error>(())
    };
    if let Some(digests) = found.remove(&Vec::new()) {
        let edit = |table: &mut Table| set(&mut table.properties, Some(digests));
        scope.report(scope.warehouse.alter_table(&table.name, false, edit).await?);
    } else if !found.is_empty() {
        let values: Vec<_> = found.keys().cloned().collect();
        let edit = |partition: &mut Partition| set(&mut partition.properties, found.remove(&partition.values));
        scope.report(scope.warehouse.alter_partitions(&table.name, &values, edit).await?);
    }
    Ok(())
}
