use skep_storage::object_store::ObjectStoreExt;
use skep_storage::{StorageAdapter, background};
use xtask::scripted::{cut, lost};

use super::*;

async fn files(s3: &S3Adapter) -> Result<usize, String> {
    Ok(s3.list_data_files(&[at("t")]).await.map_err(|error| error.to_string())?.concat().len())
}

async fn write_two_parts(s3: &S3Adapter) -> skep_storage::Result<()> {
    let mut file = s3.create_file(&at("f")).await?;
    file.write(vec![0; 9 << 20].into()).await?;
    file.finish().await
}

fn part_taken() -> Answer {
    http(200, "ETag: \"p\"\r\n", "")
}

#[tokio::test]
async fn faults_that_pass_are_retried() {
    for fault in [refusal(500, "InternalError"), refusal(503, "SlowDown"), refusal(429, "Busy"), cut("<List"), lost()] {
        let (s3, server) = scripted([fault, listing([("t/f", 1)], None)]);
        assert_eq!((files(&s3).await, server.requests().len()), (Ok(1), 2));
    }
}

#[tokio::test]
async fn a_store_that_fails_or_refuses_is_never_an_empty_table() {
    for (answer, wanted, requests) in [
        (refusal(404, "NoSuchBucket"), "NoSuchBucket", 1),
        (refusal(403, "AccessDenied"), "AccessDenied", 1),
        (refusal(503, "SlowDown"), "SlowDown", 3),
        (lost(), "no answer", 3),
        (ok("<html>Welcome</html>"), "unexpected answer", 1),
        (ok("<ListBucketResult><IsTruncated>false</IsTruncated>"), "ends early", 1),
        (ok("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"), "NextContinuationToken", 1),
        (listing([("t/f", 1)], Some("same")), "same page", 2),
        (http(307, "Location: /elsewhere\r\n", ""), "307", 1),
    ] {
        let (s3, server) = scripted([answer]);
        let error = files(&s3).await.unwrap_err();
        assert!(error.contains("s3a://b/t") && error.contains(wanted), "{error}");
        assert_eq!(server.requests().len(), requests, "{error}");
    }
}

#[tokio::test]
async fn a_silent_server_times_out() {
    let server = Server::start([Answer::Silence]);
    let s3 = S3Adapter::new(&keys(&server).with("fs.s3a.connection.timeout", "50ms")).unwrap();
    assert!(files(&s3).await.unwrap_err().contains("timed out"));
}

#[tokio::test]
async fn a_missing_bucket_is_not_a_missing_file() {
    let (s3, _server) = scripted([missing(), refusal(404, "NoSuchBucket")]);
    assert!(s3.stat(&at("t")).await.is_err());
    assert!(s3.rename(&at("a"), &at("b")).await.is_err());
}

#[tokio::test]
async fn no_error_or_debug_output_has_a_secret() {
    let (s3, _server) = scripted([refusal(400, "InvalidToken")]);
    let store = s3.object_store(&at("")).unwrap();
    let errors = (s3.list(&at("t")).await, store.get(&"f".into()).await, write_two_parts(&s3).await);
    let shown = format!("{errors:?} {s3:?} {store:?} {:?}", s3.bucket(&at("")));
    assert!(shown.contains("InvalidToken") && !shown.contains(SECRET), "{shown}");
}

#[tokio::test]
async fn a_cut_download_is_taken_up_where_it_ended() {
    let version = "ETag: \"e\"\r\nLast-Modified: Wed, 01 May 2024 10:00:00 GMT\r\n";
    let start = Answer::Raw(format!("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n{version}\r\nabc"));
    let (s3, server) = scripted([start, http(206, &format!("{version}Content-Range: bytes 3-5/6\r\n"), "def")]);
    let answer = s3.object_store(&at("")).unwrap().get(&"f".into()).await.unwrap();
    assert_eq!(answer.bytes().await.unwrap(), "abcdef");
    assert!(server.requests()[1].contains("range: bytes=3-5"));
}

#[tokio::test]
async fn an_upload_that_fails_is_aborted() {
    let server = Server::answering(|request| match &request[..4] {
        "POST" => upload_begun(),
        "PUT " => refusal(403, "AccessDenied"),
        _ => ok(""),
    });
    assert!(write_two_parts(&S3Adapter::new(&keys(&server)).unwrap()).await.is_err());
    assert!(server.request_lines().contains(&"DELETE /b/f?uploadId=u".into()));
}

#[tokio::test]
async fn an_upload_that_is_dropped_is_aborted() {
    let (s3, server) = scripted([upload_begun(), part_taken()]);
    let mut file = s3.create_file(&at("f")).await.unwrap();
    file.write(vec![0; 9 << 20].into()).await.unwrap();
    drop(file);
    background::finished().await;
    assert!(server.request_lines().contains(&"DELETE /b/f?uploadId=u".into()));
}

#[tokio::test]
async fn a_completion_whose_answer_was_lost_has_succeeded() {
    let (s3, server) =
        scripted([upload_begun(), part_taken(), part_taken(), lost(), refusal(404, "NoSuchUpload"), object(9 << 20)]);
    write_two_parts(&s3).await.unwrap();
    assert_eq!(server.request_lines().last().unwrap(), "HEAD /b/f");
}

#[tokio::test]
async fn a_source_stays_if_its_copy_fails_under_a_status_of_success() {
    let (s3, server) = scripted([object(1), missing(), refusal(200, "InternalError")]);
    assert!(s3.rename(&at("a"), &at("b")).await.unwrap_err().to_string().contains("InternalError"));
    // The last look asks whether an earlier attempt has taken the source away.
    assert_eq!(server.request_lines(), ["HEAD /b/a", "HEAD /b/b", "PUT /b/b", "PUT /b/b", "PUT /b/b", "HEAD /b/a"]);
}

#[tokio::test]
async fn a_key_that_a_bulk_delete_refuses_is_an_error() {
    let partly = ok("<DeleteResult><Error><Key>b</Key><Code>AccessDenied</Code></Error></DeleteResult>");
    let (s3, _server) = scripted([partly]);
    let error = s3.bucket(&at("")).unwrap().delete(&["a".into(), "b".into()]).await.unwrap_err();
    assert_eq!(error.to_string(), "b: AccessDenied");
}

#[tokio::test]
async fn a_place_where_objects_cannot_be_deleted_is_not_writable() {
    let (s3, _server) = scripted([part_taken(), refusal(403, "AccessDenied")]);
    assert!(s3.check_writable(&at("t")).await.unwrap_err().to_string().contains("AccessDenied"));
}
