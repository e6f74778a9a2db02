//! Reads `grammar.txt` and draws text from it.

use std::collections::HashMap;
use std::sync::LazyLock;

use rand::Rng;
use rand::seq::IndexedRandom;
use regex::{Captures, Regex};

static RULES: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let rules = include_str!("grammar.txt").split("\n[").skip(1).filter_map(|rule| rule.split_once("]\n"));
    let choices = |text: &'static str| {
        let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.flat_map(|line| line.split(" ¦ ")).collect()
    };
    rules.map(|(name, text)| (name, choices(text))).collect()
});

static RULE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([a-z ]+)\}").expect("the pattern is valid"));

/// The place of an operand in what [`draw`] gives. Its group is the name of a family of types.
pub(super) static OPERAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([A-Z][a-z]+)\}").expect("the pattern is valid"));

/// All the choices of a rule.
pub(super) fn choices(rule: &str) -> &'static [&'static str] {
    &RULES[rule]
}

/// One choice of `rule`, with the rules inside it drawn too.
pub(super) fn draw(rule: &str, random: &mut impl Rng) -> String {
    let choice = choices(rule).choose(random).expect("a rule has choices");
    RULE.replace_all(choice, |inner: &Captures| draw(&inner[1], random)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_that_is_named_has_choices() {
        let inner = RULES.values().flatten().flat_map(|choice| RULE.captures_iter(choice));
        let names = inner.map(|found| found.extract::<1>().1[0]).chain(choices("query").iter().copied());
        for name in names {
            assert!(RULES.get(name).is_some_and(|choices| !choices.is_empty()), "{name}");
        }
    }
}
