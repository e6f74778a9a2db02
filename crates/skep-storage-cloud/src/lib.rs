//! What Skep's S3 and Azure adapters share.
//!
//! A [`Transport`] carries the requests of `object_store` and of the adapter itself. It signs each attempt, retries,
//! and cuts a refusal down to its code and message. So no credential is in a URL that an error could show, or comes
//! back in one by a server's echo.
//!
//! ```
//! let reply = skep_storage_cloud::Element::parse(b"<Error><Code>SlowDown</Code></Error>", "Error")?;
//! assert_eq!(reply.text("Code"), Some("SlowDown"));
//! # Ok::<(), skep_storage_cloud::Error>(())
//! ```

mod endpoint;
mod error;
mod keys;
mod state;
mod transport;
mod xml;

pub use endpoint::{Endpoint, encode_key};
pub use error::Error;
pub use keys::Keys;
pub use state::{Cache, Probes};
pub use transport::{Patience, Signer, Transport};
pub use xml::Element;
