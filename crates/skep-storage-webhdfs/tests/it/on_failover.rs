//! This changes which name node is active, so it has a cluster to itself.

use skep_storage::StorageAdapter;

use crate::support::*;

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop failover"]
async fn a_call_waits_for_the_other_name_node_to_take_over() {
    let hdfs = adapter(&site().with("skep.storage.webhdfs.retry-for", "2m"));
    let directory = scratch(&hdfs, "hdfs://skep/tmp").await;
    write(&hdfs, &directory.child("before"), "1").await.unwrap();

    hadoop("hdfs.tools.DFSHAAdmin", &["-transitionToStandby", "nn2"]);
    let takeover = std::thread::spawn(|| hadoop("hdfs.tools.DFSHAAdmin", &["-transitionToActive", "nn1"]));
    hdfs.rename(&directory.child("before"), &directory.child("during")).await.unwrap();
    takeover.join().unwrap();

    write(&hdfs, &directory.child("after"), "2").await.unwrap();
    assert_eq!(names(&hdfs, &directory).await, ["after", "during"]);
    assert_eq!(read(&hdfs, &directory.child("during")).await, "1");
}
