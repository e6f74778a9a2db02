//! The flags that open a warehouse, which the subcommands take too.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::Args as _;
use skep::storage::Location;
use skep::{Builder, METASTORE_SETTING, Skep, WAREHOUSE_SETTING};
use tempfile::TempDir;

use crate::args::key_and_value;
use crate::failure::Failure;

const HEADING: &str = "The warehouse";
const MEMORY_VARIABLE: &str = "SKEP_MEMORY_LIMIT";

// A doc comment here would replace the help text of each command that takes these.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = HEADING)]
#[group(skip)]
pub(crate) struct WarehouseFlags {
    /// The warehouse, made on first use [default: $SKEP_WAREHOUSE, else ./skep-warehouse]
    #[arg(long, value_name = "DIR|URL")]
    warehouse: Option<PathBuf>,
    /// The catalog's SQLite file, or a Hive Metastore's addresses with commas between
    /// [default: hidden in the warehouse]
    #[arg(long, value_name = "FILE|thrift://HOST:PORT")]
    pub(crate) catalog: Option<PathBuf>,
    /// Send the locations under a URL to a directory or another URL; may be repeated
    #[arg(long, value_name = "URL=DIR|URL")]
    mount: Vec<String>,
    /// Set a setting, as SET does
    #[arg(long, value_name = "K=V", value_parser = key_and_value)]
    pub(crate) hiveconf: Vec<(String, String)>,
    /// Spill to disk, or else fail, rather than take more memory, as in 4GB [default: $SKEP_MEMORY_LIMIT, else 75% of
    /// the machine's]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
    /// Run queries on the cluster of this scheduler
    #[cfg(feature = "cluster")]
    #[arg(long, value_name = "HOST[:PORT]")]
    pub(crate) cluster: Option<String>,
    /// Append a line of JSON to this file for each statement
    #[arg(long, value_name = "FILE")]
    query_log: Option<PathBuf>,
    /// Refuse every change to the catalog or to files
    #[arg(long)]
    pub(crate) read_only: bool,
}

impl WarehouseFlags {
    /// A subcommand that takes all these flags, so that one wrapper script serves each, and shows those that it uses.
    pub(crate) fn added_to(tool: clap::Command, used: &[&str]) -> clap::Command {
        Self::augment_args(tool).mut_args(|flag| {
            let is_idle = flag.get_help_heading() == Some(HEADING) && !used.contains(&flag.get_id().as_str());
            if is_idle { flag.hide(true) } else { flag }
        })
    }

    /// These flags and those after a subcommand's name, as if they stood in one row.
    pub(crate) fn followed_by(self, later: Self) -> Self {
        Self {
            warehouse: later.warehouse.or(self.warehouse),
            catalog: later.catalog.or(self.catalog),
            mount: [self.mount, later.mount].concat(),
            hiveconf: [self.hiveconf, later.hiveconf].concat(),
            memory_limit: later.memory_limit.or(self.memory_limit),
            #[cfg(feature = "cluster")]
            cluster: later.cluster.or(self.cluster),
            query_log: later.query_log.or(self.query_log),
            read_only: self.read_only || later.read_only,
        }
    }

    /// A builder with all that the flags say, but for the [settings](Self::settings) of each session.
    pub(crate) fn builder(&self) -> Result<Builder, Failure> {
        let mut builder = match (self.directory()?, self.metastore()?) {
            (Some(directory), Some(uris)) => Skep::builder(directory).catalog(uris),
            (Some(directory), None) => Skep::builder(directory),
            (None, Some(uris)) => Skep::metastore(uris),
            (None, None) => Skep::builder(crate::variable("SKEP_WAREHOUSE").unwrap_or("skep-warehouse".into())),
        };
        if let Some(catalog) = &self.catalog {
            builder = builder.catalog(catalog);
        }
        if let Some(file) = &self.query_log {
            builder = builder.query_log(file);
        }
        #[cfg(feature = "cluster")]
        if let Some(scheduler) = &self.cluster {
            let client = skep_cluster::Client::new(scheduler)
                .map_err(|reason| Failure::Usage(format!("--cluster: {reason}")))?;
            builder = builder.cluster(std::sync::Arc::new(client));
        }
        self.with_resources(builder.read_only(self.read_only))
    }

    /// An empty warehouse with the stores and the memory limit that the flags say, and the directory that holds it.
    pub(crate) fn open_scratch(&self) -> Result<(Skep, TempDir), Failure> {
        let directory = TempDir::with_prefix("skep-").map_err(Failure::Start)?;
        Ok((self.with_resources(Skep::builder(&directory))?.open()?, directory))
    }

    fn with_resources(&self, mut builder: Builder) -> Result<Builder, Failure> {
        // Some settings are needed to reach the warehouse itself.
        for (name, value) in &self.hiveconf {
            builder = builder.store_setting(name, value);
        }
        for text in &self.mount {
            let (prefix, target) = mount(text).map_err(|reason| Failure::Usage(format!("--mount: {reason}")))?;
            builder = builder.mount(prefix, target);
        }
        Ok(match self.memory_limit()? {
            Some(bytes) => builder.memory_limit(bytes),
            None => builder,
        })
    }

    /// The settings to start each session with.
    pub(crate) fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.hiveconf.iter().filter(|(name, _)| name != WAREHOUSE_SETTING).map(|(name, value)| (&name[..], &value[..]))
    }

    /// The addresses of the Metastore that is the catalog, if one is.
    pub(crate) fn metastore(&self) -> Result<Option<&str>, Failure> {
        let configured = self.setting(METASTORE_SETTING).filter(|uris| !uris.is_empty());
        match (self.catalog.as_ref().map(|flag| flag.to_str()), configured) {
            (None, configured) => Ok(configured),
            (Some(flag), None) => Ok(flag.filter(|text| text.starts_with("thrift://"))),
            (Some(flag), configured) if flag == configured => Ok(flag),
            _ => Err(Failure::Usage(format!("--catalog and {METASTORE_SETTING} name different catalogs"))),
        }
    }

    /// The warehouse that the flags name.
    fn directory(&self) -> Result<Option<PathBuf>, Failure> {
        let configured = self.setting(WAREHOUSE_SETTING).map(PathBuf::from);
        if self.warehouse.as_ref().zip(configured.as_ref()).is_some_and(|(flag, setting)| flag != setting) {
            return Err(Failure::Usage(format!("--warehouse and {WAREHOUSE_SETTING} name different places")));
        }
        Ok(self.warehouse.clone().or(configured))
    }

    fn setting(&self, wanted: &str) -> Option<&str> {
        self.hiveconf.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    }

    fn memory_limit(&self) -> Result<Option<usize>, Failure> {
        let limit = match (self.memory_limit, crate::variable(MEMORY_VARIABLE)) {
            (Some(limit), _) => limit,
            (None, Some(text)) => {
                let malformed = |reason| Failure::Usage(format!("{MEMORY_VARIABLE}: {reason}"));
                text.to_string_lossy().parse().map_err(malformed)?
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(usize::try_from(limit.as_u64()).unwrap_or(usize::MAX)))
    }
}

/// A partition's name holds an `=` too, so the sides meet at the first one that a path or URL plainly follows.
fn mount(text: &str) -> Result<(Location, Location), Box<dyn std::error::Error>> {
    let splits = || text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let is_plain = |target: &str| {
        target.starts_with(['/', '.']) || target.split('=').next().is_some_and(|start| start.contains(":/"))
    };
    let found = splits().find(|(_, target)| is_plain(target)).or_else(|| splits().next());
    let (prefix, target) = found.ok_or("expected URL=DIR or URL=URL")?;
    Ok((Location::parse(prefix)?, Location::resolve(target, &Location::from_path(".")?)?))
}
