//! Against a real KDC, and an HDFS that demands Kerberos and TLS. The environment gives ada's keytab to GSSAPI.

use skep_storage::{Configuration, StorageAdapter, conformance};

use crate::support::*;

/// The name is wrong on purpose: only the ticket or the token may count.
fn secure_site() -> Configuration {
    as_user("nobody")
        .with_variable("HADOOP_CONF_DIR", variable("KERBEROS_CONF"))
        .with("skep.storage.webhdfs.certificates", variable("KERBEROS_CERTIFICATE"))
}

#[tokio::test]
#[ignore = "needs a KDC: cargo xtask interop kerberos"]
async fn a_secure_name_service_conforms() {
    conformance::run(&adapter(&secure_site()), &at("hdfs://skep/tmp")).await.unwrap();
}

#[tokio::test]
#[ignore = "needs a KDC: cargo xtask interop kerberos"]
async fn a_ticket_and_a_token_both_stand_for_their_owner() {
    let with_token = secure_site().with("skep.storage.webhdfs.token.skep", variable("KERBEROS_TOKEN"));
    for hdfs in [adapter(&secure_site()), adapter(&with_token)] {
        let file = scratch(&hdfs, "swebhdfs://skep/tmp").await.child("f");
        write(&hdfs, &file, "rows").await.unwrap();
        assert_eq!(read(&hdfs, &file).await, "rows");
        fails(hdfs.check_writable(&at("hdfs://skep/")).await, "Permission denied: user=ada");
    }
}

#[tokio::test]
#[ignore = "needs a KDC: cargo xtask interop kerberos"]
async fn a_wrong_token_is_refused_and_not_repeated() {
    // The token's password follows an identifier of about 50 characters.
    let mut token = variable("KERBEROS_TOKEN");
    token.replace_range(60..68, "AAAAAAAA");
    let hdfs = adapter(&secure_site().with("skep.storage.webhdfs.token.skep", &token));
    assert!(!fails(hdfs.list(&at("hdfs://skep/tmp")).await, "cannot list").contains(&token));
}
