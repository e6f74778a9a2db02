//! The farthest failure, as an error.

use skep_types::nearest;

use super::statement::A_STATEMENT;
use super::types::A_TYPE;
use crate::token::{Kind, Token};
use crate::{Error, Mismatch, keywords};

/// Words that follow a select item or a table, where a misspelt one passes for an alias.
#[rustfmt::skip]
const AFTER_ALIAS: &[&str] = &[
    "FROM", "WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "JOIN", "LEFT", "RIGHT", "INNER", "CROSS", "UNION", "LATERAL",
    "DISTRIBUTE", "CLUSTER", "SELECT", "INSERT", "BETWEEN", "LIKE", "OVER", "PARTITION",
];

const LONGEST_SHOWN_TOKEN: usize = 40;

/// What the rules expected at the farthest token that any of them reached.
#[derive(Default)]
pub(super) struct Misses {
    at: usize,
    expected: Vec<&'static str>,
    pub(super) last_alias: Option<usize>,
}

impl Misses {
    #[cold]
    pub(super) fn note(&mut self, at: usize, expected: &'static str) {
        if at > self.at {
            self.at = at;
            self.expected.clear();
        }
        if at == self.at {
            // Of a phrase, the next word is enough. A description is in small letters.
            let word = first_word(expected);
            let is_whole = expected.starts_with(char::is_lowercase) || &expected[word.len()..] == " BY";
            let expected = if is_whole { expected } else { word };
            self.expected.retain(|known| *known != expected);
            self.expected.push(expected);
        }
    }

    pub(super) fn into_error(mut self, tokens: &[Token<'_>]) -> Error {
        let token = &tokens[self.at];
        let previous = tokens[..self.at].last().filter(|previous| previous.kind == Kind::Word);
        let expected_words =
            self.expected.iter().copied().map(first_word).filter(|word| word.starts_with(char::is_uppercase));
        let alias = previous.filter(|_| self.last_alias == Some(self.at - 1));
        let suggestion = alias
            .and_then(|alias| suggest(alias, AFTER_ALIAS.iter().copied()))
            .or_else(|| suggest(token, expected_words));
        if let Some(summary) = [A_STATEMENT, A_TYPE].into_iter().find(|summary| self.expected.contains(summary)) {
            self.expected = vec![summary];
        }
        let after = previous
            .map(|previous| previous.text.to_ascii_uppercase())
            .filter(|word| self.expected.len() == 1 && keywords().any(|keyword| keyword == word));
        let found = (token.kind != Kind::End).then(|| shorten(token.text));
        let mismatch = Box::new(Mismatch { expected: self.expected, after, found, suggestion });
        Error::Syntax { mismatch, span: token.span() }
    }
}

fn first_word(phrase: &str) -> &str {
    phrase.split(' ').next().unwrap_or(phrase)
}

fn suggest(token: &Token<'_>, known: impl IntoIterator<Item = &'static str>) -> Option<(String, &'static str)> {
    // Every short word is one edit away from some keyword.
    let is_candidate = token.kind == Kind::Word && (3..=LONGEST_SHOWN_TOKEN).contains(&token.text.len());
    let keyword = is_candidate.then(|| nearest(token.text, known))??;
    (!keyword.eq_ignore_ascii_case(token.text)).then(|| (token.text.into(), keyword))
}

fn shorten(text: &str) -> String {
    let shown: String =
        text.chars().take_while(|character| !character.is_control()).take(LONGEST_SHOWN_TOKEN).collect();
    if shown.len() < text.len() { shown + "..." } else { shown }
}
