//! Random trees of joins give the rows that nested loops give, whatever their order and the keys handed to their scans.

use std::collections::BTreeMap;

use rand::prelude::*;

use crate::lab::Lab;

type Row = Vec<Option<i64>>;

/// What can follow `FROM`, the names of its columns, and its rows.
#[derive(Clone)]
struct Relation {
    text: String,
    columns: Vec<String>,
    rows: Vec<Row>,
}

struct Generator {
    random: StdRng,
    tables: Vec<Vec<Row>>,
    aliases: usize,
}

impl Generator {
    fn aliased(&mut self, text: &str, rows: Vec<Row>) -> Relation {
        self.aliases += 1;
        let alias = format!("r{}", self.aliases);
        Relation { text: format!("{text} {alias}"), columns: vec![format!("{alias}.x"), format!("{alias}.y")], rows }
    }

    fn input(&mut self, depth: usize) -> Relation {
        if depth == 0 || self.random.random_bool(0.7) {
            let table = self.random.random_range(0..self.tables.len());
            return self.aliased(&format!("t{table}"), self.tables[table].clone());
        }
        let Relation { text, columns, rows } = self.joins(depth - 1);
        let [x, y] = [(); 2].map(|()| self.random.random_range(0..columns.len()));
        let mut rows: Vec<Row> = rows.iter().map(|row| vec![row[x], row[y]]).collect();
        let (x, y) = (&columns[x], &columns[y]);
        let query = match self.random.random_range(0..3) {
            0 => {
                let mut counts = BTreeMap::new();
                rows.iter().for_each(|row| *counts.entry(row[0]).or_insert(0) += 1);
                rows = counts.into_iter().map(|(x, count)| vec![x, Some(count)]).collect();
                format!("SELECT {x} x, count(*) y FROM {text} GROUP BY {x}")
            }
            1 => {
                rows.sort();
                rows.truncate(5);
                format!("SELECT {x} x, {y} y FROM {text} ORDER BY x NULLS FIRST, y NULLS FIRST LIMIT 5")
            }
            _ => {
                rows.retain(|row| row[1].is_some_and(|y| y < 6));
                format!("SELECT {x} x, {y} y FROM {text} WHERE {y} < 6")
            }
        };
        self.aliased(&format!("({query})"), rows)
    }

    fn joins(&mut self, depth: usize) -> Relation {
        let first = self.input(depth);
        (0..self.random.random_range(0..=depth * 2)).fold(first, |left, _| {
            let right = self.input(depth);
            self.join(left, right)
        })
    }

    fn join(&mut self, left: Relation, right: Relation) -> Relation {
        let kinds = ["", "", "", "", "", "", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"];
        let kind = *kinds.choose(&mut self.random).unwrap();
        let condition = |first: bool| {
            let operator = if first { "=" } else { ["=", "<=", "<=>", "+ 1 ="].choose(&mut self.random).unwrap() };
            (self.random.random_range(0..left.columns.len()), operator, self.random.random_range(0..2))
        };
        let mut conditions = Vec::from([true, false].map(condition));
        conditions.truncate(self.random.random_range(1..=2));
        let holds = |ours: &Row, theirs: &Row| {
            conditions.iter().all(|&(a, operator, b)| match (ours[a], operator, theirs[b]) {
                (a, "<=>", b) => a == b,
                (Some(a), "=", Some(b)) => a == b,
                (Some(a), "<=", Some(b)) => a <= b,
                (Some(a), _, Some(b)) => a + 1 == b,
                _ => false,
            })
        };
        let (mut rows, only_left) = (Vec::new(), kind.contains(' '));
        for ours in &left.rows {
            let matches: Vec<_> = right.rows.iter().filter(|theirs| holds(ours, theirs)).collect();
            match (kind, matches.is_empty()) {
                ("LEFT SEMI", false) | ("LEFT ANTI", true) => rows.push(ours.clone()),
                ("LEFT" | "FULL", true) => rows.push([&ours[..], &[None, None]].concat()),
                _ if only_left => {}
                _ => rows.extend(matches.into_iter().map(|theirs| [&ours[..], theirs].concat())),
            }
        }
        if ["RIGHT", "FULL"].contains(&kind) {
            let unmatched = right.rows.iter().filter(|theirs| !left.rows.iter().any(|ours| holds(ours, theirs)));
            rows.extend(unmatched.map(|theirs| [&vec![None; left.columns.len()][..], theirs].concat()));
        }
        let on =
            conditions.iter().map(|&(a, operator, b)| format!("{} {operator} {}", left.columns[a], right.columns[b]));
        let text = format!("{} {kind} JOIN {} ON {}", left.text, right.text, Vec::from_iter(on).join(" AND "));
        Relation { text, columns: if only_left { left.columns } else { [left.columns, right.columns].concat() }, rows }
    }
}

fn printed(row: &Row) -> String {
    Vec::from_iter(row.iter().map(|value| value.map_or("NULL".into(), |value| value.to_string()))).join("\t")
}

#[tokio::test(flavor = "multi_thread")]
async fn random_joins_agree_with_nested_loops() {
    let (mut lab, mut random, mut tables) = (Lab::new(), StdRng::seed_from_u64(1), Vec::new());
    for (table, (size, kind)) in [(3, "BIGINT"), (8, "INT"), (14, "BIGINT"), (30, "INT")].into_iter().enumerate() {
        let mut value = || random.random_bool(0.9).then(|| random.random_range(0..size.max(9)));
        let rows: Vec<Row> = (0..size).map(|_| vec![value(), value()]).collect();
        // Joins of small files are left in the order written.
        let lines = rows.iter().map(|row| format!("{}\t{}\n", printed(row), " ".repeat(50_000)));
        lab.write(&format!("t{table}/rows"), String::from_iter(lines));
        let (format, location) = (r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'", lab.path(&format!("t{table}")));
        let location = location.display();
        lab.rows(&format!("CREATE EXTERNAL TABLE t{table} (x {kind}, y {kind}) {format} LOCATION '{location}'")).await;
        tables.push(rows);
    }
    let mut generator = Generator { random, tables, aliases: 0 };
    for _ in 0..100 {
        let Relation { text, columns, rows } = generator.joins(2);
        let hql = format!("SELECT {} FROM {text}", columns.join(", "));
        let mut expected = Vec::from_iter(rows.iter().map(printed));
        let mut found = Vec::from_iter(lab.rows(&hql).await.lines().map(str::to_owned));
        expected.sort();
        found.sort();
        assert!(found == expected, "{hql}: {} rows for {}", found.len(), expected.len());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_grouping_that_is_read_twice_is_run_once() {
    let mut lab = Lab::new();
    lab.write("t/rows", String::from_iter((0..40_000).map(|n| format!("{}\x01{n}.{n:0100}1\n", n % 10))));
    lab.rows(&format!("CREATE EXTERNAL TABLE t (k INT, x DOUBLE) LOCATION '{}'", lab.path("t").display())).await;
    let total = |condition| format!("(SELECT k, sum(x / 7) AS total FROM t WHERE {condition} GROUP BY k)");
    let twice =
        format!("WITH totals AS {} SELECT a.k FROM totals a JOIN totals b ON a.total = b.total", total("k < 9"));
    assert_eq!(lab.rows(&twice).await.lines().count(), 9);
    assert_eq!(lab.rows(&format!("EXPLAIN {twice}")).await.matches("SpoolExec").count(), 2);
    let unlike = format!("SELECT count(*) FROM {} a JOIN {} b ON a.k = b.k", total("k < 9"), total("k > 5"));
    assert_eq!(lab.rows(&unlike).await, "3\n");
}

/// Two sales a day for 100 years, with a calendar whose sample shows none of the later ones.
async fn sales_and_calendar() -> Lab {
    let mut lab = Lab::new();
    lab.write(
        "sales/rows",
        String::from_iter((0..73_000).map(|n| format!("{}\x01{}\x01{n:020}\n", n % 36_500, n % 3))),
    );
    lab.write("days/rows", String::from_iter((0..36_500).map(|n| format!("{n}\x01{}\x01{n:020}\n", n / 365))));
    for (table, columns) in [("sales", "day INT, shop INT, amount BIGINT"), ("days", "day INT, year INT, note STRING")]
    {
        lab.rows(&format!("CREATE EXTERNAL TABLE {table} ({columns}) LOCATION '{}'", lab.path(table).display())).await;
    }
    lab
}

#[tokio::test(flavor = "multi_thread")]
async fn a_join_that_keeps_few_rows_is_run_once_for_readers_of_different_columns() {
    let mut lab = sales_and_calendar().await;
    let report = |condition| {
        format!(
            "WITH chosen AS (SELECT * FROM days WHERE {condition}),
             sold AS (SELECT shop, year, amount FROM sales JOIN chosen ON sales.day = chosen.day)
             SELECT -1 AS shop, count(*) AS n, max(amount) FROM sold
             UNION ALL SELECT shop, count(*), min(amount) + min(year) FROM sold GROUP BY shop
             UNION ALL SELECT -2, count(*), min(year) FROM sold ORDER BY shop"
        )
    };
    let expected = "-2\t730\t99\n-1\t730\t72999\n0\t244\t36234\n1\t243\t36235\n2\t243\t36236\n";
    assert_eq!(lab.rows(&report("year = 99")).await, expected);
    for (condition, spools) in [("year = 99", 3), ("year >= 0", 0), ("year = 99 AND rand() < 2", 0)] {
        let plan = lab.rows(&format!("EXPLAIN {}", report(condition))).await;
        assert_eq!(plan.matches("SpoolExec").count(), spools, "{plan}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_rows_of_a_small_table_are_counted_if_no_sampled_one_passes() {
    let mut lab = sales_and_calendar().await;
    let join = "SELECT count(*) FROM days JOIN sales ON sales.day = days.day WHERE year > 90 AND amount % 100 = 0";
    let plan = lab.rows(&format!("EXPLAIN {join}")).await;
    assert!(plan.find("default.sales") < plan.find("default.days"), "the smaller side is not held:\n{plan}");
}
