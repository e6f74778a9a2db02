//! Going down a layout's levels, and dropping at each what the query rules out.

use std::collections::HashMap;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use skep_catalog::PartitionFilter;
use skep_exec::Sieve;
use skep_exec::datafusion::common::runtime::SpawnedTask;
use skep_storage::{EntryKind, Location, Storage, StorageAdapter, is_hidden};
use skep_table::{Error, Result};
use skep_types::parse_partition_segment;

use super::allowed::Allowed;
use super::key::MOST_CANDIDATES;
use super::layout::Layout;
use super::level::Level;

/// A level is listed after all if looking for its names would take more calls than both of these.
const MOST_PROBES: usize = 1000;
const MOST_PROBES_A_DIRECTORY: usize = 32;

/// A task pays for its start after this many directories.
const DIRECTORIES_A_TASK: usize = 64;
const TASKS: usize = 16;
const REQUESTS_A_TASK: usize = 16;

/// Directories such as `week=04`, by the location that their values would be given.
pub(super) type Respelled = HashMap<Location, Location>;

/// Names of directories, each with the values that it stands for.
type Names = Vec<(String, Vec<String>)>;

/// A directory, and the values of the keys down to it. The other keys' values are empty.
pub(super) struct Node {
    pub(super) location: Location,
    pub(super) values: Vec<String>,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) nodes: Vec<Node>,
    pub(super) misfits: Vec<(Location, String)>,
    pub(super) respelled: Respelled,
}

impl Extend<Self> for Found {
    fn extend<I: IntoIterator<Item = Self>>(&mut self, others: I) {
        for other in others {
            self.nodes.extend(other.nodes);
            self.misfits.extend(other.misfits);
            self.respelled.extend(other.respelled);
        }
    }
}

pub(super) struct Walk<'a> {
    pub(super) storage: &'a Storage,
    pub(super) layout: &'a Arc<Layout>,
    pub(super) filter: &'a PartitionFilter,
    pub(super) sieve: &'a Sieve<'a>,
}

impl Walk<'_> {
    pub(super) async fn run(&self, root: Location) -> Result<Found> {
        let adapter = self.storage.adapter(&root)?;
        let mut found = Found { nodes: vec![Node { location: root, values: self.blank() }], ..Found::default() };
        let mut known = Vec::new();
        for (depth, level) in self.layout.levels.iter().enumerate() {
            let names = if self.layout.is_for_repair { None } else { self.names(level, found.nodes.len())? };
            let descent = Descent { adapter: Arc::clone(adapter), layout: Arc::clone(self.layout), depth, names };
            let below = Arc::new(descent).below_all(std::mem::take(&mut found.nodes)).await?;
            found.extend([below]);
            known.extend(level.keys().map(|key| key.position));
            self.sift(&known, &mut found.nodes, |node| &node.values);
        }
        Ok(found)
    }

    fn blank(&self) -> Vec<String> {
        vec![String::new(); self.layout.key_count]
    }

    fn sift<T>(&self, known: &[usize], items: &mut Vec<T>, values: impl Fn(&T) -> &[String]) {
        let mut verdicts = (self.sieve)(known, &Vec::from_iter(items.iter().map(values))).into_iter();
        items.retain(|_| verdicts.next().unwrap_or(true));
    }

    /// The names to look for at a level, or `None` if the level must be listed.
    fn names(&self, level: &Level, parents: usize) -> Result<Option<Names>> {
        let Some(rows) = self.combinations(level) else {
            let too_many = || Error::PartitionSource(format!("{level} has more than {MOST_CANDIDATES} values").into());
            return level.depth().map(|_| None).ok_or_else(too_many);
        };
        if rows.len() > MOST_PROBES_A_DIRECTORY && rows.len() * parents > MOST_PROBES && level.depth() == Some(1) {
            return Ok(None);
        }
        let count = rows.len();
        let names: Vec<_> = rows.into_iter().filter_map(|values| Some((level.name(&values)?, values))).collect();
        // A value with no name of its own could still be there under another spelling.
        Ok((level.is_declared() || names.len() == count).then_some(names))
    }

    /// The values that a level's keys can have together.
    fn combinations(&self, level: &Level) -> Option<Vec<Vec<String>>> {
        let (mut rows, mut known) = (vec![self.blank()], Vec::new());
        for key in level.keys() {
            let values = key.candidates(&Allowed::by(self.filter, key.position))?;
            if rows.len().saturating_mul(values.len()) as u64 > MOST_CANDIDATES {
                return None;
            }
            let with = |row: &Vec<String>, value: &String| {
                let mut row = row.clone();
                row[key.position].clone_from(value);
                row
            };
            rows = rows.iter().flat_map(|row| values.iter().map(|value| with(row, value))).collect();
            known.push(key.position);
            self.sift(&known, &mut rows, |row| row);
        }
        Some(rows)
    }
}

/// The way from the directories of one level to those of the next.
struct Descent {
    adapter: Arc<dyn StorageAdapter>,
    layout: Arc<Layout>,
    depth: usize,
    names: Option<Names>,
}

impl Descent {
    fn level(&self) -> &Level {
        &self.layout.levels[self.depth]
    }

    /// A local adapter makes its system calls as it is polled, so only tasks spread them over threads.
    async fn below_all(self: Arc<Self>, parents: Vec<Node>) -> Result<Found> {
        if parents.len() <= DIRECTORIES_A_TASK {
            return self.below_each(parents).await;
        }
        let mut parents = parents.into_iter();
        let shares = std::iter::repeat_with(|| Vec::from_iter(parents.by_ref().take(DIRECTORIES_A_TASK)));
        let shares: Vec<_> = shares.take_while(|share| !share.is_empty()).collect();
        let start = move |share| SpawnedTask::spawn(Arc::clone(&self).below_each(share)).join_unwind();
        let ended = stream::iter(shares).map(start).buffered(TASKS);
        ended.map(|ended| ended.map_err(|error| Error::PartitionSource(error.into()))?).try_collect().await
    }

    async fn below_each(self: Arc<Self>, parents: Vec<Node>) -> Result<Found> {
        stream::iter(parents).map(|parent| self.below(parent)).buffered(REQUESTS_A_TASK).try_collect().await
    }

    async fn below(&self, parent: Node) -> Result<Found> {
        if let Some(names) = &self.names {
            let probes = stream::iter(0..names.len()).map(|at| self.probe(&parent, &names[at].0, &names[at].1));
            let nodes: Vec<_> = probes.buffered(REQUESTS_A_TASK).try_collect().await?;
            // What is missing under its usual name may be there under another, such as `Week=04`.
            if self.level().is_declared() || nodes.iter().all(Option::is_some) {
                return Ok(Found { nodes: nodes.into_iter().flatten().collect(), ..Found::default() });
            }
        }
        self.list(&parent).await
    }

    async fn probe(&self, parent: &Node, name: &str, values: &[String]) -> Result<Option<Node>> {
        let location = parent.location.join(name);
        let entry = self.adapter.stat(&location).await;
        // A name that the store cannot hold is an error to some stores. The listing tells if more is wrong.
        let entry = if self.level().is_declared() { entry? } else { entry.ok().flatten() };
        Ok(entry.filter(|entry| entry.kind == EntryKind::Directory).map(|_| {
            let mut node = Node { location, values: parent.values.clone() };
            self.level().keys().for_each(|key| node.values[key.position].clone_from(&values[key.position]));
            node
        }))
    }

    async fn list(&self, parent: &Node) -> Result<Found> {
        let (level, mut found) = (self.level(), Found::default());
        for (name, kind) in self.entries(&parent.location).await? {
            let (location, mut values) = (parent.location.child(&name), parent.values.clone());
            if kind == EntryKind::File || !self.read(&name, &mut values) {
                if !level.is_declared() && !is_hidden(location.name()) {
                    found.misfits.push((location, format!("expected a directory named {level}")));
                }
                continue;
            }
            match level.name(&values).filter(|_| !self.layout.is_for_repair) {
                Some(usual) if usual != name && level.is_declared() => continue,
                Some(usual) if usual != name => {
                    drop(found.respelled.insert(parent.location.child(&usual), location.clone()))
                }
                _ => {}
            }
            found.nodes.push(Node { location, values });
        }
        if !found.respelled.is_empty() {
            self.set_twins_aside(parent, &mut found);
        }
        Ok(found)
    }

    /// `MSCK` registers a value that its key's type cannot read, as Hive does. It reads as NULL.
    fn read(&self, name: &str, values: &mut [String]) -> bool {
        if self.level().read(name, values) {
            return true;
        }
        let Some((given, value)) = parse_partition_segment(name).filter(|_| self.layout.is_for_repair) else {
            return false;
        };
        values[self.depth] = value.into_owned();
        self.level().keys().all(|key| key.column.name == given)
    }

    /// The paths as deep below a directory as the level's names are, and the files above that depth.
    async fn entries(&self, directory: &Location) -> Result<Vec<(String, EntryKind)>> {
        let mut entries: Vec<_> =
            self.adapter.list(directory).await?.into_iter().map(|entry| (entry.name, entry.kind)).collect();
        for _ in 1..self.level().depth().unwrap_or(1) {
            for (path, kind) in std::mem::take(&mut entries) {
                let location = directory.child(&path);
                if kind == EntryKind::File || is_hidden(location.name()) {
                    entries.push((path, EntryKind::File));
                    continue;
                }
                let below = self.adapter.list(&location).await?;
                entries.extend(below.into_iter().map(|entry| (format!("{path}/{}", entry.name), entry.kind)));
            }
        }
        Ok(entries)
    }

    /// Of the directories with the same values only one counts: that with the usual name, which is the one that a
    /// query for those values finds.
    fn set_twins_aside(&self, parent: &Node, found: &mut Found) {
        let usual = |node: &Node| Some(parent.location.child(&self.level().name(&node.values)?));
        found.nodes.sort_by_cached_key(|node| {
            (node.values.clone(), usual(node).as_ref() != Some(&node.location), node.location.clone())
        });
        found.nodes.dedup_by(|twin, kept| {
            let is_twin = twin.values == kept.values;
            if is_twin {
                found.misfits.push((twin.location.clone(), format!("it has the same value as {}", kept.location)));
                found.respelled.extend(usual(kept).map(|usual| (usual, kept.location.clone())));
            }
            is_twin
        });
    }
}
