//! Text rewritten a character or a match at a time.

use std::collections::HashMap;

use memchr::memmem::Finder;

use super::pad::Allowance;
use crate::kit::*;
use crate::scalar::arguments::{Text, each};
use crate::scalar::memo::Memo;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["replace"], "replace(str, old, new)", "Replaces every old in str with new.", 3..=3, replace),
    Definition::scalar(
        &["translate"],
        "translate(str, from, to)",
        "Replaces each character of from with the one at its position in to, or deletes it if to is shorter.",
        3..=3,
        translate,
    ),
    Definition::scalar(&["reverse"], "reverse(str)", "The characters of str, last first.", 1..=1, |call| {
        call.map_text(Str, HiveType::String, |text, out| {
            if text.is_ascii() {
                // SAFETY: ASCII bytes are UTF-8 in any order.
                unsafe { out.as_mut_vec() }.extend(text.bytes().rev());
            } else {
                out.extend(text.chars().rev());
            }
            Some(())
        })
    }),
    Definition::scalar(
        &["quote"],
        "quote(str)",
        "Puts str in single quotes, with a backslash before each of its own.",
        1..=1,
        |call| {
            call.map_text(Str, HiveType::String, |text, out| {
                for (position, piece) in text.split('\'').enumerate() {
                    out.extend([if position == 0 { "'" } else { "\\'" }, piece]);
                }
                out.push('\'');
                Some(())
            })
        },
    ),
    Definition::scalar(
        &["chr"],
        "chr(n)",
        "The character whose code is n modulo 256, or '' if n is negative.",
        1..=1,
        chr,
    ),
    Definition::scalar(
        &["soundex"],
        "soundex(str)",
        "The American Soundex code of str, or NULL if it has a letter outside A to Z.",
        1..=1,
        |call| call.map_text(Text, HiveType::String, soundex),
    ),
];

fn replace(call: Call) -> Result<TypedExpr> {
    call.kernel(HiveType::String, each(&call, Str)?, |batch| {
        let (mut finders, mut allowance) = (Memo::new(), Allowance::new("replace"));
        batch.try_map_text((Str, Str, Str), |(text, old, new), out| {
            let finder = finders.get(old, |old| Ok(Finder::new(old)))?;
            let mut copied = 0;
            // An empty `old` is found at every byte.
            for start in finder.find_iter(text.as_bytes()).filter(|&start| text.is_char_boundary(start)) {
                allowance.spend(new.len().saturating_sub(old.len()))?;
                out.push_str(&text[copied..start]);
                out.push_str(new);
                copied = start + old.len();
            }
            out.push_str(&text[copied..]);
            Ok(Some(()))
        })
    })
}

/// What each character becomes; `None` deletes it.
struct Translation {
    ascii: [Option<char>; 128],
    others: HashMap<char, Option<char>>,
}

impl Translation {
    fn new((from, to): (&str, &str)) -> Result<Self> {
        let (mut others, mut to) = (HashMap::new(), to.chars());
        for source in from.chars() {
            others.entry(source).or_insert(to.next());
        }
        let ascii =
            std::array::from_fn(|code| char::from(code as u8)).map(|own| others.remove(&own).unwrap_or(Some(own)));
        Ok(Self { ascii, others })
    }

    #[inline]
    fn apply(&self, source: char) -> Option<char> {
        self.ascii.get(source as usize).or_else(|| self.others.get(&source)).copied().unwrap_or(Some(source))
    }
}

fn translate(call: Call) -> Result<TypedExpr> {
    call.kernel(HiveType::String, each(&call, Text)?, |batch| {
        let mut translations = Memo::new();
        batch.try_map_text((Str, Str, Str), |(text, from, to), out| {
            let translation = translations.get((from, to), Translation::new)?;
            out.extend(text.chars().filter_map(|source| translation.apply(source)));
            Ok(Some(()))
        })
    })
}

fn chr(call: Call) -> Result<TypedExpr> {
    // Hive narrows the code to 16 bits first, so a large one can turn negative.
    fn write(is_negative: bool, code: i16, out: &mut String) -> Option<()> {
        out.extend((!is_negative && code >= 0).then_some(char::from(code as u8)));
        Some(())
    }
    if call.hive_type(0).is_integer() {
        call.map_text(BigInt, HiveType::String, |code, out| write(code < 0, code as i16, out))
    } else {
        call.map_text(Double, HiveType::String, |code, out| write(code < 0.0, code as i32 as i16, out))
    }
}

fn soundex(text: &str, out: &mut String) -> Option<()> {
    const CODES: &[u8; 26] = b"01230120022455012623010202";
    let mut last = b'0';
    for letter in text.chars().filter(|next| next.is_alphabetic()).flat_map(char::to_uppercase) {
        if out.len() == 4 {
            break;
        }
        let code = *CODES.get((letter as usize).checked_sub(usize::from(b'A'))?)?;
        if out.is_empty() {
            out.push(letter);
        } else if matches!(letter, 'H' | 'W') {
            continue;
        } else if code != b'0' && code != last {
            out.push(code.into());
        }
        last = code;
    }
    if !out.is_empty() {
        out.push_str(&"000"[out.len() - 1..]);
    }
    Some(())
}
