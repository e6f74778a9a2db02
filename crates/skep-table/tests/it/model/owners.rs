//! Who owns which rows, in the simplest terms: a row lies in a directory, and a table reads what lies below its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each row is different, and has a directory.
pub(super) type Rows = BTreeMap<String, PathBuf>;

#[derive(Debug, Clone)]
pub(super) struct Table {
    pub(super) identity: usize,
    pub(super) is_managed: bool,
    pub(super) directory: PathBuf,
    pub(super) partitions: Option<BTreeMap<String, PathBuf>>,
}

impl Table {
    /// The directories that it reads, each with the label of its rows.
    pub(super) fn parts(&self) -> Vec<(String, PathBuf)> {
        match &self.partitions {
            Some(partitions) => partitions.iter().map(|(value, at)| (format!("{value}:"), at.clone())).collect(),
            None => vec![(String::new(), self.directory.clone())],
        }
    }

    pub(super) fn places(&self) -> Vec<PathBuf> {
        self.parts().into_iter().map(|(_, at)| at).chain([self.directory.clone()]).collect()
    }

    /// Where a row with this partition value goes. A new partition is registered.
    pub(super) fn slot(&mut self, value: &str) -> PathBuf {
        let Some(partitions) = &mut self.partitions else { return self.directory.clone() };
        partitions.entry(value.into()).or_insert(self.directory.join(format!("k={value}"))).clone()
    }

    /// The table with only one of its partitions.
    pub(super) fn narrowed(&self, value: &str) -> Self {
        let mut table = self.clone();
        table.partitions.iter_mut().for_each(|partitions| partitions.retain(|other, _| other == value));
        table
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cause {
    DropTable,
    DropPartition,
    Replace,
}

/// An entry of the trash.
#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub(super) cause: Cause,
    pub(super) name: String,
    /// With the partitions that it concerns. A directory counts as a table without a name.
    pub(super) table: Table,
    pub(super) rows: Rows,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Model {
    pub(super) rows: Rows,
    pub(super) tables: BTreeMap<String, Table>,
    /// What the last statement removed.
    pub(super) removed: Option<Entry>,
}

pub(super) fn carry(place: &mut PathBuf, from: &Path, to: &Path) {
    if let Ok(below) = place.strip_prefix(from) {
        *place = to.components().chain(below.components()).collect();
    }
}

impl Model {
    pub(super) fn answers(&self) -> BTreeMap<String, Vec<String>> {
        let read = |table: &Table| {
            let mut rows = Vec::new();
            for (label, directory) in table.parts() {
                let inside = self.rows.iter().filter(|(_, at)| at.starts_with(&directory));
                rows.extend(inside.map(|(row, _)| format!("{label}{row}")));
            }
            rows.sort();
            rows
        };
        self.tables.iter().map(|(name, table)| (format!("default.{name}"), read(table))).collect()
    }

    /// Takes the rows that go with a table, or with those of its partitions that it is narrowed to.
    pub(super) fn remove(&mut self, cause: Cause, name: &str, table: Table) {
        let places = match cause {
            Cause::DropTable | Cause::DropPartition if !table.is_managed => Vec::new(),
            Cause::DropTable => table.places(),
            _ => table.parts().into_iter().map(|(_, at)| at).collect(),
        };
        let rows = self.rows.extract_if(.., |_, at| places.iter().any(|place| at.starts_with(place))).collect();
        self.removed = Some(Entry { cause, name: name.into(), table, rows });
    }

    pub(super) fn is_shared(&self, name: &str) -> bool {
        let own = self.tables[name].places();
        let mut others = self.tables.iter().filter(|(other, _)| *other != name).flat_map(|(_, table)| table.places());
        others.any(|other| own.iter().any(|own| own.starts_with(&other) || other.starts_with(own)))
    }

    /// Gives `None` if the entry cannot come back.
    pub(super) fn restore(&mut self, Entry { cause, name, mut table, mut rows }: Entry) -> Option<()> {
        match self.tables.iter_mut().find(|(_, present)| present.identity == table.identity) {
            Some((name, present)) => {
                let partitions = table.partitions.iter_mut().flat_map(|partitions| partitions.values_mut());
                partitions.chain(rows.values_mut()).for_each(|at| carry(at, &table.directory, &present.directory));
                let mut replaced = Table { partitions: table.partitions.clone(), ..present.clone() };
                let mut vacated = table.partitions.clone().unwrap_or_default();
                for (value, at) in replaced.partitions.iter_mut().flatten() {
                    match present.partitions.as_mut()?.insert(value.clone(), at.clone()) {
                        Some(_) if cause == Cause::DropPartition => return None,
                        Some(other) => *at = other,
                        None => drop(vacated.remove(value)),
                    }
                }
                if cause == Cause::Replace {
                    let name = name.clone();
                    self.remove(cause, &name, replaced);
                    let also = self.rows.extract_if(.., |_, at| vacated.values().any(|place| at.starts_with(place)));
                    self.removed.as_mut()?.rows.extend(also);
                }
            }
            None if cause == Cause::DropTable => {
                if self.tables.insert(name, table).is_some() {
                    return None;
                }
            }
            None => self.remove(cause, &name, table),
        }
        self.rows.extend(rows);
        Some(())
    }
}
