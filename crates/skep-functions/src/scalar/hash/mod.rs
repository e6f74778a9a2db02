//! Hash codes, digests and ciphers.

mod bucket;
mod digest;

pub(super) use bucket::DEFINITIONS as BUCKET;
pub use bucket::{BucketingVersion, bucket_hash};
pub(super) use digest::{DEFINITIONS as DIGEST, hex_digest};
