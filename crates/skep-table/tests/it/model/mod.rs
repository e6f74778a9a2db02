//! Random statements on tables that share and nest locations, against a model of who owns which rows.

mod owners;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futures::executor::block_on;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use skep_catalog::TrashId;
use skep_table::Disposal::{Purge, Trash};
use skep_table::{Destination, Error, Origin};

use self::owners::{Cause, Entry, Model, Table, carry};
use crate::doubles::{Site, Store};
use crate::lab::*;

const NAMES: [&str; 3] = ["a", "b", "c"];
/// A spelling, and the directory that it names.
const PLACES: [(&str, &str); 9] = [
    ("data", "data"),
    ("data/x/..//", "data"),
    ("link", "data"),
    ("link/x", "data/x"),
    ("data/k=1", "data/k=1"),
    ("data-2", "data-2"),
    ("w/a", "w/a"),
    ("w/a/k=1", "w/a/k=1"),
    ("w/b/x", "w/b/x"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Verb {
    Create,
    CreateAt,
    AddPartitionAt,
    Insert,
    Overwrite,
    Truncate,
    DropPartition,
    Drop,
    Purge,
    Rename,
    WriteDirectory,
    PutFile,
    Restore,
}

/// A statement uses those of the fields that its verb needs.
#[derive(Debug, Clone)]
struct Statement {
    verb: Verb,
    table: &'static str,
    other: &'static str,
    value: &'static str,
    place: (&'static str, &'static str),
    is_managed: bool,
    is_partitioned: bool,
    entry: Index,
}

fn statement() -> impl Strategy<Value = Statement> {
    use Verb::*;
    let common = [Create, CreateAt, CreateAt, Insert, Insert, Insert, Overwrite, Restore, Restore, Restore];
    let rare = [AddPartitionAt, AddPartitionAt, Truncate, DropPartition, Drop, Purge, Rename, WriteDirectory, PutFile];
    let words = (select([&common[..], &rare].concat()), select(&NAMES), select(&NAMES), select(&["1", "2"]));
    (words, select(&PLACES), prop::bool::weighted(0.7), any::<(bool, Index)>()).prop_map(
        |((verb, table, other, value), place, is_managed, (is_partitioned, entry))| Statement {
            verb,
            table,
            other,
            value,
            place,
            is_managed,
            is_partitioned,
            entry,
        },
    )
}

struct Run {
    site: Site,
    model: Model,
    trash: BTreeMap<TrashId, Entry>,
}

impl Run {
    /// Changes the model, or gives `None` if the statement has to be refused.
    fn predict(&self, model: &mut Model, statement: &Statement, number: usize) -> Option<()> {
        let &Statement { verb, table: name, other, value, is_managed, is_partitioned, .. } = statement;
        let (row, place, default) = (number.to_string(), PathBuf::from(statement.place.1), Path::new("w").join(name));
        match verb {
            Verb::Create | Verb::CreateAt => {
                let directory = if verb == Verb::Create { default } else { place };
                let table =
                    Table { identity: number, is_managed, directory, partitions: is_partitioned.then(BTreeMap::new) };
                model.tables.insert(name.into(), table).is_none().then_some(())?
            }
            Verb::AddPartitionAt => {
                model.tables.get_mut(name)?.partitions.as_mut()?.insert(value.into(), place).is_none().then_some(())?
            }
            Verb::Insert | Verb::Overwrite => {
                let directory = model.tables.get_mut(name)?.slot(value);
                if verb == Verb::Overwrite {
                    model.remove(Cause::Replace, name, model.tables[name].narrowed(value));
                }
                model.rows.insert(row, directory);
            }
            Verb::Truncate => {
                model.remove(Cause::Replace, name, model.tables.get(name).filter(|t| t.is_managed)?.clone())
            }
            Verb::DropPartition => {
                let narrowed = model.tables.get(name)?.narrowed(value);
                model.tables.get_mut(name)?.partitions.as_mut()?.remove(value)?;
                model.remove(Cause::DropPartition, name, narrowed);
            }
            Verb::Drop | Verb::Purge => {
                if verb == Verb::Purge && model.tables.get(name)?.is_managed && model.is_shared(name) {
                    return None;
                }
                let table = model.tables.remove(name)?;
                model.remove(Cause::DropTable, name, table);
                model.removed.take_if(|_| verb == Verb::Purge);
            }
            Verb::Rename => {
                let (mut table, to) =
                    (model.tables.remove(name).filter(|_| name != other)?, Path::new("w").join(other));
                if table.is_managed && table.directory == default {
                    model.rows.values().all(|at| !at.starts_with(&to)).then_some(())?;
                    let partitions = table.partitions.iter_mut().flat_map(|partitions| partitions.values_mut());
                    let moved = partitions.chain(model.rows.values_mut()).chain([&mut table.directory]);
                    moved.for_each(|at| carry(at, &default, &to));
                }
                model.tables.insert(other.into(), table).is_none().then_some(())?
            }
            Verb::WriteDirectory | Verb::PutFile => {
                if verb == Verb::WriteDirectory {
                    let directory = Table { identity: number, is_managed, directory: place.clone(), partitions: None };
                    model.remove(Cause::Replace, "", directory);
                }
                model.rows.insert(row, place);
            }
            Verb::Restore => model.restore(self.trash[&self.entry(statement)?].clone())?,
        }
        Some(())
    }

    /// One of the entries whose table exists, or which are a table's or a directory's own.
    fn entry(&self, statement: &Statement) -> Option<TrashId> {
        let exists = |entry: &Entry| self.model.tables.values().any(|table| table.identity == entry.table.identity);
        let usable = self.trash.iter().filter(|(_, e)| e.cause == Cause::DropTable || e.name.is_empty() || exists(e));
        let ids: Vec<_> = usable.map(|(id, _)| *id).collect();
        (!ids.is_empty()).then(|| *statement.entry.get(&ids))
    }

    async fn execute(&self, statement: &Statement, number: usize) -> Done {
        let &Statement { verb, table, other, value, .. } = statement;
        let (warehouse, (spelling, real)) = (&self.site.warehouse, statement.place);
        let has_links = self.site.adapter.has_directories();
        let place = self.site.top.join(if has_links { spelling } else { real });
        let is_partitioned = self.model.tables.get(table).is_some_and(|table| table.partitions.is_some());
        let row = if is_partitioned { format!("{value}:{number}") } else { number.to_string() };
        match verb {
            Verb::Create | Verb::CreateAt => {
                let new = if statement.is_managed { managed(table) } else { external(table) };
                let new = keyed(new, if statement.is_partitioned { &["k"] } else { &[] });
                let location = if verb == Verb::CreateAt { place.into() } else { String::new() };
                warehouse.create_table(skep_catalog::Table { location, ..new }).await
            }
            Verb::AddPartitionAt => {
                warehouse.add_partitions(&name(table), vec![partition(value, Some(place))], false).await
            }
            Verb::Insert => warehouse.insert(table, &[&row]).await,
            Verb::Overwrite => warehouse.overwrite(table, &[&row]).await,
            Verb::Truncate => warehouse.truncate(&name(table), None).await,
            Verb::DropPartition => warehouse.drop_partitions(&name(table), &[values(value)], Trash).await,
            Verb::Drop => warehouse.drop_table(&name(table), Trash).await,
            Verb::Purge => warehouse.drop_table(&name(table), Purge).await,
            Verb::Rename => warehouse.rename_table(&name(table), &name(other)).await,
            Verb::WriteDirectory => warehouse.write_rows(Destination::Directory(place), &[&number.to_string()]).await,
            Verb::PutFile => {
                let row = number.to_string();
                warehouse.put_paths(vec![(place.child(&row), Origin::Bytes(row.into()))], false).await
            }
            Verb::Restore => warehouse.restore(self.entry(statement).unwrap_or_default()).await,
        }
    }

    async fn step(&mut self, statement: &Statement, number: usize) {
        let mut predicted = self.model.clone();
        let is_allowed = self.predict(&mut predicted, statement, number).is_some();
        match self.execute(statement, number).await {
            Ok(_) if is_allowed => {
                self.entry(statement).filter(|_| statement.verb == Verb::Restore).map(|id| self.trash.remove(&id));
                self.model = predicted;
            }
            // Dropping a partition that is not there does nothing.
            Ok(_) => assert_eq!(statement.verb, Verb::DropPartition, "{statement:?} was not refused"),
            // The model knows of neither empty directories nor their users.
            Err(Error::Occupied(_)) if statement.verb == Verb::Rename => {}
            Err(error) => assert!(!is_allowed, "{statement:?} failed: {error}"),
        }
        let newest = self.site.warehouse.trash().unwrap().pop().filter(|entry| !self.trash.contains_key(&entry.id));
        self.trash.extend(newest.map(|entry| (entry.id, self.model.removed.take().unwrap())));
        assert!(self.model.removed.take().is_none_or(|entry| entry.rows.is_empty()), "{statement:?} skipped the trash");

        let mut answers = self.site.warehouse.everything().await;
        answers.values_mut().for_each(|rows| rows.sort());
        assert_eq!(answers, self.model.answers(), "after {statement:?}");
        let live = self.model.rows.iter().map(|(row, at)| (at.display().to_string(), row.clone()));
        let kept = self.trash.values().flat_map(|entry| entry.rows.keys()).map(|row| ("trash".into(), row.clone()));
        let mut files: Vec<_> = live.chain(kept).collect();
        files.sort();
        assert_eq!(self.site.files().await, files, "after {statement:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn every_row_is_where_the_model_says_or_in_the_trash(
        store in select(&[Store::Local, Store::Objects]),
        statements in prop::collection::vec(statement(), 0..100),
    ) {
        let mut run = Run { site: Site::new(store), model: Model::default(), trash: BTreeMap::new() };
        if store == Store::Local {
            std::os::unix::fs::symlink("data", run.site.top.child("link").path()).unwrap();
        }
        for (number, statement) in statements.iter().enumerate() {
            block_on(run.step(statement, number));
        }
    }
}
