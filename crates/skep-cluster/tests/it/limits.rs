//! What executors do not get, see or have room for.

use std::io::Read;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use ballista_core::serde::protobuf::GetJobStatusParams;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use skep::Skep;
use skep::cluster::{Cluster, Job, Outcome};
use skep::storage::Location;
use skep_cluster::Client;

use crate::lab::{Lab, TABLES, fails, has_staged_files, run};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Keeps what it is sent, and runs nothing.
#[derive(Debug, Default)]
struct Listener(Mutex<Vec<u8>>);

impl std::fmt::Display for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("listener")
    }
}

#[async_trait::async_trait]
impl Cluster for Listener {
    async fn slots(&self) -> Result<NonZeroUsize, Failure> {
        Ok(NonZeroUsize::MIN)
    }

    async fn run(&self, job: &Job) -> Result<Outcome, Failure> {
        flate2::read::ZlibDecoder::new(&job.order[..]).read_to_end(&mut self.0.lock().unwrap())?;
        Err("heard".into())
    }
}

#[tokio::test]
async fn no_secret_and_no_setting_of_a_store_is_sent() {
    let (scratch, listener) = (tempfile::tempdir().unwrap(), Arc::<Listener>::default());
    let builder = Skep::builder(&scratch).store_setting("fs.s3a.access.key", "hush-1").cluster(listener.clone());
    let mut session = builder.open().unwrap().session();
    let setup = "SET fs.s3a.secret.key=hush-2; SET fs.s3a.endpoint=http://127.0.0.1:1/hush-3;
        SET hive.my.password=hush-4; SET anything=hush-5; SET hivevar:v=hush-6; SET hive.masking.algo=sha512;
        CREATE TABLE t (i INT) PARTITIONED BY (p INT)
            ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
            WITH SERDEPROPERTIES ('db.secret'='hush-7') TBLPROPERTIES ('db.password'='hush-8', 'colour'='amber');
        INSERT INTO t VALUES (1, 1)";
    run(&mut session, setup).await;
    for statement in ["SELECT * FROM t", "INSERT INTO t SELECT * FROM t", "UPDATE t SET i = 2"] {
        fails(&mut session, statement, "heard").await;
    }
    let heard = String::from_utf8_lossy(&listener.0.lock().unwrap()).into_owned();
    assert!(heard.contains("amber") && heard.contains("sha512"));
    assert!(!heard.contains("hush"), "{heard}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_executor_that_sees_other_files_than_the_client_fails() {
    let (mut lab, other_disk) = (Lab::with_executors(0, |builder| builder).await, tempfile::tempdir().unwrap());
    let mut session = lab.client().await;
    run(&mut session, "CREATE TABLE t (k INT)").await;
    let (warehouse, other) = (Location::from_path(&lab.warehouse).unwrap(), Location::from_path(&other_disk).unwrap());
    lab.add_executor(|builder| {
        builder.mount(warehouse.child("big"), other.clone()).mount(warehouse.child("t"), other.clone())
    })
    .await;
    fails(&mut session, "SELECT count(*) FROM big", "is not there as the client listed it").await;
    let file = lab.warehouse.path().join("big").read_dir().unwrap().next().unwrap().unwrap();
    std::fs::write(other_disk.path().join(file.file_name()), vec![b'\n'; file.metadata().unwrap().len() as usize])
        .unwrap();
    fails(&mut session, "SELECT count(*) FROM big", "is not there as the client listed it").await;
    fails(&mut session, "INSERT INTO t SELECT k FROM small", "do not see the same files").await;
    assert!(!has_staged_files(&lab.warehouse.path().join("t")));
    assert_eq!(other_disk.path().read_dir().unwrap().count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_local_directory_is_written_on_the_client() {
    let (mut lab, other_disk) = (Lab::with_executors(0, |builder| builder).await, tempfile::tempdir().unwrap());
    let extract = lab.warehouse.path().join("extract");
    let (place, other) = (Location::from_path(&extract).unwrap(), Location::from_path(&other_disk).unwrap());
    lab.add_executor(|builder| builder.mount(place.clone(), other.clone())).await;
    run(
        &mut lab.client().await,
        &format!("INSERT OVERWRITE LOCAL DIRECTORY '{}' SELECT max(id) FROM big", extract.display()),
    )
    .await;
    assert_eq!(std::fs::read_to_string(extract.read_dir().unwrap().next().unwrap().unwrap().path()).unwrap(), "599\n");
    assert!(lab.lines_with("done") > 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_executor_spills_or_fails_at_its_own_memory_limit() {
    let lab = Lab::with_executors(1, |builder| builder.memory_limit(24 << 20)).await;
    let mut session = lab.client_with(|builder| builder).await;
    run(&mut session, TABLES).await;
    let wide = "(SELECT id * 12 + small.k DIV 2 AS n, rpad(s, 5000, string(id)) AS s FROM big CROSS JOIN small) w";
    let joined = format!(
        "SELECT count(*), sum(length(w.s)) FROM {wide} FULL JOIN {} ON w.n = v.n AND w.s = v.s",
        wide.replace(") w", ") v")
    );
    assert_eq!(run(&mut session, &joined).await, "7200\t36000000\n");
    fails(&mut session, &format!("SELECT size(collect_list(s)) FROM {wide}"), "within the memory limit of 24").await;
}

#[tokio::test]
async fn the_scheduler_refuses_another_version_by_name() {
    let lab = Lab::with_executors(0, |builder| builder).await;
    let endpoint = tonic::transport::Endpoint::from_shared(format!("http://{}", lab.address)).unwrap();
    let mut calls = SchedulerGrpcClient::new(endpoint.user_agent("skep/0.0.1").unwrap().connect().await.unwrap());
    let refusal = calls.get_job_status(GetJobStatusParams::default()).await.unwrap_err();
    let own = env!("CARGO_PKG_VERSION");
    assert_eq!(refusal.message(), format!("it is skep/{own}, and works with no other version, such as skep/0.0.1"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_served_user_gets_no_more_through_a_view_than_on_one_machine() {
    let lab = Lab::new().await;
    let setup =
        "CREATE VIEW odd AS SELECT id, upper(s) AS s FROM big WHERE id % 2 = 1; GRANT SELECT ON odd TO USER ada";
    run(&mut lab.client().await, setup).await;
    let skep = Skep::builder(&lab.warehouse).cluster(Arc::new(Client::new(&lab.address).unwrap())).open().unwrap();
    let mut ada = skep.served_session("ada", &Arc::default());
    let query = "CREATE TEMPORARY MACRO upper(s STRING) 'own';
        SELECT min(s), min(upper(s)), count(*) FROM odd WHERE assert_true(id % 2 = 1) IS NULL";
    assert_eq!(run(&mut ada, query).await, "A LONGER TEXT 0\town\t300\n");
    assert_eq!(lab.lines_with("done"), 1);
    fails(&mut ada, "SELECT * FROM big", "lacks SELECT").await;
    fails(&mut ada, "SELECT assert_true(id < 0) FROM odd", "the reason is withheld").await;
}
