//! WebHDFS's HTTP: addresses, credentials, redirects and repeated attempts.

mod answer;
mod kerberos;
mod tries;

use std::fmt::{self, Display, Write};
use std::sync::atomic::AtomicUsize;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use reqwest::{Body, Method, RequestBuilder, Response, redirect};
use serde::de::DeserializeOwned;
use skep_storage::Location;
use url::Url;

use self::kerberos::Session;
pub(crate) use self::tries::Tries;
use crate::cluster::Cluster;
use crate::error::{Error, Result, origin};
use crate::read::Routes;
use crate::settings::Settings;

const PREFIX: &str = "/webhdfs/v1";
const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// Hadoop's own client leaves `=` bare in a path, and some servers fail on `%3D`.
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/').remove(b'=');

/// The connections to one cluster.
pub(crate) struct Client {
    pub(crate) root: Location,
    pub(crate) settings: Settings,
    pub(crate) routes: Routes,
    http: reqwest::Client,
    name_nodes: Vec<NameNode>,
    /// The index of the name node to ask first.
    active: AtomicUsize,
}

struct NameNode {
    url: Url,
    session: Session,
}

/// An operation on a path.
#[derive(Clone)]
pub(crate) struct Call {
    method: Method,
    /// Both are encoded.
    path: String,
    query: String,
}

impl Call {
    pub(crate) fn new(method: Method, operation: &str, path: &str) -> Self {
        Self { method, path: utf8_percent_encode(path, IN_PATH).to_string(), query: format!("op={operation}") }
    }

    pub(crate) fn with(mut self, name: &str, value: impl Display) -> Self {
        write!(self.query, "&{name}={}", utf8_percent_encode(&value.to_string(), IN_QUERY)).ok();
        self
    }

    /// Without these, WebHDFS applies no umask. The second counts where the directory has a default ACL.
    pub(crate) fn with_permission(self, wanted: u16, umask: u16) -> Self {
        self.with("permission", format!("{:o}", wanted & !umask)).with("unmaskedpermission", format!("{wanted:o}"))
    }
}

impl Client {
    pub(crate) fn new(cluster: Cluster, settings: Settings) -> reqwest::Result<Self> {
        let builder = reqwest::Client::builder()
            .use_rustls_tls()
            .redirect(redirect::Policy::none())
            // Hadoop's own client ignores HTTP_PROXY too, and a proxy would see the tokens.
            .no_proxy()
            .connect_timeout(settings.connect_timeout)
            .tls_built_in_root_certs(cluster.servers.iter().any(|url| url.scheme() == "https"));
        let certificates = settings.certificates.iter().cloned();
        let http = certificates.fold(builder, |builder, trusted| builder.add_root_certificate(trusted)).build()?;
        let name_nodes = cluster.servers.into_iter().map(|url| NameNode { url, session: Session::default() }).collect();
        Ok(Self { root: cluster.root, settings, routes: Routes::default(), http, name_nodes, active: 0.into() })
    }

    /// Makes a call that a name node answers itself, and gives the body.
    pub(crate) async fn call(&self, call: &Call) -> Result<Vec<u8>> {
        let mut tries = Tries::new(self);
        loop {
            let attempt = async {
                let response = self.ask(&tries, call).await?;
                self.body(self.successful(response).await?).await
            };
            match attempt.await {
                Ok(body) => return Ok(body),
                Err(error) => tries.after(error).await?,
            }
        }
    }

    pub(crate) async fn json<T: DeserializeOwned>(&self, call: &Call) -> Result<T> {
        answer::parse(&self.call(call).await?)
    }

    /// Asks the name node whose turn it is, once. The answer may be a failure or a redirect.
    pub(crate) async fn ask(&self, tries: &Tries<'_>, call: &Call) -> Result<Response> {
        let node = &self.name_nodes[tries.name_node()];
        let mut call = call.clone();
        if let Some(hosts) = tries.excluded() {
            call = call.with("excludedatanodes", hosts);
        }
        let request = |authenticated| {
            let request = self.request(call.method.clone(), self.address(node, call.clone(), authenticated));
            if call.method == Method::PUT { request.header(CONTENT_LENGTH, 0) } else { request }
        };
        let known = node.session.proof(&node.url).await?;
        let first = request(known.is_some()).headers(known.unwrap_or_default());
        let mut response = self.in_time(&node.url, first.send()).await?;
        if self.settings.token.is_none() && kerberos::is_asked_for(&response) {
            let second = request(true).headers(node.session.new_proof(&node.url).await?);
            response = self.in_time(&node.url, second.send()).await?;
        }
        node.session.keep_cookie(&response);
        Ok(response)
    }

    fn address(&self, node: &NameNode, mut call: Call, has_ticket: bool) -> Url {
        // A secure name node refuses a name beside a token or a ticket.
        if let Some(token) = &self.settings.token {
            call = call.with("delegation", token);
        } else {
            if !has_ticket {
                call = call.with("user.name", &self.settings.user);
            }
            if let Some(user) = &self.settings.proxied_user {
                call = call.with("doas", user);
            }
        }
        let mut url = node.url.clone();
        url.set_path(&[node.url.path().trim_end_matches('/'), PREFIX, &call.path].concat());
        url.set_query(Some(&call.query));
        url
    }

    /// Where a name node sends a call for its data, if it does.
    pub(crate) fn redirect(response: &Response, call: &Call) -> Result<Option<Url>> {
        if !response.status().is_redirection() {
            return Ok(None);
        }
        let location = response.headers().get(LOCATION).and_then(|text| str::from_utf8(text.as_bytes()).ok());
        redirect_target(response.url(), location, call).map(Some)
    }

    /// The request that follows a redirect. It has credentials of ours only if it goes back to a name node.
    pub(crate) async fn follow(&self, target: &Url, body: Option<Body>) -> Result<RequestBuilder> {
        let request = match body {
            Some(body) => {
                self.request(Method::PUT, target.clone()).header(CONTENT_TYPE, "application/octet-stream").body(body)
            }
            None => self.request(Method::GET, target.clone()),
        };
        Ok(match self.name_nodes.iter().find(|node| node.url.origin() == target.origin()) {
            Some(node) => request.headers(node.session.proof(&node.url).await?.unwrap_or_default()),
            None => request,
        })
    }

    fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.http.request(method, url).header(&self.settings.csrf_header, "skep")
    }

    /// Waits for the next step of an exchange with a server.
    pub(crate) async fn in_time<T>(&self, server: &Url, step: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        match tokio::time::timeout(self.settings.timeout, step).await {
            Ok(outcome) => outcome.map_err(|error| Error::connection(server, error)),
            Err(_) => Err(Error::TimedOut { server: origin(server) }),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("root", &self.root).finish_non_exhaustive()
    }
}

fn redirect_target(from: &Url, location: Option<&str>, call: &Call) -> Result<Url> {
    let target = location.and_then(|location| from.join(location).ok());
    let mut target = target.ok_or_else(|| Error::InvalidAnswer("a redirect leads nowhere".into()))?;
    let leaves = |what| Err(Error::InvalidAnswer(format!("a redirect to {} leaves {what}", origin(&target))));
    if target.scheme() != "https" && target.scheme() != from.scheme() {
        return leaves(from.scheme());
    }
    if !target.path().contains(PREFIX) {
        return leaves("WebHDFS");
    }
    // Java normalises Unicode in the address that it builds, which then names another file.
    if target.path().starts_with(PREFIX) {
        target.set_path(&[PREFIX, &call.path].concat());
    }
    Ok(target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_is_followed_only_within_tls_and_webhdfs() {
        let (from, call) = (Url::parse("https://nn/webhdfs/v1/f").unwrap(), Call::new(Method::GET, "OPEN", "/f"));
        let target = |location| redirect_target(&from, Some(location), &call).map(String::from);
        for kept in ["https://dn/webhdfs/v1/f?op=OPEN", "https://knox/gateway/webhdfs/data/v1/webhdfs/v1/f?_=x"] {
            assert_eq!(target(kept).unwrap(), kept);
        }
        assert!(target("http://dn/webhdfs/v1/f").unwrap_err().to_string().contains("leaves https"));
        assert!(target("/login").unwrap_err().to_string().contains("leaves WebHDFS"));
    }
}
