//! The grammar of OpenCSV 5.9's `CSVParser`, a character at a time.

use std::ops::Range;

use memchr::memchr2;

use crate::text::Charset;

/// A character that means something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Separator,
    Quote,
    Escape,
    Break,
}

/// How a record that starts in some whole lines goes on.
pub(super) enum Ending {
    /// Its line break is here.
    At(usize),
    /// The text ends within the limit of the field whose quote is here.
    Open(usize),
    /// The quote here is open at the end of its line, but no proper field of several lines starts with it.
    Stray(usize),
}

/// The bytes of the three characters in some charset. One that the charset lacks has none.
#[derive(Debug, Clone)]
pub(super) struct Syntax {
    pub(super) separator: Vec<u8>,
    pub(super) quote: Vec<u8>,
    pub(super) escape: Vec<u8>,
    charset: Charset,
    /// The bytes that start a mark, or a character whose second byte may look like one.
    stops: [bool; 256],
}

impl Syntax {
    pub(super) fn new(characters: [char; 3], charset: Charset) -> Self {
        let encode = |character: char| charset.encode(character.to_string().as_bytes()).unwrap_or_default().to_vec();
        let marks = characters.map(encode);
        let starts_mark = |byte| matches!(byte, b'\n' | b'\r') || marks.iter().any(|mark| mark.first() == Some(&byte));
        let stops = std::array::from_fn(|byte| starts_mark(byte as u8) || charset.may_precede_ascii(byte as u8));
        let [separator, quote, escape] = marks;
        Self { separator, quote, escape, charset, stops }
    }

    /// The separator, the quote and the escape, if each is a byte that means that wherever it stands.
    pub(super) fn single_bytes(&self) -> Option<[u8; 3]> {
        match (&self.separator[..], &self.quote[..], &self.escape[..]) {
            _ if self.charset.may_precede_ascii(0xe0) => None,
            (&[separator], &[quote], &[escape]) => Some([separator, quote, escape]),
            _ => None,
        }
    }

    /// Whether the text surely holds no mark.
    #[inline]
    pub(super) fn is_plain(&self, text: &[u8]) -> bool {
        !text.iter().fold(false, |any, byte| any | self.stops[usize::from(*byte)])
    }

    /// The mark that starts just here, and where it ends.
    #[inline]
    fn mark_at(&self, text: &[u8], at: usize) -> Option<(Mark, usize)> {
        let (first, rest) = text[at..].split_first()?;
        let is = |mark: &[u8]| mark.first() == Some(first) && (mark.len() == 1 || rest.starts_with(&mark[1..]));
        [(Mark::Escape, &self.escape), (Mark::Quote, &self.quote), (Mark::Separator, &self.separator)]
            .into_iter()
            .find_map(|(mark, bytes)| is(bytes).then_some((mark, at + bytes.len())))
            .or(matches!(first, b'\n' | b'\r').then_some((Mark::Break, at + 1)))
    }

    /// The first mark from here on.
    #[inline]
    pub(super) fn next_mark(&self, text: &[u8], mut at: usize) -> Option<(Mark, Range<usize>)> {
        loop {
            at += text[at..].iter().position(|byte| self.stops[usize::from(*byte)])?;
            if let Some((mark, end)) = self.mark_at(text, at) {
                return Some((mark, at..end));
            }
            let is_pair = self.charset.may_precede_ascii(text[at]) && text.get(at + 1) >= Some(&b'@');
            at += 1 + usize::from(is_pair);
        }
    }

    /// Where the character ends that an escape before `at` protects, or `at` if it protects none.
    #[inline]
    fn past_escaped(&self, text: &[u8], at: usize) -> usize {
        self.mark_at(text, at).filter(|(mark, _)| *mark != Mark::Break).map_or(at, |(_, end)| end)
    }

    /// From a place inside quotes, the end of the quote that closes them.
    pub(super) fn closing(&self, text: &[u8], mut at: usize) -> Option<usize> {
        loop {
            if let Some([_, quote, escape]) = self.single_bytes() {
                at += memchr2(quote, escape, &text[at..])?;
            }
            let (mark, place) = self.next_mark(text, at)?;
            at = match (mark, self.mark_at(text, place.end)) {
                (Mark::Escape, _) => self.past_escaped(text, place.end),
                (Mark::Quote, Some((Mark::Quote, end))) => end,
                (Mark::Quote, _) => return Some(place.end),
                _ => place.end,
            };
        }
    }

    pub(super) fn ends_field(&self, text: &[u8], at: usize) -> bool {
        matches!(self.mark_at(text, at), Some((Mark::Separator | Mark::Break, _)))
    }

    /// Follows the record that starts at `start`. Only a field that is quoted from end to end may hold line breaks, so
    /// that two stray quotes, as in `5" pipe`, never join the rows between them.
    pub(super) fn record_end(&self, text: &[u8], start: usize, limit: usize) -> Ending {
        let (mut at, mut field) = (start, start);
        while let Some((mark, place)) = self.next_mark(text, at) {
            at = place.end;
            match mark {
                Mark::Break => return Ending::At(place.start),
                Mark::Separator => field = at,
                Mark::Escape => at = self.past_escaped(text, at),
                Mark::Quote => {
                    let closing = self.closing(text, at);
                    let quoted = &text[at..closing.unwrap_or(text.len())];
                    let is_proper = || {
                        let opens_field = text[field..place.start].iter().all(|byte| matches!(byte, b' ' | b'\t'));
                        opens_field && quoted.len() <= limit && closing.is_none_or(|end| self.ends_field(text, end))
                    };
                    if memchr2(b'\n', b'\r', quoted).is_some() && !is_proper() {
                        return Ending::Stray(place.start);
                    }
                    let Some(end) = closing else { return Ending::Open(place.start) };
                    at = end;
                }
            }
        }
        Ending::At(text.len())
    }

    /// Appends the value of the field that starts at `at` in a UTF-8 record, and gives the start of the next field if
    /// there is one. It fails with the place of a quote that is never closed.
    pub(super) fn unquote(&self, record: &[u8], mut at: usize, out: &mut Vec<u8>) -> Result<Option<usize>, usize> {
        let first = out.len();
        let (mut open_quote, mut in_field) = (None, false);
        while let Some((mark, place)) = self.next_mark(record, at) {
            out.extend_from_slice(&record[at..place.start]);
            in_field |= place.start > at;
            at = place.end;
            let mut kept = place.clone();
            match (mark, self.mark_at(record, at)) {
                (Mark::Separator, _) if open_quote.is_none() => return Ok(Some(at)),
                (Mark::Separator | Mark::Break, _) => {}
                (Mark::Escape, _) => kept = at..self.past_escaped(record, at),
                (Mark::Quote, Some((Mark::Quote, end))) if open_quote.is_some() || in_field => kept = at..end,
                (Mark::Quote, _) => {
                    open_quote = open_quote.xor(Some(place.start));
                    if !self.is_embedded(record, &place) {
                        kept = at..at;
                    } else if is_blank(&out[first..]) {
                        out.truncate(first);
                        kept = at..at;
                    }
                }
            }
            in_field = mark != Mark::Quote || !in_field;
            at = kept.end;
            out.extend_from_slice(&record[kept]);
        }
        out.extend_from_slice(&record[at..]);
        open_quote.map_or(Ok(None), Err)
    }

    /// Whether a quote stands in the middle of a field, where it is kept. The parser never thinks so of a line's first
    /// three UTF-16 units.
    fn is_embedded(&self, record: &[u8], quote: &Range<usize>) -> bool {
        let (before, after) = (&record[..quote.start], &record[quote.end..]);
        let units = |byte: &u8| usize::from(byte & 0xc0 != 0x80) + usize::from(*byte >= 0xf0);
        !(after.is_empty() || after.starts_with(&self.separator) || before.ends_with(&self.separator))
            && before.iter().take(12).map(units).sum::<usize>() >= 3
    }
}

/// Whether there is text, and all of it is white space to Java.
fn is_blank(text: &[u8]) -> bool {
    let is_space = |c: char| match c {
        '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        _ => c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c),
    };
    // Whatever is not white space is met soonest from the end, where the last quote was kept.
    let from_end = text.iter().rev().all(|byte| !byte.is_ascii() || is_space(char::from(*byte)));
    !text.is_empty() && from_end && str::from_utf8(text).is_ok_and(|text| text.chars().all(is_space))
}
