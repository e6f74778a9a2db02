//! `ngrams` and `context_ngrams`. Hive estimates the frequencies; these count them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringViewArray, StructArray};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::Expr;
use skep_formats::carrier::struct_fields;
use skep_types::StructField;

use super::fold::{Fold, Groups, numbers};
use super::state::State;
use super::{Aggregate, Aggregation};
use crate::complex::build_list;
use crate::kit::*;

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::aggregate(
        &["ngrams"],
        "ngrams(words, n, k[, precision])",
        "The k most frequent runs of n words in arrays of words, or in arrays of such arrays.",
        3..=4,
        |call| {
            let length = positive(&call, 1)?;
            if length > MOST_WORDS {
                return Err(call.invalid(format!("an n-gram has at most {MOST_WORDS} words")));
            }
            bind(call, vec![None; length])
        },
    ),
    Definition::aggregate(
        &["context_ngrams"],
        "context_ngrams(words, context, k[, precision])",
        "The k most frequent ways in which the words fill the NULLs of the context, an array of words.",
        3..=4,
        |call| {
            let pattern = match call.convert(1, &HiveType::array(HiveType::String))? {
                Expr::Literal(list, _) if !list.is_null() => {
                    let words = list.to_array()?.as_list::<i32>().value(0);
                    words.as_string_view().iter().map(|word| word.map(str::to_owned)).collect()
                }
                _ => Vec::new(),
            };
            if !pattern.contains(&None) {
                return Err(call.invalid("argument 2 must be a constant array with at least one NULL"));
            }
            bind(call, pattern)
        },
    ),
];

const MOST_WORDS: usize = 10_000;

/// Ends each word of a counted n-gram. No UTF-8 text holds this byte.
const END_OF_WORD: u8 = 0xFF;

fn positive(call: &Call, index: usize) -> Result<usize> {
    let number = call.constant_integer(index)?.and_then(|number| usize::try_from(number).ok());
    number
        .filter(|number| *number > 0)
        .ok_or_else(|| call.invalid(format!("argument {} must be at least 1", index + 1)))
}

fn result_fields() -> Vec<StructField> {
    vec![
        StructField::new("ngram", HiveType::array(HiveType::String)),
        StructField::new("estfrequency", HiveType::Double),
    ]
}

fn bind(call: Aggregation, pattern: Vec<Option<String>>) -> Result<Aggregate> {
    let sentence = HiveType::array(HiveType::String);
    let words = match call.hive_type(0) {
        HiveType::Array(element) if element.is_primitive() => call.convert(0, &sentence)?,
        HiveType::Array(_) => call.convert(0, &HiveType::array(sentence))?,
        _ => return Err(call.wrong_type(0, "an array of words, or an array of such arrays")),
    };
    if call.len() == 4 {
        positive(&call, 3)?;
    }
    let fold = NGrams { pattern, wanted: positive(&call, 2)? };
    let name = format!("{}{:?}[{}]", call.name(), fold.pattern, fold.wanted);
    Ok(call.named_fold(name, fold, vec![words], HiveType::array(HiveType::Struct(result_fields()))))
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct NGrams {
    /// The words that must match, and `None` for each that is counted.
    pattern: Vec<Option<String>>,
    wanted: usize,
}

#[derive(Clone, Default)]
struct Counts(HashMap<Vec<u8>, u64>);

impl Counts {
    fn add(&mut self, ngram: &[u8], count: u64) {
        match self.0.get_mut(ngram) {
            Some(total) => *total += count,
            None => drop(self.0.insert(ngram.to_vec(), count)),
        }
    }

    /// The most frequent first, and equally frequent ones in the order of their words.
    fn most_frequent(&self, wanted: usize) -> Vec<(Reverse<u64>, Vec<&[u8]>)> {
        let mut ranked: Vec<_> = self.0.iter().map(|(ngram, count)| (Reverse(*count), words_of(ngram))).collect();
        ranked.sort_unstable();
        ranked.truncate(wanted);
        ranked
    }
}

fn words_of(ngram: &[u8]) -> Vec<&[u8]> {
    ngram[..ngram.len() - 1].split(|byte| *byte == END_OF_WORD).collect()
}

impl State for Counts {
    fn write(&self, out: &mut Vec<u8>) {
        (self.0.len() as u64).write(out);
        for (ngram, count) in &self.0 {
            ngram.write(out);
            count.write(out);
        }
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        (0..u64::read(bytes)?).map(|_| Vec::read(bytes).zip(u64::read(bytes))).collect::<Option<_>>().map(Self)
    }

    fn heap_size(&self) -> usize {
        let one_key = self.0.keys().next().map_or(0, Vec::capacity);
        self.0.capacity() * size_of::<(Vec<u8>, u64)>() + self.0.len() * one_key
    }
}

impl NGrams {
    /// Counts in an array of words, or in each of an array of those.
    fn count(&self, counts: &mut Counts, text: &ArrayRef, ngram: &mut Vec<u8>) {
        let Some(words) = text.as_string_view_opt() else {
            return text.as_list::<i32>().iter().flatten().for_each(|sentence| self.count(counts, &sentence, ngram));
        };
        for start in 0..(words.len() + 1).saturating_sub(self.pattern.len()) {
            ngram.clear();
            let matches = self.pattern.iter().zip(start..).all(|(wanted, at)| {
                if wanted.is_none() {
                    ngram.extend(words.value(at).bytes().chain([END_OF_WORD]));
                }
                words.is_valid(at) && wanted.as_ref().is_none_or(|wanted| wanted == words.value(at))
            });
            if matches {
                counts.add(ngram, 1);
            }
        }
    }
}

impl Fold for NGrams {
    type State = Counts;
    const BOUNDED: bool = false;

    fn update(&self, groups: Groups<'_, Counts>, args: &[ArrayRef]) -> Result<()> {
        let (texts, mut ngram) = (args[0].as_list::<i32>(), Vec::new());
        groups.for_each(|counts, row| self.count(counts, &texts.value(row), &mut ngram));
        Ok(())
    }

    fn merge(&self, counts: &mut Counts, later: &Counts) {
        later.0.iter().for_each(|(ngram, count)| counts.add(ngram, *count));
    }

    fn finish(&self, states: &[Counts], _: &DataType) -> Result<ArrayRef> {
        let groups: Vec<_> = states.iter().map(|counts| counts.most_frequent(self.wanted)).collect();
        let ngrams: Vec<_> = groups.iter().flatten().collect();
        let words = ngrams.iter().flat_map(|(_, words)| words).map(|word| String::from_utf8_lossy(word));
        let columns = vec![
            build_list(
                ngrams.iter().map(|(_, words)| words.len()),
                Arc::new(StringViewArray::from_iter_values(words)),
                None,
            )?,
            numbers(&ngrams, &DataType::Float64, |(Reverse(count), _)| Some(*count as f64))?,
        ];
        let ngrams = Arc::new(StructArray::try_new(struct_fields(&result_fields()), columns, None)?);
        let present: NullBuffer = groups.iter().map(|group| !group.is_empty()).collect();
        build_list(groups.iter().map(Vec::len), ngrams, Some(present))
    }
}
