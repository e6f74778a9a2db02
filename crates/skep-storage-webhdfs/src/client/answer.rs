//! Reading a server's answer.

use std::time::Duration;

use reqwest::Response;
use reqwest::header::RETRY_AFTER;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Client;
use crate::error::{Error, Result, origin};

/// Enough for a directory of a million entries, which is the most that HDFS allows by default, in one answer.
const LONGEST_ANSWER: usize = 512 << 20;
const LONGEST_FAILURE: usize = 1 << 20;

#[derive(Deserialize)]
struct Failure {
    #[serde(rename = "RemoteException")]
    remote: Exception,
}

#[derive(Deserialize)]
struct Exception {
    exception: String,
    message: Option<String>,
}

impl Client {
    /// Turns all but a success into its error.
    pub(crate) async fn successful(&self, response: Response) -> Result<Response> {
        if response.status().is_success() {
            return Ok(response);
        }
        let (url, status) = (response.url().clone(), response.status().as_u16());
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        // A page that is not Hadoop's JSON is left out, since such pages repeat the address with its token.
        let body = self.body_within(response, LONGEST_FAILURE).await.unwrap_or_default();
        let Ok(Failure { remote: Exception { exception, message } }) = serde_json::from_slice(&body) else {
            return Err(Error::Status {
                server: origin(&url),
                status,
                retry_after: retry_after.map(Duration::from_secs),
            });
        };
        let mut message = message.unwrap_or_default().lines().next().unwrap_or_default().to_owned();
        for (_, token) in url.query_pairs().filter(|(name, token)| name == "delegation" && !token.is_empty()) {
            message = message.replace(&*token, "<token>");
        }
        Err(Error::Remote { server: origin(&url), exception, message })
    }

    pub(super) async fn body(&self, response: Response) -> Result<Vec<u8>> {
        self.body_within(response, LONGEST_ANSWER).await
    }

    async fn body_within(&self, mut response: Response, limit: usize) -> Result<Vec<u8>> {
        let (url, mut body) = (response.url().clone(), Vec::new());
        while let Some(piece) = self.in_time(&url, response.chunk()).await? {
            if body.len() + piece.len() > limit {
                return Err(Error::InvalidAnswer(format!("it is longer than {} MiB", limit >> 20)));
            }
            body.extend_from_slice(&piece);
        }
        Ok(body)
    }
}

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| Error::InvalidAnswer(format!("it is not WebHDFS's JSON: {error}")))
}
