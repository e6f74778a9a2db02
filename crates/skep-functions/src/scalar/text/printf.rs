//! The format strings of `java.util.Formatter`.

use skep_formats::value::{write_double, write_float};

use super::join::{padded_width, write_padded};
use super::pad::Allowance;
use super::utf16;
use crate::kit::*;
use crate::scalar::arguments::{Text, failed, require};
use crate::scalar::columns::build_text;
use crate::scalar::math::digits::{Digits, Rounding, write_display};
use crate::scalar::memo::Memo;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[Definition::scalar(
    &["printf"],
    "printf(format, value, ...)",
    "Writes values under a Java format string, with conversions such as %s, %05d and %.2f.",
    1..=MANY,
    printf,
)];

fn printf(call: Call) -> Result<TypedExpr> {
    let mut args = vec![call.input(0, Text)?];
    for index in 1..call.len() {
        require(&call, index, "a primitive value", HiveType::is_primitive)?;
        args.push(match call.hive_type(index) {
            HiveType::Boolean => call.input(index, Bool)?,
            given if given.is_integer() => call.input(index, BigInt)?,
            given if given.is_numeric() => call.input(index, Double)?,
            _ => call.input(index, Str)?,
        });
    }
    let types: Vec<_> = call.args().iter().map(|arg| arg.hive_type.clone()).collect();
    call.kernel(HiveType::String, args, move |batch| {
        let columns: Vec<_> = (1..batch.len()).map(|index| column(batch, index, &types[index])).collect();
        let (formats, mut parsed, mut allowance) = (batch.column(0, Str), Memo::new(), Allowance::new("printf"));
        let mut scratch = Vec::new();
        build_text(batch.rows(), |row, out| {
            let Some(format) = formats.get(row) else { return Ok(None) };
            let (specifiers, tail) = parsed.get(format, |format| parse(format, columns.len()))?;
            for specifier in specifiers {
                allowance.spend(specifier.width.saturating_add(specifier.precision.unwrap_or(0)))?;
                out.push_str(specifier.before);
                let value = specifier.argument.and_then(|argument| columns[argument](row));
                specifier.write(value, &mut scratch, out).ok_or_else(|| {
                    let given = &types[specifier.argument.map_or(0, |argument| argument + 1)];
                    failed("printf", format_args!("%{} cannot write this {given} in '{format}'", specifier.conversion))
                })?;
            }
            out.push_str(tail);
            Ok(Some(()))
        })
    })
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Bool(bool),
    /// With its type's width in bits.
    Integer(i64, u32),
    Float(f32),
    Double(f64),
    /// With the width that a `CHAR` is padded to.
    Text(&'a str, usize),
}

fn column<'a>(batch: &'a Batch, index: usize, hive_type: &HiveType) -> Box<dyn Fn(usize) -> Option<Value<'a>> + 'a> {
    fn boxed<'a, I: Input>(
        reader: Reader<'a, I>,
        wrap: impl Fn(I::Value<'a>) -> Value<'a> + 'a,
    ) -> Box<dyn Fn(usize) -> Option<Value<'a>> + 'a> {
        Box::new(move |row| reader.get(row).map(&wrap))
    }
    let integer = |bits| boxed(batch.column(index, BigInt), move |value| Value::Integer(value, bits));
    let width = padded_width(hive_type);
    match hive_type {
        HiveType::Boolean => boxed(batch.column(index, Bool), Value::Bool),
        HiveType::TinyInt => integer(8),
        HiveType::SmallInt => integer(16),
        HiveType::Int => integer(32),
        HiveType::BigInt => integer(64),
        HiveType::Float => boxed(batch.column(index, Double), |value| Value::Float(value as f32)),
        HiveType::Double | HiveType::Decimal { .. } => boxed(batch.column(index, Double), Value::Double),
        _ => boxed(batch.column(index, Str), move |text| Value::Text(text, width)),
    }
}

/// `%[argument$][flags][width][.precision]conversion`, with the plain text before it.
struct Specifier<'a> {
    before: &'a str,
    argument: Option<usize>,
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

/// The specifiers, and the text after the last.
fn parse(format: &str, argument_count: usize) -> Result<(Vec<Specifier<'_>>, &str)> {
    let (mut specifiers, mut rest, mut next, mut last) = (Vec::new(), format, 0, None);
    while let Some((before, after)) = rest.split_once('%') {
        rest = after;
        let refuse = |reason| failed("printf", format_args!("{reason} in '{format}'"));
        let mut specifier =
            Specifier::read(before, &mut rest).ok_or_else(|| refuse("a malformed or unsupported conversion"))?;
        if !matches!(specifier.conversion, '%' | 'n') {
            if specifier.has('<') {
                specifier.argument = last;
            } else if specifier.argument.is_none() {
                (specifier.argument, next) = (Some(next), next + 1);
            }
            last = specifier.argument;
        }
        if specifier.argument.map_or(specifier.has('<'), |argument| argument >= argument_count) {
            return Err(refuse("a conversion without a value"));
        }
        specifiers.push(specifier);
    }
    Ok((specifiers, rest))
}

fn take<'a>(rest: &mut &'a str, accepted: &str) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|next| !accepted.contains(next)).unwrap_or(rest.len()));
    taken
}

impl<'a> Specifier<'a> {
    fn read(before: &'a str, rest: &mut &'a str) -> Option<Self> {
        const DIGITS: &str = "0123456789";
        let (mut ahead, mut argument) = (*rest, None);
        if let (Ok(number), Some(after)) = (take(&mut ahead, DIGITS).parse::<usize>(), ahead.strip_prefix('$')) {
            (argument, *rest) = (Some(number.checked_sub(1)?), after);
        }
        let flags = take(rest, "-#+ 0,(<");
        let width = Some(take(rest, DIGITS)).filter(|digits| !digits.is_empty()).map_or(Ok(0), str::parse).ok()?;
        let precision = match take(rest, ".") {
            "" => None,
            "." => Some(take(rest, DIGITS).parse().ok()?),
            _ => return None,
        };
        let conversion = rest.chars().next()?;
        *rest = &rest[conversion.len_utf8()..];
        Some(Self { before, argument, flags, width, precision, conversion }).filter(Self::is_valid)
    }

    fn is_valid(&self) -> bool {
        let (flags, takes_precision) = match self.conversion {
            's' | 'S' | 'b' | 'B' | 'h' | 'H' => ("-<", true),
            'c' | 'C' | '%' => ("-<", false),
            'd' => ("-<+ 0,(", false),
            'o' | 'x' | 'X' => ("-<#0", false),
            'f' => ("-<#+ 0,(", true),
            'e' | 'E' => ("-<#+ 0(", true),
            'g' | 'G' => ("-<+ 0,(", true),
            'a' | 'A' => ("-<+ ", false),
            'n' => ("", false),
            _ => return false,
        };
        self.flags.chars().all(|flag| flags.contains(flag))
            && (takes_precision || self.precision.is_none())
            && usize::from(self.has('-')) + usize::from(self.has('0')) <= self.width.min(1)
            && !(self.has('+') && self.has(' '))
    }

    #[inline]
    fn has(&self, flag: char) -> bool {
        self.flags.bytes().any(|own| char::from(own) == flag)
    }

    /// Gives `None` if the conversion does not take this type.
    fn write(&self, value: Option<Value>, scratch: &mut Vec<u8>, out: &mut String) -> Option<()> {
        let start = out.len();
        match (self.conversion.to_ascii_lowercase(), value) {
            ('%', _) => out.push('%'),
            ('n', _) => out.push('\n'),
            ('b' | 's' | 'h', _) | (_, None) => {
                self.write_general(value, scratch, out)?;
                if let Some(precision) = self.precision {
                    let whole = out.split_off(start);
                    utf16::write(&whole, 0..precision, out);
                }
            }
            ('c', Some(Value::Integer(code, ..64))) => out.push(char::from_u32(code.try_into().ok()?)?),
            ('d' | 'o' | 'x', Some(Value::Integer(value, bits))) => self.write_integer(value, bits, out),
            ('e' | 'f' | 'g' | 'a', Some(Value::Float(value))) => self.write_real(value.into(), out),
            ('e' | 'f' | 'g' | 'a', Some(Value::Double(value))) => self.write_real(value, out),
            _ => return None,
        }
        if self.conversion.is_ascii_uppercase() {
            if out[start..].is_ascii() {
                out[start..].make_ascii_uppercase();
            } else {
                out.replace_range(start.., &out[start..].to_uppercase());
            }
        }
        self.fill(start, if self.has('-') { out.len() } else { start }, b' ', out);
        Some(())
    }

    /// Widens what was written from `start` on, by inserting an ASCII byte at `at`.
    fn fill(&self, start: usize, at: usize, byte: u8, out: &mut String) {
        if self.width > 0 {
            let (missing, end) = (self.width.saturating_sub(utf16::count(&out[start..])), out.len());
            out.extend(std::iter::repeat_n(char::from(byte), missing));
            out.extend_from_within(at..end);
            out.drain(at..end);
        }
    }

    fn write_general(&self, value: Option<Value>, scratch: &mut Vec<u8>, out: &mut String) -> Option<()> {
        scratch.clear();
        match (self.conversion.to_ascii_lowercase(), value) {
            ('b', _) => write_display(!matches!(value, None | Some(Value::Bool(false))), out),
            (_, None) => out.push_str("null"),
            ('h', Some(value)) => write_display(format_args!("{:x}", java_hash(value)), out),
            (_, Some(Value::Bool(value))) => write_display(value, out),
            (_, Some(Value::Integer(value, _))) => out.push_str(itoa::Buffer::new().format(value)),
            (_, Some(Value::Float(value))) => write_float(scratch, value),
            (_, Some(Value::Double(value))) => write_double(scratch, value),
            (_, Some(Value::Text(text, width))) => write_padded(text, width, out),
        }
        out.push_str(str::from_utf8(scratch).ok()?);
        Some(())
    }

    /// Writes a sign, then the size, and zeros between them if the flags ask for that.
    fn write_signed(&self, is_negative: bool, zeros: bool, out: &mut String, size: impl FnOnce(&mut String)) {
        let (start, bracketed) = (out.len(), is_negative && self.has('('));
        let sign = if is_negative {
            Some(if bracketed { '(' } else { '-' })
        } else {
            ['+', ' '].into_iter().find(|&flag| self.has(flag))
        };
        out.extend(sign);
        let after_sign = out.len();
        size(out);
        out.extend(bracketed.then_some(')'));
        if zeros && self.has('0') {
            self.fill(start, after_sign, b'0', out);
        }
    }

    fn group(&self) -> usize {
        if self.has(',') { 3 } else { 0 }
    }

    fn write_integer(&self, value: i64, bits: u32, out: &mut String) {
        if self.conversion == 'd' {
            let digits = Digits { mantissa: value.unsigned_abs().into(), exponent: 0 };
            return self.write_signed(value < 0, true, out, |out| digits.write_whole(1, self.group(), out));
        }
        let (start, unsigned) = (out.len(), value.cast_unsigned() << (64 - bits) >> (64 - bits));
        let prefix = if !self.has('#') {
            ""
        } else if self.conversion == 'o' {
            "0"
        } else {
            "0x"
        };
        match self.conversion {
            'o' => write_display(format_args!("{prefix}{unsigned:o}"), out),
            _ => write_display(format_args!("{prefix}{unsigned:x}"), out),
        }
        if self.has('0') {
            self.fill(start, start + prefix.len(), b'0', out);
        }
    }

    fn write_real(&self, value: f64, out: &mut String) {
        if value.is_nan() {
            return out.push_str("NaN");
        }
        self.write_signed(value.is_sign_negative(), value.is_finite(), out, |out| {
            let (digits, precision) = (Digits::shortest(value), self.precision.unwrap_or(6) as i32);
            match self.conversion.to_ascii_lowercase() {
                _ if value.is_infinite() => out.push_str("Infinity"),
                'a' => write_hexadecimal(value.abs(), out),
                'f' => self.write_fixed(digits, precision, out),
                'e' => self.write_scientific(digits, precision, out),
                _ => {
                    let precision = precision.max(1);
                    match digits.round(precision - digits.magnitude(), Rounding::HalfUp).magnitude() {
                        magnitude if (-3..=precision).contains(&magnitude) => {
                            self.write_fixed(digits, precision - magnitude, out)
                        }
                        _ => self.write_scientific(digits, precision - 1, out),
                    }
                }
            }
        });
    }

    fn write_fixed(&self, digits: Digits, precision: i32, out: &mut String) {
        let rounded = digits.round(precision, Rounding::HalfUp);
        rounded.write_whole(1, self.group(), out);
        rounded.write_point_and_fraction(precision as usize, self.has('#'), out);
    }

    fn write_scientific(&self, digits: Digits, precision: i32, out: &mut String) {
        let rounded = digits.round(precision + 1 - digits.magnitude(), Rounding::HalfUp);
        let exponent = rounded.magnitude() - 1;
        self.write_fixed(rounded.times_ten_to(-exponent), precision, out);
        write_display(format_args!("e{exponent:+03}"), out);
    }
}

fn write_hexadecimal(size: f64, out: &mut String) {
    let (fraction, biased) = (size.to_bits() & ((1 << 52) - 1), (size.to_bits() >> 52) as i32);
    let exponent = if size == 0.0 { 0 } else { biased.max(1) - 1023 };
    let zeros = (fraction.trailing_zeros() as usize / 4).min(12);
    write_display(format_args!("0x{}.{:02$x}p{exponent}", biased.min(1), fraction >> (4 * zeros), 13 - zeros), out);
}

/// `Object.hashCode` of the boxed value.
fn java_hash(value: Value) -> u32 {
    let fold = |bits: u64| (bits ^ bits >> 32) as u32;
    match value {
        Value::Bool(value) => 1237 - 6 * u32::from(value),
        Value::Integer(value, 64) => fold(value as u64),
        Value::Integer(value, _) => value as u32,
        Value::Float(value) => value.to_bits(),
        Value::Double(value) => fold(value.to_bits()),
        Value::Text(text, _) => utf16::hash_code(text).cast_unsigned(),
    }
}
