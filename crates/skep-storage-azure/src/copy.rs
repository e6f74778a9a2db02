//! Copying on the server, which may answer before it is done.

use std::time::Duration;

use http::{HeaderMap, Request};
use skep_storage::bucket::Cause;

use crate::container::Container;
use crate::credentials::COPY_SOURCE;

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

impl Container {
    /// Gives false if a whole blob has the name already.
    pub(crate) async fn copy_and_wait(&self, from: &str, to: &str) -> Result<bool, Cause> {
        // A second round follows the removal of what an earlier copy left when it failed.
        for _ in 0..2 {
            let request = Request::put(self.endpoint.url(to, &[])).header(COPY_SOURCE, self.endpoint.url(from, &[]));
            let started = match self.transport.send(request.header("if-none-match", "*"), String::new()).await {
                Ok(answer) => Some(answer.into_parts().0.headers),
                Err(error) if matches!(error.status(), Some(409 | 412)) => None,
                Err(error) => return Err(error.into()),
            };
            let is_ours = started.is_some();
            if self.has_arrived(to, started).await? {
                return Ok(is_ours);
            }
            self.delete_one(to).await?;
        }
        Err("the server gave up the copy".into())
    }

    /// Waits while a copy to the blob is pending, and tells whether the blob is whole.
    async fn has_arrived(&self, key: &str, mut known: Option<HeaderMap>) -> Result<bool, Cause> {
        let mut pause = FIRST_PAUSE;
        loop {
            let headers = match known.take() {
                Some(headers) => headers,
                None => {
                    self.transport
                        .send(Request::head(self.endpoint.url(key, &[])), String::new())
                        .await?
                        .into_parts()
                        .0
                        .headers
                }
            };
            match headers.get("x-ms-copy-status").map(|status| status.as_bytes()) {
                Some(b"pending") => tokio::time::sleep(pause).await,
                status => return Ok(!matches!(status, Some(b"failed" | b"aborted"))),
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
