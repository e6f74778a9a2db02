use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::HiveType;

/// A column of a table or a result, or a partition key.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Column {
    /// The name, in lower case.
    pub name: String,
    /// The type of the values.
    #[serde(rename = "type")]
    pub hive_type: HiveType,
    /// The text of the `COMMENT` clause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

impl Column {
    /// A column with no comment. The name is put in lower case, as Hive stores it.
    pub fn new(name: &str, hive_type: HiveType) -> Self {
        Self { name: name.to_lowercase(), hive_type, comment: None }
    }
}

/// The names with each repeat numbered, as Hive names the columns of a new table: `id`, `id_1`.
pub fn distinct_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let (mut taken, mut last_numbers) = (HashSet::new(), HashMap::new());
    let distinct = |name: &'a str| {
        let (mut candidate, number) = (name.to_owned(), last_numbers.entry(name).or_insert(0));
        while !taken.insert(candidate.clone()) {
            *number += 1;
            candidate = format!("{name}_{number}");
        }
        candidate
    };
    names.into_iter().map(distinct).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_repeat_takes_the_first_free_number() {
        assert_eq!(super::distinct_names(["a", "a_2", "a", "a", "a_1"]), ["a", "a_2", "a_1", "a_3", "a_1_1"]);
    }
}
