//! `CAST(... AS ... FORMAT ...)`, with the date-time patterns of SQL:2016.

mod parse;
mod write;

use skep_formats::java::{MONTH_NAMES, WEEKDAY_NAMES};
use skep_formats::value::civil_from_days;

use crate::Context;
use crate::kit::*;

/// `CAST(value AS to FORMAT pattern)`, from text to a date or timestamp or the other way. Text that does not fit the
/// pattern gives NULL.
pub fn cast_format(value: TypedExpr, to: &HiveType, pattern: &str, context: &Context) -> Result<TypedExpr> {
    let is_moment = |hive_type: &HiveType| matches!(hive_type, HiveType::Date | HiveType::Timestamp);
    let (from, parses) = (value.hive_type.clone(), is_moment(to));
    let call = Call::new("cast_format", vec![value, TypedExpr::string(pattern)], context);
    let fits = if parses { from.is_text() } else { is_moment(&from) };
    if !(parses || to.is_text()) || !(fits || from == HiveType::Void) {
        return Err(
            call.invalid(format!("FORMAT converts between text and a date or timestamp, not from {from} to {to}"))
        );
    }
    let refuse = |reason: String| call.invalid(format!("{reason} in the pattern '{pattern}'"));
    let pattern = Pattern::new(pattern).map_err(refuse)?;
    let converted = if parses {
        pattern.check_for_parsing().map_err(refuse)?;
        let (this_year, ..) = civil_from_days(context.today());
        call.map(Str, HiveType::Timestamp, move |text| pattern.parse(text, this_year))
    } else {
        if pattern.has(&[Field::ZoneHour, Field::ZoneMinute]) {
            return Err(refuse("a date or timestamp has no zone for TZH and TZM".into()));
        }
        call.map_text(Timestamp, HiveType::String, move |nanos, out| pattern.write(nanos, out))
    };
    crate::cast(converted?, to, context)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Year,
    /// Read from two digits as the year nearest to this one.
    RoundedYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    ClockHour,
    Meridiem,
    Minute,
    Second,
    SecondOfDay,
    Fraction,
    /// From 1 for Sunday.
    Weekday,
    Quarter,
    AlignedWeek,
    AlignedWeekOfMonth,
    IsoYear,
    IsoWeek,
    IsoWeekday,
    ZoneHour,
    ZoneMinute,
}

/// Each token with its field and width, before any token that starts it.
#[rustfmt::skip]
const TOKENS: &[(&str, Field, usize)] = {
    use Field::*;
    &[
        ("yyyy", Year, 4), ("yyy", Year, 3), ("yy", Year, 2), ("y", Year, 1), ("rrrr", RoundedYear, 4),
        ("rr", RoundedYear, 2), ("month", Month, 9), ("mon", Month, 3), ("mm", Month, 2), ("mi", Minute, 2),
        ("ddd", DayOfYear, 3), ("dd", Day, 2), ("day", IsoWeekday, 9), ("dy", IsoWeekday, 3), ("d", Weekday, 1),
        ("hh24", Hour, 2), ("hh12", ClockHour, 2), ("hh", ClockHour, 2), ("sssss", SecondOfDay, 5), ("ss", Second, 2),
        ("ff1", Fraction, 1), ("ff2", Fraction, 2), ("ff3", Fraction, 3), ("ff4", Fraction, 4), ("ff5", Fraction, 5),
        ("ff6", Fraction, 6), ("ff7", Fraction, 7), ("ff8", Fraction, 8), ("ff9", Fraction, 9), ("ff", Fraction, 9),
        ("a.m.", Meridiem, 4), ("p.m.", Meridiem, 4), ("am", Meridiem, 2), ("pm", Meridiem, 2), ("q", Quarter, 1),
        ("ww", AlignedWeek, 2), ("w", AlignedWeekOfMonth, 1), ("iyyy", IsoYear, 4), ("iyy", IsoYear, 3),
        ("iy", IsoYear, 2), ("iw", IsoWeek, 2), ("id", IsoWeekday, 2), ("i", IsoYear, 1), ("tzh", ZoneHour, 3),
        ("tzm", ZoneMinute, 2),
    ]
};

const SEPARATORS: [char; 8] = ['-', '.', '/', ',', '\'', ';', ':', ' '];

enum Item {
    Separators(String),
    /// Quoted text, `T` or `Z`.
    Text(String),
    Token(Token),
}

struct Token {
    field: Field,
    width: usize,
    /// As the pattern has it, since its letter case is copied.
    spelling: String,
    /// Whether `FM` precedes it.
    unpadded: bool,
}

impl Token {
    /// The names of the values, if the token spells its value out.
    fn names(&self) -> Option<&'static [&'static str]> {
        match (self.field, self.width) {
            (Field::Month, 3..) => Some(&MONTH_NAMES),
            (Field::IsoWeekday, 3..) => Some(&WEEKDAY_NAMES),
            _ => None,
        }
    }
}

struct Pattern {
    items: Vec<Item>,
    /// Whether the pattern has `FX`.
    exact: bool,
}

/// Takes a word off the front of a text, in any letter case.
fn eat<'a>(rest: &mut &'a str, word: &str) -> Option<&'a str> {
    let (start, after) = rest.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word))?;
    *rest = after;
    Some(start)
}

fn eat_while<'a>(rest: &mut &'a str, accepts: impl Fn(char) -> bool) -> &'a str {
    let start;
    (start, *rest) = rest.split_at(rest.find(|next| !accepts(next)).unwrap_or(rest.len()));
    start
}

impl Pattern {
    fn new(mut rest: &str) -> std::result::Result<Self, String> {
        let (mut items, mut exact) = (Vec::new(), false);
        while !rest.is_empty() {
            let unpadded = eat(&mut rest, "fm").is_some();
            let token = |&(word, field, width): &(&str, _, _)| {
                eat(&mut rest, word).map(|spelling| Token { field, width, spelling: spelling.into(), unpadded })
            };
            if let Some(token) = TOKENS.iter().find_map(token) {
                items.push(Item::Token(token));
            } else if unpadded {
                return Err("no date or time token follows FM".into());
            } else if eat(&mut rest, "fx").is_some() {
                exact = true;
            } else if let Some(letter) = eat(&mut rest, "t").or_else(|| eat(&mut rest, "z")) {
                items.push(Item::Text(letter.to_ascii_uppercase()));
            } else if eat(&mut rest, "\"").is_some() {
                let close = rest.match_indices('"').map(|(at, _)| at).find(|&at| !rest[..at].ends_with('\\'));
                let close = close.ok_or("a quote is not closed")?;
                items.push(Item::Text(rest[..close].replace("\\\"", "\"")));
                rest = &rest[close + 1..];
            } else if rest.starts_with(SEPARATORS) {
                items.push(Item::Separators(eat_while(&mut rest, |next| SEPARATORS.contains(&next)).into()));
            } else {
                return Err(format!("'{rest}' starts with no token"));
            }
        }
        if items.is_empty() { Err("there is no token".into()) } else { Ok(Self { items, exact }) }
    }

    fn count(&self, fields: &[Field]) -> usize {
        self.items.iter().filter(|item| matches!(item, Item::Token(token) if fields.contains(&token.field))).count()
    }

    fn has(&self, fields: &[Field]) -> bool {
        self.count(fields) > 0
    }
}
