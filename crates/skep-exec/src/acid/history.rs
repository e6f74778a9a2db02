//! `SHOW COMPACTIONS` and `SHOW TRANSACTIONS`. As on Hive's command line, the first row of each is a heading.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use skep_catalog::{QueuedCompaction, Table};
use skep_hql::ast::{ExprKind, OrderItem, ShowCompactions};
use skep_table::Write;

use super::Compaction;
use crate::partition::Spec;
use crate::scope::Scope;
use crate::write::write_id;
use crate::{Error, Result, Rows};

/// The table property that holds the latest [`Record`]s as JSON.
pub(crate) const HISTORY: &str = "skep.compactions";
const MOST_RECORDS: usize = 20;

/// What Hive prints where it has no value.
const NONE: &str = " --- ";

/// The label and the heading of each column.
const COMPACTIONS: [(&str, &str); 20] = [
    ("compactionid", "CompactionId"),
    ("dbname", "Database"),
    ("tabname", "Table"),
    ("partname", "Partition"),
    ("type", "Type"),
    ("state", "State"),
    ("workerhost", "Worker host"),
    ("workerid", "Worker"),
    ("enqueuetime", "Enqueue Time"),
    ("starttime", "Start Time"),
    ("duration", "Duration(ms)"),
    ("hadoopjobid", "HadoopJobId"),
    ("errormessage", "Error message"),
    ("initiatorhost", "Initiator host"),
    ("initiatorid", "Initiator"),
    ("poolname", "Pool name"),
    ("txnid", "TxnId"),
    ("nexttxnid", "Next TxnId"),
    ("committime", "Commit Time"),
    ("hightestwriteid", "Highest WriteId"),
];

/// The compaction of one partition. Its times are milliseconds since 1970.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    id: i64,
    partition: Vec<String>,
    kind: Compaction,
    is_automatic: bool,
    started: u64,
    ended: u64,
    last_write: i64,
    /// How far one is that Hive does.
    #[serde(skip)]
    state: Option<String>,
}

impl Record {
    /// For the compaction that has just been staged.
    pub(super) fn new(
        write: &Write,
        partition: &[String],
        kind: Compaction,
        is_automatic: bool,
        started: SystemTime,
    ) -> Self {
        let [started, ended] = [started, SystemTime::now()]
            .map(|time| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64);
        Self {
            id: write.id().0,
            partition: partition.to_vec(),
            kind,
            is_automatic,
            started,
            ended,
            last_write: write_id(write, 0),
            state: None,
        }
    }

    fn queued(entry: &QueuedCompaction) -> Self {
        let QueuedCompaction { id, partition, is_major, state, started, ended, .. } = entry.clone();
        let kind = if is_major { Compaction::Major } else { Compaction::Minor };
        Self { id, partition, kind, is_automatic: false, started, ended, last_write: 0, state: Some(state) }
    }

    pub(super) fn store(new: Vec<Self>, table: &mut Table) {
        let mut records = Self::of(table);
        records.extend(new);
        let latest = &records[records.len().saturating_sub(MOST_RECORDS)..];
        table.properties.insert(HISTORY.into(), serde_json::to_string(latest).unwrap_or_default());
    }

    fn of(table: &Table) -> Vec<Self> {
        table.properties.get(HISTORY).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    fn row(&self, table: &Table) -> [String; 20] {
        let partition = if self.partition.is_empty() { NONE.into() } else { table.partition_name(&self.partition) };
        let kind = if self.kind == Compaction::Major { "MAJOR" } else { "MINOR" };
        let initiator = match (&self.state, self.is_automatic) {
            (Some(_), _) => NONE,
            (None, true) => "automatic",
            (None, false) => "manual",
        };
        let (id, started, duration) = (self.id, self.started, self.ended.saturating_sub(self.started));
        let cells: [&dyn ToString; 20] = [
            &id,
            table.name.database(),
            &table.name.table(),
            &partition,
            &kind,
            &self.state.as_deref().unwrap_or("succeeded"),
            &NONE,
            &NONE,
            &started,
            &started,
            &duration,
            &NONE,
            &NONE,
            &NONE,
            &initiator,
            &"default",
            &id,
            &NONE,
            &self.ended,
            &self.last_write,
        ];
        cells.map(ToString::to_string)
    }
}

pub(crate) fn show_compactions(scope: &Scope, show: &ShowCompactions) -> Result<Rows> {
    let is =
        |wanted: &Option<String>, cell: &str| wanted.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(cell));
    let mut rows = Vec::new();
    let queue = scope.warehouse.catalog().queued_compactions()?;
    for table in tables(scope, show, &queue)? {
        let spec = show.target.iter().flat_map(|target| &target.partition).next();
        let spec = spec.map(|spec| Spec::bind(scope, &table, spec)).transpose()?;
        let mut records = Record::of(&table);
        records.extend(queue.iter().filter(|entry| entry.table == table.name).map(Record::queued));
        records.retain(|record| show.id.is_none_or(|id| id == record.id.cast_unsigned()));
        records.retain(|record| spec.as_ref().is_none_or(|spec| spec.matches(&record.partition)));
        rows.extend(records.iter().map(|record| record.row(&table)));
    }
    rows.retain(|row| is(&show.kind, &row[4]) && is(&show.status, &row[5]) && is(&show.pool, &row[15]));
    rows.sort_by(|a, b| compare(&b[0], &a[0]));
    for item in show.order_by.iter().rev() {
        let at = position(item)?;
        rows.sort_by(|a, b| if item.descending { compare(&b[at], &a[at]) } else { compare(&a[at], &b[at]) });
    }
    let (skipped, count) = show.limit.map_or((0, usize::MAX), |limit| (limit.offset as usize, limit.count as usize));
    let heading = COMPACTIONS.map(|(_, heading)| heading.to_owned());
    Ok(Rows::text(
        COMPACTIONS.map(|(label, _)| label),
        [heading].into_iter().chain(rows.into_iter().skip(skipped).take(count)),
    ))
}

fn tables(scope: &Scope, show: &ShowCompactions, queue: &[QueuedCompaction]) -> Result<Vec<Table>> {
    let databases = match (&show.target, &show.database) {
        (Some(target), _) => return Ok(vec![scope.stored_table(&target.table)?]),
        (None, Some(name)) => vec![scope.named_database(name)?],
        (None, None) => scope.warehouse.databases()?,
    };
    let mut tables = Vec::new();
    for database in databases {
        if scope.warehouse.catalog().is_shared() {
            let names = queue.iter().map(|entry| &entry.table).filter(|name| *name.database() == database.name);
            // Hive also compacts tables that Skep does not serve.
            tables.extend(
                BTreeSet::from_iter(names).into_iter().filter_map(|name| scope.warehouse.find_table(name).ok()?),
            );
            continue;
        }
        for (name, _) in scope.warehouse.table_names(&database.name)? {
            if let Some(table) = scope.warehouse.find_table(&name)?
                && table.properties.contains_key(HISTORY)
                && scope.rights.may(&table, skep_catalog::Privilege::Select)?
            {
                tables.push(table);
            }
        }
    }
    Ok(tables)
}

fn position(item: &OrderItem) -> Result<usize> {
    let name = if let ExprKind::Column(name) = &item.expr.kind { name.to_lowercase() } else { String::new() };
    let unknown = || {
        Error::invalid("SHOW COMPACTIONS is ordered by its columns, such as tabname or starttime").at(item.expr.span)
    };
    COMPACTIONS.iter().position(|(label, _)| *label == name).ok_or_else(unknown)
}

fn compare(a: &str, b: &str) -> Ordering {
    (a.parse::<i64>().ok(), a).cmp(&(b.parse().ok(), b))
}

/// Each statement that writes is one transaction, and one that aborts leaves nothing behind.
pub(crate) fn show_transactions(scope: &Scope) -> Result<Rows> {
    let heading = ["Transaction ID", "Transaction State", "Started Time", "Last Heartbeat Time", "User", "Hostname"];
    let rows = scope.warehouse.catalog().writes()?.into_iter().map(|write| {
        let started = (write.intent.started * 1000).to_string();
        [write.id.0.to_string(), "OPEN".into(), started.clone(), started, NONE.into(), NONE.into()]
    });
    let labels = ["txnid", "state", "startedtime", "lastheartbeattime", "user", "host"];
    Ok(Rows::text(labels, [heading.map(String::from)].into_iter().chain(rows)))
}
