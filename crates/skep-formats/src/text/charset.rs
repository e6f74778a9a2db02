//! `serialization.encoding`. Lines are found before they are decoded, so a charset must agree with ASCII.

use std::borrow::Cow;

use encoding_rs::{BIG5, EUC_KR, Encoding, GB18030, GBK, SHIFT_JIS, UTF_8, WINDOWS_1252, mem};

use crate::{Descriptor, Error, Result};

const PROPERTY: &str = "serialization.encoding";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Charset {
    Utf8,
    // `encoding_rs` follows the web, where the names of these two mean windows-1252.
    Ascii,
    Latin1,
    Other(&'static Encoding),
}

impl Charset {
    pub(super) fn of(table: &Descriptor) -> Result<Self> {
        let Some(name) = table.property(PROPERTY) else { return Ok(Self::Utf8) };
        let label = name.to_ascii_lowercase();
        let label = match label.as_str() {
            "8859_1" | "latin-1" => "latin1",
            "ms936" | "cp936" => "gbk",
            "ms949" | "cp949" => "euc-kr",
            "ms950" | "cp950" => "big5",
            label => label,
        };
        let known = |label: &str| Encoding::for_label(label.as_bytes()).filter(|known| known.is_ascii_compatible());
        match known(label).or_else(|| known(&label.replace('_', "-"))) {
            Some(encoding) if encoding == UTF_8 => Ok(Self::Utf8),
            Some(encoding) if encoding != WINDOWS_1252 || label.contains("1252") => Ok(Self::Other(encoding)),
            Some(_) if label.contains("ascii") || label.starts_with("ansi") => Ok(Self::Ascii),
            Some(_) => Ok(Self::Latin1),
            None => Err(Error::Property {
                name: PROPERTY,
                reason: format!("the charset '{name}' is unknown, or does not agree with ASCII on line breaks"),
            }),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Ascii => "US-ASCII",
            Self::Latin1 => "ISO-8859-1",
            Self::Other(encoding) => encoding.name(),
        }
    }

    /// Whether this byte starts a character whose second byte may be one of ASCII's, from `@` on.
    pub(super) fn may_precede_ascii(self, byte: u8) -> bool {
        match self {
            Self::Other(encoding) if encoding == SHIFT_JIS => matches!(byte, 0x81..=0x9f | 0xe0..=0xfc),
            Self::Other(encoding) => matches!(byte, 0x81..=0xfe) && [GBK, GB18030, BIG5, EUC_KR].contains(&encoding),
            _ => false,
        }
    }

    /// The text, with U+FFFD for what is malformed. It is borrowed only if the bytes need no change.
    pub(super) fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Utf8 => UTF_8.decode_without_bom_handling(bytes).0,
            Self::Ascii if !bytes.is_ascii() => {
                bytes.iter().map(|byte| if byte.is_ascii() { char::from(*byte) } else { '\u{fffd}' }).collect()
            }
            Self::Ascii | Self::Latin1 => mem::decode_latin1(bytes),
            Self::Other(encoding) => encoding.decode_without_bom_handling(bytes).0,
        }
    }

    /// The bytes of UTF-8 text in this charset, unless they would read back as other text.
    pub(super) fn encode(self, utf8: &[u8]) -> Option<Cow<'_, [u8]>> {
        let text = || simdutf8::basic::from_utf8(utf8).ok();
        match self {
            Self::Utf8 => Some(utf8.into()),
            Self::Ascii => utf8.is_ascii().then_some(utf8.into()),
            Self::Latin1 => text().filter(|text| mem::is_str_latin1(text)).map(mem::encode_latin1_lossy),
            Self::Other(encoding) => {
                let text = text()?;
                Some(encoding.encode(text).0).filter(|bytes| self.decode(bytes) == text)
            }
        }
    }
}
