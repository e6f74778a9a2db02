//! Writing a new file. A small one is sent whole, and can be sent again. A large one is streamed in one request.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::{Bytes, BytesMut};
use futures::stream;
use object_store::path::Path;
use object_store::{GetOptions, GetRange};
use reqwest::{Body, Method, StatusCode};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use url::Url;

use crate::client::{Call, Client, Tries};
use crate::error::{Error, Result};
use crate::namespace::InTheWay;
use crate::read;

/// The size from which a file is streamed, and that of the stream's pieces.
const PIECE: usize = 1 << 20;
const PIECES_WAITING: usize = 2;

/// A file on its way. Dropping it ends the request, and may leave part of the file.
pub(crate) struct Upload {
    client: Arc<Client>,
    path: String,
    buffer: BytesMut,
    streaming: Option<Streaming>,
}

impl Upload {
    /// The file's directory must exist, and its name must be free.
    pub(crate) fn new(client: Arc<Client>, path: String) -> Self {
        Self { client, path, buffer: BytesMut::new(), streaming: None }
    }

    pub(crate) async fn write(&mut self, mut bytes: Bytes) -> Result<()> {
        while self.buffer.len() + bytes.len() >= PIECE {
            let mut piece = bytes.split_to(PIECE - self.buffer.len());
            if !self.buffer.is_empty() {
                self.buffer.extend_from_slice(&piece);
                piece = self.buffer.split().freeze();
            }
            self.streaming.get_or_insert_with(|| Streaming::start(&self.client, &self.path)).send(Some(piece)).await?;
        }
        self.buffer.extend_from_slice(&bytes);
        Ok(())
    }

    pub(crate) async fn finish(self) -> Result<()> {
        let rest = self.buffer.freeze();
        let Some(mut streaming) = self.streaming else { return send_whole(&self.client, &self.path, rest).await };
        streaming.send(Some(rest)).await?;
        streaming.send(None).await?;
        streaming.outcome().await
    }
}

async fn send_whole(client: &Arc<Client>, path: &str, bytes: Bytes) -> Result<()> {
    let (mut tries, mut in_the_way, mut was_sent) = (Tries::new(client), InTheWay::Keep, false);
    loop {
        let data_node = client.place(&mut tries, path, in_the_way).await?;
        let request = client.follow(&data_node, Some(bytes.clone().into())).await?;
        let attempt = async { client.created(client.in_time(&data_node, request.send()).await?).await };
        match attempt.await {
            Ok(()) => return Ok(()),
            // An attempt that seemed to fail may have left the file, or its start.
            Err(error) if error.is_taken() && was_sent && in_the_way == InTheWay::Keep => {
                if !holds_start_of(client, path, &bytes).await? {
                    return Err(error);
                }
                in_the_way = InTheWay::Replace;
            }
            Err(error) => {
                was_sent |= !matches!(&error, Error::Connection { source, .. } if source.is_connect());
                tries.after_data_node(&data_node, error).await?;
            }
        }
    }
}

async fn holds_start_of(client: &Arc<Client>, path: &str, bytes: &[u8]) -> Result<bool> {
    let status = client.file(path).await?;
    let Some(start) = usize::try_from(status.length).ok().and_then(|length| bytes.get(..length)) else {
        return Ok(false);
    };
    let Ok(key) = Path::parse(path) else { return Ok(false) };
    let range = (!start.is_empty()).then_some(GetRange::Bounded(0..status.length));
    let options = GetOptions::new().with_range(range).with_if_match(Some(status.e_tag()));
    let found = async { read::get(client, &key, options).await?.bytes().await };
    Ok(found.await.is_ok_and(|found| found == start))
}

impl Client {
    /// Asks where to send a new file's bytes.
    async fn place(&self, tries: &mut Tries<'_>, path: &str, in_the_way: InTheWay) -> Result<Url> {
        let call = Call::new(Method::PUT, "CREATE", path).with_permission(0o666, self.settings.umask);
        // A request that outlives its writer must not bring back a directory that has been cleared away.
        let call = call.with("overwrite", in_the_way == InTheWay::Replace).with("createparent", false);
        // Data nodes otherwise leave a finished block in their page cache.
        let call = call.with("createflag", "CREATE,SYNC_BLOCK");
        loop {
            let attempt = async {
                let response = self.ask(tries, &call).await?;
                match Self::redirect(&response, &call)? {
                    Some(data_node) => Ok(data_node),
                    None => {
                        self.successful(response).await.and(Err(Error::InvalidAnswer("CREATE gave no redirect".into())))
                    }
                }
            };
            match attempt.await {
                Ok(data_node) => return Ok(data_node),
                Err(error) => tries.after(error).await?,
            }
        }
    }

    async fn created(&self, response: reqwest::Response) -> Result<()> {
        match self.successful(response).await?.status() {
            StatusCode::CREATED => Ok(()),
            other => Err(Error::InvalidAnswer(format!("CREATE gave the status {other}"))),
        }
    }
}

/// A request that runs in a task of its own, and is fed pieces. `None` is the last.
struct Streaming {
    client: Arc<Client>,
    pieces: mpsc::Sender<Option<Bytes>>,
    task: Option<JoinHandle<Result<()>>>,
}

impl Streaming {
    fn start(client: &Arc<Client>, path: &str) -> Self {
        let (pieces, receiver) = mpsc::channel(PIECES_WAITING);
        let task = tokio::spawn(send_stream(client.clone(), path.to_owned(), receiver));
        Self { client: client.clone(), pieces, task: Some(task) }
    }

    async fn send(&mut self, piece: Option<Bytes>) -> Result<()> {
        match timeout(self.limit(), self.pieces.send(piece)).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(_)) => self.outcome().await.and(Err(Error::InvalidAnswer("it came before the file's end".into()))),
            Err(_) => Err(self.give_up()),
        }
    }

    async fn outcome(&mut self) -> Result<()> {
        let limit = self.limit();
        let failed = || Error::Unsuitable("the upload has already failed");
        let Ok(outcome) = timeout(limit, self.task.as_mut().ok_or_else(failed)?).await else {
            return Err(self.give_up());
        };
        self.task = None;
        outcome.map_err(|_| failed())?
    }

    /// The task may still be looking for a server, so it has that long too.
    fn limit(&self) -> std::time::Duration {
        self.client.settings.timeout + self.client.settings.patience
    }

    /// A file that lacks a piece must never be finished.
    fn give_up(&mut self) -> Error {
        self.task.take().inspect(JoinHandle::abort);
        Error::TimedOut { server: format!("the upload to {}", self.client.root) }
    }
}

impl Drop for Streaming {
    fn drop(&mut self) {
        self.task.take().inspect(JoinHandle::abort);
    }
}

async fn send_stream(client: Arc<Client>, path: String, pieces: mpsc::Receiver<Option<Bytes>>) -> Result<()> {
    let (pieces, has_begun) = (Arc::new(Mutex::new(pieces)), Arc::new(AtomicBool::new(false)));
    let mut tries = Tries::new(&client);
    loop {
        let data_node = client.place(&mut tries, &path, InTheWay::Keep).await?;
        let body = stream::try_unfold((pieces.clone(), has_begun.clone()), |(pieces, has_begun)| async {
            has_begun.store(true, Relaxed);
            let piece = pieces.lock().await.recv().await.ok_or(io::Error::other("the writer was dropped"))?;
            io::Result::Ok(piece.map(|piece| (piece, (pieces, has_begun))))
        });
        let response = client.follow(&data_node, Some(Body::wrap_stream(body))).await?.send().await;
        let outcome = async { client.created(response.map_err(|error| Error::connection(&data_node, error))?).await };
        match outcome.await {
            // Another data node can be tried only while no piece is gone.
            Err(error) if !has_begun.load(Relaxed) => tries.after_data_node(&data_node, error).await?,
            outcome => return outcome,
        }
    }
}
