//! Sorts the members of objects into the columns of a table or the fields of a struct.

use std::collections::HashMap;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::syntax::{Fault, Json, VECTOR, fault};
use super::{Flavor, JsonRules, unescape};
use crate::decode::{Span, overlay};

/// How many spellings of keys are remembered, and how long one may be.
const MOST_LEADS: usize = 4096;
const LONGEST_LEAD: usize = 256;
/// Stands for a key that is no field's, and for a lead that is not known.
const NONE: u32 = u32::MAX;

/// Which key is which field's.
pub(crate) struct Keys {
    rules: Arc<JsonRules>,
    fields: HashMap<String, u32>,
    /// For each field, the first one that has the same key.
    sources: Vec<u32>,
}

impl Keys {
    pub(crate) fn new<'a>(names: impl Iterator<Item = &'a str>, rules: &Arc<JsonRules>) -> Self {
        let mut fields = HashMap::new();
        let key = |name| if rules.ignores_case { rules.key_of(name).to_lowercase() } else { rules.key_of(name) };
        let sources = (0..).zip(names).map(|(field, name)| *fields.entry(key(name)).or_insert(field)).collect();
        Self { rules: rules.clone(), fields, sources }
    }

    /// The position of the field that takes this key's value.
    pub(crate) fn field(&self, key: &str) -> Option<u32> {
        let digits = key.strip_prefix("_col").filter(|digits| !digits.starts_with('+'));
        let position = digits.filter(|_| self.rules.flavor == Flavor::Hive).and_then(|digits| digits.parse().ok());
        position.and_then(|position: usize| self.sources.get(position).copied()).or_else(|| {
            let key = if self.rules.ignores_case { key.to_lowercase() } else { key.into() };
            let undotted = || self.fields.get(&key.replace('.', "_")).filter(|_| self.rules.dots_in_keys);
            self.fields.get(&key).or_else(undotted).copied()
        })
    }
}

/// All the text from the end of one value, or an object's start, up to the next value: `, "id": `. Objects mostly
/// repeat their keys in order, so one comparison with the lead that came next the last time checks and names a key.
struct Lead {
    head: [u8; VECTOR],
    /// A bit for each byte of `head` that is in use.
    mask: u64,
    length: usize,
    tail: Box<[u8]>,
    field: u32,
    next: u32,
}

/// The values of some objects, by field.
pub(crate) struct Objects {
    keys: Keys,
    leads: Vec<Lead>,
    known_leads: HashMap<Box<[u8]>, u32>,
    first_lead: u32,
    refuses_repeats: bool,
    fields: Vec<Field>,
    /// The number of objects since the last clearing.
    rows: u32,
    /// Tells the object at hand from all before it.
    stamp: u64,
}

#[derive(Clone, Default)]
struct Field {
    is_wanted: bool,
    /// The stamp of the last object that had this field.
    seen: u64,
    /// Each value with its row. Rows that lack one cost nothing, however wide the table is.
    values: Vec<(u32, Span)>,
}

impl Objects {
    pub(crate) fn new(keys: Keys, wanted: impl Iterator<Item = usize>, refuses_repeats: bool) -> Self {
        let mut fields = vec![Field::default(); keys.sources.len()];
        wanted.filter_map(|field| keys.sources.get(field)).for_each(|field| fields[*field as usize].is_wanted = true);
        let (leads, known_leads) = Default::default();
        Self { keys, leads, known_leads, first_lead: NONE, refuses_repeats, fields, rows: 0, stamp: 1 }
    }

    pub(crate) fn clear(&mut self) {
        self.fields.iter_mut().for_each(|field| field.values.clear());
        self.rows = 0;
    }

    /// Ends the row at hand, and gives its number.
    #[inline]
    pub(crate) fn end_row(&mut self) -> u32 {
        (self.rows, self.stamp) = (self.rows + 1, self.stamp + 1);
        self.rows - 1
    }

    /// Forgets the values of the row at hand.
    pub(crate) fn undo_row(&mut self) {
        self.stamp += 1;
        for field in &mut self.fields {
            field.values.pop_if(|(row, _)| *row == self.rows);
        }
    }

    /// Replaces `spans` with a wanted field's value in each of these rows, which ascend.
    pub(crate) fn values(&self, field: usize, rows: impl ExactSizeIterator<Item = u32>, spans: &mut Vec<Span>) {
        let values = &self.fields[self.keys.sources[field] as usize].values;
        spans.clear();
        if values.len() == self.rows as usize {
            return spans.extend(rows.map(|row| values[row as usize].1));
        }
        spans.resize(rows.len(), Span::MISSING);
        overlay(values, rows, spans);
    }

    /// Takes the elements of the array that starts here as the fields in order.
    pub(crate) fn read_array<S: Simd>(&mut self, json: Json<S>, start: usize) -> Result<(), Fault> {
        let (row, mut fields) = (self.rows, self.fields.iter_mut());
        let take = |_, value| fields.next().into_iter().for_each(|field| field.values.push((row, value)));
        json.items(start, take).map(drop)
    }

    /// Takes the members of the object that starts here.
    #[inline(always)]
    pub(crate) fn read<S: Simd>(&mut self, json: Json<S>, mut at: usize) -> Result<(), Fault> {
        let (mut previous, mut expected, mut is_first) = (NONE, self.first_lead, true);
        loop {
            let field = match self.leads.get(expected as usize) {
                Some(lead) if lead.matches(json, at) => {
                    (at, previous, expected) = (at + lead.length, expected, lead.next);
                    lead.field
                }
                _ if json.bytes[at] == b'}' => return Ok(()),
                _ => {
                    let Some((field, lead, value)) = self.read_lead(json, at, is_first)? else { return Ok(()) };
                    match self.leads.get_mut(previous as usize) {
                        _ if is_first => self.first_lead = lead,
                        Some(previous) => previous.next = lead,
                        None => {}
                    }
                    (at, previous) = (value, lead);
                    expected = self.leads.get(lead as usize).map_or(NONE, |lead| lead.next);
                    field
                }
            };
            let end = json.value(at)?;
            if let Some(field) = self.fields.get_mut(field as usize) {
                if std::mem::replace(&mut field.seen, self.stamp) == self.stamp {
                    if self.refuses_repeats {
                        return fault(at, REPEATED_KEY);
                    }
                    field.values.pop_if(|(row, _)| *row == self.rows);
                }
                if field.is_wanted {
                    field.values.push((self.rows, Span::of(at..end)));
                }
            }
            (at, is_first) = (end, false);
        }
    }

    /// Parses a lead that was not expected. It gives its field, its number and its end, or `None` at the object's end.
    #[inline(never)]
    fn read_lead<S: Simd>(&mut self, json: Json<S>, start: usize, is_first: bool) -> Result<Option<Found>, Fault> {
        let at = json.skip_blanks(start + usize::from(is_first));
        match json.bytes[at] {
            b'}' => return Ok(None),
            b',' => {}
            _ if is_first => {}
            _ => return fault(at, "expected ',' or '}'"),
        }
        let (key, end) = json.key(at + usize::from(!is_first))?;
        let text = &json.bytes[start..end];
        if let Some(&lead) = self.known_leads.get(text) {
            return Ok(Some((self.leads[lead as usize].field, lead, end)));
        }
        let name = unescape(&json.bytes[key.start as usize + 1..key.end as usize - 1]);
        let field = match self.keys.field(&String::from_utf8_lossy(&name)) {
            None if self.keys.rules.refuses_unknown_keys => return fault(key.start as usize, UNKNOWN_KEY),
            field => field.unwrap_or(NONE),
        };
        // A lead with a line break could match past the end of a line.
        let is_short = text.len() <= LONGEST_LEAD && !text.contains(&b'\n') && !text.contains(&b'\r');
        if !is_short || self.leads.len() == MOST_LEADS {
            return Ok(Some((field, NONE, end)));
        }
        let lead = self.leads.len() as u32;
        self.leads.push(Lead::new(text, field));
        self.known_leads.insert(text.into(), lead);
        Ok(Some((field, lead, end)))
    }
}

type Found = (u32, u32, usize);

const REPEATED_KEY: &str = "a key comes twice (if only its case differs, set 'case.insensitive'='false')";
const UNKNOWN_KEY: &str = "the table has no place for a key, and 'text.ignore.extra.fields' is false";

impl Lead {
    fn new(text: &[u8], field: u32) -> Self {
        let (start, tail) = text.split_at(text.len().min(VECTOR));
        let mut head = [0; VECTOR];
        head[..start.len()].copy_from_slice(start);
        Self { head, mask: (1 << start.len()) - 1, length: text.len(), tail: tail.into(), field, next: NONE }
    }

    /// Whether the text here is this lead, with no more blanks before its value.
    #[inline(always)]
    fn matches<S: Simd>(&self, json: Json<S>, at: usize) -> bool {
        json.vector(at).simd_eq(u8x32::from_slice(json.simd, &self.head)).to_bitmask() & self.mask == self.mask
            && (self.tail.is_empty() || json.bytes[at + VECTOR..].starts_with(&self.tail))
            && json.bytes[at + self.length] > b' '
    }
}
