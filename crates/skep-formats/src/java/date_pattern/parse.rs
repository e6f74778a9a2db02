//! Reading a text's fields under a pattern.

use super::resolve::Fields;
use super::{Item, Number, NumberStyle, OffsetStyle, zone_name};
use crate::value::Zone;

const ID_OFFSET: OffsetStyle = OffsetStyle { required_parts: 2, parts: 3, colons: true, zero: "Z" };

pub(super) fn fields(items: &[Item], text: &str) -> Option<Fields> {
    let mut reader = Reader { rest: text.as_bytes(), fields: Fields::default() };
    reader.items(items)?;
    reader.rest.is_empty().then_some(reader.fields)
}

#[derive(Clone)]
struct Reader<'a> {
    rest: &'a [u8],
    fields: Fields,
}

impl Reader<'_> {
    fn items(&mut self, items: &[Item]) -> Option<()> {
        for item in items {
            match item {
                Item::Literal(plain) if plain.is_ascii() => self.eat(&[*plain as u8])?,
                Item::Number(number) => self.number(number)?,
                _ => self.uncommon_item(item)?,
            }
        }
        Some(())
    }

    fn uncommon_item(&mut self, item: &Item) -> Option<()> {
        match item {
            Item::Literal(plain) => self.eat(plain.encode_utf8(&mut [0; 4]).as_bytes())?,
            Item::Number(number) => self.number(number)?,
            Item::Text(field, names) => {
                let index = names.iter().rposition(|name| self.eat(name.as_bytes()).is_some())?;
                self.fields.set(*field, index as i64 + field.first_named_value())?;
            }
            Item::Offset(style) => self.fields.offset = Some(self.offset(style, 2)?),
            Item::LocalizedOffset { full } => {
                self.eat(b"GMT")?;
                let width = 1 + usize::from(*full);
                self.fields.offset =
                    Some(self.offset(&OffsetStyle { required_parts: width, zero: "", ..ID_OFFSET }, width)?);
            }
            Item::ZoneId => self.zone(None)?,
            Item::ZoneName { full } => self.zone(Some(*full))?,
            Item::Optional(items) => {
                let mut attempt = self.clone();
                if attempt.items(items).is_some() {
                    *self = attempt;
                }
            }
            Item::Padded(width, item) => {
                let (padded, after) = self.rest.split_at_checked(*width)?;
                self.rest = &padded[padded.iter().take_while(|&&byte| byte == b' ').count()..];
                self.uncommon_item(item).filter(|()| self.rest.is_empty())?;
                self.rest = after;
            }
        }
        Some(())
    }

    #[inline]
    fn eat(&mut self, expected: &[u8]) -> Option<()> {
        let (start, rest) = self.rest.split_at_checked(expected.len())?;
        start.eq_ignore_ascii_case(expected).then(|| self.rest = rest)
    }

    #[inline]
    fn digits(&mut self, count: usize) -> Option<i64> {
        let (digits, rest) = self.rest.split_at_checked(count)?;
        let value = digits.iter().try_fold(0_u64, |value, byte| {
            byte.is_ascii_digit().then(|| value.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')))
        })?;
        self.rest = rest;
        value.try_into().ok()
    }

    fn digits_ahead(&self, most: usize) -> usize {
        self.rest.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count()
    }

    #[inline]
    fn number(&mut self, number: &Number) -> Option<()> {
        let &Number { field, min_digits, max_digits, style, reserved_digits } = number;
        let value = match style {
            NumberStyle::ShortYear => 2000 + self.digits(2)?,
            NumberStyle::Fraction => self.digits(min_digits)? * 10_i64.pow(9 - min_digits as u32),
            NumberStyle::Unsigned if min_digits == max_digits => self.digits(min_digits)?,
            _ => {
                let minus = style != NumberStyle::Unsigned && self.eat(b"-").is_some();
                let plus = style == NumberStyle::PlusWhenWide && !minus && self.eat(b"+").is_some();
                let count =
                    self.digits_ahead(max_digits + reserved_digits).saturating_sub(reserved_digits).max(min_digits);
                if style == NumberStyle::PlusWhenWide && !minus && plus != (count > min_digits) {
                    return None;
                }
                let size = self.digits(count)?;
                if minus { Some(-size).filter(|&value| value != 0)? } else { size }
            }
        };
        self.fields.set(field, value)
    }

    fn offset(&mut self, style: &OffsetStyle, least_hour_digits: usize) -> Option<i32> {
        let mut attempt = self.clone();
        match attempt.signed_offset(style, least_hour_digits) {
            Some(seconds) => {
                self.rest = attempt.rest;
                Some(seconds)
            }
            None => self.eat(style.zero.as_bytes()).map(|()| 0),
        }
    }

    fn signed_offset(&mut self, style: &OffsetStyle, least_hour_digits: usize) -> Option<i32> {
        let sign = self.eat(b"+").map(|()| 1).or_else(|| self.eat(b"-").map(|()| -1))?;
        let mut seconds = 3600 * self.digits(self.digits_ahead(2).max(least_hour_digits))?;
        for (part, unit) in [(2, 60), (3, 1)].into_iter().take(style.parts - 1) {
            let before = self.rest;
            let separated = !style.colons || self.eat(b":").is_some();
            match self.digits(2).filter(|&value| separated && value < 60) {
                Some(value) => seconds += value * unit,
                None if part <= style.required_parts => return None,
                None => {
                    self.rest = before;
                    break;
                }
            }
        }
        (seconds <= 18 * 3600).then_some(sign * seconds as i32)
    }

    /// An offset or region, or with `full_names` given also a short or full name.
    fn zone(&mut self, full_names: Option<bool>) -> Option<()> {
        let is_id_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/_+-".contains(byte);
        let word = std::str::from_utf8(&self.rest[..self.rest.iter().take_while(is_id_byte).count()]).ok()?;
        if word.contains('/')
            && let Some(region) = Zone::parse(word)
        {
            return self.eat(word.as_bytes()).map(|()| self.fields.zone = Some(region));
        }
        if ["UTC", "GMT", "UT"].iter().any(|prefix| self.eat(prefix.as_bytes()).is_some()) {
            self.fields.offset = Some(self.offset(&OffsetStyle { zero: "", ..ID_OFFSET }, 2)?);
            return Some(());
        }
        let named = full_names.and_then(|full| zone_name::find(full, |name| self.eat(name.as_bytes()).is_some()));
        match named {
            Some(region) => self.fields.zone = Some(region),
            None => self.fields.offset = Some(self.offset(&ID_OFFSET, 2)?),
        }
        Some(())
    }
}
