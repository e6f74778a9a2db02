use skep_storage::object_store::ObjectStoreExt;
use skep_storage::{Configuration, Location, StorageAdapter};
use skep_storage_azure::AzureAdapter;
use xtask::scripted::{Answer, Server, cut, http, lost, ok};

const SECRET: &str = "hunter2";

fn adapter(server: &Server) -> AzureAdapter {
    let keys = Configuration::default()
        .with("skep.storage.azure.endpoint", format!("http://{}", server.address))
        .with("fs.azure.sas.fixed.token", format!("?sv=1&sig={SECRET}"))
        .with("fs.azure.io.retry.max.retries", "1");
    AzureAdapter::new(&keys).unwrap()
}

fn at(path: &str) -> Location {
    Location::parse("wasbs://c@a.blob.core.windows.net/").unwrap().join(path)
}

fn refusal(status: u16, code: &str) -> Answer {
    http(status, "", &format!("<Error><Code>{code}</Code><Detail>sig={SECRET}</Detail></Error>"))
}

/// A name that ends in a slash is a directory of a hierarchical namespace.
fn listing(names: &[&str], next: &str) -> Answer {
    let blob = |name: &&str| {
        let kind = if name.ends_with('/') { "directory" } else { "file" };
        let version = "<Last-Modified>Wed, 01 May 2024 10:00:00 GMT</Last-Modified><Content-Length>0</Content-Length>";
        let name = name.trim_end_matches('/');
        format!("<Blob><Name>{name}</Name><Properties>{version}<ResourceType>{kind}</ResourceType></Properties></Blob>")
    };
    let blobs = String::from_iter(names.iter().map(blob));
    ok(&format!(
        "\u{feff}<EnumerationResults><Blobs>{blobs}</Blobs><NextMarker>{next}</NextMarker></EnumerationResults>"
    ))
}

fn copy(status: &str) -> Answer {
    http(202, &format!("x-ms-copy-status: {status}\r\n"), "")
}

fn one_byte() -> Answer {
    let version = "ETag: \"e\"\r\nLast-Modified: Wed, 01 May 2024 10:00:00 GMT\r\nContent-Range: bytes 0-0/1\r\n";
    http(206, version, "x")
}

fn methods(server: &Server) -> Vec<String> {
    server.request_lines().iter().filter_map(|line| line.split('?').next()).map(Into::into).collect()
}

#[tokio::test]
async fn a_listing_goes_on_after_faults_and_empty_pages() {
    let answers = [refusal(503, "ServerBusy"), listing(&[], "1"), cut("<Enum"), listing(&["t/d/", "t/d/f"], "")];
    let files = adapter(&Server::start(answers)).list_data_files(&[at("t")]).await.unwrap().concat();
    assert_eq!(Vec::from_iter(files.into_iter().map(|file| file.location)), [at("t/d/f")]);
}

#[tokio::test]
async fn a_store_that_fails_or_refuses_is_an_error_without_the_signature() {
    for answer in
        [refusal(404, "ContainerNotFound"), refusal(403, "AuthenticationFailed"), refusal(500, "Internal"), lost()]
    {
        let server = Server::start([answer]);
        let azure = adapter(&server);
        let store = azure.object_store(&at("")).unwrap();
        let errors = (
            azure.list_data_files(&[at("t")]).await.unwrap_err(),
            store.put(&"f".into(), "x".into()).await.unwrap_err(),
        );
        let shown = format!("{errors:?} {azure:?} {store:?}");
        assert!(!shown.contains(SECRET) && server.requests().iter().all(|request| request.contains(SECRET)), "{shown}");
    }
}

#[tokio::test]
async fn a_source_goes_only_when_its_copy_is_done() {
    let server = Server::start([one_byte(), copy("pending"), copy("pending"), copy("success"), ok("")]);
    adapter(&server).rename(&at("a"), &at("b")).await.unwrap();
    assert_eq!(methods(&server), ["HEAD /c/a", "PUT /c/b", "HEAD /c/b", "HEAD /c/b", "DELETE /c/a"]);
    assert!(server.requests()[1].contains(&format!("/c/a?sv=1&sig={SECRET}")));
}

#[tokio::test]
async fn a_source_stays_if_its_copy_fails() {
    let server = Server::start([one_byte(), copy("failed")]);
    adapter(&server).rename(&at("a"), &at("b")).await.unwrap_err();
    assert!(!methods(&server).contains(&"DELETE /c/a".into()));
}

#[tokio::test]
async fn a_copy_whose_answer_was_lost_is_recognised() {
    let server = Server::start([one_byte(), lost(), refusal(409, "BlobAlreadyExists"), copy("success"), one_byte()]);
    adapter(&server).rename(&at("a"), &at("b")).await.unwrap();
    assert_eq!(methods(&server).last().unwrap(), "DELETE /c/a");
}

#[tokio::test]
async fn real_directories_are_deleted_from_the_inside_out() {
    let server = Server::start([listing(&[".skep-1/", ".skep-1/d/", ".skep-1/d/f", ".skep-12/"], ""), ok("")]);
    adapter(&server).delete(&at(".skep-1")).await.unwrap();
    assert_eq!(methods(&server)[1..], ["DELETE /c/.skep-1/d/f", "DELETE /c/.skep-1/d", "DELETE /c/.skep-1"]);
}

#[test]
fn a_location_needs_a_container_and_an_account() {
    let azure = AzureAdapter::new(&Configuration::default()).unwrap();
    for text in ["abfs://c/t", "abfs://c@a.example.org/t", "abfs://c?x@a/t", "abfs://@a/t"] {
        assert!(azure.canonical(&Location::parse(text).unwrap()).is_err(), "{text}");
    }
}
