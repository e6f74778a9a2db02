//! What clients may hold, and for how long.

use std::time::Duration;

use skep_thrift::Message;
use tokio::time::timeout;

use crate::lab::{BOUNDLESS, ENDLESS, Lab, PATIENCE, eventually, numbers, refusal, text};

const BRIEF: Duration = Duration::from_millis(300);

#[tokio::test]
async fn a_connection_past_the_limit_is_closed_until_another_ends() {
    let lab = Lab::limited(|limits| limits.connections = 1).await;
    let first = lab.client().await;
    assert!(lab.connect("").await.is_err());
    drop(first);
    eventually(async || lab.connect("").await.is_ok()).await;
}

#[tokio::test]
async fn sessions_are_limited_for_each_user_and_in_all() {
    let lab = Lab::limited(|limits| (limits.sessions, limits.sessions_of_a_user) = (2, 1)).await;
    let (ada, bob) = (lab.connect(";user=ada").await.unwrap(), lab.connect(";user=bob").await.unwrap());
    assert_eq!(refusal(lab.connect(";user=eve").await), "08004 the server has its limit of 2 open sessions");
    bob.close().await.unwrap();
    assert_eq!(refusal(lab.connect(";user=ada").await), "08004 ada has its limit of 1 open sessions");
    drop(ada);
    eventually(async || lab.connect(";user=ada").await.is_ok()).await;
}

#[tokio::test]
async fn a_statement_that_was_read_but_never_closed_makes_room_for_a_new_one() {
    let lab = Lab::limited(|limits| limits.operations = 2).await;
    let client = lab.client().await;
    let (mut unread, mut read) = (client.execute("SELECT 1").await.unwrap(), client.execute("SELECT 2").await.unwrap());
    assert_eq!(refusal(client.execute("SELECT 3").await), "HY014 the session has its limit of 2 open statements");
    while read.fetch().await.unwrap().is_some() {}
    assert_eq!(text(&client, "SELECT 3").await, "3");
    assert!(unread.fetch().await.unwrap().is_some());
}

#[tokio::test]
async fn a_request_past_the_limit_is_told_so() {
    let lab = Lab::limited(|limits| limits.request_bytes = 1000).await;
    for transport in ["", ";auth=noSasl", ";transportMode=http"] {
        let client = lab.connect(transport).await.unwrap();
        let said = client.query(&format!("SELECT '{}'", "x".repeat(1000))).await.unwrap_err().to_string();
        assert!(said.contains("1000 bytes"), "{said}");
    }
}

#[tokio::test]
async fn a_client_that_stalls_loses_its_connection() {
    let lab = Lab::limited(|limits| (limits.log_in, limits.transfer) = (BRIEF, BRIEF)).await;
    let half_a_call = &Message::call("OpenSession", 0, Default::default()).encode()[..9];
    let half_a_body = b"POST /cliservice HTTP/1.1\r\nHost: localhost\r\n\
        Content-Type: application/x-thrift\r\nContent-Length: 9\r\n\r\nx";
    for start in [&b""[..], b"\x01\0\0", half_a_call, b"POST /cli", half_a_body] {
        let said = lab.socket().await.last_words(start).await;
        assert!(said.is_empty() || said.starts_with("HTTP/1.1 408"), "{said}");
    }
    let mut socket = lab.socket().await;
    socket.open("ada", "").await;
    assert_eq!(socket.last_words(half_a_call).await, "");
}

#[tokio::test]
async fn the_longest_times_are_no_limit() {
    let lab = Lab::limited(|limits| [limits.log_in, limits.transfer, limits.idle] = [Duration::MAX; 3]).await;
    for transport in ["", ";transportMode=http"] {
        assert_eq!(text(&lab.connect(transport).await.unwrap(), "SELECT 1").await, "1");
    }
}

#[tokio::test]
async fn idle_connections_and_sessions_end_unless_a_statement_runs() {
    let lab = Lab::limited(|limits| limits.idle = Duration::from_secs(1)).await;
    let mut running = lab.client().await.execute(ENDLESS).await.unwrap();
    let over_http = lab.connect(";transportMode=http").await.unwrap();
    for _ in 0..2 {
        let mut socket = lab.socket().await;
        socket.open("ada", "").await;
        assert_eq!(socket.last_words(b"").await, "");
    }
    assert!(refusal(over_http.query("SELECT 1").await).starts_with("08003 Invalid SessionHandle"));
    running.cancel().await.unwrap();
    assert_eq!(refusal(running.wait().await), "HY008 the statement was cancelled");
}

#[tokio::test]
async fn a_stopping_server_takes_no_new_work_and_lets_results_be_fetched() {
    let mut lab = Lab::limited(|limits| limits.drain = PATIENCE * 2).await;
    let client = lab.client().await;
    let mut open = client.execute(&numbers(50_000)).await.unwrap();
    lab.stop.take();
    eventually(async || lab.connect("").await.is_err()).await;
    assert_eq!(refusal(client.query("SELECT 1").await), "08004 the server is shutting down");
    let mut rows = 0;
    while let Some(batch) = open.fetch().await.unwrap() {
        rows += batch.num_rows();
    }
    assert_eq!(rows, 50_000);
    timeout(PATIENCE, lab.running).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_stopping_server_cancels_what_outlasts_the_drain() {
    let mut lab = Lab::limited(|limits| limits.drain = BRIEF).await;
    let client = lab.client().await;
    let (mut running, _unread) = (client.execute(ENDLESS).await.unwrap(), client.execute(BOUNDLESS).await.unwrap());
    lab.stop.take();
    timeout(PATIENCE, lab.running).await.unwrap().unwrap();
    assert!(running.wait().await.is_err());
}
