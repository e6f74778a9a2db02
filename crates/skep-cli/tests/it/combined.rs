//! The server, a Metastore, S3 and a cluster, used together.

use crate::cluster::Cluster;
use crate::program::{SKEP, Scratch, finish};
use crate::remote::{s3, variable};
use crate::serve::serve;

/// Each common kind of write.
const JOB: &str = "
    CREATE TABLE numbers AS SELECT pos AS n FROM (SELECT posexplode(split(space(599), ' '))) p;
    CREATE TABLE parted (n INT) PARTITIONED BY (k STRING) STORED AS PARQUET;
    INSERT INTO parted SELECT n, concat('a/', n % 2) FROM numbers;
    ALTER TABLE parted RENAME TO moved; DROP TABLE moved; UNDROP TABLE moved;
    SELECT count(*), sum(n) FROM moved;
    CREATE TRANSACTIONAL TABLE changed STORED AS ORC AS SELECT n FROM numbers;
    DELETE FROM changed WHERE n % 10 = 0 OR n = 359; UPDATE changed SET n = 2 WHERE n = 1;
    SELECT count(*), sum(n) FROM changed;
    INSERT OVERWRITE TABLE numbers SELECT count(DISTINCT k) FROM moved; SELECT n FROM numbers";
const ANSWERS: &str = "600\t179700\n539\t161642\n2\n";
/// How many of its statements read a table, and so need an executor.
const READS: usize = 8;

const SPREAD: [&str; 4] =
    ["--hiveconf", "skep.cluster.partitions=3", "--hiveconf", "mapreduce.input.fileinputformat.split.maxsize=500"];

/// The rows of a served user's statements, or what the first that fails says.
fn served(scratch: &Scratch, url: &str, user: &str, hql: &str) -> Result<String, String> {
    let ended = scratch.run(&["-u", url, "-n", user, "--format=tsv", "-S", "-e", hql]);
    if ended.status == 0 { Ok(ended.out) } else { Err(ended.err) }
}

#[test]
fn a_server_runs_its_users_statements_on_a_cluster() {
    let (scratch, cluster) = (Scratch::new(), Cluster::start(Vec::new()));
    let (_server, url) = serve(&scratch, &[&["--cluster", &cluster.address], &SPREAD[..]].concat());
    assert_eq!(served(&scratch, &url, "ada", JOB).unwrap(), ANSWERS);
    assert!(served(&scratch, &url, "bob", "SELECT * FROM moved").unwrap_err().contains("lacks SELECT"));
    cluster.assert_has_done(READS);
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn a_server_keeps_to_the_grants_on_metastores() {
    for uri in ["METASTORE_3", "METASTORE_4"].map(variable) {
        let scratch = Scratch::new();
        let (_server, url) = serve(&scratch, &["--catalog", &uri, "--admin", "boss"]);
        let run = |user, hql| served(&scratch, &url, user, hql);
        let is_denied = |user, hql| run(user, hql).unwrap_err().contains("permission denied");
        run("boss", "SET ROLE ADMIN; CREATE ROLE clerks; GRANT clerks TO USER bob").unwrap();
        let tables = "CREATE DATABASE wages; USE wages; CREATE TABLE pay AS SELECT 'cal' AS name, 7 AS sum;
            CREATE VIEW staff AS SELECT name FROM pay; GRANT SELECT ON staff TO ROLE clerks;
            DROP TABLE pay; UNDROP TABLE pay";
        run("ada", tables).unwrap();
        assert_eq!(run("bob", "SELECT * FROM wages.staff").unwrap(), "cal\n");
        assert!(is_denied("bob", "SELECT * FROM wages.pay") && is_denied("bob", "DROP VIEW wages.staff"));
        run("boss", "SET ROLE ADMIN; DROP ROLE clerks").unwrap();
        assert!(is_denied("bob", "SELECT * FROM wages.staff"));
        run("ada", "DROP DATABASE wages CASCADE").unwrap();
    }
}

#[test]
#[ignore = "needs cargo xtask interop lake"]
fn a_metastores_tables_in_s3_work_here_and_through_a_cluster_on_lake() {
    let (scratch, uri, (bucket, variables)) = (Scratch::new(), variable("METASTORE_4"), s3());
    let cluster = Cluster::start(variables.clone());
    let spread = [&["--cluster", &cluster.address], &SPREAD[..]].concat();
    for (name, flags) in [("here", &[][..]), ("spread", &spread)] {
        let root = format!("{bucket}/{name}");
        let script = format!(
            "CREATE DATABASE lake; USE lake; {JOB};
            SELECT DISTINCT INPUT__FILE__NAME LIKE '{root}/lake.db/moved/k=a%' FROM moved;
            DROP DATABASE lake CASCADE; dfs -ls {root}"
        );
        let mut command = scratch.command(SKEP);
        command.envs(variables.clone()).args(["--catalog", &uri, "--warehouse", &root]).args(flags);
        let ended = finish(command.args(["-S", "-e", &script]), b"");
        assert_eq!((ended.err.as_str(), ended.out), ("", format!("{ANSWERS}true\n")), "{name}");
    }
    cluster.assert_has_done(READS);
}
