//! What the program says of a command line that it cannot read.

use clap::error::ContextKind;

use crate::failure::Failure;

/// Prints the help or the version and exits, if that is what clap has found to be asked for.
pub(super) fn usage(error: clap::Error) -> Failure {
    if !error.use_stderr() {
        error.exit();
    }
    let message = advice(&error).unwrap_or_else(|| error.to_string());
    Failure::Usage(skep::without_secrets(&message).trim_start_matches("error: ").trim_end().to_owned())
}

fn advice(error: &clap::Error) -> Option<String> {
    let subcommand = error.get(ContextKind::InvalidSubcommand);
    let word = subcommand.or_else(|| error.get(ContextKind::InvalidArg))?.to_string();
    if let Some(feature) = missing_feature(&word) {
        return Some(format!("{word} needs the Cargo feature {feature}, and this build of skep lacks it"));
    }
    let is_hql_or_file = subcommand.is_some() && word.contains([' ', '.', '/']);
    is_hql_or_file.then(|| format!("'{word}' is no subcommand; statements go after -e, and a file after -f"))
}

fn missing_feature(word: &str) -> Option<&'static str> {
    match word {
        "serve" | "passwd" if cfg!(not(feature = "server")) => Some("server"),
        "scheduler" | "executor" | "--cluster" if cfg!(not(feature = "cluster")) => Some("cluster"),
        "copy-definitions" if cfg!(not(feature = "metastore")) => Some("metastore"),
        _ => None,
    }
}
