//! Names and text as HiveQL spells them, for the statements that Skep writes.

use skep_types::TableName;

pub(crate) fn name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub(crate) fn names(list: &[String], separator: &str) -> String {
    joined(list.iter().map(|each| name(each)), separator)
}

pub(crate) fn qualified(table: &TableName) -> String {
    format!("{}.{}", name(table.database().as_str()), name(table.table()))
}

/// A string literal that is safe in a script too: it ends no statement and names no variable.
pub(crate) fn literal(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        ';' => "\\;".into(),
        c if c.is_control() => format!("\\u{:04X}", u32::from(c)),
        c => c.into(),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>().replace("${", "$\\{"))
}

pub(crate) fn joined(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}
