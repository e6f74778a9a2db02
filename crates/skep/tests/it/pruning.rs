//! Pruning never changes a query's rows. The judge is an unpartitioned table that has the keys as columns.

use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;

use crate::lab::Lab;

/// Each key's values: as a file has it, as Skep names its directory, and as another program might.
const WEEKS: [[&str; 3]; 5] =
    [["-1", "-1", "-01"], ["4", "4", "04"], ["9", "9", "+9"], ["10", "10", "010"], ["\\N", DEFAULT, ""]];
const TAGS: [[&str; 3]; 6] = [
    ["a", "a", "%61"],
    ["ab", "ab", "a%62"],
    ["B", "B", "%42"],
    ["a/b", "a%2Fb", "a%2fb"],
    ["%41", "%2541", "%25%341"],
    [DEFAULT, DEFAULT, DEFAULT],
];
const DAYS: [[&str; 3]; 3] = [
    ["2023-12-31", "2023-12-31", "2023-12-31"],
    ["2024-01-02", "2024-01-02", "2024-1-2"],
    ["2024-02-29", "2024-02-29", "2024-2-29"],
];
const DEFAULT: &str = skep::types::DEFAULT_PARTITION;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Layout {
    Registered,
    KeyValue,
    Template,
    Declared,
}

impl Layout {
    fn path(self, week: &str, tag: &str, [day, _, other_day]: [&str; 3], respelled: bool) -> String {
        match self {
            Self::Registered | Self::KeyValue if respelled => format!("WK={week}/Tag={tag}/day={other_day}"),
            Self::Registered | Self::KeyValue => format!("wk={week}/tag={tag}/day={day}"),
            Self::Template => format!("{tag}/data/{day}_w{week}"),
            Self::Declared => format!("{}/w{week}/{tag}", day.replace('-', "/")),
        }
    }

    fn properties(self) -> &'static str {
        match self {
            Self::Registered => "; MSCK REPAIR TABLE t",
            Self::KeyValue => "TBLPROPERTIES ('projection.enabled'='true')",
            Self::Template => {
                "TBLPROPERTIES ('projection.enabled'='true', \
                 'storage.location.template'='${tag}/data/${day}_w${wk}')"
            }
            Self::Declared => {
                "TBLPROPERTIES ('projection.enabled'='true', 'storage.location.template'='${day}/w${wk}/${tag}',
                 'projection.day.type'='date', 'projection.day.format'='yyyy/MM/dd',
                 'projection.day.range'='2023/12/01,2024/03/01',
                 'projection.wk.type'='integer', 'projection.wk.range'='-1,10', 'projection.tag.type'='injected')"
            }
        }
    }
}

fn condition() -> impl Strategy<Value = String> {
    let operator = || select(&["=", "=", "<>", "<", "<=", ">", ">=", "<=>"][..]);
    let number = || select(&["-1", "0", "4", "9", "10", "'4'", "4.5", "NULL"][..]);
    let tag = || select(&["'a'", "'ab'", "'B'", "'a/b'", "'%41'", "'A'", "''", "'__HIVE_DEFAULT_PARTITION__'"][..]);
    let day = || select(&["'2024-01-02'", "DATE '2024-02-29'", "'2024-1-2'", "DATE '2023-12-31'"][..]);
    let leaf = prop_oneof![
        (select(&["wk", "wk", "wk + 1", "n", "month(day)"][..]), operator(), number())
            .prop_map(|(a, op, b)| format!("{a} {op} {b}")),
        (select(&["tag", "tag", "upper(tag)", "cast(wk AS string)"][..]), operator(), tag())
            .prop_map(|(a, op, b)| format!("{a} {op} {b}")),
        (operator(), day()).prop_map(|(op, day)| format!("day {op} {day}")),
        (number(), number()).prop_map(|(a, b)| format!("wk BETWEEN {a} AND {b}")),
        (tag(), tag()).prop_map(|(a, b)| format!("tag IN ({a}, {b}, 'x', 'y')")),
        select(&["a%", "a_", "%b", "\\\\%4%", "\\\\_%"][..]).prop_map(|pattern| format!("tag LIKE '{pattern}'")),
        select(&["wk IS NULL", "wk = day(day) + 2", "wk IN (4, 10, 11, 12)"][..]).prop_map(String::from),
    ];
    leaf.prop_recursive(3, 8, 2, |inner| {
        let pair = (inner.clone(), select(&["AND", "OR"][..]), inner.clone());
        prop_oneof![
            4 => pair.prop_map(|(a, op, b)| format!("({a} {op} {b})")),
            1 => inner.prop_map(|a| format!("NOT ({a})")),
        ]
    })
}

/// A query of the table `{}`.
fn query() -> impl Strategy<Value = String> {
    let kind = select(&["", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"][..]);
    let on = select(&["a.wk = b.wk", "a.wk <=> b.wk", "nvl(a.wk, 4) = b.wk", "a.day = b.day AND a.tag = b.tag"][..]);
    let join = (condition(), kind, on, any::<bool>()).prop_map(|(condition, kind, on, is_left)| {
        let other = format!("(SELECT * FROM flat WHERE {condition})");
        let (left, right) = if is_left { ("{}", &other[..]) } else { (&other[..], "{}") };
        format!("SELECT a.* FROM {left} a {kind} JOIN {right} b ON {on}")
    });
    prop_oneof![4 => condition().prop_map(|condition| format!("SELECT * FROM {{}} WHERE {condition}")), 1 => join]
}

async fn check(
    layout: Layout,
    partitions: BTreeSet<(usize, usize, usize)>,
    respelled: [bool; 6],
    queries: Vec<String>,
) {
    let (mut lab, mut flat) = (Lab::new(), String::new());
    for (n, (week, tag, day)) in partitions.into_iter().enumerate() {
        let is_declared = layout == Layout::Declared;
        if is_declared && WEEKS[week][1] == DEFAULT {
            continue;
        }
        let _ = writeln!(flat, "{n}\x01{}\x01{}\x01{}", WEEKS[week][0], TAGS[tag][0], DAYS[day][0]);
        let week_name = WEEKS[week][1 + usize::from(respelled[week] && !is_declared)];
        let tag_name = TAGS[tag][1 + usize::from(respelled[tag])];
        lab.write(
            &format!("t/{}/f", layout.path(week_name, tag_name, DAYS[day], respelled[5 - week])),
            format!("{n}\n"),
        );
    }
    lab.write("flat/f", flat);
    let (keys, properties) = ("wk INT, tag STRING, day DATE", layout.properties());
    lab.rows(&format!(
        "CREATE EXTERNAL TABLE flat (n INT, {keys}) LOCATION 'counted:/flat';
         CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY ({keys}) LOCATION 'counted:/t' {properties}"
    ))
    .await;
    for query in queries {
        let (pruned, whole) = (lab.rows(&query.replace("{}", "t")).await, lab.rows(&query.replace("{}", "flat")).await);
        assert_eq!(sorted(&pruned), sorted(&whole), "{query}");
    }
}

fn sorted(rows: &str) -> Vec<&str> {
    let mut rows: Vec<_> = rows.lines().collect();
    rows.sort_unstable();
    rows
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn pruning_keeps_the_same_rows(
        layout in select(&[Layout::Registered, Layout::KeyValue, Layout::Template, Layout::Declared][..]),
        partitions in prop::collection::btree_set((0..WEEKS.len(), 0..TAGS.len(), 0..DAYS.len()), 5..40),
        respelled in any::<[bool; 6]>(),
        queries in prop::collection::vec(query(), 20),
    ) {
        tokio::runtime::Runtime::new().unwrap().block_on(check(layout, partitions, respelled, queries));
    }
}
