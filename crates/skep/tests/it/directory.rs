//! Opening a directory with no DDL.

use skep::Directory;
use skep::types::{Column, HiveType};

use crate::lab::Lab;

#[tokio::test]
async fn keys_get_the_narrowest_type_that_keeps_their_values() {
    let mut lab = Lab::new();
    lab.write("t/Week=04/id=1/zip=01234/day=2024-01-31/at=2024-01-31 10%3A30%3A00/odd=1/f", "a\x01b\n");
    lab.write("t/Week=10/id=3000000000/zip=20095/day=__HIVE_DEFAULT_PARTITION__/at=/odd=01/f", "c\x01d\n");
    lab.write("t/_SUCCESS", "");
    Directory::new(lab.path("t")).attach(&lab.session, "t").await.unwrap();

    let rows = lab.session.execute("SELECT * FROM t").await.unwrap();
    let columns: Vec<_> = rows.columns().iter().map(|column| format!("{} {}", column.name, column.hive_type)).collect();
    assert_eq!(
        columns.join(", "),
        "_c0 string, _c1 string, week int, id bigint, zip string, day date, at timestamp, odd string"
    );
    let expected =
        "c\td\t10\t3000000000\t20095\tNULL\tNULL\t01\na\tb\t4\t1\t01234\t2024-01-31\t2024-01-31 10:30:00\t1\n";
    assert_eq!(rows.into_text().await.unwrap(), expected);
}

#[tokio::test]
async fn an_attached_directory_shows_what_is_added_later() {
    let mut lab = Lab::new();
    lab.write("t/us/ca/f", "1|x\n");
    let directory = Directory::new(lab.path("t")).template("${country}/${state}").columns("n INT, s STRING");
    directory.delimiter('|').attach(&lab.session, "t").await.unwrap();
    lab.write("t/de/by/f", "2|y\n");
    assert_eq!(lab.rows("SELECT n + 1, s, state FROM t WHERE country = 'de'").await, "3\ty\tby\n");

    let columns = [Column::new("line", HiveType::String)];
    Directory::new(lab.path("t/de/by")).schema(columns).attach(&lab.session, "u").await.unwrap();
    assert_eq!(lab.rows("SELECT line FROM u").await, "2|y\n");
}

#[tokio::test]
async fn a_header_gives_names_that_a_query_can_use() {
    let mut lab = Lab::new();
    lab.write("t/day=1/f.csv", "\"Unit Price\",day,,a,A\r\n1,2,3,4,5\r\n");
    Directory::new(lab.path("t")).header_lines(1).attach(&lab.session, "t").await.unwrap();
    assert_eq!(lab.rows("SELECT unit_price, `_c1`, `_c2`, a, `_c4`, day FROM t").await, "1\t2\t3\t4\t5\t1\n");
}

#[tokio::test]
async fn what_cannot_be_opened_is_refused_with_the_reason() {
    let lab = Lab::new();
    lab.write("stray/day=1/f", "1\n");
    lab.write("stray/backup/f", "1\n");
    lab.write("columnar/part-0.snappy.parquet", "PAR1");
    lab.write("empty/day=1/f", "");
    for (directory, reason) in [
        (Directory::new(lab.path("stray")), "stray/backup: expected a directory named day="),
        (Directory::new(lab.path("columnar")), "part-0.snappy.parquet: the Parquet file is cut or corrupt"),
        (Directory::new(lab.path("empty")), "no file to take them from"),
        (Directory::new(lab.path("empty")).columns("n NUMBER"), "is not a list of columns"),
        (Directory::new(lab.path("empty")).template("flat"), "has no ${key}"),
    ] {
        let error = directory.attach(&lab.session, "t").await.unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[tokio::test]
async fn files_that_name_their_columns_need_no_definition() {
    let mut lab = Lab::new();
    for format in ["parquet", "orc", "avro"] {
        let path = lab.path(format);
        lab.rows(&format!(
            "CREATE TABLE made_{format} PARTITIONED BY (day) STORED AS {format} LOCATION '{}'
             AS SELECT 1.5 AS kilos, named_struct('tags', array('oak')) AS site, 7 AS day",
            path.display()
        ))
        .await;
        let create = Directory::new(path).create_statement(&lab.session, &format!("found_{format}")).await.unwrap();
        assert!(create.contains(&format!("STORED AS {}", format.to_uppercase())), "{create}");
        let rows = lab.rows(&format!("{create}; SELECT kilos + 1, site.tags[0], day FROM found_{format}")).await;
        assert_eq!(rows, "2.5\toak\t7\n");
    }
}
