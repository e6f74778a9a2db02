//! Makes cases from a seed.
//!
//! An expression's operands are earlier cases, picked by the type that Hive gave them. So the generator needs no type
//! rules of its own, and each part of a case has been compared alone.

use std::collections::{HashMap, HashSet};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use regex::Captures;

use super::grammar::{self, OPERAND};

/// One case in this many is a query, which costs Hive as much as a hundred expressions.
const CASES_PER_QUERY: u32 = 100;
/// The share of operands whose type is not what the place asks for, to try implicit conversions.
const STRAY_OPERANDS: f64 = 0.06;
/// Longer expressions are not used as operands, so that cases stay readable.
const LONGEST_OPERAND: usize = 60;

/// Whether a case is an expression over the table `edge`, or a whole query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Expression,
    Query,
}

/// Something to ask both engines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Case {
    pub(super) form: Form,
    pub(super) text: String,
    /// The outermost function or operator, or the kind of query.
    pub(super) group: String,
    /// The texts of the cases that it is made of.
    pub(super) operands: Vec<String>,
}

/// Types that fit the same places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Family {
    Boolean,
    Integer,
    Fraction,
    Text,
    Binary,
    Time,
    Interval,
    Array,
    Map,
    Null,
}

impl Family {
    fn of(type_name: &str) -> Option<Self> {
        Some(match type_name.split(['(', '<', '_']).next()? {
            "boolean" => Self::Boolean,
            "tinyint" | "smallint" | "int" | "bigint" => Self::Integer,
            "float" | "double" | "decimal" => Self::Fraction,
            "string" | "char" | "varchar" => Self::Text,
            "binary" => Self::Binary,
            "date" | "timestamp" => Self::Time,
            "interval" => Self::Interval,
            "array" => Self::Array,
            "map" => Self::Map,
            "void" => Self::Null,
            _ => return None,
        })
    }

    /// The families that a place in the grammar takes. One that is named twice is drawn twice as often.
    fn fitting(place: &str, previous: Self) -> Vec<Self> {
        use Family::*;
        match (place, previous) {
            ("Number", _) | ("Same", Integer | Fraction) => vec![Integer, Fraction],
            ("Any", _) | ("Same", Null) => vec![Boolean, Integer, Integer, Fraction, Fraction, Text, Text, Time],
            ("Same", _) => vec![previous],
            ("Boolean", _) => vec![Boolean],
            ("Integer", _) => vec![Integer],
            ("Text", _) => vec![Text],
            ("Binary", _) => vec![Binary],
            ("Time", _) => vec![Time],
            ("Interval", _) => vec![Interval],
            ("Array", _) => vec![Array],
            ("Map", _) => vec![Map],
            _ => panic!("the grammar names an unknown family, {place}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Column,
    Literal,
    Compound,
}

/// A stream of distinct cases. The same seed and the same calls give the same cases.
pub(super) struct Generator {
    random: StdRng,
    operands: HashMap<(Family, Origin), Vec<String>>,
    made: HashSet<String>,
}

impl Generator {
    pub(super) fn new(seed: u64) -> Self {
        Self { random: StdRng::seed_from_u64(seed), operands: HashMap::new(), made: HashSet::new() }
    }

    /// The columns and literals, which come first: all other expressions are made of them.
    pub(super) fn leaves() -> Vec<Case> {
        let of_rule = |rule: &'static str| {
            let case = move |&text: &&str| Case {
                form: Form::Expression,
                text: text.into(),
                group: rule.into(),
                operands: Vec::new(),
            };
            grammar::choices(rule).iter().map(case)
        };
        of_rule("column").chain(of_rule("literal")).collect()
    }

    /// Lets later cases use an expression, whose type in Hive is `type_name`.
    pub(super) fn learn(&mut self, case: &Case, type_name: &str) {
        let origin = match case.group.as_str() {
            "column" => Origin::Column,
            "literal" => Origin::Literal,
            _ => Origin::Compound,
        };
        if let Some(family) = Family::of(type_name).filter(|_| case.text.len() <= LONGEST_OPERAND) {
            self.operands.entry((family, origin)).or_default().push(case.text.clone());
        }
    }

    /// A case that has not come before.
    pub(super) fn next_case(&mut self) -> Case {
        loop {
            let case = if self.random.random_ratio(1, CASES_PER_QUERY) { self.query() } else { self.expression() };
            if self.made.insert(case.text.clone()) {
                return case;
            }
        }
    }

    fn query(&mut self) -> Case {
        let group = grammar::draw("query", &mut self.random);
        Case { form: Form::Query, text: grammar::draw(&group, &mut self.random), group, operands: Vec::new() }
    }

    fn expression(&mut self) -> Case {
        let template = grammar::draw("expression", &mut self.random);
        let mut operands = Vec::new();
        let mut previous = Family::Null;
        let text = OPERAND.replace_all(&template, |place: &Captures| {
            previous = self.family(&place[1], previous);
            let operand = self.operand(previous);
            operands.push(operand.clone());
            operand
        });
        Case { form: Form::Expression, text: text.into_owned(), group: outermost(&template), operands }
    }

    fn family(&mut self, place: &str, previous: Family) -> Family {
        let families = if self.random.random_bool(STRAY_OPERANDS) {
            [Family::fitting("Any", previous), vec![Family::Null]].concat()
        } else {
            Family::fitting(place, previous)
        };
        *families.choose(&mut self.random).expect("a place takes some family")
    }

    fn operand(&mut self, family: Family) -> String {
        // A column tries many values at once, so columns are drawn most.
        let weights = [(Origin::Column, 5), (Origin::Literal, 2), (Origin::Compound, 3)];
        let known: Vec<_> = weights
            .iter()
            .filter_map(|&(origin, weight)| Some((self.operands.get(&(family, origin))?, weight)))
            .collect();
        let texts = known.choose_weighted(&mut self.random, |&(_, weight)| weight).ok();
        texts.and_then(|(texts, _)| texts.choose(&mut self.random)).map_or("NULL", String::as_str).to_owned()
    }
}

/// The function or operator of a template: `round` for `round({Number}, 2)`, `+` for `({Number} + {Number})`.
fn outermost(template: &str) -> String {
    let name: String = template.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_').collect();
    if template.ends_with(']') {
        "[]".into()
    } else if name.is_empty() {
        let pieces = OPERAND.split(template).filter_map(|piece| piece.split('\'').next());
        pieces.map(|piece| piece.trim_matches(['(', ')', ' '])).find(|piece| !piece.is_empty()).unwrap_or("").into()
    } else {
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(seed: u64) -> Vec<Case> {
        let mut generator = Generator::new(seed);
        for (leaf, type_name) in Generator::leaves().iter().zip(["int", "boolean", "tinyint"]) {
            generator.learn(leaf, type_name);
        }
        (0..2000).map(|_| generator.next_case()).collect()
    }

    #[test]
    fn a_seed_decides_the_cases() {
        assert_eq!(cases(1), cases(1));
        assert_ne!(cases(1), cases(2));
    }

    #[test]
    fn cases_are_distinct_and_have_no_open_place() {
        let cases = cases(3);
        assert_eq!(cases.iter().map(|case| &case.text).collect::<HashSet<_>>().len(), cases.len());
        assert!(cases.iter().all(|case| !OPERAND.is_match(&case.text) && !case.group.is_empty()));
        assert!(cases.iter().any(|case| case.form == Form::Query));
    }

    #[test]
    fn a_case_is_grouped_under_its_outermost_part() {
        for (template, group) in [
            ("round({Number}, 2)", "round"),
            ("CASE {Any} WHEN {Same} THEN {Any} END", "CASE"),
            ("(- {Number})", "-"),
            ("({Any} NOT IN ({Same}, {Same}))", "NOT IN"),
            ("({Text} LIKE 'a%')", "LIKE"),
            ("m[{Text}]", "[]"),
        ] {
            assert_eq!(outermost(template), group);
        }
    }
}
