//! The replacement syntax of `Matcher.replaceAll`.

use std::ops::Range;

use super::{PatternError, Regex};

/// Replacement text, in which `$1` and `${name}` stand for groups and a backslash makes the next character plain.
#[derive(Debug, Clone)]
pub struct Replacement {
    /// Java reads a replacement only once something matches, so a fault waits until then.
    parts: Result<Vec<Part>, PatternError>,
    uses_groups: bool,
}

#[derive(Debug, Clone)]
enum Part {
    Text(String),
    Group(usize),
}

impl Replacement {
    /// Reads a replacement for matches of this pattern.
    pub fn new(replacement: &str, regex: &Regex) -> Self {
        let parts = parts(replacement, regex)
            .map_err(|reason| PatternError::Replacement { replacement: replacement.into(), reason });
        let uses_groups = parts.iter().flatten().any(|part| matches!(part, Part::Group(1..)));
        Self { parts, uses_groups }
    }

    pub(super) fn uses_groups(&self) -> bool {
        self.uses_groups
    }

    pub(super) fn expand(
        &self,
        text: &str,
        groups: &[Option<Range<usize>>],
        out: &mut String,
    ) -> Result<(), PatternError> {
        for part in self.parts.as_ref().map_err(Clone::clone)? {
            out.push_str(match part {
                Part::Text(plain) => plain,
                Part::Group(index) => groups.get(*index).cloned().flatten().map_or("", |range| &text[range]),
            });
        }
        Ok(())
    }
}

fn parts(replacement: &str, regex: &Regex) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    let mut rest = replacement.chars();
    while let Some(next) = rest.next() {
        let plain = match next {
            '$' => {
                let (group, after) = group_reference(rest.as_str(), regex)?;
                parts.push(Part::Group(group));
                rest = after.chars();
                continue;
            }
            '\\' => rest.next().ok_or("a backslash at the end escapes nothing")?,
            other => other,
        };
        match parts.last_mut() {
            Some(Part::Text(text)) => text.push(plain),
            _ => parts.push(Part::Text(plain.into())),
        }
    }
    Ok(parts)
}

fn group_reference<'a>(text: &'a str, regex: &Regex) -> Result<(usize, &'a str), String> {
    if let Some((name, rest)) = text.strip_prefix('{').and_then(|text| text.split_once('}')) {
        return Ok((regex.0.translation.group_named(name)?, rest));
    }
    match super::translate::group_number(text, regex.group_count()) {
        Some((group, _)) if group > regex.group_count() => Err(format!("the pattern has no group {group}")),
        Some(found) => Ok(found),
        None => Err(r"a group's number or {name} must follow $; write \$ for the sign itself".into()),
    }
}
