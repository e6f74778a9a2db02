//! Tests of the adapter: faults on a scripted server, and all else on MinIO.

mod faults;
mod on_s3;
mod requests;

use skep_storage::{Configuration, Location};
use skep_storage_s3::S3Adapter;
use xtask::scripted::{Answer, Server, http, ok};

const SECRET: &str = "hunter2";

fn keys(server: &Server) -> Configuration {
    Configuration::default()
        .with("fs.s3a.endpoint", format!("http://{}", server.address))
        .with("fs.s3a.access.key", "ada")
        .with("fs.s3a.secret.key", SECRET)
        .with("fs.s3a.session.token", SECRET)
        .with("fs.s3a.retry.limit", "2")
}

fn scripted(answers: impl Into<Vec<Answer>>) -> (S3Adapter, Server) {
    let server = Server::start(answers);
    (S3Adapter::new(&keys(&server)).unwrap(), server)
}

fn at(path: &str) -> Location {
    Location::parse("s3a://b/").unwrap().join(path)
}

fn refusal(status: u16, code: &str) -> Answer {
    http(status, "", &format!("<Error><Code>{code}</Code><Message>No.</Message><Token-0>{SECRET}</Token-0></Error>"))
}

/// A page of objects with their sizes.
fn listing<K: AsRef<str>>(objects: impl IntoIterator<Item = (K, u64)>, next: Option<&str>) -> Answer {
    let rest = "<LastModified>2024-05-01T10:00:00.123Z</LastModified><ETag>&quot;e&quot;</ETag>";
    let object =
        |(key, size): (K, u64)| format!("<Contents><Key>{}</Key><Size>{size}</Size>{rest}</Contents>", key.as_ref());
    let (objects, is_cut) = (String::from_iter(objects.into_iter().map(object)), next.is_some());
    let token = format!("<NextContinuationToken>{}</NextContinuationToken>", next.unwrap_or_default());
    ok(&format!("<ListBucketResult><IsTruncated>{is_cut}</IsTruncated>{token}{objects}</ListBucketResult>"))
}

/// The answer to a HEAD.
fn object(size: u64) -> Answer {
    let version = "ETag: \"e\"\r\nLast-Modified: Wed, 01 May 2024 10:00:00 GMT";
    Answer::Raw(format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {size}\r\n{version}\r\n\r\n"))
}

fn missing() -> Answer {
    http(404, "", "")
}

fn upload_begun() -> Answer {
    ok("<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>")
}
