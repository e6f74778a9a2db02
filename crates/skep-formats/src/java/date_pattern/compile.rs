//! A pattern's letters to items.

use super::NumberStyle::{Fraction, PlusWhenWide, ShortYear, Signed, Unsigned};
use super::{Field, Item, Number, OffsetStyle};

/// The deepest nesting of optional sections.
const MAX_DEPTH: usize = 64;
const MAX_DIGITS: usize = 19;

/// What a run of one letter stands for.
pub(super) type Letters = fn(char, usize) -> Option<Item>;

/// Reads up to the end, or to the `]` that closes this section.
pub(super) fn section(rest: &mut &str, depth: usize, letters: Letters) -> Result<Vec<Item>, String> {
    let mut items = Vec::new();
    while let Some(next) = rest.chars().next() {
        if next.is_ascii_alphabetic() {
            items.push(lettered(rest, letters)?);
            continue;
        }
        *rest = &rest[next.len_utf8()..];
        match next {
            '\'' => quoted(rest, &mut items)?,
            '[' if depth == MAX_DEPTH => return Err(format!("optional sections nest deeper than {MAX_DEPTH}")),
            '[' => items.push(Item::Optional(section(rest, depth + 1, letters)?)),
            ']' if depth == 0 => return Err("] closes no optional section".into()),
            ']' => break,
            '{' | '}' | '#' => return Err(format!("{next} is reserved; put it in single quotes")),
            plain => items.push(Item::Literal(plain)),
        }
    }
    reserve_adjacent_digits(&mut items);
    Ok(items)
}

fn quoted(rest: &mut &str, items: &mut Vec<Item>) -> Result<(), String> {
    let before = items.len();
    loop {
        let (text, after) = rest.split_once('\'').ok_or("a quote is not closed")?;
        items.extend(text.chars().map(Item::Literal));
        *rest = after.strip_prefix('\'').unwrap_or(after);
        let doubled = rest.len() < after.len();
        if doubled || items.len() == before {
            items.push(Item::Literal('\''));
        }
        if !doubled {
            return Ok(());
        }
    }
}

fn lettered(rest: &mut &str, letters: Letters) -> Result<Item, String> {
    let letter = rest.chars().next().filter(char::is_ascii_alphabetic).ok_or("a pattern letter must follow p")?;
    let count = rest.len() - rest.trim_start_matches(letter).len();
    *rest = &rest[count..];
    if letter == 'p' {
        return Ok(Item::Padded(count, Box::new(lettered(rest, letters)?)));
    }
    letters(letter, count).ok_or_else(|| format!("{} is unknown or not supported", letter.to_string().repeat(count)))
}

pub(super) fn item(letter: char, count: usize) -> Option<Item> {
    let number = |field, max_digits, style| {
        let number = Number { field, min_digits: count, max_digits, style, reserved_digits: 0 };
        (count <= max_digits).then_some(Item::Number(number))
    };
    let small = |field| if count == 1 { number(field, MAX_DIGITS, Signed) } else { number(field, 2, Unsigned) };
    let year = |field| match count {
        2 => number(field, 2, ShortYear),
        _ => number(field, MAX_DIGITS, if count < 4 { Signed } else { PlusWhenWide }),
    };
    let text = |field: Field| Some(Item::Text(field, field.names(count)?));
    match (letter, count) {
        ('G', _) => text(Field::Era),
        ('u', _) => year(Field::Year),
        ('y', _) => year(Field::YearOfEra),
        ('Y', _) => year(Field::WeekYear),
        ('Q' | 'q', 1 | 2) => small(Field::Quarter),
        ('Q' | 'q', _) => text(Field::Quarter),
        ('M' | 'L', 1 | 2) => small(Field::Month),
        ('M' | 'L', _) => text(Field::Month),
        ('d', _) => small(Field::Day),
        ('D', 1) => small(Field::DayOfYear),
        ('D', _) => number(Field::DayOfYear, 3, Unsigned),
        ('g', _) => number(Field::ModifiedJulianDay, MAX_DIGITS, Signed),
        ('e' | 'c', 1) | ('e', 2) => number(Field::LocalWeekday, count, Unsigned),
        ('E', _) | ('e' | 'c', 3..) => text(Field::Weekday),
        ('F', 1) => small(Field::AlignedWeekday),
        ('w', _) => number(Field::WeekOfYear, 2, Unsigned),
        ('W', _) => number(Field::WeekOfMonth, 1, Unsigned),
        ('a', _) => text(Field::HalfDay),
        ('B', 1 | 4) => text(Field::DayPeriod),
        ('H', _) => small(Field::Hour),
        ('k', _) => small(Field::HourFromOne),
        ('K', _) => small(Field::HourOfHalfDay),
        ('h', _) => small(Field::ClockHour),
        ('m', _) => small(Field::Minute),
        ('s', _) => small(Field::Second),
        ('S', ..=9) => number(Field::Nano, count, Fraction),
        ('n', _) => number(Field::Nano, MAX_DIGITS, Unsigned),
        ('A', _) => number(Field::MilliOfDay, MAX_DIGITS, Unsigned),
        ('N', _) => number(Field::NanoOfDay, MAX_DIGITS, Unsigned),
        _ => zone_item(letter, count),
    }
}

pub(super) fn legacy_item(letter: char, count: usize) -> Option<Item> {
    let field = match letter {
        'G' | 'a' | 'Z' => return item(letter, 1),
        'E' | 'M' | 'L' | 'z' => return item(letter, count.min(4)),
        'u' => Field::Weekday,
        'S' => Field::Milli,
        'F' => Field::AlignedWeek,
        'X' | 'y' | 'Y' => return item(letter, count),
        _ => match item(letter, 1).filter(|_| "wWDdHkKhms".contains(letter))? {
            Item::Number(number) => number.field,
            _ => return None,
        },
    };
    let number = Number { field, min_digits: count, max_digits: MAX_DIGITS, style: Signed, reserved_digits: 0 };
    (count <= MAX_DIGITS).then_some(Item::Number(number))
}

fn zone_item(letter: char, count: usize) -> Option<Item> {
    let offset = |count: usize, zero| {
        let (required_parts, parts) = (count.min(2), if count < 4 { 2 } else { 3 });
        Item::Offset(OffsetStyle { required_parts, parts, colons: matches!(count, 3 | 5), zero })
    };
    Some(match (letter, count) {
        ('V', 2) => Item::ZoneId,
        ('z', 1..=4) | ('v', 1 | 4) => Item::ZoneName { full: count == 4 },
        ('O', 1 | 4) | ('Z', 4) => Item::LocalizedOffset { full: count == 4 },
        ('X', 1..=5) | ('Z', 5) => offset(count, "Z"),
        ('Z', 1..=3) => offset(2, "+0000"),
        ('x', 1) => offset(count, "+00"),
        ('x', 2 | 4) => offset(count, "+0000"),
        ('x', 3 | 5) => offset(count, "+00:00"),
        _ => return None,
    })
}

fn reserve_adjacent_digits(items: &mut [Item]) {
    let mut following = 0;
    for item in items.iter_mut().rev() {
        match item {
            Item::Number(number) if number.min_digits == number.max_digits => following += number.min_digits,
            Item::Number(number) => number.reserved_digits = std::mem::take(&mut following),
            _ => following = 0,
        }
    }
}
