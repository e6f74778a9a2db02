//! A seeded table of sales in Hive's default text format, with a column of each common type.

use std::fmt::Write;
use std::sync::LazyLock;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use skep::types::Column;

/// An unoptimized build, as in `cargo test --benches`, only shows that each benchmark runs.
pub(crate) const ROWS: u64 = if cfg!(debug_assertions) { 2_000 } else { 500_000 };

pub(crate) const COLUMNS: [(&str, &str); 11] = [
    ("id", "bigint"),
    ("shop", "int"),
    ("country", "string"),
    ("price", "decimal(12,2)"),
    ("discount", "decimal(3,2)"),
    ("weight", "double"),
    ("day", "date"),
    ("paid_at", "timestamp"),
    ("note", "string"),
    ("event", "string"),
    ("tags", "array<string>"),
];

const COUNTRIES: [&str; 6] = ["BR", "DE", "IN", "JP", "NG", "US"];
const WORDS: [&str; 10] =
    ["gift", "wrapped", "express", "returned", "fragile", "second", "order", "by", "phone", "café"];

pub(crate) static TEXT: LazyLock<String> = LazyLock::new(|| {
    let mut random = StdRng::seed_from_u64(1);
    (0..ROWS).fold(String::new(), |mut text, id| {
        let _ = writeln!(text, "{}", row(id, &mut random).join("\x01"));
        text
    })
});

pub(crate) fn columns() -> [Column; COLUMNS.len()] {
    COLUMNS.map(|(name, kind)| Column::new(name, kind.parse().expect("a type")))
}

fn row(id: u64, random: &mut StdRng) -> [String; COLUMNS.len()] {
    let day = format!(
        "{}-{:02}-{:02}",
        random.random_range(2019..2026),
        random.random_range(1..=12),
        random.random_range(1..=28)
    );
    let time = [24, 60, 60].map(|limit| format!("{:02}", random.random_range(0..limit))).join(":");
    [
        id.to_string(),
        random.random_range(1..5000).to_string(),
        COUNTRIES[random.random_range(0..COUNTRIES.len())].into(),
        format!("{:.2}", random.random_range(0.5..9000.0)),
        if random.random_ratio(1, 20) { r"\N".into() } else { format!("0.{:02}", random.random_range(0..30)) },
        format!("{:.4}", random.random_range(0.0..40.0)),
        day.clone(),
        format!("{day} {time}"),
        words(random, 1..8, " "),
        format!(r#"{{"user":{{"id":{}}},"page":"/{}"}}"#, random.random_range(0..90_000), words(random, 1..3, "/")),
        words(random, 0..4, "\x02"),
    ]
}

fn words(random: &mut StdRng, count: std::ops::Range<usize>, separator: &str) -> String {
    let count = random.random_range(count);
    WORDS.choose_multiple(random, count).copied().collect::<Vec<_>>().join(separator)
}
