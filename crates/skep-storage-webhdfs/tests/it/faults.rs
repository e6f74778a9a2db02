//! What the adapter makes of servers that fail.

use object_store::ObjectStoreExt;
use skep_storage::{Configuration, StorageAdapter};
use skep_storage_webhdfs::WebHdfsAdapter;

use crate::scripted::*;
use crate::support::*;

const TOKEN: &str = "s3cr3t-t0ken";

fn hasty() -> Configuration {
    as_user("ada").with("skep.storage.webhdfs.retry-for", "100ms")
}

fn patient() -> WebHdfsAdapter {
    adapter(&as_user("ada"))
}

fn status(name: &str, length: u64) -> String {
    format!(r#"{{"pathSuffix":"{name}","type":"FILE","length":{length},"modificationTime":1,"fileId":7}}"#)
}

fn file(length: u64) -> Answer {
    ok(&format!(r#"{{"FileStatus":{}}}"#, status("", length)))
}

fn page(name: &str, remaining: u32) -> Answer {
    let listing = format!(r#"{{"FileStatuses":{{"FileStatus":[{}]}}}}"#, status(name, 0));
    ok(&format!(r#"{{"DirectoryListing":{{"partialListing":{listing},"remainingEntries":{remaining}}}}}"#))
}

fn missing() -> Answer {
    exception(404, "FileNotFoundException", "no such file")
}

fn no() -> Answer {
    ok(r#"{"boolean":false}"#)
}

fn send_to(address: &str) -> Answer {
    redirect(&format!("http://{address}/webhdfs/v1/f?op=X&offset=0"))
}

#[tokio::test]
async fn passing_faults_are_tried_again() {
    let retriable = exception(403, "RetriableException", "starting");
    for fault in [http(503, "", ""), http(429, "Retry-After: 0\r\n", ""), cut("{"), lost(), retriable] {
        let server = Server::start([fault, page("f", 0)]);
        assert_eq!(names(&patient(), &server.at("d")).await, ["f"]);
    }
}

#[tokio::test]
async fn a_listing_that_fails_is_never_empty() {
    for (answer, wanted) in [
        (http(500, "", ""), "status 500"),
        (http(404, "", "<html>not found</html>"), "status 404"),
        (http(401, "", ""), "status 401"),
        (exception(403, "AccessControlException", "denied"), "denied"),
        (ok("<html>log in</html>"), "not WebHDFS's JSON"),
        (ok("{}"), "not WebHDFS's JSON"),
        (redirect("/login"), "status 307"),
        (cut("{"), "connection"),
        (page("../other", 0), "lists the name"),
        (page("same", 1), "do not advance"),
    ] {
        let server = Server::start([answer]);
        fails(adapter(&hasty()).list_data_files(&[server.at("d")]).await, wanted);
    }
    let (address, _kept) = dead_address();
    fails(adapter(&hasty()).list(&at(&format!("webhdfs://{address}/d"))).await, "refused");
}

#[tokio::test]
async fn a_silent_server_times_out() {
    let server = Server::start([Answer::Silence]);
    let hdfs = adapter(&hasty().with("dfs.webhdfs.socket.read-timeout", "50ms"));
    fails(hdfs.list(&server.at("d")).await, "timed out");
}

#[tokio::test]
async fn a_refusal_is_not_tried_again() {
    let server = Server::start([exception(500, "AccessControlException", "denied")]);
    fails(patient().stat(&server.at("f")).await, "denied");
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn the_active_name_node_is_found_and_remembered() {
    let (dead, _kept) = dead_address();
    let standby = Server::start([exception(403, "SecurityException", "InvalidToken: StandbyException")]);
    let active = Server::start([file(3)]);
    let servers = format!("http://{dead},http://{},http://{}/gateway", standby.address, active.address);
    let hdfs = adapter(&hasty().with("skep.storage.webhdfs.endpoint.prod", servers));
    for _ in 0..3 {
        assert_eq!(hdfs.stat(&at("hdfs://prod/k=a%3Ab +;")).await.unwrap().unwrap().size, 3);
    }
    assert_eq!(standby.requests().len(), 1);
    let wanted = "GET /gateway/webhdfs/v1/k=a%253Ab%20%2B%3B?op=GETFILESTATUS&user.name=ada ";
    assert!(active.requests()[2].starts_with(wanted), "{:?}", active.requests());
}

#[tokio::test]
async fn pages_follow_each_other_or_else_all_is_listed_at_once() {
    let server = Server::start([page("a&b+", 1), http(502, "", ""), page("c", 0)]);
    assert_eq!(names(&patient(), &server.at("d")).await, ["a&b+", "c"]);
    assert!(server.requests()[2].contains("&startAfter=a%26b%2B&"));

    // HttpFS would take " a" for "a", and skip all between them.
    let unknown = exception(400, "IllegalArgumentException", "Invalid value for webhdfs parameter \"op\"");
    for first in [unknown, page(" a", 1)] {
        let all = ok(&format!(r#"{{"FileStatuses":{{"FileStatus":[{}]}}}}"#, status("f", 0)));
        assert_eq!(names(&patient(), &Server::start([first, all]).at("d")).await, ["f"]);
    }
}

#[tokio::test]
async fn false_is_an_error_unless_an_earlier_attempt_took_effect() {
    let declined = Server::start([missing(), no(), file(1), no(), file(1)]);
    fails(patient().rename(&declined.at("a"), &declined.at("b")).await, "declined RENAME");
    fails(patient().delete(&declined.at("a")).await, "declined DELETE");

    let repeated = Server::start([missing(), lost(), no(), missing(), lost(), no(), missing()]);
    patient().rename(&repeated.at("a"), &repeated.at("b")).await.unwrap();
    patient().delete(&repeated.at("b")).await.unwrap();
    assert_eq!(repeated.requests().len(), 7);
}

#[tokio::test]
async fn a_repeated_write_replaces_only_its_own_start() {
    for (found, is_ours) in [("ro", true), ("no", false)] {
        let exists = exception(403, "FileAlreadyExistsException", "exists");
        let data = Server::start([lost(), exists, ok(found), http(201, "", "")]);
        let there = || send_to(&data.address);
        let name = Server::start([there(), there(), file(2), there(), file(2), there()]);
        assert_eq!(write(&patient(), &name.at("f"), "rows").await.is_ok(), is_ours);
        assert_eq!(name.requests().iter().any(|request| request.contains("overwrite=true")), is_ours);
    }
}

#[tokio::test]
async fn a_dead_data_node_is_left_out() {
    let (dead, _kept) = dead_address();
    let data = Server::start([http(201, "", "")]);
    let none_left = exception(403, "IOException", "Failed to find datanode");
    let name = Server::start([send_to(&dead), none_left, send_to(&data.address)]);
    write(&patient(), &name.at("f"), "rows").await.unwrap();
    let excludes = name.requests().into_iter().map(|request| request.contains("excludedatanodes=127.0.0.1"));
    assert_eq!(Vec::from_iter(excludes), [false, true, false]);
    assert!(data.requests()[0].ends_with("\r\n\r\nrows"));
}

#[tokio::test]
async fn a_stream_that_breaks_or_stalls_fails_the_write() {
    for fault in [lost(), Answer::Silence] {
        let data = Server::start([fault]);
        let name = Server::start([send_to(&data.address)]);
        let hdfs = adapter(&hasty().with("dfs.webhdfs.socket.read-timeout", "1s"));
        let mut writer = hdfs.create_file(&name.at("f")).await.unwrap();
        let (piece, mut accepted) = (bytes::Bytes::from(vec![0; 1 << 20]), 0);
        while writer.write(piece.clone()).await.is_ok() {
            accepted += 1;
            assert!(accepted < 64, "the writer holds on to what the server does not take");
        }
        fails(writer.finish().await, "cannot write");
    }
}

#[tokio::test]
async fn a_cut_download_is_taken_up_and_never_passes_for_whole() {
    let data = Server::start([cut("01"), ok("234"), ok("56789")]);
    let there = || send_to(&data.address);
    let name = Server::start([file(10), there(), file(10), there(), file(10), there(), file(10)]);
    assert_eq!(read(&patient(), &name.at("f")).await, "0123456789");
    assert!(name.requests()[5].contains("offset=5&length=5"));

    let script = (0..4).flat_map(|_| [file(10), ok("")]).chain([file(10)]);
    let httpfs = Server::start(Vec::from_iter(script));
    let store = patient().object_store(&httpfs.at("")).unwrap();
    fails(store.get(&httpfs.at("f").key().unwrap()).await.unwrap().bytes().await, "lacks 10 bytes");
}

#[tokio::test]
async fn a_second_read_goes_straight_to_the_data_node() {
    let data = Server::start([ok("01")]);
    let (name, hdfs) = (Server::start([file(2), send_to(&data.address), file(2)]), patient());
    for _ in 0..2 {
        assert_eq!(read(&hdfs, &name.at("f")).await, "01");
    }
    assert_eq!(name.requests().iter().filter(|request| request.contains("op=OPEN")).count(), 1);
}

fn with_token(server: &Server) -> WebHdfsAdapter {
    adapter(&hasty().with(format!("skep.storage.webhdfs.token.{}", server.address), TOKEN))
}

#[tokio::test]
async fn no_error_holds_a_token() {
    let (dead, _kept) = dead_address();
    let onward = redirect(&format!("http://{dead}/webhdfs/v1/f?delegation={TOKEN}"));
    let elsewhere = redirect(&format!("http://{dead}/login?back={TOKEN}"));
    for answer in [exception(400, "IllegalArgumentException", TOKEN), http(502, "", TOKEN), lost(), onward, elsewhere] {
        let server = Server::start([answer]);
        let hdfs = with_token(&server);
        let printed = fails(write(&hdfs, &server.at("f"), "rows").await, "cannot write");
        assert!(!format!("{printed} {hdfs:?}").contains(TOKEN), "{printed}");
        assert!(server.requests()[0].contains(TOKEN) && !server.requests()[0].contains("user.name"));
    }
}

#[tokio::test]
async fn a_token_goes_to_no_other_server() {
    let other = Server::start([http(201, "", ""), file(1)]);
    let own = Server::start([send_to(&other.address)]);
    let hdfs = with_token(&own);
    write(&hdfs, &own.at("f"), "rows").await.unwrap();
    hdfs.stat(&other.at("f")).await.unwrap();
    assert!(!other.requests().concat().contains(TOKEN));
}

#[cfg(not(feature = "kerberos"))]
#[tokio::test]
async fn a_demand_for_kerberos_names_the_feature() {
    let server = Server::start([http(401, "WWW-Authenticate: Negotiate\r\n", "")]);
    fails(patient().list(&server.at("d")).await, "feature `kerberos`");
}
