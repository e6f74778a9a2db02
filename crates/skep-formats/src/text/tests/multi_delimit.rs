//! MultiDelimitSerDe against `str::split`.

use super::*;
use crate::FormatFactory;
use crate::text::MultiDelimitFactory;

const PIECES: [&str; 6] = ["a", "|", "||", "~", "é", "some longer text"];
const TYPES: [HiveType; 3] = [HiveType::String, HiveType::String, HiveType::String];

fn random_format(rng: &mut StdRng) -> (&'static str, Arc<dyn Format>) {
    let delimiter = *["||", "|~|", "é", "|"].choose(rng).unwrap();
    (delimiter, format_of(&TYPES, &[("field.delim", delimiter.into())], |table| MultiDelimitFactory.open(table)))
}

fn read(format: &dyn Format, file: &[u8]) -> Vec<Vec<String>> {
    let mut scanner = format.scanner(&ScanRequest::new(0..TYPES.len())).unwrap();
    as_json(&read_splits(scanner.as_mut(), file, 200).unwrap(), &TYPES)
}

#[test]
fn fields_are_the_pieces_between_delimiters() {
    for (seed, mut rng) in seeded(50) {
        let (delimiter, format) = random_format(&mut rng);
        let file: String = (0..30).map(|_| jumble(&PIECES, 25, &mut rng) + "\n").collect();
        let field = |line: &str, field| serde_json::to_string(&line.split(delimiter).nth(field)).unwrap();
        let expected: Vec<Vec<_>> = file.lines().map(|line| (0..3).map(|at| field(line, at)).collect()).collect();
        assert_eq!(read(&*format, file.as_bytes()), expected, "seed {seed}");
    }
}

#[test]
fn a_row_is_refused_just_when_it_would_read_back_changed() {
    for (seed, mut rng) in seeded(400) {
        let ((delimiter, format), (batch, expected)) =
            (random_format(&mut rng), random_strings(&PIECES, 3, 1, &mut rng));
        let values: Vec<_> = batch.columns().iter().map(|column| column.as_string_view().value(0)).collect();
        let survives = values.join(delimiter).split(delimiter).eq(values.iter().copied());
        let file = write_all(&*format, std::slice::from_ref(&batch)).ok();
        assert_eq!(file.map(|file| read(&*format, &file)), survives.then_some(expected), "seed {seed}");
    }
}
