//! A query lists the directories that it reads, and as few others as it can.

use crate::lab::Lab;

/// The same 70 days and 2 zones as a registered table, a projected one and one whose values are declared.
async fn lab() -> Lab {
    let mut lab = Lab::new();
    for day in 0..70 {
        lab.write(&format!("t/day={day}/zone=a/f"), format!("{day}\n"));
        lab.write(&format!("t/day={day}/zone=b/f"), "1000\n");
    }
    let table = "(n INT) PARTITIONED BY (day INT, zone STRING) LOCATION 'counted:/t'";
    lab.rows(&format!(
        "CREATE EXTERNAL TABLE registered {table}; MSCK REPAIR TABLE registered;
         CREATE EXTERNAL TABLE projected {table} TBLPROPERTIES ('projection.enabled'='true');
         CREATE EXTERNAL TABLE declared {table} TBLPROPERTIES ('projection.enabled'='true',
           'projection.day.type'='integer', 'projection.day.range'='0,2000000000',
           'projection.zone.type'='enum', 'projection.zone.values'='a,b,c')"
    ))
    .await;
    lab
}

#[tokio::test]
async fn a_query_of_one_partition_lists_one_directory() {
    let mut lab = lab().await;
    for table in ["registered", "projected", "declared"] {
        let (rows, listed) =
            lab.rows_and_listings(&format!("SELECT n FROM {table} WHERE day = 7 AND zone = 'a'")).await;
        assert_eq!((&rows[..], listed.join(" ")), ("7\n", "/t/day=7/zone=a".into()), "{table}");
        assert_eq!(lab.rows(&format!("SELECT count(*) FROM {table}")).await, "140\n");
    }
}

#[tokio::test]
async fn any_condition_on_a_key_prunes_at_its_level() {
    let mut lab = lab().await;
    let query = "SELECT n FROM projected WHERE day % 50 = 30 AND upper(zone) LIKE 'A%'";
    assert_eq!(lab.rows_and_listings(query).await.1, ["/t", "/t/day=30", "/t/day=30/zone=a"]);
    let query = "SELECT n FROM declared WHERE day BETWEEN 69 AND 80 AND zone <> 'b'";
    assert_eq!(lab.rows_and_listings(query).await.1, ["/t/day=69/zone=a"]);
}

#[tokio::test]
async fn a_range_of_declared_hours_is_computed() {
    let mut lab = Lab::new();
    for hour in ["2021/12/31/22", "2021/12/31/23", "2022/01/01/00"] {
        lab.write(&format!("t/{hour}/f"), "1\n");
    }
    lab.rows(
        "CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (at STRING) LOCATION 'counted:/t' TBLPROPERTIES (
           'projection.enabled'='true', 'storage.location.template'='counted:/t/${at}/', 'projection.at.type'='date',
           'projection.at.format'='yyyy/MM/dd/HH', 'projection.at.range'='1800/01/01/00,NOW')",
    )
    .await;
    let query = "SELECT count(*) FROM t WHERE at >= '2021/12/31/23' AND at < '2022/01/02'";
    assert_eq!(lab.rows_and_listings(query).await.1, ["/t/2021/12/31/23", "/t/2022/01/01/00"]);
    assert_eq!(lab.rows("SELECT count(*) FROM t").await, "3\n");
}

#[tokio::test]
async fn the_other_side_of_a_join_prunes_before_any_listing() {
    let mut lab = lab().await;
    lab.rows("CREATE TABLE holidays AS SELECT stack(3, 5, 'spring', 60, 'autumn', NULL, 'spring') AS (day, season)")
        .await;
    for query in [
        "SELECT n FROM {} t JOIN holidays h ON t.day = h.day WHERE season = 'spring' AND zone = 'a'",
        "SELECT n FROM {} WHERE zone = 'a' AND day IN (SELECT day FROM holidays WHERE season = 'spring')",
        "SELECT n FROM {} WHERE zone = 'a' AND day = (SELECT min(day) FROM holidays)",
        "SELECT max(s) FROM holidays h LEFT JOIN (SELECT day d, sum(n) s FROM {} WHERE zone = 'a' GROUP BY day) t
         ON d = h.day WHERE season = 'spring'",
    ] {
        for table in ["registered", "projected"] {
            let (rows, listed) = lab.rows_and_listings(&query.replace("{}", table)).await;
            assert_eq!((&rows[..], listed.join(" ")), ("5\n", "/t/day=5/zone=a".into()), "{table}: {query}");
        }
    }
}

#[tokio::test]
async fn explain_tells_how_much_was_kept() {
    let mut lab = lab().await;
    for table in ["registered", "projected"] {
        let plan = lab.rows(&format!("EXPLAIN SELECT sum(n) FROM {table} WHERE day < 3")).await;
        assert!(plan.contains("partitions=6 of 140, files=6 of 140"), "{plan}");
    }
}
