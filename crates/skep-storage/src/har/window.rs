//! A stretch of a file, as an object of its own.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;
use std::{fmt, io};

use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, GetResultPayload, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};

use crate::Content;

const NAME: &str = "a Hadoop archive";
const READ_AT_ONCE: u64 = 1 << 20;

/// The way to these bytes of an open part.
pub fn window(part: Content, bytes: Range<u64>) -> Content {
    let size = bytes.end - bytes.start;
    let (part, meta) = match part {
        Content::Object { store, meta } => (Part::Object(store, meta.clone()), ObjectMeta { size, ..meta }),
        Content::File(file) => {
            let (location, last_modified) = (Path::default(), SystemTime::UNIX_EPOCH.into());
            let meta = ObjectMeta { location, last_modified, size, e_tag: None, version: None };
            (Part::File(Arc::new(Mutex::new(file))), meta)
        }
    };
    Content::Object { store: Arc::new(Window { part, offset: bytes.start, meta: meta.clone() }), meta }
}

/// A store that gives the same object under any key.
#[derive(Debug)]
struct Window {
    part: Part,
    offset: u64,
    meta: ObjectMeta,
}

#[derive(Debug)]
enum Part {
    File(Arc<Mutex<File>>),
    Object(Arc<dyn ObjectStore>, ObjectMeta),
}

impl Part {
    async fn read(&self, range: Range<u64>) -> Result<BoxStream<'static, Result<Bytes>>> {
        match self {
            _ if range.is_empty() => Ok(stream::empty().boxed()),
            Self::File(file) => {
                let (file, end) = (Arc::clone(file), range.end);
                let piece = move |start| read_piece(&file, start..end.min(start + READ_AT_ONCE)).map_err(failure);
                Ok(stream::iter(range.step_by(READ_AT_ONCE as usize).map(piece)).boxed())
            }
            Self::Object(store, meta) => {
                let options = GetOptions::new().with_range(Some(range)).with_if_match(meta.e_tag.clone());
                let answer = store.get_opts(&meta.location, options).await?;
                let version = |meta: &ObjectMeta| (meta.size, meta.last_modified);
                if meta.e_tag.is_none() && version(&answer.meta) != version(meta) {
                    let (path, source) = (meta.location.to_string(), "another file has taken its name".into());
                    return Err(Error::Precondition { path, source });
                }
                Ok(answer.into_stream())
            }
        }
    }
}

fn read_piece(file: &Mutex<File>, range: Range<u64>) -> io::Result<Bytes> {
    let mut piece = vec![0; (range.end - range.start) as usize];
    let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut piece)?;
    Ok(piece.into())
}

fn failure(source: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Generic { store: NAME, source: source.into() }
}

fn refuse<T>(operation: &str) -> Result<T> {
    Err(Error::NotImplemented { operation: operation.into(), implementer: NAME.into() })
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAME)
    }
}

#[async_trait]
impl ObjectStore for Window {
    async fn get_opts(&self, _: &Path, options: GetOptions) -> Result<GetResult> {
        options.check_preconditions(&self.meta)?;
        let size = self.meta.size;
        let range = options.range.map_or(Ok(0..size), |range| range.as_range(size)).map_err(failure)?;
        let payload =
            GetResultPayload::Stream(self.part.read(self.offset + range.start..self.offset + range.end).await?);
        Ok(GetResult { payload, meta: self.meta.clone(), range, attributes: Default::default() })
    }

    async fn put_opts(&self, _: &Path, _: PutPayload, _: PutOptions) -> Result<PutResult> {
        refuse("put")
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        refuse("put")
    }

    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        paths.map(|_| refuse("delete")).boxed()
    }

    fn list(&self, _: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        stream::iter([refuse("list")]).boxed()
    }

    async fn list_with_delimiter(&self, _: Option<&Path>) -> Result<ListResult> {
        refuse("list")
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        refuse("copy")
    }
}
