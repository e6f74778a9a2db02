use std::collections::HashSet;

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
    let mut taken = HashSet::new();
    let distinct = |name: &str| {
        let mut candidates = std::iter::once(name.to_owned()).chain((1..).map(|number| format!("{name}_{number}")));
        candidates.find(|candidate| taken.insert(candidate.clone()))
    };
    names.into_iter().filter_map(distinct).collect()
}
