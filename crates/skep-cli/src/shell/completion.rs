//! The words that can end the one being typed.

use std::collections::BTreeSet;

use skep::Session;
use skep::functions::Functions;
use skep::table::Warehouse;
use skep::types::{DatabaseName, TableName};

/// Where the words come from. The catalog is asked only when Tab is pressed.
pub(super) struct Names {
    warehouse: Warehouse,
    database: DatabaseName,
    functions: Functions,
}

impl Names {
    pub(super) fn of(session: &Session) -> Self {
        Self {
            warehouse: session.warehouse().clone(),
            database: session.database().clone(),
            functions: session.engine().functions.clone(),
        }
    }

    /// Where the word before the cursor starts, and what may stand in its place.
    pub(super) fn complete(&self, entry: &str, cursor: usize) -> (usize, Vec<String>) {
        let before = entry[..cursor].trim_end_matches(is_name_character);
        let typed = &entry[before.len()..cursor];
        let mut words = self.columns(entry);
        if let Some(qualified) = before.strip_suffix('.') {
            let qualifier = &qualified[qualified.trim_end_matches(is_name_character).len()..];
            words.extend(DatabaseName::new(qualifier).iter().flat_map(|database| self.tables(database)));
        } else {
            words.extend(self.tables(&self.database));
            words.extend(self.warehouse.databases().into_iter().flatten().map(|database| database.name.to_string()));
            if !typed.is_empty() {
                let in_typed_case = |word: &str| {
                    if typed.starts_with(char::is_lowercase) { word.to_lowercase() } else { word.to_uppercase() }
                };
                words.extend(skep::hql::keywords().map(in_typed_case));
                words.extend(self.functions.names().iter().map(|name| in_typed_case(name)));
            }
        }
        let typed = typed.to_lowercase();
        (before.len(), words.into_iter().filter(|word| word.to_lowercase().starts_with(&typed)).collect())
    }

    fn tables(&self, database: &DatabaseName) -> impl Iterator<Item = String> + use<> {
        self.warehouse.table_names(database).into_iter().flatten().map(|(name, _)| name.table().to_owned())
    }

    /// The columns of the tables that the entry names, before or after the cursor.
    fn columns(&self, entry: &str) -> BTreeSet<String> {
        let words: BTreeSet<&str> = entry.split(|c| !is_name_character(c) && c != '.').collect();
        let names = words.into_iter().filter_map(|word| match word.split_once('.') {
            Some((database, table)) => TableName::new(database, table).ok(),
            None => self.database.table(word).ok(),
        });
        let tables = names.filter_map(|name| self.warehouse.find_table(&name).ok()?);
        tables
            .flat_map(|table| [&table.storage.columns[..], &table.partition_keys].concat())
            .map(|column| column.name)
            .collect()
    }
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[tokio::test]
    async fn tables_columns_keywords_and_functions_are_offered() {
        let directory = tempfile::tempdir().unwrap();
        let mut session = skep::Skep::open(directory.path()).unwrap().session();
        session
            .execute("CREATE DATABASE zoo; CREATE TABLE zoo.yaks (zeal INT); CREATE TABLE zebras (n INT)")
            .await
            .unwrap();
        let names = Names::of(&session);
        let offered = |entry: &str| names.complete(&entry.replace('|', ""), entry.find('|').unwrap());

        assert_eq!(offered("select * from ze|"), (14, vec!["zebras".into()]));
        assert_eq!(offered("select * from zoo.|"), (18, vec!["yaks".into()]));
        assert_eq!(offered("select y.ze| from zoo.yaks y"), (9, vec!["zeal".into()]));
        assert_eq!(offered("SELE|"), (0, vec!["SELECT".into()]));
        assert_eq!(offered("select coale|"), (7, vec!["coalesce".into()]));
    }
}
