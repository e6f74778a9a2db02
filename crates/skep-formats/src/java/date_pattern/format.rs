//! Writing a time under a pattern.

use std::fmt::Write;

use super::field::Moment;
use super::{Item, Number, NumberStyle, OffsetStyle, zone_name};
use crate::value::{NANOS_PER_SECOND, Zone, split_seconds, split_timestamp};

struct Writer {
    moment: Moment,
    instant: i128,
    zone: Zone,
    offset: i32,
}

pub(super) fn write(items: &[Item], instant: i128, zone: Zone, out: &mut String) {
    let offset = zone.offset_at(split_seconds(instant).0);
    let (days, time) = split_timestamp(instant + i128::from(offset) * NANOS_PER_SECOND);
    Writer { moment: Moment::new(days, time), instant, zone, offset }.items(items, out);
}

impl Writer {
    fn items(&self, items: &[Item], out: &mut String) {
        for item in items {
            match item {
                Item::Literal(plain) => out.push(*plain),
                Item::Number(number) => write_number(number, self.moment.get(number.field), out),
                _ => self.uncommon_item(item, out),
            }
        }
    }

    fn uncommon_item(&self, item: &Item, out: &mut String) {
        match item {
            Item::Literal(_) | Item::Number(_) => self.items(std::slice::from_ref(item), out),
            Item::Text(field, names) => {
                out.push_str(names[(self.moment.get(*field) - field.first_named_value()) as usize]);
            }
            Item::Offset(style) => write_offset(style, self.offset, 2, out),
            Item::LocalizedOffset { full } => {
                let width = 1 + usize::from(*full);
                out.push_str("GMT");
                write_offset(
                    &OffsetStyle { required_parts: width, parts: 3, colons: true, zero: "" },
                    self.offset,
                    width,
                    out,
                );
            }
            Item::ZoneId => _ = write!(out, "{}", self.zone),
            Item::ZoneName { full } => {
                let start = out.len();
                zone_name::write_short(self.zone, split_seconds(self.instant).0, out);
                if *full && let Some(name) = zone_name::in_full(&out[start..], self.offset) {
                    out.replace_range(start.., name);
                }
            }
            Item::Optional(items) => self.items(items, out),
            Item::Padded(width, item) => {
                let start = out.len();
                self.uncommon_item(item, out);
                (out.len() - start..*width).for_each(|_| out.insert(start, ' '));
            }
        }
    }
}

#[inline]
fn write_number(number: &Number, value: i64, out: &mut String) {
    let digit = |value: u64| char::from(b'0' + (value % 10) as u8);
    let width = number.min_digits;
    let size = match number.style {
        NumberStyle::ShortYear => value.unsigned_abs() % 100,
        NumberStyle::Fraction => value as u64 / 10_u64.pow(9 - width as u32),
        _ => {
            if value < 0 {
                out.push('-');
            }
            value.unsigned_abs()
        }
    };
    match (width, size) {
        (2, ..100) | (1, 10..100) => [size / 10, size].into_iter().for_each(|part| out.push(digit(part))),
        (4, ..10_000) => [size / 1000, size / 100, size / 10, size].into_iter().for_each(|part| out.push(digit(part))),
        _ => {
            let digits = size.checked_ilog10().unwrap_or(0) as usize + 1;
            if number.style == NumberStyle::PlusWhenWide && digits > width && value > 0 {
                out.push('+');
            }
            out.extend((0..digits.max(width)).rev().map(|place| digit(size / 10_u64.pow(place as u32))));
        }
    }
}

fn write_offset(style: &OffsetStyle, offset: i32, hour_digits: usize, out: &mut String) {
    let size = offset.abs();
    let parts = &[size / 3600, size / 60 % 60, size % 60][..style.parts];
    let Some(last_nonzero) = parts.iter().rposition(|&part| part != 0) else { return out.push_str(style.zero) };
    _ = write!(out, "{}{:0hour_digits$}", if offset < 0 { '-' } else { '+' }, parts[0]);
    for part in &parts[1..style.required_parts.max(last_nonzero + 1)] {
        _ = write!(out, "{}{part:02}", if style.colons { ":" } else { "" });
    }
}
