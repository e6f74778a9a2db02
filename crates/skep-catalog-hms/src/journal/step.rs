//! The changes of a commit, cut into steps that can each be repeated and undone. Their JSON form is a stored format.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use skep_catalog::{Constraint, Database, Grant, Partition, Table, TrashContents, TrashEntry};
use skep_types::{DatabaseName, TableName};

use super::persistently;
use super::records::{Key, Kind};
use crate::Error;
use crate::client::Client;
use crate::error::Result;

/// Each pair is a thing before and after the step, where `None` says that it does not exist.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Step {
    Database(Box<[Option<Database>; 2]>),
    Function {
        database: DatabaseName,
        name: String,
        class: [Option<String>; 2],
    },
    Table(Box<[Option<Table>; 2]>),
    Constraint {
        table: TableName,
        constraint: Constraint,
        adds: bool,
    },
    /// One batch. If it has partitions both before and after, they are the same ones in the same order.
    Partitions {
        table: Box<Table>,
        partitions: [Vec<Partition>; 2],
    },
    Grant {
        table: TableName,
        grant: Grant,
        adds: bool,
    },
    Trash {
        entry: TrashEntry,
        kept: Box<Kept>,
        adds: bool,
    },
    /// What a later step does in passing, and only an undo has to spell out.
    Implied(Box<Step>),
    /// A step that no undo reverses, since other writes may rely on it.
    Lasting(Box<Step>),
    /// The reverse of a step of a commit that is revoked. It cannot be refused, since nothing else is left to do.
    Undo(Box<Step>),
}

/// What an entry of the trash holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub(crate) contents: TrashContents,
    /// Those of a dropped table, which the Metastore forgets.
    pub(super) grants: Vec<Grant>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Back,
}

impl Direction {
    fn order<T>(self, [before, after]: &[T; 2]) -> (&T, &T) {
        if self == Self::Forward { (before, after) } else { (after, before) }
    }
}

/// Takes all the steps. If the Metastore refuses one, it undoes the others and gives the refusal. After an error some
/// steps are taken and others are not, and the call has to be made again.
pub(super) fn take_all(client: &Client, steps: &[Step]) -> Result<Option<Error>> {
    for (at, step) in steps.iter().enumerate() {
        match persistently(|| step.take(client, Direction::Forward)) {
            Ok(()) => {}
            Err(refusal) if refusal.is_refusal() => {
                // A table's step can be more than one call.
                let begun = &steps[..at + usize::from(matches!(step, Step::Table(_)))];
                begun.iter().rev().try_for_each(|step| persistently(|| step.undo(client)))?;
                return Ok(Some(refusal));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

impl Step {
    /// The table that the step creates or adds partitions to, and the locations of what is new.
    pub(super) fn creations(&self) -> Option<(&Table, Vec<String>)> {
        match self {
            Self::Table(pair) if let [None, Some(new)] = &**pair => Some((new, vec![new.location.clone()])),
            Self::Partitions { table, partitions: [before, after] } if before.is_empty() => {
                Some((table, after.iter().map(|new| new.location.clone()).collect()))
            }
            _ => None,
        }
    }

    /// The steps that reverse these, but for the tables and partitions that they create at the `spared` locations.
    pub(super) fn undoing(steps: Vec<Self>, spared: &[String]) -> Vec<Self> {
        let (spared, mut spared_tables) = (HashSet::<_>::from_iter(spared), HashSet::new());
        let mut undoing = Vec::new();
        for mut step in steps {
            match &mut step {
                Self::Table(pair)
                    if let [None, Some(new)] = &**pair
                        && spared.contains(&new.location) =>
                {
                    spared_tables.insert(new.name.clone());
                    continue;
                }
                Self::Constraint { table, .. } if spared_tables.contains(table) => continue,
                Self::Partitions { partitions: [before, after], .. } if before.is_empty() => {
                    after.retain(|new| !spared.contains(&new.location));
                }
                _ => {}
            }
            undoing.push(Self::Undo(step.into()));
        }
        undoing.reverse();
        undoing
    }

    fn undo(&self, client: &Client) -> Result<()> {
        use skep_catalog::Error::{NoSuchDatabase, TableChanged, TableExists};
        match self.take(client, Direction::Back) {
            // Hive has dropped or replaced it since the write's locks expired.
            Err(Error::Catalog(NoSuchDatabase(_) | TableChanged(_) | TableExists(_))) => Ok(()),
            outcome => outcome,
        }
    }

    fn take(&self, client: &Client, direction: Direction) -> Result<()> {
        let is_forward = direction == Direction::Forward;
        match self {
            Self::Database(pair) => match direction.order(pair) {
                (before, Some(after)) => client.put_database(before.as_ref(), after),
                (before, None) => before.iter().try_for_each(|old| client.drop_database(&old.name)),
            },
            Self::Function { database, name, class } => {
                client.put_function(database, name, direction.order(class).1.as_deref())
            }
            Self::Table(pair) => match direction.order(pair) {
                (None, Some(new)) => client.create_table(new),
                (Some(before), Some(after)) => client.alter_table(before, after),
                (before, None) => before.iter().try_for_each(|old| client.drop_table(old)),
            },
            Self::Constraint { table, constraint, adds } if *adds == is_forward => {
                client.add_constraint(table, constraint)
            }
            Self::Constraint { table, constraint, .. } => client.drop_constraint(table, constraint),
            Self::Partitions { table, partitions } => {
                let (before, after) = direction.order(partitions);
                change_partitions(client, table, before, after)
            }
            Self::Grant { table, grant, adds } if *adds == is_forward => match client.put_grant(table, grant) {
                Err(Error::Catalog(skep_catalog::Error::NoSuchRole(_))) => Ok(()),
                outcome => outcome,
            },
            Self::Grant { table, grant, .. } => client.remove_grant(table, &grant.holder, grant.privilege),
            Self::Trash { entry, kept, adds } => {
                let keys = [trash_key(entry), Key::numbered(Kind::Kept, entry.id.0)];
                if *adds == is_forward {
                    client.put_records(vec![keys[0].holding(entry), keys[1].holding(kept)])
                } else {
                    client.delete_records(&keys)
                }
            }
            Self::Implied(step) if !is_forward => step.take(client, direction),
            Self::Lasting(step) if is_forward => step.take(client, direction),
            Self::Undo(step) if is_forward => match persistently(|| step.undo(client)) {
                Err(error) if error.is_refusal() => {
                    tracing::warn!(%error, "a change of an aborted write stays");
                    Ok(())
                }
                outcome => outcome,
            },
            Self::Implied(_) | Self::Lasting(_) | Self::Undo(_) => Ok(()),
        }
    }

    /// The names under which readers must not see the step half taken.
    pub(super) fn tables(&self) -> Vec<&TableName> {
        match self {
            Self::Table(pair) => pair.iter().flatten().map(|table| &table.name).collect(),
            Self::Partitions { table, .. } => vec![&table.name],
            Self::Constraint { table, .. } => vec![table],
            Self::Lasting(step) | Self::Undo(step) => step.tables(),
            _ => Vec::new(),
        }
    }
}

fn change_partitions(client: &Client, table: &Table, before: &[Partition], after: &[Partition]) -> Result<()> {
    let raw = client.same_table(&table.name, table.id)?.ok_or(skep_catalog::Error::TableChanged(table.id))?;
    if after.is_empty() {
        client.drop_partitions(&table.name, &Vec::from_iter(before.iter().map(|old| table.partition_name(&old.values))))
    } else if before.is_empty() {
        client.add_partitions(table, &raw, after)
    } else {
        client.replace_partitions(table, &Vec::from_iter(before.iter().cloned().zip(after.iter().cloned())))
    }
}

fn trash_key(entry: &TrashEntry) -> Key {
    Key { kind: Kind::Trash, number: entry.id.0, tag: entry.removed_at.to_string() }
}
