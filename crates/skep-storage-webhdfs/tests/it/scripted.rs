//! A server on loopback that gives prepared answers in order, for the faults that a real one cannot be asked for.

use std::sync::{Arc, Mutex};

use skep_storage::Location;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

pub(crate) enum Answer {
    /// These bytes, and then the connection closes.
    Raw(String),
    Silence,
}

pub(crate) fn http(status: u16, headers: &str, body: &str) -> Answer {
    Answer::Raw(format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n{body}",
        body.len()
    ))
}

pub(crate) fn ok(body: &str) -> Answer {
    http(200, "", body)
}

pub(crate) fn exception(status: u16, name: &str, message: &str) -> Answer {
    http(status, "", &serde_json::json!({"RemoteException": {"exception": name, "message": message}}).to_string())
}

pub(crate) fn redirect(url: &str) -> Answer {
    http(307, &format!("Location: {url}\r\n"), "")
}

/// The request is read and the connection closes, as when an answer is lost.
pub(crate) fn lost() -> Answer {
    Answer::Raw(String::new())
}

/// A success that promises more bytes than it brings.
pub(crate) fn cut(body: &str) -> Answer {
    Answer::Raw(format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len() + 100))
}

pub(crate) struct Server {
    pub(crate) address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// After the last answer it repeats that one.
    pub(crate) async fn start(answers: impl Into<Vec<Answer>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { address: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let (answers, requests) = (answers.into(), server.requests.clone());
        tokio::spawn(async move {
            let mut held = Vec::new();
            for answer in answers.iter().chain(answers.last().into_iter().cycle()) {
                let mut connection = BufReader::new(listener.accept().await.unwrap().0);
                let request = read_request(&mut connection).await;
                requests.lock().unwrap().push(request);
                match answer {
                    Answer::Raw(text) => drop(connection.write_all(text.as_bytes()).await),
                    Answer::Silence => held.push(connection),
                }
            }
        });
        server
    }

    pub(crate) fn at(&self, path: &str) -> Location {
        Location::parse(&format!("webhdfs://{}/{path}", self.address)).unwrap()
    }

    /// Each request so far, with its headers, and its body if it gave a length.
    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// A port that is ours, and on which nothing listens for as long as the socket is kept.
pub(crate) fn dead_address() -> (String, TcpSocket) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    (socket.local_addr().unwrap().to_string(), socket)
}

async fn read_request(connection: &mut BufReader<TcpStream>) -> String {
    let mut request = String::new();
    while connection.read_line(&mut request).await.is_ok_and(|length| length > "\r\n".len()) {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    connection.take(length.unwrap_or(0)).read_to_string(&mut request).await.unwrap();
    request
}
