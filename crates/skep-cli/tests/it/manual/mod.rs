//! Holds the manual to the program. `docs/testing.md` says what happens to each kind of block.

#[cfg(all(feature = "cluster", feature = "metastore", feature = "s3", feature = "server", feature = "webhdfs"))]
mod examples;
mod links;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser};

/// The root of the repository.
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The README and the pages under `docs`, as paths from the root.
fn pages() -> Vec<PathBuf> {
    let mut pages = vec![PathBuf::from("README.md")];
    let mut directories = vec![PathBuf::from("docs")];
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(Path::new(ROOT).join(&directory)).unwrap().map(Result::unwrap) {
            let path = directory.join(entry.file_name());
            if entry.path().is_dir() {
                directories.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                pages.push(path);
            }
        }
    }
    pages
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// A page's Markdown, as GitHub reads it.
fn events(page: &Path) -> Vec<Event<'static>> {
    Parser::new_ext(&read(page), Options::ENABLE_TABLES).map(Event::into_static).collect()
}

/// The text of the heading or the code block that these events start with.
fn text_inside(events: &[Event]) -> String {
    let Event::Start(tag) = &events[0] else { panic!("{:?} starts nothing", events[0]) };
    let inside = events.iter().take_while(|&event| *event != Event::End(tag.to_end()));
    String::from_iter(inside.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(&text[..]),
        _ => None,
    }))
}
