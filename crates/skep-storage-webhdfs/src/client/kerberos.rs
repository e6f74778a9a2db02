//! SPNEGO, and the cookie that Hadoop gives in return.

use std::sync::{Mutex, MutexGuard, PoisonError};

use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName, SET_COOKIE, WWW_AUTHENTICATE};
use reqwest::{Response, StatusCode};
use url::Url;

use crate::error::{Error, Result};

/// What is known of one server's demands.
#[derive(Default)]
pub(super) struct Session(Mutex<State>);

#[derive(Default, Clone)]
enum State {
    #[default]
    NotAsked,
    Asked,
    Cookie(String),
}

impl Session {
    /// The header that authenticates a request, if the server has asked for Kerberos before.
    pub(super) async fn proof(&self, server: &Url) -> Result<Option<HeaderMap>> {
        let state = self.state().clone();
        match state {
            State::NotAsked => Ok(None),
            State::Asked => self.new_proof(server).await.map(Some),
            State::Cookie(cookie) => secret(COOKIE, cookie).map(Some),
        }
    }

    pub(super) async fn new_proof(&self, server: &Url) -> Result<HeaderMap> {
        *self.state() = State::Asked;
        let service = format!("HTTP@{}", server.host_str().unwrap_or_default());
        // It may wait for the KDC.
        let token = tokio::task::spawn_blocking(move || negotiate(&service)).await;
        secret(AUTHORIZATION, format!("Negotiate {}", token.map_err(|error| Error::Kerberos(error.into()))??))
    }

    pub(super) fn keep_cookie(&self, response: &Response) {
        let cookies = response.headers().get_all(SET_COOKIE).into_iter();
        let mut pairs = cookies.filter_map(|cookie| cookie.to_str().ok()?.split(';').next());
        let is_ours = |pair: &&str| pair.strip_prefix("hadoop.auth=").is_some_and(|value| value.len() > "\"\"".len());
        let mut state = self.state();
        if let Some(cookie) = pairs.find(is_ours).filter(|_| !matches!(*state, State::NotAsked)) {
            *state = State::Cookie(cookie.into());
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn is_asked_for(response: &Response) -> bool {
    let mut challenges = response.headers().get_all(WWW_AUTHENTICATE).into_iter();
    response.status() == StatusCode::UNAUTHORIZED && challenges.any(|text| text.as_bytes().starts_with(b"Negotiate"))
}

fn secret(name: HeaderName, text: String) -> Result<HeaderMap> {
    let mut value = reqwest::header::HeaderValue::try_from(text).map_err(|error| Error::Kerberos(error.into()))?;
    value.set_sensitive(true);
    Ok(HeaderMap::from_iter([(name, value)]))
}

/// A token for a service, in Base64, from the user's ticket cache or client keytab. It delegates nothing.
#[cfg(feature = "kerberos")]
fn negotiate(service: &str) -> Result<String> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use libgssapi::context::{ClientCtx, CtxFlags};
    use libgssapi::name::Name;
    use libgssapi::oid::{GSS_MECH_SPNEGO, GSS_NT_HOSTBASED_SERVICE};

    // Threads that all find the ticket cache empty would fill it over each other.
    static TICKET_CACHE: Mutex<()> = Mutex::new(());
    let _turn = TICKET_CACHE.lock().unwrap_or_else(PoisonError::into_inner);

    let failed = |error: libgssapi::error::Error| Error::Kerberos(error.into());
    let name = Name::new(service.as_bytes(), Some(GSS_NT_HOSTBASED_SERVICE)).map_err(failed)?;
    let token =
        ClientCtx::new(None, name, CtxFlags::empty(), Some(GSS_MECH_SPNEGO)).step(None, None).map_err(failed)?;
    Ok(BASE64_STANDARD.encode(&*token.ok_or_else(|| Error::Kerberos("GSSAPI gave no token".into()))?))
}

#[cfg(not(feature = "kerberos"))]
fn negotiate(_: &str) -> Result<String> {
    let remedy = "the server asks for it, so give a delegation token, or build with the Cargo feature `kerberos`";
    Err(Error::Kerberos(remedy.into()))
}
