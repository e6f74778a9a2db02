//! Opening a listed file, wherever commits have moved it since.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use skep_catalog::Stage;
use skep_storage::{Content, Location};

use super::{DataFile, ReadPoint};
use crate::places::canonical_entry;
use crate::{Error, Result, Warehouse};

/// Where each stage moved things, in order.
type Moves = Vec<HashMap<String, String>>;

/// The moves between two points, kept because a query that misses one file usually misses many.
#[derive(Debug, Default)]
pub(crate) struct RecentMoves(Mutex<Option<([ReadPoint; 2], Arc<Moves>)>>);

impl Warehouse {
    /// Opens a file of a snapshot, following it if a commit has moved it, into the trash or elsewhere.
    ///
    /// It is an error if the file was purged, or if another program changed or removed it. For a local file the future
    /// is ready at its first poll.
    pub async fn open_file(&self, file: &DataFile) -> Result<Content> {
        let adapter = self.storage().adapter(&file.location)?;
        let (mut trail, mut changed) = (vec![file.location.clone()], false);
        loop {
            for (steps, place) in trail.iter().enumerate() {
                let Some((found, content)) = adapter.open(place).await? else { continue };
                let was_copied = steps > 0 && !adapter.has_directories();
                if found.size == file.size && (found.modified == file.modified || was_copied) {
                    return Ok(content);
                }
                changed = true;
            }
            // The file only moves forward along its trail, so it can have escaped only if the trail has grown.
            let longer = self.trail(file)?;
            if longer.len() <= trail.len() {
                let error = if changed { Error::FileChanged } else { Error::FileGone };
                return Err(error(file.location.clone()));
            }
            trail = longer;
        }
    }

    /// Where the file was listed, and each place to which commits have sent it.
    fn trail(&self, file: &DataFile) -> Result<Vec<Location>> {
        let real = canonical_entry(self.storage(), &file.location)?;
        let mut trail = vec![file.location.clone()];
        for stage in self.moves_since(file.listed_at)?.iter() {
            let names = if let [_, .., last] = &trail[..] { vec![last] } else { vec![&real, &file.location] };
            let step = names.into_iter().find_map(|name| {
                name.ancestors().find_map(|above| Some((stage.get(above.as_str())?, name.relative_to(&above)?)))
            });
            if let Some((target, below)) = step {
                trail.push(Location::parse(target)?.join(below));
            }
        }
        Ok(trail)
    }

    fn moves_since(&self, point: ReadPoint) -> Result<Arc<Moves>> {
        let span = [point, self.read_point()?];
        let mut recent = self.core.recent_moves.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, moves)) = recent.as_ref().filter(|(known, _)| *known == span) {
            return Ok(Arc::clone(moves));
        }
        let plans = self.catalog().commits_after(point.0)?.into_iter().map(|commit| commit.plan);
        let index = |stage: Stage| stage.moves.into_iter().map(|step| (step.from, step.to)).collect();
        let moves = Arc::new(plans.filter(|plan| !plan.only_adds).flat_map(|plan| plan.stages).map(index).collect());
        Ok(Arc::clone(&recent.insert((span, moves)).1))
    }
}
