//! `skep ddl`: the `CREATE EXTERNAL TABLE` for a directory.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use skep::Directory;

use crate::args::{Args, delimiter};
use crate::failure::{Failure, tell};

#[derive(Debug, clap::Args)]
pub(crate) struct Ddl {
    /// A directory of Parquet, ORC, Avro or text files, perhaps in key=value directories
    #[arg(value_name = "DIR|URL")]
    directory: PathBuf,
    /// The table's name [default: the directory's]
    #[arg(long)]
    name: Option<String>,
    /// The path down to the files if it is not key=value, such as '${country}/${state}'
    #[arg(long)]
    template: Option<String>,
    /// The columns, such as 'id INT, name STRING' [default: a STRING for each field of the first line]
    #[arg(long)]
    columns: Option<String>,
    /// The character between fields [default: a comma in .csv files, a tab in .tsv files, else \001]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<char>,
    /// Each file starts with a line that names the columns
    #[arg(long)]
    header: bool,
}

impl Ddl {
    /// Opens no warehouse of the user's.
    pub(crate) fn run(&self, args: &Args) -> Result<ExitCode, Failure> {
        let (skep, _scratch) = args.warehouse.open_scratch()?;
        let mut session = skep.session();
        args.configure(&mut session)?;
        let runtime = crate::runtime()?;
        let statement = runtime.block_on(self.directory().create_statement(&session, &self.name()))?;
        for notice in session.monitor().take_notices().iter().filter(|_| !args.silent) {
            tell(&notice.to_string());
        }
        writeln!(std::io::stdout(), "{statement};")?;
        Ok(ExitCode::SUCCESS)
    }

    fn directory(&self) -> Directory {
        let mut directory = Directory::new(&self.directory).header_lines(self.header.into());
        if let Some(template) = &self.template {
            directory = directory.template(template);
        }
        if let Some(columns) = &self.columns {
            directory = directory.columns(columns);
        }
        if let Some(delimiter) = self.delimiter {
            directory = directory.delimiter(delimiter);
        }
        directory
    }

    fn name(&self) -> String {
        let absolute = std::path::absolute(&self.directory).unwrap_or_default();
        let own = absolute.file_name().map_or("files".into(), |name| name.to_string_lossy());
        self.name.clone().unwrap_or_else(|| own.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }
}
