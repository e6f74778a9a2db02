//! Bytes to text and back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use encoding_rs::{DecoderResult, EncoderResult, Encoding};

use super::arguments::{Text, failed, require};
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

#[derive(Clone, Copy)]
enum Charset {
    /// Each byte up to this one is the code point of the same number. The web's labels for these mean Windows-1252.
    Direct(u8),
    /// With a byte-order mark, and big-endian without.
    MarkedUtf16,
    Web(&'static Encoding),
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        let known = match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "USASCII" | "ASCII" => Some(Self::Direct(0x7F)),
            "ISO88591" | "LATIN1" => Some(Self::Direct(0xFF)),
            "UTF16" | "UNICODE" => Some(Self::MarkedUtf16),
            _ => Encoding::for_label_no_replacement(name.as_bytes()).map(Self::Web),
        };
        known.ok_or_else(|| Error::Evaluation(format!("the charset '{name}' is unknown or not supported")))
    }

    /// Tells whether every character fitted. Those that did not are question marks.
    fn encode(self, mut text: &str, out: &mut Vec<u8>) -> bool {
        let mut fitted = true;
        match self {
            Self::Direct(last) => out.extend(text.chars().map(|next| {
                u8::try_from(next).ok().filter(|&byte| byte <= last).unwrap_or_else(|| {
                    fitted = false;
                    b'?'
                })
            })),
            Self::MarkedUtf16 if text.is_empty() => {}
            Self::MarkedUtf16 => out.extend([0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes)),
            Self::Web(web) if web == encoding_rs::UTF_16BE => {
                out.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
            }
            Self::Web(web) if web == encoding_rs::UTF_16LE => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            Self::Web(web) => {
                let mut encoder = web.new_encoder();
                loop {
                    out.reserve(text.len() + 16);
                    let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(text, out, true);
                    text = &text[read..];
                    match result {
                        EncoderResult::InputEmpty => break,
                        EncoderResult::OutputFull => {}
                        EncoderResult::Unmappable(_) => {
                            fitted = false;
                            out.push(b'?');
                        }
                    }
                }
            }
        }
        fitted
    }

    /// Tells whether the bytes were well formed. Those that were not are replacement characters.
    fn decode(self, bytes: &[u8], out: &mut String) -> bool {
        let (web, mut rest) = match (self, bytes) {
            (Self::Direct(last), _) => {
                out.extend(
                    bytes.iter().map(|&byte| if byte <= last { byte.into() } else { char::REPLACEMENT_CHARACTER }),
                );
                return bytes.iter().all(|&byte| byte <= last);
            }
            (Self::MarkedUtf16, [0xFF, 0xFE, rest @ ..]) => (encoding_rs::UTF_16LE, rest),
            (Self::MarkedUtf16, [0xFE, 0xFF, rest @ ..] | rest) => (encoding_rs::UTF_16BE, rest),
            (Self::Web(web), _) => (web, bytes),
        };
        let (mut decoder, mut well_formed) = (web.new_decoder_without_bom_handling(), true);
        loop {
            out.reserve(rest.len() + 16);
            let (result, read) = decoder.decode_to_string_without_replacement(rest, out, true);
            rest = &rest[read..];
            match result {
                DecoderResult::InputEmpty => return well_formed,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => {
                    well_formed = false;
                    out.push(char::REPLACEMENT_CHARACTER);
                }
            }
        }
    }
}
