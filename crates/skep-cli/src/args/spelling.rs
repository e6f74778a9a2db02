//! The ways in which Hive's command line and Beeline spell flags, turned into the ones that clap reads.

use std::ffi::OsString;

/// Beeline's options that only dress its screen or tune its own workings, and those at the value that Skep keeps to.
const WITHOUT_EFFECT: [&str; 17] = [
    "autoCommit",
    "autosave",
    "color",
    "convertBinaryArrayToString=true",
    "fastConnect",
    "historyFile",
    "isolation",
    "maxHeight",
    "maxHistoryRows",
    "maxWidth",
    "numberFormat=default",
    "showDbInPrompt",
    "showElapsedTime",
    "showNestedErrs",
    "showWarnings",
    "trimScripts",
    "truncateTable",
];

/// The arguments as the grammar spells them.
pub(super) fn respelt(arguments: impl Iterator<Item = OsString>, grammar: &clap::Command) -> Vec<OsString> {
    let mut respelt: Vec<OsString> = Vec::new();
    for argument in arguments {
        let previous = respelt.last().and_then(|previous| previous.to_str());
        match argument.to_str().filter(|text| text.starts_with('-') && previous != Some("-e")) {
            // A password is optional, so clap would take one that starts with a dash for flags, and show it.
            Some(text) if previous == Some("-p") && flag(text, grammar).is_none() && !is_without_effect(text) => {
                respelt.pop();
                respelt.push(format!("-p={text}").into());
            }
            Some(text) if is_without_effect(text) => {}
            Some(text) if let Some(flag) = flag(text, grammar) => respelt.push(flag.into()),
            // Clap would take a misspelt `-hiveconf` for `-h`, and end with success though nothing has run.
            Some(text) if text.starts_with("-h") && text != "-h" => respelt.push(format!("-{text}").into()),
            _ => respelt.push(argument),
        }
    }
    respelt
}

/// Hive takes long flags with one dash too and spells `-h` as `-H`, and Beeline takes them in any letter case.
fn flag(text: &str, grammar: &clap::Command) -> Option<String> {
    let (name, value) = text.split_at(text.find('=').unwrap_or(text.len()));
    let spelling = |flag: &clap::Arg| {
        let long = flag.get_long().map(|long| format!("--{long}")).filter(|long| long.eq_ignore_ascii_case(name));
        long.or_else(|| flag.get_short().map(|short| format!("-{short}")).filter(|short| short == text))
    };
    match name {
        "-hiveconf" | "-hivevar" | "-define" | "-database" | "-silent" | "-verbose" | "-help" => {
            Some(format!("-{text}"))
        }
        "-H" => Some("--help".into()),
        "--define" => Some(text.into()),
        _ => grammar.get_arguments().find_map(spelling).map(|name| name + value),
    }
}

fn is_without_effect(text: &str) -> bool {
    let Some(option) = text.strip_prefix("--") else { return false };
    let name = option.split('=').next().unwrap_or(option);
    WITHOUT_EFFECT.iter().any(|idle| idle.eq_ignore_ascii_case(name) || idle.eq_ignore_ascii_case(option))
}
