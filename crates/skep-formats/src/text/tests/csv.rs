//! OpenCSV against a parser that takes a whole file a character at a time.

use super::*;
use crate::text::csv::open;

const WIDTH: usize = 3;

#[derive(Debug, Clone, Copy)]
struct Dialect {
    separator: char,
    quote: char,
    escape: char,
    limit: usize,
    header: usize,
}

impl Dialect {
    fn random(rng: &mut StdRng) -> Self {
        let marks = [[',', '"', '\\'], [',', '"', '\\'], ['\t', '\'', '#'], ['¦', 'þ', '\\']];
        let [separator, quote, escape] = *marks.choose(rng).unwrap();
        Self { separator, quote, escape, limit: *[24, 1000].choose(rng).unwrap(), header: rng.random_range(0..2) }
    }

    fn format(self, more: &[(&str, &str)]) -> TextFormat {
        let mut properties = vec![
            ("separatorChar", self.separator.to_string()),
            ("quoteChar", self.quote.to_string()),
            ("escapeChar", self.escape.to_string()),
            ("skep.multiline.field.limit", self.limit.to_string()),
            ("skip.header.line.count", self.header.to_string()),
        ];
        properties.extend(more.iter().map(|(name, value)| (*name, value.to_string())));
        format_of(&vec![HiveType::String; WIDTH], &properties, open)
    }

    /// Text in the default dialect, in this one.
    fn translate(self, text: &str) -> String {
        let mark = |c| ",\"\\".find(c).map_or(c, |position| [self.separator, self.quote, self.escape][position]);
        text.chars().map(mark).collect()
    }

    /// The fields of the record that starts `text`, and its length. `None` if it is malformed.
    fn record(self, text: &[char]) -> Option<(Vec<String>, usize)> {
        let (mut fields, mut value, mut in_field) = (Vec::new(), String::new(), false);
        let (mut at, mut field_start, mut opened) = (0, 0, None);
        while opened.is_some() || !matches!(text[at], '\n' | '\r') {
            let (c, next) = (text[at], *text.get(at + 1)?);
            if c == self.escape {
                in_field = true;
                if [self.escape, self.quote, self.separator].contains(&next) {
                    value.push(next);
                    at += 1;
                }
            } else if c == self.quote && next == c && (opened.is_some() || in_field) {
                value.push(c);
                (at, in_field) = (at + 1, !in_field);
            } else if c == self.quote {
                let ends_field = matches!(next, '\n' | '\r') || next == self.separator;
                if let Some(start) = opened.filter(|start| text[*start..at].iter().any(|c| matches!(c, '\n' | '\r'))) {
                    let bytes: usize = text[start + 1..=at].iter().map(|c| c.len_utf8()).sum();
                    let starts_field = text[field_start..start].iter().all(|c| matches!(c, ' ' | '\t'));
                    (starts_field && ends_field && bytes <= self.limit).then_some(())?;
                }
                if at > 2 && text[at - 1] != self.separator && !ends_field {
                    if !value.is_empty() && value.trim().is_empty() { value.clear() } else { value.push(c) }
                }
                (opened, in_field) = (opened.xor(Some(at)), !in_field);
            } else if c == self.separator && opened.is_none() {
                fields.push(std::mem::take(&mut value));
                (in_field, field_start) = (false, at + 1);
            } else {
                value.push(c);
                in_field = true;
            }
            at += 1;
        }
        fields.extend((at > 0).then_some(value));
        Some((fields, at + 1 + usize::from(text[at..].starts_with(&['\r', '\n']))))
    }

    /// Each row's fields and offset, as JSON.
    fn read(self, file: &str) -> Option<Vec<Vec<String>>> {
        let (text, mut rows): (Vec<char>, _) =
            (file.chars().chain((!file.ends_with('\n')).then_some('\n')).collect(), Vec::new());
        let mut at = if self.header > 0 { text.iter().position(|c| *c == '\n')? + 1 } else { 0 };
        while at < text.len() {
            let (fields, length) = self.record(&text[at..])?;
            let offset = text[..at].iter().map(|c| c.len_utf8()).sum::<usize>().to_string();
            rows.push(
                (0..WIDTH).map(|field| serde_json::to_string(&fields.get(field)).unwrap()).chain([offset]).collect(),
            );
            at += length;
        }
        Some(rows)
    }
}

fn random_file(dialect: Dialect, rng: &mut StdRng) -> String {
    let noise = *[0.0, 0.0, 0.01, 0.1].choose(rng).unwrap();
    let quoted: &[&str] =
        [&["a", "é", ","][..], &["a", ",", "\n", "\r\n", "\"\"", "\\\"", "\\"], &["\n", ","]].choose(rng).unwrap();
    let mut file = String::from(["", "a 5\" title\n"][dialect.header]);
    for _ in 0..rng.random_range(1..25) {
        let field = |_| match rng.random_range(0..3) {
            _ if rng.random_bool(noise) => jumble(&["a", "\"", "\"", "\\", " ", ",", "\n"], 6, rng),
            0 => jumble(&["a", " ", "bcdefghijklmnop", "x\"y\"z", "a\"\""], 2, rng),
            _ => format!("\"{}\"", jumble(quoted, 5, rng).replace('\\', "\\\\").replace("\\\\\"", "\\\"")),
        };
        let fields: Vec<_> = (0..WIDTH + 1).map(field).collect();
        file += &fields[rng.random_range(0..=WIDTH + 1)..].join(",");
        file += ["\n", "\n", "\r\n", "\r"].choose(rng).unwrap();
    }
    dialect.translate(if rng.random() { &file } else { file.trim_end_matches(['\n', '\r']) })
}

#[test]
fn every_split_gives_the_references_rows_or_its_failure() {
    let (mut read, mut failed) = (0, 0);
    let types = [HiveType::String, HiveType::String, HiveType::String, HiveType::BigInt];
    let mut request = ScanRequest::new(0..WIDTH);
    request.projection.push(ScanColumn::RowOffset);
    for (seed, mut rng) in seeded(600) {
        let dialect = Dialect::random(&mut rng);
        let (mut format, file) = (dialect.format(&[]), random_file(dialect, &mut rng));
        let expected = if file.is_empty() { Some(Vec::new()) } else { dialect.read(&file) };
        let context = format!("seed {seed}, {dialect:?}, {file:?}");
        let rows = read_varied(&mut format, &request, file.as_bytes(), &mut rng).map(|rows| as_json(&rows, &types));
        assert!(matches!(rows, Ok(_) | Err(Error::BadLine { .. })), "{context}");
        assert_eq!(rows.ok(), expected, "{context}");
        let counted = read_varied(&mut format, &ScanRequest::new([]), file.as_bytes(), &mut rng).ok();
        assert_eq!(counted.map(|rows| as_json(&rows, &[]).len()), expected.as_ref().map(Vec::len), "{context}");
        *if expected.is_some() { &mut read } else { &mut failed } += 1;
    }
    assert!(read > 300 && failed > 50, "{read} read and {failed} failed");
}

#[test]
fn a_split_looks_as_far_back_as_it_must() {
    // From inside, the first file is like itself with the quotes the other way round.
    for row in ["1,\"\nline\n\"\n", "1,\"one\ntwo\nthree\"\n"] {
        let dialect = Dialect { separator: ',', quote: '"', escape: '\\', limit: 1000, header: 0 };
        let mut scanner = dialect.format(&[]).scanner(&ScanRequest::new([1])).unwrap();
        let batches = read_splits(scanner.as_mut(), row.repeat(8000).as_bytes(), 20_001).unwrap();
        let expected = vec![vec![serde_json::to_string(&row[3..row.len() - 2]).unwrap()]; 8000];
        assert!(as_json(&batches, &[HiveType::String]) == expected);
    }
}

#[test]
fn any_strings_read_back_as_they_were_written() {
    let pieces = ["a", " ", ",", "\"", "'", "\\", "#", "\t", "\n", "\r", "þ", "¦", "\u{feff}"];
    for (seed, mut rng) in seeded(200) {
        let dialect = Dialect { limit: 1000, ..Dialect::random(&mut rng) };
        let more = [("applyQuotesToAll", "false"), ("escapeChar", "\""), ("serialization.encoding", "GB18030")];
        let more: Vec<_> = more.into_iter().filter(|_| rng.random()).collect();
        let pieces = &pieces[..pieces.len() - usize::from(more.last().is_some_and(|(_, value)| *value == "GB18030"))];
        let (mut format, (batch, expected)) = (dialect.format(&more), random_strings(pieces, WIDTH, 20, &mut rng));
        let file = write_all(&format, &[batch]).unwrap();
        let batches = read_varied(&mut format, &ScanRequest::new(0..WIDTH), &file, &mut rng).unwrap();
        assert_eq!(as_json(&batches, &vec![HiveType::String; WIDTH]), expected, "seed {seed}, {dialect:?}, {more:?}");
    }
}
