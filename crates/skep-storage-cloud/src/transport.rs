//! Sending a request until it is answered.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use http::{Method, Response, StatusCode};
use object_store::client::{
    ClientOptions, HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody, HttpResponse,
    HttpService,
};
use skep_storage::bucket::Cause;

use crate::{Element, Endpoint, Error};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A server that cannot be reached, or stays silent, is given up on sooner than a busy one.
const RETRIES_IF_ABSENT: u32 = 2;
/// The silence before the answer to a PUT includes the upload or the copy.
const PUT_TIMEOUT_FACTOR: u32 = 10;
const LONGEST_REASON: usize = 300;

/// Adds credentials to requests.
#[async_trait]
pub trait Signer: Send + Sync {
    /// Signs one attempt.
    async fn sign(&self, request: &mut HttpRequest) -> Result<(), Cause>;

    /// Whether a refusal tells how to sign an attempt that will pass.
    fn learn(&self, _refusal: &http::HeaderMap) -> bool {
        false
    }
}

/// How long a [`Transport`] keeps trying.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// How many times a request is repeated after a fault that may pass.
    pub retries: u32,
    /// The longest silence while connecting or reading.
    pub timeout: Duration,
}

impl Patience {
    /// The defaults are 7 retries and 30 seconds. A timeout of zero is the default too.
    pub fn new(retries: Option<u32>, timeout: Option<Duration>) -> Self {
        let timeout = timeout.filter(|timeout| !timeout.is_zero()).unwrap_or(Duration::from_secs(30));
        Self { retries: retries.unwrap_or(7), timeout }
    }
}

/// The connection to one endpoint. Clones share it.
#[derive(Clone)]
pub struct Transport(Arc<Shared>);

struct Shared {
    endpoint: Endpoint,
    signer: Box<dyn Signer>,
    patience: Patience,
    /// For PUT and for all else.
    clients: [OnceLock<HttpClient>; 2],
}

/// An answer whose body has been read.
type Whole = Response<Vec<u8>>;

enum Answer {
    Streaming(HttpResponse),
    Whole(Whole),
}

impl Transport {
    /// It connects at the first request.
    pub fn new(endpoint: Endpoint, signer: impl Signer + 'static, patience: Patience) -> Self {
        Self(Arc::new(Shared { endpoint, signer: Box::new(signer), patience, clients: Default::default() }))
    }

    /// Sends a request that can be repeated, and gives its whole answer if that is a success.
    pub async fn send(&self, request: http::request::Builder, body: String) -> Result<Response<Vec<u8>>, Error> {
        let request = request.header(http::header::CONTENT_LENGTH, body.len()).body(HttpRequestBody::from(body))?;
        let whole = match self.exchange(&request, false).await? {
            Answer::Whole(whole) => whole,
            Answer::Streaming(response) => self.collect(response).await?,
        };
        if whole.status().is_success() { Ok(whole) } else { Err(refusal(&whole)) }
    }

    /// Faults that may pass are retried, and are errors in the end. Any other refusal is an answer.
    async fn exchange(&self, request: &HttpRequest, may_stream: bool) -> Result<Answer, Error> {
        let mut retries = 0;
        loop {
            let fault = match self.attempt(request.clone(), may_stream).await {
                Ok(Answer::Whole(whole)) if self.is_worth_repeating(&whole) => refusal(&whole),
                Err(unanswered @ Error::Unanswered { .. }) => unanswered,
                settled => return settled,
            };
            let is_absent = matches!(&fault, Error::Unanswered { source, .. }
                if matches!(source.kind(), HttpErrorKind::Connect | HttpErrorKind::Timeout));
            if retries >= self.0.patience.retries || (is_absent && retries >= RETRIES_IF_ABSENT) {
                return Err(fault);
            }
            tracing::debug!(endpoint = %self.0.endpoint, %fault, "a request is repeated");
            let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(retries)).min(LONGEST_PAUSE);
            tokio::time::sleep(pause.mul_f64(rand::random_range(0.5..1.0))).await;
            retries += 1;
        }
    }

    fn is_worth_repeating(&self, answer: &Whole) -> bool {
        let error = || Element::parse(answer.body(), "Error");
        match answer.status().as_u16() {
            // S3 sends the status of a copy or a completion before it knows the outcome.
            200 => answer.body().len() < 4096 && error().is_ok(),
            408 | 429 | 500 | 502..=504 => true,
            301 | 307 | 400 if self.0.signer.learn(answer.headers()) => true,
            400 => error().is_ok_and(|error| error.text("Code") == Some("RequestTimeout")),
            _ => false,
        }
    }

    async fn attempt(&self, mut request: HttpRequest, may_stream: bool) -> Result<Answer, Error> {
        self.0.signer.sign(&mut request).await.map_err(Error::Credentials)?;
        let client = self.client(request.method() == Method::PUT)?;
        let response = client.execute(request).await.map_err(|source| self.unanswered(source))?;
        if may_stream && response.status().is_success() {
            return Ok(Answer::Streaming(response));
        }
        self.collect(response).await.map(Answer::Whole)
    }

    async fn collect(&self, response: HttpResponse) -> Result<Whole, Error> {
        let (head, body) = response.into_parts();
        Ok(Response::from_parts(head, body.bytes().await.map_err(|source| self.unanswered(source))?.into()))
    }

    fn unanswered(&self, source: HttpError) -> Error {
        Error::Unanswered { host: self.0.endpoint.to_string(), source }
    }

    fn client(&self, is_put: bool) -> Result<&HttpClient, Error> {
        let Shared { endpoint, patience, clients, .. } = &*self.0;
        let slot = &clients[usize::from(is_put)];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("skep/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(patience.timeout)
            .read_timeout(patience.timeout.saturating_mul(if is_put { PUT_TIMEOUT_FACTOR } else { 1 }))
            // A redirect would take the credentials along.
            .redirect(reqwest::redirect::Policy::none())
            .tls_built_in_root_certs(endpoint.is_secure())
            .http1_only()
            // An object with a content encoding is read as it is stored.
            .no_gzip()
            .no_brotli()
            .no_zstd()
            .no_deflate();
        if endpoint.is_loopback() {
            builder = builder.no_proxy();
        }
        let client = builder.build().map_err(|error| self.unanswered(HttpError::new(HttpErrorKind::Connect, error)))?;
        Ok(slot.get_or_init(|| HttpClient::new(client)))
    }
}

/// The rest of an error's body can repeat the request, with its session token or its signature.
fn reason(answer: &Whole) -> String {
    let body = |root| Element::parse(answer.body(), root).ok();
    let document = body("Error").or_else(|| body("ErrorResponse")).unwrap_or_default();
    let error = document.find("Error").unwrap_or(&document);
    let code = error.text("Code").or_else(|| answer.headers().get("x-ms-error-code")?.to_str().ok());
    let parts: Vec<_> = code.into_iter().chain(error.text("Message").and_then(|text| text.lines().next())).collect();
    parts.join(": ").chars().filter(|c| !c.is_control()).take(LONGEST_REASON).collect()
}

fn refusal(answer: &Whole) -> Error {
    let status = if answer.status().is_success() { StatusCode::INTERNAL_SERVER_ERROR } else { answer.status() };
    Error::Refused { status, reason: reason(answer) }
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        // `object_store` does not retry an error of this kind once more.
        let exhausted = |error| HttpError::new(HttpErrorKind::Unknown, error);
        Ok(match self.exchange(&request, request.method() == Method::GET).await.map_err(exhausted)? {
            Answer::Streaming(response) => response,
            Answer::Whole(whole) if whole.status().is_success() => whole.map(Into::into),
            Answer::Whole(whole) if whole.status().is_server_error() => return Err(exhausted(refusal(&whole))),
            Answer::Whole(whole) => {
                let reason = reason(&whole);
                whole.map(|_| reason.into())
            }
        })
    }
}

impl HttpConnector for Transport {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Transport({})", self.0.endpoint)
    }
}
