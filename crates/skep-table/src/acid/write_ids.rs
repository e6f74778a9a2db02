//! Which writes of a table have committed.
//!
//! Skep's own writes reach the table's directory only by committing, so it is enough to know which ids were its own.
//! Hive's open and aborted writes lie beside its committed ones, and only its metastore can tell them apart.

use std::collections::BTreeSet;

use skep_catalog::{Table, ValidIds};

use super::WriteDirectory;
use crate::{Error, Result};

/// The table property in which Skep keeps the ranges of the ids that it has used, such as `1-12 15-15`.
pub const OWN_WRITES: &str = "skep.write.ids";
/// The table property that tells which writes of another program have committed: Hive's `ValidWriteIdList` as text,
/// `table:highest:lowest open:open ids:aborted ids`, or `all`.
pub const VALID_WRITES: &str = "skep.valid.write.ids";
/// The table property that tells which of Hive's compactions have committed: its `ValidTxnList` as text, which is the
/// same without the table. By default all have.
pub const VALID_TRANSACTIONS: &str = "skep.valid.transactions";

/// How many open or aborted ids a property may name, since a short range stands for any number.
const MOST_LISTED: i64 = 1 << 20;

/// The committed writes of one table.
#[derive(Debug, Clone)]
pub struct WriteIds {
    own: Vec<(i64, i64)>,
    stated: Option<ValidIds>,
    transactions: Option<ValidIds>,
}

fn parse_list(text: &str, leading_fields: usize) -> Option<ValidIds> {
    if text.eq_ignore_ascii_case("all") {
        return Some(ValidIds { highest: i64::MAX, ..ValidIds::default() });
    }
    let ids = |list: &str| -> Option<BTreeSet<i64>> {
        let (mut ids, mut room) = (BTreeSet::new(), MOST_LISTED);
        for item in list.split(',').filter(|item| !item.is_empty()) {
            let (first, last) = range(item).filter(|(first, last)| last - first < room)?;
            room -= last - first + 1;
            ids.extend(first..=last);
        }
        Some(ids)
    };
    let fields: Vec<_> = text.trim().split(':').skip(leading_fields).collect();
    let [highest, lowest_open, open, aborted] = fields[..] else { return None };
    lowest_open.parse::<i64>().ok()?;
    Some(ValidIds { highest: highest.parse().ok()?, open: ids(open)?, aborted: ids(aborted)? })
}

fn range(text: &str) -> Option<(i64, i64)> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some((first.parse().ok()?, last.parse().ok()?)).filter(|&(first, last)| 0 <= first && first <= last)
}

impl WriteIds {
    /// Takes what a Metastore said of a table, and otherwise reads its properties.
    pub fn of(table: &Table) -> Result<Self> {
        if let Some(committed) = &table.committed {
            let (stated, transactions) = (Some(committed.writes.clone()), Some(committed.transactions.clone()));
            return Ok(Self { own: Vec::new(), stated, transactions });
        }
        let malformed = |key: &str, form: &str| Error::InvalidDefinition {
            table: table.name.clone(),
            reason: format!("the property '{key}' must be {form}"),
        };
        let list = |key, leading_fields, form| {
            let text = table.properties.get(key);
            text.map(|text| parse_list(text, leading_fields).ok_or_else(|| malformed(key, form))).transpose()
        };
        let own = table.properties.get(OWN_WRITES).into_iter().flat_map(|text| text.split_whitespace()).map(range);
        Ok(Self {
            own: own.collect::<Option<_>>().ok_or_else(|| malformed(OWN_WRITES, "left to Skep"))?,
            stated: list(VALID_WRITES, 1, "'all' or 'table:highest:lowest open:open ids:aborted ids'")?,
            transactions: list(VALID_TRANSACTIONS, 0, "'all' or 'highest:lowest open:open ids:aborted ids'")?,
        })
    }

    /// Whether a write has committed. The rows that a table had before it was transactional are write 0.
    pub fn contains(&self, id: i64) -> bool {
        id == 0 || self.is_own(id) || self.stated.as_ref().is_some_and(|list| list.contains(id))
    }

    fn is_own(&self, id: i64) -> bool {
        self.own.iter().any(|(first, last)| (*first..=*last).contains(&id))
    }

    pub(crate) fn is_stated(&self) -> bool {
        self.stated.is_some()
    }

    /// Whether it can be told if a directory's writes have committed.
    pub(super) fn knows(&self, directory: WriteDirectory) -> bool {
        self.is_stated() || <[i64; 2]>::from(directory.writes()).into_iter().all(|id| self.contains(id))
    }

    /// The last committed write in a range.
    pub(super) fn last_in(&self, first: i64, last: i64) -> Option<i64> {
        let own = self.own.iter().filter(|(start, _)| *start <= last).map(|(_, end)| last.min(*end));
        let stated =
            self.stated.iter().filter_map(|list| (first..=last.min(list.highest)).rfind(|&id| list.contains(id)));
        own.chain(stated).chain([0]).max().filter(|id| *id >= first)
    }

    /// Whether no write in a range is open or aborted.
    pub(super) fn contains_all(&self, first: i64, last: i64) -> bool {
        let is_listed = |list: &ValidIds| list.aborted.range(first..=last).next().is_some();
        !self.has_open(first, last) && !self.stated.as_ref().is_some_and(is_listed)
    }

    /// Whether a write in a range may yet commit.
    pub(super) fn has_open(&self, first: i64, last: i64) -> bool {
        let Some(list) = &self.stated else { return false };
        let beyond = first.max(list.highest.saturating_add(1));
        let is_own = self.own.iter().any(|&(start, end)| start <= beyond && last <= end);
        list.open.range(first..=last).next().is_some() || (last > list.highest && !is_own)
    }

    pub(super) fn has_committed(&self, compactor: i64) -> bool {
        self.transactions.as_ref().is_none_or(|list| list.contains(compactor))
    }

    /// Whether a directory makes older ones obsolete, and has committed.
    pub(crate) fn counts_as_replacement(&self, directory: WriteDirectory, compactor: Option<i64>) -> bool {
        match (directory, compactor) {
            (_, Some(compactor)) => self.has_committed(compactor),
            (WriteDirectory::Base(id), None) => self.contains(id),
            (WriteDirectory::Delta { .. }, None) => false,
        }
    }

    /// The highest id that is known to have been used.
    pub(crate) fn highest(&self) -> i64 {
        let stated = self.stated.iter().map(|list| list.highest).filter(|&highest| highest < i64::MAX);
        self.own.iter().map(|(_, last)| *last).chain(stated).fold(0, i64::max)
    }

    /// Records in a table that a write with a higher id than any before is Skep's own.
    pub(crate) fn record(mut self, id: i64, table: &mut Table) {
        match self.own.last_mut() {
            Some((_, last)) if id - *last <= 1 => *last = id.max(*last),
            _ => self.own.push((id, id)),
        }
        let ranges = Vec::from_iter(self.own.iter().map(|(first, last)| format!("{first}-{last}")));
        table.properties.insert(OWN_WRITES.into(), ranges.join(" "));
    }
}
