//! The pattern of the directory names at one level, such as `day=${day}` or `${year}-${month}`.

use std::collections::HashSet;
use std::fmt;

use skep_storage::is_hidden;
use skep_types::DEFAULT_PARTITION;

use super::key::Key;

#[derive(Debug, Default)]
pub(super) struct Level {
    /// The text before the first key.
    pub(super) prefix: String,
    /// Each key, and the text after it.
    pub(super) parts: Vec<(Key, String)>,
}

impl Level {
    pub(super) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.parts.iter().map(|(key, _)| key)
    }

    /// Whether the table's properties declare every name of this level, so that no other directory is the table's.
    pub(super) fn is_declared(&self) -> bool {
        self.keys().all(Key::is_declared)
    }

    /// How many directories deep a name is, if all agree. A date such as `2024/01/31` is three.
    pub(super) fn depth(&self) -> Option<usize> {
        self.keys().map(Key::slashes).chain([Some(1)]).sum()
    }

    /// The name for these values, which stand at their keys' positions. `None` if no name would read back as them.
    pub(super) fn name(&self, values: &[String]) -> Option<String> {
        let mut name = self.prefix.clone();
        for (key, after) in &self.parts {
            let part = key.spell(&values[key.position])?;
            // A value must not make its directory hidden, or be `..`.
            if name.is_empty() && !key.is_declared() && is_hidden(&part) && part != DEFAULT_PARTITION {
                name = format!("%{:02X}{}", part.as_bytes()[0], &part[1..]);
            } else {
                name.push_str(&part);
            }
            name.push_str(after);
        }
        let mut read_back = vec![String::new(); values.len()];
        let is_same =
            self.read(&name, &mut read_back) && self.keys().all(|key| read_back[key.position] == values[key.position]);
        (is_same && !name.split('/').any(|segment| [".", ".."].contains(&segment))).then_some(name)
    }

    /// Puts the values that a name gives at their keys' positions, and tells whether the name fits.
    pub(super) fn read(&self, name: &str, values: &mut [String]) -> bool {
        let Some(rest) = strip_prefix(name, &self.prefix) else { return false };
        let may_be_hidden = self.is_declared() || !self.prefix.is_empty() || name.starts_with(DEFAULT_PARTITION);
        (may_be_hidden || !is_hidden(name)) && read_parts(&self.parts, rest, values, &mut HashSet::new())
    }
}

/// Each key takes the shortest text that lets the rest fit. `failed` keeps that from trying a split twice.
fn read_parts(
    parts: &[(Key, String)],
    text: &str,
    values: &mut [String],
    failed: &mut HashSet<(usize, usize)>,
) -> bool {
    let Some(((key, after), later)) = parts.split_first() else { return text.is_empty() };
    let shortest = if later.is_empty() { text.len().saturating_sub(after.len()) } else { 1 };
    for end in shortest..=text.len() {
        if let Some((part, rest)) = text.split_at_checked(end)
            && let Some(rest) = strip_prefix(rest, after)
            && !failed.contains(&(later.len(), rest.len()))
            && let Some(value) = key.read(part)
        {
            if read_parts(later, rest, values, failed) {
                values[key.position] = value;
                return true;
            }
            failed.insert((later.len(), rest.len()));
        }
    }
    false
}

/// Key names match in any letter case.
fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    (start == prefix || start.to_lowercase() == prefix.to_lowercase()).then_some(rest)
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.prefix)?;
        self.parts
            .iter()
            .try_for_each(|(key, after)| write!(f, "<{} {}>{after}", key.column.name, key.column.hive_type))
    }
}
