//! Letter case.

use crate::kit::*;
use crate::scalar::arguments::Text;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["upper", "ucase"], "upper(str)", "Turns the letters of str into capitals.", 1..=1, |call| {
        change_case(&call, str::make_ascii_uppercase, |text, out| out.extend(text.chars().flat_map(char::to_uppercase)))
    }),
    Definition::scalar(&["lower", "lcase"], "lower(str)", "Turns the letters of str into small ones.", 1..=1, |call| {
        change_case(&call, str::make_ascii_lowercase, write_lowercase)
    }),
    Definition::scalar(
        &["initcap"],
        "initcap(str)",
        "Gives each word a capital followed by small letters. Only white space starts a word.",
        1..=1,
        |call| {
            call.map_text(Text, HiveType::String, |text, out| {
                text.split_inclusive(['\t', '\n', '\x0B', '\x0C', '\r', '\x1C', '\x1D', '\x1E', '\x1F', ' '])
                    .for_each(|word| write_capitalized(word, out));
                Some(())
            })
        },
    ),
];

fn change_case(
    call: &Call,
    ascii: impl Fn(&mut str) + Send + Sync + 'static,
    unicode: impl Fn(&str, &mut String) + Send + Sync + 'static,
) -> Result<TypedExpr> {
    let (result, longest) = match call.hive_type(0) {
        bounded @ HiveType::Char(length) => (bounded.clone(), usize::from(*length)),
        bounded @ HiveType::Varchar(length) => (bounded.clone(), usize::from(*length)),
        _ => (HiveType::String, usize::MAX),
    };
    call.map_text(Str, result, move |text, out| {
        if text.is_ascii() {
            out.push_str(text);
            ascii(out);
        } else {
            // A letter can become several, as ß does.
            unicode(text, out);
            out.truncate(super::byte_offset(out, longest).unwrap_or(out.len()));
        }
        Some(())
    })
}

fn write_lowercase(text: &str, out: &mut String) {
    // Sigma alone depends on its neighbours.
    if text.contains('Σ') {
        out.push_str(&text.to_lowercase());
    } else {
        out.extend(text.chars().flat_map(char::to_lowercase));
    }
}

fn write_capitalized(word: &str, out: &mut String) {
    let start = out.len();
    if word.is_ascii() {
        out.push_str(word);
        out[start..].make_ascii_lowercase();
        return out[start..=start].make_ascii_uppercase();
    }
    write_lowercase(word, out);
    if let Some(first) = out[start..].chars().next() {
        out.replace_range(start..start + first.len_utf8(), title_case(first).encode_utf8(&mut [0; 4]));
    }
}

fn title_case(small: char) -> char {
    match small {
        'ǆ' => 'ǅ',
        'ǉ' => 'ǈ',
        'ǌ' => 'ǋ',
        'ǳ' => 'ǲ',
        _ => {
            Some(small.to_uppercase()).filter(|capitals| capitals.len() == 1).and_then(Iterator::last).unwrap_or(small)
        }
    }
}
