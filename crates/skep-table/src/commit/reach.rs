//! Keeping a store that is down from holding up the statements that do not need it.
//!
//! Each write also ends the writes of dead owners and clears expired trash, on whatever stores those lie. An adapter is
//! patient, so such a chore would add its time-outs and retries to every statement.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::future::{Either, select};
use skep_storage::Location;

use crate::warehouse::Core;

/// How much time a store may waste in a period before its chores are left to the next period, or the next process.
const ALLOWANCE: Duration = Duration::from_secs(2);
const PERIOD: Duration = Duration::from_mins(10);

/// For the root of each store that has failed: when its period began, and the time that its failures have taken.
#[derive(Debug, Default)]
pub(crate) struct Wasted(Mutex<HashMap<Location, (Instant, Duration)>>);

impl Wasted {
    fn current(&self) -> MutexGuard<'_, HashMap<Location, (Instant, Duration)>> {
        let mut stores = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        stores.retain(|_, (since, _)| since.elapsed() < PERIOD);
        stores
    }
}

impl Core {
    /// Whether the stores of these places answer promptly. Unlike the chore, a look can be given up at any moment.
    pub(crate) async fn can_reach(&self, places: &[&String]) -> bool {
        let places = places.iter().filter_map(|text| Location::parse(text).ok());
        let remote = places.filter(|place| place.scheme() != "file");
        let one_a_store: HashMap<_, _> = remote.map(|place| (place.root(), place)).collect();
        for (root, place) in one_a_store {
            if self.wasted.current().get(&root).is_some_and(|(_, time)| *time >= ALLOWANCE) {
                return false;
            }
            let start = Instant::now();
            let look = pin!(async { self.storage.adapter(&place)?.stat(&place).await });
            // A store that answers at once needs no timer.
            let limit = pin!(async { tokio::time::sleep(ALLOWANCE).await });
            if !matches!(select(look, limit).await, Either::Left((Ok(_), _))) {
                tracing::warn!(store = %root, "a store fails or is slow, so its clean-up is left to another write");
                self.wasted.current().entry(root).or_insert((start, Duration::ZERO)).1 += start.elapsed();
                return false;
            }
        }
        true
    }
}
