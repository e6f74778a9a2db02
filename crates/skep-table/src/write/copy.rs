//! Copying a file from any store.

use std::io::Read;

use futures::TryStreamExt;
use skep_storage::object_store::GetOptions;
use skep_storage::{Content, FileWriter, Location, Storage};

use crate::{Error, Result};

const COPIED_AT_ONCE: u64 = 4 << 20;

pub(super) async fn open(storage: &Storage, source: &Location) -> Result<Content> {
    Ok(storage.adapter(source)?.open(source).await?.ok_or_else(|| Error::FileGone(source.clone()))?.1)
}

/// Writes all the bytes of a file, and tells `advance` the length of each piece.
pub(crate) async fn copy(
    source: &Location,
    content: Content,
    writer: &mut dyn FileWriter,
    advance: &mut (dyn FnMut(u64) + Send),
) -> Result<()> {
    match content {
        Content::File(file) => loop {
            let size = file.metadata().map_err(skep_storage::Error::failed("read", source))?.len();
            let mut piece = Vec::with_capacity(size.min(COPIED_AT_ONCE) as usize);
            let read = (&file).take(COPIED_AT_ONCE).read_to_end(&mut piece);
            let length = read.map_err(skep_storage::Error::failed("read", source))? as u64;
            writer.write(piece.into()).await?;
            advance(length);
            // Local files never make the task wait, and it could not be cancelled without this.
            tokio::task::yield_now().await;
            if length < COPIED_AT_ONCE {
                return Ok(());
            }
        },
        Content::Object { store, meta } => {
            let failed = skep_storage::Error::failed("read", source);
            let this_version = GetOptions::new().with_if_match(meta.e_tag);
            let mut pieces = store.get_opts(&meta.location, this_version).await.map_err(&failed)?.into_stream();
            while let Some(piece) = pieces.try_next().await.map_err(&failed)? {
                advance(piece.len() as u64);
                writer.write(piece).await?;
            }
            Ok(())
        }
    }
}
