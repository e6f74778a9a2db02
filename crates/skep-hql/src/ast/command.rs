//! The commands of Hive's command line, whose arguments are raw text.

/// A command that Hive runs without its SQL parser.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Command {
    /// `SET` or `SET -v`.
    ListSettings {
        /// `-v`.
        all: bool,
    },
    /// `SET name`.
    ShowSetting(String),
    /// `SET name=value`.
    Set {
        /// The trimmed text before the first `=`, with any prefix such as `hivevar:`.
        name: String,
        /// The trimmed text after it, quotes and all.
        value: String,
    },
    /// `RESET [-d] [names]`, with the names. Empty stands for all.
    Reset(Vec<String>),
    /// `ADD FILE paths`.
    AddResources(ResourceKind, Vec<String>),
    /// `LIST FILE [paths]`.
    ListResources(ResourceKind, Vec<String>),
    /// `DELETE FILE [paths]`.
    DeleteResources(ResourceKind, Vec<String>),
    /// `SOURCE path`.
    Source(String),
    /// `dfs arguments`.
    Dfs(String),
    /// `!command`.
    Shell(String),
    /// `QUIT` or `EXIT`.
    Quit,
}

impl Command {
    /// The command's name, such as `ADD JAR`.
    pub fn name(&self) -> &'static str {
        use ResourceKind::{Archive, File, Jar};
        match self {
            Self::ListSettings { .. } | Self::ShowSetting(_) | Self::Set { .. } => "SET",
            Self::Reset(_) => "RESET",
            Self::AddResources(File, _) => "ADD FILE",
            Self::AddResources(Jar, _) => "ADD JAR",
            Self::AddResources(Archive, _) => "ADD ARCHIVE",
            Self::ListResources(File, _) => "LIST FILE",
            Self::ListResources(Jar, _) => "LIST JAR",
            Self::ListResources(Archive, _) => "LIST ARCHIVE",
            Self::DeleteResources(File, _) => "DELETE FILE",
            Self::DeleteResources(Jar, _) => "DELETE JAR",
            Self::DeleteResources(Archive, _) => "DELETE ARCHIVE",
            Self::Source(_) => "SOURCE",
            Self::Dfs(_) => "dfs",
            Self::Shell(_) => "!",
            Self::Quit => "QUIT",
        }
    }
}

/// A sort of file that a session can be given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    /// `FILE` or `FILES`.
    File,
    /// `JAR` or `JARS`.
    Jar,
    /// `ARCHIVE` or `ARCHIVES`.
    Archive,
}

impl ResourceKind {
    /// The kind's keyword, in the singular.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::File => "FILE",
            Self::Jar => "JAR",
            Self::Archive => "ARCHIVE",
        }
    }
}
