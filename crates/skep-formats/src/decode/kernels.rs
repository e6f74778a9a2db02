//! The fast paths, for numbers, dates and timestamps in their usual spelling.
//!
//! Each takes [`LANES`] fields, loads eight-byte words of them into arrays, and then does the same arithmetic on
//! every lane without a branch. That is a shape which the compiler turns into vector instructions of whatever set its
//! caller was dispatched to. A lane that is not marked good goes to the exact parser, so a kernel may refuse anything,
//! but must agree with that parser on what it takes.

#![allow(clippy::needless_range_loop, reason = "one index runs over several arrays of lanes")]

use super::Span;

/// How many fields a kernel takes at once: one for each bit of a `u64`.
pub(super) const LANES: usize = 64;

pub(super) type Lanes<T> = [T; LANES];

/// The most digits that a `u64` always holds.
const MAX_DIGITS: u64 = 19;

const fn repeat(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The eight bytes at a position, the first of them lowest.
#[inline(always)]
pub(super) fn word_at(bytes: &[u8], position: usize) -> u64 {
    u64::from_le_bytes(bytes[position..position + 8].try_into().expect("eight bytes"))
}

/// The top bit of the first such byte in a word, or zero.
#[inline(always)]
pub(super) fn first_match(word: u64, byte: u8) -> u64 {
    let differences = word ^ repeat(byte);
    let matches = differences.wrapping_sub(repeat(1)) & !differences & repeat(0x80);
    matches & matches.wrapping_neg()
}

#[inline(always)]
fn gather(bytes: &[u8], spans: &Lanes<Span>, position: impl Fn(Span) -> u32) -> Lanes<u64> {
    let last = bytes.len().checked_sub(8).expect("a text is padded");
    let mut words = [0; LANES];
    for lane in 0..LANES {
        let position = position(spans[lane]) as usize;
        assert!(position <= last);
        // SAFETY: eight bytes follow the position, as was just checked with one comparison where a slice takes two.
        words[lane] = u64::from_le_bytes(unsafe { bytes.as_ptr().add(position).cast::<[u8; 8]>().read() });
    }
    words
}

#[inline(always)]
fn lengths(spans: &Lanes<Span>) -> Lanes<u32> {
    let mut lengths = [0; LANES];
    for lane in 0..LANES {
        lengths[lane] = spans[lane].len();
    }
    lengths
}

/// Not zero if any byte is above 9.
#[inline(always)]
fn non_digits(digits: u64) -> u64 {
    (digits.wrapping_add(repeat(0x76)) | digits) & repeat(0x80)
}

/// The number spelt by four digits, one a byte from the lowest.
#[inline(always)]
fn join_four(digits: u32) -> u32 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff;
    pairs.wrapping_mul(100 << 16 | 1) >> 16
}

/// The number spelt by eight digits.
#[inline(always)]
fn join_eight(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1);
    (fours >> 16 & 0xffff) * 10_000 + (fours >> 48)
}

/// A field of the form `-123.45`, with at most [`MAX_DIGITS`] digits.
#[derive(Clone, Copy)]
pub(super) struct Number {
    /// The digits, as one whole number.
    pub(super) magnitude: u64,
    pub(super) negative: bool,
    /// How many digits there are. Zero where the field has another form.
    pub(super) digits: u64,
    /// How many of them follow the point.
    pub(super) scale: u64,
}

impl Number {
    /// It is right if the magnitude fits.
    #[inline(always)]
    pub(super) fn signed(self) -> i64 {
        if self.negative { self.magnitude.wrapping_neg() } else { self.magnitude }.cast_signed()
    }
}

/// Hands each lane's number to `take`. It loads as many words from the fields' ends as the longest needs.
#[inline(always)]
pub(super) fn numbers<const POINT: bool>(bytes: &[u8], spans: &Lanes<Span>, mut take: impl FnMut(usize, Number)) {
    let mut lengths = lengths(spans);
    let mut longest = 0;
    for length in &mut lengths {
        *length = if *length > 24 { 0 } else { *length };
        longest = longest.max(*length);
    }
    let last = gather(bytes, spans, |span| span.end - 8);
    if longest <= 8 {
        for lane in 0..LANES {
            take(lane, number::<POINT, 1>([last[lane]], lengths[lane]));
        }
        return;
    }
    let middle = gather(bytes, spans, |span| span.end - 16);
    if longest <= 16 {
        for lane in 0..LANES {
            take(lane, number::<POINT, 2>([middle[lane], last[lane]], lengths[lane]));
        }
        return;
    }
    let first = gather(bytes, spans, |span| span.end - 24);
    for lane in 0..LANES {
        take(lane, number::<POINT, 3>([first[lane], middle[lane], last[lane]], lengths[lane]));
    }
}

/// The number in the last `length` bytes of these words.
#[inline(always)]
fn number<const POINT: bool, const WORDS: usize>(words: [u64; WORDS], length: u32) -> Number {
    let (mut magnitude, mut negative, mut scale, mut points, mut faults) = (0u64, false, 0, 0, 0);
    for position in 0..WORDS {
        // How many bytes follow this word, and how many of its own come before the field.
        let after = 8 * (WORDS - 1 - position) as u64;
        let before = after.cast_signed() + 8 - i64::from(length);
        let shift = 8 * before.clamp(0, 7);
        let mut digits = if before < 8 { (words[position] ^ repeat(b'0')) >> shift } else { 0 };
        let minus = (before >= 0) & (digits & 0xff == u64::from(b'-' ^ b'0'));
        digits = if minus { digits & !0xff } else { digits } << shift;
        negative |= minus;

        let mut unit = 100_000_000;
        if POINT {
            // The digits before the point move up to close its gap.
            let point = first_match(digits, b'.' ^ b'0');
            let moved = if point == 0 { 0 } else { point | (point - 1) };
            digits = (digits << 8 & moved) | (digits & !moved);
            scale = if point == 0 { scale } else { after + u64::from(point.leading_zeros() / 8) };
            points += u64::from(point != 0);
            unit = if point == 0 { unit } else { unit / 10 };
        }
        faults |= non_digits(digits);
        magnitude = magnitude.wrapping_mul(unit).wrapping_add(join_eight(digits));
    }
    let count = u64::from(length) - u64::from(negative) - points;
    let digits = if (faults == 0) & (points <= 1) & (count <= MAX_DIGITS) { count } else { 0 };
    Number { magnitude, negative, digits, scale }
}

/// The bytes of a word that must be digits, as their values, and a fault unless the others are as in `pattern`.
/// A pattern has `0` for a digit.
#[inline(always)]
fn match_pattern(word: u64, pattern: &[u8; 8]) -> (u64, u64) {
    let literals = u64::from_le_bytes(pattern.map(|byte| if byte == b'0' { 0 } else { 0xff }));
    let digits = word ^ u64::from_le_bytes(*pattern);
    (digits, non_digits(digits) | (digits & literals))
}

/// The number in the two digits at this byte of a word.
#[inline(always)]
fn pair_at(digits: u64, byte: u32) -> u32 {
    let pair = (digits >> (8 * byte)) as u32;
    (pair & 0xff) * 10 + (pair >> 8 & 0xff)
}

/// The days since 1970 of `yyyy-MM-dd`, from the word `yyyy-MM-` and the day. It leaves the year 0, and the 29th of
/// February, to the exact parser.
#[inline(always)]
fn days(first_word: u64, day: u32) -> (i32, bool) {
    /// The days past 28 in each month, two bits each from month 0.
    const MONTH_LENGTHS: u32 = 0b11_10_11_10_11_11_10_11_10_11_00_11_00;
    let (digits, fault) = match_pattern(first_word, b"0000-00-");
    let (year, month) = (join_four(digits as u32), pair_at(digits, 5));
    let length = 28 + (MONTH_LENGTHS >> (2 * month % 32) & 3);
    let good = (fault == 0) & (year > 0) & (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < length);

    // Years are counted from March, so that a leap day comes last.
    let (year, month) = if month <= 2 { (year.wrapping_sub(1) & 0xffff, month + 9) } else { (year, month - 3) };
    let centuries = (year * 5243) >> 19;
    let days = year * 365 + year / 4 - centuries + centuries / 4 + ((month * 979 + 15) >> 5) + day;
    (days.cast_signed() - 719_469, good)
}

/// Reads `yyyy-MM-dd`.
#[inline(always)]
pub(super) fn dates(bytes: &[u8], spans: &Lanes<Span>, good: &mut Lanes<u8>) -> Lanes<i32> {
    let mut values = [0; LANES];
    let lengths = lengths(spans);
    let first = gather(bytes, spans, |span| span.start);
    let second = gather(bytes, spans, |span| span.start + 8);
    for lane in 0..LANES {
        let (day, fault) = match_pattern(second[lane] << 48 | repeat(b'0') >> 16, b"00000000");
        let (days, valid) = days(first[lane], pair_at(day, 6));
        values[lane] = days;
        good[lane] = u8::from(valid & (fault == 0) & (lengths[lane] == 10));
    }
    values
}

/// Reads `yyyy-MM-dd HH:mm:ss`, with a blank or a `T` and any fraction, as seconds and nanoseconds.
#[inline(always)]
pub(super) fn timestamps(bytes: &[u8], spans: &Lanes<Span>, good: &mut Lanes<u8>) -> (Lanes<i64>, Lanes<u64>) {
    const WHOLE: u32 = "yyyy-MM-dd HH:mm:ss".len() as u32;
    const T_FOR_BLANK: u64 = ((b'T' ^ b' ') as u64) << 16;
    let lengths = lengths(spans);
    let date = gather(bytes, spans, |span| span.start);
    let clock = gather(bytes, spans, |span| span.start + 8);
    let tail = gather(bytes, spans, |span| span.start + 16);
    let last = gather(bytes, spans, |span| span.start + 21);
    let (mut seconds, mut nanos) = ([0; LANES], [0; LANES]);
    for lane in 0..LANES {
        let iso = (clock[lane] >> 16) as u8 == b'T';
        let (clock, clock_fault) = match_pattern(clock[lane] ^ if iso { T_FOR_BLANK } else { 0 }, b"00 00:00");
        let (days, valid) = days(date[lane], pair_at(clock, 0));

        // The first digit of the fraction is in `tail`, and the other eight are in `last`.
        let whole = lengths[lane] == WHOLE;
        let more = lengths[lane].wrapping_sub(WHOLE + 2);
        let kept = if whole { 0xff_ffff } else { 0xff_ffff_ffff };
        let pattern = b":00.0000";
        let (tail, tail_fault) = match_pattern(tail[lane] & kept | u64::from_le_bytes(*pattern) & !kept, pattern);
        let kept =
            if more.wrapping_sub(1) < 8 { u64::MAX >> (64u32.wrapping_sub(more.wrapping_mul(8)) % 64) } else { 0 };
        let last = (last[lane] ^ repeat(b'0')) & kept;

        let (hour, minute, second) = (pair_at(clock, 3), pair_at(clock, 6), pair_at(tail, 1));
        seconds[lane] = i64::from(days) * 86_400 + i64::from((hour * 60 + minute) * 60 + second);
        nanos[lane] = (tail >> 32 & 0xff) * 100_000_000 + join_eight(last);
        let in_range = (hour < 24) & (minute < 60) & (second < 60) & (whole | (more <= 8));
        good[lane] = u8::from(valid & in_range & (clock_fault | tail_fault | non_digits(last) == 0));
    }
    (seconds, nanos)
}
