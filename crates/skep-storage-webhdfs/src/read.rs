//! Reading a range of one version of a file.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use futures::{StreamExt, stream};
use object_store::path::Path;
use object_store::{GetOptions, GetRange, GetResult, GetResultPayload, ObjectMeta};
use reqwest::{Method, Response};
use url::Url;

use crate::client::{Call, Client, Tries};
use crate::error::{Error, Result};

/// HDFS's usual block. Any data node serves any range, so a file with other blocks loses only some locality.
const BLOCK: u64 = 128 << 20;
const MOST_ROUTES: usize = 1024;
/// How often in a row an answer may be cut short before its first byte.
const MOST_EMPTY_ANSWERS: u32 = 3;

/// Where the name node last sent the reader of each block. Going there directly saves a round trip, and on a secure
/// cluster saves the name node from issuing a token for each range.
#[derive(Default)]
pub(crate) struct Routes(Mutex<HashMap<(String, u64), Url>>);

impl Routes {
    fn get(&self, path: &str, range: &Range<u64>) -> Option<Url> {
        let known = self.all().get(&(path.into(), range.start / BLOCK))?.clone();
        let others =
            known.query()?.split('&').filter(|pair| !pair.starts_with("offset=") && !pair.starts_with("length="));
        let others = others.collect::<Vec<_>>().join("&");
        let mut url = known.clone();
        url.set_query(Some(&format!("{others}&offset={}&length={}", range.start, range.end - range.start)));
        Some(url)
    }

    fn keep(&self, path: &str, range: &Range<u64>, url: Url) {
        // A gateway may encrypt the query, and the range with it.
        if url.query_pairs().any(|(name, _)| name == "offset") {
            let mut all = self.all();
            if all.len() >= MOST_ROUTES {
                all.clear();
            }
            all.insert((path.into(), range.start / BLOCK), url);
        }
    }

    fn forget(&self, path: &str, range: &Range<u64>) {
        self.all().remove(&(path.into(), range.start / BLOCK));
    }

    fn all(&self) -> MutexGuard<'_, HashMap<(String, u64), Url>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Client {
    /// An answer whose body starts with the range.
    pub(crate) async fn open(&self, path: &str, range: &Range<u64>) -> Result<Response> {
        if let Some(known) = self.routes.get(path, range) {
            match self.download(&known).await {
                Ok(response) => return Ok(response),
                Err(_) => self.routes.forget(path, range),
            }
        }
        let call = Call::new(Method::GET, "OPEN", path).with("offset", range.start);
        let call = call.with("length", range.end - range.start);
        let mut tries = Tries::new(self);
        loop {
            let (data_node, response) = match self.ask(&tries, &call).await {
                Ok(response) => (Self::redirect(&response, &call)?, Ok(response)),
                failed => (None, failed),
            };
            match data_node {
                Some(data_node) => match self.download(&data_node).await {
                    Ok(response) => {
                        self.routes.keep(path, range, data_node);
                        return Ok(response);
                    }
                    Err(error) => tries.after_data_node(&data_node, error).await?,
                },
                // HttpFS serves the bytes itself.
                None => match async { self.successful(response?).await }.await {
                    Ok(response) => return Ok(response),
                    Err(error) => tries.after(error).await?,
                },
            }
        }
    }

    async fn download(&self, url: &Url) -> Result<Response> {
        let request = self.follow(url, None).await?;
        self.successful(self.in_time(url, request.send()).await?).await
    }
}

pub(crate) async fn get(client: &Arc<Client>, key: &Path, options: GetOptions) -> object_store::Result<GetResult> {
    let mut reading = Reading { client: client.clone(), key: key.clone(), options, left: 0..0, response: None };
    let (meta, range) = match (&reading.options.range, &reading.options.if_match) {
        // A caller who names the version and the range saves the first look at the file.
        (Some(GetRange::Bounded(range)), Some(tag)) if !range.is_empty() && is_one(tag) && !reading.options.head => {
            reading.left = range.clone();
            let meta = reading.open().await?;
            let range = reading.range(&meta)?;
            (meta, range)
        }
        _ => {
            let meta = reading.look().await?;
            reading.options.if_match.clone_from(&meta.e_tag);
            let range = reading.range(&meta)?;
            if !reading.options.head && !range.is_empty() {
                reading.left = range.clone();
                reading.open().await?;
            }
            (meta, range)
        }
    };
    reading.left.end = reading.left.end.min(range.end);
    let pieces =
        stream::try_unfold(reading, |mut reading| async { Ok(reading.next().await?.map(|piece| (piece, reading))) });
    Ok(GetResult { payload: GetResultPayload::Stream(pieces.boxed()), meta, range, attributes: Default::default() })
}

fn is_one(e_tags: &str) -> bool {
    !e_tags.contains(['*', ','])
}

struct Reading {
    client: Arc<Client>,
    key: Path,
    options: GetOptions,
    /// The bytes that have not been handed over.
    left: Range<u64>,
    response: Option<Response>,
}

impl Reading {
    fn path(&self) -> String {
        format!("/{}", self.key)
    }

    async fn look(&self) -> object_store::Result<ObjectMeta> {
        let path = self.path();
        let meta = self.client.file(&path).await.map_err(Error::at(&path))?.meta(self.key.clone());
        self.options.check_preconditions(&meta)?;
        Ok(meta)
    }

    fn range(&self, meta: &ObjectMeta) -> object_store::Result<Range<u64>> {
        let range = self.options.range.as_ref().map_or(Ok(0..meta.size), |range| range.as_range(meta.size));
        range.map_err(|error| object_store::Error::Generic { store: "WebHDFS", source: error.into() })
    }

    /// WebHDFS has no conditional read. A data node holds on to the file that it has opened, so the version is checked
    /// once it has.
    async fn open(&mut self) -> object_store::Result<ObjectMeta> {
        let path = self.path();
        let response = match self.client.open(&path, &self.left).await {
            // A shorter file that has taken the name makes the offset wrong.
            Err(error @ Error::Remote { .. }) if !error.is_missing() => {
                self.look().await.and(Err(Error::at(&path)(error)))
            }
            other => other.map_err(Error::at(&path)),
        };
        self.response = Some(response?);
        self.look().await
    }

    /// The next piece. An answer that is cut short is taken up where it ended.
    async fn next(&mut self) -> object_store::Result<Option<Bytes>> {
        let mut empty_answers = 0;
        while let Some(response) = self.response.as_mut() {
            let server = response.url().clone();
            let piece = self.client.in_time(&server, response.chunk()).await;
            let error = match piece {
                // Reading to the end lets the connection be used again.
                _ if self.left.is_empty() => break,
                Ok(Some(mut piece)) => {
                    piece.truncate(usize::try_from(self.left.end - self.left.start).unwrap_or(usize::MAX));
                    self.left.start += piece.len() as u64;
                    return Ok(Some(piece));
                }
                Ok(None) => Error::InvalidAnswer(format!("it lacks {} bytes", self.left.end - self.left.start)),
                Err(error) => error,
            };
            self.client.routes.forget(&self.path(), &self.left);
            empty_answers += 1;
            if empty_answers > MOST_EMPTY_ANSWERS {
                return Err(Error::at(&self.path())(error));
            }
            self.open().await?;
        }
        Ok(None)
    }
}
