//! Numbers under the patterns of Java's `DecimalFormat`.

use crate::kit::*;
use crate::scalar::arguments::{Count, failed, require};
use crate::scalar::math::digits::{Digits, Rounding, write_display};

/// Java prints no more digits of a double's fraction.
const MAX_FRACTION_DIGITS: usize = 340;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[Definition::scalar(
    &["format_number"],
    "format_number(x, decimals | pattern)",
    "Writes x with commas and this many decimals, or under a pattern such as '#,##0.00'. Halves round to even.",
    2..=2,
    format_number,
)];

fn format_number(call: Call) -> Result<TypedExpr> {
    require(&call, 0, "a number", HiveType::is_numeric)?;
    let (pattern, decimals) = if call.hive_type(1).is_text() {
        let Some(text) = call.constant_string(1)? else { return Ok(TypedExpr::null_of(&HiveType::String)) };
        let pattern = Pattern::new(&text).ok_or_else(|| call.invalid(format!("malformed pattern '{text}'")))?;
        (Some(pattern), TypedExpr::int(0).expr)
    } else {
        (None, call.input(1, Count)?)
    };
    let write = move |number: Number, decimals: i32, out: &mut String| {
        let decimals = usize::try_from(decimals).map_err(|_| failed("format_number", "the decimals are negative"))?;
        pattern.as_ref().unwrap_or(&Pattern::grouped(decimals.min(MAX_FRACTION_DIGITS))).write(number, out);
        Ok(Some(()))
    };
    match *call.hive_type(0) {
        HiveType::Decimal { scale, .. } => {
            call.kernel(HiveType::String, vec![call.input(0, Decimal)?, decimals], move |batch| {
                batch.try_map_text((Decimal, Int), |(value, decimals), out| {
                    write(Number::Exact(value, scale), decimals, out)
                })
            })
        }
        HiveType::Float | HiveType::Double => {
            call.kernel(HiveType::String, vec![call.input(0, Double)?, decimals], move |batch| {
                batch.try_map_text((Double, Int), |(value, decimals), out| write(Number::Double(value), decimals, out))
            })
        }
        _ => call.kernel(HiveType::String, vec![call.input(0, BigInt)?, decimals], move |batch| {
            batch.try_map_text((BigInt, Int), |(value, decimals), out| {
                write(Number::Exact(value.into(), 0), decimals, out)
            })
        }),
    }
}

#[derive(Clone, Copy)]
enum Number {
    Exact(i128, u8),
    Double(f64),
}

#[derive(Default)]
struct Pattern {
    positive: [String; 2],
    /// The text before and after a negative number, if that is not a minus and then the positive's.
    negative: Option<[String; 2]>,
    /// 2 for a percentage and 3 for thousandths.
    power: i32,
    least_whole: usize,
    most_whole: usize,
    group: usize,
    least_fraction: usize,
    most_fraction: usize,
    always_point: bool,
    exponent_digits: usize,
}

impl Pattern {
    fn grouped(decimals: usize) -> Self {
        Self { least_whole: 1, group: 3, least_fraction: decimals, most_fraction: decimals, ..Self::default() }
    }

    fn new(mut rest: &str) -> Option<Self> {
        let mut pattern = Self::default();
        let (affixes, number) = subpattern(&mut rest, &mut pattern.power)?;
        pattern.read_number(number)?;
        if let Some(mut negative) = rest.strip_prefix(';').filter(|negative| !negative.is_empty()) {
            pattern.negative = Some(subpattern(&mut negative, &mut 0)?.0).filter(|negative| *negative != affixes);
        }
        Some(Self { positive: affixes, ..pattern })
    }

    fn read_number(&mut self, number: &str) -> Option<()> {
        let (mantissa, exponent) = number.split_once('E').unwrap_or((number, ""));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let well_formed = !whole.trim_start_matches(['#', ',']).contains('#')
            && !whole.ends_with(',')
            && fraction.trim_start_matches('0').bytes().all(|byte| byte == b'#')
            && exponent.bytes().all(|byte| byte == b'0')
            && !number.ends_with('E');
        self.most_whole = whole.matches(['#', '0']).count();
        self.group = whole.rsplit_once(',').map_or(0, |(_, last)| last.len());
        (self.least_whole, self.least_fraction) = (whole.matches('0').count(), fraction.matches('0').count());
        (self.most_fraction, self.exponent_digits) = (fraction.len(), exponent.len());
        self.always_point = mantissa.contains('.') && (whole.is_empty() || fraction.is_empty());
        // With a point and no zero at all, the digit next to the point counts as one.
        if mantissa.contains('.') && !mantissa.contains('0') {
            *if whole.is_empty() { &mut self.least_fraction } else { &mut self.least_whole } = 1;
        }
        well_formed.then_some(())
    }

    fn write(&self, number: Number, out: &mut String) {
        let is_negative = match number {
            Number::Double(value) if value.is_nan() => return out.push_str("NaN"),
            Number::Double(value) => value.is_sign_negative(),
            Number::Exact(value, _) => value < 0,
        };
        let [prefix, suffix] = self.negative.as_ref().filter(|_| is_negative).unwrap_or(&self.positive);
        out.extend([if is_negative && self.negative.is_none() { "-" } else { "" }, prefix]);
        match number {
            Number::Double(value) => match value * 10_f64.powi(self.power) {
                scaled if scaled.is_infinite() => out.push('∞'),
                scaled => self.write_size(Digits::shortest(scaled), Some(scaled), out),
            },
            Number::Exact(value, scale) => {
                let digits = Digits { mantissa: value.unsigned_abs(), exponent: self.power - i32::from(scale) };
                self.write_size(digits, None, out);
            }
        }
        out.push_str(suffix);
    }

    fn write_size(&self, digits: Digits, double: Option<f64>, out: &mut String) {
        let round = |scale: i32| {
            // What looks like a half in a double's shortest digits is usually a little more or less.
            let looks_half = digits.exponent == -scale - 1 && digits.mantissa % 10 == 5;
            match double.filter(|_| looks_half) {
                // Java does not know a whole number's digits to be exact.
                Some(_) if digits.exponent >= 0 => digits.round(scale, Rounding::HalfUp),
                half => half.map_or(digits, Digits::precise).round(scale, Rounding::HalfEven),
            }
        };
        if self.exponent_digits > 0 {
            return self
                .write_scientific(round((self.most_whole + self.most_fraction) as i32 - digits.magnitude()), out);
        }
        let (rounded, start) = (round(self.most_fraction as i32), out.len());
        rounded.write_whole(self.least_whole, self.group, out);
        rounded.write_point_and_fraction(self.least_fraction, self.always_point, out);
        if matches!(&out[start..], "" | ".") {
            out.insert(start, '0');
        }
    }

    fn write_scientific(&self, rounded: Digits, out: &mut String) {
        // Spare digits before the point ask for an exponent that is a multiple of their number.
        let in_steps = self.most_whole > self.least_whole.max(1);
        let exponent = match self.most_whole as i32 {
            _ if rounded.mantissa == 0 => 0,
            step if in_steps => (rounded.magnitude() - 1).div_euclid(step) * step,
            _ => rounded.magnitude() - self.least_whole as i32,
        };
        let (mantissa, start) = (rounded.times_ten_to(-exponent), out.len());
        mantissa.write_whole(if in_steps { 1 } else { self.least_whole }, 0, out);
        let least_fraction = (self.least_whole + self.least_fraction).saturating_sub(out.len() - start);
        mantissa.write_point_and_fraction(least_fraction, self.always_point, out);
        out.push_str(if exponent < 0 { "E-" } else { "E" });
        write_display(format_args!("{:01$}", exponent.abs(), self.exponent_digits.min(MAX_FRACTION_DIGITS)), out);
    }
}

/// Reads up to a `;` or the end, and gives the text around the number and the number's own pattern.
fn subpattern<'a>(rest: &mut &'a str, power: &mut i32) -> Option<([String; 2], &'a str)> {
    let prefix = affix(rest, power)?;
    let number;
    (number, *rest) = rest.split_at(rest.find(|next| !"#0,.E".contains(next)).unwrap_or(rest.len()));
    let suffix = affix(rest, power)?;
    (rest.is_empty() || rest.starts_with(';')).then_some(([prefix, suffix], number))
}

fn affix(rest: &mut &str, power: &mut i32) -> Option<String> {
    let (mut text, mut quoted) = (String::new(), false);
    while let Some(next) = rest.chars().next().filter(|&next| quoted || !"#0,.;".contains(next)) {
        *rest = &rest[next.len_utf8()..];
        match next {
            '\'' if rest.starts_with('\'') => {
                *rest = &rest[1..];
                text.push(next);
            }
            '\'' => quoted = !quoted,
            '%' | '‰' if !quoted => {
                (*power == 0).then(|| *power = if next == '%' { 2 } else { 3 })?;
                text.push(next);
            }
            _ => text.push(next),
        }
    }
    (!quoted).then_some(text)
}
