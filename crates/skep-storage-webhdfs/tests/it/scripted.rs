//! WebHDFS's answers and addresses, for the scripted server.

use skep_storage::Location;
use tokio::net::TcpSocket;
pub(crate) use xtask::scripted::{Answer, Server, cut, http, lost, ok};

pub(crate) fn exception(status: u16, name: &str, message: &str) -> Answer {
    http(status, "", &serde_json::json!({"RemoteException": {"exception": name, "message": message}}).to_string())
}

pub(crate) fn redirect(url: &str) -> Answer {
    http(307, &format!("Location: {url}\r\n"), "")
}

pub(crate) trait Addressed {
    fn at(&self, path: &str) -> Location;
}

impl Addressed for Server {
    fn at(&self, path: &str) -> Location {
        Location::parse(&format!("webhdfs://{}/{path}", self.address)).unwrap()
    }
}

/// A port that is ours, and on which nothing listens for as long as the socket is kept.
pub(crate) fn dead_address() -> (String, TcpSocket) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    (socket.local_addr().unwrap().to_string(), socket)
}
