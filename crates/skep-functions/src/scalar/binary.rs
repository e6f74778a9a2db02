//! Bytes to text and back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::arguments::{Text, failed, require};
use super::charset::Charset;
use super::memo::Memo;
use crate::kit::*;

pub(super) const UPPER_DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["unhex"],
        "unhex(str)",
        "The bytes that hexadecimal digits stand for, or NULL.",
        1..=1,
        |call| {
            call.map_bytes(Str, |text, out| {
                let (odd, pairs) = text.split_at_checked(text.len() % 2)?;
                let pairs = (0..pairs.len()).step_by(2).map(|start| pairs.get(start..start + 2));
                for digits in (!odd.is_empty()).then_some(Some(odd)).into_iter().chain(pairs) {
                    // Hive reads each pair as an integer, which may have a sign.
                    out.push(i16::from_str_radix(digits?, 16).ok()? as u8);
                }
                Some(())
            })
        },
    ),
    Definition::scalar(&["base64"], "base64(binary)", "The bytes in Base64.", 1..=1, |call| {
        require(&call, 0, "binary", |given| *given == HiveType::Binary)?;
        call.map_text(Bytes, HiveType::String, |bytes, out| {
            STANDARD.encode_string(bytes, out);
            Some(())
        })
    }),
    Definition::scalar(
        &["unbase64"],
        "unbase64(str)",
        "The bytes that Base64 stands for. Other characters are skipped.",
        1..=1,
        unbase64,
    ),
    Definition::scalar(
        &["encode"],
        "encode(str, charset)",
        "The bytes of str in a charset such as 'UTF-16'.",
        2..=2,
        encode,
    ),
    Definition::scalar(
        &["decode"],
        "decode(binary, charset)",
        "The text of bytes in a charset such as 'UTF-8'.",
        2..=2,
        decode,
    ),
];

/// Appends two digits for each byte.
#[inline]
pub(super) fn write_hex<const CAPITALS: bool>(bytes: &[u8], out: &mut String) -> Option<()> {
    let digit = |half: u8| {
        half + if half < 10 {
            b'0'
        } else if CAPITALS {
            b'A' - 10
        } else {
            b'a' - 10
        }
    };
    // SAFETY: only ASCII digits are appended.
    let out = unsafe { out.as_mut_vec() };
    let start = out.len();
    out.resize(start + 2 * bytes.len(), b'0');
    for (pair, byte) in out[start..].as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 15)];
    }
    Some(())
}

fn unbase64(call: Call) -> Result<TypedExpr> {
    const CONFIG: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG.with_decode_allow_trailing_bits(true));
    call.kernel(HiveType::Binary, vec![call.input(0, Str)?], |batch| {
        let mut digits = Vec::new();
        batch.map_bytes(Str, |text, out| {
            // Commons Codec reads both alphabets, stops at padding and drops a last digit that makes no byte.
            digits.clear();
            digits.extend(text.bytes().take_while(|&byte| byte != b'=').filter_map(|byte| match byte {
                b'+' | b'-' => Some(b'+'),
                b'/' | b'_' => Some(b'/'),
                _ => byte.is_ascii_alphanumeric().then_some(byte),
            }));
            LENIENT.decode_vec(&digits[..digits.len() - usize::from(digits.len() % 4 == 1)], out).ok()
        })
    })
}

/// A constant charset makes Hive refuse what does not fit it. One from a column puts a stand-in there.
fn is_strict(call: &Call) -> Result<bool> {
    call.arg(1).constant_str().map(Charset::named).transpose().map(|constant| constant.is_some())
}

fn encode(call: Call) -> Result<TypedExpr> {
    let strict = is_strict(&call)?;
    call.kernel(HiveType::Binary, <(Text, Text)>::convert_from(&call, 0)?, move |batch| {
        let mut charsets = Memo::new();
        batch.try_map_bytes((Str, Str), |(text, name), out| {
            match charsets.get(name, Charset::named)?.encode(text, out) {
                false if strict => Err(failed("encode", format_args!("the text has a character that {name} lacks"))),
                _ => Ok(Some(())),
            }
        })
    })
}

fn decode(call: Call) -> Result<TypedExpr> {
    require(&call, 0, "binary", |given| *given == HiveType::Binary)?;
    let strict = is_strict(&call)?;
    call.kernel(HiveType::String, <(Bytes, Text)>::convert_from(&call, 0)?, move |batch| {
        let mut charsets = Memo::new();
        batch.try_map_text((Bytes, Str), |(bytes, name), out| {
            match charsets.get(name, Charset::named)?.decode(bytes, out) {
                false if strict => Err(failed("decode", format_args!("the bytes are not {name}"))),
                _ => Ok(Some(())),
            }
        })
    })
}
