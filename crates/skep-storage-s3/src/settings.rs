//! Where a bucket is and how its objects are written.

use http::{HeaderMap, HeaderValue};
use skep_storage::{Configuration, Result};
use skep_storage_cloud::{Endpoint, Keys, Patience};

use crate::profile::Profile;

/// S3's limits on one part, and on one copy.
const SMALLEST_PART: u64 = 5 << 20;
const LARGEST_COPY: u64 = 5 << 30;

/// The `fs.s3a.*` keys as they apply to one bucket.
pub(crate) fn keys<'a>(configuration: &'a Configuration, bucket: &'a str) -> Keys<'a> {
    Keys::new(configuration, move |name| {
        let older: &[&str] = match name {
            "access.key" => &["fs.s3n.awsAccessKeyId", "fs.s3.awsAccessKeyId"],
            "secret.key" => &["fs.s3n.awsSecretAccessKey", "fs.s3.awsSecretAccessKey"],
            "encryption.algorithm" => &["server-side-encryption-algorithm"],
            "encryption.key" => &["server-side-encryption.key"],
            _ => &[],
        };
        let (whole, names): (Vec<_>, Vec<_>) =
            [name].into_iter().chain(older.iter().copied()).partition(|name| name.starts_with("fs."));
        let own = names.iter().map(|name| format!("fs.s3a.bucket.{bucket}.{name}"));
        own.chain(names.iter().map(|name| format!("fs.s3a.{name}"))).chain(whole.into_iter().map(Into::into)).collect()
    })
}

#[derive(Debug)]
pub(crate) struct Settings {
    /// The bucket's own URL.
    pub(crate) endpoint: Endpoint,
    /// Whether the bucket is in the host's name.
    pub(crate) is_hosted: bool,
    /// The service's URL.
    pub(crate) service: Endpoint,
    pub(crate) region: String,
    pub(crate) patience: Patience,
    pub(crate) requester_pays: bool,
    pub(crate) deletes_in_bulk: bool,
    /// A larger object is copied in parts.
    pub(crate) largest_copy: u64,
    pub(crate) copied_part: u64,
    /// What each request that makes an object says of it.
    pub(crate) object_headers: HeaderMap,
}

pub(crate) fn is_region(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

impl Settings {
    pub(crate) fn read(keys: &Keys, profile: &Profile, bucket: &str) -> Result<Self> {
        let variable = |names: &[&str]| names.iter().find_map(|name| keys.configuration().variable(name));
        let secure = keys.flag("connection.ssl.enabled")?.unwrap_or(true);
        let given =
            keys.text("endpoint")?.or_else(|| variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]));
        let given = given.or_else(|| profile.get("endpoint_url"));
        let given = given.map(|text| Endpoint::parse("fs.s3a.endpoint", &text, secure)).transpose()?;
        let region = keys.text("endpoint.region")?.or_else(|| region_in(given.as_ref()?.domain()?));
        let region =
            region.or_else(|| variable(&["AWS_REGION", "AWS_DEFAULT_REGION"])).or_else(|| profile.get("region"));
        let region = region.unwrap_or_else(|| "us-east-1".into());
        if !is_region(&region) {
            return Err(skep_storage::Error::setting("fs.s3a.endpoint.region", "it takes a name such as eu-west-1"));
        }
        let service = match given.filter(|given| given.domain() != Some("s3.amazonaws.com")) {
            Some(given) => given,
            None => Endpoint::parse("fs.s3a.endpoint.region", &amazon_host("s3", &region), secure)?,
        };
        // Other stores seldom have a host for each bucket, and no certificate covers a bucket's name with a dot.
        let suits_host = service.domain().is_some_and(|domain| domain.contains(".amazonaws.com"))
            && bucket.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
        let is_hosted =
            keys.flag("path.style.access")?.map_or(suits_host, |by_path| !by_path) && service.domain().is_some();
        let own = if is_hosted {
            service.to_string().replacen("://", &format!("://{bucket}."), 1)
        } else {
            service.url(bucket, &[])
        };
        Ok(Self {
            endpoint: Endpoint::parse("fs.s3a.endpoint", &own, secure)?,
            is_hosted,
            service,
            region,
            patience: Patience::new(keys.count("retry.limit")?, keys.time("connection.timeout")?),
            requester_pays: keys.flag("requester.pays.enabled")?.unwrap_or(false),
            deletes_in_bulk: keys.flag("multiobjectdelete.enable")?.unwrap_or(true),
            largest_copy: keys.size("multipart.threshold")?.unwrap_or(128 << 20).clamp(SMALLEST_PART, LARGEST_COPY),
            copied_part: keys.size("multipart.size")?.unwrap_or(64 << 20).clamp(SMALLEST_PART, LARGEST_COPY),
            object_headers: object_headers(keys)?,
        })
    }
}

pub(crate) fn amazon_host(service: &str, region: &str) -> String {
    format!("{service}.{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" })
}

/// The region of `s3.eu-west-1.amazonaws.com` and its like.
fn region_in(domain: &str) -> Option<String> {
    let labels = domain.split_once(".amazonaws.com")?.0.rsplit('.');
    let mut names = labels.map(|label| label.trim_start_matches("s3-"));
    names.find(|name| name.matches('-').count() >= 2 && name.ends_with(|c: char| c.is_ascii_digit())).map(Into::into)
}

fn object_headers(keys: &Keys) -> Result<HeaderMap> {
    let header = |text: &str| HeaderValue::from_str(text).ok();
    let algorithm =
        keys.parsed("encryption.algorithm", "AES256, SSE-KMS or DSSE-KMS; others are not supported", |name| {
            header(match name {
                "AES256" | "SSE-S3" => "AES256",
                "SSE-KMS" => "aws:kms",
                "DSSE-KMS" => "aws:kms:dsse",
                _ => return None,
            })
        })?;
    let key = keys.parsed("encryption.key", "a KMS key's ARN", header)?;
    let key = key.filter(|_| algorithm.as_ref().is_some_and(|algorithm| algorithm != "AES256"));
    // Hadoop spells `bucket-owner-full-control` as `BucketOwnerFullControl`.
    let acl = keys.parsed("acl.default", "a canned ACL", |name| {
        let words = name.chars().flat_map(|c| c.is_ascii_uppercase().then_some('-').into_iter().chain([c]));
        header(words.collect::<String>().trim_start_matches('-').to_ascii_lowercase().as_str())
    })?;
    let class = keys.parsed("create.storage.class", "a storage class", |name| header(&name.to_ascii_uppercase()))?;
    let headers = [
        ("x-amz-server-side-encryption", algorithm),
        ("x-amz-server-side-encryption-aws-kms-key-id", key),
        ("x-amz-acl", acl),
        ("x-amz-storage-class", class),
    ];
    Ok(headers.into_iter().filter_map(|(name, value)| Some((http::HeaderName::from_static(name), value?))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bucket: &str, pairs: &[(&str, &str)]) -> Result<Settings> {
        let with = |all: Configuration, (key, value): &(&str, &str)| all.with(format!("fs.s3a.{key}"), *value);
        Settings::read(&keys(&pairs.iter().fold(Configuration::default(), with), bucket), &Profile::default(), bucket)
    }

    #[test]
    fn the_endpoint_and_the_region_follow_from_the_keys() {
        let place =
            |bucket, pairs| read(bucket, pairs).map(|found| format!("{} {}", found.endpoint, found.region)).unwrap();
        assert_eq!(place("b", &[]), "https://b.s3.us-east-1.amazonaws.com us-east-1");
        assert_eq!(
            place("a.b", &[("endpoint.region", "cn-north-1")]),
            "https://s3.cn-north-1.amazonaws.com.cn/a.b cn-north-1"
        );
        assert_eq!(
            place("b", &[("endpoint", "s3-eu-west-1.amazonaws.com")]),
            "https://b.s3-eu-west-1.amazonaws.com eu-west-1"
        );
        let own = [("endpoint", "all"), ("bucket.b.endpoint", "own:9000"), ("connection.ssl.enabled", "FALSE")];
        assert_eq!([place("b", &own), place("c", &own)], ["http://own:9000/b us-east-1", "http://all/c us-east-1"]);
    }

    #[test]
    fn objects_get_their_encryption_and_access() {
        let pairs =
            [("server-side-encryption-algorithm", "SSE-KMS"), ("encryption.key", "k"), ("acl.default", "PublicRead")];
        let headers = read("b", &pairs).unwrap().object_headers;
        assert_eq!(Vec::from_iter(headers.values()), ["aws:kms", "k", "public-read"]);
    }

    #[test]
    fn a_bad_value_is_refused_by_its_key_and_not_repeated() {
        for (key, value) in
            [("endpoint", "http://u:hunter2@h"), ("encryption.algorithm", "SSE-C"), ("retry.limit", "hunter2")]
        {
            let error = read("b", &[(key, value)]).unwrap_err().to_string();
            assert!(error.contains(key) && !error.contains("hunter2"), "{error}");
        }
    }
}
