//! A server on loopback that gives prepared answers in order, for the faults that a real one cannot be asked for.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};

/// How much of a request's body is recorded.
const BODY_KEPT: u64 = 4096;

/// What the server does with one request.
#[derive(Debug, Clone)]
pub enum Answer {
    /// These bytes, and then the connection closes. With none, the answer is lost.
    Raw(String),
    /// The connection stays open and nothing comes.
    Silence,
}

/// A whole answer. Each of the headers ends in CR LF.
pub fn http(status: u16, headers: &str, body: &str) -> Answer {
    let length = body.len();
    Answer::Raw(format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n{body}"))
}

/// A success.
pub fn ok(body: &str) -> Answer {
    http(200, "", body)
}

/// The request is read and the connection closes.
pub fn lost() -> Answer {
    Answer::Raw(String::new())
}

/// A success that promises more bytes than it brings.
pub fn cut(body: &str) -> Answer {
    Answer::Raw(format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len() + 100))
}

/// A running server. It lasts as long as the process.
#[derive(Debug)]
pub struct Server {
    /// Its host and port.
    pub address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// After the last answer it repeats that one.
    pub fn start(answers: impl Into<Vec<Answer>>) -> Self {
        let mut answers = answers.into();
        Self::answering(move |_| if answers.len() > 1 { answers.remove(0) } else { answers[0].clone() })
    }

    /// Answers one request at a time, by its text.
    pub fn answering(mut answer: impl FnMut(&str) -> Answer + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let address = listener.local_addr().expect("the socket is bound").to_string();
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            let mut held = Vec::new();
            for mut connection in listener.incoming().flatten() {
                let Ok(request) = read_request(&connection) else { continue };
                let answer = answer(&request);
                log.lock().unwrap_or_else(PoisonError::into_inner).push(request);
                match answer {
                    Answer::Raw(text) => drop(connection.write_all(text.as_bytes())),
                    Answer::Silence => held.push(connection),
                }
            }
        });
        Self { address, requests }
    }

    /// Each request so far, with its headers, and the start of its body if it gave a length.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The method and the target of each request so far.
    pub fn request_lines(&self) -> Vec<String> {
        self.requests().iter().filter_map(|request| Some(request.split_once(" HTTP/1.1")?.0.into())).collect()
    }
}

fn read_request(connection: &TcpStream) -> io::Result<String> {
    let (mut reader, mut request) = (BufReader::new(connection), String::new());
    while reader.read_line(&mut request)? > "\r\n".len() {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let (mut body, mut start) = (reader.take(length.unwrap_or(0)), Vec::new());
    body.by_ref().take(BODY_KEPT).read_to_end(&mut start)?;
    io::copy(&mut body, &mut io::sink())?;
    if request.is_empty() {
        Err(io::ErrorKind::UnexpectedEof.into())
    } else {
        Ok(request + &String::from_utf8_lossy(&start))
    }
}
