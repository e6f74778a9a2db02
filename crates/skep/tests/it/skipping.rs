//! Rows that statistics rule out are not read, and no others are lost.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::lab::Lab;

const ROWS: usize = 120;
const COLUMNS: &str = "id INT, n INT, f FLOAT, d DOUBLE, m DECIMAL(20,2), s STRING, v VARCHAR(2), day DATE, b BOOLEAN";

/// A text table, and its copy in a Parquet file of row groups and pages of a few rows, where values mostly rise.
async fn tables() -> Lab {
    let row = |id: usize| {
        let n = id as i32 / 5 - 8;
        let float = if id % 17 == 3 {
            "NaN".into()
        } else if n == 0 {
            "-0.0".into()
        } else {
            format!("{n}.5")
        };
        let word = format!("{}{}", ["a", "ab", "b_", "é"][id / 30], id % 30 / 10);
        let day = format!("2020-01-{:02}", id / 5 + 1);
        let fields =
            [n.to_string(), float.clone(), float, format!("{n}.25"), word.clone(), word, day, (id > 50).to_string()];
        let fields = fields.map(|field| if (60..72).contains(&id) || id % 29 == 9 { "\\N".into() } else { field });
        format!("{id}\u{1}{}\n", fields.join("\u{1}"))
    };
    let mut lab = Lab::new();
    lab.write("plain/rows", (0..ROWS).map(row).collect::<String>());
    let (plain, columnar) = (lab.path("plain"), lab.path("columnar"));
    lab.rows(&format!(
        "CREATE EXTERNAL TABLE plain ({COLUMNS}) LOCATION '{}';
         CREATE TABLE columnar ({COLUMNS}) STORED AS PARQUET LOCATION '{}'
         TBLPROPERTIES ('parquet.block.row.count.limit'='12', 'parquet.page.row.count.limit'='4');
         INSERT INTO columnar SELECT * FROM plain",
        plain.display(),
        columnar.display()
    ))
    .await;
    lab
}

fn condition() -> impl Strategy<Value = String> {
    let numbers = ["-8", "0", "-0.0D", "2.25", "2.5D", "7L", "3.125", "99", "cast('NaN' AS double)", "NULL"];
    let long_list = format!("({})", Vec::from_iter((5..90).map(|n| n.to_string())).join(", "));
    let of = move |operands: Vec<&'static str>, values: Vec<&'static str>| {
        let operators = select(vec!["=", "<>", "<", "<=", ">", ">=", "<=>", "IS DISTINCT FROM"]);
        (select(operands), operators, select(values.clone()), select(values), 0..8).prop_map(|(x, op, a, b, form)| {
            match form {
                0 => format!("{x} BETWEEN {a} AND {b}"),
                1 => format!("{x} IN ({a}, {b}, {a}, {b})"),
                2 => format!("{x} IS NULL"),
                3 => format!("{a} {op} {x}"),
                _ => format!("{x} {op} {a}"),
            }
        })
    };
    let simple = prop_oneof![
        4 => of(vec!["n", "f", "d", "m", "cast(n AS decimal(2,1))", "cast(n AS tinyint)", "-n"], numbers.into()),
        2 => of(vec!["s", "v"], vec!["'a1'", "'ab'", "'b_2'", "'é'", "''"]),
        1 => of(vec!["day"], vec!["DATE '2020-01-05'", "'2020-01-20'", "TIMESTAMP '2020-01-10 12:00:00'"]),
        1 => select(vec!["b", "b IS FALSE", "s LIKE 'ab%'", "s LIKE 'b\\\\_%'", "v LIKE 'a_'", "s LIKE '%1'"])
            .prop_map(String::from),
        1 => select(vec!["n", "m", "d"]).prop_map(move |x| format!("{x} IN {long_list}")),
    ];
    simple.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(|a| format!("NOT ({a})")),
            (inner.clone(), select(vec!["AND", "OR"]), inner).prop_map(|(a, op, b)| format!("({a}) {op} ({b})")),
        ]
    })
}

#[tokio::test]
async fn any_filter_gives_the_rows_of_an_unpruned_scan() {
    let (mut lab, mut runner, conditions) = (tables().await, TestRunner::deterministic(), condition());
    for _ in 0..250 {
        let condition = conditions.new_tree(&mut runner).unwrap().current();
        let expected = lab.rows(&format!("SELECT id FROM plain WHERE {condition}")).await;
        assert_eq!(lab.rows(&format!("SELECT id FROM columnar WHERE {condition}")).await, expected, "{condition}");
    }
}

#[tokio::test]
async fn a_row_group_that_cannot_match_is_not_read() {
    let mut lab = tables().await;
    let file = std::fs::read_dir(lab.path("columnar")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = std::fs::read(&file).unwrap();
    bytes[4..20].fill(0xff);
    std::fs::write(&file, bytes).unwrap();
    assert_eq!(lab.rows("SELECT count(*) FROM columnar").await, format!("{ROWS}\n"));
    let failure = lab.session.execute("SELECT id FROM columnar").await.unwrap().into_text().await.unwrap_err();
    assert!(failure.to_string().contains(&*file.file_name().unwrap().to_string_lossy()), "{failure}");
    for condition in [
        "n > 0",
        "n > 0.5",
        "n = 5000000000 OR n = 4",
        "m BETWEEN 1 AND 3",
        "m > 1.5D",
        "d = 2.5",
        "NOT (n < 3)",
        "n IN (1, 2, 3, 4, 5)",
        "s LIKE 'b%'",
        "v = 'b_' AND b",
        "day > TIMESTAMP '2020-01-10 12:00:00'",
        "day >= '2020-01-10'",
        "id IS NULL OR id > 99",
    ] {
        let expected = lab.rows(&format!("SELECT id FROM plain WHERE {condition}")).await;
        assert_eq!(lab.rows(&format!("SELECT id FROM columnar WHERE {condition}")).await, expected, "{condition}");
    }
}
