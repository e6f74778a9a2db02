//! The few Java methods that scripts commonly reach by `reflect`.

use super::arguments::{Text, TextOrBinary};
use super::binary::write_hex;
use super::charset::Charset;
use super::memo::Memo;
use crate::Functions;
use crate::kit::*;

pub(super) const DEFINITIONS: &[Definition] = &[Definition::scalar(
    &["reflect", "java_method"],
    "reflect(class, method, a, ...)",
    "Stands in for URLDecoder.decode and URLEncoder.encode of java.net, java.util.UUID.randomUUID, and md5Hex, shaHex \
     and sha1Hex to sha512Hex of Commons Codec's DigestUtils. Any other method is refused.",
    2..=MANY,
    reflect,
)];

const DIGESTS: &str = "org.apache.commons.codec.digest.DigestUtils";

fn reflect(call: Call) -> Result<TypedExpr> {
    let built_in = |name, args| Functions::new().scalar(name, args, call.context());
    let digest = |name, bits: Option<i32>| {
        let bytes = TypedExpr::new(call.input(2, TextOrBinary)?, HiveType::Binary);
        built_in(name, [bytes].into_iter().chain(bits.map(TypedExpr::int)).collect())
    };
    let [class, method] = [0, 1].map(|index| call.arg(index).constant_str().unwrap_or_default());
    match (class, method, call.len() - 2) {
        ("java.net.URLDecoder", "decode", 1 | 2) => recode(call, decode_form),
        ("java.net.URLEncoder", "encode", 1 | 2) => recode(call, encode_form),
        ("java.util.UUID", "randomUUID", 0) => built_in("uuid", Vec::new()),
        (DIGESTS, "md5Hex", 1) => digest("md5", None),
        (DIGESTS, "shaHex" | "sha1Hex", 1) => digest("sha1", None),
        (DIGESTS, "sha256Hex", 1) => digest("sha2", Some(256)),
        (DIGESTS, "sha384Hex", 1) => digest("sha2", Some(384)),
        (DIGESTS, "sha512Hex", 1) => digest("sha2", Some(512)),
        _ => Err(Error::Unsupported {
            name: call.name().into(),
            reason: "it calls Java by reflection, and DESCRIBE FUNCTION lists the few methods that work",
        }),
    }
}

/// Converts a text in a charset, with a buffer to work in. `None` stands for an exception, which Hive turns into NULL.
type Recode = fn(&str, Charset, &mut Vec<u8>, &mut String) -> Option<()>;

fn recode(call: Call, convert: Recode) -> Result<TypedExpr> {
    let call = call.with_default(3, TypedExpr::string("UTF-8"));
    call.kernel(HiveType::String, <(Text, Text)>::convert_from(&call, 2)?, move |batch| {
        let (mut charsets, mut bytes) = (Memo::new(), Vec::new());
        batch.try_map_text((Str, Str), |(text, name), out| {
            let charset = charsets.get(name, |name| Ok(Charset::named(name).ok()))?;
            Ok(charset.and_then(|charset| convert(text, charset, &mut bytes, out)))
        })
    })
}

fn decode_form(mut rest: &str, charset: Charset, bytes: &mut Vec<u8>, out: &mut String) -> Option<()> {
    while !rest.is_empty() {
        let plain;
        (plain, rest) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
        out.extend(plain.chars().map(|next| if next == '+' { ' ' } else { next }));
        bytes.clear();
        while let Some(escape) = rest.strip_prefix('%') {
            let digits;
            (digits, rest) = escape.split_at_checked(2)?;
            // Java reads the pair as an integer, which may have a sign.
            bytes.push(i16::from_str_radix(digits, 16).ok()?.try_into().ok()?);
        }
        charset.decode(bytes, out);
    }
    Some(())
}

fn encode_form(mut rest: &str, charset: Charset, bytes: &mut Vec<u8>, out: &mut String) -> Option<()> {
    let is_plain = |next: char| next.is_ascii_alphanumeric() || matches!(next, ' ' | '-' | '_' | '.' | '*');
    while !rest.is_empty() {
        let (plain, escaped);
        (plain, rest) = rest.split_at(rest.find(|next| !is_plain(next)).unwrap_or(rest.len()));
        (escaped, rest) = rest.split_at(rest.find(is_plain).unwrap_or(rest.len()));
        out.extend(plain.chars().map(|next| if next == ' ' { '+' } else { next }));
        bytes.clear();
        charset.encode(escaped, bytes);
        for byte in bytes.chunks(1) {
            out.push('%');
            write_hex::<true>(byte, out)?;
        }
    }
    Some(())
}
