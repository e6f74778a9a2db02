//! Letting an update that keeps losing go first.
//!
//! Whoever made the last state knows it already, and so is ahead in the race for the next. A process that has lost a
//! few times puts up a sign, for which the others wait. Signs only keep the race fair: safety does not rest on them.

use std::thread;
use std::time::{Duration, Instant};

use super::lease::{BEATS_PER_LEASE, unique_tag};
use super::records::{Key, Kind};
use crate::client::Client;
use crate::error::Result;

/// Signs are listed with the states, under this number that no state has.
pub(super) const SIGN: i64 = 0;
const LOSSES_BEFORE_SIGN: u32 = 3;
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// One update's place in the race. Dropping it takes its sign down.
pub(super) struct Precedence<'a> {
    client: &'a Client,
    losses: u32,
    sign: Option<Key>,
}

impl<'a> Precedence<'a> {
    pub(super) fn new(client: &'a Client) -> Self {
        Self { client, losses: 0, sign: None }
    }

    /// Gives what `look` sees once it lists no earlier sign, or after the time between two heartbeats.
    pub(super) fn wait<T>(&mut self, look: impl Fn() -> Result<(T, Vec<Key>)>) -> Result<T> {
        let (began, mut first_awaited) = (Instant::now(), None);
        loop {
            let asked = Instant::now();
            let (seen, signs) = look()?;
            let is_ahead = |sign: &Key| self.sign.as_ref().is_none_or(|own| sign < own);
            let Some(ahead) = signs.into_iter().find(is_ahead) else { return Ok(seen) };
            let has_stood_still = *first_awaited.get_or_insert_with(|| ahead.clone()) == ahead;
            if began.elapsed() > self.client.options.lease / BEATS_PER_LEASE {
                // A few more such waits would use up the lease, so the next loss leads to a sign.
                self.losses = self.losses.max(LOSSES_BEFORE_SIGN);
                if has_stood_still {
                    self.take_down(ahead);
                }
                return Ok(seen);
            }
            thread::sleep((asked.elapsed() * 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }

    /// Notes a failed attempt on the state with this number. The first few lead to a pause of random length, so that
    /// the losers do not all meet again.
    pub(super) fn lose(&mut self, number: i64, attempt_took: Duration) {
        self.losses += 1;
        if self.losses < LOSSES_BEFORE_SIGN {
            let share = f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 256.0;
            return thread::sleep((attempt_took * 2 * self.losses).min(LONGEST_PAUSE).mul_f64(share));
        }
        let new = || Key { kind: Kind::State, number: SIGN, tag: format!("{number:016x}{}", unique_tag()) };
        // It is put up each time, since another process may have taken it for a dead one's.
        if let Err(error) = self.client.put_records(vec![self.sign.get_or_insert_with(new).holding(&())]) {
            tracing::debug!(%error, "an update of the journal goes on without a sign");
        }
    }

    fn take_down(&self, sign: Key) {
        if let Err(error) = self.client.delete_records(&[sign]) {
            tracing::debug!(%error, "a sign is left to those who wait for it");
        }
    }
}

impl Drop for Precedence<'_> {
    fn drop(&mut self) {
        self.sign.take().into_iter().for_each(|sign| self.take_down(sign));
    }
}
