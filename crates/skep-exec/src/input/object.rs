//! Fetching ranges of one version of an object, even while commits move it.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use futures::TryStreamExt;
use skep_storage::Content;
use skep_storage::object_store::{self, GetOptions, ObjectMeta, ObjectStore};
use skep_table::{DataFile, Warehouse};

use crate::{Error, Result};

type Place = (Arc<dyn ObjectStore>, ObjectMeta);

pub(super) struct Object {
    warehouse: Warehouse,
    file: DataFile,
    /// Where it was last found.
    place: Mutex<Place>,
}

impl Object {
    pub(super) fn new(warehouse: Warehouse, file: DataFile, store: Arc<dyn ObjectStore>, meta: ObjectMeta) -> Self {
        Self { warehouse, file, place: Mutex::new((store, meta)) }
    }

    pub(super) fn size(&self) -> u64 {
        self.file.size
    }

    /// Hands over each byte of the range once, in order, as it arrives.
    pub(super) async fn fetch(&self, mut range: Range<u64>, mut take: impl FnMut(Bytes)) -> Result<()> {
        let mut place = self.place.lock().unwrap_or_else(PoisonError::into_inner).clone();
        while !range.is_empty() {
            let start = range.start;
            let answer = self.request(&place, &mut range, &mut take).await;
            // An answer that was cut short is taken up where it ended.
            if range.start > start {
                continue;
            }
            let Err(cause) = answer else { return Err(self.wrong_length()) };
            let is_elsewhere =
                matches!(cause, object_store::Error::NotFound { .. } | object_store::Error::Precondition { .. });
            place = match is_elsewhere {
                true => self.find_again().await?.filter(|(_, meta)| *meta != place.1),
                false => None,
            }
            .ok_or_else(|| skep_storage::Error::failed("read", &self.file.location)(cause))?;
        }
        Ok(())
    }

    /// Moves the range's start past what has arrived.
    async fn request(
        &self,
        (store, meta): &Place,
        range: &mut Range<u64>,
        take: &mut impl FnMut(Bytes),
    ) -> object_store::Result<()> {
        let options = GetOptions::new().with_range(Some(range.clone())).with_if_match(meta.e_tag.clone());
        let answer = store.get_opts(&meta.location, options).await?;
        if meta.e_tag.is_none() && (answer.meta.size, answer.meta.last_modified) != (meta.size, meta.last_modified) {
            let (path, source) = (meta.location.to_string(), "another file has taken its name".into());
            return Err(object_store::Error::Precondition { path, source });
        }
        let mut pieces = answer.into_stream();
        while let Some(mut piece) = pieces.try_next().await? {
            piece.truncate(usize::try_from(range.end - range.start).unwrap_or(usize::MAX));
            range.start += piece.len() as u64;
            take(piece);
        }
        Ok(())
    }

    /// It is an error if the file was purged, or changed by another program.
    async fn find_again(&self) -> Result<Option<Place>> {
        let Content::Object { store, meta } = self.warehouse.open_file(&self.file).await? else { return Ok(None) };
        let mut place = self.place.lock().unwrap_or_else(PoisonError::into_inner);
        *place = (store, meta);
        Ok(Some(place.clone()))
    }

    fn wrong_length(&self) -> Error {
        let message = format!("the file is shorter than the {} bytes that were listed", self.file.size);
        Error::io(format!("read {}", self.file.location))(io::Error::new(ErrorKind::UnexpectedEof, message))
    }
}
