use super::World;

const READ: &str = "SELECT * FROM hr.notes";

/// The rows without the cell that holds a time.
fn timeless(rows: &str) -> Vec<String> {
    let is_time = |cell: &&str| cell.len() == 13 && cell.parse::<u64>().is_ok();
    rows.lines().map(|row| Vec::from_iter(row.split('\t').filter(|cell| !is_time(cell))).join(",")).collect()
}

#[tokio::test]
async fn roles_nest_and_a_revoke_holds_from_the_next_statement() {
    let mut world = World::new().await;
    let setup = "CREATE ROLE Readers; CREATE ROLE staff; GRANT readers TO ROLE STAFF; GRANT staff TO USER bob;
                 GRANT SELECT ON hr.notes TO ROLE readers";
    world.rows("local", setup).await;
    assert_eq!(world.rows("bob", "SHOW CURRENT ROLES").await, "public\nreaders\nstaff\n");
    assert_eq!(world.rows("bob", READ).await, "zed\n");
    world.refusal("Bob", READ).await;
    world.refusal("readers", READ).await;
    world.refusal("bob", &format!("SET ROLE NONE; {READ}")).await;
    assert_eq!(world.rows("bob", &format!("SET ROLE readers; {READ}")).await, "zed\n");

    assert!(world.failure("local", "GRANT staff TO ROLE readers").await.contains("a member of itself"));
    world.rows("local", "REVOKE readers FROM ROLE staff").await;
    world.refusal("bob", READ).await;
    world.rows("local", "GRANT readers TO ROLE public").await;
    assert_eq!(world.rows("cal", READ).await, "zed\n");
    world.rows("local", "DROP ROLE readers; CREATE ROLE readers; GRANT readers TO USER cal").await;
    world.refusal("cal", READ).await;

    world.rows("local", "ALTER TABLE hr.notes SET OWNER ROLE Staff; GRANT admin TO ROLE staff").await;
    world.refusal("ana", READ).await;
    world.rows("bob", "SET ROLE ALL; TRUNCATE TABLE hr.notes; SET ROLE ADMIN; SHOW ROLES").await;
    world.rows("local", "REVOKE staff FROM USER bob").await;
    world.refusal("bob", "SHOW ROLES").await;
}

#[tokio::test]
async fn an_option_can_be_revoked_alone() {
    let mut world = World::new().await;
    let hql =
        "CREATE ROLE staff; GRANT staff TO USER bob WITH ADMIN OPTION; REVOKE ADMIN OPTION FOR staff FROM USER bob;
               GRANT SELECT ON hr.notes TO ROLE staff WITH GRANT OPTION";
    world.rows("local", hql).await;
    world.refusal("bob", "GRANT staff TO USER cal").await;
    world.rows("bob", "GRANT SELECT ON hr.notes TO USER cal; REVOKE SELECT ON hr.notes FROM USER cal").await;
    world.rows("ana", "REVOKE GRANT OPTION FOR SELECT ON hr.notes FROM ROLE staff").await;
    world.refusal("bob", "GRANT SELECT ON hr.notes TO USER cal").await;
    assert_eq!(world.rows("bob", READ).await, "zed\n");
}

#[tokio::test]
async fn the_lists_have_hives_columns() {
    let mut world = World::new().await;
    world.rows("eve", "SET ROLE ADMIN; CREATE ROLE staff; GRANT staff TO USER bob WITH ADMIN OPTION").await;
    world.rows("ana", "GRANT SELECT, INSERT ON hr.notes TO ROLE staff").await;
    let owned = ["DELETE", "INSERT", "SELECT", "UPDATE"].map(|it| format!("hr,notes,,,ana,USER,{it},true,ana"));
    let granted = ["INSERT", "SELECT"].map(|it| format!("hr,notes,,,staff,ROLE,{it},false,ana"));
    assert_eq!(timeless(&world.rows("ana", "SHOW GRANT ON TABLE hr.notes").await), [&owned[..], &granted].concat());
    assert_eq!(timeless(&world.rows("bob", "SHOW GRANT ROLE staff ON ALL").await), granted);
    assert_eq!(timeless(&world.rows("bob", "SHOW ROLE GRANT USER bob").await), ["public,false,0,", "staff,true,eve"]);
    assert_eq!(timeless(&world.rows("bob", "SHOW PRINCIPALS staff").await), ["bob,USER,true,eve,USER"]);
    assert_eq!(timeless(&world.rows("eve", "SHOW PRINCIPALS admin").await), ["eve,USER,true,,USER,0"]);
    assert_eq!(world.rows("bob", "SELECT current_user(), logged_in_user()").await, "bob\tbob\n");
    let rows = world.session("bob").execute("SHOW ROLE GRANT USER bob").await.unwrap();
    let types = Vec::from_iter(rows.columns().iter().map(|column| column.hive_type.to_string()));
    assert_eq!(types, ["string", "boolean", "bigint", "string"]);
}

#[tokio::test]
async fn grants_follow_their_table_and_not_its_name() {
    let mut world = World::new().await;
    world.rows("ana", "GRANT SELECT ON hr.notes TO USER bob; ALTER TABLE hr.notes RENAME TO hr.old").await;
    assert_eq!(world.rows("bob", "SELECT * FROM hr.old").await, "zed\n");
    world.rows("ana", "DROP TABLE hr.old; CREATE TABLE hr.old (a INT); CREATE TABLE hr.notes (a INT)").await;
    world.refusal("bob", "SELECT * FROM hr.old").await;
    world.refusal("bob", READ).await;
    world.rows("ana", "DROP TABLE hr.old PURGE; UNDROP TABLE hr.old").await;
    assert_eq!(world.rows("bob", "SELECT * FROM hr.old").await, "zed\n");
}

#[tokio::test]
async fn a_restored_catalog_has_the_grants_of_its_backup() {
    let mut world = World::new().await;
    let before = "CREATE ROLE staff; GRANT staff TO USER bob; GRANT SELECT ON hr.notes TO ROLE staff;
                  GRANT ALL ON URI '@/landing' TO ROLE staff; BACKUP CATALOG TO '@/copy'; SHOW GRANT";
    let after = "DROP ROLE staff; CREATE ROLE later; GRANT admin TO USER cal; GRANT ALL ON hr.pay TO USER cal;
                 GRANT ALL ON URI '@/vault' TO USER cal; RESTORE CATALOG FROM '@/copy'; SHOW GRANT";
    assert_eq!(world.rows("local", before).await, world.rows("local", after).await);
    assert_eq!(world.rows("local", "SHOW ROLES").await, "admin\npublic\nstaff\n");
    assert_eq!(world.rows("bob", READ).await, "zed\n");
    world.refusal("cal", "SET ROLE ADMIN").await;
}

#[tokio::test]
async fn an_ordinary_user_builds_and_swaps_managed_tables() {
    let mut world = World::new().await;
    let model = "CREATE SCHEMA IF NOT EXISTS marts; CREATE TABLE IF NOT EXISTS marts.m (n INT);
                 CREATE OR REPLACE VIEW marts.v AS SELECT n FROM marts.m; GRANT SELECT ON marts.v TO USER cal;
                 DROP TABLE IF EXISTS marts.m_new; CREATE TABLE marts.m_new STORED AS PARQUET AS SELECT 1 AS n;
                 ALTER TABLE marts.m RENAME TO marts.m_old; ALTER TABLE marts.m_new RENAME TO marts.m;
                 DROP TABLE marts.m_old";
    for _ in 0..2 {
        world.rows("bob", model).await;
        assert_eq!(world.rows("cal", "SELECT * FROM marts.v").await, "1\n");
    }
    world.rows("bob", "DROP SCHEMA marts CASCADE; CREATE SCHEMA marts; UNDROP TABLE marts.m").await;
}

#[tokio::test]
async fn a_user_who_may_only_insert_still_compacts() {
    let mut world = World::new().await;
    world.rows("ana", "CREATE TRANSACTIONAL TABLE log (a INT) STORED AS ORC; GRANT INSERT ON log TO USER bob").await;
    let inserts = "INSERT INTO log VALUES (1);".repeat(3);
    world.rows("bob", &format!("SET hive.compactor.delta.num.threshold=1; {inserts}")).await;
    assert!(world.rows("ana", "SHOW COMPACTIONS log").await.contains("automatic"));
}
