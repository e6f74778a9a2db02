//! Getting credentials from their source, and again before they expire.

use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, FixedOffset};
use object_store::RetryConfig;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, AwsCredential, AwsCredentialProvider};
use skep_storage::bucket::Cause;
use skep_storage_cloud::{Element, Endpoint, Patience, Transport};
use tokio::sync::Mutex;

use super::Source;
use crate::signing::Signature;

pub(super) const NONE_GIVEN: &str = "set fs.s3a.access.key and fs.s3a.secret.key, AWS_ACCESS_KEY_ID and \
    AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";
const RENEWED_EARLY_BY: Duration = Duration::from_secs(120);

type Dated = (Arc<AwsCredential>, Option<SystemTime>);

pub(crate) struct Credentials {
    origin: Origin,
    latest: Mutex<Option<Dated>>,
}

enum Origin {
    Anonymous,
    Fixed(Arc<AwsCredential>),
    Process(String),
    /// The request that assumes it.
    Role(Transport, String),
    Service {
        provider: AwsCredentialProvider,
        is_last_resort: bool,
    },
}

impl Credentials {
    /// `sts` is the service that lets roles be assumed.
    pub(crate) fn new(source: Source, sts: &Endpoint, region: &str, patience: Patience) -> Result<Self, Cause> {
        let service = |settings: Vec<(AmazonS3ConfigKey, String)>, is_last_resort| {
            let builder = AmazonS3Builder::new()
                .with_bucket_name("unused")
                .with_config(AmazonS3ConfigKey::StsEndpoint, sts.to_string())
                .with_retry(RetryConfig { max_retries: if is_last_resort { 1 } else { 4 }, ..RetryConfig::default() });
            let store = settings.into_iter().fold(builder, |all, (key, value)| all.with_config(key, value)).build();
            store.map(|store| Origin::Service { provider: Arc::clone(store.credentials()), is_last_resort })
        };
        let origin = match source {
            Source::Anonymous => Origin::Anonymous,
            Source::Fixed(keys) => Origin::Fixed(Arc::new(keys)),
            Source::Process(command) => Origin::Process(command),
            Source::WebIdentity(settings) | Source::Container(settings) => service(settings, false)?,
            Source::Instance(settings) => service(settings, true)?,
            Source::Role { arn, session, external_id, caller } => {
                let signature = Signature::new(Self::new(*caller, sts, region, patience)?, "sts", region);
                let query = [
                    ("Action", Some("AssumeRole")),
                    ("Version", Some("2011-06-15")),
                    ("RoleArn", Some(arn.as_str())),
                    ("RoleSessionName", Some(session.as_deref().unwrap_or("skep"))),
                    ("ExternalId", external_id.as_deref()),
                ];
                Origin::Role(Transport::new(sts.clone(), signature, patience), sts.url("", &query))
            }
        };
        Ok(Self { origin, latest: Mutex::default() })
    }

    /// There are none for anonymous access.
    pub(crate) async fn get(&self) -> Result<Option<Arc<AwsCredential>>, Cause> {
        let keys = match &self.origin {
            Origin::Anonymous => return Ok(None),
            Origin::Fixed(keys) => Arc::clone(keys),
            Origin::Process(command) => self.cached(run(command)).await?,
            Origin::Role(sts, url) => self.cached(assume(sts, url)).await?,
            Origin::Service { provider, is_last_resort: false } => provider.get_credential().await?,
            Origin::Service { provider, .. } => provider
                .get_credential()
                .await
                .map_err(|error| format!("{NONE_GIVEN}; the machine gave no role either: {error}"))?,
        };
        if [&keys.key_id].into_iter().chain(&keys.token).any(|text| text.contains(char::is_control)) {
            return Err("the access key or the session token holds a control character".into());
        }
        Ok(Some(keys))
    }

    async fn cached(&self, fetch: impl Future<Output = Result<Dated, Cause>>) -> Result<Arc<AwsCredential>, Cause> {
        let mut latest = self.latest.lock().await;
        match &*latest {
            Some((keys, end)) if end.is_none_or(|end| SystemTime::now() + RENEWED_EARLY_BY < end) => Ok(keys.clone()),
            _ => Ok(latest.insert(fetch.await?).0.clone()),
        }
    }
}

async fn run(command: &str) -> Result<Dated, Cause> {
    let mut process = tokio::process::Command::new("sh");
    let output = process.args(["-c", command]).stdin(Stdio::null()).kill_on_drop(true).output().await?;
    if !output.status.success() {
        return Err(format!("the profile's credential_process ended with {}", output.status).into());
    }
    let printed: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    dated(|name| printed[name].as_str()).ok_or_else(|| "the profile's credential_process printed no credentials".into())
}

async fn assume(sts: &Transport, url: &str) -> Result<Dated, Cause> {
    let answer = sts.send(http::Request::get(url), String::new()).await;
    let answer = answer.map_err(|error| format!("the role cannot be assumed: {error}"))?;
    let document = Element::parse(answer.body(), "AssumeRoleResponse")?;
    let keys = document.find("AssumeRoleResult/Credentials").and_then(|found| dated(|name| found.text(name)));
    keys.ok_or_else(|| "assuming the role gave no credentials".into())
}

/// A command and STS name the fields alike.
fn dated<'a>(field: impl Fn(&'static str) -> Option<&'a str>) -> Option<Dated> {
    let (key_id, secret_key) = (field("AccessKeyId")?.into(), field("SecretAccessKey")?.into());
    let end = field("Expiration").map(str::parse::<DateTime<FixedOffset>>).transpose().ok()?;
    Some((
        Arc::new(AwsCredential { key_id, secret_key, token: field("SessionToken").map(Into::into) }),
        end.map(Into::into),
    ))
}
