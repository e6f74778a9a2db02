//! Moving and deleting objects, with their folder markers.

use std::cmp::Reverse;

use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use object_store::path::Path;

use super::{CONCURRENT_REQUESTS, FOLDER_SUFFIX, Objects, prefix_of};
use crate::bucket::{Cause, Object, Paging, Query};
use crate::{Error, Location, Result};

const COMPARED_AT_ONCE: usize = 8 << 20;
const MOVED_AT_ONCE: usize = 1000;

impl Objects {
    /// The file at a location, or else all the objects and markers of the directory there.
    pub(super) async fn tree(&self, location: &Location) -> Result<Vec<Object>> {
        let (key, prefix) = (&location.path()[1..], prefix_of(location));
        let mut objects = if location.name().starts_with(".skep-") && self.0.paging() != Paging::None {
            // Next to nothing shares the start of such a name, so one listing finds the markers too.
            let mut objects = self.pages(location, Query { prefix: key, ..Query::default() }).await?.objects;
            objects.retain(|object| object.key == key || object.key.starts_with(&prefix));
            objects
        } else {
            let own = self.head(location).await?.map(|(object, _)| object);
            if own.as_ref().is_some_and(|object| object.size > 0) {
                return Ok(Vec::from_iter(own));
            }
            let (below, beside) = futures::try_join!(self.below(location, None), self.marker_beside(location))?;
            below.into_iter().chain(own).chain(beside).collect()
        };
        if objects.iter().any(|object| object.key.starts_with(&prefix)) {
            objects.iter_mut().for_each(|object| object.is_directory |= object.key == key);
        }
        Ok(objects)
    }

    async fn marker_beside(&self, directory: &Location) -> Result<Option<Object>> {
        let Some(parent) = directory.parent() else { return Ok(None) };
        let found = self.head(&parent.child(&format!("{}{FOLDER_SUFFIX}", directory.name()))).await?;
        Ok(found.map(|(object, _)| object).filter(Object::is_marker))
    }

    pub(crate) async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        if from.path() == to.path() {
            return Ok(());
        }
        let (markers, files): (Vec<_>, Vec<_>) = self.tree(from).await?.into_iter().partition(Object::is_marker);
        for batch in files.chunks(MOVED_AT_ONCE) {
            let copy = |index: usize| self.copy(&batch[index], from, to);
            let mut copies = stream::iter(0..batch.len()).map(copy).buffer_unordered(CONCURRENT_REQUESTS);
            let (mut copied, mut obstacle) = (Vec::new(), Ok(()));
            while let Some(outcome) = copies.next().await {
                match outcome {
                    Err(Error::AlreadyExists(place)) => obstacle = Err(Error::AlreadyExists(place)),
                    other => copied.push(other?),
                }
            }
            self.0.delete(&copied).await.map_err(Error::failed("move", from))?;
            obstacle?;
        }
        let marked = |marker: &Object| to.join(marker.key[from.path().len() - 1..].trim_end_matches(FOLDER_SUFFIX));
        let directories: Vec<_> = markers.iter().map(marked).collect();
        let marks = stream::iter(0..directories.len()).map(|index| self.mark(&directories[index]));
        marks.buffer_unordered(CONCURRENT_REQUESTS).try_collect::<()>().await?;
        self.delete_markers(from, markers).await
    }

    pub(crate) async fn mark(&self, directory: &Location) -> Result<()> {
        if directory.name().is_empty() {
            return Ok(());
        }
        self.0.mark(&directory.key()?).await.map_err(Error::failed("create the directory", directory))
    }

    /// Gives the key that can go.
    async fn copy(&self, object: &Object, from: &Location, to: &Location) -> Result<String> {
        let (target, failed) = (to.join(&object.key[from.path().len() - 1..]), Error::failed("move", from));
        let key = target.key()?;
        // An equal object in the way is the copy that an earlier attempt made.
        match async { Ok::<_, Cause>(self.0.copy(object, &key).await? || self.are_equal(object, &key).await?) }.await {
            Ok(true) => Ok(object.key.clone()),
            Ok(false) => Err(Error::AlreadyExists(target)),
            // The delete that a killed process had sent may have taken effect since the listing.
            Err(_) if matches!(self.head(&from.root().join(&object.key)).await, Ok(None)) => Ok(object.key.clone()),
            Err(cause) => Err(failed(cause)),
        }
    }

    async fn are_equal(&self, object: &Object, other: &Path) -> Result<bool, Cause> {
        let (store, key) = (self.0.store(), Path::parse(&object.key)?);
        if store.head(other).await?.size != object.size {
            return Ok(false);
        }
        for start in (0..object.size).step_by(COMPARED_AT_ONCE) {
            let range = start..object.size.min(start + COMPARED_AT_ONCE as u64);
            let (a, b) = futures::try_join!(store.get_range(&key, range.clone()), store.get_range(other, range))?;
            if a != b {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) async fn delete(&self, location: &Location) -> Result<()> {
        let (directories, rest): (Vec<_>, Vec<_>) =
            self.tree(location).await?.into_iter().partition(|object| object.is_directory);
        let keys: Vec<_> = rest.into_iter().map(|object| object.key).collect();
        self.0.delete(&keys).await.map_err(Error::failed("delete", location))?;
        self.delete_markers(location, directories).await
    }

    pub(crate) async fn abort_uploads(&self, directory: &Location) -> Result<()> {
        self.0.abort_uploads(&prefix_of(directory)).await.map_err(Error::failed("abort the uploads to", directory))
    }

    pub(crate) async fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        let prefix = prefix_of(directory);
        if self.below(directory, Some(2)).await?.iter().any(|object| object.key != prefix) {
            return Ok(());
        }
        // Only markers go, whatever has arrived meanwhile.
        let mut markers = self.tree(directory).await?;
        markers.retain(Object::is_marker);
        self.delete_markers(directory, markers).await
    }

    /// Where directories are real, as under Azure's hierarchical namespace, each must be empty when it goes.
    async fn delete_markers(&self, location: &Location, mut markers: Vec<Object>) -> Result<()> {
        let depth = |marker: &Object| Reverse(marker.is_directory.then(|| marker.key.matches('/').count()));
        markers.sort_by_key(depth);
        let levels: Vec<_> = markers.chunk_by(|a, b| depth(a) == depth(b)).collect();
        for level in levels {
            let keys: Vec<_> = level.iter().map(|marker| marker.key.clone()).collect();
            self.0.delete(&keys).await.map_err(Error::failed("delete", location))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use object_store::memory::InMemory;

    use super::*;
    use crate::bucket::Plain;

    #[tokio::test]
    async fn a_move_passes_an_object_that_an_earlier_attempt_deletes_after_the_listing() {
        let store = Arc::new(InMemory::new());
        let [from, to] = ["memory:/a", "memory:/b"].map(|text| Location::parse(text).unwrap());
        let (objects, source) = (Objects(Arc::new(Plain(store.clone()))), from.child("f").key().unwrap());
        store.put(&source, "row".into()).await.unwrap();
        let listed = objects.tree(&from).await.unwrap();
        store.rename(&source, &to.child("f").key().unwrap()).await.unwrap();
        assert_eq!(objects.copy(&listed[0], &from, &to).await.unwrap(), "a/f");
    }
}
