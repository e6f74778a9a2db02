//! The character sets that functions take by Java's names.

use encoding_rs::{DecoderResult, EncoderResult, Encoding};

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Charset {
    /// Each byte up to this one is the code point of the same number. The web's labels for these mean Windows-1252.
    Direct(u8),
    /// With a byte-order mark, and big-endian without.
    MarkedUtf16,
    Web(&'static Encoding),
}

impl Charset {
    pub(super) fn named(name: &str) -> Result<Self> {
        let known = match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "USASCII" | "ASCII" => Some(Self::Direct(0x7F)),
            "ISO88591" | "LATIN1" => Some(Self::Direct(0xFF)),
            "UTF16" | "UNICODE" => Some(Self::MarkedUtf16),
            _ => Encoding::for_label_no_replacement(name.as_bytes()).map(Self::Web),
        };
        known.ok_or_else(|| Error::Evaluation(format!("the charset '{name}' is unknown or not supported")))
    }

    /// Tells whether every character fitted. Those that did not are question marks.
    pub(super) fn encode(self, mut text: &str, out: &mut Vec<u8>) -> bool {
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
    pub(super) fn decode(self, bytes: &[u8], out: &mut String) -> bool {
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
