use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use crate::Error;

/// The database that always exists.
pub const DEFAULT_DATABASE: &str = "default";

/// The Metastore's limit on the length of a table's name.
const LONGEST_NAME: usize = 256;

/// A database's name, checked and in lower case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DatabaseName(String);

impl DatabaseName {
    /// Checks a name and puts it in lower case.
    pub fn new(name: &str) -> Result<Self, Error> {
        normalise(name).map(Self)
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is the database `default`.
    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT_DATABASE
    }

    /// The name of the database's directory in the warehouse, such as `sales.db`.
    pub fn directory_name(&self) -> String {
        encode_for_path(&self.0) + ".db"
    }

    /// The name of a table in this database.
    pub fn table(&self, table: &str) -> Result<TableName, Error> {
        Ok(TableName { database: self.clone(), table: normalise(table)? })
    }
}

impl Default for DatabaseName {
    fn default() -> Self {
        Self(DEFAULT_DATABASE.into())
    }
}

impl fmt::Display for DatabaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A table's full name, checked and in lower case. It prints as `database.table`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableName {
    database: DatabaseName,
    table: String,
}

impl TableName {
    /// Checks both parts and puts them in lower case.
    pub fn new(database: &str, table: &str) -> Result<Self, Error> {
        DatabaseName::new(database)?.table(table)
    }

    /// The database that holds the table.
    pub fn database(&self) -> &DatabaseName {
        &self.database
    }

    /// The table's name within its database.
    pub fn table(&self) -> &str {
        &self.table
    }

    /// The name of the table's directory in its database's. It is always one plain path segment.
    pub fn directory_name(&self) -> String {
        encode_for_path(&self.table)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.table)
    }
}

fn normalise(name: &str) -> Result<String, Error> {
    let reason = if name.is_empty() {
        "a name cannot be empty"
    } else if name.chars().count() > LONGEST_NAME {
        "a name has at most 256 characters"
    } else if name.contains(|c: char| c == '.' || c.is_control()) {
        "a name cannot hold a dot or a control character"
    } else {
        return Ok(name.to_lowercase());
    };
    Err(Error::InvalidName { name: name.chars().take(LONGEST_NAME).collect(), reason })
}

/// The Metastore writes anything but letters, digits and `_` as its character code between dashes.
fn encode_for_path(name: &str) -> String {
    name.chars().fold(String::new(), |mut path, c| {
        if c.is_alphanumeric() || c == '_' {
            path.push(c);
        } else {
            let _ = write!(path, "-{}-", u32::from(c));
        }
        path
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_leaves_its_directory() {
        assert_eq!(TableName::new("d", "A/b c").unwrap().directory_name(), "a-47-b-32-c");
        assert_eq!(DatabaseName::new("Sales").unwrap().directory_name(), "sales.db");
        for bad in ["", "..", "a\nb", &"x".repeat(257)] {
            assert!(matches!(TableName::new("d", bad), Err(Error::InvalidName { .. })), "{bad}");
        }
    }
}
