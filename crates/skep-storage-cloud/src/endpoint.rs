//! The URLs of requests.

use std::fmt::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::{Host, Url};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const RESERVED_IN_KEYS: &AsciiSet = &RESERVED.remove(b'/');

/// A key as it goes into a URL's path.
pub fn encode_key(key: &str) -> impl fmt::Display {
    utf8_percent_encode(key, RESERVED_IN_KEYS)
}

/// The URL under which a store's objects lie. It has no user, query or last slash.
#[derive(Debug, Clone)]
pub struct Endpoint(Url);

impl Endpoint {
    /// Reads a URL, or a host that is reached over TLS if `secure`. `name` is the setting that it comes from.
    pub fn parse(name: &str, text: &str, secure: bool) -> skep_storage::Result<Self> {
        let scheme = match (text.contains("://"), secure) {
            (true, _) => "",
            (false, true) => "https://",
            (false, false) => "http://",
        };
        let is_bare = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && (url.username(), url.password(), url.query(), url.fragment()) == ("", None, None, None)
                && url.as_str().parse::<http::Uri>().is_ok()
        };
        let url = Url::parse(&[scheme, text].concat()).ok().filter(is_bare);
        url.map(Self)
            .ok_or_else(|| skep_storage::Error::setting(name, "it takes a host or a URL with no user or query"))
    }

    /// The name of the host, unless it is given by its address.
    pub fn domain(&self) -> Option<&str> {
        self.0.domain()
    }

    /// The URL of a key, or with an empty key of the endpoint itself. Pairs with no value are left out of the query.
    pub fn url(&self, key: &str, query: &[(&str, Option<&str>)]) -> String {
        let mut url = self.to_string();
        if !key.is_empty() {
            write!(url, "/{}", encode_key(key)).ok();
        }
        for (index, (name, value)) in query.iter().filter_map(|(name, value)| Some((name, (*value)?))).enumerate() {
            write!(url, "{}{name}={}", if index == 0 { '?' } else { '&' }, utf8_percent_encode(value, RESERVED)).ok();
        }
        url
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(crate) fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(Host::Domain("localhost")),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}
