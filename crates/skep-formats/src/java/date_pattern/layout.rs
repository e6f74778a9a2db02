//! A short cut for patterns such as `yyyy-MM-dd HH:mm:ss` and `dd/MM/yyyy`, whose every part has a fixed place.

use super::{Field, Item, NANOS_PER_SECOND, NumberStyle, ParsedDateTime};
use crate::value::days_from_civil;

#[derive(Debug, Clone)]
pub(super) struct Layout {
    length: usize,
    literals: Vec<(usize, u8)>,
    /// Where the year, the month and the day start.
    date: [usize; 3],
    /// Where the hour, the minute and the second start, as far as the pattern has them.
    time: Vec<usize>,
}

impl Layout {
    pub(super) fn of(items: &[Item]) -> Option<Self> {
        let (mut length, mut literals, mut places) = (0, Vec::new(), [None; 6]);
        for item in items {
            match item {
                Item::Literal(plain) if plain.is_ascii() && !plain.is_ascii_digit() => {
                    literals.push((length, *plain as u8));
                    length += 1;
                }
                Item::Number(number) if !matches!(number.style, NumberStyle::ShortYear | NumberStyle::Fraction) => {
                    let (part, widths) = match number.field {
                        Field::Year | Field::YearOfEra => (0, (4, number.max_digits)),
                        Field::Month => (1, (2, 2)),
                        Field::Day => (2, (2, 2)),
                        Field::Hour => (3, (2, 2)),
                        Field::Minute => (4, (2, 2)),
                        Field::Second => (5, (2, 2)),
                        _ => return None,
                    };
                    let is_new = places[part].replace(length).is_none();
                    (is_new && (number.min_digits, number.max_digits) == widths).then_some(())?;
                    length += number.min_digits;
                }
                _ => return None,
            }
        }
        let time: Vec<_> = places[3..].iter().map_while(|place| *place).collect();
        let has_no_gap = places[3 + time.len()..].iter().all(Option::is_none);
        has_no_gap.then_some(Self { length, literals, date: [places[0]?, places[1]?, places[2]?], time })
    }

    /// `None` also for a text that only the general way can judge, such as one with the 30th of February.
    #[inline]
    pub(super) fn parse(&self, text: &[u8]) -> Option<ParsedDateTime> {
        (text.len() == self.length && self.literals.iter().all(|&(at, byte)| text[at] == byte)).then_some(())?;
        let pair = |at: usize| {
            let [tens, ones] = [text[at], text[at + 1]].map(|byte| u32::from(byte.wrapping_sub(b'0')));
            (tens < 10 && ones < 10).then_some(10 * tens + ones)
        };
        let [year, month, day] = self.date;
        let year = Some(100 * pair(year)? + pair(year + 2)?).filter(|&year| year > 0)?;
        let days = days_from_civil(year as i32, pair(month)?, pair(day)?)?;
        let mut seconds = 0;
        for (&at, (limit, unit)) in self.time.iter().zip([(24, 3600), (60, 60), (60, 1)]) {
            seconds += pair(at).filter(|&value| value < limit)? * unit;
        }
        let time = (!self.time.is_empty()).then_some(i64::from(seconds) * NANOS_PER_SECOND);
        Some(ParsedDateTime { days, time, offset: None, zone: None })
    }
}

#[cfg(test)]
mod tests {
    use super::super::{DatePattern, parse};

    #[test]
    fn the_short_cut_reads_what_the_general_way_does() {
        for (pattern, text) in [
            ("yyyy-MM-dd HH:mm:ss", "2024-02-29 23:59:08"),
            ("dd/MM/uuuu", "31/12/0001"),
            ("yyyyMMddHH", "1999013120"),
            ("HH:mm'T'MMddyyyy", "14:00T10302000"),
        ] {
            let pattern = DatePattern::new(pattern).unwrap();
            assert!(pattern.layout.as_ref().unwrap().parse(text.as_bytes()).is_some(), "{text}");
            for (at, other) in (0..text.len()).flat_map(|at| "0123469-+t ".chars().map(move |other| (at, other))) {
                let text = format!("{}{other}{}", &text[..at], &text[at + 1..]);
                let general = parse::fields(&pattern.items, &text).and_then(|fields| fields.resolve());
                assert_eq!(pattern.parse(&text), general, "{text}");
            }
        }
    }
}
