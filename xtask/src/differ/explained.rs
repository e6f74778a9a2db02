//! The differences that `docs/compatibility.md` explains.

use std::sync::LazyLock;

use regex::Regex;

/// The one topic that no pattern can tell from a wrong last digit.
const DIGITS: &str = "The digits of a `DOUBLE` or `FLOAT`";

/// Each pattern, with its topic on that page.
static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let (mut topic, mut patterns) = ("", Vec::new());
    for line in include_str!("explained.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(name) => topic = name,
            None => patterns.push((topic, Regex::new(line).expect("explained.txt holds valid patterns"))),
        }
    }
    patterns
});

/// The topic that explains why a case has these two answers for one row.
pub(super) fn topic(case: &str, hive: &str, skep: &str) -> Option<&'static str> {
    if spell_one_number(hive, skep) {
        return Some(DIGITS);
    }
    let difference = format!("{case} ¦ {hive} ¦ {skep}").replace('\t', " ");
    PATTERNS.iter().find(|(_, pattern)| pattern.is_match(&difference)).map(|(topic, _)| *topic)
}

fn spell_one_number(hive: &str, skep: &str) -> bool {
    let bits = |row: &str| match row.split('\t').collect::<Vec<_>>()[..] {
        [_, value, "double"] => value.parse().ok().map(|number: f64| ("double", number.to_bits())),
        [_, value, "float"] => value.parse().ok().map(|number: f32| ("float", number.to_bits().into())),
        _ => None,
    };
    hive.len() > skep.len() && bits(hive).is_some() && bits(hive) == bits(skep)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_needless_digit_is_explained_and_another_number_is_not() {
        let hive = "2\t4.6566128730773926E-10\tdouble";
        assert_eq!(topic("(i / 2)", hive, "2\t4.656612873077393E-10\tdouble"), Some(DIGITS));
        assert_eq!(topic("(i / 2)", hive, "2\t4.656612873077394E-10\tdouble"), None);
    }

    #[test]
    fn each_topic_is_a_row_of_the_page() {
        let page = include_str!("../../../docs/compatibility.md");
        for topic in PATTERNS.iter().map(|(topic, _)| *topic).chain([DIGITS]) {
            assert!(page.contains(&format!("\n| {topic} |")), "{topic}");
        }
    }
}
