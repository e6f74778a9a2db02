//! The text of dates and timestamps.

use std::ops::RangeInclusive;

use super::cursor::{Cursor, fraction_nanos};
use super::integer::{EIGHT_DIGITS, ZEROS, eight_digits, write_integer};
use super::{
    NANOS_PER_DAY, NANOS_PER_SECOND, Zone, civil_from_days, days_from_civil, days_in_month, join_timestamp,
    split_timestamp, trim,
};

/// Reads a `DATE` as days since 1970: trimmed, `y-M-d`, and whatever follows is ignored.
pub fn parse_date(text: &[u8]) -> Option<i32> {
    date(&mut Cursor(trim(text)))
}

/// Reads a `TIMESTAMP` field as nanoseconds since 1970: trimmed, `y-M-d H:m:s` with up to nine more digits, or
/// the ISO form with a `T`. No zone may follow.
pub fn parse_timestamp(text: &[u8]) -> Option<i128> {
    local(text, 9)
}

/// Reads a `TIMESTAMP` as a cast does: digits past the ninth and a zone are dropped, and failing that the date at the
/// start will do.
pub fn parse_timestamp_lenient(text: &[u8]) -> Option<i128> {
    local(text, usize::MAX)
        .or_else(|| Some(zoned(text)?).filter(|(_, zone)| zone.is_some()).map(|(wall_clock, _)| wall_clock))
        .or_else(|| parse_date(text).map(|days| join_timestamp(days, 0)))
}

/// Reads a `TIMESTAMP WITH LOCAL TIME ZONE` as a UTC instant: `yyyy-MM-dd`, an optional `HH:mm:ss` with a fraction,
/// and an optional zone, which defaults to `session`.
pub fn parse_timestamp_tz(text: &[u8], session: Zone) -> Option<i128> {
    zoned(text).map(|(wall_clock, zone)| zone.unwrap_or(session).to_utc(wall_clock))
}

fn local(text: &[u8], fraction_digits: usize) -> Option<i128> {
    let text = trim(text);
    let mut cursor = Cursor(text);
    let days = date(&mut cursor)?;
    let nanos = if cursor.eat(b' ') {
        clock(&mut cursor, 1, 1..=fraction_digits)?
    } else if text.len() - cursor.0.len() >= "yyyy-MM-dd".len() && (cursor.eat(b'T') || cursor.eat(b't')) {
        // The ISO form wants every digit, but not the seconds.
        if cursor.0.len() == "HH:mm".len() {
            hours_and_minutes(&mut cursor, 2)?
        } else {
            clock(&mut cursor, 2, 0..=fraction_digits)?
        }
    } else {
        return None;
    };
    cursor.end()?;
    (i128::from(nanos) < NANOS_PER_DAY).then(|| join_timestamp(days, nanos))
}

/// This form wants every digit, but takes `24:00:00`, and a day past the month's end as its last.
fn zoned(text: &[u8]) -> Option<(i128, Option<Zone>)> {
    let mut cursor = Cursor(trim(text));
    let (year, month, day) = date_parts(&mut cursor, 4, 2).filter(|(.., day)| *day <= 31)?;
    let days = days_from_civil(year, month, day.min(days_in_month(year, month)))?;
    let mut nanos = 0;
    if cursor.eat(b' ') && cursor.0.first().is_some_and(u8::is_ascii_digit) {
        nanos = clock(&mut cursor, 2, 1..=9).filter(|nanos| i128::from(*nanos) <= NANOS_PER_DAY)?;
        cursor.eat(b' ');
    }
    let zone = if cursor.0.is_empty() { None } else { Some(Zone::parse(str::from_utf8(cursor.0).ok()?)?) };
    Some((join_timestamp(days, nanos), zone))
}

fn date(cursor: &mut Cursor) -> Option<i32> {
    let (year, month, day) = date_parts(cursor, 1, 1)?;
    days_from_civil(year, month, day)
}

fn date_parts(cursor: &mut Cursor, year_width: usize, width: usize) -> Option<(i32, u32, u32)> {
    let sign = if cursor.eat(b'-') { -1 } else { 1 };
    let year = sign * cursor.number(year_width, 4)?.cast_signed();
    cursor.expect(b'-')?;
    let month = cursor.number(width, 2)?;
    cursor.expect(b'-')?;
    Some((year, month, cursor.number(width, 2)?))
}

/// Reads `H:m:s` and any fraction as nanoseconds. The caller checks the hour.
fn clock(cursor: &mut Cursor, width: usize, fraction_digits: RangeInclusive<usize>) -> Option<i64> {
    let nanos = hours_and_minutes(cursor, width)? + sixtieths(cursor, width)? * NANOS_PER_SECOND as i64;
    if !cursor.eat(b'.') {
        return Some(nanos);
    }
    let digits = cursor.digits();
    fraction_digits.contains(&digits.len()).then(|| nanos + i64::from(fraction_nanos(digits)))
}

fn hours_and_minutes(cursor: &mut Cursor, width: usize) -> Option<i64> {
    let hours = i64::from(cursor.number(width, 2)?);
    Some((hours * 60 + sixtieths(cursor, width)?) * 60 * NANOS_PER_SECOND as i64)
}

fn sixtieths(cursor: &mut Cursor, width: usize) -> Option<i64> {
    cursor.expect(b':')?;
    cursor.number(width, 2).filter(|part| *part < 60).map(i64::from)
}

/// Writes a `DATE` as `yyyy-MM-dd`. A year outside 0 to 9999 has a sign.
#[inline]
pub fn write_date(out: &mut Vec<u8>, days: i32) {
    let (year, month, day) = civil_from_days(days);
    if !(0..=9999).contains(&year) {
        write_year_prefix(out, year);
    }
    let year = year.unsigned_abs();
    let head = pair(year / 100) | pair(year) << 16 | pair(month) << 40 | u64::from_le_bytes(*b"\0\0\0\0-\0\0-");
    out.extend_from_slice(&(u128::from(head) | u128::from(pair(day)) << 64).to_le_bytes()[..10]);
}

/// The last two digits of a number, as the low bytes of a word.
#[inline(always)]
fn pair(number: u32) -> u64 {
    const PAIRS: [u16; 100] = {
        let mut pairs = [0; 100];
        let mut number = 0;
        while number < 100 {
            pairs[number as usize] = u16::from_le_bytes([b'0' + number / 10, b'0' + number % 10]);
            number += 1;
        }
        pairs
    };
    PAIRS[number as usize % 100].into()
}

/// Writes what comes before the last four digits of a year.
#[cold]
fn write_year_prefix(out: &mut Vec<u8>, year: i32) {
    out.push(if year < 0 { b'-' } else { b'+' });
    if year.abs() > 9999 {
        write_integer(out, (year.abs() / 10_000).into());
    }
}

/// Writes a `TIMESTAMP` as `yyyy-MM-dd HH:mm:ss`, then any fraction without its trailing zeros.
pub fn write_timestamp(out: &mut Vec<u8>, nanos: i128) {
    let (days, nanos_of_day) = split_timestamp(nanos);
    write_date(out, days);
    write_clock(out, nanos_of_day.cast_unsigned());
    while out.pop_if(|byte| *byte == b'0').is_some() {}
    out.pop_if(|byte| *byte == b'.');
}

/// Writes a UTC instant as the wall clock of `zone`, with at least one digit of fraction, and the zone's name.
pub fn write_timestamp_tz(out: &mut Vec<u8>, instant: i128, zone: Zone) {
    write_timestamp(out, zone.to_local(instant));
    if instant % NANOS_PER_SECOND == 0 {
        out.extend_from_slice(b".0");
    }
    out.push(b' ');
    zone.write_name(out);
}

/// Writes a blank and `HH:mm:ss.SSSSSSSSS`.
pub(super) fn write_clock(out: &mut Vec<u8>, nanos_of_day: u64) {
    let seconds = (nanos_of_day / NANOS_PER_SECOND as u64) as u32;
    let clock = pair(seconds / 3600) | pair(seconds / 60 % 60) << 24 | pair(seconds % 60) << 48;
    out.push(b' ');
    out.extend_from_slice(&(clock | u64::from_le_bytes(*b"\0\0:\0\0:\0\0")).to_le_bytes());
    let fraction = nanos_of_day % NANOS_PER_SECOND as u64;
    out.extend_from_slice(&[b'.', b'0' + (fraction / EIGHT_DIGITS) as u8]);
    out.extend_from_slice(&(eight_digits(fraction % EIGHT_DIGITS) | ZEROS).to_le_bytes());
}
