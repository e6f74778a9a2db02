//! Transactions, write ids and the compactor's queue.

use skep_catalog::{Committed, QueuedCompaction, Table, ValidIds};
use skep_thrift::Struct;
use skep_types::TableName;

use crate::Error;
use crate::client::{Client, only};
use crate::convert::{structs, text};
use crate::error::{Result, unless};
use crate::partitions::values_in;

const MINOR: i32 = 1;
const MAJOR: i32 = 2;

pub(crate) fn host() -> String {
    whoami::hostname().unwrap_or_else(|_| "unknown".into())
}

impl Client {
    pub(crate) fn committed(&self, table: &TableName) -> Result<Committed> {
        let transactions = read_ids(self.read("get_open_txns", Struct::new())?.need(0)?, [1, 2, 4])?;
        let request = Struct::new().with(1, vec![&table.to_string()[..]]).with(2, spelled(&transactions));
        let answer = self.read("get_valid_write_ids", only(request))?;
        let listed = structs(answer.need(0)?, 1).first().ok_or(skep_thrift::Error::Field(1))?;
        Ok(Committed { writes: read_ids(listed, [2, 3, 5])?, transactions })
    }

    pub(crate) fn open_transaction(&self, agent: &str) -> Result<i64> {
        let request = Struct::new().with(1, 1).with(2, &self.options.user).with(3, host()).with(4, agent);
        let answer = self.change("open_txns", only(request))?;
        Ok(*answer.need::<&Struct>(0)?.need::<&[i64]>(1)?.first().ok_or(skep_thrift::Error::Field(1))?)
    }

    pub(crate) fn allocate_write_id(&self, transaction: i64, table: &TableName) -> Result<i64> {
        let request =
            Struct::new().with(1, table.database().as_str()).with(2, table.table()).with(3, vec![transaction]);
        let answer = self.change("allocate_table_write_ids", only(request))?;
        Ok(structs(answer.need(0)?, 1).first().ok_or(skep_thrift::Error::Field(1))?.need(2)?)
    }

    /// For a transaction that nobody has committed, which has aborted if the Metastore has forgotten it.
    pub(crate) fn require_open(&self, transaction: i64) -> Result<()> {
        match self.read("heartbeat", only(Struct::new().with(2, transaction))) {
            Err(Error::Refused { exception: 2 | 3, message, .. }) => {
                Err(skep_catalog::Error::TransactionAborted(message).into())
            }
            outcome => outcome.map(drop),
        }
    }

    /// This can be repeated.
    pub(crate) fn commit_transaction(&self, transaction: i64) -> Result<()> {
        // The Metastore soon forgets a transaction that has ended.
        match unless(self.change("commit_txn", only(Struct::new().with(1, transaction))), 1) {
            Err(Error::Refused { exception: 2, message, .. }) => {
                Err(skep_catalog::Error::TransactionAborted(message).into())
            }
            outcome => outcome.map(drop),
        }
    }

    /// Does nothing to a transaction that has ended.
    pub(crate) fn abort_transaction(&self, transaction: i64) -> Result<()> {
        unless(self.change("abort_txn", only(Struct::new().with(1, transaction))), 1).map(drop)
    }

    /// Gives a table that is back from the trash the write ids that the Metastore forgot when it was dropped.
    pub(crate) fn restore_write_ids(&self, table: &TableName, writes: &ValidIds) -> Result<()> {
        let ended = ValidIds { aborted: &writes.aborted | &writes.open, open: Default::default(), ..writes.clone() };
        let request = Struct::new().with(1, format!("{table}:{}", spelled(&ended))).with(2, &self.options.user);
        let request = request.with(3, host()).with(4, table.database().as_str()).with(5, table.table());
        self.change("repl_tbl_writeid_state", only(request))?;
        // The Metastore takes the last write that it has a transaction for as the highest, and those all aborted.
        let transaction = self.open_transaction("skep")?;
        self.allocate_write_id(transaction, table)?;
        self.commit_transaction(transaction)
    }

    pub(crate) fn queue_compaction(&self, table: &Table, values: &[String], is_major: bool) -> Result<i64> {
        let request = Struct::new().with(1, table.name.database().as_str()).with(2, table.name.table());
        let request = request.with_some(3, table.is_partitioned().then(|| table.partition_name(values)));
        let answer = self.change("compact2", only(request.with(4, if is_major { MAJOR } else { MINOR })))?;
        let answer: &Struct = answer.need(0)?;
        // A Metastore 3 answers with the number of one that is under way. A Metastore 4 only turns the new one away.
        let id = answer.need(1)?;
        if id > 0 {
            return Ok(id);
        }
        let serves = |other: &QueuedCompaction| {
            (&other.table, &other.partition[..]) == (&table.name, values)
                && (other.is_major || !is_major)
                && ["initiated", "working", "ready for cleaning"].contains(&other.state.as_str())
        };
        let under_way = self.queued_compactions()?.into_iter().filter(serves).map(|other| other.id).max();
        under_way.ok_or_else(|| Error::Refused { method: "compact2", exception: 0, message: text(answer, 4) })
    }

    pub(crate) fn queued_compactions(&self) -> Result<Vec<QueuedCompaction>> {
        let answer = self.read("show_compact", only(Struct::new()))?;
        let read = |raw: &Struct| {
            let time = |field| raw.get::<i64>(field).and_then(|time| time.try_into().ok()).unwrap_or(0);
            Some(QueuedCompaction {
                id: raw.get(13)?,
                table: TableName::new(raw.get(1)?, raw.get(2)?).ok()?,
                partition: values_in(&text(raw, 3)),
                is_major: raw.get(4) != Some(MINOR),
                state: text(raw, 5),
                started: time(7),
                ended: time(11),
            })
        };
        // The clean-up after a dropped database is in the same queue, with no table.
        Ok(structs(answer.need(0)?, 1).iter().filter_map(read).collect())
    }
}

/// Reads the highest id, the ids that have not committed, and a Java `BitSet` of those among them that aborted.
fn read_ids(raw: &Struct, [highest, invalid, aborted]: [i16; 3]) -> Result<ValidIds> {
    let (mut ids, bits) =
        (ValidIds { highest: raw.need(highest)?, ..ValidIds::default() }, raw.need::<&[u8]>(aborted)?);
    for (at, id) in raw.need::<&[i64]>(invalid)?.iter().enumerate() {
        let is_aborted = bits.get(at / 8).is_some_and(|byte| byte >> (at % 8) & 1 == 1);
        if is_aborted { &mut ids.aborted } else { &mut ids.open }.insert(*id);
    }
    Ok(ids)
}

/// The text of Hive's `ValidTxnList`.
fn spelled(ids: &ValidIds) -> String {
    let [open, aborted] = [&ids.open, &ids.aborted].map(|ids| Vec::from_iter(ids.iter().map(i64::to_string)).join(","));
    format!("{}:{}:{open}:{aborted}", ids.highest, ids.open.first().unwrap_or(&i64::MAX))
}
