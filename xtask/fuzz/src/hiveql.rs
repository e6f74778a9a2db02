//! The way from a script to trees, and back to text.

use std::fs;
use std::path::Path;

use skep_hql::script::{self, Splitter};
use skep_hql::{Place, parse_statement, substitute};

/// The longest statement that becomes a seed.
const LONGEST_SEED: usize = 600;

/// Splits a script, whole and in two pieces, and parses each statement. Trees and errors are printed.
pub fn run(text: &str) {
    let statements = script::split(text);
    let (head, tail) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let mut splitter = Splitter::new();
    let mut pieces = splitter.push(head);
    pieces.extend(splitter.push(tail));
    pieces.extend(splitter.finish());
    assert_eq!(pieces, statements, "where a script is cut changes its statements");

    for statement in &statements {
        let value = |name: &str| (name.len() < 3).then(|| format!("1${{{name}x}}"));
        let Ok(text) = substitute(&statement.text, value) else { continue };
        match parse_statement(&text) {
            Ok(tree) => drop(format!("{tree}")),
            Err(error) => drop(format!("{error}{:?}", Place::new(&text, error.span(), statement.start))),
        }
    }
}

/// The statements of the case files.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    collect(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates/skep-cli/tests/cases"), &mut seeds);
    seeds
}

fn collect(path: &Path, seeds: &mut Vec<Vec<u8>>) {
    if path.is_dir() {
        for entry in fs::read_dir(path).expect("the cases can be listed") {
            collect(&entry.expect("the cases can be listed").path(), seeds);
        }
    } else if path.extension().is_some_and(|extension| extension == "slt") {
        for record in fs::read_to_string(path).expect("a case file is text").split("\n\n") {
            let mut lines =
                record.lines().skip_while(|line| !line.starts_with("statement") && !line.starts_with("query"));
            let statement = lines.by_ref().skip(1).take_while(|line| *line != "----").collect::<Vec<_>>().join("\n");
            if (1..LONGEST_SEED).contains(&statement.len()) {
                seeds.push(format!("{statement};\n").into_bytes());
            }
        }
    }
}
