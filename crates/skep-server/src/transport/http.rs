//! The HTTP transport: each call is one POST, with Basic credentials. Sessions outlive connections.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use skep_thrift::Message;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};

use super::frames::{Socket, up_to};
use crate::Result;
use crate::limits::LOG_IN_BYTES;
use crate::protocol::{CONTENT_TYPE, HTTP_PATH};
use crate::service::{Caller, Service};

type Reply = Response<Full<Bytes>>;

/// A status and its reason.
struct Rejection(StatusCode, String);

/// When the connection ends unless a request comes. There is no such time while one is being answered.
type Deadline = watch::Sender<Option<Instant>>;

pub(super) async fn serve(service: &Service, socket: Box<dyn Socket>, peer: SocketAddr, by: Instant) -> Result<()> {
    let deadline = &Deadline::new(Some(by));
    let respond = service_fn(|request| async move {
        Ok::<_, Infallible>(answer(service, request, peer, deadline).await.unwrap_or_else(Rejection::into_reply))
    });
    let connection = http1::Builder::new()
        .title_case_headers(true)
        .max_buf_size(LOG_IN_BYTES)
        .serve_connection(TokioIo::new(socket), respond);
    tokio::select! {
        ended = connection => Ok(ended?),
        () = passed(deadline) => Ok(()),
    }
}

async fn passed(deadline: &Deadline) {
    let mut watched = deadline.subscribe();
    loop {
        let time = *watched.borrow_and_update();
        match time {
            Some(time) if timeout_at(time, watched.changed()).await.is_err() => return,
            Some(_) => {}
            None => drop(watched.changed().await),
        }
    }
}

async fn answer(
    service: &Service,
    request: Request<Incoming>,
    peer: SocketAddr,
    deadline: &Deadline,
) -> Result<Reply, Rejection> {
    check_target(&request, service.needs_passwords())?;
    let user = log_in(service, request.headers(), peer).await;
    let limits = &service.limits;
    let most_bytes = if user.is_ok() { limits.request_bytes } else { LOG_IN_BYTES };
    if user.is_ok() {
        deadline.send_replace(Some(Instant::now() + limits.transfer));
    }
    // A refused client's body is read too, or it might never see the refusal.
    let body = timeout(limits.transfer, Limited::new(request.into_body(), most_bytes).collect()).await;
    let caller = Caller::passing(peer, user?);
    let body = body.map_err(|_| Rejection(StatusCode::REQUEST_TIMEOUT, "the request came too slowly".into()))?;
    let too_long = |_| Rejection(StatusCode::PAYLOAD_TOO_LARGE, format!("a request is limited to {most_bytes} bytes"));
    let call = Message::decode(&body.map_err(too_long)?.to_bytes(), up_to(most_bytes))
        .map_err(|error| Rejection(StatusCode::BAD_REQUEST, error.to_string()))?;

    deadline.send_replace(None);
    let reply = service.answer(&call, &caller).await.encode();
    deadline.send_replace(Some(Instant::now() + limits.idle));
    Ok(reply_of(StatusCode::OK, reply.into(), &[(header::CONTENT_TYPE, CONTENT_TYPE)]))
}

/// A web page can make a browser send requests to loopback. It cannot leave out `Origin` or choose Thrift's content
/// type, and if it has pointed its own name at loopback, that name is in `Host`.
fn check_target(request: &Request<Incoming>, needs_passwords: bool) -> Result<(), Rejection> {
    let text = |name| request.headers().get(name).and_then(|value: &HeaderValue| value.to_str().ok());
    let content_type = text(header::CONTENT_TYPE).and_then(|value| value.split(';').next()).unwrap_or_default();
    let (status, reason) = if request.uri().path().trim_matches('/') != HTTP_PATH {
        (StatusCode::NOT_FOUND, "the service is at /cliservice")
    } else if request.method() != Method::POST {
        (StatusCode::METHOD_NOT_ALLOWED, "the service takes POST")
    } else if request.headers().contains_key(header::ORIGIN) {
        (StatusCode::FORBIDDEN, "requests from web pages are refused")
    } else if !needs_passwords && !text(header::HOST).is_some_and(is_loopback) {
        (StatusCode::FORBIDDEN, "a server without passwords answers only to localhost or a loopback address")
    } else if ![CONTENT_TYPE, "application/vnd.apache.thrift.binary"].contains(&content_type.trim()) {
        (StatusCode::UNSUPPORTED_MEDIA_TYPE, "the content type must be application/x-thrift")
    } else {
        return Ok(());
    };
    Err(Rejection(status, reason.into()))
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    })
}

async fn log_in(service: &Service, headers: &HeaderMap, peer: SocketAddr) -> Result<Option<String>, Rejection> {
    let refuse = |reason: String| Rejection(StatusCode::UNAUTHORIZED, reason);
    let value = headers.get(header::AUTHORIZATION);
    if value.is_none() && !service.needs_passwords() {
        return Ok(None);
    }
    let (user, password) = value.and_then(basic).ok_or_else(|| refuse("Basic credentials are needed".into()))?;
    service.log_in(&user, &password, peer).await.map(Some).map_err(|error| refuse(error.into_reason()))
}

fn basic(value: &HeaderValue) -> Option<(Vec<u8>, Vec<u8>)> {
    let (_, encoded) =
        value.to_str().ok()?.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Basic"))?;
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let colon = decoded.iter().position(|&byte| byte == b':')?;
    Some((decoded[..colon].into(), decoded[colon + 1..].into()))
}

impl Rejection {
    fn into_reply(self) -> Reply {
        let mut headers = vec![(header::CONTENT_TYPE, "text/plain; charset=utf-8"), (header::CONNECTION, "close")];
        if self.0 == StatusCode::UNAUTHORIZED {
            headers.push((header::WWW_AUTHENTICATE, "Basic realm=\"skep\", charset=\"UTF-8\""));
        }
        reply_of(self.0, self.1.into(), &headers)
    }
}

fn reply_of(status: StatusCode, body: Bytes, headers: &[(HeaderName, &'static str)]) -> Reply {
    let mut reply = Response::new(Full::new(body));
    *reply.status_mut() = status;
    reply.headers_mut().extend(headers.iter().map(|(name, value)| (name.clone(), HeaderValue::from_static(value))));
    reply
}
