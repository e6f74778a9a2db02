//! `ANALYZE TABLE` and `ALTER TABLE ... UPDATE STATISTICS`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use futures::TryStreamExt;
use skep_catalog::{Partition, Table};
use skep_formats::Printer;
use skep_hql::ast::{Analyze, AnalyzeMode, Ident, PartitionSpec, Property};
use skep_types::{Column, HiveType, Properties};

use super::definition::position;
use super::select::select;
use crate::partition::{Spec, value_texts};
use crate::scope::{Scope, check_servable};
use crate::spell::{joined, name, qualified};
use crate::statistics::Statistics;
use crate::{Error, Result, bucket};

/// Statistics by partition values. Those of the whole table are under none.
type Findings = HashMap<Vec<String>, Statistics>;

pub(super) async fn analyze(scope: &Arc<Scope>, analyze: &Analyze) -> Result<()> {
    let table = scope.stored_table(&analyze.target.table)?;
    scope.require_writable("ANALYZE TABLE")?;
    check_servable(&table)?;
    let figures = match &analyze.mode {
        AnalyzeMode::CacheMetadata => {
            return Err(Error::invalid(
                "CACHE METADATA needs a metastore that keeps file metadata; Hive 4 has none either",
            ));
        }
        AnalyzeMode::NoScan => Vec::new(),
        AnalyzeMode::Statistics => figures(&[]),
        AnalyzeMode::Columns(names) => figures(&chosen_columns(&scope.as_queried(&table.storage).columns, names)?),
    };
    let spec = analyze.target.partition.as_ref();
    let partitions = scope.named_partitions(&table, spec).await?;
    let conditions = spec.iter().flat_map(|spec| &spec.keys).filter_map(|key| {
        let hive_type = &table.partition_keys[Spec::position(&table, &key.name).ok()?].hive_type;
        Some(format!("{} <=> CAST({} AS {hive_type})", name(&key.name.value), key.value.as_ref()?))
    });
    let condition = joined(conditions, " AND ");

    // The files are listed first, so figures that a write overtakes are stale rather than wrong.
    let mut findings = list(scope, &table, &partitions).await?;
    if !condition.is_empty() {
        findings.remove(&Vec::new());
    }
    if scope.projected_partitions(&table)?.is_some() {
        findings.retain(|values, _| values.is_empty());
        if findings.is_empty() {
            return Err(Error::unsupported("ANALYZE TABLE of some of the partitions that come from paths"));
        }
    }
    if !figures.is_empty() {
        bucket::prove(scope, &table, &partitions).await?;
        findings.values_mut().for_each(|found| figures.iter().for_each(|figure| figure.record_no_rows(found)));
        if findings.keys().any(|values| !values.is_empty()) {
            measure(scope, &table, &table.partition_keys, &condition, &figures, &mut findings).await?;
        }
        if condition.is_empty() {
            measure(scope, &table, &[], "", &figures, &mut findings).await?;
        }
    }
    store(scope, &table, findings).await
}

fn chosen_columns<'a>(columns: &'a [Column], names: &[Ident]) -> Result<Vec<&'a Column>> {
    if names.is_empty() {
        return Ok(columns.iter().filter(|column| column.hive_type.is_primitive()).collect());
    }
    let chosen = |name: &Ident| match &columns[position(columns, name)?] {
        column if column.hive_type.is_primitive() => Ok(column),
        column => Err(Error::invalid(format!("{} is not of a primitive type", column.name)).at(name.span)),
    };
    names.iter().map(chosen).collect()
}

async fn list(scope: &Scope, table: &Table, partitions: &[Partition]) -> Result<Findings> {
    let directories = scope.files_by_partition(table, partitions).await?;
    let each = partitions
        .iter()
        .zip(&directories)
        .map(|(partition, files)| (partition.values.clone(), Statistics::of_files(&partition.storage, files)));
    Ok(each.chain([(Vec::new(), Statistics::of_files(&table.storage, &directories.concat()))]).collect())
}

/// One number that a scan finds.
struct Figure {
    column: Option<String>,
    label: &'static str,
    aggregate: String,
}

impl Figure {
    fn record(&self, statistics: &mut Statistics, value: String) {
        let figures = match &self.column {
            Some(column) => statistics.columns.entry(column.clone()).or_default(),
            None => &mut statistics.basic,
        };
        figures.insert(self.label.into(), value);
    }

    fn record_no_rows(&self, statistics: &mut Statistics) {
        self.record(statistics, if self.aggregate.starts_with("count") { "0" } else { "" }.into());
    }
}

fn figures(columns: &[&Column]) -> Vec<Figure> {
    let mut figures = vec![Figure { column: None, label: "numRows", aggregate: "count(*)".into() }];
    for column in columns {
        let value = name(&column.name);
        let distinct = ("distinct_count", format!("count(DISTINCT {value})"));
        let lengths = [
            ("avg_col_len", format!("avg(coalesce(length({value}), 0))")),
            ("max_col_len", format!("max(length({value}))")),
        ];
        let mut own = match &column.hive_type {
            HiveType::Boolean => vec![
                ("num_trues", format!("count(if({value}, 1, NULL))")),
                ("num_falses", format!("count(if(NOT {value}, 1, NULL))")),
            ],
            HiveType::Binary => lengths.into(),
            text if text.is_text() => lengths.into_iter().chain([distinct]).collect(),
            _ => vec![("min", format!("min({value})")), ("max", format!("max({value})")), distinct],
        };
        own.push(("num_nulls", format!("count(*) - count({value})")));
        figures.extend(own.into_iter().map(|(label, aggregate)| Figure {
            column: Some(column.name.clone()),
            label,
            aggregate,
        }));
    }
    figures
}

/// Scans the rows for which the condition holds, and records the figures of each group of keys.
async fn measure(
    scope: &Arc<Scope>,
    table: &Table,
    keys: &[Column],
    condition: &str,
    figures: &[Figure],
    findings: &mut Findings,
) -> Result<()> {
    let key_names = || keys.iter().map(|key| name(&key.name));
    let items = joined(key_names().chain(figures.iter().map(|figure| figure.aggregate.clone())), ", ");
    let mut text = format!("SELECT {items} FROM {}", qualified(&table.name));
    for (keyword, clause) in [(" WHERE ", condition), (" GROUP BY ", &joined(key_names(), ", "))] {
        text.extend([keyword, clause].into_iter().filter(|_| !clause.is_empty()));
    }
    let rows = select(&Arc::new(scope.for_own_query()), &skep_hql::parse_query(&text)?).await?;
    let columns = rows.columns().to_vec();
    for batch in rows.into_carriers().try_collect::<Vec<RecordBatch>>().await? {
        let printer = Printer::new(&batch, columns.iter().map(|column| &column.hive_type), scope.context.time_zone())?;
        let key_values = batch.project(&Vec::from_iter(0..keys.len()))?;
        for row in 0..batch.num_rows() {
            let Some(found) = findings.get_mut(&value_texts(keys, &key_values, row, &scope.context)?) else { continue };
            for (at, figure) in (keys.len()..).zip(figures).filter(|(at, _)| !printer.is_null(row, *at)) {
                let mut value = Vec::new();
                printer.write_cell(row, at, &mut value);
                figure.record(found, String::from_utf8_lossy(&value).into_owned());
            }
        }
    }
    Ok(())
}

async fn store(scope: &Scope, table: &Table, mut findings: Findings) -> Result<()> {
    let whole = findings.remove(&Vec::new());
    let values: Vec<_> = findings.keys().cloned().collect();
    if !values.is_empty() {
        let edit = |partition: &mut Partition| {
            findings.remove(&partition.values).into_iter().for_each(|found| found.store(&mut partition.properties));
            Ok::<_, Error>(())
        };
        scope.report(scope.warehouse.alter_partitions(&table.name, &values, edit).await?);
    }
    if let Some(whole) = whole {
        let edit = |table: &mut Table| {
            whole.store(&mut table.properties);
            Ok::<_, Error>(())
        };
        scope.report(scope.warehouse.alter_table(&table.name, false, edit).await?);
    }
    Ok(())
}

/// Each key that `UPDATE STATISTICS` takes, and the label under which it shows.
const TABLE_KEYS: &[(&str, &str)] = &[("numRows", "numRows"), ("rawDataSize", "rawDataSize")];
const COLUMN_KEYS: &[(&str, &str)] = &[
    ("lowValue", "min"),
    ("highValue", "max"),
    ("numNulls", "num_nulls"),
    ("numDVs", "distinct_count"),
    ("avgColLen", "avg_col_len"),
    ("maxColLen", "max_col_len"),
    ("numTrues", "num_trues"),
    ("numFalses", "num_falses"),
];

pub(super) async fn update(
    scope: &Scope,
    table: &Table,
    spec: Option<&PartitionSpec>,
    column: Option<&Ident>,
    given: &[Property],
) -> Result<()> {
    let keys = if column.is_some() { COLUMN_KEYS } else { TABLE_KEYS };
    let labelled = |Property { key, value }: &Property| match keys.iter().find(|(known, _)| known == key) {
        Some((_, label)) if matches!(*label, "min" | "max") || value.parse::<f64>().is_ok_and(f64::is_finite) => {
            Ok(((*label).to_owned(), value.clone()))
        }
        Some(_) => Err(Error::invalid(format!("{key} must be a number, not '{value}'"))),
        None => {
            let known = joined(keys.iter().map(|(known, _)| (*known).into()), ", ");
            Err(Error::invalid(format!("{key} is not one of the statistics that can be set here: {known}")))
        }
    };
    let figures: Properties = given.iter().map(labelled).collect::<Result<_>>()?;
    let (partitions, values) = match spec {
        Some(spec) => {
            let partition = Spec::bind(scope, table, spec)?.existing(scope).await?;
            (vec![partition.clone()], partition.values)
        }
        None => (scope.all_partitions(table).await?, Vec::new()),
    };
    let mut found = list(scope, table, &partitions).await?.remove(&values).unwrap_or_default();
    match column {
        Some(column) => {
            let column = chosen_columns(&table.storage.columns, std::slice::from_ref(column))?[0];
            found.columns = BTreeMap::from([(column.name.clone(), figures)]);
        }
        None => found.basic.extend(figures),
    }
    store(scope, table, [(values, found)].into()).await
}
