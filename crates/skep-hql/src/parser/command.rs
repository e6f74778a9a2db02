//! The commands of Hive's command line, which are cut into words rather than tokenized.

use crate::Error;
use crate::ast::{Command, ResourceKind};
use crate::token::{is_word_byte, skip_blanks, span};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Set,
    Reset,
    Add,
    List,
    Delete,
    Source,
    Dfs,
    Shell,
    Quit,
}

const VERBS: [(&str, Verb); 9] = [
    ("SET", Verb::Set),
    ("RESET", Verb::Reset),
    ("ADD", Verb::Add),
    ("LIST", Verb::List),
    ("DELETE", Verb::Delete),
    ("SOURCE", Verb::Source),
    ("DFS", Verb::Dfs),
    ("QUIT", Verb::Quit),
    ("EXIT", Verb::Quit),
];

/// Whether the statement that starts with `text` is a command.
pub(crate) fn is_command(text: &str) -> bool {
    verb(text).is_some()
}

/// The command in `text`, or `None` if it is SQL.
pub(super) fn command(text: &str) -> Result<Option<Command>, Error> {
    let start = skip_blanks(text, 0, false)?;
    let Some((verb, rest)) = verb(&text[start..]) else { return Ok(None) };
    let arguments = arguments(rest, verb);
    let invalid = |reason: &str| Error::Invalid { reason: reason.into(), span: span(start, text.trim_end().len()) };
    Ok(Some(match verb {
        Verb::Set => set(&arguments).ok_or_else(|| invalid("expected a name before \"=\""))?,
        Verb::Reset => Command::Reset(words(&arguments).filter(|word| word != "-d").collect()),
        Verb::Add | Verb::List | Verb::Delete => {
            let mut words = words(&arguments);
            let kind = words.next().and_then(|word| resource_kind(&word));
            let kind = kind.ok_or_else(|| invalid("expected FILE, JAR or ARCHIVE as the second word"))?;
            match (verb, words.collect::<Vec<_>>()) {
                (Verb::Add, paths) if paths.is_empty() => return Err(invalid("expected a path to add")),
                (Verb::Add, paths) => Command::AddResources(kind, paths),
                (Verb::List, paths) => Command::ListResources(kind, paths),
                (_, paths) => Command::DeleteResources(kind, paths),
            }
        }
        Verb::Quit if arguments.is_empty() => Command::Quit,
        Verb::Quit => return Err(invalid("this command takes no arguments")),
        _ if arguments.is_empty() => return Err(invalid("this command needs an argument")),
        Verb::Source => Command::Source(arguments),
        Verb::Dfs => Command::Dfs(arguments),
        Verb::Shell => Command::Shell(arguments),
    }))
}

/// The command that `text` starts with, and the text after its first word.
fn verb(text: &str) -> Option<(Verb, &str)> {
    if let Some(rest) = text.strip_prefix('!') {
        return Some((Verb::Shell, rest));
    }
    let (first, rest) = first_word(text);
    let &(_, verb) = VERBS.iter().find(|(word, _)| word.eq_ignore_ascii_case(first))?;
    let (second, after) = first_word(rest.trim_start());
    let is_sql = match verb {
        Verb::Delete => resource_kind(second).is_none(),
        Verb::Set => {
            ["ROLE", "AUTOCOMMIT"].iter().any(|word| word.eq_ignore_ascii_case(second))
                && after.starts_with(char::is_whitespace)
                && after.trim_start().starts_with(|next: char| next.is_alphabetic() || next == '`')
        }
        _ => false,
    };
    (!is_sql).then_some((verb, rest))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(text.len()))
}

/// The trimmed text without comments and a last `;`, and with each `\;` as `;`.
fn arguments(text: &str, verb: Verb) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut quote = None;
    for line in text.split_inclusive('\n') {
        let mut previous = '\n';
        // To another program, `--` in mid-line starts an option.
        let mut may_comment = true;
        let comment = line.char_indices().find(|&(at, character)| {
            let starts_comment =
                may_comment && quote.is_none() && previous.is_whitespace() && line[at..].starts_with("--");
            match character {
                '\'' | '"' | '`' if previous != '\\' && quote.is_none() => quote = Some(character),
                _ if previous != '\\' && quote == Some(character) => quote = None,
                _ => {}
            }
            may_comment &= character.is_whitespace() || !matches!(verb, Verb::Dfs | Verb::Shell);
            previous = if previous == '\\' && character == '\\' { '_' } else { character };
            starts_comment
        });
        match comment {
            Some((at, _)) => kept.extend([&line[..at], "\n"]),
            None => kept.push_str(line),
        }
    }
    let kept = kept.trim();
    kept.strip_suffix(';').filter(|rest| !rest.ends_with('\\')).unwrap_or(kept).trim_end().replace("\\;", ";")
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().map(String::from)
}

fn set(arguments: &str) -> Option<Command> {
    Some(match arguments.split_once('=') {
        Some(("", _)) => return None,
        Some((name, value)) => Command::Set { name: name.trim().into(), value: value.trim().into() },
        None if matches!(arguments, "" | "-v") => Command::ListSettings { all: arguments == "-v" },
        None => Command::ShowSetting(arguments.into()),
    })
}

fn resource_kind(word: &str) -> Option<ResourceKind> {
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    let kinds = [ResourceKind::File, ResourceKind::Jar, ResourceKind::Archive];
    kinds.into_iter().find(|kind| kind.keyword().eq_ignore_ascii_case(singular))
}
