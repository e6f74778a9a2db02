//! The text of dates and timestamps.

use super::cursor::{Cursor, fraction_nanos};
use super::integer::{two_digits, write_padded};
use super::{NANOS_PER_SECOND, Zone, civil_from_days, days_from_civil, join_timestamp, split_timestamp, trim};

/// Reads a `DATE` as days since 1970: trimmed, `y-M-d`, and whatever follows is ignored.
pub fn parse_date(text: &[u8]) -> Option<i32> {
    date(&mut Cursor(trim(text)))
}

/// Reads a `TIMESTAMP` field as nanoseconds since 1970: trimmed, `y-M-d H:m:s` with up to nine more digits, or
/// the ISO form with a `T`. No zone may follow.
pub fn parse_timestamp(text: &[u8]) -> Option<i128> {
    let mut cursor = Cursor(trim(text));
    let nanos = date_and_time(&mut cursor)?;
    cursor.end().map(|()| nanos)
}

/// Reads a `TIMESTAMP` as a cast does: a zone after the time is dropped, and failing that a date alone will do.
pub fn parse_timestamp_lenient(text: &[u8]) -> Option<i128> {
    match zoned(text) {
        Some((wall_clock, _)) => Some(wall_clock),
        None => parse_date(text).map(|days| join_timestamp(days, 0)),
    }
}

/// Reads a `TIMESTAMP WITH LOCAL TIME ZONE` as a UTC instant. The time is optional, and so is the zone, which
/// defaults to `session`.
pub fn parse_timestamp_tz(text: &[u8], session: Zone) -> Option<i128> {
    zoned(text).map(|(wall_clock, zone)| zone.unwrap_or(session).to_utc(wall_clock))
}

fn zoned(text: &[u8]) -> Option<(i128, Option<Zone>)> {
    let mut cursor = Cursor(trim(text));
    let mut date_only = cursor;
    let wall_clock = date_and_time(&mut cursor).or_else(|| {
        let days = date(&mut date_only)?;
        cursor = date_only;
        Some(join_timestamp(days, 0))
    })?;
    cursor.eat(b' ');
    let zone = if cursor.0.is_empty() { None } else { Some(Zone::parse(str::from_utf8(cursor.0).ok()?)?) };
    Some((wall_clock, zone))
}

fn date(cursor: &mut Cursor) -> Option<i32> {
    let sign = if cursor.eat(b'-') { -1 } else { 1 };
    let year = sign * cursor.number(1, 4)?.cast_signed();
    cursor.expect(b'-')?;
    let month = cursor.number(1, 2)?;
    cursor.expect(b'-')?;
    days_from_civil(year, month, cursor.number(1, 2)?)
}

fn date_and_time(cursor: &mut Cursor) -> Option<i128> {
    let start = cursor.0.len();
    let days = date(cursor)?;
    // The ISO form wants every digit, but not the seconds.
    let iso = start - cursor.0.len() >= "yyyy-MM-dd".len() && (cursor.eat(b'T') || cursor.eat(b't'));
    if !iso {
        cursor.expect(b' ')?;
    }
    let part = |cursor: &mut Cursor, limit| cursor.number(1 + usize::from(iso), 2).filter(|part| *part < limit);
    let hour = part(cursor, 24)?;
    cursor.expect(b':')?;
    let minute = part(cursor, 60)?;
    let (mut second, mut nanos) = (0, 0);
    if cursor.eat(b':') {
        second = part(cursor, 60)?;
        if cursor.eat(b'.') {
            let digits = cursor.digits();
            nanos = (usize::from(!iso)..=9).contains(&digits.len()).then(|| fraction_nanos(digits))?;
        }
    } else if !iso {
        return None;
    }
    let seconds = i64::from((hour * 60 + minute) * 60 + second);
    Some(join_timestamp(days, seconds * NANOS_PER_SECOND as i64 + i64::from(nanos)))
}

/// Writes a `DATE` as `yyyy-MM-dd`. A year outside 0 to 9999 has a sign.
#[inline]
pub fn write_date(out: &mut Vec<u8>, days: i32) {
    let (year, month, day) = civil_from_days(days);
    let ([m1, m2], [d1, d2]) = (two_digits(month), two_digits(day));
    if let Ok(year @ ..=9999) = u32::try_from(year) {
        let ([y1, y2], [y3, y4]) = (two_digits(year / 100), two_digits(year % 100));
        out.extend_from_slice(&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]);
    } else {
        out.push(if year < 0 { b'-' } else { b'+' });
        write_padded(out, year.unsigned_abs().into(), 4);
        out.extend_from_slice(&[b'-', m1, m2, b'-', d1, d2]);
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
    let [[h1, h2], [m1, m2], [s1, s2]] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
    out.extend_from_slice(&[b' ', h1, h2, b':', m1, m2, b':', s1, s2, b'.']);
    let fraction = (nanos_of_day % NANOS_PER_SECOND as u64) as u32;
    let pairs = [10_000_000, 100_000, 1000, 10].map(|unit| two_digits(fraction / unit % 100));
    out.extend_from_slice(pairs.as_flattened());
    out.push(b'0' + (fraction % 10) as u8);
}
