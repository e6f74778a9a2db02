use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use skep::datafusion::common::runtime::SpawnedTask;
use skep::{Builder, Session, Skep};
use skep_cluster::{Client, Executor, ExecutorOptions, Scheduler};
use tempfile::TempDir;

/// Cuts even a small table into pieces, for three partitions.
const SPREAD: &str = "SET skep.cluster.partitions=3; SET mapreduce.input.fileinputformat.split.maxsize=500;
    SET hive.query.results.cache.enabled=false";

/// 600 rows, in which `k` is sometimes NULL, and 12 rows that match some of them.
pub(crate) const TABLES: &str = "
    CREATE TABLE big AS SELECT pos AS id, if(pos % 50 = 7, NULL, pos % 17) AS k, concat('a longer text ', pos % 41) AS s
        FROM (SELECT posexplode(split(space(599), ' '))) p;
    CREATE TABLE small AS SELECT pos * 2 AS k, repeat('x', pos * 9) AS name
        FROM (SELECT posexplode(split(space(11), ' '))) p";

pub(crate) struct Lab {
    pub(crate) address: String,
    _scheduler: SpawnedTask<skep_cluster::Result<()>>,
    pub(crate) executors: Vec<Running>,
    pub(crate) warehouse: TempDir,
}

/// Dropping it ends the executor without a word to the scheduler.
pub(crate) struct Running {
    log: Arc<Mutex<Vec<String>>>,
    _serving: SpawnedTask<skep_cluster::Result<()>>,
    _scratch: TempDir,
}

impl Running {
    pub(crate) fn lines_with(&self, text: &str) -> usize {
        self.log.lock().unwrap().iter().filter(|line| line.contains(text)).count()
    }
}

impl Lab {
    pub(crate) async fn with_executors(count: usize, configure: impl Fn(Builder) -> Builder) -> Self {
        let scheduler = Scheduler::bind(([127, 0, 0, 1], 0).into()).await.unwrap().with_timeout(Duration::from_secs(5));
        let (address, scheduler) = (scheduler.address().to_string(), SpawnedTask::spawn(scheduler.serve()));
        let mut lab =
            Self { address, _scheduler: scheduler, executors: Vec::new(), warehouse: tempfile::tempdir().unwrap() };
        for _ in 0..count {
            lab.add_executor(&configure).await;
        }
        lab
    }

    pub(crate) async fn new() -> Self {
        Self::with_executors(2, |builder| builder).await
    }

    pub(crate) async fn add_executor(&mut self, configure: impl Fn(Builder) -> Builder) {
        let (scratch, log) = (tempfile::tempdir().unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let (mut options, lines) = (ExecutorOptions::new(&self.address), Arc::clone(&log));
        options.log = Arc::new(move |line| lines.lock().unwrap().push(line.into()));
        let executor =
            Executor::join(&configure(Skep::builder(&scratch).threads(2)).open().unwrap(), options).await.unwrap();
        let serving = SpawnedTask::spawn(executor.serve_until(std::future::pending()));
        self.executors.push(Running { log, _serving: serving, _scratch: scratch });
    }

    pub(crate) async fn client_with(&self, configure: impl Fn(Builder) -> Builder) -> Session {
        let builder = Skep::builder(&self.warehouse).cluster(Arc::new(Client::new(&self.address).unwrap()));
        let mut session = configure(builder).open().unwrap().session();
        run(&mut session, SPREAD).await;
        session
    }

    /// A session on the cluster, with [`TABLES`].
    pub(crate) async fn client(&self) -> Session {
        let mut session = self.client_with(|builder| builder).await;
        run(&mut session, TABLES).await;
        session
    }

    pub(crate) fn lines_with(&self, text: &str) -> usize {
        self.executors.iter().map(|executor| executor.lines_with(text)).sum()
    }
}

pub(crate) async fn attempt(session: &mut Session, hql: &str) -> Result<String, String> {
    async { session.execute(hql).await?.into_text().await }.await.map_err(|error| error.to_string())
}

pub(crate) async fn run(session: &mut Session, hql: &str) -> String {
    attempt(session, hql).await.unwrap_or_else(|error| panic!("{hql}: {error}"))
}

pub(crate) async fn fails(session: &mut Session, hql: &str, expected: &str) {
    let outcome = attempt(session, hql).await;
    assert!(outcome.as_ref().is_err_and(|error| error.contains(expected)), "{hql}: {outcome:?}");
}

pub(crate) async fn until(what: &str, holds: impl Fn() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.unwrap_or_else(|_| panic!("never: {what}"));
}

pub(crate) fn has_staged_files(table: &Path) -> bool {
    table.read_dir().unwrap().any(|entry| entry.unwrap().file_name().to_string_lossy().starts_with('.'))
}
