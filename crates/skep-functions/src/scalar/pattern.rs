//! Functions that take a Java regular expression.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Mutex, PoisonError};

use skep_formats::java::{Matcher, PatternError, Regex, Replacement};

use super::arguments::{Count, Text, each, failed};
use super::columns::{Groups, Pieces};
use super::memo::{CAPACITY, Memo};
use crate::kit::*;

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["rlike", "regexp"], "str RLIKE regex", "Whether regex matches anywhere in str.", 2..=2, rlike),
    Definition::scalar(
        &["regexp_extract"],
        "regexp_extract(str, regex[, group])",
        "A group of the first match of regex, by default the first, or '' if nothing matches. Group 0 is the match.",
        2..=3,
        regexp_extract,
    ),
    Definition::scalar(
        &["regexp_replace"],
        "regexp_replace(str, regex, replacement)",
        "Replaces every match of regex. In replacement, $1 stands for the first group.",
        3..=3,
        regexp_replace,
    ),
    Definition::scalar(&["split"], "split(str, regex)", "The pieces of str between matches of regex.", 2..=2, split),
    Definition::scalar(
        &["str_to_map"],
        "str_to_map(str[, pair_regex[, key_regex]])",
        "Splits str into pairs, by default at ',', and each pair into its key and value, by default at ':'.",
        1..=3,
        str_to_map,
    ),
];

/// The patterns that one call has compiled, shared by its batches.
struct Patterns {
    function: String,
    compiled: Mutex<HashMap<String, Regex>>,
}

impl Patterns {
    /// Compiles those of the arguments at `indexes` that are constant, so that a bad one fails before any row is read.
    fn new(call: &Call, indexes: &[usize]) -> Result<Self> {
        let mut compiled = HashMap::new();
        for pattern in indexes.iter().filter_map(|&index| call.arg(index).constant_str()) {
            compiled.insert(pattern.to_owned(), Regex::new(pattern).map_err(|error| call.invalid(error.to_string()))?);
        }
        Ok(Self { function: call.name().into(), compiled: Mutex::new(compiled) })
    }

    fn matcher(&self, pattern: &str) -> Result<Matcher> {
        let compiled = || self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(regex) = compiled().get(pattern) {
            return Ok(regex.matcher());
        }
        let regex = self.checked(Regex::new(pattern))?;
        if compiled().len() < CAPACITY {
            compiled().insert(pattern.into(), regex.clone());
        }
        Ok(regex.matcher())
    }

    #[inline]
    fn checked<T>(&self, outcome: std::result::Result<T, PatternError>) -> Result<T> {
        outcome.map_err(|error| failed(&self.function, error))
    }
}

fn rlike(call: Call) -> Result<TypedExpr> {
    let patterns = Patterns::new(&call, &[1])?;
    call.kernel(HiveType::Boolean, each(&call, Text)?, move |batch| {
        let mut matchers = Memo::new();
        batch.try_map((Str, Str), |(text, pattern)| {
            let matcher = matchers.get(pattern, |pattern| patterns.matcher(pattern))?;
            // Hive takes an empty pattern to match nothing.
            Ok(Some(!pattern.is_empty() && patterns.checked(matcher.is_found(text))?))
        })
    })
}

fn regexp_extract(call: Call) -> Result<TypedExpr> {
    let call = call.with_default(2, TypedExpr::int(1));
    let patterns = Patterns::new(&call, &[1])?;
    call.kernel(HiveType::String, <(Str, Str, Count)>::convert_from(&call, 0)?, move |batch| {
        let (mut matchers, mut pieces) = (Memo::new(), Pieces::of(batch.stored(0)));
        let (texts, regexes, groups) = (batch.column(0, Str), batch.column(1, Str), batch.column(2, Int));
        for row in 0..batch.rows() {
            let piece = match (texts.get(row), regexes.get(row), groups.get(row)) {
                (Some(text), Some(regex), Some(group)) => {
                    extract(&patterns, matchers.get(regex, |regex| patterns.matcher(regex))?, text, group)?
                }
                _ => None,
            };
            pieces.push(batch.position(0, row), piece)?;
        }
        Ok(pieces.finish())
    })
}

#[inline]
fn extract<'a>(patterns: &Patterns, matcher: &mut Matcher, text: &'a str, group: i32) -> Result<Option<&'a str>> {
    let found = if group == 0 { matcher.find(text).map(|found| found.is_some()) } else { matcher.find_groups(text) };
    match usize::try_from(group) {
        _ if !patterns.checked(found)? => Ok(Some("")),
        Ok(group) if group <= matcher.regex().group_count() => Ok(matcher.group(group).map(|range| &text[range])),
        _ => Err(failed(&patterns.function, format_args!("'{}' has no group {group}", matcher.regex().as_str()))),
    }
}

fn regexp_replace(call: Call) -> Result<TypedExpr> {
    let patterns = Patterns::new(&call, &[1])?;
    call.kernel(HiveType::String, each(&call, Str)?, move |batch| {
        let mut prepared = Memo::new();
        batch.try_map_text((Str, Str, Str), |(text, pattern, replacement), out| {
            let (matcher, replacements) =
                prepared.get(pattern, |pattern| Ok((patterns.matcher(pattern)?, Memo::new())))?;
            let replacement = replacements.get(replacement, |text| Ok(Replacement::new(text, matcher.regex())))?;
            if !patterns.checked(matcher.replace_all(text, replacement, out))? {
                out.push_str(text);
            }
            Ok(Some(()))
        })
    })
}

fn split(call: Call) -> Result<TypedExpr> {
    let patterns = Patterns::new(&call, &[1])?;
    call.kernel(HiveType::array(HiveType::String), each(&call, Str)?, move |batch| {
        let (mut matchers, mut pieces, mut lists) = (Memo::new(), Pieces::of(batch.stored(0)), Groups::new());
        let (texts, regexes, mut parts) = (batch.column(0, Str), batch.column(1, Str), Vec::new());
        for row in 0..batch.rows() {
            let given = texts.get(row).zip(regexes.get(row));
            if let Some((text, regex)) = given {
                let matcher = matchers.get(regex, |regex| patterns.matcher(regex))?;
                patterns.checked(matcher.split(text, usize::MAX, |part| parts.push(&text[part])))?;
                parts.drain(..).try_for_each(|part| pieces.push(batch.position(0, row), Some(part)))?;
            }
            lists.close(pieces.len(), given.is_some())?;
        }
        lists.lists(pieces.finish())
    })
}

fn str_to_map(call: Call) -> Result<TypedExpr> {
    let call = call.with_default(1, TypedExpr::null()).with_default(2, TypedExpr::null());
    let patterns = Patterns::new(&call, &[1, 2])?;
    call.kernel(HiveType::map(HiveType::String, HiveType::String), each(&call, Text)?, move |batch| {
        let (mut keys, mut values, mut maps) =
            (Pieces::of(batch.stored(0)), Pieces::of(batch.stored(0)), Groups::new());
        let (mut matchers, mut entries) = (Memo::new(), Entries::default());
        let [texts, between, within] = [0, 1, 2].map(|index| batch.column(index, Str));
        for row in 0..batch.rows() {
            // A NULL text gives an empty map, and a NULL delimiter the default.
            if let Some(text) = texts.get(row) {
                let delimiters = (between.get(row).unwrap_or(","), within.get(row).unwrap_or(":"));
                let prepare = |(between, within)| Ok((patterns.matcher(between)?, patterns.matcher(within)?));
                let (between, within) = matchers.get(delimiters, prepare)?;
                patterns.checked(entries.read(text, between, within))?;
                for &(key, value) in &entries.entries {
                    keys.push(batch.position(0, row), Some(key))?;
                    values.push(batch.position(0, row), value)?;
                }
            }
            maps.close(keys.len(), true)?;
        }
        maps.maps(keys.finish(), values.finish())
    })
}

/// One text's keys and values. A repeated key keeps its first place and its last value.
#[derive(Default)]
struct Entries<'a> {
    pairs: Vec<&'a str>,
    entries: Vec<(&'a str, Option<&'a str>)>,
}

impl<'a> Entries<'a> {
    /// Up to this many pairs, a scan finds a repeated key sooner than a hash table does.
    const FEW: usize = 24;

    fn read(
        &mut self,
        text: &'a str,
        between: &mut Matcher,
        within: &mut Matcher,
    ) -> std::result::Result<(), PatternError> {
        self.pairs.clear();
        self.entries.clear();
        between.split(text, usize::MAX, |pair| self.pairs.push(&text[pair]))?;
        while !text.is_empty() && self.pairs.pop_if(|pair| pair.is_empty()).is_some() {}
        let mut places = (self.pairs.len() > Self::FEW).then(HashMap::new);
        for &pair in &self.pairs {
            let (mut halves, mut count) = ([None; 2], 0);
            within.split(pair, 2, |half| (halves[count], count) = (Some(&pair[half]), count + 1))?;
            let key = halves[0].unwrap_or(pair);
            let place = match places.as_mut().map(|places| places.entry(key)) {
                Some(Entry::Occupied(known)) => Some(*known.get()),
                Some(Entry::Vacant(new)) => Some(*new.insert(self.entries.len())),
                None => self.entries.iter().position(|(known, _)| *known == key),
            };
            match place.and_then(|place| self.entries.get_mut(place)) {
                Some(entry) => entry.1 = halves[1],
                None => self.entries.push((key, halves[1])),
            }
        }
        Ok(())
    }
}
