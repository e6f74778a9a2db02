//! The journal's state, and the compare-and-set that updates it. The JSON form of these types is a stored format.
//!
//! Each update adds the whole state as the record with the next number, which only one process can. A conditional
//! `alter_table` would be no such guard: a Metastore 3 ignores the condition.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use skep_catalog::{Intent, WriteId};
use skep_types::TableName;

use super::precedence::{Precedence, SIGN};
use super::records::{Key, Kind};
use crate::Error;
use crate::client::{Client, locked};
use crate::error::Result;

const FORMAT_VERSION: u32 = 1;
/// How many old states stay. A number is free again once its state is deleted, and that must not pass for success.
const KEPT_STATES: i64 = 16;
/// How many finished commits stay for readers.
const KEPT_COMMITS: u64 = 128;
/// How often in a row an update may fail while nobody else makes one.
const MOST_FAILURES: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) format: u32,
    pub(super) last_write: i64,
    pub(super) last_trash: i64,
    /// The writes that have not ended, by rising id.
    pub(super) writes: Vec<Entry>,
    /// The latest commits and the unfinished ones, in order.
    pub(super) commits: Vec<Past>,
}

/// A write that has not ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) id: i64,
    /// Chosen by the process that began it, which by this knows it again after a lost answer.
    pub(super) tag: String,
    pub(super) intent: Intent,
    pub(super) scratch: BTreeSet<String>,
    /// None once its lease is dropped.
    pub(super) holder: Option<Holder>,
    pub(super) progress: Option<Progress>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Holder {
    pub(super) token: String,
    pub(super) lease_seconds: u64,
    /// The last heartbeat by the Metastore's clock. None stands for the time at which this state was added.
    pub(super) beat: Option<u64>,
}

/// How far a committed write is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) number: u64,
    /// Whether all its changes to definitions have been made.
    pub(super) is_applied: bool,
    pub(super) stages_done: usize,
    pub(super) transaction: Option<i64>,
    /// Whether it is certain that nobody has asked the Metastore to commit that transaction.
    #[serde(default)]
    pub(super) is_undecided: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Past {
    pub(super) number: u64,
    pub(super) write: i64,
    /// The tag of the records of its plan and steps.
    pub(super) tag: String,
    /// The tables whose definitions or partitions it changes.
    pub(super) tables: BTreeSet<TableName>,
    pub(super) only_adds: bool,
    /// Whether the Metastore refused one of its changes, and the others were undone.
    pub(super) is_void: bool,
}

impl Past {
    pub(super) fn key(&self, kind: Kind) -> Key {
        Key { kind, number: self.write, tag: self.tag.clone() }
    }
}

impl State {
    pub(super) fn entry(&self, id: WriteId) -> Option<&Entry> {
        self.writes.iter().find(|entry| entry.id == id.0)
    }

    pub(super) fn last_commit(&self) -> u64 {
        self.commits.last().map_or(0, |past| past.number)
    }

    /// A write's commit and how far it is.
    pub(super) fn commit_of<'a>(&'a self, entry: &'a Entry) -> Option<(&'a Past, &'a Progress)> {
        let progress = entry.progress.as_ref()?;
        Some((self.commits.iter().find(|past| past.number == progress.number)?, progress))
    }

    /// Gives a commit the next number, and forgets the old ones.
    pub(super) fn add_commit(&mut self, past: Past) -> u64 {
        let number = self.last_commit() + 1;
        self.commits.push(Past { number, ..past });
        let oldest = number.saturating_sub(KEPT_COMMITS);
        self.commits.retain(|past| past.number > oldest || self.writes.iter().any(|entry| entry.id == past.write));
        number
    }
}

/// A state as this process has seen it.
#[derive(Debug)]
pub(super) struct Seen {
    pub(super) state: State,
    number: i64,
    /// When it was added, by the Metastore's clock.
    added: u64,
    first_seen: Instant,
}

impl Seen {
    fn new(mut state: State, number: i64, added: u64) -> Self {
        for holder in state.writes.iter_mut().filter_map(|entry| entry.holder.as_mut()) {
            holder.beat.get_or_insert(added);
        }
        Self { state, number, added, first_seen: Instant::now() }
    }

    /// Whether a write's owner is gone. No client's clock is asked for the time of day, so a wrong one does no harm.
    pub(super) fn is_abandoned(&self, entry: &Entry) -> bool {
        let now = self.added + self.first_seen.elapsed().as_secs();
        entry.holder.as_ref().is_none_or(|holder| now.saturating_sub(holder.beat.unwrap_or(now)) > holder.lease_seconds)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Log {
    /// With the time at which it was last known to be the latest.
    latest: Mutex<Option<(Arc<Seen>, Instant)>>,
    /// Keeps the threads of one process from spoiling each other's updates.
    turn: Mutex<()>,
    /// Those of the writes that this process holds.
    pub(super) tokens: Mutex<BTreeSet<String>>,
}

impl Log {
    /// The latest state, or one that was the latest no longer ago than this.
    pub(super) fn recent(&self, client: &Client, age: Duration) -> Result<Arc<Seen>> {
        let known = locked(&self.latest).clone().filter(|(_, checked)| checked.elapsed() < age);
        known.map_or_else(|| self.current(client), |(seen, _)| Ok(seen))
    }

    pub(super) fn current(&self, client: &Client) -> Result<Arc<Seen>> {
        Ok(self.look(client)?.0)
    }

    /// The latest state, and the signs of the updates that ask to go first.
    fn look(&self, client: &Client) -> Result<(Arc<Seen>, Vec<Key>)> {
        let (mut unreadable, mut has_gone_back) = (None, false);
        loop {
            let known = locked(&self.latest).as_ref().map(|(seen, _)| Arc::clone(seen));
            let (asked, mut keys) = (Instant::now(), client.keys(Kind::State)?);
            let number = keys.last().map_or(0, |key| key.number);
            keys.retain(|key| key.number == SIGN);
            // A listing is no snapshot, so beside a sweep it can lack the latest states. If a second one does too, the
            // journal was dropped or restored.
            if known.as_ref().is_some_and(|known| known.number > number) {
                if std::mem::replace(&mut has_gone_back, true) {
                    *locked(&self.latest) = None;
                }
                continue;
            }
            match known.filter(|known| known.number == number).map_or_else(|| read(client, number).map(Arc::new), Ok) {
                // A partition is read in several queries, so one that is being swept can come in part.
                Err(Error::Record { .. } | Error::Refused { .. }) if unreadable.replace(number) != Some(number) => {}
                seen => return Ok((self.remember(seen?, asked), keys)),
            }
        }
    }

    fn remember(&self, seen: Arc<Seen>, checked: Instant) -> Arc<Seen> {
        let mut latest = locked(&self.latest);
        if latest.as_ref().is_none_or(|(known, at)| (known.number, *at) < (seen.number, checked)) {
            *latest = Some((Arc::clone(&seen), checked));
        }
        seen
    }

    /// Changes the state in one step. `edit` may run again on a state that already has its change, and must then change
    /// nothing that matters.
    pub(super) fn update<T>(&self, client: &Client, mut edit: impl FnMut(&mut State, &Seen) -> Result<T>) -> Result<T> {
        let _turn = locked(&self.turn);
        let mut precedence = Precedence::new(client);
        let (mut seen, mut failures) = (precedence.wait(|| self.look(client))?, 0);
        loop {
            let began = Instant::now();
            let mut state = seen.state.clone();
            let value = edit(&mut state, &seen)?;
            if state == seen.state {
                return Ok(value);
            }
            state.format = FORMAT_VERSION;
            self.renew_leases(&mut state);
            let failure = match self.append(client, state, seen.number + 1) {
                Ok(true) => return Ok(value),
                Ok(false) => None,
                Err(error @ Error::Catalog(_)) => return Err(error),
                Err(error) => Some(error),
            };
            precedence.lose(seen.number, began.elapsed());
            let last = std::mem::replace(&mut seen, precedence.wait(|| self.look(client))?);
            failures = if seen.number == last.number { failures + 1 } else { 0 };
            if let Some(error) = failure.filter(|_| failures >= MOST_FAILURES) {
                return Err(error);
            }
        }
    }

    /// Makes an update a heartbeat for every write of this process, whose own may be waiting behind it.
    fn renew_leases(&self, state: &mut State) {
        let tokens = locked(&self.tokens);
        let holders = state.writes.iter_mut().filter_map(|entry| entry.holder.as_mut());
        holders.filter(|holder| tokens.contains(&holder.token)).for_each(|holder| holder.beat = None);
    }

    /// Gives false if the number may have been free only because others had long passed it.
    fn append(&self, client: &Client, state: State, number: i64) -> Result<bool> {
        let asked = Instant::now();
        let added = client.add_record(&Key::numbered(Kind::State, number).holding(&state))?;
        let keys = client.keys(Kind::State)?;
        if keys.last().is_some_and(|last| last.number >= number + KEPT_STATES) {
            return Ok(false);
        }
        let seen = self.remember(Arc::new(Seen::new(state, number, added)), asked);
        // Only one process gets each number, so one sweeps at a time.
        if number % KEPT_STATES == 0
            && let Err(error) = sweep(client, &seen, keys)
        {
            tracing::warn!(%error, "old records of the journal are left to a later write");
        }
        Ok(true)
    }
}

/// The state after so many updates.
fn read(client: &Client, number: i64) -> Result<Seen> {
    if number == 0 {
        return Ok(Seen::new(State::default(), 0, 0));
    }
    let key = Key::numbered(Kind::State, number);
    let (state, added) = client.record::<State>(&key)?.ok_or_else(|| key.missing())?;
    if state.format > FORMAT_VERSION {
        let (path, found) = (super::JOURNAL_DATABASE.into(), state.format);
        return Err(skep_catalog::Error::NewerFormat { path, found, supported: FORMAT_VERSION }.into());
    }
    Ok(Seen::new(state, number, added))
}

/// Deletes the old states, and the plans and steps that the present one does not mention.
fn sweep(client: &Client, seen: &Seen, mut old: Vec<Key>) -> Result<()> {
    let state = &seen.state;
    old.retain(|key| key.number != SIGN && key.number <= seen.number - KEPT_STATES);
    let has_ended = |key: &Key| key.number <= state.last_write && state.entry(WriteId(key.number)).is_none();
    let is_remembered = |key: &Key| state.commits.iter().any(|past| past.key(Kind::Plan) == *key);
    old.extend(client.keys(Kind::Plan)?.into_iter().filter(|key| has_ended(key) && !is_remembered(key)));
    old.extend(client.keys(Kind::Steps)?.into_iter().filter(has_ended));
    client.delete_records(&old)
}
