//! URLs as `java.net.URL` splits them: nothing is decoded or normalised.

use std::net::Ipv6Addr;

use skep_formats::java::Regex;

use super::arguments::{each, failed};
use super::memo::Memo;
use crate::kit::*;

pub(super) const DEFINITIONS: &[Definition] = &[Definition::scalar(
    &["parse_url"],
    "parse_url(url, part[, key])",
    "The PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF of a URL, or the value of a key in its QUERY.",
    2..=3,
    |call| match call.len() {
        2 => call.map_text((Str, Str), HiveType::String, |(url, part), out| {
            Url::parse(url)?.part(part).map(|part| out.push_str(part))
        }),
        _ => query_value(&call),
    },
)];

/// Hive pastes the key into a regular expression, so a key that is more than a word is one.
fn query_value(call: &Call) -> Result<TypedExpr> {
    call.kernel(HiveType::String, each(call, Str)?, |batch| {
        let (mut matchers, refuse) = (Memo::new(), |error| failed("parse_url", error));
        let prepare = |key: &str| {
            let is_word = key.chars().all(|next| next.is_alphanumeric() || matches!(next, '_' | '-'));
            let regex = (!is_word).then(|| Regex::new(&format!("(&|^){key}=([^&]*)"))).transpose();
            Ok(regex.map_err(refuse)?.map(|regex| regex.matcher()))
        };
        batch.try_map_text((Str, Str, Str), |(url, part, key), out| {
            let Some(url) = Url::parse(url).filter(|_| part == "QUERY") else { return Ok(None) };
            let value = match (matchers.get(key, prepare)?, url.part(part)) {
                (Some(matcher), Some(query)) => match matcher.find_groups(query).map_err(refuse)? {
                    true => matcher.group(2).map(|value| &query[value]),
                    false => None,
                },
                _ => url.query_value(key),
            };
            Ok(value.map(|value| out.push_str(value)))
        })
    })
}

/// The protocols that Java has a handler for. It refuses the rest.
const PROTOCOLS: [&str; 8] = ["http", "https", "ftp", "file", "mailto", "jar", "jrt", "jmod"];

#[derive(Default)]
pub(crate) struct Url<'a> {
    protocol: &'static str,
    authority: Option<&'a str>,
    user_info: Option<&'a str>,
    host: &'a str,
    /// The path and the query.
    file: &'a str,
    fragment: Option<&'a str>,
}

impl<'a> Url<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_matches(|end| end <= ' ');
        let (scheme, rest) = match cut(text, b':') {
            (prefix, Some(url)) if prefix.eq_ignore_ascii_case("url") => cut(url, b':'),
            halves => halves,
        };
        let protocol = PROTOCOLS.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))?;
        let (file, fragment) = cut(rest?, b'#');
        let mut url = Self { protocol, file, fragment, ..Self::default() };
        match (protocol, file.strip_prefix("//")) {
            ("mailto", _) => return (!file.is_empty()).then_some(Self { fragment: None, ..url }),
            ("jar", _) => return file.contains("!/").then_some(url),
            (_, Some(rest)) if !rest.starts_with("//") => {
                let authority;
                (authority, url.file) =
                    rest.split_at(memchr::memchr2(b'/', b'?', rest.as_bytes()).unwrap_or(rest.len()));
                url.read_authority(authority)?;
            }
            _ => {}
        }
        Some(url)
    }

    fn read_authority(&mut self, authority: &'a str) -> Option<()> {
        self.authority = Some(authority);
        let address = match cut(authority, b'@') {
            (_, Some(rest)) if rest.contains('@') => "",
            (user_info, Some(address)) => {
                self.user_info = Some(user_info);
                address
            }
            (address, None) => address,
        };
        let host_length = match address.strip_prefix('[') {
            Some(bracketed) => {
                let (inside, _) = bracketed.split_once(']')?;
                cut(inside, b'%').0.parse::<Ipv6Addr>().ok().map(|_| inside.len() + 2)?
            }
            None => cut(address, b':').0.len(),
        };
        let port;
        (self.host, port) = address.split_at(host_length);
        (matches!(port, "" | ":") || port.strip_prefix(':')?.parse::<i32>().ok()? >= -1).then_some(())
    }

    /// A part by its name in capitals.
    pub(crate) fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "PROTOCOL" => Some(self.protocol),
            "AUTHORITY" => self.authority,
            "USERINFO" => self.user_info,
            "HOST" => Some(self.host),
            "PATH" => Some(cut(self.file, b'?').0),
            "QUERY" => cut(self.file, b'?').1,
            "FILE" => Some(self.file),
            "REF" => self.fragment,
            _ => None,
        }
    }

    /// The first value of a key in the query.
    pub(crate) fn query_value(&self, key: &str) -> Option<&'a str> {
        self.part("QUERY")?.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

/// What comes before the first such ASCII byte, and what after if there is one.
#[inline]
fn cut(text: &str, byte: u8) -> (&str, Option<&str>) {
    memchr::memchr(byte, text.as_bytes()).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}
