use super::cursor::{Cursor, fraction_nanos};
use super::time::write_clock;
use super::{NANOS_PER_DAY, NANOS_PER_SECOND, trim, write_integer};

/// Reads `years-months`, with an optional sign, as a number of months.
pub fn parse_interval_year_month(text: &[u8]) -> Option<i32> {
    let mut cursor = Cursor(trim(text));
    let sign = if cursor.sign() { -1 } else { 1 };
    let years = part(&mut cursor, i32::MAX)?;
    cursor.expect(b'-')?;
    let months = part(&mut cursor, 11)?;
    cursor.end()?;
    (sign * (years * 12 + months)).try_into().ok()
}

/// Reads `days hours:minutes:seconds`, with an optional sign and fraction, as a number of nanoseconds.
pub fn parse_interval_day_time(text: &[u8]) -> Option<i128> {
    let mut cursor = Cursor(trim(text));
    let sign = if cursor.sign() { -1 } else { 1 };
    let mut seconds = part(&mut cursor, i32::MAX)?;
    for (separator, units) in [(b' ', 24), (b':', 60), (b':', 60)] {
        cursor.expect(separator)?;
        seconds = seconds * i128::from(units) + part(&mut cursor, units - 1)?;
    }
    let fraction = if cursor.eat(b'.') { Some(cursor.digits()).filter(|digits| !digits.is_empty())? } else { &[] };
    cursor.end()?;
    Some(sign * (seconds * NANOS_PER_SECOND + i128::from(fraction_nanos(fraction))))
}

fn part(cursor: &mut Cursor, most: i32) -> Option<i128> {
    cursor.number(1, usize::MAX).map(i128::from).filter(|part| *part <= most.into())
}

/// Writes a number of months as `years-months`.
pub fn write_interval_year_month(out: &mut Vec<u8>, months: i32) {
    if months < 0 {
        out.push(b'-');
    }
    let months = i64::from(months).abs();
    write_integer(out, months / 12);
    out.push(b'-');
    write_integer(out, months % 12);
}

/// Writes a number of nanoseconds as `days HH:mm:ss.SSSSSSSSS`.
pub fn write_interval_day_time(out: &mut Vec<u8>, nanos: i128) {
    if nanos < 0 {
        out.push(b'-');
    }
    write_integer(out, (nanos / NANOS_PER_DAY).abs() as i64);
    write_clock(out, (nanos % NANOS_PER_DAY).unsigned_abs() as u64);
}
