use rusqlite::{Row, params};

use super::Durability::{Deferred, Synced};
use super::{Db, SqliteCatalog, signed, text, unsigned};
use crate::{Change, Commit, Error, Intent, Journal, Lease, Plan, Result, WriteId, WriteRecord, now};

/// A finished commit is kept for readers until either of these limits is passed.
const HISTORY_SECONDS: u64 = 24 * 60 * 60;
const HISTORY_COMMITS: i64 = 100_000;

impl Journal for SqliteCatalog {
    fn begin_write(&self, intent: &Intent) -> Result<Lease> {
        // The lease is taken before the record can be seen, or the write would look abandoned.
        self.write(Deferred, |db| {
            db.run("INSERT INTO writes (json) VALUES (?)", [db.home.to_json(intent)?])?;
            let id = WriteId(db.connection.last_insert_rowid());
            self.owners.try_lease(id)?.ok_or(Error::WriteNotOpen(id))
        })
    }

    fn writes(&self) -> Result<Vec<WriteRecord>> {
        self.read(|db| {
            db.all("SELECT id, json FROM writes ORDER BY id", [], |row| {
                Ok(WriteRecord { id: WriteId(row.get(0)?), intent: db.home.parse(text(row, 1)?)? })
            })
        })
    }

    fn claim_write(&self, id: WriteId) -> Result<Option<Lease>> {
        let Some(lease) = self.owners.try_lease(id)? else { return Ok(None) };
        if self.read(|db| db.exists("SELECT 1 FROM writes WHERE id = ?", [id.0]))? {
            return if self.read_only { Err(Error::ReadOnly) } else { Ok(Some(lease)) };
        }
        self.owners.forget(id);
        Ok(None)
    }

    fn add_scratch(&self, lease: &Lease, location: &str) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO scratch VALUES (?, ?)";
        self.write(Deferred, |db| db.run(insert, params![lease.id().0, db.home.pack(location)]).map(drop))
    }

    fn scratch(&self, lease: &Lease) -> Result<Vec<String>> {
        let select = "SELECT location FROM scratch WHERE write_id = ?";
        self.read(|db| db.all(select, [lease.id().0], |row| Ok(db.home.unpack(text(row, 0)?))))
    }

    fn commit_write(&self, lease: &Lease, changes: &[Change], plan: &Plan) -> Result<()> {
        let id = lease.id();
        self.write(Synced, |db| {
            db.run(
                "INSERT INTO commits (write_id, committed_at, stages_done, json) VALUES (?, ?, 0, ?)",
                params![id.0, signed(now()), db.home.to_json(plan)?],
            )?;
            let number = db.connection.last_insert_rowid();
            let commit = "UPDATE writes SET commit_number = ? WHERE id = ? AND commit_number IS NULL";
            if db.run(commit, [number, id.0])? == 0 {
                return Err(Error::WriteNotOpen(id));
            }
            db.forget_old_commits(number)?;
            db.apply(changes)
        })
    }

    fn abort_write(&self, lease: &Lease) -> Result<Option<Commit>> {
        // Only the lease's holder can commit, so the state cannot change under it. Recording the abort would add
        // nothing, and would fail on the full disk that the write's clean-up is about to relieve.
        Ok(self.unfinished_commits()?.into_iter().find(|commit| commit.write == lease.id()))
    }

    fn mark_stages_done(&self, lease: &Lease, stages: usize) -> Result<()> {
        let mark = "UPDATE commits SET stages_done = ? WHERE number = (SELECT commit_number FROM writes WHERE id = ?)";
        self.write(Synced, |db| db.run(mark, [signed(stages as u64), lease.id().0]).map(drop))
    }

    fn end_write(&self, lease: &Lease) -> Result<()> {
        self.write(Deferred, |db| {
            db.run("DELETE FROM scratch WHERE write_id = ?", [lease.id().0])?;
            db.run("DELETE FROM writes WHERE id = ?", [lease.id().0])
        })?;
        self.owners.forget(lease.id());
        Ok(())
    }

    fn last_commit(&self) -> Result<u64> {
        let last =
            self.read(|db| db.first("SELECT number FROM commits ORDER BY 1 DESC LIMIT 1", [], |r| unsigned(r, 0)));
        Ok(last?.unwrap_or_default())
    }

    fn commits_after(&self, number: u64) -> Result<Vec<Commit>> {
        let select = "SELECT number, write_id, stages_done, json FROM commits WHERE number > ? ORDER BY number";
        self.read(|db| db.all(select, [signed(number)], |row| db.commit_from(row)))
    }

    fn unfinished_commits(&self) -> Result<Vec<Commit>> {
        let select = "SELECT number, write_id, stages_done, json FROM commits
                      WHERE number IN (SELECT commit_number FROM writes) ORDER BY number";
        self.read(|db| db.all(select, [], |row| db.commit_from(row)))
    }
}

impl Db<'_> {
    fn commit_from(self, row: &Row<'_>) -> Result<Commit> {
        Ok(Commit {
            number: unsigned(row, 0)?,
            write: WriteId(row.get(1)?),
            stages_done: row.get::<_, u32>(2)? as usize,
            plan: self.home.parse(text(row, 3)?)?,
        })
    }

    /// Looks only at the oldest few, which keeps up since each commit adds one.
    fn forget_old_commits(self, newest: i64) -> Result<()> {
        let delete = "DELETE FROM commits WHERE number IN (SELECT number FROM commits ORDER BY number LIMIT 64)
                      AND (committed_at < ? OR number < ?) AND write_id NOT IN (SELECT id FROM writes)";
        self.run(delete, [signed(now().saturating_sub(HISTORY_SECONDS)), newest - HISTORY_COMMITS]).map(drop)
    }
}
