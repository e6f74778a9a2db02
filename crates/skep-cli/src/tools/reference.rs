//! `skep completions` and `skep manual`, which are made from the program's own grammar.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::args::Args;
use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(crate) fn run(&self) -> Result<ExitCode, Failure> {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Args::grammar(), "skep", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Manual {
    /// Write skep.1 and a page for each subcommand into this directory [default: print skep.1]
    directory: Option<PathBuf>,
}

impl Manual {
    pub(crate) fn run(&self) -> Result<ExitCode, Failure> {
        let grammar = Args::grammar().disable_help_subcommand(true);
        match &self.directory {
            Some(directory) => {
                let action = format!("write the pages into {}", directory.display());
                std::fs::create_dir_all(directory)
                    .and_then(|()| clap_mangen::generate_to(grammar, directory))
                    .map_err(|source| skep::Error::from(skep::ErrorKind::Io { action, source }))?;
            }
            None => clap_mangen::Man::new(grammar).render(&mut std::io::stdout())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
