//! Choosing what a query reads among the files of one partition.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skep_catalog::Table;
use skep_storage::Location;

use super::{COMPACTED, MOST_BUCKETS, Transactional, VALID_WRITES, WriteDirectory, WriteIds, bucket_of};
use crate::{DataFile, Error, Result};

/// The files of one partition of a transactional table, or of an unpartitioned one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Contents {
    /// The files that hold the rows and the delete events, oldest first.
    pub members: Vec<Member>,
    /// Every file and directory right below the partition, with the writes that its name mentions.
    pub entries: BTreeMap<String, Option<WriteDirectory>>,
    /// The last write in the base, or 0.
    pub base_write: i64,
    /// The last committed write that has left something.
    pub last_write: i64,
    /// A directory of a write that may yet commit.
    pub open: Option<String>,
}

/// A file that a query reads.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    /// The file.
    pub file: DataFile,
    /// Its directory. An original file, from before the table was transactional, has none.
    pub directory: Option<WriteDirectory>,
    /// The bucket that its name claims, or else 0.
    pub bucket: u32,
    /// Whether it holds events. Original and loaded files hold bare rows, as do those of an insert-only table.
    pub holds_events: bool,
    /// Given if only some of its events count: those of the committed writes after this one.
    pub only_after: Option<i64>,
}

impl Member {
    /// Whether its events are deletes.
    pub fn holds_deletes(&self) -> bool {
        self.directory.is_some_and(WriteDirectory::holds_deletes)
    }
}

struct Candidate {
    directory: WriteDirectory,
    compactor: Option<i64>,
    files: Vec<DataFile>,
    /// The last write that the directories before it cover.
    after: i64,
}

impl Contents {
    /// Sorts out the files that a snapshot has listed below `directory`.
    pub fn choose(table: &Table, ids: &WriteIds, directory: &Location, files: Vec<DataFile>) -> Result<Self> {
        let (mut contents, mut originals, mut candidates) = (Self::default(), Vec::new(), BTreeMap::new());
        let refusal =
            |place: Location, reason: String| Error::Transactional { table: table.name.clone(), place, reason };
        for file in files {
            let path = file.location.relative_to(directory).unwrap_or(file.location.name());
            let (entry, below) = path.split_once('/').unwrap_or((path, ""));
            let (entry, parsed) = (entry.to_owned(), WriteDirectory::parse(entry).filter(|_| !below.is_empty()));
            contents.entries.insert(entry.clone(), parsed.map(|(directory, _)| directory));
            match parsed {
                None => originals.push(file),
                Some((written, _)) if !ids.knows(written) => {
                    return Err(unknown_write(table, directory.child(&entry)));
                }
                Some((directory, compactor)) => {
                    let new = || Candidate { directory, compactor, files: Vec::new(), after: -1 };
                    candidates.entry(entry).or_insert_with(new).files.push(file);
                }
            }
        }
        let is_open =
            |candidate: &Candidate| ids.has_open(candidate.directory.writes().0, candidate.directory.writes().1);
        contents.open = candidates.iter().find(|(_, candidate)| is_open(candidate)).map(|(name, _)| name.clone());
        let mut candidates = Vec::from_iter(candidates.into_values());
        candidates.retain(|candidate| candidate.compactor.is_none_or(|compactor| ids.has_committed(compactor)));
        let chosen = committed(candidates, ids).map_err(|base| {
            let reason = format!("it was compacted from writes that '{VALID_WRITES}' does not know as ended");
            refusal(directory.child(&base.to_string()), reason)
        })?;
        if let Some(WriteDirectory::Base(id)) = chosen.first().map(|first| first.directory) {
            contents.base_write = id;
            originals.clear();
        }
        let writes = chosen.iter().map(|candidate| candidate.directory.writes());
        contents.last_write = writes.filter_map(|(first, last)| ids.last_in(first, last)).fold(0, i64::max);

        let is_full = Transactional::of(table) == Some(Transactional::Full);
        let written = chosen.into_iter().map(|candidate| (Some(candidate.directory), candidate.after, candidate.files));
        for (directory, after, files) in [(None, -1, originals)].into_iter().chain(written) {
            // A streaming batch is a delta of several writes, some of which may have aborted or reached the base.
            let is_mixed = |name: WriteDirectory| {
                let (first, last) = name.writes();
                first < last && (first <= after || !ids.contains_all(first, last))
            };
            let only_after = directory.is_some_and(is_mixed).then_some(after);
            for file in files.into_iter().filter(|file| file.size > 0) {
                let name = file.location.name();
                let (bucket, holds_events) =
                    (bucket_of(name).unwrap_or(0), directory.is_some() && name.starts_with("bucket_"));
                let member = Member { directory, bucket, holds_events: is_full && holds_events, only_after, file };
                if let Some(reason) = fault(&member, is_full) {
                    return Err(refusal(member.file.location, reason.into()));
                }
                contents.members.push(member);
            }
        }
        Ok(contents)
    }
}

pub(crate) fn unknown_write(table: &Table, place: Location) -> Error {
    let name = &table.name;
    let reason = format!(
        "another program wrote it, and only its metastore knows whether that write committed; \
         ALTER TABLE {name} SET TBLPROPERTIES ('{VALID_WRITES}'='all') says that every write did, \
         and Hive's list in place of all, such as '{name}:7:5:5:3', names the open and the aborted ones"
    );
    Error::Transactional { table: name.clone(), place, reason }
}

fn fault(member: &Member, is_full: bool) -> Option<&'static str> {
    let name = member.file.location.name();
    if member.holds_events && name.ends_with("_flush_length") {
        Some("a streaming batch that is still open is not supported")
    } else if member.holds_deletes() && !member.holds_events {
        Some(if is_full {
            "it is not named like a file of events"
        } else {
            "an insert-only table has no delete events"
        })
    } else {
        (is_full && member.bucket >= MOST_BUCKETS).then_some("a bucket beyond 4095 is not supported")
    }
}

/// The best base, if there is one, and then the fewest deltas that cover the later writes. Fails with a base that has
/// taken the place of files which the list of writes needs.
fn committed(mut candidates: Vec<Candidate>, ids: &WriteIds) -> Result<Vec<Candidate>, WriteDirectory> {
    let mut bases = Vec::from_iter(candidates.extract_if(.., |each| matches!(each.directory, WriteDirectory::Base(_))));
    bases.sort_by_key(|base| (base.directory.writes(), base.compactor));
    let is_compacted =
        |base: &Candidate| base.compactor.is_some() || base.files.iter().any(|file| file.location.name() == COMPACTED);
    let is_usable = |base: &Candidate| {
        let last = base.directory.writes().1;
        if is_compacted(base) { !ids.has_open(0, last) } else { ids.contains(last) }
    };
    let compacted = bases.iter().find(|base| is_compacted(base)).map(|base| base.directory);
    let mut chosen = Vec::from_iter(bases.into_iter().rfind(is_usable));
    if let Some(base) = compacted.filter(|_| chosen.is_empty()) {
        return Err(base);
    }
    let part =
        |each: &Candidate| if let WriteDirectory::Delta { statement, .. } = each.directory { statement } else { None };
    let writes = |each: &Candidate| each.directory.writes();
    candidates.sort_by_key(|each| (writes(each).0, Reverse(writes(each).1), part(each), Reverse(each.compactor)));
    let mut covered = chosen.first().map_or(0, |base| writes(base).1);
    let (mut leader, mut before) = (None, covered);
    for delta in candidates {
        let ((first, last), own) = (writes(&delta), (writes(&delta), part(&delta).is_some(), delta.compactor));
        if last > covered && ids.last_in(first.max(covered + 1), last).is_some() {
            (before, covered, leader) = (covered, last, Some(own));
        }
        // The other statements of the same write, and the delete delta beside a delta, come along.
        if leader == Some(own) {
            chosen.push(Candidate { after: before, ..delta });
        }
    }
    Ok(chosen)
}

/// Fails if the files of a table that is not transactional lie in the directories of one that is, where replaced and
/// deleted rows would be read too.
pub fn refuse_write_directories(table: &Table, directory: &Location, files: &[DataFile]) -> Result<()> {
    for file in files {
        let path = file.location.relative_to(directory).unwrap_or_default();
        // Hive pads its numbers, which tells its directories from one like `base_20240131`.
        let is_hives =
            |name: &&str| WriteDirectory::parse(name).is_some() && (name.contains("_0") || path.contains("/bucket_"));
        if let Some(name) = path.split('/').rev().skip(1).find(is_hives) {
            let reason = format!(
                "it is a transactional table's directory, and {} is not declared as one; \
                 a managed table with TBLPROPERTIES ('transactional'='true') reads it",
                table.name
            );
            return Err(Error::Transactional { table: table.name.clone(), place: directory.child(name), reason });
        }
    }
    Ok(())
}
