//! `skep copy-definitions`.

use std::io::{self, Write};
use std::process::ExitCode;

use skep::catalog::Catalog;
use skep::metastore::{self, Copied};
use skep::storage::Configuration;
use skep::types::{DatabaseName, TableName};

use crate::args::Args;
use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct CopyDefinitions {
    /// The Metastore, which is only read
    #[arg(value_name = "thrift://HOST:PORT")]
    metastore: String,
    /// What to copy [default: every database]
    #[arg(value_name = "DATABASE[.TABLE]", value_parser = choice)]
    chosen: Vec<Choice>,
}

type Choice = (DatabaseName, Option<TableName>);

fn choice(text: &str) -> Result<Choice, skep::types::Error> {
    let (database, table) = text.split_once('.').map_or((text, None), |(database, table)| (database, Some(table)));
    let database = DatabaseName::new(database)?;
    Ok((database.clone(), table.map(|table| database.table(table)).transpose()?))
}

impl CopyDefinitions {
    pub(crate) fn run(&self, args: &Args) -> Result<ExitCode, Failure> {
        if args.warehouse.metastore()?.is_some() {
            return Err(Failure::Usage(
                "copy-definitions fills a local catalog, and the one given is a Metastore".into(),
            ));
        }
        let settings =
            args.warehouse.settings().fold(Configuration::default(), |all, (key, value)| all.with(key, value));
        let source = metastore::connect(&self.metastore, &settings, true)?;
        let session = args.warehouse.builder()?.open()?.session();
        let mut chosen = self.chosen.clone();
        if chosen.is_empty() {
            let databases = source.databases().map_err(skep::Error::from)?;
            chosen.extend(databases.into_iter().map(|database| (database.name, None)));
        }
        // A reader that goes away must not stop the copy half way.
        let report = |name: &TableName, outcome| {
            let _ = match outcome {
                Copied::Done(0) => writeln!(io::stdout(), "copied\t{name}"),
                Copied::Done(partitions) => writeln!(io::stdout(), "copied\t{name}\tpartitions: {partitions}"),
                Copied::Skipped(reason) => writeln!(io::stdout(), "skipped\t{name}\t{reason}"),
            };
        };
        for (database, table) in &chosen {
            metastore::copy_definitions(&source, session.warehouse(), (database, table.as_ref()), report)
                .map_err(skep::Error::from)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
